//! What a text file holds besides its numbers, counted for the note that reports it.

use super::fields::{before_comment, is_empty_row, quoted};
use super::layout::{Layout, Line};

#[derive(Default)]
pub struct Skipped {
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
    pub fn sift<'a>(&mut self, number: usize, line: &'a str) -> Option<&'a str> {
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

    pub fn note(&self, headings: &[Line], layout: &Layout) -> Option<String> {
        let headings = match headings {
            [] => None,
            [only] => Some(format!("the heading on line {} ({})", only.number, quoted(&only.text))),
            [first, .., last] => Some(format!("the headings on lines {} to {}", first.number, last.number)),
        };
        let margin = (layout.margin > 0).then(|| "the empty columns on the left".to_owned());
        let index = layout.index.then(|| "the index column".to_owned());
        let parts = [
            headings,
            margin,
            index,
            self.comments.describe("comment"),
            self.empty_rows.describe("empty row"),
        ];
        let parts: Vec<_> = parts.into_iter().flatten().collect();
        (!parts.is_empty()).then(|| format!("skipped {}", parts.join(", ")))
    }
}
