//! CSV, TSV and blank-separated text, as spreadsheets, pandas, R and NumPy save it.
//!
//! The first lines settle the [`Layout`]. After the headings, every line must be a full row, a comment or
//! empty, and whatever is left out is reported in a note.

mod fields;
mod layout;
mod lines;
mod numbers;
#[cfg(test)]
mod tests;

use std::io::BufRead;

use anyhow::{Context, Result, bail, ensure};

use self::fields::{Content, Separator, before_comment, is_empty_row};
pub use self::fields::{parse_real, quoted};
use self::layout::{Doubt, Layout, Line, starts_with_number};
pub use self::lines::Lines;
use self::numbers::Numbers;
use super::array::Array;

/// The numbers must start within this many lines, not counting comments and empty ones.
const FIRST_LINES: usize = 500;

pub fn read(mut lines: Lines<impl BufRead>, notes: &mut Vec<String>) -> Result<Array> {
    let mut skipped = Skipped::default();
    let first = first_lines(&mut lines, &mut skipped)?;
    let Some(last) = first.last() else { bail!("holds no numbers: it is empty") };
    let layout = Layout::find(&first).with_context(|| {
        format!("holds no row of numbers up to line {}, {}", last.number, quoted(&last.text))
    })?;
    let (headings, rows) = first.split_at(layout.headings);

    let numbers = Numbers::new(layout.separator);
    let mut table = Table { layout, numbers, first_line: rows[0].number, row_names: Vec::new() };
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

    if let Some(heading) = headings.last() {
        table.rule_out_doubt(heading)?;
    } else if table.starts_like_pandas_heading(&rows[0].text) {
        let line = rows[0].number;
        notes.push(format!(
            "line {line} counts from 0 like pandas' column names, but was read as a row of numbers"
        ));
    }
    notes.extend(skipped.note(headings, table.layout.index));
    Ok(table.numbers.into_array(table.layout.columns))
}

fn first_lines(lines: &mut Lines<impl BufRead>, skipped: &mut Skipped) -> Result<Vec<Line>> {
    let (mut first, mut rows) = (Vec::new(), 0);
    while rows < 2 && first.len() < FIRST_LINES && lines.advance()? {
        ensure!(
            memchr::memchr(0, lines.bytes()).is_none(),
            "is not text, .npy, PNG or TIFF: {} holds a zero byte",
            lines.place()
        );
        let number = lines.number();
        let Some(mut text) = skipped.sift(number, &lines.text()).map(str::to_owned) else { continue };
        // A spreadsheet's heading may hold a line break.
        while ends_inside_quotes(&text) {
            ensure!(lines.advance()?, "line {number}: a quote is never closed");
            ensure!(
                !starts_with_number(&lines.text()),
                "line {number}: a quote is still open at the numbers"
            );
            text = text + " " + &lines.text();
        }
        rows += usize::from(starts_with_number(&text));
        first.push(Line { number, text });
    }
    Ok(first)
}

/// A quote opens only at the start of a field, so the one in `5" disk` does not count.
fn ends_inside_quotes(line: &str) -> bool {
    line.matches('"').count() % 2 == 1
        && line
            .rsplit_once('"')
            .is_some_and(|(before, _)| before.is_empty() || before.ends_with([',', ';', '\t']))
}

struct Table {
    layout: Layout,
    numbers: Numbers,
    first_line: usize,
    /// Those of the index column's names that are numbers, kept only while the heading is in doubt.
    row_names: Vec<f64>,
}

impl Table {
    fn push_plain_row(&mut self, mut line: &[u8]) -> bool {
        let Layout { separator, margin, index, columns, doubt, .. } = self.layout;
        let mut name = None;
        if index {
            let Some(end) = memchr::memchr(separator.byte(), line) else { return false };
            // A whole quoted name, or none that could be a comment or hide a separator.
            name = Some(&line[..end]).filter(|name| matches!(name, [b'"', _, .., b'"'] | [b'0'..=b'z', ..]));
            line = &line[end + 1..];
        }
        let taken = margin == 0 && index == name.is_some() && self.numbers.push_plain_row(line, columns);
        if let Some(name) = name.filter(|_| taken && doubt.is_some()) {
            self.row_names.extend(fast_float2::parse::<f64, _>(name));
        }
        taken
    }

