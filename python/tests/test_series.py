"""Series and sets of them: layouts, headings, letters, and steps that admit no path."""

import math
import tracemalloc
from typing import Any

import numpy as np
import pandas
import pytest

import wavetile
from problems import assert_same
from support import random

RAGGED = [random(steps, 3) for steps in (7, 8, 20, 6, 13)]
OTHERS = [random(steps, 3, seed=1) for steps in (9, 12, 10)]
WARPING: dict[str, Any] = {"rule": "sum((x - y)^2) + min(n, w, nw)", "border": "if(i == j, 0, inf)"}


def padded(series: list[np.ndarray]) -> np.ndarray:
    longest = max(map(len, series))
    return np.stack(
        [np.pad(one, [(0, longest - len(one)), (0, 0)], constant_values=np.nan) for one in series]
    )


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("dtw", {}),
        ("dtw", {"cost": "cosine", "steps": "symmetric2", "window": "25%", "z_normalize": True}),
        ("frechet", {}),
        ("frechet", {"cost": "manhattan", "z_normalize": True}),
    ],
)
def test_a_set_in_any_form_gives_each_pair_its_own_value(name: str, options: dict[str, Any]) -> None:
    solve = getattr(wavetile, name)
    expected = np.array([[solve(x, y, **options).value for y in OTHERS] for x in RAGGED])
    for x, y, time_axis in [
        (RAGGED, tuple(OTHERS), None),
        (padded(RAGGED), OTHERS, 0),
        ([one.T for one in RAGGED], padded(OTHERS).transpose(0, 2, 1).copy(), 1),
    ]:
        assert_same(solve(x, y, all_pairs=True, table=True, time_axis=time_axis, **options).table, expected)


def test_the_nearest_others_of_one_set() -> None:
    distances = wavetile.dtw(RAGGED, RAGGED, all_pairs=True, table=True).table
    assert_same(wavetile.dtw(RAGGED, all_pairs=True, table=True).table, distances)
    others = distances.argsort(axis=1)[:, 1:]
    assert_same(wavetile.dtw(RAGGED, all_pairs=True).nearest, others[:, 0])
    for top in (1, 3, 99):
        found = wavetile.dtw(RAGGED, all_pairs=True, top=top)
        assert_same(found.nearest, others[:, :top])
        assert_same(found.value, np.take_along_axis(distances, others[:, :top], axis=1))


def test_a_list_is_not_padded_to_its_longest() -> None:
    series = [np.zeros(100_000), *np.ones((200, 3))]
    tracemalloc.start()
    found = wavetile.dtw([[0.0]], series, all_pairs=True)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (found.nearest[0], found.columns) == (0, 201)
    assert peak < series[0].nbytes


def test_a_pair_with_time_along_the_columns() -> None:
    x, y = RAGGED[0], OTHERS[0]
    expected = wavetile.dtw(x, y, table=True)
    assert_same(wavetile.dtw(x.T, y.T, time_axis=1, table=True), expected)
    assert (expected.rows, expected.columns, expected.channels) == (7, 9, 3)
    typed = wavetile.solve(**WARPING, rows={"x": x.T}, columns={"y": y.T}, time_axis=1, table=True)
    np.testing.assert_allclose(typed.table, expected.table)


def test_matches() -> None:
    beat = np.array([0, 1, 9, -3, 0.0])
    recording = np.concatenate([np.full(9, 4), beat + 0.5, np.full(6, 4), beat, np.full(3, 4)])
    route = wavetile.dtw(beat, recording, steps="monotonic", subsequence=True, top=2, path=True)
    assert route.matches is not None
    found = [(match.start, match.end, match.value, match.normalized) for match in route.matches]
    assert found == [(20, 24, 0, 0), (9, 13, 1.25, 0.25)]
    assert route.matches[1].path.tolist() == [[row, 9 + row] for row in range(5)]
    assert wavetile.dtw(beat, recording, subsequence=True).matches is None


def test_each_matrix_of_a_batch_is_normalized_by_its_own_size() -> None:
    costs, lengths = np.ones((2, 4, 6)), [(4, 6), (2, 3)]
    assert_same(wavetile.path(costs, steps="symmetric2", lengths=lengths).normalized, np.array([0.9, 0.8]))
    assert wavetile.path(costs, lengths=lengths).normalized is None


