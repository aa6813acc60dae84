//! A file's first lines, and the separator that they show.

use std::io::BufRead;

use anyhow::{Result, bail, ensure};

use super::args::DecimalMark;
use super::content::Content;
use super::decimal_commas::DecimalCommas;
use super::fields::Separator;
use super::lines::Lines;
use super::skipped::{Line, Skipped};

/// The numbers must start within this many lines, not counting comments and empty ones.
const FIRST_LINES: usize = 500;

pub struct Head {
    pub lines: Vec<Line>,
    pub separator: Separator,
}

impl Head {
    /// Reads past the headings and at least two rows, and then until it is clear what a comma means.
    pub fn read(
        source: &mut Lines<impl BufRead>,
        skipped: &mut Skipped,
        mark: Option<DecimalMark>,
        is_series: bool,
    ) -> Result<Self> {
        let mut lines = first_lines(source, skipped)?;
        let Some(first) = lines.first() else { bail!("holds no numbers: it is empty") };
        // Its size line and entries would pass for rows of numbers.
        if let Some(banner) = lines.iter().find(|line| line.text.contains("%MatrixMarket")) {
            bail!(
                "line {}: a Matrix Market file must have '%%MatrixMarket' at its very start",
                banner.number
            );
        }
        // Excel's own way of naming the separator.
        if let Some(named) = first.text.trim_matches('"').strip_prefix("sep=") {
            let separator = Separator::guess(&format!("0{named}0"));
            lines.remove(0);
            return Ok(Self { lines, separator });
        }
        let mut last_rows = Vec::from_iter(lines.iter().rev().filter_map(|line| as_row(&line.text)).take(2));
        last_rows.sort();
        let is_one_column = match last_rows.last() {
            Some((Separator::Comma, 2)) if mark != Some(DecimalMark::Point) => {
                let mut commas = DecimalCommas::new(is_series, mark.is_some());
                lines.iter().for_each(|line| commas.look_at(line));
                while commas.is_open() && source.advance()? {
                    lines.extend(
                        skipped.sift(source.number(), &source.text()).inspect(|line| commas.look_at(line)),
                    );
                }
                commas.verdict()?
            }
            Some((Separator::Blanks, 1)) | None => true,
            _ => false,
        };
        // With tabs, a heading of several words stays one field.
        let separator = last_rows.last().filter(|_| !is_one_column).map_or(Separator::Tab, |row| row.0);
        Ok(Self { lines, separator })
    }
}

/// The separator that `line` suggests and its count of fields, if one of them is a number.
fn as_row(line: &str) -> Option<(Separator, usize)> {
    let separator = Separator::guess(line);
    let has_number = separator.contents(line).any(|content| content == Content::Number);
    has_number.then(|| (separator, separator.split(line).count()))
}

fn first_lines(source: &mut Lines<impl BufRead>, skipped: &mut Skipped) -> Result<Vec<Line>> {
    let (mut lines, mut rows) = (Vec::new(), 0);
    while rows < 3 && lines.len() < FIRST_LINES && source.advance()? {
        let Some(mut line) = skipped.sift(source.number(), &source.text()) else { continue };
        // A spreadsheet's heading may hold a line break.
        let mut quotes = line.text.matches('"').count();
        let mut is_open = quotes % 2 == 1 && last_quote_opens(&line.text);
        while is_open {
            ensure!(source.advance()?, "line {}: a quote is never closed", line.number);
            let more = format!(" {}", source.text());
            ensure!(!is_all_numbers(&more), "line {}: a quote is still open at the numbers", line.number);
            if more.contains('"') {
                quotes += more.matches('"').count();
                is_open = quotes % 2 == 1 && last_quote_opens(&more);
            }
            line.text += &more;
        }
        rows += usize::from(is_all_numbers(&line.text));
        lines.push(line);
    }
    Ok(lines)
}

fn is_all_numbers(line: &str) -> bool {
    let mut contents = Separator::guess(line).contents(line).peekable();
    contents.peek().is_some() && contents.all(|content| content == Content::Number)
}

/// A quote opens only at the start of a field, so the one in `5" disk` does not count.
fn last_quote_opens(line: &str) -> bool {
    line.rsplit_once('"').is_some_and(|(before, _)| before.is_empty() || before.ends_with([',', ';', '\t']))
}
