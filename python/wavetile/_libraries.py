"""The array libraries: how to read each one's arrays, and how to make more of them.

None but NumPy is imported here. An array of another shows that the caller has imported it.
"""

import abc
import functools
import sys
from types import ModuleType
from typing import Any

import numpy as np

from . import _native
from ._types import FLOAT32, FLOAT64, Array, Dtype, Lent

# DLPack's kinds of device: memory that the host can read, and a CUDA GPU's own or managed memory.
ON_HOST = {1, 3}
ON_GPU = {2, 13}
# The native module's name for a type that NumPy lacks.
BFLOAT16 = "E2"
# CUDA's handles. The default stream of a thread means nothing to another, but keeps order with the legacy one.
LEGACY_STREAM = 1
DEFAULT_STREAMS = {0, LEGACY_STREAM, 2}


class Library:
    """NumPy, and the base of the others. Those on the host work on NumPy's view of their arrays."""

    device: int | None = None

    def adopt(self, given: Array) -> tuple[Array, Dtype, tuple[int, ...]]:
        """The array to work on, with its type and shape."""
        array = self.to_numpy(given)
        if array.dtype.name == "bfloat16":
            array = array.astype(FLOAT32)
        elif array.dtype.kind == "O" or array.dtype == np.longdouble:
            array = array.astype(FLOAT64)
        return array, array.dtype.newbyteorder("="), array.shape

    def to_numpy(self, given: Array) -> np.ndarray:
        return np.asarray(memoryview(given) if isinstance(given, bytes) else given)

    def cast(self, array: Array, dtype: Dtype) -> Array:
        with np.errstate(over="raise", invalid="ignore"):
            return np.require(array, dtype, "A")

    def from_numpy(self, array: np.ndarray) -> Array:
        return array

    def stream(self) -> int:
        """The handle of the stream on which the caller's work is queued."""
        return LEGACY_STREAM

    def export(self, array: Array, stream: int) -> Lent:
        """Lends an array, which is ready for whatever is queued on `stream` from now on."""
        lent: np.ndarray = array
        return lent


class GpuLibrary(Library, abc.ABC):
    """One whose arrays stay on a GPU."""

    device: int

    def export(self, array: Array, stream: int) -> _native.GpuArray:
        return _native.GpuArray(array.__dlpack__(stream=stream), stream)

    @abc.abstractmethod
    def empty(self, shape: tuple[int, ...], dtype: Dtype) -> Array: ...


class Pandas(Library):
    def to_numpy(self, given: Array) -> np.ndarray:
        array = np.asarray(given)
        # Nullable columns come out as objects.
        return np.asarray(given.astype(FLOAT64)) if array.dtype.kind == "O" else array


class Torch(Library):
    def __init__(self, torch: ModuleType, place: object) -> None:
        self.torch, self.place = torch, place

    def plain(self, tensor: Array) -> Array:
        """Without its gradient, and in a type that NumPy has."""
        if tensor.requires_grad:
            tensor = tensor.detach()
        return tensor.float() if tensor.dtype == self.torch.bfloat16 else tensor.resolve_neg()

    def to_numpy(self, given: Array) -> np.ndarray:
        return np.asarray(self.plain(given).numpy(force=True))

    def from_numpy(self, array: np.ndarray) -> Array:
        return self.torch.from_numpy(array).to(self.place)


class TorchOnGpu(Torch, GpuLibrary):
    def __init__(self, torch: ModuleType, place: Any) -> None:  # noqa: ANN401
        super().__init__(torch, place)
        self.device = place.index
        self.current_stream = _shareable(torch.cuda.current_stream(self.device).cuda_stream)

    def adopt(self, given: Array) -> tuple[Array, Dtype, tuple[int, ...]]:
        tensor = self.plain(given)
        return tensor, _dtype_of_torch(tensor.dtype), tuple(tensor.shape)

    def cast(self, array: Array, dtype: Dtype) -> Array:
        return array.to(getattr(self.torch, dtype.name))

    def stream(self) -> int:
        return self.current_stream

    def export(self, array: Array, stream: int) -> _native.GpuArray:
        # On its own stream nothing needs ordering, and this way is several times quicker.
        if stream == self.current_stream:
            return _native.GpuArray(self.torch.utils.dlpack.to_dlpack(array), stream)
        with self.torch.cuda.device(self.device):
            return super().export(array, stream)

    def empty(self, shape: tuple[int, ...], dtype: Dtype) -> Array:
        return self.torch.empty(shape, dtype=getattr(self.torch, dtype.name), device=self.place)


