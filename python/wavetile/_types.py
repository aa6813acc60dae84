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
Cost: TypeAlias = Literal["squared", "euclidean", "cosine", "manhattan", "haversine"] | None
Steps: TypeAlias = Literal["symmetric1", "symmetric2", "asymmetric", "symmetricP1", "monotonic"]
# A radius, or a percentage of the longer side such as "10%".
Window: TypeAlias = int | str | None
TimeAxis: TypeAlias = Literal[0, 1] | None
Progress: TypeAlias = bool | Callable[[int, int], object]

BOOL = np.dtype(np.bool_)
FLOAT32 = np.dtype(np.float32)
FLOAT64 = np.dtype(np.float64)
