//! The names of a table's columns.

use std::collections::HashMap;

use super::content::Content;
use super::fields::quoted;
use super::keys::counts_from;

#[derive(Clone, Default)]
pub struct Headings {
    /// Each has a field for every column. Beside the names there may be a row of groups or of units.
    pub(super) rows: Vec<Vec<String>>,
    /// They stand in a comment, as `numpy.savetxt` writes them, and so may be a mere remark.
    pub(super) in_comment: bool,
}

impl Headings {
    pub fn is_empty(&self) -> bool {
        self.rows.is_empty()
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

    /// Whether they say what the columns are, as `0,1,2` and `V1,V2` do not.
    pub fn are_descriptive(&self) -> bool {
        !self.in_comment && self.rows.iter().flatten().any(|name| !name.ends_with(char::is_numeric))
    }

    /// Whether they are numbers other than 0, 1, 2, which only `--header yes` makes a heading of.
    pub fn could_be_samples(&self) -> bool {
        self.rows.last().is_some_and(|row| {
            let names = || row.iter().map(String::as_str);
            names().all(|name| Content::of(name) == Content::Number) && !counts_from(0, names())
        })
    }

    /// For each of these columns, the one of `other` with its name, if the two have the same names.
    pub fn match_with(&self, other: &Self) -> Option<Vec<usize>> {
        let lowercase = |row: &Vec<String>| Vec::from_iter(row.iter().map(|name| name.to_lowercase()));
        let [own, other] = [self, other].map(|headings| Vec::from_iter(headings.rows.iter().map(lowercase)));
        let order = |own: &[String], other: &[String]| {
            let mut columns: HashMap<_, _> = other.iter().zip(0..).collect();
            let order: Vec<_> = own.iter().map(|name| columns.remove(name)).collect::<Option<_>>()?;
            (order.len() == other.len()).then_some(order)
        };
        if own == other {
            return own.first().map(|row| (0..row.len()).collect());
        }
        own.iter().rev().find_map(|own| other.iter().rev().find_map(|other| order(own, other)))
    }

    pub fn share_a_name(&self, other: &Self) -> bool {
        self.rows.iter().flatten().any(|name| !other.find(name).is_empty())
    }

    /// The names, for a message.
    pub fn listed(&self) -> String {
        quoted(&self.rows.iter().map(|row| row.join(",")).collect::<Vec<_>>().join(" / "))
    }
}

/// The second is what pandas calls an empty heading once it has read such a file.
pub fn is_unnamed(name: &str) -> bool {
    matches!(name, "" | "Unnamed: 0")
}
