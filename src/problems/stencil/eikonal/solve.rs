//! The checks, and the solves of each stack of grids.

use std::ops::Range;

use ndarray::{Array, Array2, ArrayViewMut3, Dimension, Ix3};
use parking_lot::Mutex;
use rayon::prelude::*;

use super::distance::write_distances;
use super::problem::{EachSource, Eikonal, Scheme};
use super::rays::TimeTable;
use super::sources::{Source, seeds_of};
use crate::backend::gpu::Transform;
use crate::error::{Error, Result};
use crate::grid::front::{Front, Layer, Spreader, Stack, Tiles, flat_axes_first};
use crate::grid::{Allowed, GpuViewMut, GridSource, Input, Slab, try_zeros};
use crate::problems::input::{replace_nodata, validate_values};
use crate::problems::number::Real;
use crate::problems::solver::{Problem, Solve, Solver};
use crate::problems::stencil::lattice::Lattice;
use crate::problems::stencil::settle::{Effort, Settled, hand_over, settle};
use crate::problems::table::{Receiver, TableOutput};
use crate::rules::eikonal::{Correction, EikonalRule};
use crate::rules::float::nearest;
use crate::runtime::{Baton, SolveContext};

const INPUT: &str = "the speed";

impl<T: Real, D: Dimension> Problem for Eikonal<'_, T, D> {
    type Cell = T;
    type Solution = Settled<T, D>;
}

impl<T: Real, D: Dimension> Solve<T, Settled<T, D>> for Eikonal<'_, T, D> {
    fn solve_with(&self, solver: &Solver, receiver: Receiver<'_, T>) -> Result<Settled<T, D>> {
        self.solve_in_shape(solver, receiver, self.speed.raw_dim())
    }
}

impl<T: Real, D: Dimension> Problem for EachSource<'_, T, D> {
    type Cell = T;
    type Solution = Settled<T, D::Larger>;
}

impl<T: Real, D: Dimension> Solve<T, Settled<T, D::Larger>> for EachSource<'_, T, D> {
    fn solve_with(&self, solver: &Solver, receiver: Receiver<'_, T>) -> Result<Settled<T, D::Larger>> {
        let mut shape = self.0.speed.clone().insert_axis(ndarray::Axis(0)).raw_dim();
        shape[0] = self.0.sources.len();
        self.0.solve_in_shape(solver, receiver, shape)
    }
}

