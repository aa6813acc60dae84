//! `wavetile integral`: the summed-area table of an image.

use std::path::PathBuf;

use anyhow::Result;
use serde_json::json;
use wavetile::Integral;

use super::Format;
use super::tables::{Input, Outputs, TableArgs, check_equal, print_summary};
use crate::formats::matrices::{AtNoData, ElementType, Purpose, with_element};
use crate::session::{Session, SolveArgs};

const DETAILS: &str = "\
S[i, j] is the sum of IMAGE[0..i, 0..j], both ends included, so S has the image's shape.
Integers are summed exactly, as int64, and floats as float64. No-data adds nothing.

Examples:
  wavetile integral data/terrain.csv -o sums.npy";

#[derive(clap::Args)]
#[command(after_help = DETAILS)]
pub struct Args {
    /// The image: .npy, CSV, TSV or other text, PNG, TIFF or Matrix Market; `-` is standard input
    image: PathBuf,

    #[command(flatten)]
    table: TableArgs,

    /// The form of the summary
    #[arg(long, value_enum, default_value = "text")]
    format: Format,

    #[command(flatten)]
    solve: SolveArgs,
}

pub fn run(args: &Args) -> Result<()> {
    let mut outputs = Outputs::create(&args.table, None, &[&args.image])?;
    let session = Session::start(&args.solve)?;
    let input = Input::read_with_nodata(
        &args.image,
        &args.table.read,
        Purpose::Matrix { allows_nan: false },
        &session,
    )?;
    outputs.raster_like(&input, AtNoData::Value);
    let summary = with_element!(input.element(), Pixel => {
        let image = input.stored::<Pixel>()?;
        let problem = input.nodata().into_iter().fold(Integral::new(image), Integral::nodata);
        let sums = outputs.solve(&session, &problem, image.dim(), |found, expected| {
            check_equal("the total", found.total, expected.total)
        })?;
        json!({ "rows": image.nrows(), "columns": image.ncols(), "total": sums.total })
    });
    outputs.commit(&format!("summed areas of {}", input.name), &[])?;
    print_summary(args.format, &summary)?;
    session.finish();
    Ok(())
}
