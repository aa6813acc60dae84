//! A matrix file, read, whose faults are told with its name.

use std::path::Path;

use anyhow::{Context, Result};
use ndarray::ArrayView2;

use super::args::{Purpose, ReadArgs};
use super::array::Array;
use super::parse::parse;
use crate::process::files::{display_name, is_standard_stream, open_input};

pub struct Input {
    pub name: String,
    pub array: Array,
}

impl Input {
    /// Reads a file, or standard input for `-`. `note` is told of what was left out.
    pub fn read(path: &Path, args: &ReadArgs, purpose: Purpose, note: impl Fn(String)) -> Result<Self> {
        let (name, file) = (display_name(path), Some(path).filter(|path| !is_standard_stream(path)));
        let mut notes = Vec::new();
        let array = parse(open_input(path)?, file, args, purpose, &mut notes).context(name.clone())?;
        notes.iter().for_each(|text| note(format!("{name}: {text}")));
        Ok(Self { name, array })
    }

    /// Adds the file's name to a fault that `find` meets in its array.
    pub fn get<'a, T>(&'a self, find: impl FnOnce(&'a Array) -> Result<T>) -> Result<T> {
        find(&self.array).with_context(|| self.name.clone())
    }

    /// True at each cell that has no data, if there is one.
    pub fn nodata(&self) -> Option<ArrayView2<'_, bool>> {
        self.array.nodata.cells.as_ref().map(|cells| cells.view())
    }
}
