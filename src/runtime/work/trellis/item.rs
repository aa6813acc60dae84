//! Both passes over one trellis, on the host's chain or on the reference.

use std::ops::Range;

use bytemuck::Pod;
use ndarray::{Array2, ArrayView1, ArrayView2, ArrayViewMut2, Axis, s};

use crate::error::Result;
use crate::grid::{
    Band, ComputedBorders, Input, Rect, Recurrence, SaveMode, SavedBorders, Sweep, TableSink, Window,
    try_array,
};
use crate::rules::cost::{Cost, Costs};
use crate::rules::float::{Float, nearest};
use crate::rules::trellis::{IS_END, Inputs, REPEATS, States, TrellisRule};
use crate::rules::trellises::{Scores, Trellises};
use crate::runtime::dispatch::Allowance;

/// A back end's sweep.
pub(super) type Sweeper<'a> = &'a (
        dyn Fn(
    &TrellisRule<'_>,
    &Sweep<'_, States>,
    Option<TableSink<'_, [f64; 2]>>,
) -> Result<SavedBorders<States>>
            + Sync
    );

/// What the tape keeps of a cell's two records.
trait Taped: Pod + Send + Sync {
    fn of(records: [f64; 2]) -> Self;
    fn records(self) -> [f64; 2];
}

impl<T: Float> Taped for [T; 2] {
    fn of(records: [f64; 2]) -> Self {
        records.map(nearest)
    }

    fn records(self) -> [f64; 2] {
        self.map(Into::into)
    }
}

/// Hard choices have only their signs.
impl Taped for u8 {
    fn of([first, second]: [f64; 2]) -> Self {
        u8::from(first.is_sign_negative()) + 2 * u8::from(second.is_sign_negative())
    }

    fn records(self) -> [f64; 2] {
        [1, 2].map(|bit| if self & bit == 0 { 0.0 } else { -0.0 })
    }
}

pub(super) struct Item<'a, T> {
    batch: &'a Trellises<'a, T>,
    index: usize,
    grid: Rect,
    band: Option<Band>,
    sweeper: Sweeper<'a>,
    allowance: Allowance<'a>,
}

