//! The kernels for matrices, series and trellises.

use super::family::{KernelFamily, UNTUNED, WalkerKind, config, with_io_warp};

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
    walker: WalkerKind::Rectangles,
    ..UNTUNED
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
