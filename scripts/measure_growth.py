#!/usr/bin/env python3
"""Measures the CPU time and peak memory of each command and reader, at a usual size and at ten times that.

    measure_growth.py
    measure_growth.py csv-row fasta-line

docs/benchmarking.md explains its table. A child's peak starts from this process's own, so inputs are written in pieces.
"""

import argparse
import math
import os
import random
import struct
import subprocess
import sys
import tempfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, repeat

from comparisons.process import add_shared_options, chosen_jobs

RANDOM = random.Random(1)
HILLS = "abs(sqrt(1 + (i - 900)^2 + 3 * (j - 700)^2) - 300) / 900 + 1"
Content = Callable[[int], Iterable[bytes]]


def letters(count: int, alphabet: bytes = b"ACGT") -> bytes:
    return RANDOM.randbytes(count).translate((alphabet * 256)[:256])


def fasta(records: int, length: int, name: bytes = b"r", alphabet: bytes = b"ACGT") -> Iterator[bytes]:
    for number in range(records):
        yield b">%s%d\n" % (name, number)
        yield from (letters(min(1 << 16, length - at), alphabet) for at in range(0, length, 1 << 16))
        yield b"\n"


def text(rows: int, columns: int, label: bytes = b"") -> Iterator[bytes]:
    for _ in range(rows):
        yield label + b"0.5"
        yield from (b",%.6f" % RANDOM.random() * min(10, columns - at) for at in range(1, columns, 10))
        yield b"\n"


