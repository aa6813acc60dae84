//! The library's errors as Python's exceptions.

use std::any::Any;

use pyo3::PyErr;
use pyo3::exceptions::{PyMemoryError, PyRuntimeError, PyValueError};
use wavetile::Error;

pub fn exception(error: Error) -> PyErr {
    let message = error.to_string();
    let fault = if let Error::Record { fault, .. } = &error { fault } else { &error };
    match fault {
        Error::Letter { .. }
        | Error::Value { .. }
        | Error::Rule { .. }
        | Error::NotANumber { .. }
        | Error::Invalid { .. } => PyValueError::new_err(message),
        Error::OutOfMemory { .. } => PyMemoryError::new_err(message),
        _ => PyRuntimeError::new_err(message),
    }
}

/// PyO3's own exception for a panic would pass through `except Exception`, and end a server or a worker.
pub fn bug(panic: Box<dyn Any + Send>) -> PyErr {
    let message = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref().copied());
    PyRuntimeError::new_err(format!("a bug in wavetile: {}", message.unwrap_or("it panicked")))
}
