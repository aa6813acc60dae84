//! The steps of a command that reads matrices, fills a table and prints a summary.

use std::path::Path;

use anyhow::Result;
use serde_json::Value;

use super::input::Input;
use super::outputs::{Outputs, TableArgs};
use crate::commands::summary::{Format, print_summary};
use crate::formats::matrices::{AtNoData, Purpose};
use crate::session::{Session, SolveArgs};

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Precision {
    F64,
    F32,
}

#[derive(clap::Args)]
pub struct CommonArgs {
    #[command(flatten)]
    pub table: TableArgs,

    /// The form of the summary
    #[arg(long, value_enum, default_value = "text")]
    format: Format,

    #[command(flatten)]
    solve: SolveArgs,
}

pub struct TableRun<'a> {
    args: &'a CommonArgs,
    pub outputs: Outputs,
    pub session: Session,
}

impl<'a> TableRun<'a> {
    pub fn start(args: &'a CommonArgs, outputs: Outputs) -> Result<Self> {
        Ok(Self { args, outputs, session: Session::start(&args.solve)? })
    }

    /// Reads a matrix that has data in every cell.
    pub fn read(&self, path: &Path) -> Result<Input> {
        Input::read(path, &self.args.table.read, Purpose::Matrix { allows_nan: false }, &self.session)
    }

    pub fn read_raster(&mut self, path: &Path, at_nodata: AtNoData) -> Result<Input> {
        self.outputs.read_raster(path, &self.args.table.read, at_nodata, &self.session)
    }

    pub fn finish(self, title: &str, summary: &Value) -> Result<()> {
        self.outputs.commit(title, &[])?;
        print_summary(self.args.format, summary)?;
        self.session.finish();
        Ok(())
    }
}
