//! What each column is for, told from the options, the headings and the first rows.

use anyhow::{Context, Result, bail, ensure};

use super::content::{Content, loose_number};
use super::fields::Row;
use super::header::Header;
use super::names::{is_unnamed, names_key};
use crate::formats::matrices::annotations::counts_from;
use crate::formats::matrices::args::{Purpose, ReadArgs};
use crate::formats::matrices::records::Records;
use crate::process::printable::quoted;

const INDEX_ADVICE: &str = "give --index yes to leave it out, or --index no to read it as data";
const CHANNELS_ADVICE: &str = "rename it, or for a series name the columns to read with --channels";

/// So many numbers do not count up by chance.
const LONG_RUN: usize = 8;

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Data,
    Label,
    /// An index, or a channel that was not asked for. It may hold anything.
    Unread,
    /// Left out for what it holds, which every row must bear out: nothing, dates, or the numbers of a key.
    Holding(Content),
}

pub fn with_role(roles: &[Role], wanted: Role) -> impl Iterator<Item = usize> {
    (0..roles.len()).filter(move |&column| roles[column] == wanted)
}

pub fn roles(header: &Header, args: &ReadArgs, purpose: Purpose) -> Result<Vec<Role>> {
    let (first, index) = (header.columns.start, args.index()?);
    let mut roles = vec![Role::Holding(Content::Empty); first];
    roles.resize(header.columns.end, Role::Data);
    if index.unwrap_or_else(|| has_no_name(header, first) && are_whole(&numbers(header, first))) {
        roles[first] = Role::Unread;
    }
    let mut picked = Vec::new();
    match purpose {
        Purpose::Records(Records { label_column: Some(label), .. }) => {
            let last = with_role(&roles, Role::Data).count().saturating_sub(1);
            let column = with_role(&roles, Role::Data).nth(label).with_context(|| {
                format!("has no column {label} for the labels: its last is {last}, counting from 0")
            })?;
            roles[column] = Role::Label;
        }
        Purpose::Series(series) if series.is_track && series.channels.is_empty() => {
            picked.extend(header.headings.coordinates().map(Vec::from));
        }
        Purpose::Series(series) => {
            picked.extend(series.channels.iter().map(|name| header.headings.find(name)))
        }
        _ => {}
    }
    if picked.is_empty() || picked.contains(&Vec::new()) {
        leave_out_keys(&mut roles, header, index, purpose)?;
    } else {
        roles[first..].fill(Role::Unread);
        picked.into_iter().flatten().for_each(|column| roles[column] = Role::Data);
    }
    ensure!(roles.contains(&Role::Data), "has no column of numbers beside its index or labels");
    if args.header()?.is_none() && !header.headings.are_stated() {
        validate_first_row(header, &roles)?;
    }
    Ok(roles)
}

/// Marks the columns that only say which row this is.
fn leave_out_keys(roles: &mut [Role], header: &Header, index: Option<bool>, purpose: Purpose) -> Result<()> {
    let first = header.columns.start;
    // What starts a record may be its label, and `--label-column` must say so.
    let may_be_labels = matches!(purpose, Purpose::Records(Records { label_column: None, .. }));
    let may_be_names = index.is_none() && !may_be_labels && !header.lines.is_empty();
    for (column, role) in roles.iter_mut().enumerate().filter(|(_, role)| **role == Role::Data) {
        let mut contents = header.rows.iter().filter_map(|row| row.contents.get(column).copied());
        match contents.find(|content| !content.is_absent()) {
            Some(Content::Date) => *role = Role::Holding(Content::Date),
            Some(Content::Word)
                if column == first && may_be_names && contents.all(|c| c != Content::Number) =>
            {
                *role = Role::Unread;
            }
            _ => {}
        }
    }
    let mut data = with_role(roles, Role::Data).count();
    // The only column of numbers is data, and only in a series may a key stand after data.
    for (column, role) in roles.iter_mut().enumerate().filter(|(_, role)| **role == Role::Data) {
        if data > 1 && (column > first || index.is_none()) && is_key(header, column, purpose)? {
            *role = Role::Holding(Content::Number);
            data -= 1;
        } else if !matches!(purpose, Purpose::Series(_)) {
            break;
        }
    }
    Ok(())
}

fn has_no_name(header: &Header, column: usize) -> bool {
    let is_first_of_several = column == header.columns.start && header.columns.len() > 1;
    is_first_of_several && !header.headings.is_empty() && header.headings.of(column).all(is_unnamed)
}

