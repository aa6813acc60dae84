//! The checks that arrays pass before any work. Each runs where its array lies.

use bytemuck::Pod;
use ndarray::{Array, ArrayView3, Axis, Dimension, Ix3, Slice, Zip};
use rayon::prelude::*;

use super::number::Real;
use crate::backend::gpu::{Masked, Transform};
use crate::error::{Error, Result};
use crate::grid::{Allowed, Element, Input, Monitor, Slab, Span, bits_of, place_of, try_zeros};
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

/// Names the first cell of a matrix or a volume, row by row, that is not `allowed`.
pub(super) fn validate_values<T: Real, D: Dimension>(
    context: &SolveContext<'_>,
    input: &'static str,
    array: Input<'_, T, D>,
    allowed: Allowed,
) -> Result<()> {
    let Some(place) = refused_in_volume(context, array.volume(), allowed)? else { return Ok(()) };
    Err(refusal(input, array.raw_dim().ndim(), place, context.fetch(array, place)?.into()))
}

/// The error for a `value` in an array of so many `axes`.
pub(super) fn refusal(
    input: &'static str,
    axes: usize,
    [plane, row, column]: [usize; 3],
    value: f64,
) -> Error {
    Error::Value { input, plane: (axes == 3).then_some(plane), row, column, value }
}

pub(super) fn first_refused<T: Real>(
    context: &SolveContext<'_>,
    array: Input<'_, T>,
    allowed: Allowed,
) -> Result<Option<(usize, usize)>> {
    Ok(refused_in_volume(context, array.volume(), allowed)?.map(|[_, row, column]| (row, column)))
}

fn refused_in_volume<T: Real>(
    context: &SolveContext<'_>,
    array: Input<'_, T, Ix3>,
    allowed: Allowed,
) -> Result<Option<[usize; 3]>> {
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
            Ok(first.map(|index| place_of(index, array.shape())))
        }
        Input::Host(view) if gap == T::zero() => first_on_host(context.monitor(), view, is_in_range),
        Input::Host(view) => first_on_host(context.monitor(), view, |value| {
            is_in_range(value) & ((value.abs() >= gap) | (value == T::zero()))
        }),
    }
}

fn first_on_host<T: Real>(
    monitor: &Monitor,
    array: ArrayView3<'_, T>,
    allows: impl Fn(T) -> bool + Sync,
) -> Result<Option<[usize; 3]>> {
    // Folding, with no early exit, lets the compiler use vectors.
    let is_clean = |piece: ArrayView3<'_, T>| piece.fold(true, |clean, &value| clean & allows(value));
    if reduce(monitor, array, true, is_clean, |a, b| a & b)? {
        return Ok(None);
    }
    Ok(array.indexed_iter().find(|&(_, &value)| !allows(value)).map(|(at, _)| at.into()))
}

/// Of an array of finite numbers.
pub(super) fn span_of<T: Real, D: Dimension>(
    context: &SolveContext<'_>,
    array: Input<'_, T, D>,
) -> Result<Span> {
    // Few numbers widen a span, so the branch is predicted, and no step waits for the one before.
    let widen = |span: Span, u: f64| if span.0 <= u && u <= span.1 { span } else { span.join(Span(u, u)) };
    let span = |piece: ArrayView3<'_, T>| piece.fold(Span::EMPTY, |span, &u| widen(span, u.into()));
    match array.volume() {
        Input::Gpu(view) => Ok(context.summarise(view, Allowed::NUMBERS)?.span),
        Input::Host(view) => reduce(context.monitor(), view, Span::EMPTY, span, Span::join),
    }
}

/// Has all threads `measure` pieces of an array, in about the order of its memory.
fn reduce<T: Sync, A: Copy + Send + Sync>(
    monitor: &Monitor,
    array: ArrayView3<'_, T>,
    nothing: A,
    measure: impl Fn(ArrayView3<'_, T>) -> A + Sync,
    join: impl Fn(A, A) -> A + Sync,
) -> Result<A> {
    const PIECE_CELLS: usize = 1 << 18;
    if array.len() <= PIECE_CELLS {
        return Ok(measure(array));
    }
    let array = if array.t().is_standard_layout() { array.reversed_axes() } else { array };
    let whole = Slab::whole(array.dim().into());
    whole.cut(PIECE_CELLS << 6).try_fold(nothing, |found, slab| {
        let pieces = Vec::from_iter(slab.cut(PIECE_CELLS)).into_par_iter();
        let more = pieces.map(|piece| measure(piece.of(array))).reduce(|| nothing, &join);
        monitor.advance(0).map(|()| join(found, more))
    })
}
