//! Which of a file's first lines are headings, told from what their fields hold.

use anyhow::{Context, Result, ensure};

use super::content::Content;
use super::fields::{Separator, quoted};
use super::head::Head;
use super::headings::{Headings, is_unnamed};
use super::keys::{Key, counts_from};

/// What each field of a line holds.
#[derive(PartialEq)]
struct Outline(Vec<Content>);

impl Outline {
    fn new(line: &str, separator: Separator) -> Self {
        Self(separator.contents(line).collect())
    }

    fn count(&self, content: Content) -> usize {
        self.0.iter().filter(|&&found| found == content).count()
    }

    /// The empty fields before the first filled one.
    fn indent(&self) -> usize {
        self.0.iter().take_while(|&&content| content == Content::Empty).count()
    }

    /// The fields up to the last filled one.
    fn width(&self) -> usize {
        self.0.iter().rposition(|&content| content != Content::Empty).map_or(0, |last| last + 1)
    }

    fn filled(&self) -> usize {
        self.0.len() - self.count(Content::Empty)
    }

    fn first(&self) -> Content {
        self.0.get(self.indent()).copied().unwrap_or(Content::Empty)
    }

    /// Whether nothing from here on can be a heading.
    fn starts_rows(&self, row: &Self) -> bool {
        self == row || matches!(self.first(), Content::Number | Content::Missing)
    }

    /// Whether this is a title or a heading above rows like `row`. In doubt it is not, since reading a heading as
    /// a row gives an error, and the opposite mistake gives a wrong answer.
    fn is_heading(&self, row: &Self, separator: Separator) -> bool {
        let (numbers, is_other_length) = (self.count(Content::Number), self.0.len() != row.0.len());
        if numbers + self.count(Content::Missing) > 0 {
            let is_sentence = separator == Separator::Blanks && self.count(Content::Word) > numbers;
            let starts_unlike_row = self.first() == Content::Word && row.first() != Content::Word;
            return starts_unlike_row
                && (is_sentence || is_other_length && numbers < row.count(Content::Number));
        }
        let stands_over_other =
            |text| self.0.iter().zip(&row.0).any(|(&own, &other)| own == text && other != text);
        is_other_length
            || stands_over_other(Content::Word)
            || row.filled() > 1 && stands_over_other(Content::Date)
    }
}

/// The first lines, each with its outline.
pub struct Outlines<'a> {
    head: &'a Head,
    all: Vec<Outline>,
    /// The line that stands for the rows.
    row: usize,
    /// The fields on the left that every line leaves empty.
    pub margin: usize,
    /// The fields up to the last that some line fills.
    pub width: usize,
}

impl<'a> Outlines<'a> {
    pub fn new(head: &'a Head) -> Result<Self> {
        let all = Vec::from_iter(head.lines.iter().map(|line| Outline::new(&line.text, head.separator)));
        let numbers = |&at: &usize| all[at].count(Content::Number);
        // Of the last rows, the fullest, and of those the first.
        let row = (0..all.len()).rev().filter(|at| numbers(at) > 0).take(2).max_by_key(numbers);
        let row = row.with_context(|| match head.lines.last() {
            Some(last) => {
                format!("holds no row of numbers up to line {}, {}", last.number, quoted(&last.text))
            }
            None => "holds no numbers: it is empty".into(),
        })?;
        let alike = || all.iter().filter(|outline| outline.0.len() == all[row].0.len());
        let margin = if alike().count() > 1 { alike().map(Outline::indent).min().unwrap_or(0) } else { 0 };
        let width = alike().map(Outline::width).max().unwrap_or(0);
        Ok(Self { head, all, row, margin, width })
    }

    pub fn row_line(&self) -> usize {
        self.head.lines[self.row].number
    }

    pub fn row(&self) -> &[Content] {
        &self.all[self.row].0
    }

