#!/usr/bin/env python3
"""Measures what ranks, several workers on a card and checkpoints cost, and kills runs to see what they lose.

    check_long_jobs.py ranks kills
    check_long_jobs.py cards checkpoint --backend gpu

docs/benchmarking.md describes its jobs. `ranks` needs a build with the feature mpi, and `cards` one with cuda.
"""

import argparse
import json
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from comparisons.process import add_shared_options, chosen_jobs

RANDOM = random.Random(22)
INTERVAL = 1.0


@dataclass
class Run:
    seconds: float
    solve_seconds: float
    cells: int
    output: bytes


@dataclass
class Bench:
    binary: str
    backend: str
    rounds: int
    size: int | None
    kills: int
    folder: Path

    def fasta(self, name: str, length: int, records: int = 1) -> str:
        letters = (RANDOM.randbytes(length).translate(b"ACGT" * 64) for _ in range(records))
        (self.folder / name).write_bytes(b"".join(b">r%d\n%s\n" % record for record in enumerate(letters)))
        return name

    def series(self, name: str, length: int) -> str:
        (self.folder / name).write_text("".join(f"{RANDOM.random():.3f}\n" for _ in range(length)))
        return name

    def pair(self, length: int) -> list[str]:
        """The command that aligns two unrelated sequences."""
        return [self.binary, "align", self.fasta("a.fa", length), self.fasta("b.fa", length)]

    def run(self, command: list[str]) -> Run:
        started = time.perf_counter()
        ended = subprocess.run(
            [*command, "--format", "json", "--stats"], cwd=self.folder, capture_output=True, check=False
        )
        seconds = time.perf_counter() - started
        if ended.returncode != 0:
            sys.exit(f"{' '.join(command)}\nended with {ended.returncode}: {ended.stderr.decode()}")
        path = self.folder / "path.npy"
        output = ended.stdout + (path.read_bytes() if path.exists() else b"")
        path.unlink(missing_ok=True)
        stats = json.loads(ended.stderr.splitlines()[-1])
        return Run(seconds, stats["solve_seconds"], stats["computed_cells"], output)

    def compare(self, title: str, base: list[str], other: list[str]) -> None:
        """They take turns, and each one's best counts."""
        turns = [(self.run(base), self.run(other)) for _ in range(self.rounds)]
        if len({run.output for turn in turns for run in turn}) > 1:
            sys.exit(f"{title}: the outputs differ")
        whole = [min(run.seconds for run in runs) for runs in zip(*turns, strict=True)]
        solving = [min(run.solve_seconds for run in runs) for runs in zip(*turns, strict=True)]
        for part, (before, after) in [("process", whole), ("solving", solving)]:
            print(f"{title}, {part}: {before:.3f} s and {after:.3f} s, {before / after:.3f}x", flush=True)


TASKS = {"CIGAR": [], "score": ["--score-only"]}


def ranks(bench: Bench) -> None:
    command = [*bench.pair(bench.size or 300_000), "--backend", "cpu", "--threads", "1", "--mpi"]
    for task, options in TASKS.items():
        one, two = (["mpirun", "-n", count, *command, *options] for count in "12")
        bench.compare(f"1 and 2 ranks, {task}", one, two)


def cards(bench: Bench) -> None:
    command = [*bench.pair(bench.size or 4_000_000), "--backend", "gpu"]
    for task, options in TASKS.items():
        bench.compare(
            f"--device 0 and 0,0, {task}", command + options, [*command, *options, "--device", "0,0"]
        )


def checkpoint(bench: Bench) -> None:
    """Only a job of over 150 s reaches a save at the default interval."""
    size = bench.size or (30_000_000 if bench.backend == "gpu" else 2_000_000)
    command = [*bench.pair(size), "--backend", bench.backend]
    command += ["--threads", "1"] if bench.backend == "cpu" else []
    bench.compare("without and with --checkpoint", command, [*command, "--checkpoint", "saved"])


def kill(bench: Bench, command: list[str], delay: float, in_a_save: bool) -> tuple[float, bool]:
    """Gives the seconds that the run had, and whether it died in a save."""
    draft, started = bench.folder / "saved/wavetile.checkpoint.new", time.perf_counter()
    with subprocess.Popen([*command, "--format", "json"], cwd=bench.folder, stdout=subprocess.DEVNULL) as run:
        time.sleep(delay)
        while in_a_save and run.poll() is None and not draft.exists():
            pass
        run.kill()
    # A run that has ended by itself was not killed.
    return (time.perf_counter() - started if run.returncode < 0 else 0.0), draft.exists()


def kills(bench: Bench) -> None:
    """The work that a kill repeats is the time of the killed run, less that of the cells which the next is spared."""
    jobs = [
        bench.pair(200_000),
        [
            bench.binary,
            "dtw",
            bench.series("x.csv", 100_000),
            bench.series("y.csv", 100_000),
            "--path",
            "path.npy",
        ],
        [bench.binary, "search", bench.fasta("q.fa", 200, 100), bench.fasta("t.fa", 500, 3000)],
    ]
    resources = ["--backend", bench.backend, "--threads", "1"]
    saving = ["--checkpoint", "saved", "--checkpoint-every", str(INTERVAL)]
    expected = [bench.run(job + resources).output for job in jobs]
    in_peace = [
        min((bench.run(job + resources + saving) for _ in range(bench.rounds)), key=lambda run: run.seconds)
        for job in jobs
    ]
    repeated: list[float] = []
    in_saves = 0
    while len(repeated) < bench.kills:
        index = len(repeated) % len(jobs)
        command = jobs[index] + resources + saving
        whole = in_peace[index]
        seconds, was_saving = kill(bench, command, RANDOM.random() * whole.seconds, len(repeated) % 4 == 0)
        if seconds > 0:
            resumed = bench.run(command)
            if resumed.output != expected[index] or any((bench.folder / "saved").iterdir()):
                sys.exit(f"{' '.join(command)}\nkilled after {seconds:.3f} s, it resumed wrongly")
            repeated.append(seconds - whole.seconds * (1 - resumed.cells / whole.cells))
            in_saves += was_saving
        (bench.folder / "path.npy").unlink(missing_ok=True)
    repeated.sort()
    lengths = [run.seconds for run in in_peace]
    print(
        f"{len(repeated)} runs of {min(lengths):.1f} to {max(lengths):.1f} s were killed, {in_saves} in a save"
    )
    print(
        f"all resumed; of an interval of {INTERVAL} s they repeated {repeated[len(repeated) // 2]:.2f} s in the"
    )
    print(
        f"median and {repeated[-1]:.2f} s at most; {sum(lost > INTERVAL for lost in repeated)} repeated more"
    )


JOBS: dict[str, Callable[[Bench], None]] = {job.__name__: job for job in (ranks, cards, checkpoint, kills)}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add_shared_options(parser, JOBS, rounds=3)
    parser.add_argument("--backend", default="cpu", choices=["cpu", "gpu"], help="for checkpoint and kills")
    parser.add_argument("--size", type=int, help="the length of a pair's sequences")
    parser.add_argument("--kills", type=int, default=100, help="default: 100")
    options = parser.parse_args()
    for name in chosen_jobs(parser, options, JOBS):
        with tempfile.TemporaryDirectory() as folder:
            binary = str(Path(options.binary).resolve()) if "/" in options.binary else options.binary
            JOBS[name](
                Bench(binary, options.backend, options.rounds, options.size, options.kills, Path(folder))
            )


if __name__ == "__main__":
    main()
