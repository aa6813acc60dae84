"""One call into the native module."""

from collections.abc import Callable
from typing import Any, TypeAlias, TypeVar

from . import _native
from ._bar import Bar
from ._types import Progress

# The arguments of a result's class.
Fields: TypeAlias = dict[str, Any]
Answer = TypeVar("Answer")


class HasEngine:
    """The base of each group of a solver's methods."""

    _engine: _native.Engine


class Call:
    """The native module reads these attributes."""

    __slots__ = ("device", "engine", "report")

    def __init__(self, solver: HasEngine, progress: Progress, device: int | None = None) -> None:
        self.engine = solver._engine
        self.device = device
        self.report = None if not progress else progress if callable(progress) else Bar()

    def run(self, function: Callable[..., Answer], *arguments: object) -> Answer:
        try:
            return function(self, *arguments)
        finally:
            if isinstance(self.report, Bar):
                self.report.close()
