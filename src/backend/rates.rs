//! How fast each back end is. These choose between back ends and size their work, and never affect an answer.
//!
//! The GPU's figures are an H100's, which `gpu::slowdown` scales to the card in hand, and the CPU's are one Zen 4 thread's.

/// Vectors of cells a second on one CPU thread, and cells a second on a whole GPU.
#[derive(Clone, Copy)]
pub(crate) struct Rate {
    pub cpu_vectors: f64,
    pub gpu_cells: f64,
}

/// In 16-bit lanes.
pub(crate) const ALIGN: Rate = Rate { cpu_vectors: 1.1e9, gpu_cells: 5e12 };
pub(crate) const ALIGN_BATCH: Rate = Rate { cpu_vectors: 1.2e9, gpu_cells: 4e12 };
pub(crate) const ALIGN_LIST: Rate = Rate { cpu_vectors: 0.5e9, gpu_cells: 1.5e12 };
/// With one channel and squared costs, in f32 and in f64.
pub(crate) const DTW: [Rate; 2] =
    [Rate { cpu_vectors: 1e9, gpu_cells: 5e12 }, Rate { cpu_vectors: 1e9, gpu_cells: 2e12 }];
/// For each addition of two f32 in a cell.
pub(crate) const FORMULA: Rate = Rate { cpu_vectors: 1.5e9, gpu_cells: 1e13 };
/// For one pass. The CPU's counts cells, at any level.
pub(crate) const TRELLIS: Rate = Rate { cpu_vectors: 1.5e8, gpu_cells: 1.5e11 };

/// For one solve of a grid, however often its tiles are visited. The CPU's counts cells.
pub(crate) const FRONT: Rate = Rate { cpu_vectors: 3e7, gpu_cells: 2e9 };
/// What an alignment's vector rate is multiplied by at 512 bits.
pub(crate) const ALIGN_AVX512_FACTOR: f64 = 0.55;
/// What a long alignment's rate is multiplied by, with one piece of gap costs and with two.
pub(crate) const ALIGN_PIECES_FACTOR: [f64; 2] = [1.0, 0.6];
/// What a batch's rate is multiplied by where a word holds a column of up to 64 cells.
pub(crate) const ALIGN_MYERS_FACTOR: f64 = 4.0;

// Where memory or scalar code sets the pace of a CPU thread, each a second.
pub(crate) const CPU_MATRIX_BYTES: f64 = 8e9;
pub(crate) const CPU_SUMMED_CELLS: f64 = 1e9;
pub(crate) const CPU_SCALAR_CELLS: f64 = 3e8;
pub(crate) const CPU_CLOSURE_CELLS: f64 = 1e7;
pub(crate) const CPU_STENCIL_CELLS: f64 = 2.6e9;
pub(crate) const CPU_ENCODED_LETTERS: f64 = 1e9;
pub(crate) const CPU_TRACED_STEPS: f64 = 2.5e6;
/// Along a long path, most of whose pieces are pruned.
pub(crate) const CPU_PRUNED_STEPS: f64 = 1e7;
/// `n` threads are `n` to this power times as fast as one. On the hosts of GPUs two threads share a core, and the
/// clock falls under load: 16 give 5 to 8 times one core's best.
pub(crate) const CPU_SCALING: f64 = 0.65;
/// The same for stencils, whose threads share the memory's bandwidth and wait for each other at the corners.
pub(crate) const CPU_STENCIL_SCALING: f64 = 0.5;

// The same for a GPU.
pub(crate) const GPU_MEMORY_BYTES: f64 = 2.5e12;
pub(crate) const GPU_LINK_BYTES: f64 = 20e9;
/// Over the link, where the host must first pack or encode them.
pub(crate) const GPU_PACKED_BYTES: f64 = 5e9;
pub(crate) const GPU_TRACED_STEPS: f64 = 1e9;

/// What a sweep loses to its start and its end, in cells for each of its rows and columns. A CPU's is for each thread.
pub(crate) const CPU_RUN_UP_CELLS: usize = 64;
pub(crate) const GPU_RUN_UP_CELLS: usize = 1 << 16;

/// Saving a cell of a border, in fresh host memory, takes as long as computing this many. A GPU's copies are mostly
/// hidden behind its kernels.
pub(crate) const CPU_CELLS_FOR_ONE_SAVED: usize = 200;
pub(crate) const GPU_CELLS_FOR_ONE_SAVED: usize = 2000;

// A GPU's latencies.
/// To start the driver and a context, and to end them.
pub(crate) const GPU_START_UP_SECONDS: f64 = 0.35;
pub(crate) const GPU_COMPILE_SECONDS: f64 = 1.0;
pub(crate) const GPU_LAUNCH_SECONDS: f64 = 1e-4;
pub(crate) const GPU_BATCH_SECONDS: f64 = 5e-4;
/// For each row and each column along a chain's critical path.
pub(crate) const GPU_STEP_SECONDS: f64 = 4e-8;
/// The same in a trellis, whose cells are slow.
pub(crate) const GPU_TRELLIS_STEP_SECONDS: f64 = 2e-7;
/// For each letter that one warp traces.
pub(crate) const GPU_TRACED_STEP_SECONDS: f64 = 4e-7;
/// For one round of a front.
pub(crate) const GPU_ROUND_SECONDS: f64 = 1.5e-4;
pub(crate) const GPU_STENCIL_TILE_SECONDS: f64 = 6e-6;