def test_steps_that_admit_no_path_say_why_at_the_caller_s_line() -> None:
    with pytest.warns(wavetile.NoPathWarning, match="monotonic") as seen:
        route = wavetile.dtw([1, 2], [1, 2, 3], steps="monotonic", path=True)
    assert (route.value, route.path, seen[0].filename) == (math.inf, None, __file__)
    with pytest.warns(wavetile.NoPathWarning, match="^matrix 1: .*monotonic"):
        batch = wavetile.path(np.ones((2, 3, 3)), steps="monotonic", lengths=[(3, 3), (2, 3)])
    assert_same([batch.value, batch.normalized], [np.array([3, math.inf]), np.array([1, math.inf])])
    with pytest.warns(wavetile.NoPathWarning, match="series 1 has no path to its neighbour 0: monotonic"):
        wavetile.dtw([[1, 2, 3], [1]], [[1, 2]], steps="monotonic", all_pairs=True)


def test_a_forbidden_cell_is_no_fault_of_the_steps(recwarn: pytest.WarningsRecorder) -> None:
    assert wavetile.path([[1], [math.inf]], steps="monotonic").value == math.inf
    assert not recwarn


def test_headings_tell_latitude_from_longitude() -> None:
    here, there = np.array([[48.0, 2.0], [49.0, 3.0]]), np.array([[52.0, 13.0], [51.0, 11.0]])
    x, y = (
        pandas.DataFrame(here[:, ::-1], columns=["Lon", "Lat"]),
        pandas.DataFrame(there, columns=["decimalLatitude", "GPS_LNG (°)"]),
    )
    metres = wavetile.frechet(here, there, cost="haversine").value
    assert wavetile.frechet(x, y, cost="haversine").value == metres
    assert wavetile.frechet(x, there, cost="haversine").value == metres
    assert (
        wavetile.frechet([x, y, x[::-1]], cost="haversine", all_pairs=True, table=True).table[0, 1] == metres
    )
    assert wavetile.dtw(x, x[["Lat", "Lon"]], cost="squared").value == 0
    assert wavetile.dtw(y.set_axis(["lat_speed", "lon_speed"], axis=1), there).value == 0
    with pytest.raises(ValueError, match=r'^y has columns of latitude and longitude: give cost="haversine"'):
        wavetile.dtw(here, y)
    with pytest.raises(ValueError, match=r"^x\[1\] has columns of latitude"):
        wavetile.frechet([here, y], all_pairs=True)
    with pytest.raises(ValueError, match=r"x has the columns \['Lon', 'Lat', 'height'\]"):
        wavetile.dtw(x.assign(height=0), y, cost="haversine")


def test_data_frames_match_their_channels_in_sets_and_rules() -> None:
    frame = pandas.DataFrame(RAGGED[0], columns=["a", "b", "c"])
    turned = frame[["b", "c", "a"]]
    assert wavetile.dtw([frame, turned], all_pairs=True).value.tolist() == [0, 0]
    assert wavetile.solve(**WARPING, rows={"x": frame}, columns={"y": turned}).value == 0
    assert (
        wavetile.solve(**WARPING, rows={"x": [frame]}, columns={"y": [turned]}, all_pairs=True).value[0] == 0
    )


def test_a_rule_on_sets_gives_what_it_gives_for_each_pair() -> None:
    options = {**WARPING, "window": "10%"}
    expected = [
        [wavetile.solve(**options, rows={"x": x}, columns={"y": y}).value for y in OTHERS] for x in RAGGED
    ]
    found = wavetile.solve(**options, rows={"x": RAGGED}, columns={"y": OTHERS}, all_pairs=True, table=True)
    assert (
        found.table.tolist()
        == expected
        != wavetile.dtw(RAGGED, OTHERS, all_pairs=True, table=True).table.tolist()
    )


def test_a_string_is_its_code_points() -> None:
    table = wavetile.solve("a * (b == 'é')", rows={"a": "aé𝄞"}, columns={"b": "é"}, table=True).table
    assert table[:, 0].tolist() == [0x61, 0xE9, 0x1D11E]


@pytest.mark.parametrize("gather", [list, np.array, pandas.Series])
def test_a_set_of_strings(gather: Any) -> None:
    words: dict[str, Any] = {
        "rows": {"a": gather(["kitten", "sit", "sitting"])},
        "columns": {"b": gather(["mitten", "sing"])},
    }
    found = wavetile.solve("if(a == b, nw + 1, max(n, w))", **words, all_pairs=True)
    assert (found.nearest.tolist(), found.value.tolist()) == ([0, 0, 0], [5, 2, 4])


def test_the_best_cell_and_its_path() -> None:
    local = "max(0, nw + if(a == b, 2, -3), n - 5, w - 5)"
    found = wavetile.solve(local, rows={"a": "TTGATCC"}, columns={"b": "AGATAA"}, best="max", path=True)
    assert (found.value, found.row, found.column) == (6, 4, 3)
    assert found.path.tolist() == [[2, 1], [3, 2], [4, 3]]


def test_the_cells_outside_a_window() -> None:
    table = wavetile.solve("1", shape=(3, 3), window=0, outside=7, table=True).table
    assert_same(table, 7 - 6 * np.eye(3))
