//! The rows below the headings, each checked against the columns' roles.

use anyhow::{Result, anyhow, bail, ensure};

use super::columns::{Role, with_role};
use super::content::Content;
use super::header::Header;
use super::numbers::Numbers;
use super::skipped::Line;
use crate::formats::matrices::args::{DecimalMark, Purpose};
use crate::formats::matrices::array::Array;
use crate::formats::matrices::missing::MISSING_ADVICE;
use crate::process::printable::{printable, quoted};

const TOTALS: [&str; 6] = ["Total", "TOTAL", "Totals", "Grand Total", "Sum", "Summe"];

pub struct Rows<'a> {
    header: &'a Header<'a>,
    roles: &'a [Role],
    purpose: Purpose<'a>,
    /// From this column on, all are data.
    plain_from: usize,
    numbers: Numbers,
    labels: Vec<String>,
    /// The count of numbers after each row, kept only for records, whose lengths may differ.
    ends: Option<Vec<usize>>,
}

impl<'a> Rows<'a> {
    pub fn new(
        header: &'a Header,
        roles: &'a [Role],
        mark: Option<DecimalMark>,
        purpose: Purpose<'a>,
    ) -> Self {
        Self {
            header,
            roles,
            purpose,
            plain_from: roles.iter().rposition(|&role| role != Role::Data).map_or(0, |last| last + 1),
            numbers: Numbers::new(header.rows[0].separator, mark),
            labels: Vec::new(),
            ends: matches!(purpose, Purpose::Records(_)).then(Vec::new),
        }
    }

    /// A spreadsheet saves an empty cell of a single column as an empty line.
    pub fn empty_rows_are_samples(&self) -> bool {
        matches!(self.purpose, Purpose::Series(_)) && self.header.columns.len() == 1
    }

    /// The fast path: ends a row with `rest`, which starts at `column`, if that holds only plain numbers.
    pub fn push_plain(&mut self, column: usize, rest: &[u8]) -> bool {
        let is_taken = column == self.plain_from && self.numbers.push_plain(rest, self.roles.len() - column);
        if is_taken && let Some(ends) = &mut self.ends {
            ends.push(self.numbers.len());
        }
        is_taken
    }

    pub fn push(&mut self, Line { number, text, empty_rows, .. }: &Line) -> Result<()> {
        let (first, is_record) = (&self.header.rows[0], self.ends.is_some());
        if *empty_rows > 0 && self.empty_rows_are_samples() && *number != first.line.number {
            let line = number - empty_rows;
            ensure!(
                self.purpose.takes_missing(),
                "line {line} is empty, so a sample is missing; {MISSING_ADVICE}"
            );
            (0..*empty_rows).try_for_each(|_| self.numbers.push_real(f64::NAN))?;
        }
        let (mut fields, mut padding) = (first.separator.split(text), None);
        for column in 0.. {
            if padding.is_none() && fields.rest.is_some_and(|rest| self.push_plain(column, rest.as_bytes())) {
                return Ok(());
            }
            let (field, role) = match (fields.next(), self.roles.get(column)) {
                (Some(field), Some(&role)) => (field, role),
                (Some(field), None) if is_record => (field, Role::Data),
                (Some(""), None) => continue,
                (None, role) if role.is_none() || is_record && column >= self.plain_from => break,
                _ => bail!(
                    "line {number}, column {}: ragged rows: the table has {} columns, this line has {}",
                    column + 1,
                    self.roles.len(),
                    first.separator.split(text).count()
                ),
            };
            let pushed = match role {
                _ if column == self.header.columns.start && TOTALS.contains(&field) => Err(anyhow!(
                    "{} marks a row of totals; remove the row, or start it with #",
                    quoted(field)
                )),
                Role::Data => self.push_number(field, (*number, column), &mut padding),
                Role::Label => {
                    self.labels.push(printable(field.replace("\"\"", "\"").as_bytes()).into_owned());
                    Ok(())
                }
                Role::Holding(held) => self.pass_over(field, held),
                Role::Unread => Ok(()),
            };
            pushed.map_err(|error| {
                anyhow!("line {number}, column {}: {error}", padding.unwrap_or(column) + 1)
            })?;
        }
        self.ends.iter_mut().for_each(|ends| ends.push(self.numbers.len()));
        Ok(())
    }

    /// `padding` is the column from which a record's fields have been missing.
    fn push_number(&mut self, field: &str, place: (usize, usize), padding: &mut Option<usize>) -> Result<()> {
        let content = Content::of(field);
        match self.purpose {
            _ if content.is_absent() && self.purpose.takes_missing() => {}
            Purpose::Matrix { allows_nan: true } if content == Content::Missing => {}
            Purpose::Records(_) if content.is_absent() => _ = padding.get_or_insert(place.1),
            _ if padding.is_some() => bail!("a sample is missing inside the series; {MISSING_ADVICE}"),
            _ if content == Content::Number => return self.numbers.push(field),
            _ => {
                return self
                    .numbers
                    .push(field)
                    .map_err(|error| anyhow!("{error}; {}", self.advice(content, place)));
            }
        }
        self.numbers.push_real(f64::NAN)
    }

    fn pass_over(&mut self, field: &str, held: Content) -> Result<()> {
        let content = Content::of(field);
        ensure!(
            content == held || content.is_absent(),
            "{} is unlike the fields above it; correct it, or give --index yes if the column names the rows",
            quoted(field)
        );
        // A time such as `0,001` shows the decimal mark.
        self.numbers.marks.with_point(field).map(drop)
    }

    /// What may settle a field that is no number.
    fn advice(&self, content: Content, (line, column): (usize, usize)) -> &'static str {
        match self.purpose {
            Purpose::Series(_) if content.is_absent() => MISSING_ADVICE,
            _ if content.is_absent() || line != self.header.rows[0].line.number => {
                "every cell needs a number"
            }
            Purpose::Records(_) => {
                "correct it, or give --label-column K (from 0), --header yes or --index yes"
            }
            _ if !self.header.headings.are_stated() => {
                "correct it, or give --header yes if the row names the columns, --index yes if the first column names the rows"
            }
            _ if column == self.header.columns.start => {
                "correct it, or give --index yes if the column names the rows"
            }
            _ => "correct it, or for a series name the columns to read with --channels",
        }
    }

    /// The numbers and the labels.
    pub fn finish(mut self) -> Result<(Array, Vec<String>)> {
        self.numbers.marks.validate_no_thousands()?;
        let columns = match self.ends {
            Some(ends) => self.numbers.pad_rows(&ends)?,
            None => with_role(self.roles, Role::Data).count(),
        };
        Ok((self.numbers.into_array(columns), self.labels))
    }
}
