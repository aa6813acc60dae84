#!/usr/bin/env python3
"""Times single small calls from Python, beside parasail's and dtaidistance's, and checks that the answers agree.

It times the installed package, so run `pip install . parasail dtaidistance` first.
"""

import argparse
import math
import sys
import timeit
from collections.abc import Callable

import numpy as np
import parasail
from dtaidistance import dtw

import wavetile

CALLS_IN_A_RUN = 200

Call = Callable[[], float]


def reads() -> tuple[str, str]:
    """Of 150 letters, with five substitutions and a deletion of three."""
    random = np.random.default_rng(1)
    query = random.integers(4, size=150)
    target = np.concatenate([query[:70], query[73:], random.integers(4, size=3)])
    target[10::30] ^= 1
    first, second = ("".join("ACGT"[base] for base in read) for read in (query, target))
    return first, second


def jobs() -> dict[str, tuple[Call, Call]]:
    """Our call and the peer's, which give the same number. Both alignments end with a CIGAR."""
    query, target = reads()
    x, y = np.random.default_rng(2).standard_normal((2, 100)).cumsum(axis=1)
    matrix = parasail.matrix_create("ACGT", 2, -3)

    def by_parasail(name: str) -> Call:
        align = getattr(parasail, name)

        def call() -> float:
            result = align(query, target, 7, 2, matrix)
            return float(result.score) if result.cigar.decode else math.nan

        return call

    found: dict[str, tuple[Call, Call]] = {}
    for kind in ("scan", "striped"):
        found[f"global, parasail.nw_trace_{kind}_16"] = (
            lambda: wavetile.align(query, target).score,
            by_parasail(f"nw_trace_{kind}_16"),
        )
        found[f"local, parasail.sw_trace_{kind}_16"] = (
            lambda: wavetile.align(query, target, mode="local").score,
            by_parasail(f"sw_trace_{kind}_16"),
        )
    found["dtw, dtaidistance's distance_fast"] = (
        lambda: math.sqrt(wavetile.dtw(x, y).value),
        lambda: dtw.distance_fast(x, y),
    )
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=50, help="the best of so many counts (default: 50)")
    runs = parser.parse_args().runs

    print("| Call and peer | wavetile, µs | Peer, µs |\n| --- | ---: | ---: |")
    for name, calls in jobs().items():
        ours, theirs = (call() for call in calls)
        if not math.isclose(ours, theirs):
            sys.exit(f"{name}: wavetile gives {ours}, and the peer {theirs}")
        # The two take turns, so that a busy spell of the machine falls on both.
        seconds = [[timeit.timeit(call, number=CALLS_IN_A_RUN) for call in calls] for _ in range(runs)]
        ours, theirs = np.min(seconds, axis=0) / CALLS_IN_A_RUN * 1e6
        print(f"| {name} | {ours:.1f} | {theirs:.1f} |")


if __name__ == "__main__":
    main()
