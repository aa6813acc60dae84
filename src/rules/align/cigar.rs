//! An alignment's columns, run-length encoded.

use std::fmt;

use serde::{Deserialize, Serialize};

/// What one column of an alignment holds. These four are all there will be, so a match needs no wildcard.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Operation {
    /// `=`: the same letter twice, whatever it scores. Case, and `U` for `T`, fold as the alphabet says.
    /// In DNA, also a code for two or three bases with a letter that shares one, unless a matrix lists the code.
    Equal,
    /// `X`: any other two letters.
    Unequal,
    /// `I`: a query letter alone.
    Insertion,
    /// `D`: a target letter alone.
    Deletion,
}

impl fmt::Display for Operation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Equal => "=",
            Self::Unequal => "X",
            Self::Insertion => "I",
            Self::Deletion => "D",
        })
    }
}

/// Consecutive columns with the same operation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Run {
    /// What each column holds.
    pub operation: Operation,
    /// The number of columns, at least 1.
    pub length: usize,
}

/// An alignment's columns along the target. It displays as in SAM, such as `3=2D9=`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Cigar {
    runs: Vec<Run>,
}

impl Cigar {
    /// The runs in order. Neighbours differ in their operation.
    pub fn runs(&self) -> &[Run] {
        &self.runs
    }

    /// The number of columns that hold `operation`.
    pub fn count(&self, operation: Operation) -> usize {
        self.runs.iter().filter(|run| run.operation == operation).map(|run| run.length).sum()
    }

    /// The number of columns, gaps included.
    pub fn columns(&self) -> usize {
        self.runs.iter().map(|run| run.length).sum()
    }

    /// Appends `length` columns, which may be none.
    pub(crate) fn push(&mut self, operation: Operation, length: usize) {
        match self.runs.last_mut() {
            Some(last) if last.operation == operation => last.length += length,
            _ if length > 0 => self.runs.push(Run { operation, length }),
            _ => {}
        }
    }

    /// Turns the columns round, since a traceback finds the last one first.
    pub(crate) fn reverse(&mut self) {
        self.runs.reverse();
    }
}

impl fmt::Display for Cigar {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.runs.iter().try_for_each(|run| write!(f, "{}{}", run.length, run.operation))
    }
}
