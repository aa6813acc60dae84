//! `wavetile._native`: the calls into the Rust library. The Python files beside it hold the public signatures, and
//! bring each caller's arrays and sequences into the few forms that these functions take.

mod errors;
mod grids;
mod keywords;
mod sequences;
mod solving;

#[pyo3::pymodule(gil_used = true)]
mod _native {
    #[pymodule_export]
    use crate::grids::{
        GpuArray, eikonal, fill, integral, path, paths, reconstruct, solve, solve_pairs, sor, warp,
        warp_pairs,
    };
    #[pymodule_export]
    use crate::grids::{queue_backward, queue_forward, solve_trellis, trellis_bytes};
    #[pymodule_export]
    use crate::sequences::{Recipe, align, builtin_matrices, search};
    #[pymodule_export]
    use crate::solving::{Engine, note_fork};

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