    fn push_row(&mut self, number: usize, line: &str) -> Result<()> {
        let Layout { separator, margin, index, columns, doubt, .. } = self.layout;
        let numeric = margin + usize::from(index)..margin + usize::from(index) + columns;
        let ragged = || {
            let (found, first) = (separator.split(line).count(), self.first_line);
            let (column, expected) = (found.min(numeric.end) + 1, numeric.end);
            format!(
                "line {number}, column {column}: ragged rows: {found} fields here, {expected} on line {first}"
            )
        };
        let mut fields = separator.split(line);
        for column in 0..numeric.end {
            let field = fields.next().with_context(ragged)?;
            if column < margin {
                ensure!(
                    field.is_empty(),
                    "line {first}, column {}: the field is empty, but on line {number} it is not",
                    column + 1,
                    first = self.first_line
                );
            } else if column < numeric.start {
                self.row_names.extend(doubt.and_then(|_| field.replace(',', ".").parse::<f64>().ok()));
            } else if let Err(error) = self.numbers.push(field) {
                let advice = match Content::of(field) {
                    Content::Word if number == self.first_line && column == margin => {
                        "; row names are skipped only under an empty heading, and a line that starts with # is skipped"
                    }
                    Content::Word if number == self.first_line => {
                        "; if this line is a heading, start it with #"
                    }
                    _ => "",
                };
                bail!("line {number}, column {}: {error}{advice}", column + 1);
            }
        }
        ensure!(fields.all(str::is_empty), ragged());
        Ok(())
    }

    /// Refuses a table that the second reading of its `heading` fits as well as the first.
    fn rule_out_doubt(&self, heading: &Line) -> Result<()> {
        let Layout { separator, columns, doubt, .. } = self.layout;
        let place = format!("line {}", heading.number);
        match doubt {
            Some(Doubt::NumbersAsHeading) => {
                let names = &self.row_names;
                let ordered = names.is_sorted() || names.iter().rev().is_sorted();
                ensure!(
                    ordered || names.iter().all(|name| name.fract() == 0.0),
                    "{place}, column 1: the field is empty, but what stands below it looks like data, not row names; \
                     fill it in, or remove that line and column"
                );
            }
            Some(Doubt::ShortHeading) => {
                let counts_from =
                    |start| self.numbers.column(0, columns).zip(start..).all(|(a, b)| a == f64::from(b));
                ensure!(
                    self.numbers.len() == columns || !(counts_from(0) || counts_from(1)),
                    "{place} is one field short and the first column counts the rows, so that column may be an index; \
                     if so give it an empty heading, and if not start {place} with #"
                );
                let could_be_decimals = separator == Separator::Comma
                    && columns == 2
                    && !heading.text.trim().contains(' ')
                    && self.numbers.are_integers()
                    && self.numbers.column(1, 2).all(|digits| digits >= 0.0);
                ensure!(
                    !could_be_decimals,
                    "{place} names one column, so the commas below it may be decimal commas; \
                     if so add a first line 'sep=;', and if not start {place} with #"
                );
            }
            None => {}
        }
        Ok(())
    }

    /// `to_csv(index=False)` heads unnamed columns with 0, 1, 2, which is also a fair row of costs.
    fn starts_like_pandas_heading(&self, line: &str) -> bool {
        let Layout { separator, columns, .. } = self.layout;
        self.numbers.len() > columns
            && (columns > 2 || !self.numbers.are_integers())
            && separator.split(line).enumerate().all(|(column, field)| field.parse() == Ok(column))
    }
}

#[derive(Default)]
struct Skipped {
    comments: Tally,
    empty_rows: Tally,
}

#[derive(Default)]
struct Tally {
    count: usize,
    first_line: usize,
}

impl Tally {
    fn add(&mut self, line: usize) {
        if self.count == 0 {
            self.first_line = line;
        }
        self.count += 1;
    }

    fn describe(&self, what: &str) -> Option<String> {
        match self.count {
            0 => None,
            1 => Some(format!("1 {what} (line {})", self.first_line)),
            count => Some(format!("{count} {what}s (the first on line {})", self.first_line)),
        }
    }
}

impl Skipped {
    /// What is left of `line` to read, if anything.
    fn sift<'a>(&mut self, number: usize, line: &'a str) -> Option<&'a str> {
        if let Some(kept) = before_comment(line) {
            self.comments.add(number);
            Some(kept).filter(|kept| !kept.is_empty())
        } else if is_empty_row(line) {
            self.empty_rows.add(number);
            None
        } else {
            Some(line)
        }
    }

    fn note(&self, headings: &[Line], index: bool) -> Option<String> {
        let headings = match headings {
            [] => None,
            [only] => Some(format!("the heading on line {} ({})", only.number, quoted(&only.text))),
            [first, .., last] => Some(format!("the headings on lines {} to {}", first.number, last.number)),
        };
        let index = index.then(|| "the index column".to_owned());
        let parts =
            [headings, index, self.comments.describe("comment"), self.empty_rows.describe("empty row")];
        let parts: Vec<_> = parts.into_iter().flatten().collect();
        (!parts.is_empty()).then(|| format!("skipped {}", parts.join(", ")))
    }
}
