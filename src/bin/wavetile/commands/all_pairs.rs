//! `--all-pairs`: two sets of series, their distance matrix and their nearest neighbours.

use std::io::Write;
use std::path::Path;

use anyhow::Result;
use ndarray::Array2;
use serde_json::json;
use wavetile::{AllPairs, Nearest, Neighbours};

use super::summary::{Format, print_summary};
use super::tables::{TableRun, check_equal};
use crate::choice::{OrNone, or_none};
use crate::formats::json;
use crate::formats::matrices::{Array, Float, Missing, Purpose, ReadArgs, Records};
use crate::process::files::OutputFile;
use crate::process::printable::table_cell;

#[derive(clap::Args)]
pub struct PairArgs {
    /// Take each row of X and of Y as a series; list each row's nearest in Y, or write all distances to -o
    #[arg(long, conflicts_with_all = ["path", "channels", "time_axis"])]
    pub all_pairs: bool,

    /// The column, from 0, that holds each row's label and is no sample; 0 in the UCR archive
    #[arg(long, value_name = "K|none", requires = "all_pairs")]
    #[arg(value_parser = or_none::<usize>("expected a column's number, from 0, or `none`"))]
    label_column: Option<OrNone<usize>>,

    /// NaN at the end of a row is padding, which is the default
    #[arg(long, requires = "all_pairs")]
    padded: bool,
}

/// A file with a series in each row.
pub struct Set<T> {
    name: String,
    pub series: Array2<T>,
    labels: Option<Vec<String>>,
}

impl<T: Float> Set<T> {
    pub fn read(
        path: &Path,
        args: &PairArgs,
        read: &ReadArgs,
        missing: Option<Missing>,
        run: &TableRun,
    ) -> Result<Self> {
        let records = Records { label_column: args.label_column.flatten(), missing };
        let input = run.read(path, read, Purpose::Records(records))?;
        if args.label_column.is_none() {
            input.get(Array::rule_out_labels::<T>)?;
        }
        let (series, labels) = input.get(|array| array.records(records))?;
        Ok(Self { name: input.name, series, labels })
    }
}

pub fn finish<T: Float>(mut run: TableRun, problem: &AllPairs<T>, [x, y]: [&Set<T>; 2]) -> Result<()> {
    let (rows, columns) = (x.series.nrows(), y.series.nrows());
    let Neighbours { nearest, .. } = run.solve(problem, (rows, columns), compare)?;
    let labels = (x.labels.as_ref().zip(y.labels.as_ref())).map(|(own, other)| -> Vec<_> {
        own.iter().zip(&nearest).map(|(label, nearest)| [label, &other[nearest.row]]).collect()
    });
    let (args, session) = (run.args, run.commit(&format!("distances from {} to {}", x.name, y.name))?);
    if args.output.is_some() {
        print_summary(args.format, &json!({ "rows": rows, "columns": columns }))?;
    } else {
        list(&nearest, labels.as_deref(), args.format)?;
    }
    if let Some(labels) = labels {
        let differing = labels.iter().filter(|[own, nearest]| !same_label(own, nearest)).count();
        session.note(format_args!("the nearest neighbour has another label in {differing} of {rows} rows"));
    }
    session.finish();
    Ok(())
}

/// Numbers are equal however they are spelt, as `1` and `1.0` are.
fn same_label(a: &str, b: &str) -> bool {
    let real = |label: &str| label.replace(',', ".").parse::<f64>().ok();
    match (a.parse::<i128>(), b.parse()) {
        (Ok(a), Ok(b)) => a == b,
        _ => a == b || real(a).is_some_and(|a| Some(a) == real(b)),
    }
}

/// Prints a line for each row. `labels` holds its own and its neighbour's.
fn list<T: Float>(nearest: &[Nearest<T>], labels: Option<&[[&String; 2]]>, format: Format) -> Result<()> {
    let mut out = OutputFile::stdout();
    if format == Format::Text {
        writeln!(out, "row\tnearest\tvalue{}", if labels.is_some() { "\tlabel\tnearest_label" } else { "" })?;
    }
    for (row, nearest) in nearest.iter().enumerate() {
        let value = json::number(nearest.value);
        let mut text = format!("{row}\t{}\t{value}", nearest.row);
        let mut object = json!({ "row": row, "nearest": nearest.row, "value": value });
        if let Some([own, other]) = labels.map(|labels| labels[row]) {
            text += &format!("\t{}\t{}", table_cell(own), table_cell(other));
            (object["label"], object["nearest_label"]) = (json!(own), json!(other));
        }
        format.write(&mut out, text, &object)?;
    }
    out.commit()
}

fn compare<T: Float>(found: &Neighbours<T>, expected: &Neighbours<T>) -> Result<()> {
    (found.nearest.iter().zip(&expected.nearest).enumerate()).try_for_each(|(row, (found, expected))| {
        check_equal(&format!("row {row}'s neighbour"), found, expected)
    })
}
