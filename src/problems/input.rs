//! The checks that arrays pass before any work.

use bytemuck::Pod;
use ndarray::{ArrayView2, CowArray, Ix2, Zip};
use rayon::prelude::*;

use super::number::Real;
use crate::error::{Error, Result};
use crate::grid::try_array;

pub(super) const NODATA: &str = "the no-data mask";

pub(super) fn validate_not_empty<T>(input: &'static str, array: ArrayView2<'_, T>) -> Result<()> {
    match array.dim() {
        (rows @ 0, columns) | (rows, columns @ 0) => {
            Err(Error::invalid(format!("{input} is empty: it has {rows} rows and {columns} columns")))
        }
        _ => Ok(()),
    }
}

pub(super) fn validate_same_shape(arrays: [(&str, (usize, usize)); 2]) -> Result<()> {
    if arrays[0].1 == arrays[1].1 {
        return Ok(());
    }
    let [first, second] = arrays.map(|(name, (rows, columns))| format!("{name} is {rows} x {columns}"));
    Err(Error::invalid(format!("the shapes differ: {first}, and {second}")))
}

/// `array` with `stand_in` wherever `nodata` is true.
pub(super) fn replace_nodata<'a, T: Pod>(
    input: &'static str,
    array: ArrayView2<'a, T>,
    nodata: Option<ArrayView2<'_, bool>>,
    stand_in: T,
) -> Result<CowArray<'a, T, Ix2>> {
    let Some(nodata) = nodata else { return Ok(array.into()) };
    validate_same_shape([(input, array.dim()), (NODATA, nodata.dim())])?;
    let mut copy = try_array(array.dim())?;
    Zip::from(array)
        .and(nodata)
        .map_assign_into(&mut copy, |&value, &absent| if absent { stand_in } else { value });
    Ok(copy.into())
}

/// Names the first cell, row by row, that is not `allowed`.
pub(super) fn validate_values<T: Real>(
    input: &'static str,
    array: ArrayView2<'_, T>,
    allowed: impl Fn(T) -> bool + Sync,
) -> Result<()> {
    const CHUNK: usize = 1 << 18;
    // Folding, with no early exit, lets the compiler use vectors.
    let and_allowed = |clean: bool, value: &T| clean & allowed(*value);
    let is_clean = match array.as_slice_memory_order() {
        _ if array.len() <= CHUNK => array.fold(true, and_allowed),
        Some(values) => values.par_chunks(CHUNK).all(|chunk| chunk.iter().fold(true, and_allowed)),
        None => array.outer_iter().into_par_iter().all(|row| row.fold(true, and_allowed)),
    };
    if !is_clean
        && let Some(((row, column), &value)) = array.indexed_iter().find(|&(_, &value)| !allowed(value))
    {
        return Err(Error::Value { input, row, column, value: value.into() });
    }
    Ok(())
}
