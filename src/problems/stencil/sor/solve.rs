//! The checks, loading the grid, and handing it over.

use ndarray::{ArrayViewMut3, Dimension, Ix3, Zip, s};

use super::domain::Domain;
use super::problem::{RHS, Relaxed, START, Sor};
use super::relax::{Relaxation, Stopping};
use crate::backend::gpu::{Masked, Transform};
use crate::error::{Error, Result};
use crate::grid::stencil::{Field, Layer, Ringed, Sweeper};
use crate::grid::{Allowed, GpuViewMut, GridSource, Input, Slab, TableSink, bits_of, try_array};
use crate::problems::input::{replace_nodata, validate_same_shape, validate_values};
use crate::problems::number::Real;
use crate::problems::solver::{Problem, Solve, Solver};
use crate::problems::stencil::lattice::Lattice;
use crate::problems::table::{Receiver, TableOutput};
use crate::rules::float::nearest;
use crate::rules::sor::SorRule;
use crate::runtime::SolveContext;

const FIXED: &str = "the mask of fixed cells";
const SLAB_BYTES: usize = 16 << 20;

impl<T: Real, D: Dimension> Problem for Sor<'_, T, D> {
    type Cell = T;
    type Solution = Relaxed<T, D>;
}

impl<T: Real, D: Dimension> Solve<T, Relaxed<T, D>> for Sor<'_, T, D> {
    fn solve_with(&self, solver: &Solver, receiver: Receiver<'_, T>) -> Result<Relaxed<T, D>> {
        let (domain, shape) = (self.validate_settings()?, self.start.raw_dim());
        let arrays = Arrays {
            start: self.start.volume(),
            rhs: self.rhs.as_ref().map(Input::volume),
            fixed: self.fixed.as_ref().map(Input::volume),
        };
        let others = [arrays.rhs.and_then(|rhs| rhs.stream()), arrays.fixed.and_then(|mask| mask.stream())];
        solver.run_on([self.start.stream(), receiver.stream()].into_iter().chain(others), 0, |context| {
            let domain =
                Domain { fixed: arrays.fixed.map_or(Ok(0), |mask| context.count_set(mask))?, ..domain };
            let (omega, rule) = self.rule(&domain)?;
            let stopping = Stopping { limit: self.limit, exact: self.exact, tolerance: self.tolerance };
            let expected_sweeps = stopping.expected_sweeps(&domain);
            domain.ringed().map_or(Ok(()), |shape| context.validate_stencil(rule, shape, expected_sweeps))?;
            validate_values(context, START, self.start.clone(), Allowed::FINITE)?;
            self.rhs.clone().map_or(Ok(()), |rhs| validate_values(context, RHS, rhs, Allowed::FINITE))?;

            let mut output = TableOutput::new(context, domain.lattice.stacked(), self.table, receiver)?;
            let outcome = match domain.ringed() {
                Some(ringed) => arrays.with_field(context, (&domain, ringed), |field| {
                    let relaxation = Relaxation {
                        context,
                        domain: &domain,
                        shape: ringed,
                        start: arrays.start,
                        omega,
                        stopping,
                    };
                    context.with_stencil(rule, field, expected_sweeps, &mut |grid| {
                        let outcome = relaxation.run(grid)?;
                        output.fill(|sink| {
                            sink.map(|sink| hand_over(context, grid, (ringed, domain.given()), sink))
                                .transpose()
                        })?;
                        Ok(outcome)
                    })
                })?,
                None => {
                    (0..domain.lattice.shape[0])
                        .try_for_each(|plane| output.push(arrays.start.item(plane)))?;
                    stopping.without_sweeps()
                }
            };
            Ok(Relaxed {
                table: output.into_shaped(shape),
                sweeps: outcome.sweeps,
                converged: outcome.converged,
                stalled: outcome.stalled,
                residual: outcome.residual / domain.lattice.spacings[2].powi(2),
                omega: nearest::<T>(omega).into(),
            })
        })
    }
}

impl<T: Real, D: Dimension> Sor<'_, T, D> {
    fn validate_settings(&self) -> Result<Domain> {
        let shape = self.start.raw_dim();
        let lattice = Lattice::new(START, &shape, &self.spacings)?;
        if let Some(tolerance) = self.tolerance.filter(|share| !(0.0..f64::INFINITY).contains(share)) {
            return Err(Error::invalid(format!(
                "the tolerance must be 0 or more, and finite; {tolerance} is not"
            )));
        }
        let others = [
            self.rhs.as_ref().map(|rhs| (RHS, rhs.raw_dim())),
            self.fixed.as_ref().map(|mask| (FIXED, mask.raw_dim())),
        ];
        others
            .into_iter()
            .flatten()
            .try_for_each(|other| validate_same_shape([(START, shape.clone()), other]))?;
        Domain::new(lattice, &self.insulated)
    }

    /// With its omega.
    fn rule(&self, domain: &Domain) -> Result<(f64, SorRule<T>)> {
        if domain.is_closed() && domain.fixed == 0 {
            return Err(Error::invalid(
                "every side is insulated and no cell is fixed, so nothing sets the solution's level: any constant \
                 could be added to it; fix at least one cell",
            ));
        }
        if !domain.lattice.own(&domain.weights()).iter().all(|&weight| nearest::<T>(4.0 * weight).is_normal())
        {
            return Err(Error::invalid("the spacings are too far apart for this precision"));
        }
        let highest = 2.0 - 2.0 * T::epsilon().into();
        let wanted = self.omega.unwrap_or_else(|| domain.best_omega().min(highest));
        let omega: T = nearest(wanted);
        if !(omega > T::zero() && omega < nearest(2.0)) {
            return Err(Error::invalid(format!("omega must lie between 0 and 2, and {wanted} does not")));
        }
        let has_marks = domain.fixed > 0 || domain.is_insulated.as_flattened().contains(&true);
        Ok((wanted, SorRule::new(omega, domain.weights(), has_marks)))
    }
}

