//! What describes a kernel, and the threads and shared memory that follow from it.

/// How a walker's threads are laid over a strip.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct KernelConfig {
    /// Rows that a lane holds in each part of its registers.
    pub rows: usize,
    /// Columns in one step of a lane.
    pub step: usize,
    /// Columns between two hand-offs. A batch has none.
    pub tile: usize,
    /// Whether a second warp makes the hand-offs of a sequence walker.
    pub has_io_warp: bool,
}

/// Where a cell's inputs come from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WalkerKind {
    /// Two sequences. Each register holds `parts` cells, and `staged_bytes` are staged for each column.
    Sequence { parts: usize, carry_bytes: usize, staged_bytes: usize },
    /// A matrix.
    Matrix,
    /// The two sequences of each of many small grids, `parts` of them to a register.
    Batch { parts: usize, carry_bytes: usize },
    /// The same, with a lane for each grid and a bit for each of its rows.
    Myers,
    /// The two series of each of many grids, with a lane for each grid.
    Pairs,
    /// A batch's arrays, of which a tile takes `staged_bytes` and is staged by so many `warps`.
    Trellis { is_reverse: bool, warps: usize, staged_bytes: usize },
    /// The cells around it, in a grid that is swept in place, `depth` times for each trip to memory.
    Stencil { cell_bytes: usize, depth: usize },
    /// The same, but the grid is only measured, row by row.
    Residual,
    /// The cells around it, in a tile that is updated until it settles.
    Front,
    /// The same, but each cell's coefficient is only corrected, once.
    Correction,
    /// None: a warp takes a whole rectangle of a chain's launch, and its saved borders.
    Rectangles,
    /// None: a warp takes a run of an array's elements.
    Elements,
}

/// One rule in all its configs.
#[derive(Clone, Copy, Debug)]
pub struct KernelFamily {
    pub name: &'static str,
    /// The file in `kernels/` that defines `rule`.
    pub source: &'static str,
    pub rule: &'static str,
    pub walker: WalkerKind,
    /// The cycles that one register of cells costs a warp on an H200.
    pub cycles: f64,
    pub configs: &'static [KernelConfig],
}

pub const fn config(rows: usize, step: usize, tile: usize) -> KernelConfig {
    KernelConfig { rows, step, tile, has_io_warp: false }
}

pub const fn with_io_warp(rows: usize, step: usize, tile: usize) -> KernelConfig {
    KernelConfig { has_io_warp: true, ..config(rows, step, tile) }
}

/// The rest of a family that has no configs to choose among.
pub const UNTUNED: KernelFamily = KernelFamily {
    name: "",
    source: "",
    rule: "",
    walker: WalkerKind::Elements,
    cycles: 0.0,
    configs: &[config(1, 1, 0)],
};

impl KernelFamily {
    pub fn entry(&self, config: KernelConfig) -> String {
        format!("{}_{}x{}x{}", self.name, config.rows, config.step, config.tile)
    }

    pub fn warps(&self, config: KernelConfig) -> usize {
        match self.walker {
            WalkerKind::Matrix => 7,
            WalkerKind::Front => 8,
            WalkerKind::Elements | WalkerKind::Correction => 4,
            WalkerKind::Trellis { warps, .. } => warps,
            _ => 1 + usize::from(config.has_io_warp),
        }
    }

    /// How many blocks must find registers on one multiprocessor. A matrix's block has only one warp that computes,
    /// so a stack of them needs two to keep up with memory. Three would spill registers.
    pub fn sharers(&self, config: KernelConfig) -> usize {
        if self.walker == WalkerKind::Matrix && config.rows <= 4 { 2 } else { 1 }
    }

    /// The groups of rows in a strip, each a step behind the one above it.
    pub fn places(&self) -> usize {
        match self.walker {
            WalkerKind::Sequence { parts, .. } => 32 * parts,
            WalkerKind::Matrix | WalkerKind::Stencil { .. } | WalkerKind::Trellis { .. } => 32,
            WalkerKind::Batch { .. } => 8,
            _ => 1,
        }
    }

    pub fn strip_rows(&self, config: KernelConfig) -> usize {
        self.places() * config.rows
    }

    /// The walker's shared memory. A rule's own comes after it.
    pub fn shared_bytes(&self, config: KernelConfig) -> usize {
        const CURSOR: usize = 176;
        const BASE: usize = 16;
        match self.walker {
            WalkerKind::Batch { .. }
            | WalkerKind::Myers
            | WalkerKind::Pairs
            | WalkerKind::Residual
            | WalkerKind::Correction
            | WalkerKind::Rectangles
            | WalkerKind::Elements => 0,
            WalkerKind::Front => 28 * 8,
            WalkerKind::Trellis { staged_bytes, .. } => staged_bytes + 2 * config.tile * 8 + 8,
            WalkerKind::Stencil { cell_bytes, depth } => {
                let row = |margin: usize| ((margin + config.tile) * cell_bytes).next_multiple_of(16);
                (33 + depth) * (row(depth) + 16) + (31 + depth) * row(depth - 1)
            }
            WalkerKind::Sequence { carry_bytes, staged_bytes, .. } => {
                let symbols = (config.tile + self.places() * config.step) * staged_bytes;
                CURSOR + self.warps(config) * (2 * config.tile * carry_bytes + symbols + BASE)
            }
            WalkerKind::Matrix => CURSOR + (4 * self.strip_rows(config) + 2) * 128,
        }
    }
}
