//! Many small alignments, one to a lane. Lanes never talk to each other, so each runs the textbook loop.
//!
//! `groups` sorts pairs by size, and `walker` computes a group. Its pair scores come from `profile` where the lanes
//! share their query, and from `uniform` where each has its own. Whatever does not suit a lane, or overflows one, is
//! left for the striped chain. Short queries under unit costs go to `myers` first.

mod groups;
mod myers;
mod profile;
mod uniform;
mod walker;
