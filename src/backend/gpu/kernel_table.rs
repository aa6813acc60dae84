//! Every kernel entry point, with its tuned config. `build.rs` generates the entry points from this file,
//! so it depends on nothing.

use std::ops::Range;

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

/// An alignment's families: for one piece of gap costs and for two, each without the local floor and with it.
pub type Alignments = [[KernelFamily; 2]; 2];

/// `$rule` stops short of its last two template arguments, which are the floor and the gap costs.
macro_rules! alignments {
    ($name:expr, $rule:expr, $one_piece:expr, $two_piece:expr) => {
        [
            alignments!($name, $rule, "AnyGap<1>"; $one_piece),
            alignments!(concat!($name, "_two_piece"), $rule, "AnyGap<2>"; $two_piece),
        ]
    };
    ($name:expr, $rule:expr, $gap:literal; $family:expr) => {[
        KernelFamily { name: concat!("align_", $name), rule: concat!($rule, ", false, ", $gap, ">"), ..$family },
        KernelFamily { name: concat!("local_", $name), rule: concat!($rule, ", true, ", $gap, ">"), ..$family },
    ]};
}

/// A second piece adds a word to the carry, and three instructions on the min/max pipe at two cycles each. Where a
/// family has many `configs`, it gets fewer, to keep the build short.
const fn two_piece(family: KernelFamily, configs: &'static [KernelConfig]) -> KernelFamily {
    let mut walker = family.walker;
    if let WalkerKind::Sequence { carry_bytes, .. } | WalkerKind::Batch { carry_bytes, .. } = &mut walker {
        *carry_bytes += 4;
    }
    KernelFamily { walker, cycles: family.cycles + 6.0, configs, ..family }
}

const PACKED: KernelFamily = KernelFamily {
    name: "",
    source: "align.cu",
    rule: "",
    walker: WalkerKind::Sequence { parts: 2, carry_bytes: 8, staged_bytes: 4 },
    cycles: 11.1,
    configs: &[
        with_io_warp(4, 1, 32),
        with_io_warp(8, 2, 32),
        with_io_warp(16, 2, 32),
        with_io_warp(32, 2, 32),
    ],
};
const WIDE: KernelFamily = KernelFamily {
    walker: WalkerKind::Sequence { parts: 1, carry_bytes: 8, staged_bytes: 4 },
    configs: &[config(8, 2, 64), config(32, 2, 128)],
    ..PACKED
};
const GENERAL: KernelFamily = KernelFamily { cycles: 20.0, configs: &[config(8, 2, 64)], ..WIDE };

/// Two 16-bit integers have a fused add-max from this major capability on.
pub const FUSED_FROM: u32 = 9;

/// An alignment's families in half precision, and in 16-bit integers.
pub type PackedAlignments = [Alignments; 2];

/// `$family` has other `$configs` in half precision, and in 16 bits for `$two_piece` costs.
macro_rules! packed_alignments {
    ($name:literal, $before:literal, $after:literal, $family:expr, $configs:expr, $two_piece:expr) => {
        [
            alignments!(
                concat!($name, "_halves"),
                concat!($before, "Halves", $after),
                halves($family, $configs),
                two_piece(halves($family, $configs), $configs)
            ),
            alignments!($name, concat!($before, "Shorts", $after), $family, two_piece($family, $two_piece)),
        ]
    };
}

/// Without the fused instructions, a register has a third more maxima.
const fn halves(family: KernelFamily, configs: &'static [KernelConfig]) -> KernelFamily {
    KernelFamily { cycles: family.cycles * 4.0 / 3.0, configs, ..family }
}

