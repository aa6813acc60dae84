"""Exact dynamic-programming and stencil grids on NVIDIA GPUs and vector CPUs.

>>> import wavetile
>>> wavetile.align("TGCATG", "CCCTGCATGAA", mode="local").cigar
'6='
>>> wavetile.dtw([1, 3, 4, 9], [1, 4, 8]).value
2.0

Sequences go to `align` and `search`, series to `dtw` and `frechet`, and matrices to `path`, `integral`, `sor`,
`eikonal`, `reconstruct` and `fill`. `solve` runs a recurrence of your own. All are the methods of one default
`Solver`.

Arrays may come from NumPy, pandas, PyTorch, CuPy, JAX or any library with DLPack or the buffer protocol, in any
layout. They are never changed. Arrays in a result are of the same library and on the same device.

Each function takes `progress`: True for a bar on standard error, or a function of the cells that are done and
of all of them.
"""

from ._native import VERSION as __version__
from ._results import (
    ConvergenceWarning,
    Filled,
    Hit,
    Match,
    Neighbours,
    NoPathWarning,
    Relaxed,
    Route,
    Settled,
    Stats,
    Sums,
)
from ._solver import DEFAULT as _DEFAULT
from ._solver import Solver

align = _DEFAULT.align
search = _DEFAULT.search
path = _DEFAULT.path
dtw = _DEFAULT.dtw
frechet = _DEFAULT.frechet
integral = _DEFAULT.integral
sor = _DEFAULT.sor
eikonal = _DEFAULT.eikonal
reconstruct = _DEFAULT.reconstruct
fill = _DEFAULT.fill
solve = _DEFAULT.solve
take_stats = _DEFAULT.take_stats

__all__ = [
    "ConvergenceWarning",
    "Filled",
    "Hit",
    "Match",
    "Neighbours",
    "NoPathWarning",
    "Relaxed",
    "Route",
    "Settled",
    "Solver",
    "Stats",
    "Sums",
    "__version__",
    "align",
    "dtw",
    "eikonal",
    "fill",
    "frechet",
    "integral",
    "path",
    "reconstruct",
    "search",
    "solve",
    "sor",
    "take_stats",
]