impl<T: Real, D: Dimension> Eikonal<'_, T, D> {
    /// The table's `shape` has one more axis than the speed if each source has a table of its own.
    fn solve_in_shape<E: Dimension>(
        &self,
        solver: &Solver,
        receiver: Receiver<'_, T>,
        shape: E,
    ) -> Result<Settled<T, E>> {
        let lattice = Lattice::new(INPUT, &self.speed.raw_dim(), &self.spacings)?;
        if self.sources.is_empty() {
            return Err(Error::invalid("travel times need at least one source"));
        }
        let receivers = self.receivers.iter().map(|indices| lattice.position("receiver", indices));
        let receivers = receivers.collect::<Result<Vec<_>>>()?;
        let grids = if shape.ndim() > lattice.axes { self.sources.len() } else { 1 };
        let (tiles, is_corrected) = (Tiles::new(lattice.shape, false), self.scheme == Scheme::Corrected);
        let all = Stack { tiles: &tiles, grids, is_corrected };
        let streams = [self.speed.stream(), self.nodata.as_ref().and_then(Input::stream), receiver.stream()];
        solver.run_on(streams, 0, |context| {
            let at_once = context.grids_at_once::<T>(all)?;
            let speed = replace_nodata(context, INPUT, self.speed.clone(), self.nodata.clone(), T::zero())?;
            validate_speeds(context, &lattice, speed.view())?;
            let (speed, nodata) = (speed.view().volume(), self.nodata.as_ref().map(Input::volume));
            let sources =
                self.sources.iter().map(|indices| Source::new(context, &lattice, (speed, nodata), indices));
            let sources = sources.collect::<Result<Vec<_>>>()?;
            let model = Model::new(context, lattice, speed, all, self.limit)?;

            let (rows, columns) = lattice.stacked();
            let output = Mutex::new(TableOutput::new(
                context,
                (grids.saturating_mul(rows), columns),
                self.table,
                receiver,
            )?);
            let by_grid = Vec::from_iter(sources.chunks(sources.len() / grids));
            let (mut effort, mut times, mut rays) = (Effort::NONE, Vec::new(), Vec::new());
            for runs in context.turns_of_cards(grids, at_once) {
                let solve = |context: &SolveContext<'_>, (run, mut baton): (Range<usize>, Baton)| {
                    let of_each_grid = &by_grid[run];
                    let solved = context.with_stack(
                        model.rule,
                        Stack { grids: of_each_grid.len(), ..all },
                        &mut |stack| {
                            let effort = model.solve(stack, of_each_grid, effort)?;
                            let arrivals = model.arrivals(stack, of_each_grid, &receivers, self.rays)?;
                            let shape = (of_each_grid.len() * rows, columns);
                            baton.wait()?;
                            output.lock().fill(|sink| {
                                sink.map(|sink| hand_over(context, stack, shape, sink)).transpose()
                            })?;
                            Ok((effort, arrivals))
                        },
                    );
                    solved.inspect(|_| baton.pass())
                };
                let solved = context.on_cards(Baton::along(runs), &solve)?;
                effort = effort.joined(solved.iter().map(|&(effort, _)| effort));
                for (time, ray) in solved.into_iter().flat_map(|(_, arrivals)| arrivals) {
                    times.push(time);
                    rays.extend(ray);
                }
            }
            let times =
                Array::from_shape_vec((grids, receivers.len()), times).expect("a time for each receiver");
            Ok(Settled {
                times,
                rays,
                ..effort.into_answer(context, output.into_inner().into_shaped(shape))?
            })
        })
    }
}

fn validate_speeds<T: Real, D: Dimension>(
    context: &SolveContext<'_>,
    lattice: &Lattice,
    speed: Input<'_, T, D>,
) -> Result<()> {
    let [shortest, longest] =
        [f64::min, f64::max].map(|pick| lattice.spacings.into_iter().fold(lattice.spacings[0], pick));
    let (least, most): (f64, f64) = (T::min_positive_value().into(), T::max_value().into());
    // A correction can more than double a slowness, where fronts meet.
    let usable = 4.0 * longest / most.sqrt()..=shortest / least.sqrt() / 2.0;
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

/// The time at a receiver, and the ray to it if that is wanted.
type Arrival<T> = (T, Option<Array2<f64>>);

/// A checked problem.
struct Model<'a, T> {
    context: &'a SolveContext<'a>,
    lattice: Lattice,
    speed: Input<'a, T, Ix3>,
    /// The longest spacing. Lengths are measured in it, so that only their ratios need fit in `T`.
    unit: f64,
    rule: EikonalRule<T>,
    /// Of all sources.
    all: Stack<'a>,
    limit: u64,
}

impl<'a, T: Real> Model<'a, T> {
    fn new(
        context: &'a SolveContext<'a>,
        lattice: Lattice,
        speed: Input<'a, T, Ix3>,
        all: Stack<'a>,
        limit: u64,
    ) -> Result<Self> {
        let unit = lattice.spacings.into_iter().fold(0.0, f64::max);
        let spacings = flat_axes_first(lattice.shape).map(|axis| lattice.spacings[axis] / unit);
        Ok(Self {
            context,
            lattice,
            speed,
            unit,
            rule: EikonalRule::new(spacings, all.tiles.is_volume())?,
            all,
            limit,
        })
    }

