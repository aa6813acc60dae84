//! `wavetile integral`: the summed-area table of an image.

use std::path::PathBuf;

use anyhow::Result;
use serde_json::json;
use wavetile::Integral;

use super::tables::{TableArgs, TableRun, check_equal};
use crate::formats::matrices::{Array, AtNoData, ElementType, with_element};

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
}

pub fn run(Args { image, table }: &Args) -> Result<()> {
    let mut run = TableRun::start(table, None, &[image])?;
    let input = run.read_raster(image, AtNoData::Value)?;
    let summary = with_element!(input.array.element, Pixel => {
        let image = input.get(Array::stored::<Pixel>)?;
        let problem = input.nodata().into_iter().fold(Integral::new(image), Integral::nodata);
        let sums = run.solve(&problem, image.shape(), |found, expected| {
            check_equal("the total", found.total, expected.total)
        })?;
        json!({ "rows": image.nrows(), "columns": image.ncols(), "total": sums.total })
    });
    run.finish(&format!("summed areas of {}", input.name), &summary)
}
