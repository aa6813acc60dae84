//! The stencils' vector forms. No implementation is generic, so each is compiled once, here.

use fearless_simd::{Select, Simd, SimdBase, SimdFloat};

use super::straight::{Straight, VectorResidual};
use super::turning::Turning;
use super::walker::{StencilWalker, Vector, VectorStencil};
use crate::backend::cpu::level::{VectorLevel, with_simd};
use crate::backend::cpu::processor::Cpu;
use crate::grid::stencil::{Neighbours, Stencil};
use crate::rules::float::Float;
use crate::rules::stencils::{DilationRule, EikonalRule, SorRule};

/// A stencil with a vector form.
pub(crate) trait CpuStencil: Stencil {
    fn walker(self, cpu: &Cpu) -> Box<dyn StencilWalker<Self::Cell>>;
}

fn turning<R: VectorStencil, const DEPTH: usize>(rule: R, cpu: &Cpu) -> Box<dyn StencilWalker<R::Cell>> {
    with_simd!(cpu.token, simd => Box::new(Turning::<_, R, DEPTH> { simd, rule }))
}

fn straight<R: VectorResidual, const DEPTH: usize>(rule: R, cpu: &Cpu) -> Box<dyn StencilWalker<R::Cell>> {
    with_simd!(cpu.token, simd => Box::new(Straight::<_, R, DEPTH> { simd, rule }))
}

/// The walkers of one float.
pub(crate) trait StencilFloat: Sized {
    fn sor_walker(rule: SorRule<Self>, cpu: &Cpu) -> Box<dyn StencilWalker<Self>>;
    fn eikonal_walker(rule: EikonalRule<Self>, cpu: &Cpu) -> Box<dyn StencilWalker<Self>>;
}

impl<T: Float + StencilFloat> CpuStencil for SorRule<T> {
    fn walker(self, cpu: &Cpu) -> Box<dyn StencilWalker<T>> {
        T::sor_walker(self, cpu)
    }
}

impl<T: Float + StencilFloat> CpuStencil for EikonalRule<T> {
    fn walker(self, cpu: &Cpu) -> Box<dyn StencilWalker<T>> {
        T::eikonal_walker(self, cpu)
    }
}

macro_rules! real_stencils {
    ($($real:ty),*) => {$(
        impl StencilFloat for $real {
            #[inline(never)]
            fn sor_walker(rule: SorRule<Self>, cpu: &Cpu) -> Box<dyn StencilWalker<Self>> {
                // Two vectors of 512 bits already use all that the last-level cache delivers.
                match cpu.level {
                    VectorLevel::Avx512 => straight::<_, 2>(rule, cpu),
                    _ => straight::<_, 4>(rule, cpu),
                }
            }

            #[inline(never)]
            fn eikonal_walker(rule: EikonalRule<Self>, cpu: &Cpu) -> Box<dyn StencilWalker<Self>> {
                turning::<_, { size_of::<$real>() / 2 }>(rule, cpu)
            }
        }

        impl VectorStencil for SorRule<$real> {
            const TILE_COLUMNS: usize = 512;

            #[inline(always)]
            fn update_lanes<S: Simd>(&self, _: S, u: Neighbours<Vector<Self, S>>, load: Vector<Self, S>) -> Vector<Self, S> {
                u.centre * self.keep + (u.east + u.south + load + u.west + u.north) * self.gain
            }
        }

        impl VectorResidual for SorRule<$real> {
            #[inline(always)]
            fn residual_lanes<S: Simd>(simd: S, u: Neighbours<Vector<Self, S>>, load: Vector<Self, S>) -> Vector<Self, S> {
                let down = (u.north - u.centre) + (u.south - u.centre);
                let across = (u.west - u.centre) + (u.east - u.centre);
                let miss = (down + across + load).abs();
                miss.simd_lt(<$real>::INFINITY).select(miss, SimdBase::splat(simd, <$real>::INFINITY))
            }
        }

        impl VectorStencil for EikonalRule<$real> {
            const TILE_COLUMNS: usize = 96;

            #[inline(always)]
            fn update_lanes<S: Simd>(&self, _: S, t: Neighbours<Vector<Self, S>>, slowness: Vector<Self, S>) -> Vector<Self, S> {
                let (a, b) = (t.north.min(t.south), t.west.min(t.east));
                let straight = (a + slowness * self.down).min(b + slowness * self.across).min(t.centre);
                let (gap, reach) = (b - a, slowness * self.reach);
                let lean = gap * self.lean;
                let oblique = a + gap * self.share + (reach * reach - lean * lean).sqrt();
                let later = a.max(b);
                let oblique = oblique.simd_lt(later).select(later, oblique);
                oblique.simd_lt(straight).select(oblique, straight)
            }
        }
    )*};
}
real_stencils!(f32, f64);

macro_rules! key_stencils {
    ($($key:ty),*) => {$(
        impl CpuStencil for DilationRule<$key> {
            #[inline(never)]
            fn walker(self, cpu: &Cpu) -> Box<dyn StencilWalker<$key>> {
                turning::<_, 2>(self, cpu)
            }
        }

        impl VectorStencil for DilationRule<$key> {
            const TILE_COLUMNS: usize = 64;

            #[inline(always)]
            fn update_lanes<S: Simd>(&self, _: S, r: Neighbours<Vector<Self, S>>, mask: Vector<Self, S>) -> Vector<Self, S> {
                let diagonal = r.north_west.max(r.south_east).min(self.diagonal_cap);
                r.centre.max(r.east).max(r.south).max(diagonal).max(r.west).max(r.north).min(mask)
            }
        }
    )*};
}
key_stencils!(i32, i64);
