//! Named sets of options for DNA.

use crate::rules::align::{Gap, Mode};

/// Defaults for a [`Recipe`](crate::Recipe): a mode and scores, on both strands. An option that is given wins.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Preset {
    /// What users call it.
    pub name: &'static str,
    /// Which end gaps are free.
    pub mode: Mode,
    /// The score of two equal letters.
    pub matched: i32,
    /// The score of two unequal letters.
    pub mismatched: i32,
    /// The costs of short gaps and of long ones.
    pub gaps: [Gap; 2],
}

impl Preset {
    /// `short-reads`, `long-reads` and `assembly`, with the scores of minimap2's sr, map-ont and asm20.
    pub const ALL: &[Self] = &[
        Self::new("short-reads", Mode::Local, [2, -8], [12, 24]),
        Self::new("long-reads", Mode::Local, [2, -4], [4, 24]),
        Self::new("assembly", Mode::Infix, [1, -4], [6, 26]),
    ];

    const fn new(name: &'static str, mode: Mode, [matched, mismatched]: [i32; 2], open: [i32; 2]) -> Self {
        let gaps = [Gap { open: open[0], extend: 2 }, Gap { open: open[1], extend: 1 }];
        Self { name, mode, matched, mismatched, gaps }
    }
}
