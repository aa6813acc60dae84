//! Passes over arrays that lie on the card, with `kernels/elements.cu`, and their ways to and from a queue's buffers.

use std::sync::Arc;

use bytemuck::{Pod, Zeroable};
use ndarray::{ArrayViewMut2, Dimension, Ix1, Ix2, Ix3};

use super::kernel_table::{KernelFamily, SUMMARISE, TRANSFORM};
use super::params::{DeviceArray, DeviceSummary, ElementParams, Strided};
use super::queue::{LaunchRequest, Queue, StreamState};
use crate::backend::gpu::driver::{Buffer, PitchedRows};
use crate::error::Result;
use crate::grid::{
    Allowed, Band, Element, ElementType, GpuView, GpuViewMut, GridSource, Input, Monitor, Slab, Span,
    bits_of, write_slab,
};

/// Enough tickets to keep every warp busy, and few enough summaries to read back at once.
const MOST_RUNS: usize = 1 << 14;
const SHORTEST_RUN: usize = 1 << 10;

/// What becomes of each element. `stand_in` holds the bits of one, and a *missing* one is NaN or has no data.
#[derive(Clone, Copy)]
pub(crate) enum Transform {
    /// Integers may widen. Where there is no data, it gives the stand-in.
    Copy {
        stand_in: i64,
    },
    /// Times a factor, in `f64`.
    Scale(f64),
    /// A number over its absolute value, in `f64`.
    Divide(f64),
    Root,
    /// Reads nothing, and gives the stand-in outside the band.
    Wall {
        band: Band,
        stand_in: i64,
    },
    /// Its key, in the values' order or `reversed`. A missing one gives the stand-in.
    ToKey {
        reversed: bool,
        stand_in: i64,
    },
    FromKey {
        reversed: bool,
    },
    /// Copies the missing ones alone.
    Restore,
    /// Gives an integer `level`, but for a missing one the stand-in.
    Level {
        level: i64,
        stand_in: i64,
    },
}

/// As `kernels/elements.cu` numbers them.
enum Operation {
    Copy,
    Scale,
    Divide,
    Root,
    Wall,
    ToKey,
    FromKey,
    Restore,
    Level,
    Scatter,
}

impl Transform {
    pub const COPY: Self = Self::Copy { stand_in: 0 };

    pub fn fill(stand_in: i64) -> Self {
        Self::Wall { band: Band { lowest: 1, highest: 0 }, stand_in }
    }

    fn params(self) -> ElementParams {
        let flip = |reversed: bool| -i64::from(reversed);
        let of = |operation: Operation| ElementParams { operation: operation as i32, ..Zeroable::zeroed() };
        match self {
            Self::Copy { stand_in } => ElementParams { stand_in, ..of(Operation::Copy) },
            Self::Scale(factor) => ElementParams { factor, ..of(Operation::Scale) },
            Self::Divide(factor) => ElementParams { factor, ..of(Operation::Divide) },
            Self::Root => of(Operation::Root),
            Self::Wall { band: Band { lowest, highest }, stand_in } => {
                ElementParams { lowest, highest, stand_in, ..of(Operation::Wall) }
            }
            Self::ToKey { reversed, stand_in } => {
                ElementParams { flip: flip(reversed), stand_in, ..of(Operation::ToKey) }
            }
            Self::FromKey { reversed } => ElementParams { flip: flip(reversed), ..of(Operation::FromKey) },
            Self::Restore => of(Operation::Restore),
            Self::Level { level, stand_in } => ElementParams { level, stand_in, ..of(Operation::Level) },
        }
    }
}

/// An array on the card for a pass to read, and the mask of its cells that have no data.
#[derive(Clone, Copy)]
pub(crate) struct Masked<'a, T, D = Ix2> {
    pub values: GpuView<'a, T, D>,
    pub nodata: Option<GpuView<'a, bool, D>>,
}

impl<'a, T, D> From<GpuView<'a, T, D>> for Masked<'a, T, D> {
    fn from(values: GpuView<'a, T, D>) -> Self {
        Self { values, nodata: None }
    }
}

/// What a summary refuses, and how it orders keys.
#[derive(Clone, Copy)]
pub(crate) struct Check<'a, T, D> {
    pub allowed: Allowed,
    /// An element whose key is above that of its twin in this array is refused too.
    pub ceiling: Option<GpuView<'a, T, D>>,
    pub reversed: bool,
}

impl<T, D> From<Allowed> for Check<'_, T, D> {
    fn from(allowed: Allowed) -> Self {
        Self { allowed, ceiling: None, reversed: false }
    }
}

