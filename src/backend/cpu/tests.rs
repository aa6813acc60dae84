//! What the public API cannot reach: plans that put many workers on a small grid, and every saved border.

use std::fmt::Debug;
use std::panic::{AssertUnwindSafe, catch_unwind};

use ndarray::{Array2, Axis};
use rayon::ThreadPoolBuilder;
use rayon::prelude::*;

use super::level::VectorLevel;
use super::processor::Cpu;
use super::sweep::sweep as sweep_on_cpu;
use super::sweep::{CpuRule, sweep_by_plan};
use crate::backend::cpu::rules::align::walker_in;
use crate::backend::cpu::schedule::plan::{StripPlan, TileLimits};
use crate::backend::cpu::walkers::striped::{TILE_WIDTH, holds_strip};
use crate::backend::reference;
use crate::error::{Error, Result};
use crate::grid::{Around, Band, Recurrence};
use crate::grid::{
    BorderSource, ComputedBorders, Input, Monitor, Rect, SaveMode, SavedBorders, StoredBorders, Sweep,
    TableSink,
};
use crate::rules::align::{Affine, Gap, Gotoh, Mode, Scores, Scoring, with_pieces};
use crate::rules::min_plus::MinPlus;

const MODES: [Mode; 4] = [Mode::Global, Mode::Local, Mode::Infix, Mode::Overlap];
const WORKERS: usize = 7;

fn cpus() -> impl Iterator<Item = Cpu> {
    VectorLevel::available().into_iter().map(|level| Cpu::new(Some(level)).unwrap())
}

fn noise(index: usize) -> usize {
    ((index as u64).pow(2).wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 40) as usize
}

