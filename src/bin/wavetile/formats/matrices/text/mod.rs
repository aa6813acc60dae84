//! CSV, TSV and blank-separated text, as spreadsheets, pandas, R and NumPy save it.
//!
//! The first lines, the [`Head`], settle the [`Layout`]. After the headings, every line must be a full row, a
//! comment or empty. Whatever could be read in two ways is an error that names the option that settles it.

mod args;
mod content;
mod decimal_commas;
mod decimal_marks;
mod fields;
mod head;
mod headings;
mod keys;
mod layout;
mod lines;
mod numbers;
mod outline;
mod skipped;
mod table;
#[cfg(test)]
mod tests;

use std::io::BufRead;

use anyhow::Result;

pub use self::args::TextArgs;
use self::content::Content;
pub use self::content::parse_real;
pub use self::fields::quoted;
use self::head::Head;
pub use self::headings::Headings;
use self::layout::{Layout, Role};
pub use self::lines::Lines;
use self::skipped::{Skipped, Tally};
use self::table::Table;
use super::array::Array;
use super::records::Records;
use super::series::SeriesArgs;

/// What a file is read as.
#[derive(Clone, Copy)]
pub enum Purpose<'a> {
    Matrix { allows_nan: bool },
    Series(&'a SeriesArgs),
    Records(Records),
}

impl Purpose<'_> {
    /// Whether `--missing` says what becomes of missing samples, which are then read as NaN.
    fn takes_missing(self) -> bool {
        match self {
            Self::Matrix { .. } => false,
            Self::Series(series) => series.missing.is_some(),
            Self::Records(records) => records.missing.is_some(),
        }
    }
}

/// What a text file holds beside its numbers.
#[derive(Default)]
pub struct Annotations {
    /// The names of the array's columns.
    pub headings: Headings,
    /// A time or an index was found, so time runs down the rows.
    pub has_key: bool,
    /// Each row's label, whose column is not in the array.
    pub labels: Vec<String>,
}

pub(super) fn read(
    mut lines: Lines<impl BufRead>,
    args: &TextArgs,
    purpose: Purpose,
    notes: &mut Vec<String>,
) -> Result<Array> {
    let mut skipped = Skipped::default();
    let head = Head::read(&mut lines, &mut skipped, args.decimal, matches!(purpose, Purpose::Series(_)))?;
    let layout = Layout::find(&head, args, purpose)?;
    let (heading_lines, rows) = head.lines.split_at(layout.heading_lines);

    let mut table = Table::new(&layout, purpose, args.decimal, rows[0].number);
    rows.iter().try_for_each(|row| table.push_row(row))?;
    while lines.advance()? {
        if (skipped.follows_empty_row() || !table.push_plain_row(lines.bytes()))
            && let Some(row) = skipped.sift(lines.number(), &lines.text())
        {
            table.push_row(&row)?;
        }
    }
    table.numbers.marks.rule_out_thousands()?;
    if args.header()?.is_none() && (layout.headings.is_empty() || layout.headings.in_comment) {
        table.rule_out_numbered_heading(rows)?;
    }
    if table.empty_rows_are_samples() {
        skipped.empty_rows = Tally::default();
    }

    let Table { mut numbers, labels, .. } = table;
    let kept = keys::data_columns(&layout, &numbers, rows, args.index()?, purpose)?;
    let data = Vec::from_iter(
        layout.columns(Role::Data).zip(&kept).filter_map(|(column, kept)| kept.then_some(column)),
    );
    if data.len() < kept.len() {
        numbers.retain_columns(&kept);
    }
    notes.extend(skipped.note(heading_lines, layout.describe_others(&data)));
    let has_key = data.len() < kept.len() || layout.roles.contains(&Role::Holding(Content::Date));
    let text = Annotations { headings: layout.headings.select(&data), has_key, labels };
    Ok(Array { text: Some(text), ..numbers.into_array(data.len()) })
}
