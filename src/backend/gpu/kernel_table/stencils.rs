//! The kernels that update a grid in place.

use super::family::{KernelFamily, UNTUNED, WalkerKind, config};

const fn sor(cell_bytes: usize, depth: usize) -> KernelFamily {
    let configs: &[_] =
        if cell_bytes == 4 { const { &[config(1, 1, 64)] } } else { const { &[config(1, 1, 32)] } };
    KernelFamily { source: "sor.cu", walker: WalkerKind::Stencil { cell_bytes, depth }, configs, ..UNTUNED }
}

const TIMES: KernelFamily = KernelFamily { source: "eikonal.cu", walker: WalkerKind::Front, ..UNTUNED };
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
