"""`path`, `dtw` and `frechet`."""

from collections.abc import Sized
from typing import Literal, TypeAlias, overload

import numpy as np

from . import _native
from ._call import HasEngine
from ._grid_call import GridCall, solve_raster
from ._libraries import is_data_frame
from ._operands import Operand, Raster, as_lists, real_type
from ._results import Neighbours, Route
from ._types import Array, Precision, Progress

Cost: TypeAlias = Literal["squared", "euclidean"]


class RouteMethods(HasEngine):
    def path(
        self,
        cost: Array,
        *,
        window: int | None = None,
        subsequence: bool = False,
        path: bool = False,
        table: bool = False,
        nodata: float | Array = None,
        lengths: Array = None,
        precision: Precision = None,
        progress: Progress = False,
    ) -> Route:
        """Finds the cheapest path from a matrix's first cell to its last, moving east, south or south-east.

        >>> route = wavetile.path([[1, 5, 9], [7, 2, 1]], path=True)
        >>> route.value, route.path.tolist()
        (4.0, [[0, 0], [1, 1], [1, 2]])

        Args:
            cost: A matrix, or a batch of them with three axes. Costs may be negative, and infinity forbids a cell.
            window: Keep within so many cells of the diagonal, widened as needed to reach the last cell.
            subsequence: Let the path start and end in any column, and report those as `start` and `end`.
            path: Give the path too.
            table: Give the cheapest cost of reaching each cell too.
            nodata: The number that forbids a cell, or an array that is True there. A masked cell is forbidden too.
            lengths: For a batch, the rows and the columns that each matrix uses, from its first cell.
            precision: "f64" or "f32". By default float32 is computed as float32, and all else as float64.
        """
        raster = Raster("cost", cost, nodata, 2, 3)
        keywords: dict[str, object] = {
            "window": window,
            "subsequence": subsequence,
            "path": path,
            "table": table,
        }
        is_batch = len(raster.shape) == 3
        if lengths is not None:
            if not is_batch:
                raise ValueError(
                    f"lengths are for a batch of matrices, and the shape of cost is {raster.shape}"
                )
            keywords["lengths"] = as_lists(lengths)
        function = _native.paths if is_batch else _native.path
        return Route(
            **solve_raster(self, progress, function, raster, real_type(precision, [raster]), keywords)
        )

    @overload
    def dtw(
        self,
        x: Array,
        y: Array,
        *,
        cost: Cost = ...,
        window: int | None = ...,
        subsequence: bool = ...,
        path: bool = ...,
        table: bool = ...,
        all_pairs: Literal[False] = ...,
        precision: Precision = ...,
        progress: Progress = ...,
    ) -> Route: ...
    @overload
    def dtw(
        self,
        x: Array,
        y: Array,
        *,
        cost: Cost = ...,
        window: int | None = ...,
        table: bool = ...,
        all_pairs: Literal[True],
        precision: Precision = ...,
        progress: Progress = ...,
    ) -> Neighbours: ...
    def dtw(
        self,
        x: Array,
        y: Array,
        *,
        cost: Cost = "squared",
        window: int | None = None,
        subsequence: bool = False,
        path: bool = False,
        table: bool = False,
        all_pairs: bool = False,
        precision: Precision = None,
        progress: Progress = False,
    ) -> Route | Neighbours:
        """Warps two series onto each other. The value is the plain sum of the costs, with no root.

        >>> route = wavetile.dtw([1, 3, 4, 9], [1, 4, 8], path=True)
        >>> route.value, route.path.tolist()
        (2.0, [[0, 0], [1, 1], [2, 1], [3, 2]])
        >>> wavetile.dtw([[0, 1, 2], [5, 5]], [[5, 5, 6], [0, 2]], all_pairs=True).nearest.tolist()
        [1, 0]

        Args:
            x: A series with one axis, or with a row for each time step and a column for each channel.
            y: The same. It runs along the columns of the grid.
            cost: Of matching two samples: "squared" differences summed over the channels, or "euclidean", the root
                of that.
            window: As in `path`, like `path`, `table` and `precision`.
            subsequence: Match all of `x` to the stretch of `y` from `start` to `end`.
            all_pairs: Take each row of `x` and of `y` as a series, and find each one's nearest. Rows may be lists of
                different lengths, or end in NaN. The table is then the matrix of distances.
        """
        keywords: dict[str, object] = {
            "cost": cost or "squared",
            "window": window,
            "subsequence": subsequence,
            "path": path,
            "table": table,
        }
        return (self._all_pairs if all_pairs else self._one_pair)(x, y, precision, progress, keywords)

    @overload
    def frechet(
        self,
        x: Array,
        y: Array,
        *,
        path: bool = ...,
        table: bool = ...,
        all_pairs: Literal[False] = ...,
        precision: Precision = ...,
        progress: Progress = ...,
    ) -> Route: ...
    @overload
    def frechet(
        self,
        x: Array,
        y: Array,
        *,
        table: bool = ...,
        all_pairs: Literal[True],
        precision: Precision = ...,
        progress: Progress = ...,
    ) -> Neighbours: ...
    def frechet(
        self,
        x: Array,
        y: Array,
        *,
        path: bool = False,
        table: bool = False,
        all_pairs: bool = False,
        precision: Precision = None,
        progress: Progress = False,
    ) -> Route | Neighbours:
        """Finds the discrete Fréchet distance of two curves, which have a row for each point. See `dtw`.

        >>> wavetile.frechet([[0, 0], [1, 0], [2, 0]], [[0, 1], [2, 1]]).value == 2**0.5
        True
        """
        keywords: dict[str, object] = {"path": path, "table": table}
        return (self._all_pairs if all_pairs else self._one_pair)(x, y, precision, progress, keywords)

    def _one_pair(
        self, x: Array, y: Array, precision: Precision, progress: Progress, keywords: dict[str, object]
    ) -> Route:
        if is_data_frame(x) and is_data_frame(y) and x.columns.is_unique and set(x.columns) == set(y.columns):
            y = y[x.columns]
        down, across = pair = Operand("x", x, 1, 2), Operand("y", y, 1, 2)
        call, dtype = GridCall(self, progress, down, across), real_type(precision, pair)
        fields = call.solve(_native.warp, call.lend(down, dtype), call.lend(across, dtype), keywords)
        fields["channels"] = down.shape[1] if len(down.shape) == 2 else 1
        return Route(**fields)

    def _all_pairs(
        self, x: Array, y: Array, precision: Precision, progress: Progress, keywords: dict[str, object]
    ) -> Neighbours:
        for name in ("path", "subsequence"):
            if keywords.get(name):
                raise ValueError(f"`all_pairs` cannot be used with `{name}`")
        sets = Operand("x", _padded("x", x), 2), Operand("y", _padded("y", y), 2)
        call, dtype = GridCall(self, progress, *sets), real_type(precision, sets)
        return Neighbours(**call.solve(_native.all_pairs, *(call.lend(one, dtype) for one in sets), keywords))


def _padded(name: str, rows: Array) -> Array:
    """A list of series as a matrix, with NaN after the shorter ones."""
    if not (isinstance(rows, (list, tuple)) and rows and all(isinstance(row, Sized) for row in rows)):
        return rows
    series = [Operand(f"{name}[{index}]", row, 1) for index, row in enumerate(rows)]
    matrix = np.full((len(series), max(one.shape[0] for one in series)), np.nan, real_type(None, series))
    for row, one in zip(matrix, series, strict=True):
        if one.library.device is not None:
            raise TypeError(
                f"{one.name} is on a GPU; give the series as the rows of one array, padded with NaN"
            )
        row[: one.shape[0]] = one.array
    return matrix
