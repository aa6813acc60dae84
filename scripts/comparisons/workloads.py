"""The jobs of `wavetile bench`, as command lines. Their inputs are of the same kind, from NumPy's generator."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray

from .inputs import (
    AMINO_ACIDS,
    BASES,
    Fasta,
    Word,
    apart,
    gestures,
    random_letters,
    random_proteins,
    reads_of,
    related_pair,
    smooth_volume,
)


@dataclass
class Workload:
    words: Callable[[int], list[Word]]
    sizes: list[int]
    """The benchmark's."""
    close_call: int
    """A size at which 16 cores take about as long as an H100 with its start-up, or the largest that is quick."""
    with_table: bool = False


def align(mode: str, alphabet: bytes, options: list[str], length: int) -> list[Word]:
    query, target = related_pair(length, alphabet)
    return ["align", Fasta([query]), Fasta([target]), "--mode", mode, "--every-cell", *options]


def similar(mode: str, rate: float, length: int) -> list[Word]:
    original = random_letters(BASES, length)
    return ["align", Fasta([apart(original, rate)]), Fasta([original]), "--mode", mode]


def reads(count: int, length: int, rate: float, bases: int) -> list[Word]:
    genome = random_letters(BASES, bases)
    sought = reads_of(genome, count, length, rate)
    return ["search", Fasta(sought), Fasta([genome]), "--top", "1", "--strand", "forward"]


def guides(bases: int) -> list[Word]:
    genome = random_letters(BASES, bases)
    return ["search", Fasta(reads_of(genome, 1000, 23, 0.05)), Fasta([genome]), "--max-edits", "3"]


def long_pairs(count: int) -> list[Word]:
    originals = [random_letters(BASES, 10_000, seed) for seed in range(count)]
    copies = [apart(original, 0.1, seed) for seed, original in enumerate(originals)]
    return ["align", Fasta(copies), Fasta(originals), "--paired"]


def search(queries: int, proteins: int) -> list[Word]:
    sought = [random_letters(AMINO_ACIDS, [1000, 375][index % 2], 10 + index) for index in range(queries)]
    return ["search", Fasta(sought), Fasta(random_proteins(proteins)), "--score-only"]


def pairs(options: list[str], count: int) -> list[Word]:
    """Reads are slow to make, so a thousand pairs repeat."""
    reads = [related_pair(150, seed=seed) for seed in range(1000)]
    sides = [Fasta([reads[index % len(reads)][side] for index in range(count)]) for side in (0, 1)]
    return ["align", *sides, "--paired", "--mode", "local", *options]


def noise(seed: int, *shape: int, precision: str = "f32") -> NDArray[np.floating]:
    random = np.random.default_rng(seed)
    return random.random(shape, np.float32) if precision == "f32" else random.random(shape)


def two_arrays(command: str, precision: str, *shape: int) -> list[Word]:
    x, y = (noise(seed, *shape, precision=precision) for seed in (1, 2))
    return [command, x, y, "--precision", precision]


def channels(count: int, length: int) -> list[Word]:
    return [*two_arrays("dtw", "f32", length, count), "--time-axis", "0"]


def matches(top: int, length: int) -> list[Word]:
    return ["dtw", noise(1, 256), noise(2, length), "--subsequence", "--top", str(top), "--precision", "f32"]


def all_pairs(precision: str, options: list[str], count: int) -> list[Word]:
    return [*two_arrays("dtw", precision, count, 512), "--all-pairs", *options]


def nearest(count: int) -> list[Word]:
    x, y = (gestures(seed, count).astype(np.float32) for seed in (1, 2))
    return ["dtw", x, y, "--all-pairs", "--precision", "f32"]


def warping_rule(length: int) -> list[Word]:
    rule = ["(x - y)^2 + min(n, w, nw)", "--border", "if(i == j, 0, inf)", "--precision", "f32"]
    return ["solve", *rule, "--rows", ("x", noise(1, length)), "--columns", ("y", noise(2, length))]


def path(side: int) -> list[Word]:
    return ["path", noise(1, side, side), "--precision", "f32"]


def integral(side: int) -> list[Word]:
    return ["integral", (noise(1, side, side) * 255).astype(np.uint8)]


def sor(axes: int, side: int) -> list[Word]:
    options = ["--omega", "1.5", "--sweeps", "100", "--precision", "f32"]
    return ["sor", noise(1, *[side] * axes), "--rhs", noise(2, *[side] * axes), *options]


def landscape(side: int) -> NDArray[np.floating]:
    """Eight hills across the grid, on a slope down its rows."""
    along = np.arange(side) / side
    heights: NDArray[np.floating] = 2 + 2 * along[:, None] + np.outer(np.sin(50 * along), np.sin(50 * along))
    return heights


def eikonal(side: int) -> list[Word]:
    return ["eikonal", landscape(side), "--source", f"0,{side // 2}"]


