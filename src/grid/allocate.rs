//! Allocations whose size the caller's input sets, so that a lack of memory is an error and not an abort.

use bytemuck::Pod;
use ndarray::Array2;

use crate::error::{Error, Memory, Result};

/// Collects `items`.
pub(crate) fn try_collect<T>(items: impl ExactSizeIterator<Item = T>) -> Result<Vec<T>> {
    let mut collected = try_reserve(items.len())?;
    collected.extend(items);
    Ok(collected)
}

/// An empty vector with room for `count` items.
pub(crate) fn try_reserve<T>(count: usize) -> Result<Vec<T>> {
    let mut room = Vec::new();
    room.try_reserve_exact(count).map_err(|_| out_of_memory::<T>(count))?;
    Ok(room)
}

/// Allocates `count` zeros without touching them.
pub(crate) fn try_zeros<T: Pod>(count: usize) -> Result<Vec<T>> {
    bytemuck::try_zeroed_vec(count).map_err(|()| out_of_memory::<T>(count))
}

/// The same, in huge pages if the system has them. Faulting in small ones would take a sixth of a stencil's run.
pub(crate) fn try_huge_zeros<T: Pod>(count: usize) -> Result<Vec<T>> {
    let zeros = try_zeros::<T>(count)?;
    #[cfg(target_os = "linux")]
    {
        const HUGE_PAGE: usize = 2 << 20;
        let start = zeros.as_ptr().cast::<u8>();
        let skipped = start.align_offset(HUGE_PAGE);
        if let Some(bytes) = size_of_val(&zeros[..]).checked_sub(skipped) {
            // SAFETY: the pages are ours, and this advice changes none of their bytes. It may be refused.
            unsafe { libc::madvise(start.add(skipped).cast_mut().cast(), bytes, libc::MADV_HUGEPAGE) };
        }
    }
    Ok(zeros)
}

/// [`try_zeros`] in two dimensions.
pub(crate) fn try_array<T: Pod>(shape: (usize, usize)) -> Result<Array2<T>> {
    let cells = try_zeros(shape.0.saturating_mul(shape.1))?;
    Ok(Array2::from_shape_vec(shape, cells).expect("the shape gave the length"))
}

/// An array of clones of `value`.
pub(crate) fn try_filled<T: Clone>(shape: (usize, usize), value: T) -> Result<Array2<T>> {
    let cells = try_collect(std::iter::repeat_n(value, shape.0.saturating_mul(shape.1)))?;
    Ok(Array2::from_shape_vec(shape, cells).expect("the shape gave the length"))
}

/// Refuses a border that no address space holds, so that rounding its length up cannot overflow.
pub(crate) fn validate_border<T>(cells: usize) -> Result<()> {
    if cells > usize::MAX >> 4 { Err(out_of_memory::<T>(cells)) } else { Ok(()) }
}

fn out_of_memory<T>(count: usize) -> Error {
    Error::OutOfMemory { memory: Memory::Host, bytes: Some(count.saturating_mul(size_of::<T>())) }
}
