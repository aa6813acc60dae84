//! What a field holds.

use anyhow::{Result, bail, ensure};

use crate::process::printable::quoted;

pub const TYPESET_MINUS: char = '\u{2212}';

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Content {
    Empty,
    Number,
    /// A mark such as `NaN`, `NA` or `#N/A`.
    Missing,
    /// A date, a time of day or both.
    Date,
    /// What may have been meant as a number, such as `(1.5)`, `5 m` or `l2`.
    Mistyped,
    Word,
}

impl Content {
    pub fn of(field: &str) -> Self {
        if field.is_empty() {
            Self::Empty
        } else if is_missing(field) {
            Self::Missing
        } else if loose_number(field).is_some() {
            Self::Number
        } else if is_date(field) {
            Self::Date
        } else if resembles_number(field) {
            Self::Mistyped
        } else {
            Self::Word
        }
    }

    pub fn is_absent(self) -> bool {
        matches!(self, Self::Empty | Self::Missing)
    }
}

/// The number in `field`, whichever its decimal mark and minus sign.
pub fn loose_number(field: &str) -> Option<f64> {
    let parse = |text: &str| fast_float2::parse::<f64, _>(text).ok();
    parse(field)
        .or_else(|| parse(&field.replace(',', ".").replace(TYPESET_MINUS, "-")))
        .filter(|number| !number.is_nan())
}

pub fn is_number(field: &str) -> bool {
    fast_float2::parse::<f64, _>(field).is_ok()
}

pub fn is_missing(field: &str) -> bool {
    let marks = ["nan", "-nan", "na", "n/a", "<na>", "nat", "null", "none", "?"];
    marks.iter().any(|mark| mark.eq_ignore_ascii_case(field)) || starts_with_spreadsheet_error(field)
}

pub fn starts_with_spreadsheet_error(text: &str) -> bool {
    let errors = [
        "#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!", "#SPILL!", "#CALC!", "#NV",
        "#WERT!",
    ];
    text.starts_with('#') && errors.iter().any(|error| text.starts_with(error))
}

/// `2024-01-31`, `31.1.24`, `2024-01`, `31 Jan` or `12:30`, in any order of day and month, and whatever follows.
fn is_date(field: &str) -> bool {
    const MONTHS: &str =
        "january february march april may june july august september october november december";
    let digits = |part: &str| part.bytes().take_while(u8::is_ascii_digit).count();
    let is_numeric_date = |mark| {
        let mut parts = field.split(mark).map(digits);
        match [parts.next(), parts.next(), parts.next()] {
            [Some(4), Some(1 | 2), Some(1 | 2)] | [Some(1 | 2), Some(1 | 2), Some(2 | 4)] => true,
            [Some(4), Some(2), None] | [Some(2), Some(4), None] => mark != '.',
            _ => false,
        }
    };
    let is_month = |word: &str| {
        word.len() >= 3 && MONTHS.split(' ').any(|month| month.starts_with(&word.to_ascii_lowercase()))
    };
    let words = || field.split(|letter: char| !letter.is_alphabetic());
    ['-', '/', '.'].into_iter().any(is_numeric_date)
        || field
            .split_once(':')
            .is_some_and(|(hours, rest)| hours.ends_with(char::is_numeric) && digits(rest) == 2)
        || field.contains(char::is_numeric) && words().any(is_month)
}

fn resembles_number(field: &str) -> bool {
    let has_fraction = |three: &[u8]| matches!(three, [b'0'..=b'9', b'.' | b',', b'0'..=b'9']);
    field.contains(char::is_numeric)
        && (field.chars().find(|letter| letter.is_alphanumeric()).is_some_and(char::is_numeric)
            || field.as_bytes().windows(3).any(has_fraction)
            || is_number(&field.replace(['O', 'o', 'l', 'I'], "0").replace(',', ".")))
}

/// A number with a decimal point, which may be infinite if it says so, but not NaN.
pub fn parse_real(field: &str) -> Result<f64> {
    ensure!(!field.is_empty(), "the field is empty");
    match fast_float2::parse::<f64, _>(field) {
        Ok(value) if stands_for(field.as_bytes(), value) => Ok(value),
        _ if is_missing(field) => bail!("{} marks a missing value", quoted(field)),
        Ok(_) => bail!("{} is too large for 64 bits; write inf if that is meant", quoted(field)),
        Err(_) => bail!("{} is not a number", quoted(field)),
    }
}

/// Whether `value` is what `digits` spell, and not NaN or an overflow.
pub fn stands_for(digits: &[u8], value: f64) -> bool {
    value.is_finite() || value.is_infinite() && digits.last().is_some_and(u8::is_ascii_alphabetic)
}

#[cfg(test)]
mod tests {
    use super::Content;

    #[test]
    fn fields_are_told_apart() {
        for (content, fields) in [
            (Content::Number, "1|-2,5|1e3|inf|\u{2212}4|2024.01"),
            (Content::Missing, "NaN|NA|#N/A|null"),
            (
                Content::Date,
                "2024-01-31T12:00Z|31.01.2024|1/31/24 9:00|2024-01|31 Jan 2024|Sept-24|0 days 00:01:02",
            ),
            (Content::Mistyped, "1.234.567|(1.5)|5 m|$3|l2|O.5|1..5|about 0.5|2-"),
            (Content::Word, "temp|V1|Sensor 2|marker 1|%|x_0"),
        ] {
            fields.split('|').for_each(|field| assert_eq!(Content::of(field), content, "{field}"));
        }
    }
}
