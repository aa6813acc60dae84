#!/usr/bin/env python3
"""Checks the Python package's warping and rules against other programs, on seeded random cases.

    check_series.py
    check_series.py matches --count 1 --seed 57 --backend reference

It needs our package, dtw-python, librosa and aeon, in the versions of comparisons/requirements.txt.
"""

import importlib
import itertools
import math
import sys
import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

import wavetile
from comparisons.checking import Comparisons, Options, main
from comparisons.inputs import Table
from comparisons.recipes import documented
from comparisons.warping import (
    METRICS,
    MOVES,
    Draw,
    band,
    by_dtw_python,
    local_costs,
    path_cost,
    pick,
    random_lengths,
    random_series,
)

AEON_NAMES = {"lambda": "lmbda", "eps": "epsilon"}
"""The recipes' numbers that aeon calls something else."""


def random_pair(draw: Draw, rows: int, columns: int) -> tuple[Table, Table]:
    channels = pick(draw, 1, 1, 2, 3, 6, 17, 80)
    return random_series(draw, rows, channels), random_series(draw, columns, channels)


def random_set(draw: Draw, lengths: list[int], channels: int) -> list[Table]:
    count = draw.integers(2, pick(draw, 4, 12, 40))
    return [random_series(draw, pick(draw, *lengths), channels) for _ in range(count)]


def z_normalized(series: Table) -> Table:
    deviations = series.std(axis=0)
    scaled: Table = (series - series.mean(axis=0)) / np.where(deviations > 0, deviations, 1)
    return scaled


def routes(solver: wavetile.Solver, draw: Draw, case: Options) -> Comparisons:
    """`dtw`, and `path` on its costs, against dtw-python, which has open ends only where each step is a row."""
    x, y = random_pair(draw, *random_lengths(draw))
    cost, steps = pick(draw, *METRICS), pick(draw, *MOVES)
    subsequence = steps in ("asymmetric", "monotonic") and pick(draw, False, True)
    window = None if subsequence else pick(draw, None, None, 0, 1, 7, 70, "10%", "33%")
    z_normalize = min(len(x), len(y)) > 1 and pick(draw, False, False, True)
    limits: Options = {"steps": steps, "window": window, "subsequence": subsequence}
    case.update(limits, shapes=(x.shape, y.shape), cost=cost, z_normalize=z_normalize)
    costs = local_costs(*((z_normalized(x), z_normalized(y)) if z_normalize else (x, y)), cost)
    value, normalized, table = by_dtw_python(costs, **limits)
    calls: dict[str, Callable[..., wavetile.Route]] = {
        "dtw": partial(solver.dtw, x, y, cost=cost, z_normalize=z_normalize),
        "path": partial(solver.path, costs),
    }
    for name, call in calls.items():
        with warnings.catch_warnings(record=True) as reasons:
            warnings.simplefilter("always", wavetile.NoPathWarning)
            alone, route = call(**limits), call(**limits, path=True, table=True)
        yield f"{name}'s values", [alone.value, route.value], [value, value]
        yield f"{name}'s reasons for no path", len(reasons), 2 * math.isinf(value)
        yield f"whether {name} has a path", route.path is not None, math.isfinite(value)
        if math.isfinite(value):
            allowed = np.where(band(costs.shape, window), costs, math.inf)
            yield f"{name}'s normalized value", route.normalized, normalized
            yield f"{name}'s table", route.table, table
            yield f"the cost of {name}'s path", path_cost(allowed, route, steps), value


def librosa(solver: wavetile.Solver, draw: Draw, case: Options) -> Comparisons:
    steps, cost, subsequence = (
        pick(draw, "symmetric1", "monotonic"),
        pick(draw, *METRICS),
        pick(draw, False, True),
    )
    short, long = sorted(random_lengths(draw))
    # librosa swaps the series if a subsequence is the longer.
    x, y = random_pair(draw, *((short, long * pick(draw, 1, 20)) if subsequence else (long, short)))
    case.update(shapes=(x.shape, y.shape), cost=cost, steps=steps, subsequence=subsequence)
    sizes = np.array([[1, 1], [1, 0]]) if steps == "monotonic" else None
    dtw = importlib.import_module("librosa.sequence").dtw
    table = dtw(x.T, y.T, metric=METRICS[cost], step_sizes_sigma=sizes, subseq=subsequence, backtrack=False)
    value = table[-1].min() if subsequence else table[-1, -1]
    call = partial(solver.dtw, x.T, y.T, time_axis=1, cost=cost, steps=steps, subsequence=subsequence)
    route = call(path=True)
    yield "the value", route.value, value
    yield "the table", call(table=True).table, table
    yield "the cost of the path", path_cost(local_costs(x, y, cost), route, steps), value


