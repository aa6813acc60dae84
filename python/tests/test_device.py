"""Arrays on a GPU. `scripts/emulate` provides one."""

import contextlib
import multiprocessing
import sys
import weakref
from types import SimpleNamespace
from typing import Any

import numpy as np
import pytest

import wavetile
from device import NAMESPACE, DeviceArray, driver, tensor_in
from problems import MATRIX, PROBLEMS, Convert, X, Y, assert_same
from support import random_dna


@pytest.fixture(autouse=True, scope="module")
def gpu() -> wavetile.Solver:
    try:
        return wavetile.Solver("gpu")
    except RuntimeError as error:
        pytest.skip(str(error))


def narrow(values: np.ndarray) -> np.ndarray:
    return values if values.dtype == bool else values.astype(np.float32)


FORMS: dict[str, Convert] = {
    "float64": np.asarray,
    "float32 by columns": lambda values: np.asfortranarray(narrow(values)),
    "backwards": lambda values: np.flip(np.flip(values).copy()),
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("problem", PROBLEMS)
def test_results_stay_on_the_device(problem: str, form: str) -> None:
    found = PROBLEMS[problem](lambda values: DeviceArray(FORMS[form](values)))
    assert_same(found, PROBLEMS[problem](FORMS[form]), DeviceArray.numpy)


@pytest.mark.parametrize("dtype", ["float16", "int16", "bool"])
@pytest.mark.parametrize("name", ["path", "integral", "fill"])
def test_other_types(name: str, dtype: str) -> None:
    solve, values = getattr(wavetile, name), (MATRIX * 3 // 1).astype(dtype)
    assert_same(solve(DeviceArray(values), table=True), solve(values, table=True), DeviceArray.numpy)


def test_zero_strides_and_a_partner_on_the_host() -> None:
    level = np.broadcast_to(0.5, 30)
    assert_same(
        wavetile.dtw(Y, DeviceArray(level), table=True), wavetile.dtw(Y, level, table=True), DeviceArray.numpy
    )


def test_negative_strides_as_older_cupy_gives_them() -> None:
    class Unsigned(DeviceArray):
        def __dlpack__(self, *, stream: int) -> object:
            capsule = super().__dlpack__(stream=stream)
            tensor_in(capsule, b"dltensor").contents.strides[0] = (2**64 - 8) // 8
            return capsule

    assert wavetile.dtw(Unsigned(X[::-1]), Y).value == wavetile.dtw(X[::-1], Y).value


def test_the_input_is_unchanged_and_let_go() -> None:
    dem = DeviceArray(MATRIX)
    wavetile.fill(dem)
    assert_same(dem, MATRIX, DeviceArray.numpy)
    assert set(dem.streams_told) == {1}
    watched = weakref.ref(dem)
    del dem
    assert watched() is None


def test_the_solve_follows_the_work_on_the_current_stream(monkeypatch: pytest.MonkeyPatch) -> None:
    stream = SimpleNamespace(ptr=driver().stream.value)
    cuda = SimpleNamespace(Device=contextlib.nullcontext, get_current_stream=lambda: stream)
    monkeypatch.setitem(
        sys.modules, "cupy", SimpleNamespace(ndarray=DeviceArray, cuda=cuda, **vars(NAMESPACE))
    )
    cost, ballast = DeviceArray(MATRIX), DeviceArray(np.zeros(1 << 22))
    assert wavetile.path(cost, table=True).table.numpy()[0, 0] == MATRIX[0, 0]
    for _ in range(100):
        ballast.queue_fill(0)
    cost.queue_fill(0)
    assert wavetile.path(cost).value == 0
    assert set(cost.streams_told) == {stream.ptr}


def test_host_arrays_and_sequences_on_the_gpu(gpu: wavetile.Solver) -> None:
    assert_same(gpu.dtw(X, Y, table=True), wavetile.dtw(X, Y, table=True))
    assert gpu.align("GATTACA", "GATCACA") == wavetile.align("GATTACA", "GATCACA")
    stats = gpu.take_stats()
    assert (stats.backend, stats.kernel_seconds is None) == ("gpu", False)


@pytest.mark.parametrize("device", [[0, 0], "all"])
def test_several_devices(device: Any) -> None:
    cards, pair = wavetile.Solver("gpu", device=device), (random_dna(1100, 1), random_dna(1000, 2))
    assert cards.align(*pair) == wavetile.Solver("cpu").align(*pair)
    assert device == "all" or cards.take_stats().device.count(",") == 1
    assert cards.path(DeviceArray(MATRIX)).value == wavetile.path(MATRIX).value


def test_refusals() -> None:
    with pytest.raises(ValueError, match="NaN at row 1, column 0"):
        wavetile.path(DeviceArray(np.array([[1, 2], [np.nan, 3]])), table=True)
    with pytest.raises(ValueError, match="empty"):
        wavetile.path(DeviceArray(np.ones((0, 1))), table=True)
    with pytest.raises(TypeError, match="cost is no array of numbers"):
        wavetile.path(DeviceArray(MATRIX * 1j))
    with pytest.raises(ValueError, match="GPU"):
        wavetile.Solver("cpu").path(DeviceArray(MATRIX))
    elsewhere = DeviceArray(Y)
    elsewhere.device = SimpleNamespace(id=1)
    with pytest.raises(ValueError, match="x is on GPU 0, and y on GPU 1"):
        wavetile.dtw(DeviceArray(X), elsewhere)


def test_dlpack_alone_gives_values_but_no_table(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.delattr(DeviceArray, "__array_namespace__")
    assert_same(wavetile.path(DeviceArray(MATRIX), path=True), wavetile.path(MATRIX, path=True))
    with pytest.raises(TypeError, match="a table on the GPU needs"):
        wavetile.path(DeviceArray(MATRIX), table=True)


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_child_leaves_the_gpu_alone(gpu: wavetile.Solver) -> None:
    cost: Any = DeviceArray(MATRIX)
    expected = wavetile.path(cost).value

    def in_child() -> None:
        for solver, given in ((gpu, MATRIX), (wavetile.Solver(), cost)):
            with pytest.raises(RuntimeError, match="a forked process cannot use the GPU"):
                solver.path(given)
        assert wavetile.path(MATRIX).value == expected

    child = multiprocessing.get_context("fork").Process(target=in_child, daemon=True)
    child.start()
    child.join(60)
    assert child.exitcode == 0
