//! Grids of planes, rows and columns, and how their cells reach a back end. A matrix is a volume of one plane.

use ndarray::{ArrayView3, ArrayViewMut3, Dim, Ix3, s};
use rayon::prelude::*;

use super::gpu_view::{GpuView, GpuViewMut};
use super::monitor::Monitor;
use crate::error::Result;

/// What one thread writes at a time.
const PIECE_CELLS: usize = 1 << 16;

/// A box of cells.
#[derive(Clone, Copy)]
pub(crate) struct Slab {
    pub first: [usize; 3],
    pub shape: [usize; 3],
}

impl Slab {
    pub fn whole(shape: [usize; 3]) -> Self {
        Self { first: [0; 3], shape }
    }

    pub fn cells(&self) -> usize {
        self.shape.iter().product()
    }

    /// Cuts it into slabs of at `most` so many cells, which follow each other as its cells do, row by row.
    pub fn cut(self, most: usize) -> impl Iterator<Item = Self> {
        let [_, rows, columns] = self.shape;
        let size = [most / (rows * columns), most / columns, most].map(|length| length.max(1));
        let counts: [usize; 3] = std::array::from_fn(|axis| self.shape[axis].div_ceil(size[axis]));
        ndarray::indices(counts).into_iter().map(move |place| {
            let skipped: [usize; 3] =
                std::array::from_fn(|axis| <[usize; 3]>::from(place)[axis] * size[axis]);
            Self {
                first: std::array::from_fn(|axis| self.first[axis] + skipped[axis]),
                shape: std::array::from_fn(|axis| size[axis].min(self.shape[axis] - skipped[axis])),
            }
        })
    }

    /// The cells that `other` has too, if there are any.
    pub fn within(&self, other: &Self) -> Option<Self> {
        let first: [usize; 3] = std::array::from_fn(|axis| self.first[axis].max(other.first[axis]));
        let end =
            |axis: usize| (self.first[axis] + self.shape[axis]).min(other.first[axis] + other.shape[axis]);
        let shape = std::array::from_fn(|axis| end(axis).saturating_sub(first[axis]));
        Some(Self { first, shape }).filter(|common| common.cells() > 0)
    }

    /// The same cells, counted from the first of `outer`.
    pub fn seen_from(&self, outer: &Self) -> Self {
        Self { first: std::array::from_fn(|axis| self.first[axis] - outer.first[axis]), ..*self }
    }

    pub fn of<'a, T>(&self, volume: ArrayView3<'a, T>) -> ArrayView3<'a, T> {
        let ([k, i, j], [planes, rows, columns]) = (self.first, self.shape);
        volume.slice_move(s![k..k + planes, i..i + rows, j..j + columns])
    }

    pub fn of_gpu<'a, T>(&self, volume: GpuView<'a, T, Ix3>) -> GpuView<'a, T, Ix3> {
        volume.inner(Dim(self.first), Dim(self.shape))
    }

    pub fn of_gpu_mut<'a, T>(&self, volume: &'a GpuViewMut<'_, T, Ix3>) -> GpuViewMut<'a, T, Ix3> {
        volume.inner(Dim(self.first), Dim(self.shape))
    }

    pub fn of_mut<'a, T>(&self, volume: ArrayViewMut3<'a, T>) -> ArrayViewMut3<'a, T> {
        let ([k, i, j], [planes, rows, columns]) = (self.first, self.shape);
        volume.slice_move(s![k..k + planes, i..i + rows, j..j + columns])
    }
}

/// The number of the cell at `place`, counting row by row.
#[inline(always)]
pub(crate) fn index_of(place: [usize; 3], shape: [usize; 3]) -> usize {
    (place[0] * shape[1] + place[1]) * shape[2] + place[2]
}

#[inline]
pub(crate) fn place_of(index: usize, [_, rows, columns]: [usize; 3]) -> [usize; 3] {
    [index / columns / rows, index / columns % rows, index % columns]
}

/// The cell that lies `by` so much from `place`, unless that is outside.
#[inline]
pub(crate) fn moved(place: [usize; 3], by: [isize; 3], shape: [usize; 3]) -> Option<[usize; 3]> {
    let moved: [usize; 3] = std::array::from_fn(|axis| place[axis].wrapping_add_signed(by[axis]));
    (0..3).all(|axis| moved[axis] < shape[axis]).then_some(moved)
}

/// A move of `cells` along one axis.
#[inline(always)]
pub(crate) fn along(axis: usize, cells: isize) -> [isize; 3] {
    std::array::from_fn(|other| if other == axis { cells } else { 0 })
}

/// Writes any slab of a grid.
pub(crate) type SlabSource<'a, T> = &'a (dyn Fn(Slab, ArrayViewMut3<'_, T>) + Sync);

/// Writes out a grid, so that a back end can build its own layout without another whole copy.
#[derive(Clone, Copy)]
pub(crate) enum GridSource<'a, T> {
    Host(SlabSource<'a, T>),
    /// In a call whose arrays lie on a GPU.
    Gpu(&'a (dyn Fn(&GpuViewMut<'_, T, Ix3>) -> Result<()> + Sync)),
}

impl<'a, T> GridSource<'a, T> {
    /// For code that runs on the host, which the dispatcher never gives such a call.
    pub fn host(self) -> SlabSource<'a, T> {
        match self {
            Self::Host(source) => source,
            Self::Gpu(_) => unreachable!("the host was given a grid on a GPU"),
        }
    }
}

/// Has all threads write a `slab` of the `source` to `cells`, row by row.
pub(crate) fn write_slab<T: Send>(
    source: SlabSource<'_, T>,
    slab: Slab,
    mut cells: &mut [T],
    monitor: &Monitor,
) -> Result<()> {
    let pieces = slab.cut(PIECE_CELLS).map(|piece| {
        let room = cells.split_off_mut(..piece.cells()).expect("there is room for the slab");
        (piece, ArrayViewMut3::from_shape(piece.shape, room).expect("the piece's own size"))
    });
    Vec::from_iter(pieces).into_par_iter().try_for_each(|(piece, room)| {
        source(piece, room);
        monitor.advance(0)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn slabs_follow_each_other_row_by_row() {
        let shape = [3, 4, 5];
        for most in 1..70 {
            let mut next = 0;
            for slab in Slab::whole(shape).cut(most) {
                let last = std::array::from_fn(|axis| slab.first[axis] + slab.shape[axis] - 1);
                assert!(slab.cells() <= most);
                assert_eq!(
                    [slab.first, last],
                    [next, next + slab.cells() - 1].map(|index| place_of(index, shape))
                );
                next += slab.cells();
            }
            assert_eq!(next, 60);
        }
    }
}
