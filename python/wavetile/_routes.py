"""`path`, `dtw` and `frechet`."""

import functools
import warnings
from typing import Literal, overload

from . import _native
from ._call import Fields, HasEngine
from ._grid_call import GridCall, solve_raster
from ._operands import Operand, Raster, as_lists, real_type
from ._results import Match, Neighbours, NoPathWarning, Route
from ._series import SeriesSet, listed, match_channels_for, series, solve_all_pairs
from ._soft_routes import soft_dtw, soft_path, validate_soft
from ._types import Array, Cost, Precision, Progress, Steps, TimeAxis, Window


class RouteMethods(HasEngine):
    def path(
        self,
        cost: Array,
        *,
        steps: Steps = "symmetric1",
        window: Window = None,
        subsequence: bool = False,
        soft: float | None = None,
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
        >>> wavetile.path([[1, 5], [7, 2], [0, 3]], steps="monotonic").normalized
        2.0

        Args:
            cost: A matrix, or a batch of them with three axes. Costs may be negative, and infinity forbids a cell.
            steps: The moves, as dtw-python defines them. "symmetric1" counts each cell once, and "symmetric2" twice
                after a diagonal move. "symmetricP1" also keeps the slope between 1/2 and 2. "asymmetric" goes down a
                row and 0, 1 or 2 columns on, and "monotonic" 0 or 1.
            window: Keep within so many cells of the diagonal, widened as needed to reach the last cell. A string
                such as "10%" is a share of the longer side.
            subsequence: Let the path start and end in any column, and report those as `start` and `end`.
            soft: Soft-DTW's gamma: weigh every path by exp(-cost / soft). The table is then the expected alignment,
                each cell's share of the paths. Not with other `steps`, `subsequence` or `path`.
            path: Give the path too.
            table: Give the cheapest cost of reaching each cell too.
            nodata: The number that forbids a cell, or an array that is True there. A masked cell is forbidden too.
            lengths: For a batch, the rows and the columns that each matrix uses, from its first cell.
            precision: "f64" or "f32". By default float32 is computed as float32, and all else as float64.

        Warns:
            NoPathWarning: The steps cannot cross a matrix of this shape.
        """
        raster = Raster("cost", cost, nodata, 2, 3)
        keywords: dict[str, object] = {
            "steps": steps,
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
        dtype = real_type(precision, [raster])
        if soft is not None:
            validate_soft(keywords)
            hard = functools.partial(
                self.path, cost, window=window, nodata=nodata, lengths=lengths, precision=precision
            )
            return soft_path(
                GridCall(self, progress, raster, raster.mask),
                raster,
                dtype,
                {**keywords, "gamma": soft},
                hard,
            )
        function = _native.paths if is_batch else _native.path
        fields = solve_raster(self, progress, function, raster, dtype, keywords)
        return Route(**_finished(fields))

    @overload
    def dtw(
        self,
        x: Array,
        y: Array,
        *,
        cost: Cost = ...,
        steps: Steps = ...,
        window: Window = ...,
        subsequence: bool = ...,
        soft: float | None = ...,
        z_normalize: bool = ...,
        path: bool = ...,
        table: bool = ...,
        all_pairs: Literal[False] = ...,
        top: int | None = ...,
        time_axis: TimeAxis = ...,
        precision: Precision = ...,
        progress: Progress = ...,
    ) -> Route: ...
    @overload
    def dtw(
        self,
        x: Array,
        y: Array = ...,
        *,
        cost: Cost = ...,
        steps: Steps = ...,
        window: Window = ...,
        z_normalize: bool = ...,
        table: bool = ...,
        all_pairs: Literal[True],
        top: int | None = ...,
        time_axis: TimeAxis = ...,
        precision: Precision = ...,
        progress: Progress = ...,
    ) -> Neighbours: ...
    def dtw(
        self,
        x: Array,
        y: Array = None,
        *,
        cost: Cost = None,
        steps: Steps = "symmetric1",
        window: Window = None,
        subsequence: bool = False,
        soft: float | None = None,
        z_normalize: bool = False,
        path: bool = False,
        table: bool = False,
        all_pairs: bool = False,
        top: int | None = None,
        time_axis: TimeAxis = None,
        precision: Precision = None,
        progress: Progress = False,
    ) -> Route | Neighbours:
        """Warps two series onto each other. The value is the plain sum of the costs, with no root.

        >>> route = wavetile.dtw([1, 3, 4, 9], [1, 4, 8], path=True)
        >>> route.value, route.path.tolist()
        (2.0, [[0, 0], [1, 1], [2, 1], [3, 2]])
        >>> beats = wavetile.dtw([0, 5, 0], [1, 0, 4, 0, 1, 0, 5, 5, 0], subsequence=True, top=2)
        >>> [(match.start, match.end, match.value) for match in beats.matches]
        [(5, 8, 0.0), (1, 3, 1.0)]
        >>> wavetile.dtw([[0, 1, 2], [5, 5]], [[5, 5, 6], [0, 2]], all_pairs=True).nearest.tolist()
        [1, 0]
        >>> wavetile.dtw([[0, 1, 2], [5, 5], [0, 2]], all_pairs=True, top=2).nearest.tolist()
        [[2, 1], [2, 0], [0, 1]]

        Args:
            x: A series with one axis, or with a row for each time step and a column for each channel.
            y: The same. It runs along the columns of the grid. Only `all_pairs` can do without it.
            cost: Of matching two samples. By default "squared" differences are summed over the channels, and
                "euclidean" is the root of that. "manhattan" sums absolute differences. "cosine" is 1 less the cosine
                of their angle, and 1 for a zero vector. "haversine" is the metres between two points of latitude and
                longitude in degrees. A data frame with such headings has no default.
            steps: As in `path`, like `window`, `path`, `table` and `precision`.
            subsequence: Match all of `x` to the stretch of `y` from `start` to `end`.
            soft: As in `path`. Not with another `cost`, `z_normalize` or `all_pairs` either.
            z_normalize: First give each channel of each whole series a mean of 0 and a deviation of 1.
            all_pairs: Take `x` and `y` as sets, and find each series' nearest in `y`, or without `y` among the others
                of `x`. A set is a list of series of any lengths, or an array with a series at each index of its
                first axis. NaN at the end of a series is padding. The table is then the matrix of distances.
            top: Give so many `matches` under `subsequence`, or so many neighbours under `all_pairs`.
            time_axis: 1 if a series has a row for each channel, as in aeon and librosa. Sets with more channels
                than time steps must give it, as 0 or 1.

        Warns:
            NoPathWarning: The steps cannot join series of these lengths.
        """
        keywords: dict[str, object] = {
            "steps": steps,
            "window": window,
            "subsequence": subsequence,
            "z_normalize": z_normalize,
            "path": path,
            "table": table,
            "top": top,
        }
        if soft is not None:
            validate_soft({**keywords, "cost": cost, "all_pairs": all_pairs})
            pair = _pair(x, y, cost, time_axis)
            hard = functools.partial(self.dtw, x, y, cost=cost, time_axis=time_axis, precision=precision)
            keywords.update(gamma=soft, time_axis=time_axis)
            return soft_dtw(GridCall(self, progress, *pair), pair, real_type(precision, pair), keywords, hard)
        fields = _finished(self._compare(x, y, cost, all_pairs, time_axis, precision, progress, keywords))
        return Neighbours(**fields) if all_pairs else Route(**fields)

    @overload
    def frechet(
        self,
        x: Array,
        y: Array,
        *,
        cost: Cost = ...,
        z_normalize: bool = ...,
        path: bool = ...,
        table: bool = ...,
        all_pairs: Literal[False] = ...,
        time_axis: TimeAxis = ...,
        precision: Precision = ...,
        progress: Progress = ...,
    ) -> Route: ...
    @overload
    def frechet(
        self,
        x: Array,
        y: Array = ...,
        *,
        cost: Cost = ...,
        z_normalize: bool = ...,
        table: bool = ...,
        all_pairs: Literal[True],
        top: int | None = ...,
        time_axis: TimeAxis = ...,
        precision: Precision = ...,
        progress: Progress = ...,
    ) -> Neighbours: ...
    def frechet(
        self,
        x: Array,
        y: Array = None,
        *,
        cost: Cost = None,
        z_normalize: bool = False,
        path: bool = False,
        table: bool = False,
        all_pairs: bool = False,
        top: int | None = None,
        time_axis: TimeAxis = None,
        precision: Precision = None,
        progress: Progress = False,
    ) -> Route | Neighbours:
        """Finds the discrete Fréchet distance of two curves, which have a row for each point.

        The keywords are those of `dtw`, but the default cost is "euclidean".

        >>> wavetile.frechet([[0, 0], [1, 0], [2, 0]], [[0, 1], [2, 1]]).value == 2**0.5
        True
        >>> round(wavetile.frechet([[0, 10], [0, 11]], [[1, 10], [0, 11]], cost="haversine").value)
        111195
        """
        keywords: dict[str, object] = {
            "frechet": True,
            "z_normalize": z_normalize,
            "path": path,
            "table": table,
            "top": top,
        }
        fields = _finished(self._compare(x, y, cost, all_pairs, time_axis, precision, progress, keywords))
        return Neighbours(**fields) if all_pairs else Route(**fields)

    def _compare(
        self,
        x: Array,
        y: Array,
        cost: Cost,
        all_pairs: bool,
        time_axis: TimeAxis,
        precision: Precision,
        progress: Progress,
        keywords: dict[str, object],
    ) -> Fields:
        keywords.update(cost=cost, time_axis=time_axis)
        if all_pairs:
            for name in ("path", "subsequence"):
                if keywords.get(name):
                    raise ValueError(f"`all_pairs` cannot be used with `{name}`")
            sets = [SeriesSet("x", x, series), *([] if y is None else [SeriesSet("y", y, series)])]
            match_channels_for(cost, listed(sets), time_axis)
            return solve_all_pairs(self, _native.warp_pairs, sets, precision, progress, keywords)
        down, across = pair = _pair(x, y, cost, time_axis)
        if keywords["top"] is not None and not keywords.get("subsequence"):
            either = "`subsequence` or " if "subsequence" in keywords else ""
            raise ValueError(f"`top` needs {either}`all_pairs`")
        call, dtype = GridCall(self, progress, down, across), real_type(precision, pair)
        return call.solve(_native.warp, call.lend(down, dtype), call.lend(across, dtype), keywords)


def _pair(x: Array, y: Array, cost: Cost, time_axis: TimeAxis) -> tuple[Operand, Operand]:
    if y is None:
        raise TypeError("y is missing, and only `all_pairs` can do without it")
    pair = series("x", x), series("y", y)
    match_channels_for(cost, pair, time_axis)
    return pair


def _finished(fields: Fields) -> Fields:
    """The fields as the result's class takes them. A warning points at the caller of the public method."""
    if obstacle := fields.pop("obstacle"):
        warnings.warn(obstacle, NoPathWarning, stacklevel=3)
    if fields.get("matches"):
        fields["matches"] = [Match(**match) for match in fields["matches"]]
    return fields
