//! Files with a series in each row, which may also hold a label and padding.

use super::fields::{Content, Separator};
use super::layout::Line;

/// What a file with a series in each row holds beside samples.
#[derive(Clone, Copy, Default)]
pub struct Records {
    /// The column, not counting an index, whose fields are kept as text.
    pub label_column: Option<usize>,
    /// Whether `NaN` is read, as padding.
    pub padded: bool,
}

impl Records {
    /// `line` with a number in place of its label, so that a labelled row is not taken for a heading.
    pub(super) fn unlabelled(&self, line: &Line) -> Line {
        let mut text = line.text.clone();
        let fields: Vec<_> = Separator::guess(&line.text).split(&line.text).collect();
        let holds = |at: usize, content| fields.get(at).is_some_and(|field| Content::of(field) == content);
        // Nobody knows yet whether an index comes first.
        let places = self.label_column.into_iter().flat_map(|column| [column.saturating_add(1), column]);
        let label = places.into_iter().find(|&at| holds(at, Content::Word));
        if let Some(label) = label
            && (1..fields.len()).all(|at| at == label || !holds(at, Content::Word))
            && (0..fields.len()).any(|at| holds(at, Content::Number))
        {
            let start = fields[label].as_ptr().addr() - line.text.as_ptr().addr();
            text.replace_range(start..start + fields[label].len(), "0");
        }
        Line { number: line.number, text }
    }
}
