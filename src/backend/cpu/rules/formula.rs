//! The walker for a typed rule. It moves an anti-diagonal of the strip east, and has the machine compute it.
//!
//! At step `t`, row `r` is in column `t - r`. Those cells do not depend on each other, and whatever they read lies in
//! memory in the order of the rows:
//!
//! | Operand | Where |
//! | --- | --- |
//! | `w`, `n`, `nw` | the last diagonal; the same from one row higher; the one before it, from one row higher |
//! | a name along the columns | the tile's elements in reverse, from one place earlier at each step |
//! | a grid, or the cost | one of the diagonals that are gathered for a block of steps |
//!
//! Lanes outside the tile compute on whatever is there. No cell inside reads them, so nothing is masked.
//! Each state has diagonals of its own.

use std::ops::Range;

use fearless_simd::{Simd, SimdBase};
use ndarray::{ArrayViewMut2, s};

use super::formula_machine::{self, Instruction, Origin, Origins, Place};
use crate::backend::cpu::costs::CostBlock;
use crate::backend::cpu::level::{FloatLane, with_simd};
use crate::backend::cpu::processor::Cpu;
use crate::backend::cpu::schedule::plan::{StripPlan, TileLimits};
use crate::backend::cpu::schedule::strips::{BoxedWalker, Tile, TileWalker};
use crate::backend::rates;
use crate::grid::{Banded, Rect, Recurrence, Step};
use crate::rules::float::{Float, nearest};
use crate::rules::formula::program::{Program, ProgramStep};
use crate::rules::formula::rule::FormulaRule;
use crate::rules::formula::tree::Variable;
use crate::rules::formula::values::Values;

/// Of a diagonal. Eight of them fit in the first-level cache.
const DIAGONAL_BYTES: usize = 4096;
/// Row 0 of a diagonal is this far in, on a cache line. The element before it holds the row above the strip.
const MARGIN: usize = 16;
/// Grids and the table are turned between rows and diagonals for this many steps at a time.
const BLOCK: usize = 32;
/// A block is slanted, so its costs are worked out in rectangles of only so many rows.
const COSTED_ROWS: usize = 8;

/// A sweep's map of a worker's memory, which starts with three diagonals of each state, and its code.
struct Layout {
    /// The cells in the machine's accumulator.
    batch: usize,
    /// From one diagonal to the next.
    pitch: usize,
    /// Of each of the program's steps.
    places: Vec<Place>,
    /// A block of the table.
    table: usize,
    length: usize,
    code: Vec<Instruction>,
}

impl Layout {
    fn new(program: &Program, batch: usize, height: usize, width: usize) -> Self {
        let pitch = MARGIN + height.next_multiple_of(batch);
        let mut length = 3 * program.states.len() * pitch;
        let of_state = |origin, state: usize| Place { origin, offset: 3 * state * pitch + MARGIN };
        let one_row_up = |place: Place| Place { offset: place.offset - 1, ..place };
        let mut reserve = |origin, elements: usize| {
            let offset = length;
            length += elements.next_multiple_of(MARGIN);
            Place { origin, offset }
        };
        let table = reserve(Origin::InBlock, BLOCK * pitch).offset;
        let place = |(k, step): (usize, &ProgramStep)| match *step {
            ProgramStep::Load(Variable::Neighbour(step, state)) => match step {
                Step::West => of_state(Origin::Last, state),
                Step::North => one_row_up(of_state(Origin::Last, state)),
                Step::NorthWest => one_row_up(of_state(Origin::BeforeLast, state)),
            },
            ProgramStep::Load(variable) if variable.follows_rows() => reserve(Origin::Row, pitch),
            ProgramStep::Load(variable) if variable.follows_columns() => {
                reserve(Origin::Column, width + 2 * pitch)
            }
            ProgramStep::Load(Variable::Grid(_) | Variable::Cost) => reserve(Origin::InBlock, BLOCK * pitch),
            _ => match program.states.iter().position(|&giver| giver == k) {
                Some(state) if !step.operands().is_empty() => of_state(Origin::Current, state),
                _ => reserve(Origin::Fixed, batch),
            },
        };
        let places: Vec<_> = program.steps.iter().enumerate().map(place).collect();
        let states = Vec::from_iter((0..program.states.len()).map(|state| of_state(Origin::Current, state)));
        Self {
            batch,
            pitch,
            code: formula_machine::assemble(program, &places, &states),
            places,
            table,
            length,
        }
    }

    /// Pairs the column of each cell in a tile's `row` that the block from step `first` computes with its place in
    /// that block.
    fn in_block(&self, row: usize, first: usize, width: usize) -> impl Iterator<Item = (usize, usize)> {
        let column = move |step: usize| step.saturating_sub(row).min(width);
        (column(first)..column(first + BLOCK)).map(move |j| (j, (j + row - first) * self.pitch + row))
    }