/// Of the elements that have data.
pub(crate) struct Summary {
    /// Counted row by row.
    pub first_refused: Option<usize>,
    /// Of the finite numbers.
    pub span: Span,
    /// About the sum of their absolute values.
    pub magnitude: f64,
    pub least_key: i64,
}

/// An array of our own on the card, in standard layout.
pub(crate) struct GpuArray<T: 'static, D = Ix2> {
    cells: GpuViewMut<'static, T, D>,
    buffer: Arc<Buffer>,
}

impl<T, D: Dimension> GpuArray<T, D> {
    pub fn view(&self) -> GpuView<'_, T, D> {
        self.cells.view()
    }

    pub fn cells(&self) -> &GpuViewMut<'_, T, D> {
        &self.cells
    }
}

/// A view's lengths and, times `scale`, its strides, as those of a stack of matrices.
pub(super) fn as_stack<T, D: Dimension>(view: &GpuView<'_, T, D>, scale: usize) -> ([usize; 3], Strided) {
    let mut axes = view.axes().rev().map(|(length, stride)| (length, stride as i64 * scale as i64));
    let [columns, rows, matrices] = [(); 3].map(|()| axes.next().unwrap_or((1, 0)));
    let strides = Strided { first: view.address, matrix: matrices.1, row: rows.1, column: columns.1 };
    ([matrices.0, rows.0, columns.0], strides)
}

/// A kernel's side of `view`, which must have the `shape` of the pass.
fn array_of<T, D: Dimension>(view: &GpuView<'_, T, D>, element: ElementType, shape: &D) -> DeviceArray {
    assert_eq!(&view.raw_dim(), shape);
    DeviceArray { bytes: as_stack(view, size_of::<T>()).1, element: element as i32, padding: 0 }
}

impl<T: Element, D: Dimension> Masked<'_, T, D> {
    fn added_to(&self, params: ElementParams) -> ElementParams {
        let shape = self.values.raw_dim();
        let nodata =
            self.nodata.as_ref().map_or(Zeroable::zeroed(), |mask| array_of(mask, bool::TYPE, &shape));
        ElementParams { from: array_of(&self.values, T::TYPE, &shape), nodata, ..params }
    }
}

/// The caller's stream has the views of these methods. All but `load_rows` return once the card is done.
impl Queue {
    pub fn array<T, D: Dimension>(&mut self, shape: D) -> Result<GpuArray<T, D>> {
        let buffer = self.allocate::<T>(shape.size_checked().unwrap_or(usize::MAX))?;
        let strides = Vec::from_iter(shape.default_strides().slice().iter().map(|&stride| stride as isize));
        // SAFETY: the array keeps the buffer, which has its size.
        let cells = unsafe {
            GpuViewMut::new(GpuView::from_raw_parts(
                buffer.address(),
                shape,
                &strides,
                self.borrowed_stream(),
            ))
        };
        Ok(GpuArray { cells, buffer })
    }

    /// A copy of `input` on the card.
    pub fn array_from<T: Element, D: Dimension>(&mut self, input: Input<'_, T, D>) -> Result<GpuArray<T, D>> {
        let array = self.array(input.raw_dim())?;
        match input {
            Input::Gpu(view) => self.transform(Transform::COPY, view.into(), array.cells())?,
            Input::Host(view) => {
                let view = view.as_standard_layout();
                let elements = view.as_slice().expect("standard layout");
                self.write::<u8>(bytemuck::cast_slice(elements), &array.buffer, 0)?;
            }
        }
        Ok(array)
    }

    pub fn download<T: Element + Pod>(
        &mut self,
        from: GpuView<'_, T>,
        to: ArrayViewMut2<'_, T>,
    ) -> Result<()> {
        let packed = self.array_from(from.into())?;
        let StreamState { stream, transfers, .. } = &mut self.state;
        transfers.download_rows(stream, &packed.buffer, 0, to.ncols() * size_of::<T>(), to)
    }

