//! Arrays that the caller has on a GPU. The host never follows their addresses.

use std::marker::PhantomData;

use ndarray::{Axis, Dimension, IntoDimension, Ix1, Ix2, Ix3, RemoveAxis};

use super::rect::Rect;

/// The CUDA stream in whose order an array is used.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct GpuStream {
    pub(crate) device: usize,
    pub(crate) handle: u64,
}

impl GpuStream {
    /// `handle` is a `CUstream` or `cudaStream_t` of the primary context of the GPU with that ordinal. 0 is the legacy
    /// default stream.
    pub fn new(device: usize, handle: u64) -> Self {
        Self { device, handle }
    }
}

/// A borrowed array in a GPU's memory, of any layout. A solve only reads it.
#[derive(Clone, Copy, Debug)]
pub struct GpuView<'a, T, D = Ix2> {
    pub(crate) address: u64,
    shape: D,
    /// Signed, as ndarray keeps them.
    strides: D,
    pub(crate) stream: GpuStream,
    elements: PhantomData<&'a T>,
}

impl<'a, T, D: Dimension> GpuView<'a, T, D> {
    /// `address` is that of the element whose indices are all 0. `strides` count elements, and may be 0 or negative.
    ///
    /// # Safety
    /// For `'a`, the stream must exist and every element must lie in memory that its GPU can read. Once the work
    /// that was queued there before a solve is done, nothing may write them until the solve returns.
    ///
    /// # Panics
    /// Unless there is a stride for each axis, and `address` is a multiple of an element's size.
    pub unsafe fn from_raw_parts(
        address: u64,
        shape: impl IntoDimension<Dim = D>,
        strides: &[isize],
        stream: GpuStream,
    ) -> Self {
        let shape = shape.into_dimension();
        assert_eq!(strides.len(), shape.ndim(), "a stride for each axis");
        assert!(address.is_multiple_of(align_of::<T>() as u64), "{address:#x} is no address of an element");
        let mut view = Self { address, strides: shape.clone(), shape, stream, elements: PhantomData };
        view.strides.slice_mut().iter_mut().zip(strides).for_each(|(to, from)| *to = from.cast_unsigned());
        view
    }

    pub(crate) fn raw_dim(&self) -> D {
        self.shape.clone()
    }

    /// The length and the stride of each axis.
    pub(crate) fn axes(&self) -> impl DoubleEndedIterator<Item = (usize, isize)> {
        self.shape
            .slice()
            .iter()
            .zip(self.strides.slice())
            .map(|(&length, stride)| (length, stride.cast_signed()))
    }

    pub(crate) fn insert_axis(self, Axis(axis): Axis) -> GpuView<'a, T, D::Larger> {
        let with = |lengths: &D, new| {
            let mut larger = D::Larger::zeros(lengths.ndim() + 1);
            let (before, after) = lengths.slice().split_at(axis);
            let all = before.iter().chain([&new]).chain(after);
            larger.slice_mut().iter_mut().zip(all).for_each(|(to, &from)| *to = from);
            larger
        };
        self.rearranged(0, with(&self.shape, 1), with(&self.strides, 0))
    }

    /// With axes of one cell before its own, up to three.
    pub(crate) fn volume(&self) -> GpuView<'a, T, Ix3> {
        let mut axes = self.axes().rev().map(|(length, stride)| (length, stride.cast_unsigned()));
        let [columns, rows, planes] = [(); 3].map(|()| axes.next().unwrap_or((1, 0)));
        self.rearranged(0, Ix3(planes.0, rows.0, columns.0), Ix3(planes.1, rows.1, columns.1))
    }

    /// The box of this `shape` from the cell at `first`.
    pub(crate) fn inner(&self, first: D, shape: D) -> Self {
        let offset = (0..shape.ndim()).fold(0, |offset: usize, axis| {
            assert!(first[axis] + shape[axis] <= self.shape[axis]);
            offset.wrapping_add(first[axis].wrapping_mul(self.strides[axis]))
        });
        self.rearranged(offset, shape, self.strides.clone())
    }

    /// With its axes in reverse order.
    pub(crate) fn t(&self) -> Self {
        let [mut shape, mut strides] = [self.shape.clone(), self.strides.clone()];
        shape.slice_mut().reverse();
        strides.slice_mut().reverse();
        self.rearranged(0, shape, strides)
    }

    /// What is at `index` on the first axis.
    pub(crate) fn item(&self, index: usize) -> GpuView<'a, T, D::Smaller>
    where
        D: RemoveAxis,
    {
        assert!(index < self.shape[0]);
        let [shape, strides] = [&self.shape, &self.strides].map(|axes| axes.remove_axis(Axis(0)));
        self.rearranged(index.wrapping_mul(self.strides[0]), shape, strides)
    }

    /// `offset` and `strides` must reach only elements of `self`.
    fn rearranged<E>(&self, offset: usize, shape: E, strides: E) -> GpuView<'a, T, E> {
        let address = self.address.wrapping_add(offset.wrapping_mul(size_of::<T>()) as u64);
        GpuView { address, shape, strides, stream: self.stream, elements: PhantomData }
    }
}

