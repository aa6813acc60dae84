//! Comments and empty rows, and the note that reports all that was left out.

use super::content::{is_number, starts_with_spreadsheet_error};
use crate::process::printable::quoted;

/// A line that is neither empty nor a comment.
#[derive(Default)]
pub struct Line {
    pub number: usize,
    pub text: String,
    /// What was skipped since the last such line: empty rows, and the last whole-line comment without its `#`.
    pub empty_rows: usize,
    pub comment: Option<String>,
}

#[derive(Default)]
pub struct Skipped {
    comments: usize,
    pub empty_rows: usize,
    next: Line,
}

impl Skipped {
    /// What is left of `line` to read, if anything.
    pub fn sift(&mut self, number: usize, line: &str) -> Option<Line> {
        let kept = before_comment(line);
        self.comments += usize::from(kept.is_some());
        if kept == Some("") {
            self.next.comment = Some(line.trim_start_matches(['#', ' ', '\t']).to_owned());
            None
        } else if is_empty_row(line) {
            self.empty_rows += 1;
            self.next.empty_rows += 1;
            None
        } else {
            Some(Line { number, text: kept.unwrap_or(line).to_owned(), ..std::mem::take(&mut self.next) })
        }
    }

    pub fn follows_empty_row(&self) -> bool {
        self.next.empty_rows > 0
    }

    /// `columns` describes those that were left out.
    pub fn note(&self, titles: &[&Line], columns: Vec<String>) -> Option<String> {
        let titles = match titles {
            [] => None,
            [only] => Some(format!("the heading on line {} ({})", only.number, quoted(&only.text))),
            [first, .., last] => Some(format!("the headings on lines {} to {}", first.number, last.number)),
        };
        let lines = [(self.comments, "comment"), (self.empty_rows, "empty row")]
            .into_iter()
            .filter(|lines| lines.0 > 0);
        let lines = lines.map(|(count, what)| format!("{count} {what}{}", if count == 1 { "" } else { "s" }));
        let list = Vec::from_iter(titles.into_iter().chain(columns).chain(lines)).join(", ");
        (!list.is_empty()).then(|| format!("skipped {list}"))
    }
}

/// What comes before a `#` comment, if `line` has one. A comment is a whole line, or follows a number and a blank.
fn before_comment(line: &str) -> Option<&str> {
    let (before, comment) = line.split_at(line.find('#')?);
    let kept = before.trim_end();
    let last_word = kept.rsplit([',', ';', ' ', '\t']).next().unwrap_or(kept);
    let starts_comment = kept.is_empty() || kept.len() < before.len() && is_number(last_word);
    (starts_comment && !starts_with_spreadsheet_error(comment)).then_some(kept)
}

/// Whether `line` holds only separators. A lone `""` does not count: that is how pandas writes a missing value.
fn is_empty_row(line: &str) -> bool {
    line.trim() != "\"\"" && line.chars().all(|letter| letter.is_whitespace() || ",;\"".contains(letter))
}
