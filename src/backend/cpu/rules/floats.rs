//! The vector code of `f32` and `f64`. No method is generic, so each is compiled once, here, and not again in every
//! crate that solves a problem.

use ndarray::ArrayViewMut2;

use super::{dtw, dtw_pairs, formula, min_plus};
use crate::backend::cpu::processor::Cpu;
use crate::backend::cpu::schedule::plan::{StripPlan, TileLimits};
use crate::backend::cpu::schedule::strips::BoxedWalker;
use crate::backend::cpu::stencil::rules::StencilFloat;
use crate::backend::cpu::sweep::CpuRule;
use crate::error::Result;
use crate::grid::{Monitor, Rect};
use crate::rules::dtw::{DtwPairs, DtwRule};
use crate::rules::float::Float;
use crate::rules::formula::rule::FormulaRule;
use crate::rules::min_plus::MinPlus;

macro_rules! float_rules {
    ($($rule:ident in $module:ident),*) => {
        pub(crate) trait CpuFloat: Float + StencilFloat {
            $(fn $module<'a>(rule: &'a $rule<'_, Self>, cpu: &Cpu, plan: &StripPlan) -> BoxedWalker<'a, Self>;)*

            /// Fills `cells` with the last cell of each pair's grid, a pair to a lane.
            fn dtw_pairs(cpu: &Cpu, pairs: &DtwPairs<'_, Self>, cells: ArrayViewMut2<'_, Self>, monitor: &Monitor) -> Result<()>;
        }

        float_rules!(f32: $($rule in $module),*);
        float_rules!(f64: $($rule in $module),*);

        $(impl<T: CpuFloat> CpuRule for $rule<'_, T> {
            fn tile_limits(&self, cpu: &Cpu, rect: &Rect) -> Option<TileLimits> {
                Some($module::tile_limits(self, cpu, rect))
            }

            fn walker<'a>(&'a self, cpu: &Cpu, plan: &StripPlan) -> BoxedWalker<'a, T> {
                T::$module(self, cpu, plan)
            }
        })*
    };
    ($float:ty: $($rule:ident in $module:ident),*) => {
        impl CpuFloat for $float {
            $(#[inline(never)]
            fn $module<'a>(rule: &'a $rule<'_, Self>, cpu: &Cpu, plan: &StripPlan) -> BoxedWalker<'a, Self> {
                $module::walker(rule, cpu, plan)
            })*

            #[inline(never)]
            fn dtw_pairs(cpu: &Cpu, pairs: &DtwPairs<'_, Self>, cells: ArrayViewMut2<'_, Self>, monitor: &Monitor) -> Result<()> {
                dtw_pairs::solve(pairs, cpu, cells, monitor)
            }
        }
    };
}

float_rules!(MinPlus in min_plus, DtwRule in dtw, FormulaRule in formula);
