//! The fields of one line.

use super::content::Content;
use super::skipped::Line;

/// What stands between fields. Where lines suggest different ones, the later in this list wins.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Separator {
    /// Any run of spaces and tabs.
    Blanks,
    Comma,
    Tab,
    Semicolon,
}

impl Separator {
    pub fn byte(self) -> u8 {
        match self {
            Self::Blanks => b' ',
            Self::Comma => b',',
            Self::Tab => b'\t',
            Self::Semicolon => b';',
        }
    }

    pub fn split(self, line: &str) -> Fields<'_> {
        Fields { separator: self, rest: Some(line) }
    }
}

/// A line's fields, without their quotes and padding.
pub struct Fields<'a> {
    separator: Separator,
    pub rest: Option<&'a str>,
}

impl<'a> Iterator for Fields<'a> {
    type Item = &'a str;

    fn next(&mut self) -> Option<&'a str> {
        let (blanks, mark) = (self.separator == Separator::Blanks, self.separator.byte());
        let rest = self.rest.map(|rest| if blanks { rest.trim_start() } else { rest });
        let rest = rest.filter(|rest| !(blanks && rest.is_empty()))?;
        let mut in_quotes = false;
        let end = rest.bytes().position(|byte| {
            in_quotes ^= byte == b'"';
            !in_quotes && (byte == mark || blanks && byte == b'\t')
        });
        self.rest = end.map(|end| &rest[end + 1..]);
        let field = rest[..end.unwrap_or(rest.len())].trim();
        Some(field.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).map_or(field, str::trim))
    }
}

/// A quote opens only at the start of a field, so the one in `5" disk` does not count.
pub fn has_open_quote(line: &str) -> bool {
    let opens = |(before, _): (&str, _)| before.is_empty() || before.ends_with([',', ';', '\t']);
    line.matches('"').count() % 2 == 1 && line.rsplit_once('"').is_some_and(opens)
}

/// One of a file's first lines, with what each of its fields holds.
pub struct Row<'a> {
    pub line: &'a Line,
    pub separator: Separator,
    pub contents: Vec<Content>,
}

impl<'a> Row<'a> {
    pub fn new(line: &'a Line, separator: Separator) -> Self {
        Self { line, separator, contents: separator.split(&line.text).map(Content::of).collect() }
    }

    pub fn fields(&self) -> Fields<'a> {
        self.separator.split(&self.line.text)
    }

    pub fn len(&self) -> usize {
        self.contents.len()
    }

    pub fn count(&self, content: Content) -> usize {
        self.contents.iter().filter(|&&found| found == content).count()
    }

    /// The columns from the first filled field to the last.
    pub fn span(&self) -> std::ops::Range<usize> {
        let is_filled = |&content: &Content| content != Content::Empty;
        let end = self.contents.iter().rposition(is_filled).map_or(0, |last| last + 1);
        self.contents.iter().position(is_filled).unwrap_or(0)..end
    }

    /// What the first filled field holds.
    pub fn first(&self) -> Content {
        self.contents.get(self.span().start).copied().unwrap_or(Content::Empty)
    }
}
