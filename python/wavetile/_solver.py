"""The solver, which has every problem as a method."""

import functools
import os
from collections.abc import Callable, Sequence
from typing import Any, Literal

from . import _native
from ._rasters import RasterMethods
from ._results import Stats
from ._routes import RouteMethods
from ._rules import RuleMethods
from ._sequences import SequenceMethods


class Solver(SequenceMethods, RouteMethods, RasterMethods, RuleMethods):
    """Says where and with what resources problems are solved, which changes no answer.

    Make one and keep it, since a GPU takes a while to start. Threads may share it.

    >>> solver = wavetile.Solver(backend="cpu", threads=2, memory="200M")
    >>> solver.dtw([1, 3, 4, 9], [1, 4, 8]).value
    2.0
    >>> solver.take_stats().cells
    12

    Args:
        backend: "auto" takes whichever should finish first. "gpu" without a usable one is an error that says why.
            "reference" is the plain textbook code.
        threads: CPU threads for each call. By default all calls share one for each core.
        vector_level: The CPU's vector instructions; the widest that it has by default.
        device: The GPU for arrays on the host. Several, as a list or "all", share alignments, searches, distances
            between series and travel times. Arrays on a GPU are solved where they are.
        schedule: How GPU blocks are ordered. The others are for comparison with "chain".
        blocks: At most so many GPU blocks.
        memory: The working memory of each call, in bytes or as "1.5G"; half of what is free by default.
    """

    def __init__(
        self,
        backend: Literal["auto", "gpu", "cpu", "reference"] = "auto",
        *,
        threads: int | None = None,
        vector_level: Literal["avx512", "avx2", "neon", "portable"] | None = None,
        device: int | Sequence[int] | Literal["all"] = 0,
        schedule: Literal["chain", "grid-sync", "launches"] = "chain",
        blocks: int | None = None,
        memory: int | str | None = None,
    ) -> None:
        self._options: dict[str, Any] = {
            "backend": backend,
            "threads": threads,
            "vector_level": vector_level,
            "device": device,
            "schedule": schedule,
            "blocks": blocks,
            "memory": memory,
        }
        self._engine = _native.Engine(self._options)

    def take_stats(self) -> Stats:
        """The totals of the calls that have ended, on any thread, since they were last taken."""
        return Stats(**self._engine.take_stats())

    def __repr__(self) -> str:
        options = (f"{name}={value!r}" for name, value in self._options.items() if value is not None)
        return f"Solver({', '.join(options)})"

    def __reduce__(self) -> str | tuple[Callable[[], "Solver"], tuple[()]]:
        # The default goes by name, so that a worker process keeps one solver for all the functions it is sent.
        return "DEFAULT" if self is DEFAULT else (functools.partial(type(self), **self._options), ())


DEFAULT = Solver()

if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_native.note_fork)