pub const ALIGN_PACKED: PackedAlignments = packed_alignments!(
    "packed",
    "Align<",
    ", OwnProfile",
    PACKED,
    &[with_io_warp(4, 1, 32), with_io_warp(16, 2, 32), with_io_warp(32, 2, 32)],
    PACKED.configs
);
/// Long local alignments with DNA's default gap costs as constants. 30 rows spread a megabase over 521 of an
/// H200's 528 schedulers.
pub const LOCAL_DEFAULT_GAP: KernelFamily = KernelFamily {
    name: "local_default_gap",
    rule: "Align<Shorts, OwnProfile, true, FixedGap<5, 2>>",
    cycles: 10.7,
    configs: &[
        with_io_warp(30, 2, 32),
        with_io_warp(32, 2, 32),
        with_io_warp(40, 2, 64),
        with_io_warp(48, 2, 128),
    ],
    ..PACKED
};
/// Long alignments that are not local, with one piece of gap costs whose two extensions make up for any pair's score.
pub const ALIGN_TILTED: KernelFamily = KernelFamily {
    name: "align_tilted",
    rule: "Align<PositiveShorts, TiltedProfile, false, TiltedGap>",
    cycles: 9.6,
    configs: &[
        with_io_warp(4, 1, 32),
        with_io_warp(8, 2, 32),
        with_io_warp(16, 2, 32),
        with_io_warp(32, 2, 32),
        with_io_warp(48, 2, 64),
    ],
    ..PACKED
};
/// The opening and extension costs in [`LOCAL_DEFAULT_GAP`].
pub const DEFAULT_GAP: (i32, i32) = (5, 2);
pub const ALIGN_WIDE: Alignments =
    alignments!("wide", "Align<Wide, OwnProfile", WIDE, two_piece(WIDE, WIDE.configs));
pub const ALIGN_GENERAL: Alignments =
    alignments!("general", "Align<Wide, ScoreTable", GENERAL, two_piece(GENERAL, GENERAL.configs));

const PATH_F32: KernelFamily = KernelFamily {
    name: "path_f32",
    source: "matrix.cu",
    rule: "MinPlus<float>",
    walker: WalkerKind::Matrix,
    cycles: 7.0,
    configs: &[config(2, 4, 32), config(4, 4, 32), config(8, 4, 32)],
};
const PATH_F64: KernelFamily = KernelFamily {
    name: "path_f64",
    rule: "MinPlus<double>",
    cycles: 20.0,
    configs: &[config(2, 2, 16), config(4, 2, 16), config(8, 2, 16)],
    ..PATH_F32
};

/// Cheapest paths in f32 and in f64.
pub const PATH: [KernelFamily; 2] = [PATH_F32, PATH_F64];

/// Before and after the chain has swept a stack of cost matrices: their borders, and their ends and tracebacks. In f32
/// and in f64.
pub const PATH_LIST: [[KernelFamily; 2]; 2] = [
    [PATH_BORDERS, KernelFamily { name: "path_traceback_f32", rule: "PathTraceback<float>", ..PATH_BORDERS }],
    [
        KernelFamily { name: "path_borders_f64", rule: "PathBorders<double>", ..PATH_BORDERS },
        KernelFamily { name: "path_traceback_f64", rule: "PathTraceback<double>", ..PATH_BORDERS },
    ],
];
const PATH_BORDERS: KernelFamily = KernelFamily {
    name: "path_borders_f32",
    source: "path_list.cu",
    rule: "PathBorders<float>",
    ..MODE_BORDERS
};

pub const INTEGRAL_I64: KernelFamily = KernelFamily {
    name: "integral_i64",
    rule: "SummedArea<unsigned long long>",
    configs: &[config(4, 2, 16)],
    ..PATH_F64
};
pub const INTEGRAL_F64: KernelFamily =
    KernelFamily { name: "integral_f64", rule: "SummedArea<double>", ..INTEGRAL_I64 };

const DTW: KernelFamily = KernelFamily {
    name: "dtw_f32",
    source: "dtw.cu",
    rule: "FormulaRule<Warping<float, true>>",
    walker: WalkerKind::Sequence { parts: 1, carry_bytes: 4, staged_bytes: 4 },
    cycles: 4.8,
    configs: &[with_io_warp(8, 2, 32), config(8, 2, 64), config(16, 2, 64), config(32, 2, 64)],
};

