//! Sequences as the caller holds them, and windows into them.

use std::ops::Range;

/// Behind this trait, the engine is compiled once for all the types of sequences.
pub(crate) trait Records: Sync {
    fn count(&self) -> usize;
    fn letters(&self, index: usize) -> &[u8];

    /// Where they lie among the caller's records.
    fn window(&self, index: usize) -> Window {
        Window { record: index, letters: 0..self.letters(index).len() }
    }
}

impl<T: AsRef<[u8]> + Sync> Records for &[T] {
    fn count(&self) -> usize {
        self.len()
    }

    fn letters(&self, index: usize) -> &[u8] {
        self[index].as_ref()
    }
}

/// Some letters of one record.
#[derive(Clone)]
pub(crate) struct Window {
    pub record: usize,
    pub letters: Range<usize>,
}

/// Windows that stand in for records.
pub(super) struct Windows<'a> {
    pub records: &'a dyn Records,
    pub windows: &'a [Window],
}

impl Records for Windows<'_> {
    fn count(&self) -> usize {
        self.windows.len()
    }

    fn letters(&self, index: usize) -> &[u8] {
        let Window { record, letters } = &self.windows[index];
        &self.records.letters(*record)[letters.clone()]
    }

    fn window(&self, index: usize) -> Window {
        self.windows[index].clone()
    }
}

/// Some records in a row.
pub(super) struct Subset<'a>(pub &'a dyn Records, pub Range<usize>);

impl Records for Subset<'_> {
    fn count(&self) -> usize {
        self.1.len()
    }

    fn letters(&self, index: usize) -> &[u8] {
        self.0.letters(self.1.start + index)
    }

    fn window(&self, index: usize) -> Window {
        self.0.window(self.1.start + index)
    }
}
