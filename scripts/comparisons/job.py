"""A job that wavetile and another program can both do."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from .inputs import Table, Word

Answer = float | Table
Calls = dict[str, Callable[[], Answer]]


@dataclass
class Job:
    words: list[Word]
    """wavetile's command line."""
    field: str | None
    """The JSON field that holds the answer, summed over the lines. Without one, the answer is the table."""
    peer_calls: Callable[[], Calls]
    """Imports the peer, and returns each of its functions that could do the job."""
    as_peer: Callable[[float], float] = float
    """Turns our answer into the one that the peer gives."""
    rounding: float = 0
    """The share by which the peer's field may differ, if it is a sum of floats."""
    exact: tuple[Table, float] | None = None
    """For different schemes: the true table, and how far from it both may be."""


@dataclass
class Request:
    size: int | None
    files: list[Path]
    binary: str
    output: Path
    """A folder for files. It is emptied before each round, so that no time goes into replacing one."""
