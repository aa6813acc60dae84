//! All pairs of two sets of series, with a lane for each pair.

use bytemuck::cast_slice;
use ndarray::{ArrayView2, ArrayViewMut2};

use super::feed::{Feed, interleave};
use crate::backend::gpu::kernel::LoadedKernel;
use crate::backend::gpu::params::{DeviceMember, PairParams};
use crate::backend::gpu::queue::{LaunchRequest, Queue};
use crate::backend::gpu::sweep::GpuRule;
use crate::error::Result;
use crate::grid::{Banded, Member, Monitor, PairBorders, Pairs};
use crate::rules::float::Float;

/// A lane takes 10 ms for so much work, in additions. Fewer pairs than fill the card are quicker on the chain beyond
/// that, where each has many lanes.
const BRIEF_PAIR: u64 = 1 << 23;
const PAIRS_THAT_FILL_A_CARD: usize = 8192;
/// A warp cannot stop within a task, which a display's watchdog would not bear for longer.
const LONGEST_PAIR: u64 = 1 << 29;
/// The kernel counts a strip's cells in 32 bits.
const LONGEST_SERIES: usize = 1 << 16;
/// Allocating takes time too.
const MOST_SCRATCH_BYTES: usize = 4 << 30;

/// A rule with a kernel for the pair walker.
///
/// # Safety
/// That kernel reads the names of the `feed`, and its cells are no larger than the rule's edges.
pub(crate) unsafe trait GpuPairs: GpuRule<Entry: Float> + Banded {
    fn feed(&self) -> Feed<'_, Self::Entry>;
    fn pair_kernel(&self, queue: &mut Queue, pairs: Pairs<'_>) -> Result<LoadedKernel>;
}

/// Fills `cells` with each wanted pair's answer, unless the pairs do not suit lanes.
pub(crate) fn solve_in_lanes<R: GpuPairs>(
    queue: &mut Queue,
    (rule, borders): (&R, &PairBorders<R::Edge>),
    pairs: Pairs<'_>,
    mut cells: ArrayViewMut2<'_, R::Entry>,
    (budget, monitor): (usize, &Monitor),
) -> Result<bool> {
    let (feed, (starts, interleaved), largest) = (rule.feed(), interleave(pairs.y), pairs.largest());
    let work = largest.cells_in(pairs.widest_band()).saturating_mul(rule.work() as u64);
    let most_work = if cells.len() < PAIRS_THAT_FILL_A_CARD { BRIEF_PAIR } else { LONGEST_PAIR };
    if work > most_work
        || largest.longer_side() > LONGEST_SERIES
        || interleaved * feed.planes() * size_of::<R::Entry>() > budget.max(1 << 20)
    {
        return Ok(false);
    }
    let kernel = rule.pair_kernel(queue, pairs)?;
    let (tickets, line_cells) = (cells.len().div_ceil(32), largest.width() + kernel.config.step);
    let line_bytes = 32 * line_cells * size_of::<R::Edge>();
    let affordable = (budget.min(MOST_SCRATCH_BYTES) / line_bytes).max(1);
    let blocks = queue
        .blocks_for_unscheduled("a batch of small ones", tickets, kernel.resident)
        .min(tickets)
        .min(affordable);

    let [rows, columns] = [pairs.x, pairs.y].map(Member::hull);
    let on_device = |first: usize| {
        move |(member, interleaved): (&Member, usize)| DeviceMember {
            start: (member.samples.start - first) as i64,
            interleaved: interleaved as i64,
            length: member.len() as i32,
            radius: member.radius.min(LONGEST_SERIES) as i32,
            cutoff: member.cutoff,
        }
    };
    let (left, top) = match &borders.sides {
        Some([left, top]) => (queue.upload(&left[rows.clone()])?, queue.upload(&top[columns.clone()])?),
        None => (0, 0),
    };
    let mut corner = [0.0; 8];
    corner
        .iter_mut()
        .zip(cast_slice::<_, R::Entry>(&[borders.corner]))
        .for_each(|(to, &state)| *to = state.into());
    let (results, (counters, control)) = (queue.allocate::<R::Entry>(cells.len())?, queue.counters(0)?);
    let params = PairParams {
        queries: queue.upload(&Vec::from_iter(pairs.x.iter().zip(0..).map(on_device(rows.start))))?,
        targets: queue.upload(&Vec::from_iter(pairs.y.iter().zip(starts).map(on_device(columns.start))))?,
        query_count: pairs.x.len() as i64,
        target_count: pairs.y.len() as i64,
        highest: pairs.wanted.map_or(i64::MAX, |wanted| wanted.highest),
        top,
        left,
        corner,
        results: results.address(),
        answer: rule.answer() as i64,
        scratch: queue.allocate::<u8>(blocks * line_bytes)?.address(),
        line_cells: line_cells as i64,
        control,
        inputs: feed.for_pairs(queue, rows, pairs.y)?,
    };
    let request = LaunchRequest {
        kernel,
        blocks,
        cooperative: false,
        counters,
        tickets,
        cells: pairs.cells(),
        monitor: monitor.clone(),
    };
    // SAFETY: the buffers were sized above, and the rule vouches for its names.
    unsafe { queue.enqueue(request, [params]) }?;
    queue.wait()?;
    let found = queue.read(&results, 0, cells.len())?;
    cells.assign(&ArrayView2::from_shape(pairs.shape(), &found).expect("one result for each pair"));
    Ok(true)
}
