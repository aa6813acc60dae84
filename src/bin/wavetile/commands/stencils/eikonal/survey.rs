//! Positions: those of sources and receivers as they are given, and those of rays as they are written.

use std::path::Path;

use anyhow::{Result, ensure};
use ndarray::{Array1, Array2, ArrayView1, Axis};

use super::args::{Args, Positions};
use crate::commands::tables::TableRun;
use crate::formats::matrices::{Array, Purpose};
use crate::process::printable::quoted;

const AXIS_NAMES: [&str; 3] = ["plane", "row", "column"];

/// Whether a heading names what usually runs along an array's last axis, as `x`, `x_m` and `easting` do.
fn is_across(heading: &str) -> bool {
    let mut words = heading.split(|letter: char| !letter.is_alphabetic());
    words.any(|word| {
        ["x", "j", "col", "column", "east", "easting", "lon", "longitude", "offset"].contains(&word)
    })
}

/// A position's numbers are in these units, along each axis.
pub struct Units(Array1<f64>);

impl Units {
    /// `spacings` has a number for each axis.
    pub fn new(positions: Positions, spacings: &[f64]) -> Self {
        Self(
            spacings
                .iter()
                .map(|&spacing| if positions == Positions::Distance { spacing } else { 1.0 })
                .collect(),
        )
    }

    /// Those of the options, and then those of the file, as indices.
    pub fn sources(&self, args: &Args, run: &TableRun) -> Result<Array2<f64>> {
        let mut sources = Array2::zeros((0, self.0.len()));
        for source in &args.source {
            let (axes, given) = (self.0.len(), source.0.len());
            ensure!(
                given == axes,
                "the speed has {axes} axes, so a --source needs {axes} numbers, and not {given}"
            );
            sources.push_row((&ArrayView1::from(&source.0) / &self.0).view())?;
        }
        if let Some(path) = &args.sources {
            sources.append(Axis(0), self.read(path, run)?.view())?;
        }
        Ok(sources)
    }

    /// A file's positions, as indices.
    pub fn read(&self, path: &Path, run: &TableRun) -> Result<Array2<f64>> {
        let input = run.read(path, &run.args.read.for_text_alone(), Purpose::Matrix { allows_nan: false })?;
        let (positions, axes) = (input.get(Array::matrix::<f64>)?, self.0.len());
        let (name, wanted) = (&input.name, &AXIS_NAMES[3 - axes..]);
        let (count, in_order) = (positions.ncols(), wanted.join(","));
        ensure!(
            count == axes,
            "{name}: a position in this grid is {in_order}, and a line has {count} numbers"
        );
        let headings = Vec::from_iter(
            input.array.column_names().into_iter().flatten().map(|name| name.trim().to_lowercase()),
        );
        let by_name = wanted.iter().map(|axis| headings.iter().position(|heading| heading == axis));
        if let Some(columns) = by_name.collect::<Option<Vec<_>>>() {
            return Ok(positions.select(Axis(1), &columns) / &self.0);
        }
        let listed = Vec::from_iter(headings.iter().map(|heading| quoted(heading))).join(", ");
        ensure!(
            !headings.iter().rev().skip(1).any(|heading| is_across(heading)),
            "{name}: its columns {listed} may not be in the order of the grid's axes, {in_order}; head each with the \
             name of its axis, in any order"
        );
        if !headings.is_empty() {
            run.session.note(format_args!("{name}: its columns {listed} are taken as {in_order}"));
        }
        Ok(&positions / &self.0)
    }

    /// A row for each point of the `rays`, of which there is one for each of so many `receivers` of each table.
    pub fn rows_of_rays(
        &self,
        rays: &[Array2<f64>],
        receivers: usize,
        names_source: bool,
    ) -> Result<Array2<f64>> {
        let skipped = usize::from(!names_source);
        let mut rows = Array2::zeros((0, 2 - skipped + self.0.len()));
        for (index, ray) in rays.iter().enumerate() {
            let numbers = [index / receivers, index % receivers].map(|number| number as f64);
            for position in (ray * &self.0).outer_iter() {
                rows.push_row(Array1::from_iter(numbers[skipped..].iter().chain(&position).copied()).view())?;
            }
        }
        Ok(rows)
    }
}
