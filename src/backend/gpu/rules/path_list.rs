//! Cheapest paths through a stack of matrices that lies on the card. Each is a rectangle of one launch of the chain,
//! which reads it where it is, and checks it on the way.

use bytemuck::Zeroable;
use ndarray::Ix3;

use crate::backend::gpu::elements::as_stack;
use crate::backend::gpu::kernel::no_kernel_fits;
use crate::backend::gpu::kernel_table::{KernelFamily, PATH, PATH_LIST};
use crate::backend::gpu::params::{MatrixInputs, PATH_TRACEBACK_CELLS, PathEnd, PathListInputs, Strided};
use crate::backend::gpu::queue::Queue;
use crate::backend::gpu::schedule::launch::{ChainLaunch, extent_of};
use crate::backend::gpu::schedule::tiling::{Extent, Tiling};
use crate::error::Result;
use crate::grid::{Band, ComputedBorders, GpuView, GpuViewMut, Monitor, Rect, SaveMode, Sweep, try_collect};
use crate::rules::float::{Float, nearest};

pub(crate) struct PathList<'a, T> {
    pub costs: GpuView<'a, T, Ix3>,
    /// The part of each matrix that counts, from its first cell, and the band in it.
    pub grids: &'a [(Rect, Option<Band>)],
    /// Whether a path goes from anywhere in the first row to anywhere in the last.
    pub has_free_ends: bool,
    pub traces: bool,
    /// The lowest cost allowed.
    pub least: f64,
}

/// What the card found in one matrix.
pub(crate) struct FoundPath<T> {
    pub value: T,
    /// If they were traced, from first to last.
    pub cells: Vec<(usize, usize)>,
    /// Whether a cost in the band is not allowed, which makes the rest meaningless.
    pub is_refused: bool,
}

/// Cells of `tables` that are in no grid or band become infinite.
pub(crate) fn cheapest_paths<T: Float>(
    queue: &mut Queue,
    &PathList { costs, grids, has_free_ends, traces, least }: &PathList<'_, T>,
    tables: Option<&GpuViewMut<'_, T, Ix3>>,
    monitor: &Monitor,
) -> Result<Vec<FoundPath<T>>> {
    let ([count, height, width], matrices) = as_stack(&costs, 1);
    let whole = Rect::whole(height, width);
    assert!(grids.len() == count && grids.iter().all(|(rect, _)| rect.hull(&whole) == whole));
    let scratch = (traces && tables.is_none()).then(|| queue.array(costs.raw_dim())).transpose()?;
    let mut strided_tables = Strided::zeroed();
    if let Some(tables) = tables.or(scratch.as_ref().map(|scratch| scratch.cells())) {
        assert_eq!(tables.view().raw_dim(), costs.raw_dim());
        if grids.iter().any(|(rect, band)| *rect != whole || band.is_some()) {
            queue.wall(tables, None, T::infinity())?;
        }
        strided_tables = as_stack(&tables.view(), 1).1;
    }

    // A kernel writes the borders, so nothing asks for these.
    let borders = &ComputedBorders(|_, _| T::infinity());
    let sweeps = Vec::from_iter(grids.iter().map(|(rect, band)| Sweep {
        rect,
        band: *band,
        borders,
        save: SaveMode::Outer,
        budget: 0,
        monitor,
    }));
    let tiling = tiling_for(queue, PATH[T::PRECISION], extent_of(&sweeps))?;
    let launch = ChainLaunch::prepare(queue, &sweeps, tiling, false)?;
    let [before, after] = PATH_LIST[T::PRECISION];
    let (before, after) =
        (queue.load_kernel(before, 0)?, queue.load_kernel(after, PATH_TRACEBACK_CELLS * size_of::<T>())?);

    let most_steps = if traces { height + width } else { 0 };
    let (refusals, ends) = (queue.allocate::<i32>(count)?, queue.allocate::<PathEnd>(count)?);
    let steps = queue.allocate::<u8>(count * most_steps)?;
    queue.state.stream.zero(&refusals, 0..refusals.len())?;
    let (tables, refusals, has_free_ends) = (strided_tables, refusals.address(), i64::from(has_free_ends));
    let inputs = PathListInputs {
        tables,
        refusals,
        ends: ends.address(),
        steps: if traces { steps.address() } else { 0 },
        most_steps: most_steps as i64,
        has_free_ends,
    };
    // SAFETY: these kernels take these inputs. The grids lie in the costs and the tables, and each has room for its
    // answer.
    unsafe {
        launch.for_each_rectangle(queue, before, inputs)?;
        launch.enqueue(
            queue,
            None,
            MatrixInputs { matrices, tables, refusals, least, has_free_start: has_free_ends },
        )?;
        // A traceback could lose its way in the table of an aborted sweep.
        if traces {
            queue.wait()?;
        }
        launch.for_each_rectangle(queue, after, inputs)?;
    }
    queue.wait()?;

    let (ends, steps) = (queue.read::<PathEnd>(&ends, 0, count)?, queue.read::<u8>(&steps, 0, steps.len())?);
    let found = |(k, (end, (rect, _))): (usize, (PathEnd, &(Rect, _)))| {
        let steps = &steps[k * most_steps..][..end.steps as usize];
        let cells =
            if traces { cells_of((rect.height() - 1, end.column as usize), steps) } else { Vec::new() };
        FoundPath { value: nearest(end.value), cells, is_refused: end.is_refused != 0 }
    };
    try_collect(ends.into_iter().zip(grids).enumerate().map(found))
}

/// A stack is fastest in the tallest strips whose blocks can share a multiprocessor, if its matrices fill them.
fn tiling_for(queue: &mut Queue, family: KernelFamily, extent: Extent) -> Result<Tiling> {
    let tiling = if extent.rectangles == 1 {
        Tiling::choose(queue, &[family], extent, |_| Some(0))?
    } else {
        let kernels = queue.load_kernels(family, |config| (family.sharers(config) > 1).then_some(0))?;
        let kernel = kernels.iter().find(|kernel| kernel.strip_rows() >= extent.height).or(kernels.last());
        Tiling::among(queue, kernel.map_or(&[], std::slice::from_ref), extent)
    };
    tiling.ok_or_else(no_kernel_fits)
}

/// `steps` lead back from the `last` cell, as `kernels/path_list.cu` numbers them.
fn cells_of(last: (usize, usize), steps: &[u8]) -> Vec<(usize, usize)> {
    const WEST: u8 = 1;
    const NORTH: u8 = 2;
    let back = |(i, j): &mut (usize, usize), &step: &u8| {
        (*i, *j) = (*i - usize::from(step != WEST), *j - usize::from(step != NORTH));
        Some((*i, *j))
    };
    let mut cells = Vec::from_iter([last].into_iter().chain(steps.iter().scan(last, back)));
    cells.reverse();
    cells
}