/// Gives one item's value, and adds its gradient to the zeros in `gradient`.
pub(super) fn solve<T: Float>(
    (batch, index): (&Trellises<'_, T>, usize),
    gradient: Option<ArrayViewMut2<'_, T>>,
    (sweeper, allowance): (Sweeper<'_>, Allowance<'_>),
) -> Result<T> {
    let Some(grid) = batch.grid(index) else { return Ok(T::nan()) };
    let item = Item { batch, index, band: Window::band(batch.window, &grid)?, grid, sweeper, allowance };
    match gradient {
        None => item.advance(None),
        Some(gradient) if batch.moves.is_soft() => item.both_passes::<[T; 2]>(gradient),
        Some(gradient) => item.both_passes::<u8>(gradient),
    }
}

impl<T: Float> Item<'_, T> {
    fn both_passes<R: Taped>(&self, gradient: ArrayViewMut2<'_, T>) -> Result<T> {
        let (mut tape, mut filled) = (try_array::<R>((self.grid.height(), self.grid.width()))?, 0);
        let value = self.advance(Some(&mut |rows: Input<'_, [f64; 2]>| {
            filled += rows.nrows();
            tape.slice_mut(s![filled - rows.nrows()..filled, ..])
                .zip_mut_with(&rows.host(), |taped, &records| *taped = R::of(records));
            Ok(())
        }))?;
        if !value.is_infinite() {
            self.retreat(
                tape.slice(s![..;-1, ..;-1]),
                if value.is_nan() { f64::NAN } else { 1.0 },
                gradient,
            )?;
        }
        Ok(value)
    }

    /// Every border but the corner is a wall.
    fn sweep(
        &self,
        rule: &TrellisRule<'_>,
        [corner, first_left]: [States; 2],
        sink: Option<TableSink<'_, [f64; 2]>>,
    ) -> Result<States> {
        let (Allowance { budget, monitor }, wall) = (self.allowance, rule.wall());
        let borders = &ComputedBorders(|i, j| match (i, j) {
            (-1, -1) => corner,
            (0, -1) => first_left,
            _ => wall,
        });
        (self.sweeper)(
            rule,
            &Sweep { rect: &self.grid, band: rule.band, borders, save: SaveMode::Outer, budget, monitor },
            sink,
        )?
        .last()
    }

    fn advance(&self, sink: Option<TableSink<'_, [f64; 2]>>) -> Result<T> {
        let &Trellises { moves, scores, factor, .. } = self.batch;
        let own = |array: Input<'_, T, _>, length: usize| -> Result<Array2<f64>> {
            let samples = array.item(self.index).rows(0..length).host();
            let mut by_channel = try_array((samples.ncols(), length))?.reversed_axes();
            by_channel.zip_mut_with(&samples, |wide, &sample| *wide = sample.into());
            Ok(by_channel)
        };
        let series = match scores {
            Scores::Series([x, y]) => Some([own(x, self.grid.height())?, own(y, self.grid.width())?]),
            _ => None,
        };
        let costs = series.as_ref().map(|[x, y]| Costs {
            x: x.view().into(),
            y: y.view().into(),
            cost: Cost::Squared,
        });
        let feed = &|i: usize, columns: Range<usize>, inputs: &mut [Inputs]| match scores {
            Scores::Matrices(matrices) => {
                let row = matrices.host().index_axis_move(Axis(0), self.index).index_axis_move(Axis(0), i);
                inputs.iter_mut().zip(columns).for_each(|(inputs, j)| inputs[0] = row[j].into() * factor);
            }
            Scores::Series(_) => inputs.fill([factor, 0.0, 0.0]),
            Scores::Tokens { log_probs, blank, .. } => {
                let (log_probs, frames) = (log_probs.item(self.index).host(), self.grid.width() - 1);
                let (label, flag) = (self.label(i), self.flag(i));
                let lacking =
                    if i + 1 < self.grid.height() && label.is_none() { f64::NAN } else { f64::NEG_INFINITY };
                for (inputs, frame) in inputs.iter_mut().zip(columns) {
                    let score = |class: usize| log_probs[[frame, class]].into();
                    *inputs = if frame < frames {
                        [label.map_or(lacking, score), score(blank), flag]
                    } else {
                        [lacking, 0.0, IS_END]
                    };
                }
            }
        };
        let rule = TrellisRule { moves, is_reverse: false, feed, costs, band: self.band };
        let last = self.sweep(&rule, [[0.0; 5], rule.wall()], sink)?;
        Ok(nearest::<T>(last[2 + usize::from(moves.has_tokens())] / factor) + T::zero())
    }

    /// `tape` is turned half round, as this pass's grid is.
    fn retreat<R: Taped>(
        &self,
        tape: ArrayView2<'_, R>,
        seed: f64,
        mut gradient: ArrayViewMut2<'_, T>,
    ) -> Result<()> {
        let (moves, height, width) = (self.batch.moves, self.grid.height(), self.grid.width());
        let feed = &|i: usize, columns: Range<usize>, inputs: &mut [Inputs]| {
            let (row, flag) = (tape.row(i), self.flag(height - 1 - i));
            for (inputs, j) in inputs.iter_mut().zip(columns) {
                let [first, second] = row[j].records();
                *inputs = [first, second, flag];
            }
        };
        let mut rows_left = height;
        let mut keep = |flows: ArrayView1<'_, [f64; 2]>| {
            rows_left -= 1;
            let flows = flows.iter().rev();
            let Scores::Tokens { blank, .. } = self.batch.scores else {
                return gradient
                    .row_mut(rows_left)
                    .iter_mut()
                    .zip(flows)
                    .for_each(|(cell, flows)| *cell = nearest(flows[0]));
            };
            let label = self.label(rows_left);
            for (frame, &[of_token, of_blank]) in
                flows.enumerate().take(width - 1).filter(|(_, flows)| **flows != [0.0; 2])
            {
                gradient[[frame, blank]] += nearest(of_blank);
                label.into_iter().for_each(|label| gradient[[frame, label]] += nearest(of_token));
            }
        };
        // A band is the same from either end. The flow enters the last blank from the east, or else the last cell.
        let rule = TrellisRule { moves, is_reverse: true, feed, costs: None, band: self.band };
        let borders = if moves.has_tokens() {
            [[0.0; 5], [0.0, 0.0, seed, 0.0, 0.0]]
        } else {
            [[0.0, 0.0, 0.0, 0.0, seed], [0.0; 5]]
        };
        let mut sink = |rows: Input<'_, [f64; 2]>| {
            rows.host().outer_iter().for_each(&mut keep);
            Ok(())
        };
        self.sweep(&rule, borders, Some(&mut sink)).map(drop)
    }

    /// Of the token in this `row`, if there is one.
    fn target(&self, row: usize) -> Option<i64> {
        let Scores::Tokens { targets, .. } = self.batch.scores else { return None };
        (row + 1 < self.grid.height()).then(|| targets.host()[[self.index, row]])
    }

    /// The same, if it is a class other than the blank.
    fn label(&self, row: usize) -> Option<usize> {
        let Scores::Tokens { log_probs, blank, .. } = self.batch.scores else { return None };
        usize::try_from(self.target(row)?).ok().filter(|&label| label < log_probs.dim().2 && label != blank)
    }

    fn flag(&self, row: usize) -> f64 {
        let repeats = row > 0 && self.target(row).is_some_and(|target| Some(target) == self.target(row - 1));
        if repeats { REPEATS } else { 0.0 }
    }
}
