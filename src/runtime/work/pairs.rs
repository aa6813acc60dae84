//! All pairs of two sets of series: a pair to a lane, or else as a list of rectangles.

use bytemuck::cast_slice;
use ndarray::{Array2, ArrayViewMut2};

use super::grid::Rule;
use crate::backend::cpu::{Cpu, CpuPairs};
use crate::backend::gpu::{self, GpuBackend, GpuPairs, Queue};
use crate::error::Result;
use crate::grid::{Listed, Member, PairBorders, Pairs, SaveMode, try_array};
use crate::runtime::checkpoint::Key;
use crate::runtime::context::SolveContext;
use crate::runtime::cost::Estimate;
use crate::runtime::dispatch::{Allowance, Work};

const PAIRS_IN_A_LIST: usize = 4096;

/// A rule that every back end can solve for many pairs.
pub(crate) trait PairRule: Rule + CpuPairs + GpuPairs {}

impl<R: Rule + CpuPairs + GpuPairs> PairRule for R {}

struct LaneWork<'a, 'c, R: PairRule> {
    rule: &'a R,
    borders: &'a PairBorders<R::Edge>,
    pairs: Pairs<'a>,
    cells: ArrayViewMut2<'c, R::Entry>,
}

impl<R: PairRule> Work for LaneWork<'_, '_, R> {
    /// Whether the back end took the pairs.
    type Output = bool;

    fn estimate(&self, cpu: &Cpu, gpu: Option<&GpuBackend>) -> Estimate {
        let samples: usize = self.pairs.x.iter().chain(self.pairs.y).map(Member::len).sum();
        Estimate::of_grids(
            self.rule,
            (self.pairs.cells(), &self.pairs.largest()),
            samples + self.cells.len(),
            cpu,
            gpu,
        )
    }

    fn on_gpu(&mut self, queue: &mut Queue, Allowance { budget, monitor }: Allowance<'_>) -> Result<bool> {
        gpu::solve_in_lanes(
            queue,
            (self.rule, self.borders),
            self.pairs,
            self.cells.view_mut(),
            (budget, monitor),
        )
    }

    fn on_cpu(&mut self, cpu: &Cpu, allowance: Allowance<'_>) -> Result<bool> {
        self.rule.solve_in_lanes(cpu, self.pairs, self.cells.view_mut(), allowance.monitor)
    }

    fn on_reference(&mut self, _: Allowance<'_>) -> Result<bool> {
        Ok(false)
    }
}

impl SolveContext<'_> {
    /// The answer of one long pair, on all workers.
    pub fn lead_pair<R: PairRule>(
        &self,
        rule: &R,
        borders: &PairBorders<R::Edge>,
        [x, y]: [&Member; 2],
        key: impl FnOnce() -> Key,
    ) -> Result<f64> {
        let Listed { rect, band, .. } = borders.listed(x, y);
        let rule = &rule.with_band(band);
        self.lead(rule, rect.cells_in(band), key, |context| {
            let swept =
                context.sweep(rule, &rect, band, borders.of(&rect, x.band_with(y)), SaveMode::Outer)?;
            Ok(cast_slice::<_, R::Entry>(&[swept.saved.last()?])[rule.answer()].into())
        })
    }

    /// The answer of each wanted pair. Other cells may hold anything.
    pub fn solve_pairs<R: PairRule>(
        &self,
        rule: &R,
        borders: &PairBorders<R::Edge>,
        pairs: Pairs<'_>,
    ) -> Result<Array2<R::Entry>> {
        let mut cells = try_array(pairs.shape())?;
        if self.dispatch(LaneWork { rule, borders, pairs, cells: cells.view_mut() })? {
            return Ok(cells);
        }
        let mut wanted =
            ndarray::indices(pairs.shape()).into_iter().filter(|&(a, b)| pairs.is_wanted(a, b)).peekable();
        while wanted.peek().is_some() {
            let places = Vec::from_iter(wanted.by_ref().take(PAIRS_IN_A_LIST));
            let list = Vec::from_iter(places.iter().map(|&(a, b)| borders.listed(&pairs.x[a], &pairs.y[b])));
            let answers =
                self.sweep_each(rule, &list, |saved| Ok(cast_slice(&[saved.last()?])[rule.answer()]))?;
            places.into_iter().zip(answers).for_each(|(place, answer)| cells[place] = answer);
        }
        Ok(cells)
    }
}
