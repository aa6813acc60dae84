//! The rows below the headings, each checked against the layout.

use anyhow::{Context, Result, anyhow, bail, ensure};

use super::args::DecimalMark;
use super::content::{Content, is_missing};
use super::fields::quoted;
use super::keys::counts_from;
use super::layout::{Layout, Role};
use super::numbers::Numbers;
use super::skipped::Line;
use super::{Purpose, Records};
use crate::formats::matrices::missing::MISSING_ADVICE;
use crate::process::printable::printable;

pub struct Table<'a> {
    layout: &'a Layout,
    purpose: Purpose<'a>,
    pub numbers: Numbers,
    pub labels: Vec<String>,
    first_line: usize,
    /// Columns of numbers, and how many others stand before them if none stands elsewhere.
    columns: usize,
    leading: Option<usize>,
}

impl<'a> Table<'a> {
    pub fn new(
        layout: &'a Layout,
        purpose: Purpose<'a>,
        mark: Option<DecimalMark>,
        first_line: usize,
    ) -> Self {
        let columns = layout.columns(Role::Data).count();
        let leading =
            layout.roles.iter().take_while(|&&role| !matches!(role, Role::Data | Role::Label)).count();
        let leading = Some(leading).filter(|leading| leading + columns == layout.roles.len());
        let numbers = Numbers::new(layout.separator, mark);
        Self { layout, purpose, numbers, labels: Vec::new(), first_line, columns, leading }
    }

    /// A spreadsheet saves an empty cell of a single column as an empty line.
    pub fn empty_rows_are_samples(&self) -> bool {
        matches!(self.purpose, Purpose::Series(_)) && self.layout.roles.len() == self.layout.margin + 1
    }

    /// The fast path: takes `line` if it is a row with nothing unusual about it.
    pub fn push_plain_row(&mut self, mut line: &[u8]) -> bool {
        let Some(leading) = self.leading else { return false };
        for &role in &self.layout.roles[..leading] {
            let Some(end) = memchr::memchr(self.layout.separator.byte(), line) else { return false };
            // A whole quoted name, or none that could be a comment or hide a separator.
            let ([b'"', name @ .., b'"'] | name @ [b'0'..=b'z', ..]) = &line[..end] else { return false };
            if !str::from_utf8(name).is_ok_and(|name| !is_total(name) && check_skipped(role, name).is_ok()) {
                return false;
            }
            line = &line[end + 1..];
        }
        self.numbers.push_plain_row(line, self.columns)
    }

    pub fn push_row(&mut self, Line { number, text, above }: &Line) -> Result<()> {
        if above.empty_rows.count > 0 && self.empty_rows_are_samples() && *number != self.first_line {
            let line = above.empty_rows.first_line;
            ensure!(
                self.purpose.takes_missing(),
                "line {line} is empty, so a sample is missing; {MISSING_ADVICE}"
            );
            (0..above.empty_rows.count).try_for_each(|_| self.numbers.push_real(f64::NAN))?;
        }
        if self.push_plain_row(text.as_bytes()) {
            return Ok(());
        }
        let (layout, model) = (self.layout, self.layout.model_line);
        let ragged = || {
            let (found, expected) = (layout.separator.split(text).count(), layout.roles.len());
            let column = found.min(expected) + 1;
            format!(
                "line {number}, column {column}: ragged rows: line {model} has {expected} fields, this has {found}"
            )
        };
        let mut fields = layout.separator.split(text);
        let mut padding = None;
        for (column, &role) in layout.roles.iter().enumerate() {
            let field = fields.next().with_context(ragged)?;
            let pushed = match role {
                _ if column == layout.margin && is_total(field) => Err(anyhow!(
                    "{} marks a row of totals; remove the row, or start it with #",
                    quoted(field)
                )),
                Role::Data => self.push_number(field, column, &mut padding),
                Role::Label => {
                    self.labels.push(printable(field.replace("\"\"", "\"").as_bytes()).into_owned());
                    Ok(())
                }
                Role::Unread | Role::Holding(_) => check_skipped(role, field),
            };
            if let Err(error) = pushed {
                let column = padding.unwrap_or(column);
                let advice = if role == Role::Data && padding.is_none() && !is_total(field) {
                    self.advice(*number, column, field)
                } else {
                    ""
                };
                let joint = if advice.is_empty() { "" } else { "; " };
                bail!("line {number}, column {}: {error}{joint}{advice}", column + 1);
            }
        }
        ensure!(fields.all(str::is_empty), ragged());
        Ok(())
    }