def series(count: int) -> Iterator[bytes]:
    return (b"%.6f\n" % RANDOM.random() * 100 for _ in range(count // 100))


def market(count: int) -> Iterable[bytes]:
    return chain([b"%%%%MatrixMarket matrix array real general\n1000 %d\n" % (count // 1000)], series(count))


def png(count: int) -> Iterator[bytes]:
    def chunk(body: bytes) -> bytes:
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    side, packer = math.isqrt(count), zlib.compressobj(1)
    yield b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR" + struct.pack(">IIB4x", side, side, 8))
    pieces = (packer.compress(b"\0" + letters(side)) for _ in range(side))
    yield from (chunk(b"IDAT" + piece) for piece in pieces if piece)
    yield chunk(b"IDAT" + packer.flush()) + chunk(b"IEND")


def proteins(records: int) -> Iterator[bytes]:
    return fasta(records, 350, alphabet=b"ACDEFGHIKLMNPQRSTVWY")


# The command, the unit and the usual size, and the content of `x`. Without one, `x` is a square of that many cells.
JOBS: dict[str, tuple[str, str, int, Content | None]] = {
    "fasta-line": ("align read x --score-only", "letters", 10**7, lambda n: fasta(1, n)),
    "fasta-records": ("align x read --score-only", "records", 10**5, lambda n: fasta(n, 30)),
    "fasta-names": (
        "align read x --format sam",
        "names of 60 kB",
        10**2,
        lambda n: fasta(n, 30, b"n" * 60000),
    ),
    "fastq": (
        "align x read --format sam",
        "reads",
        10**4,
        lambda n: (b"@r\n%s\n+\n%s\n" % (letters(150), b"I" * 150) for _ in range(n)),
    ),
    "csv-square": ("integral x", "numbers", 10**6, lambda n: text(math.isqrt(n), math.isqrt(n))),
    "csv-row": ("integral x", "numbers", 10**6, lambda n: text(1, n)),
    "csv-column": ("integral x", "numbers", 10**6, series),
    "csv-heading": (
        "integral x",
        "columns",
        10**5,
        lambda n: chain(repeat(b"a,", n - 1), [b"a\n"], text(2, n)),
    ),
    "market": ("integral x", "numbers", 10**6, market),
    "png": ("integral x", "pixels", 4 * 10**6, png),
    "tiff": ("integral x.tiff", "pixels", 2 * 10**6, None),
    "align": ("align x x --every-cell", "letters each", 10**4, lambda n: fasta(1, n)),
    "search": ("search protein x", "proteins", 10**4, proteins),
    "search-top": ("search protein x --top 1000000 --format paf", "hits", 10**3, proteins),
    "sites": (
        "search x --query GATTACAGA --max-edits 2 --format bed",
        "letters",
        10**6,
        lambda n: fasta(1, n),
    ),
    "translated": ("search protein x --evalue 1", "letters", 10**6, lambda n: fasta(1, n)),
    "checkpoint": ("search protein x --checkpoint saved", "proteins", 10**4, proteins),
    "ts": (
        "dtw x query --all-pairs",
        "series",
        10**4,
        lambda n: chain([b"@classLabel false\n@data\n"], text(n, 50)),
    ),
    "dtw": ("dtw x x --path out.npy", "samples each", 10**4, series),
    "dtw-window": ("dtw x x --window 100 --path out.npy", "samples each", 10**5, series),
    "dtw-channels": ("dtw x x --time-axis 0", "channels of 10 steps", 10**4, lambda n: text(10, n)),
    "dtw-matches": ("dtw query x --subsequence --top 10", "samples", 10**5, series),
    "frechet": ("frechet x x", "points each", 10**4, series),
    "all-pairs": ("dtw x x --all-pairs --label-column 0", "series each", 10**2, lambda n: text(n, 50, b"a,")),
    "nearest": ("dtw x --all-pairs --top 3 --label-column 0", "series", 10**3, lambda n: text(n, 10, b"a,")),
    "path": ("path x.npy -o out.npy --path path.npy --plot out.png", "cells", 2 * 10**6, None),
    "integral": ("integral x.npy -o out.npy", "cells", 2 * 10**6, None),
    "sor": ("sor x.npy --sweeps 20 -o out.npy", "cells", 2 * 10**6, None),
    "eikonal": ("eikonal x.npy --source 0,0 -o out.npy", "cells", 2 * 10**6, None),
    "eikonal-column": ("eikonal x.npy --source 0,0 -o out.npy", "cells", 2 * 10**6, None),
    "receivers": ("eikonal speed --source 0,0 --receivers x", "receivers", 10**5, lambda n: text(n, 2)),
    "fill-column": ("fill x.npy -o out.npy", "cells", 2 * 10**6, None),
    "reconstruct": ("reconstruct x.npy x.npy -o out.npy", "cells", 2 * 10**6, None),
    "fill": ("fill x.npy -o out.npy", "cells", 2 * 10**6, None),
    "solve": ("solve min(n,w)+c --grid c=x.npy -o out.npy", "cells", 2 * 10**6, None),
}


def run(binary: str, arguments: list[str]) -> tuple[float, float]:
    """CPU seconds and peak resident megabytes."""
    command = [binary, *arguments, "--backend", "cpu", "--threads", "1", "--quiet"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        sys.exit(f"{' '.join(command)} failed")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6


def write(name: str, pieces: Iterable[bytes]) -> None:
    with open(name, "wb") as file:
        file.writelines(pieces)


def measure(binary: str, job: str, size: int, rounds: int) -> tuple[float, float]:
    command, _, _, content = JOBS[job]
    if content:
        write("x", content(size))
    else:
        shape = f"{size},1" if job.endswith("-column") else f"{math.isqrt(size)},{math.isqrt(size)}"
        run(binary, ["solve", HILLS, "--shape", shape, "-o", "x.tiff" if "tiff" in command else "x.npy"])
    return min(run(binary, command.split()) for _ in range(rounds))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    add_shared_options(parser, JOBS, rounds=2)
    options = parser.parse_args()
    jobs = chosen_jobs(parser, options, JOBS)
    binary = os.path.abspath(options.binary) if os.sep in options.binary else options.binary
    print("| Job | Usual size | Seconds | At ten times | MB | At ten times |\n" + "| --- " * 6 + "|")
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        write("read", fasta(1, 150))
        write("protein", proteins(1))
        write("query", series(100))
        write("speed", repeat(b"1,2,3\n", 3))
        for job in jobs:
            _, unit, size, _ = JOBS[job]
            usual, large = (measure(binary, job, n, options.rounds) for n in (size, 10 * size))
            figures = f"{usual[0]:.2f} | {large[0]:.2f} | {usual[1]:.0f} | {large[1]:.0f}"
            print(f"| {job} | {size:,} {unit} | {figures} |", flush=True)


if __name__ == "__main__":
    main()
