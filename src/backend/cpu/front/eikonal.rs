//! Settles a tile of travel times by sweeps from its corners, which update only the cells that have a changed
//! neighbour (Bak, McLaughlin and Renzi, 2010).
//!
//! A sweep takes the cells by **level**, their number of steps from its corner. No cell of a level reads another, so any
//! of them can share a vector. A changed cell queues its neighbours: those ahead for the next level, and those behind
//! for the next sweep.

use std::array::from_fn;

use fearless_simd::{Simd, SimdBase};

use super::correction::correct;
use super::patch::{Coefficients, Patch, PatchLayout, facing, for_rows};
use super::settler::Settler;
use crate::backend::cpu::level::{FloatLane, with_simd};
use crate::backend::cpu::processor::Cpu;
use crate::backend::cpu::walkers::skewed::MOST_LANES;
use crate::grid::front::{Tiles, Visit};
use crate::grid::index_of;
use crate::rules::eikonal::{Correction, EikonalRule};
use crate::rules::float::Float;
use crate::rules::lanewise::{Lanewise, Scalar};

/// No patch has more cells. Indices are masked to it, which spares the inner loop its bounds checks.
const ROOM: usize = 1 << 12;
/// A front that enters by more cells will reach most of the tile.
const BROAD_FRONT: usize = 8;

pub(in crate::backend::cpu) fn settler<T: Float + FloatLane>(
    rule: EikonalRule<T>,
    cpu: &Cpu,
    tiles: &Tiles,
) -> Box<dyn Settler<EikonalRule<T>>> {
    let (shape, sweeps) = (tiles.shape, Sweeps::new(tiles));
    with_simd!(cpu.token, simd => Box::new(Times { simd, rule, shape, sweeps }))
}

struct Times<S, T> {
    simd: S,
    rule: EikonalRule<T>,
    shape: [usize; 3],
    sweeps: Sweeps,
}

impl<S: Simd, T: Float + FloatLane> Settler<EikonalRule<T>> for Times<S, T> {
    fn settle(&mut self, patch: &mut Patch<T>, slownesses: Coefficients<'_, T>, stirred: u32) {
        let Self { simd, ref rule, ref mut sweeps, .. } = *self;
        simd.vectorize(
            #[inline(always)]
            || {
                let mut backwards = sweeps.begin(patch, slownesses, stirred);
                while !sweeps.behind.is_empty() {
                    let turns = match rule.is_volume {
                        true => sweeps.sweep::<S, T, true>(simd, rule, (patch, slownesses.values), backwards),
                        false => {
                            sweeps.sweep::<S, T, false>(simd, rule, (patch, slownesses.values), backwards)
                        }
                    };
                    let axis = (0..3).max_by_key(|&axis| turns[axis]).expect("there are axes");
                    backwards[axis] ^= true;
                }
            },
        );
    }

    fn correct(&self, correction: Correction<T>, read: [&[T]; 2], first: usize, slownesses: &mut [T]) {
        self.simd.vectorize(
            #[inline(always)]
            || correct(self.simd, (&self.rule, correction), (read, self.shape), first, slownesses),
        );
    }
}

/// The queues of a tile's cells, which are named by their indices in the patch.
struct Sweeps {
    sides: Vec<[isize; 3]>,
    tile: [usize; 3],
    /// Each cell's plane, row and column in the tile.
    places: Vec<[u8; 3]>,
    /// Where each has its slowness.
    offsets: Box<[usize; ROOM]>,
    /// Of the last tile.
    extent: [usize; 3],
    /// Whether a cell is one of those, and in no queue.
    is_free: Box<[bool; ROOM]>,
    /// For the next sweep.
    behind: Vec<u16>,
    /// For this one: `level_room` places for each level, of which `counts` are taken.
    levels: Vec<u16>,
    counts: Vec<usize>,
    level_room: usize,
}

