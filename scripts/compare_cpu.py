#!/usr/bin/env python3
"""Times the CPU back end beside other programs, or on several thread counts, and checks that answers agree.

    compare_cpu.py peers local --files mt-human.fa mt-orang.fa --levels avx512 avx2
    compare_cpu.py peers search --files proteins.fa.gz --levels avx512 avx2
    compare_cpu.py peers path --size 4096
    compare_cpu.py peers dtw --files ecg.npy
    compare_cpu.py threads local --size 300000 --threads 1 2 16

wavetile runs as a whole process, and a peer is timed for its call alone. The two take turns, and the best time of
each is kept. Inputs are seeded unless files are given. It needs NumPy, and a peer only when that peer runs.
"""

import argparse
import gzip
import importlib
import json
import math
import platform
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

Table = NDArray[np.float64]
Answer = float | Table
Calls = dict[str, Callable[[], Answer]]


@dataclass
class Job:
    arguments: list[str]
    """wavetile's command line."""
    answer: str | Path
    """The JSON field that holds the answer, summed over the lines, or the table's file."""
    peer_calls: Callable[[], Calls]
    """Imports the peer, and returns each of its functions that could do the job."""
    as_peer: Callable[[float], float] = float
    """Turns our answer into the one that the peer gives."""


@dataclass
class Request:
    size: int | None
    files: list[Path]
    scratch: Path


def records(path: Path) -> list[str]:
    data = path.read_bytes()
    text = (gzip.decompress(data) if path.suffix == ".gz" else data).decode()
    return ["".join(record.splitlines()[1:]).upper() for record in f"\n{text}".split("\n>")[1:]]


def write_fasta(path: Path, sequences: list[str]) -> Path:
    path.write_text("".join(f">{path.stem}{index}\n{letters}\n" for index, letters in enumerate(sequences)))
    return path


def related_pair(length: int) -> list[str]:
    """Random DNA and a copy with 4% substitutions, 0.5% insertions and 0.5% deletions."""
    random = np.random.default_rng(1)
    original = random.integers(4, size=length)
    copy = np.repeat(original, random.choice(3, size=length, p=[0.005, 0.99, 0.005]))
    copy = (copy + (random.random(copy.size) < 0.04) * random.integers(1, 4, size=copy.size)) % 4
    return [np.frombuffer(b"ACGT", np.uint8)[codes].tobytes().decode() for codes in (original, copy)]


def alignment(mode: str, prefix: str, request: Request) -> Job:
    sequences = [records(path)[0][: request.size] for path in request.files]
    query, target = sequences or related_pair(request.size or 100_000)
    paths = [write_fasta(request.scratch / "q.fa", [query]), write_fasta(request.scratch / "t.fa", [target])]

    def peer_calls() -> Calls:
        parasail = importlib.import_module("parasail")
        matrix = parasail.matrix_create("ACGT", 2, -3)
        for code in range(5):  # Its fifth code is any other letter.
            matrix.set_value(code, 4, -1)
            matrix.set_value(4, code, -1)

        def score(name: str) -> float:
            result = getattr(parasail, name)(query, target, 7, 2, matrix)
            return math.nan if result.saturated else float(result.score)

        names = [f"{prefix}_{kind}_{bits}" for kind in ("striped", "scan", "diag") for bits in (16, 32)]
        return {f"parasail {name}": partial(score, name) for name in names}

    return Job(["align", *map(str, paths), "--mode", mode, "--score-only"], "score", peer_calls)


def random_proteins(count: int) -> list[str]:
    """Their lengths are log-normal, with a mean of 349."""
    random = np.random.default_rng(1)
    letters = np.frombuffer(b"ACDEFGHIKLMNPQRSTVWY", np.uint8)
    lengths = random.lognormal(math.log(349) - 0.18, 0.6, count).astype(int) + 1
    return [random.choice(letters, length).tobytes().decode() for length in lengths]


def search(request: Request) -> Job:
    """The ten best hits for each of the database's first 12 records of 300 to 600 letters."""
    database = records(request.files[0]) if request.files else random_proteins(request.size or 12_000)
    source = request.files[0] if request.files else write_fasta(request.scratch / "database.fa", database)
    queries = [letters for letters in database if 300 <= len(letters) <= 600][:12]

    def peer_calls() -> Calls:
        parasail = importlib.import_module("parasail")

        def ten_best(query: str) -> list[int]:
            profile = parasail.profile_create_sat(query, parasail.blosum62)
            scores = (parasail.sw_striped_profile_sat(profile, target, 12, 1).score for target in database)
            return sorted(scores)[-10:]

        return {"parasail sw_striped_profile_sat": lambda: sum(sum(ten_best(query)) for query in queries)}

    arguments = ["search", str(write_fasta(request.scratch / "queries.fa", queries)), str(source)]
    return Job(arguments, "score", peer_calls)