def eikonal_volume(side: int) -> list[Word]:
    speed = smooth_volume(side).astype(np.float32)
    return ["eikonal", speed, "--source", f"0,{side // 2},{side // 2}", "--precision", "f32"]


def fill(side: int) -> list[Word]:
    return ["fill", landscape(side).astype(np.float32)]


LONG = [2**12, 2**16, 2**20]
LONG_IN_DETAIL = [2**12, 2**14, 2**16, 2**18, 2**20]
MATRICES = [2**12, 2**13, 2**14]
STENCILS = [2**8, 2**10, 2**12]
VOLUMES = [2**5, 2**7, 2**9]
PAIRS = [1000, 10_000, 1_000_000]
SERIES = [2**4, 2**7, 2**10]
MANY_SERIES = [*SERIES, 2**12]
RECORDINGS = [2**13, 2**20, 2**24]
SCORES = ["--score-only"]
TWO_PIECES = ["--gap-open", "4,24", "--gap-extend", "2,1"]

WORKLOADS = {
    "local": Workload(partial(align, "local", BASES, SCORES), LONG_IN_DETAIL, 360_000),
    "global": Workload(partial(align, "global", BASES, SCORES), LONG, 250_000),
    "two-piece": Workload(partial(align, "global", BASES, [*SCORES, *TWO_PIECES]), LONG, 200_000),
    "protein": Workload(partial(align, "local", AMINO_ACIDS, SCORES), LONG, 310_000),
    "cigar": Workload(partial(align, "local", BASES, []), LONG, 300_000),
    "similar": Workload(partial(similar, "global", 0.01), [4000, 10**5, 10**6, 10**7], 3 * 10**6),
    "similar-local": Workload(partial(similar, "local", 0.05), [4000, 10**5, 10**6], 10**6),
    "long-pairs": Workload(long_pairs, [1, 100, 2000], 2000),
    "reads": Workload(partial(reads, 1000, 150, 0.01), [500, 200_000, 2_000_000], 1_000_000),
    "read-1": Workload(partial(reads, 1, 150, 0.01), [100_000, 50_000_000], 50_000_000),
    "long-read": Workload(partial(reads, 1, 10_000, 0.1), [10_000, 10**6, 50_000_000], 10**7),
    "guides": Workload(guides, [500, 10**6, 10**8], 10**7),
    "search": Workload(partial(search, 20), [100, 1000, 10_000, 100_000], 40_000),
    "search-1": Workload(partial(search, 1), [100, 10_000, 1_000_000], 300_000),
    "pairs": Workload(partial(pairs, SCORES), PAIRS, 300_000),
    "pair-cigars": Workload(partial(pairs, []), PAIRS, 200_000),
    "dtw-f32": Workload(partial(two_arrays, "dtw", "f32"), LONG_IN_DETAIL, 2**18),
    "dtw-f64": Workload(partial(two_arrays, "dtw", "f64"), LONG, 180_000),
    "dtw-window": Workload(
        lambda n: [*two_arrays("dtw", "f32", n), "--window", str(n // 100)], [2**14, 2**17, 2**20], 2**20
    ),
    "dtw-3": Workload(partial(channels, 3), [2**11, 2**14, 2**16], 2**17),
    "dtw-64": Workload(partial(channels, 64), [2**10, 2**13, 2**16], 2**15),
    "dtw-query": Workload(partial(matches, 1), RECORDINGS, 2**24),
    "dtw-matches": Workload(partial(matches, 10), RECORDINGS, 2**24),
    "dtw-pairs-f32": Workload(partial(all_pairs, "f32", []), MANY_SERIES, 550, with_table=True),
    "dtw-pairs-f64": Workload(partial(all_pairs, "f64", []), SERIES, 400, with_table=True),
    "dtw-pairs-window": Workload(
        partial(all_pairs, "f32", ["--window", "25"]), MANY_SERIES, 1600, with_table=True
    ),
    "dtw-nearest": Workload(nearest, MANY_SERIES, 2**11),
    "dtw-rule": Workload(warping_rule, [2**11, 2**14, 2**17], 2**17),
    "frechet": Workload(lambda n: two_arrays("frechet", "f32", n, 2), [2**11, 2**14, 2**17], 180_000),
    "path": Workload(path, MATRICES, 2**13, with_table=True),
    "path-value": Workload(path, MATRICES, 2**13),
    "integral": Workload(integral, [2**11, 2**12, 2**13], 2**12, with_table=True),
    "sor": Workload(partial(sor, 2), [2**8, 2**10, 2**13], 6000, with_table=True),
    "sor-3d": Workload(partial(sor, 3), VOLUMES, 2**8, with_table=True),
    "eikonal-3d": Workload(eikonal_volume, VOLUMES, 2**8, with_table=True),
    "eikonal": Workload(eikonal, STENCILS, 2**12, with_table=True),
    "fill": Workload(fill, STENCILS, 2**12, with_table=True),
}
