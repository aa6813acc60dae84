//! The files that a table goes to as it is solved, and its check.

use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::builder::{PathBufValueParser, TypedValueParser};
use ndarray::ArrayView2;
use wavetile::Problem;

use super::check::TableCheck;
use super::input::Input;
use crate::formats::matrices::{self, AtNoData, Element, MatrixFile, MatrixPath, Purpose, Raster, ReadArgs};
use crate::plot::{self, HeatMap, Trace};
use crate::process::files::{OutputFile, display_name};
use crate::session::Session;

/// A plot of two series is not worth a table of more cells than this, unless that is written anyway.
const MAX_PLOT_CELLS: usize = 1 << 28;

#[derive(clap::Args)]
pub struct TableArgs {
    /// Write the table, as .npy, .csv, .tsv or .tiff
    #[arg(short, long, value_name = "FILE", value_parser = matrix_path())]
    output: Option<MatrixPath>,

    /// Draw the table as a heat map, with any path that the command finds
    #[arg(long, value_name = "FILE.png", value_parser = plot::png_path())]
    plot: Option<PathBuf>,

    #[command(flatten)]
    pub read: ReadArgs,
}

pub fn matrix_path() -> impl TypedValueParser<Value = MatrixPath> {
    PathBufValueParser::new().try_map(MatrixPath::new)
}

/// A command's output files. None of them appears before [`Self::commit`].
pub struct Outputs {
    /// The names of the files that they are made from.
    inputs: String,
    table: Option<MatrixFile>,
    path: Option<MatrixFile>,
    plot: Option<OutputFile>,
    heat_map: Option<HeatMap>,
    traces: Option<[Trace; 2]>,
    contours: bool,
    raster: Raster,
    tolerance: Option<f64>,
}

impl Outputs {
    /// Call it before the work, so that a bad name fails early.
    pub fn create(args: &TableArgs, path: Option<&MatrixPath>, inputs: &[&Path]) -> Result<Self> {
        Self::open(args, path, inputs, inputs)
    }

    /// The same for a table that is an update of the first input, and so may replace it.
    pub fn updating(args: &TableArgs, inputs: &[&Path]) -> Result<Self> {
        // One page is no update of a file that holds others.
        Self::open(args, None, inputs, if args.read.page.is_some() { inputs } else { &inputs[1..] })
    }

    fn open(
        args: &TableArgs,
        path: Option<&MatrixPath>,
        inputs: &[&Path],
        kept_from_table: &[&Path],
    ) -> Result<Self> {
        Ok(Self {
            inputs: inputs.iter().map(|input| display_name(input)).collect::<Vec<_>>().join(" and "),
            table: args
                .output
                .as_ref()
                .map(|table| MatrixFile::create(table, kept_from_table))
                .transpose()?,
            path: path.map(|path| MatrixFile::create(path, inputs)).transpose()?,
            plot: args.plot.as_deref().map(|plot| OutputFile::create(plot, inputs)).transpose()?,
            heat_map: None,
            traces: None,
            contours: false,
            raster: Raster::default(),
            tolerance: None,
        })
    }

    /// Lets `--check` pass cells that differ by `tolerance`, absolute or relative.
    pub fn within(self, tolerance: Option<f64>) -> Self {
        Self { tolerance, ..self }
    }

    /// Whether the problem must be asked for its path.
    pub fn want_path(&self) -> bool {
        self.path.is_some() || self.plot.is_some()
    }

    pub fn writes_table(&self) -> bool {
        self.table.is_some()
    }

    /// Has the plot show the rows' and the columns' series, each given with its name.
    pub fn plot_series<T: Element>(&mut self, series: [(&str, ArrayView2<T>); 2]) {
        self.traces = self.plot.is_some().then(|| series.map(|(name, samples)| Trace::new(name, samples)));
    }

