"""Runs checks of the Python package on seeded random cases, and prints those that fail."""

import argparse
import warnings
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

import wavetile

Options = dict[str, Any]
Comparisons = Iterator[tuple[str, Any, Any]]
"""What is compared, our answer and the expected one."""
Check = Callable[[wavetile.Solver, np.random.Generator, Options], Comparisons]
"""It notes what it has drawn in the options."""


def difference(ours: Any, expected: Any) -> str | None:  # noqa: ANN401
    if ours is None or expected is None:
        return None if ours is expected else f"{ours}, not {expected}"
    if np.shape(ours) != np.shape(expected):
        return f"the shape {np.shape(ours)}, not {np.shape(expected)}"
    ours, expected = np.atleast_1d(ours, expected)
    for place in np.argwhere(~np.isclose(ours, expected, rtol=1e-9, atol=1e-9)).tolist():
        return f"{ours[*place]}, not {expected[*place]}, at {place}"
    return None


def fault(comparisons: Comparisons) -> str | None:
    try:
        return next((f"{what}: {how}" for what, *both in comparisons if (how := difference(*both))), None)
    except (ValueError, RuntimeError) as error:
        return repr(error)


def main(description: str, *functions: Check) -> int:
    checks = {check.__name__: check for check in functions}
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("checks", nargs="*", metavar="CHECK", help=f"{', '.join(checks)} (default: all)")
    parser.add_argument("--count", type=int, default=200, help="how many cases for each check")
    parser.add_argument("--seed", type=int, default=0, help="the seed of the first case")
    parser.add_argument("--backend", choices=["cpu", "gpu", "reference"], default="cpu")
    args = parser.parse_args()
    if unknown := [name for name in args.checks if name not in checks]:
        parser.error(f"there is no check {unknown[0]}; choose from {', '.join(checks)}")
    warnings.simplefilter("ignore", wavetile.NoPathWarning)
    solver, all_right = wavetile.Solver(args.backend), True
    for name in args.checks or checks:
        right = 0
        for seed in range(args.seed, args.seed + args.count):
            case: Options = {}
            if found := fault(checks[name](solver, np.random.default_rng(seed), case)):
                print(f"{name}, seed {seed}: {found}\n  {case}")
            right += not found
        print(f"{name}: {right} of {args.count} cases are right", flush=True)
        all_right &= right == args.count
    return int(not all_right)
