//! Many small alignments in a few launches: sorts the pairs by size, and gives each the narrowest kernel that is
//! exact for it. A pair that no kernel here suits is left to the caller.

use std::cmp::Reverse;

use bytemuck::Zeroable;
use rayon::prelude::*;

use super::align::{PairScores, family_for};
use super::operations::{OPERATIONS_PER_WORD, unpack};
use super::packing::Packed;
use crate::backend::gpu::kernel::LoadedKernel;
use crate::backend::gpu::kernel_table::{
    Alignments, BATCH_GENERAL, BATCH_MYERS, BATCH_PAIRED, BATCH_SEARCH, BATCH_TRACED, KernelConfig,
    PackedAlignments,
};
use crate::backend::gpu::params::{AlignBatchInputs, DeviceSequences, Trace};
use crate::backend::gpu::queue::Queue;
use crate::backend::gpu::schedule::small_grids::{SmallGrids, fastest_for, steps};
use crate::error::Result;
use crate::grid::batch::{Pairing, Sequences};
use crate::grid::{Monitor, try_collect};
use crate::rules::align::{
    Batch, DECLINED, LONGEST_IN_LANES, LONGEST_TRACED_IN_LANES, LaneScope, Mode, Traced,
};

/// A longer sequence makes its warp, and that warp's scratch memory, stand out from the rest.
const LONGEST_ORDINARY: usize = 8192;
/// A warp takes about 10 ms for this many cells, and the chain a twentieth of that.
const CELLS_OF_A_SHORT_TASK: u64 = 1 << 24;
const MOST_CELLS_OF_A_TASK: u64 = 1 << 30;
/// A pair that is a larger share of the batch would keep the card waiting for its warp.
const FEWEST_TASKS: u64 = 8192;
/// A warp hears of an abort only between strips, and crosses this many columns in about half a second.
const WIDEST: usize = 1 << 21;
/// A warp's scratch memory for each column: for H, and again for each piece of the gap costs.
const LINE_BYTES: usize = 16;
/// With fewer targets, most of a warp that shares one query would idle.
const FEWEST_TARGETS_TO_SEARCH: usize = 16;
/// Threads share pairs out no more finely than this.
const GRAIN: usize = 1 << 14;

/// Each pair's score, in the pairing's order, or [`DECLINED`].
pub(crate) fn score_batch(
    queue: &mut Queue,
    batch: &Batch<'_>,
    budget: usize,
    monitor: &Monitor,
) -> Result<Vec<i32>> {
    let mut card = OnCard::upload(queue, batch, budget, monitor)?;
    let mut scores = try_collect(std::iter::repeat_n(DECLINED, batch.len()))?;
    let rest = match batch.pairing {
        Pairing::Cross => card.search(&mut scores)?,
        Pairing::Listed(_) => try_collect(0..batch.len())?,
    };
    if rest.is_empty() {
        return Ok(scores);
    }

    let (packed, general) = (card.packed(BATCH_PAIRED, own_profile)?, card.load(BATCH_GENERAL, |_| 0)?);
    let cells: u64 =
        rest.par_iter().with_min_len(GRAIN).map(|&index| cells_of(size_of_pair(batch, index))).sum();
    let longest_task =
        if card.queue.card().has_watchdog { CELLS_OF_A_SHORT_TASK } else { MOST_CELLS_OF_A_TASK };
    let most_cells = (cells / FEWEST_TASKS).clamp(CELLS_OF_A_SHORT_TASK, longest_task);
    let line_bytes = LINE_BYTES * (1 + batch.scoring.gaps().pieces().count());
    let widest = (budget / line_bytes).clamp(LONGEST_ORDINARY, WIDEST);
    let packing = card.packing;
    let classes = sort_into_classes(batch, rest, |size @ (height, width)| {
        let narrow = fastest_for(&packed, height).filter(|_| fits_packed(batch, packing, size));
        let class = (narrow, width > LONGEST_ORDINARY);
        (cells_of(size) <= most_cells
            && width <= widest
            && height.min(width) <= LONGEST_IN_LANES
            && (narrow.is_some() || !general.is_empty()))
        .then_some(class)
    });
    for ((narrow, _), pairs) in classes {
        let kernel = narrow.map_or_else(|| &general[0], |index| &packed[index]);
        let found = card.run_listed(kernel, &pairs, 0, card.inputs)?;
        pairs.iter().zip(found).for_each(|(&index, score)| scores[index] = score);
    }
    Ok(scores)
}

