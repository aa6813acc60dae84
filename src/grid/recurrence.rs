//! A grid's cell, as a function of its north, west and north-west neighbours.

use bytemuck::{Pod, Zeroable};
use serde::{Deserialize, Serialize};

use super::band::Band;

/// One problem's grid, stated cell by cell. This is the definition that every fast path must equal.
pub(crate) trait Recurrence: Sync {
    /// What a cell passes to its neighbour to the south, or to the east.
    type Edge: Pod + Send + Sync;
    /// What a table holds of a cell: all that it passes south, or the first part of that.
    type Entry: Pod + Send + Sync;

    #[inline]
    fn entry(south: Self::Edge) -> Self::Entry {
        bytemuck::pod_read_unaligned(&bytemuck::bytes_of(&south)[..size_of::<Self::Entry>()])
    }

    /// Cell `(i, j)`, from what its neighbours pass to it.
    fn cell(&self, i: usize, j: usize, around: Around<Self::Edge>) -> Cell<Self::Edge>;

    /// A cell's score, in a problem that looks for the highest one anywhere in the grid.
    fn peak(&self, _cell: Self::Edge) -> Option<i32> {
        None
    }

    fn has_peak(&self) -> bool {
        self.peak(Zeroable::zeroed()).is_some()
    }

    /// The diagonals that have cells, if by the rule's definition not all do.
    fn band(&self) -> Option<Band> {
        None
    }

    /// What stands for a cell outside the band.
    fn wall(&self) -> Self::Edge {
        Zeroable::zeroed()
    }

    /// The same on a border, so many `steps` south or east of a `known` cell, or north or west if they are negative.
    fn stand_in(&self, _known: Self::Edge, _steps: isize) -> Self::Edge {
        self.wall()
    }

    #[inline]
    fn allows(&self, i: usize, j: usize) -> bool {
        self.band().is_none_or(|band| band.contains(i, j))
    }
}

/// A recurrence whose every cell can be written out. An alignment's cannot: fast paths hold its scores relative to a tile.
pub(crate) trait Tabulated: Recurrence {}

/// A recurrence that can serve many grids, each with its own band.
pub(crate) trait Banded: Recurrence {
    fn with_band(&self, band: Option<Band>) -> Self;

    /// Roughly what a cell costs, in additions.
    fn work(&self) -> usize;

    /// The state of the last cell that is a grid's answer.
    fn answer(&self) -> usize {
        0
    }
}

/// What cell `(i, j)` receives from its neighbours.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Around<E> {
    /// From `(i - 1, j - 1)`.
    pub north_west: E,
    /// From `(i - 1, j)`.
    pub north: E,
    /// From `(i, j - 1)`.
    pub west: E,
}

/// The neighbour from which a cell was reached, in the order that ties prefer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(crate) enum Step {
    NorthWest,
    West,
    North,
}

impl Step {
    pub const ALL: [Self; 3] = [Self::NorthWest, Self::West, Self::North];
}

impl<E> Around<E> {
    #[inline]
    pub(crate) fn at(&self, step: Step) -> &E {
        match step {
            Step::NorthWest => &self.north_west,
            Step::West => &self.west,
            Step::North => &self.north,
        }
    }
}

/// What a cell passes on. Either edge may serve the south-east neighbour.
#[derive(Clone, Copy)]
pub(crate) struct Cell<E> {
    pub south: E,
    pub east: E,
}

impl<E: Copy> Cell<E> {
    /// A cell that is one value.
    pub fn plain(value: E) -> Self {
        Self { south: value, east: value }
    }
}
