//! Every kernel entry point, with its tuned config. `build.rs` generates the entry points from this module,
//! so it depends on nothing.

mod alignments;
mod family;
mod series;
mod stencils;
mod unit;

pub use self::alignments::*;
pub use self::family::*;
pub use self::series::*;
pub use self::stencils::*;
pub use self::unit::*;

/// Passes over the caller's arrays.
pub const TRANSFORM: KernelFamily = KernelFamily {
    name: "transform",
    source: "elements.cu",
    rule: "Transform",
    walker: WalkerKind::Elements,
    ..UNTUNED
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

pub fn units() -> Vec<Unit> {
    let ceilings = Unit {
        name: "card_limits".into(),
        source: "#include \"ceilings.cu\"\n".into(),
        capabilities: EVERY_CARD,
    };
    families().iter().map(KernelFamily::unit).chain([ceilings]).collect()
}
