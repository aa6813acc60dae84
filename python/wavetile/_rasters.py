"""`integral`, and the stencils."""

import warnings
from collections.abc import Sequence
from typing import Literal, TypeAlias

import numpy as np

from . import _native
from ._call import Fields, HasEngine
from ._grid_call import GridCall, solve_raster
from ._operands import Operand, Raster, as_lists, pixel_type, real_type
from ._results import ConvergenceWarning, Relaxed, Settled, Sums
from ._types import BOOL, FLOAT32, Array, Precision, Progress

Side: TypeAlias = Literal["front", "back", "top", "bottom", "left", "right"]
SIDES: tuple[Side, ...] = ("front", "back", "top", "bottom", "left", "right")


class RasterMethods(HasEngine):
    def integral(
        self, image: Array, *, nodata: float | Array = None, table: bool = True, progress: Progress = False
    ) -> Sums:
        """Sums each rectangle from the image's first cell: integers exactly as int64, and floats as float64.

        >>> wavetile.integral([[1, 2], [3, 4]]).table.tolist()
        [[1, 3], [4, 10]]

        Args:
            nodata: The number that adds nothing, or an array that is True there. A masked cell adds nothing too.
            table: False gives only the total.
        """
        raster = Raster("image", image, nodata, 2)
        return Sums(
            **solve_raster(self, progress, _native.integral, raster, pixel_type(raster), {"table": table})
        )

    def sor(
        self,
        u0: Array,
        *,
        rhs: Array = None,
        fixed: Array = None,
        neumann: Side | Literal["all"] | Sequence[Side] = (),
        spacing: float | Sequence[float] = 1.0,
        omega: float | Literal["auto"] = "auto",
        sweeps: int | None = None,
        tolerance: float | None = None,
        table: bool = True,
        precision: Precision = None,
        progress: Progress = False,
    ) -> Relaxed:
        """Solves `-laplace(u) = rhs` by successive over-relaxation, in true row-by-row order.

        >>> plate = [[0, 16, 16, 0], [0, 0, 0, 0], [0, 0, 0, 0]]
        >>> wavetile.sor(plate, omega=1, sweeps=1).table[1].tolist()
        [0.0, 4.0, 5.0, 0.0]

        Args:
            u0: A matrix or a volume: the boundary in its outer ring, and the first guess inside.
            rhs: In the same shape; 0 by default.
            fixed: In the same shape. The cells where it is true keep their values.
            neumann: The sides to insulate. "top" and "bottom" are rows, and "front" and "back" are planes.
            spacing: The distance between neighbours, or one for each axis.
            omega: The factor, between 0 and 2. 1 is Gauss-Seidel, and "auto" the best for the grid.
            sweeps: Run exactly so many or, with a tolerance, at most so many.
            tolerance: The largest error, as a share of the solution's range; 1e-6, or 1e-3 if rounding stalls the run.
            precision: "f64" or "f32". By default float32 is computed as float32, and all else as float64.

        Warns:
            ConvergenceWarning: It stopped unconverged, and not because `sweeps` alone asked for that count.
        """
        start = Operand("u0", u0, 2, 3)
        loads = None if rhs is None else Operand("rhs", rhs, 2, 3)
        mask = None if fixed is None else Operand("fixed", fixed, 2, 3)
        call, dtype = (
            GridCall(self, progress, start, loads, mask),
            real_type(precision, [start, loads or start]),
        )
        lent = call.lend(start, dtype), loads and call.lend(loads, dtype), mask and call.lend(mask, BOOL)
        if isinstance(neumann, str):
            neumann = SIDES[-2 * len(start.shape) :] if neumann == "all" else [neumann]
        factor = None if isinstance(omega, str) and omega == "auto" else omega
        keywords = {
            "neumann": neumann,
            "spacing": spacing,
            "omega": factor,
            "sweeps": sweeps,
            "tolerance": tolerance,
            "table": table,
        }
        relaxed = Relaxed(**_shape_of(start), **call.solve(_native.sor, *lent, keywords, like=start))
        if not relaxed.converged and (sweeps is None or tolerance is not None):
            remedy = "raise `sweeps` with a `tolerance`"
            if relaxed.stalled:
                cure = 'use precision="f64"' if dtype == FLOAT32 else "give a larger `tolerance`"
                remedy = f"rounding has stalled it; {cure}"
            warnings.warn(
                f"not converged after {relaxed.sweeps} sweeps: {remedy}", ConvergenceWarning, stacklevel=2
            )
        return relaxed

    def eikonal(
        self,
        speed: Array,
        source: Array,
        *,
        spacing: float | Sequence[float] = 1.0,
        scheme: Literal["corrected", "plain"] = "corrected",
        receivers: Array = None,
        rays: bool = False,
        each: bool = False,
        sweeps: int | None = None,
        nodata: float | Array = None,
        table: bool = True,
        precision: Precision = None,
        progress: Progress = False,
    ) -> Settled:
        """Finds travel times. Obstacles, and cells that they cut off, stay at infinity.

        >>> wavetile.eikonal([[1, 1, 2, 0]], source=(0, 0), scheme="plain").table.tolist()
        [[0.0, 1.0, 1.5, inf]]
        >>> rock = np.full((9, 9, 9), 2000)
        >>> wavetile.eikonal(rock, (0.5, 1, 1), spacing=10, receivers=[(2.5, 4, 7)]).times.round(6).tolist()
        [0.035]

        Args:
            speed: A matrix or a volume. 0 is an obstacle.
            source: The position at which the time is 0, or a list of them. A position is an index on each axis, and
                may lie between the nodes.
            spacing: The distance between nodes along each axis, or one for all.
            scheme: "corrected" has no error from the point source, and is of second order where speeds are smooth.
                "plain" is Godunov's first-order scheme.
            receivers: The positions at which to give the `times`.
            rays: Also gives the ray to each.
            each: Solves for each source by itself. The table, the times and the rays get a first axis for the sources.
            sweeps: Stop at the latest when the work comes to so many passes over the grid.
            nodata: The number that is an obstacle, or an array that is True there. A masked cell is one too.
            precision: As in `sor`.
        """
        if rays and receivers is None:
            raise ValueError("rays lead to receivers, and there are none")
        raster = Raster("speed", speed, nodata, 2, 3)
        keywords: dict[str, object] = {
            "source": _positions("source", source, raster),
            "receivers": _positions("receivers", () if receivers is None else receivers, raster),
            "spacing": spacing,
            "scheme": scheme,
            "rays": rays,
            "each": each,
            "sweeps": sweeps,
            "table": table,
        }
        fields = solve_raster(
            self, progress, _native.eikonal, raster, real_type(precision, [raster]), keywords
        )
        settled, times, found = _settled(raster, fields), fields["times"], fields["rays"]
        if receivers is not None:
            settled.times = times if each else times[0]
        if rays:
            count = times.shape[1]
            settled.rays = (
                [found[row * count : (row + 1) * count] for row in range(len(times))] if each else found
            )
        return settled

    def reconstruct(
        self,
        seed: Array,
        mask: Array,
        *,
        method: Literal["dilation", "erosion"] = "dilation",
        connectivity: Literal[8, 4, 26, 6] | None = None,
        sweeps: int | None = None,
        table: bool = True,
        progress: Progress = False,
    ) -> Settled:
        """Spreads the seed until the mask stops it. The table has the mask's type, which must hold the seed.

        >>> wavetile.reconstruct([[5, 0, 0], [0, 0, 0]], [[9, 0, 8], [0, 7, 0]]).table.tolist()
        [[5, 0, 5], [0, 5, 0]]

        Args:
            method: "dilation" raises the seed up to the mask, and "erosion" lowers it.
            connectivity: A cell's neighbours: by default 8 with those at its corners, or else 4. In a volume, 26 or 6.
            sweeps: As in `eikonal`.
        """
        start, bound = Operand("seed", seed, 2, 3), Operand("mask", mask, 2, 3)
        start.validate_fit(bound)
        call, dtype = GridCall(self, progress, bound, start), pixel_type(bound)
        keywords = {"method": method, "connectivity": connectivity, "sweeps": sweeps, "table": table}
        lent = call.lend(start, dtype), call.lend(bound, dtype)
        return _settled(bound, call.solve(_native.reconstruct, *lent, keywords, like=bound, keeps_type=True))

    def fill(
        self,
        dem: Array,
        *,
        connectivity: Literal[8, 4] = 8,
        sweeps: int | None = None,
        nodata: float | Array = None,
        table: bool = True,
        progress: Progress = False,
    ) -> Settled:
        """Raises each depression to the level at which it spills over the edge. The table has the input's type.

        >>> wavetile.fill([[9, 9, 9, 9], [9, -1, 2, 9], [9, 9, 9, 4]]).table[1].tolist()
        [9, 4, 4, 9]

        Args:
            dem: The elevations.
            connectivity: As in `reconstruct`, like `sweeps`.
            nodata: The number that marks a cell without an elevation, or an array that is True there. NaN and masked
                cells have none either. Water drains into such cells, and they stay as they are.
        """
        raster = Raster("dem", dem, nodata, 2)
        keywords: dict[str, object] = {"connectivity": connectivity, "sweeps": sweeps, "table": table}
        dtype = pixel_type(raster)
        return _settled(
            raster, solve_raster(self, progress, _native.fill, raster, dtype, keywords, keeps_type=True)
        )


def _shape_of(grid: Operand) -> Fields:
    *planes, rows, columns = grid.shape
    return {"planes": planes[0] if planes else None, "rows": rows, "columns": columns}


def _settled(grid: Operand, fields: Fields) -> Settled:
    return Settled(
        **_shape_of(grid), sweeps=fields["sweeps"], converged=fields["converged"], table=fields["table"]
    )


def _positions(name: str, given: Array, grid: Operand) -> np.ndarray:
    """One position or a list of them, with a row for each."""
    axes = len(grid.shape)
    expected = f"{name} must be a position of {axes} numbers, or a list of them, and {given!r} is not"
    try:
        positions = np.array(as_lists(given), dtype=np.float64, ndmin=2)
    except (TypeError, ValueError) as error:
        raise TypeError(expected) from error
    if positions.size and positions.shape[1:] != (axes,):
        raise ValueError(expected)
    return positions.reshape(-1, axes)
