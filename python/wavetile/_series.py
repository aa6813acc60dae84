"""Series and sets of them: their layout, and what their headings say of their channels."""

import re
from collections.abc import Callable, Sequence
from numbers import Number

import numpy as np

from ._call import Fields, HasEngine
from ._grid_call import GridCall
from ._libraries import is_data_frame
from ._operands import Operand, real_type
from ._types import Array, Precision, Progress

LATITUDES = frozenset({"lat", "latitude"})
LONGITUDES = frozenset({"lon", "lng", "long", "longitude"})
# Words of a heading that do not change which angle it names.
FILLERS = frozenset({"deg", "degrees", "decimal", "gps", "position"})
WORD = re.compile(r"[A-Z]?[a-z0-9]+|[A-Z0-9]+(?![a-z])")


def letters_or_series(name: str, given: Array) -> Operand:
    """A string stands for its code points."""
    if isinstance(given, str):
        given = np.frombuffer(given.encode("utf-32-le", "surrogatepass"), "<u4")
    elif isinstance(given, (list, tuple)) and given and isinstance(given[0], str):
        raise TypeError(f"{name} is a list of strings: give one string, or all_pairs=True")
    return Operand(name, given, 1, 2)


def series(name: str, given: Array) -> Operand:
    return Operand(name, given, 1, 2)


class SeriesSet:
    """The items of a list, which may differ in length, or what lies along an array's first axis."""

    __slots__ = ("arrays", "is_list")

    def __init__(self, name: str, given: Array, read: Callable[[str, Array], Operand]) -> None:
        if isinstance(given, str):
            raise TypeError(f"{name} is one string, and `all_pairs` takes a set, such as a list")
        # NumPy and pandas keep strings, and arrays of unequal lengths, as the items of one axis.
        if getattr(given, "ndim", None) == 1 and getattr(getattr(given, "dtype", None), "kind", None) in (
            "O",
            "U",
        ):
            given = list(given)
        self.is_list = isinstance(given, (list, tuple)) and bool(given) and not isinstance(given[0], Number)
        if self.is_list:
            self.arrays = [read(f"{name}[{index}]", one) for index, one in enumerate(given)]
        else:
            self.arrays = [Operand(name, given, 2, 3)]


def listed(sets: Sequence[SeriesSet]) -> list[Operand]:
    """The series that are arrays of their own, and so may have headings."""
    return [array for one in sets if one.is_list for array in one.arrays]


def match_channels(all_series: Sequence[Operand], time_axis: int | None) -> None:
    """Gives the data frames that have the first one's headings its order of columns too."""
    frames = _frames(all_series, time_axis)
    for frame in frames[1:]:
        first, own = frames[0].given.columns, frame.given.columns
        if not own.equals(first) and own.is_unique and first.is_unique and set(own) == set(first):
            frame.array = frame.array[:, own.get_indexer(first)]


def match_channels_for(cost: str | None, all_series: Sequence[Operand], time_axis: int | None) -> None:
    """The same, for a built-in cost. Degrees are seldom meant as plane coordinates, so they need one named."""
    frames, others = _frames(all_series, time_axis), []
    for frame in frames:
        headings = [_gist(heading) for heading in frame.given.columns]
        is_track = not LATITUDES.isdisjoint(headings) and not LONGITUDES.isdisjoint(headings)
        if is_track and cost is None:
            raise ValueError(
                f"{frame.name} has columns of latitude and longitude: "
                'give cost="haversine" for metres, or another cost to take degrees as they are'
            )
        if not (is_track and cost == "haversine"):
            others.append(frame)
        elif len(headings) != 2:
            raise ValueError(
                f"haversine takes just a latitude and a longitude, and {frame.name} has the columns "
                f"{list(frame.given.columns)}"
            )
        elif headings[0] in LONGITUDES:
            frame.array = frame.array[:, ::-1]
    if others:
        match_channels(others, time_axis)


def solve_all_pairs(
    solver: HasEngine,
    function: Callable[..., Fields],
    sets: Sequence[SeriesSet],
    precision: Precision,
    progress: Progress,
    keywords: dict[str, object],
) -> Fields:
    """Calls a native function of one set or two."""
    _validate_layout(sets, keywords["time_axis"])
    arrays = [array for one in sets for array in one.arrays]
    call, dtype = GridCall(solver, progress, *arrays), real_type(precision, arrays)
    x, *y = (
        [call.lend(array, dtype) for array in one.arrays] if one.is_list else call.lend(one.arrays[0], dtype)
        for one in sets
    )
    return call.solve(function, dtype.itemsize, (x, y[0] if y else None), keywords)


def _frames(all_series: Sequence[Operand], time_axis: int | None) -> list[Operand]:
    """Those whose channels have headings."""
    return [] if time_axis == 1 else [one for one in all_series if is_data_frame(one.given)]


def _gist(heading: object) -> str:
    """`gpsLat` and `Lat (deg)` are both `lat`, as on the command line."""
    words = map(str.lower, WORD.findall(re.split(r"[(\[]", str(heading))[0]))
    return " ".join(word for word in words if word not in FILLERS)


def _validate_layout(sets: Sequence[SeriesSet], time_axis: object) -> None:
    """aeon puts the channels first, and its arrays would otherwise give wrong distances with no error."""
    for one in sets:
        if time_axis == 0 and not one.is_list and len(one.arrays[0].shape) == 2:
            raise ValueError(
                f"{one.arrays[0].name} has 2 axes, so each row is a series and time_axis=0 does not fit; "
                "transpose it if each column is one"
            )
    if time_axis is not None:
        return
    arrays = [array for one in sets for array in one.arrays if len(array.shape) == (2 if one.is_list else 3)]
    widest = max(arrays, key=lambda array: array.shape[-1], default=None)
    if widest and all(0 < array.shape[-2] < widest.shape[-1] for array in arrays):
        raise ValueError(
            f"{widest.name} has the shape {widest.shape}, which is more channels than time steps: "
            "give time_axis=1 if time runs along the last axis, as in aeon, or time_axis=0 if the channels do"
        )
