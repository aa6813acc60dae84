//! The checks that arrays pass before any work. Each runs where its array lies.

use bytemuck::Pod;
use ndarray::{Array, ArrayView2, Axis, Dimension, Slice, Zip};
use rayon::prelude::*;

use super::number::Real;
use crate::backend::gpu::{Masked, Transform};
use crate::error::{Error, Result};
use crate::grid::{Allowed, Element, Input, Monitor, Span, bits_of, try_zeros};
use crate::rules::float::nearest;
use crate::runtime::{Held, SolveContext};

pub(super) const NODATA: &str = "the no-data mask";

pub(super) fn validate_not_empty(input: &'static str, shape: (usize, usize)) -> Result<()> {
    match shape {
        (rows @ 0, columns) | (rows, columns @ 0) => {
            Err(Error::invalid(format!("{input} is empty: it has {rows} rows and {columns} columns")))
        }
        _ => Ok(()),
    }
}

pub(super) fn validate_same_shape<D: Dimension>(arrays: [(&str, D); 2]) -> Result<()> {
    if arrays[0].1 == arrays[1].1 {
        return Ok(());
    }
    let [first, second] = arrays.map(|(name, shape)| {
        format!("{name} is {}", Vec::from_iter(shape.slice().iter().map(usize::to_string)).join(" x "))
    });
    Err(Error::invalid(format!("the shapes differ: {first}, and {second}")))
}

/// `array` with `stand_in` wherever `nodata` is true.
pub(super) fn replace_nodata<'a, T: Element + Pod, D: Dimension>(
    context: &SolveContext<'_>,
    input: &'static str,
    array: Input<'a, T, D>,
    nodata: Option<Input<'_, bool, D>>,
    stand_in: T,
) -> Result<Held<'a, T, D>> {
    let Some(nodata) = nodata else { return Ok(array.into()) };
    let shape = array.raw_dim();
    validate_same_shape([(input, shape.clone()), (NODATA, nodata.raw_dim())])?;
    if context.is_resident() {
        let (array, nodata) = (context.to_gpu(array)?, context.to_gpu(nodata)?);
        let masked = Masked { values: array.gpu(), nodata: Some(nodata.gpu()) };
        return context.transformed(Transform::Copy { stand_in: bits_of(stand_in) }, masked).map(Held::Own);
    }
    let mut copy =
        Array::from_shape_vec(shape.clone(), try_zeros(shape.size())?).expect("the shape gave the length");
    for slab in context.monitor().slabs((shape[0], shape.slice()[1..].iter().product())) {
        let slab = Slice::from(slab?);
        Zip::from(array.host().slice_axis(Axis(0), slab))
            .and(nodata.host().slice_axis(Axis(0), slab))
            .map_assign_into(
                copy.slice_axis_mut(Axis(0), slab),
                |&value, &absent| if absent { stand_in } else { value },
            );
    }
    Ok(Held::Host(copy.into()))
}

/// Names the first cell, row by row, that is not `allowed`.
pub(super) fn validate_values<T: Real>(
    context: &SolveContext<'_>,
    input: &'static str,
    array: Input<'_, T>,
    allowed: Allowed,
) -> Result<()> {
    let Some((row, column)) = first_refused(context, array, allowed)? else { return Ok(()) };
    Err(Error::Value { input, row, column, value: context.fetch(array, (row, column))?.into() })
}

pub(super) fn first_refused<T: Real>(
    context: &SolveContext<'_>,
    array: Input<'_, T>,
    allowed: Allowed,
) -> Result<Option<(usize, usize)>> {
    // Each bound becomes a `T`, so that comparing needs no conversion. A finite one stays finite.
    let [least, most, gap] =
        [allowed.least, allowed.most, allowed.gap].map(|bound| match nearest::<T>(bound) {
            near if near.is_infinite() && bound.is_finite() => T::max_value().copysign(near),
            near => near,
        });
    let is_in_range = |value: T| (least <= value) & (value <= most);
    match array {
        Input::Gpu(view) => {
            let allowed = Allowed { least: least.into(), most: most.into(), gap: gap.into() };
            let first = context.summarise(view, allowed)?.first_refused;
            Ok(first.map(|index| (index / array.ncols(), index % array.ncols())))
        }
        Input::Host(view) if gap == T::zero() => first_on_host(context.monitor(), view, is_in_range),
        Input::Host(view) => first_on_host(context.monitor(), view, |value| {
            is_in_range(value) & ((value.abs() >= gap) | (value == T::zero()))
        }),
    }
}

fn first_on_host<T: Real>(
    monitor: &Monitor,
    array: ArrayView2<'_, T>,
    allows: impl Fn(T) -> bool + Sync,
) -> Result<Option<(usize, usize)>> {
    const CHUNK: usize = 1 << 18;
    // Folding, with no early exit, lets the compiler use vectors.
    let and_allowed = |clean: bool, value: &T| clean & allows(*value);
    let in_memory_order =
        if array.t().is_standard_layout() && array.ncols() > 1 { array.t() } else { array.view() };
    for rows in monitor.slabs(in_memory_order.dim()) {
        let slab = in_memory_order.slice_axis(Axis(0), rows?.into());
        let is_clean = match slab.as_slice_memory_order() {
            _ if slab.len() <= CHUNK => slab.fold(true, and_allowed),
            Some(values) => values.par_chunks(CHUNK).all(|chunk| chunk.iter().fold(true, and_allowed)),
            None => slab.outer_iter().into_par_iter().all(|row| row.fold(true, and_allowed)),
        };
        if !is_clean {
            return Ok(array.indexed_iter().find(|&(_, &value)| !allows(value)).map(|(at, _)| at));
        }
    }
    Ok(None)
}

/// Of an array of finite numbers.
pub(super) fn span_of<T: Real>(context: &SolveContext<'_>, array: Input<'_, T>) -> Result<Span> {
    if let Input::Gpu(view) = array {
        return Ok(context.summarise(view, Allowed::NUMBERS)?.span);
    }
    context.monitor().slabs(array.dim()).try_fold(Span::EMPTY, |span, rows| {
        let slab = array.rows(rows?).host();
        let spans = (slab.outer_iter().into_par_iter())
            .map(|row| row.fold(Span::EMPTY, |span, &u| span.join(Span(u.into(), u.into()))));
        Ok(span.join(spans.reduce(|| Span::EMPTY, Span::join)))
    })
}
