//! `wavetile integral`: the summed-area table of an image.

use std::path::PathBuf;

use anyhow::Result;
use serde_json::json;
use wavetile::Integral;

use super::tables::{CommonArgs, Outputs, TableRun, check_equal};
use crate::formats::matrices::{AtNoData, ElementType, with_element};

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
    common: CommonArgs,
}

pub fn run(Args { image, common }: &Args) -> Result<()> {
    let mut run = TableRun::start(common, Outputs::create(&common.table, None, &[image])?)?;
    let input = run.read_raster(image, AtNoData::Value)?;
    let summary = with_element!(input.element(), Pixel => {
        let image = input.stored::<Pixel>()?;
        let problem = input.nodata().into_iter().fold(Integral::new(image), Integral::nodata);
        let sums = run.outputs.solve(&run.session, &problem, image.dim(), |found, expected| {
            check_equal("the total", found.total, expected.total)
        })?;
        json!({ "rows": image.nrows(), "columns": image.ncols(), "total": sums.total })
    });
    run.finish(&format!("summed areas of {}", input.name), &summary)
}
