//! What the caller's names stand for, and which samples of them a rule reads.

use super::tree::Variable;

/// The most names that can be bound. A kernel has room for this many numbers among its parameters.
pub(crate) const MOST_NAMES: usize = 32;
/// The most samples that a cell can read of the rows, and of the columns. A GPU holds them in registers.
pub(super) const MOST_SAMPLES: usize = 64;

#[derive(Clone, Copy, Debug)]
pub(crate) enum Meaning {
    /// A series along axis 0 or 1. Its `channels` are unknown while it is empty.
    Series {
        axis: usize,
        channels: Option<usize>,
    },
    Variable(Variable),
}

/// One channel of a series, so many time steps on from the cell's own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Sample {
    /// The place of its name.
    pub series: usize,
    pub channel: usize,
    pub offset: isize,
}

#[derive(Default)]
pub(crate) struct Names<'a> {
    pub bound: Vec<(&'a str, Meaning)>,
    /// What each `Variable::Rows` and each `Variable::Columns` stands for.
    pub samples: [Vec<Sample>; 2],
}

impl Names<'_> {
    /// `None` if that is one sample too many.
    pub(super) fn variable_for(&mut self, axis: usize, sample: Sample) -> Option<Variable> {
        let known = &mut self.samples[axis];
        let k = known.iter().position(|&other| other == sample).unwrap_or_else(|| {
            known.push(sample);
            known.len() - 1
        });
        (k < MOST_SAMPLES).then(|| [Variable::Rows, Variable::Columns][axis](k))
    }
}
