//! Deals the matrix of pairs out in blocks, and gathers their answers.
//!
//! Both sets go longest first, so that the lanes of a block have like work. Where pairs can be abandoned, `y` goes in
//! *rounds* that double in size. Each round has the cutoffs that all those before it gave, and a back end needs no
//! shared state. Within one set, a round meets only the series from its own first on, and each answer serves both
//! series of its pair.
//!
//! A vector goes on until its last lane is abandoned. So after the first rounds, series with the same nearest are put
//! side by side: they are alike, and will be near to the same others.

use std::cmp::Reverse;
use std::ops::Range;

use ndarray::Array2;

use super::leaders::{Leaders, Nearest};
use crate::error::Result;
use crate::grid::{Band, Member, Pairs, Rect, Window, try_array};
use crate::problems::number::Real;
use crate::problems::table::TableOutput;
use crate::rules::formula::statements::Extreme;
use crate::runtime::SolveContext;

/// Back ends take at most this many pairs at once, which is 30 for each lane of an H100.
const PAIRS_IN_A_BLOCK: usize = 1 << 22;
/// The series of `y` by which the others are grouped. The widest vectors have as many lanes.
const PIVOTS: usize = 16;
const BELOW_THE_DIAGONAL: Band = Band { lowest: -(1 << 40), highest: -1 };

/// What a pair's last cell is.
#[derive(Clone, Copy)]
pub(super) enum Answer {
    /// A built-in distance, which is 0 from a series to itself, and which no path lowers as it goes.
    Distance {
        is_symmetric: bool,
        is_squared: bool,
    },
    Typed {
        seeks: Extreme,
    },
}

pub(super) struct Rounds<'a, T> {
    pub context: &'a SolveContext<'a>,
    /// Where each series of `x` and of `y` lies.
    pub series: [&'a [Range<usize>]; 2],
    pub is_one_set: bool,
    pub window: Option<Window>,
    pub top: usize,
    pub answer: Answer,
    /// Told of all the cells, and of the largest grid, before the first block.
    pub expect: &'a dyn Fn(u64, &Rect),
    pub solve: &'a dyn Fn(Pairs<'_>) -> Result<Array2<T>>,
    /// Given each value that the caller will see and that is 0 or not finite, with its series.
    pub validate: &'a dyn Fn(usize, usize, T) -> Result<()>,
}

/// Some series of a set, longest first.
struct Sorted {
    places: Vec<usize>,
    members: Vec<Member>,
}

impl Sorted {
    /// Orders those of one length by the `key` of their places, from the `first` on.
    fn regroup(&mut self, first: usize, key: impl Fn(usize) -> Option<usize>) {
        let mut rest = Vec::from_iter(self.places.drain(first..).zip(self.members.drain(first..)));
        rest.sort_by_key(|(place, member)| (Reverse(member.len()), key(*place)));
        self.places.extend(rest.iter().map(|(place, _)| place));
        self.members.extend(rest.into_iter().map(|(_, member)| member));
    }
}

