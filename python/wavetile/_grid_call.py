"""A call on arrays: where it runs, and in whose arrays it answers."""

from collections.abc import Callable

import numpy as np

from . import _native
from ._call import Call, Fields, HasEngine
from ._libraries import NUMPY, GpuLibrary
from ._operands import Operand, Raster, pixel_type
from ._types import BOOL, Array, Dtype, Lent, Progress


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
        self.library = NUMPY if leader is None else leader.library
        self.stream = self.library.stream()
        self.gpu_table: Array = None
        super().__init__(solver, progress, self.library.device)

    def lend(self, operand: Operand, dtype: Dtype) -> Lent:
        return operand.library.export(operand.as_type(dtype), self.stream)

    def allocate(self, shape: list[int], dtype: Dtype) -> _native.GpuArray:
        """Room for the table, which the native module asks for if the call is on a GPU."""
        assert isinstance(self.library, GpuLibrary)
        self.gpu_table = self.library.empty(tuple(shape), dtype)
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
        if self.gpu_table is not None:
            fields["table"] = self.gpu_table
        if like is not None and (table := fields["table"]) is not None:
            was_widened = keeps_type and pixel_type(like) != like.dtype
            fields["table"] = like.dress(self.library.cast(table, like.dtype) if was_widened else table)
        if self.library is NUMPY:
            return fields
        return {name: self._adapt(value) for name, value in fields.items()}

    def _adapt(self, value: object) -> object:
        if isinstance(value, list):
            return [self._adapt(item) for item in value]
        if isinstance(value, dict):
            return {name: self._adapt(item) for name, item in value.items()}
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
