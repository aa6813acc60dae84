//! One series, as the caller has it.

use ndarray::{ArrayView1, ArrayView2, Axis, Ix1, aview1};

use crate::grid::{GpuView, Input};

/// A borrowed series: a slice, vector or 1-D view of samples, or a 2-D view with a row for each time step and a column
/// for each channel. Views may have any layout, and lie on a GPU.
#[derive(Clone, Copy, Debug)]
pub struct Series<'a, T>(pub(super) Input<'a, T>);

macro_rules! series_from {
    ($($source:ty: |$samples:ident| $input:expr;)+) => {$(
        impl<'a, T> From<$source> for Series<'a, T> {
            fn from($samples: $source) -> Self {
                Self($input.into())
            }
        }
    )+};
}
series_from! {
    Input<'a, T>: |samples| samples;
    Input<'a, T, Ix1>: |samples| samples.insert_axis(Axis(1));
    ArrayView2<'a, T>: |samples| samples;
    ArrayView1<'a, T>: |samples| samples.insert_axis(Axis(1));
    GpuView<'a, T>: |samples| samples;
    GpuView<'a, T, Ix1>: |samples| samples.insert_axis(Axis(1));
    &'a [T]: |samples| aview1(samples).insert_axis(Axis(1));
    &'a Vec<T>: |samples| aview1(samples).insert_axis(Axis(1));
}
