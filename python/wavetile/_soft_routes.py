"""`path` and `dtw` under `soft`, as trellises."""

import math
from collections.abc import Callable

import numpy as np

from . import _native
from ._call import Fields
from ._grid_call import GridCall
from ._operands import Operand, Raster, as_lists
from ._results import Route
from ._types import Array, Dtype, Lent

# What these keywords must be under `soft`.
ALLOWED: dict[str, tuple[object, ...]] = {
    "steps": ("symmetric1",),
    "cost": (None, "squared"),
    "top": (None,),
    **dict.fromkeys(("subsequence", "path", "z_normalize", "all_pairs"), (False, None)),
}


def validate_soft(keywords: dict[str, object]) -> None:
    for name, allowed in ALLOWED.items():
        if name in keywords and keywords[name] not in allowed:
            raise ValueError(f"`soft` cannot be used with {name}={keywords[name]!r}")


def soft_path(
    call: GridCall, cost: Raster, dtype: Dtype, keywords: dict[str, object], hard: Callable[[], Route]
) -> Route:
    if cost.mask is not None:
        if call.device is not None:
            raise ValueError("on a GPU, `soft` takes no `nodata`: forbid a cell with a cost of infinity")
        cost.array = np.where(cost.mask.array, dtype.type(np.inf), cost.array)
        cost.dtype = cost.array.dtype
    is_batch = len(cost.shape) == 3
    cost.array = cost.array if is_batch else cost.array[None, ...]
    request = (call.lend(cost, dtype), None, _lengths(keywords.get("lengths")))
    fields = _solve(call, request, {**keywords, "recurrence": "soft_path"}, is_batch, hard)
    return _route(cost.shape[-2:], fields["value"], cost.dress(fields["table"]))


def soft_dtw(
    call: GridCall,
    pair: tuple[Operand, Operand],
    dtype: Dtype,
    keywords: dict[str, object],
    hard: Callable[[], Route],
) -> Route:
    if (time_axis := keywords["time_axis"]) not in (None, 0, 1):
        raise ValueError(f"time_axis cannot be {time_axis!r}: the choices are 0, 1")
    for one in pair:
        samples = one.array[:, None] if len(one.shape) == 1 else one.array.T if time_axis else one.array
        one.array = samples[None, ...]
    (_, rows, channels), (_, columns, _) = (one.array.shape for one in pair)
    request = (call.lend(pair[0], dtype), call.lend(pair[1], dtype), None)
    fields = _solve(call, request, {**keywords, "recurrence": "soft_dtw"}, False, hard)
    return _route((rows, columns), fields["value"], fields["table"], channels)


def _solve(
    call: GridCall,
    arrays: tuple[Lent | None, ...],
    keywords: dict[str, object],
    is_batch: bool,
    hard: Callable[[], Route],
) -> Fields:
    """A trellis refuses no cell or length, so the `hard` problem explains a value that is not finite."""
    fields = call.solve(_native.solve_trellis, (*arrays, keywords))
    values = fields["value"].tolist()
    if not all(map(math.isfinite, values)):
        cheapest = np.atleast_1d(np.asarray(as_lists(hard().value)))
        if (~np.isfinite(values) & (cheapest != values)).any():
            raise ValueError(
                "the soft value overflows: scale the numbers down, or bring `soft` nearer to their size"
            )
    table = fields["table"]
    return fields if is_batch else {"value": values[0], "table": None if table is None else table[0, ...]}


def _lengths(given: object) -> np.ndarray | None:
    if given is None:
        return None
    lengths = Operand("lengths", given, 2)
    if lengths.dtype.kind not in "iu":
        raise TypeError(f"lengths must hold whole numbers, and their type is {lengths.dtype}")
    return np.asarray(lengths.array, np.int64)


def _route(shape: tuple[int, ...], value: Array, table: Array, channels: int | None = None) -> Route:
    rows, columns = shape
    return Route(
        rows, columns, value, normalized=None, start=None, end=None, path=None, table=table, channels=channels
    )
