"""Stencils that wavetile and another program can both solve."""

import importlib
from collections.abc import Callable
from functools import partial

import numpy as np

from .inputs import Table, Word, smooth_volume
from .job import Calls, Job, Request
from .stencils import fast_marching, reconstruction


def smooth_grid(request: Request) -> Table:
    """The file's matrix, or seeded hills, stretched linearly to a square."""
    side = request.size or 2048
    grid: Table = 1 + np.random.default_rng(1).random((64, 64))
    if request.files:
        grid = np.load(request.files[0]).astype(np.float64)
    for _ in range(2):
        known = np.arange(grid.shape[1])
        grid = np.array([np.interp(np.linspace(0, known[-1], side), known, row) for row in grid]).T
    return np.ascontiguousarray(grid)


def gauss_seidel(request: Request) -> Job:
    """100 sweeps from zero."""
    rhs = smooth_grid(request)
    start = np.zeros_like(rhs)

    def peer_calls() -> Calls:
        relax = importlib.import_module("pyamg.relaxation.relaxation").gauss_seidel
        inside = rhs[1:-1, 1:-1].copy()
        matrix = importlib.import_module("pyamg.gallery").poisson(inside.shape, format="csr")

        def sweep() -> Table:
            u = np.zeros(inside.size)
            relax(matrix, u, inside.ravel(), iterations=100)
            return np.pad(u.reshape(inside.shape), 1)

        return {"PyAMG gauss_seidel": sweep}

    return Job(["sor", start, "--rhs", rhs, "--omega", "1", "--sweeps", "100"], None, peer_calls)


def plain_times(speed: Table) -> Job:
    """From the middle of the top row, or of the first plane."""
    source = (0, *(length // 2 for length in speed.shape[1:]))
    words: list[Word] = ["eikonal", speed, "--source", ",".join(map(str, source)), "--scheme", "plain"]
    return Job(words, None, lambda: {"scikit-fmm travel_time": partial(fast_marching, speed, [source])})


def gradient(_: Request) -> Job:
    """Speeds that grow with depth, whose times are known. Both programs must be within 0.5 ms of those."""
    depth, across = 10.0 * np.indices((301, 1001))
    speed = 1500 + 0.7 * depth
    exact = np.arccosh(1 + 0.7**2 * (depth**2 + (across - 5000) ** 2) / (2 * 1500 * speed)) / 0.7

    def peer_calls() -> Calls:
        # Its speeds are those of the cells between the nodes.
        model = importlib.import_module("fteikpy").Eikonal2D(speed[1:, 1:] - 0.7 * 5, (10, 10))
        model.solve((0, 5000))
        return {f"fteikpy, {n} sweeps": partial(lambda n: model.solve((0, 5000), n).grid, n) for n in (1, 2)}

    return Job(
        ["eikonal", speed, "--source", "0,500", "--spacing", "10"], None, peer_calls, exact=(exact, 5e-4)
    )


def erosion(request: Request) -> Job:
    """The erosion that fills depressions."""
    mask = smooth_grid(request)
    seed = mask.copy()
    seed[1:-1, 1:-1] = mask.max()
    calls: Calls = {"scikit-image reconstruction": partial(reconstruction, seed, mask, "erosion")}
    return Job(["reconstruct", seed, mask, "--method", "erosion"], None, lambda: calls)


JOBS: dict[str, Callable[[Request], Job]] = {
    "sor": gauss_seidel,
    "eikonal": lambda request: plain_times(smooth_grid(request)),
    "eikonal-3d": lambda request: plain_times(smooth_volume(request.size or 128)),
    "eikonal-gradient": gradient,
    "reconstruct": erosion,
}
