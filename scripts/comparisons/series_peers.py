"""The jobs of `peers` that are on series and cost matrices."""

import importlib
import json
import math
import subprocess
from collections.abc import Callable
from functools import partial

import numpy as np

from .inputs import Table, gestures
from .job import Calls, Job, Request
from .recipes import documented


def path_table(request: Request) -> Job:
    side = request.size or 4096
    cost = np.load(request.files[0]) if request.files else np.random.default_rng(1).random((side, side))

    def peer_calls() -> Calls:
        dtw = importlib.import_module("librosa.sequence").dtw
        dtw(C=cost[:8, :8].copy(), backtrack=False)  # The first call compiles it.
        return {"librosa sequence.dtw": partial(dtw, C=cost, backtrack=False)}

    return Job(["path", cost], None, peer_calls)


def warping(request: Request) -> Job:
    """The first two stretches of one recording, or of a random walk."""
    length = request.size or 30_000
    walk = np.random.default_rng(1).standard_normal(2 * length).cumsum()
    recording = np.load(request.files[0]).astype(np.float64) if request.files else walk
    x, y = recording[:length], recording[length : 2 * length]

    def peer_calls() -> Calls:
        distance = importlib.import_module("dtaidistance.dtw").distance_fast
        return {"dtaidistance distance_fast": partial(distance, x, y, use_pruning=False)}

    return Job(["dtw", x, y], "value", peer_calls, math.sqrt)


def two_inputs(request: Request, make: Callable[[int], Table]) -> list[Table]:
    """The files' arrays, or seeded ones."""
    return [np.load(path).astype(np.float64)[: request.size] for path in request.files] or [make(1), make(2)]


def nearest(request: Request) -> Job:
    """Each test series' nearest training series. The sets are series by time steps by channels."""
    test, train = two_inputs(request, partial(gestures, count=request.size or 300))

    def peer_calls() -> Calls:
        # The C function itself, without the checks that its Python wrapper makes for each pair.
        distance = importlib.import_module("dtaidistance.dtw_cc").distance_ndim

        def least(series: Table, use_pruning: bool, likeliest_first: bool) -> float:
            order = (
                ((train - series) ** 2).sum(axis=(1, 2)).argsort() if likeliest_first else range(len(train))
            )
            best = math.inf
            for index in order:
                bound = 0 if best == math.inf else best  # 0 is no bound.
                best = min(best, distance(series, train[index], max_dist=bound, use_pruning=use_pruning))
            return best

        def total(use_pruning: bool, likeliest_first: bool) -> float:
            return sum(least(series, use_pruning, likeliest_first) ** 2 for series in test)

        orders = {"": False} | ({", in Euclidean order": True} if test.shape[1] == train.shape[1] else {})
        return {
            f"dtaidistance distance_ndim, {bounds}{order}": partial(total, use_pruning, likeliest_first)
            for bounds, use_pruning in (("max_dist", False), ("max_dist and use_pruning", True))
            for order, likeliest_first in orders.items()
        }

    return Job(["dtw", test, train, "--all-pairs", "--time-axis", "0"], "value", peer_calls, rounding=1e-9)


def features(channels: int, frames: int, seed: int) -> Table:
    """One piece, as slowly changing features, played at a pace that depends on the seed."""
    random, notes = np.random.default_rng(seed), frames // 10 + 2
    piece = np.random.default_rng(0).random((notes, channels))
    pace = np.interp(np.linspace(0, 19, frames), np.arange(20), random.uniform(0.7, 1.3, 20)).cumsum()
    played = [np.interp(pace / pace[-1], np.linspace(0, 1, notes), channel) for channel in piece.T]
    noisy: Table = np.stack(played, axis=1) + random.uniform(0, 0.2, (frames, channels))
    return noisy


def cosine(precision: str, request: Request) -> Job:
    """80 channels. The peer is NumPy's matrix product on one thread, and then `wavetile path` on its file."""
    dtype = np.dtype(np.float32 if precision == "f32" else np.float64)
    x, y = (one.astype(dtype) for one in two_inputs(request, partial(features, 80, request.size or 8000)))
    options = ["--precision", precision]

    def peer_calls() -> Calls:
        libraries = importlib.import_module("threadpoolctl").ThreadpoolController()

        def cheapest(is_mapped: bool) -> float:
            file = request.output / ("mapped.npy" if is_mapped else "saved.npy")
            # With a further channel of ones, the product is 1 - cos itself, and needs no second pass.
            down, across = (
                np.hstack(
                    [sign * one / np.linalg.norm(one, axis=1, keepdims=True), np.ones((len(one), 1), dtype)]
                )
                for sign, one in ((1, x), (-1, y))
            )
            with libraries.limit(limits=1):
                if is_mapped:
                    np.matmul(
                        down, across.T, out=np.lib.format.open_memmap(file, "w+", dtype, (len(x), len(y)))
                    )
                else:
                    np.save(file, down @ across.T)
            words = [
                "path",
                str(file),
                *options,
                "--backend",
                "cpu",
                "--threads",
                "1",
                "--format",
                "json",
                "--quiet",
            ]
            return float(json.loads(subprocess.check_output([request.binary, *words]))["value"])

        return {
            "NumPy matmul and save, then wavetile path": partial(cheapest, is_mapped=False),
            "NumPy matmul into a mapped file, then wavetile path": partial(cheapest, is_mapped=True),
        }

    rounding = 1e-3 if precision == "f32" else 1e-9
    return Job(["dtw", x, y, "--cost", "cosine", *options], "value", peer_calls, rounding=rounding)


def symmetric2(request: Request) -> Job:
    """dtw-python's defaults, with the path, on 12 channels."""
    x, y = two_inputs(request, partial(features, 12, request.size or 4000))

    def peer_calls() -> Calls:
        dtw = importlib.import_module("dtw").dtw
        return {"dtw-python dtw": lambda: float(dtw(x, y).distance)}

    options = ["--cost", "euclidean", "--steps", "symmetric2", "--path", str(request.output / "path.npy")]
    return Job(["dtw", x, y, *options], "value", peer_calls, rounding=1e-9)


def move_split_merge(request: Request) -> Job:
    """The matrix of distances between two sets of one channel, by the manual's recipe."""
    x, y = two_inputs(request, lambda seed: gestures(seed, request.size or 100)[:, :, 0].copy())
    recipe = documented("MSM")

    def peer_calls() -> Calls:
        pairwise = importlib.import_module("aeon.distances").msm_pairwise_distance
        pairwise(x[:2], y[:2], n_jobs=1)  # The first call compiles it.
        return {"aeon msm_pairwise_distance": partial(pairwise, x, y, n_jobs=1)}

    rule = [recipe.rule, "--border", recipe.border, "--let", f"c={recipe.let['c']}"]
    return Job(["solve", *rule, "--rows", ("x", x), "--columns", ("y", y), "--all-pairs"], None, peer_calls)


JOBS: dict[str, Callable[[Request], Job]] = {
    "path": path_table,
    "dtw": warping,
    "nearest": nearest,
    "cosine": partial(cosine, "f64"),
    "cosine-f32": partial(cosine, "f32"),
    "symmetric2": symmetric2,
    "msm": move_split_merge,
}