    /// Solves a grid for each list of `sources`.
    fn solve(
        &self,
        stack: &mut dyn Spreader<EikonalRule<T>>,
        sources: &[&[Source<T>]],
        effort: Effort,
    ) -> Result<Effort> {
        let Stack { tiles, grids, is_corrected } = self.all;
        for (grid, &sources) in sources.iter().enumerate() {
            self.load_slowness(stack, grid)?;
            if is_corrected {
                self.load_distances(stack, grid, sources)?;
            }
        }
        let (seeds, solves) =
            (Vec::from_iter(sources.iter().map(|sources| seeds_of(sources))), 1 + usize::from(is_corrected));
        let in_stack = seeds.iter().enumerate().flat_map(|(grid, seeds)| {
            seeds.iter().map(move |&(cell, time)| (grid * tiles.cells() + cell, time))
        });
        let in_stack = Vec::from_iter(in_stack);
        (0..solves).try_fold(effort, |effort, solve| {
            for (grid, sources) in sources.iter().enumerate().filter(|_| is_corrected) {
                let slowest =
                    sources.iter().map(|source| source.speed).filter(|&speed| speed > 0.0).reduce(f64::min);
                let source_slowness = nearest(self.unit / slowest.unwrap_or(0.0));
                stack.correct(grid, Correction { is_second: solve == 1, source_slowness })?;
            }
            stack.plant(&in_stack)?;
            let fronts = seeds.iter().enumerate().map(|(grid, seeds)| {
                Front::new(tiles, grid, seeds.iter().flat_map(|seed| tiles.near(seed.0)))
            });
            settle(
                self.context,
                (&mut *stack, tiles),
                fronts.collect::<Result<_>>()?,
                (self.limit, grids * solves),
                effort,
            )
        })
    }

    fn load_slowness(&self, stack: &mut dyn Spreader<EikonalRule<T>>, grid: usize) -> Result<()> {
        let Self { context, speed, unit, .. } = *self;
        let on_host = |slab: Slab, mut to: ArrayViewMut3<'_, T>| {
            to.zip_mut_with(&slab.of(speed.host()), |slowness, &speed| {
                *slowness = nearest(unit / speed.abs().into())
            });
        };
        let on_gpu = |to: &GpuViewMut<'_, T, Ix3>| {
            context.transform(Transform::Divide(unit), context.to_gpu(speed)?.gpu(), to)
        };
        let source =
            if context.is_resident() { GridSource::Gpu(&on_gpu) } else { GridSource::Host(&on_host) };
        stack.load(Layer::Coefficients, grid, source)
    }

    fn load_distances(
        &self,
        stack: &mut dyn Spreader<EikonalRule<T>>,
        grid: usize,
        sources: &[Source<T>],
    ) -> Result<()> {
        let spacings = self.lattice.spacings.map(|spacing| spacing / self.unit);
        let mut points = Vec::from_iter(
            sources.iter().map(|source| [0, 1, 2].map(|axis| source.position[axis] * spacings[axis])),
        );
        points.sort_by_key(|point| point.map(f64::to_bits));
        points.dedup();
        stack.load(
            Layer::Guide,
            grid,
            GridSource::Host(&|slab, to| write_distances(&points, spacings, slab, to)),
        )
    }

    /// For each receiver of each solved grid.
    fn arrivals(
        &self,
        stack: &mut dyn Spreader<EikonalRule<T>>,
        sources: &[&[Source<T>]],
        receivers: &[[f64; 3]],
        with_rays: bool,
    ) -> Result<Vec<Arrival<T>>> {
        let (cells, mut arrivals) = (self.all.tiles.cells(), Vec::new());
        if receivers.is_empty() {
            return Ok(arrivals);
        }
        let mut copy = try_zeros(if stack.on_host().is_some() { 0 } else { cells })?;
        for (grid, sources) in sources.iter().enumerate() {
            stack.read(grid * cells, &mut copy)?;
            let table = TimeTable::new(
                self.lattice,
                stack.on_host().map_or(&copy, |all| &all[grid * cells..][..cells]),
                sources,
            );
            let found = receivers.par_iter().map(|&receiver| {
                self.context.monitor().advance(0)?;
                Ok((table.time_at(receiver), with_rays.then(|| table.ray_to(receiver))))
            });
            arrivals.extend(found.collect::<Result<Vec<_>>>()?);
        }
        Ok(arrivals)
    }
}
