//! Where a rule meets the chain.

use ndarray::ArrayViewMut2;

use super::processor::Cpu;
use crate::backend::cpu::schedule::plan::{StripPlan, TileLimits};
use crate::backend::cpu::schedule::strips::{BoxedWalker, Findings, NewWalker, walk_strips};
use crate::backend::reference;
use crate::error::Result;
use crate::grid::{HostBorders, Monitor, Pairs, Rect, Recurrence, SavedBorders, Sweep, TableSink, try_zeros};

/// A recurrence with a vector form.
pub(crate) trait CpuRule: Recurrence + Sized {
    /// The tiles that suit it. `None` if no lanes can hold it.
    fn tile_limits(&self, cpu: &Cpu, rect: &Rect) -> Option<TileLimits>;

    /// One worker's walker.
    fn walker<'a>(&'a self, cpu: &Cpu, plan: &StripPlan) -> BoxedWalker<'a, Self::Edge, Self::Entry>;
}

/// A recurrence for all pairs of two sets of series.
pub(crate) trait CpuPairs: Recurrence {
    /// Fills `cells` with each wanted pair's answer, a pair to a lane, or says that it does not take them.
    fn solve_in_lanes(
        &self,
        _: &Cpu,
        _: Pairs<'_>,
        _cells: ArrayViewMut2<'_, Self::Entry>,
        _: &Monitor,
    ) -> Result<bool> {
        Ok(false)
    }
}

pub(crate) fn sweep<R: CpuRule>(
    cpu: &Cpu,
    rule: &R,
    sweep: &Sweep<'_, R::Edge>,
    sink: Option<TableSink<'_, R::Entry>>,
) -> Result<SavedBorders<R::Edge>> {
    let Some(limits) = rule.tile_limits(cpu, sweep.rect) else { return reference::sweep(rule, sweep, sink) };
    let plan = StripPlan::new(&limits, sweep, sink.is_some());
    sweep_by_plan(rule, plan, sweep, sink, &|| rule.walker(cpu, &plan))
}

pub(super) fn sweep_by_plan<R: Recurrence>(
    rule: &R,
    plan: StripPlan,
    sweep: &Sweep<'_, R::Edge>,
    sink: Option<TableSink<'_, R::Entry>>,
    new_walker: NewWalker<'_, R::Edge, R::Entry>,
) -> Result<SavedBorders<R::Edge>> {
    let mut store =
        HostBorders::new(sweep.rect, plan.spacing, (sweep.band, plan.strip_height + 1), try_zeros)?;
    let table = sink.map(|sink| (sink, R::entry(rule.wall())));
    let Findings { peaks, kept } = walk_strips(
        plan,
        sweep,
        &|&known, steps| rule.stand_in(known, steps),
        &mut store,
        table,
        new_walker,
    )?;
    Ok(SavedBorders::new(sweep, plan.spacing, store, peaks).with_table(kept))
}
