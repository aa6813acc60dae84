//! The problem, its checks and its answer.

use std::f64::consts::PI;

use ndarray::Array2;

use crate::error::{Error, Result};
use crate::grid::{Allowed, Input};
use crate::problems::input::{validate_not_empty, validate_same_shape, validate_values};
use crate::problems::number::Real;
use crate::problems::stencil::driver::validate_spacing;
use crate::rules::float::nearest;
use crate::runtime::SolveContext;

pub(super) const START: &str = "the starting grid";
pub(super) const RHS: &str = "the right-hand side";

/// Solves `-laplace(u) = f` by successive over-relaxation, in exact row-by-row order:
///
/// `u[i, j] = (1 - omega) u[i, j] + omega / 4 (u[i, j+1] + u[i+1, j] + h² f[i, j] + u[i, j-1] + u[i-1, j])`
///
/// The sum is taken from left to right, and nothing is fused. The outer ring of `u` is the boundary condition and
/// never changes. All numbers must be finite.
///
/// It stops once the error, as estimated from the residuals, is within the [`tolerance`](Self::tolerance), or when
/// rounding keeps it from falling further.
///
/// ```
/// use ndarray::array;
/// use wavetile::{Backend, Solver, Sor};
///
/// let plate = array![[0.0, 16.0, 16.0, 0.0], [0.0, 0.0, 0.0, 0.0], [0.0, 0.0, 0.0, 0.0]];
/// let gauss_seidel = Sor::new(plate.view()).omega(1.0).sweeps(1).with_table();
/// let relaxed = Solver::new(Backend::Auto)?.solve(&gauss_seidel)?;
/// assert_eq!(relaxed.table.unwrap().row(1), array![0.0, 4.0, 5.0, 0.0]);
/// assert_eq!((relaxed.residual, relaxed.converged), (5.0, false));
/// # Ok::<(), wavetile::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Sor<'a, T> {
    pub(super) start: Input<'a, T>,
    pub(super) rhs: Option<Input<'a, T>>,
    pub(super) spacing: f64,
    pub(super) omega: Option<f64>,
    pub(super) limit: Option<u64>,
    /// Whether the sweeps go on to the limit, whatever the error.
    pub(super) exact: bool,
    pub(super) tolerance: Option<f64>,
    pub(super) table: bool,
}

/// The answer to a [`Sor`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Relaxed<T> {
    /// `u` after the last sweep, ring included, if it was asked for.
    pub table: Option<Array2<T>>,
    /// The sweeps that were made.
    pub sweeps: u64,
    /// Whether the error is within the tolerance.
    pub converged: bool,
    /// Whether the run stopped because rounding kept the error from falling further.
    pub stalled: bool,
    /// The largest `|f + laplace(u)|` inside the ring.
    pub residual: f64,
    /// The factor that was used.
    pub omega: f64,
}

impl<'a, T: Real> Sor<'a, T> {
    /// `start` holds the boundary in its outer ring, and the first guess inside. Keeps no table, which suits
    /// [`Solver::solve_in_bands`].
    pub fn new(start: impl Into<Input<'a, T>>) -> Self {
        Self {
            start: start.into(),
            rhs: None,
            spacing: 1.0,
            omega: None,
            limit: None,
            exact: false,
            tolerance: None,
            table: false,
        }
    }

    /// Sets `f`, in the shape of the start. Its ring is unused. The default is 0.
    pub fn rhs(self, rhs: impl Into<Input<'a, T>>) -> Self {
        Self { rhs: Some(rhs.into()), ..self }
    }

    /// Sets `h`, the distance between neighbours. The default is 1.
    pub fn spacing(self, spacing: f64) -> Self {
        Self { spacing, ..self }
    }

    /// Sets the factor, strictly between 0 and 2; 1 is Gauss-Seidel. The default is the best one for the rectangle.
    pub fn omega(self, omega: f64) -> Self {
        Self { omega: Some(omega), ..self }
    }

    /// Stops after this many sweeps at the latest. The default is 10,000 or 20 times the longer side, whichever is more.
    pub fn max_sweeps(self, limit: u64) -> Self {
        Self { limit: Some(limit), exact: false, ..self }
    }

    /// Runs exactly this many sweeps, in place of [`max_sweeps`](Self::max_sweeps). The tolerance then decides only
    /// [`Relaxed::converged`].
    pub fn sweeps(self, count: u64) -> Self {
        Self { limit: Some(count), exact: true, ..self }
    }

    /// Sets the largest error, as a share of the solution's range. By default a run aims at 1e-6, and counts 1e-3 as
    /// converged if rounding stalls it first.
    pub fn tolerance(self, tolerance: f64) -> Self {
        Self { tolerance: Some(tolerance), ..self }
    }

    /// Asks for the whole table.
    pub fn with_table(self) -> Self {
        Self { table: true, ..self }
    }

    pub(super) fn longer_side(&self) -> u64 {
        self.start.nrows().max(self.start.ncols()) as u64
    }

    pub(super) fn exact_sweeps(&self) -> Option<u64> {
        self.limit.filter(|_| self.exact)
    }

    pub(super) fn limit(&self) -> u64 {
        self.limit.unwrap_or((20 * self.longer_side()).max(10_000)).min(u64::MAX / 2)
    }

    /// At the best omega, the error falls by 1e-6 in about three sweeps for each cell of a side.
    pub(super) fn expected_sweeps(&self) -> u64 {
        self.exact_sweeps().unwrap_or(3 * self.longer_side()).min(self.limit())
    }

    /// The spectral radius of Jacobi's iteration.
    pub(super) fn jacobi_radius(&self) -> f64 {
        let cosine = |side: usize| (PI / (side.max(3) - 1) as f64).cos();
        (cosine(self.start.nrows()) + cosine(self.start.ncols())) / 2.0
    }

    /// The caller's factor, or Young's optimum.
    pub(super) fn chosen_omega(&self) -> f64 {
        let radius = self.jacobi_radius();
        self.omega.unwrap_or(2.0 / (1.0 + (1.0 - radius * radius).sqrt()))
    }

    /// Returns omega.
    pub(super) fn validate(&self, context: &SolveContext<'_>) -> Result<T> {
        validate_not_empty(START, self.start.dim())?;
        validate_spacing(self.spacing)?;
        let wanted = self.chosen_omega();
        let omega: T = nearest(wanted);
        if !(omega > T::zero() && omega < nearest(2.0)) {
            return Err(Error::invalid(format!("omega must lie between 0 and 2, and {wanted} does not")));
        }
        if let Some(tolerance) = self.tolerance.filter(|share| !(0.0..f64::INFINITY).contains(share)) {
            return Err(Error::invalid(format!(
                "the tolerance must be 0 or more, and finite; {tolerance} is not"
            )));
        }
        validate_values(context, START, self.start, Allowed::FINITE)?;
        if let Some(rhs) = self.rhs {
            validate_same_shape([(START, self.start.raw_dim()), (RHS, rhs.raw_dim())])?;
            validate_values(context, RHS, rhs, Allowed::FINITE)?;
        }
        Ok(omega)
    }
}
