//! The walker for a typed rule. It moves an anti-diagonal of the strip east, and has the machine compute it.
//!
//! At step `t`, row `r` is in column `t - r`. Those cells do not depend on each other, and whatever they read lies in
//! memory in the order of the rows:
//!
//! | Operand | Where |
//! | --- | --- |
//! | `w`, `n`, `nw` | the last diagonal; the same from one row higher; the one before it, from one row higher |
//! | a name along the columns | the tile's elements in reverse, from one place earlier at each step |
//! | a grid | one of the diagonals that are gathered for a block of steps |
//!
//! Lanes outside the tile compute on whatever is there. No cell inside reads them, so nothing is masked.

use std::ops::Range;

use fearless_simd::{Simd, SimdBase};
use ndarray::{ArrayViewMut2, s};

use super::formula_machine::{self, Instruction, Origin, Origins, Place};
use crate::backend::cpu::level::{FloatLane, Token, with_simd};
use crate::backend::cpu::processor::Cpu;
use crate::backend::cpu::schedule::plan::{StripPlan, TileLimits};
use crate::backend::cpu::schedule::strips::{BoxedWalker, Tile, TileWalker};
use crate::backend::rates;
use crate::grid::Rect;
use crate::rules::float::{Float, nearest};
use crate::rules::formula::program::ProgramStep;
use crate::rules::formula::rule::FormulaRule;
use crate::rules::formula::tree::Variable;

/// Of a diagonal. Eight of them fit in the first-level cache.
const DIAGONAL_BYTES: usize = 4096;
/// Row 0 of a diagonal is this far in, on a cache line. The element before it holds the row above the strip.
const MARGIN: usize = 16;
/// Grids and the table are turned between rows and diagonals for this many steps at a time.
const BLOCK: usize = 32;

/// A sweep's map of a worker's memory, which starts with three diagonals, and its code.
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
    fn new(steps: &[ProgramStep], batch: usize, height: usize, width: usize) -> Self {
        let pitch = MARGIN + height.next_multiple_of(batch);
        let mut length = 3 * pitch;
        let mut reserve = |origin, elements: usize| {
            let offset = length;
            length += elements.next_multiple_of(MARGIN);
            Place { origin, offset }
        };
        let table = reserve(Origin::InBlock, BLOCK * pitch).offset;
        let place = |(k, step): (usize, &ProgramStep)| match *step {
            ProgramStep::Load(Variable::West) => Place { origin: Origin::Last, offset: MARGIN },
            ProgramStep::Load(Variable::North) => Place { origin: Origin::Last, offset: MARGIN - 1 },
            ProgramStep::Load(Variable::NorthWest) => {
                Place { origin: Origin::BeforeLast, offset: MARGIN - 1 }
            }
            ProgramStep::Load(variable) if variable.follows_rows() => reserve(Origin::Row, pitch),
            ProgramStep::Load(variable) if variable.follows_columns() => {
                reserve(Origin::Column, width + 2 * pitch)
            }
            ProgramStep::Load(variable) if variable.is_grid() => reserve(Origin::InBlock, BLOCK * pitch),
            _ if k + 1 == steps.len() => Place { origin: Origin::Current, offset: MARGIN },
            _ => reserve(Origin::Fixed, batch),
        };
        let places: Vec<_> = steps.iter().enumerate().map(place).collect();
        Self { batch, pitch, code: formula_machine::assemble(steps, &places), places, table, length }
    }

    /// Pairs the column of each cell in a tile's `row` that the block from step `first` computes with its place in
    /// that block.
    fn in_block(&self, row: usize, first: usize, width: usize) -> impl Iterator<Item = (usize, usize)> {
        let column = move |step: usize| step.saturating_sub(row).min(width);
        (column(first)..column(first + BLOCK)).map(move |j| (j, (j + row - first) * self.pitch + row))
    }

    /// Fills what stays the same throughout a tile.
    fn load_tile<T: Float>(&self, rule: &FormulaRule<'_, T>, tile: &Rect, memory: &mut [T]) {
        for (step, place) in rule.program.steps.iter().zip(&self.places) {
            let elements = &mut memory[place.offset..];
            match *step {
                ProgramStep::Literal(bits) => elements[..self.batch].fill(nearest(f64::from_bits(bits))),
                ProgramStep::Load(Variable::Number(k)) => elements[..self.batch].fill(rule.values.numbers[k]),
                ProgramStep::Load(variable) if variable.follows_rows() => {
                    for (element, i) in elements.iter_mut().zip(tile.rows.clone()) {
                        *element = rule.values.at(variable, i as isize, 0);
                    }
                }
                ProgramStep::Load(variable) if variable.follows_columns() => {
                    for (element, j) in
                        elements[tile.height() - 1..].iter_mut().zip(tile.columns.clone().rev())
                    {
                        *element = rule.values.at(variable, 0, j as isize);
                    }
                }
                _ => {}
            }
        }
    }

    /// Gathers each grid's diagonals for the block of steps from `first`.
    fn load_block<T: Float>(&self, rule: &FormulaRule<'_, T>, tile: &Rect, first: usize, memory: &mut [T]) {
        for (step, place) in rule.program.steps.iter().zip(&self.places) {
            let ProgramStep::Load(Variable::Grid(k)) = *step else { continue };
            let grid = rule.values.grids[k].host().slice_move(s![tile.rows.clone(), tile.columns.clone()]);
            for (r, row) in grid.outer_iter().enumerate() {
                self.in_block(r, first, row.len()).for_each(|(j, at)| memory[place.offset + at] = row[j]);
            }
        }
    }

    fn store_block<T: Float>(&self, memory: &[T], first: usize, table: &mut ArrayViewMut2<'_, T>) {
        for (r, mut row) in table.outer_iter_mut().enumerate() {
            self.in_block(r, first, row.len()).for_each(|(j, at)| row[j] = memory[self.table + at]);
        }
    }

    /// Computes `rows` of a diagonal. `origins` are those of row 0.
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

