"""Lengths and labels, inside an operator: checked if the host can read them, and sent where the batch is."""

import numpy as np
import torch
from torch import Tensor


def sent(indices: Tensor, device: torch.device) -> Tensor:
    """As int64 on `device`, without a wait if that is a GPU."""
    if not (indices.is_cpu and device.type == "cuda"):
        return indices.to(device, torch.int64)
    if torch.cuda.is_current_stream_capturing():
        raise RuntimeError("lengths and targets must be on the GPU while a CUDA graph is captured")
    # A copy even of a pinned tensor, which the caller may change before the stream reads it.
    pinned = torch.empty(indices.shape, dtype=torch.int64, device="cpu", pin_memory=True).copy_(indices)
    return pinned.to(device, non_blocking=True)


def grid_lengths(lengths: Tensor | None, sides: tuple[int, int], device: torch.device) -> Tensor | None:
    """The rows and the columns of each matrix, of which it has at most `sides`."""
    if lengths is None:
        return None
    lengths = _readable(lengths, device)
    if lengths.is_cpu:
        _validate_counts("lengths", lengths, 1, sides)
    return sent(lengths, device)


def transcripts(
    log_probs: Tensor, targets: Tensor, frames: Tensor, tokens: Tensor, blank: int
) -> tuple[Tensor, Tensor]:
    """The targets with a row for each item of `log_probs` (B, T, C), and each item's frames and tokens."""
    device, (_, most_frames, classes) = log_probs.device, log_probs.shape
    targets, frames, tokens = (_readable(indices, device) for indices in (targets, frames, tokens))
    if frames.is_cpu:
        _validate_counts("input_lengths", frames, 0, most_frames)
    if tokens.is_cpu:
        _validate_counts("target_lengths", tokens, 0, targets.shape[-1])
        targets = _trimmed(targets, tokens.long(), classes, blank)
    elif targets.ndim == 1:
        targets, tokens = _split_unseen(sent(targets, device), sent(tokens, device), most_frames)
    if frames.device != tokens.device:
        frames, tokens = sent(frames, device), sent(tokens, device)
    return sent(targets, device), sent(torch.stack((frames, tokens), 1), device)


def _readable(indices: Tensor, device: torch.device) -> Tensor:
    """A batch on the host has to wait for its indices in any case, so they can be checked."""
    return indices.cpu() if device.type == "cpu" else indices


def _trimmed(targets: Tensor, tokens: Tensor, classes: int, blank: int) -> Tensor:
    """Rows as long as the longest target. `tokens` is on the host."""
    counts = tokens.numpy()
    longest, is_joined = int(counts.max(initial=0)), targets.ndim == 1
    if is_joined and counts.sum() != len(targets):
        raise ValueError(f"target_lengths add up to {counts.sum()}, and targets has {len(targets)} labels")
    if targets.is_cpu:
        labels = targets.long().numpy()
        is_bad = (labels < 0) | (labels >= classes) | (labels == blank)
        if not is_joined:
            is_bad &= np.arange(labels.shape[1]) < counts[:, None]
        if (place := _first(is_bad)) is not None:
            raise ValueError(
                f"targets{list(place)} is {labels[place]}, "
                f"and a label must be from 0 to {classes - 1} and not the blank, {blank}"
            )
    if not is_joined:
        return targets[:, :longest]
    return _rows(targets, sent(tokens.cumsum(0) - tokens, targets.device), longest)


def _split_unseen(joined: Tensor, tokens: Tensor, most_frames: int) -> tuple[Tensor, Tensor]:
    """Rows and their lengths, where only the GPU knows `tokens`. An item that passes the end gets a bad length."""
    # One token more than there are frames is as impossible as any greater number.
    width = min(len(joined), most_frames + 1)
    taken = tokens.clamp(0, len(joined))
    ends = taken.cumsum(0)
    starts = ends - taken
    return _rows(joined, starts, width), tokens.clamp(max=width).masked_fill_(
        tokens > len(joined) - starts, -1
    )


def _rows(joined: Tensor, starts: Tensor, width: int) -> Tensor:
    places = starts[:, None] + torch.arange(width, device=starts.device)
    return joined[places.clamp_(max=len(joined) - 1)]


def _validate_counts(name: str, counts: Tensor, least: int, most: int | tuple[int, int]) -> None:
    """`most` is one for all, or one for each column."""
    given = counts.numpy()
    if (place := _first((given < least) | (given > most))) is not None:
        limit = np.broadcast_to(most, given.shape)[place]
        raise ValueError(f"{name}{list(place)} is {given[place]}, and must be from {least} to {limit}")


def _first(is_bad: np.ndarray) -> tuple[int, ...] | None:
    return tuple(np.argwhere(is_bad)[0].tolist()) if is_bad.any() else None
