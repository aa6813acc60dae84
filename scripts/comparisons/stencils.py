"""Other programs' stencils, with our conventions. Each is imported only when it is to run."""

import importlib
from collections.abc import Sequence

import numpy as np

from .inputs import Table


def fast_marching(
    speed: Table, sources: Sequence[tuple[int, ...]], spacing: float | Sequence[float] = 1.0, order: int = 1
) -> Table:
    """scikit-fmm's travel times."""
    phi = np.ones_like(speed)
    phi[tuple(zip(*sources, strict=True))] = 0
    times = importlib.import_module("skfmm").travel_time(phi, speed, dx=spacing, order=order)
    filled: Table = np.where(np.ma.getmaskarray(times), np.inf, times) if np.ma.is_masked(times) else times
    return filled


def reconstruction(seed: Table, mask: Table, method: str = "dilation", through_corners: bool = True) -> Table:
    """scikit-image's."""
    footprint = importlib.import_module("scipy.ndimage").generate_binary_structure(
        mask.ndim, mask.ndim if through_corners else 1
    )
    table: Table = importlib.import_module("skimage.morphology").reconstruction(seed, mask, method, footprint)
    return table
