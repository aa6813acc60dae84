#!/usr/bin/env python3
"""Checks that a wheel from scripts/build-wheel suits other machines, and other CUDA code in the same process."""

import argparse
import re
import struct
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Iterator
from pathlib import Path

TAGS = ["abi3", "manylinux_2_17_x86_64"]
NEWEST_GLIBC = (2, 17)
# What every manylinux machine has.
SYSTEM_LIBRARY = re.compile(r"(lib(c|m|dl|rt|util|pthread|gcc_s)|ld-linux-x86-64)\.so\.\d+")
# A magic number, a version and the header's own size, followed by the size of the rest.
FATBIN_HEADER = re.compile(re.escape(struct.pack("<IHH", 0xBA55ED50, 1, 16)) + b"(.{8})", re.DOTALL)


def run(*command: str | Path, folder: Path | None = None) -> str:
    return subprocess.run(command, cwd=folder, check=True, stdout=subprocess.PIPE, text=True).stdout


def linking_faults(extension: Path) -> Iterator[str]:
    for symbol in run("nm", "--dynamic", "--defined-only", "--format=just-symbols", extension).split():
        if not symbol.startswith("PyInit_"):
            yield f"it exports {symbol}"
    headers = run("objdump", "--private-headers", extension)
    for library in re.findall(r"NEEDED +(\S+)", headers):
        if not SYSTEM_LIBRARY.fullmatch(library):
            yield f"it cannot be imported without {library}"
    for major, minor in re.findall(r"GLIBC_(\d+)\.(\d+)", headers):
        if (int(major), int(minor)) > NEWEST_GLIBC:
            yield f"it needs glibc {major}.{minor}"
    if not re.search(r"R(UN)?PATH +\$ORIGIN/\.\./nvidia/", headers):
        yield "it does not look for NVRTC in NVIDIA's wheels"


def unpack_fatbins(extension: Path, cuobjdump: Path, folder: Path) -> Iterator[Path]:
    """Gives a folder for each fatbin, with its machine code and PTX. Compressed, they would hide a path."""
    library = extension.read_bytes()
    for index, header in enumerate(FATBIN_HEADER.finditer(library)):
        unit = folder / f"unit-{index}"
        unit.mkdir()
        end = header.end() + int.from_bytes(header[1], "little")
        (unit / "all.fatbin").write_bytes(library[header.start() : end])
        for kind in ("--extract-elf", "--extract-ptx"):
            run(cuobjdump, kind, "all", "all.fatbin", folder=unit)
        yield unit


def kernel_faults(units: list[Path], capabilities: list[str]) -> Iterator[str]:
    if not units:
        yield "it has no kernels"
    for capability in capabilities:
        if not all(any(unit.glob(f"*.sm_{capability}.cubin")) for unit in units):
            yield f"some kernels have no machine code for {capability}"


def path_faults(folder: Path, private: list[Path]) -> Iterator[str]:
    for file in filter(Path.is_file, folder.rglob("*")):
        content = file.read_bytes()
        yield from (f"{file.relative_to(folder)} names {path}" for path in private if bytes(path) in content)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("wheel", type=Path)
    parser.add_argument("--cuobjdump", type=Path, required=True)
    parser.add_argument("--capabilities", required=True, help="as in WAVETILE_CUDA_ARCHS")
    parser.add_argument(
        "--private", type=Path, nargs="+", required=True, help="folders that no file may name"
    )
    args = parser.parse_args()

    faults = [f"it is not tagged {tag}" for tag in TAGS if tag not in args.wheel.name]
    with tempfile.TemporaryDirectory() as scratch, zipfile.ZipFile(args.wheel) as wheel:
        folder = Path(scratch)
        wheel.extractall(folder)
        (extension,) = folder.rglob("*.so")
        units = list(unpack_fatbins(extension, args.cuobjdump, folder))
        faults += linking_faults(extension)
        faults += kernel_faults(units, re.findall(r"\d+", args.capabilities.replace(".", "")))
        faults += path_faults(folder, args.private)
    if faults:
        sys.exit("\n".join(f"{args.wheel.name}: {fault}" for fault in faults))


if __name__ == "__main__":
    main()
