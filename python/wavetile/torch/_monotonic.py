"""Monotonic alignment search, as in Glow-TTS (Kim and others, 2020)."""

import math

from torch import Tensor

from ._arguments import Lengths, grids, length_pairs
from ._indices import grid_lengths
from ._operators import define
from ._trellis import solve


def monotonic_align(scores: Tensor, lengths: Lengths = None) -> Tensor:
    """The path of the greatest sum through each matrix, as 0 and 1 in the shape and the type of `scores`.

    A path goes from the first cell to the last. It takes one column in each row: that of the row before, or the next.
    A matrix without a path, such as one with fewer rows than columns, gets only zeros. There is no gradient.

    Args:
        scores: (B, N, M), as frames by tokens. A cell of `-inf` is forbidden.
        lengths: (B, 2), the rows and the columns of each matrix. The rest is never read, and gets 0.
    """
    batch = grids("scores", scores, "(B, N, M)").detach()
    return _MONOTONIC_ALIGN(batch, length_pairs(lengths, batch.shape[0])).to(scores.dtype)


def _monotonic_align(scores: Tensor, lengths: Tensor | None) -> Tensor:
    lengths = grid_lengths(lengths, (scores.shape[1], scores.shape[2]), scores.device)
    values, path = solve({"recurrence": "monotonic"}, scores, None, lengths, True)
    assert path is not None
    # A bad length leaves zeros, which would pass for a matrix without a path.
    path[:, 0, 0].masked_fill_(values.isnan(), math.nan)
    return path


_MONOTONIC_ALIGN = define(
    "monotonic_align",
    "(Tensor scores, Tensor? lengths) -> Tensor",
    _monotonic_align,
    lambda scores, _: scores.new_empty(scores.shape),
)
