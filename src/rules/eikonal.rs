//! Travel times. A cell's coefficient is its slowness. `kernels/eikonal.cu` does the same operations in the same order.
//!
//! **The update** is Godunov's upwind step. It ignores the cell's own time, and is always later than each time that it
//! uses. So by induction from the earliest cell there is one fixed point, to the last bit, in any order of updates.
//!
//! **The corrections** change only the slowness, and so keep that property. The step takes first-order differences. They
//! get the gradient of the distance from a source wrong, by a known factor, and a slowness times that factor cancels
//! the error. Once there are times, second-order differences of them show most of the error that is left, and a second
//! solve takes it out: this is defect correction (Stetter, 1978).

use super::float::{Float, nearest};
use super::lanewise::Lanewise;
use crate::error::{Error, Result};
use crate::grid::along;
use crate::grid::front::{CALM, Spread, Urgency};

/// The share by which the second correction may change a slowness. A front that turns sharply can show any defect, and
/// the next solve would seek out the cells that were made too fast.
pub(crate) const LARGEST_DEFECT: f64 = 0.05;
/// Keeps a slowness above 0 where the distance is flat, as it is halfway between two nodes.
pub(crate) const LEAST_FACTOR: f64 = 1e-6;

#[derive(Clone, Copy)]
pub(crate) enum Correction {
    /// The cells hold the distance to the nearest source.
    FromDistances,
    /// They hold the times of a first solve.
    FromTimes,
}

/// With these constants the update has no division.
#[derive(Clone, Copy)]
pub(crate) struct EikonalRule<T> {
    pub is_volume: bool,
    pub spacings: [T; 3],
    /// For the two axes that are not this one.
    pub pairs: [Pair<T>; 3],
    /// For all three. Each axis has the weight `1 / h²`, and these are their shares.
    pub shares: [T; 3],
    /// One over the root of the weights' sum.
    pub reach: T,
    /// The root of the product of the other two shares.
    pub leans: [T; 3],
}

/// The same three for two axes. The share is the later axis's.
#[derive(Clone, Copy)]
pub(crate) struct Pair<T> {
    pub share: T,
    pub reach: T,
    pub lean: T,
}

const OTHER_AXES: [[usize; 2]; 3] = [[1, 2], [0, 2], [0, 1]];

impl<T: Float> EikonalRule<T> {
    pub fn new(spacings: [f64; 3], is_volume: bool) -> Result<Self> {
        let pairs = OTHER_AXES.map(|axes| {
            let [first, second] = axes.map(|axis| spacings[axis]);
            let sum = first * first + second * second;
            let [share, reach, lean] =
                [first * first / sum, first * second / sum.sqrt(), first * second / sum].map(nearest::<T>);
            Pair { share, reach, lean }
        });
        let weights = spacings.map(|spacing| spacing.powi(-2));
        let sum: f64 = weights.iter().sum();
        if !(sum.is_finite() && pairs.iter().all(|pair| pair.lean.is_normal())) {
            return Err(Error::invalid("the spacings are too far apart for this precision"));
        }
        Ok(Self {
            is_volume,
            spacings: spacings.map(nearest),
            pairs,
            shares: weights.map(|weight| nearest(weight / sum)),
            reach: nearest(sum.sqrt().recip()),
            leans: OTHER_AXES.map(|[a, b]| nearest((weights[a] / sum * (weights[b] / sum)).sqrt())),
        })
    }

    /// The time at a cell that is no obstacle, from the `earlier` neighbour on each axis. `VOLUME` must be `is_volume`.
    #[inline(always)]
    pub fn arrival<const VOLUME: bool, V: Lanewise<T, L>, L>(&self, earlier: [V; 3], slowness: V) -> V {
        let ([a, b, c], [ha, hb, hc]) = (earlier, self.spacings);
        let in_plane = straight(b, slowness * hb).at_most(straight(c, slowness * hc));
        if !VOLUME {
            // This changes no answer, and spares a front in a corridor the wait for a root.
            if !b.at_least(c).is_any_below(in_plane) {
                return in_plane;
            }
            let Pair { share, reach, lean } = self.pairs[0];
            return oblique([b, c], [b.all(share), slowness * reach, b.all(lean)]).at_most(in_plane);
        }
        // Of the pairs, only the one without the latest axis can win.
        let [p, q, r] = self.pairs;
        let pair = [by_latest(earlier, [b, a, a]), by_latest(earlier, [c, c, b])];
        let share = by_latest(earlier, [a.all(p.share), a.all(q.share), a.all(r.share)]);
        let reach = by_latest(earlier, [a.all(p.reach), a.all(q.reach), a.all(r.reach)]);
        let lean = by_latest(earlier, [a.all(p.lean), a.all(q.lean), a.all(r.lean)]);
        let by_one = straight(a, slowness * ha).at_most(in_plane);
        let by_two = oblique(pair, [share, slowness * reach, lean]).at_most(by_one);

        let (to_b, to_c, radius) = (b - a, c - a, slowness * self.reach);
        let [x, y, z] = [(c - b) * self.leans[0], to_c * self.leans[1], to_b * self.leans[2]];
        let root = (radius * radius - (x * x + y * y + z * z)).root();
        let by_three = a + (to_b * self.shares[1] + to_c * self.shares[2] + root);
        just_after(a.at_least(b).at_least(c)).at_least(by_three).at_most(by_two)
    }

