"""`solve`."""

from collections.abc import Mapping
from typing import Literal, TypeAlias, overload

from . import _native
from ._call import HasEngine
from ._grid_call import GridCall
from ._operands import Operand, real_type
from ._results import Filled, Neighbours
from ._series import SeriesSet, letters_or_series, listed, match_channels, solve_all_pairs
from ._types import Array, Precision, Progress, TimeAxis, Window

Best: TypeAlias = Literal["min", "max"] | None


class RuleMethods(HasEngine):
    @overload
    def solve(
        self,
        rule: str,
        *,
        rows: Mapping[str, Array] | None = ...,
        columns: Mapping[str, Array] | None = ...,
        grid: Mapping[str, Array] | None = ...,
        let: Mapping[str, float] | None = ...,
        border: str | float = ...,
        shape: tuple[int, int] | None = ...,
        window: Window = ...,
        outside: float | None = ...,
        best: Best = ...,
        path: bool = ...,
        table: bool = ...,
        all_pairs: Literal[False] = ...,
        time_axis: TimeAxis = ...,
        precision: Precision = ...,
        progress: Progress = ...,
    ) -> Filled: ...
    @overload
    def solve(
        self,
        rule: str,
        *,
        rows: Mapping[str, Array] | None = ...,
        columns: Mapping[str, Array] | None = ...,
        let: Mapping[str, float] | None = ...,
        border: str | float = ...,
        window: Window = ...,
        outside: float | None = ...,
        best: Best = ...,
        table: bool = ...,
        all_pairs: Literal[True],
        top: int | None = ...,
        time_axis: TimeAxis = ...,
        precision: Precision = ...,
        progress: Progress = ...,
    ) -> Neighbours: ...
    def solve(
        self,
        rule: str,
        *,
        rows: Mapping[str, Array] | None = None,
        columns: Mapping[str, Array] | None = None,
        grid: Mapping[str, Array] | None = None,
        let: Mapping[str, float] | None = None,
        border: str | float = "0",
        shape: tuple[int, int] | None = None,
        window: Window = None,
        outside: float | None = None,
        best: Best = None,
        path: bool = False,
        table: bool = False,
        all_pairs: bool = False,
        top: int | None = None,
        time_axis: TimeAxis = None,
        precision: Precision = None,
        progress: Progress = False,
    ) -> Filled | Neighbours:
        """Fills a table in which each cell is an expression of its neighbours, and gives the last cell.

        >>> common = "if(a == b, nw + 1, max(n, w))"
        >>> wavetile.solve(common, rows={"a": "kitten"}, columns={"b": "sitting"}).value
        4.0
        >>> wavetile.solve("n + w", shape=(11, 11), border="j == 0").value
        184756.0
        >>> run = wavetile.solve("if(a == b, nw + 1, 0)", rows={"a": "kitten"}, columns={"b": "sitting"}, best="max")
        >>> run.value, run.row, run.column
        (3.0, 3, 3)
        >>> words = ["kitten", "sitting", "mitten"]
        >>> wavetile.solve(common, rows={"a": words}, columns={"b": None}, all_pairs=True).nearest.tolist()
        [2, 0, 0]

        Args:
            rule: Cell `(i, j)`, from its neighbours `n`, `w` and `nw`, from `i`, `j` and the bound names, with
                `+ - * / ^`, comparisons, `min`, `max`, `abs`, `sqrt`, `exp`, `log`, `logaddexp` and
                `if(test, a, b)`. Statements such as `E = max(E.w, w - 5) - 1;` may come first, and give a cell
                further states. `x[i-1]` is another sample, `x[i, 2]` a channel, and `sum(...)` adds over the
                channels. `'A'` is a letter.
            rows: Binds each name to time step `i` of a series as `dtw` takes it, or to letter `i` of a string.
            columns: The same for `j`.
            grid: Binds each name to cell `(i, j)` of a matrix.
            let: Binds each name to a number.
            border: The cells at `i = -1` or `j = -1`. Statements in it set the states that they name.
            shape: The table's size, where the arrays leave it open.
            window: As in `path`.
            outside: The cells outside the window. By default they are inf if the rule takes the min of its
                neighbours, -inf if it takes their max or logaddexp, and otherwise 0.
            best: Give the least or the greatest cell with its `row` and `column`, and not the last.
            path: Give the cells that led to the value too.
            table: Give every cell too.
            all_pairs: Bind one name in `rows` and one in `columns` to sets as `dtw` takes them, or to lists of
                strings, and find each series' nearest. Under a rule that maximises, that has the greatest value.
                Bind the name in `columns` to None to compare the set in `rows` with itself.
            top: Give so many neighbours under `all_pairs`.
            time_axis: As in `dtw`.
            precision: "f64" or "f32". By default it is f32 if all the arrays are.
        """
        keywords: dict[str, object] = {
            "rule": rule,
            "let": dict(let) if isinstance(let, Mapping) else let,
            "border": border,
            "shape": shape,
            "window": window,
            "outside": outside,
            "best": best,
            "path": path,
            "table": table,
            "top": top,
            "time_axis": time_axis,
        }
        down, across, cells = _named("rows", rows), _named("columns", columns), _named("grid", grid)
        if all_pairs:
            for name, is_given in (("grid", cells), ("shape", shape is not None), ("path", path)):
                if is_given:
                    raise ValueError(f"`all_pairs` cannot be used with `{name}`")
            sets = _sets(down, across)
            match_channels(listed(sets), time_axis)
            keywords["names"] = [*down, *across]
            return Neighbours(
                **solve_all_pairs(self, _native.solve_pairs, sets, precision, progress, keywords)
            )
        if top is not None:
            raise ValueError("`top` needs `all_pairs`")
        bound = {
            "rows": {name: letters_or_series(f"rows[{name!r}]", one) for name, one in down.items()},
            "columns": {name: letters_or_series(f"columns[{name!r}]", one) for name, one in across.items()},
            "grid": {name: Operand(f"grid[{name!r}]", one, 2) for name, one in cells.items()},
        }
        match_channels([*bound["rows"].values(), *bound["columns"].values()], time_axis)
        operands = [operand for named in bound.values() for operand in named.values()]
        call, dtype = GridCall(self, progress, *operands), real_type(precision, operands)
        lent = {
            kind: {name: call.lend(one, dtype) for name, one in named.items()}
            for kind, named in bound.items()
        }
        return Filled(**call.solve(_native.solve, dtype.itemsize, lent, keywords))


def _named(kind: str, arrays: Mapping[str, Array] | None) -> dict[str, Array]:
    if arrays is None:
        return {}
    if not hasattr(arrays, "items"):
        raise TypeError(f"{kind} must be a dict of names and arrays, and not {type(arrays).__name__}")
    return dict(arrays.items())


def _sets(rows: dict[str, Array], columns: dict[str, Array]) -> list[SeriesSet]:
    if len(rows) != 1 or len(columns) != 1:
        raise ValueError(
            f"`all_pairs` needs one name in rows and one in columns, and they have {list(rows)} and {list(columns)}"
        )
    [(down, x)], [(across, y)] = rows.items(), columns.items()
    first = SeriesSet(f"rows[{down!r}]", x, letters_or_series)
    return [first] if y is None else [first, SeriesSet(f"columns[{across!r}]", y, letters_or_series)]
