"""Connectionist temporal classification (Graves and others, 2006): the loss, and the best path."""

import math
from typing import Literal

import torch
from torch import Tensor

from ._arguments import Counts, counts, reals, validate_integers, validate_tensor
from ._indices import transcripts
from ._operators import define, differentiate, needs_gradient
from ._trellis import solve


def ctc_loss(
    log_probs: Tensor,
    targets: Tensor,
    input_lengths: Counts,
    target_lengths: Counts,
    blank: int = 0,
    reduction: Literal["none", "mean", "sum"] = "mean",
    zero_infinity: bool = False,
) -> Tensor:
    """`torch.nn.functional.ctc_loss`, with the same results from run to run.

    As there, the gradient is `exp(log_probs)` less each class's occupancy, which is right after a `log_softmax`.
    An impossible item's gradient is zero, with or without `zero_infinity`.

    Args:
        log_probs: (T, B, C), or (T, C) for one item.
        targets: (B, L) with padding, or all items' labels one after another.
        input_lengths: The frames of each item.
        target_lengths: The labels of each item.
        blank: The class that stands for no label.
        reduction: "mean" divides each loss by its number of labels, and then takes the mean of the batch.
        zero_infinity: Gives an impossible item the loss 0 in place of `inf`.
    """
    if reduction not in ("none", "mean", "sum"):
        raise ValueError(f"reduction cannot be {reduction!r}: the choices are none, mean, sum")
    validate_tensor("log_probs", log_probs)
    validate_tensor("targets", targets)
    is_single = log_probs.ndim == 2
    if is_single:
        log_probs, targets = log_probs.unsqueeze(1), torch.atleast_2d(targets)
    log_probs = reals("log_probs", log_probs, "(T, B, C) or (T, C)")
    _, items, classes = log_probs.shape
    if targets.ndim != 1:
        _validate_rows(targets, items)
    _validate_blank(blank, classes)
    lengths = counts("input_lengths", input_lengths, items), counts("target_lengths", target_lengths, items)
    losses, _, tokens = _CTC_LOSS(
        log_probs, targets, *lengths, blank, zero_infinity, needs_gradient(log_probs)
    )
    if reduction == "none":
        return losses.squeeze(0) if is_single else losses
    return losses.sum() if reduction == "sum" else (losses / tokens).mean()


def forced_align(
    log_probs: Tensor,
    targets: Tensor,
    input_lengths: Counts | None = None,
    target_lengths: Counts | None = None,
    blank: int = 0,
) -> tuple[Tensor, Tensor]:
    """`torchaudio.functional.forced_align`, for batches too: each frame's class on the best path, and its score.

    Both results are (B, T), in the types of `targets` and of `log_probs`. Padding gets the blank and the score 0.
    An impossible item gets the blank and `-inf` in every frame. There is no gradient.

    Args:
        log_probs: (B, T, C).
        targets: (B, L).
        input_lengths: The frames of each item; T by default.
        target_lengths: The labels of each item; L by default.
        blank: The class that stands for no label.
    """
    batch = reals("log_probs", log_probs, "(B, T, C)").detach()
    items, _, classes = batch.shape
    validate_tensor("targets", targets)
    validate_integers("targets", targets)
    _validate_rows(targets, items)
    _validate_blank(blank, classes)
    frames = None if input_lengths is None else counts("input_lengths", input_lengths, items)
    tokens = None if target_lengths is None else counts("target_lengths", target_lengths, items)
    labels, scores = _FORCED_ALIGN(batch, targets, frames, tokens, blank)
    return labels.to(targets.dtype), scores.to(log_probs.dtype)


def _validate_rows(targets: Tensor, items: int) -> None:
    if targets.ndim != 2 or targets.shape[0] != items:
        raise ValueError(
            f"targets must have a row for each of {items} items, and its shape is {tuple(targets.shape)}"
        )


def _validate_blank(blank: int, classes: int) -> None:
    if not 0 <= blank < classes:
        raise ValueError(f"blank is {blank}, and log_probs has {classes} classes")


def _ctc_loss(
    log_probs: Tensor,
    targets: Tensor,
    frames: Tensor,
    tokens: Tensor,
    blank: int,
    zero_infinity: bool,
    with_gradient: bool,
) -> tuple[Tensor, Tensor, Tensor]:
    """The losses, their gradient, and the divisors of a mean. The gradient is far smaller than the tape."""
    batch = log_probs.transpose(0, 1)
    targets, lengths = transcripts(batch, targets, frames, tokens, blank)
    values, occupancy = solve({"recurrence": "ctc", "blank": blank}, batch, targets, lengths, with_gradient)
    losses = values.neg_().nan_to_num_(math.nan, 0.0, -math.inf) if zero_infinity else values.neg_()
    gradient = log_probs.new_empty(log_probs.shape if with_gradient else 0)
    if occupancy is not None:
        occupancy = occupancy.transpose(0, 1)
        # No class is occupied in padding, nor in an impossible item.
        is_unused = occupancy.sum(2, keepdim=True) == 0
        torch.exp(log_probs, out=gradient).sub_(occupancy).masked_fill_(is_unused, 0)
    return losses, gradient, lengths.select(1, 1).clamp(min=1)


def _fake_ctc_loss(log_probs: Tensor, *rest: object) -> tuple[Tensor, Tensor, Tensor]:
    items, gradient = log_probs.shape[1], log_probs.new_empty(log_probs.shape if rest[-1] else 0)
    return log_probs.new_empty(items), gradient, log_probs.new_empty(items, dtype=torch.int64)


def _forced_align(
    log_probs: Tensor, targets: Tensor, frames: Tensor | None, tokens: Tensor | None, blank: int
) -> tuple[Tensor, Tensor]:
    # Made beside the targets: labels on the host can then be checked, and a CUDA graph copies nothing.
    frames, tokens = (
        torch.full(log_probs.shape[:1], most, device=targets.device) if given is None else given
        for given, most in ((frames, log_probs.shape[1]), (tokens, targets.shape[1]))
    )
    targets, lengths = transcripts(log_probs, targets, frames, tokens, blank)
    values, path = solve({"recurrence": "forced", "blank": blank}, log_probs, targets, lengths, True)
    marks, labels = torch.max(path, 2)
    is_off_path = marks != 1
    scores = log_probs.gather(2, labels.unsqueeze(2)).squeeze(2)
    elsewhere = values.masked_fill_(values.isfinite(), 0).unsqueeze(1)
    return labels.masked_fill_(is_off_path, blank), torch.where(is_off_path, elsewhere, scores)


def _fake_forced_align(log_probs: Tensor, *_: object) -> tuple[Tensor, Tensor]:
    frames = log_probs.shape[:2]
    return log_probs.new_empty(frames, dtype=torch.int64), log_probs.new_empty(frames)


_CTC_LOSS = define(
    "ctc_loss",
    "(Tensor log_probs, Tensor targets, Tensor input_lengths, Tensor target_lengths, int blank, bool zero_infinity, "
    "bool with_gradient) -> (Tensor, Tensor, Tensor)",
    _ctc_loss,
    _fake_ctc_loss,
)
_FORCED_ALIGN = define(
    "forced_align",
    "(Tensor log_probs, Tensor targets, Tensor? input_lengths, Tensor? target_lengths, int blank) -> (Tensor, Tensor)",
    _forced_align,
    _fake_forced_align,
)
differentiate(_CTC_LOSS, slice(0), lambda scales, losses, gradient: (gradient * scales.unsqueeze(1),))
