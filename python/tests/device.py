"""The least of an array library for the first GPU, real or emulated: DLPack, and a little of the array API."""

import ctypes
import functools
import weakref
from ctypes import byref, c_int, c_size_t, c_uint64, c_void_p
from types import SimpleNamespace
from typing import Any

import numpy as np

CUDA = 2
NON_BLOCKING = 1


class Tensor(ctypes.Structure):
    """The start of DLPack's `DLTensor`."""

    _fields_ = (
        ("data", c_void_p),
        ("device_type", c_int),
        ("device_id", c_int),
        ("ndim", c_int),
        ("dtype", c_int),
        ("shape", c_void_p),
        ("strides", ctypes.POINTER(c_uint64)),
    )


tensor_in = ctypes.PYFUNCTYPE(ctypes.POINTER(Tensor), ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


class Driver:
    def __init__(self) -> None:
        self.library, context, self.stream = ctypes.CDLL("libcuda.so.1"), c_void_p(), c_void_p()
        self.call("cuInit", 0)
        self.call("cuDevicePrimaryCtxRetain", byref(context), 0)
        self.call("cuCtxPushCurrent_v2", context)
        self.call("cuStreamCreate", byref(self.stream), NON_BLOCKING)

    def call(self, name: str, *arguments: object) -> None:
        assert getattr(self.library, name)(*arguments) == 0, name

    def copy(self, to: int, source: int, size: int) -> None:
        self.call("cuMemcpyAsync", c_uint64(to), c_uint64(source), c_size_t(size), self.stream)
        self.call("cuStreamSynchronize", self.stream)

    def allocate(self, owner: object, allocator: str, free: str, size: int, *flags: int) -> int:
        block = c_uint64()
        self.call(allocator, byref(block), c_size_t(size), *flags)
        weakref.finalize(owner, getattr(self.library, free), block)
        return block.value


driver = functools.cache(Driver)


class DeviceArray:
    """A copy of a host array, with the same strides."""

    device = SimpleNamespace(id=0)

    def __init__(self, values: np.ndarray) -> None:
        self.shape, self.dtype, self.strides = values.shape, values.dtype, values.strides
        self.streams_told: list[int] = []
        reaches = [(length - 1) * stride for length, stride in zip(self.shape, self.strides, strict=True)]
        self.offset = -sum(reach for reach in reaches if reach < 0)
        self.size = sum(map(abs, reaches)) + values.itemsize
        self.block = driver().allocate(self, "cuMemAlloc_v2", "cuMemFree_v2", self.size)
        # The emulator copies only to and from pinned memory.
        self.pinned = driver().allocate(self, "cuMemHostAlloc", "cuMemFreeHost", self.size, 0)
        self.on_host()[...] = values
        driver().copy(self.block, self.pinned, self.size)

    def on_host(self) -> np.ndarray:
        raw = memoryview((ctypes.c_char * self.size).from_address(self.pinned))
        return np.ndarray(self.shape, self.dtype, raw, self.offset, self.strides)

    def numpy(self) -> np.ndarray:
        driver().copy(self.pinned, self.block, self.size)
        return self.on_host().copy()

    def queue_fill(self, byte: int) -> None:
        driver().call("cuMemsetD8Async", c_uint64(self.block), byte, c_size_t(self.size), driver().stream)

    def astype(self, dtype: Any, copy: bool = True) -> "DeviceArray":
        return DeviceArray(self.numpy().astype(dtype))

    def __array_namespace__(self) -> object:
        return NAMESPACE

    def __dlpack_device__(self) -> tuple[int, int]:
        return (CUDA, self.device.id)

    def __dlpack__(self, *, stream: int) -> object:
        """NumPy makes the capsule, for an array that it never reads, and then it is told the truth."""
        self.streams_told.append(stream)
        layout = {"shape": self.shape, "strides": self.strides, "typestr": self.dtype.str, "version": 3}
        described = SimpleNamespace(
            __array_interface__={**layout, "data": (self.block + self.offset, False)}, owner=self
        )
        capsule = np.asarray(described).__dlpack__()
        tensor = tensor_in(capsule, b"dltensor").contents
        tensor.device_type, tensor.device_id = self.__dlpack_device__()
        return capsule


NAMESPACE = SimpleNamespace(
    **{
        name: getattr(np, name)
        for name in ("bool", "uint8", "int16", "int64", "float16", "float32", "float64")
    },
    empty=lambda shape, dtype, device=None: DeviceArray(np.full(shape, 77, dtype)),
    asarray=lambda values, device=None: DeviceArray(values),
    astype=DeviceArray.astype,
)
