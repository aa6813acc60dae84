//! One rectangle of one rule.

use bytes::Bytes;

use crate::backend::cpu::{Cpu, CpuRule};
use crate::backend::gpu::{GpuBackend, GpuRule, Queue};
use crate::backend::{cpu, gpu, reference};
use crate::error::Result;
use crate::grid::traceback::{Bookmark, BudgetShare, Resweep, SweptGrid};
use crate::grid::{
    Band, BorderSource, Input, Rect, SaveMode, SavedBorders, StoredBorders, Sweep, TableSink, Tabulated,
    validate_border,
};
use crate::runtime::context::SolveContext;
use crate::runtime::cost::Estimate;
use crate::runtime::dispatch::{Allowance, Work};

/// Below this, a piece of a traceback costs less on one CPU thread than a launch and its copies do.
const SMALLEST_PIECE_FOR_GPU: u64 = 1 << 21;

/// A recurrence that every back end can sweep.
pub(crate) trait Rule: CpuRule + GpuRule {}

impl<R: CpuRule + GpuRule> Rule for R {}

struct GridWork<'a, 's, R: Rule> {
    rule: &'a R,
    rect: &'a Rect,
    band: Option<Band>,
    borders: &'a dyn BorderSource<R::Edge>,
    save: SaveMode,
    share: BudgetShare,
    sink: Option<TableSink<'s, R::Entry>>,
}

impl<R: Rule> GridWork<'_, '_, R> {
    fn sweep<'a>(
        &'a mut self,
        Allowance { budget, monitor }: Allowance<'a>,
    ) -> (Sweep<'a, R::Edge>, Option<TableSink<'a, R::Entry>>) {
        let Self { rect, band, borders, save, share, .. } = *self;
        let sink = self.sink.as_mut().map(|sink| sink as TableSink<'_, R::Entry>);
        (Sweep { rect, band, borders, save, budget: share.of(budget), monitor }, sink)
    }
}

impl<R: Rule> Work for GridWork<'_, '_, R> {
    type Output = SavedBorders<R::Edge>;

    fn estimate(&self, cpu: &Cpu, gpu: Option<&GpuBackend>) -> Estimate {
        Estimate::of_grid(self.rule, (self.rect, self.band), self.sink.is_some(), cpu, gpu)
    }

    fn on_gpu(&mut self, queue: &mut Queue, allowance: Allowance<'_>) -> Result<Self::Output> {
        let (rule, (sweep, sink)) = (self.rule, self.sweep(allowance));
        gpu::sweep(queue, rule, &sweep, sink)
    }

    fn on_cpu(&mut self, cpu: &Cpu, allowance: Allowance<'_>) -> Result<Self::Output> {
        let (rule, (sweep, sink)) = (self.rule, self.sweep(allowance));
        cpu::sweep(cpu, rule, &sweep, sink)
    }

    fn on_reference(&mut self, allowance: Allowance<'_>) -> Result<Self::Output> {
        let (rule, (sweep, sink)) = (self.rule, self.sweep(allowance));
        reference::sweep(rule, &sweep, sink)
    }

    /// Rows that a sink has had cannot be taken back.
    fn trial_cells(&self) -> Option<u64> {
        self.sink.is_none().then(|| self.rect.cells_in(self.band))
    }
}

