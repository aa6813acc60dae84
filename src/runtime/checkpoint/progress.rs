//! How far a long grid has come. None of it depends on the back end or on the number of workers.

use std::collections::BTreeMap;

use bytes::Bytes;
use serde::{Deserialize, Serialize};

use crate::grid::traceback::Bookmark;
use crate::grid::{Band, Peak, Rect, Seams};

#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct OpenGrid {
    /// The whole grid, then the piece that its traceback is in, then the piece of that, and so on.
    pub sweeps: Vec<OpenSweep>,
    pub bookmarks: BTreeMap<Bookmark, Bytes>,
}

/// What a relay sweeps, and which borders it saves.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Course {
    pub rect: Rect,
    pub band: Option<Band>,
    /// `None` if only the outer borders are saved.
    pub spacing: Option<usize>,
}

/// What stays of some columns once they are swept.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Harvest {
    pub saved: Seams,
    pub peaks: Vec<Peak>,
}

impl Harvest {
    pub fn add(&mut self, more: &Self) {
        self.saved.add(&more.saved);
        self.peaks.extend(&more.peaks);
        let highest = self.peaks.iter().map(|peak| peak.score).max();
        self.peaks.retain(|peak| Some(peak.score) == highest);
    }
}

/// A column before which all is swept, and the border there.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Front {
    pub column: usize,
    pub border: Seams,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct OpenSweep {
    pub course: Course,
    pub front: Front,
    /// The number of the log that has its `harvests`.
    pub log: u64,
    #[serde(skip)]
    pub harvests: Vec<Harvest>,
}

impl OpenSweep {
    /// Whether it can stand for a sweep of `wanted`. A traceback that resumes inside a piece asks for less of it.
    pub fn serves(&self, wanted: &Course) -> bool {
        let (Course { rect: own, band, spacing }, rect) = (&self.course, &wanted.rect);
        let holds_it = (own.rows.start, own.columns.start) == (rect.rows.start, rect.columns.start)
            && own.hull(rect) == *own
            && self.front.column == own.columns.end;
        (*band, spacing.is_some()) == (wanted.band, wanted.spacing.is_some()) && (own == rect || holds_it)
    }
}