def path_table(request: Request) -> Job:
    side = request.size or 4096
    cost = np.load(request.files[0]) if request.files else np.random.default_rng(1).random((side, side))
    source = request.scratch / "cost.npy"
    np.save(source, cost)

    def peer_calls() -> Calls:
        dtw = importlib.import_module("librosa.sequence").dtw
        return {"librosa sequence.dtw": lambda: float(dtw(C=cost, backtrack=False)[-1, -1])}

    return Job(["path", str(source), "-o", str(request.scratch / "table.npy")], "value", peer_calls)


def warping(request: Request) -> Job:
    """The first two stretches of one recording, or of a random walk."""
    length = request.size or 30_000
    walk = np.random.default_rng(1).standard_normal(2 * length).cumsum()
    recording = np.load(request.files[0]).astype(np.float64) if request.files else walk
    x, y = recording[:length], recording[length : 2 * length]
    paths = [request.scratch / "x.npy", request.scratch / "y.npy"]
    for path, samples in zip(paths, (x, y), strict=True):
        np.save(path, samples)

    def peer_calls() -> Calls:
        distance = importlib.import_module("dtaidistance.dtw").distance_fast
        return {"dtaidistance distance_fast": partial(distance, x, y, use_pruning=False)}

    return Job(["dtw", *map(str, paths)], "value", peer_calls, math.sqrt)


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


def stencil_job(request: Request, words: list[str | Table], peer_calls: Callable[[], Calls]) -> Job:
    """Saves the arrays among the command's words. The answer is the whole table."""
    arguments = []
    for index, word in enumerate(words):
        if not isinstance(word, str):
            np.save(request.scratch / f"{index}.npy", word)
        arguments.append(word if isinstance(word, str) else str(request.scratch / f"{index}.npy"))
    table = request.scratch / "table.npy"
    return Job([*arguments, "-o", str(table)], table, peer_calls)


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

    return stencil_job(request, ["sor", start, "--rhs", rhs, "--omega", "1", "--sweeps", "100"], peer_calls)


def travel_times(request: Request) -> Job:
    """From the middle of the top row."""
    speed = smooth_grid(request)
    column = len(speed) // 2

    def peer_calls() -> Calls:
        phi = np.ones_like(speed)
        phi[0, column] = 0
        march = importlib.import_module("skfmm").travel_time
        return {"scikit-fmm travel_time": partial(march, phi, speed, order=1)}

    return stencil_job(request, ["eikonal", speed, "--source", f"0,{column}"], peer_calls)


def reconstruction(request: Request) -> Job:
    """The erosion that fills depressions."""
    mask = smooth_grid(request)
    seed = mask.copy()
    seed[1:-1, 1:-1] = mask.max()

    def peer_calls() -> Calls:
        reconstruct = importlib.import_module("skimage.morphology").reconstruction
        return {"scikit-image reconstruction": partial(reconstruct, seed, mask, method="erosion")}

    return stencil_job(request, ["reconstruct", seed, mask, "--method", "erosion"], peer_calls)


JOBS: dict[str, Callable[[Request], Job]] = {
    "local": partial(alignment, "local", "sw"),
    "global": partial(alignment, "global", "nw"),
    "search": search,
    "path": path_table,
    "dtw": warping,
    "sor": gauss_seidel,
    "eikonal": travel_times,
    "reconstruct": reconstruction,
}


@dataclass
class Ours:
    """One setting of wavetile, and its best times so far."""

    command: list[str]
    device: str = ""
    cells: int = 0
    process_seconds: float = math.inf
    solve_seconds: float = math.inf

    def run(self, job: Job) -> Answer:
        flags = ["--backend", "cpu", "--format", "json", "--stats", "--quiet"]
        command = [self.command[0], *job.arguments, *self.command[1:], *flags]
        started = time.perf_counter()
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        self.process_seconds = min(self.process_seconds, time.perf_counter() - started)
        if done.returncode != 0:
            sys.exit(done.stderr)
        stats = json.loads(done.stderr.splitlines()[-1])
        self.device, self.cells = stats["device"], stats["cells"]
        self.solve_seconds = min(self.solve_seconds, stats["solve_seconds"])
        if isinstance(job.answer, Path):
            table: Table = np.load(job.answer)
            return table
        return job.as_peer(sum(json.loads(line)[job.answer] for line in done.stdout.splitlines()))


