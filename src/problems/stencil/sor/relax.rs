//! Relaxes until the error is small against the solution, or until rounding keeps it from falling.

use ndarray::{aview_mut1, s};

use super::estimate::ErrorEstimate;
use super::problem::{RHS, Relaxed, START, Sor};
use crate::backend::gpu::Transform;
use crate::error::{Error, Result};
use crate::grid::stencil::{Field, GridSource, Sweeper};
use crate::grid::{GpuViewMut, Input, Rect, Span, try_array};
use crate::problems::input::span_of;
use crate::problems::number::Real;
use crate::problems::solver::{Problem, Solve, Solver};
use crate::problems::stencil::driver::hand_over;
use crate::problems::table::{Receiver, TableOutput};
use crate::rules::float::nearest;
use crate::rules::stencils::SorRule;
use crate::runtime::SolveContext;

const DEFAULT_TOLERANCE: f64 = 1e-6;
/// What the default settles for when rounding stalls a run, as it does most in `f32`.
const STALLED_TOLERANCE: f64 = 1e-3;
/// A run has stalled if its error fails to halve in sweeps that should cut it by this many powers of ten.
const STALL_DECADES: f64 = 4.0;
/// A look at the error costs several sweeps.
const MIN_STRIDE: u64 = 16;
const SLAB_BYTES: usize = 8 << 20;

type Grid<'a, T> = dyn Sweeper<SorRule<T>> + 'a;

/// A grid's estimated error, and the size of the solution against which that is judged.
#[derive(Clone, Copy)]
struct Accuracy {
    error: f64,
    scale: f64,
}

impl Accuracy {
    fn meets(self, tolerance: f64) -> bool {
        self.error <= tolerance * self.scale
    }
}

impl<T: Real> Problem for Sor<'_, T> {
    type Cell = T;
    type Solution = Relaxed<T>;
}

impl<T: Real> Solve<T, Relaxed<T>> for Sor<'_, T> {
    fn solve_with(&self, solver: &Solver, receiver: Receiver<'_, T>) -> Result<Relaxed<T>> {
        solver.run_on(
            [self.start.stream(), self.rhs.and_then(|rhs| rhs.stream()), receiver.stream()],
            0,
            |context| {
                let omega = self.validate(context)?;
                let mut output = TableOutput::new(context, self.start.dim(), self.table, receiver)?;
                let (height @ 1.., width @ 1..) =
                    (self.start.nrows().saturating_sub(2), self.start.ncols().saturating_sub(2))
                else {
                    output.push(self.start)?;
                    let (table, sweeps) = (output.into_table(), self.exact_sweeps().unwrap_or(0));
                    return Ok(Relaxed { table, sweeps, ..self.unswept() });
                };
                let area = self.spacing * self.spacing;
                let start = |i, row: &mut [T]| aview_mut1(row).assign(&self.start.host().row(i));
                let loads = |i, row: &mut [T]| match self.rhs {
                    Some(rhs) => aview_mut1(row)
                        .zip_mut_with(&rhs.host().row(i), |load, &f| *load = nearest(area * f.into())),
                    None => row.fill(T::zero()),
                };
                let scaled = |from: Input<'_, T>, factor, to: &GpuViewMut<'_, T>| {
                    context.transform(Transform::Scale(factor), context.to_gpu(from)?.gpu(), to)
                };
                let start_on_gpu = |grid: &GpuViewMut<'_, T>| scaled(self.start, 1.0, grid);
                let loads_on_gpu =
                    |grid: &GpuViewMut<'_, T>| self.rhs.map_or(Ok(()), |rhs| scaled(rhs, area, grid));
                let (start, coefficients) = match context.is_resident() {
                    true => (GridSource::Gpu(&start_on_gpu), GridSource::Gpu(&loads_on_gpu)),
                    false => (GridSource::Rows(&start), GridSource::Rows(&loads)),
                };
                let field = Field { height, width, start, coefficients };
                let rule = SorRule { keep: T::one() - omega, gain: omega / nearest(4.0) };
                let relaxed = context.with_stencil(rule, field, self.expected_sweeps(), &mut |grid| {
                    let relaxed = self.relax(context, grid, field.cells())?;
                    output
                        .fill(|sink| sink.map(|sink| hand_over(context, grid, field, 0, sink)).transpose())?;
                    Ok(relaxed)
                })?;
                Ok(Relaxed { table: output.into_table(), ..relaxed })
            },
        )
    }
}

