//! The walker for a trellis. It moves an anti-diagonal of the strip east, in a loop over the rows that the compiler
//! turns into vectors. Lanes outside the tile compute on whatever is there, and no cell inside reads them.

use std::ops::Range;

use fearless_simd::Simd;

use crate::backend::cpu::costs::CostBlock;
use crate::backend::cpu::level::with_simd;
use crate::backend::cpu::processor::Cpu;
use crate::backend::cpu::schedule::plan::{StripPlan, TileLimits};
use crate::backend::cpu::schedule::strips::{BoxedWalker, Tile, TileWalker};
use crate::backend::cpu::sweep::CpuRule;
use crate::backend::rates;
use crate::grid::{Around, Rect, Recurrence};
use crate::rules::trellis::{Inputs, Moves, States, TrellisRule};

const HEIGHT: usize = 32;
const WIDTH: usize = 256;

/// Each state of a diagonal's cells, after that of the row above the strip.
type Diagonal = [[f64; 1 + HEIGHT]; 5];

impl CpuRule for TrellisRule<'_> {
    fn tile_limits(&self, _: &Cpu, _: &Rect) -> Option<TileLimits> {
        Some(TileLimits {
            granule: HEIGHT,
            shortest: HEIGHT,
            tallest: HEIGHT,
            tile_width: WIDTH,
            cells_per_second: rates::TRELLIS.cpu_vectors,
            column_overhead: 0,
            longest_kept: 0,
        })
    }

    fn walker<'a>(&'a self, cpu: &Cpu, plan: &StripPlan) -> BoxedWalker<'a, States, [f64; 2]> {
        let (row, block) =
            (vec![[0.0; 3]; plan.tile_width], vec![[[0.0; HEIGHT]; 3]; plan.tile_width + HEIGHT]);
        with_simd!(cpu.token, simd => {
            let costs = self.costs.map(|costs| CostBlock::new(simd, costs, 0));
            Box::new(Walker { simd, rule: self, costs, row, block, west: Vec::new() })
        })
    }
}

struct Walker<'a, S: Simd> {
    simd: S,
    rule: &'a TrellisRule<'a>,
    costs: Option<CostBlock<'a, S, f64>>,
    row: Vec<Inputs>,
    /// Step by step, the tile's inputs, and then in their place its entries.
    block: Vec<[[f64; HEIGHT]; 3]>,
    /// The column west of the next tile.
    west: Vec<States>,
}

impl<S: Simd> Walker<'_, S> {
    fn load(&mut self, tile: &Rect) {
        let row = &mut self.row[..tile.width()];
        self.costs.iter_mut().for_each(|costs| costs.fill(tile, tile.height()));
        for (r, i) in tile.rows.clone().enumerate().take(HEIGHT) {
            (self.rule.feed)(i, tile.columns.clone(), row);
            if let Some(costs) = &self.costs {
                row.iter_mut()
                    .zip(&costs.cells[r * costs.pitch..])
                    .for_each(|(inputs, cost)| inputs[0] *= cost);
            }
            for (step, inputs) in self.block[r..].iter_mut().zip(&*row) {
                (0..3).for_each(|k| step[k][r] = inputs[k]);
            }
        }
    }

    /// Not inlined, so that the compiler knows that the arrays do not overlap.
    #[inline(never)]
    fn compute(
        simd: S,
        rule: &TrellisRule<'_>,
        step: &[[f64; HEIGHT]; 3],
        [last, before_last]: [&Diagonal; 2],
        current: &mut Diagonal,
    ) {
        macro_rules! each_row {
            ($moves:expr, $pass:ident) => {
                simd.vectorize(
                    #[inline(always)]
                    || {
                        let mut cells = [[0.0; HEIGHT]; 5];
                        for r in 0..HEIGHT {
                            let around = Around {
                                north_west: get(before_last, r),
                                north: get(last, r),
                                west: get(last, r + 1),
                            };
                            let cell = $moves.$pass([step[0][r], step[1][r], step[2][r]], around);
                            for state in 0..5 {
                                cells[state][r] = cell[state];
                            }
                        }
                        for state in 0..5 {
                            current[state][1..].copy_from_slice(&cells[state]);
                        }
                    },
                )
            };
        }
        match (rule.moves, rule.is_reverse) {
            (Moves::Warp, false) => each_row!(Moves::Warp, advance),
            (Moves::Warp, true) => each_row!(Moves::Warp, retreat),
            (Moves::Monotonic, false) => each_row!(Moves::Monotonic, advance),
            (Moves::Monotonic, true) => each_row!(Moves::Monotonic, retreat),
            (Moves::Tokens { is_soft: true }, false) => each_row!(Moves::Tokens { is_soft: true }, advance),
            (Moves::Tokens { is_soft: false }, false) => each_row!(Moves::Tokens { is_soft: false }, advance),
            (Moves::Tokens { .. }, true) => each_row!(Moves::Tokens { is_soft: true }, retreat),
        }
    }
}

#[inline(always)]
fn get(diagonal: &Diagonal, place: usize) -> States {
    [diagonal[0][place], diagonal[1][place], diagonal[2][place], diagonal[3][place], diagonal[4][place]]
}

fn set(diagonal: &mut Diagonal, place: usize, cell: States) {
    diagonal.iter_mut().zip(cell).for_each(|(states, state)| states[place] = state);
}

impl<S: Simd> TileWalker<States, [f64; 2]> for Walker<'_, S> {
    fn begin(&mut self, _: Range<usize>, _: States, left: &[States]) {
        left.clone_into(&mut self.west);
    }

    fn walk(&mut self, Tile { rect, corner, span, table }: Tile<'_, States, [f64; 2]>) -> Option<i32> {
        self.load(&rect);
        let (height, width, band) = (rect.height(), rect.width(), self.rule.band);
        let mut diagonals = [[[0.0; 1 + HEIGHT]; 5]; 3];
        let [mut current, mut last, mut before_last] = diagonals.each_mut();
        set(before_last, 0, corner);
        set(last, 0, span[0]);
        for (t, step) in self.block[..height + width - 1].iter_mut().enumerate() {
            if t + 1 < width {
                set(current, 0, span[t + 1]);
            }
            if t < height {
                set(last, 1 + t, self.west[t]);
            }
            Self::compute(self.simd, self.rule, step, [last, before_last], current);
            let (rows, in_band) = (rect.rows_on_anti_diagonal(t, None), rect.rows_on_anti_diagonal(t, band));
            (rows.start..in_band.start)
                .chain(in_band.end..rows.end)
                .for_each(|r| set(current, 1 + r, self.rule.wall()));
            if t + 1 >= height {
                span[t + 1 - height] = get(current, height);
            }
            if t + 1 >= width {
                self.west[rows.start] = get(current, 1 + rows.start);
            }
            (0..2).for_each(|k| step[k].copy_from_slice(&current[k][1..]));
            (current, last, before_last) = (before_last, current, last);
        }
        for (r, mut row) in table.into_iter().flat_map(|table| table.into_outer_iter_mut()).enumerate() {
            let row = row.as_slice_mut().expect("a table is stored row by row");
            row.iter_mut().zip(&self.block[r..]).for_each(|(entry, step)| *entry = [step[0][r], step[1][r]]);
        }
        None
    }

    fn right(&self, border: &mut [States]) {
        border.copy_from_slice(&self.west);
    }
}
