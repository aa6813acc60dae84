//! The walker for alignment: a strip's column lies striped over the lanes, and moves east.
//!
//! Lane `l` owns the `depth` rows from `l * depth` on, and vector `r` holds row `r` of every lane (Farrar, 2007).
//! All lanes are in one column, so its pair scores are one run of vectors, whatever the matrix.
//!
//! Within a tile, a lane holds `score - ground + extend * (i + j)`, with `i` and `j` counted from the tile's
//! corner. The *ground* is a score below all of the tile's, and keeps lanes narrow however high scores climb. The
//! *tilt* pays for every gap letter in advance, which leaves
//!
//! ```text
//! E[i, j] = max(E[i, j-1], H[i, j-1] - open)
//! F[i, j] = max(F[i-1, j], H[i-1, j] - open)
//! H[i, j] = max(H[i-1, j-1] + pair(i, j) + 2 * extend, E[i, j], F[i, j])
//! ```
//!
//! So F is a running maximum. Each lane first runs it over its own rows. A scan then gives each lane its *carry*,
//! the F from the rows above it, which is applied as the next column reads this one. No step depends on the data.
//!
//! A gap that runs south and then east costs as much as one that runs east and then south. So H is exact even if E
//! never opens from F, and then one subtraction serves both. E is made exact once, in a tile's last column.
//!
//! With two pieces, the tilt is the long one's extension cost, and the long piece is the one above. The short piece's
//! E and F also *decay* at each step, by what the tilt leaves unpaid. So its carry soon falls behind, and is applied
//! at once to the few rows that it can reach. The long piece in turn wins no short gap. So within a *block* of a few
//! rows H does without its F, which joins the carry between blocks. That spares a maximum in each row.

use std::array::from_fn;
use std::mem::replace;
use std::ops::Range;

use fearless_simd::{Simd, SimdBase};

use super::profiles::Profiles;
use super::striped_table::StripedTable;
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

/// One row of every lane, in the column last computed.
#[derive(Clone, Copy)]
struct Row<V, const PIECES: usize> {
    best: V,
    /// Each piece's E, as the next column sees it.
    deletions: [V; PIECES],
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

    /// Whether a local tile could reach the floor of 0, and whether it could equal the record. Both cost
    /// instructions, and in related sequences most tiles need one at most.
    #[inline(always)]
    fn local_needs(&mut self, corner: Scores<PIECES>, span: &[Scores<PIECES>]) -> (bool, bool) {
        let ground = self.frame.ground;
        self.extend_tilts(span.len());
        let [mut lowest, mut highest] = [self.column[0].best - self.tilts[0]; 2];
        for (row, &tilt) in self.column.iter().zip(&self.tilts) {
            (lowest, highest) = (lowest.min(row.best - tilt), highest.max(row.best - tilt));
        }
        let lowest = ground + lowest.reduce_min().into();
        let highest = ground + highest.reduce_max().into();
        let highest = span.iter().fold(highest.max(corner.best), |highest, top| highest.max(top.best));
        let fall = self.rule.scoring.gaps().cost(span.len());
        let rise = span.len() as i32 * self.rule.scoring.best_pair().max(0);
        (i64::from(lowest) < fall, highest.saturating_add(rise) >= self.record)
    }

