//! Which thread walks which strip, and when. It knows no rule.
//!
//! `plan` sizes strips and tiles, `chain` orders them, and `strips` moves their borders.

pub(super) mod chain;
pub(super) mod plan;
pub(super) mod strips;
pub(super) mod sync;
