"""Checks of types and shapes. They read no element, so torch.compile can trace them."""

from collections.abc import Sequence
from typing import TypeAlias

import torch
from torch import Tensor

Counts: TypeAlias = Tensor | Sequence[int] | int
Lengths: TypeAlias = Tensor | Sequence[Sequence[int]] | None

INTEGERS = (torch.int64, torch.int32, torch.int16, torch.int8, torch.uint8)


def reals(name: str, given: Tensor, axes: str) -> Tensor:
    """A batch with three `axes`, in the type in which it is computed."""
    validate_tensor(name, given)
    if not given.is_floating_point():
        raise TypeError(f"{name} must hold floats, and its type is {given.dtype}")
    if given.ndim != 3:
        raise ValueError(f"{name} must have the shape {axes}, and its shape is {tuple(given.shape)}")
    return given if given.dtype in (torch.float32, torch.float64) else given.float()


def grids(name: str, given: Tensor, axes: str) -> Tensor:
    """The same, for matrices or series, which cannot be empty."""
    batch = reals(name, given, axes)
    if batch.shape[1] == 0 or batch.shape[2] == 0:
        raise ValueError(f"the items of {name} are empty: its shape is {tuple(batch.shape)}")
    return batch


def counts(name: str, given: Counts, items: int) -> Tensor:
    """A whole number for each item."""
    tensor = _integers(name, given)
    if tensor.numel() != items:
        raise ValueError(f"{name} must have a length for each of {items} items, and it has {tensor.numel()}")
    return tensor if tensor.ndim == 1 else tensor.reshape(items)


def length_pairs(given: Lengths, items: int) -> Tensor | None:
    if given is None:
        return None
    tensor = _integers("lengths", given)
    if tensor.shape != (items, 2):
        raise ValueError(f"lengths must have the shape ({items}, 2), and its shape is {tuple(tensor.shape)}")
    return tensor


def validate_tensor(name: str, given: object) -> None:
    if not isinstance(given, Tensor):
        raise TypeError(f"{name} must be a tensor, and it is a {type(given).__name__}")


def validate_integers(name: str, tensor: Tensor) -> None:
    if tensor.dtype not in INTEGERS and tensor.numel() > 0:
        raise TypeError(f"{name} must hold integers, and its type is {tensor.dtype}")


def _integers(name: str, given: Counts | Lengths) -> Tensor:
    tensor = given if isinstance(given, Tensor) else torch.tensor(given, device="cpu")
    validate_integers(name, tensor)
    return tensor
