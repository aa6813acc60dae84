"""`path` and `dtw` under `soft`."""

from pathlib import Path
from typing import Any

import numpy as np
import pytest

import wavetile
from support import command_line, fields, random

COST, X, Y = random(6, 8), random(9, 2), random(13, 2)


def plain(cost: np.ndarray, gamma: float) -> tuple[float, np.ndarray]:
    """The value and the expected alignment, from the weights of the paths to each cell and from it."""

    def reaching(weights: np.ndarray) -> np.ndarray:
        sums = np.zeros(np.add(weights.shape, 1))
        sums[0, 0] = 1
        for (i, j), weight in np.ndenumerate(weights):
            sums[i + 1, j + 1] = weight * (sums[i, j] + sums[i, j + 1] + sums[i + 1, j])
        return sums[1:, 1:]

    weights = np.exp(-cost / gamma)
    before, after = reaching(weights), np.flip(reaching(np.flip(weights)))
    return -gamma * np.log(before[-1, -1]), before * after / np.where(weights > 0, weights, 1) / before[
        -1, -1
    ]


def assert_solves(route: wavetile.Route, cost: np.ndarray, gamma: float) -> None:
    value, table = plain(cost, gamma)
    assert (route.rows, route.columns, route.value) == (*cost.shape, pytest.approx(value, rel=1e-10))
    np.testing.assert_allclose(np.asarray(route.table), table, atol=1e-10, strict=True)


def test_a_matrix_with_forbidden_cells() -> None:
    assert_solves(wavetile.path(COST, soft=0.5, table=True), COST, 0.5)
    holes = np.tri(6, 8, -2, bool) | ~np.tri(6, 8, 3, bool)
    for cost, options in (
        (COST, {"window": 1}),
        (COST, {"nodata": holes}),
        (np.ma.array(COST, mask=holes), {}),
    ):
        route = wavetile.path(cost, soft=2, table=True, **options)
        assert_solves(route, np.where(holes, np.inf, COST), 2)
    assert wavetile.path([[1, np.inf]], soft=1).value == np.inf


def test_series() -> None:
    cost = np.square(X[:, None] - Y).sum(2)
    assert_solves(wavetile.dtw(X, Y, soft=0.5, table=True), cost, 0.5)
    assert_solves(wavetile.dtw(X.T, Y.T, soft=0.5, table=True, time_axis=1, cost="squared"), cost, 0.5)
    assert_solves(wavetile.dtw(list(X[:, 0]), Y[:, 0], soft=1, table=True), np.square(X[:, :1] - Y[:, 0]), 1)
    assert wavetile.dtw(X, Y, soft=1).table is None


def test_a_ragged_batch() -> None:
    costs, lengths = np.full((3, 6, 8), np.nan, np.float32), [(6, 8), (1, 3), (5, 2)]
    values, tables = np.zeros(3, np.float32), np.zeros_like(costs)
    for item, (rows, columns) in enumerate(lengths):
        costs[item, :rows, :columns] = COST[:rows, :columns]
        values[item], tables[item, :rows, :columns] = plain(COST[:rows, :columns], 0.5)
    found = wavetile.path(costs, soft=0.5, lengths=lengths, table=True)
    np.testing.assert_allclose(found.value, values, atol=1e-5, strict=True)
    np.testing.assert_allclose(found.table, tables, atol=1e-5, strict=True)


def test_the_command_line_agrees(tmp_path: Path) -> None:
    np.save(tmp_path / "x.npy", X)
    np.save(tmp_path / "y.npy", Y)
    [expected] = command_line("dtw", tmp_path / "x.npy", tmp_path / "y.npy", soft=0.1, window=2)
    found = fields(wavetile.dtw(X, Y, soft=0.1, window=2))
    assert {name: found[name] for name in expected} == pytest.approx(expected, rel=1e-10)


@pytest.mark.parametrize(
    ("name", "arrays", "options", "message"),
    [
        ("path", [COST], {"soft": 0}, "gamma is 0"),
        ("path", [COST], {"steps": "monotonic"}, "steps='monotonic'"),
        ("path", [COST], {"path": True}, "path=True"),
        ("path", [COST], {"subsequence": True}, "subsequence=True"),
        ("path", [[[1, 2], [np.nan, 3]]], {}, "row 1, column 0"),
        ("path", [[[1, -np.inf]]], {}, "row 0, column 1"),
        ("path", [[[1e300, 1e300]]], {"soft": 1e-20}, "the soft value overflows"),
        ("path", [np.ones((2, 3, 3))], {"lengths": [(3, 3), (4, 1)]}, "matrix 1: its lengths are 4 x 1"),
        ("dtw", [X, Y], {"cost": "cosine"}, "cost='cosine'"),
        ("dtw", [X, Y], {"z_normalize": True}, "z_normalize=True"),
        ("dtw", [X, Y], {"all_pairs": True}, "all_pairs=True"),
        ("dtw", [X, Y[:, 0]], {}, "channels"),
        ("dtw", [[1, 2], [3, np.inf]], {}, "the second series"),
    ],
)
def test_refusals(name: str, arrays: list[Any], options: dict[str, Any], message: str) -> None:
    with pytest.raises(ValueError, match=message):
        getattr(wavetile, name)(*arrays, **{"soft": 1, **options})