/// DTW in f32 and in f64: of one channel with squared costs, and of anything.
pub const DTW_PLAIN: [KernelFamily; 2] = [
    DTW,
    KernelFamily {
        name: "dtw_f64",
        rule: "FormulaRule<Warping<double, true>>",
        walker: WalkerKind::Sequence { parts: 1, carry_bytes: 8, staged_bytes: 8 },
        cycles: 14.0,
        configs: &[with_io_warp(8, 2, 32), config(8, 2, 64), config(16, 2, 64)],
        ..DTW
    },
];
/// Long ones in f32 with no window, whose masked tiles are cheaper. Those are the chain's run-up.
pub const DTW_WHOLE: KernelFamily = KernelFamily {
    name: "dtw_whole_f32",
    rule: "FormulaRule<Warping<float, true, false, false>>",
    cycles: 4.7,
    configs: &[config(32, 2, 64)],
    ..DTW
};
pub const DTW_ANY: [KernelFamily; 2] = [
    KernelFamily {
        name: "dtw_any_f32",
        rule: "FormulaRule<Warping<float, false>>",
        cycles: 5.0,
        configs: &[with_io_warp(4, 2, 32), config(8, 2, 64)],
        ..DTW
    },
    KernelFamily {
        name: "dtw_any_f64",
        rule: "FormulaRule<Warping<double, false>>",
        cycles: 12.0,
        configs: &[with_io_warp(4, 2, 32), config(8, 2, 64)],
        ..DTW_PLAIN[1]
    },
];
/// The same with the table, whose stores would keep a lane's columns from overlapping.
pub const DTW_TABLE: [KernelFamily; 2] = [
    KernelFamily {
        name: "dtw_table_f32",
        rule: "FormulaRule<Warping<float, false, true>>",
        configs: &[config(8, 2, 64)],
        ..DTW_ANY[0]
    },
    KernelFamily {
        name: "dtw_table_f64",
        rule: "FormulaRule<Warping<double, false, true>>",
        configs: &[config(8, 2, 64)],
        ..DTW_ANY[1]
    },
];

const DTW_PAIRS: KernelFamily = KernelFamily {
    name: "dtw_pairs_f32",
    rule: "Warping<float, true>",
    walker: WalkerKind::Pairs,
    configs: &[config(16, 2, 0), config(32, 2, 0)],
    ..DTW
};

/// All pairs of two sets: of one channel with squared costs, and of anything.
pub const DTW_PAIRS_PLAIN: [KernelFamily; 2] = [
    DTW_PAIRS,
    KernelFamily { name: "dtw_pairs_f64", rule: "Warping<double, true>", cycles: 14.0, ..DTW_PAIRS },
];
pub const DTW_PAIRS_ANY: [KernelFamily; 2] = [
    KernelFamily {
        name: "dtw_pairs_any_f32",
        rule: "Warping<float, false>",
        configs: &[config(16, 4, 0)],
        ..DTW_PAIRS
    },
    KernelFamily {
        name: "dtw_pairs_any_f64",
        rule: "Warping<double, false>",
        configs: &[config(8, 4, 0)],
        ..DTW_PAIRS
    },
];

const BATCH: KernelFamily = KernelFamily {
    name: "",
    source: "align_batch.cu",
    rule: "",
    walker: WalkerKind::Batch { parts: 2, carry_bytes: 8 },
    cycles: 10.8,
    configs: &[config(20, 2, 0)],
};
const SEARCH: KernelFamily = KernelFamily {
    configs: &[config(12, 2, 0), config(20, 2, 0), config(24, 2, 0), config(32, 2, 0), config(48, 2, 0)],
    ..BATCH
};
const PAIRED: KernelFamily = KernelFamily { configs: &[config(8, 2, 0), config(20, 2, 0)], ..BATCH };
const GENERAL_BATCH: KernelFamily = KernelFamily {
    walker: WalkerKind::Batch { parts: 1, carry_bytes: 8 },
    configs: &[config(8, 2, 0)],
    ..BATCH
};

/// Small alignments: of one query to a warp, of any pairs, of any scoring, and with traceback.
pub const BATCH_SEARCH: PackedAlignments = packed_alignments!(
    "search",
    "AlignBatch<",
    ", CommonProfile, false",
    SEARCH,
    &[config(12, 2, 0), config(20, 2, 0), config(32, 2, 0)],
    &[config(20, 2, 0), config(24, 2, 0), config(32, 2, 0)]
);
pub const BATCH_PAIRED: PackedAlignments =
    packed_alignments!("paired", "AlignBatch<", ", OwnProfile, false", PAIRED, BATCH.configs, PAIRED.configs);
