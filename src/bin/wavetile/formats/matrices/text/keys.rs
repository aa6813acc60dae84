//! Columns of numbers that only say which row this is: times and named indexes. They are not data.

use anyhow::{Result, bail, ensure};

use super::Purpose;
use super::fields::quoted;
use super::headings::is_unnamed;
use super::layout::{Layout, Role};
use super::numbers::Numbers;
use super::skipped::Line;

/// These count anywhere in a name.
const TIME_WORDS: &str = "time times timestamp date datetime epoch unixtime utc elapsed timestep zeit datum";
/// These count alone, or after `t`.
const TIME_UNITS: &str =
    "ns us ms millis sec secs second seconds minute minutes hour hours day days week month year";
const INDEX_NAMES: &str = "index row sample frame step tick no nr";

/// What a heading says of its column.
#[derive(Clone, Copy, PartialEq)]
pub enum Key {
    Time,
    Index,
    /// `T` is a time or a temperature.
    Unclear,
}

impl Key {
    pub fn named(heading: &str) -> Option<Self> {
        let name = heading.split(['(', '[', '/']).next().unwrap_or(heading).trim();
        if name == "T" {
            return Some(Self::Unclear);
        }
        let is_in = |list: &str, word: &str| list.split(' ').any(|known| known == word);
        let snake_case = snake_case(name);
        let words = Vec::from_iter(snake_case.split('_').filter(|word| !word.is_empty()));
        match words[..] {
            _ if name.ends_with(char::is_numeric) => None,
            ["t" | "ts"] | ["t", "s" | "min" | "h"] | [_, "at"] => Some(Self::Time),
            [unit] | ["t", unit] if is_in(TIME_UNITS, unit) => Some(Self::Time),
            _ if words.iter().any(|word| is_in(TIME_WORDS, word)) => Some(Self::Time),
            [.., "id" | "idx"] => Some(Self::Index),
            [word] | [word, "index" | "no" | "number"] if is_in(INDEX_NAMES, word) => Some(Self::Index),
            _ => None,
        }
    }
}

/// `Elapsed time` and `elapsedTime` both give `elapsed_time`.
fn snake_case(name: &str) -> String {
    let (mut words, mut after_lowercase) = (String::new(), false);
    for letter in name.chars() {
        if !letter.is_alphanumeric() || after_lowercase && letter.is_uppercase() {
            words.push('_');
        }
        words.extend(letter.to_lowercase().filter(|letter| letter.is_alphanumeric()));
        after_lowercase = letter.is_lowercase();
    }
    words
}

/// Whether there are `fields`, and they are the whole numbers from `start`.
pub fn counts_from<'a>(start: usize, fields: impl Iterator<Item = &'a str>) -> bool {
    let mut fields = fields.zip(start..).peekable();
    fields.peek().is_some() && fields.all(|(field, count)| field.parse() == Ok(count))
}

/// How a column's numbers run.
struct Trend {
    steps: usize,
    rises: usize,
    falls: usize,
    is_whole: bool,
    /// 0, 1, 2 or 1, 2, 3, and so on.
    counts_rows: bool,
}

impl Trend {
    fn of(mut values: impl Iterator<Item = f64>) -> Self {
        let mut last = values.next().unwrap_or(f64::NAN);
        let (is_whole, counts_rows) = (last.fract() == 0.0, last == 0.0 || last == 1.0);
        let mut trend = Self { steps: 0, rises: 0, falls: 0, is_whole, counts_rows };
        for value in values.filter(|value| !value.is_nan()) {
            trend.steps += 1;
            trend.rises += usize::from(value > last);
            trend.falls += usize::from(value < last);
            trend.is_whole &= value.fract() == 0.0;
            trend.counts_rows &= value == last + 1.0;
            last = value;
        }
        trend
    }

    /// As times do that run backwards, wrap round or have a glitch.
    fn is_nearly_ordered(&self) -> bool {
        5 * self.rises.min(self.falls) <= self.steps
    }
}

