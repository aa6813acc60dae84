#!/usr/bin/env python3
"""Adds up the time along rays through a model, and compares it with the time that the table gives their receivers.

    check_rays.py marmousi.npy --spacing 10 --source 0,500

The receivers are a lattice over the whole model, and the slowness is linear between the nodes. It needs our package
and SciPy. It exits with 1 if a ray is off by more than 1%.
"""

import argparse
import importlib
import sys
from pathlib import Path

import numpy as np

import wavetile

RECEIVERS_ON_AN_AXIS = 40
TOLERANCE = 0.01


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("speed", type=Path, help="a matrix or a volume, as .npy")
    parser.add_argument("--spacing", type=float, default=1)
    parser.add_argument(
        "--source", type=lambda text: [float(part) for part in text.split(",")], required=True
    )
    options = parser.parse_args()
    speed = np.load(options.speed).astype(np.float64)
    lines = [np.linspace(0, length - 1, RECEIVERS_ON_AN_AXIS) for length in speed.shape]
    receivers = np.stack(np.meshgrid(*lines), -1).reshape(-1, speed.ndim)
    receivers = receivers[(receivers != options.source).any(1)]
    found = wavetile.eikonal(speed, options.source, spacing=options.spacing, receivers=receivers, rays=True)
    interpolate, slowness, along = (
        importlib.import_module("scipy.ndimage").map_coordinates,
        options.spacing / speed,
        [],
    )
    for ray in found.rays or []:
        lengths = np.linalg.norm(np.diff(ray, axis=0), axis=1)
        along.append(lengths @ interpolate(slowness, (ray[1:] + ray[:-1]).T / 2, order=1))
    misses = np.abs(np.array(along) / found.times - 1)
    beyond = int((misses > TOLERANCE).sum())
    print(
        f"{len(misses)} rays: off by {np.median(misses):.2%} at the median, {misses.max():.2%} at most; {beyond} beyond 1%"
    )
    return int(beyond > 0)


if __name__ == "__main__":
    sys.exit(main())