def neighbours(solve: Callable[..., Any], distances: Table, is_one_set: bool, top: int) -> Comparisons:
    """Compares the matrix, and the nearest as they are found without it."""
    yield "the matrix", solve(table=True).table, distances
    others = np.where(np.eye(len(distances)), np.nan, distances) if is_one_set else distances
    least = np.sort(others, axis=1)[:, : min(top, distances.shape[1] - is_one_set)]
    found = solve(top=top)
    yield "the least distances", found.value, least
    yield "the distances to the nearest", np.take_along_axis(others, found.nearest, axis=1), least
    yield "the distinct neighbours", [len(set(row)) for row in found.nearest], [least.shape[1]] * len(least)


def sets(solver: wavetile.Solver, draw: Draw, case: Options) -> Comparisons:
    """All pairs under every cost and pattern, against dtw-python on each pair."""
    lengths, channels = draw.integers(2, 50, pick(draw, 1, 2, 9)).tolist(), pick(draw, 1, 2, 3, 6, 17)
    x, y = random_set(draw, lengths, channels), pick(draw, None, random_set(draw, lengths, channels))
    cost, steps, window = pick(draw, *METRICS), pick(draw, *MOVES), pick(draw, None, None, 0, 3, "20%")
    z_normalize, top = pick(draw, False, True), pick(draw, 1, 1, 3, 50)
    options: Options = {"cost": cost, "steps": steps, "window": window, "z_normalize": z_normalize}
    case.update(options, counts=(len(x), y and len(y)), lengths=lengths, channels=channels, top=top)
    down, across = ([z_normalized(one) if z_normalize else one for one in side] for side in (x, y or x))
    distances = [[by_dtw_python(local_costs(a, b, cost), steps, window)[0] for b in across] for a in down]
    solve = partial(solver.dtw, x, y, all_pairs=True, time_axis=0, **options)
    yield from neighbours(solve, np.array(distances), y is None, top)


def aeon(solver: wavetile.Solver, draw: Draw, case: Options) -> Comparisons:
    """Sets in aeon's layout. Its window is ours only for series of one length."""
    lengths, channels = draw.integers(7, 200, pick(draw, 1, 9)).tolist(), pick(draw, 1, 2, 3, 6)
    gather: Callable[..., Any] = np.array if len(lengths) == 1 else list
    x, y = (gather([one.T.copy() for one in random_set(draw, lengths, channels)]) for _ in range(2))
    y, share, top = (
        pick(draw, None, y),
        pick(draw, None, 0.125, 0.5) if len(lengths) == 1 else None,
        pick(draw, 1, 5),
    )
    case.update(lengths=lengths, channels=channels, is_one_set=y is None, share=share, top=top)
    distances = importlib.import_module("aeon.distances").dtw_pairwise_distance(x, y, window=share)
    solve = partial(solver.dtw, x, y, all_pairs=True, time_axis=1, window=share and f"{100 * share}%")
    yield from neighbours(solve, distances, y is None, top)


def recipes(solver: wavetile.Solver, draw: Draw, case: Options) -> Comparisons:
    """The manual's rules against aeon: with the manual's numbers and its defaults, or with others."""
    name, is_default = pick(draw, "MSM", "TWE", "LCSS", "ERP"), pick(draw, False, True)
    lengths, channels = (
        draw.integers(1, 100, pick(draw, 1, 9)).tolist(),
        1 if name == "MSM" else pick(draw, 1, 2, 5),
    )
    x, y = ([one.T.copy() for one in random_set(draw, lengths, channels)] for _ in range(2))
    recipe, top = documented(name), pick(draw, 1, 5)
    let = recipe.let if is_default else {number: draw.uniform(0, 2) for number in recipe.let}
    case.update(name=name, let=let, lengths=lengths, channels=channels, top=top)
    distance = getattr(importlib.import_module("aeon.distances"), f"{name.lower()}_distance")
    numbers = {} if is_default else {AEON_NAMES.get(number, number): let[number] for number in let}
    distances = np.array([[distance(a, b, **numbers) for b in y] for a in x])
    solve: Callable[..., Any] = partial(solver.solve, recipe.rule, border=recipe.border, let=let, time_axis=1)
    yield "the first pair's value", solve(rows={"x": x[0]}, columns={"y": y[0]}).value, distances[0, 0]
    yield from neighbours(
        partial(solve, rows={"x": x}, columns={"y": y}, all_pairs=True), distances, False, top
    )


