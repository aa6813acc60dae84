"""Soft-DTW (Cuturi and Blondel, 2017), of cost matrices and of series.

For a large batch on a GPU the tape is the library's, of two numbers for each cell. Otherwise it is the expected
alignment itself.
"""

import math
import operator

import torch
from torch import Tensor

from .._types import Window
from ._arguments import Lengths, grids, length_pairs
from ._indices import grid_lengths
from ._operators import define, differentiate, needs_gradient
from ._trellis import Queue, solve

# Up to so many cells, queuing both sweeps at once keeps the card busy while Python and autograd work. That gains more
# than it costs to scale the alignment in a pass of its own.
MOST_CELLS_ALIGNED_AT_ONCE = 1 << 25


def soft_path(cost: Tensor, gamma: float, lengths: Lengths = None, window: Window = None) -> Tensor:
    """The soft-DTW value of each cost matrix, as a tensor (B,). Its gradient is the expected alignment.

    Args:
        cost: (B, N, M). A cell of `inf` is forbidden, and a matrix without a path has the value `inf`.
        gamma: The smoothing, above 0. The value tends to that of the cheapest path as it shrinks.
        lengths: (B, 2), the rows and the columns of each matrix. The rest is never read, and its gradient is 0.
        window: How far a path may stray from the diagonal: a radius in cells, or a share such as "10%".
    """
    cost = grids("cost", cost, "(B, N, M)")
    lengths = length_pairs(lengths, cost.shape[0])
    return _SOFT_PATH(cost, lengths, _checked(gamma), _as_text(window), needs_gradient(cost))[0]


def soft_dtw(
    x: Tensor,
    y: Tensor,
    gamma: float,
    lengths: Lengths = None,
    window: Window = None,
    *,
    divergence: bool = False,
) -> Tensor:
    """`soft_path` of the squared distances between the samples of two batches of series, which are never stored.

    Args:
        x: (B, N, C).
        y: (B, M, C).
        gamma: The smoothing, above 0.
        lengths: (B, 2), the samples of each item in `x` and in `y`.
        window: As for `soft_path`.
        divergence: Subtracts half the value of each series with itself, so that equal series give 0.
    """
    x, y = grids("x", x, "(B, N, C)"), grids("y", y, "(B, M, C)")
    if x.shape[0] != y.shape[0] or x.shape[2] != y.shape[2]:
        raise ValueError(
            f"x and y must agree in items and channels, and their shapes are {tuple(x.shape)} and {tuple(y.shape)}"
        )
    if x.device != y.device:
        raise ValueError(f"x is on {x.device}, and y on {y.device}")
    if x.dtype != y.dtype:
        x, y = x.double(), y.double()
    lengths, options = length_pairs(lengths, x.shape[0]), (_checked(gamma), _as_text(window))
    values = _SOFT_DTW(x, y, lengths, *options, needs_gradient(x, y))[0]
    if not divergence:
        return values
    alone = []
    for side, series in enumerate((x, y)):
        own = None if lengths is None else lengths[:, side, None].expand(-1, 2)
        alone.append(_SOFT_DTW(series, series, own, *options, needs_gradient(series))[0])
    # An impossible pair keeps its gradient of zero.
    return torch.where(values.isinf(), values, values - (alone[0] + alone[1]) / 2)


def _checked(gamma: float) -> float:
    if isinstance(gamma, Tensor | str) or gamma is None:
        raise TypeError(f"gamma must be a number, and it is a {type(gamma).__name__}")
    if not 0 < gamma < math.inf:
        raise ValueError(f"gamma must be finite and above 0, and it is {gamma}")
    return float(gamma)


def _as_text(window: Window) -> str | None:
    if isinstance(window, int) and not isinstance(window, bool):
        # This fixes a radius that `torch.compile` has made symbolic, which has no text.
        return str(operator.index(window))
    return None if window is None else str(window)


def _soft_path(
    cost: Tensor, lengths: Tensor | None, gamma: float, window: str | None, with_tape: bool
) -> tuple[Tensor, Tensor]:
    return _soft_dtw(cost, None, lengths, gamma, window, with_tape)


