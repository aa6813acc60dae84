#!/usr/bin/env python3
"""Times eikonal, fill and reconstruct on the grids that are hardest for sweeps, at one size and at ten times that.

    compare_fronts.py
    compare_fronts.py maze narrow --cells 100000 --backend gpu

wavetile runs as a whole process on one thread, and scikit-fmm or scikit-image is timed for its call alone. Our
default scheme meets scikit-fmm's default, of order 2. All other tables must agree. It needs those two
and numba, in the versions of comparisons/requirements.txt.
"""

import argparse
import importlib
import math
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np

from comparisons.inputs import Table, Word, command_line
from comparisons.process import add_shared_options, chosen_jobs, run
from comparisons.stencils import fast_marching, reconstruction

# scikit-fmm's rounding adds up to 6e-5 along a column of ten million cells.
TOLERANCE = 1e-4
# A command line, its peer's call, and whether that gives the same table.
Job = tuple[list[Word], Callable[[], Table], bool]


def dig(is_open: Table, draws: Table) -> None:
    """Digs corridors between the cells of odd rows and columns, depth first, which makes them long and winding."""
    trail, drawn = [(1, 1)], 0
    is_open[1, 1] = 1
    while trail:
        i, j = trail[-1]
        ways = [(i + down, j + right) for down, right in ((0, 2), (2, 0), (0, -2), (-2, 0))]
        fresh = [(k, m) for k, m in ways if min(k, m) > 0 and max(k, m) < len(is_open) and not is_open[k, m]]
        if not fresh:
            trail.pop()
            continue
        k, m = fresh[int(draws[drawn] * len(fresh))]
        is_open[k, m] = is_open[(i + k) // 2, (j + m) // 2] = 1
        trail.append((k, m))
        drawn += 1


def maze(cells: int) -> Table:
    is_open = np.zeros((math.isqrt(cells) | 1,) * 2)
    importlib.import_module("numba").njit(dig)(is_open, np.random.default_rng(1).random(cells))
    is_open[0, 1] = 1
    return is_open


def serpentine(cells: int) -> Table:
    """One corridor, down a column and up the next."""
    is_open = np.zeros((math.isqrt(cells) | 1,) * 2)
    is_open[1:-1, 1::2] = is_open[-2, 2:-1:4] = is_open[1, 4:-1:4] = is_open[0, 1] = 1
    return is_open


def noise(*shape: int) -> Table:
    return np.random.default_rng(1).uniform(0.01, 1, shape)


GRIDS: dict[str, Callable[[int], Table]] = {
    "maze": maze,
    "serpentine": serpentine,
    "noise": lambda cells: noise(math.isqrt(cells), math.isqrt(cells)),
    "narrow": lambda cells: noise(cells // 8, 8),
    "column": lambda cells: noise(cells, 1),
    "noise-3d": lambda cells: noise(*[round(cells ** (1 / 3))] * 3),
}


def jobs_on(grid: Table) -> Iterator[tuple[str, Job]]:
    """Each front starts near the first cell. The corridors of a maze are fast, bright and low."""
    start = (0,) * (grid.ndim - 1) + (min(1, grid.shape[-1] - 1),)
    times: list[Word] = ["eikonal", grid, "--source", ",".join(map(str, start))]
    yield "eikonal", (times, partial(fast_marching, grid, [start], order=2), False)
    yield (
        "eikonal --scheme plain",
        ([*times, "--scheme", "plain"], partial(fast_marching, grid, [start]), True),
    )
    seed = np.zeros_like(grid)
    seed[start] = grid[start]
    yield "reconstruct", (["reconstruct", seed, grid], partial(reconstruction, seed, grid), True)
    if grid.ndim == 2:
        ground = 1 - grid
        flood = ground.copy()
        flood[1:-1, 1:-1] = ground.max()
        yield "fill", (["fill", ground], partial(reconstruction, flood, ground, "erosion"), True)


def race(job: Job, options: argparse.Namespace, scratch: Path) -> tuple[float, float]:
    """The best seconds of wavetile and of its peer."""
    words, peer, agrees = job
    command = [options.binary, *command_line(words, scratch), "--backend", options.backend, "--threads", "1"]
    ours = theirs = math.inf
    for _ in range(options.rounds):
        done = run(command, scratch / "output", with_table=True)
        assert done, "it has no time limit"
        started = time.perf_counter()
        expected = peer()
        ours, theirs = min(ours, done.seconds), min(theirs, time.perf_counter() - started)
        if agrees and not np.allclose(np.load(done.table), expected, rtol=TOLERANCE, atol=0):
            sys.exit(f"{' '.join(command)} does not give its peer's table")
    return ours, theirs


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    add_shared_options(parser, GRIDS, rounds=2)
    parser.add_argument("--cells", type=int, default=10**6, help="in the smaller grid (default: a million)")
    parser.add_argument("--backend", choices=["cpu", "gpu", "auto"], default="cpu")
    options = parser.parse_args()
    print("| Grid | Command | Seconds | At 10 times the cells | Growth | Peer's seconds | At 10 times |")
    print("| --- | --- | ---: | ---: | ---: | ---: | ---: |")
    for name in chosen_jobs(parser, options, GRIDS):
        small, large = (dict(jobs_on(GRIDS[name](cells))) for cells in (options.cells, 10 * options.cells))
        for command in small:
            with tempfile.TemporaryDirectory() as scratch:
                (ours, theirs), (more, their_more) = (
                    race(jobs[command], options, Path(scratch)) for jobs in (small, large)
                )
            cells = [f"{ours:.3f}", f"{more:.2f}", f"{more / ours:.1f}", f"{theirs:.3f}", f"{their_more:.2f}"]
            print(f"| {name} | `{command}` | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