    /// Some rows of `buffer`. `offset` and `pitch` are in bytes.
    pub(super) fn rows_of<'a, T>(
        &self,
        buffer: &'a Buffer,
        (offset, pitch): (usize, usize),
        shape: (usize, usize),
    ) -> GpuViewMut<'a, T> {
        let row_bytes = shape.1 * size_of::<T>();
        assert!(row_bytes <= pitch && offset + shape.0 * pitch + row_bytes <= buffer.len() + pitch);
        let (address, strides) = (buffer.address() + offset as u64, [(pitch / size_of::<T>()) as isize, 1]);
        // SAFETY: the rows lie apart, in a buffer of ours.
        unsafe { GpuViewMut::new(GpuView::from_raw_parts(address, shape, &strides, self.borrowed_stream())) }
    }

    /// A volume in `buffer`: its first cell, and the cells from one plane to the next and from one row to the next.
    pub(super) fn volume_of<'a, T>(
        &self,
        buffer: &'a Buffer,
        (first, [plane_pitch, pitch]): (usize, [usize; 2]),
        shape @ [planes, rows, columns]: [usize; 3],
    ) -> GpuViewMut<'a, T, Ix3> {
        let end = first + (planes - 1) * plane_pitch + (rows - 1) * pitch + columns;
        assert!(columns <= pitch && rows * pitch <= plane_pitch && end * size_of::<T>() <= buffer.len());
        let (address, strides) =
            (buffer.address() + (first * size_of::<T>()) as u64, [plane_pitch as isize, pitch as isize, 1]);
        // SAFETY: the rows lie apart, in a buffer of ours.
        unsafe { GpuViewMut::new(GpuView::from_raw_parts(address, shape, &strides, self.borrowed_stream())) }
    }

    /// Has `source` write the `volume_of` a buffer.
    pub(super) fn load_volume<T: Pod + Send + Sync>(
        &mut self,
        source: GridSource<'_, T>,
        shape: [usize; 3],
        to: &Buffer,
        place @ (first, [plane_pitch, pitch]): (usize, [usize; 2]),
        monitor: &Monitor,
    ) -> Result<()> {
        let source = match source {
            GridSource::Host(source) => source,
            GridSource::Gpu(write) => return write(&self.volume_of(to, place, shape)),
        };
        let (whole, is_dense) = (Slab::whole(shape), [plane_pitch, pitch] == [shape[1] * shape[2], shape[2]]);
        let StreamState { stream, transfers, .. } = &mut self.state;
        // One copy takes rows that are evenly spaced.
        let most = transfers.piece_cells::<T>(whole.cells()).min(if is_dense {
            usize::MAX
        } else {
            shape[1] * shape[2]
        });
        whole.cut(most).try_for_each(|slab| {
            let count = if is_dense { 1 } else { slab.shape[1] };
            let (offset, width) = (
                first + slab.first[0] * plane_pitch + slab.first[1] * pitch + slab.first[2],
                slab.cells() / count,
            );
            let [offset, pitch, width] =
                [offset, if count == 1 { width } else { pitch }, width].map(|cells| cells * size_of::<T>());
            let rows = PitchedRows { offset, pitch, width, count };
            transfers.upload_piece(stream, to, rows, |cells| write_slab(source, slab, cells, monitor))
        })
    }

    /// Copies `from`, wherever it lies, to `rows_of` a buffer. Later work on this queue sees it.
    pub(super) fn load_rows<T: Pod + Send + Sync>(
        &mut self,
        from: Input<'_, T>,
        to: &Buffer,
        (offset, pitch): (usize, usize),
    ) -> Result<()> {
        match from {
            Input::Host(rows) => {
                self.state.transfers.upload_rows(&self.state.stream, rows, to, offset, pitch)
            }
            Input::Gpu(rows) => {
                let (shape, to) = (rows.raw_dim(), self.rows_of::<T>(to, (offset, pitch), from.dim()));
                let [from, other] = [rows, to.view()].map(|view| array_of(&view, word_of::<T>(), &shape));
                self.pass(TRANSFORM, &shape, ElementParams { from, other, ..Transform::COPY.params() })
            }
        }
    }

    /// Gives the `wall` to every cell but those in `band`, if there is one.
    pub(super) fn wall<T: Pod, D: Dimension>(
        &mut self,
        cells: &GpuViewMut<'_, T, D>,
        band: Option<Band>,
        wall: T,
    ) -> Result<()> {
        let (stand_in, shape) = (bits_of(wall), cells.view().raw_dim());
        let transform = band.map_or(Transform::fill(stand_in), |band| Transform::Wall { band, stand_in });
        let other = array_of(&cells.view(), word_of::<T>(), &shape);
        self.pass(TRANSFORM, &shape, ElementParams { other, ..transform.params() })
    }

    /// Gives `value` to the first `count` cells of a buffer.
    pub(super) fn fill_cells<T: Pod>(&mut self, buffer: &Buffer, count: usize, value: T) -> Result<()> {
        assert!(count * size_of::<T>() <= buffer.len());
        let params =
            ElementParams { other: cells_of::<T>(buffer), ..Transform::fill(bits_of(value)).params() };
        self.pass(TRANSFORM, &Ix1(count), params)
    }

    /// Gives the cells of a buffer that have these indices, which differ, their values.
    pub(super) fn scatter<T: Pod>(
        &mut self,
        buffer: &Buffer,
        cells: impl Iterator<Item = (usize, T)>,
    ) -> Result<()> {
        let words = Vec::from_iter(cells.map(|(index, value)| [index as i64, bits_of(value)]));
        assert!(words.iter().all(|&[index, _]| (index as usize) < buffer.len() / size_of::<T>()));
        let bytes = Strided { first: self.upload(&words)?, matrix: 0, row: 8, column: 16 };
        let params = ElementParams {
            operation: Operation::Scatter as i32,
            from: DeviceArray { bytes, element: i64::TYPE as i32, padding: 0 },
            other: cells_of::<T>(buffer),
            ..Zeroable::zeroed()
        };
        self.pass(TRANSFORM, &Ix1(words.len()), params)
    }

    pub fn transform<T: Element, U: Element, D: Dimension>(
        &mut self,
        transform: Transform,
        from: Masked<'_, T, D>,
        to: &GpuViewMut<'_, U, D>,
    ) -> Result<()> {
        let shape = from.values.raw_dim();
        let other = array_of(&to.view(), U::TYPE, &shape);
        self.pass(TRANSFORM, &shape, from.added_to(ElementParams { other, ..transform.params() }))
    }

    pub fn summarise<T: Element, D: Dimension>(
        &mut self,
        array: Masked<'_, T, D>,
        Check { allowed: Allowed { least, most, gap }, ceiling, reversed }: Check<'_, T, D>,
    ) -> Result<Summary> {
        let shape = array.values.raw_dim();
        let count = shape.size().div_ceil(run_length(shape.size()));
        let summaries = self.allocate::<DeviceSummary>(count)?;
        let params = ElementParams {
            other: ceiling.map_or(Zeroable::zeroed(), |ceiling| array_of(&ceiling, T::TYPE, &shape)),
            least,
            most,
            gap,
            flip: -i64::from(reversed),
            summaries: summaries.address(),
            ..Zeroable::zeroed()
        };
        self.pass(SUMMARISE, &shape, array.added_to(params))?;
        let runs = self.read::<DeviceSummary>(&summaries, 0, count)?;
        Ok(Summary {
            first_refused: runs
                .iter()
                .map(|run| run.first_refused as usize)
                .find(|&index| index < shape.size()),
            span: runs.iter().fold(Span::EMPTY, |span, run| span.join(Span(run.least, run.greatest))),
            magnitude: runs.iter().map(|run| run.magnitude).sum(),
            least_key: runs.iter().fold(i64::MAX, |key, run| key.min(run.least_key)),
        })
    }

    fn pass<D: Dimension>(&mut self, family: KernelFamily, shape: &D, params: ElementParams) -> Result<()> {
        let (elements, mut axes) = (shape.size(), shape.slice().iter().rev());
        if elements == 0 {
            return Ok(());
        }
        let [columns, rows] = [(); 2].map(|()| axes.next().map_or(1, |&length| length as i64));
        let (kernel, run) = (self.load_kernel(family, 0)?, run_length(elements));
        let (tickets, (counters, control)) = (elements.div_ceil(run), self.counters(0)?);
        let blocks = kernel.resident.min(tickets.div_ceil(family.warps(kernel.config)));
        let monitor = Monitor::new(None, 0);
        let request =
            LaunchRequest { kernel, blocks, cooperative: false, counters, tickets, cells: 0, monitor };
        let params =
            ElementParams { rows, columns, elements: elements as i64, run: run as i64, control, ..params };
        // SAFETY: both kernels take these, and `array_of` has seen that every array has the shape.
        unsafe { self.enqueue(request, [params]) }?;
        self.wait()
    }
}

fn run_length(elements: usize) -> usize {
    elements.div_ceil(MOST_RUNS).next_multiple_of(SHORTEST_RUN).max(SHORTEST_RUN)
}

/// A whole buffer, as one row.
fn cells_of<T>(buffer: &Buffer) -> DeviceArray {
    let bytes = Strided { first: buffer.address(), matrix: 0, row: 0, column: size_of::<T>() as i64 };
    DeviceArray { bytes, element: word_of::<T>() as i32, padding: 0 }
}

/// A type in which a table's cells can be moved.
fn word_of<T>() -> ElementType {
    match size_of::<T>() {
        4 => ElementType::U32,
        8 => ElementType::U64,
        bytes => unreachable!("no table has cells of {bytes} bytes"),
    }
}
