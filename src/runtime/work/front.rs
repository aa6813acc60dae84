//! A stack of grids through which fronts spread, which one back end holds for all its rounds.

use crate::backend::cpu::{Cpu, CpuSpread, HostStack};
use crate::backend::gpu::{DeviceStack, GpuBackend, GpuSpread, Queue};
use crate::backend::rates;
use crate::backend::reference::PlainStack;
use crate::error::{Error, Result};
use crate::grid::front::{Spreader, Stack};
use crate::runtime::context::SolveContext;
use crate::runtime::cost::Estimate;
use crate::runtime::dispatch::{Allowance, Work};
use crate::runtime::options::Backend;

/// In all grids of a stack on a GPU. More would add nothing to a round but the time to list them.
const MOST_TILES: usize = 1 << 16;

/// A rule that every back end can spread.
pub(crate) trait FrontRule: CpuSpread + GpuSpread {}

impl<R: CpuSpread + GpuSpread> FrontRule for R {}

/// Loads a stack, runs its rounds, and then reads the answer off it.
type Driver<'a, R, A> = &'a mut dyn FnMut(&mut dyn Spreader<R>) -> Result<A>;

struct FrontWork<'a, 'd, R, A> {
    context: &'a SolveContext<'a>,
    rule: R,
    stack: Stack<'a>,
    driver: Driver<'d, R, A>,
}

impl<R: FrontRule, A> Work for FrontWork<'_, '_, R, A> {
    /// `None` if the GPU has given way.
    type Output = Option<A>;

    fn estimate(&self, _: &Cpu, _: Option<&GpuBackend>) -> Estimate {
        Estimate::of_fronts::<R::Cell>(self.stack)
    }

    /// Nothing shows beforehand that a front will wind through a maze, a few tiles a round. So under `auto` the GPU
    /// gives way once its rounds alone have taken as long as the CPU should need.
    fn on_gpu(&mut self, queue: &mut Queue, allowance: Allowance<'_>) -> Result<Option<A>> {
        let may_give_way = self.context.backend() == Backend::Auto
            && self.context.validate_host_room(self.stack.bytes::<R::Cell>()).is_ok();
        let estimate = Estimate::of_fronts::<R::Cell>(self.stack);
        let mut seconds_left =
            if may_give_way { estimate.cpu_seconds + estimate.gpu_seconds } else { f64::INFINITY };
        let mut before_round = || {
            seconds_left -= rates::GPU_ROUND_SECONDS;
            if seconds_left < 0.0 { Err(Error::Cancelled) } else { Ok(()) }
        };
        let answer = (self.driver)(&mut DeviceStack::new(
            queue,
            (self.rule, self.stack),
            allowance.monitor,
            &mut before_round,
        )?);
        if seconds_left < 0.0 { Ok(None) } else { answer.map(Some) }
    }

    fn on_cpu(&mut self, cpu: &Cpu, allowance: Allowance<'_>) -> Result<Option<A>> {
        self.context.validate_host_room(self.stack.bytes::<R::Cell>())?;
        (self.driver)(&mut HostStack::new(cpu, self.rule, self.stack, allowance.monitor)?).map(Some)
    }

    fn on_reference(&mut self, allowance: Allowance<'_>) -> Result<Option<A>> {
        (self.driver)(&mut PlainStack::new(self.rule, self.stack, allowance.monitor)?).map(Some)
    }
}

impl SolveContext<'_> {
    /// How many grids of a `stack` to solve side by side. It refuses a grid that would not fit by itself.
    pub fn grids_at_once<T>(&self, stack: Stack<'_>) -> Result<usize> {
        let (bytes, is_for_gpu) =
            (Stack { grids: 1, ..stack }.bytes::<T>(), self.expects_gpu(Estimate::of_fronts::<T>(stack)));
        self.validate_room(bytes, is_for_gpu)?;
        let (useful, budget) = match self.gpu_budget().filter(|_| is_for_gpu) {
            Some(budget) => (MOST_TILES / stack.tiles.count(), budget),
            None => (rayon::current_num_threads(), self.host_budget()),
        };
        Ok(useful.min(budget / bytes).clamp(1, stack.grids))
    }

    /// Lends room for `stack` to `driver`, which may have to start again.
    pub fn with_stack<R: FrontRule, A>(
        &self,
        rule: R,
        stack: Stack<'_>,
        driver: Driver<'_, R, A>,
    ) -> Result<A> {
        match self.dispatch(FrontWork { context: self, rule, stack, driver })? {
            Some(answer) => Ok(answer),
            None => self.on_host().with_stack(rule, stack, driver),
        }
    }
}
