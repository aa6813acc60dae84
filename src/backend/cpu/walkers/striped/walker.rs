//! Takes a strip across its tiles, column by column.

use std::mem::replace;
use std::ops::Range;

use fearless_simd::{Simd, SimdBase};

use super::descent::{Descent, Gaps, Row};
use super::frame::Frame;
use super::profiles::Profiles;
use super::table::StripedTable;
use crate::backend::cpu::level::Lane;
use crate::backend::cpu::schedule::strips::{Tile, TileWalker};
use crate::grid::TraceTable;
use crate::rules::align::{Gap, Gotoh, LaneScope, Scores, Scoring};

pub(crate) const TILE_WIDTH: usize = 256;

/// Whether lanes of `L` hold all that a tile of so many `rows` computes.
pub(crate) fn holds_strip<L: Lane + Into<i32>>(scoring: &Scoring, rows: usize) -> bool {
    let ahead = rows + TILE_WIDTH;
    // A scan tilts each piece by its own extension cost.
    let tilt = ahead as i64 * i64::from(scoring.gaps().upper_bound().extend);
    scoring
        .fits_lanes(LaneScope::Tile { ahead, behind: 0, is_tilted: false }, !L::LOWEST.into(), tilt)
        .is_some()
}

/// Rows that a descent takes without a pause.
struct Block<V> {
    rows: Range<usize>,
    /// With two pieces, the long one's F from the lane's earlier blocks, in the column last computed.
    insertion: V,
}

pub(crate) struct Striped<'a, S: Simd, L: Lane, const PIECES: usize> {
    simd: S,
    rule: &'a Gotoh<'a, PIECES>,
    height: usize,
    /// In the frame of the next tile. Rows past the strip's height pair with nothing, and affect no real row.
    column: Vec<Row<L::Vector<S>, PIECES>>,
    /// One of them ends with the strip's last row.
    blocks: Vec<Block<L::Vector<S>>>,
    frame: Frame<PIECES>,
    /// For a local alignment, what the tilt adds to vector `r` in column `j`, at `r + j`. The left border is column 0.
    tilts: Vec<L::Vector<S>>,
    profiles: Profiles<S, L>,
    /// The highest peak that this walker has seen.
    record: i32,
    /// Every H of the strip, if a traceback wants them.
    kept: Option<StripedTable<S, L, PIECES>>,
}

impl<'a, S: Simd, L: Lane + Into<i32>, const PIECES: usize> Striped<'a, S, L, PIECES> {
    const LANES: usize = L::Vector::<S>::LEN;

    pub fn new(simd: S, rule: &'a Gotoh<'a, PIECES>, kept_width: Option<usize>) -> Self {
        let frame = Frame { pieces: rule.pieces, ground: 0 };
        Self {
            simd,
            rule,
            height: 0,
            column: Vec::new(),
            blocks: Vec::new(),
            frame,
            tilts: Vec::new(),
            profiles: Profiles::new(),
            record: i32::MIN,
            kept: kept_width.map(|width| StripedTable::new(rule.pieces, width)),
        }
    }

    /// No two rows of a block are so far apart that the long piece is the cheaper between them.
    fn cut_into_blocks(&mut self) {
        let (depth, pieces) = (self.column.len(), self.frame.pieces);
        let longest_short_gap = (pieces[PIECES - 1].open - pieces[0].open).checked_div(self.frame.decay(0));
        let tallest = longest_short_gap.map_or(depth, |letters| letters as usize + 1);
        let (pause, insertion) = ((self.height - 1) % depth + 1, L::Vector::splat(self.simd, L::LOWEST));
        self.blocks.clear();
        for Range { start, end } in [0..pause, pause..depth] {
            let block = |first: usize| Block { rows: first..end.min(first + tallest), insertion };
            self.blocks.extend((start..end).step_by(tallest).map(block));
        }
    }

    /// The frame of the tile whose corner is `corner`.
    fn frame_at(&self, corner: Scores<PIECES>) -> Frame<PIECES> {
        let Gap { open, extend } = self.rule.scoring.gaps().upper_bound();
        let fall = 2 * open + extend * (self.column.len() * Self::LANES + TILE_WIDTH) as i32;
        let ground =
            if self.rule.is_local() { (corner.best - fall).max(0) } else { corner.best.wrapping_sub(fall) };
        Frame { ground, ..self.frame }
    }

    /// Makes [`Self::tilts`] reach across a tile of `width` columns.
    #[inline(always)]
    fn extend_tilts(&mut self, width: usize) {
        let (depth, extend) = (self.column.len(), self.frame.tilt());
        let mut first = L::Vector::splat(self.simd, L::zeroed());
        for (lane, tilt) in first.as_mut_slice().iter_mut().enumerate() {
            *tilt = L::of(extend * (lane * depth + 1) as i32);
        }
        for distance in self.tilts.len()..depth + width {
            self.tilts.push(first + L::of(extend * distance as i32));
        }
    }

