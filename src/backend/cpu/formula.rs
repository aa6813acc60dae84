//! The walker for a typed rule: an interpreter whose values are whole anti-diagonals of a strip.
//!
//! At step `t`, row `r` is in column `t - r`. Those cells do not depend on each other, so each instruction is one vector
//! loop down the rows, and choosing it costs little beside that. Every operand is a slice of some buffer:
//!
//! | Operand | Slice |
//! | --- | --- |
//! | `w`, `n`, `nw` | the last diagonal; the same from one row higher; the one before it, from one row higher |
//! | a name along the columns | the tile's elements in reverse, from one place earlier at each step |
//! | a grid | one of the diagonals that are gathered for a block of steps |
//! | any other | a buffer of its own |

use std::ops::Range;

use fearless_simd::Simd;
use ndarray::{ArrayViewMut2, s};

use super::level::{Token, with_simd};
use super::plan::{Plan, Shape};
use super::strips::{self, Tile, Walker};
use super::{Cpu, CpuRule};
use crate::grid::{Lattice, Rect, Sweep, TableSink};
use crate::problems::formula::program::Step;
use crate::problems::formula::rule::Evaluation;
use crate::problems::formula::tree::{Binary, Comparison, Unary, Variable, nearest};
use crate::{Real, Result};

/// Of a diagonal. A dozen of them fit in the first-level cache.
const DIAGONAL_BYTES: usize = 2048;
/// A buffer's row 0 is this far in, on a cache line. The element before it holds the row above the strip.
const MARGIN: usize = 16;
/// Grids and the table are turned between rows and diagonals for this many steps at a time.
const BLOCK: usize = 32;
const VECTORS_PER_SECOND: f64 = 1.5e9;

/// The buffers of the diagonals at steps `t`, `t - 1` and `t - 2`, and that of a block of the table.
const CURRENT: usize = 0;
const LAST: usize = 1;
const BEFORE_LAST: usize = 2;
const TABLE: usize = 3;

/// Where a step's values are.
#[derive(Clone, Copy)]
struct Place {
    buffer: usize,
    start: Start,
}

/// Where row 0 is in a buffer. It indexes the offsets that each step works out.
#[derive(Clone, Copy)]
enum Start {
    Margin,
    RowAbove,
    Sliding,
    InBlock,
}

struct Interpreter<'a, 'v, T> {
    rule: &'a Evaluation<'v, T>,
    token: Token,
    /// Of each of the program's steps.
    places: Vec<Place>,
    /// The steps that have operands, with their places looked up.
    instructions: Vec<Instruction>,
    buffers: usize,
    memory: Vec<T>,
    /// The column west of the next tile.
    west: Vec<T>,
}

struct Instruction {
    step: Step,
    result: usize,
    operands: [Place; 4],
}

impl<'a, 'v, T: Real> Interpreter<'a, 'v, T> {
    fn new(rule: &'a Evaluation<'v, T>, token: Token) -> Self {
        let steps = &rule.program.steps;
        let mut last_use = vec![0; steps.len()];
        for (k, step) in steps.iter().enumerate() {
            step.operands().iter().for_each(|&operand| last_use[operand] = k);
        }
        let (mut places, mut instructions) = (Vec::<Place>::new(), Vec::new());
        let (mut buffers, mut free) = (TABLE + 1, Vec::new());
        for (k, &step) in steps.iter().enumerate() {
            let mut fresh = || {
                buffers += 1;
                buffers - 1
            };
            let (buffer, start) = match step {
                Step::Load(Variable::West) => (LAST, Start::Margin),
                Step::Load(Variable::North) => (LAST, Start::RowAbove),
                Step::Load(Variable::NorthWest) => (BEFORE_LAST, Start::RowAbove),
                Step::Load(variable) if variable.follows_columns() => (fresh(), Start::Sliding),
                Step::Load(variable) if variable.is_grid() => (fresh(), Start::InBlock),
                Step::Load(_) | Step::Literal(_) => (fresh(), Start::Margin),
                _ if k + 1 == steps.len() => (CURRENT, Start::Margin),
                _ => (free.pop().unwrap_or_else(fresh), Start::Margin),
            };
            places.push(Place { buffer, start });
            if let operands @ [first, ..] = step.operands() {
                let place = |n: usize| places[*operands.get(n).unwrap_or(first)];
                instructions.push(Instruction { step, result: buffer, operands: std::array::from_fn(place) });
            }
            let is_spent = |&earlier: &usize| last_use[earlier] == k && !steps[earlier].operands().is_empty();
            free.extend((0..k).filter(is_spent).map(|spent| places[spent].buffer));
        }
        Self { rule, token, places, instructions, buffers, memory: Vec::new(), west: Vec::new() }
    }
}

