//! Options by name, with errors that say which one is wrong. `None` is the same as leaving one out.

use std::fmt::Display;

use pyo3::exceptions::{PyOverflowError, PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedStr;
use pyo3::types::{PyDict, PyString};
use wavetile::Window;

pub struct Keywords<'py>(Bound<'py, PyDict>);

impl<'py> FromPyObject<'_, 'py> for Keywords<'py> {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        Ok(Self(object.cast::<PyDict>()?.to_owned()))
    }
}

impl<'py> Keywords<'py> {
    /// The option as a `T`, which is what the error says was `expected`.
    pub fn get<T: FromPyObjectOwned<'py>>(&self, name: &str, expected: &str) -> PyResult<Option<T>> {
        let Some(value) = self.given(name)? else { return Ok(None) };
        value.extract().map(Some).map_err(|error: <T as FromPyObject>::Error| {
            let (error, py): (PyErr, _) = (error.into(), value.py());
            let message = format!("{name} must be {expected}, and {value:?} is not");
            if error.is_instance_of::<PyOverflowError>(py) || error.is_instance_of::<PyValueError>(py) {
                PyValueError::new_err(message)
            } else {
                PyTypeError::new_err(message)
            }
        })
    }

    /// The same, for an option that must be given.
    pub fn require<T: FromPyObjectOwned<'py>>(&self, name: &str, expected: &str) -> PyResult<T> {
        self.get(name, expected)?.ok_or_else(|| PyTypeError::new_err(format!("{name} must be {expected}")))
    }

    pub fn flag(&self, name: &str) -> PyResult<bool> {
        self.given(name)?.map_or(Ok(false), |value| value.is_truthy())
    }

    pub fn count<T: FromPyObjectOwned<'py>>(&self, name: &str) -> PyResult<Option<T>> {
        self.get(name, "a whole number from 0")
    }

    pub fn positive_count(&self, name: &str) -> PyResult<Option<usize>> {
        Ok(self.get(name, "a whole number from 1")?.map(std::num::NonZeroUsize::get))
    }

    pub fn number(&self, name: &str) -> PyResult<Option<f64>> {
        self.get(name, "a number")
    }

    /// The option's `str()`, read by `parse`.
    pub fn parsed<T, E: Display>(
        &self,
        name: &str,
        parse: impl FnOnce(&str) -> Result<T, E>,
    ) -> PyResult<Option<T>> {
        let Some(value) = self.given(name)? else { return Ok(None) };
        let parsed = parse(&PyBackedStr::try_from(value.str()?)?);
        parsed.map(Some).map_err(|why| PyValueError::new_err(format!("{name} cannot be {value:?}: {why}")))
    }

    /// The meaning of one of the words of `choices`.
    pub fn choice<T: Copy>(&self, name: &str, choices: &[(&str, T)]) -> PyResult<Option<T>> {
        self.one_of(name, choices.iter().map(|(word, meaning)| (word, *meaning)))
    }

    /// The same, where the library has the words.
    pub fn variant<T: Copy + Display>(&self, name: &str, variants: &[T]) -> PyResult<Option<T>> {
        self.one_of(name, variants.iter().map(|variant| (variant, *variant)))
    }

    /// The same for each word of a list.
    pub fn variants<T: Copy + Display>(&self, name: &str, variants: &[T]) -> PyResult<Vec<T>> {
        let meaning = |typed: String| {
            let found = meaning_of(&typed, variants.iter().map(|variant| (variant, *variant)));
            found.map_err(|why| PyValueError::new_err(format!("{name} cannot have {typed:?}: {why}")))
        };
        self.require::<Vec<String>>(name, "a list of words")?.into_iter().map(meaning).collect()
    }

    pub fn window(&self) -> PyResult<Option<Window>> {
        if self.given("window")?.is_some_and(|value| value.is_instance_of::<PyString>()) {
            return self.parsed("window", str::parse);
        }
        Ok(self.get("window", "a whole number from 0 or a string such as \"10%\"")?.map(Window::Radius))
    }

    fn one_of<T>(
        &self,
        name: &str,
        choices: impl Iterator<Item = (impl Display, T)> + Clone,
    ) -> PyResult<Option<T>> {
        self.parsed(name, |typed| meaning_of(typed, choices))
    }

    fn given(&self, name: &str) -> PyResult<Option<Bound<'py, PyAny>>> {
        Ok(self.0.get_item(name)?.filter(|value| !value.is_none()))
    }
}

fn meaning_of<T>(typed: &str, choices: impl Iterator<Item = (impl Display, T)> + Clone) -> Result<T, String> {
    let mut choices = choices.map(|(word, meaning)| (word.to_string(), meaning));
    let all = choices.clone();
    let words = || Vec::from_iter(all.map(|(word, _)| word)).join(", ");
    let found = choices.find(|(word, _)| word == typed);
    found.map(|(_, meaning)| meaning).ok_or_else(|| format!("the choices are {}", words()))
}

/// One value, or two that may differ.
#[derive(FromPyObject)]
pub enum OneOrTwo<T> {
    One(T),
    Two([T; 2]),
}
