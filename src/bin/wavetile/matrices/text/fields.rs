//! The fields of one line, and what each of them holds.

use anyhow::{Result, bail, ensure};

/// What stands between fields. Where lines suggest different ones, the later in this list wins.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Separator {
    /// Any run of spaces and tabs.
    Blanks,
    Comma,
    Tab,
    Semicolon,
}

impl Separator {
    /// The separator that `line` suggests by itself.
    pub fn guess(line: &str) -> Self {
        let unquoted = |mark| line.trim().split('"').step_by(2).any(|stretch| stretch.contains(mark));
        let padded = |field: &str| field.contains(' ') && field.split_whitespace().all(is_number);
        if unquoted(";") {
            Self::Semicolon
        } else if unquoted("\t") && !unquoted(",\t") && !Self::Tab.split(line).any(padded) {
            Self::Tab
        } else if unquoted(",") {
            Self::Comma
        } else {
            Self::Blanks
        }
    }

    pub fn byte(self) -> u8 {
        match self {
            Self::Blanks => b' ',
            Self::Comma => b',',
            Self::Tab => b'\t',
            Self::Semicolon => b';',
        }
    }

    /// The fields of `line`, without their quotes and padding.
    pub fn split(self, line: &str) -> impl Iterator<Item = &str> {
        let (blanks, mark) = (self == Self::Blanks, char::from(self.byte()));
        let mut in_quotes = false;
        let fields = line.split(move |letter| {
            in_quotes ^= letter == '"';
            !in_quotes && (letter == mark || blanks && letter == '\t')
        });
        fields.filter(move |field| !(blanks && field.is_empty())).map(|field| {
            let field = field.trim();
            field.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).map_or(field, str::trim)
        })
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Content {
    Empty,
    Number,
    /// Stands where a number should, such as `NA`, `(1.5)` or `5%`. A row with one is no heading.
    Spoilt,
    Word,
}

impl Content {
    pub fn of(field: &str) -> Self {
        if field.is_empty() {
            Self::Empty
        } else if is_number(field) || is_number(&field.replace(',', ".")) {
            Self::Number
        } else if is_missing(field)
            || field.contains(char::is_numeric) && !field.contains(char::is_alphabetic)
        {
            Self::Spoilt
        } else {
            Self::Word
        }
    }
}

fn is_number(field: &str) -> bool {
    fast_float2::parse::<f64, _>(field).is_ok()
}

fn is_missing(field: &str) -> bool {
    let marks = ["nan", "-nan", "na", "n/a", "<na>", "null", "none", "?"];
    marks.iter().any(|mark| mark.eq_ignore_ascii_case(field)) || starts_with_spreadsheet_error(field)
}

fn starts_with_spreadsheet_error(text: &str) -> bool {
    let errors = ["#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!", "#SPILL!", "#CALC!"];
    errors.iter().any(|error| text.starts_with(error))
}

/// What comes before a `#` comment, if `line` has one. A comment is a whole line, or follows a number and a blank.
pub fn before_comment(line: &str) -> Option<&str> {
    let (before, comment) = line.split_at(line.find('#')?);
    let kept = before.trim_end();
    let last_word = kept.rsplit([',', ';', ' ', '\t']).next().unwrap_or(kept);
    let starts_comment = kept.is_empty() || kept.len() < before.len() && is_number(last_word);
    (starts_comment && !starts_with_spreadsheet_error(comment)).then_some(kept)
}

/// Whether `line` holds only separators. A lone `""` does not count: that is how pandas writes a missing value.
pub fn is_empty_row(line: &str) -> bool {
    line.trim() != "\"\"" && line.chars().all(|letter| letter.is_whitespace() || ",;\"".contains(letter))
}

/// A number with a decimal point, which may be infinite if it says so, but not NaN.
pub fn parse_real(field: &str) -> Result<f64> {
    ensure!(!field.is_empty(), "the field is empty, and every cell needs a number");
    match fast_float2::parse::<f64, _>(field) {
        Ok(value) if stands_for(field.as_bytes(), value) => Ok(value),
        _ if is_missing(field) => {
            bail!("{} marks a missing value, and every cell needs a number", quoted(field))
        }
        Ok(_) => bail!("{} is too large for 64 bits; write inf if that is meant", quoted(field)),
        Err(_) if field.contains(',') && Content::of(field) != Content::Word => bail!(
            "the comma in {} could mark decimals or thousands; write plain numbers with a decimal point, \
             or with a decimal comma and ';' between fields",
            quoted(field)
        ),
        Err(_) => bail!("{} is not a number", quoted(field)),
    }
}

/// Whether `value` is what `digits` spell, and not NaN or an overflow.
pub fn stands_for(digits: &[u8], value: f64) -> bool {
    value.is_finite() || value.is_infinite() && digits.last().is_some_and(u8::is_ascii_alphabetic)
}

/// The start of a user's text, fit for one line of a message.
pub fn quoted(text: &str) -> String {
    const SHOWN: usize = 40;
    let mut shown = String::new();
    for letter in text.chars().take(SHOWN) {
        if letter == '"' { shown.push(letter) } else { shown.extend(letter.escape_debug()) }
    }
    format!("'{shown}{}'", if text.chars().nth(SHOWN).is_some() { "..." } else { "" })
}