/// Cuts `memory` into buffers of these lengths, each on a cache line.
fn carve<'m, T: Real>(memory: &'m mut Vec<T>, lengths: &[usize]) -> Vec<&'m mut [T]> {
    let padded = lengths.iter().map(|length| length.next_multiple_of(MARGIN));
    memory.resize(MARGIN + padded.clone().sum::<usize>(), T::zero());
    let skipped = memory.as_ptr().align_offset(64).min(MARGIN);
    let mut rest = &mut memory[skipped..];
    padded.map(|length| rest.split_off_mut(..length).expect("the lengths were summed")).collect()
}

/// The cells of a tile's row that the block of steps from `first` computes: their columns, and the first one's step
/// within the block.
fn in_block(row: usize, first: usize, width: usize) -> (Range<usize>, usize) {
    let column = |step: usize| step.saturating_sub(row).min(width);
    (column(first)..column(first + BLOCK), row.saturating_sub(first))
}

impl<T: Real> Walker<T> for Interpreter<'_, '_, T> {
    fn begin(&mut self, _: Range<usize>, _: T, left: &[T]) {
        left.clone_into(&mut self.west);
    }

    fn walk(&mut self, Tile { rect, corner, span, mut table }: Tile<'_, T>) -> Option<i32> {
        let Self { rule, token, ref places, ref instructions, buffers, ref mut memory, ref mut west } = *self;
        let (height, width) = (rect.height(), rect.width());
        let pitch = (MARGIN + height).next_multiple_of(MARGIN);
        let mut lengths = vec![pitch; buffers];
        lengths[TABLE] = if table.is_some() { BLOCK * pitch } else { 0 };
        for &Place { buffer, start } in places {
            match start {
                Start::Sliding => lengths[buffer] = height + width,
                Start::InBlock => lengths[buffer] = BLOCK * pitch,
                Start::Margin | Start::RowAbove => {}
            }
        }
        let mut buffers = carve(memory, &lengths);
        load_tile(rule, places, &rect, &mut buffers);

        buffers[BEFORE_LAST][MARGIN - 1] = corner;
        let steps = height + width - 1;
        for first in (0..steps).step_by(BLOCK) {
            load_block(rule, places, &rect, first, pitch, &mut buffers);
            for t in first..steps.min(first + BLOCK) {
                if t < width {
                    buffers[LAST][MARGIN - 1] = span[t];
                }
                if t < height {
                    buffers[LAST][MARGIN + t] = west[t];
                }
                let rows = (t + 1).saturating_sub(width)..height.min(t + 1);
                let offsets = [MARGIN, MARGIN - 1, steps - 1 - t, (t - first) * pitch];
                with_simd!(token, simd => simd.vectorize(
                    #[inline(always)]
                    || execute(instructions, &mut buffers, offsets.map(|offset| offset + rows.start), &rows),
                ));

                let [cells, .., block] = &mut buffers[..=TABLE] else { unreachable!() };
                let cells = &cells[MARGIN..];
                if t + 1 >= height {
                    span[t + 1 - height] = cells[height - 1];
                }
                if t + 1 >= width {
                    west[rows.start] = cells[rows.start];
                }
                if table.is_some() {
                    block[(t - first) * pitch..][rows.clone()].copy_from_slice(&cells[rows]);
                }
                buffers.swap(LAST, BEFORE_LAST);
                buffers.swap(CURRENT, LAST);
            }
            if let Some(table) = &mut table {
                store_block(buffers[TABLE], first, pitch, table);
            }
        }
        None
    }

    fn right(&self, border: &mut [T]) {
        border.copy_from_slice(&self.west);
    }
}

/// Fills the buffers that stay the same throughout a tile.
fn load_tile<T: Real>(rule: &Evaluation<'_, T>, places: &[Place], tile: &Rect, buffers: &mut [&mut [T]]) {
    for (step, place) in rule.program.steps.iter().zip(places) {
        let buffer = &mut *buffers[place.buffer];
        match *step {
            Step::Literal(bits) => buffer.fill(nearest(f64::from_bits(bits))),
            Step::Load(Variable::Number(k)) => buffer.fill(rule.values.numbers[k]),
            Step::Load(variable) if variable.follows_rows() => {
                for (element, i) in buffer[MARGIN..].iter_mut().zip(tile.rows.clone()) {
                    *element = rule.values.at(variable, i as isize, 0);
                }
            }
            Step::Load(variable) if variable.follows_columns() => {
                for (element, j) in buffer[tile.height() - 1..].iter_mut().zip(tile.columns.clone().rev()) {
                    *element = rule.values.at(variable, 0, j as isize);
                }
            }
            _ => {}
        }
    }
}

/// Gathers each grid's diagonals for the block of steps from `first`.
fn load_block<T: Real>(
    rule: &Evaluation<'_, T>,
    places: &[Place],
    tile: &Rect,
    first: usize,
    pitch: usize,
    buffers: &mut [&mut [T]],
) {
    for (step, place) in rule.program.steps.iter().zip(places) {
        let Step::Load(Variable::Grid(k)) = *step else { continue };
        let (grid, block) = (
            rule.values.grids[k].slice(s![tile.rows.clone(), tile.columns.clone()]),
            &mut *buffers[place.buffer],
        );
        for (r, row) in grid.outer_iter().enumerate() {
            let (columns, step) = in_block(r, first, tile.width());
            columns.zip(step..).for_each(|(column, step)| block[step * pitch + r] = row[column]);
        }
    }
}

