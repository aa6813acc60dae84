//! Travel times by fast sweeping.

use super::driver::{Settled, settle, validate_spacing, walled, walled_on_gpu};
use crate::backend::gpu::Transform;
use crate::error::{Error, Result};
use crate::grid::stencil::{Field, GridSource};
use crate::grid::{Allowed, GpuViewMut, Input};
use crate::problems::input::{replace_nodata, validate_not_empty, validate_values};
use crate::problems::number::Real;
use crate::problems::solver::{Problem, Solve, Solver};
use crate::problems::table::{Receiver, TableOutput};
use crate::rules::float::nearest;
use crate::rules::stencils::EikonalRule;
use crate::runtime::SolveContext;

const INPUT: &str = "the speed";

/// The time at which a front from the nearest source reaches each cell: the first-order Godunov solution of
/// `|grad T| = 1 / speed`, by sweeps from the four corners until nothing changes.
///
/// A speed of 0 is an obstacle. Obstacles, and cells that they cut off, stay at `+inf`. Negative and infinite speeds
/// are refused, and so is one for which the square of the time to cross a cell is beyond `T`.
///
/// ```
/// use ndarray::array;
/// use wavetile::{Backend, Eikonal, Solver};
///
/// let speed = array![[1.0, 0.0, 1.0], [1.0, 0.5, 1.0]];
/// let times = Solver::new(Backend::Auto)?.solve(&Eikonal::new(speed.view(), [(0, 0)]).with_table())?;
/// assert_eq!(times.table, Some(array![[0.0, f64::INFINITY, 5.0], [1.0, 3.0, 4.0]]));
/// # Ok::<(), wavetile::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Eikonal<'a, T> {
    speed: Input<'a, T>,
    nodata: Option<Input<'a, bool>>,
    /// In order.
    sources: Vec<(usize, usize)>,
    spacing: [f64; 2],
    limit: u64,
    table: bool,
}

impl<'a, T: Real> Eikonal<'a, T> {
    /// `sources` are the rows and columns, from 0, at which the time is 0. Keeps no table, which suits
    /// [`Solver::solve_in_bands`].
    pub fn new(speed: impl Into<Input<'a, T>>, sources: impl IntoIterator<Item = (usize, usize)>) -> Self {
        let mut sources = Vec::from_iter(sources);
        sources.sort_unstable();
        Self { speed: speed.into(), nodata: None, sources, spacing: [1.0; 2], limit: u64::MAX, table: false }
    }

    /// Makes an obstacle of each cell where `mask` is true, whatever its speed. A source there is refused.
    pub fn nodata(self, mask: impl Into<Input<'a, bool>>) -> Self {
        Self { nodata: Some(mask.into()), ..self }
    }

    /// Sets the distances between neighbouring rows and between neighbouring columns. The default is 1.
    pub fn spacing(self, between_rows: f64, between_columns: f64) -> Self {
        Self { spacing: [between_rows, between_columns], ..self }
    }

    /// Stops after this many sweeps at the latest, when some times may still be too late. There is no limit by default.
    pub fn max_sweeps(self, limit: u64) -> Self {
        Self { limit, ..self }
    }

    /// Asks for the whole table.
    pub fn with_table(self) -> Self {
        Self { table: true, ..self }
    }

    fn validate(&self, context: &SolveContext<'_>, speed: Input<'_, T>) -> Result<()> {
        validate_not_empty(INPUT, speed.dim())?;
        self.spacing.into_iter().try_for_each(validate_spacing)?;
        let (rows, columns) = self.speed.dim();
        if self.sources.is_empty() {
            return Err(Error::invalid("travel times need at least one source"));
        }
        if let Some((i, j)) = self.sources.iter().find(|&&(i, j)| i >= rows || j >= columns) {
            return Err(Error::invalid(format!(
                "the source {i},{j} is outside the grid, which has {rows} rows and {columns} columns, counted from 0"
            )));
        }
        for &(i, j) in &self.sources {
            if let Some(mask) = self.nodata
                && context.is_set(mask, (i, j))?
            {
                return Err(Error::invalid(format!("the source {i},{j} lies on a cell with no data")));
            }
        }
        let (shortest, longest) =
            (self.spacing[0].min(self.spacing[1]), self.spacing[0].max(self.spacing[1]));
        let (least, most): (f64, f64) = (T::min_positive_value().into(), T::max_value().into());
        let usable = longest / most.sqrt()..=shortest / least.sqrt() / 2.0;
        let allowed = Allowed { least: 0.0, most: usable.end().min(f64::MAX), gap: *usable.start() };
        validate_values(context, INPUT, speed, allowed).map_err(|error| match error {
            Error::Value { value, .. } if value > 0.0 && value.is_finite() => Error::invalid(format!(
                "{error}; at this spacing, {} needs speeds from {:.0e} to {:.0e}, or 0 for an obstacle",
                std::any::type_name::<T>(),
                usable.start(),
                usable.end()
            )),
            error => error,
        })
    }
}

impl<T: Real> Problem for Eikonal<'_, T> {
    type Cell = T;
    type Solution = Settled<T>;
}

impl<T: Real> Solve<T, Settled<T>> for Eikonal<'_, T> {
    fn solve_with(&self, solver: &Solver, receiver: Receiver<'_, T>) -> Result<Settled<T>> {
        let streams = [self.speed.stream(), self.nodata.and_then(|mask| mask.stream()), receiver.stream()];
        solver.run_on(streams, 0, |context| {
            let speed = replace_nodata(context, INPUT, self.speed, self.nodata, T::zero())?;
            self.validate(context, speed.view())?;
            let (height, width) = self.speed.dim();
            // Lengths are measured in the longer spacing, so that only their ratio need fit in `T`.
            let unit = self.spacing[0].max(self.spacing[1]);
            let start = walled(height, T::infinity(), |i, mut times| {
                times.fill(T::infinity());
                let from_here = &self.sources[self.sources.partition_point(|source| source.0 < i)..];
                from_here
                    .iter()
                    .take_while(|source| source.0 == i)
                    .for_each(|source| times[source.1] = T::zero());
            });
            let slowness = walled(height, T::infinity(), |i, mut row| {
                row.zip_mut_with(&speed.view().host().row(i), |slowness, &speed| {
                    *slowness = nearest(unit / speed.abs().into())
                });
            });
            let start_on_gpu = |grid: &GpuViewMut<'_, T>| {
                let inside = walled_on_gpu(context, grid, T::infinity())?;
                context.on_gpu(|queue| queue.zero_at(&inside, &self.sources))
            };
            let slowness_on_gpu = |grid: &GpuViewMut<'_, T>| {
                let inside = walled_on_gpu(context, grid, T::infinity())?;
                context.transform(Transform::Divide(unit), context.to_gpu(speed.view())?.gpu(), &inside)
            };
            let (start, coefficients) = match context.is_resident() {
                true => (GridSource::Gpu(&start_on_gpu), GridSource::Gpu(&slowness_on_gpu)),
                false => (GridSource::Rows(&start), GridSource::Rows(&slowness)),
            };
            let field = Field { height, width, start, coefficients };
            let rule = EikonalRule::new(self.spacing[0] / unit, self.spacing[1] / unit)?;
            let mut output = TableOutput::new(context, (height, width), self.table, receiver)?;
            let settled: Settled<T> = output.fill(|sink| settle(context, rule, field, self.limit, sink))?;
            Ok(Settled { table: output.into_table(), ..settled })
        })
    }
}