    /// Gives the table the georeferencing of the first of `inputs` that has any.
    pub fn georeference_like<'a>(&mut self, inputs: impl IntoIterator<Item = &'a Input>) {
        self.raster.georeference = inputs.into_iter().find_map(|input| input.array.georeference.clone());
    }

    /// Reads a matrix that may have no-data, and gives the table its georeferencing and its no-data.
    pub fn read_raster(
        &mut self,
        path: &Path,
        args: &ReadArgs,
        at_nodata: AtNoData,
        session: &Session,
    ) -> Result<Input> {
        // NaN is no-data only to a command that passes such cells on.
        let purpose = Purpose::Matrix { allows_nan: matches!(at_nodata, AtNoData::Nothing) };
        let array = matrices::read_with_nodata(path, args, purpose, |note| session.note(note))?;
        self.raster =
            Raster { georeference: array.georeference.clone(), nodata: array.nodata.clone(), at_nodata };
        Ok(Input { name: display_name(path), array })
    }

    pub fn plot_contours(&mut self) {
        self.contours = true;
    }

    /// Solves `problem`, whose table has `shape`, and passes the table on as it comes. Under `--check` it
    /// compares the table, if one is wanted, and then has `compare` judge the solution against the reference's.
    pub fn solve<P: Problem<Cell: Element>>(
        &mut self,
        session: &Session,
        problem: &P,
        shape: (usize, usize),
        compare: impl FnOnce(&P::Solution, &P::Solution) -> Result<()>,
    ) -> Result<P::Solution> {
        let too_large = self.traces.is_some() && shape.0.saturating_mul(shape.1) > MAX_PLOT_CELLS;
        let want_table = self.table.is_some() || self.plot.is_some() && !too_large;
        let run = |solver: &wavetile::Solver, receive: &mut (dyn FnMut(ArrayView2<P::Cell>) -> _ + Send)| {
            if want_table { solver.solve_in_bands(problem, receive) } else { solver.solve(problem) }
        };
        let mut check = TableCheck::new(shape.1, self.tolerance);
        let expected = session.reference().map(|solver| run(solver, &mut |slab| check.expect(slab)));
        let expected = expected.transpose().map_err(|error| self.blame(error.into()))?;

        self.table.as_mut().map(|file| file.start::<P::Cell>(shape, &self.raster)).transpose()?;
        self.heat_map = (self.plot.is_some() && want_table).then(|| {
            HeatMap::new(shape).with_contours(self.contours).with_blanks(self.raster.nodata.cells.clone())
        });
        let mut receive = |slab: ArrayView2<P::Cell>| {
            check.compare(slab);
            self.heat_map.iter_mut().for_each(|map| map.add(slab));
            self.table.as_mut().map_or(Ok(()), |file| file.write_slab(slab))
        };
        let solution =
            session.solve(|solver| run(solver, &mut receive)).map_err(|error| self.blame(error))?;

        if let Some(expected) = expected {
            check.verdict()?;
            compare(&solution, &expected)?;
        }
        Ok(solution)
    }

    /// Adds the names of the input files to the library's refusal of what they hold.
    fn blame(&self, error: anyhow::Error) -> anyhow::Error {
        match error.downcast_ref() {
            Some(wavetile::Error::Value { .. } | wavetile::Error::Invalid { .. })
                if !self.inputs.is_empty() =>
            {
                error.context(self.inputs.clone())
            }
            _ => error,
        }
    }

    /// Finishes every file, and only then puts them in place. An empty `path` creates no path file, but
    /// empties an earlier one, which would pass for this run's.
    pub fn commit(mut self, title: &str, path: &[(usize, usize)]) -> Result<()> {
        match (&mut self.plot, &self.heat_map, &self.traces) {
            (Some(out), Some(map), traces) => map.write(title, path, traces.as_ref(), out)?,
            (Some(out), None, Some(traces)) => {
                HeatMap::of_distances(traces).write("distance between samples", path, Some(traces), out)?;
            }
            _ => {}
        }
        let mut path_file = self.path.filter(|file| !path.is_empty() || file.is_awaited());
        if let Some(file) = &mut path_file {
            let cells: Vec<_> = path.iter().map(|&(row, column)| [row as i64, column as i64]).collect();
            file.start::<i64>((cells.len(), 2), &Raster::default())?;
            file.write_slab(ndarray::aview2(&cells))?;
        }
        let matrices = [self.table, path_file].into_iter().flatten().flat_map(MatrixFile::finish);
        OutputFile::commit_all(matrices.chain(self.plot))
    }
}