fn store_block<T: Real>(block: &[T], first: usize, pitch: usize, table: &mut ArrayViewMut2<'_, T>) {
    for (r, mut row) in table.outer_iter_mut().enumerate() {
        let (columns, step) = in_block(r, first, row.len());
        columns.zip(step..).for_each(|(column, step)| row[column] = block[step * pitch + r]);
    }
}

/// Computes `rows` of one diagonal. `offsets` say where those start, for each [`Start`].
///
/// The compiler vectorises the loops. Each gets its operation as a constant, so no `match` is left inside.
#[inline(always)]
fn execute<T: Real>(
    instructions: &[Instruction],
    buffers: &mut [&mut [T]],
    offsets: [usize; 4],
    rows: &Range<usize>,
) {
    macro_rules! each_of {
        ($value:expr, $type:ident { $($variant:ident),+ }, $loop:ident $arguments:tt) => {
            match $value {
                $($type::$variant => each_of!(@call $loop $type::$variant, $arguments),)+
            }
        };
        (@call $loop:ident $constant:expr, ($($argument:expr),+)) => { $loop($constant, $($argument),+) };
    }
    for Instruction { step, result, operands } in instructions {
        let taken = std::mem::take(&mut buffers[*result]);
        let out = &mut taken[MARGIN..][rows.clone()];
        let at = |n: usize| &buffers[operands[n].buffer][offsets[operands[n].start as usize]..][..rows.len()];
        match *step {
            Step::Unary(operation, _) => {
                each_of!(operation, Unary { Negate, Abs, Sqrt, Exp, Log }, unary(out, at(0)))
            }
            Step::Binary(operation, _) => each_of!(
                operation,
                Binary { Add, Subtract, Multiply, Divide, Min, Max },
                binary(out, at(0), at(1))
            ),
            Step::Choose(comparison, _) => each_of!(
                comparison,
                Comparison { Less, AtMost, Equal, Unequal },
                choose(out, [at(0), at(1), at(2), at(3)])
            ),
            Step::Literal(_) | Step::Load(_) => {}
        }
        buffers[*result] = taken;
    }
}

#[inline(always)]
fn unary<T: Real>(operation: Unary, out: &mut [T], a: &[T]) {
    for (out, &a) in out.iter_mut().zip(a) {
        *out = operation.apply(a);
    }
}

#[inline(always)]
fn binary<T: Real>(operation: Binary, out: &mut [T], a: &[T], b: &[T]) {
    for (out, (&a, &b)) in out.iter_mut().zip(a.iter().zip(b)) {
        *out = operation.apply(a, b);
    }
}

#[inline(always)]
fn choose<T: Real>(comparison: Comparison, out: &mut [T], [a, b, then, otherwise]: [&[T]; 4]) {
    for (out, ((&a, &b), (&then, &otherwise))) in
        out.iter_mut().zip(a.iter().zip(b).zip(then.iter().zip(otherwise)))
    {
        *out = if comparison.holds(a, b) { then } else { otherwise };
    }
}

fn shape<T>(rule: &Evaluation<'_, T>, cpu: &Cpu, rect: &Rect) -> Shape {
    let tallest = DIAGONAL_BYTES / size_of::<T>();
    // An element of a grid is gathered by itself.
    let cost = rule.program.cost() + rule.grids().count() * 2 * cpu.lanes::<T>();
    Shape {
        granule: 64,
        shortest: tallest / 2,
        tallest,
        tile_width: (rect.width() / 4 / rayon::current_num_threads()).next_power_of_two().clamp(1024, 16384),
        cells_per_second: VECTORS_PER_SECOND * cpu.lanes::<T>() as f64 / cost as f64,
        column_overhead: 64,
    }
}

pub(super) fn sweep<T: Real>(
    rule: &Evaluation<'_, T>,
    cpu: &Cpu,
    sweep: &Sweep<'_, T>,
    sink: Option<TableSink<'_, T>>,
) -> Result<Lattice<T>> {
    let plan = Plan::new(&shape(rule, cpu, sweep.rect), sweep, sink.is_some());
    strips::sweep(plan, sweep, None, sink, &|| Box::new(Interpreter::new(rule, cpu.token)))
}

impl<T: Real> CpuRule for Evaluation<'_, T> {
    fn sweep_on_cpu(
        &self,
        cpu: &Cpu,
        sweep: &Sweep<'_, T>,
        sink: Option<TableSink<'_, T>>,
    ) -> Result<Lattice<T>> {
        T::sweep_formula(self, cpu, sweep, sink)
    }

    fn seconds_on_cpu(&self, cpu: &Cpu, rect: &Rect) -> f64 {
        shape(self, cpu, rect).seconds(rect)
    }
}
