//! The problem, its settings and its answer.

use ndarray::{Array, Dimension, Ix2};

use crate::grid::Input;
use crate::problems::number::Real;

pub(super) const START: &str = "the starting grid";
pub(super) const RHS: &str = "the right-hand side";

/// Solves `-laplace(u) = f` by successive over-relaxation, in exact row-by-row order:
///
/// `u[i, j] = (1 - omega) u[i, j] + omega / 4 (u[i, j+1] + u[i+1, j] + h² f[i, j] + u[i, j-1] + u[i-1, j])`
///
/// The sum is taken from left to right, and nothing is fused. A volume is swept plane by plane. The outer ring of `u` is
/// the boundary condition and never changes, but for the sides that are [insulated](Self::neumann). All numbers must be
/// finite.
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
pub struct Sor<'a, T, D: Dimension = Ix2> {
    pub(super) start: Input<'a, T, D>,
    pub(super) rhs: Option<Input<'a, T, D>>,
    pub(super) fixed: Option<Input<'a, bool, D>>,
    pub(super) insulated: Vec<Face>,
    pub(super) spacings: Vec<f64>,
    pub(super) omega: Option<f64>,
    pub(super) limit: Option<u64>,
    /// Whether the sweeps go on to the limit, whatever the error.
    pub(super) exact: bool,
    pub(super) tolerance: Option<f64>,
    pub(super) table: bool,
}

/// A side of a grid.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Face {
    /// A volume's first plane.
    Front,
    /// Its last.
    Back,
    /// The first row.
    Top,
    /// The last.
    Bottom,
    /// The first column.
    Left,
    /// The last.
    Right,
}

display_names!(Face: Front "front", Back "back", Top "top", Bottom "bottom", Left "left", Right "right");

impl Face {
    /// Those of a grid of 2 `axes` or 3.
    pub fn all(axes: usize) -> &'static [Self] {
        const ALL: &[Face] = &[Face::Front, Face::Back, Face::Top, Face::Bottom, Face::Left, Face::Right];
        if axes == 2 { &ALL[2..] } else { ALL }
    }
}

/// The answer to a [`Sor`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Relaxed<T, D: Dimension = Ix2> {
    /// `u` after the last sweep, ring included, if it was asked for.
    pub table: Option<Array<T, D>>,
    /// The sweeps that were made.
    pub sweeps: u64,
    /// Whether the error is within the tolerance.
    pub converged: bool,
    /// Whether the run stopped because rounding kept the error from falling further.
    pub stalled: bool,
    /// The largest `|f + laplace(u)|` of any cell that is swept.
    pub residual: f64,
    /// The factor that was used.
    pub omega: f64,
}

impl<'a, T: Real, D: Dimension> Sor<'a, T, D> {
    /// `start` holds the boundary in its outer ring, and the first guess inside. Keeps no table, which suits
    /// [`Solver::solve_in_bands`](crate::Solver::solve_in_bands).
    pub fn new(start: impl Into<Input<'a, T, D>>) -> Self {
        Self {
            start: start.into(),
            rhs: None,
            fixed: None,
            insulated: Vec::new(),
            spacings: vec![1.0],
            omega: None,
            limit: None,
            exact: false,
            tolerance: None,
            table: false,
        }
    }

    /// Sets `f`, in the shape of the start. It is unused where `u` never changes. The default is 0.
    pub fn rhs(self, rhs: impl Into<Input<'a, T, D>>) -> Self {
        Self { rhs: Some(rhs.into()), ..self }
    }

    /// Sets `h`, the distance between neighbours. The default is 1.
    pub fn spacing(self, spacing: f64) -> Self {
        self.spacings(&[spacing])
    }

    /// Sets that distance along each axis, or one for all.
    pub fn spacings(self, spacings: &[f64]) -> Self {
        Self { spacings: spacings.to_vec(), ..self }
    }

    /// Holds each cell where `mask` is true at its value in the start.
    pub fn fixed(self, mask: impl Into<Input<'a, bool, D>>) -> Self {
        Self { fixed: Some(mask.into()), ..self }
    }

    /// Insulates these sides: their cells are swept too, and nothing flows across the line through them. A cell that is
    /// also on a fixed side stays fixed. If no cell at all is fixed, the problem is refused.
    pub fn neumann(self, sides: impl IntoIterator<Item = Face>) -> Self {
        Self { insulated: sides.into_iter().collect(), ..self }
    }

    /// Sets the factor, strictly between 0 and 2; 1 is Gauss-Seidel. The default is the best one for the grid's
    /// shape and sides.
    pub fn omega(self, omega: f64) -> Self {
        Self { omega: Some(omega), ..self }
    }

    /// Stops after this many sweeps at the latest. The default is 10,000, or more in a grid that needs them: at least 20
    /// times its longest side.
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
}
