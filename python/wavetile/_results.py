"""What the functions return. Attributes have the names and the values of the command line's JSON fields."""

from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from ._types import Array


class Hit(NamedTuple):
    """A query's alignment with a target. `pandas.DataFrame` takes a list of them.

    Ranges count from 0, leave out their ends, and are on the strands as given. What does not apply is None.
    """

    query: Any
    """The record's id, its key in a mapping, or else its index."""
    target: Any
    strand: Literal["+", "-"]
    score: int
    distance: int | None
    """The number of edits, under `edit` or `max_edits`."""
    frame: int | None
    """1 to 3 or -1 to -3, in a translated search."""
    query_start: int | None
    query_end: int | None
    target_start: int | None
    target_end: int | None
    cigar: str | None
    """Of `=`, `X`, `I` for a query letter alone, and `D` for a target letter alone."""
    evalue: float | None
    """In local mode, under a scoring with published parameters."""
    bit_score: float | None
    rank: int | None
    """The place among the query's hits in a search, from 1."""


@dataclass(slots=True, eq=False)
class Match:
    """One stretch of `y` that matches all of `x`, with the fields of a `Route`. `pandas.DataFrame` takes a list."""

    value: float
    normalized: float | None
    start: int
    end: int
    path: Array


@dataclass(slots=True, eq=False)
class Route:
    """The cheapest path through a grid. For a batch, all but `rows` and `columns` have an entry for each matrix."""

    rows: int
    columns: int
    value: float | Array
    """The path's cost, or infinity if there is none."""
    normalized: float | Array | None
    """The value for each row, or under symmetric2 and symmetricP1 each row and column. None under symmetric1."""
    start: int | Array | None
    """Under `subsequence`, the column of the path's first cell. Without a path it is None, or in a batch -1."""
    end: int | Array | None
    """The same for its last cell."""
    path: Array
    """The row and the column of each of its cells, first to last. None unless there is one and it was asked for."""
    table: Array
    """The cheapest cost of reaching each cell, or under `soft` the expected alignment. None unless it was asked for."""
    channels: int | None = None
    """Of two series."""
    matches: list[Match] | None = None
    """Under `top`, the best stretches that do not overlap, best first."""


@dataclass(slots=True, eq=False)
class Neighbours:
    """For each series of `x`, the closest of `y`, or without `y` the closest other one of `x`."""

    rows: int
    columns: int
    row: Array
    """The indices of `x`'s series, in order."""
    nearest: Array
    """The index in `y` of each one's closest, the first on a tie. Under `top`, a row of them, closest first."""
    value: Array
    """The distance to each of those."""
    table: Array
    """All distances. None unless it was asked for."""


@dataclass(slots=True, eq=False)
class Sums:
    """An image's summed areas."""

    rows: int
    columns: int
    total: int | float
    table: Array


@dataclass(slots=True, eq=False)
class Relaxed:
    """A grid after its sweeps of over-relaxation."""

    planes: int | None
    """None for a matrix."""
    rows: int
    columns: int
    sweeps: int
    converged: bool
    """Whether the error is within the tolerance."""
    stalled: bool
    """Whether rounding kept the error from falling further."""
    residual: float
    """The largest `|rhs + laplace(u)|` of any cell that is swept."""
    omega: float
    table: Array


@dataclass(slots=True, eq=False)
class Settled:
    """A grid that was swept until nothing changed."""

    planes: int | None
    """None for a matrix."""
    rows: int
    columns: int
    sweeps: int
    """The work, in passes over the grid."""
    converged: bool
    """False only if the limit on the sweeps came first."""
    table: Array
    times: Array = None
    """At each receiver of `eikonal`. Under `each` it has a row for each source."""
    rays: list[Any] | None = None
    """To each receiver, as positions from the source on. Under `each` it has such a list for each source."""


@dataclass(slots=True, eq=False)
class Filled:
    """The table of a typed rule."""

    rows: int
    columns: int
    value: float
    """The last cell, or under `best` the best one."""
    row: int | None
    """Of the best cell, the first on a tie."""
    column: int | None
    path: Array
    """The cells that led to the value, as in a `Route`."""
    table: Array
    """None unless it was asked for."""


@dataclass(slots=True)
class Stats:
    """What a solver's calls have cost."""

    backend: str
    """The GPU, if it did any of the work."""
    device: str
    cells: int
    computed_cells: int
    """Fewer than `cells` for similar sequences. Divide these by a time to get a rate."""
    solve_seconds: float
    kernel_seconds: float | None
    blocks: int | None
    resident_blocks: int | None
    notes: list[str]
    """Such as why a GPU was not used."""


class ConvergenceWarning(RuntimeWarning):
    """`sor` stopped short of its tolerance."""


class NoPathWarning(RuntimeWarning):
    """The `steps` cannot cross a grid of this shape, so its value is infinite."""
