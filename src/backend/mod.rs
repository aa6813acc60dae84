//! The three ways to sweep a rectangle.

pub(crate) mod cpu;
pub(crate) mod gpu;
pub(crate) mod reference;
mod usage;

pub(crate) use self::usage::Usage;

/// A recurrence that every back end can sweep.
pub(crate) trait Rule: cpu::CpuRule + gpu::GpuRule {}

impl<R: cpu::CpuRule + gpu::GpuRule> Rule for R {}

/// A stencil that every back end can sweep.
pub(crate) trait StencilRule: cpu::CpuStencil + gpu::GpuStencil {}

impl<R: cpu::CpuStencil + gpu::GpuStencil> StencilRule for R {}
