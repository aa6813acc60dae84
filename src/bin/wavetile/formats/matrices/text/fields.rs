//! The fields of one line.

use super::content::{Content, is_number, starts_with_spreadsheet_error};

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
        let holds_several = |field: &str| field.contains(' ') && field.split_whitespace().all(is_number);
        let splits_well = |separator: Self| !separator.split(line).any(holds_several);
        if unquoted(";") {
            Self::Semicolon
        } else if unquoted("\t") && !unquoted(",\t") && splits_well(Self::Tab) {
            Self::Tab
        } else if unquoted(",") && splits_well(Self::Comma) {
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

    pub fn contents(self, line: &str) -> impl Iterator<Item = Content> {
        self.split(line).map(Content::of)
    }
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

/// The start of a user's text, fit for one line of a message.
pub fn quoted(text: &str) -> String {
    const SHOWN: usize = 40;
    let mut shown = String::new();
    for letter in text.chars().take(SHOWN) {
        if matches!(letter, '"' | '\\') { shown.push(letter) } else { shown.extend(letter.escape_debug()) }
    }
    format!("'{shown}{}'", if text.chars().nth(SHOWN).is_some() { "..." } else { "" })
}
