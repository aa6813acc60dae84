//! The stencils. `kernels/stencil.cu` and the vector forms do the same operations in the same order.

use bytemuck::Pod;

use super::float::{Float, nearest};
use crate::error::{Error, Result};
use crate::grid::stencil::{Neighbours, Residual, Stencil};

/// Successive over-relaxation. A cell's coefficient is its load, `h² f`. The neighbours that were just updated are added last.
#[derive(Clone, Copy)]
pub(crate) struct SorRule<T> {
    /// `1 - omega`
    pub keep: T,
    /// `omega / 4`
    pub gain: T,
}

impl<T: Float> Stencil for SorRule<T> {
    type Cell = T;
    const TURNS: bool = false;
    const DIAGONAL: bool = false;

    #[inline]
    fn update(&self, u: Neighbours<T>, load: T) -> T {
        u.centre * self.keep + (u.east + u.south + load + u.west + u.north) * self.gain
    }
}

impl<T: Float> Residual for SorRule<T> {
    /// Times `h²`. Neighbours differ little, so subtracting first loses least.
    #[inline]
    fn residual(u: Neighbours<T>, load: T) -> f64 {
        let (down, across) =
            ((u.north - u.centre) + (u.south - u.centre), (u.west - u.centre) + (u.east - u.centre));
        (down + across + load).abs().min(T::infinity()).into()
    }
}

/// Godunov's upwind step. A cell's coefficient is its slowness. With spacings `hy` and `hx`, and `q = hy² + hx²`, these
/// constants leave the update no division.
#[derive(Clone, Copy)]
pub(crate) struct EikonalRule<T> {
    /// `hy`
    pub down: T,
    /// `hx`
    pub across: T,
    /// `hy² / q`
    pub share: T,
    /// `hy hx / sqrt(q)`
    pub reach: T,
    /// `hy hx / q`
    pub lean: T,
}

impl<T: Float> EikonalRule<T> {
    pub fn new(hy: f64, hx: f64) -> Result<Self> {
        let q = hy * hy + hx * hx;
        let [down, across, share, reach, lean] =
            [hy, hx, hy * hy / q, hy * hx / q.sqrt(), hy * hx / q].map(nearest::<T>);
        let too_unequal = || Error::invalid("the spacings are too far apart for this precision");
        lean.is_normal().then_some(Self { down, across, share, reach, lean }).ok_or_else(too_unequal)
    }
}

impl<T: Float> Stencil for EikonalRule<T> {
    type Cell = T;
    const TURNS: bool = true;
    const DIAGONAL: bool = false;

    /// The oblique time is never let below either time that it comes from. Otherwise rounding could have two cells
    /// lower each other, a last digit at a time. Where the front does not come obliquely, it is NaN or loses.
    #[inline]
    fn update(&self, t: Neighbours<T>, slowness: T) -> T {
        let (a, b) = (t.north.min(t.south), t.west.min(t.east));
        let straight = (a + slowness * self.down).min(b + slowness * self.across).min(t.centre);
        let (gap, reach) = (b - a, slowness * self.reach);
        let lean = gap * self.lean;
        let oblique = a + gap * self.share + (reach * reach - lean * lean).sqrt();
        if oblique.is_nan() { straight } else { oblique.max(a.max(b)).min(straight) }
    }
}

/// Greyscale dilation under a mask. A cell's coefficient is its mask.
#[derive(Clone, Copy)]
pub(crate) struct DilationRule<K> {
    /// The most that may come through a corner: the highest key or the lowest.
    pub diagonal_cap: K,
}

impl<K: Pod + Ord + Send + Sync> Stencil for DilationRule<K> {
    type Cell = K;
    const TURNS: bool = true;
    const DIAGONAL: bool = true;

    #[inline]
    fn update(&self, r: Neighbours<K>, mask: K) -> K {
        let diagonal = r.north_west.max(r.south_east).min(self.diagonal_cap);
        r.centre.max(r.east).max(r.south).max(diagonal).max(r.west).max(r.north).min(mask)
    }
}