impl<T: Real> Sor<'_, T> {
    /// The answer for a grid that needs no sweep.
    fn unswept(&self) -> Relaxed<T> {
        let omega = nearest::<T>(self.chosen_omega()).into();
        Relaxed { table: None, sweeps: 0, converged: true, stalled: false, residual: 0.0, omega }
    }

    fn relax(&self, context: &SolveContext<'_>, grid: &mut Grid<'_, T>, cells: u64) -> Result<Relaxed<T>> {
        let residual_of = |grid: &mut Grid<'_, T>| match grid.residual()? {
            f64::INFINITY => Err(overflow::<T>()),
            residual => Ok(residual),
        };
        let (relaxed, residual) = if self.exact {
            let sweeps = self.limit();
            context.monitor().expect(cells.saturating_mul(sweeps));
            if sweeps > 0 {
                grid.sweep(1..sweeps + 1)?;
            }
            let residual = residual_of(grid)?;
            (
                Relaxed { sweeps, converged: self.has_converged(context, grid, residual)?, ..self.unswept() },
                residual,
            )
        } else {
            (self.converge(context, grid, cells)?, residual_of(grid)?)
        };
        context.monitor().conclude()?;
        context.recount(cells * relaxed.sweeps);
        Ok(Relaxed { residual: residual / (self.spacing * self.spacing), ..relaxed })
    }

    /// Sweeps until the error meets the tolerance, stalls, or the limit is reached. The rate of convergence is known,
    /// so each stride is as long as the error should need, and a run looks at its grid only a few times.
    fn converge(&self, context: &SolveContext<'_>, grid: &mut Grid<'_, T>, cells: u64) -> Result<Relaxed<T>> {
        let (limit, decade) = (self.limit(), self.sweeps_per_decade());
        let tolerance = self.tolerance.unwrap_or(DEFAULT_TOLERANCE);
        let mut sweeps = 0;
        let (mut last_halved, mut last_halved_at) = (f64::INFINITY, 0);
        loop {
            let accuracy = self.accuracy(context, grid)?;
            if accuracy.error <= last_halved / 2.0 {
                (last_halved, last_halved_at) = (accuracy.error, sweeps);
            }
            let stalled =
                !accuracy.meets(tolerance) && (sweeps - last_halved_at) as f64 > STALL_DECADES * decade;
            if accuracy.meets(tolerance) || stalled || sweeps == limit {
                let accepted = if stalled { self.tolerance.unwrap_or(STALLED_TOLERANCE) } else { tolerance };
                let converged = accuracy.meets(accepted);
                return Ok(Relaxed { sweeps, converged, stalled, ..self.unswept() });
            }
            let decades = (accuracy.error / (tolerance * accuracy.scale)).log10().clamp(1.0, STALL_DECADES);
            // With a poor omega the rate is that of the slowest kind of error, which this grid may lack.
            let stride =
                ((decades * decade) as u64 + 1).min(sweeps.max(2 * self.longer_side())).max(MIN_STRIDE);
            let next = limit.min(sweeps + stride);
            context
                .monitor()
                .expect(cells.saturating_mul(self.expected_sweeps().max(next + next / 4).min(limit)));
            grid.sweep(sweeps + 1..next + 1)?;
            sweeps = next;
        }
    }

    /// Whether a grid that was given its exact number of sweeps has converged. `residual` is times `h²`.
    fn has_converged(
        &self,
        context: &SolveContext<'_>,
        grid: &mut Grid<'_, T>,
        residual: f64,
    ) -> Result<bool> {
        let reachable = if size_of::<T>() == 4 { STALLED_TOLERANCE } else { DEFAULT_TOLERANCE };
        let tolerance = self.tolerance.unwrap_or(reachable);
        // A short run can only have converged from a good guess, which gives the scale without reading the grid back.
        if (self.limit() as f64) < self.sweeps_per_decade()
            && residual / 8.0 > tolerance * self.scale(context, span_of(context, self.start)?)?
        {
            return Ok(false);
        }
        Ok(self.accuracy(context, grid)?.meets(tolerance))
    }

    /// The sweeps that cut the error by ten, from the spectral radius of the iteration (Young, 1950).
    fn sweeps_per_decade(&self) -> f64 {
        let (omega, jacobi) = (self.chosen_omega(), self.jacobi_radius());
        let discriminant = (omega * jacobi).powi(2) - 4.0 * (omega - 1.0);
        let radius = if discriminant > 0.0 {
            ((omega * jacobi + discriminant.sqrt()) / 2.0).powi(2)
        } else {
            omega - 1.0
        };
        1.0 / radius.min(1.0).log10().abs()
    }

    /// The size of the solution is its range, so that an offset, as in kelvins, loosens nothing. A constant solution
    /// has no range, so its value stands in, or if that is 0 the first guess's range.
    fn scale(&self, context: &SolveContext<'_>, solution: Span) -> Result<f64> {
        let (start, (height, width)) = (self.start, self.start.dim());
        let (rows, columns) = (1..height - 1, 1..width - 1);
        let span = |array: Input<'_, T>, rows, columns| span_of(context, array.part(&Rect { rows, columns }));
        let ring = span(start, 0..1, columns.clone())?
            .join(span(start, height - 1..height, columns.clone())?)
            .join(span(start, rows.clone(), 0..1)?)
            .join(span(start, rows.clone(), width - 1..width)?);
        let loads = || self.rhs.map_or(Ok(Span(0.0, 0.0)), |rhs| span(rhs, rows.clone(), columns.clone()));
        Ok(match ring.range() == 0.0 && loads()? == Span(0.0, 0.0) {
            false => solution.range(),
            true if ring.0 == 0.0 => span_of(context, start)?.range(),
            true => ring.0.abs(),
        })
    }

    /// Reads the grid back, and takes its residuals in `f64` so that they show what rounding has lost.
    fn accuracy(&self, context: &SolveContext<'_>, grid: &mut Grid<'_, T>) -> Result<Accuracy> {
        let (rows, columns) = self.start.dim();
        let area = self.spacing * self.spacing;
        let slab_rows = (SLAB_BYTES / size_of::<T>() / columns).clamp(1, rows - 2);
        let mut buffer = try_array((slab_rows + 2, columns))?;
        let (mut estimate, mut span) = (ErrorEstimate::new(rows - 2, columns - 2)?, Span::EMPTY);
        for first_row in (0..rows - 2).step_by(slab_rows) {
            let mut slab = buffer.slice_mut(s![..(slab_rows + 2).min(rows - first_row), ..]);
            context.monitor().advance(0)?;
            grid.read(first_row, slab.view_mut())?;
            let rhs = self
                .rhs
                .map(|rhs| context.to_host(rhs.rows(first_row..first_row + slab.nrows())))
                .transpose()?;
            let rhs = rhs.as_ref().map(|rhs| rhs.view());
            for i in 1..slab.nrows() - 1 {
                let u = |i: usize, j: usize| -> f64 { slab[[i, j]].into() };
                estimate.add_row((1..columns - 1).map(|j| {
                    let load = rhs.as_ref().map_or(0.0, |rhs| area * rhs[[i, j]].into());
                    let neighbours = [u(i - 1, j), u(i + 1, j), u(i, j - 1), u(i, j + 1)];
                    neighbours.iter().map(|neighbour| neighbour - u(i, j)).sum::<f64>() + load
                }));
            }
            // No cell reads the corners of the ring.
            span = span
                .join(span_of(context, slab.slice(s![1..slab.nrows() - 1, ..]).into())?)
                .join(span_of(context, slab.slice(s![..;slab.nrows() - 1, 1..columns - 1]).into())?);
        }
        match estimate.finish() {
            f64::INFINITY => Err(overflow::<T>()),
            error => Ok(Accuracy { error, scale: self.scale(context, span)? }),
        }
    }
}

fn overflow<T>() -> Error {
    Error::invalid(format!(
        "the solution overflows {}: scale {START} and {RHS} down",
        std::any::type_name::<T>()
    ))
}
