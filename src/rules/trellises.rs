//! A batch of trellises: their arrays, and each item's grid.

use ndarray::Ix3;

use super::trellis::Moves;
use crate::grid::{GpuStream, Input, Rect, Window};

#[derive(Clone, Copy, Debug)]
pub(crate) enum Scores<'a, T> {
    /// Items by rows by columns.
    Matrices(Input<'a, T, Ix3>),
    /// The squared distances between two series, each items by time steps by channels.
    Series([Input<'a, T, Ix3>; 2]),
    /// Items by frames by classes, and items by tokens.
    Tokens { log_probs: Input<'a, T, Ix3>, targets: Input<'a, i64>, blank: usize },
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Trellises<'a, T> {
    pub moves: Moves,
    pub scores: Scores<'a, T>,
    /// A score is an input times this, and a value is the last score over it.
    pub factor: f64,
    /// For each item, its rows and columns, or its frames and tokens.
    pub lengths: Option<Input<'a, i64>>,
    pub window: Option<Window>,
}

impl<T> Trellises<'_, T> {
    pub fn gradient_shape(&self) -> (usize, usize, usize) {
        match &self.scores {
            Scores::Matrices(array) | Scores::Tokens { log_probs: array, .. } => array.dim(),
            Scores::Series([x, y]) => (x.dim().0, x.dim().1, y.dim().1),
        }
    }

    pub fn count(&self) -> usize {
        self.gradient_shape().0
    }

    /// The grid of an item that has no padding.
    pub fn largest(&self) -> Rect {
        let (_, rows, columns) = self.gradient_shape();
        match &self.scores {
            Scores::Tokens { targets, .. } => Rect::whole(targets.ncols() + 1, rows + 1),
            _ => Rect::whole(rows, columns),
        }
    }

    /// `None` if the item's lengths, which are on the host, are out of range.
    pub fn grid(&self, item: usize) -> Option<Rect> {
        let (largest, has_tokens) = (self.largest(), usize::from(self.moves.has_tokens()));
        let Some(lengths) = self.lengths else { return Some(largest) };
        let side = |axis: usize, most: usize| {
            let length = usize::try_from(lengths.host()[[item, axis ^ has_tokens]]).ok()? + has_tokens;
            (1..=most).contains(&length).then_some(length)
        };
        Some(Rect::whole(side(0, largest.height())?, side(1, largest.width())?))
    }

    /// Of its arrays.
    pub fn streams(&self) -> Vec<Option<GpuStream>> {
        let mut streams = match &self.scores {
            Scores::Matrices(matrices) => vec![matrices.stream()],
            Scores::Series([x, y]) => vec![x.stream(), y.stream()],
            Scores::Tokens { log_probs, targets, .. } => vec![log_probs.stream(), targets.stream()],
        };
        streams.extend(self.lengths.as_ref().map(Input::stream));
        streams
    }
}