/// Each listed pair's alignment, or `None` where the caller must solve it singly.
pub(crate) fn trace_batch(
    queue: &mut Queue,
    batch: &Batch<'_>,
    budget: usize,
    monitor: &Monitor,
) -> Result<Vec<Option<Traced>>> {
    let mut card = OnCard::upload(queue, batch, budget, monitor)?;
    let mut traced = try_collect((0..batch.len()).map(|_| None))?;
    let Some(kernel) = card.packed(BATCH_TRACED, own_profile)?.pop() else { return Ok(traced) };
    let table_bytes = |(height, width): Size| {
        height.next_multiple_of(kernel.strip_rows()) * steps(&kernel, width) * kernel.config.step * 16
    };
    let packing = card.packing;
    let classes = sort_into_classes(batch, try_collect(0..batch.len())?, |size @ (height, width)| {
        let longer = height.max(width);
        (longer <= LONGEST_TRACED_IN_LANES
            && table_bytes((longer, longer)) <= budget
            && fits_packed(batch, packing, size))
        .then(|| longer.next_power_of_two().max(256))
    });
    for (_, pairs) in classes {
        let largest = (pairs.iter().map(|&index| size_of_pair(batch, index)))
            .fold((0, 0), |a, b| (a.0.max(b.0), a.1.max(b.1)));
        let words = (largest.0 + largest.1).div_ceil(OPERATIONS_PER_WORD);
        let traces = card.queue.allocate::<Trace>(pairs.len())?;
        let operations = card.queue.allocate::<u32>(pairs.len() * words)?;
        let inputs = AlignBatchInputs {
            traces: traces.address(),
            operations: operations.address(),
            operation_words: words as i32,
            ..card.inputs
        };
        let scores = card.run_listed(&kernel, &pairs, table_bytes(largest), inputs)?;
        let traces = card.queue.read::<Trace>(&traces, 0, pairs.len())?;
        let operations = card.queue.read::<u32>(&operations, 0, pairs.len() * words)?;
        let found: Vec<_> = (scores.par_iter().zip(&traces).zip(operations.par_chunks(words)).zip(&pairs))
            .map(|(((&score, trace), operations), &index)| {
                (score != DECLINED).then(|| unpack(&batch.rule(index), score, trace, operations))
            })
            .collect();
        pairs.iter().zip(found).for_each(|(&index, alignment)| traced[index] = alignment);
    }
    Ok(traced)
}

/// A grid's height and width.
type Size = (usize, usize);

fn size_of_pair(batch: &Batch<'_>, index: usize) -> Size {
    size_of_grid(batch, batch.pair(index))
}

fn size_of_grid(batch: &Batch<'_>, [query, target]: [usize; 2]) -> Size {
    (batch.queries.get(query).len(), batch.targets.get(target).len())
}

fn cells_of((height, width): Size) -> u64 {
    height as u64 * width as u64
}

/// Groups `pairs` by `class`, each group largest first, so that a warp's grids are alike. It drops the pairs that
/// have no class or no cells.
fn sort_into_classes<C: Ord + Copy + Send>(
    batch: &Batch<'_>,
    pairs: Vec<usize>,
    class: impl Fn(Size) -> Option<C> + Sync,
) -> Vec<(C, Vec<usize>)> {
    // Heights this close mostly take the same number of strips.
    const HEIGHT_GRAIN: usize = 32;
    let mut keyed: Vec<_> = (pairs.into_par_iter())
        .with_min_len(GRAIN)
        // Reads tend to have the size of the last.
        .map_with(((0, 0), None), |last, index| {
            let size = size_of_pair(batch, index);
            if size != last.0 {
                *last = (size, Some(size).filter(|&size| cells_of(size) > 0).and_then(&class));
            }
            (last.1, Reverse((size.0.div_ceil(HEIGHT_GRAIN) as u32, size.1 as u32)), index)
        })
        .collect();
    keyed.par_sort_unstable();
    keyed
        .chunk_by(|a, b| a.0 == b.0)
        .filter_map(|run| Some((run[0].0?, run.iter().map(|&(.., index)| index).collect())))
        .collect()
}