pub const BATCH_GENERAL: Alignments = alignments!(
    "paired_general",
    "AlignBatch<Wide, ScoreTable, false",
    GENERAL_BATCH,
    two_piece(GENERAL_BATCH, GENERAL_BATCH.configs)
);
pub const BATCH_TRACED: PackedAlignments =
    packed_alignments!("traced", "AlignBatch<", ", OwnProfile, true", BATCH, BATCH.configs, BATCH.configs);

/// Edit distances in infix mode, of queries that fit in 32 bits and in 64.
pub const BATCH_MYERS: [KernelFamily; 2] = [
    MYERS_32,
    KernelFamily {
        name: "myers_64",
        rule: "Pattern<unsigned long long>",
        configs: &[config(64, 1, 0)],
        ..MYERS_32
    },
];
const MYERS_32: KernelFamily = KernelFamily {
    name: "myers_32",
    source: "align_myers.cu",
    rule: "Pattern<unsigned>",
    walker: WalkerKind::Myers,
    cycles: 0.0,
    configs: &[config(32, 1, 0)],
};

/// Before and after the chain has swept a list of pairs: their mode's borders, and their ends and tracebacks. For one
/// piece of gap costs, and for two.
pub const ALIGN_LIST: [[KernelFamily; 2]; 2] = [
    [MODE_BORDERS, KernelFamily { name: "list_traceback", rule: "ListTraceback<1>", ..MODE_BORDERS }],
    [
        KernelFamily { name: "list_borders_two_piece", rule: "ListBorders<2>", ..MODE_BORDERS },
        KernelFamily { name: "list_traceback_two_piece", rule: "ListTraceback<2>", ..MODE_BORDERS },
    ],
];
const MODE_BORDERS: KernelFamily = KernelFamily {
    name: "list_borders",
    source: "align_list.cu",
    rule: "ListBorders<1>",
    walker: WalkerKind::Rectangles,
    cycles: 0.0,
    configs: &[config(1, 1, 0)],
};

pub const TRELLIS_STRIP_ROWS: usize = 64;

const fn trellis(
    name: &'static str,
    rule: &'static str,
    is_reverse: bool,
    warps: usize,
    staged_bytes: usize,
) -> KernelFamily {
    let walker = WalkerKind::Trellis { is_reverse, warps, staged_bytes };
    KernelFamily {
        name,
        source: "trellis.cu",
        rule,
        walker,
        cycles: 0.0,
        configs: const { &[config(2, 1, 32)] },
    }
}

/// A rule's families in f32 and in f64, each forward and in reverse. Its name has its precision between `$before` and
/// `$after`, and a tile stages so many numbers.
macro_rules! trellises {
    ($name:literal, $before:literal, $after:literal, $staged:expr) => {[
        trellises!(concat!($name, "_f32"), concat!($before, "float", $after); 4 * $staged),
        trellises!(concat!($name, "_f64"), concat!($before, "double", $after); 8 * $staged),
    ]};
    ($name:expr, $rule:expr; $bytes:expr) => {
        [trellis($name, $rule, false, 1, $bytes), trellis(concat!($name, "_reverse"), $rule, true, 1, $bytes)]
    };
}

const TILE: usize = TRELLIS_STRIP_ROWS * 33;

pub const SOFT_PATH: [[KernelFamily; 2]; 2] = trellises!("soft_path", "SoftWarp<", ", FromMatrix>", TILE);
pub const MONOTONIC: [[KernelFamily; 2]; 2] = trellises!("monotonic", "Monotonic<", ">", TILE);
pub const CTC: [[KernelFamily; 2]; 2] = trellises!("ctc", "Tokens<Soft<", ">>", 2 * TILE);
pub const FORCED: [[KernelFamily; 2]; 2] = trellises!("forced", "Tokens<Hard<", ">>", 2 * TILE);
/// Forward only, since the reverse pass reads no cost.
pub const SOFT_DTW: [KernelFamily; 2] = [
    trellis("soft_dtw_f32", "SoftWarp<float, FromSeries>", false, 4, 4 * TILE),
    trellis("soft_dtw_f64", "SoftWarp<double, FromSeries>", false, 4, 8 * TILE),
];

const fn sor(cell_bytes: usize, depth: usize) -> KernelFamily {
    let configs: &[_] =
        if cell_bytes == 4 { const { &[config(1, 1, 64)] } } else { const { &[config(1, 1, 32)] } };
    KernelFamily {
        source: "sor.cu",
        walker: WalkerKind::Stencil { cell_bytes, depth },
        configs,
        ..MODE_BORDERS
    }
}

