//! The one way that arrays travel between host and GPU.
//!
//! Pageable memory copies ten times slower than pinned, and pinning costs more than it saves. So an array
//! goes in pieces through a ring of small pinned slots: while the GPU copies one, the host's threads pack or
//! unpack another.

use std::collections::VecDeque;
use std::ops::Range;

use bytemuck::{Pod, cast_slice, cast_slice_mut};
use ndarray::{ArrayView2, ArrayViewMut2, Axis, aview_mut1, aview1, s};

use crate::backend::gpu::driver::{Buffer, Device, Event, Pinned, PitchedRows, Stream};
use crate::error::Result;

const SLOTS: usize = 4;
/// Pinning takes about 1 ms a MiB, so only large arrays get large pieces.
const PIECE_BYTES: Range<usize> = 512 << 10..8 << 20;
/// Pinning even a page takes about a millisecond, so a slot should seldom have to grow.
const SMALLEST_SLOT: usize = 128 << 10;
/// A copy on the host that is worth handing to another thread.
const TASK_BYTES: usize = 256 << 10;
/// A block whose lines stay in the first-level cache while it is transposed.
const BLOCK_BYTES: usize = 8 << 10;

pub struct Transfers {
    device: Device,
    slots: [Option<Slot>; SLOTS],
    /// The slot that has been left alone longest.
    next: usize,
}

struct Slot {
    memory: Pinned,
    /// Follows the last copy that used `memory`.
    copied: Event,
}

impl Drop for Slot {
    fn drop(&mut self) {
        // The memory goes back to the pool. If this fails, the device is copying nothing any more.
        let _ = self.copied.synchronize();
    }
}

impl Slot {
    /// Follows a copy that was just queued with the slot's event or, failing that, waits for it.
    fn mark(&self, stream: &Stream) -> Result<()> {
        stream.record(&self.copied).inspect_err(|_| drop(stream.synchronize()))
    }
}

impl Transfers {
    pub fn new(device: &Device) -> Self {
        Self { device: device.clone(), slots: Default::default(), next: 0 }
    }

    /// Queues a copy of `from` to `offset` bytes into `to`. Later work on `stream` sees it.
    pub fn upload<T: Pod>(&mut self, stream: &Stream, from: &[T], to: &Buffer, offset: usize) -> Result<()> {
        let row = aview1::<u8>(cast_slice(from)).insert_axis(Axis(0));
        self.upload_rows(stream, row, to, offset, size_of_val(from))
    }

    /// Fills `to` from `offset` bytes into `from`, once the work on `stream` is done.
    pub fn download<T: Pod>(
        &mut self,
        stream: &Stream,
        from: &Buffer,
        offset: usize,
        to: &mut [T],
    ) -> Result<()> {
        let pitch = size_of_val(to);
        let row = aview_mut1::<u8>(cast_slice_mut(to)).insert_axis(Axis(0));
        self.download_rows(stream, from, offset, pitch, row)
    }

    /// Like `upload`, with rows `pitch` bytes apart in `to`. The bytes between them are left alone.
    pub fn upload_rows<T: Pod + Send + Sync>(
        &mut self,
        stream: &Stream,
        from: ArrayView2<T>,
        to: &Buffer,
        offset: usize,
        pitch: usize,
    ) -> Result<()> {
        pieces::<T>(from.dim(), self.piece_cells::<T>(from.len()), offset, pitch).try_for_each(|piece| {
            self.upload_piece(stream, to, piece.on_device, |packed| {
                let packed = ArrayViewMut2::from_shape(piece.shape(), packed).expect("the piece's own size");
                copy(from.slice(s![piece.rows.clone(), piece.columns.clone()]), packed);
                Ok(())
            })
        })
    }

    /// Queues a copy to those `rows` of what `pack` writes, which is at most [`piece_cells`](Self::piece_cells).
    pub fn upload_piece<T: Pod>(
        &mut self,
        stream: &Stream,
        to: &Buffer,
        rows: PitchedRows,
        pack: impl FnOnce(&mut [T]) -> Result<()>,
    ) -> Result<()> {
        let (_, slot) = self.free_slot(rows.count * rows.width)?;
        pack(cast_slice_mut(&mut slot.memory.bytes_mut()[..rows.count * rows.width]))?;
        // SAFETY: the slot is next touched or dropped after its event.
        unsafe { stream.copy_to_device(&slot.memory, to, rows) }?;
        slot.mark(stream)
    }

    /// The cells that a slot should carry, of an array of so many. Room that is pinned already costs nothing.
    pub fn piece_cells<T>(&self, cells: usize) -> usize {
        let room = |slot: &Option<Slot>| slot.as_ref().map_or(0, |slot| slot.memory.bytes().len());
        let (bytes, pinned) = (cells * size_of::<T>(), self.slots.iter().map(room).min().unwrap_or(0));
        let wanted = (bytes / 32).next_power_of_two().max(pinned.min(bytes / SLOTS));
        wanted.clamp(PIECE_BYTES.start, PIECE_BYTES.end) / size_of::<T>()
    }

    /// Like `download`, with rows `pitch` bytes apart in `from`.
    pub fn download_rows<T: Pod + Send + Sync>(
        &mut self,
        stream: &Stream,
        from: &Buffer,
        offset: usize,
        pitch: usize,
        mut to: ArrayViewMut2<T>,
    ) -> Result<()> {
        let mut pieces = pieces::<T>(to.dim(), self.piece_cells::<T>(to.len()), offset, pitch);
        let mut under_way = VecDeque::with_capacity(SLOTS);
        loop {
            for piece in pieces.by_ref().take(SLOTS - under_way.len()) {
                let (index, slot) = self.free_slot(piece.bytes())?;
                // SAFETY: the slot is next touched or dropped after its event.
                unsafe { stream.copy_to_host(from, piece.on_device, &mut slot.memory, 0) }?;
                slot.mark(stream)?;
                under_way.push_back((index, piece));
            }
            let Some((index, piece)) = under_way.pop_front() else { return Ok(()) };
            let slot = self.slots[index].as_ref().expect("a piece is in it");
            slot.copied.synchronize()?;
            let packed = cast_slice(&slot.memory.bytes()[..piece.bytes()]);
            let packed = ArrayView2::from_shape(piece.shape(), packed).expect("the piece's own size");
            copy(packed, to.slice_mut(s![piece.rows, piece.columns]));
        }
    }

