//! The library through its public API.
//!
//! Most tests run once for each back end, so `cargo test reference`, `cpu` or `gpu` selects one. The GPU's
//! need the `cuda` feature, and a card or the emulator. On a card, set `WAVETILE_TEST_SCALE` to 2 or more
//! for more cases and larger grids.

#[path = "../support"]
mod support {
    pub mod align_case;
    pub mod align_oracle;
    #[cfg(feature = "cuda")]
    pub mod card;
    pub mod cases;
    pub mod long_jobs;
    pub mod path_oracle;
    #[path = "../../src/bin/wavetile/commands/bench/random.rs"]
    pub mod random;
    pub mod ranks;
    pub mod samples;
    pub mod scheme;
    pub mod solvers;
    pub mod trellis_oracle;
    pub mod warp_oracle;
}

mod align;
mod align_examples;
mod align_limits;
mod all_pairs;
mod batches;
mod boundaries;
mod checkpoints;
mod custom;
mod every_hit;
mod extremes;
mod formula;
#[cfg(feature = "cuda")]
mod huge;
mod integral;
mod large;
mod matches;
mod nodata;
mod options;
mod path;
mod places;
#[cfg(feature = "cuda")]
mod queued;
#[cfg(feature = "cuda")]
mod resident;
mod samples;
mod scoring;
mod series;
mod sets;
mod skipping;
mod soak;
mod soak_cases;
mod solver;
mod stacks;
mod states;
mod stencils;
mod steps;
mod teams;
mod tiles;
mod translated;
mod travel_times;
mod trellis;
mod volumes;
mod windows;
