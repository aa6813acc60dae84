//! One side's sequences, borrowed from Python.

use std::borrow::Cow;

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyInt, PyString};
use wavetile::{Alphabet, Side};

use super::recipe::Settled;

/// Read from a `wavetile._records.Records`.
#[derive(FromPyObject)]
pub struct Records<'py>(Vec<Text<'py>>, Option<Vec<Bound<'py, PyAny>>>);

/// Both are immutable, so they can be read without the GIL.
enum Text<'py> {
    Str(Bound<'py, PyString>),
    Bytes(Bound<'py, PyBytes>),
}

impl<'py> FromPyObject<'_, 'py> for Text<'py> {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        match object.cast::<PyString>() {
            Ok(text) => Ok(Self::Str(text.to_owned())),
            Err(_) => Ok(Self::Bytes(object.cast::<PyBytes>()?.to_owned())),
        }
    }
}

impl<'py> Records<'py> {
    /// The record's own name, or else its index.
    pub fn name(&self, py: Python<'py>, index: usize) -> Bound<'py, PyAny> {
        self.1.as_ref().map_or_else(|| PyInt::new(py, index).into_any(), |names| names[index].clone())
    }

    pub fn letters(&self, side: Side) -> PyResult<Vec<&[u8]>> {
        let mut all = Vec::with_capacity(self.0.len());
        for text in &self.0 {
            all.push(match text {
                Text::Bytes(bytes) => bytes.as_bytes(),
                // Positions count bytes, and would not match the string's.
                Text::Str(text) => {
                    text.to_str().ok().filter(|text| text.is_ascii()).map(str::as_bytes).ok_or_else(|| {
                        fault(
                            side,
                            all.len(),
                            "is not ASCII; to compare its bytes, encode it and give alphabet=\"text\"",
                        )
                    })?
                }
            });
        }
        Ok(all)
    }
}

/// Drops gap characters and white space from DNA and protein, as the command line does. The library refuses any other
/// stray letter.
pub fn prepare<'a>(records: &[&'a [u8]], side: Side, settled: &Settled) -> PyResult<Vec<Cow<'a, [u8]>>> {
    let reader = &settled.readers[usize::from(side == Side::Target)];
    let is_letter = |byte: &u8| !matches!(byte, b'-' | b'.') && !byte.is_ascii_whitespace();
    let prepare_one = |(index, &given): (usize, &&'a [u8])| {
        let is_clean = reader.alphabet() == Alphabet::Text || reader.first_invalid(given).is_none();
        let letters =
            if is_clean { Cow::from(given) } else { given.iter().copied().filter(is_letter).collect() };
        if settled.interpretation.is_dna_among_proteins(side, &letters) {
            let why = "is DNA among proteins; remove it, or give alphabet=\"protein\" to read it as one";
            return Err(fault(side, index, why));
        }
        Ok(letters)
    };
    records.iter().enumerate().map(prepare_one).collect()
}

fn fault(side: Side, index: usize, why: &str) -> PyErr {
    PyValueError::new_err(format!(
        "{}[{index}] {why}",
        if side == Side::Query { "queries" } else { "targets" }
    ))
}