    /// The next slot of the ring and its index, once the GPU is done with it and it holds `bytes`.
    fn free_slot(&mut self, bytes: usize) -> Result<(usize, &mut Slot)> {
        let index = self.next;
        self.next = (index + 1) % SLOTS;
        let place = &mut self.slots[index];
        let slot = match place.take_if(|slot| slot.memory.bytes().len() >= bytes) {
            Some(slot) => slot,
            None => Slot {
                memory: self.device.pinned(bytes.next_power_of_two().max(SMALLEST_SLOT))?,
                copied: self.device.event()?,
            },
        };
        let slot = place.insert(slot);
        slot.copied.synchronize()?;
        Ok((index, slot))
    }
}

/// The part of an array that one slot carries.
struct Piece {
    rows: Range<usize>,
    columns: Range<usize>,
    on_device: PitchedRows,
}

impl Piece {
    fn shape(&self) -> (usize, usize) {
        (self.rows.len(), self.columns.len())
    }

    fn bytes(&self) -> usize {
        self.on_device.count * self.on_device.width
    }
}

/// Cuts an array into runs of whole rows, or into parts of a row where one is too long.
fn pieces<T>(
    (rows, columns): (usize, usize),
    cells: usize,
    offset: usize,
    pitch: usize,
) -> impl Iterator<Item = Piece> {
    let (size, width) = (size_of::<T>(), columns.clamp(1, cells));
    // The driver takes no pitch beyond 31 bits.
    let height = if i32::try_from(pitch).is_ok() { cells / width } else { 1 };
    (0..rows).step_by(height).flat_map(move |top| {
        (0..columns).step_by(width).map(move |left| {
            let (rows, columns) = (top..rows.min(top + height), left..columns.min(left + width));
            let offset = offset + top * pitch + left * size;
            let on_device = PitchedRows { offset, pitch, width: columns.len() * size, count: rows.len() };
            Piece { rows, columns, on_device }
        })
    })
}

/// Copies between any two layouts, halving the array until a part suits one thread and its cache.
fn copy<T: Pod + Send + Sync>(from: ArrayView2<T>, mut to: ArrayViewMut2<T>) {
    let bytes = from.len() * size_of::<T>();
    let whole_rows = from.strides()[1] == 1 && to.strides()[1] == 1;
    if bytes <= if whole_rows { TASK_BYTES } else { BLOCK_BYTES } || from.len() == 1 {
        return match (from.as_slice(), to.as_slice_mut()) {
            (Some(from), Some(to)) => to.copy_from_slice(from),
            _ => to.assign(&from),
        };
    }
    let across_rows = from.nrows() > if whole_rows { 1 } else { from.ncols() };
    let axis = Axis(if across_rows { 0 } else { 1 });
    let half = from.len_of(axis) / 2;
    let (from, to) = (from.split_at(axis, half), to.split_at(axis, half));
    if bytes > TASK_BYTES {
        rayon::join(|| copy(from.0, to.0), || copy(from.1, to.1));
    } else {
        copy(from.0, to.0);
        copy(from.1, to.1);
    }
}

#[cfg(test)]
mod tests {
    use ndarray::{Array2, ShapeBuilder};

    use super::*;
    use crate::backend::gpu::driver::device_for_test;

    #[test]
    fn rows_of_any_layout_go_and_return_and_leave_the_padding_alone() {
        let Some(device) = device_for_test() else { return };
        let (stream, mut transfers) = (device.stream().unwrap(), Transfers::new(&device));
        // Empty, tiny, more pieces than slots, and rows longer than a piece.
        let shapes = [(0, 3), (3, 0), (1, 1), (5, 7), (1001, 777), (2, 150_001), (150_001, 1)];
        for ((rows, columns), padding) in shapes.into_iter().flat_map(|shape| [(shape, 0), (shape, 3)]) {
            let cell = |(i, j)| (1 + i * columns + j) as u32;
            let by_rows = Array2::from_shape_fn((rows, columns), cell);
            let by_columns = Array2::from_shape_fn((rows, columns).f(), cell);
            let (offset, pitch) = (8, 4 * (columns + padding));
            let buffer = device.buffer(offset + rows * pitch).unwrap();
            for array in [by_rows.view(), by_columns.view(), by_rows.slice(s![..;-1, ..;-1])] {
                stream.zero(&buffer, 0..buffer.len()).unwrap();
                transfers.upload_rows(&stream, array, &buffer, offset, pitch).unwrap();

                let mut padded = Array2::from_elem((rows, columns + padding), u32::MAX);
                transfers.download(&stream, &buffer, offset, padded.as_slice_mut().unwrap()).unwrap();
                assert!(padded.slice(s![.., ..columns]) == array, "{rows} x {columns}");
                assert!(padded.slice(s![.., columns..]).iter().all(|&word| word == 0));

                let mut back = Array2::<u32>::zeros((rows, columns).set_f(padding == 0));
                transfers.download_rows(&stream, &buffer, offset, pitch, back.view_mut()).unwrap();
                assert!(back == array, "{rows} x {columns}");
            }
        }
    }
}
