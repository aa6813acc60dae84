//! The summed-area table of an image.

use bytemuck::Pod;
use ndarray::{Array2, ArrayView2, Axis, s};

use super::input::{refuse_empty, refuse_values, replace_nodata};
use super::table::TableOutput;
use crate::backend::Rule;
use crate::grid::{Around, Borders, Cell, Cuts, Rect, Recurrence, TableSink, try_array, try_zeros};
use crate::solver::{Call, Solve};
use crate::{Backend, Error, Pixel, Problem, Result, Solver};

const INPUT: &str = "the image";
/// The image is widened to 64 bits a band at a time, of at most this size.
const BAND_BYTES: usize = 64 << 20;
/// On the CPU, a band and its sums should stay in the second-level cache, as long as it has a few rows.
const CPU_BAND_BYTES: usize = 384 << 10;
const CPU_BAND_ROWS: usize = 8;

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
    image: ArrayView2<'a, P>,
    nodata: Option<ArrayView2<'a, bool>>,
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
    pub fn new(image: ArrayView2<'a, P>) -> Self {
        Self { image, nodata: None, table: false }
    }

    /// Leaves out each pixel where `mask` is true, whatever it holds.
    pub fn nodata(self, mask: ArrayView2<'a, bool>) -> Self {
        Self { nodata: Some(mask), ..self }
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
    fn solve_with(&self, solver: &Solver, bands: Option<TableSink<'_, P::Sum>>) -> Result<Sums<P::Sum>> {
        refuse_empty(INPUT, self.image)?;
        P::integrate(self, solver, bands)
    }
}

/// A [`Pixel`]'s way to its sums.
pub(crate) trait Summed<Sum>: Sized {
    fn integrate(
        problem: &Integral<'_, Self>,
        solver: &Solver,
        bands: Option<TableSink<'_, Sum>>,
    ) -> Result<Sums<Sum>>;
}

macro_rules! summed {
    ($sum:ty, $check:ident: $($pixel:ty),*) => {$(
        impl Summed<$sum> for $pixel {
            fn integrate(
                problem: &Integral<'_, Self>,
                solver: &Solver,
                bands: Option<TableSink<'_, $sum>>,
            ) -> Result<Sums<$sum>> {
                let Integral { image, nodata, table } = *problem;
                solver.run(Rect::whole(image.nrows(), image.ncols()).cells(), |call| {
                    let image = replace_nodata(INPUT, image, nodata, Self::default())?;
                    $check(image.view())?;
                    let output = TableOutput::new(table.then_some(image.dim()), bands)?;
                    sum_in_bands(call, image.view(), |pixel| pixel as $sum, output)
                })
            }
        }
    )*};
}
summed!(i64, refuse_overflow: u8, u16, u32, u64, i8, i16, i32, i64);
summed!(f64, refuse_non_finite: f32, f64);

/// Every sum of some pixels lies between that of the negative ones and that of the positive ones.
fn refuse_overflow<P: Copy + Into<i128>>(image: ArrayView2<'_, P>) -> Result<()> {
    if (image.len() as u128) << (8 * size_of::<P>()) <= i64::MAX as u128 {
        return Ok(());
    }
    let (negative, positive) = image.fold((0, 0), |(negative, positive), &pixel| {
        (negative + pixel.into().min(0), positive + pixel.into().max(0))
    });
    match [negative, positive].into_iter().find(|&sum| i64::try_from(sum).is_err()) {
        Some(sum) => Err(Error::invalid(format!(
            "pixels of {INPUT} add up to {sum}, which 64-bit sums cannot hold: convert it to floats"
        ))),
        None => Ok(()),
    }
}

/// Refuses pixels so large that a sum could be infinite, too. The 2 leaves room for rounding.
fn refuse_non_finite<P: crate::Real>(image: ArrayView2<'_, P>) -> Result<()> {
    let largest = f64::MAX / 2.0 / image.len() as f64;
    refuse_values(INPUT, image, |pixel| pixel.abs().into() <= largest)
}

/// Sweeps band after band, each under the bottom border of the last.
fn sum_in_bands<P: Copy, T: Summand>(
    call: &Call<'_>,
    image: ArrayView2<'_, P>,
    widen: impl Fn(P) -> T,
    mut output: TableOutput<'_, T>,
) -> Result<Sums<T>>
where
    for<'a> SummedArea<'a, T>: Rule<Edge = T>,
{
    let (height, width) = image.dim();
    let rows_in = |bytes: usize| bytes / size_of::<T>() / width;
    let mut band_rows = rows_in(BAND_BYTES.min(call.host_budget() / 2)).clamp(1, height);
    // The CPU sums a band in less time than copying it to a card takes, so `Auto` is the CPU here.
    if matches!(call.backend(), Backend::Cpu | Backend::Auto) {
        band_rows = band_rows.min(rows_in(CPU_BAND_BYTES).max(CPU_BAND_ROWS));
    }
    let mut buffer = try_array((band_rows, width))?;
    let mut top = try_zeros(width)?;
    for band in image.axis_chunks_iter(Axis(0), band_rows) {
        let mut wide = buffer.slice_mut(s![..band.nrows(), ..]);
        wide.zip_mut_with(&band, |to, &from| *to = widen(from));
        let rule = SummedArea { image: wide.view() };
        let borders = Borders { corner: T::zeroed(), top, left: try_zeros(band.nrows())? };
        top = output.fill(|sink| call.sweep(&rule, borders, Cuts::None, sink))?.lattice.bottom()?;
    }
    Ok(Sums { total: top[width - 1], table: output.into_table() })
}

/// `i64` or `f64`.
pub(crate) trait Summand: Pod + Send + Sync {
    const IS_INTEGER: bool;

    fn plus(self, other: Self) -> Self;
}

impl Summand for i64 {
    const IS_INTEGER: bool = true;

    #[inline]
    fn plus(self, other: Self) -> Self {
        self.wrapping_add(other)
    }
}

impl Summand for f64 {
    const IS_INTEGER: bool = false;

    #[inline]
    fn plus(self, other: Self) -> Self {
        self + other
    }
}

/// The recurrence. A cell passes its row's running sum east, and the table's value south. It subtracts nothing, so
/// floats do not cancel, and it never reads north-west.
pub(crate) struct SummedArea<'a, T> {
    pub image: ArrayView2<'a, T>,
}

impl<T: Summand> Recurrence for SummedArea<'_, T> {
    type Edge = T;

    #[inline]
    fn cell(&self, i: usize, j: usize, around: Around<T>) -> Cell<T> {
        let east = around.west.plus(self.image[[i, j]]);
        Cell { south: around.north.plus(east), east }
    }
}
