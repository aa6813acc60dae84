//! One strand of one pair: sweeps it, finds where the alignment ends, and traces it back.

use std::cmp::{Reverse, min_by_key};

use super::legs::trace_in_legs;
use crate::error::Result;
use crate::grid::traceback::SweptGrid;
use crate::grid::{Band, Point, Rect, SaveMode};
use crate::rules::align::{Cigar, Gotoh, Mode, Traced};
use crate::runtime::SolveContext;

/// One strand's grid, swept.
pub(super) struct ScoredGrid<'a, const PIECES: usize> {
    context: &'a SolveContext<'a>,
    rule: &'a Gotoh<'a, PIECES>,
    /// `None` if a sequence is empty, so that the grid is all border.
    swept: Option<SweptGrid<'a, Gotoh<'a, PIECES>>>,
    pub score: i32,
    /// Where the alignment ends. A local one's end takes a search, which is left until it is wanted.
    end: Option<Point>,
}

impl<'a, const PIECES: usize> ScoredGrid<'a, PIECES> {
    pub fn sweep(
        context: &'a SolveContext<'_>,
        rule: &'a Gotoh<'a, PIECES>,
        band: Option<Band>,
        save: SaveMode,
    ) -> Result<Self> {
        let (rows, columns) = (rule.query.len(), rule.target.len());
        let (query_anchored, target_anchored) = rule.mode.anchors();
        // The whole query against nothing, which ends in column 0.
        let unpaired = (rule.skip_score(query_anchored, rows), (rows, 0));
        if rows == 0 || columns == 0 {
            let skipped = if target_anchored { columns } else { 0 };
            let score = unpaired.0 + rule.skip_score(target_anchored, skipped);
            return Ok(Self { context, rule, swept: None, score, end: Some((rows, skipped)) });
        }

        let swept = context.sweep(rule, &rule.grid(), band, rule.borders(), save)?;
        let saved = &swept.saved;
        let (score, end) = match rule.mode {
            Mode::Local => (saved.peak().unwrap_or(0), None),
            Mode::Global => (saved.last()?.best, Some((rows, columns))),
            Mode::Infix | Mode::Overlap => {
                let (first_row, right) =
                    if rule.mode == Mode::Overlap { saved.right()? } else { (0, Vec::new()) };
                let (first_column, bottom) = saved.bottom()?;
                let on_bottom = bottom.iter().zip(first_column + 1..).map(|(cell, j)| (cell.best, (rows, j)));
                let on_right = right.iter().zip(first_row + 1..).map(|(cell, i)| (cell.best, (i, columns)));
                let rank = |&(score, (i, j)): &(i32, Point)| (Reverse(score), j, i);
                let (score, end) = on_bottom.chain(on_right).fold(unpaired, |a, b| min_by_key(a, b, rank));
                (score, Some(end))
            }
        };
        Ok(Self { context, rule, swept: Some(swept), score, end })
    }

    pub fn trace(&self) -> Result<Traced> {
        let end = match (self.end, &self.swept) {
            (Some(end), _) => end,
            (None, Some(swept)) if self.score > 0 => swept.locate_peak()?.expect("some cell holds the peak"),
            (None, _) => (0, 0),
        };
        let (start, reversed) = match &self.swept {
            Some(swept) => {
                let along_the_path = Rect::whole(end.0, swept.saved.spacing());
                trace_in_legs(swept, end, self.score, self.context.is_long(self.rule, &along_the_path))?
            }
            None => (end, Cigar::default()),
        };
        Ok(Traced::new(self.rule.mode, self.score, start, end, reversed))
    }
}
