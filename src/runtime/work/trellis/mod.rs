//! A batch of trellises.

mod batch;
mod item;