    /// Computes a column for each of `letters`, replacing `span` by the last row. With `FLOOR`, no cell falls
    /// below the ground. With `PEAK`, the highest cell is returned. With `KEEP`, every H is kept.
    // Unoptimised, inlined code shares no stack slots, and its copies would overflow a thread's stack.
    #[cfg_attr(not(unoptimised), inline(always))]
    fn walk_columns<const FLOOR: bool, const PEAK: bool, const KEEP: bool>(
        &mut self,
        letters: &[u8],
        corner: Scores<PIECES>,
        span: &mut [Scores<PIECES>],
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
        let (column, blocks) = (&mut self.column[..], &mut self.blocks[..]);
        for (j, (&letter, edge)) in letters.iter().zip(&mut edges).enumerate() {
            let (north, insertions) = *edge;
            descent.north_west = descent
                .completed(column[depth - 1].best, descent.insertions)
                .shift_elements_right::<1>(north_west);
            (descent.insertions, north_west) = ([nothing; PIECES], north);
            let pairs = self.profiles.of(letter, depth);
            // A tile that reads no ground needs only something of the right length.
            let grounds = if FLOOR || PEAK { &self.tilts[j + 1..][..depth] } else { pairs };

            let mut last_insertions = descent.insertions;
            for Block { rows, insertion } in &mut *blocks {
                if PIECES > 1 {
                    descent.carry = descent.carry.max(replace(insertion, descent.insertions[PIECES - 1]));
                }
                descent.descend::<FLOOR, PEAK>(
                    &mut column[rows.clone()],
                    &pairs[rows.start..],
                    &grounds[rows.start..],
                );
                if rows.end == last_row + 1 {
                    last_insertions = descent.insertions;
                }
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
        PEAK.then_some(frame.ground.wrapping_add(descent.peak.reduce_max().into()))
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
            || match if self.rule.is_local() { self.local_needs(corner, span) } else { (false, false) } {
                (false, false) if keeps => self.walk_columns::<false, false, true>(letters, corner, span),
                _ if keeps => self.walk_columns::<true, true, true>(letters, corner, span),
                (false, false) => self.walk_columns::<false, false, false>(letters, corner, span),
                (false, true) => self.walk_columns::<false, true, false>(letters, corner, span),
                (true, false) => self.walk_columns::<true, false, false>(letters, corner, span),
                (true, true) => self.walk_columns::<true, true, false>(letters, corner, span),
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

/// The registers of one pass down a column.
struct Descent<S: Simd, L: Lane, const PIECES: usize> {
    gaps: Gaps<S, L, PIECES>,
    /// The last piece's F that the lanes above pass to each lane, in the column to the west.
    carry: L::Vector<S>,
    north_west: L::Vector<S>,
    /// Each piece's F that the lane's own rows pass on.
    insertions: [L::Vector<S>; PIECES],
    peak: L::Vector<S>,
}

impl<S: Simd, L: Lane, const PIECES: usize> Descent<S, L, PIECES> {
    /// A row's true H once the carry is known, from what the descent left there and the `insertions` that it passed on.
    #[inline(always)]
    fn completed(&self, best: L::Vector<S>, insertions: [L::Vector<S>; PIECES]) -> L::Vector<S> {
        (if PIECES > 1 { best.max(insertions[PIECES - 1]) } else { best }).max(self.carry)
    }

    #[inline(always)]
    fn descend<const FLOOR: bool, const PEAK: bool>(
        &mut self,
        rows: &mut [Row<L::Vector<S>, PIECES>],
        pairs: &[L::Vector<S>],
        grounds: &[L::Vector<S>],
    ) {
        for ((row, &pair), &ground) in rows.iter_mut().zip(pairs).zip(grounds) {
            let (west, mut deletions) = (row.best.max(self.carry), row.deletions);
            let mut best = self.north_west + pair;
            for &deletion in &deletions {
                best = best.max(deletion);
            }
            if FLOOR {
                best = best.max(ground);
            }
            if PEAK {
                self.peak = self.peak.max(best - ground);
            }
            // F gains nothing by opening from any F, so a row waits for the last only to extend it.
            let before_insertions = best;
            for (piece, deletion) in deletions.iter_mut().enumerate() {
                let opened = before_insertions - self.gaps.opens[piece];
                let insertion = self.insertions[piece].max(opened);
                if piece == 0 {
                    best = best.max(insertion);
                }
                self.insertions[piece] = self.gaps.decayed(piece, insertion);
                *deletion = self.gaps.decayed(piece, (*deletion).max(opened));
            }
            *row = Row { best, deletions };
            self.north_west = west;
        }
    }
}

/// The gap costs in lanes.
#[derive(Clone, Copy)]
struct Gaps<S: Simd, L: Lane, const PIECES: usize> {
    simd: S,
    opens: [L::Vector<S>; PIECES],
    /// The short piece's, in one step.
    decay: i32,
    /// Its decay from the first lane to each.
    lane_decays: L::Vector<S>,
    /// The steps after which even a new long gap has overtaken it.
    reach: usize,
    depth: usize,
}

impl<S: Simd, L: Lane, const PIECES: usize> Gaps<S, L, PIECES> {
    #[inline(always)]
    fn new(simd: S, frame: Frame<PIECES>, depth: usize) -> Self {
        let (zero, decay) = (L::Vector::splat(simd, L::zeroed()), frame.decay(0));
        let (mut opens, mut lane_decays) = ([zero; PIECES], zero);
        for (open, piece) in opens.iter_mut().zip(frame.pieces) {
            *open = L::Vector::splat(simd, L::of(piece.open));
        }
        for (lane, lane_decay) in lane_decays.as_mut_slice().iter_mut().enumerate() {
            *lane_decay = L::of(decay * (lane * depth) as i32);
        }
        let reach = frame.pieces[PIECES - 1].open.checked_div(decay).unwrap_or(0) as usize;
        Self { simd, opens, decay, lane_decays, reach, depth }
    }

    #[inline(always)]
    fn decays(piece: usize) -> bool {
        piece + 1 < PIECES
    }

    /// A piece's E or F, one step on.
    #[inline(always)]
    fn decayed(&self, piece: usize, gap: L::Vector<S>) -> L::Vector<S> {
        self.decayed_by(piece, gap, 1)
    }

    #[inline(always)]
    fn decayed_by(&self, piece: usize, gap: L::Vector<S>, steps: usize) -> L::Vector<S> {
        if Self::decays(piece) {
            gap - L::Vector::splat(self.simd, L::of(self.decay * steps as i32))
        } else {
            gap
        }
    }

    /// Each lane's carry, from the F that each lane's `own` rows pass on, and the F that comes `from_above` them all.
    #[inline(always)]
    fn scan(&self, piece: usize, own: L::Vector<S>, from_above: L) -> L::Vector<S> {
        let from_neighbour = own.shift_elements_right::<1>(from_above);
        if !Self::decays(piece) {
            running_max::<S, L>(from_neighbour)
        } else if self.reach > self.depth {
            running_max::<S, L>(from_neighbour + self.lane_decays) - self.lane_decays
        } else {
            from_neighbour
        }
    }

    /// Raises H to a `carry` that decays.
    #[inline(always)]
    fn apply(&self, piece: usize, mut carry: L::Vector<S>, column: &mut [Row<L::Vector<S>, PIECES>]) {
        for row in column.iter_mut().take(self.reach) {
            row.best = row.best.max(carry);
            carry = self.decayed(piece, carry);
        }
    }

    /// Makes E exact at the end of a tile. An insertion and then a deletion lead to a row for the same cost as that
    /// deletion in a row above, and then the insertion. Or else the insertion came into the tile `from_above`.
    #[inline(always)]
    fn open_deletions_from_insertions(
        &self,
        column: &mut [Row<L::Vector<S>, PIECES>],
        from_above: [[L; PIECES]; PIECES],
    ) {
        for (east, from_above) in from_above.into_iter().enumerate() {
            for (south, from_above) in from_above.into_iter().enumerate() {
                let mut own = L::Vector::splat(self.simd, L::LOWEST);
                for row in &*column {
                    own = self.decayed(south, own.max(row.deletions[east] - self.opens[south]));
                }
                let mut offered = self.scan(south, own, from_above);
                for row in &mut *column {
                    row.deletions[east] = row.deletions[east].max(offered);
                    offered = self.decayed(south, offered.max(row.deletions[east] - self.opens[south]));
                }
            }
        }
    }
}

/// Each lane's maximum with all the lanes before it.
#[cfg_attr(not(unoptimised), inline(always))]
fn running_max<S: Simd, L: Lane>(mut lanes: L::Vector<S>) -> L::Vector<S> {
    macro_rules! reach_back {
        ($($distance:literal)*) => {$(
            if const { $distance < L::Vector::<S>::LEN } {
                lanes = lanes.max(lanes.shift_elements_right::<$distance>(L::LOWEST));
            }
        )*};
    }
    reach_back!(1 2 4 8 16);
    lanes
}

/// Converts between scores and one tile's lanes. A ground may wrap around; its distance to a score never does.
#[derive(Clone, Copy)]
struct Frame<const PIECES: usize> {
    pieces: [Gap; PIECES],
    ground: i32,
}

/// H, and each piece's gap as the next cell sees it, be it extended or newly opened.
type Edge<L, const PIECES: usize> = (L, [L; PIECES]);

impl<const PIECES: usize> Frame<PIECES> {
    #[inline(always)]
    fn tilt(self) -> i32 {
        self.pieces[PIECES - 1].extend
    }

    #[inline(always)]
    fn decay(self, piece: usize) -> i32 {
        self.pieces[piece].extend - self.tilt()
    }

    /// The score that is 0 in a lane, `distance` rows and columns from the corner.
    #[inline(always)]
    fn zero_at(self, distance: usize) -> i32 {
        self.ground.wrapping_sub(self.tilt() * distance as i32)
    }

    #[inline(always)]
    fn enter<L: Lane>(self, Scores { best, gaps }: Scores<PIECES>, distance: usize) -> Edge<L, PIECES> {
        let zero = self.zero_at(distance);
        let gap = |piece: usize| gaps[piece].max(best - self.pieces[piece].open) - self.decay(piece);
        (L::of(best.wrapping_sub(zero)), from_fn(|piece| L::of(gap(piece).wrapping_sub(zero))))
    }

    #[inline(always)]
    fn leave<L: Lane + Into<i32>>(self, (best, gaps): Edge<L, PIECES>, distance: usize) -> Scores<PIECES> {
        let zero = self.zero_at(distance);
        let gaps = from_fn(|piece| zero.wrapping_add(gaps[piece].into() + self.decay(piece)));
        Scores { best: zero.wrapping_add(best.into()), gaps }
    }

    /// The highest E that the first row passes east of a tile, if it opens from an F of the `top` border. By the
    /// deletion's piece, and then by the insertion's.
    #[inline(always)]
    fn deletions_from_above<L: Lane + Into<i32>>(self, top: &[Edge<L, PIECES>]) -> [[L; PIECES]; PIECES] {
        let highest = |east: usize, south: usize| {
            let extend = |deletion: i32, (_, gaps): &Edge<L, PIECES>| {
                deletion.max(gaps[south].into()) - self.decay(east)
            };
            L::of(top.iter().fold(i32::MIN, extend) - self.pieces[east].open)
        };
        from_fn(|east| from_fn(|south| highest(east, south)))
    }
}