const TIMES: KernelFamily = KernelFamily { source: "eikonal.cu", walker: WalkerKind::Front, ..MODE_BORDERS };
const LEVELS: KernelFamily = KernelFamily { source: "dilation.cu", ..TIMES };

/// A rule's families without and with a `$feature`, which is the template argument between `$before` and `$after`.
macro_rules! either {
    ($name:literal, $feature:literal, $before:literal, $after:literal, $family:expr) => {
        [
            KernelFamily { name: $name, rule: concat!($before, "false", $after), ..$family },
            KernelFamily {
                name: concat!($name, "_", $feature),
                rule: concat!($before, "true", $after),
                ..$family
            },
        ]
    };
}

/// In f32 and in f64, each for a matrix and for a volume, each with the short formula and with the general one.
pub const SOR: [[[KernelFamily; 2]; 2]; 2] = [
    [
        either!("sor_f32", "general", "Sor<float, false, ", ">", sor(4, 4)),
        either!("sor_f32_volume", "general", "Sor<float, true, ", ">", sor(4, 1)),
    ],
    [
        either!("sor_f64", "general", "Sor<double, false, ", ">", sor(8, 4)),
        either!("sor_f64_volume", "general", "Sor<double, true, ", ">", sor(8, 1)),
    ],
];
pub const RESIDUAL: [KernelFamily; 2] = [
    KernelFamily { name: "residual_f32", walker: WalkerKind::Residual, ..SOR[0][1][1] },
    KernelFamily { name: "residual_f64", walker: WalkerKind::Residual, ..SOR[1][1][1] },
];

/// With cells of 4 bytes and of 8, each for a matrix and for a volume.
pub const EIKONAL: [[KernelFamily; 2]; 2] = [
    either!("eikonal_f32", "volume", "Eikonal<float, ", ">", TIMES),
    either!("eikonal_f64", "volume", "Eikonal<double, ", ">", TIMES),
];
pub const DILATION: [[KernelFamily; 2]; 2] = [
    either!("dilation_i32", "volume", "Dilation<int, ", ">", LEVELS),
    either!("dilation_i64", "volume", "Dilation<long long, ", ">", LEVELS),
];
pub const CORRECTION: [KernelFamily; 2] = [
    KernelFamily { name: "correction_f32", walker: WalkerKind::Correction, ..EIKONAL[0][1] },
    KernelFamily { name: "correction_f64", walker: WalkerKind::Correction, ..EIKONAL[1][1] },
];

/// Passes over the caller's arrays.
pub const TRANSFORM: KernelFamily = KernelFamily {
    name: "transform",
    source: "elements.cu",
    rule: "Transform",
    walker: WalkerKind::Elements,
    ..MODE_BORDERS
};
pub const SUMMARISE: KernelFamily = KernelFamily { name: "summarise", rule: "Summarise", ..TRANSFORM };