    /// Fills what stays the same throughout a tile.
    fn load_tile<T: Float>(
        &self,
        (program, values): (&Program, &Values<'_, T>),
        tile: &Rect,
        memory: &mut [T],
    ) {
        for (step, place) in program.steps.iter().zip(&self.places) {
            let elements = &mut memory[place.offset..];
            match *step {
                ProgramStep::Literal(bits) => elements[..self.batch].fill(nearest(f64::from_bits(bits))),
                ProgramStep::Load(Variable::Number(k)) => elements[..self.batch].fill(values.numbers[k]),
                ProgramStep::Load(variable) if variable.follows_rows() => {
                    for (element, i) in elements.iter_mut().zip(tile.rows.clone()) {
                        *element = values.at(variable, i as isize, 0);
                    }
                }
                ProgramStep::Load(variable) if variable.follows_columns() => {
                    for (element, j) in
                        elements[tile.height() - 1..].iter_mut().zip(tile.columns.clone().rev())
                    {
                        *element = values.at(variable, 0, j as isize);
                    }
                }
                _ => {}
            }
        }
    }

    /// Gathers the diagonals of each grid, and of the costs, for `rows` in the block of steps from `first`.
    fn load_block<S: Simd, T: Float + FloatLane>(
        &self,
        (program, values, costs): (&Program, &Values<'_, T>, &mut Option<CostBlock<'_, S, T>>),
        (tile, rows, first): (&Rect, Range<usize>, usize),
        memory: &mut [T],
    ) {
        let width = tile.width();
        for (step, place) in program.steps.iter().zip(&self.places) {
            let block = &mut memory[place.offset..];
            match (*step, &mut *costs) {
                (ProgramStep::Load(Variable::Grid(k)), _) => {
                    let grid = values.grids[k].host().slice_move(s![tile.rows.clone(), tile.columns.clone()]);
                    for (r, row) in rows.clone().map(|r| (r, grid.row(r))) {
                        self.in_block(r, first, width).for_each(|(j, at)| block[at] = row[j]);
                    }
                }
                (ProgramStep::Load(Variable::Cost), Some(costs)) => {
                    for top in rows.clone().step_by(COSTED_ROWS) {
                        let rows = top..rows.end.min(top + COSTED_ROWS);
                        let columns = (first + 1).saturating_sub(rows.end)..width.min(first + BLOCK - top);
                        costs.fill(&tile.part(rows.clone(), columns.clone()), rows.len());
                        for (r, row) in rows.zip(costs.cells.chunks(costs.pitch)) {
                            self.in_block(r, first, width)
                                .for_each(|(j, at)| block[at] = row[j - columns.start]);
                        }
                    }
                }
                _ => {}
            }
        }
    }

    fn store_block<T: Float>(&self, memory: &[T], first: usize, table: &mut ArrayViewMut2<'_, T>) {
        for (r, mut row) in table.outer_iter_mut().enumerate() {
            self.in_block(r, first, row.len()).for_each(|(j, at)| row[j] = memory[self.table + at]);
        }
    }

    /// Computes `rows` of a diagonal. `origins` are those of row 0.
    #[inline(never)]
    fn compute<S: Simd, T: Float + FloatLane>(
        &self,
        simd: S,
        rows: &Range<usize>,
        origins: Origins,
        memory: &mut [T],
    ) {
        simd.vectorize(
            #[inline(always)]
            || {
                let batch = formula_machine::batch::<T>(T::Floats::<S>::LEN);
                for row in (rows.start / batch * batch..rows.end).step_by(batch) {
                    let mut moved = origins.map(|origin| origin + row);
                    moved[Origin::Fixed as usize] = 0;
                    formula_machine::run::<S, T, T::Floats<S>>(simd, &self.code, memory, &moved);
                }
            },
        );
    }
}

struct Interpreter<'a, S: Simd, T: FloatLane, const SLOTS: usize> {
    simd: S,
    rule: FormulaRule<'a, T, SLOTS>,
    layout: Layout,
    costs: Option<CostBlock<'a, S, T>>,
    memory: Vec<T>,
    /// The column west of the next tile.
    west: Vec<[T; SLOTS]>,
}

