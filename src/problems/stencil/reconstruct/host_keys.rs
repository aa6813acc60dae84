//! The keys of arrays on the host, slab by slab.

use ndarray::{Array2, ArrayView2, ArrayView3, ArrayViewMut3, Axis, Zip};

use super::problem::Images;
use crate::error::Result;
use crate::grid::{Monitor, Slab, try_array};
use crate::problems::pixel::Pixel;
use crate::rules::dilation::Key;

/// What is looked through between two chances to cancel.
const SLAB_CELLS: usize = 1 << 24;

pub(super) struct HostKeys<'a, T>(pub Images<'a, T>);

impl<T: Pixel> HostKeys<'_, T> {
    /// The first NaN in the mask, the first in the seed, and the first cell where the seed is beyond the mask.
    pub fn faults(&self, monitor: &Monitor) -> Result<[Option<[usize; 3]>; 3]> {
        let (Some(seed), mask) = (self.0.seed.map(|seed| seed.host()), self.0.mask.host()) else {
            return Ok([None; 3]);
        };
        let faults = |seed: &T, mask: &T| [is_nan(mask), is_nan(seed), self.key(*seed) > self.key(*mask)];
        // Folding, with no early exit, lets the compiler use vectors.
        let any =
            |any, seed: &T, mask: &T| faults(seed, mask).into_iter().fold(any, |any, fault| any | fault);
        let first = |kind: usize| seed.indexed_iter().find(|&(at, seed)| faults(seed, &mask[at])[kind]);
        for slab in Slab::whole(self.0.mask.shape()).cut(SLAB_CELLS) {
            if Zip::from(slab.of(seed)).and(slab.of(mask)).fold(false, any) {
                return Ok([0, 1, 2].map(|kind| first(kind).map(|(at, _)| at.into())));
            }
            monitor.advance(0)?;
        }
        Ok([None; 3])
    }

    pub fn start(&self, monitor: &Monitor) -> Result<impl Fn(Slab, ArrayViewMut3<'_, T::Key>) + Sync> {
        let flood = self
            .0
            .flooded()
            .map(|flooded| self.summit(monitor).map(|summit| (flooded, summit)))
            .transpose()?;
        Ok(move |slab: Slab, mut keys: ArrayViewMut3<'_, T::Key>| {
            self.write_keys(self.0.seed.unwrap_or(self.0.mask).host(), slab, keys.view_mut());
            if let Some((part, summit)) =
                flood.and_then(|(flooded, summit)| Some((flooded.within(&slab)?, summit)))
            {
                part.seen_from(&slab).of_mut(keys.view_mut()).fill(summit);
            }
            self.for_nodata(slab, keys, |key, _| *key = Key::HIGHEST);
        })
    }

    pub fn write_mask(&self, slab: Slab, mut keys: ArrayViewMut3<'_, T::Key>) {
        self.write_keys(self.0.mask.host(), slab, keys.view_mut());
        self.for_nodata(slab, keys, |key, _| *key = Key::HIGHEST);
    }

    /// The table's rows from `first_row` on.
    pub fn values(&self, keys: ArrayView2<'_, T::Key>, first_row: usize) -> Result<Array2<T>> {
        let mut values = try_array(keys.dim())?;
        values
            .zip_mut_with(&keys, |value, &key| *value = T::from_key(if self.0.erodes { !key } else { key }));
        let slab = Slab { first: [0, first_row, 0], shape: [1, keys.nrows(), keys.ncols()] };
        self.for_nodata(slab, values.view_mut().insert_axis(Axis(0)), |value, input| *value = input);
        Ok(values)
    }

    fn key(&self, value: T) -> T::Key {
        if self.0.erodes { !value.key() } else { value.key() }
    }

    fn write_keys(&self, values: ArrayView3<'_, T>, slab: Slab, mut keys: ArrayViewMut3<'_, T::Key>) {
        keys.zip_mut_with(&slab.of(values), |key, &value| *key = self.key(value));
    }

    /// Calls `mark` for each of the `cells` of a `slab` that has no data, with the input's value. Only an elevation
    /// model, which is a matrix, has any.
    fn for_nodata<C>(&self, slab: Slab, cells: ArrayViewMut3<'_, C>, mark: impl Fn(&mut C, T)) {
        if self.0.seed.is_some() {
            return;
        }
        let cells = Zip::from(cells).and(slab.of(self.0.mask.host()));
        match self.0.nodata {
            Some(nodata) => cells.and(slab.of(nodata.host())).for_each(|cell, value, &absent| {
                if absent || is_nan(value) {
                    mark(cell, *value);
                }
            }),
            None => cells.for_each(|cell, value| {
                if is_nan(value) {
                    mark(cell, *value);
                }
            }),
        }
    }

    /// The key of the highest elevation.
    fn summit(&self, monitor: &Monitor) -> Result<T::Key> {
        let higher = |key: T::Key, value: &T, absent: bool| {
            if absent | is_nan(value) { key } else { self.key(*value).min(key) }
        };
        Slab::whole(self.0.mask.shape()).cut(SLAB_CELLS).try_fold(Key::HIGHEST, |key, slab| {
            let elevations = slab.of(self.0.mask.host());
            monitor.advance(0)?;
            Ok(match self.0.nodata {
                Some(nodata) => Zip::from(elevations)
                    .and(slab.of(nodata.host()))
                    .fold(key, |key, value, &absent| higher(key, value, absent)),
                None => elevations.fold(key, |key, value| higher(key, value, false)),
            })
        })
    }
}

fn is_nan<T: Pixel>(value: &T) -> bool {
    value.partial_cmp(value).is_none()
}
