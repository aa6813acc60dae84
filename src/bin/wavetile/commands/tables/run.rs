//! The steps of a command that reads matrices, fills a table and prints a summary.

use std::path::Path;

use anyhow::Result;
use ndarray::ArrayView2;
use serde_json::Value;
use wavetile::{Error, Problem, Solver};

use super::args::TableArgs;
use super::check::TableCheck;
use crate::commands::summary::print_summary;
use crate::formats::matrices::{AtNoData, Element, Input, MatrixFile, Purpose, Raster, ReadArgs};
use crate::plot::{Overlay, TablePlot};
use crate::process::files::{OutputFile, display_name, validate_inputs};
use crate::session::Session;

/// None of its files appears before [`Self::commit`].
pub struct TableRun<'a> {
    pub args: &'a TableArgs,
    pub session: Session,
    /// The names of the files that are read.
    inputs: Vec<String>,
    table: Option<MatrixFile>,
    path: Option<MatrixFile>,
    plot: Option<OutputFile>,
    /// Further matrices, which are written already.
    others: Vec<MatrixFile>,
    picture: Option<TablePlot>,
    /// How matrices and rasters are read.
    pub reading: ReadArgs,
    /// The cell through which a volume is sliced for the plot.
    pub through: Option<Vec<usize>>,
    /// The length of a further axis, along which the problem gives several tables.
    pub tables: Option<usize>,
    /// Otherwise the plot shows the distances between the samples of the overlay's two series.
    pub plots_table: bool,
    pub overlay: Overlay,
    raster: Raster,
    /// `--check` passes cells that differ by so much, absolute or relative.
    pub tolerance: Option<f64>,
}

impl<'a> TableRun<'a> {
    /// Opens the outputs before any work, so that a bad name fails early.
    pub fn start(args: &'a TableArgs, path: Option<&Path>, inputs: &[&Path]) -> Result<Self> {
        Self::open(args, path, inputs, inputs)
    }

    /// The same for a table that is an update of the first input, and so may replace it.
    pub fn updating(args: &'a TableArgs, inputs: &[&Path]) -> Result<Self> {
        // One page is no update of a file that holds others.
        Self::open(args, None, inputs, if args.read.page.is_some() { inputs } else { &inputs[1..] })
    }

    /// The table may replace any input but those to `keep`.
    fn open(args: &'a TableArgs, path: Option<&Path>, inputs: &[&Path], keep: &[&Path]) -> Result<Self> {
        validate_inputs(inputs)?;
        let mut names = Vec::from_iter(inputs.iter().map(|input| display_name(input)));
        names.dedup();
        Ok(Self {
            args,
            inputs: names,
            table: args.output.as_deref().map(|table| MatrixFile::create(table, keep)).transpose()?,
            path: path.map(|path| MatrixFile::create(path, inputs)).transpose()?,
            plot: args.plot.as_deref().map(|plot| OutputFile::create(plot, inputs)).transpose()?,
            session: Session::start(&args.solve)?,
            others: Vec::new(),
            picture: None,
            reading: args.read.clone(),
            through: None,
            tables: None,
            plots_table: true,
            overlay: Overlay::default(),
            raster: Raster::default(),
            tolerance: None,
        })
    }

    /// Reads a file that must have data in every cell.
    pub fn read(&self, path: &Path, args: &ReadArgs, purpose: Purpose) -> Result<Input> {
        let input = Input::read(path, args, purpose, |note| self.session.note(note))?;
        input.get(|array| array.validate_has_data())?;
        Ok(input)
    }

    pub fn read_matrix(&self, path: &Path) -> Result<Input> {
        self.read(path, &self.reading, Purpose::Matrix { allows_nan: false })
    }

    /// Reads a matrix that may have no-data, and gives the table its georeferencing and its no-data.
    pub fn read_raster(&mut self, path: &Path, at_nodata: AtNoData) -> Result<Input> {
        // NaN is no-data only to a command that passes such cells on.
        let purpose = Purpose::Matrix { allows_nan: matches!(at_nodata, AtNoData::Nothing) };
        let input = Input::read(path, &self.reading, purpose, |note| self.session.note(note))?;
        let (georeference, nodata) = (input.array.georeference.clone(), input.array.nodata.clone());
        self.raster = Raster { georeference, nodata, at_nodata };
        Ok(input)
    }

