//! The keys of arrays on the host, row by row.

use ndarray::{Array2, ArrayView2, ArrayViewMut1, Zip, s};

use super::problem::Reconstruct;
use crate::error::Result;
use crate::grid::{Monitor, try_array};
use crate::problems::pixel::{Key, Pixel};
use crate::problems::stencil::driver::walled;

pub(super) struct HostKeys<'a, T> {
    seed: Option<ArrayView2<'a, T>>,
    mask: ArrayView2<'a, T>,
    nodata: Option<ArrayView2<'a, bool>>,
    erodes: bool,
}

impl<'a, T: Pixel> HostKeys<'a, T> {
    pub fn new(&Reconstruct { seed, mask, nodata, erodes, .. }: &Reconstruct<'a, T>) -> Self {
        Self {
            seed: seed.map(|seed| seed.host()),
            mask: mask.host(),
            nodata: nodata.map(|mask| mask.host()),
            erodes,
        }
    }

    /// The first NaN in the mask, the first in the seed, and the first cell where the seed is beyond the mask.
    pub fn faults(&self, monitor: &Monitor) -> Result<[Option<(usize, usize)>; 3]> {
        let Some(seed) = self.seed else { return Ok([None; 3]) };
        let faults = |seed: &T, mask: &T| [is_nan(mask), is_nan(seed), self.key(*seed) > self.key(*mask)];
        // Folding, with no early exit, lets the compiler use vectors.
        let any =
            |any, seed: &T, mask: &T| faults(seed, mask).into_iter().fold(any, |any, fault| any | fault);
        let first = |kind: usize| seed.indexed_iter().find(|&(at, seed)| faults(seed, &self.mask[at])[kind]);
        for rows in monitor.slabs(seed.dim()) {
            let rows = s![rows?, ..];
            if Zip::from(seed.slice(rows)).and(self.mask.slice(rows)).fold(false, any) {
                return Ok([0, 1, 2].map(|kind| first(kind).map(|(at, _)| at)));
            }
        }
        Ok([None; 3])
    }

    pub fn start(&self, monitor: &Monitor) -> Result<impl Fn(usize, &mut [T::Key]) + Sync> {
        let ((height, width), summit) =
            (self.mask.dim(), self.seed.is_none().then(|| self.summit(monitor)).transpose()?);
        Ok(walled(height, Key::LOWEST, move |i, mut row| {
            self.write_keys(self.seed.unwrap_or(self.mask), i, &mut row);
            if let Some(summit) = summit.filter(|_| i > 0 && i < height - 1 && width > 2) {
                row.slice_mut(s![1..width - 1]).fill(summit);
            }
            self.for_nodata(i, &mut row, |key, _| *key = Key::HIGHEST);
        }))
    }

    pub fn mask(&self) -> impl Fn(usize, &mut [T::Key]) + Sync {
        walled(self.mask.nrows(), Key::LOWEST, |i, mut row| {
            self.write_keys(self.mask, i, &mut row);
            self.for_nodata(i, &mut row, |key, _| *key = Key::HIGHEST);
        })
    }

    /// The table's rows from `first_row` on.
    pub fn values(&self, keys: ArrayView2<'_, T::Key>, first_row: usize) -> Result<Array2<T>> {
        let mut values = try_array(keys.dim())?;
        values.zip_mut_with(&keys, |value, &key| *value = T::from_key(if self.erodes { !key } else { key }));
        for (i, mut row) in (first_row..).zip(values.rows_mut()) {
            self.for_nodata(i, &mut row, |value, input| *value = input);
        }
        Ok(values)
    }

    fn key(&self, value: T) -> T::Key {
        if self.erodes { !value.key() } else { value.key() }
    }

    fn write_keys(&self, values: ArrayView2<'_, T>, i: usize, row: &mut ArrayViewMut1<'_, T::Key>) {
        row.zip_mut_with(&values.row(i), |key, &value| *key = self.key(value));
    }

    /// Calls `mark` for each of `cells`, which stand for row `i`, that has no data. It is given the input's value too.
    fn for_nodata<C>(&self, i: usize, cells: &mut ArrayViewMut1<'_, C>, mark: impl Fn(&mut C, T)) {
        let cells = Zip::from(cells).and(self.mask.row(i));
        match &self.nodata {
            Some(nodata) => cells.and(nodata.row(i)).for_each(|cell, value, &absent| {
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
        monitor.slabs(self.mask.dim()).try_fold(Key::HIGHEST, |key, rows| {
            let rows = s![rows?, ..];
            Ok(match self.nodata {
                Some(nodata) => Zip::from(self.mask.slice(rows))
                    .and(nodata.slice(rows))
                    .fold(key, |key, value, &absent| higher(key, value, absent)),
                None => self.mask.slice(rows).fold(key, |key, value| higher(key, value, false)),
            })
        })
    }
}

fn is_nan<T: Pixel>(value: &T) -> bool {
    value.partial_cmp(value).is_none()
}
