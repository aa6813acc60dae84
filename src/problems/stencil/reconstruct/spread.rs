//! The checks, and the sweeps over keys from either source.

use super::gpu_keys::GpuKeys;
use super::host_keys::HostKeys;
use super::problem::{Connectivity, Reconstruct};
use crate::error::{Error, Result};
use crate::grid::stencil::{Field, GridSource};
use crate::grid::{GpuViewMut, Input, TableSink};
use crate::problems::input::{NODATA, validate_not_empty, validate_same_shape};
use crate::problems::pixel::{Key, Pixel};
use crate::problems::solver::{Problem, Solve, Solver};
use crate::problems::stencil::driver::{Settled, settle};
use crate::problems::table::{Receiver, TableOutput};
use crate::runtime::SolveContext;

const SEED: &str = "the seed";
const MASK: &str = "the mask";

impl<T: Pixel> Reconstruct<'_, T> {
    fn validate_shapes(&self) -> Result<()> {
        let (name, shape) =
            (if self.seed.is_some() { MASK } else { "the elevation model" }, self.mask.raw_dim());
        validate_not_empty(name, self.mask.dim())?;
        self.nodata
            .map_or(Ok(()), |nodata| validate_same_shape([(name, shape), (NODATA, nodata.raw_dim())]))?;
        match self.seed {
            Some(_) if self.nodata.is_some() => {
                Err(Error::invalid("no-data has no meaning in a reconstruction from a seed"))
            }
            Some(seed) => validate_same_shape([(SEED, seed.raw_dim()), (MASK, shape)]),
            None => Ok(()),
        }
    }

    /// The error for the first of `faults`: NaN in the mask, NaN in the seed, and the seed beyond the mask.
    fn validate_values(&self, context: &SolveContext<'_>, faults: [Option<(usize, usize)>; 3]) -> Result<()> {
        let nan = |input, (row, column)| Err(Error::Value { input, row, column, value: f64::NAN });
        match (faults, self.seed) {
            ([Some(at), _, _], _) => nan(MASK, at),
            ([_, Some(at), _], _) => nan(SEED, at),
            ([_, _, Some(at @ (row, column))], Some(seed)) => {
                let (side, method) = if self.erodes { ("below", "erosion") } else { ("above", "dilation") };
                Err(Error::invalid(format!(
                    "the seed is {side} the mask at row {row}, column {column} (counted from 0), which {method} \
                     does not allow: {:?} against {:?}",
                    context.fetch(seed, at)?,
                    context.fetch(self.mask, at)?
                )))
            }
            _ => Ok(()),
        }
    }

    /// `pass_on` turns keys back into values, for `sink`.
    fn spread(
        &self,
        context: &SolveContext<'_>,
        [start, coefficients]: [GridSource<'_, T::Key>; 2],
        mut pass_on: impl FnMut(Input<'_, T::Key>, TableSink<'_, T>) -> Result<()> + Send,
        sink: Option<TableSink<'_, T>>,
    ) -> Result<Settled<T>> {
        let (height, width) = self.mask.dim();
        let mut sink = sink.map(|sink| move |keys: Input<'_, T::Key>| pass_on(keys, sink));
        let sink = sink.as_mut().map(|sink| sink as TableSink<'_, T::Key>);
        let rule = T::Key::rule(self.connectivity == Connectivity::Eight);
        settle(context, rule, Field { height, width, start, coefficients }, self.limit, sink)
    }

    fn spread_from_host(
        &self,
        context: &SolveContext<'_>,
        sink: Option<TableSink<'_, T>>,
    ) -> Result<Settled<T>> {
        let keys = HostKeys::new(self);
        self.validate_values(context, keys.faults(context.monitor())?)?;
        let mut rows_done = 0;
        let pass_on = |slab: Input<'_, T::Key>, sink: TableSink<'_, T>| {
            rows_done += slab.nrows();
            sink(keys.values(slab.host(), rows_done - slab.nrows())?.view().into())
        };
        self.spread(
            context,
            [GridSource::Rows(&keys.start(context.monitor())?), GridSource::Rows(&keys.mask())],
            pass_on,
            sink,
        )
    }

    fn spread_on_gpu(
        &self,
        context: &SolveContext<'_>,
        sink: Option<TableSink<'_, T>>,
    ) -> Result<Settled<T>> {
        let keys = GpuKeys::new(context, self)?;
        self.validate_values(context, keys.faults()?)?;
        let start = |grid: &GpuViewMut<'_, T::Key>| keys.write_start(grid);
        let mask = |grid: &GpuViewMut<'_, T::Key>| keys.write_mask(grid);
        let pass_on =
            |whole: Input<'_, T::Key>, sink: TableSink<'_, T>| sink(keys.values(whole)?.view().into());
        self.spread(context, [GridSource::Gpu(&start), GridSource::Gpu(&mask)], pass_on, sink)
    }
}

impl<T: Pixel> Problem for Reconstruct<'_, T> {
    type Cell = T;
    type Solution = Settled<T>;
}

impl<T: Pixel> Solve<T, Settled<T>> for Reconstruct<'_, T> {
    fn solve_with(&self, solver: &Solver, receiver: Receiver<'_, T>) -> Result<Settled<T>> {
        self.validate_shapes()?;
        let (seed, nodata) =
            (self.seed.and_then(|seed| seed.stream()), self.nodata.and_then(|mask| mask.stream()));
        solver.run_on([self.mask.stream(), seed, nodata, receiver.stream()], 0, |context| {
            let mut output = TableOutput::new(context, self.mask.dim(), self.table, receiver)?;
            let settled = output.fill(|sink| match context.is_resident() {
                true => self.spread_on_gpu(context, sink),
                false => self.spread_from_host(context, sink),
            })?;
            Ok(Settled { table: output.into_table(), ..settled })
        })
    }
}