struct Interpreter<'a, 'v, T> {
    rule: &'a FormulaRule<'v, T>,
    layout: Layout,
    token: Token,
    memory: Vec<T>,
    /// The column west of the next tile.
    west: Vec<T>,
}

impl<T: Float + FloatLane> TileWalker<T> for Interpreter<'_, '_, T> {
    fn begin(&mut self, _: Range<usize>, _: T, left: &[T]) {
        left.clone_into(&mut self.west);
    }

    fn walk(&mut self, Tile { rect, corner, span, mut table }: Tile<'_, T>) -> Option<i32> {
        let Self { rule, ref layout, token, ref mut memory, ref mut west } = *self;
        let to_cache_line = memory.as_ptr().align_offset(64).min(MARGIN);
        let memory = &mut memory[to_cache_line..];
        let (height, width, pitch) = (rect.height(), rect.width(), layout.pitch);
        layout.load_tile(rule, &rect, memory);

        let [mut current, mut last, mut before_last] = [0, pitch, 2 * pitch];
        (memory[before_last + MARGIN - 1], memory[last + MARGIN - 1]) = (corner, span[0]);
        let steps = height + width - 1;
        for first in (0..steps).step_by(BLOCK) {
            layout.load_block(rule, &rect, first, memory);
            for t in first..steps.min(first + BLOCK) {
                // A step early, since a vector load stalls on a scalar store that has only just been made.
                if t + 1 < width {
                    memory[current + MARGIN - 1] = span[t + 1];
                }
                if t < height {
                    memory[last + MARGIN + t] = west[t];
                }
                let (rows, in_block) =
                    ((t + 1).saturating_sub(width)..height.min(t + 1), (t - first) * pitch);
                let origins = [0, 0, current, last, before_last, steps - 1 - t, in_block];
                with_simd!(token, simd => layout.compute(simd, &rows, origins, memory));

                let cells = current + MARGIN;
                if t + 1 >= height {
                    span[t + 1 - height] = memory[cells + height - 1];
                }
                if t + 1 >= width {
                    west[rows.start] = memory[cells + rows.start];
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

    fn right(&self, border: &mut [T]) {
        border.copy_from_slice(&self.west);
    }
}

pub(super) fn tile_limits<T>(rule: &FormulaRule<'_, T>, cpu: &Cpu, rect: &Rect) -> TileLimits {
    let tallest = DIAGONAL_BYTES / size_of::<T>();
    // An element of a grid is gathered by itself.
    let cost = rule.program.cost() + rule.grids().count() * 2 * cpu.lanes::<T>();
    TileLimits {
        granule: formula_machine::batch::<T>(cpu.lanes::<T>()),
        shortest: tallest / 4,
        tallest,
        tile_width: (rect.width() / 4 / rayon::current_num_threads()).next_power_of_two().clamp(1024, 16384),
        cells_per_second: rates::FORMULA.cpu_vectors * cpu.lanes::<T>() as f64 / cost as f64,
        column_overhead: 64,
        longest_kept: 0,
    }
}

pub(super) fn walker<'a, T: Float + FloatLane>(
    rule: &'a FormulaRule<'_, T>,
    cpu: &Cpu,
    plan: &StripPlan,
) -> BoxedWalker<'a, T> {
    let granule = formula_machine::batch::<T>(cpu.lanes::<T>());
    let layout = Layout::new(&rule.program.steps, granule, plan.strip_height, plan.tile_width);
    let memory = vec![T::zero(); MARGIN + layout.length];
    Box::new(Interpreter { rule, layout, token: cpu.token, memory, west: Vec::new() })
}
