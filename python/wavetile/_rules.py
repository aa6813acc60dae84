"""`solve`."""

from collections.abc import Mapping

from . import _native
from ._call import HasEngine
from ._grid_call import GridCall
from ._operands import Operand, real_type
from ._results import Filled
from ._types import Array, Precision, Progress


class RuleMethods(HasEngine):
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
        table: bool = False,
        precision: Precision = None,
        progress: Progress = False,
    ) -> Filled:
        """Fills a table in which each cell is an expression of its neighbours, and gives the last cell.

        >>> words = {"rows": {"a": b"kitten"}, "columns": {"b": b"sitting"}}
        >>> wavetile.solve("if(a == b, nw + 1, max(n, w))", **words).value
        4.0
        >>> wavetile.solve("n + w", shape=(11, 11), border="j == 0").value
        184756.0

        Args:
            rule: Cell `(i, j)`, from its neighbours `n`, `w` and `nw`, from `i`, `j` and the bound names, with
                `+ - * / ^`, comparisons, `min`, `max`, `abs`, `sqrt`, `exp`, `log` and `if(test, a, b)`.
            rows: Binds each name to element `i` of a series.
            columns: Binds each name to element `j` of a series.
            grid: Binds each name to cell `(i, j)` of a matrix.
            let: Binds each name to a number.
            border: The cells at `i = -1` or `j = -1`.
            shape: The table's size, where the arrays leave it open.
            table: Give every cell too.
            precision: "f64" or "f32". By default it is f32 if all the arrays are.
        """
        bound = {
            "rows": _bind("rows", rows, 1),
            "columns": _bind("columns", columns, 1),
            "grid": _bind("grid", grid, 2),
        }
        operands = [operand for named in bound.values() for operand in named.values()]
        call, dtype = GridCall(self, progress, *operands), real_type(precision, operands)
        lent = {
            kind: {name: call.lend(one, dtype) for name, one in named.items()}
            for kind, named in bound.items()
        }
        numbers = dict(let) if isinstance(let, Mapping) else let
        keywords = {"rule": rule, "let": numbers, "border": border, "shape": shape, "table": table}
        return Filled(**call.solve(_native.solve, dtype.itemsize, lent, keywords))


def _bind(kind: str, arrays: Mapping[str, Array] | None, axes: int) -> dict[str, Operand]:
    if arrays is None:
        return {}
    if not hasattr(arrays, "items"):
        raise TypeError(f"{kind} must be a dict of names and arrays, and not {type(arrays).__name__}")
    return {name: Operand(f"{kind}[{name!r}]", array, axes) for name, array in arrays.items()}
