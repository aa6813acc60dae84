//! A borrowed array, wherever it lies.

use std::ops::Range;

use ndarray::{ArrayBase, ArrayView, Axis, Dimension, Ix2, Ix3, RemoveAxis, ViewRepr, s};

use super::gpu_view::{GpuStream, GpuView};
use super::rect::Rect;
use super::volume::Slab;

/// An array for a problem to read. Problems make one from either kind of view.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Input<'a, T, D: Dimension = Ix2> {
    /// In the computer's own memory.
    // An `ArrayView`, spelt out because the alias is invariant in its lifetime.
    Host(ArrayBase<ViewRepr<&'a T>, D, T>),
    /// On a GPU, which then does the work.
    Gpu(GpuView<'a, T, D>),
}

impl<T: Copy, D: Dimension + Copy> Copy for Input<'_, T, D> {}

impl<'a, T, D: Dimension> From<ArrayView<'a, T, D>> for Input<'a, T, D> {
    fn from(view: ArrayView<'a, T, D>) -> Self {
        Self::Host(view)
    }
}

impl<'a, T, D: Dimension> From<GpuView<'a, T, D>> for Input<'a, T, D> {
    fn from(view: GpuView<'a, T, D>) -> Self {
        Self::Gpu(view)
    }
}

impl<'a, T, D: Dimension> Input<'a, T, D> {
    /// For code that runs on the host, which the dispatcher never gives an array on a GPU.
    #[inline]
    pub(crate) fn host(&self) -> ArrayView<'a, T, D> {
        match self {
            Self::Host(view) => view.clone(),
            Self::Gpu(_) => unreachable!("the host was given an array on a GPU"),
        }
    }

    pub(crate) fn stream(&self) -> Option<GpuStream> {
        match self {
            Self::Host(_) => None,
            Self::Gpu(view) => Some(view.stream),
        }
    }

    #[inline]
    pub(crate) fn raw_dim(&self) -> D {
        match self {
            Self::Host(view) => view.raw_dim(),
            Self::Gpu(view) => view.raw_dim(),
        }
    }

    pub(crate) fn dim(&self) -> D::Pattern {
        self.raw_dim().into_pattern()
    }

    pub(crate) fn insert_axis(self, axis: Axis) -> Input<'a, T, D::Larger> {
        match self {
            Self::Host(view) => view.insert_axis(axis).into(),
            Self::Gpu(view) => view.insert_axis(axis).into(),
        }
    }

    /// With axes of one cell before its own, of which it has at most three.
    pub(crate) fn volume(&self) -> Input<'a, T, Ix3> {
        match self {
            Self::Host(view) => {
                let padded =
                    (view.ndim()..3).fold(view.clone().into_dyn(), |view, _| view.insert_axis(Axis(0)));
                padded.into_dimensionality::<Ix3>().expect("at most three axes").into()
            }
            Self::Gpu(view) => view.volume().into(),
        }
    }

    /// With its axes in reverse order.
    pub(crate) fn t(self) -> Self {
        match self {
            Self::Host(view) => view.reversed_axes().into(),
            Self::Gpu(view) => view.t().into(),
        }
    }

    /// What is at `index` on the first axis.
    pub(crate) fn item(self, index: usize) -> Input<'a, T, D::Smaller>
    where
        D: RemoveAxis,
    {
        match self {
            Self::Host(view) => view.index_axis_move(Axis(0), index).into(),
            Self::Gpu(view) => view.item(index).into(),
        }
    }
}

impl<T> Input<'_, T, Ix3> {
    pub(crate) fn shape(&self) -> [usize; 3] {
        self.dim().into()
    }

    pub(crate) fn slab(self, slab: Slab) -> Self {
        match self {
            Self::Host(view) => slab.of(view).into(),
            Self::Gpu(view) => slab.of_gpu(view).into(),
        }
    }
}

impl<T> Input<'_, T> {
    #[inline]
    pub(crate) fn nrows(&self) -> usize {
        self.raw_dim()[0]
    }

    #[inline]
    pub(crate) fn ncols(&self) -> usize {
        self.raw_dim()[1]
    }

    pub(crate) fn grid(&self) -> Rect {
        Rect::whole(self.nrows(), self.ncols())
    }

    pub(crate) fn part(self, rect: &Rect) -> Self {
        match self {
            Self::Host(view) => view.slice_move(s![rect.rows.clone(), rect.columns.clone()]).into(),
            Self::Gpu(view) => view.part(rect).into(),
        }
    }

    pub(crate) fn rows(self, rows: Range<usize>) -> Self {
        let columns = 0..self.ncols();
        self.part(&Rect { rows, columns })
    }
}
