//! The problem and its settings.

use ndarray::{Dimension, Ix2, Ix3};

use crate::error::{Error, Result};
use crate::grid::{Input, Slab};
use crate::problems::pixel::Pixel;

/// Greyscale reconstruction: spreads a seed as far as a mask lets it, in a matrix or a volume.
/// The table has the inputs' type, and each of its values is one of theirs, with -0 as 0. NaN is no-data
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
pub struct Reconstruct<'a, T, D: Dimension = Ix2> {
    /// `None` to fill depressions.
    pub(super) seed: Option<Input<'a, T, D>>,
    pub(super) mask: Input<'a, T, D>,
    pub(super) nodata: Option<Input<'a, bool, D>>,
    pub(super) erodes: bool,
    pub(super) connectivity: Option<Connectivity>,
    pub(super) limit: u64,
    pub(super) table: bool,
}

/// Which cells are neighbours.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Connectivity {
    /// In a matrix, those that share a side.
    Four,
    /// In a matrix, those that share a side or a corner.
    #[default]
    Eight,
    /// In a volume, those that share a face.
    Six,
    /// In a volume, those that share a face, an edge or a corner.
    TwentySix,
}

impl Connectivity {
    pub(super) fn passes_corners(self, axes: usize) -> Result<bool> {
        match (self, axes) {
            (Self::Four, 2) | (Self::Six, 3) => Ok(false),
            (Self::Eight, 2) | (Self::TwentySix, 3) => Ok(true),
            (_, 2) => Err(Error::invalid("the connectivity of a matrix is 8 or 4")),
            _ => Err(Error::invalid("the connectivity of a volume is 26 or 6")),
        }
    }
}

/// A problem's arrays, as volumes.
#[derive(Clone, Copy)]
pub(super) struct Images<'a, T> {
    pub seed: Option<Input<'a, T, Ix3>>,
    pub mask: Input<'a, T, Ix3>,
    pub nodata: Option<Input<'a, bool, Ix3>>,
    pub erodes: bool,
}

impl<T> Images<'_, T> {
    /// The cells that start at the highest elevation, if depressions are to be filled.
    pub fn flooded(&self) -> Option<Slab> {
        let [_, rows, columns] = self.mask.shape();
        let is_flooded = self.seed.is_none() && rows.min(columns) > 2;
        is_flooded.then(|| Slab { first: [0, 1, 1], shape: [1, rows - 2, columns - 2] })
    }
}

impl<'a, T: Pixel, D: Dimension> Reconstruct<'a, T, D> {
    /// Repeats `R[i, j] = min(mask[i, j], max of R over the cell and its neighbours)`, from `R = seed`, which must be
    /// nowhere above the mask. Keeps no table, which suits [`Solver::solve_in_bands`](crate::Solver::solve_in_bands).
    pub fn dilation(seed: impl Into<Input<'a, T, D>>, mask: impl Into<Input<'a, T, D>>) -> Self {
        Self { seed: Some(seed.into()), erodes: false, ..Self::fill(mask) }
    }

    /// The same with min and max swapped. The seed must be nowhere below the mask.
    pub fn erosion(seed: impl Into<Input<'a, T, D>>, mask: impl Into<Input<'a, T, D>>) -> Self {
        Self { seed: Some(seed.into()), ..Self::fill(mask) }
    }

    /// Raises each depression to the level at which it spills over the grid's edge. This is the erosion of a seed that
    /// has the elevations on its outer ring, and their maximum inside. It takes only a matrix.
    pub fn fill(elevations: impl Into<Input<'a, T, D>>) -> Self {
        Self {
            seed: None,
            mask: elevations.into(),
            nodata: None,
            erodes: true,
            connectivity: None,
            limit: u64::MAX,
            table: false,
        }
    }

    /// Marks the cells that have no elevation, beside those that hold NaN. Water drains into them as it does over the
    /// edge, and the table keeps what they held. Only [`fill`](Self::fill) takes a mask.
    pub fn nodata(self, mask: impl Into<Input<'a, bool, D>>) -> Self {
        Self { nodata: Some(mask.into()), ..self }
    }

    /// Sets the neighbours. The default is eight, or in a volume 26.
    pub fn connectivity(self, connectivity: Connectivity) -> Self {
        Self { connectivity: Some(connectivity), ..self }
    }

    /// Stops after this many [sweeps](crate::Settled::sweeps) at the latest, when the seed may not have spread fully.
    /// There is no limit by default.
    pub fn max_sweeps(self, limit: u64) -> Self {
        Self { limit, ..self }
    }

    /// Asks for the whole table.
    pub fn with_table(self) -> Self {
        Self { table: true, ..self }
    }

    pub(super) fn images(&self) -> Images<'a, T> {
        let (seed, nodata) = (self.seed.as_ref().map(Input::volume), self.nodata.as_ref().map(Input::volume));
        Images { seed, mask: self.mask.volume(), nodata, erodes: self.erodes }
    }
}
