#!/usr/bin/env python3
"""Times wavetile.torch on a GPU beside pysdtw, torchaudio and PyTorch, and compares their answers.

A time is the wall time until the card is idle, with the backward pass where there is one. Memory is the peak in
PyTorch's allocator beyond the inputs. A difference is the largest in any result, as a share of that result's largest
element. The card needs 20 GiB free.
"""

import argparse
import importlib
import multiprocessing
import statistics
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import partial
from types import ModuleType

import numpy as np
import torch
from torch import Tensor

import wavetile.torch

GAMMA = 1.0
CLASSES = 32
# A function runs three times, and then for so long.
SECONDS = 0.3


@dataclass
class Job:
    title: str
    target: str
    inputs: Callable[[], list[Tensor]]
    ours: Callable[..., Tensor]
    peer_name: str
    peer: Callable[..., Tensor]


def costs(*shape: int) -> list[Tensor]:
    return [torch.rand(shape, device="cuda", requires_grad=True)]


def series(*shape: int) -> list[Tensor]:
    return costs(*shape) + costs(*shape)


def speech(items: int, frames: int, tokens: int, with_gradient: bool) -> list[Tensor]:
    log_probs = torch.randn(frames, items, CLASSES, device="cuda").log_softmax(2)
    return [
        log_probs.requires_grad_(with_gradient),
        torch.randint(1, CLASSES, (items, tokens), device="cuda"),
    ]


def ctc(loss: Callable[..., Tensor], log_probs: Tensor, targets: Tensor) -> Tensor:
    items, tokens = targets.shape
    return loss(log_probs, targets, (len(log_probs),) * items, (tokens,) * items)


def forced(module: str, log_probs: Tensor, targets: Tensor) -> Tensor:
    """The path's log-probability. Paths themselves may differ where rounding breaks a near tie."""
    return importlib.import_module(module).forced_align(log_probs.transpose(0, 1), targets)[1].sum()


def pysdtw() -> ModuleType:
    # numba-cuda still names this, which NumPy has dropped.
    vars(np).setdefault("row_stack", np.vstack)
    return importlib.import_module("pysdtw")


def pysdtw_path(cost: Tensor) -> Tensor:
    lengths = torch.tensor([cost.shape[1:]] * len(cost), device="cuda")
    return pysdtw().SoftDTWcuda.apply(cost, lengths, GAMMA, 0)


def pysdtw_series(x: Tensor, y: Tensor) -> Tensor:
    return pysdtw().SoftDTW(GAMMA)(x, y)


SOFT_PATH = partial(wavetile.torch.soft_path, gamma=GAMMA), "pysdtw", pysdtw_path
SOFT_DTW = partial(wavetile.torch.soft_dtw, gamma=GAMMA), "pysdtw", pysdtw_series
FORCED = partial(forced, "wavetile.torch"), "torchaudio", partial(forced, "torchaudio.functional")
CTC = partial(ctc, wavetile.torch.ctc_loss), "PyTorch", partial(ctc, torch.nn.functional.ctc_loss)
JOBS = {
    "path-small": Job("`soft_path`, 32 x 512 x 512", "0.8 ms", partial(costs, 32, 512, 512), *SOFT_PATH),
    "path-large": Job("`soft_path`, 256 x 1024 x 1024", "4 ms", partial(costs, 256, 1024, 1024), *SOFT_PATH),
    "series": Job("`soft_dtw`, 8 x 4096 x 64 channels", "10 ms", partial(series, 8, 4096, 64), *SOFT_DTW),
    "forced": Job(
        "`forced_align`, 30,000 frames, 8,000 tokens",
        "20 ms",
        partial(speech, 1, 30_000, 8_000, False),
        *FORCED,
    ),
    "ctc-long": Job(
        "`ctc_loss`, 30,000 frames, 8,000 tokens",
        "40 ms, 2 GB",
        partial(speech, 1, 30_000, 8_000, True),
        *CTC,
    ),
    "ctc-batch": Job(
        "`ctc_loss`, 32 x 800 frames, 150 tokens", "no slower", partial(speech, 32, 800, 150, True), *CTC
    ),
}


