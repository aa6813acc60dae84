//! A caller that keeps arrays on the first GPU, real or emulated, and has a stream of its own.

use std::cell::RefCell;
use std::ptr::null_mut;

use bytemuck::{NoUninit, Pod, bytes_of, pod_collect_to_vec};
use libloading::Library;
use ndarray::{Array2, ArrayView, Dimension, IntoDimension};
use wavetile::{GpuStream, GpuView, GpuViewMut};

/// Fills the bytes around and between elements. As a float it is NaN.
const FILLER: u8 = 0xff;
const NON_BLOCKING: u32 = 1;

pub struct Card {
    driver: Library,
    stream: u64,
    /// Each allocation's address and size, and the pinned memory from which it was filled.
    blocks: RefCell<Vec<(u64, usize, *mut u8)>>,
}

macro_rules! call {
    ($driver:expr, $name:ident($($argument:expr => $type:ty),*)) => {{
        let function = $driver.get::<unsafe extern "C" fn($($type),*) -> u32>(stringify!($name)).unwrap();
        assert_eq!(function($($argument),*), 0, stringify!($name));
    }};
}

impl Card {
    pub fn open() -> Self {
        let (mut context, mut stream) = (0, 0);
        // SAFETY: the signatures are the driver's, here and below.
        unsafe {
            let driver = Library::new("libcuda.so.1").unwrap();
            call!(driver, cuInit(0 => u32));
            call!(driver, cuDevicePrimaryCtxRetain(&raw mut context => *mut u64, 0 => i32));
            call!(driver, cuCtxPushCurrent_v2(context => u64));
            call!(driver, cuStreamCreate(&raw mut stream => *mut u64, NON_BLOCKING => u32));
            Self { driver, stream, blocks: RefCell::default() }
        }
    }

    pub fn stream(&self) -> GpuStream {
        GpuStream::new(0, self.stream)
    }

    /// Queues a copy of `array` with the same strides, `skew` elements past an aligned address.
    pub fn lend<T: NoUninit, D: Dimension>(&self, array: ArrayView<T, D>, skew: usize) -> GpuView<'_, T, D> {
        let offset =
            |at: &[usize]| at.iter().zip(array.strides()).map(|(&i, step)| i as isize * step).sum::<isize>();
        let places = Vec::from_iter(array.indexed_iter().map(|(at, _)| offset(at.into_dimension().slice())));
        let first = skew as isize - places.iter().min().unwrap_or(&0);
        let mut bytes =
            vec![FILLER; (first + places.iter().max().unwrap_or(&0) + 1) as usize * size_of::<T>()];
        for (place, element) in places.iter().zip(&array) {
            bytes[(first + place) as usize * size_of::<T>()..][..size_of::<T>()]
                .copy_from_slice(bytes_of(element));
        }
        let address = self.upload(&bytes) + first as u64 * size_of::<T>() as u64;
        // SAFETY: the card keeps the block, which holds every element.
        unsafe { GpuView::from_raw_parts(address, array.raw_dim(), array.strides(), self.stream()) }
    }

    /// Lends `write` room for a table that is not aligned, and gives what it left there.
    pub fn with_room<T: Pod, A>(
        &self,
        shape: (usize, usize),
        write: impl FnOnce(GpuViewMut<T>) -> A,
    ) -> (A, Array2<T>) {
        self.with_room_between(size_of::<T>(), shape, write)
    }

    /// The same for so many bytes, aligned to 16.
    pub fn with_bytes<A>(&self, count: usize, write: impl FnOnce(GpuViewMut<u8>) -> A) -> (A, Array2<u8>) {
        self.with_room_between(16, (1, count), write)
    }

    /// With margins of this `size`, in bytes.
    fn with_room_between<T: Pod, A>(
        &self,
        size: usize,
        shape: (usize, usize),
        write: impl FnOnce(GpuViewMut<T>) -> A,
    ) -> (A, Array2<T>) {
        let address = self.upload(&vec![FILLER; shape.0 * shape.1 * size_of::<T>() + 2 * size]);
        // SAFETY: nothing else uses the block.
        let answer =
            write(unsafe { GpuViewMut::from_raw_parts(address + size as u64, shape, self.stream()) });
        let block = self.blocks.borrow_mut().pop().unwrap();
        let bytes = self.download(block);
        let (table, margins) =
            (&bytes[size..bytes.len() - size], [&bytes[..size], &bytes[bytes.len() - size..]]);
        assert!(margins.concat().iter().all(|&byte| byte == FILLER), "the table overflowed its room");
        (answer, Array2::from_shape_vec(shape, pod_collect_to_vec(table)).unwrap())
    }

    /// Keeps the stream busy for far longer than a small solve takes.
    pub fn delay(&self) {
        const BYTES: usize = 32 << 20;
        let address = self.upload(&vec![0; BYTES]);
        // SAFETY: the block has that size.
        (0..100).for_each(|_| unsafe {
            call!(self.driver, cuMemsetD8Async(address => u64, 0 => u8, BYTES => usize, self.stream => u64));
        });
    }

    fn upload(&self, bytes: &[u8]) -> u64 {
        let (mut address, mut pinned, size) = (0, null_mut(), bytes.len());
        // SAFETY: both allocations have the size, and last until `download` has drained the stream.
        unsafe {
            call!(self.driver, cuMemAlloc_v2(&raw mut address => *mut u64, size => usize));
            call!(self.driver, cuMemHostAlloc(&raw mut pinned => *mut *mut u8, size => usize, 0 => u32));
            pinned.copy_from(bytes.as_ptr(), size);
            call!(self.driver, cuMemcpyAsync(address => u64, pinned => *mut u8, size => usize, self.stream => u64));
        }
        self.blocks.borrow_mut().push((address, size, pinned));
        address
    }

    /// Frees the block too.
    fn download(&self, (address, size, pinned): (u64, usize, *mut u8)) -> Vec<u8> {
        // SAFETY: `upload` made the block.
        unsafe {
            call!(self.driver, cuMemcpyAsync(pinned => *mut u8, address => u64, size => usize, self.stream => u64));
            call!(self.driver, cuStreamSynchronize(self.stream => u64));
            let bytes = std::slice::from_raw_parts(pinned, size).to_vec();
            call!(self.driver, cuMemFree_v2(address => u64));
            call!(self.driver, cuMemFreeHost(pinned => *mut u8));
            bytes
        }
    }
}

/// Asserts that no array has changed since it was lent.
impl Drop for Card {
    fn drop(&mut self) {
        for block @ (_, size, pinned) in self.blocks.take() {
            // SAFETY: `upload` filled that many bytes.
            let lent = unsafe { std::slice::from_raw_parts(pinned, size) }.to_vec();
            assert!(self.download(block) == lent || std::thread::panicking(), "an input was changed");
        }
        // SAFETY: this undoes `open`.
        unsafe {
            call!(self.driver, cuStreamDestroy_v2(self.stream => u64));
            call!(self.driver, cuCtxPopCurrent_v2(&mut 0 => *mut u64));
            call!(self.driver, cuDevicePrimaryCtxRelease_v2(0 => i32));
        }
    }
}