def agrees(theirs: Answer, ours: Answer) -> bool:
    """A peer's table may differ by rounding."""
    return bool(np.allclose(theirs, ours, rtol=1e-9 if np.ndim(ours) else 0, atol=0))


def brief(answer: Answer) -> str:
    return f"a table whose sum is {np.sum(answer)}" if np.ndim(answer) else str(answer)


def timed(call: Callable[[], Answer]) -> tuple[Answer, float]:
    started = time.perf_counter()
    answer = call()
    return answer, time.perf_counter() - started


def race(job: Job, settings: list[Ours], calls: Calls, rounds: int) -> dict[str, float]:
    """Runs everything in turn, and returns the best time of each peer function that gives our answer."""
    expected = settings[0].run(job)
    best = dict.fromkeys(calls, math.inf)
    for _ in range(rounds):
        for ours in settings:
            if not np.array_equal(answer := ours.run(job), expected):
                sys.exit(f"{ours.device} gives {brief(answer)}, not {brief(expected)} as at first")
        for name in best:
            answer, seconds = timed(calls[name])
            if agrees(answer, expected):
                best[name] = min(best[name], seconds)
            else:
                print(f"left out: {name} gives {brief(answer)}, not {brief(expected)}", file=sys.stderr)
        # Functions that are wrong, or far behind, get no further turns.
        cut_off = 2 * min(best.values(), default=0)
        best = {name: seconds for name, seconds in best.items() if seconds < cut_off}
    if calls and not best:
        sys.exit(f"no function of the peer gives our answer, {brief(expected)}")
    print(f"{processor()}; {settings[0].cells:,} cells; answer {brief(expected)}; best of {rounds}\n")
    return best


def processor() -> str:
    info = Path("/proc/cpuinfo")
    lines = info.read_text().splitlines() if info.exists() else []
    names = (line.split(":")[1].strip() for line in lines if line.startswith("model name"))
    return next(names, platform.machine())


def report(settings: list[Ours], peers: dict[str, float]) -> None:
    """Prints a Markdown table. Speed-ups are over the fastest peer, or else over the first setting."""
    print("| Program | Solve, s | Gcell/s | Speed-up | Whole process, s | Speed-up |")
    print("| --- | ---: | ---: | ---: | ---: | ---: |")
    first = settings[0]
    solve, process = first.solve_seconds, first.process_seconds
    if peers:
        name = min(peers, key=peers.__getitem__)
        solve = process = peers[name]
        print(f"| {name} | {solve:.4f} | {first.cells / solve / 1e9:.2f} | | | |")
    for ours in settings:
        print(
            f"| wavetile ({ours.device}) | {ours.solve_seconds:.4f} "
            f"| {ours.cells / ours.solve_seconds / 1e9:.2f} | {solve / ours.solve_seconds:.2f} "
            f"| {ours.process_seconds:.4f} | {process / ours.process_seconds:.2f} |"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("against", choices=["peers", "threads"])
    parser.add_argument("job", choices=JOBS)
    parser.add_argument("--binary", default="target/release/wavetile")
    parser.add_argument("--files", type=Path, nargs="+", default=[], help="the job's FASTA or .npy files")
    parser.add_argument("--size", type=int, help="letters, samples, a matrix's side, or a database's records")
    parser.add_argument("--levels", nargs="+", default=[None], help="vector levels (default: the best)")
    parser.add_argument("--threads", type=int, nargs="+", help="default: 1 against peers, and otherwise 1 2")
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()

    with_peers = options.against == "peers"
    settings = [
        Ours([options.binary, "--threads", str(threads), *(["--vector-level", level] if level else [])])
        for level in options.levels
        for threads in options.threads or ([1] if with_peers else [1, 2])
    ]
    with tempfile.TemporaryDirectory() as scratch:
        job = JOBS[options.job](Request(options.size, options.files, Path(scratch)))
        report(settings, race(job, settings, job.peer_calls() if with_peers else {}, options.rounds))


if __name__ == "__main__":
    main()
