//! Comments and empty rows, and the note that reports all that was left out.

use super::fields::{before_comment, is_empty_row, quoted};

/// A line that is neither empty nor a comment.
pub struct Line {
    pub number: usize,
    pub text: String,
    pub above: Gap,
}

/// What was skipped between two such lines.
#[derive(Default)]
pub struct Gap {
    pub empty_rows: Tally,
    /// The last whole-line comment, without its `#`.
    pub comment: Option<String>,
}

#[derive(Default)]
pub struct Tally {
    pub count: usize,
    pub first_line: usize,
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

#[derive(Default)]
pub struct Skipped {
    comments: Tally,
    pub empty_rows: Tally,
    gap: Gap,
}

impl Skipped {
    /// What is left of `line` to read, if anything.
    pub fn sift(&mut self, number: usize, line: &str) -> Option<Line> {
        let kept = before_comment(line).inspect(|_| self.comments.add(number));
        if kept == Some("") {
            self.gap.comment = Some(line.trim_start_matches(['#', ' ', '\t']).to_owned());
            None
        } else if is_empty_row(line) {
            self.empty_rows.add(number);
            self.gap.empty_rows.add(number);
            None
        } else {
            Some(Line { number, text: kept.unwrap_or(line).to_owned(), above: std::mem::take(&mut self.gap) })
        }
    }

    pub fn follows_empty_row(&self) -> bool {
        self.gap.empty_rows.count > 0
    }

    /// `columns` describes those that were left out.
    pub fn note(&self, headings: &[Line], columns: Vec<String>) -> Option<String> {
        let headings = match headings {
            [] => None,
            [only] => Some(format!("the heading on line {} ({})", only.number, quoted(&only.text))),
            [first, .., last] => Some(format!("the headings on lines {} to {}", first.number, last.number)),
        };
        let lines = [self.comments.describe("comment"), self.empty_rows.describe("empty row")];
        let parts: Vec<_> = headings.into_iter().chain(columns).chain(lines.into_iter().flatten()).collect();
        (!parts.is_empty()).then(|| format!("skipped {}", parts.join(", ")))
    }
}
