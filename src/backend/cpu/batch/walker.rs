//! Walks a different grid in each lane, a few columns at a time (Rognes, 2011).
//!
//! The grids share their north-west corner, and a lane computes rubbish beyond its own. So the walk pauses at
//! each lane's last row and last column, to read its answer while that is still there.
//!
//! Arithmetic wraps, since fewer of a core's pipes can saturate. Only a local gap opens with saturation, as an unsigned
//! number, so the floor at 0 costs no instruction. A local score cannot wrap before its peak has come near `HIGHEST`.

use fearless_simd::{Bytes, Select, Simd, SimdInt, SimdIntElement};

use crate::backend::cpu::level::Lane;
use crate::rules::align::{Affine, Batch, DECLINED, Gap, Gotoh, LaneScope, Mode, Scoring};

/// Columns that go down the rows together. With one piece, their H and F just fit in AVX2's sixteen registers.
pub(super) const BLOCK: usize = 4;

/// A lane that can saturate.
pub(super) trait Narrow: Lane + Into<i32> + SimdIntElement {
    type Magnitudes<S: Simd>: SimdInt<S, ByteVector = S::u8s>;
    const HIGHEST: i32 = (1 << (8 * size_of::<Self>() - 1)) - 1;

    /// Whether it holds a grid's cells, less two new gaps or plus any pair. A local grid's are only watched.
    fn holds(scoring: &Scoring, rows: usize, columns: usize, mode: Mode) -> bool {
        let pair = i64::from(scoring.best_pair()).max(-i64::from(scoring.worst_pair()));
        let reserved = pair.max(2 * scoring.gaps().upper_bound().cost(1));
        scoring.fits_lanes(LaneScope::Grid { rows, columns, mode }, Self::HIGHEST, reserved).is_some()
    }
}

impl Narrow for i8 {
    type Magnitudes<S: Simd> = S::u8s;
}

impl Narrow for i16 {
    type Magnitudes<S: Simd> = S::u16s;
}

/// Where pair scores come from. Every method must be `#[inline(always)]`.
pub(super) trait LaneScores<V> {
    /// The letters of one row.
    type Row;

    fn rows(&self) -> &[Self::Row];

    /// Turns to the `N` columns from `first` on.
    fn turn_to<const N: usize>(&mut self, first: usize);

    /// The scores of a row in those columns. Below a lane's last row, none is positive.
    fn pairs(&self, row: &Self::Row) -> [V; BLOCK];
}

/// H in the last cell of a row or of a column, and each piece's E or F in the next.
#[derive(Clone, Copy)]
struct Front<V, const PIECES: usize> {
    best: V,
    gaps: [V; PIECES],
}

/// What one piece charges for a gap's first letter, and for each further one.
#[derive(Clone, Copy)]
struct Costs<V> {
    first: V,
    extend: V,
}

pub(super) struct LaneWalker<'a, S: Simd, V, const PIECES: usize> {
    simd: S,
    /// It gives the borders and the costs alone, so its sequences are empty.
    rule: Gotoh<'a, PIECES>,
    column: Vec<Front<V, PIECES>>,
    /// Each lane's rows and columns.
    shapes: Vec<(usize, usize)>,
    /// The rows after which the descent pauses, in order.
    pauses: Vec<usize>,
    /// The lanes, from the narrowest.
    by_width: Vec<usize>,
    scores: Vec<i32>,
}