pub fn families() -> Vec<KernelFamily> {
    let fours = [
        ALIGN_WIDE,
        ALIGN_GENERAL,
        BATCH_GENERAL,
        ALIGN_LIST,
        PATH_LIST,
        SOFT_PATH,
        MONOTONIC,
        CTC,
        FORCED,
        SOR[0],
        SOR[1],
        EIKONAL,
        DILATION,
    ];
    let others = [
        BATCH_MYERS,
        PATH,
        [INTEGRAL_I64, INTEGRAL_F64],
        DTW_PLAIN,
        DTW_ANY,
        DTW_TABLE,
        DTW_PAIRS_PLAIN,
        DTW_PAIRS_ANY,
        SOFT_DTW,
        RESIDUAL,
        CORRECTION,
        [TRANSFORM, SUMMARISE],
    ];
    let packed = [ALIGN_PACKED, BATCH_SEARCH, BATCH_PAIRED, BATCH_TRACED].into_iter().flatten();
    packed
        .chain(fours)
        .flatten()
        .chain(others)
        .flatten()
        .chain([LOCAL_DEFAULT_GAP, ALIGN_TILTED, DTW_WHOLE])
        .collect()
}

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

    /// CUDA source for the family's entry points. It fails to compile if the figures above are not the walker's.
    pub fn unit(&self) -> Unit {
        let mut source = format!("#include \"{}\"\nusing Rule = {};\n", self.source, self.rule);
        for &config @ KernelConfig { rows, step, tile, .. } in self.configs {
            let (entry, warps, strip) = (self.entry(config), self.warps(config), self.strip_rows(config));
            let threads = 32 * warps;
            let walker = match self.walker {
                WalkerKind::Sequence { .. } => {
                    format!("SequenceWalker<Rule, {rows}, {step}, {tile}, {warps}>")
                }
                WalkerKind::Matrix => format!("MatrixWalker<Rule, {rows}, {step}, {tile}>"),
                WalkerKind::Batch { .. } => format!("BatchWalker<Rule, {rows}, {step}>"),
                WalkerKind::Stencil { depth, .. } => format!("StencilWalker<Rule, {tile}, {depth}>"),
                WalkerKind::Pairs => format!("PairWalker<Rule, {rows}, {step}>"),
                WalkerKind::Trellis { is_reverse, .. } => format!("TrellisWalker<Rule, {is_reverse}>"),
                WalkerKind::Myers => "MyersWalker<Rule>".into(),
                WalkerKind::Residual => "ResidualWalker<Rule>".into(),
                WalkerKind::Front => "FrontWalker<Rule>".into(),
                WalkerKind::Correction => "CorrectionWalker<Rule>".into(),
                WalkerKind::Rectangles => "RectangleWalker<Rule>".into(),
                WalkerKind::Elements => "ElementWalker<Rule>".into(),
            };
            source +=
                &format!("static_assert({walker}::THREADS == {threads} && {walker}::STRIP == {strip});\n");
            let runs_on =
                |params| format!("KERNEL({entry}, {threads}, {params}) {{ {walker}::run(params); }}\n");
            let fits = format!("static_assert({walker}::SHARED_BYTES == {});\n", self.shared_bytes(config));
            source += &match self.walker {
                WalkerKind::Batch { parts, carry_bytes } => format!(
                    "static_assert(Rule::PARTS == {parts} && sizeof(Rule::Carry) == {carry_bytes});\n{}",
                    runs_on("BatchParams<Rule>")
                ),
                WalkerKind::Stencil { .. } | WalkerKind::Residual => {
                    fits + &runs_on("StencilParams<Rule::Cell>")
                }
                WalkerKind::Front | WalkerKind::Correction => fits + &runs_on("FrontParams<Rule::Cell>"),
                WalkerKind::Myers => runs_on("BatchParams<Rule>"),
                WalkerKind::Pairs => runs_on("PairParams<Rule::Real>"),
                WalkerKind::Trellis { .. } => format!(
                    "static_assert(sizeof({walker}::Shared) <= {});\n{}",
                    self.shared_bytes(config),
                    runs_on("TrellisParams<Rule::Real>")
                ),
                WalkerKind::Rectangles => runs_on("ChainParams<Rule>"),
                WalkerKind::Elements => runs_on("ElementParams"),
                _ => format!(
                    "static_assert(sizeof(Shared<{walker}>) == {});\n\
                     KERNEL({entry}, {}, ChainParams<Rule>) {{ run_schedule<{walker}>(params); }}\n",
                    self.shared_bytes(config),
                    threads * self.sharers(config)
                ),
            };
        }
        let capabilities = match self.rule {
            rule if rule.contains("Halves") => 0..10 * FUSED_FROM,
            rule if rule.contains("Shorts") => 10 * FUSED_FROM..u32::MAX,
            _ => EVERY_CARD,
        };
        Unit { name: self.name.into(), source, capabilities }
    }
}

/// One translation unit, which becomes one module that is loaded on first use.
pub struct Unit {
    pub name: String,
    pub source: String,
    /// Of the cards that choose it, times ten.
    pub capabilities: Range<u32>,
}

const EVERY_CARD: Range<u32> = 0..u32::MAX;

pub fn units() -> Vec<Unit> {
    let ceilings = Unit {
        name: "card_limits".into(),
        source: "#include \"ceilings.cu\"\n".into(),
        capabilities: EVERY_CARD,
    };
    families().iter().map(KernelFamily::unit).chain([ceilings]).collect()
}
