//! What a kernel is passed: the mirror of `kernels/job.cuh` and of each rule's inputs.

use bytemuck::{Pod, Zeroable};

/// An address on the device.
pub(super) type Address = u64;

/// `Counters`, and the progress counters after it, take a cache line each.
pub(super) const COUNTER_BYTES: usize = 128;
pub(super) const SHARED_COUNTERS: usize = 3;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Plan {
    pub height: i64,
    pub width: i64,
    pub first_row: i64,
    pub end_row: i64,
    pub strips: i64,
    pub span: i64,
    pub spacing: i64,
    pub diagonal: i64,
    pub counters: Address,
    pub signals: Address,
    pub schedule: i32,
    pub padding: i32,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Borders {
    pub across: Address,
    pub down: Address,
    pub corners: Address,
    pub peaks: Address,
}

/// Every part is whole 8-byte words, so packing moves nothing.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, packed)]
pub(super) struct Job<I> {
    pub plan: Plan,
    pub borders: Borders,
    pub inputs: I,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct AlignInputs {
    pub query: Address,
    pub target: Address,
    pub scores: Address,
    pub query_letters: i32,
    pub target_letters: i32,
    pub first_cost: i32,
    pub extend_cost: i32,
    pub headroom: i32,
    pub padding: i32,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct MatrixInputs {
    pub matrix: Address,
    pub table: Address,
    pub pitch: i64,
}