impl<'a, S: Simd, L: Narrow, V, const PIECES: usize> LaneWalker<'a, S, V, PIECES>
where
    V: SimdInt<S, Element = L, ByteVector = S::u8s>,
{
    pub fn new(simd: S, batch: &Batch<'a>) -> Self {
        Self {
            simd,
            rule: Gotoh::new(Affine { query: &[], target: &[], scoring: batch.scoring, mode: batch.mode }),
            column: Vec::new(),
            shapes: Vec::new(),
            pauses: Vec::new(),
            by_width: Vec::new(),
            scores: vec![DECLINED; V::LEN],
        }
    }

    /// Each lane's score, or [`DECLINED`] where a local one overflowed. `shapes` are rows and columns, never 0.
    pub fn walk(
        &mut self,
        feed: &mut impl LaneScores<V>,
        shapes: impl Iterator<Item = (usize, usize)>,
    ) -> &[i32] {
        self.shapes.clear();
        self.shapes.extend(shapes);
        self.by_width.clear();
        self.by_width.extend(0..self.shapes.len());
        self.by_width.sort_unstable_by_key(|&lane| self.shapes[lane].1);
        self.pauses.clear();
        self.pauses.extend(self.shapes.iter().map(|&(rows, _)| rows));
        self.pauses.sort_unstable();
        self.pauses.dedup();
        self.simd.vectorize(
            #[inline(always)]
            || match self.rule.is_local() {
                true => self.walk_columns::<true>(feed),
                false => self.walk_columns::<false>(feed),
            },
        );
        &self.scores
    }

    #[inline(always)]
    fn walk_columns<const LOCAL: bool>(&mut self, feed: &mut impl LaneScores<V>) {
        let (query_anchored, _) = self.rule.mode.anchors();
        let rows = feed.rows().len();
        self.column.clear();
        for i in 1..=rows {
            self.column.push(self.border::<LOCAL>(query_anchored, i));
        }
        let mut heights = V::splat(self.simd, L::of(0));
        for (height, &(rows, _)) in heights.as_mut_slice().iter_mut().zip(&self.shapes) {
            *height = L::of(rows as i32);
        }

        // The highest H anywhere if local, and otherwise in each lane's last row.
        let mut peak = V::splat(self.simd, L::LOWEST);
        let mut done = 0;
        for place in 0..self.by_width.len() {
            let lane = self.by_width[place];
            let (rows, columns) = self.shapes[lane];
            while done + BLOCK <= columns {
                peak = self.descend::<BLOCK, LOCAL>(feed, done, heights, peak);
                done += BLOCK;
            }
            while done < columns {
                peak = self.descend::<1, LOCAL>(feed, done, heights, peak);
                done += 1;
            }
            self.scores[lane] = self.score(lane, rows, peak[lane].into());
        }
    }

    /// Computes the `N` columns from `first` on, and returns the new peak.
    #[inline(always)]
    fn descend<const N: usize, const LOCAL: bool>(
        &mut self,
        feed: &mut impl LaneScores<V>,
        first: usize,
        heights: V,
        mut peak: V,
    ) -> V {
        let (_, target_anchored) = self.rule.mode.anchors();
        let costs = self.costs();
        let mut north = [self.border::<LOCAL>(target_anchored, first); N];
        let mut corner = north[0].best;
        for (k, north) in north.iter_mut().enumerate() {
            *north = self.border::<LOCAL>(target_anchored, first + k + 1);
        }
        feed.turn_to::<N>(first);

        let mut start = 0;
        for &end in &self.pauses[if LOCAL { self.pauses.len() - 1 } else { 0 }..] {
            for (row, letters) in self.column[start..end].iter_mut().zip(&feed.rows()[start..end]) {
                let pairs = feed.pairs(letters);
                let (mut north_west, mut deletions) = (corner, row.gaps);
                corner = row.best;
                for k in 0..N {
                    // H is exact even if no gap opens from an E, and so a cell does not wait for the one to its west.
                    let mut opener = north_west + pairs[k];
                    for &insertion in &north[k].gaps {
                        opener = opener.max(insertion);
                    }
                    if LOCAL {
                        peak = peak.max(opener);
                    }
                    (north_west, north[k].best) = (north[k].best, opener);
                    for piece in 0..PIECES {
                        let Costs { first, extend } = costs[piece];
                        let opened = Self::opened::<LOCAL>(opener, first);
                        north[k].best = north[k].best.max(deletions[piece]);
                        deletions[piece] = (deletions[piece] - extend).max(opened);
                        north[k].gaps[piece] = (north[k].gaps[piece] - extend).max(opened);
                    }
                }
                *row = Front { best: north[N - 1].best, gaps: deletions };
            }
            if !LOCAL {
                let ends_here = heights.simd_eq(L::of(end as i32));
                for Front { best, .. } in north {
                    peak = ends_here.select(peak.max(best), peak);
                }
            }
            start = end;
        }
        peak
    }

    /// The score of a lane whose last column has just been computed.
    #[inline(always)]
    fn score(&self, lane: usize, rows: usize, peak: i32) -> i32 {
        let right = |row: &Front<V, PIECES>| -> i32 { row.best[lane].into() };
        match self.rule.mode {
            Mode::Local if peak > L::HIGHEST - self.rule.scoring.best_pair().max(0) => DECLINED,
            Mode::Local => peak,
            Mode::Global => right(&self.column[rows - 1]),
            Mode::Infix => peak.max(self.rule.skip_score(true, rows)),
            Mode::Overlap => self.column[..rows].iter().map(right).fold(peak.max(0), i32::max),
        }
    }

    /// After so many letters of one sequence and none of the other.
    #[inline(always)]
    fn border<const LOCAL: bool>(&self, anchored: bool, letters: usize) -> Front<V, PIECES> {
        let best =
            V::splat(self.simd, L::of(if LOCAL { 0 } else { self.rule.skip_score(anchored, letters) }));
        let mut gaps = [best; PIECES];
        for (gap, costs) in gaps.iter_mut().zip(self.costs()) {
            *gap = Self::opened::<LOCAL>(best, costs.first);
        }
        Front { best, gaps }
    }

    /// A gap of one letter after `best`.
    #[inline(always)]
    fn opened<const LOCAL: bool>(best: V, cost: V) -> V {
        if LOCAL {
            let [best, cost] =
                [L::Magnitudes::<S>::from_bytes(best.to_bytes()), Bytes::from_bytes(cost.to_bytes())];
            V::from_bytes(best.saturating_sub(cost).to_bytes())
        } else {
            best - cost
        }
    }

    #[inline(always)]
    fn costs(&self) -> [Costs<V>; PIECES] {
        let zero = V::splat(self.simd, L::of(0));
        let mut costs = [Costs { first: zero, extend: zero }; PIECES];
        for (costs, &Gap { open, extend }) in costs.iter_mut().zip(&self.rule.pieces) {
            *costs = Costs {
                first: V::splat(self.simd, L::of(open + extend)),
                extend: V::splat(self.simd, L::of(extend)),
            };
        }
        costs
    }
}