impl Sweeps {
    fn new(tiles: &Tiles) -> Self {
        let (layout, tile) = (PatchLayout::new(tiles), tiles.tile);
        let (mut places, mut offsets) = (vec![[0; 3]; layout.length], Box::new([0; ROOM]));
        for place in ndarray::indices(tile).into_iter().map(<[usize; 3]>::from) {
            places[layout.index(place)] = place.map(|steps| steps as u8);
            offsets[layout.index(place)] = index_of(place, tiles.shape);
        }
        let (count, longest) = (tile.iter().sum::<usize>(), tile.into_iter().fold(1, usize::max));
        // One spare place takes the writes of cells that do not join.
        let level_room = tile.iter().product::<usize>() / longest + 1;
        Self {
            sides: tiles.sides.clone(),
            tile,
            places,
            offsets,
            extent: [0; 3],
            is_free: Box::new([false; ROOM]),
            behind: Vec::new(),
            levels: vec![0; count * level_room],
            counts: vec![0; count],
            level_room,
        }
    }

    /// Queues the cells that may be out of date. Says along which axes to sweep backwards, away from the earliest.
    #[inline(always)]
    fn begin<T: Float>(
        &mut self,
        patch: &Patch<T>,
        slownesses: Coefficients<'_, T>,
        stirred: u32,
    ) -> [bool; 3] {
        let (layout, whole) = (patch.layout, patch.extent.map(|length| 0..length));
        if std::mem::replace(&mut self.extent, patch.extent) != patch.extent {
            self.is_free.fill(false);
            for_rows(&whole, |place, length| self.is_free[layout.index(place)..][..length].fill(true));
        }
        let mut earliest = (T::INFINITY, layout.origin);
        for (_, &side) in self.sides.iter().enumerate().filter(|(index, _)| stirred >> index & 1 == 1) {
            let cells =
                if stirred == Visit::WHOLE { whole.clone() } else { facing(side, side, patch.extent) };
            for_rows(&cells, |place, length| {
                for at in layout.index(place)..layout.index(place) + length {
                    let time = patch.cells[at.wrapping_add_signed(layout.offset(side))];
                    let is_open = || slownesses.values[self.offsets[at]] < T::INFINITY;
                    if time < T::INFINITY && is_open() && std::mem::take(&mut self.is_free[at]) {
                        self.behind.push(at as u16);
                        earliest = if time < earliest.0 { (time, at) } else { earliest };
                    }
                }
            });
        }
        if self.behind.len() > BROAD_FRONT {
            slownesses.prefetch(patch.extent);
        }
        [0, 1, 2].map(|axis| 2 * usize::from(self.places[earliest.1][axis]) >= patch.extent[axis])
    }

    /// Gives the number of cells that it has left behind along each axis.
    #[inline(always)]
    fn sweep<S: Simd, T: Float + FloatLane, const VOLUME: bool>(
        &mut self,
        simd: S,
        rule: &EikonalRule<T>,
        (patch, slownesses): (&mut Patch<T>, &[T]),
        backwards: [bool; 3],
    ) -> [usize; 3] {
        let (mut level, last_queued) = self.deal(backwards);
        let (lanes, axes) = (T::Floats::<S>::LEN, usize::from(!VOLUME)..3);
        let strides = patch.layout.strides;
        let steps =
            [0, 1, 2].map(|axis| if backwards[axis] { strides[axis].wrapping_neg() } else { strides[axis] });
        let (times, offsets) = (&mut patch.cells[..], &*self.offsets);
        // A cell past the end of the grid is never free, so any slowness will do for it.
        let slowness = |at: usize| slownesses[offsets[at % ROOM].min(slownesses.len() - 1)];
        let (mut turns, mut first, mut last) = ([0; 3], [u8::MAX; 3], [0; 3]);
        while level <= last_queued || self.counts[level] > 0 {
            let (count, mut next_count) = (std::mem::take(&mut self.counts[level]), self.counts[level + 1]);
            let (here, next) = self.levels[level * self.level_room..].split_at_mut(self.level_room);
            for cells in here[..count].chunks(lanes) {
                let arrivals = arrivals::<S, T, VOLUME>(simd, rule, (times, slowness), strides, cells);
                for (&at, &new) in cells.iter().zip(arrivals.as_slice()) {
                    let at = usize::from(at);
                    let old = std::mem::replace(&mut times[at], new);
                    self.is_free[at % ROOM] = true;
                    if old == new {
                        continue;
                    }
                    let (time, place) = (Lanewise::at_most(old, new), self.places[at]);
                    (first, last) = (
                        from_fn(|axis| first[axis].min(place[axis])),
                        from_fn(|axis| last[axis].max(place[axis])),
                    );
                    for axis in axes.clone() {
                        let (ahead, behind) = (at.wrapping_add(steps[axis]), at.wrapping_sub(steps[axis]));
                        // Whether the cell ahead is queued already cannot be predicted, so this does not branch.
                        let joins = self.is_free[ahead % ROOM]
                            & (time < times[ahead])
                            & (slowness(ahead) < T::INFINITY);
                        self.is_free[ahead % ROOM] &= !joins;
                        next[next_count] = ahead as u16;
                        next_count += usize::from(joins);
                        if (time < times[behind]) & self.is_free[behind % ROOM]
                            && slowness(behind) < T::INFINITY
                        {
                            self.is_free[behind % ROOM] = false;
                            self.behind.push(behind as u16);
                            turns[axis] += 1;
                        }
                    }
                }
            }
            level += 1;
            self.counts[level] = next_count;
        }
        if first <= last {
            patch.mark(first.map(usize::from), last.map(usize::from));
        }
        turns
    }