/// Calls `work` in a pool with more threads than most machines give a test, with a sweep of the whole grid.
fn with_sweep<E: Sync, T: Send>(
    rect: Rect,
    borders: &dyn BorderSource<E>,
    save: SaveMode,
    work: impl FnOnce(&Sweep<'_, E>) -> T + Send,
) -> T {
    let monitor = Monitor::new(None, 0);
    let sweep = Sweep { rect: &rect, band: None, borders, save, budget: usize::MAX, monitor: &monitor };
    ThreadPoolBuilder::new().num_threads(WORKERS).build().unwrap().install(|| work(&sweep))
}

/// Every cell that a sweep has saved, as `view` sees it.
fn saved_lines<E: bytemuck::Pod, T>(
    rule: &impl Recurrence<Edge = E>,
    saved: &SavedBorders<E>,
    outer: &dyn BorderSource<E>,
    view: impl Fn(E) -> T,
) -> Vec<T> {
    let mut cells = [saved.bottom().unwrap().1, saved.right().unwrap().1].concat();
    let mut row = saved.rect().rows.end;
    while row > 0 {
        let mut column = saved.rect().columns.end;
        while column > 0 {
            let piece = saved.piece_before(row, column);
            let StoredBorders { top, left, .. } = saved.borders_of(rule, &piece, outer).unwrap();
            cells.extend(top.into_iter().chain(left));
            column = piece.columns.start;
        }
        row = saved.piece_before(row, 1).rows.start;
    }
    cells.into_iter().map(view).collect()
}

fn assert_same<T: PartialEq + Debug>(found: &[T], expected: &[T], case: &str) {
    assert_eq!(found.len(), expected.len(), "{case}");
    let difference = found.iter().zip(expected).enumerate().find(|(_, (found, expected))| found != expected);
    assert_eq!(difference, None, "{case}");
}

fn with_gaps(scoring: Scoring, gaps: [(i32, i32); 2]) -> Scoring {
    let [first, second] = gaps.map(|(open, extend)| Gap { open, extend });
    scoring.two_piece_gap(first, second)
}

fn kinds_of_gap_costs() -> Vec<Scoring> {
    let one_piece = [(5, 2), (0, 1), (9, 0), (0, 0)].map(|gap| [gap; 2]);
    let two_piece = [[(4, 2), (24, 1)], [(0, 3), (4, 0)], [(1, 2), (3, 1)], [(2, 5), (40, 1)]];
    one_piece.into_iter().chain(two_piece).map(|gaps| with_gaps(Scoring::dna(2, -3), gaps)).collect()
}

/// H and the gaps, without the freedom that [`Scores::gaps`] leaves a sweep.
fn essentials<const PIECES: usize>(
    rule: &Gotoh<'_, PIECES>,
    Scores { best, gaps }: Scores<PIECES>,
) -> (i32, [i32; PIECES]) {
    let floor = if rule.is_local() { 0 } else { i32::MIN };
    (best, std::array::from_fn(|piece| gaps[piece].max(best - rule.pieces[piece].open).max(floor)))
}

/// Holds both lane widths, at every level, to the reference's borders and peak.
fn check_alignment(&pair: &Affine<'_>, save: SaveMode, plan: StripPlan) {
    with_pieces!(pair.scoring, PIECES => check_recurrence(&Gotoh::<PIECES>::new(pair), save, plan));
}

fn check_recurrence<const PIECES: usize>(rule: &Gotoh<'_, PIECES>, save: SaveMode, plan: StripPlan) {
    let borders = rule.borders();
    let view = |scores| essentials(rule, scores);
    with_sweep(rule.grid(), &borders, save, |sweep| {
        let expected = reference::sweep(rule, sweep, None).unwrap();
        for cpu in cpus() {
            let case = format!("{}, {}, {}, {:?}, {plan:?}", cpu.level, rule.mode, rule.scoring, sweep.rect);
            for walker in [walker_in::<i16, _>, walker_in::<i32, _>] {
                let found = sweep_by_plan(rule, plan, sweep, None, &|| walker(rule, &cpu, &plan)).unwrap();
                assert_same(
                    &saved_lines(rule, &found, &borders, view),
                    &saved_lines(rule, &expected, &borders, view),
                    &case,
                );
                assert_eq!(found.peak(), expected.peak(), "{case}");
            }
        }
    });
}

#[test]
fn many_workers_save_the_references_borders() {
    let target: Vec<u8> = (0..517).map(|j| (noise(j) % 4) as u8).collect();
    let query = [&target[..150], &[4; 3], &target[20..90], &target[260..]].concat();
    for scoring in &kinds_of_gap_costs() {
        for (mode, strip_height) in MODES.into_iter().zip([64, 32, 16, 64]) {
            let plan =
                StripPlan { spacing: 64, strip_height, tile_width: 64, workers: WORKERS, kept_width: None };
            check_alignment(
                &Affine { query: &query, target: &target, scoring, mode },
                SaveMode::ForTraceback,
                plan,
            );
        }
    }
}

/// The grid is wider than a tile, and leaves some lanes short of rows.
/// The first strip sets a record in its last columns. The second climbs to it as steeply as any can, at every phase.
#[test]
fn a_peak_is_seen_among_columns_that_are_not_watched() {
    let scoring = Scoring::dna(2, -3);
    let plan = StripPlan { spacing: 128, strip_height: 32, tile_width: 64, workers: 1, kept_width: None };
    let query = [&[0; 12][..], &[3; 30], &[1; 13]].concat();
    for (start, run) in (0..70).flat_map(|start| [(start, 12), (start, 13)]) {
        let target = [vec![2; start], vec![1; run], vec![2; 30], vec![0; 12]].concat();
        let pair = Affine { query: &query, target: &target, scoring: &scoring, mode: Mode::Local };
        check_alignment(&pair, SaveMode::Outer, plan);
    }
}

#[test]
fn kept_cells_are_those_of_the_plain_loop() {
    let target: Vec<u8> = (0..300).map(|j| (noise(j) % 4) as u8).collect();
    let query = [&target[10..40], &[4; 27], &target[40..60], &target[240..270]].concat();
    for scoring in &kinds_of_gap_costs() {
        for mode in MODES {
            let pair = Affine { query: &query, target: &target, scoring, mode };
            with_pieces!(scoring, PIECES => check_kept_cells(&Gotoh::<PIECES>::new(pair)));
        }
    }
}

fn check_kept_cells<const PIECES: usize>(rule: &Gotoh<'_, PIECES>) {
    let (grid, borders) = (rule.grid(), rule.borders());
    let (mut expected, mut above) = (Vec::new(), borders.top(grid.columns.clone()).unwrap());
    for (i, mut west) in borders.left(grid.rows.clone()).unwrap().into_iter().enumerate() {
        let mut north_west = borders.corner_of(i).unwrap();
        for (j, north) in above.iter_mut().enumerate() {
            let around = Around { north_west, north: *north, west };
            let cell = rule.cell(i, j, around);
            expected.push(((i, j), around));
            (north_west, *north, west) = (*north, cell.south, cell.east);
        }
    }
    let view = |around: Around<Scores<PIECES>>| {
        (around.north_west.best, essentials(rule, around.north), essentials(rule, around.west))
    };
    with_sweep(grid, &borders, SaveMode::ForTraceback, |sweep| {
        for cpu in cpus() {
            let plan = StripPlan::new(&rule.tile_limits(&cpu, sweep.rect).unwrap(), sweep, false);
            for walker in [walker_in::<i16, _>, walker_in::<i32, _>] {
                let saved = sweep_by_plan(rule, plan, sweep, None, &|| walker(rule, &cpu, &plan)).unwrap();
                for &((i, j), around) in &expected {
                    let found = saved.table().unwrap().around(i, j);
                    assert_eq!(
                        view(found),
                        view(around),
                        "{}, {}, {}, {i}, {j}",
                        cpu.level,
                        rule.mode,
                        rule.scoring
                    );
                }
            }
        }
    });
}

/// The best path runs along each edge of the band in turn, where its neighbours are stand-ins.
#[test]
fn a_band_that_just_holds_the_best_path_gives_its_score() {
    let target: Vec<u8> = (0..900).map(|j| (noise(j) % 4) as u8).collect();
    let query = [&target[..200], &[4; 70], &target[200..450], &target[560..]].concat();
    let (scoring, band) =
        (&Scoring::dna(2, -9).gap(Gap { open: 5, extend: 1 }), Some(Band { lowest: -70, highest: 40 }));
    for (mode, (strip_height, tile_width)) in MODES.into_iter().zip([(64, 64), (32, 16), (16, 64), (64, 8)]) {
        let rule = &Gotoh::<1>::new(Affine { query: &query, target: &target, scoring, mode });
        let plan = StripPlan { spacing: 64, strip_height, tile_width, workers: WORKERS, kept_width: None };
        with_sweep(rule.grid(), &rule.borders(), SaveMode::ForTraceback, |sweep| {
            for cpu in cpus() {
                for walker in [walker_in::<i16, _>, walker_in::<i32, _>] {
                    let found = sweep_by_plan(rule, plan, &Sweep { band, ..*sweep }, None, &|| {
                        walker(rule, &cpu, &plan)
                    })
                    .unwrap();
                    let score = found.peak().unwrap_or(found.last().unwrap().best);
                    assert_eq!(score, 2 * 790 - (5 + 70) - (5 + 110), "{}, {mode}", cpu.level);
                }
            }
        });
    }
}

/// Scores rise as fast as they can where all letters match, and fall as fast as they can where none does.
#[test]
fn narrow_lanes_hold_the_tallest_strip_that_they_claim_to() {
    let one_piece = [(60, (0, 0)), (1, (0, 20)), (1, (5350, 0)), (20, (2000, 9))];
    let two_piece = [(1, [(0, 20), (21, 0)]), (1, [(0, 20), (2, 19)]), (20, [(3, 9), (2000, 1)])];
    for (matched, gaps) in one_piece.map(|(matched, gap)| (matched, [gap; 2])).into_iter().chain(two_piece) {
        let scoring = &with_gaps(Scoring::dna(matched, -100_000), gaps);
        let strip_height = (1..64).map(|k| 32 * k).rfind(|&rows| holds_strip::<i16>(scoring, rows)).unwrap();
        let plan =
            StripPlan { spacing: 2048, strip_height, tile_width: TILE_WIDTH, workers: 2, kept_width: None };
        let query = &vec![0; 3 * strip_height - 5];
        for target in [&[0; 1100], &[1; 1100], &std::array::from_fn(|j| u8::from(j / 300 == 2))] {
            for mode in MODES {
                check_alignment(&Affine { query, target, scoring, mode }, SaveMode::Outer, plan);
            }
        }
    }
}

/// Sweeps a matrix that is large enough to be given several workers.
fn sweep_matrix(cost: &Array2<f64>, cpu: Option<&Cpu>, sink: TableSink<'_, f64>) -> Result<()> {
    let rule = MinPlus { cost: cost.view(), band: None };
    let borders = ComputedBorders(|i, j| if i == j { 0.0 } else { f64::INFINITY });
    with_sweep(Rect::whole(cost.nrows(), cost.ncols()), &borders, SaveMode::Outer, |sweep| {
        match cpu {
            Some(cpu) => sweep_on_cpu(cpu, &rule, sweep, Some(sink)),
            None => reference::sweep(&rule, sweep, Some(sink)),
        }
        .map(drop)
    })
}

fn wide_matrix() -> Array2<f64> {
    Array2::from_shape_fn((203, 4099), |(i, j)| noise(i * 4099 + j) as f64 / 7.0)
}

#[test]
fn a_sink_that_uses_the_pool_gets_the_table_in_order() {
    let cost = wide_matrix();
    let row_sums = |cpu| {
        let mut sums: Vec<f64> = Vec::new();
        let mut sink = |rows: Input<'_, f64>| {
            sums.par_extend(rows.host().axis_iter(Axis(0)).into_par_iter().map(|row| row.sum()));
            Ok(())
        };
        sweep_matrix(&cost, cpu, &mut sink).unwrap();
        sums
    };
    let cpus: Vec<_> = cpus().collect();
    let expected = row_sums(None);
    cpus.iter().for_each(|cpu| assert_same(&row_sums(Some(cpu)), &expected, &cpu.describe()));
}

