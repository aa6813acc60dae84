"""Life in another's process: threads, signals, forks and imports."""

import multiprocessing
import pickle
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import wavetile
from support import random, random_dna

CPU = wavetile.Solver("cpu")
LONG, SHORT = random(3_000_000), random(5000)

# Each would take minutes at least.
ENDLESS: dict[str, Callable[[], object]] = {
    "dtw": lambda: CPU.dtw(LONG, LONG),
    "all pairs": lambda: CPU.dtw(LONG.reshape(-1, 100), LONG.reshape(-1, 100), all_pairs=True),
    "align": lambda: CPU.align(random_dna(3_000_000), random_dna(3_000_000, seed=1)),
    "search": lambda: CPU.search([random_dna(150)] * 20_000, random_dna(3_000_000)),
    "sor": lambda: CPU.sor(random(9, 9), sweeps=10**12),
    "solve": lambda: CPU.solve("max(n, w) + 1", shape=(10**6, 10**6)),
}


@pytest.mark.parametrize("problem", ENDLESS)
def test_ctrl_c(problem: str) -> None:
    sent = []

    def interrupt() -> None:
        sent.append(time.monotonic())
        signal.raise_signal(signal.SIGINT)

    # The timer can run only if the call has released the GIL.
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Timer(0.4, interrupt).start()
    with pytest.raises(KeyboardInterrupt):
        ENDLESS[problem]()
    signal.signal(signal.SIGINT, before)
    # A call that had run to its end would raise too, but minutes later.
    assert time.monotonic() - sent[0] < 20
    assert CPU.dtw([1, 2], [1, 3]).value == 1


def test_each_thread_has_its_own_answer_progress_and_cancelling() -> None:
    solver = wavetile.Solver("cpu", threads=1)

    def refuse(done: int, total: int) -> None:
        raise InterruptedError(total)

    def warp(length: int) -> tuple[float, tuple[int, int]]:
        reports: list[tuple[int, int]] = []
        return solver.dtw(
            SHORT[:length], SHORT[::-1], progress=lambda *cells: reports.append(cells)
        ).value, reports[-1]

    lengths = range(4000, 4012)
    with ThreadPoolExecutor(4) as pool:
        cancelled = pool.submit(solver.dtw, LONG, LONG, progress=refuse)
        found = list(pool.map(warp, lengths))
    assert repr(cancelled.exception()) == repr(InterruptedError(len(LONG) ** 2))
    assert found == [(CPU.dtw(SHORT[:length], SHORT[::-1]).value, (length * 5000,) * 2) for length in lengths]
    assert [solver.take_stats().cells for _ in range(2)] == [sum(lengths) * 5000, 0]


def test_the_bar(capsys: pytest.CaptureFixture[str]) -> None:
    wavetile.dtw(SHORT, SHORT)
    assert capsys.readouterr().err == ""
    wavetile.dtw(SHORT, SHORT, progress=True)
    last = capsys.readouterr().err.split("\r")[-1]
    assert "# 100% " in last
    assert last.endswith("s left\n")


@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.parametrize("threads", [None, 2])
def test_a_forked_child_works_on_the_cpu(threads: int | None) -> None:
    solver, reads = wavetile.Solver(threads=threads), [random_dna(100, seed) for seed in range(60)]

    def work() -> object:
        return solver.dtw(SHORT, SHORT[::-1]).value, solver.search(reads, reads), solver.take_stats().cells

    expected = work()
    child = multiprocessing.get_context("fork").Process(
        target=lambda: sys.exit(work() != expected), daemon=True
    )
    # Another thread is in the middle of a call at the fork.
    is_running, is_forked = threading.Event(), threading.Event()

    def hold(done: int, total: int) -> None:
        is_running.set()
        if is_forked.is_set():
            raise InterruptedError

    with ThreadPoolExecutor() as pool:
        pool.submit(CPU.dtw, LONG, LONG, progress=hold)
        is_running.wait()
        child.start()
        is_forked.set()
    child.join(60)
    assert child.exitcode == 0


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_child_is_refused_the_gpu() -> None:
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(wavetile.dtw, ([1, 2], [1, 3])).get(60).value == 1
        with pytest.raises(RuntimeError, match=r'a forked process cannot use the GPU.*"spawn"'):
            pool.apply_async(wavetile.Solver, ("gpu",)).get(60)


def test_solvers_are_pickled_by_their_options() -> None:
    solver = wavetile.Solver("reference", threads=1)
    assert pickle.loads(pickle.dumps(solver)).take_stats().backend == "reference"
    assert pickle.loads(pickle.dumps(wavetile.dtw)) == wavetile.dtw


@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
def test_importing_starts_no_driver_and_no_thread() -> None:
    script = """
import os, numpy
threads = os.listdir("/proc/self/task")
import wavetile
print(os.listdir("/proc/self/task") == threads, "libcuda" in open("/proc/self/maps").read())
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "True False\n"


def test_a_daemon_thread_does_not_upset_the_exit() -> None:
    script = """
import threading, numpy, wavetile
started, long = threading.Event(), numpy.zeros(10**7)
solve = lambda: wavetile.Solver("cpu").dtw(long, long, progress=lambda *_: started.set())
threading.Thread(target=solve, daemon=True).start()
started.wait()
"""
    ended = subprocess.run([sys.executable, "-c", script], capture_output=True, check=False, timeout=60)
    assert (ended.returncode, ended.stderr) == (0, b"")


def test_inputs_are_left_as_they_were() -> None:
    dem = random(20, 20)
    assert not np.array_equal(wavetile.fill(dem).table, dem)
    assert np.array_equal(dem, random(20, 20))
