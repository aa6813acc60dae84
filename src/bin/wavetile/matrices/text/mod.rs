//! CSV, TSV and blank-separated text, as spreadsheets, pandas, R and NumPy save it.
//!
//! The first lines settle the [`Layout`]. After the headings, every line must be a full row, a comment or
//! empty, and whatever is left out is reported in a note.

mod decimal_marks;
mod fields;
mod layout;
mod lines;
mod numbers;
mod records;
mod skipped;
mod table;
#[cfg(test)]
mod tests;

use std::io::BufRead;

use anyhow::{Context, Result, bail, ensure};

pub use self::fields::{parse_real, quoted};
use self::layout::{Layout, Line, starts_with_number};
pub use self::lines::Lines;
pub use self::records::Records;
use self::records::unlabelled;
use self::skipped::Skipped;
use self::table::Table;
use super::array::Array;

/// The numbers must start within this many lines, not counting comments and empty ones.
const FIRST_LINES: usize = 500;

/// What a text file may leave open.
#[derive(clap::Args, Default)]
pub struct TextArgs {}

/// What a file is read as.
#[derive(Clone, Copy)]
pub enum Purpose {
    Matrix { allows_nan: bool },
    Series,
    Records(Records),
}

/// What a text file holds beside its numbers.
#[derive(Default)]
pub struct Annotations {
    /// Each row's label as the file spells it. Their column then holds zeros.
    pub labels: Vec<String>,
}

pub(super) fn read(
    mut lines: Lines<impl BufRead>,
    _: &TextArgs,
    purpose: Purpose,
    notes: &mut Vec<String>,
) -> Result<Array> {
    let records = match purpose {
        Purpose::Matrix { allows_nan } => allows_nan.then_some(Records { label_column: None, padded: true }),
        Purpose::Series => None,
        Purpose::Records(records) => Some(records),
    };
    let mut skipped = Skipped::default();
    let first = first_lines(&mut lines, &mut skipped)?;
    let Some(last) = first.last() else { bail!("holds no numbers: it is empty") };
    // Its size line and entries would pass for rows of numbers.
    if let Some(banner) = first.iter().find(|line| line.text.contains("%MatrixMarket")) {
        bail!("line {}: a Matrix Market file must have '%%MatrixMarket' at its very start", banner.number);
    }
    let layout = match records.and_then(|records| records.label_column) {
        Some(column) => Layout::find(&Vec::from_iter(first.iter().map(|line| unlabelled(line, column)))),
        None => Layout::find(&first),
    };
    let layout = layout.with_context(|| {
        format!("holds no row of numbers up to line {}, {}", last.number, quoted(&last.text))
    })?;
    let (headings, rows) = first.split_at(layout.headings);

    let mut table = Table::new(layout, records, rows[0].number);
    for row in rows {
        if !table.push_plain_row(row.text.as_bytes()) {
            table.push_row(row.number, &row.text)?;
        }
    }
    while lines.advance()? {
        if !table.push_plain_row(lines.bytes())
            && let Some(row) = skipped.sift(lines.number(), &lines.text())
        {
            table.push_row(lines.number(), row)?;
        }
    }

    table.numbers.marks.rule_out_thousands()?;
    if let Some(heading) = headings.last() {
        table.rule_out_doubt(heading)?;
    } else if table.starts_like_pandas_heading(&rows[0].text) {
        let line = rows[0].number;
        notes.push(format!(
            "line {line} counts from 0 like pandas' column names, but was read as a row of numbers"
        ));
    }
    notes.extend(skipped.note(headings, &table.layout));
    Ok(Array {
        text: Some(Annotations { labels: table.labels }),
        ..table.numbers.into_array(table.layout.columns)
    })
}

fn first_lines(lines: &mut Lines<impl BufRead>, skipped: &mut Skipped) -> Result<Vec<Line>> {
    let (mut first, mut rows) = (Vec::new(), 0);
    while rows < 2 && first.len() < FIRST_LINES && lines.advance()? {
        let number = lines.number();
        let Some(mut text) = skipped.sift(number, &lines.text()).map(str::to_owned) else { continue };
        // A spreadsheet's heading may hold a line break.
        let mut quotes = text.matches('"').count();
        let mut is_open = quotes % 2 == 1 && last_quote_opens(&text);
        while is_open {
            ensure!(lines.advance()?, "line {number}: a quote is never closed");
            let more = format!(" {}", lines.text());
            ensure!(!starts_with_number(&more), "line {number}: a quote is still open at the numbers");
            if more.contains('"') {
                quotes += more.matches('"').count();
                is_open = quotes % 2 == 1 && last_quote_opens(&more);
            }
            text += &more;
        }
        rows += usize::from(starts_with_number(&text));
        first.push(Line { number, text });
    }
    Ok(first)
}

/// A quote opens only at the start of a field, so the one in `5" disk` does not count.
fn last_quote_opens(line: &str) -> bool {
    line.rsplit_once('"').is_some_and(|(before, _)| before.is_empty() || before.ends_with([',', ';', '\t']))
}