    fn fields(&self, at: usize) -> impl Iterator<Item = &'a str> {
        self.head.separator.split(&self.head.lines[at].text)
    }

    /// Whether a line could name the columns, as a title cannot.
    fn fits(&self, line: &Outline) -> bool {
        line.width() == self.width || line.0.len() == self.all[self.row].0.len() && line.filled() > 1
    }

    pub fn heading_lines(&self, header: Option<bool>, index: Option<bool>) -> Result<usize> {
        let (all, row) = (&self.all, &self.all[self.row]);
        let rows = all.iter().position(|line| line.starts_rows(row)).unwrap_or(self.row);
        let is_title = |at: usize| {
            let stands_apart = self.head.lines[at + 1].above.empty_rows.count > 0;
            stands_apart && all[at].filled() == 1 && all[at].first() == Content::Word
        };
        let words = (0..rows)
            .rfind(|&at| all[at].is_heading(row, self.head.separator) || is_title(at))
            .map_or(0, |at| at + 1);
        let first_fit = all[..words].iter().position(|line| self.fits(line));
        let is_numbered = counts_from(0, self.fields(words).take(self.width).skip(self.margin));
        Ok(match (header, first_fit) {
            (Some(false), _) => first_fit.unwrap_or(words),
            (_, Some(_)) => words,
            (Some(true), None) if words > 0 && all[words - 1].filled() > 1 && !is_numbered => words,
            (Some(true), None) => words + 1,
            (None, None) => words + usize::from(self.corner_shows_heading(words, index)?),
        })
    }

    /// Whether line `at`, which holds numbers, is a heading by its first field.
    fn corner_shows_heading(&self, at: usize, index: Option<bool>) -> Result<bool> {
        let (Some(corner), Some(next)) = (self.fields(at).nth(self.margin), self.all.get(at + 1)) else {
            return Ok(false);
        };
        let is_numbered = counts_from(0, self.fields(at).take(self.width).skip(self.margin + 1));
        if !is_unnamed(corner) {
            let is_over_dates = Content::of(corner) == Content::Word && next.first() == Content::Date;
            return Ok(
                Key::named(corner).is_some() && next.first() != Content::Word || is_over_dates && is_numbered
            );
        }
        if self.width == self.margin + 1 || index == Some(false) {
            return Ok(false);
        }

        ensure!(
            index == Some(true)
                || matches!(next.first(), Content::Word | Content::Date)
                    && !self.fields(at).any(|name| name.contains(['.', ',']))
                || self.all[at].first() == Content::Word && next.0.get(self.margin) != Some(&Content::Empty)
                || is_numbered,
            "line {}, column {}: the field is empty, so this is a heading above an index or a row that lacks a \
             number; give --header yes --index yes, or --header no",
            self.head.lines[at].number,
            self.margin + 1
        );
        Ok(true)
    }

    /// The names in the first `count` lines, or else the fields of the last of them.
    pub fn headings(&self, count: usize, width: usize) -> (Headings, Option<Vec<String>>) {
        let names = |text| {
            let fields = self.head.separator.split(text).chain(std::iter::repeat(""));
            fields.take(width).map(|name| name.replace("\"\"", "\"")).collect()
        };
        let is_names =
            |line: &Outline| self.fits(line) && line.count(Content::Number) + line.count(Content::Date) == 0;
        let rows =
            (0..count).filter(|&at| is_names(&self.all[at]) || at + 1 == count && self.fits(&self.all[at]));
        let rows = Vec::from_iter(rows.map(|at| names(&self.head.lines[at].text)));
        match (count, &self.head.lines[0].above.comment) {
            (0, Some(comment)) if is_names(&Outline::new(comment, self.head.separator)) => {
                (Headings { rows: vec![names(comment)], in_comment: true }, None)
            }
            (1.., _) if rows.is_empty() => {
                (Headings::default(), Some(self.fields(count - 1).map(String::from).collect()))
            }
            _ => (Headings { rows, in_comment: false }, None),
        }
    }
}