impl<S: Simd, T: Float + FloatLane, const SLOTS: usize> TileWalker<[T; SLOTS], T>
    for Interpreter<'_, S, T, SLOTS>
{
    fn begin(&mut self, _: Range<usize>, _: [T; SLOTS], left: &[[T; SLOTS]]) {
        left.clone_into(&mut self.west);
    }

    fn walk(&mut self, Tile { rect, corner, span, mut table }: Tile<'_, [T; SLOTS], T>) -> Option<i32> {
        let Self { simd, rule, ref layout, ref mut costs, ref mut memory, ref mut west } = *self;
        let to_cache_line = memory.as_ptr().align_offset(64).min(MARGIN);
        let memory = &mut memory[to_cache_line..];
        let (height, width, pitch) = (rect.height(), rect.width(), layout.pitch);
        let (program, states, wall) = (&rule.code.program, rule.code.states().min(SLOTS), rule.wall());
        layout.load_tile((program, rule.values), &rect, memory);

        let get = |memory: &[T], at: usize| {
            std::array::from_fn(
                |state| if state < states { memory[3 * state * pitch + at] } else { T::zero() },
            )
        };
        let set = |memory: &mut [T], at: usize, cell: [T; SLOTS]| {
            (0..states).for_each(|state| memory[3 * state * pitch + at] = cell[state]);
        };
        let in_band = |t| rect.rows_on_anti_diagonal(t, rule.band);

        let [mut current, mut last, mut before_last] = [0, pitch, 2 * pitch];
        set(memory, before_last + MARGIN - 1, corner);
        set(memory, last + MARGIN - 1, span[0]);
        let steps = height + width - 1;
        for first in (0..steps).step_by(BLOCK) {
            let end = steps.min(first + BLOCK);
            let rows = in_band(first).start..in_band(end - 1).end;
            layout.load_block((program, rule.values, costs), (&rect, rows, first), memory);
            for t in first..end {
                // A step early, since a vector load stalls on a scalar store that has only just been made.
                if t + 1 < width {
                    set(memory, current + MARGIN - 1, span[t + 1]);
                }
                if t < height {
                    set(memory, last + MARGIN + t, west[t]);
                }
                let (rows, computed, in_block) =
                    (rect.rows_on_anti_diagonal(t, None), in_band(t), (t - first) * pitch);
                layout.compute(
                    simd,
                    &computed,
                    [0, 0, current, last, before_last, steps - 1 - t, in_block],
                    memory,
                );

                let cells = current + MARGIN;
                if rule.band.is_some() {
                    for (state, &wall) in wall[..states].iter().enumerate() {
                        let diagonal = &mut memory[3 * state * pitch + cells..];
                        diagonal[rows.start..computed.start].fill(wall);
                        diagonal[computed.end..rows.end].fill(wall);
                    }
                }
                if t + 1 >= height {
                    span[t + 1 - height] = get(memory, cells + height - 1);
                }
                if t + 1 >= width {
                    west[rows.start] = get(memory, cells + rows.start);
                }
                if table.is_some() {
                    memory.copy_within(
                        cells + rows.start..cells + rows.end,
                        layout.table + in_block + rows.start,
                    );
                }
                (current, last, before_last) = (before_last, current, last);
            }
            if let Some(table) = &mut table {
                layout.store_block(memory, first, table);
            }
        }
        None
    }

    fn right(&self, border: &mut [[T; SLOTS]]) {
        border.copy_from_slice(&self.west);
    }
}

pub(super) fn tile_limits<T: Float, const SLOTS: usize>(
    rule: &FormulaRule<'_, T, SLOTS>,
    cpu: &Cpu,
    rect: &Rect,
) -> TileLimits {
    // Grids and costs are gathered an element at a time.
    let gathered = rule.grids().count() + usize::from(rule.values.costs.is_some());
    let granule = formula_machine::batch::<T>(cpu.lanes::<T>());
    let tallest = DIAGONAL_BYTES / size_of::<T>();
    TileLimits {
        granule,
        shortest: tallest / 4,
        tallest,
        tile_width: (rect.width() / 4 / rayon::current_num_threads()).next_power_of_two().clamp(1024, 16384),
        cells_per_second: rates::FORMULA.cpu_vectors * cpu.lanes::<T>() as f64
            / (rule.work() + gathered * 2 * cpu.lanes::<T>()) as f64,
        column_overhead: 64,
        longest_kept: 0,
    }
}

pub(super) fn walker<'a, T: Float + FloatLane, const SLOTS: usize>(
    rule: &'a FormulaRule<'_, T, SLOTS>,
    cpu: &Cpu,
    plan: &StripPlan,
) -> BoxedWalker<'a, [T; SLOTS], T> {
    let granule = formula_machine::batch::<T>(cpu.lanes::<T>());
    let layout = Layout::new(&rule.code.program, granule, plan.strip_height, plan.tile_width);
    let memory = vec![T::zero(); MARGIN + layout.length];
    with_simd!(cpu.token, simd => {
        let costs = rule.values.costs.map(|costs| CostBlock::new(simd, costs, 0));
        Box::new(Interpreter { simd, rule: *rule, layout, costs, memory, west: Vec::new() })
    })
}
