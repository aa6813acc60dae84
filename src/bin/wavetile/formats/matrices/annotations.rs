//! What a text file holds beside its numbers.

use ndarray::{ArrayView2, s};

use crate::process::printable::quoted;

#[derive(Default)]
pub struct Annotations {
    /// The names of the array's columns.
    pub headings: Headings,
    /// A time or an index was found, so time runs down the rows.
    pub has_key: bool,
    /// The label of each series of a set, which is not in the array.
    pub labels: Vec<String>,
    /// The file itself shows where its series end, and the array has a column for each channel.
    pub stack: Option<Stack>,
    /// The numbers are code points.
    pub are_letters: bool,
}

/// Series of any lengths that stand one below another.
#[derive(Default)]
pub struct Stack {
    /// The row after the last of each.
    pub ends: Vec<usize>,
    /// The line on which each stands, where messages may need it.
    pub lines: Vec<usize>,
}

impl Stack {
    pub fn split<'a, T>(&self, all: ArrayView2<'a, T>) -> impl Iterator<Item = ArrayView2<'a, T>> {
        let starts = std::iter::once(&0).chain(&self.ends);
        starts.zip(&self.ends).map(move |(&start, &end)| all.slice_move(s![start..end, ..]))
    }
}

#[derive(Clone, Default)]
pub struct Headings {
    /// Each has a field for every column. Beside the names there may be a row of groups or of units.
    pub rows: Vec<Vec<String>>,
    /// They stand in a comment, as `numpy.savetxt` writes them, and so may be a mere remark.
    pub in_comment: bool,
}

impl Headings {
    pub fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }

    /// Whether there are headings, on a line of their own.
    pub fn are_stated(&self) -> bool {
        !self.is_empty() && !self.in_comment
    }

    pub fn of(&self, column: usize) -> impl Iterator<Item = &str> {
        self.rows.iter().map(move |row| row[column].as_str())
    }

    /// The columns that are called `name`, in any case.
    pub fn find(&self, name: &str) -> Vec<usize> {
        let name = name.trim().to_lowercase();
        let columns = 0..self.rows.first().map_or(0, Vec::len);
        columns.filter(|&column| self.of(column).any(|own| own.to_lowercase() == name)).collect()
    }

    /// The columns of latitude and of longitude, if one of each is headed so, as in `Lat` or `longitude_deg`.
    pub fn coordinates(&self) -> Option<[usize; 2]> {
        let only = |names: &[&str]| {
            let columns = 0..self.rows.first().map_or(0, Vec::len);
            let mut found = columns.filter(|&column| self.of(column).any(|own| names_angle(own, names)));
            found.next().filter(|_| found.next().is_none())
        };
        Some([only(&["lat", "latitude"])?, only(&["lon", "lng", "long", "longitude"])?])
    }

    pub fn select(&self, columns: &[usize]) -> Self {
        let select = |row: &Vec<String>| columns.iter().map(|&column| row[column].clone()).collect();
        Self { rows: self.rows.iter().map(select).collect(), ..*self }
    }

    /// The names, for a message.
    pub fn listed(&self) -> String {
        quoted(&self.rows.iter().map(|row| row.join(",")).collect::<Vec<_>>().join(" / "))
    }
}

/// Whether `heading` is one of `names`, but for a unit or a word that says no more.
fn names_angle(heading: &str, names: &[&str]) -> bool {
    const FILLERS: [&str; 5] = ["deg", "degrees", "decimal", "gps", "position"];
    let name = heck::AsSnakeCase(heading.split(['(', '[']).next().unwrap_or(heading)).to_string();
    matches!(Vec::from_iter(name.split('_').filter(|word| !FILLERS.contains(word)))[..], [word] if names.contains(&word))
}

/// Whether there are `fields`, and they are the whole numbers from `start`.
pub fn counts_from<'a>(start: u32, fields: impl Iterator<Item = &'a str>) -> bool {
    let mut fields = fields.zip(u64::from(start)..).peekable();
    fields.peek().is_some() && fields.all(|(field, count)| field.parse() == Ok(count))
}
