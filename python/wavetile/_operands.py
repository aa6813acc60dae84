"""An array that a caller has given, and the type in which to compute on it."""

import math
import numbers
from collections.abc import Collection

import numpy as np

from ._libraries import NUMPY, is_data_frame, library_of
from ._types import BOOL, FLOAT32, FLOAT64, Array, Dtype, Precision

PIXELS = frozenset(map(np.dtype, ("i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f4", "f8")))
NARROW_FLOATS = frozenset({np.dtype(np.float16), FLOAT32})
WIDER_PIXELS: dict[Dtype, Dtype] = {BOOL: np.dtype(np.uint8), np.dtype(np.float16): FLOAT32}
PRECISIONS: dict[str, Dtype] = {"f32": FLOAT32, "f64": FLOAT64}


class Operand:
    """An array with data in every cell. `name` is the parameter's, and `axes` are the numbers that it may have."""

    __slots__ = ("array", "dtype", "given", "library", "name", "shape")

    array: Array
    dtype: Dtype

    def __init__(self, name: str, given: Array, *axes: int) -> None:
        self.name, self.given = name, given
        if type(given) is np.ndarray and given.dtype in PIXELS:
            self.library, self.array, self.dtype, self.shape = NUMPY, given, given.dtype, given.shape
        else:
            self._adopt()
        if len(self.shape) not in axes:
            wanted = "1 axis" if axes == (1,) else f"{' or '.join(map(str, axes))} axes"
            raise ValueError(f"{name} must have {wanted}, and its shape is {self.shape}")

    def _adopt(self) -> None:
        try:
            self.library = library_of(self.given)
            self.array, self.dtype, self.shape = self.library.adopt(self.given)
        except (TypeError, ValueError) as error:
            kind = TypeError if isinstance(error, TypeError) else ValueError
            raise kind(f"{self.name} is no array of numbers: {error}") from error
        if self.dtype.kind not in "biuf":
            raise TypeError(f"{self.name} must hold real numbers, and its type is {self.dtype}")
        if isinstance(self.given, np.ma.MaskedArray) and np.ma.is_masked(self.given):
            self._take_mask(np.ma.getmaskarray(self.given))

    def _take_mask(self, mask: np.ndarray) -> None:
        raise ValueError(
            f"{self.name} is masked at {_first(mask)}, and this problem needs data in every cell"
        )

    def as_type(self, dtype: Dtype) -> Array:
        """The array itself if it can be read as it is, and otherwise a copy."""
        array = self.array
        if self.dtype == dtype and (
            self.library.device is not None or (array.dtype.isnative and array.flags.aligned)
        ):
            return array
        try:
            return self.library.cast(array, dtype)
        except FloatingPointError:
            raise ValueError(f"{self.name} holds a number that is too large for {dtype}") from None

    def validate_fit(self, other: "Operand") -> None:
        """Refuses a number that the integers of `other` cannot hold."""
        if other.dtype.kind == "f" or np.can_cast(self.dtype, other.dtype):
            return
        differs = self.as_type(other.dtype) != self.array
        if differs.any():
            place = f" at {_first(differs)}" if isinstance(differs, np.ndarray) else ""
            raise ValueError(f"{self.name}{place} does not fit {other.dtype}, the type of {other.name}")

    def dress(self, table: Array) -> Array:
        """Gives a table of the array's shape its mask, or its labels. A stack of such tables gets the mask for each."""
        given = self.given
        if not isinstance(table, np.ndarray):
            return table
        if isinstance(given, np.ma.MaskedArray):
            fill_value = given.fill_value if given.dtype == table.dtype else None
            mask = np.ma.getmask(given)
            mask = mask if mask is np.ma.nomask else np.broadcast_to(mask, table.shape).copy()
            return np.ma.MaskedArray(table, mask, fill_value=fill_value)
        has_labels = is_data_frame(given) and table.shape == self.shape
        return type(given)(table, given.index, given.columns, copy=False) if has_labels else table


class Raster(Operand):
    """One that may lack data: where it is masked, and where `nodata` says. That is a number, or an array of bools."""

    __slots__ = ("mask",)

    def __init__(self, name: str, given: Array, nodata: Array, *axes: int) -> None:
        self.mask: Operand | None = None
        super().__init__(name, given, *axes)
        if nodata is None:
            return
        mask = Operand(
            "nodata", self._cells_of(nodata) if isinstance(nodata, numbers.Real) else nodata, *axes
        )
        if mask.dtype != BOOL:
            raise TypeError(f"nodata must be a number or an array of bools, and its type is {mask.dtype}")
        if mask.shape != self.shape:
            raise ValueError(f"nodata has the shape {mask.shape}, and {name} {self.shape}")
        self.mask = mask if self.mask is None else Operand("nodata", self.mask.array | mask.array, *axes)

    def _take_mask(self, mask: np.ndarray) -> None:
        self.mask = Operand("nodata", mask, mask.ndim)

    def _cells_of(self, marker: numbers.Real) -> Array:
        # A number of Python's own is compared in the array's type, where PyTorch would wrap one that is out of range.
        number = int(marker) if isinstance(marker, numbers.Integral) else float(marker)
        is_in_range = (
            self.dtype.kind not in "iu" or np.iinfo(self.dtype).min <= number <= np.iinfo(self.dtype).max
        )
        return self.array == number if is_in_range and not math.isnan(number) else self.array != self.array


def real_type(precision: Precision, operands: Collection[Operand]) -> Dtype:
    """By default float32 if there are arrays and all hold floats of 32 bits or fewer, and otherwise float64."""
    if precision is None:
        for operand in operands:
            if operand.dtype not in NARROW_FLOATS:
                return FLOAT64
        return FLOAT32 if operands else FLOAT64
    if precision not in PRECISIONS:
        raise ValueError(f"precision cannot be {precision!r}: the choices are f64, f32")
    return PRECISIONS[precision]


def pixel_type(operand: Operand) -> Dtype:
    """The array's own type or, for bools and half floats, the least that holds them."""
    return WIDER_PIXELS.get(operand.dtype, operand.dtype)


def as_lists(indices: Array) -> object:
    """Indices as Python's own numbers, if they are in an array of any library."""
    return indices.tolist() if hasattr(indices, "tolist") else indices


def _first(cells: np.ndarray) -> str:
    return str([int(index) for index in np.unravel_index(cells.argmax(), cells.shape)])
