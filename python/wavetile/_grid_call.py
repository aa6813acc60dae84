"""A call on arrays: where it runs, and in whose arrays it answers."""

from collections.abc import Callable

import numpy as np

from . import _native
from ._call import Call, Fields, HasEngine
from ._libraries import NUMPY, GpuLibrary
from ._operands import Operand, Raster
from ._types import BOOL, Array, Dtype, Progress


class GridCall(Call):
    """It follows the first of its arrays that is on a GPU, or else the first that is not NumPy's."""

    __slots__ = ("gpu_table", "library", "stream")

    def __init__(self, solver: HasEngine, progress: Progress, *operands: Operand | None) -> None:
        leader = None
        for operand in operands:
            if operand is None or operand.library is NUMPY:
                continue
            device = operand.library.device
            if leader is None or (leader.library.device is None and device is not None):
                leader = operand
            elif device not in (None, leader.library.device):
                raise ValueError(
                    f"{leader.name} is on GPU {leader.library.device}, and {operand.name} on GPU {device}"
                )
        self.library = library = NUMPY if leader is None else leader.library
        self.stream = 0 if library is NUMPY or not isinstance(library, GpuLibrary) else library.stream()
        self.gpu_table: Array = None
        super().__init__(solver, progress, library.device)

    def lend(self, operand: Operand, dtype: Dtype) -> np.ndarray | _native.GpuArray:
        array, library = operand.as_type(dtype), operand.library
        if library is not NUMPY and isinstance(library, GpuLibrary):
            return library.export(array, self.stream)
        host_array: np.ndarray = array
        return host_array

    def allocate(self, shape: list[int], dtype: str) -> _native.GpuArray:
        """Room for the table, which the native module asks for if the call is on a GPU."""
        assert isinstance(self.library, GpuLibrary)
        self.gpu_table = self.library.empty(tuple(shape), np.dtype(dtype))
        return self.library.export(self.gpu_table, self.stream)

    def solve(
        self,
        function: Callable[..., Fields],
        *arguments: object,
        like: Operand | None = None,
        keeps_type: bool = False,
    ) -> Fields:
        """The result's fields. Its table has the mask or the labels of `like`, and if it `keeps_type` that too."""
        fields = self.run(function, *arguments)
        table = fields["table"] if self.gpu_table is None else self.gpu_table
        if table is not None and like is not None:
            table = like.dress(self.library.cast(table, like.dtype) if keeps_type else table)
        fields["table"] = table
        return (
            fields if self.library is NUMPY else {name: self._adapt(value) for name, value in fields.items()}
        )

    def _adapt(self, value: object) -> object:
        if isinstance(value, list):
            return [self._adapt(item) for item in value]
        return self.library.from_numpy(value) if type(value) is np.ndarray else value


def solve_raster(
    solver: HasEngine,
    progress: Progress,
    function: Callable[..., Fields],
    raster: Raster,
    dtype: Dtype,
    keywords: dict[str, object],
    keeps_type: bool = False,
) -> Fields:
    """Calls a native function of one array and its no-data."""
    call = GridCall(solver, progress, raster, raster.mask)
    mask = None if raster.mask is None else call.lend(raster.mask, BOOL)
    return call.solve(function, call.lend(raster, dtype), mask, keywords, like=raster, keeps_type=keeps_type)
