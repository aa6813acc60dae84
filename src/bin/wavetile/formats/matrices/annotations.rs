//! What a text table holds beside its numbers.

use crate::process::printable::quoted;

pub struct Annotations {
    /// The names of the array's columns.
    pub headings: Headings,
    /// A time or an index was found, so time runs down the rows.
    pub has_key: bool,
    /// Each row's label, whose column is not in the array.
    pub labels: Vec<String>,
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

    pub fn select(&self, columns: &[usize]) -> Self {
        let select = |row: &Vec<String>| columns.iter().map(|&column| row[column].clone()).collect();
        Self { rows: self.rows.iter().map(select).collect(), ..*self }
    }

    /// The names, for a message.
    pub fn listed(&self) -> String {
        quoted(&self.rows.iter().map(|row| row.join(",")).collect::<Vec<_>>().join(" / "))
    }
}

/// Whether there are `fields`, and they are the whole numbers from `start`.
pub fn counts_from<'a>(start: u32, fields: impl Iterator<Item = &'a str>) -> bool {
    let mut fields = fields.zip(u64::from(start)..).peekable();
    fields.peek().is_some() && fields.all(|(field, count)| field.parse() == Ok(count))
}