def inputs_of(job: Job) -> list[Tensor]:
    torch.manual_seed(1)
    return job.inputs()


def results_of(function: Callable[..., Tensor], inputs: list[Tensor]) -> list[Tensor]:
    found, leaves = function(*inputs), [tensor for tensor in inputs if tensor.requires_grad]
    return [found.detach(), *(torch.autograd.grad(found.sum(), leaves) if leaves else ())]


def measure(function: Callable[..., Tensor], inputs: list[Tensor]) -> str:
    """The median time and the peak memory."""
    results_of(function, inputs)
    torch.cuda.synchronize()
    torch.cuda.reset_peak_memory_stats()
    before = torch.cuda.memory_allocated()
    times: list[float] = []
    while len(times) < 3 or sum(times) < SECONDS:
        started = time.perf_counter()
        results_of(function, inputs)
        torch.cuda.synchronize()
        times.append(time.perf_counter() - started)
    peak = torch.cuda.max_memory_allocated() - before
    return f"{1e3 * statistics.median(times):.2f} ms, {peak / 1e6:,.0f} MB"


def from_float64(job: Job, function: Callable[..., Tensor], inputs: list[Tensor]) -> str:
    """How far the function's results are from wavetile's in float64."""
    wide = [tensor.double() if tensor.is_floating_point() else tensor for tensor in inputs]
    pairs = zip(results_of(function, inputs), results_of(job.ours, wide), strict=True)
    return f"{torch.stack([(one - exact).abs().max() / exact.abs().max() for one, exact in pairs]).max():.0e}"


def run(name: str, is_peer: bool) -> str:
    """Two cells of the table."""
    job = JOBS[name]
    function, inputs = job.peer if is_peer else job.ours, inputs_of(job)
    try:
        return f"{measure(function, inputs)} | {from_float64(job, function, inputs)}"
    except Exception as error:
        # Not every library's exceptions can be sent to another process.
        raise RuntimeError(f"{type(error).__name__}: {error}".splitlines()[0]) from error


def run_peers(names: list[str]) -> list[str]:
    """In a process apart. A failure may leave its CUDA context unusable, so another then takes over."""
    cells: list[str] = []
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["torch"])
    while len(cells) < len(names):
        with ProcessPoolExecutor(1, context) as process:
            for name in names[len(cells) :]:
                try:
                    cells.append(process.submit(run, name, True).result())
                except RuntimeError as error:
                    print(f"{JOBS[name].peer_name} on {name}: {error}", file=sys.stderr)
                    cells.append("fails | ")
                    break
    return cells


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jobs", nargs="*", metavar="JOB", help=f"{', '.join(JOBS)} (default: all)")
    parser.add_argument("--no-peers", action="store_true", help="time only wavetile")
    options = parser.parse_args()
    names = options.jobs or list(JOBS)
    if unknown := [name for name in names if name not in JOBS]:
        parser.error(f"there is no job {unknown[0]}; choose from {', '.join(JOBS)}")
    if not torch.cuda.is_available():
        sys.exit("PyTorch has no GPU")

    ours = [run(name, False) for name in names]
    torch.cuda.empty_cache()
    theirs = ["not run | "] * len(names) if options.no_peers else run_peers(names)
    print(f"{torch.cuda.get_device_name()}, PyTorch {torch.__version__}\n")
    print("| Job, f32 | Target | wavetile | Difference from f64 | Peer | Difference from wavetile's f64 |")
    print("| --- | ---: | ---: | ---: | ---: | ---: |")
    for name, our_cells, their_cells in zip(names, ours, theirs, strict=True):
        job = JOBS[name]
        print(f"| {job.title} | {job.target} | {our_cells} | {job.peer_name} {their_cells} |")


if __name__ == "__main__":
    main()
