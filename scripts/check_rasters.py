#!/usr/bin/env python3
"""Checks `wavetile fill` on random GeoTIFFs that rasterio writes. Needs NumPy and rasterio.

    check_rasters.py target/release/wavetile
    check_rasters.py target/release/wavetile --count 1 --seed 57 --keep scratch

The output must equal a priority flood of what GDAL reads, and have the input's no-data cells and georeferencing.
"""

import argparse
import heapq
import itertools
import random
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import rasterio  # type: ignore[import-untyped, import-not-found, unused-ignore]
import rasterio.shutil  # type: ignore[import-untyped, import-not-found, unused-ignore]
from numpy.typing import NDArray

Cells = NDArray[Any]
Mask = NDArray[np.bool_]

TYPES = ["uint8", "int8", "uint16", "int16", "uint32", "int32", "uint64", "int64", "float32", "float64"]
PACKED_BITS = {"uint8": [1, 2, 4, 7], "uint16": [10, 12], "uint32": [20], "float32": [16]}
# GDAL saves the last in an .aux.xml file.
PROJECTIONS = ["EPSG:32633", "EPSG:4326", "EPSG:2263", "+proj=laea +lat_0=47.5", "+proj=eqearth +lon_0=7"]


@dataclass
class Case:
    shape: tuple[int, int]
    dtype: str
    bands: int
    band: int
    marking: str
    scaled: bool
    cog: bool
    options: dict[str, Any]


def random_case(draw: random.Random) -> Case:
    dtype, codec = draw.choice(TYPES), draw.choice(["none", "lzw", "deflate", "packbits", "zstd"])
    options: dict[str, Any] = {
        "compress": codec,
        "sparse_ok": draw.random() < 0.5,
        "bigtiff": draw.choice(["yes", "no"]),
        "endianness": draw.choice(["little", "big"]),
        "interleave": draw.choice(["pixel", "band"]),
        "blockysize": draw.choice([16, 32, 64]),
    }
    if draw.random() < 0.6:
        options |= {"tiled": True, "blockxsize": draw.choice([16, 48, 256])}
    if dtype in PACKED_BITS and draw.random() < 0.4:
        options["nbits"] = draw.choice(PACKED_BITS[dtype])
    elif codec in ("lzw", "deflate", "zstd"):
        options["predictor"] = draw.choice([1, 2, 3] if "float" in dtype else [1, 2])
    bands = draw.choice([1, 1, 1, 2, 3])
    markings = ["tag", "tag", "tag", "mask", "mask file"] + ["nan"] * ("float" in dtype)
    markings += ["alpha"] * (dtype == "uint8" and bands == 1 and "nbits" not in options)
    marking, cog = draw.choice(markings), draw.random() < 0.2
    longest = 700 if cog and draw.random() < 0.2 else 150
    shape = (draw.randint(1, longest), draw.randint(1, longest))
    return Case(shape, dtype, bands, draw.randrange(bands), marking, draw.random() < 0.15, cog, options)


def random_cells(case: Case, draw: random.Random) -> tuple[Cells, float]:
    """Rough terrain for each band, and a marker for its no-data."""
    numbers, shape = np.random.default_rng(draw.getrandbits(32)), (case.bands, *case.shape)
    if "float" in case.dtype:
        markers = [np.nan, 0] if "nbits" in case.options else [np.nan, -9999, float(np.finfo(case.dtype).min)]
        return numbers.normal(100, 30, shape).astype(case.dtype), draw.choice(markers)
    limits = np.iinfo(np.dtype(case.dtype))
    # rasterio passes a no-data value as a float.
    low, high = max(limits.min, -(2**52)), min(limits.max, 2 ** case.options.get("nbits", 52) - 1)
    top = draw.choice([high, min(high, 20)])
    cells = numbers.integers(low if top == high else 0, top, shape, endpoint=True)
    return cells.astype(case.dtype), draw.choice([low, high, 0])


def random_holes(shape: tuple[int, int], draw: random.Random) -> Mask:
    """Single cells, and rectangles that are often whole tiles or strips."""
    holes = np.random.default_rng(draw.getrandbits(32)).random(shape) < 0.005
    for _ in range(draw.randint(1, 3)):
        top, left = (draw.randrange(0, side, 16) for side in shape)
        holes[top : top + draw.choice([5, 32, 64]), left : left + draw.choice([5, 48, 1000])] = True
    if draw.random() < 0.3:
        holes[:64] = True
    return holes


