"""`integral`, and the stencils."""

import warnings
from collections.abc import Sequence, Sized
from typing import Literal

from . import _native
from ._call import HasEngine
from ._grid_call import GridCall, solve_raster
from ._operands import Operand, Raster, as_lists, pixel_type, real_type
from ._results import ConvergenceWarning, Relaxed, Settled, Sums
from ._types import FLOAT32, Array, Precision, Progress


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
        spacing: float = 1.0,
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
            u0: The boundary in its outer ring, and the first guess inside.
            rhs: In the same shape; 0 by default.
            spacing: The distance between neighbours.
            omega: The factor, between 0 and 2. 1 is Gauss-Seidel, and "auto" the best for the rectangle.
            sweeps: Run exactly so many or, with a tolerance, at most so many.
            tolerance: The largest error, as a share of the solution's range; 1e-6, or 1e-3 if rounding stalls the run.
            precision: "f64" or "f32". By default float32 is computed as float32, and all else as float64.

        Warns:
            ConvergenceWarning: It stopped unconverged, and not because `sweeps` alone asked for that count.
        """
        start = Operand("u0", u0, 2)
        operands = [start] if rhs is None else [start, Operand("rhs", rhs, 2)]
        call, dtype = GridCall(self, progress, *operands), real_type(precision, operands)
        lent = [call.lend(operand, dtype) for operand in operands]
        factor = None if isinstance(omega, str) and omega == "auto" else omega
        keywords = {
            "spacing": spacing,
            "omega": factor,
            "sweeps": sweeps,
            "tolerance": tolerance,
            "table": table,
        }
        relaxed = Relaxed(
            **call.solve(_native.sor, lent[0], None if rhs is None else lent[1], keywords, like=start)
        )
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
        source: tuple[int, int] | Sequence[tuple[int, int]] | Array,
        *,
        spacing: float | tuple[float, float] = 1.0,
        sweeps: int | None = None,
        nodata: float | Array = None,
        table: bool = True,
        precision: Precision = None,
        progress: Progress = False,
    ) -> Settled:
        """Finds first-order travel times. Obstacles, and cells that they cut off, stay at infinity.

        >>> wavetile.eikonal([[1, 1, 2, 0]], source=(0, 0)).table.tolist()
        [[0.0, 1.0, 1.5, inf]]

        Args:
            speed: The speed at each cell. 0 is an obstacle.
            source: The row and the column at which the time is 0, or a list of such pairs.
            spacing: The distances between rows and between columns, or one for both.
            sweeps: Stop after so many at the latest.
            nodata: The number that is an obstacle, or an array that is True there. A masked cell is one too.
            precision: As in `sor`.
        """
        raster = Raster("speed", speed, nodata, 2)
        cells = as_lists(source)
        if isinstance(cells, Sequence) and cells and not isinstance(cells[0], Sized):
            cells = [cells]
        keywords = {"source": cells, "spacing": spacing, "sweeps": sweeps, "table": table}
        dtype = real_type(precision, [raster])
        return Settled(**solve_raster(self, progress, _native.eikonal, raster, dtype, keywords))

    def reconstruct(
        self,
        seed: Array,
        mask: Array,
        *,
        method: Literal["dilation", "erosion"] = "dilation",
        connectivity: Literal[8, 4] = 8,
        sweeps: int | None = None,
        table: bool = True,
        progress: Progress = False,
    ) -> Settled:
        """Spreads the seed until the mask stops it. The table has the mask's type, which must hold the seed.

        >>> wavetile.reconstruct([[5, 0, 0], [0, 0, 0]], [[9, 0, 8], [0, 7, 0]]).table.tolist()
        [[5, 0, 5], [0, 5, 0]]

        Args:
            method: "dilation" raises the seed up to the mask, and "erosion" lowers it.
            connectivity: A cell's neighbours: 8 with those at its corners, or 4.
            sweeps: Stop after so many at the latest.
        """
        start, bound = Operand("seed", seed, 2), Operand("mask", mask, 2)
        start.validate_fit(bound)
        call, dtype = GridCall(self, progress, bound, start), pixel_type(bound)
        keywords = {"method": method, "connectivity": connectivity, "sweeps": sweeps, "table": table}
        lent = call.lend(start, dtype), call.lend(bound, dtype)
        return Settled(**call.solve(_native.reconstruct, *lent, keywords, like=bound, keeps_type=True))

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
        return Settled(**solve_raster(self, progress, _native.fill, raster, dtype, keywords, keeps_type=True))