    /// A cell's new slowness and note. `lines` has its neighbours on each axis, at -2, -1, 1 and 2.
    #[inline(always)]
    pub fn corrected<V: Lanewise<T, L>, L>(
        &self,
        correction: Correction,
        centre: V,
        lines: &[[V; 4]],
        [slowness, note]: [V; 2],
    ) -> [V; 2] {
        let zero = centre.all(T::zero());
        let (mut first_order, mut second_order) = (zero, zero);
        for (&[far_back, back, ahead, far_ahead], spacing) in
            lines.iter().zip(&self.spacings[3 - lines.len()..])
        {
            let (from_back, from_ahead) = (centre - back, centre - ahead);
            let bend = (back - centre) + (ahead - centre);
            let first = from_back.at_least(from_ahead.at_least(zero)) * spacing.recip();
            let from_back = from_back + half_minmod(from_back - (back - far_back), bend);
            let from_ahead = from_ahead + half_minmod(from_ahead - (ahead - far_ahead), bend);
            let second = from_back.at_least(from_ahead.at_least(zero)) * spacing.recip();
            (first_order, second_order) = (first_order + first * first, second_order + second * second);
        }
        let (one, ratio) = (centre.all(T::one()), (first_order / second_order).root());
        let ratio = ratio.if_below(centre.all(T::infinity()), ratio, one);
        match correction {
            Correction::FromDistances => {
                [slowness * first_order.root().at_least(centre.all(nearest(LEAST_FACTOR))), ratio]
            }
            Correction::FromTimes => {
                let least = centre.all(nearest(1.0 - LARGEST_DEFECT));
                let most = centre.all(nearest(1.0 + LARGEST_DEFECT));
                [slowness * (ratio / note).at_least(least).at_most(most), note]
            }
        }
    }
}

/// A digit or two later, unless it is 0.
#[inline(always)]
fn just_after<T: Float, V: Lanewise<T, L>, L>(time: V) -> V {
    time * (T::one() + T::epsilon())
}

#[inline(always)]
fn straight<T: Float, V: Lanewise<T, L>, L>(time: V, crossing: V) -> V {
    (time + crossing).at_least(just_after(time))
}

/// Where the front does not come between the two axes, this is NaN or later than a straight way.
#[inline(always)]
fn oblique<T: Float, V: Lanewise<T, L>, L>([a, b]: [V; 2], [share, radius, lean]: [V; 3]) -> V {
    let (gap, leg) = (b - a, (b - a) * lean);
    just_after(a.at_least(b)).at_least(a + gap * share + (radius * radius - leg * leg).root())
}

/// The choice for the axis whose time is latest.
#[inline(always)]
fn by_latest<T, V: Lanewise<T, L>, L>([a, b, c]: [V; 3], choices: [V; 3]) -> V {
    a.at_least(b).if_below(c, choices[2], a.if_below(b, choices[1], choices[0]))
}

/// Half the smaller of two second differences, or 0 if their signs differ. So nothing is corrected across a kink or a
/// jump (Harten and others, 1987). One that reaches an obstacle or the grid's edge is left out.
#[inline(always)]
fn half_minmod<T: Float, V: Lanewise<T, L>, L>(upwind: V, central: V) -> V {
    let (zero, infinity) = (upwind.all(T::zero()), upwind.all(T::infinity()));
    let a = upwind.if_below(infinity, upwind, central);
    let b = central.if_below(infinity, central, a);
    a.if_below(infinity, a.at_most(b).at_least(zero) + a.at_least(b).at_most(zero), zero) * nearest::<T>(0.5)
}

impl<T: Float> Spread for EikonalRule<T> {
    type Cell = T;
    type Correction = Correction;
    const WALL: T = T::INFINITY;

    #[inline]
    fn update(&self, around: impl Fn([isize; 3]) -> T, slowness: T) -> T {
        let earlier = [0, 1, 2].map(|axis| around(along(axis, -1)).min(around(along(axis, 1))));
        match (slowness == Self::WALL, self.is_volume) {
            (true, _) => around([0; 3]),
            (_, true) => self.arrival::<true, _, _>(earlier, slowness),
            (_, false) => self.arrival::<false, _, _>(earlier, slowness),
        }
    }

    /// The earliest time goes first. Rounding may also make a time rise, by a digit.
    #[inline(always)]
    fn stir(old: T, new: T, neighbour: T, slowness: T) -> Urgency {
        let time = old.at_most(new);
        if (time < neighbour) & (slowness < Self::WALL) { !f64::to_bits(time.into()) } else { CALM }
    }

    fn correct(&self, correction: Correction, around: impl Fn([isize; 3]) -> T, own: [T; 2]) -> [T; 2] {
        let lines = [0, 1, 2].map(|axis| [-2, -1, 1, 2].map(|cells| around(along(axis, cells))));
        self.corrected(correction, around([0; 3]), &lines[usize::from(!self.is_volume)..], own)
    }
}