/// A profile's bytes for each target letter: with rows of its own for every pair, or with the same for all.
fn own_profile(config: KernelConfig) -> usize {
    64 * config.rows
}

fn common_profile(config: KernelConfig) -> usize {
    8 * config.rows.next_multiple_of(16)
}

/// Local pairs are always tried, since a kernel notices when one overflows.
fn fits_packed(batch: &Batch<'_>, packed: Option<Packed>, (rows, columns): Size) -> bool {
    // Room for two new gaps and a byte of the profile.
    let reserved = 2 * batch.scoring.gaps().upper_bound().cost(1) + 128;
    let scope = LaneScope::Grid { rows, columns, mode: batch.mode };
    packed.and_then(|packed| batch.scoring.fits_lanes(scope, packed.highest(), reserved)).is_some()
}

/// A batch whose sequences and scoring are on the card.
struct OnCard<'a> {
    queue: &'a mut Queue,
    batch: &'a Batch<'a>,
    budget: usize,
    monitor: &'a Monitor,
    inputs: AlignBatchInputs,
    /// What the card and the scoring suit.
    packing: Option<Packed>,
}

impl<'a> OnCard<'a> {
    fn upload(
        queue: &'a mut Queue,
        batch: &'a Batch<'a>,
        budget: usize,
        monitor: &'a Monitor,
    ) -> Result<Self> {
        let (mode, gap) = (batch.mode, batch.scoring.gap_costs());
        let highest = |codes: &[u8]| codes.iter().fold(0, |highest, &code| highest.max(code));
        let highest_code = batch.targets.codes.par_chunks(1 << 20).map(highest).max().unwrap_or(0);
        // This makes each row of padding equal to the top border.
        let padding = if mode == Mode::Global { -gap.open - gap.extend } else { 0 };
        let scores = PairScores::new(batch.scoring, &Vec::from_iter(0..=highest_code), Some(padding));
        let mut upload = |sequences: &Sequences| -> Result<_> {
            Ok(DeviceSequences {
                codes: queue.upload(&sequences.codes)?,
                offsets: queue.upload(&sequences.offsets)?,
            })
        };
        let inputs = AlignBatchInputs {
            queries: upload(batch.queries)?,
            targets: upload(batch.targets)?,
            scoring: scores.upload(queue)?,
            mode: mode as i32,
            ..Zeroable::zeroed()
        };
        let packing = scores.packed(queue);
        Ok(Self { queue, batch, budget, monitor, inputs, packing })
    }

    fn load(
        &mut self,
        families: Alignments,
        bytes_per_letter: fn(KernelConfig) -> usize,
    ) -> Result<Vec<LoadedKernel>> {
        let (family, letters) =
            (family_for(families, self.batch.scoring, self.batch.mode), self.inputs.scoring.target_letters);
        self.queue.load_kernels(family, |config| Some(letters as usize * bytes_per_letter(config)))
    }

    fn packed(
        &mut self,
        families: PackedAlignments,
        bytes_per_letter: fn(KernelConfig) -> usize,
    ) -> Result<Vec<LoadedKernel>> {
        self.packing.map_or(Ok(Vec::new()), |packed| self.load(packed.of(families), bytes_per_letter))
    }

