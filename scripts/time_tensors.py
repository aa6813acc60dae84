#!/usr/bin/env python3
"""Times whole calls from Python on PyTorch's CUDA tensors, and checks their answers against the CPU's.

It times the installed package, which must have the GPU back end. The card needs 10 GiB free.
"""

import argparse
import statistics
import sys
import time
from collections.abc import Callable
from functools import partial

import numpy as np
import torch

import wavetile

# A name, the shape of the costs, and whether the table is wanted.
JOBS = [("path(cost, table=True)", (32768, 32768), True), ("path(costs)", (256, 1024, 1024), False)]


def seconds_of(call: Callable[[], object]) -> float:
    """Until the card is idle again, since a result's last copy may still be under way."""
    started = time.perf_counter()
    call()
    torch.cuda.synchronize()
    return time.perf_counter() - started


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=51, help="the median of so many counts (default: 51)")
    runs = parser.parse_args().runs

    torch.manual_seed(1)
    print(f"{torch.cuda.get_device_name()}\n\n| Call | Shape, f32 | Median, ms | Fastest, ms |")
    print("| --- | --- | ---: | ---: |")
    for name, shape, table in JOBS:
        costs = torch.rand(shape, device="cuda")
        call = partial(wavetile.path, costs, table=table)
        found, expected = call(), wavetile.Solver("cpu").path(costs.cpu().numpy(), table=table)
        ours, theirs = (found.table, expected.table) if table else (found.value, expected.value)
        if not np.array_equal(torch.as_tensor(ours).cpu().numpy(), theirs):
            sys.exit(f"{name}: the GPU and the CPU disagree")
        del found, ours
        times = [1e3 * seconds_of(call) for _ in range(runs)]
        print(
            f"| {name} | {' x '.join(map(str, shape))} | {statistics.median(times):.3f} | {min(times):.3f} |"
        )


if __name__ == "__main__":
    main()
