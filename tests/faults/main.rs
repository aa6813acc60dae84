//! Drivers and cards that misbehave, as the emulator plays them: `scripts/emulate cargo test --features cuda`.
//! Its knobs hold for the whole process, so these tests have a binary of their own and take turns.
#![cfg(feature = "cuda")]

#[path = "../support"]
mod support {
    #[expect(dead_code, reason = "the library's tests use the rest")]
    pub mod card;
    pub mod cases;
    #[path = "../../src/bin/wavetile/commands/bench/random.rs"]
    pub mod random;
}

mod calls;
mod cards;
mod emulator;
mod jobs;
mod memory;
mod resident;
mod stopping;
