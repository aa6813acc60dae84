//! The reference: plain loops over each rule's own definition, against which the other back ends are checked.

mod front;
mod grid;
mod stencil;

pub(crate) use self::front::PlainStack;
pub(crate) use self::grid::sweep;
pub(crate) use self::stencil::PlainGrid;