#[test]
fn a_sinks_error_or_panic_releases_every_worker() {
    let (cost, cpu) = (wide_matrix(), Cpu::new(None).unwrap());
    let fail_at_third_slab = |fail: fn() -> Result<()>| {
        let mut slabs = 0;
        let mut sink = |_: Input<'_, f64>| {
            slabs += 1;
            if slabs == 3 { fail() } else { Ok(()) }
        };
        let outcome = catch_unwind(AssertUnwindSafe(|| sweep_matrix(&cost, Some(&cpu), &mut sink)));
        assert_eq!(slabs, 3);
        outcome
    };
    assert!(matches!(fail_at_third_slab(|| Err(Error::Cancelled)), Ok(Err(Error::Cancelled))));
    assert_eq!(
        fail_at_third_slab(|| panic!("in the sink")).unwrap_err().downcast_ref(),
        Some(&"in the sink")
    );
}

#[test]
fn the_last_wave_of_strips_is_full() {
    let limits = TileLimits {
        granule: 32,
        shortest: 256,
        tallest: 2048,
        tile_width: 256,
        cells_per_second: 1e10,
        column_overhead: 256,
        longest_kept: 0,
    };
    let strips_and_workers = |side| {
        let plan =
            with_sweep(Rect::whole(side, side), &ComputedBorders(|_, _| 0), SaveMode::Outer, |sweep| {
                StripPlan::new(&limits, sweep, false)
            });
        (side.div_ceil(plan.strip_height), plan.workers)
    };
    assert_eq!([1000, 16_500, 100_000].map(strips_and_workers), [(1, 1), (14, WORKERS), (49, WORKERS)]);
}
