"""Arrays on the host, of every layout, type and library."""

import array
from typing import Any

import numpy as np
import pandas
import pytest

import wavetile
from problems import BATCH, HOLES, LENGTHS, MATRIX, PROBLEMS, Convert, X, Y, assert_same


def unaligned(values: np.ndarray) -> np.ndarray:
    return np.frombuffer(b"?" + values.tobytes(), values.dtype, offset=1).reshape(values.shape)


def in_records(values: np.ndarray) -> np.ndarray:
    records = np.zeros(values.shape, [("value", values.dtype), ("flag", "u1")])
    records["value"] = values
    return records["value"]


class OnlyDLPack:
    def __init__(self, values: np.ndarray) -> None:
        self.__dlpack__ = values.__dlpack__

    def __dlpack_device__(self) -> tuple[int, int]:
        return (1, 0)


FORMS: dict[str, Convert] = {
    "by columns": np.asfortranarray,
    "backwards": lambda values: np.flip(np.flip(values).copy()),
    "every other": lambda values: np.repeat(values, 2, axis=-1)[..., ::2],
    "big-endian": lambda values: values.astype(values.dtype.newbyteorder(">")),
    "unaligned and read-only": unaligned,
    "a field of records": in_records,
    "lists": lambda values: values.tolist(),
    "a buffer": lambda values: values.data,
    "DLPack": OnlyDLPack,
    "nothing masked": np.ma.masked_array,
    "pandas": lambda values: (pandas.Series, pandas.DataFrame, np.asarray)[values.ndim - 1](values),
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("problem", PROBLEMS)
def test_any_form_gives_the_same_answer(problem: str, form: str) -> None:
    assert_same(PROBLEMS[problem](FORMS[form]), PROBLEMS[problem](np.asarray))


def test_zero_strides() -> None:
    repeated = np.broadcast_to(X, (20, len(X)))
    assert_same(wavetile.path(repeated, table=True), wavetile.path(repeated.copy(), table=True))


@pytest.mark.parametrize(
    ("given", "computed", "summed"),
    [
        ("f2", "f4", "f8"),
        ("f4", "f4", "f8"),
        ("f8", "f8", "f8"),
        ("?", "f8", "i8"),
        ("i1", "f8", "i8"),
        ("u8", "f8", "i8"),
    ],
)
def test_types(given: str, computed: str, summed: str) -> None:
    values = (MATRIX * 3).astype(given)
    assert_same(wavetile.path(values, table=True), wavetile.path(values.astype(computed), table=True))
    assert wavetile.path(values, table=True).table.dtype == computed
    assert wavetile.integral(values).table.dtype == summed
    assert_same(wavetile.fill(values).table, wavetile.fill(values.astype(float)).table.astype(given))


def test_a_batch_gives_each_matrix_its_own_answer() -> None:
    costs = BATCH.copy()
    costs[1, 3] = np.inf
    batch: Any = wavetile.path(costs, lengths=np.array(LENGTHS), subsequence=True, path=True, table=True)
    for index, (rows, columns) in enumerate(LENGTHS):
        alone = wavetile.path(costs[index, :rows, :columns], subsequence=True, path=True, table=True)
        ends = (-1, -1) if index == 1 else (alone.start, alone.end)
        assert (batch.value[index], batch.start[index], batch.end[index]) == (alone.value, *ends)
        assert_same([batch.path[index], batch.table[index, :rows, :columns]], [alone.path, alone.table])


def test_precision() -> None:
    narrow = X.astype(np.float32)
    assert wavetile.dtw(narrow, Y, table=True).table.dtype == np.float64
    assert wavetile.dtw(narrow, narrow, table=True, precision="f64").table.dtype == np.float64
    assert wavetile.dtw(array.array("f", X), narrow, table=True).table.dtype == np.float32


def test_a_seed_takes_the_type_of_the_mask() -> None:
    table = wavetile.reconstruct([[1.0, 0.0, 0.0, 0.0]], np.array([[True, True, False, True]])).table
    assert_same(table, np.array([[True, True, False, False]]))


@pytest.mark.parametrize("name", ["path", "integral", "fill", "eikonal"])
def test_masked_arrays_keep_their_mask(name: str) -> None:
    options: dict[str, Any] = {"table": True, **({"source": (3, 4)} if name == "eikonal" else {})}
    solve, masked = getattr(wavetile, name), np.ma.masked_array(MATRIX, HOLES, fill_value=-9999)
    table = solve(masked, **options).table
    assert_same(table.data, solve(MATRIX, nodata=HOLES, **options).table)
    assert_same(table.mask, HOLES)
    assert table.fill_value == -9999
    assert not np.shares_memory(table.mask, masked.mask)


@pytest.mark.parametrize(
    ("nodata", "total"),
    [(None, 14), (2, 12), (np.float64(4), 10), (-9999, 14), (np.eye(1, 5, dtype=bool), 13)],
)
def test_nodata_adds_to_the_mask(nodata: Any, total: int) -> None:
    image = np.ma.masked_array([[1, 2, 4, 7, 100]], np.eye(1, 5, 4, bool), np.uint8)
    assert wavetile.integral(image, nodata=nodata).total == total


def test_nan_as_nodata() -> None:
    assert wavetile.integral([[1, np.nan, 2]], nodata=np.nan).total == 3


def test_data_frames_keep_their_labels_and_match_by_them() -> None:
    frame = pandas.DataFrame({"a": [1.0, 2.0], "b": [5.0, 9.0]}, index=["p", "q"])
    assert wavetile.integral(frame).table.loc["q", "b"] == 17
    assert wavetile.dtw(frame.astype("Float64"), frame[["b", "a"]]).value == 0


@pytest.mark.parametrize("problem", PROBLEMS)
@pytest.mark.parametrize(("library", "maker"), [("torch", "tensor"), ("jax.numpy", "asarray")])
def test_results_are_of_the_same_library(library: str, maker: str, problem: str) -> None:
    make = getattr(pytest.importorskip(library), maker)
    if library == "jax.numpy":
        pytest.importorskip("jax").config.update("jax_enable_x64", True)

    def to_numpy(result: Any) -> np.ndarray:
        assert type(result) is type(make(X))
        return np.asarray(result)

    assert_same(PROBLEMS[problem](make), PROBLEMS[problem](np.asarray), to_numpy)


def test_jax_wraps_no_sum() -> None:
    jax = pytest.importorskip("jax")
    jax.config.update("jax_enable_x64", False)
    assert wavetile.integral(jax.numpy.full((2, 2), 2**28)).table[1, 1] == 2**30
    with pytest.raises(ValueError, match="jax_enable_x64"):
        wavetile.integral(jax.numpy.full((2, 2), 2**30))
