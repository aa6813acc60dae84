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

use std::ops::Range;

use fearless_simd::{Simd, SimdBase};

use super::profiles::Profiles;
use crate::backend::cpu::level::Lane;
use crate::backend::cpu::schedule::strips::{Tile, TileWalker};
use crate::rules::align::{Affine, Gap, LaneScope, Scores, Scoring};

pub(crate) const TILE_WIDTH: usize = 256;

/// Whether lanes of `L` hold all that a tile of so many `rows` computes.
pub(crate) fn holds_strip<L: Lane + Into<i32>>(scoring: &Scoring, rows: usize) -> bool {
    let ahead = rows + TILE_WIDTH;
    let tilt = ahead as i64 * i64::from(scoring.gap_costs().extend);
    scoring.fits_lanes(LaneScope::Tile { ahead, behind: 0 }, !L::LOWEST.into(), tilt).is_some()
}

/// One row of every lane, in the column last computed.
#[derive(Clone, Copy)]
struct Row<V> {
    best: V,
    /// The E that the next column sees.
    deletion: V,
}

pub(crate) struct Striped<'a, S: Simd, L: Lane> {
    simd: S,
    rule: &'a Affine<'a>,
    height: usize,
    /// In the frame of the next tile. Rows past the strip's height pair with nothing, and affect no real row.
    column: Vec<Row<L::Vector<S>>>,
    frame: Frame,
    /// For a local alignment, what the tilt adds to vector `r` in column `j`, at `r + j`. The left border is column 0.
    tilts: Vec<L::Vector<S>>,
    profiles: Profiles<S, L>,
    /// The highest peak that this walker has seen.
    record: i32,
}

impl<'a, S: Simd, L: Lane + Into<i32>> Striped<'a, S, L> {
    const LANES: usize = L::Vector::<S>::LEN;

    pub fn new(simd: S, rule: &'a Affine<'a>) -> Self {
        let frame = Frame { gap: rule.scoring.gap_costs(), ground: 0 };
        Self {
            simd,
            rule,
            height: 0,
            column: Vec::new(),
            frame,
            tilts: Vec::new(),
            profiles: Profiles::new(),
            record: i32::MIN,
        }
    }

    /// The frame of the tile whose corner is `corner`.
    fn frame_at(&self, corner: Scores) -> Frame {
        let Gap { open, extend } = self.frame.gap;
        let fall = 2 * open + extend * (self.column.len() * Self::LANES + TILE_WIDTH) as i32;
        let ground =
            if self.rule.is_local() { (corner.best - fall).max(0) } else { corner.best.wrapping_sub(fall) };
        Frame { ground, ..self.frame }
    }

