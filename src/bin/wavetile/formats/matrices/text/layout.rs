//! What each column is for, worked out from a file's first lines.

use anyhow::{Context, Result, ensure};

use super::args::TextArgs;
use super::content::Content;
use super::fields::{Separator, quoted};
use super::head::Head;
use super::headings::{Headings, is_unnamed};
use super::outline::Outlines;
use super::skipped::Line;
use super::{Purpose, Records};

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Data,
    Label,
    /// An index, or a channel that was not asked for. It may hold anything.
    Unread,
    /// Left out for what it holds, which every row must bear out: nothing, dates or words.
    Holding(Content),
}

pub struct Layout {
    pub separator: Separator,
    /// How many of the first lines are titles and headings.
    pub heading_lines: usize,
    pub headings: Headings,
    /// A heading that does not have a field for each column.
    pub unfit_heading: Option<Vec<String>>,
    /// The first column, after any that are empty as when a sheet's table starts in column B.
    pub margin: usize,
    pub roles: Vec<Role>,
    /// The row that gave the table its shape.
    pub model_line: usize,
}

impl Layout {
    pub fn find(head: &Head, args: &TextArgs, purpose: Purpose) -> Result<Self> {
        let (header, index) = (args.header()?, args.index()?);
        let outlines = Outlines::new(head)?;
        let heading_lines = outlines.heading_lines(header, index)?;
        ensure!(heading_lines < head.lines.len(), "holds no row of numbers below its heading");
        let (margin, row) = (outlines.margin, outlines.row());
        // Empty fields at the end of a record are padding, which a later record may fill.
        let width = if matches!(purpose, Purpose::Records(_)) { row.len() } else { outlines.width };
        let (headings, unfit_heading) = outlines.headings(heading_lines, width);
        let mut roles = vec![Role::Data; width];
        roles[..margin].fill(Role::Holding(Content::Empty));
        let mut layout = Self {
            separator: head.separator,
            heading_lines,
            headings,
            unfit_heading,
            margin,
            roles,
            model_line: outlines.row_line(),
        };

        if index.unwrap_or_else(|| layout.has_unnamed_index(&head.lines[heading_lines..])) {
            layout.roles[margin] = Role::Unread;
        }
        if layout.has_short_heading() && (layout.roles[0] == Role::Unread || row[0] != Content::Number) {
            let names =
                std::iter::once(String::new()).chain(layout.unfit_heading.take().into_iter().flatten());
            layout.headings.rows = vec![names.collect()];
        }
        match purpose {
            Purpose::Records(Records { label_column: Some(column), .. }) => layout.take_labels(column)?,
            Purpose::Series(series) => layout.take_channels(&series.channels),
            _ => {}
        }
        // Words in the first column of records are labels, and `--label-column` must say so.
        let has_named_rows = index.is_none()
            && layout.is_headed()
            && !matches!(purpose, Purpose::Records(Records { label_column: None, .. }));
        for (column, (role, &content)) in layout.roles.iter_mut().zip(row).enumerate() {
            let is_name = content == Content::Word && column == margin && has_named_rows;
            if *role == Role::Data && (is_name || content == Content::Date) {
                *role = Role::Holding(content);
            }
        }
        ensure!(layout.roles.contains(&Role::Data), "has no column of numbers beside its index or labels");
        Ok(layout)
    }

    pub fn is_headed(&self) -> bool {
        self.unfit_heading.is_some() || !self.headings.is_empty() && !self.headings.in_comment
    }

    /// R's `write.table` gives the row names no heading at all.
    pub fn has_short_heading(&self) -> bool {
        self.unfit_heading.as_ref().is_some_and(|fields| fields.len() + 1 == self.roles.len())
    }

    pub fn columns(&self, wanted: Role) -> impl Iterator<Item = usize> {
        (0..self.roles.len()).filter(move |&column| self.roles[column] == wanted)
    }

    /// For a note, the columns that are neither `data`, which is sorted, nor labels.
    pub fn describe_others(&self, data: &[usize]) -> Vec<String> {
        let is_other =
            |&column: &usize| self.roles[column] != Role::Label && data.binary_search(&column).is_err();
        let describe = |column| match self.headings.of(column).find(|name| !name.is_empty()) {
            Some(name) => format!("the column {}", quoted(name)),
            None if column == self.margin => "the index column".into(),
            None => format!("column {}", column + 1),
        };
        let others = Vec::from_iter((self.margin..self.roles.len()).filter(is_other));
        if others.len() > 3 {
            vec![format!("{} columns", others.len())]
        } else {
            others.into_iter().map(describe).collect()
        }
    }

    /// Fractions under an empty heading could be data, so only the whole column can settle those.
    fn has_unnamed_index(&self, rows: &[Line]) -> bool {
        let mut names = rows.iter().filter_map(|row| self.separator.split(&row.text).nth(self.margin));
        let is_fraction = |name: &str| name.contains(['.', ',']) && Content::of(name) == Content::Number;
        // R quotes the row names.
        let row = rows[0].text.trim();
        self.roles.len() > self.margin + 1
            && (self.has_short_heading() && row.starts_with('"') && !row.ends_with('"')
                || !self.headings.is_empty()
                    && self.headings.of(self.margin).all(is_unnamed)
                    && !names.any(is_fraction))
    }

    fn take_labels(&mut self, label: usize) -> Result<()> {
        let last = self.columns(Role::Data).count().saturating_sub(1);
        let column = self.columns(Role::Data).nth(label);
        let column = column.with_context(|| {
            format!("has no column {label} for the labels: its last is {last}, counting from 0")
        })?;
        self.roles[column] = Role::Label;
        Ok(())
    }

    /// Leaves the other columns unread, if the heading has all these names.
    fn take_channels(&mut self, names: &[String]) {
        let found = Vec::from_iter(names.iter().map(|name| self.headings.find(name)));
        if !found.is_empty() && !found.contains(&Vec::new()) {
            self.roles[self.margin..].fill(Role::Unread);
            found.into_iter().flatten().for_each(|column| self.roles[column] = Role::Data);
        }
    }
}
