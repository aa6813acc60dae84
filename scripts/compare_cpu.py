#!/usr/bin/env python3
"""Times the CPU back end beside other programs, or on several thread counts, and checks that answers agree.

    compare_cpu.py peers
    compare_cpu.py peers local --files mt-human.fa mt-orang.fa --levels avx512 avx2
    compare_cpu.py threads local --size 300000 --threads 1 2 16

wavetile runs as a whole process, and a peer is timed for its call alone. The two take turns, and the best time of
each is kept. Inputs are seeded unless files are given. It needs NumPy, and a peer only when that peer runs.
scripts/compare-peers installs them all, and then runs this.
"""

import argparse
import json
import math
import platform
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from comparisons.inputs import Table, command_line
from comparisons.job import Answer, Calls, Job, Request
from comparisons.peers import JOBS
from comparisons.process import add_shared_options, chosen_jobs, run


@dataclass
class Ours:
    """One setting of wavetile, and its best times so far."""

    command: list[str]
    device: str = ""
    cells: int = 0
    process_seconds: float = math.inf
    solve_seconds: float = math.inf

    def solve(self, job: Job, folder: Path) -> Answer:
        done = run(self.command, folder, with_table=job.field is None)
        assert done, "it has no time limit"
        self.device, self.cells = done.device, done.cells
        self.process_seconds = min(self.process_seconds, done.seconds)
        self.solve_seconds = min(self.solve_seconds, done.solve_seconds)
        if job.field is None:
            table: Table = np.load(done.table)
            return table
        return job.as_peer(sum(json.loads(line)[job.field] for line in done.lines.read_text().splitlines()))


def agrees(job: Job, theirs: Answer, ours: Answer) -> bool:
    """A peer's table may differ by rounding."""
    if job.exact:
        errors = [float(np.abs(answer - job.exact[0]).max()) for answer in (ours, theirs)]
        print(f"largest errors: {errors[0]:.2e} for wavetile, {errors[1]:.2e} for the peer", file=sys.stderr)
        return max(errors) <= job.exact[1]
    return bool(np.allclose(theirs, ours, rtol=1e-9 if np.ndim(ours) else job.rounding, atol=0))


def brief(answer: Answer) -> str:
    return f"a table whose sum is {np.sum(answer)}" if np.ndim(answer) else str(answer)


def timed(call: Callable[[], Answer]) -> tuple[Answer, float]:
    started = time.perf_counter()
    answer = call()
    return answer, time.perf_counter() - started


def race(job: Job, settings: list[Ours], calls: Calls, rounds: int, folder: Path) -> dict[str, float]:
    """Runs everything in turn, and returns the best time of each peer function that gives our answer."""
    expected = settings[0].solve(job, folder)
    best = dict.fromkeys(calls, math.inf)
    for _ in range(rounds):
        for ours in settings:
            if not np.array_equal(answer := ours.solve(job, folder), expected):
                sys.exit(f"{ours.device} gives {brief(answer)}, not {brief(expected)} as at first")
        for name in best:
            answer, seconds = timed(calls[name])
            if agrees(job, answer, expected):
                best[name] = min(best[name], seconds)
            else:
                print(f"left out: {name} gives {brief(answer)}, not {brief(expected)}", file=sys.stderr)
        # Functions that are wrong, or far behind, get no further turns.
        cut_off = 2 * min(best.values(), default=0)
        best = {name: seconds for name, seconds in best.items() if seconds < cut_off}
    if calls and not best:
        sys.exit(f"no function of the peer gives our answer, {brief(expected)}")
    print(
        f"{processor()}; {settings[0].cells:,} cells computed; answer {brief(expected)}; best of {rounds}\n"
    )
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
        print(f"| {name} | {solve:.4f} | | | | |")
    for ours in settings:
        print(
            f"| wavetile ({ours.device}) | {ours.solve_seconds:.4f} "
            f"| {ours.cells / ours.solve_seconds / 1e9:.2f} | {solve / ours.solve_seconds:.2f} "
            f"| {ours.process_seconds:.4f} | {process / ours.process_seconds:.2f} |"
        )


def compare(name: str, options: argparse.Namespace, scratch: Path) -> None:
    with_peers, output = options.against == "peers", scratch / "output"
    job = JOBS[name](Request(options.size, options.files, options.binary, output))
    command = [options.binary, *command_line(job.words, scratch), "--backend", "cpu"]
    settings = [
        Ours([*command, "--threads", str(threads), *(["--vector-level", level] if level else [])])
        for level in options.levels
        for threads in options.threads or ([1] if with_peers else [1, 2])
    ]
    print(f"## {name}\n", flush=True)
    calls = job.peer_calls() if with_peers else {}
    report(settings, race(job, settings, calls, options.rounds, output))
    print(flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("against", choices=["peers", "threads"])
    add_shared_options(parser, JOBS, rounds=3)
    parser.add_argument("--files", type=Path, nargs="+", default=[], help="one job's FASTA or .npy files")
    parser.add_argument("--size", type=int, help="letters, samples, a matrix's side, or a database's records")
    parser.add_argument("--levels", nargs="+", default=[None], help="vector levels (default: the best)")
    parser.add_argument("--threads", type=int, nargs="+", help="default: 1 against peers, and otherwise 1 2")
    options = parser.parse_intermixed_args()
    names = chosen_jobs(parser, options, JOBS)
    if options.files and len(names) > 1:
        parser.error("--files needs one job")
    for name in names:
        with tempfile.TemporaryDirectory() as scratch:
            compare(name, options, Path(scratch))


if __name__ == "__main__":
    main()
