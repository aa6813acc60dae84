#!/usr/bin/env python3
"""Checks the Python package's stencils against other programs, on seeded random matrices and volumes.

    check_stencils.py
    check_stencils.py boundaries --count 1 --seed 57 --backend reference

It needs our package, scikit-fmm, scikit-image, PyAMG and SciPy, in the versions of comparisons/requirements.txt.
"""

import functools
import importlib
import sys
from typing import Any

import numpy as np

import wavetile
from comparisons.checking import Comparisons, Options, main
from comparisons.stencils import fast_marching, reconstruction
from comparisons.warping import Draw, pick

SIDES = [("front", "back"), ("top", "bottom"), ("left", "right")]


def random_shape(draw: Draw, shortest: int) -> tuple[int, ...]:
    axes = pick(draw, 2, 3)
    return tuple(draw.integers(shortest, pick(draw, 8, 150 if axes == 2 else 26), axes).tolist())


def times(solver: wavetile.Solver, draw: Draw, case: Options) -> Comparisons:
    shape = case["shape"] = random_shape(draw, 2)
    speed = draw.uniform(0.2, 1, shape) * (draw.random(shape) > pick(draw, 0, 0.1))
    source, spacing = tuple(draw.integers(shape).tolist()), draw.choice([1, 0.5, 1.7], len(shape)).tolist()
    speed[tuple(slice(max(index - 1, 0), index + 2) for index in source)] = 1
    ours = solver.eikonal(speed, source, spacing=spacing, scheme="plain").table
    yield "the table", ours, fast_marching(speed, [source], spacing)


def levels(solver: wavetile.Solver, draw: Draw, case: Options) -> Comparisons:
    shape = case["shape"] = random_shape(draw, 2)
    mask, through_corners = draw.integers(0, 50, shape).astype(float), pick(draw, False, True)
    seed = mask * (draw.random(shape) < 0.01)
    connectivity: Any = 3 ** len(shape) - 1 if through_corners else 2 * len(shape)
    for sign, method in ((1, "dilation"), (-1, "erosion")):
        options: Options = {"method": method, "connectivity": connectivity}
        ours = solver.reconstruct(sign * seed, sign * mask, **options).table
        yield method, ours, reconstruction(sign * seed, sign * mask, method, through_corners)


def sweeps(solver: wavetile.Solver, draw: Draw, case: Options) -> Comparisons:
    shape = case["shape"] = random_shape(draw, 4)
    guess, rhs = draw.random((2, *(length - 2 for length in shape)))
    omega, count = pick(draw, 1.0, 1.6), pick(draw, 1, 2, 11)
    ours = solver.sor(np.pad(guess, 1), rhs=np.pad(rhs, 1), spacing=0.5, omega=omega, sweeps=count).table
    matrix = importlib.import_module("pyamg.gallery").poisson(guess.shape, format="csr")
    importlib.import_module("pyamg.relaxation.relaxation").sor(
        matrix, guess.ravel(), rhs.ravel() / 4, omega, count
    )
    yield "the table", ours, np.pad(guess, 1)


def boundaries(solver: wavetile.Solver, draw: Draw, case: Options) -> Comparisons:
    """With default options, the error must be within the tolerance of 1e-6."""
    sparse, shape = importlib.import_module("scipy.sparse"), random_shape(draw, 3)
    spacing = draw.choice(pick(draw, [1.0], [1, 0.5, 3]), len(shape)).tolist()
    is_insulated = draw.random((len(shape), 2)) < pick(draw, 0, 0.5, 0.9, 1)
    start, rhs = draw.random(shape), draw.random(shape) * pick(draw, 0, 1) - pick(draw, 0, 0.5)
    fixed = draw.random(shape) < pick(draw, 0, 0, 0.01, 0.3)
    fixed.flat[draw.integers(fixed.size, size=pick(draw, 1, 2))] = True
    neumann = np.array(SIDES[-len(shape) :])[is_insulated].tolist()
    case.update(shape=shape, spacing=spacing, neumann=neumann, fixed=int(fixed.sum()))
    ours = solver.sor(start, rhs=rhs, fixed=fixed, neumann=neumann, spacing=spacing)

    is_held, differences = fixed.copy(), []
    for axis, length in enumerate(shape):
        np.moveaxis(is_held, axis, 0)[np.array([0, -1])[~is_insulated[axis]]] = True
        difference = sparse.diags([-1.0, 2.0, -1.0], [-1, 0, 1], (length, length)).tolil()
        difference[0, 1] = difference[-1, -2] = -2
        differences.append(difference / spacing[axis] ** 2)
    matrix, is_free = functools.reduce(sparse.kronsum, differences[::-1]).tocsr(), ~is_held.ravel()
    exact = np.where(is_held, start, 0).ravel()
    known = (rhs.ravel() - matrix @ exact)[is_free]
    exact[is_free] = importlib.import_module("scipy.sparse.linalg").spsolve(
        matrix[is_free][:, is_free], known
    )
    scale = np.ptp(exact) if np.ptp(exact) > 1e-9 else abs(exact[0])
    yield "converged", ours.converged, True
    yield "the error in millionths", max(np.abs(ours.table.ravel() - exact).max() / scale * 1e6, 1), 1


if __name__ == "__main__":
    sys.exit(main(__doc__, times, levels, sweeps, boundaries))
