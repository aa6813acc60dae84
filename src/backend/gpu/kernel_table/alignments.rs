//! The kernels that align sequences.

use super::family::{KernelConfig, KernelFamily, UNTUNED, WalkerKind, config, with_io_warp};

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
    ..UNTUNED
};