def _soft_dtw(
    x: Tensor, y: Tensor | None, lengths: Tensor | None, gamma: float, window: str | None, with_tape: bool
) -> tuple[Tensor, Tensor]:
    """Without `y`, `x` holds the costs."""
    recurrence = "soft_path" if y is None else "soft_dtw"
    options: dict[str, object] = {"recurrence": recurrence, "gamma": gamma, "window": window}
    lengths = grid_lengths(lengths, _sides(x, y), x.device)
    if x.is_cuda and y is not None:
        # Neighbouring threads read neighbouring samples of one channel.
        x, y = x.mT.contiguous().mT, y.mT.contiguous().mT
    if not with_tape or _is_aligned_at_once(x, y):
        values, alignment = solve(options, x, y, lengths, with_tape)
        return values, x.new_empty(0) if alignment is None else alignment
    tape = _new_tape(x, y, with_tape)
    if lengths is not None or window is not None:
        # The sweep leaves parts of it alone, and an operator must give the same results each time.
        tape.zero_()
    return Queue(options, x, y, lengths).forward(_as_bytes(tape)), tape


def _alignment(scales: Tensor, values: Tensor, tape: Tensor, *options: object) -> Tensor:
    """The expected alignments, each times its scale."""
    return tape * scales[:, None, None] if tape.ndim == 3 else _REVERSE_SWEEP(scales, values, tape, *options)


def _reverse_sweep(
    scales: Tensor, values: Tensor, tape: Tensor, lengths: Tensor | None, gamma: float, window: str | None
) -> Tensor:
    # The backward sweep takes only the shape of the costs.
    costs = tape.select(3, 0)
    options: dict[str, object] = {"recurrence": "soft_path", "gamma": gamma, "window": window}
    queue = Queue(options, costs, None, grid_lengths(lengths, _sides(costs, None), tape.device))
    return queue.backward(values, _as_bytes(tape), scales)


def _series_gradients(
    scales: Tensor, values: Tensor, tape: Tensor, x: Tensor, y: Tensor, *options: object
) -> tuple[Tensor, Tensor]:
    """That of x[i] is the sum over j of 2 E[i, j] (x[i] - y[j]), where E is the expected alignment."""
    with torch.autocast(x.device.type, enabled=False):
        weights = _alignment(2 * scales, values, tape, *options)
        # A common shift changes no difference, and keeps a large offset from cancelling in the products.
        origin = x[:, :1]
        # Padding has the weight 0, which would not hide a NaN. One within an item has made its weights NaN.
        x, y = ((series - origin).nan_to_num(0.0, 0.0, 0.0) for series in (x, y))
        return (
            torch.baddbmm(x * weights.sum(2).unsqueeze(2), weights, y, alpha=-1),
            torch.baddbmm(y * weights.sum(1).unsqueeze(2), weights.mT, x, alpha=-1),
        )


def _sides(x: Tensor, y: Tensor | None) -> tuple[int, int]:
    return x.shape[1], x.shape[2] if y is None else y.shape[1]


def _is_aligned_at_once(x: Tensor, y: Tensor | None) -> bool:
    rows, columns = _sides(x, y)
    return not x.is_cuda or bool(x.shape[0] * rows * columns <= MOST_CELLS_ALIGNED_AT_ONCE)


def _new_tape(x: Tensor, y: Tensor | None, with_tape: bool) -> Tensor:
    cells = (x.shape[0], *_sides(x, y))
    return x.new_empty(0 if not with_tape else cells if _is_aligned_at_once(x, y) else (*cells, 2))


def _as_bytes(tape: Tensor) -> Tensor:
    return tape.flatten().view(torch.uint8)


_OPTIONS = "Tensor? lengths, float gamma, str? window"
_SOFT_PATH = define(
    "soft_path",
    f"(Tensor cost, {_OPTIONS}, bool with_tape) -> (Tensor, Tensor)",
    _soft_path,
    lambda cost, *rest: (cost.new_empty(cost.shape[0]), _new_tape(cost, None, rest[-1])),
)
_SOFT_DTW = define(
    "soft_dtw",
    f"(Tensor x, Tensor y, {_OPTIONS}, bool with_tape) -> (Tensor, Tensor)",
    _soft_dtw,
    lambda x, y, *rest: (x.new_empty(x.shape[0]), _new_tape(x, y, rest[-1])),
)
_REVERSE_SWEEP = define(
    "expected_alignment",
    f"(Tensor scales, Tensor values, Tensor tape, {_OPTIONS}) -> Tensor",
    _reverse_sweep,
    lambda scales, values, tape, *_: tape.new_empty(tape.shape[:3]),
)
differentiate(_SOFT_PATH, slice(1, -1), lambda *arguments: (_alignment(*arguments),))
differentiate(_SOFT_DTW, slice(0, -1), _series_gradients)