    /// Scores ordinary queries against ordinary targets, a query to a warp, and returns the pairs that are left.
    fn search(&mut self, scores: &mut [i32]) -> Result<Vec<usize>> {
        let Batch { queries, targets, scoring, mode, .. } = *self.batch;
        let is_ordinary = |length: usize| (1..=LONGEST_ORDINARY).contains(&length);
        let length_of = |target: &u32| targets.get(*target as usize).len();
        let (mut ordinary, others): (Vec<u32>, Vec<u32>) =
            (0..targets.len() as u32).partition(|target| is_ordinary(length_of(target)));
        if ordinary.len() < FEWEST_TARGETS_TO_SEARCH {
            return try_collect(0..scores.len());
        }
        ordinary.par_sort_by_cached_key(|target| Reverse(length_of(target) as u32));
        let (widest, letters) = (length_of(&ordinary[0]), ordinary.iter().map(length_of).sum::<usize>());

        let mut kernels = self.packed(BATCH_SEARCH, common_profile)?;
        let with_profiles = kernels.len();
        for family in BATCH_MYERS.into_iter().filter(|_| scoring.counts_infix_edits(mode)) {
            let letters = self.inputs.scoring.target_letters as usize;
            kernels.extend(self.queue.load_kernels(family, |config| Some(letters * 32 * config.rows / 8))?);
        }
        let (mut by_kernel, mut rest) = (vec![Vec::new(); kernels.len()], Vec::new());
        for query in 0..queries.len() {
            let (height, first) = (queries.get(query).len(), query * targets.len());
            let in_a_word =
                (with_profiles..kernels.len()).find(|&kernel| height <= kernels[kernel].strip_rows());
            let in_a_profile = || {
                fastest_for(&kernels[..with_profiles], height)
                    .filter(|_| fits_packed(self.batch, self.packing, (height, widest)))
            };
            match in_a_word.or_else(in_a_profile).filter(|_| is_ordinary(height)) {
                Some(kernel) => {
                    by_kernel[kernel].push(query as u32);
                    rest.extend(others.iter().map(|&target| first + target as usize));
                }
                None => rest.extend(first..first + targets.len()),
            }
        }

        for (kernel, chosen) in kernels.iter().zip(by_kernel).filter(|(_, chosen)| !chosen.is_empty()) {
            let rows = chosen.iter().map(|&query| queries.get(query as usize).len()).sum();
            let cells = cells_of((rows, letters));
            let grids = SmallGrids {
                kernel,
                queries: &chosen,
                targets: &ordinary,
                crossed: true,
                widest,
                rule_bytes: 0,
                cells,
            };
            let found = self.run(&grids, self.inputs)?;
            scores.par_chunks_mut(targets.len()).enumerate().for_each(|(query, row)| {
                let Ok(place) = chosen.binary_search(&(query as u32)) else { return };
                (ordinary.iter().zip(&found[place * ordinary.len()..]))
                    .for_each(|(&target, &score)| row[target as usize] = score);
            });
        }
        Ok(rest)
    }

    fn run_listed(
        &mut self,
        kernel: &LoadedKernel,
        pairs: &[usize],
        rule_bytes: usize,
        inputs: AlignBatchInputs,
    ) -> Result<Vec<i32>> {
        let batch = self.batch;
        let [queries, targets] = [0, 1].map(|side| {
            pairs
                .par_iter()
                .with_min_len(GRAIN)
                .map(|&index| batch.pair(index)[side] as u32)
                .collect::<Vec<_>>()
        });
        let sizes = || pairs.par_iter().with_min_len(GRAIN).map(|&index| size_of_pair(batch, index));
        let (widest, cells) =
            (sizes().map(|(_, width)| width).max().unwrap_or(0), sizes().map(cells_of).sum());
        self.run(
            &SmallGrids {
                kernel,
                queries: &queries,
                targets: &targets,
                crossed: false,
                widest,
                rule_bytes,
                cells,
            },
            inputs,
        )
    }

    /// The scores, in the order of the lists.
    fn run(&mut self, grids: &SmallGrids<'_>, inputs: AlignBatchInputs) -> Result<Vec<i32>> {
        let scores = self.queue.allocate::<i32>(grids.pairs())?;
        // SAFETY: these kernels take these inputs, which hold the whole batch and room for each listed pair.
        unsafe {
            grids.run(
                self.queue,
                AlignBatchInputs { scores: scores.address(), ..inputs },
                self.budget,
                self.monitor,
            )
        }?;
        let scores = self.queue.read(&scores, 0, grids.pairs())?;
        let overflowed = scores.par_iter().with_min_len(GRAIN).positions(|&score| score == DECLINED);
        let batch = self.batch;
        self.monitor
            .take_back(overflowed.map(|place| cells_of(size_of_grid(batch, grids.pair(place)))).sum());
        Ok(scores)
    }
}