    /// Makes [`Self::tilts`] reach across a tile of `width` columns.
    #[inline(always)]
    fn extend_tilts(&mut self, width: usize) {
        let (depth, extend) = (self.column.len(), self.frame.gap.extend);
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
    fn local_needs(&mut self, corner: Scores, span: &[Scores]) -> (bool, bool) {
        let Frame { gap: Gap { open, extend }, ground } = self.frame;
        self.extend_tilts(span.len());
        let [mut lowest, mut highest] = [self.column[0].best - self.tilts[0]; 2];
        for (row, &tilt) in self.column.iter().zip(&self.tilts) {
            (lowest, highest) = (lowest.min(row.best - tilt), highest.max(row.best - tilt));
        }
        let lowest = ground + lowest.reduce_min().into();
        let highest = ground + highest.reduce_max().into();
        let highest = span.iter().fold(highest.max(corner.best), |highest, top| highest.max(top.best));
        let width = span.len() as i32;
        let rise = width * self.rule.scoring.best_pair().max(0);
        (lowest < open + width * extend, highest.saturating_add(rise) >= self.record)
    }

    /// Computes a column for each of `letters`, replacing `span` by the last row. With `FLOOR`, no cell falls
    /// below the ground. With `PEAK`, the highest cell is returned.
    // Unoptimised, inlined code shares no stack slots, and its four copies would overflow a thread's stack.
    #[cfg_attr(not(unoptimised), inline(always))]
    fn walk_columns<const FLOOR: bool, const PEAK: bool>(
        &mut self,
        letters: &[u8],
        corner: Scores,
        span: &mut [Scores],
    ) -> Option<i32> {
        let (simd, frame, depth) = (self.simd, self.frame, self.column.len());
        let (last_lane, last_row) = ((self.height - 1) / depth, (self.height - 1) % depth);
        let next_frame = self.frame_at(span[span.len() - 1]);
        let mut edges = [(L::zeroed(), L::zeroed()); TILE_WIDTH];
        for (j, (edge, &scores)) in edges.iter_mut().zip(&*span).enumerate() {
            *edge = frame.enter(scores, j + 1);
        }

        let highest_from_above =
            edges[..span.len()].iter().fold(i32::MIN, |most, edge| most.max(edge.1.into()));

        let nothing = L::Vector::splat(simd, L::LOWEST);
        let mut descent = Descent {
            open: L::Vector::splat(simd, L::of(frame.gap.open)),
            carry: nothing,
            north_west: nothing,
            insertion: nothing,
            peak: nothing,
        };
        let (mut north_west, _) = frame.enter::<L>(corner, 0);
        let column = &mut self.column[..];
        for (j, (&letter, edge)) in letters.iter().zip(&mut edges).enumerate() {
            let (north, insertion) = *edge;
            descent.north_west =
                column[depth - 1].best.max(descent.carry).shift_elements_right::<1>(north_west);
            (descent.insertion, north_west) = (nothing, north);
            let pairs = self.profiles.of(letter, depth);
            // A tile that reads no ground needs only something of the right length.
            let grounds = if FLOOR || PEAK { &self.tilts[j + 1..][..depth] } else { pairs };

            // The descent pauses at the strip's last row, to note its F.
            let (upper, lower) = column.split_at_mut(last_row + 1);
            let (upper_pairs, lower_pairs) = pairs.split_at(last_row + 1);
            descent.descend::<S, FLOOR, PEAK>(upper, upper_pairs, grounds);
            let last_insertion = descent.insertion;
            descent.descend::<S, FLOOR, PEAK>(lower, lower_pairs, &grounds[last_row + 1..]);

            let carry = running_max::<S, L>(descent.insertion.shift_elements_right::<1>(insertion));
            *edge = (upper[last_row].best.max(carry)[last_lane], last_insertion.max(carry)[last_lane]);
            descent.carry = carry;
        }

        for (j, (scores, &edge)) in span.iter_mut().zip(&edges).enumerate() {
            *scores = frame.leave(edge, self.height + j + 1);
        }
        open_deletions_from_insertions::<S, L>(column, L::of(highest_from_above), descent.open);
        let shift = L::of(next_frame.ground.wrapping_sub(frame.zero_at(span.len())));
        for row in column {
            *row = Row { best: row.best.max(descent.carry) - shift, deletion: row.deletion - shift };
        }
        self.frame = next_frame;
        PEAK.then_some(frame.ground.wrapping_add(descent.peak.reduce_max().into()))
    }
}

impl<S: Simd, L: Lane + Into<i32>> TileWalker<Scores> for Striped<'_, S, L> {
    fn begin(&mut self, rows: Range<usize>, corner: Scores, left: &[Scores]) {
        let depth = rows.len().div_ceil(Self::LANES);
        let ground = L::Vector::splat(self.simd, L::zeroed());
        self.height = rows.len();
        self.tilts.clear();
        self.column.clear();
        self.column.resize(depth, Row { best: ground, deletion: ground });
        self.frame = self.frame_at(corner);
        for (lane, left) in left.chunks(depth).enumerate() {
            for (r, (row, &scores)) in self.column.iter_mut().zip(left).enumerate() {
                (row.best[lane], row.deletion[lane]) = self.frame.enter(scores, lane * depth + r + 1);
            }
        }
        self.profiles.begin(&self.rule.query[rows], self.rule.scoring);
    }

