//! What a kernel is passed: the mirror of `kernels/params.cuh` and `kernels/batch_walker.cuh`, and of each rule's inputs.

use bytemuck::{Pod, Zeroable};

/// An address on the device.
pub(crate) type Address = u64;

/// `Counters`, and the progress counters after it, take a cache line each.
pub(crate) const COUNTER_BYTES: usize = 128;
pub(crate) const SHARED_COUNTERS: usize = 5;
pub(crate) const DEADLINE_COUNTER: usize = 4;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Control {
    pub counters: Address,
    pub signals: Address,
    pub time_slice_ns: i64,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Rectangle {
    pub top: i64,
    pub left: i64,
    pub height: i64,
    pub width: i64,
    pub first_row: i64,
    pub end_row: i64,
    pub strips: i64,
    pub span: i64,
    pub spacing: i64,
    pub lowest: i64,
    pub highest: i64,
    pub first_strip: i64,
    pub across: i64,
    pub across_stride: i64,
    pub down: i64,
    pub down_stride: i64,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Plan {
    pub first: Rectangle,
    pub rectangles: Address,
    pub rectangle_count: i64,
    pub tickets: i64,
    pub diagonal: i64,
    pub control: Control,
    pub schedule: i32,
    pub padding: i32,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Borders {
    pub lines: Address,
    pub corners: Address,
    pub peaks: Address,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct StripPeak {
    pub score: i32,
    pub panel: i32,
}

/// Every part is whole 8-byte words, so packing moves nothing.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, packed)]
pub(crate) struct ChainParams<I> {
    pub plan: Plan,
    pub borders: Borders,
    pub inputs: I,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct AlignInputs {
    pub query: Address,
    pub target: Address,
    pub scoring: DeviceScoring,
    pub headroom: i32,
    pub padding: i32,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Strided {
    pub first: Address,
    pub matrix: i64,
    pub row: i64,
    pub column: i64,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct MatrixInputs {
    pub matrices: Strided,
    pub tables: Strided,
    pub refusals: Address,
    pub least: f64,
    pub has_free_start: i64,
}

/// The shared memory of `PathTraceback`, in cells.
pub(crate) const PATH_TRACEBACK_CELLS: usize = 32 * 32;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct PathListInputs {
    pub tables: Strided,
    pub refusals: Address,
    pub ends: Address,
    pub steps: Address,
    pub most_steps: i64,
    pub has_free_ends: i64,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct PathEnd {
    pub value: f64,
    pub column: i64,
    pub steps: i64,
    pub is_refused: i64,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct DeviceArray {
    pub bytes: Strided,
    pub element: i32,
    pub padding: i32,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct ElementParams {
    pub from: DeviceArray,
    pub nodata: DeviceArray,
    pub other: DeviceArray,
    pub rows: i64,
    pub columns: i64,
    pub elements: i64,
    pub run: i64,
    pub factor: f64,
    pub least: f64,
    pub most: f64,
    pub gap: f64,
    pub lowest: i64,
    pub highest: i64,
    pub stand_in: i64,
    pub level: i64,
    pub flip: i64,
    pub summaries: Address,
    pub control: Control,
    pub operation: i32,
    pub padding: i32,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct DeviceSummary {
    pub first_refused: i64,
    pub least: f64,
    pub greatest: f64,
    pub magnitude: f64,
    pub least_key: i64,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct DeviceScoring {
    pub scores: Address,
    pub query_letters: i32,
    pub target_letters: i32,
    pub pieces: [DeviceGap; 2],
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct DeviceGap {
    pub first: i32,
    pub extend: i32,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct BatchPlan {
    pub tasks: i64,
    pub queries: i64,
    pub targets: i64,
    pub query_list: Address,
    pub target_list: Address,
    pub scratch: Address,
    pub scratch_bytes: i64,
    pub line_steps: i64,
    pub control: Control,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, packed)]
pub(crate) struct BatchParams<I> {
    pub plan: BatchPlan,
    pub inputs: I,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct DeviceSequences {
    pub codes: Address,
    pub offsets: Address,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct AlignBatchInputs {
    pub queries: DeviceSequences,
    pub targets: DeviceSequences,
    pub scoring: DeviceScoring,
    pub scores: Address,
    pub traces: Address,
    pub operations: Address,
    pub operation_words: i32,
    pub mode: i32,
}

/// The shared memory of `ListTraceback`: for each column, its moves, its top border and its letter.
pub(crate) const fn list_traceback_bytes(pieces: usize) -> usize {
    256 * (128 * pieces + 4 * (1 + pieces) + 1)
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct AlignListInputs {
    pub query: Address,
    pub target: Address,
    pub scoring: DeviceScoring,
    pub scores: Address,
    pub traces: Address,
    pub operations: Address,
    pub first_words: Address,
    pub strip_rows: i32,
    pub mode: i32,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Trace {
    pub query_start: i32,
    pub target_start: i32,
    pub query_end: i32,
    pub target_end: i32,
    pub operations: i32,
}

/// A ticket of -1 is nobody's.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct DeviceVisit {
    pub plane: i32,
    pub strip: i32,
    pub sweeps: i32,
    pub above: i32,
    pub before: i32,
    pub earlier: i32,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct StencilParams {
    pub cells: Address,
    pub loads: Address,
    pub residuals: Address,
    pub visits: Address,
    pub tickets: i64,
    pub height: i64,
    pub width: i64,
    pub pitch: i64,
    pub plane_pitch: i64,
    pub constants: [f64; 3],
    pub control: Control,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct FrontParams {
    pub cells: Address,
    pub coefficients: Address,
    pub guide: Address,
    pub visits: Address,
    pub urgencies: Address,
    pub tickets: i64,
    pub shape: [i64; 3],
    pub source_slowness: f64,
    /// Room for as many cells.
    pub constants: [u64; 19],
    pub control: Control,
    pub tile: [i32; 3],
    pub sides: u32,
    pub is_second: i32,
    pub padding: i32,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct CostInputs {
    pub x: Address,
    pub y: Address,
    pub x_pitch: i64,
    pub y_pitch: i64,
    pub channels: i32,
    pub cost: i32,
}

/// Whole words and an even count of numbers, so packing moves nothing.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, packed)]
pub(crate) struct FormulaInputs<T> {
    pub rows: Address,
    pub columns: Address,
    pub slab: Address,
    pub pitch: i64,
    pub costs: CostInputs,
    pub numbers: [T; 32],
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct DeviceMember {
    pub start: i64,
    pub interleaved: i64,
    pub length: i32,
    pub radius: i32,
    pub cutoff: f64,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct TrellisParams {
    pub x: Strided,
    pub y: Strided,
    pub targets: Strided,
    pub lengths: Strided,
    pub values: Strided,
    pub scales: Strided,
    pub items: i64,
    pub rows: i64,
    pub columns: i64,
    pub channels: i64,
    pub blank: i64,
    pub radius: i64,
    pub percent: f64,
    pub factor: f64,
    pub tape: Address,
    pub gradient: Address,
    pub lines: Address,
    pub tickets: i64,
    pub control: Control,
}

/// Every part is whole words, so packing moves nothing.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, packed)]
pub(crate) struct PairParams<T> {
    pub queries: Address,
    pub targets: Address,
    pub query_count: i64,
    pub target_count: i64,
    pub highest: i64,
    pub top: Address,
    pub left: Address,
    pub corner: [f64; 8],
    pub results: Address,
    pub answer: i64,
    pub scratch: Address,
    pub line_cells: i64,
    pub control: Control,
    pub inputs: FormulaInputs<T>,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct CeilingParams {
    pub control: Control,
    pub totals: Address,
    pub repeats: i32,
    pub step: i32,
    pub floor: i32,
    pub padding: i32,
}