class CuPy(GpuLibrary):
    def __init__(self, cupy: ModuleType, array: Array) -> None:
        self.cupy, self.device = cupy, array.device.id

    def adopt(self, given: Array) -> tuple[Array, Dtype, tuple[int, ...]]:
        return given, given.dtype, given.shape

    def cast(self, array: Array, dtype: Dtype) -> Array:
        with self.cupy.cuda.Device(self.device):
            return array.astype(dtype, copy=False)

    def from_numpy(self, array: np.ndarray) -> Array:
        with self.cupy.cuda.Device(self.device):
            return self.cupy.asarray(array)

    def stream(self) -> int:
        with self.cupy.cuda.Device(self.device):
            return _shareable(self.cupy.cuda.get_current_stream().ptr)

    def export(self, array: Array, stream: int) -> _native.GpuArray:
        with self.cupy.cuda.Device(self.device):
            return super().export(array, stream)

    def empty(self, shape: tuple[int, ...], dtype: Dtype) -> Array:
        with self.cupy.cuda.Device(self.device):
            return self.cupy.empty(shape, dtype)


class Standard(Library):
    """Any other with DLPack, such as JAX. Without the array API standard too, its results are NumPy's."""

    def __init__(self, array: Array) -> None:
        self.namespace = array.__array_namespace__() if hasattr(array, "__array_namespace__") else None
        self.place = getattr(array, "device", None)

    def to_numpy(self, given: Array) -> np.ndarray:
        # NumPy's own protocol knows more types than its DLPack does.
        return np.asarray(given) if hasattr(given, "__array__") else np.from_dlpack(given)

    def from_numpy(self, array: np.ndarray) -> Array:
        if self.namespace is None:
            return array
        result = self.namespace.asarray(array, device=self.place)
        # JAX narrows 64-bit types unless told otherwise, and a sum would wrap.
        if (
            array.dtype == np.int64
            and result.dtype != self.namespace.int64
            and (array.astype(np.int32) != array).any()
        ):
            raise ValueError("the result needs int64, which JAX has only under jax_enable_x64")
        return result


class StandardOnGpu(Standard, GpuLibrary):
    def __init__(self, array: Array, device: int) -> None:
        super().__init__(array)
        self.device = device

    def adopt(self, given: Array) -> tuple[Array, Dtype, tuple[int, ...]]:
        lent = self.export(given, self.stream())
        if lent.dtype == BFLOAT16:
            return self.cast(given, FLOAT32), FLOAT32, tuple(lent.shape)
        return given, np.dtype(lent.dtype), tuple(lent.shape)

    def cast(self, array: Array, dtype: Dtype) -> Array:
        namespace = self._namespace_for(f"converting to {dtype}")
        return namespace.astype(array, getattr(namespace, dtype.name))

    def empty(self, shape: tuple[int, ...], dtype: Dtype) -> Array:
        namespace = self._namespace_for("a table on the GPU")
        return namespace.empty(shape, dtype=getattr(namespace, dtype.name), device=self.place)

    def _namespace_for(self, purpose: str) -> Any:  # noqa: ANN401
        if self.namespace is None:
            raise TypeError(f"{purpose} needs an array with __array_namespace__, or one of PyTorch or CuPy")
        return self.namespace


NUMPY = Library()


def library_of(given: Array) -> Library:
    if isinstance(given, np.ndarray):
        return NUMPY
    if (torch := sys.modules.get("torch")) and isinstance(given, torch.Tensor):
        return (TorchOnGpu if given.is_cuda else Torch)(torch, given.device)
    if (cupy := sys.modules.get("cupy")) and isinstance(given, cupy.ndarray):
        return CuPy(cupy, given)
    if (pandas := sys.modules.get("pandas")) and isinstance(given, (pandas.Series, pandas.DataFrame)):
        return Pandas()
    if not hasattr(given, "__dlpack_device__"):
        return NUMPY
    kind, device = given.__dlpack_device__()
    if kind not in ON_HOST | ON_GPU:
        raise TypeError(f"its device, of DLPack's kind {int(kind)}, is neither the host nor a CUDA GPU")
    return StandardOnGpu(given, device) if kind in ON_GPU else Standard(given)


def is_data_frame(given: object) -> bool:
    return (pandas := sys.modules.get("pandas")) is not None and isinstance(given, pandas.DataFrame)


def _shareable(stream: int) -> int:
    return LEGACY_STREAM if stream in DEFAULT_STREAMS else stream


@functools.cache
def _dtype_of_torch(dtype: object) -> Dtype:
    return np.dtype(str(dtype).removeprefix("torch."))
