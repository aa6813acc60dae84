//! Whether lines such as `0,051` are one column with decimal commas, or two columns of whole numbers.

use anyhow::{Result, bail};

use super::content::{Content, is_number};
use super::fields::{Separator, quoted};
use super::skipped::Line;

/// Fewer rows than this, all like `3,4` or `3,40`, are taken for points that someone typed.
const TYPED_ROWS: usize = 8;

/// Rows are held as text until the verdict.
const MOST_ROWS: usize = 100_000;

/// What the lines so far have shown.
#[derive(Default)]
pub struct DecimalCommas {
    /// Only a series is likely to have one column.
    is_series: bool,
    /// `--decimal comma` was given.
    is_expected: bool,
    /// What some line has proved: one column, or two.
    is_one_column: Option<bool>,
    heading: Option<String>,
    /// The first line of the form `3,4`, quoted with its place, and how many there are.
    example: Option<String>,
    rows: usize,
    has_bare_integer: bool,
    /// Decimals have either one length or no trailing zeros.
    first_length: Option<usize>,
    lengths_differ: bool,
    has_trailing_zero: bool,
}

impl DecimalCommas {
    pub fn new(is_series: bool, is_expected: bool) -> Self {
        Self { is_series, is_expected, ..Self::default() }
    }

    pub fn is_open(&self) -> bool {
        self.is_one_column.is_none() && self.rows < MOST_ROWS
    }

    pub fn look_at(&mut self, line: &Line) {
        let text = line.text.trim();
        match (Content::of(text), text.split_once(',')) {
            _ if !self.is_open() => {}
            (Content::Number, None) => self.has_bare_integer = true,
            (Content::Number, Some((whole, fraction))) if is_number(fraction) && !whole.is_empty() => {
                self.example.get_or_insert_with(|| format!("line {}: {}", line.number, quoted(text)));
                self.look_at_parts(whole, fraction);
            }
            _ if Separator::Comma.contents(text).any(|content| content == Content::Number) => {
                self.is_one_column = Some(false);
            }
            _ if self.rows == 0 => self.heading = Some(text.to_owned()),
            _ => {}
        }
    }

    fn look_at_parts(&mut self, whole: &str, fraction: &str) {
        let is_zero_padded = |digits: &str| matches!(digits.as_bytes(), [b'0', b'0'..=b'9', ..]);
        self.rows += 1;
        self.lengths_differ |= *self.first_length.get_or_insert(fraction.len()) != fraction.len();
        self.has_trailing_zero |= fraction.ends_with('0');
        if is_zero_padded(whole) {
            self.is_one_column = Some(false);
        } else if self.is_expected
            || is_zero_padded(fraction)
            || whole == "-0"
            || self.is_series && self.has_bare_integer
        {
            self.is_one_column = Some(true);
        }
    }

    /// Whether the file is one column.
    pub fn verdict(self) -> Result<bool> {
        let names = self.heading.as_deref().map(|heading| Separator::Comma.split(heading).count());
        let could_be_decimals = !(self.lengths_differ && self.has_trailing_zero);
        let is_round = self.first_length == Some(1) || self.has_trailing_zero;
        let is_typed = self.rows < TYPED_ROWS && !self.lengths_differ && is_round;
        match (self.is_one_column, names) {
            (Some(true), Some(2)) if !self.is_expected => {}
            (Some(proved), _) => return Ok(proved),
            (None, Some(2..)) => return Ok(false),
            (None, _) if !could_be_decimals || self.rows == 0 => return Ok(false),
            (None, Some(_)) if self.is_series => return Ok(true),
            (None, None) if !self.is_series || is_typed => {
                return Ok(false);
            }
            (None, _) => {}
        }
        bail!(
            "{} could be one number with a decimal comma, or two columns; give --decimal comma for one column, \
             or --decimal point for two",
            self.example.unwrap_or_default()
        )
    }
}
