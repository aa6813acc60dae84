//! Exact dynamic-programming and stencil grids on NVIDIA GPUs and vector CPUs.
//!
//! A [`Solver`] owns a back end, and problems are small named values. Every back end gives the same answer,
//! bit for bit, at any size that fits in memory. Only a [`Trellis`], or a [`Formula`] with `exp`, `log` or `logaddexp` may round differently.
//!
//! ```
//! use wavetile::{Aligner, Backend, Gap, Mode, Scoring, Solver};
//!
//! let solver = Solver::new(Backend::Auto)?;
//! let aligner = Aligner::new(Mode::Local, Scoring::dna(2, -3).gap(Gap { open: 5, extend: 2 }));
//! let hit = solver.align(&aligner, b"TGCATG", b"CCCTGCATGAA")?;
//! assert_eq!((hit.score, hit.target), (12, 3..9));
//! # Ok::<(), wavetile::Error>(())
//! ```
//!
//! | Call | Takes | Gives |
//! | --- | --- | --- |
//! | [`Solver::align`], [`Solver::score`], and their `_all` and `_paired` forms | an [`Aligner`] | [`Alignment`], [`Score`] |
//! | [`Solver::search`], [`Solver::search_scores`], [`Search`] | an [`Aligner`], [`Thresholds`] | [`Hit`], [`HitScore`], [`Place`] |
//! | [`Solver::solve`], [`Solver::solve_in_bands`], [`Solver::solve_into`] | [`CheapestPath`], [`Dtw`], [`Frechet`] | [`Route`] |
//! | | [`CheapestPaths`] | [`Routes`] |
//! | | [`AllPairs`] | [`Neighbours`] |
//! | | [`Trellis`] | [`Scored`] |
//! | | [`Integral`] | [`Sums`] |
//! | | [`Sor`] | [`Relaxed`] |
//! | | [`Eikonal`], [`EachSource`], [`Reconstruct`] | [`Settled`] |
//! | | [`Formula`], [`Custom`] | [`Filled`] |
//!
//! # Conventions
//!
//! - Indices count from 0, ranges are half-open, and a cell or a shape is `(row, column)`, or in a volume
//!   `(plane, row, column)`. Memory is in bytes.
//! - Arrays are [`ndarray`] views, or [`GpuView`]s of memory on a GPU, of any layout.
//! - A method named for a setting changes the problem, and one named `with_` asks for more in its answer.
//! - Building a problem never fails. Solving checks it, and bad input is an [`Error`], never a panic. Nothing is printed.
//!
//! # Features
//!
//! The GPU back end needs the `cuda` feature. The default `cli` feature serves the binary alone, so a library
//! user can turn it off. The feature `mpi` gives the binary its `--mpi`.

/// Implements `Display` for an enum whose variants each have a name.
macro_rules! display_names {
    ($type:ty: $($variant:ident $name:literal),+) => {
        impl std::fmt::Display for $type {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.pad(match self { $(Self::$variant => $name),+ })
            }
        }
    };
}

mod backend;
mod error;
mod grid;
mod problems;
mod rules;
mod runtime;

pub use backend::cpu::VectorLevel;
pub use backend::gpu::{Ceilings, Gpu, Packing, Schedule, gpus};
pub use error::{Error, Memory, Result, Side};
pub use grid::{Around, GpuStream, GpuView, GpuViewMut, Input, Progress, Window};
/// The version of ndarray whose arrays this crate takes and gives.
pub use ndarray;
pub use problems::align::{
    Aligner, Alignment, Criteria, GapCost, GeneticCode, Hit, HitScore, Interpretation, KarlinAltschul, Place,
    Plan, Preset, Recipe, Role, Score, Search, Strand, Strands, Task, Thresholds, Wording,
};
pub use problems::custom::Custom;
pub use problems::dtw::{Dtw, Frechet};
pub use problems::formula::{Filled, Formula};
pub use problems::integral::{Integral, Sums};
pub use problems::number::Real;
pub use problems::pairs::{AllPairs, Nearest, Neighbours, SeriesSet};
pub use problems::path::{CheapestPath, CheapestPaths, Routes};
pub use problems::pixel::Pixel;
pub use problems::route::{Match, Route};
pub use problems::series::Series;
pub use problems::solver::{Problem, Solver};
pub use problems::stencil::{
    Connectivity, EachSource, Eikonal, Face, Reconstruct, Relaxed, Scheme, Settled, Sor,
};
pub use problems::trellis::{Scored, Taped, Trellis};
pub use rules::align::{
    Alphabet, Cigar, Composition, Gap, Matrix, Mode, Operation, Run, Scoring, reverse_complement,
};
pub use rules::cost::Cost;
pub use rules::formula::statements::Extreme;
pub use rules::steps::Steps;
pub use runtime::{Backend, Checkpoint, GpuStats, Options, Ranks, Stats};

#[cfg(doctest)]
mod manual {
    #[doc = include_str!("../README.md")]
    struct Readme;
    #[doc = include_str!("../docs/library.md")]
    struct Library;
}