def metres(one: Table, other: Table) -> float:
    """From the angle between two points' vectors, and so not by the haversine formula."""
    a, b = (
        np.array([math.cos(lat) * math.cos(lon), math.cos(lat) * math.sin(lon), math.sin(lat)])
        for lat, lon in np.radians([one, other])
    )
    return 6_371_000 * math.atan2(math.hypot(*np.cross(a, b)), a @ b)


def haversine(solver: wavetile.Solver, draw: Draw, case: Options) -> Comparisons:
    """Against a plain loop, on tracks from a walk to the whole globe, some over a pole or the date line."""
    origin, reach = [pick(draw, 0, 48, -89.9), pick(draw, 2, 179.99, -180)], pick(draw, 0.01, 1, 60)
    x, y = (origin + reach * random_series(draw, int(draw.integers(1, 40)), 2) for _ in range(2))
    for track in (x, y):
        track[:, 0], track[:, 1] = track[:, 0].clip(-90, 90), (track[:, 1] + 180) % 360 - 180
    case.update(origin=origin, reach=reach, lengths=(len(x), len(y)))
    costs = [[metres(a, b) for b in y] for a in x]
    joins: dict[str, Callable[[list[float]], float]] = {"dtw": sum, "frechet": max}
    for name, join in joins.items():
        table: Any = np.full((len(x) + 1, len(y) + 1), math.inf)
        table[0, 0] = 0
        for i, j in np.ndindex(len(x), len(y)):
            table[i + 1, j + 1] = join([costs[i][j], min(table[i, j], table[i, j + 1], table[i + 1, j])])
        solve = partial(getattr(solver, name), cost="haversine", time_axis=0)
        # In kilometres, so that the absolute tolerance is a micrometre.
        yield f"{name}'s table", solve(x, y, table=True).table / 1000, table[1:, 1:] / 1000
        yield f"{name}'s nearest", solve([x], [y], all_pairs=True).value / 1000, [table[-1, -1] / 1000]


def matches(solver: wavetile.Solver, draw: Draw, case: Options) -> Comparisons:
    """Against dtw-python's distance to every stretch: each match must be the best of those that are left."""
    x, y = random_pair(draw, int(draw.integers(1, 9)), int(draw.integers(1, 36)))
    cost, steps, top = pick(draw, *METRICS), pick(draw, *MOVES), pick(draw, 1, 3, 50)
    case.update(shapes=(x.shape, y.shape), cost=cost, steps=steps, top=top)
    costs, stretches = local_costs(x, y, cost), itertools.combinations_with_replacement(range(len(y)), 2)
    left = {(start, end): by_dtw_python(costs[:, start : end + 1], steps) for start, end in stretches}
    left = {stretch: answer for stretch, answer in left.items() if math.isfinite(answer[0])}
    found = solver.dtw(x, y, cost=cost, steps=steps, subsequence=True, top=top, path=True).matches or []
    for rank, match in enumerate(found):
        yield f"whether match {rank} is free", (match.start, match.end) in left, True
        value, normalized, _ = left[match.start, match.end]
        yield f"match {rank}'s value", [match.value, value], [min(one[0] for one in left.values())] * 2
        yield f"match {rank}'s normalized value", match.normalized, normalized
        yield f"the cost of path {rank}", path_cost(costs, match, steps), value
        left = {
            (start, end): one for (start, end), one in left.items() if end < match.start or match.end < start
        }
    yield "the number of matches", len(found), top if left else min(top, len(found))


if __name__ == "__main__":
    sys.exit(main(__doc__, routes, librosa, sets, aeon, recipes, haversine, matches))