impl<T> GpuView<'_, T> {
    pub(crate) fn part(&self, Rect { rows, columns }: &Rect) -> Self {
        self.inner(Ix2(rows.start, columns.start), Ix2(rows.len(), columns.len()))
    }
}

/// Room in a GPU's memory for a table, row after row with nothing between them.
#[derive(Debug)]
pub struct GpuViewMut<'a, T, D = Ix2>(GpuView<'a, T, D>);

impl<'a, T> GpuViewMut<'a, T> {
    /// `shape` is rows by columns.
    ///
    /// # Safety
    /// As for [`GpuView::from_raw_parts`]. The GPU must be able to write the memory too, nothing else may read it
    /// during a solve, and no input may lie in it.
    ///
    /// # Panics
    /// Unless `address` is a multiple of an element's size.
    pub unsafe fn from_raw_parts(address: u64, shape: (usize, usize), stream: GpuStream) -> Self {
        // SAFETY: the caller promises more.
        Self(unsafe { GpuView::from_raw_parts(address, shape, &[shape.1 as isize, 1], stream) })
    }

    pub(crate) fn part(&self, rect: &Rect) -> GpuViewMut<'_, T> {
        GpuViewMut(self.0.part(rect))
    }

    /// The cells of room that the caller made, which are contiguous.
    pub(crate) fn flat(&self) -> GpuView<'_, T, Ix1> {
        self.0.rearranged(0, Ix1(self.0.shape.size()), Ix1(1))
    }

    /// The same cells, as `count` tables of one height.
    pub(crate) fn stacked(&self, count: usize) -> GpuViewMut<'_, T, Ix3> {
        let (GpuView { shape, strides, .. }, height) = (&self.0, self.0.shape[0] / count);
        let strides = Ix3(height.wrapping_mul(strides[0]), strides[0], strides[1]);
        GpuViewMut(self.0.rearranged(0, Ix3(count, height, shape[1]), strides))
    }
}

impl<'a, T, D: Dimension> GpuViewMut<'a, T, D> {
    /// # Safety
    /// The elements are distinct, and the caller's to write.
    pub(crate) unsafe fn new(view: GpuView<'a, T, D>) -> Self {
        Self(view)
    }

    pub(crate) fn inner(&self, first: D, shape: D) -> GpuViewMut<'_, T, D> {
        GpuViewMut(self.0.inner(first, shape))
    }

    pub(crate) fn into_view(self) -> GpuView<'a, T, D> {
        self.0
    }

    pub(crate) fn view(&self) -> GpuView<'_, T, D> {
        self.0.rearranged(0, self.0.shape.clone(), self.0.strides.clone())
    }
}
