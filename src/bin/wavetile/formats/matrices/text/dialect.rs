//! Which separator a file has, and whether lines such as `0,051` have none but a decimal comma.

use anyhow::{Result, bail};

use super::content::{Content, is_number};
use super::fields::Separator;
use super::skipped::Line;
use crate::formats::matrices::args::{DecimalMark, Purpose};
use crate::process::printable::quoted;

/// For a file of one column. With tabs, a heading of several words stays one field.
const NO_SEPARATOR: Separator = Separator::Tab;

/// Fewer rows than this, all like `3,4` or all like `3,40`, are taken for points that someone typed.
const TYPED_ROWS: usize = 8;

/// The separator that Excel's `sep=;` names, which is then removed, or else that of the last rows of `lines`.
pub fn separator(lines: &mut Vec<Line>, mark: Option<DecimalMark>, purpose: Purpose) -> Result<Separator> {
    if let Some(named) = lines.first().and_then(|line| line.text.trim_matches('"').strip_prefix("sep=")) {
        let separator = guess(&format!("0{named}0"));
        lines.remove(0);
        return Ok(separator);
    }
    let rows = lines.iter().rev().map(|line| &line.text).filter(|text| holds_number(text));
    // Above a single column, `Sensor 2` is one name and `about 0.5` one slip.
    let is_one_column = rows.clone().next().is_some_and(|text| Content::of(text.trim()) == Content::Number);
    let is_phrase = |text: &str| guess(text) == Separator::Blanks && text.starts_with(char::is_alphabetic);
    let rows = rows.filter(|text| !(is_one_column && is_phrase(text)));
    let guesses = rows.filter_map(|text| guess(text).split(text).nth(1).map(|_| guess(text)));
    Ok(match guesses.take(2).max() {
        Some(Separator::Comma) if has_decimal_commas(lines, mark, purpose)? => NO_SEPARATOR,
        found => found.unwrap_or(NO_SEPARATOR),
    })
}

pub fn holds_number(line: &str) -> bool {
    guess(line).split(line).any(|field| Content::of(field) == Content::Number)
}

/// The separator that `line` suggests by itself.
fn guess(line: &str) -> Separator {
    let unquoted = |mark| line.trim().split('"').step_by(2).any(|stretch| stretch.contains(mark));
    let holds_several = |field: &str| field.contains(' ') && field.split_whitespace().all(is_number);
    let splits_well = |separator: Separator| !separator.split(line).any(holds_several);
    if unquoted(";") {
        Separator::Semicolon
    } else if unquoted("\t") && !unquoted(",\t") && splits_well(Separator::Tab) {
        Separator::Tab
    } else if unquoted(",") && splits_well(Separator::Comma) {
        Separator::Comma
    } else {
        Separator::Blanks
    }
}

/// Whether `lines` are one column with decimal commas, rather than two columns.
fn has_decimal_commas(lines: &[Line], mark: Option<DecimalMark>, purpose: Purpose) -> Result<bool> {
    let is_one_number = |line: &&Line| Content::of(line.text.trim()) == Content::Number;
    let (above, rows) = lines.split_at(lines.iter().take_while(|line| !is_one_number(line)).count());
    let rows = Vec::from_iter(rows.iter().filter(|line| holds_number(&line.text)));
    let parts = Vec::from_iter(rows.iter().filter_map(|line| line.text.trim().split_once(',')));
    let is_zero_padded = |digits: &str| matches!(digits.as_bytes(), [b'0', b'0'..=b'9', ..]);
    let is_no_decimal =
        |&(whole, fraction): &(&str, &str)| whole.is_empty() || fraction.is_empty() || is_zero_padded(whole);
    if parts.is_empty() || !rows.iter().all(is_one_number) || parts.iter().any(is_no_decimal) {
        return Ok(false);
    }
    if let Some(mark) = mark {
        return Ok(mark == DecimalMark::Comma);
    }

    let is_series = matches!(purpose, Purpose::Series(_));
    let is_proved = parts.iter().any(|&(whole, fraction)| whole == "-0" || is_zero_padded(fraction));
    // The last line may have been cut short.
    let has_integer = rows.iter().rev().skip(1).any(|line| !line.text.contains(','));
    // Decimals have either one length or no trailing zeros.
    let has_one_length = parts.iter().all(|part| part.1.len() == parts[0].1.len());
    let has_trailing_zero = parts.iter().any(|part| part.1.len() > 1 && part.1.ends_with('0'));
    let is_round = has_one_length && (parts[0].1.len() == 1 || has_trailing_zero);
    let is_typed = is_round && rows.len() < TYPED_ROWS && parts.len() == rows.len();
    let has_two_names = above.last().map(|line| Separator::Comma.split(&line.text).count() > 1);
    match has_two_names {
        Some(true) if is_proved => {}
        _ if is_proved => return Ok(true),
        Some(true) => return Ok(false),
        _ if has_trailing_zero && !has_one_length => return Ok(false),
        names if is_series && (names.is_some() || has_integer) => return Ok(true),
        None if !is_series || is_typed => return Ok(false),
        _ => {}
    }
    bail!(
        "line {}: {} could be one number with a decimal comma, or two columns; give --decimal comma for one \
         column, or --decimal point for two",
        rows[0].number,
        quoted(&rows[0].text)
    )
}