impl SolveContext<'_> {
    /// Sweeps the part of `rect` in `band`. The result can be traced back through only if `save` says so.
    pub fn sweep<'r, R: Rule>(
        &'r self,
        rule: &'r R,
        rect: &Rect,
        band: Option<Band>,
        borders: impl BorderSource<R::Edge> + 'r,
        save: SaveMode,
    ) -> Result<SweptGrid<'r, R>> {
        self.sweep_into(rule, rect, band, Box::new(borders), save, None)
    }

    /// The same, and passes the table to `sink`, if there is one.
    pub fn tabulate<'r, R: Rule + Tabulated>(
        &'r self,
        rule: &'r R,
        rect: &Rect,
        borders: impl BorderSource<R::Edge> + 'r,
        save: SaveMode,
        sink: Option<TableSink<'_, R::Entry>>,
    ) -> Result<SweptGrid<'r, R>> {
        let mut untimed = sink.map(|sink| move |rows: Input<'_, R::Entry>| self.deliver(|| sink(rows)));
        self.sweep_into(
            rule,
            rect,
            rule.band(),
            Box::new(borders),
            save,
            untimed.as_mut().map(|sink| sink as TableSink<'_, R::Entry>),
        )
    }

    fn sweep_into<'r, R: Rule>(
        &'r self,
        rule: &'r R,
        rect: &Rect,
        band: Option<Band>,
        borders: Box<dyn BorderSource<R::Edge> + 'r>,
        save: SaveMode,
        sink: Option<TableSink<'_, R::Entry>>,
    ) -> Result<SweptGrid<'r, R>> {
        validate_border::<R::Edge>(rect.longer_side())?;
        let share = BudgetShare::WHOLE;
        let mut work = GridWork { rule, rect, band, borders: &*borders, save, share, sink };
        let saved = match self.relay_if_needed(&mut work, 0)? {
            Some(saved) => saved,
            None => self.dispatch(work)?,
        };
        Ok(SweptGrid { rule, engine: self, borders, saved, share, depth: Some(0) })
    }

    fn relay_if_needed<R: Rule>(
        &self,
        work: &mut GridWork<'_, '_, R>,
        depth: usize,
    ) -> Result<Option<SavedBorders<R::Edge>>> {
        if self.leads.is_none() {
            return Ok(None);
        }
        let (rule, estimate) = (work.rule, work.estimate(&self.runtime.cpu, self.gpu()));
        let needs_relay = || self.needs_relay(work.rect, work.band, depth, estimate);
        // The relay is planned for the back end that will run it.
        if depth == 0 && (self.runtime.options.has_several_devices() || needs_relay()) {
            self.expects_gpu(estimate);
        }
        if !needs_relay() {
            return Ok(None);
        }
        let budget = self.host_budget().min(self.gpu_budget().unwrap_or(usize::MAX));
        let (sweep, _) = work.sweep(Allowance { budget, monitor: self.monitor() });
        self.relay(rule, &sweep, depth, estimate).map(Some)
    }

    /// Whether a checkpoint should not wait for all of the cells in `rect`.
    pub fn is_long<R: Rule>(&self, rule: &R, rect: &Rect) -> bool {
        self.leads.is_some() && self.outlasts_a_step(self.estimate_of(rule, rect), rect.cells())
    }

    fn estimate_of<R: Rule>(&self, rule: &R, rect: &Rect) -> Estimate {
        Estimate::of_grid(rule, (rect, None), false, &self.runtime.cpu, self.gpu())
    }
}

impl<R: Rule> Resweep<R> for SolveContext<'_> {
    fn resweep(
        &self,
        rule: &R,
        rect: &Rect,
        borders: &StoredBorders<R::Edge>,
        (share, depth): (BudgetShare, Option<usize>),
    ) -> Result<SavedBorders<R::Edge>> {
        self.monitor().advance(0)?;
        let (mut context, band, save) = (self.without_counting(), rule.band(), SaveMode::ForTraceback);
        let mut work = GridWork { rule, rect, band, borders, save, share, sink: None };
        if let Some(depth) = depth
            && let Some(saved) = context.relay_if_needed(&mut work, depth)?
        {
            return Ok(saved);
        }
        // Pieces run side by side on the host's threads, so they are no reason to start a GPU.
        context.host_only |= self.gpu().is_none() || rect.cells_in(band) < SMALLEST_PIECE_FOR_GPU;
        if self.leads.is_some() {
            let cards = self.runtime.running_gpus().len().max(1);
            context = context.on_card(rayon::current_thread_index().unwrap_or(0) % cards);
        }
        context.dispatch(work)
    }

    fn relays(&self, rule: &R, side: usize) -> bool {
        let piece = Rect::whole(side, side);
        self.leads.is_some() && self.needs_relay(&piece, None, 1, self.estimate_of(rule, &piece))
    }

    fn bookmark(&self, kind: Bookmark) -> Option<Bytes> {
        self.checkpoint()?.bookmark(self.leads?, kind)
    }

    fn set_bookmark(&self, kind: Bookmark, is_urgent: bool, place: &dyn Fn() -> Bytes) {
        if let Some((key, checkpoint)) = self.leads.zip(self.checkpoint())
            && (is_urgent || checkpoint.is_bookmark_due())
        {
            checkpoint.set_bookmark(key, kind, place());
        }
    }
}
