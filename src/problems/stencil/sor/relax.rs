//! Relaxes until the error is small against the solution, or until rounding keeps it from falling.

use ndarray::Ix3;

use super::accuracy::{Findings, examine};
use super::domain::Domain;
use super::problem::{RHS, START};
use crate::error::{Error, Result};
use crate::grid::Input;
use crate::grid::stencil::{Ringed, Sweeper};
use crate::problems::input::span_of;
use crate::problems::number::Real;
use crate::runtime::SolveContext;

const DEFAULT_TOLERANCE: f64 = 1e-6;
/// What the default settles for when rounding stalls a run, as it does most in `f32`.
const STALLED_TOLERANCE: f64 = 1e-3;
/// A run has stalled if its error fails to halve in sweeps that should cut it by this many powers of ten.
const STALL_DECADES: f64 = 4.0;
/// A look at the error costs several sweeps.
const MIN_STRIDE: u64 = 16;

/// The caller's settings.
#[derive(Clone, Copy)]
pub(super) struct Stopping {
    pub limit: Option<u64>,
    /// Whether the sweeps go on to the limit, whatever the error.
    pub exact: bool,
    pub tolerance: Option<f64>,
}

pub(super) struct Outcome {
    pub sweeps: u64,
    pub converged: bool,
    pub stalled: bool,
    /// In the units of the loads.
    pub residual: f64,
}

/// The sweeps in which the best omega cuts the error by so many powers of ten.
fn sweeps_for(domain: &Domain, decades: f64) -> u64 {
    (decades * domain.sweeps_per_decade(domain.best_omega())) as u64
}

fn longest_side(domain: &Domain) -> u64 {
    domain.lattice.shape.into_iter().fold(0, usize::max) as u64
}

impl Stopping {
    fn limit(&self, domain: &Domain) -> u64 {
        let usual = || (20 * longest_side(domain)).max(sweeps_for(domain, 20.0)).max(10_000);
        self.limit.unwrap_or_else(usual).min(u64::MAX / 2)
    }

    pub fn expected_sweeps(&self, domain: &Domain) -> u64 {
        if self.exact { self.limit(domain) } else { sweeps_for(domain, 8.0).min(self.limit(domain)) }
    }

    /// For a grid that has no interior.
    pub fn without_sweeps(&self) -> Outcome {
        let sweeps = self.limit.filter(|_| self.exact).unwrap_or(0);
        Outcome { sweeps, converged: true, stalled: false, residual: 0.0 }
    }
}

/// A grid's estimated error, and the size of the solution against which that is judged.
#[derive(Clone, Copy)]
struct Accuracy {
    error: f64,
    scale: f64,
}

impl Accuracy {
    fn meets(self, tolerance: f64) -> bool {
        self.error <= tolerance * self.scale
    }
}

pub(super) struct Relaxation<'a, T> {
    pub context: &'a SolveContext<'a>,
    pub domain: &'a Domain,
    pub shape: Ringed,
    pub start: Input<'a, T, Ix3>,
    pub omega: f64,
    pub stopping: Stopping,
}

impl<T: Real> Relaxation<'_, T> {
    pub fn run(&self, grid: &mut dyn Sweeper<T>) -> Result<Outcome> {
        let outcome = if self.stopping.exact { self.sweep_exactly(grid) } else { self.converge(grid) }?;
        self.context.monitor().conclude()?;
        self.context.recount(self.shape.cells() * outcome.sweeps);
        Ok(outcome)
    }

    fn sweep_exactly(&self, grid: &mut dyn Sweeper<T>) -> Result<Outcome> {
        let sweeps = self.stopping.limit(self.domain);
        self.context.monitor().expect(self.shape.cells().saturating_mul(sweeps));
        grid.sweep(sweeps)?;
        let residual = finite::<T>(grid.residual()?)?;
        let reachable = if size_of::<T>() == 4 { STALLED_TOLERANCE } else { DEFAULT_TOLERANCE };
        let tolerance = self.stopping.tolerance.unwrap_or(reachable);
        // A short run can only have converged from a good guess, which gives the scale without reading the grid back.
        let is_far_off = (sweeps as f64) < self.domain.sweeps_per_decade(self.omega) && {
            let guess = span_of(self.context, self.start)?;
            let least_error = residual / 4.0 / self.domain.weights().iter().sum::<f64>();
            least_error > tolerance * if guess.range() > 0.0 { guess.range() } else { guess.0.abs() }
        };
        let converged = !is_far_off && self.accuracy(grid)?.meets(tolerance);
        Ok(Outcome { sweeps, converged, stalled: false, residual })
    }

    /// Sweeps until the error meets the tolerance, stalls, or the limit is reached. The rate of convergence is known,
    /// so each stride is as long as the error should need, and a run looks at its grid only a few times.
    fn converge(&self, grid: &mut dyn Sweeper<T>) -> Result<Outcome> {
        let (limit, decade) = (self.stopping.limit(self.domain), self.domain.sweeps_per_decade(self.omega));
        let tolerance = self.stopping.tolerance.unwrap_or(DEFAULT_TOLERANCE);
        let mut sweeps = 0;
        let (mut last_halved, mut last_halved_at) = (f64::INFINITY, 0);
        loop {
            let accuracy = self.accuracy(grid)?;
            if accuracy.error <= last_halved / 2.0 {
                (last_halved, last_halved_at) = (accuracy.error, sweeps);
            }
            let stalled =
                !accuracy.meets(tolerance) && (sweeps - last_halved_at) as f64 > STALL_DECADES * decade;
            if accuracy.meets(tolerance) || stalled || sweeps == limit {
                let accepted =
                    if stalled { self.stopping.tolerance.unwrap_or(STALLED_TOLERANCE) } else { tolerance };
                let residual = finite::<T>(grid.residual()?)?;
                return Ok(Outcome { sweeps, converged: accuracy.meets(accepted), stalled, residual });
            }
            let decades = (accuracy.error / (tolerance * accuracy.scale)).log10().clamp(1.0, STALL_DECADES);
            // With a poor omega the rate is that of the slowest kind of error, which this grid may lack.
            let longest = sweeps.max(2 * longest_side(self.domain));
            let next = limit
                .min(sweeps + ((decades * decade) as u64).saturating_add(1).min(longest).max(MIN_STRIDE));
            let expected = self.stopping.expected_sweeps(self.domain).max(next + next / 4).min(limit);
            self.context.monitor().expect(self.shape.cells().saturating_mul(expected));
            grid.sweep(next - sweeps)?;
            sweeps = next;
        }
    }

    /// The size of the solution is its range, so that an offset, as in kelvins, loosens nothing. A constant solution
    /// has no range, so its value stands in, or if that is 0 the first guess's range.
    fn accuracy(&self, grid: &mut dyn Sweeper<T>) -> Result<Accuracy> {
        let Findings { error, all, held, has_loads } =
            examine(grid, (self.domain, self.shape), self.context.monitor())?;
        let scale = match held.range() == 0.0 && !has_loads {
            false => all.range(),
            true if held.0 == 0.0 => span_of(self.context, self.start)?.range(),
            true => held.0.abs(),
        };
        Ok(Accuracy { error: finite::<T>(error)?, scale })
    }
}

fn finite<T>(measure: f64) -> Result<f64> {
    if measure.is_finite() {
        return Ok(measure);
    }
    Err(Error::invalid(format!(
        "the solution overflows {}: scale {START} and {RHS} down",
        std::any::type_name::<T>()
    )))
}
