//! Where a rule meets the chain.

use bytemuck::Pod;
use rayon::prelude::*;

use super::queue::{GpuBackend, Queue};
use super::slowdown::Resource;
use crate::backend::gpu::schedule::launch::{ChainLaunch, LIST_BYTES, extent_of, hull_of};
use crate::backend::gpu::schedule::slabs::{Slab, Slabs, slab_size};
use crate::backend::gpu::schedule::tiling::{Extent, Tiling};
use crate::error::Result;
use crate::grid::{Input, Rect, Recurrence, SERIES_ALIGNMENT, SavedBorders, Sweep, TableSink};

/// A recurrence with a kernel.
///
/// # Safety
/// `prepare` and `on_slab` give the inputs that the kernel of the tiling takes.
pub(crate) unsafe trait GpuRule: Recurrence {
    type Inputs: Pod;

    /// Chooses a kernel for `extent`, and uploads what it reads of `rect`.
    fn prepare(
        &self,
        queue: &mut Queue,
        rect: &Rect,
        extent: Extent,
        with_table: bool,
    ) -> Result<(Tiling, Self::Inputs)>;

    /// The matrices that it reads, which go to the card in slabs.
    fn matrices(&self) -> Vec<Input<'_, Self::Entry>> {
        Vec::new()
    }

    /// Points `inputs` at a slab, which holds the matrices and receives the table.
    fn on_slab(inputs: Self::Inputs, _slab: Slab, _with_table: bool) -> Self::Inputs {
        inputs
    }

    /// On a full card.
    fn cells_per_second(&self) -> (f64, Resource);

    /// Whether its kernel has yet to be compiled. `gpu` is `None` until one is running.
    fn needs_compiling(&self, _gpu: Option<&GpuBackend>, _with_table: bool) -> bool {
        false
    }
}

/// Enqueues one launch over all of `sweeps`. The rule reads no matrix.
pub(crate) fn enqueue<'a, R: GpuRule>(
    queue: &mut Queue,
    rule: &R,
    sweeps: &'a [Sweep<'a, R::Edge>],
) -> Result<ChainLaunch<'a, R::Edge>> {
    assert!(rule.matrices().is_empty(), "matrices go through slabs");
    let (tiling, inputs) = rule.prepare(queue, &hull_of(sweeps), extent_of(sweeps), false)?;
    let launch = ChainLaunch::prepare(queue, sweeps, tiling, rule.has_peak())?;
    launch.upload_borders(queue)?;
    // SAFETY: the rule vouches for the inputs, which the queue holds.
    unsafe { launch.enqueue(queue, None, inputs) }?;
    Ok(launch)
}

/// Sweeps many rectangles, in few launches, and gives what `read` finds in each one's borders.
pub(crate) fn sweep_each<R: GpuRule, O: Send>(
    queue: &mut Queue,
    rule: &R,
    mut sweeps: &[Sweep<'_, R::Edge>],
    read: impl Fn(&SavedBorders<R::Edge>) -> Result<O> + Send + Sync,
) -> Result<Vec<O>> {
    let mut found = Vec::new();
    while let Some(first) = sweeps.first() {
        // A kernel loads several samples at once, from a multiple of their size past the launch's first.
        let is_aligned =
            |Rect { rows, columns }: &Rect| (rows.start | columns.start).is_multiple_of(SERIES_ALIGNMENT);
        let mut bytes = 0;
        let fitting = sweeps.iter().take_while(|sweep| {
            bytes += 2 * (sweep.rect.height() + sweep.rect.width() + 1) * size_of::<R::Edge>();
            is_aligned(sweep.rect) && bytes <= first.budget.min(LIST_BYTES)
        });
        let launched;
        (launched, sweeps) = sweeps.split_at(fitting.count().max(1));
        let saved = enqueue(queue, rule, launched)?.finish(queue)?;
        found.extend(saved.par_iter().map(&read).collect::<Result<Vec<_>>>()?);
        queue.release_memory()?;
    }
    Ok(found)
}

/// Sweeps one rectangle of any rule, and waits for it.
pub(crate) fn sweep<R: GpuRule>(
    queue: &mut Queue,
    rule: &R,
    sweep: &Sweep<'_, R::Edge>,
    sink: Option<TableSink<'_, R::Entry>>,
) -> Result<SavedBorders<R::Edge>> {
    let (sweeps, with_table) = (std::slice::from_ref(sweep), sink.is_some());
    let matrices = Vec::from_iter(rule.matrices().into_iter().map(|matrix| matrix.part(sweep.rect)));
    if matrices.is_empty() && !with_table {
        return Ok(enqueue(queue, rule, sweeps)?.finish(queue)?.remove(0));
    }
    let extent = Extent { height: slab_size::<R>(sweep, matrices.len()).1, ..extent_of(sweeps) };
    let (tiling, inputs) = rule.prepare(queue, sweep.rect, extent, with_table)?;
    let slabs = Slabs::prepare(queue, rule, sweep, tiling, matrices)?;
    // SAFETY: the rule vouches for the inputs, and a launch touches only its slab's rows.
    unsafe { slabs.run(queue, |slab| R::on_slab(inputs, slab, with_table), sink) }
}
