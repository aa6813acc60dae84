//! The summed-area table of an image.

use ndarray::Array2;

use super::input::{replace_nodata, validate_not_empty};
use super::pixel::Pixel;
use super::solver::{Problem, Solve, Solver};
use super::summation::IMAGE;
use super::table::Receiver;
use crate::error::Result;
use crate::grid::Input;

/// The summed-area table: `S[i, j]` is the sum of the image's rows `0..=i` and columns `0..=j`.
///
/// Integers are summed exactly in `i64`, and an image whose positive or negative pixels add up to more than that
/// holds is refused. Floats must be finite, and are summed in `f64`: along each row, and then down the columns.
///
/// ```
/// use ndarray::array;
/// use wavetile::{Backend, Integral, Solver};
///
/// let image = array![[200_u8, 100], [1, 2]];
/// let sums = Solver::new(Backend::Auto)?.solve(&Integral::new(image.view()).with_table())?;
/// assert_eq!(sums.total, 303);
/// assert_eq!(sums.table, Some(array![[200, 300], [201, 303]]));
/// # Ok::<(), wavetile::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Integral<'a, P> {
    image: Input<'a, P>,
    nodata: Option<Input<'a, bool>>,
    table: bool,
}

/// The answer to an [`Integral`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Sums<T> {
    /// The sum of the whole image, which is the table's last cell.
    pub total: T,
    /// The table, in the image's shape, if it was asked for.
    pub table: Option<Array2<T>>,
}

impl<'a, P: Pixel> Integral<'a, P> {
    /// Keeps no table, which suits [`Solver::solve_in_bands`].
    pub fn new(image: impl Into<Input<'a, P>>) -> Self {
        Self { image: image.into(), nodata: None, table: false }
    }

    /// Leaves out each pixel where `mask` is true, whatever it holds.
    pub fn nodata(self, mask: impl Into<Input<'a, bool>>) -> Self {
        Self { nodata: Some(mask.into()), ..self }
    }

    /// Asks for the whole table.
    pub fn with_table(self) -> Self {
        Self { table: true, ..self }
    }
}

impl<P: Pixel> Problem for Integral<'_, P> {
    type Cell = P::Sum;
    type Solution = Sums<P::Sum>;
}

impl<P: Pixel> Solve<P::Sum, Sums<P::Sum>> for Integral<'_, P> {
    fn solve_with(&self, solver: &Solver, receiver: Receiver<'_, P::Sum>) -> Result<Sums<P::Sum>> {
        validate_not_empty(IMAGE, self.image.dim())?;
        let streams = [self.image.stream(), self.nodata.and_then(|mask| mask.stream()), receiver.stream()];
        solver.run_on(streams, self.image.grid().cells(), |context| {
            let image = replace_nodata(context, IMAGE, self.image, self.nodata, P::zeroed())?;
            let (total, table) = P::sum(context, image.view(), self.table, receiver)?;
            Ok(Sums { total, table })
        })
    }
}
