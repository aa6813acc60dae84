//! Sums an image that is widened to 64 bits a slab at a time.

use bytemuck::Pod;
use ndarray::s;

use super::input::validate_values;
use super::number::Real;
use super::table::TableOutput;
use crate::backend::gpu::Transform;
use crate::error::{Error, Result};
use crate::grid::{Allowed, Element, Input, SaveMode, StoredBorders, try_array, try_zeros};
use crate::rules::summed_area::{Summand, SummedArea};
use crate::runtime::{Backend, Held, Rule, SolveContext};

pub(super) const IMAGE: &str = "the image";
/// The most bytes in a slab.
const SLAB_BYTES: usize = 64 << 20;
/// On the CPU, a slab and its sums should stay in the second-level cache, as long as it has a few rows.
const CPU_SLAB_BYTES: usize = 384 << 10;
const CPU_SLAB_ROWS: usize = 8;

/// Every sum of some pixels lies between that of the negative ones and that of the positive ones.
pub(super) fn validate_sum<P: Element + Pod + Into<i128>>(
    context: &SolveContext<'_>,
    image: Input<'_, P>,
) -> Result<()> {
    if u128::from(image.grid().cells()) << (8 * size_of::<P>()) <= i64::MAX as u128 {
        return Ok(());
    }
    // A GPU's estimate clears all but the images that are close to the limit.
    if let Input::Gpu(pixels) = image
        && context.summarise(pixels, Allowed::NUMBERS)?.magnitude < i64::MAX as f64 / 2.0
    {
        return Ok(());
    }
    let (mut negative, mut positive) = (0, 0);
    for rows in context.monitor().slabs(image.dim()) {
        context.to_host(image.rows(rows?))?.for_each(|&pixel| {
            negative += pixel.into().min(0);
            positive += pixel.into().max(0);
        });
    }
    match [negative, positive].into_iter().find(|&sum| i64::try_from(sum).is_err()) {
        Some(sum) => Err(Error::invalid(format!(
            "pixels of {IMAGE} add up to {sum}, which 64-bit sums cannot hold: convert it to floats"
        ))),
        None => Ok(()),
    }
}

/// Refuses pixels so large that a sum could be infinite, too. The 2 leaves room for rounding.
pub(super) fn validate_finite<P: Real>(context: &SolveContext<'_>, image: Input<'_, P>) -> Result<()> {
    validate_values(context, IMAGE, image, Allowed::up_to(f64::MAX / 2.0 / image.grid().cells() as f64))
}

/// Sweeps slab after slab, each under the bottom border of the last.
pub(super) fn sum_in_slabs<P: Element, T: Summand>(
    context: &SolveContext<'_>,
    image: Input<'_, P>,
    widen: impl Fn(P) -> T,
    output: &mut TableOutput<'_, '_, T>,
) -> Result<T>
where
    for<'a> SummedArea<'a, T>: Rule<Edge = T, Entry = T>,
{
    let (height, width) = image.dim();
    let rows_in = |bytes: usize| bytes / size_of::<T>() / width;
    let on_host = || rows_in(SLAB_BYTES.min(context.host_budget() / 2));
    let slab_rows = match (image, context.backend()) {
        // The slab is held twice there.
        (Input::Gpu(_), _) => rows_in(context.gpu_budget().unwrap_or(0) / 2),
        // The CPU sums a slab in less time than copying it to a card takes, so `Auto` is the CPU here.
        (_, Backend::Cpu | Backend::Auto) => on_host().min(rows_in(CPU_SLAB_BYTES).max(CPU_SLAB_ROWS)),
        _ => on_host(),
    }
    .clamp(1, height);
    let mut buffer = try_array((if image.stream().is_some() { 0 } else { slab_rows }, width))?;
    let mut top = try_zeros(width)?;
    for first in (0..height).step_by(slab_rows) {
        let wide = match image.rows(first..height.min(first + slab_rows)) {
            Input::Gpu(slab) => {
                let widening = if T::IS_INTEGER { Transform::COPY } else { Transform::Scale(1.0) };
                Held::Own(context.transformed(widening, slab)?)
            }
            Input::Host(slab) => {
                buffer.slice_mut(s![..slab.nrows(), ..]).zip_mut_with(&slab, |to, &from| *to = widen(from));
                Held::Host(buffer.slice(s![..slab.nrows(), ..]).into())
            }
        };
        let rule = SummedArea { image: wide.view() };
        let borders = StoredBorders { corner: T::zeroed(), top, left: try_zeros(rule.image.nrows())? };
        let swept = output
            .fill(|sink| context.tabulate(&rule, &rule.image.grid(), borders, SaveMode::Outer, sink))?;
        top = swept.saved.bottom()?.1;
    }
    Ok(top[width - 1])
}