    /// Gives the table the georeferencing of the first of `inputs` that has any.
    pub fn georeference_like<'i>(&mut self, inputs: impl IntoIterator<Item = &'i Input>) {
        self.raster.georeference = inputs.into_iter().find_map(|input| input.array.georeference.clone());
    }

    /// Adds the inputs' names to the library's refusal of what they hold.
    pub fn blame(&self, error: anyhow::Error) -> anyhow::Error {
        match error.downcast_ref() {
            Some(Error::Value { .. } | Error::Invalid { .. } | Error::Rule { .. })
                if !self.inputs.is_empty() =>
            {
                error.context(self.inputs.join(" and "))
            }
            _ => error,
        }
    }

    /// Solves `problem`, whose table has `shape`, and passes the table on as it comes. Under `--check` it
    /// compares the table, if one is wanted, and then has `compare` judge the solution against the reference's.
    pub fn solve<P: Problem<Cell: Element>>(
        &mut self,
        problem: &P,
        shape: &[usize],
        compare: impl FnOnce(&P::Solution, &P::Solution) -> Result<()>,
    ) -> Result<P::Solution> {
        let plots_table = self.plot.is_some() && self.plots_table;
        let want_table = self.table.is_some() || plots_table;
        let run = |solver: &Solver, receive: &mut (dyn FnMut(ArrayView2<P::Cell>) -> _ + Send)| {
            if want_table { solver.solve_in_bands(problem, receive) } else { solver.solve(problem) }
        };
        let mut check = TableCheck::new(shape[shape.len() - 1], self.tolerance);
        let of_file = Vec::from_iter(self.tables.into_iter().chain(shape.iter().copied()));
        self.table.as_mut().map(|file| file.start::<P::Cell>(&of_file, &self.raster)).transpose()?;
        let expected = self.session.reference().map(|solver| run(solver, &mut |slab| check.expect(slab)));
        let expected = expected.transpose().map_err(|error| self.blame(error.into()))?;

        let blanks = self.raster.nodata.cells.clone();
        self.picture = plots_table.then(|| TablePlot::new(shape, self.through.as_deref(), blanks));
        let mut receive = |slab: ArrayView2<P::Cell>| {
            check.compare(slab);
            self.picture.iter_mut().for_each(|picture| picture.add(slab));
            self.table.as_mut().map_or(Ok(()), |file| file.write_slab(slab))
        };
        let solution =
            self.session.solve(|solver| run(solver, &mut receive)).map_err(|error| self.blame(error))?;

        if let Some(expected) = expected {
            check.verdict()?;
            compare(&solution, &expected)?;
        }
        Ok(solution)
    }

    /// Writes one more `file`, which appears with the others.
    pub fn write_beside<T: Element>(&mut self, mut file: MatrixFile, matrix: ArrayView2<T>) -> Result<()> {
        file.write_whole(matrix)?;
        self.others.push(file);
        Ok(())
    }

    /// Finishes every file, and only then puts them in place. Without a path no path file is created, but
    /// an earlier one is emptied, which would pass for this run's. The session is left to finish.
    pub fn commit(mut self, title: &str) -> Result<Session> {
        let Overlay { paths, traces, .. } = &self.overlay;
        match (&mut self.plot, &self.picture, traces) {
            (Some(out), Some(picture), _) => picture.write(title, &self.overlay, out)?,
            (Some(out), None, Some(traces)) => {
                TablePlot::of_distances(traces).write("distance between samples", &self.overlay, out)?;
            }
            _ => {}
        }
        let mut path_file = self.path.filter(|file| !paths.is_empty() || file.is_awaited);
        if let Some(file) = &mut path_file {
            let cells: Vec<_> =
                paths.iter().flatten().map(|&(row, column)| [row as i64, column as i64]).collect();
            file.write_whole(ndarray::aview2(&cells))?;
        }
        let matrices =
            [self.table, path_file].into_iter().flatten().chain(self.others).flat_map(MatrixFile::finish);
        OutputFile::commit_all(matrices.chain(self.plot))?;
        Ok(self.session)
    }

    pub fn finish(self, title: &str, summary: &Value) -> Result<()> {
        let (format, session) = (self.args.format, self.commit(title)?);
        print_summary(format, summary)?;
        session.finish();
        Ok(())
    }
}