impl<T: Real> Rounds<'_, T> {
    /// Each series' nearest.
    pub fn run(&self, output: &mut TableOutput<'_, '_, T>) -> Result<Vec<Vec<Nearest<T>>>> {
        let ([height, width], context) = (self.series.map(<[_]>::len), self.context);
        let affordable = (context.host_budget() / size_of::<T>()).max(width);
        let (is_symmetric, seeks) = match self.answer {
            Answer::Distance { is_symmetric, .. } => (is_symmetric, Extreme::Min),
            Answer::Typed { seeks } => (false, seeks),
        };
        // A table goes out from the top, so its mirrored half must be held.
        let is_mirrored =
            self.is_one_set && is_symmetric && (!output.is_wanted() || height <= affordable / width);
        let slab_rows = if output.is_wanted() && !is_mirrored {
            affordable.min(PAIRS_IN_A_BLOCK).div_ceil(width)
        } else {
            height
        };

        let (mut y, all) = (self.sorted(1, 0..width)?, self.sorted(0, 0..height)?);
        let pairs =
            Pairs { x: &all.members, y: &y.members, wanted: is_mirrored.then_some(BELOW_THE_DIAGONAL) };
        let cells = pairs.cells();
        context.monitor().expect(cells);
        context.recount(cells);
        (self.expect)(cells, &pairs.largest());

        let mut leaders = Leaders::new(height, self.top.min(width - usize::from(self.is_one_set)), seeks);
        for first in (0..height).step_by(slab_rows) {
            let rows = first..height.min(first + slab_rows);
            let mut slab = output.is_wanted().then(|| try_array((rows.len(), width))).transpose()?;
            let table = slab.as_mut().map(|slab| (slab, first));
            self.play(
                [&mut self.sorted(0, rows)?, &mut y],
                (is_mirrored, affordable.min(PAIRS_IN_A_BLOCK)),
                &mut leaders,
                table,
            )?;
            slab.map(|slab| context.deliver(|| output.push(slab.view().into()))).transpose()?;
        }
        for (i, list) in leaders.lists.iter().enumerate().filter(|_| self.abandons(output.is_wanted())) {
            list.iter().try_for_each(|nearest| self.check(i, nearest.row, nearest.value))?;
        }
        Ok(leaders.lists)
    }

    fn abandons(&self, has_table: bool) -> bool {
        !has_table && matches!(self.answer, Answer::Distance { .. })
    }

    fn sorted(&self, axis: usize, places: Range<usize>) -> Result<Sorted> {
        let (series, mut places) = (self.series[axis], Vec::from_iter(places));
        places.sort_by_key(|&k| Reverse(series[k].len()));
        let member = |&k: &usize| {
            let radius = self.window.map_or(Ok(usize::MAX), |window| window.radius(series[k].len()))?;
            Ok(Member { samples: series[k].clone(), radius, cutoff: f64::INFINITY })
        };
        Ok(Sorted { members: places.iter().map(member).collect::<Result<_>>()?, places })
    }

    /// Plays every round. `table` has the rows of `x`, from the one given.
    fn play(
        &self,
        [x, y]: [&mut Sorted; 2],
        (is_mirrored, most_pairs): (bool, usize),
        leaders: &mut Leaders<T>,
        mut table: Option<(&mut Array2<T>, usize)>,
    ) -> Result<()> {
        let (abandons, [height, width]) = (self.abandons(table.is_some()), [x.places.len(), y.places.len()]);
        let widest = (most_pairs / height).max(most_pairs.isqrt());
        // A triangle's lanes run along `y`, and must be filled.
        let (first_round, mut columns) = (if is_mirrored { PIVOTS } else { 1 }, 0..0);
        while columns.end < width {
            let wanted = if abandons { columns.end.max(first_round) } else { widest };
            if abandons && columns.start < PIVOTS && columns.end >= PIVOTS {
                let nearest = |place: usize| leaders.lists[place].first().map(|nearest| nearest.row);
                x.regroup(if is_mirrored { columns.end } else { 0 }, nearest);
                y.regroup(if is_mirrored { columns.end } else { width }, nearest);
            }
            columns = columns.end..width.min(columns.end + wanted.min(widest));
            if abandons {
                self.set_cutoffs(x, 0..height, |place| leaders.cutoff(place));
                self.set_cutoffs(y, columns.clone(), |place| {
                    if is_mirrored { leaders.cutoff(place) } else { T::zero() }
                });
            }
            let block_rows = most_pairs / columns.len();
            for first in (if is_mirrored { columns.start } else { 0 }..height).step_by(block_rows) {
                let block = Rect { rows: first..height.min(first + block_rows), columns: columns.clone() };
                let pairs =
                    Pairs { x: &x.members, y: &y.members, wanted: is_mirrored.then_some(BELOW_THE_DIAGONAL) }
                        .part(&block);
                let mut cells = (self.solve)(pairs)?;
                match self.answer {
                    Answer::Distance { is_squared: true, .. } => cells.mapv_inplace(T::sqrt),
                    _ => cells.mapv_inplace(|cell| cell + T::zero()),
                }
                for (a, (values, &i)) in cells.outer_iter().zip(&x.places[block.rows]).enumerate() {
                    let wanted = Rect { rows: a..a + 1, columns: 0..columns.len() }.columns_in(pairs.wanted);
                    let values = &values.to_slice().expect("a row is a slice")[wanted];
                    self.gather((i, &y.places[columns.clone()], values), is_mirrored, leaders, &mut table)?;
                }
            }
        }
        Ok(())
    }

    /// Takes the `values` of series `i` against its `others`. Each loop is kept apart, and so simple enough to be quick.
    fn gather(
        &self,
        (i, others, values): (usize, &[usize], &[T]),
        is_mirrored: bool,
        leaders: &mut Leaders<T>,
        table: &mut Option<(&mut Array2<T>, usize)>,
    ) -> Result<()> {
        let own = if self.is_one_set { i } else { usize::MAX };
        // A built-in distance from a series to itself stays 0.
        let left_out = if matches!(self.answer, Answer::Distance { .. }) { own } else { usize::MAX };
        let all_but = |skipped: usize| {
            others.iter().copied().zip(values.iter().copied()).filter(move |&(j, _)| j != skipped)
        };
        if !self.abandons(table.is_some()) {
            all_but(left_out).try_for_each(|(j, value)| self.check(i, j, value))?;
        }
        all_but(own).for_each(|(j, value)| leaders.offer(i, j, value));
        if is_mirrored {
            all_but(own).for_each(|(j, value)| leaders.offer(j, i, value));
        }
        if let Some((table, first)) = table {
            let mut row = table.row_mut(i - *first);
            all_but(left_out).for_each(|(j, value)| row[j] = value);
            if is_mirrored {
                all_but(own).for_each(|(j, value)| table[[j, i]] = value);
            }
        }
        Ok(())
    }

    fn set_cutoffs(&self, sorted: &mut Sorted, part: Range<usize>, cutoff: impl Fn(usize) -> T) {
        for (member, &place) in sorted.members[part.clone()].iter_mut().zip(&sorted.places[part]) {
            let cutoff = cutoff(place);
            member.cutoff = match self.answer {
                // Several squares round to one root.
                Answer::Distance { is_squared: true, .. } => {
                    (cutoff * (T::one() + T::epsilon() + T::epsilon())).powi(2) + T::min_positive_value()
                }
                _ => cutoff,
            }
            .into();
        }
    }

    #[inline]
    fn check(&self, i: usize, j: usize, value: T) -> Result<()> {
        if value == T::zero() || !value.is_finite() { (self.validate)(i, j, value) } else { Ok(()) }
    }
}
