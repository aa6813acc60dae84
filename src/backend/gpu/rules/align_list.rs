//! Many pairs that are too long for a batch's lanes. The batch's sequences, end to end, make one grid, in which each
//! pair is a rectangle. So one launch of the chain sweeps them all, and their borders never leave the card.

use std::cmp::Reverse;

use rayon::prelude::*;

use super::operations::{OPERATIONS_PER_WORD, unpack};
use crate::backend::gpu::kernel_table::ALIGN_LIST;
use crate::backend::gpu::params::{AlignListInputs, Trace, list_traceback_bytes};
use crate::backend::gpu::queue::Queue;
use crate::backend::gpu::schedule::launch::{ChainLaunch, FINEST_SPACING, extent_of, hull_of};
use crate::backend::gpu::sweep::GpuRule;
use crate::error::Result;
use crate::grid::batch::cut;
use crate::grid::{Monitor, Rect, Recurrence, SaveMode, Sweep, saved_cells, try_collect};
use crate::rules::align::{Affine, Batch, ChainedPair, Gotoh, Scores, Traced, with_pieces};

/// A warp traces this many letters in about 50 ms. The host's threads share out a longer path.
const LONGEST_TRACED: usize = 1 << 17;
/// The kernels count a pair's letters in 32 bits.
const LONGEST_SCORED: usize = 1 << 30;
/// The traceback's kernel takes minus this for a cell outside the band.
const OUTSIDE: i128 = 1 << 30;
/// Allocating takes time too.
const MOST_BYTES_IN_A_LAUNCH: usize = 4 << 30;

/// Each pair's alignment or, unless `traces`, its score alone. `None` where the caller must solve it singly.
pub(crate) fn solve_on_the_chain(
    queue: &mut Queue,
    batch: &Batch<'_>,
    pairs: &[ChainedPair],
    traces: bool,
    budget: usize,
    monitor: &Monitor,
) -> Result<Vec<Option<Traced>>> {
    with_pieces!(batch.scoring, PIECES => solve_in_lists::<PIECES>(queue, batch, pairs, traces, budget, monitor))
}

fn solve_in_lists<const PIECES: usize>(
    queue: &mut Queue,
    batch: &Batch<'_>,
    pairs: &[ChainedPair],
    traces: bool,
    budget: usize,
    monitor: &Monitor,
) -> Result<Vec<Option<Traced>>> {
    let grid = |place: usize| batch.rule(pairs[place].index).grid();
    let bytes = |place: usize| {
        let (grid, band) = (grid(place), pairs[place].band);
        let inner = if traces { saved_cells(&grid, band, FINEST_SPACING) } else { 0 };
        size_of::<Scores<PIECES>>() * (inner + 2 * (grid.height() + grid.width()))
    };
    let budget = budget.min(MOST_BYTES_IN_A_LAUNCH);
    let card_can_trace = list_traceback_bytes(PIECES) <= queue.card().shared_per_block;
    let suits = |&place: &usize| {
        let side = grid(place).longer_side();
        (1..=if traces { LONGEST_TRACED } else { LONGEST_SCORED }).contains(&side)
            && (card_can_trace || !traces)
            && grid(place).cells() > 0
            && bytes(place) <= budget
            && (pairs[place].band.is_none() || batch.scoring.magnitude_in_a_band(side) < OUTSIDE / 2)
    };
    // A launch's rectangles are all tiled alike, and all get as many tickets as the tallest.
    let class = |place: usize| grid(place).height().max(FINEST_SPACING).ilog2() / 2;
    let mut places = Vec::from_iter((0..pairs.len()).filter(suits));
    places.sort_by_cached_key(|&place| Reverse(class(place)));

    let mut answers = try_collect(pairs.iter().map(|_| None))?;
    for alike in places.chunk_by(|&a, &b| class(a) == class(b)) {
        for group in cut(alike.len(), usize::MAX, budget, |k| bytes(alike[k])) {
            let listed = Vec::from_iter(alike[group.clone()].iter().map(|&place| pairs[place]));
            let found = solve_list::<PIECES>(queue, batch, &listed, traces, monitor)?;
            alike[group].iter().zip(found).for_each(|(&place, traced)| answers[place] = Some(traced));
            queue.release_memory()?;
        }
    }
    Ok(answers)
}

fn solve_list<const PIECES: usize>(
    queue: &mut Queue,
    batch: &Batch<'_>,
    pairs: &[ChainedPair],
    traces: bool,
    monitor: &Monitor,
) -> Result<Vec<Traced>> {
    let rule = Gotoh::<PIECES>::new(Affine {
        query: &batch.queries.codes,
        target: &batch.targets.codes,
        scoring: batch.scoring,
        mode: batch.mode,
    });
    let rects = Vec::from_iter(pairs.iter().map(|pair| {
        let [query, target] = batch.pair(pair.index);
        Rect { rows: batch.queries.range(query), columns: batch.targets.range(target) }
    }));
    let (borders, save) = (&rule.borders(), if traces { SaveMode::Finest } else { SaveMode::Outer });
    let sweeps = Vec::from_iter(rects.iter().zip(pairs).map(|(rect, pair)| Sweep {
        rect,
        band: pair.band.map(|band| band.moved_to(rect)),
        borders,
        save,
        budget: 0,
        monitor,
    }));
    let (tiling, chain_inputs) = rule.prepare(queue, &hull_of(&sweeps), extent_of(&sweeps), false)?;

    let mut first_words = vec![0];
    for rect in &rects {
        let words = if traces { (rect.height() + rect.width()).div_ceil(OPERATIONS_PER_WORD) } else { 0 };
        first_words.push(first_words[first_words.len() - 1] + words);
    }
    let (scores, ends) = (queue.allocate::<i32>(pairs.len())?, queue.allocate::<Trace>(pairs.len())?);
    let operations = queue.allocate::<u32>(first_words[pairs.len()])?;
    let inputs = AlignListInputs {
        query: chain_inputs.query,
        target: chain_inputs.target,
        scoring: chain_inputs.scoring,
        scores: scores.address(),
        traces: if traces { ends.address() } else { 0 },
        operations: operations.address(),
        first_words: queue.upload(&first_words)?,
        strip_rows: tiling.kernel.strip_rows() as i32,
        mode: batch.mode as i32,
    };
    let [before, after] = ALIGN_LIST[PIECES - 1];
    let (before, after) = (
        queue.load_kernel(before, 0)?,
        queue.load_kernel(after, if traces { list_traceback_bytes(PIECES) } else { 0 })?,
    );
    let launch = ChainLaunch::prepare(queue, &sweeps, tiling, rule.has_peak())?;
    // SAFETY: these kernels take these inputs, which have room for each pair's answer.
    unsafe {
        launch.for_each_rectangle(queue, before, inputs)?;
        launch.enqueue(queue, None, chain_inputs)?;
        queue.wait()?;
        launch.for_each_rectangle(queue, after, inputs)?;
    }
    queue.wait()?;

    let scores = queue.read::<i32>(&scores, 0, pairs.len())?;
    if !traces {
        return Ok(scores.into_iter().map(Traced::score_only).collect());
    }
    let ends = queue.read::<Trace>(&ends, 0, pairs.len())?;
    let operations = queue.read::<u32>(&operations, 0, first_words[pairs.len()])?;
    let unpacked =
        |k: usize| unpack(&batch.rule(pairs[k].index), scores[k], &ends[k], &operations[first_words[k]..]);
    Ok((0..pairs.len()).into_par_iter().map(unpacked).collect())
}
