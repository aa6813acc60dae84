//! The calls that do not wait, in the caller's own memory.

use ndarray::Ix1;

use super::problem::Trellis;
use crate::backend::gpu::{Pass, queue_trellises};
use crate::error::{Error, Result};
use crate::grid::{GpuStream, GpuView, GpuViewMut};
use crate::problems::number::Real;
use crate::problems::solver::Solver;
use crate::runtime::common_stream;

/// What [`Solver::queue_forward`] left, for [`Solver::queue_backward`].
#[derive(Clone, Copy, Debug)]
pub struct Taped<'a, T> {
    /// The items' values.
    pub values: GpuView<'a, T, Ix1>,
    /// The tape.
    pub tape: GpuView<'a, u8, Ix1>,
    /// What to multiply each item's gradient by. [`Trellis::ctc`] and [`Trellis::forced`] take none.
    pub scales: Option<GpuView<'a, T, Ix1>>,
}

impl<T: Real> Trellis<'_, T> {
    /// The working memory of either queued pass, which is linear in the sides.
    pub fn scratch_bytes(&self) -> usize {
        self.batch.scratch_bytes()
    }

    /// What the forward pass leaves for the backward one: for each cell, two `T` under a soft maximum, and else a byte.
    pub fn tape_bytes(&self) -> usize {
        self.batch.tape_bytes()
    }
}

impl Solver {
    /// Queues a trellis on its arrays' stream, and returns at once. It writes a value for each item, and a tape if a
    /// gradient will be wanted. Nothing is allocated and nothing waits, so after a first call has loaded the kernels
    /// it can be captured in a CUDA graph. It reports no progress and no stats, and cannot be cancelled.
    ///
    /// # Safety
    /// What the views' makers promised must hold until the stream has done the work, and the solver must last as long.
    ///
    /// # Errors
    /// [`Error::Invalid`] if the trellis is refused, if an array is not on the solver's GPU or names another stream, or if
    /// room is not of the size that the trellis states. Bytes must be contiguous, and aligned to 16.
    pub unsafe fn queue_forward<T: Real>(
        &self,
        trellis: &Trellis<'_, T>,
        values: GpuViewMut<'_, T>,
        tape: Option<GpuViewMut<'_, u8>>,
        scratch: GpuViewMut<'_, u8>,
    ) -> Result<()> {
        let tape = tape.as_ref().map(GpuViewMut::flat);
        let pass = Pass { is_reverse: false, values: values.flat(), scales: None, tape, gradient: None };
        // SAFETY: the caller promises the same.
        unsafe { self.queue(trellis, pass, scratch) }
    }

    /// The same for the gradient, of which every element is written. The tape is only read. So are the lengths and the
    /// targets, which must be as they were. Of the trellis's other arrays only the shapes count.
    ///
    /// # Safety
    /// As for [`Self::queue_forward`].
    ///
    /// # Errors
    /// The same.
    pub unsafe fn queue_backward<T: Real>(
        &self,
        trellis: &Trellis<'_, T>,
        Taped { values, tape, scales }: Taped<'_, T>,
        gradient: GpuViewMut<'_, T>,
        scratch: GpuViewMut<'_, u8>,
    ) -> Result<()> {
        if scales.is_some() && trellis.batch.moves.has_tokens() {
            return Err(Error::invalid("only the gradient of a matrix or of two series takes scales"));
        }
        let pass =
            Pass { is_reverse: true, values, scales, tape: Some(tape), gradient: Some(gradient.flat()) };
        // SAFETY: the caller promises the same.
        unsafe { self.queue(trellis, pass, scratch) }
    }

    unsafe fn queue<T: Real>(
        &self,
        trellis: &Trellis<'_, T>,
        pass: Pass<'_, T>,
        scratch: GpuViewMut<'_, u8>,
    ) -> Result<()> {
        trellis.validate()?;
        let ((count, rows, columns), scratch) = (trellis.gradient_shape(), scratch.flat());
        let mut streams = trellis.batch.streams();
        if streams.contains(&None) {
            return Err(Error::invalid("a queued pass needs all its arrays on the GPU"));
        }
        streams.extend([
            sized("the values", Some(pass.values), count)?,
            sized("the scales", pass.scales, count)?,
            sized("the gradient", pass.gradient, (count * rows).saturating_mul(columns))?,
            bytes("the tape", pass.tape, trellis.tape_bytes())?,
            bytes("the scratch memory", Some(scratch), trellis.scratch_bytes())?,
        ]);
        let stream = common_stream(streams)?.expect("the values have one");
        let gpu = self.runtime.gpu_for(stream)?;
        if count == 0 {
            return Ok(());
        }
        // SAFETY: the sizes have been checked, and the caller promises the rest.
        unsafe { queue_trellises((gpu, stream), &trellis.batch, pass, scratch.address) }
    }
}

/// The stream of a view that has the `wanted` length.
fn sized<T>(name: &str, view: Option<GpuView<'_, T, Ix1>>, wanted: usize) -> Result<Option<GpuStream>> {
    match view.as_ref().map(|view| view.raw_dim()[0]) {
        Some(length) if length != wanted => {
            Err(Error::invalid(format!("{name} must have {wanted} elements, and not {length}")))
        }
        _ => Ok(view.map(|view| view.stream)),
    }
}

fn bytes(name: &str, view: Option<GpuView<'_, u8, Ix1>>, wanted: usize) -> Result<Option<GpuStream>> {
    if view.is_some_and(|view| {
        !view.address.is_multiple_of(16) || view.axes().any(|(length, stride)| length > 1 && stride != 1)
    }) {
        return Err(Error::invalid(format!("{name} must be contiguous, and aligned to 16 bytes")));
    }
    sized(name, view, wanted)
}
