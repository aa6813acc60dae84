//! Batches of grids with a value and its gradient each: solved while the caller waits, or queued on a stream.

use numpy::Element;
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use wavetile::ndarray::Array1;
use wavetile::{GpuViewMut, Real, Scored, Taped, Trellis};

use super::gpu_array::GpuArray;
use super::operand::{Operand, with_real};
use super::table::{Table, to_numpy};
use crate::keywords::Keywords;
use crate::solving::Call;

/// Queuing takes no time to speak of, whatever the size of the grids.
const NO_CELLS: f64 = 0.0;

#[derive(Clone, Copy)]
enum Recurrence {
    SoftPath,
    SoftDtw,
    Monotonic,
    Ctc,
    Forced,
}

const RECURRENCES: &[(&str, Recurrence)] = &[
    ("soft_path", Recurrence::SoftPath),
    ("soft_dtw", Recurrence::SoftDtw),
    ("monotonic", Recurrence::Monotonic),
    ("ctc", Recurrence::Ctc),
    ("forced", Recurrence::Forced),
];

/// The array of reals, the other series or the targets, the lengths, and the options.
#[derive(FromPyObject)]
pub struct Request<'py>(Operand<'py>, Option<Operand<'py>>, Option<Operand<'py>>, Keywords<'py>);

impl Request<'_> {
    fn dtype(&self) -> (u8, usize) {
        self.0.dtype()
    }

    fn trellis<T: Real + Element>(&self) -> PyResult<Trellis<'_, T>> {
        let Self(first, second, lengths, keywords) = self;
        let gamma = || keywords.require("gamma", "a number");
        let blank = || keywords.require("blank", "a whole number from 0");
        let trellis = match (keywords.choice("recurrence", RECURRENCES)?, second) {
            (Some(Recurrence::SoftPath), None) => Trellis::soft_path(first.input()?, gamma()?),
            (Some(Recurrence::SoftDtw), Some(y)) => Trellis::soft_dtw(first.input()?, y.input()?, gamma()?),
            (Some(Recurrence::Monotonic), None) => Trellis::monotonic(first.input()?),
            (Some(Recurrence::Ctc), Some(targets)) => {
                Trellis::ctc(first.input()?, targets.input()?, blank()?)
            }
            (Some(Recurrence::Forced), Some(targets)) => {
                Trellis::forced(first.input()?, targets.input()?, blank()?)
            }
            _ => return Err(PyTypeError::new_err("the recurrence does not take these arrays")),
        };
        let lengths = lengths.as_ref().map(Operand::input).transpose()?;
        let trellis = lengths.into_iter().fold(trellis, Trellis::lengths);
        Ok(keywords.window()?.into_iter().fold(trellis, Trellis::window))
    }

    /// How many times the usual work goes into an element of the gradient, at most.
    fn weight(&self) -> f64 {
        const EXPONENTIALS: usize = 16;
        let channels_or_tokens = self.1.as_ref().and_then(|second| second.shape().last().copied());
        (EXPONENTIALS + channels_or_tokens.unwrap_or(0)) as f64
    }
}

#[derive(IntoPyObject)]
pub struct ScoredFields<'py> {
    value: Bound<'py, PyAny>,
    table: Option<Bound<'py, PyAny>>,
}

/// Each item's value and, as the table, its gradient.
#[pyfunction]
pub fn solve_trellis<'py>(call: Call<'py>, request: Request<'py>) -> PyResult<ScoredFields<'py>> {
    with_real!(request.dtype(), T => {
        let trellis = request.trellis::<T>()?;
        let shape: [usize; 3] = trellis.gradient_shape().into();
        let table = Table::new(Trellis::with_table, &shape).weighted(request.weight());
        let Scored { values, table, .. } = table.solve(&call, trellis, &request.3)?;
        Ok(ScoredFields {
            value: to_numpy(&call, Array1::from(values)),
            table: table.map(|table| to_numpy(&call, table)),
        })
    })
}

/// The bytes of the scratch space and of the tape.
#[pyfunction]
pub fn trellis_bytes(request: Request<'_>) -> PyResult<(usize, usize)> {
    with_real!(request.dtype(), T => {
        request.trellis::<T>().map(|trellis| (trellis.scratch_bytes(), trellis.tape_bytes()))
    })
}

/// The arrays that it writes must be new. All must come from an allocator that reuses memory only in stream order.
#[pyfunction]
pub fn queue_forward(
    call: Call<'_>,
    request: Request<'_>,
    values: &GpuArray,
    tape: Option<&GpuArray>,
    scratch: &GpuArray,
) -> PyResult<()> {
    let py = call.py();
    let (tape, scratch) = (tape.map(|tape| room(py, tape)).transpose()?, room(py, scratch)?);
    with_real!(request.dtype(), T => {
        let (trellis, values) = (request.trellis::<T>()?, room(py, values)?);
        // SAFETY: no memory is put to another use before the stream has passed this work.
        call.run(NO_CELLS, |solver| unsafe { solver.queue_forward(&trellis, values, tape, scratch) })
    })
}

/// `taped` is the values and the tape that [`queue_forward`] wrote, and a factor for each item's gradient.
#[pyfunction]
pub fn queue_backward<'py>(
    call: Call<'py>,
    request: Request<'py>,
    taped: (Bound<'py, GpuArray>, Bound<'py, GpuArray>, Option<Bound<'py, GpuArray>>),
    gradient: &GpuArray,
    scratch: &GpuArray,
) -> PyResult<()> {
    let (py, (values, tape, scales)) = (call.py(), &taped);
    with_real!(request.dtype(), T => {
        let taped = Taped {
            values: values.get().view(py, None)?,
            tape: tape.get().view(py, None)?,
            scales: scales.as_ref().map(|scales| scales.get().view(py, None)).transpose()?,
        };
        let (trellis, gradient, scratch) = (request.trellis::<T>()?, room(py, gradient)?, room(py, scratch)?);
        // SAFETY: as in `queue_forward`.
        call.run(NO_CELLS, |solver| unsafe { solver.queue_backward(&trellis, taped, gradient, scratch) })
    })
}

fn room<'a, T: Element>(py: Python<'_>, array: &'a GpuArray) -> PyResult<GpuViewMut<'a, T>> {
    // SAFETY: `wavetile.torch` allocates each such array for the call, and uses it afterwards only on the same stream.
    unsafe { array.as_table(py, &array.shape) }
}