    fn walk(&mut self, Tile { rect, corner, span, .. }: Tile<'_, Scores>) -> Option<i32> {
        let letters = &self.rule.target[rect.columns];
        self.profiles.prepare(self.simd, letters, self.rule.scoring);
        let peak = self.simd.vectorize(
            #[inline(always)]
            || match if self.rule.is_local() { self.local_needs(corner, span) } else { (false, false) } {
                (false, false) => self.walk_columns::<false, false>(letters, corner, span),
                (false, true) => self.walk_columns::<false, true>(letters, corner, span),
                (true, false) => self.walk_columns::<true, false>(letters, corner, span),
                (true, true) => self.walk_columns::<true, true>(letters, corner, span),
            },
        );
        self.record = self.record.max(peak?);
        peak
    }

    fn right(&self, border: &mut [Scores]) {
        let depth = self.column.len();
        for (lane, border) in border.chunks_mut(depth).enumerate() {
            for (r, (scores, row)) in border.iter_mut().zip(&self.column).enumerate() {
                *scores = self.frame.leave((row.best[lane], row.deletion[lane]), lane * depth + r + 1);
            }
        }
    }
}

/// The registers of one pass down a column.
struct Descent<V> {
    open: V,
    /// The F that the lanes above pass to each lane, in the column to the west.
    carry: V,
    north_west: V,
    /// The F that the lane's own rows pass on.
    insertion: V,
    peak: V,
}

impl<V> Descent<V> {
    #[inline(always)]
    fn descend<S: Simd, const FLOOR: bool, const PEAK: bool>(
        &mut self,
        rows: &mut [Row<V>],
        pairs: &[V],
        grounds: &[V],
    ) where
        V: SimdBase<S>,
    {
        for ((row, &pair), &ground) in rows.iter_mut().zip(pairs).zip(grounds) {
            let west = row.best.max(self.carry);
            let mut best = (self.north_west + pair).max(row.deletion);
            if FLOOR {
                best = best.max(ground);
            }
            if PEAK {
                self.peak = self.peak.max(best - ground);
            }
            // F gains nothing by opening from itself, so each row waits for the last by one instruction.
            let opened = best - self.open;
            self.insertion = self.insertion.max(opened);
            *row = Row { best: best.max(self.insertion), deletion: row.deletion.max(opened) };
            self.north_west = west;
        }
    }
}

/// Makes E exact at the end of a tile. The highest F that a row has seen is the highest E of the rows above it, or
/// else the highest F that came into the tile `from_above`.
#[inline(always)]
fn open_deletions_from_insertions<S: Simd, L: Lane>(
    column: &mut [Row<L::Vector<S>>],
    from_above: L,
    open: L::Vector<S>,
) {
    let mut of_lane = column[0].deletion;
    for row in &*column {
        of_lane = of_lane.max(row.deletion);
    }
    let mut insertion = running_max::<S, L>(of_lane.shift_elements_right::<1>(from_above));
    for row in column {
        row.deletion = row.deletion.max(insertion - open);
        insertion = insertion.max(row.deletion);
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
struct Frame {
    gap: Gap,
    ground: i32,
}

impl Frame {
    /// The score that is 0 in a lane, `distance` rows and columns from the corner.
    #[inline(always)]
    fn zero_at(self, distance: usize) -> i32 {
        self.ground.wrapping_sub(self.gap.extend * distance as i32)
    }

    /// H, and the gap that the next cell sees, be it extended or newly opened.
    #[inline(always)]
    fn enter<L: Lane>(self, Scores { best, gap }: Scores, distance: usize) -> (L, L) {
        let zero = self.zero_at(distance);
        (L::of(best.wrapping_sub(zero)), L::of(gap.max(best - self.gap.open).wrapping_sub(zero)))
    }

    #[inline(always)]
    fn leave<L: Into<i32>>(self, (best, gap): (L, L), distance: usize) -> Scores {
        let zero = self.zero_at(distance);
        Scores { best: zero.wrapping_add(best.into()), gap: zero.wrapping_add(gap.into()) }
    }
}
