//! Positions: those of sources and receivers as they are given, and those of rays as they are written.

use std::path::Path;

use anyhow::{Result, ensure};
use ndarray::{Array1, Array2, ArrayView2, Axis, aview1};

use super::args::{Args, Positions};
use crate::commands::tables::TableRun;
use crate::formats::matrices::{Array, Purpose, ReadArgs};
use crate::process::printable::quoted;

const AXIS_NAMES: [&str; 3] = ["plane", "row", "column"];

/// Whether a heading names what usually runs along an array's last axis, as `x`, `x_m` and `easting` do.
fn is_across(heading: &str) -> bool {
    let mut words = heading.split(|letter: char| !letter.is_alphabetic());
    words.any(|word| {
        ["x", "j", "col", "column", "east", "easting", "lon", "longitude", "offset"].contains(&word)
    })
}

/// How positions are written.
pub struct Units {
    /// What one step along each axis is.
    steps: Array1<f64>,
    /// The last node, if positions are distances.
    far_corner: Option<Array1<f64>>,
    reading: ReadArgs,
}

impl Units {
    /// `spacings` has a number for each axis.
    pub fn new(positions: Positions, spacings: &[f64], shape: &[usize], reading: ReadArgs) -> Self {
        let is_distance = positions == Positions::Distance;
        let steps =
            Array1::from_iter(spacings.iter().map(|&spacing| if is_distance { spacing } else { 1.0 }));
        let far_corner =
            is_distance.then(|| Array1::from_iter(shape.iter().map(|&length| (length - 1) as f64)) * &steps);
        Self { steps, far_corner, reading }
    }

    /// The library would name a position outside the grid by its indices, which the user has not seen.
    fn as_indices(&self, positions: ArrayView2<f64>) -> Result<Array2<f64>> {
        for (position, far) in positions.outer_iter().zip(self.far_corner.iter().cycle()) {
            let is_inside = position.iter().zip(far).all(|(at, far)| (0.0..=far * (1.0 + 1e-6)).contains(at));
            ensure!(is_inside, "the position {position} is outside the grid, which reaches from 0 to {far}");
        }
        Ok(&positions / &self.steps)
    }

    /// Those of the options, and then those of the file, as indices.
    pub fn sources(&self, args: &Args, run: &TableRun) -> Result<Array2<f64>> {
        let mut sources = Array2::zeros((0, self.steps.len()));
        for source in &args.source {
            let (axes, given) = (self.steps.len(), source.0.len());
            ensure!(
                given == axes,
                "the speed has {axes} axes, so a --source needs {axes} numbers, and not {given}"
            );
            sources.append(Axis(0), self.as_indices(aview1(&source.0).insert_axis(Axis(0)))?.view())?;
        }
        if let Some(path) = &args.sources {
            sources.append(Axis(0), self.read(path, run)?.view())?;
        }
        Ok(sources)
    }

    /// A file's positions, as indices.
    pub fn read(&self, path: &Path, run: &TableRun) -> Result<Array2<f64>> {
        let input = run.read(path, &self.reading, Purpose::Matrix { allows_nan: false })?;
        let (positions, axes) = (input.get(Array::matrix::<f64>)?, self.steps.len());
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
            return input.get(|_| self.as_indices(positions.select(Axis(1), &columns).view()));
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
        input.get(|_| self.as_indices(positions.view()))
    }

    /// A row for each point of the `rays`, of which there is one for each of so many `receivers` of each table.
    pub fn rows_of_rays(
        &self,
        rays: &[Array2<f64>],
        receivers: usize,
        names_source: bool,
    ) -> Result<Array2<f64>> {
        let skipped = usize::from(!names_source);
        let mut rows = Array2::zeros((0, 2 - skipped + self.steps.len()));
        for (index, ray) in rays.iter().enumerate() {
            let numbers = [index / receivers, index % receivers].map(|number| number as f64);
            for position in (ray * &self.steps).outer_iter() {
                rows.push_row(Array1::from_iter(numbers[skipped..].iter().chain(&position).copied()).view())?;
            }
        }
        Ok(rows)
    }
}
