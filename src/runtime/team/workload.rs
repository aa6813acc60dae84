//! Many grids that do not depend on each other, as a matrix that can be cut by its cells.

use std::ops::Range;

use crate::grid::{Band, Rect};

/// A cut across the longer side leaves less of the other to be encoded twice. It may miss its mark by this much more.
const TOLERANCE: f64 = 0.02;

/// Grid `(i, j)` has a size in proportion to the product of two lengths.
pub(crate) struct Workload {
    /// For the rows and for the columns, the sum of the lengths before each place.
    sums: [Vec<u64>; 2],
    wanted: Option<Band>,
    pub cells: u64,
    /// Whether a grid's result may be of any size.
    pub is_open_ended: bool,
}

impl Workload {
    /// Each row against each column, with `factor` cells for each pair of their elements.
    pub fn crossed(
        rows: impl Iterator<Item = usize>,
        columns: impl Iterator<Item = usize>,
        factor: u64,
    ) -> Self {
        let sums = [running_sums(rows), running_sums(columns)];
        let cells = sums.iter().fold(factor, |cells, sums| cells.saturating_mul(sums[sums.len() - 1]));
        Self { sums, wanted: None, cells, is_open_ended: false }
    }

    /// One column of grids, of these sizes.
    pub fn listed(sizes: impl Iterator<Item = usize>, factor: u64) -> Self {
        Self::crossed(sizes, [1].into_iter(), factor)
    }

    /// Only the grids on the `wanted` diagonals, which have so many `cells`.
    pub fn only(self, wanted: Option<Band>, cells: u64) -> Self {
        Self { wanted, cells, ..self }
    }

    pub(super) fn whole(&self) -> Rect {
        Rect::whole(self.sums[0].len() - 1, self.sums[1].len() - 1)
    }

    /// The share of all cells that `part` has.
    fn share_of(&self, part: &Rect) -> f64 {
        self.weight(part) / self.weight(&self.whole())
    }

    pub(super) fn cells_of(&self, part: &Rect) -> u64 {
        (self.cells as f64 * self.share_of(part)).round() as u64
    }

    pub(super) fn largest_grid_in(&self, part: &Rect) -> Rect {
        let longest = |axis: usize, places: &Range<usize>| {
            let place = places.clone().max_by_key(|&place| self.length(axis, &(place..place + 1)));
            place.map_or(0..0, |place| place..place + 1)
        };
        Rect { rows: longest(0, &part.rows), columns: longest(1, &part.columns) }
    }

    /// Cuts a `part` of several grids in two, so that the first has about this `fraction` of its cells.
    pub(super) fn cut(&self, part: &Rect, fraction: f64) -> [Rect; 2] {
        let (sides, weight) = ([&part.rows, &part.columns], self.weight(part));
        let halves = |axis: usize, at: usize| {
            [sides[axis].start..at, at..sides[axis].end].map(|places| match axis {
                0 => Rect { rows: places, columns: part.columns.clone() },
                _ => Rect { rows: part.rows.clone(), columns: places },
            })
        };
        let excess = |axis, at| self.weight(&halves(axis, at)[0]) / weight.max(1.0) - fraction;
        let candidates = (0..2).filter(|&axis| sides[axis].len() > 1).flat_map(|axis| {
            let mut around = sides[axis].start + 1..sides[axis].end - 1;
            while around.len() > 1 {
                let middle = around.start.midpoint(around.end);
                around = if excess(axis, middle) < 0.0 { middle..around.end } else { around.start..middle };
            }
            [(axis, around.start), (axis, around.end)]
        });
        let shorter = usize::from(self.length(1, sides[1]) < self.length(0, sides[0]));
        let miss =
            |&(axis, at): &_| f64::abs(excess(axis, at)) + if axis == shorter { TOLERANCE } else { 0.0 };
        let (axis, at) = candidates.min_by(|a, b| miss(a).total_cmp(&miss(b))).expect("there are two grids");
        halves(axis, at)
    }

    /// A share of `part` for each of these `paces`, or `None` where the grids have run out.
    pub(super) fn deal(&self, part: &Rect, paces: &[f64]) -> Vec<Option<Rect>> {
        if paces.len() == 1 || part.cells() == 1 {
            return (0..paces.len()).map(|worker| (worker == 0).then(|| part.clone())).collect();
        }
        let (first, second) = paces.split_at(paces.len() / 2);
        let halves = self.cut(part, first.iter().sum::<f64>() / paces.iter().sum::<f64>());
        [self.deal(&halves[0], first), self.deal(&halves[1], second)].concat()
    }

    fn length(&self, axis: usize, places: &Range<usize>) -> u64 {
        self.sums[axis][places.end] - self.sums[axis][places.start]
    }

    fn weight(&self, part: &Rect) -> f64 {
        let wanted = part.cells_in(self.wanted) as f64 / part.cells() as f64;
        self.length(0, &part.rows) as f64 * self.length(1, &part.columns) as f64 * wanted
    }
}

fn running_sums(lengths: impl Iterator<Item = usize>) -> Vec<u64> {
    let add = |sum: &mut u64, length: usize| {
        *sum = sum.saturating_add(length as u64);
        Some(*sum)
    };
    [0].into_iter().chain(lengths).scan(0, add).collect()
}

#[cfg(test)]
mod tests {
    use std::iter::repeat_n;

    use super::*;

    #[test]
    fn shares_cover_every_grid_once_and_follow_the_paces() {
        let square = || Workload::crossed(repeat_n(10, 300), repeat_n(10, 300), 1);
        let loads = [
            Workload::crossed([500].into_iter(), (0..999).map(|k| k % 70), 2),
            Workload::listed((0..400).map(|k| k * k), 1),
            square(),
            square().only(Some(Band { lowest: -300, highest: -1 }), 4_485_000),
        ];
        for load in loads {
            let paces = [0.1, 0.4, 0.2, 0.3];
            let shares = Vec::from_iter(load.deal(&load.whole(), &paces).into_iter().flatten());
            assert_eq!(shares.iter().map(Rect::cells).sum::<u64>(), load.whole().cells());
            for (share, pace) in shares.iter().zip(paces) {
                assert!((load.share_of(share) - pace).abs() < 0.03, "{share:?} for {pace}");
            }
        }
        let few = Workload::listed([0, 5].into_iter(), 1);
        assert_eq!(few.deal(&few.whole(), &[0.25; 4]).iter().flatten().count(), 2);
    }
}
