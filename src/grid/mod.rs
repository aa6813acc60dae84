//! The geometry that every rule and back end shares.
//!
//! The unit of work is a rectangle: its top and left borders go in, and its bottom and right borders come out. A sweep
//! may save inner borders too, from which the traceback computes again only the pieces that a path enters.

mod allocate;
mod band;
pub(crate) mod batch;
mod borders;
mod element;
mod encoding;
pub(crate) mod front;
mod gpu_view;
mod input;
mod leaf;
mod monitor;
mod pairs;
mod rect;
mod recurrence;
mod saved_borders;
mod seams;
pub(crate) mod stencil;
mod sweep;
pub(crate) mod traceback;
mod tracer;
mod volume;
mod window;

pub(crate) use self::allocate::*;
pub(crate) use self::band::*;
pub(crate) use self::borders::*;
pub(crate) use self::element::*;
pub(crate) use self::encoding::*;
pub use self::gpu_view::{GpuStream, GpuView, GpuViewMut};
pub use self::input::Input;
pub(crate) use self::leaf::LEAF_SIDE;
pub(crate) use self::monitor::*;
pub(crate) use self::pairs::*;
pub(crate) use self::rect::*;
pub(crate) use self::recurrence::*;
pub(crate) use self::saved_borders::*;
pub(crate) use self::seams::*;
pub(crate) use self::sweep::*;
pub(crate) use self::tracer::*;
pub(crate) use self::volume::*;
pub use self::{monitor::Progress, recurrence::Around, window::Window};
