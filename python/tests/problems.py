"""One call of each problem on arrays, for the tests that vary the arrays."""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

import wavetile
from support import random

# Makes the array that a call is given from NumPy's.
Convert: TypeAlias = Callable[[np.ndarray], Any]

MATRIX, OTHER, X, Y = random(37, 45), random(37, 45, seed=1), random(37), random(45)
HOLES = OTHER > 1.05
BATCH, LENGTHS = random(3, 20, 25), [(20, 25), (7, 25), (11, 2)]

PROBLEMS: dict[str, Callable[[Convert], Any]] = {
    "path": lambda to: wavetile.path(to(MATRIX), path=True, table=True),
    "path with no-data": lambda to: wavetile.path(to(MATRIX), nodata=to(HOLES), subsequence=True, table=True),
    "batch": lambda to: wavetile.path(to(BATCH), lengths=LENGTHS, subsequence=True, path=True, table=True),
    "dtw": lambda to: wavetile.dtw(to(X), to(Y), window=9, path=True, table=True),
    "frechet": lambda to: wavetile.frechet(to(random(30, 2)), to(random(20, 2)), path=True, table=True),
    "all pairs": lambda to: wavetile.dtw(to(random(3, 20)), to(random(5, 24)), all_pairs=True, table=True),
    "batch with steps": lambda to: wavetile.path(to(BATCH), steps="symmetric2", window="20%", path=True),
    "matches": lambda to: wavetile.dtw(
        to(random(3, 9)), to(random(3, 60)), time_axis=1, cost="cosine", subsequence=True, top=3, path=True
    ),
    "sets of channels": lambda to: wavetile.dtw(
        to(random(3, 2, 20)), to(random(5, 2, 24)), all_pairs=True, time_axis=1, z_normalize=True, top=2
    ),
    "one ragged set": lambda to: wavetile.frechet(
        [to(random(steps, 2)) for steps in (7, 12, 8)], cost="manhattan", all_pairs=True, table=True
    ),
    "integral": lambda to: wavetile.integral(to(MATRIX)),
    "sor": lambda to: wavetile.sor(to(MATRIX), rhs=to(OTHER), sweeps=3),
    "eikonal": lambda to: wavetile.eikonal(to(MATRIX), (3, 4)),
    "reconstruct": lambda to: wavetile.reconstruct(to(MATRIX - OTHER), to(MATRIX)),
    "fill": lambda to: wavetile.fill(to(MATRIX), nodata=to(HOLES)),
    "solve": lambda to: wavetile.solve(
        "c + x * y + min(n, w)", grid={"c": to(MATRIX)}, rows={"x": to(X)}, columns={"y": to(Y)}, table=True
    ),
    "states and channels": lambda to: wavetile.solve(
        "E = max(E.w, w) - 0.5; max(0, E, n - 1, nw + 1 - sum(abs(x - y[j-1])))",
        rows={"x": to(random(20, 3))},
        columns={"y": to(random(25, 3))},
        window=6,
        best="max",
        path=True,
        table=True,
    ),
    "a rule on all pairs": lambda to: wavetile.solve(
        "abs(x - y) + min(n, w, nw)", rows={"x": to(random(4, 9))}, columns={"y": None}, all_pairs=True, top=2
    ),
}


def assert_same(found: object, expected: object, to_numpy: Callable[[Any], np.ndarray] = np.asarray) -> None:
    """Compares two results. `to_numpy` gets each array of the first, and may refuse it."""
    if isinstance(expected, np.ndarray):
        np.testing.assert_array_equal(to_numpy(found), expected, strict=True)
    elif isinstance(expected, list):
        assert isinstance(found, list)
        for pair in zip(found, expected, strict=True):
            assert_same(pair[0], pair[1], to_numpy)
    elif names := getattr(expected, "__dataclass_fields__", None):
        for name in names:
            assert_same(getattr(found, name), getattr(expected, name), to_numpy)
    else:
        assert found == expected