/// For each column of numbers, whether it is data. `rows` are the first few, and `index` is `--index`.
pub fn data_columns(
    layout: &Layout,
    numbers: &Numbers,
    rows: &[Line],
    index: Option<bool>,
    purpose: Purpose,
) -> Result<Vec<bool>> {
    let columns = Vec::from_iter(layout.columns(Role::Data));
    let mut kept = vec![true; columns.len()];
    let channels = if let Purpose::Series(series) = purpose { Some(&series.channels) } else { None };
    let are_picked =
        channels.is_some_and(|names| names.iter().any(|name| !layout.headings.find(name).is_empty()));
    if columns.len() == 1 || are_picked {
        return Ok(kept);
    }
    for (at, &column) in columns.iter().enumerate() {
        let is_first = column == layout.margin;
        // Only in a series may a time stand anywhere.
        if is_first && index.is_some() || !is_first && channels.is_none() {
            continue;
        }
        let key = layout.headings.of(column).find_map(Key::named);
        let is_unnamed =
            is_first && !layout.headings.is_empty() && layout.headings.of(column).all(is_unnamed);
        if key.is_none() && !is_first {
            continue;
        }
        let trend = Trend::of(numbers.column(at, columns.len()));
        let doubt = match key {
            Some(Key::Time) if trend.falls == 0 => None,
            Some(Key::Index) if trend.falls == 0 && trend.is_whole => None,
            None if is_unnamed && trend.falls == 0 => None,
            // A month may follow a year, or an hour a day.
            Some(Key::Time) if trend.is_nearly_ordered() || trend.is_whole && kept.contains(&false) => {
                Some("is headed as a time, but does not rise throughout")
            }
            Some(Key::Index) if trend.is_whole && is_first => {
                Some("is headed as an index, but does not rise")
            }
            Some(Key::Unclear) if trend.falls == 0 => Some("rises, and so may be a time"),
            None if is_unnamed => Some("has an empty heading, but its numbers look like data"),
            None if may_be_index(layout, numbers, rows, &trend, purpose) => {
                Some("rises as a time or an index does")
            }
            _ => continue,
        };
        if let Some(doubt) = doubt {
            let name = layout.headings.of(column).find(|name| !name.is_empty());
            bail!(
                "column {}{} {doubt}; {}",
                column + 1,
                name.map(|name| format!(", {},", quoted(name))).unwrap_or_default(),
                if is_first {
                    "give --index yes to leave it out, or --index no to read it as data"
                } else {
                    "name the columns to read with --channels"
                }
            );
        }
        kept[at] = false;
    }
    ensure!(
        kept.contains(&true),
        "every column looks like a time or an index; name those to read with --channels"
    );
    Ok(kept)
}

/// Whether a first column that no heading marks as a key could be one all the same.
fn may_be_index(layout: &Layout, numbers: &Numbers, rows: &[Line], trend: &Trend, purpose: Purpose) -> bool {
    let starts_with_key =
        layout.unfit_heading.iter().flatten().next().and_then(|name| Key::named(name)).is_some();
    let lacks_a_name = layout.has_short_heading() && (trend.counts_rows || trend.rises > 1);
    if (starts_with_key || lacks_a_name) && trend.rises > 0 && trend.falls == 0 {
        return true;
    }
    let is_coordinate = layout.headings.find("x") == [layout.margin] && !layout.headings.find("y").is_empty();
    let may_be_labels = matches!(purpose, Purpose::Records(records) if records.label_column.is_none());
    let first = rows[0].text.as_str();
    let is_integer =
        layout.separator.split(first).nth(layout.margin).is_some_and(|field| field.parse::<u8>().is_ok());
    if !trend.counts_rows || !is_integer || is_coordinate || may_be_labels {
        return false;
    }
    // A short run may count by chance, and so may the costs |i - j|.
    match (layout.is_headed(), numbers.have_fractions()) {
        (true, true) => trend.steps >= 2,
        (false, false) if !matches!(purpose, Purpose::Series(_)) => false,
        _ => trend.steps >= 7,
    }
}
