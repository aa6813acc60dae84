"""Runs wavetile as a whole process, and times it."""

import argparse
import json
import shutil
import subprocess
import sys
import threading
import time
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

RELEASE_BINARY = Path(__file__).resolve().parents[2] / "target/release/wavetile"


@dataclass
class Run:
    seconds: float
    solve_seconds: float
    backend: str
    device: str
    cells: int
    """Those that it computed."""
    lines: Path
    """Its standard output."""
    table: Path


def run(command: list[str], folder: Path, *, with_table: bool, limit: float | None = None) -> Run | None:
    """Empties `folder`, and has the outputs written there. Gives None if the process took over `limit` seconds."""
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    lines, table = folder / "lines.json", folder / "table.npy"
    command = [
        *command,
        *(["-o", str(table)] if with_table else []),
        "--format",
        "json",
        "--stats",
        "--quiet",
    ]
    with lines.open("wb") as stdout:
        started = time.perf_counter()
        with subprocess.Popen(command, stdout=stdout, stderr=subprocess.PIPE, text=True) as process:
            # subprocess's own time-out polls, which would blur the time.
            timer = threading.Timer(min(limit or 0, threading.TIMEOUT_MAX), process.kill)
            timer.daemon = True
            if limit:
                timer.start()
            messages = process.communicate()[1]
            seconds = time.perf_counter() - started
            timer.cancel()
    if process.returncode < 0 and limit and seconds >= limit:
        return None
    if process.returncode != 0:
        sys.exit(f"{' '.join(command)}\nended with {process.returncode}: {messages}")
    stats = json.loads(messages.splitlines()[-1])
    return Run(
        seconds,
        stats["solve_seconds"],
        stats["backend"],
        stats["device"],
        stats["computed_cells"],
        lines,
        table,
    )


def add_shared_options(parser: argparse.ArgumentParser, jobs: Collection[str], rounds: int) -> None:
    parser.add_argument("jobs", nargs="*", metavar="JOB", help=f"{', '.join(jobs)} (default: all)")
    parser.add_argument(
        "--binary", default=str(RELEASE_BINARY), help="default: this checkout's release build"
    )
    parser.add_argument("--rounds", type=int, default=rounds, help=f"turns for each (default: {rounds})")


def chosen_jobs(
    parser: argparse.ArgumentParser, options: argparse.Namespace, jobs: Collection[str]
) -> list[str]:
    """Checks the shared options."""
    if unknown := [name for name in options.jobs if name not in jobs]:
        parser.error(f"there is no job {unknown[0]}; choose from {', '.join(jobs)}")
    if options.rounds < 1:
        parser.error("--rounds must be 1 or more")
    if not shutil.which(options.binary):
        parser.error(f"{options.binary} is not a program; run `cargo build --release`, or give --binary")
    return list(options.jobs or jobs)
