//! The problem and its settings.

use crate::grid::Input;
use crate::problems::pixel::Pixel;

/// Greyscale reconstruction: spreads a seed as far as a mask lets it, by sweeps from the four corners until nothing
/// changes. The table has the inputs' type, and each of its values is one of theirs, with -0 as 0. NaN is no-data
/// to [`fill`](Self::fill), and is otherwise refused.
///
/// ```
/// use ndarray::array;
/// use wavetile::{Backend, Reconstruct, Solver};
///
/// let solver = Solver::new(Backend::Auto)?;
/// let (seed, mask) = (array![[5_u8, 0, 0, 0]], array![[9, 7, 2, 8]]);
/// let spread = solver.solve(&Reconstruct::dilation(seed.view(), mask.view()).with_table())?;
/// assert_eq!(spread.table, Some(array![[5, 5, 2, 2]]));
///
/// let ground = array![[9, 9, 9], [9, 1, 4], [9, 9, 9]];
/// let filled = solver.solve(&Reconstruct::fill(ground.view()).with_table())?;
/// assert_eq!(filled.table.unwrap()[[1, 1]], 4);
/// # Ok::<(), wavetile::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Reconstruct<'a, T> {
    /// `None` to fill depressions.
    pub(super) seed: Option<Input<'a, T>>,
    pub(super) mask: Input<'a, T>,
    pub(super) nodata: Option<Input<'a, bool>>,
    pub(super) erodes: bool,
    pub(super) connectivity: Connectivity,
    pub(super) limit: u64,
    pub(super) table: bool,
}

/// Which cells are neighbours.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Connectivity {
    /// Those that share a side.
    Four,
    /// Those that share a side or a corner.
    #[default]
    Eight,
}

impl<'a, T: Pixel> Reconstruct<'a, T> {
    /// Repeats `R[i, j] = min(mask[i, j], max of R over the cell and its neighbours)`, from `R = seed`, which must be
    /// nowhere above the mask. Keeps no table, which suits [`Solver::solve_in_bands`](crate::Solver::solve_in_bands).
    pub fn dilation(seed: impl Into<Input<'a, T>>, mask: impl Into<Input<'a, T>>) -> Self {
        Self { seed: Some(seed.into()), erodes: false, ..Self::fill(mask) }
    }

    /// The same with min and max swapped. The seed must be nowhere below the mask.
    pub fn erosion(seed: impl Into<Input<'a, T>>, mask: impl Into<Input<'a, T>>) -> Self {
        Self { seed: Some(seed.into()), ..Self::fill(mask) }
    }

    /// Raises each depression to the level at which it spills over the grid's edge. This is the erosion of a seed that
    /// has the elevations on its outer ring, and their maximum inside.
    pub fn fill(elevations: impl Into<Input<'a, T>>) -> Self {
        let connectivity = Connectivity::default();
        Self {
            seed: None,
            mask: elevations.into(),
            nodata: None,
            erodes: true,
            connectivity,
            limit: u64::MAX,
            table: false,
        }
    }

    /// Marks the cells that have no elevation, beside those that hold NaN. Water drains into them as it does over the
    /// edge, and the table keeps what they held. Only [`fill`](Self::fill) takes a mask.
    pub fn nodata(self, mask: impl Into<Input<'a, bool>>) -> Self {
        Self { nodata: Some(mask.into()), ..self }
    }

    /// Sets the neighbours. The default is eight.
    pub fn connectivity(self, connectivity: Connectivity) -> Self {
        Self { connectivity, ..self }
    }

    /// Stops after this many sweeps at the latest, when the seed may not have spread fully. There is no limit by default.
    pub fn max_sweeps(self, limit: u64) -> Self {
        Self { limit, ..self }
    }

    /// Asks for the whole table.
    pub fn with_table(self) -> Self {
        Self { table: true, ..self }
    }
}
