//! The vector code of `f32` and `f64`. No method is generic, so each is compiled once, here, and not again in every
//! crate that solves a problem.

use ndarray::ArrayViewMut2;

use super::{dtw, dtw_pairs, formula, min_plus};
use crate::backend::cpu::front::{CpuSpread, Settler, eikonal};
use crate::backend::cpu::processor::Cpu;
use crate::backend::cpu::schedule::plan::{StripPlan, TileLimits};
use crate::backend::cpu::schedule::strips::BoxedWalker;
use crate::backend::cpu::stencil::walker::{self as sor, SorWalker};
use crate::backend::cpu::sweep::{CpuPairs, CpuRule};
use crate::error::Result;
use crate::grid::front::Tiles;
use crate::grid::{Monitor, Pairs, Rect, Recurrence};
use crate::rules::dtw::DtwRule;
use crate::rules::eikonal::EikonalRule;
use crate::rules::float::Float;
use crate::rules::formula::rule::FormulaRule;
use crate::rules::min_plus::MinPlus;
use crate::rules::sor::SorRule;

type WalkerOf<'a, R> = BoxedWalker<'a, <R as Recurrence>::Edge, <R as Recurrence>::Entry>;

macro_rules! float_rules {
    ($($method:ident: $rule:ident $(<$slots:literal>)? in $module:ident),*) => {
        pub(crate) trait CpuFloat: Float {
            $(fn $method<'a, 'r>(rule: &'a $rule<'r, Self $(, $slots)?>, cpu: &Cpu, plan: &StripPlan) -> WalkerOf<'a, $rule<'r, Self $(, $slots)?>>;)*

            fn dtw_pairs(rule: &DtwRule<'_, Self>, cpu: &Cpu, pairs: Pairs<'_>, cells: ArrayViewMut2<'_, Self>, monitor: &Monitor) -> Result<bool>;
            fn sor_walker(rule: SorRule<Self>, cpu: &Cpu) -> Box<dyn SorWalker<Self>>;
            fn eikonal_settler(rule: EikonalRule<Self>, cpu: &Cpu, tiles: &Tiles) -> Box<dyn Settler<EikonalRule<Self>>>;
        }

        float_rules!(for f32, $($method: $rule $(<$slots>)? in $module),*);
        float_rules!(for f64, $($method: $rule $(<$slots>)? in $module),*);

        $(impl<T: CpuFloat> CpuRule for $rule<'_, T $(, $slots)?> {
            fn tile_limits(&self, cpu: &Cpu, rect: &Rect) -> Option<TileLimits> {
                Some($module::tile_limits(self, cpu, rect))
            }

            fn walker<'a>(&'a self, cpu: &Cpu, plan: &StripPlan) -> WalkerOf<'a, Self> {
                T::$method(self, cpu, plan)
            }
        })*
    };
    (for $float:ty, $($method:ident: $rule:ident $(<$slots:literal>)? in $module:ident),*) => {
        impl CpuFloat for $float {
            $(#[inline(never)]
            fn $method<'a, 'r>(rule: &'a $rule<'r, Self $(, $slots)?>, cpu: &Cpu, plan: &StripPlan) -> WalkerOf<'a, $rule<'r, Self $(, $slots)?>> {
                $module::walker(rule, cpu, plan)
            })*

            #[inline(never)]
            fn dtw_pairs(rule: &DtwRule<'_, Self>, cpu: &Cpu, pairs: Pairs<'_>, cells: ArrayViewMut2<'_, Self>, monitor: &Monitor) -> Result<bool> {
                dtw_pairs::solve(rule, cpu, pairs, cells, monitor)
            }

            #[inline(never)]
            fn sor_walker(rule: SorRule<Self>, cpu: &Cpu) -> Box<dyn SorWalker<Self>> {
                sor::walker(rule, cpu)
            }

            #[inline(never)]
            fn eikonal_settler(rule: EikonalRule<Self>, cpu: &Cpu, tiles: &Tiles) -> Box<dyn Settler<EikonalRule<Self>>> {
                eikonal::settler(rule, cpu, tiles)
            }
        }
    };
}

float_rules!(
    min_plus: MinPlus in min_plus,
    dtw: DtwRule in dtw,
    one_slot: FormulaRule<1> in formula,
    two_slots: FormulaRule<2> in formula,
    eight_slots: FormulaRule<8> in formula
);

impl<T: CpuFloat> CpuPairs for DtwRule<'_, T> {
    fn solve_in_lanes(
        &self,
        cpu: &Cpu,
        pairs: Pairs<'_>,
        cells: ArrayViewMut2<'_, T>,
        monitor: &Monitor,
    ) -> Result<bool> {
        T::dtw_pairs(self, cpu, pairs, cells, monitor)
    }
}

/// The machine's accumulator is as long as a short series' diagonal, so lanes would gain little.
impl<T: CpuFloat, const SLOTS: usize> CpuPairs for FormulaRule<'_, T, SLOTS> {}

impl<T: CpuFloat> CpuSpread for EikonalRule<T> {
    fn settler(self, cpu: &Cpu, tiles: &Tiles) -> Box<dyn Settler<Self>> {
        T::eikonal_settler(self, cpu, tiles)
    }
}