    /// Whether a local tile could reach the floor of 0, and the highest H on its borders. The floor and the peak both
    /// cost instructions, and in related sequences most tiles need one at most.
    #[inline(always)]
    fn survey(&mut self, corner: Scores<PIECES>, span: &[Scores<PIECES>]) -> (bool, Option<i32>) {
        let ground = self.frame.ground;
        self.extend_tilts(span.len());
        let [mut lowest, mut highest] = [self.column[0].best - self.tilts[0]; 2];
        for (row, &tilt) in self.column.iter().zip(&self.tilts) {
            (lowest, highest) = (lowest.min(row.best - tilt), highest.max(row.best - tilt));
        }
        let lowest = ground + lowest.reduce_min().into();
        let highest = ground + highest.reduce_max().into();
        let highest = span.iter().fold(highest.max(corner.best), |highest, top| highest.max(top.best));
        (i64::from(lowest) < self.rule.scoring.gaps().cost(span.len()), Some(highest.max(0)))
    }

    /// Computes a column for each of `letters`, replacing `span` by the last row. With `FLOOR`, no cell falls below the
    /// ground. With `KEEP`, every H is kept. Given the `highest_border`, it returns the peak if that may equal the record.
    // Unoptimised, inlined code shares no stack slots, and its copies would overflow a thread's stack.
    #[cfg_attr(not(unoptimised), inline(always))]
    fn walk_columns<const FLOOR: bool, const KEEP: bool>(
        &mut self,
        letters: &[u8],
        corner: Scores<PIECES>,
        span: &mut [Scores<PIECES>],
        highest_border: Option<i32>,
    ) -> Option<i32> {
        let (simd, frame, depth) = (self.simd, self.frame, self.column.len());
        let (last_lane, last_row) = ((self.height - 1) / depth, (self.height - 1) % depth);
        let next_frame = self.frame_at(span[span.len() - 1]);
        let mut edges = [(L::zeroed(), [L::zeroed(); PIECES]); TILE_WIDTH];
        for (j, (edge, &scores)) in edges.iter_mut().zip(&*span).enumerate() {
            *edge = frame.enter(scores, j + 1);
        }
        let from_above = frame.deletions_from_above(&edges[..span.len()]);

        let (gaps, nothing) =
            (Gaps::<S, L, PIECES>::new(simd, frame, depth), L::Vector::splat(simd, L::LOWEST));
        let mut descent = Descent {
            gaps,
            carry: nothing,
            north_west: nothing,
            insertions: [nothing; PIECES],
            peak: nothing,
        };
        let (mut north_west, _) = frame.enter::<L>(corner, 0);
        let (record, gain) = (self.record, self.rule.scoring.best_pair().max(1));
        // A column gains one pair at most, so after one with no H above `highest`, so many cannot equal the record.
        let short_of_record = |highest: i32| ((record.saturating_sub(highest).max(1) - 1) / gain) as usize;
        let first_watched =
            highest_border.map_or(usize::MAX, |highest| if KEEP { 0 } else { short_of_record(highest) });
        let mut next_watched = first_watched;
        let (column, blocks) = (&mut self.column[..], &mut self.blocks[..]);
        for (j, (&letter, edge)) in letters.iter().zip(&mut edges).enumerate() {
            let (north, insertions) = *edge;
            descent.north_west = descent
                .completed(column[depth - 1].best, descent.insertions)
                .shift_elements_right::<1>(north_west);
            (descent.insertions, north_west) = ([nothing; PIECES], north);
            let pairs = self.profiles.of(letter, depth);
            let is_watched = j >= next_watched;
            // A tile that reads no ground needs only something of the right length.
            let grounds = if FLOOR || is_watched { &self.tilts[j + 1..][..depth] } else { pairs };

            let mut last_insertions = descent.insertions;
            for Block { rows, insertion } in &mut *blocks {
                if PIECES > 1 {
                    descent.carry = descent.carry.max(replace(insertion, descent.insertions[PIECES - 1]));
                }
                let (cells, pairs, grounds) =
                    (&mut column[rows.clone()], &pairs[rows.start..], &grounds[rows.start..]);
                match is_watched {
                    true => descent.descend::<FLOOR, true>(cells, pairs, grounds),
                    false => descent.descend::<FLOOR, false>(cells, pairs, grounds),
                }
                if rows.end == last_row + 1 {
                    last_insertions = descent.insertions;
                }
            }
            if let Some(highest) = highest_border.filter(|&highest| is_watched && !KEEP && highest < record) {
                let peak = frame.ground + descent.peak.reduce_max().into();
                next_watched = j + 1 + short_of_record(highest.max(peak));
            }

            for piece in 0..PIECES {
                let carry = gaps.scan(piece, descent.insertions[piece], insertions[piece]);
                edge.1[piece] =
                    last_insertions[piece].max(gaps.decayed_by(piece, carry, last_row + 1))[last_lane];
                if Gaps::<S, L, PIECES>::decays(piece) {
                    gaps.apply(piece, carry, column);
                } else {
                    descent.carry = carry;
                }
            }
            edge.0 = descent.completed(column[last_row].best, last_insertions)[last_lane];

            if KEEP && let Some(kept) = &mut self.kept {
                let cells = kept.add_column(frame.ground, j + 1, descent.peak);
                for Block { rows, insertion } in &*blocks {
                    let carry = descent.carry.max(*insertion);
                    for (cell, row) in cells[rows.start..].iter_mut().zip(&column[rows.clone()]) {
                        *cell = row.best.max(carry);
                    }
                }
            }
        }

        for (j, (scores, &edge)) in span.iter_mut().zip(&edges).enumerate() {
            *scores = frame.leave(edge, self.height + j + 1);
        }
        gaps.open_deletions_from_insertions(column, from_above);
        let shift = L::of(next_frame.ground.wrapping_sub(frame.zero_at(span.len())));
        for Block { rows, insertion } in blocks {
            let carry = descent.carry.max(replace(insertion, nothing));
            for row in &mut column[rows.clone()] {
                row.best = row.best.max(carry) - shift;
                for deletion in &mut row.deletions {
                    *deletion -= shift;
                }
            }
        }
        self.frame = next_frame;
        (first_watched < span.len()).then_some(frame.ground.wrapping_add(descent.peak.reduce_max().into()))
    }
}