#[derive(Clone, Copy)]
struct Arrays<'a, T> {
    start: Input<'a, T, Ix3>,
    rhs: Option<Input<'a, T, Ix3>>,
    fixed: Option<Input<'a, bool, Ix3>>,
}

impl<T: Real> Arrays<'_, T> {
    /// Lends `solve` the grid, with the marks that `SorRule` describes.
    fn with_field<A>(
        self,
        context: &SolveContext<'_>,
        (domain, shape): (&Domain, Ringed),
        solve: impl FnOnce(Field<'_, T>) -> Result<A>,
    ) -> Result<A> {
        let (Self { start, rhs, fixed }, given) = (self, domain.given());
        let area = domain.lattice.spacings[2].powi(2);
        let start_on_host = within(given, |slab, mut to| to.assign(&slab.of(start.host())));
        let loads_on_host = within(given, |slab, mut to| {
            match rhs {
                Some(rhs) => {
                    to.zip_mut_with(&slab.of(rhs.host()), |load, &f| *load = nearest(area * f.into()))
                }
                None => to.fill(T::zero()),
            }
            if let Some(fixed) = fixed {
                Zip::from(to)
                    .and(slab.of(fixed.host()))
                    .for_each(|load, &is_fixed| *load = if is_fixed { T::nan() } else { *load });
            }
        });
        let start_on_gpu = |grid: &GpuViewMut<'_, T, Ix3>| {
            context.fill(grid, T::nan())?;
            context.transform(Transform::COPY, context.to_gpu(start)?.gpu(), &given.of_gpu_mut(grid))
        };
        let loads_on_gpu = |grid: &GpuViewMut<'_, T, Ix3>| match (rhs, fixed) {
            (Some(rhs), _) => {
                let marked = replace_nodata(context, RHS, rhs, fixed, T::nan())?;
                context.transform(
                    Transform::Scale(area),
                    context.to_gpu(marked.view())?.gpu(),
                    &given.of_gpu_mut(grid),
                )
            }
            (None, Some(fixed)) => {
                let fixed = context.to_gpu(fixed)?;
                let marks = Masked { values: fixed.gpu(), nodata: Some(fixed.gpu()) };
                context.transform(
                    Transform::Level { level: 0, stand_in: bits_of(T::nan()) },
                    marks,
                    &given.of_gpu_mut(grid),
                )
            }
            (None, None) => Ok(()),
        };
        solve(match context.is_resident() {
            true => {
                Field { shape, start: GridSource::Gpu(&start_on_gpu), loads: GridSource::Gpu(&loads_on_gpu) }
            }
            false => Field {
                shape,
                start: GridSource::Host(&start_on_host),
                loads: GridSource::Host(&loads_on_host),
            },
        })
    }
}

/// A source that has `write` give the cells that are `given`, and is NaN around them.
fn within<T: Real>(
    given: Slab,
    write: impl Fn(Slab, ArrayViewMut3<'_, T>) + Sync,
) -> impl Fn(Slab, ArrayViewMut3<'_, T>) + Sync {
    move |slab, mut to| {
        let common = slab.within(&given);
        if common.is_none_or(|common| common.cells() < slab.cells()) {
            to.fill(T::nan());
        }
        if let Some(common) = common {
            write(common.seen_from(&given), common.seen_from(&slab).of_mut(to));
        }
    }
}

/// Passes the cells that were `given` to `sink`, slab by slab.
fn hand_over<T: Real>(
    context: &SolveContext<'_>,
    grid: &mut dyn Sweeper<T>,
    (Ringed([_, _, width]), given): (Ringed, Slab),
    sink: TableSink<'_, T>,
) -> Result<()> {
    let ([first_plane, first_row, first_column], [planes, rows, columns]) = (given.first, given.shape);
    if let Some(cells) = grid.on_gpu() {
        return context
            .deliver(|| (0..planes).try_for_each(|plane| sink(given.of_gpu(cells).item(plane).into())));
    }
    let slab_rows = (SLAB_BYTES / size_of::<T>() / width).clamp(1, rows);
    let mut buffer = try_array((slab_rows, width))?;
    for (plane, row) in
        (0..planes).flat_map(|plane| (0..rows).step_by(slab_rows).map(move |row| (plane, row)))
    {
        let mut slab = buffer.slice_mut(s![..slab_rows.min(rows - row), ..]);
        grid.read(Layer::Cells, [first_plane + plane, first_row + row], slab.view_mut())?;
        context.monitor().advance(0)?;
        context.deliver(|| sink(slab.slice(s![.., first_column..first_column + columns]).into()))?;
    }
    Ok(())
}
