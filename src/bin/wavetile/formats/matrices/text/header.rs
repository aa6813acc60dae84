//! Which of a file's first lines are titles and headings.
//!
//! In doubt a line is a row, since reading a heading as a row gives an error, and the opposite gives a wrong answer.

use std::ops::Range;

use anyhow::{Context, Result, ensure};

use super::content::Content::{Date, Empty, Missing, Number, Word};
use super::fields::{Row, Separator};
use super::names::{is_unnamed, names_key};
use super::skipped::Line;
use crate::formats::matrices::annotations::{Headings, counts_from};
use crate::formats::matrices::args::{Purpose, ReadArgs};
use crate::process::printable::quoted;

pub struct Header<'a> {
    /// The titles and headings, and the first rows below them, of which there is at least one.
    pub lines: &'a [Row<'a>],
    pub rows: &'a [Row<'a>],
    pub headings: Headings,
    /// The table's columns, without those at either side that every line leaves empty.
    pub columns: Range<usize>,
}

impl<'a> Header<'a> {
    pub fn find(first: &'a [Row<'a>], args: &ReadArgs, purpose: Purpose) -> Result<Self> {
        let (titles, is_records) = (count_titles(first)?, matches!(purpose, Purpose::Records(_)));
        let longest = first[titles..].iter().map(Row::len).max().filter(|_| is_records);
        let length = longest.unwrap_or(first[titles].len());
        let spans = Vec::from_iter(first.iter().filter(|row| row.len() == length).map(Row::span));
        let start = spans.iter().map(|span| span.start).min().filter(|_| spans.len() > 1).unwrap_or(0);
        let end = longest.or(spans.iter().map(|span| span.end).max()).unwrap_or(0).max(start + 1);

        let fits = |row: &Row| row.span().end == end || row.len() == length && row.span().len() > 1;
        let count = match (args.header()?, first[..titles].iter().position(fits)) {
            (Some(false), heading) => heading.unwrap_or(titles),
            (_, Some(_)) => titles,
            (Some(true), None) if titles > 0 && first[titles - 1].len() > 1 => {
                titles + usize::from(counts_from(0, first[titles].fields()))
            }
            (Some(true), None) => titles + 1,
            (None, None) => titles + usize::from(heads_index(&first[titles..], start..end, args.index()?)?),
        };
        let (lines, rows) = first.split_at(count);
        let row = rows.first().context("holds no row of numbers below its heading")?;

        let names = |row: &Row, indent| {
            let fields = std::iter::repeat_n("", indent).chain(row.fields()).chain(std::iter::repeat(""));
            fields.take(end).map(|name| name.replace("\"\"", "\"")).collect()
        };
        let is_names = |row: &&Row| fits(row) && row.count(Number) + row.count(Date) == 0;
        let mut headings = Headings::default();
        if let Some((last, above)) = lines.split_last() {
            let all = above.iter().filter(is_names).chain(fits(last).then_some(last));
            headings.rows = all.map(|row| names(row, 0)).collect();
            // R's `write.table` gives the row names no heading at all, and quotes them.
            let is_quoted = row.line.text.trim().starts_with('"') && !ends_in_quote(row);
            let is_named = args.index()?.unwrap_or(is_quoted || !is_records && row.contents[0] != Number);
            if headings.is_empty() && last.len() + 1 == end && is_named {
                headings.rows.push(names(last, 1));
            }
        } else if let Some(text) = row.line.comment.clone() {
            let line = Line { text, ..Line::default() };
            let comment = Row::new(&line, row.separator);
            headings.rows.extend(is_names(&&comment).then(|| names(&comment, 0)));
            headings.in_comment = true;
        }
        Ok(Self { lines, rows, headings, columns: start..end })
    }

    /// The heading of `column`, for a message.
    pub fn name(&self, column: usize) -> Option<String> {
        self.headings.of(column).find(|name| !name.is_empty()).map(quoted)
    }
}

/// The lines above the rows that are words, or that show by their quotes that they are names.
fn count_titles(first: &[Row]) -> Result<usize> {
    let last = first.last().context("holds no numbers: it is empty")?.line;
    let model =
        first.iter().rev().filter(|row| row.count(Number) > 0).take(2).max_by_key(|row| row.count(Number));
    let model = model.with_context(|| {
        format!("holds no row of numbers up to line {}, {}", last.number, quoted(&last.text))
    })?;
    let starts_rows = |row: &Row| match row.first() {
        Number | Missing => true,
        Date if model.first() == Date => row.len() == model.len() && row.span().len() > 1,
        // Named rows may differ in length.
        Word if model.first() == Word && row.count(Number) > row.count(Word) => true,
        _ => row.contents == model.contents,
    };
    let stands_apart = |at: usize| first[at].span().len() == 1 && first[at + 1].line.empty_rows > 0;
    let count = (0..first.iter().position(starts_rows).unwrap_or(0))
        .rfind(|&at| is_title(&first[at], model) || first[at].first() == Word && stands_apart(at))
        .map_or(0, |at| at + 1);

    // R quotes every heading, even `"2019"`, and no number.
    let is_quoted = |row: &Row| {
        let is_whole = |name: &str| !name.contains([',', '.']);
        row.line.text.matches('"').count() == 2 * row.len()
            && row.count(Number) > 0
            && row.fields().all(is_whole)
    };
    Ok(count
        + usize::from(
            matches!(first, [row, next, ..] if count == 0 && is_quoted(row) && !ends_in_quote(next)),
        ))
}

fn ends_in_quote(row: &Row) -> bool {
    row.line.text.trim_end().ends_with('"')
}

/// Whether `row` is a title, a heading or a line such as `Rate,100`, above rows like `model`.
fn is_title(row: &Row, model: &Row) -> bool {
    let (numbers, is_other_length) = (row.count(Number), row.len() != model.len());
    if numbers + row.count(Missing) > 0 {
        let is_sentence = row.separator == Separator::Blanks && row.count(Word) > numbers;
        let is_setting = is_other_length && numbers <= row.count(Word);
        return row.first() == Word && model.first() != Word && (is_sentence || is_setting);
    }
    let is_over_other =
        |text| row.contents.iter().zip(&model.contents).any(|(&a, &b)| a == text && b != text);
    is_other_length || is_over_other(Word) || model.span().len() > 1 && is_over_other(Date)
}

/// Whether the first of `rows`, which holds numbers, is a heading all the same, because its corner heads an index.
fn heads_index(rows: &[Row], columns: Range<usize>, index: Option<bool>) -> Result<bool> {
    let [row, next, ..] = rows else { return Ok(false) };
    let mut names = row.fields().take(columns.end).skip(columns.start);
    let corner = names.next().unwrap_or_default();
    let is_numbered = counts_from(0, names);
    if !is_unnamed(corner) {
        let is_over_dates = row.first() == Word && next.first() == Date;
        return Ok(names_key(corner, true) && next.first() != Word || is_over_dates && is_numbered);
    }
    if columns.len() == 1 || index == Some(false) {
        return Ok(false);
    }
    let is_over_names =
        matches!(next.first(), Word | Date) && !row.fields().any(|name| name.contains(['.', ',']));
    let has_words = row.first() == Word && next.contents.get(columns.start) != Some(&Empty);
    ensure!(
        index == Some(true) || is_numbered || is_over_names || has_words,
        "line {}, column {}: the field is empty, so this is a heading above an index or a row that lacks a number; \
         give --header yes --index yes, or --header no",
        row.line.number,
        columns.start + 1
    );
    Ok(true)
}
