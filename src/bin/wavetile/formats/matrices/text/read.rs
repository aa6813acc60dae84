//! The steps from lines to an array.

use std::io::BufRead;

use anyhow::{Result, ensure};

use super::columns::{self, Role};
use super::dialect;
use super::fields::{Row, has_open_quote};
use super::header::Header;
use super::lines::Lines;
use super::rows::Rows;
use super::skipped::{Line, Skipped};
use crate::formats::matrices::annotations::Annotations;
use crate::formats::matrices::args::{Purpose, ReadArgs};
use crate::formats::matrices::array::Array;

/// So many lines settle the layout, or fewer if they are long.
const FIRST_LINES: usize = 500;
const FIRST_LONG_LINES: usize = 8;
const LONG_LINE_BYTES: usize = 1000;
const MAX_LINES_IN_QUOTES: usize = 20;

pub fn read(
    mut lines: Lines<impl BufRead>,
    args: &ReadArgs,
    purpose: Purpose,
    notes: &mut Vec<String>,
) -> Result<Array> {
    let mut skipped = Skipped::default();
    let mut first = first_lines(&mut lines, &mut skipped)?;
    let separator = dialect::separator(&mut first, args.decimal, purpose)?;
    let first = Vec::from_iter(first.iter().map(|line| Row::new(line, separator)));
    let header = Header::find(&first, args, purpose)?;
    let roles = columns::roles(&header, args, purpose)?;

    let mut rows = Rows::new(&header, &roles, args.decimal, purpose);
    header.rows.iter().try_for_each(|row| rows.push(row.line))?;
    while lines.advance()? {
        if (skipped.follows_empty_row() || !rows.push_plain(0, lines.bytes()))
            && let Some(line) = skipped.sift(lines.number(), &lines.text())
        {
            rows.push(&line)?;
        }
    }

    if rows.empty_rows_are_samples() {
        skipped.empty_rows = 0;
    }
    let titles = Vec::from_iter(header.lines.iter().map(|row| row.line));
    notes.extend(skipped.note(&titles, columns::left_out(&header, &roles)));
    let (array, labels) = rows.finish()?;
    let data = Vec::from_iter(columns::with_role(&roles, Role::Data));
    let has_key = roles[header.columns.clone()].iter().any(|role| matches!(role, Role::Holding(_)));
    let headings = header.headings.select(&data);
    Ok(Array { text: Some(Annotations { headings, has_key, labels, ..Annotations::default() }), ..array })
}

fn first_lines(source: &mut Lines<impl BufRead>, skipped: &mut Skipped) -> Result<Vec<Line>> {
    let (mut lines, mut long_lines) = (Vec::new(), 0);
    while lines.len() < FIRST_LINES && long_lines < FIRST_LONG_LINES && source.advance()? {
        let Some(mut line) = skipped.sift(source.number(), &source.text()) else { continue };
        let number = line.number;
        // Its size line and entries would pass for rows of numbers.
        ensure!(
            !line.text.contains("%MatrixMarket"),
            "line {number}: a Matrix Market file must have '%%MatrixMarket' at its very start"
        );
        // A spreadsheet's heading may hold a line break, but no row of numbers.
        while has_open_quote(&line.text) {
            let goes_on = source.number() < number + MAX_LINES_IN_QUOTES && source.advance()?;
            let more = source.text();
            ensure!(
                goes_on && (more.contains('"') || !dialect::holds_number(&more)),
                "line {number}: a quote is never closed"
            );
            line.text = format!("{} {more}", line.text);
        }
        long_lines += usize::from(line.text.len() > LONG_LINE_BYTES);
        lines.push(line);
    }
    Ok(lines)
}
