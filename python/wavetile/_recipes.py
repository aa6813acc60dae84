"""The keywords that `align` and `search` share."""

import functools
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal, TypedDict

from . import _native


class Scoring(TypedDict, total=False):
    mode: Literal["global", "local", "infix", "overlap"] | None
    preset: Literal["short-reads", "long-reads", "assembly"] | None
    match: int | None
    mismatch: int | str | None
    matrix: str | os.PathLike[str] | None
    gap_open: int | tuple[int, int] | None
    gap_extend: int | tuple[int, int] | None
    edit: bool
    alphabet: Literal["auto", "dna", "protein", "text"]
    strand: Literal["forward", "reverse", "both"] | None
    every_cell: bool


class ScoringAndThresholds(Scoring, total=False):
    min_score: int | None
    evalue: float | None
    max_edits: int | None
    min_identity: float | str | None
    min_coverage: float | str | None
    per_target: int | None


KNOWN = frozenset(ScoringAndThresholds.__annotations__)
THRESHOLDS = KNOWN - set(Scoring.__annotations__)
BUILTIN_MATRICES = frozenset(_native.builtin_matrices())


def recipe(task: str, options: Mapping[str, Any], genetic_code: int | None = None) -> _native.Recipe:
    """The same object for the same options, since it keeps the scorings that it has built."""
    if not options.keys() <= KNOWN:
        raise TypeError(f"{task}() got an unexpected keyword argument {min(options.keys() - KNOWN)!r}")
    if options.get("matrix") is not None:
        options = {**options, **_matrix(options["matrix"])}
    try:
        return _kept_recipe(task=task, genetic_code=genetic_code, **options)
    except TypeError:
        # A list cannot be a key. Any other fault is raised again here.
        pass
    return _native.Recipe({"task": task, "genetic_code": genetic_code, **options})


def has_threshold(options: Mapping[str, object]) -> bool:
    return not THRESHOLDS.isdisjoint(options) and any(options.get(name) is not None for name in THRESHOLDS)


@functools.lru_cache(maxsize=64, typed=True)
def _kept_recipe(**keywords: object) -> _native.Recipe:
    return _native.Recipe(keywords)


def _matrix(given: object) -> dict[str, str]:
    """A built-in name wins over a file of that name. A file is read each time, as it may have changed."""
    if not isinstance(given, (str, os.PathLike)):
        raise TypeError(f"matrix must be a name or a path, and not {type(given).__name__}")
    if isinstance(given, str) and (given.upper() in BUILTIN_MATRICES or not os.path.exists(given)):
        return {"matrix": given}
    return {"matrix": os.fspath(given), "matrix_text": Path(given).read_text("utf-8", errors="replace")}
