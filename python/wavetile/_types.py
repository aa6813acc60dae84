"""The names that signatures share."""

from collections.abc import Callable
from typing import Any, Literal, TypeAlias

import numpy as np

from ._native import GpuArray

# Of any library. They have no base class in common.
Array: TypeAlias = Any
Dtype: TypeAlias = "np.dtype[Any]"
# As the native module takes an array.
Lent: TypeAlias = np.ndarray | GpuArray
Precision: TypeAlias = Literal["f64", "f32"] | None
Progress: TypeAlias = bool | Callable[[int, int], object]

BOOL = np.dtype(np.bool_)
FLOAT32 = np.dtype(np.float32)
FLOAT64 = np.dtype(np.float64)
