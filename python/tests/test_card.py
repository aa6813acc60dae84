"""PyTorch and CuPy on a real GPU. Each is skipped without one. This file needs no pytest:

python python/tests/test_card.py
"""

import importlib
import unittest
from typing import Any

import numpy as np

import wavetile
from problems import MATRIX, PROBLEMS, X, Y, assert_same

# Passes over so many elements keep a stream busy.
BALLAST = 1 << 26


def on_a_card(name: str) -> Any:
    """The library, if it is installed and both it and wavetile have a GPU."""
    try:
        library = importlib.import_module(name)
        wavetile.Solver("gpu")
        if library.cuda.is_available():
            return library
    except (ImportError, RuntimeError) as error:
        raise unittest.SkipTest(str(error)) from None
    raise unittest.SkipTest(f"{name} has no GPU")


class Shared:
    """The tests of either library."""

    library: Any

    def upload(self, values: np.ndarray) -> Any:
        raise NotImplementedError

    def download(self, array: Any) -> np.ndarray:
        """It refuses an array that is not the library's, or not on the GPU."""
        raise NotImplementedError

    def new_stream(self) -> Any:
        """A context in which the current stream is one that keeps no order with the default one."""
        raise NotImplementedError

    def test_every_problem(self) -> None:
        for solve in PROBLEMS.values():
            assert_same(solve(self.upload), solve(np.asarray), self.download)
            with self.new_stream():
                assert_same(solve(self.upload), solve(np.asarray), self.download)

    def test_types_and_layouts(self) -> None:
        for dtype in ("float16", "float32", "int32", "uint8", "bool"):
            values = (MATRIX * 3 // 1).astype(dtype)
            for solve in (wavetile.path, wavetile.integral, wavetile.fill):
                found = solve(self.upload(values).T[1::2, 3:], nodata=3, table=True)
                assert_same(found, solve(values.T[1::2, 3:], nodata=3, table=True), self.download)

    def test_zero_strides_and_a_partner_on_the_host(self) -> None:
        level = self.library.broadcast_to(self.upload(X[:1]), (30,))
        expected = wavetile.dtw(Y, np.full(30, X[0]), table=True)
        assert_same(wavetile.dtw(Y, level, table=True), expected, self.download)

    def test_work_queued_before_and_after(self) -> None:
        with self.new_stream():
            cost, ballast = self.upload(MATRIX), self.upload(np.zeros(BALLAST))
            for step in range(1, 4):
                for _ in range(20):
                    ballast += 1
                cost *= 2
                table = wavetile.path(cost, table=True).table + 1
                assert_same(table, wavetile.path(MATRIX * 2**step, table=True).table + 1, self.download)


class TestTorch(Shared, unittest.TestCase):
    def setUp(self) -> None:
        self.library = on_a_card("torch")

    def upload(self, values: np.ndarray) -> Any:
        return self.library.tensor(values, device="cuda")

    def download(self, array: Any) -> np.ndarray:
        assert array.is_cuda
        return np.asarray(array.cpu())

    def new_stream(self) -> Any:
        return self.library.cuda.stream(self.library.cuda.Stream())

    def test_bfloat16_that_requires_grad(self) -> None:
        cost = self.upload(MATRIX).bfloat16().requires_grad_()
        expected = wavetile.path(self.download(cost.detach().float()), table=True)
        assert_same(wavetile.path(cost, table=True), expected, self.download)

    def test_beside_cupy_on_another_stream(self) -> None:
        cupy = on_a_card("cupy")
        with self.new_stream(), cupy.cuda.Stream(non_blocking=True):
            x, y = self.upload(X), cupy.asarray(Y)
            assert (
                wavetile.dtw(x * 2, y * 2).value
                == wavetile.dtw(y * 2, x * 2).value
                == wavetile.dtw(X * 2, Y * 2).value
            )


class TestCuPy(Shared, unittest.TestCase):
    def setUp(self) -> None:
        self.library = on_a_card("cupy")

    def upload(self, values: np.ndarray) -> Any:
        return self.library.asarray(values)

    def download(self, array: Any) -> np.ndarray:
        return np.asarray(array.get())

    def new_stream(self) -> Any:
        return self.library.cuda.Stream(non_blocking=True)

    def test_negative_strides_on_the_thread_s_default_stream(self) -> None:
        with self.library.cuda.Stream.ptds:
            found = wavetile.path((self.upload(MATRIX) * 2)[::-1, ::-1], table=True)
            assert_same(found, wavetile.path((MATRIX * 2)[::-1, ::-1], table=True), self.download)


if __name__ == "__main__":
    unittest.main()
