//! The checks, and the rounds over keys from either source.

use ndarray::{Dimension, Ix3};

use super::gpu_keys::GpuKeys;
use super::host_keys::HostKeys;
use super::problem::{Images, Reconstruct};
use crate::error::{Error, Result};
use crate::grid::front::{Front, Layer, Stack, Tiles};
use crate::grid::{GpuViewMut, GridSource, Input, TableSink};
use crate::problems::input::{NODATA, refusal, validate_same_shape};
use crate::problems::pixel::Pixel;
use crate::problems::solver::{Problem, Solve, Solver};
use crate::problems::stencil::lattice::Lattice;
use crate::problems::stencil::settle::{Effort, Settled, hand_over, settle};
use crate::problems::table::{Receiver, TableOutput};
use crate::rules::dilation::DilationRule;
use crate::runtime::SolveContext;

const SEED: &str = "the seed";
const MASK: &str = "the mask";
const ELEVATIONS: &str = "the elevation model";

impl<T: Pixel, D: Dimension> Problem for Reconstruct<'_, T, D> {
    type Cell = T;
    type Solution = Settled<T, D>;
}

impl<T: Pixel, D: Dimension> Solve<T, Settled<T, D>> for Reconstruct<'_, T, D> {
    fn solve_with(&self, solver: &Solver, receiver: Receiver<'_, T>) -> Result<Settled<T, D>> {
        let lattice = self.validate_shapes()?;
        let through_corners =
            self.connectivity.map_or(Ok(true), |given| given.passes_corners(lattice.axes))?;
        let tiles = Tiles::new(lattice.shape, through_corners);
        let stack = Stack { tiles: &tiles, grids: 1, is_corrected: false };
        let images @ Images { seed, mask, nodata, .. } = self.images();
        let streams =
            [mask.stream(), seed.and_then(|seed| seed.stream()), nodata.and_then(|mask| mask.stream())];
        solver.run_on(streams.into_iter().chain([receiver.stream()]), 0, |context| {
            context.grids_at_once::<T::Key>(stack)?;
            let job = Spreading { context, lattice, images, stack, limit: self.limit };
            let mut output = TableOutput::new(context, lattice.stacked(), self.table, receiver)?;
            let effort = output
                .fill(|sink| if context.is_resident() { job.on_gpu(sink) } else { job.on_host(sink) })?;
            effort.into_answer(context, output.into_shaped(self.mask.raw_dim()))
        })
    }
}

impl<T: Pixel, D: Dimension> Reconstruct<'_, T, D> {
    fn validate_shapes(&self) -> Result<Lattice> {
        let (name, shape) = (if self.seed.is_some() { MASK } else { ELEVATIONS }, self.mask.raw_dim());
        let lattice = Lattice::new(name, &shape, &[1.0])?;
        match (&self.seed, &self.nodata) {
            (Some(_), Some(_)) => {
                Err(Error::invalid("no-data has no meaning in a reconstruction from a seed"))
            }
            (Some(seed), None) => validate_same_shape([(SEED, seed.raw_dim()), (MASK, shape)]),
            (None, _) if lattice.axes != 2 => {
                Err(Error::invalid(format!("{name} must have 2 axes, and its shape is {:?}", lattice.shape)))
            }
            (None, Some(nodata)) => validate_same_shape([(name, shape), (NODATA, nodata.raw_dim())]),
            (None, None) => Ok(()),
        }?;
        Ok(lattice)
    }
}

struct Spreading<'a, T> {
    context: &'a SolveContext<'a>,
    lattice: Lattice,
    images: Images<'a, T>,
    stack: Stack<'a>,
    limit: u64,
}

impl<T: Pixel> Spreading<'_, T> {
    /// From arrays on the host, to any back end.
    fn on_host(&self, sink: Option<TableSink<'_, T>>) -> Result<Effort> {
        let (keys, monitor) = (HostKeys(self.images), self.context.monitor());
        self.validate_values(keys.faults(monitor)?)?;
        let mut rows_done = 0;
        let pass_on = |slab: Input<'_, T::Key>, sink: TableSink<'_, T>| {
            rows_done += slab.nrows();
            sink(keys.values(slab.host(), rows_done - slab.nrows())?.view().into())
        };
        let sources = [
            GridSource::Host(&keys.start(monitor)?),
            GridSource::Host(&|slab, to| keys.write_mask(slab, to)),
        ];
        self.spread(sources, pass_on, sink)
    }

    fn on_gpu(&self, sink: Option<TableSink<'_, T>>) -> Result<Effort> {
        let keys = GpuKeys::new(self.context, self.images)?;
        self.validate_values(keys.faults()?)?;
        let start = |grid: &GpuViewMut<'_, T::Key, Ix3>| keys.write_start(grid);
        let mask = |grid: &GpuViewMut<'_, T::Key, Ix3>| keys.write_mask(grid);
        let pass_on =
            |whole: Input<'_, T::Key>, sink: TableSink<'_, T>| sink(keys.values(whole)?.view().into());
        self.spread([GridSource::Gpu(&start), GridSource::Gpu(&mask)], pass_on, sink)
    }

    /// The error for the first of `faults`: NaN in the mask, NaN in the seed, and the seed beyond the mask.
    fn validate_values(&self, faults: [Option<[usize; 3]>; 3]) -> Result<()> {
        let Images { seed, mask, erodes, .. } = self.images;
        match (faults, seed) {
            ([Some(at), _, _], _) => Err(refusal(MASK, self.lattice.axes, at, f64::NAN)),
            ([_, Some(at), _], _) => Err(refusal(SEED, self.lattice.axes, at, f64::NAN)),
            ([_, _, Some(at)], Some(seed)) => {
                let (side, method) = if erodes { ("below", "erosion") } else { ("above", "dilation") };
                Err(Error::invalid(format!(
                    "the seed is {side} the mask at {}, which {method} does not allow: {:?} against {:?}",
                    self.lattice.name(at),
                    self.context.fetch(seed, at)?,
                    self.context.fetch(mask, at)?
                )))
            }
            _ => Ok(()),
        }
    }

    /// `pass_on` turns keys back into values, for `sink`.
    fn spread(
        &self,
        [start, mask]: [GridSource<'_, T::Key>; 2],
        mut pass_on: impl FnMut(Input<'_, T::Key>, TableSink<'_, T>) -> Result<()> + Send,
        sink: Option<TableSink<'_, T>>,
    ) -> Result<Effort> {
        let (context, tiles) = (self.context, self.stack.tiles);
        let mut sink = sink.map(|sink| move |keys: Input<'_, T::Key>| pass_on(keys, sink));
        context.with_stack(
            T::Rule::from(DilationRule::new(tiles.through_corners)),
            self.stack,
            &mut |stack| {
                stack.load(Layer::Cells, 0, start)?;
                stack.load(Layer::Coefficients, 0, mask)?;
                let everywhere = Front::new(tiles, 0, 0..tiles.count())?;
                let effort =
                    settle(context, (&mut *stack, tiles), vec![everywhere], (self.limit, 1), Effort::NONE)?;
                sink.as_mut()
                    .map(|sink| hand_over(context, stack, self.lattice.stacked(), sink))
                    .transpose()?;
                Ok(effort)
            },
        )
    }
}
