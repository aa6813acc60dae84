//! Points and commas in numbers. A file keeps to one decimal mark, and none may group thousands.

use std::borrow::Cow;

use anyhow::{Result, bail, ensure};

use super::content::{TYPESET_MINUS, is_number};
use super::fields::Separator;
use crate::formats::matrices::args::DecimalMark;
use crate::process::printable::quoted;

/// What the numbers so far have shown.
pub struct DecimalMarks {
    /// The mark that groups thousands where files with this separator come from.
    grouping: DecimalMark,
    mark: Option<DecimalMark>,
    /// The mark cannot be grouping thousands, as `0.125` or `1.5` shows.
    is_decimal: bool,
    /// The first number such as `1.500`.
    doubtful: Option<String>,
}

impl DecimalMarks {
    pub fn new(separator: Separator, mark: Option<DecimalMark>) -> Self {
        let grouping =
            if separator == Separator::Semicolon { DecimalMark::Point } else { DecimalMark::Comma };
        Self { grouping, mark, is_decimal: mark.is_some(), doubtful: None }
    }

    pub fn points_are_decimal(&self) -> bool {
        self.is_decimal && self.mark == Some(DecimalMark::Point)
    }

    /// `field` with a decimal point and a plain minus sign. What is no number stays as it is.
    pub fn with_point<'a>(&mut self, field: &'a str) -> Result<Cow<'a, str>> {
        if field.contains(TYPESET_MINUS) {
            return Ok(self.with_point(&field.replace(TYPESET_MINUS, "-"))?.into_owned().into());
        }
        let Some((whole, fraction)) = field.split_once(['.', ',']) else { return Ok(field.into()) };
        let (mark, plain) = match field.as_bytes()[whole.len()] {
            b'.' => (DecimalMark::Point, Cow::from(field)),
            _ => (DecimalMark::Comma, format!("{whole}.{fraction}").into()),
        };
        if mark == DecimalMark::Point && self.points_are_decimal() || !is_number(&plain) {
            return Ok(field.into());
        }
        ensure!(
            *self.mark.get_or_insert(mark) == mark,
            "{} does not have the decimal mark of the other numbers or of --decimal, so a mark may group \
             thousands; save the file without thousands separators",
            quoted(field)
        );
        let whole = whole.trim_start_matches(['-', '+']).as_bytes();
        let could_group = matches!(whole, [b'1'..=b'9', ..]) && whole.len() <= 3 && fraction.len() == 3;
        if mark == self.grouping && could_group && fraction.bytes().all(|byte| byte.is_ascii_digit()) {
            self.doubtful.get_or_insert_with(|| quoted(field));
        } else {
            self.is_decimal = true;
        }
        Ok(plain)
    }

    /// Refuses a file in which every mark could group thousands.
    pub fn validate_no_thousands(&self) -> Result<()> {
        let name = if self.grouping == DecimalMark::Point { "point" } else { "comma" };
        match &self.doubtful {
            Some(number) if !self.is_decimal => bail!(
                "the {name} in {number} could mark decimals or thousands; give --decimal {name}, \
                 or save the file without thousands separators"
            ),
            _ => Ok(()),
        }
    }
}