    /// `padding` is the column from which a record's fields have been missing.
    fn push_number(&mut self, field: &str, column: usize, padding: &mut Option<usize>) -> Result<()> {
        let is_absent = field.is_empty() || is_missing(field);
        match self.purpose {
            _ if is_absent && self.purpose.takes_missing() => {}
            Purpose::Matrix { allows_nan: true } if is_missing(field) => {}
            Purpose::Records(_) if is_absent => _ = padding.get_or_insert(column),
            _ if padding.is_some() => bail!("a sample is missing inside the series; {MISSING_ADVICE}"),
            _ => return self.numbers.push(field),
        }
        self.numbers.push_real(f64::NAN)
    }

    /// What may settle a `field` that is no number.
    fn advice(&self, line: usize, column: usize, field: &str) -> &'static str {
        let (is_first_row, is_first_column) = (line == self.first_line, column == self.layout.margin);
        let may_be_heading = is_first_row && self.layout.headings.is_empty();
        match (Content::of(field), self.purpose) {
            (Content::Number, _) => "",
            (Content::Empty | Content::Missing, Purpose::Series(_)) => MISSING_ADVICE,
            (Content::Empty | Content::Missing, _) => "every cell needs a number",
            (_, Purpose::Records(Records { label_column: None, .. })) if is_first_row => {
                "if the column holds labels, give --label-column K, counting from 0; otherwise correct the field, \
                 or give --header yes or --index yes"
            }
            _ if may_be_heading && is_first_column => {
                "correct it, or give --header yes if the row names the columns, --index yes if the column names the rows"
            }
            _ if may_be_heading => "correct it, or give --header yes if the row names the columns",
            _ if is_first_row && is_first_column => {
                "correct it, or give --index yes if the column names the rows"
            }
            (_, Purpose::Series(_)) if is_first_row => {
                "correct it, or name the columns to read with --channels"
            }
            _ => "",
        }
    }

    /// pandas heads unnamed columns with 0, 1, 2, which is also a fair row of numbers. `rows` are the first few.
    pub fn rule_out_numbered_heading<'b>(&self, rows: &'b [Line]) -> Result<()> {
        let [first, second, ..] = rows else { return Ok(()) };
        let Layout { separator, roles, .. } = self.layout;
        let fields = |line: &'b str, with_label: bool| {
            let is_wanted = move |role| role == Role::Data || with_label && role == Role::Label;
            separator
                .split(line)
                .zip(roles)
                .filter(move |&(_, &role)| is_wanted(role))
                .map(|(field, _)| field)
        };
        let is_numbered =
            [false, true].into_iter().any(|with_label| counts_from(0, fields(&first.text, with_label)))
                || self.columns >= 8 && counts_from(1, fields(&first.text, false));
        let is_float = |field: &str| field.contains(['.', ',', 'e', 'E']);
        let is_above_floats =
            || fields(&second.text, false).any(is_float) || self.columns > 1 && self.numbers.have_fractions();
        ensure!(
            !(is_numbered && is_above_floats()),
            "line {}, {}, may number the columns, as pandas does, or be a row of data; give --header yes or --header no",
            first.number,
            quoted(&first.text)
        );
        Ok(())
    }
}

fn is_total(name: &str) -> bool {
    matches!(name, "Total" | "TOTAL" | "Totals" | "Grand Total" | "Sum" | "Summe")
}

/// Checks a field of a column that is left out.
fn check_skipped(role: Role, field: &str) -> Result<()> {
    let Role::Holding(held) = role else { return Ok(()) };
    let above = match (held, Content::of(field)) {
        (Content::Empty, Content::Empty) => return Ok(()),
        (Content::Empty, _) => "empty fields",
        (Content::Date, Content::Number | Content::Word | Content::Mistyped) => "dates",
        (Content::Word, Content::Number) => "words",
        _ => return Ok(()),
    };
    bail!(
        "{} stands in a column of {above}; correct the column, or give --index yes if it names the rows",
        quoted(field)
    )
}
