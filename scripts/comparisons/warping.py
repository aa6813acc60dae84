"""Random warping problems, dtw-python's answers to them, and the cost of a path by the definition of its steps."""

import importlib
import math
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

import wavetile

from .inputs import Table

Draw = np.random.Generator

METRICS = {"squared": "sqeuclidean", "euclidean": "euclidean", "manhattan": "cityblock", "cosine": "cosine"}
"""SciPy's names for our costs, which dtw-python and librosa take."""

DOUBLED = {(1, 1): 2, (1, 0): 1, (0, 1): 1}
MOVES = {
    "symmetric1": {(1, 1): 1, (1, 0): 1, (0, 1): 1},
    "symmetric2": DOUBLED,
    "symmetricP1": DOUBLED,
    "asymmetric": {(1, 0): 1, (1, 1): 1, (1, 2): 1},
    "monotonic": {(1, 0): 1, (1, 1): 1},
}
"""The rows and columns of each move, and the weight of the cell that it reaches."""


def pick(draw: Draw, *choices: object) -> Any:  # noqa: ANN401
    return choices[draw.integers(len(choices))]


def random_series(draw: Draw, steps: int, channels: int) -> Table:
    """Noise or a random walk."""
    noise = draw.standard_normal((steps, channels))
    return noise.cumsum(axis=0) if draw.random() < 0.5 else noise


def random_lengths(draw: Draw) -> tuple[int, int]:
    """Some are tiny, some cross several tiles, and most are close enough for any steps."""
    longest = pick(draw, 4, 40, 40, 150, 700)
    rows, columns = draw.integers(1, longest, 2, endpoint=True).tolist()
    return rows, pick(draw, columns, rows, math.ceil(rows * draw.uniform(0.45, 2.1)))


def band(shape: tuple[int, ...], window: int | str | None) -> NDArray[np.bool_]:
    """The cells inside our window, which unlike dtw-python's is widened to reach the last one."""
    radius = int(window.removesuffix("%")) * max(shape) // 100 if isinstance(window, str) else window
    if radius is None:
        return np.ones(shape, bool)
    (i, j), last = np.indices(shape), shape[1] - shape[0]
    inside: NDArray[np.bool_] = (min(last, 0) - radius <= j - i) & (j - i <= max(last, 0) + radius)
    return inside


def local_costs(x: Table, y: Table, cost: str) -> Table:
    costs: Table = importlib.import_module("scipy.spatial.distance").cdist(x, y, METRICS[cost])
    return costs


def by_dtw_python(
    costs: Table, steps: str, window: int | str | None = None, subsequence: bool = False
) -> tuple[float, float | None, Table | None]:
    """The distance, the normalized one and the table. Without a path they are inf, None and None."""
    dtw = importlib.import_module("dtw")
    # It lacks this pattern, but takes any: each line is a move's number, rows and columns back, and a weight.
    monotonic = np.array([[1, 1, 0, -1], [1, 0, 0, 1], [2, 1, 1, -1], [2, 0, 0, 1]])
    options = {"step_pattern": dtw.StepPattern(monotonic, "N") if steps == "monotonic" else steps}
    if isinstance(window, int) and costs.shape[0] == costs.shape[1]:
        options |= {"window_type": "sakoechiba", "window_args": {"window_size": window}}
    elif window is not None:
        options["window_type"] = lambda i, j, **_: band(costs.shape, window)[i, j]
    ends = {"open_begin": subsequence, "open_end": subsequence}
    try:
        found = dtw.dtw(costs, keep_internals=True, distance_only=True, **ends, **options)
    except ValueError as error:
        if "No warping path" not in str(error):
            raise
        return math.inf, None, None
    normalized = None if math.isnan(found.normalizedDistance) else found.normalizedDistance
    return found.distance, normalized, np.nan_to_num(found.costMatrix, nan=math.inf)


def path_cost(costs: Table, found: wavetile.Route | wavetile.Match, steps: str) -> float:
    """It is infinite unless the path leads by those steps from corner to corner, or from its `start` to its `end`."""
    start, end = (0, costs.shape[1] - 1) if found.start is None else (found.start, found.end)
    cells = [(i, j) for i, j in found.path.tolist()]
    moves = [(i - above, j - left) for (above, left), (i, j) in pairwise(cells)]
    is_steep = any((1, 1) not in pair for pair in pairwise([(0, 0), *moves]))
    if (cells[0], cells[-1]) != ((0, start), (len(costs) - 1, end)) or (steps == "symmetricP1" and is_steep):
        return math.inf
    if not set(moves) <= set(MOVES[steps]):
        return math.inf
    return float(np.dot([1, *(MOVES[steps][move] for move in moves)], [costs[cell] for cell in cells]))
