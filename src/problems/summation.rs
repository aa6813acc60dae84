//! Sums an image that is widened to 64 bits a slab at a time.

use ndarray::{ArrayView2, Axis, s};

use super::input::validate_values;
use super::number::Real;
use super::table::TableOutput;
use crate::error::{Error, Result};
use crate::grid::{Rect, SaveMode, StoredBorders, try_array, try_zeros};
use crate::rules::summed_area::{Summand, SummedArea};
use crate::runtime::{Backend, Rule, SolveContext};

pub(super) const IMAGE: &str = "the image";
/// The most bytes in a slab.
const SLAB_BYTES: usize = 64 << 20;
/// On the CPU, a slab and its sums should stay in the second-level cache, as long as it has a few rows.
const CPU_SLAB_BYTES: usize = 384 << 10;
const CPU_SLAB_ROWS: usize = 8;

/// Every sum of some pixels lies between that of the negative ones and that of the positive ones.
pub(super) fn validate_sum<P: Copy + Into<i128>>(image: ArrayView2<'_, P>) -> Result<()> {
    if (image.len() as u128) << (8 * size_of::<P>()) <= i64::MAX as u128 {
        return Ok(());
    }
    let (negative, positive) = image.fold((0, 0), |(negative, positive), &pixel| {
        (negative + pixel.into().min(0), positive + pixel.into().max(0))
    });
    match [negative, positive].into_iter().find(|&sum| i64::try_from(sum).is_err()) {
        Some(sum) => Err(Error::invalid(format!(
            "pixels of {IMAGE} add up to {sum}, which 64-bit sums cannot hold: convert it to floats"
        ))),
        None => Ok(()),
    }
}

/// Refuses pixels so large that a sum could be infinite, too. The 2 leaves room for rounding.
pub(super) fn validate_finite<P: Real>(image: ArrayView2<'_, P>) -> Result<()> {
    let largest = f64::MAX / 2.0 / image.len() as f64;
    validate_values(IMAGE, image, |pixel| pixel.abs().into() <= largest)
}

/// Sweeps slab after slab, each under the bottom border of the last.
pub(super) fn sum_in_slabs<P: Copy, T: Summand>(
    context: &SolveContext<'_>,
    image: ArrayView2<'_, P>,
    widen: impl Fn(P) -> T,
    output: &mut TableOutput<'_, T>,
) -> Result<T>
where
    for<'a> SummedArea<'a, T>: Rule<Edge = T>,
{
    let (height, width) = image.dim();
    let rows_in = |bytes: usize| bytes / size_of::<T>() / width;
    let mut slab_rows = rows_in(SLAB_BYTES.min(context.host_budget() / 2)).clamp(1, height);
    // The CPU sums a slab in less time than copying it to a card takes, so `Auto` is the CPU here.
    if matches!(context.backend(), Backend::Cpu | Backend::Auto) {
        slab_rows = slab_rows.min(rows_in(CPU_SLAB_BYTES).max(CPU_SLAB_ROWS));
    }
    let mut buffer = try_array((slab_rows, width))?;
    let mut top = try_zeros(width)?;
    for slab in image.axis_chunks_iter(Axis(0), slab_rows) {
        let mut wide = buffer.slice_mut(s![..slab.nrows(), ..]);
        wide.zip_mut_with(&slab, |to, &from| *to = widen(from));
        let rule = SummedArea { image: wide.view() };
        let borders = StoredBorders { corner: T::zeroed(), top, left: try_zeros(slab.nrows())? };
        top = output
            .fill(|sink| {
                context.tabulate(&rule, &Rect::whole(slab.nrows(), width), borders, SaveMode::Outer, sink)
            })?
            .saved
            .bottom()?
            .1;
    }
    Ok(top[width - 1])
}