/// Whether `column` is headed as a time or an index, or not at all, and never falls.
fn is_key(header: &Header, column: usize, purpose: Purpose) -> Result<bool> {
    let is_named = |are_whole| header.headings.of(column).any(|name| names_key(name, are_whole));
    let is_first = column == header.columns.start;
    let is_capital_t = header.headings.of(column).any(|name| name == "T");
    if !(is_first || is_capital_t || is_named(true)) {
        return Ok(false);
    }
    let numbers = numbers(header, column);
    let count =
        |is_step: fn(&f64, &f64) -> bool| numbers.array_windows().filter(|[a, b]| is_step(a, b)).count();
    let (rises, falls, are_whole) = (count(f64::lt), count(f64::gt), are_whole(&numbers));
    let doubt = match (is_named(are_whole), has_no_name(header, column)) {
        (true, _) | (_, true) if falls == 0 => return Ok(true),
        // Fractions in no order, such as lap times, are measurements.
        (true, _) if are_whole || 5 * rises.min(falls) < numbers.len() => {
            "is headed as a time or an index, but does not rise throughout"
        }
        (_, true) => "has an empty heading, but its numbers look like data",
        _ if rises > 0 && falls == 0 && (is_capital_t || is_first && may_be_index(header, purpose)) => {
            "rises as a time or an index does"
        }
        _ => return Ok(false),
    };
    let name = header.name(column).map(|name| format!(", {name},")).unwrap_or_default();
    bail!("column {}{name} {doubt}; {}", column + 1, if is_first { INDEX_ADVICE } else { CHANNELS_ADVICE })
}

/// Whether a rising first column that no heading marks as a key could be one all the same.
fn may_be_index(header: &Header, purpose: Purpose) -> bool {
    let Header { lines, rows, headings, columns } = header;
    let names = || rows.iter().filter_map(|row| row.fields().nth(columns.start));
    let counts_rows = counts_from(0, names()) || counts_from(1, names());
    // A heading that does not fit the columns may lack the index's name, or have blanks within a name.
    let is_hint = |line: &Row| {
        line.len() + 1 == columns.end && (counts_rows || rows.len() > 2)
            || line.fields().take(1).any(|name| names_key(name, true))
    };
    if headings.is_empty() && lines.last().is_some_and(is_hint) {
        return true;
    }
    let is_coordinate = headings.find("x") == [columns.start] && !headings.find("y").is_empty();
    let has_fractions =
        || rows.iter().flat_map(Row::fields).filter_map(loose_number).any(|number| !are_whole(&[number]));
    // A short run may count by chance, and so may the costs |i - j|.
    match purpose {
        _ if is_coordinate || !counts_rows => false,
        Purpose::Records(Records { label_column: None, .. }) => false,
        _ if !lines.is_empty() => rows.len() >= if has_fractions() { 3 } else { LONG_RUN },
        _ => rows.len() >= LONG_RUN && (matches!(purpose, Purpose::Series(_)) || has_fractions()),
    }
}

/// pandas heads unnamed columns with 0, 1, 2, which is also a fair row of numbers.
fn validate_first_row(header: &Header, roles: &[Role]) -> Result<()> {
    let fields = |at: usize, other: Role| {
        let all = header.rows[at].fields().zip(roles);
        all.filter(move |&(_, &role)| role == Role::Data || role == other).map(|(field, _)| field)
    };
    let data = |at| fields(at, Role::Data);
    let (columns, start) = (data(0).count(), data(0).next().and_then(|field| field.parse().ok()));
    let start = start.filter(|_| columns >= LONG_RUN).unwrap_or(0);
    let is_numbered = counts_from(start, data(0)) || counts_from(0, fields(0, Role::Label));
    // A single column that starts with 0 is so common that only the next number counts.
    let below = (1..header.rows.len()).flat_map(data).filter(|field| loose_number(field).is_some());
    let mut below = below.take(if columns == 1 { 1 } else { usize::MAX });
    let is_above_floats = below.any(|field| field.contains(['.', ',', 'e', 'E']));
    // A made-up table of whole numbers, such as |i - j|, counts along its first row but also rises down its side.
    let side = (1..header.rows.len()).filter_map(|at| loose_number(data(at).next()?));
    let is_above_measurements = columns > 1 && header.rows.len() > LONG_RUN && !side.is_sorted();
    let line = header.rows[0].line;
    ensure!(
        !(is_numbered && (is_above_floats || is_above_measurements)),
        "line {}, {}, may number the columns, as pandas does, or be a row of data; give --header yes or --header no",
        line.number,
        quoted(&line.text)
    );
    Ok(())
}

fn numbers(header: &Header, column: usize) -> Vec<f64> {
    header.rows.iter().filter_map(|row| loose_number(row.fields().nth(column)?)).collect()
}

fn are_whole(numbers: &[f64]) -> bool {
    numbers.iter().all(|number| number.fract() == 0.0 || number.is_infinite())
}

/// The columns that are not read, for a note.
pub fn left_out(header: &Header, roles: &[Role]) -> Vec<String> {
    let columns = header.columns.clone().filter(|&column| !matches!(roles[column], Role::Data | Role::Label));
    let describe = |column| match header.name(column) {
        Some(name) => format!("the column {name}"),
        None if column == header.columns.start => "the index column".into(),
        None => format!("column {}", column + 1),
    };
    match columns.clone().count() {
        ..=3 => columns.map(describe).collect(),
        count => vec![format!("{count} columns")],
    }
}