    /// Moves the cells that were left behind to their levels. Gives the first and the last of those.
    #[inline(always)]
    fn deal(&mut self, backwards: [bool; 3]) -> (usize, usize) {
        let (mut first, mut last) = (usize::MAX, 0);
        for at in self.behind.drain(..) {
            let place = self.places[usize::from(at)].map(usize::from);
            let steps =
                |axis: usize| if backwards[axis] { self.tile[axis] - 1 - place[axis] } else { place[axis] };
            let level = steps(0) + steps(1) + steps(2);
            self.levels[level * self.level_room + self.counts[level]] = at;
            self.counts[level] += 1;
            (first, last) = (first.min(level), last.max(level));
        }
        (first, last)
    }
}

/// The new times of up to a vector of `cells`.
#[inline(always)]
fn arrivals<S: Simd, T: Float + FloatLane, const VOLUME: bool>(
    simd: S,
    rule: &EikonalRule<T>,
    (times, slowness): (&[T], impl Fn(usize) -> T),
    strides: [usize; 3],
    cells: &[u16],
) -> T::Floats<S> {
    let earlier =
        |at: usize, axis: usize| Lanewise::at_most(times[at - strides[axis]], times[at + strides[axis]]);
    let first_axis = usize::from(!VOLUME);
    // A lone cell is sooner done without the shuffles that fill a vector.
    if let &[at] = cells {
        let at = usize::from(at);
        let around = [earlier(at, first_axis), earlier(at, 1), earlier(at, 2)];
        return SimdBase::splat(simd, rule.arrival::<VOLUME, T, Scalar>(around, slowness(at)));
    }
    // Spare lanes repeat the last cell.
    let mut places = [0; MOST_LANES];
    for (lane, place) in places[..T::Floats::<S>::LEN].iter_mut().enumerate() {
        *place = usize::from(cells[lane.min(cells.len() - 1)]);
    }
    let slowness = gather::<S, T>(simd, &places, slowness);
    let mut around = [slowness; 3];
    for axis in first_axis..3 {
        let back = gather::<S, T>(simd, &places, |at| times[at - strides[axis]]);
        around[axis] = back.min(gather::<S, T>(simd, &places, |at| times[at + strides[axis]]));
    }
    rule.arrival::<VOLUME, _, S>(around, slowness)
}

#[inline(always)]
fn gather<S: Simd, T: FloatLane>(
    simd: S,
    places: &[usize; MOST_LANES],
    value: impl Fn(usize) -> T,
) -> T::Floats<S> {
    SimdBase::from_fn(
        simd,
        #[inline(always)]
        |lane| value(places[lane]),
    )
}