impl<S: Simd, L: Lane + Into<i32>, const PIECES: usize> TileWalker<Scores<PIECES>>
    for Striped<'_, S, L, PIECES>
{
    fn begin(&mut self, rows: Range<usize>, corner: Scores<PIECES>, left: &[Scores<PIECES>]) {
        let depth = rows.len().div_ceil(Self::LANES);
        let ground = L::Vector::splat(self.simd, L::zeroed());
        self.height = rows.len();
        self.tilts.clear();
        self.column.clear();
        self.column.resize(depth, Row { best: ground, deletions: [ground; PIECES] });
        self.cut_into_blocks();
        self.frame = self.frame_at(corner);
        for (lane, left) in left.chunks(depth).enumerate() {
            for (r, (row, &scores)) in self.column.iter_mut().zip(left).enumerate() {
                let (best, deletions) = self.frame.enter(scores, lane * depth + r + 1);
                row.best[lane] = best;
                row.deletions.iter_mut().zip(deletions).for_each(|(lanes, deletion)| lanes[lane] = deletion);
            }
        }
        if let Some(kept) = &mut self.kept {
            kept.begin(self.simd, rows.clone(), corner, left);
        }
        self.profiles.begin(&self.rule.query[rows], self.rule.scoring);
    }

    fn walk(&mut self, Tile { rect, corner, span, .. }: Tile<'_, Scores<PIECES>>) -> Option<i32> {
        if let Some(kept) = &mut self.kept {
            kept.add_top(rect.columns.clone(), span);
        }
        let (letters, keeps) = (&self.rule.target[rect.columns], self.kept.is_some());
        self.profiles.prepare(self.simd, letters, self.rule.scoring);
        let peak = self.simd.vectorize(
            #[inline(always)]
            || match if self.rule.is_local() { self.survey(corner, span) } else { (false, None) } {
                (_, None) if keeps => self.walk_columns::<false, true>(letters, corner, span, None),
                (_, highest) if keeps => self.walk_columns::<true, true>(letters, corner, span, highest),
                (false, highest) => self.walk_columns::<false, false>(letters, corner, span, highest),
                (true, highest) => self.walk_columns::<true, false>(letters, corner, span, highest),
            },
        );
        self.record = self.record.max(peak?);
        peak
    }

    fn right(&self, border: &mut [Scores<PIECES>]) {
        let depth = self.column.len();
        for (lane, border) in border.chunks_mut(depth).enumerate() {
            for (r, (scores, row)) in border.iter_mut().zip(&self.column).enumerate() {
                let deletions = row.deletions.each_ref().map(|lanes| lanes[lane]);
                *scores = self.frame.leave((row.best[lane], deletions), lane * depth + r + 1);
            }
        }
    }

    fn into_kept(self: Box<Self>) -> Option<Box<dyn TraceTable<Scores<PIECES>>>> {
        Some(Box::new(self.kept?))
    }
}
