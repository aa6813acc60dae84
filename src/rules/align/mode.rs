//! The kinds of alignment.

use std::fmt;

/// Which ends of the sequences may stay unaligned at no cost.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Mode {
    /// None: both sequences are aligned whole (Needleman-Wunsch).
    Global,
    /// The best pair of substrings (Smith-Waterman). The score is at least 0.
    Local,
    /// Both ends of the target. The whole query is aligned, so the score can be negative.
    Infix,
    /// All four, but the alignment starts and ends at an end of one sequence. It may be empty, so the
    /// score is at least 0.
    Overlap,
}

impl fmt::Display for Mode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Global => "global",
            Self::Local => "local",
            Self::Infix => "infix",
            Self::Overlap => "overlap",
        })
    }
}

impl Mode {
    /// Whether an alignment must start at the query's first letter, and at the target's.
    pub(crate) fn anchors(self) -> (bool, bool) {
        match self {
            Self::Global => (true, true),
            Self::Infix => (true, false),
            Self::Local | Self::Overlap => (false, false),
        }
    }
}
