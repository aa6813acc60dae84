//! The problem and its settings.

use ndarray::{ArrayView2, Dimension, IntoDimension, Ix2};

use crate::grid::Input;
use crate::problems::number::Real;

/// The time at which a front from the nearest source reaches each cell of a matrix or a volume: the solution of
/// `|grad T| = 1 / speed`.
///
/// A speed of 0 is an obstacle. Obstacles, and cells that they cut off, stay at `+inf`. Negative and infinite speeds
/// are refused, and so is one for which the square of the time to cross a cell is beyond `T`.
///
/// A **position** is an index on each axis, from 0, and may lie between the nodes.
///
/// ```
/// use ndarray::{Array3, array};
/// use wavetile::{Backend, Eikonal, Scheme, Solver};
///
/// let solver = Solver::new(Backend::Auto)?;
/// let speed = array![[1.0, 0.0, 1.0], [1.0, 0.5, 1.0]];
/// let times = solver.solve(&Eikonal::new(speed.view(), [(0, 0)]).scheme(Scheme::Plain).with_table())?;
/// assert_eq!(times.table, Some(array![[0.0, f64::INFINITY, 5.0], [1.0, 3.0, 4.0]]));
///
/// let (rock, shot, geophone) = (Array3::from_elem((9, 9, 9), 2000.0), array![[0.5, 1.0, 1.0]], array![[2.5, 4.0, 7.0]]);
/// let survey = Eikonal::from_positions(rock.view(), shot.view()).spacings(&[10.0]).receivers(geophone.view());
/// assert!(f64::abs(solver.solve(&survey)?.times[[0, 0]] - 70.0 / 2000.0) < 1e-8);
/// # Ok::<(), wavetile::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Eikonal<'a, T, D: Dimension = Ix2> {
    pub(super) speed: Input<'a, T, D>,
    pub(super) nodata: Option<Input<'a, bool, D>>,
    pub(super) sources: Vec<Vec<f64>>,
    pub(super) receivers: Vec<Vec<f64>>,
    pub(super) spacings: Vec<f64>,
    pub(super) scheme: Scheme,
    pub(super) limit: u64,
    pub(super) table: bool,
    pub(super) rays: bool,
}

/// An [`Eikonal`] whose sources are solved one by one, side by side where there is room. Its table has a first axis for
/// the sources, and its times a row for each.
#[derive(Clone, Debug)]
#[must_use]
pub struct EachSource<'a, T, D: Dimension = Ix2>(pub(super) Eikonal<'a, T, D>);

/// How the equation is made discrete.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Scheme {
    /// The plain scheme, twice, with each cell's slowness corrected: first for the curved front around a source, and then
    /// also by the second-order differences of the first times. It is exact for a constant speed.
    #[default]
    Corrected,
    /// Godunov's first-order upwind scheme.
    Plain,
}

fn rows_of(positions: ArrayView2<'_, f64>) -> Vec<Vec<f64>> {
    positions.outer_iter().map(|position| position.to_vec()).collect()
}

impl<'a, T: Real, D: Dimension> Eikonal<'a, T, D> {
    /// `sources` are the cells, from 0, at which the time is 0. Keeps no table, which suits
    /// [`Solver::solve_in_bands`](crate::Solver::solve_in_bands). That gives a volume plane by plane.
    pub fn new(speed: impl Into<Input<'a, T, D>>, sources: impl IntoIterator<Item = D::Pattern>) -> Self {
        let position =
            |cell: D::Pattern| cell.into_dimension().slice().iter().map(|&index| index as f64).collect();
        Self {
            speed: speed.into(),
            nodata: None,
            sources: sources.into_iter().map(position).collect(),
            receivers: Vec::new(),
            spacings: vec![1.0],
            scheme: Scheme::default(),
            limit: u64::MAX,
            table: false,
            rays: false,
        }
    }

    /// The same, with a source's position in each row of `sources`.
    pub fn from_positions(speed: impl Into<Input<'a, T, D>>, sources: ArrayView2<'_, f64>) -> Self {
        Self { sources: rows_of(sources), ..Self::new(speed, []) }
    }

    /// Makes an obstacle of each cell where `mask` is true, whatever its speed. A source there is refused.
    pub fn nodata(self, mask: impl Into<Input<'a, bool, D>>) -> Self {
        Self { nodata: Some(mask.into()), ..self }
    }

    /// Sets the distance between neighbours along each axis, or one for all. The default is 1.
    pub fn spacings(self, spacings: &[f64]) -> Self {
        Self { spacings: spacings.to_vec(), ..self }
    }

    /// Sets the scheme. The default is [`Scheme::Corrected`].
    pub fn scheme(self, scheme: Scheme) -> Self {
        Self { scheme, ..self }
    }

    /// Stops each solve after this many [sweeps](crate::Settled::sweeps) at the latest, when some times may still be too
    /// late. There is no limit by default.
    pub fn max_sweeps(self, limit: u64) -> Self {
        Self { limit, ..self }
    }

    /// Asks for the [time](crate::Settled::times) at the position in each row of `receivers`.
    pub fn receivers(self, receivers: ArrayView2<'_, f64>) -> Self {
        Self { receivers: rows_of(receivers), ..self }
    }

    /// Asks for the [ray](crate::Settled::rays) to each receiver.
    pub fn with_rays(self) -> Self {
        Self { rays: true, ..self }
    }

    /// Asks for the whole table.
    pub fn with_table(self) -> Self {
        Self { table: true, ..self }
    }

    /// Solves for each source by itself.
    pub fn each(self) -> EachSource<'a, T, D> {
        EachSource(self)
    }
}

impl<T: Real> Eikonal<'_, T> {
    /// Sets the distances between neighbouring rows and between neighbouring columns. The default is 1.
    pub fn spacing(self, between_rows: f64, between_columns: f64) -> Self {
        self.spacings(&[between_rows, between_columns])
    }
}

impl<T: Real, D: Dimension> EachSource<'_, T, D> {
    /// Asks for all the tables.
    pub fn with_table(self) -> Self {
        Self(self.0.with_table())
    }
}
