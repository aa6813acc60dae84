//! A matrix file, read, whose faults are told with its name.

use std::path::Path;

use anyhow::Result;
use ndarray::{ArrayView2, CowArray, Ix2};

use crate::formats::matrices::{
    self, Array, Element, ElementType, Float, Purpose, ReadArgs, Series, SeriesArgs,
};
use crate::process::files::display_name;
use crate::session::Session;

/// An input file's numbers, with its name for messages.
pub struct Input {
    pub name: String,
    pub array: Array,
}

impl Input {
    pub fn read(path: &Path, args: &ReadArgs, purpose: Purpose, session: &Session) -> Result<Self> {
        Ok(Self {
            name: display_name(path),
            array: matrices::read(path, args, purpose, |note| session.note(note))?,
        })
    }

    /// True at each cell that has no data, if there is one.
    pub fn nodata(&self) -> Option<ArrayView2<'_, bool>> {
        self.array.nodata.cells.as_ref().map(|cells| cells.view())
    }

    pub fn matrix<T: Float>(&self) -> Result<CowArray<'_, T, Ix2>> {
        self.array.matrix().map_err(|error| error.context(self.name.clone()))
    }

    /// The matrix in the type of `other`, which a message may name.
    pub fn matrix_like<T: Element>(&self, other: &str) -> Result<CowArray<'_, T, Ix2>> {
        self.array.matrix_like(other).map_err(|error| error.context(self.name.clone()))
    }

    pub fn series<T: Float>(&self, args: &SeriesArgs) -> Result<Series<'_, T>> {
        self.array.series(args).map_err(|error| error.context(self.name.clone()))
    }

    pub fn element(&self) -> ElementType {
        self.array.element()
    }

    pub fn element_beside(&self, other: &Self) -> ElementType {
        self.array.element_beside(&other.array)
    }

    /// The matrix in the file's own type, which `T` must be.
    pub fn stored<T: Element>(&self) -> Result<ArrayView2<'_, T>> {
        self.array.stored().map_err(|error| error.context(self.name.clone()))
    }
}
