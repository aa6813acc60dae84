//! `--all-pairs`: two sets of series, their distance matrix and their nearest neighbours.

use std::io::Write;
use std::path::Path;

use anyhow::{Context, Result};
use ndarray::Array2;
use serde_json::json;
use wavetile::{AllPairs, Nearest, Neighbours};

use super::summary::{Format, print_summary};
use super::tables::{Outputs, check_equal};
use crate::formats::json;
use crate::formats::matrices::{self, Float, Missing, Purpose, ReadArgs, Records};
use crate::process::files::{OutputFile, display_name};
use crate::process::printable::table_cell;
use crate::session::Session;

#[derive(clap::Args)]
pub struct PairArgs {
    /// Take each row of X and of Y as a series; list each row's nearest in Y, or write all distances to -o
    #[arg(long, conflicts_with_all = ["path", "channels", "time_axis"])]
    pub all_pairs: bool,

    /// The column, from 0, that holds each row's label and is no sample; 0 in the UCR archive
    #[arg(long, value_name = "K|none", requires = "all_pairs", value_parser = label_column)]
    label_column: Option<LabelColumn>,

    /// Changes nothing: NaN at the end of a row is always padding
    #[arg(long, requires = "all_pairs", hide = true)]
    padded: bool,
}

#[derive(Clone, Copy)]
struct LabelColumn(Option<usize>);

fn label_column(text: &str) -> Result<LabelColumn, &'static str> {
    let column = (text != "none").then(|| text.parse()).transpose();
    column.map(LabelColumn).map_err(|_| "expected a column's number, from 0, or `none`")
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
        session: &Session,
    ) -> Result<Self> {
        let records = Records { label_column: args.label_column.and_then(|column| column.0), missing };
        let array = matrices::read(path, read, Purpose::Records(records), |note| session.note(note))?;
        let name = display_name(path);
        if args.label_column.is_none() {
            array.rule_out_labels::<T>().context(name.clone())?;
        }
        let (series, labels) = array.records(records).context(name.clone())?;
        Ok(Self { name, series, labels })
    }
}

pub fn finish<T: Float>(
    (mut outputs, session): (Outputs, Session),
    problem: &AllPairs<T>,
    [x, y]: [&Set<T>; 2],
    format: Format,
) -> Result<()> {
    let (rows, columns) = (x.series.nrows(), y.series.nrows());
    let Neighbours { nearest, .. } = outputs.solve(&session, problem, (rows, columns), compare)?;
    let labels = (x.labels.as_ref().zip(y.labels.as_ref())).map(|(own, other)| -> Vec<_> {
        own.iter().zip(&nearest).map(|(label, nearest)| [label, &other[nearest.row]]).collect()
    });
    let wrote_table = outputs.writes_table();
    outputs.commit(&format!("distances from {} to {}", x.name, y.name), &[])?;
    if wrote_table {
        print_summary(format, &json!({ "rows": rows, "columns": columns }))?;
    } else {
        list(&nearest, labels.as_deref(), format)?;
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