def write(path: Path, case: Case, draw: random.Random) -> None:
    (cells, marker), holes = random_cells(case, draw), random_holes(case.shape, draw)
    transform = rasterio.Affine(
        draw.uniform(0.1, 90), 0, draw.uniform(-99, 99), 0, -draw.uniform(0.1, 90), 40
    )
    profile = case.options | {
        "crs": draw.choice(PROJECTIONS),
        "transform": transform * rasterio.Affine.rotation(draw.choice([0, 0, 30])),
        "nodata": marker if case.marking == "tag" else None,
    }
    if case.marking in ("tag", "nan"):
        cells[:, holes] = marker if case.marking == "tag" else np.nan
    elif case.marking == "alpha":
        cells, profile["alpha"] = np.stack([cells[0], np.where(holes, 0, 255).astype(np.uint8)]), "yes"
    first = path.with_name("plain.tif") if case.cog else path
    with (
        rasterio.Env(GDAL_TIFF_INTERNAL_MASK=case.marking != "mask file"),
        rasterio.open(
            first, "w", "GTiff", *case.shape[::-1], len(cells), dtype=case.dtype, **profile
        ) as file,
    ):
        file.update_tags(AREA_OR_POINT=draw.choice(["Area", "Point"]))
        if case.scaled:
            file.scales = [draw.choice([0.1, -2.0]) for _ in cells]
            file.offsets = [draw.uniform(-500, 500) for _ in cells]
        file.write(cells)
        if "mask" in case.marking:
            file.write_mask(~holes)
    if case.cog:
        tuned = {name: case.options[name] for name in ("compress", "sparse_ok")} | {"blocksize": 128}
        is_default = case.options["compress"] == "packbits"
        rasterio.shutil.copy(first, path, driver="COG", **({} if is_default else tuned))


def read(path: Path, band: int) -> tuple[Cells, Mask, object]:
    """A band's values, its no-data cells and its georeferencing, as GDAL has them."""
    with rasterio.open(path) as file:
        cells, scale, offset = file.read(band + 1), file.scales[band], file.offsets[band]
        nodata = file.read_masks(band + 1) == 0
        if (scale, offset) != (1, 0):
            cells = np.where(nodata, 0, cells).astype(np.float64) * scale + offset
        return cells, nodata, (file.crs, file.transform, file.tags().get("AREA_OR_POINT"))


def priority_flood(cells: Cells, nodata: Mask) -> Cells:
    """Floods inwards from the edge and from no-data, lowest cell first (Barnes, Lehman and Mulla 2014)."""
    levels, outside = np.pad(cells, 1).tolist(), np.pad(nodata, 1, constant_values=True)
    queue = [(-np.inf, i, j) for i, j in np.argwhere(outside).tolist()]
    waiting = {(i, j) for i, j in np.argwhere(~outside).tolist()}
    while queue:
        level, row, column = heapq.heappop(queue)
        for i, j in itertools.product(range(row - 1, row + 2), range(column - 1, column + 2)):
            if (i, j) in waiting:
                waiting.remove((i, j))
                levels[i][j] = max(levels[i][j], level)
                heapq.heappush(queue, (levels[i][j], i, j))
    return np.array(levels, cells.dtype)[1:-1, 1:-1]


def fault(binary: str, folder: Path, case: Case, draw: random.Random) -> str | None:
    source, target = folder / "dem.tif", folder / "filled.tif"
    write(source, case, draw)
    page = ["--page", str(case.band)] if case.bands > 1 else []
    run = subprocess.run(
        [binary, "fill", source, "-o", target, *page], capture_output=True, text=True, check=False
    )
    if run.returncode or run.stderr:
        return f"exit {run.returncode}: {run.stderr.strip()}"
    (cells, nodata, place), (filled, marked, kept) = read(source, case.band), read(target, 0)
    nodata |= np.isnan(cells)
    checks = {
        "georeferencing": kept == place,
        "type": filled.dtype == cells.dtype,
        "no-data": np.array_equal(marked, nodata),
        "elevations": np.array_equal(filled[~nodata], priority_flood(cells, nodata)[~nodata]),
    }
    return next((f"wrong {name}" for name, is_right in checks.items() if not is_right), None)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("binary")
    parser.add_argument("--count", type=int, default=200, help="how many rasters")
    parser.add_argument("--seed", type=int, default=0, help="the seed of the first raster")
    parser.add_argument("--keep", type=Path, help="a folder in which to leave the files")
    args = parser.parse_args()
    right = 0
    for seed in range(args.seed, args.seed + args.count):
        draw = random.Random(seed)
        case = random_case(draw)
        with tempfile.TemporaryDirectory() as scratch:
            folder = (args.keep or Path(scratch)) / str(seed)
            folder.mkdir(parents=True)
            if found := fault(args.binary, folder, case, draw):
                print(f"seed {seed}: {found}\n  {case}")
            right += not found
    print(f"{right} of {args.count} rasters are right")
    return int(right < args.count)


if __name__ == "__main__":
    sys.exit(main())
