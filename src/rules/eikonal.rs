//! Travel times. A cell's coefficient is its slowness. `kernels/eikonal.cu` does the same operations in the same order.
//!
//! **The update** is Godunov's upwind step. It ignores the cell's own time, and is always later than each time that it
//! uses. So by induction from the earliest cell there is one fixed point, to the last bit, in any order of updates.
//!
//! **The corrections** change only the slowness, and so keep that property. The step takes first-order differences. They
//! get the gradient of the distance from a source wrong, by a known factor, and a slowness times that factor cancels
//! the error. Once there are times, second-order differences of them show most of the error that is left, and a second
//! solve takes it out: this is defect correction (Stetter, 1978). The guide is the distance to the nearest source.

use super::float::{Float, nearest};
use super::lanewise::Lanewise;
use crate::error::{Error, Result};
use crate::grid::along;
use crate::grid::front::{CALM, Layer, Spread, Urgency};

/// The share by which the second correction may change a slowness. A front that turns sharply can show any defect, and
/// the next solve would seek out the cells that were made too fast.
const LARGEST_DEFECT: f64 = 0.05;
/// Keeps a slowness above 0 where the distance is flat, as it is halfway between two nodes.
const LEAST_FACTOR: f64 = 1e-6;
/// A front that has taken this many times as long as a straight way from the nearest source may not come from there.
const DETOUR: f64 = 1.5;
/// Beyond this many such detours, the first times may show the wrong source's factor, and their defect fades out.
const TRUSTED_DETOURS: f64 = 4.0;

#[derive(Clone, Copy)]
pub(crate) struct Correction<T> {
    /// Whether the cells hold the times of a first solve.
    pub is_second: bool,
    /// The greatest at any source. What a cell has beyond it bends the front flat, and so is not corrected for a curve.
    pub source_slowness: T,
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

    /// A cell's new slowness. `around` gives a layer's cell at a distance along an axis.
    #[inline(always)]
    pub fn corrected<V: Lanewise<T, L>, L>(
        &self,
        Correction { is_second, source_slowness }: Correction<T>,
        around: impl Fn(Layer, usize, isize) -> V,
        slowness: V,
    ) -> V {
        let all = |value: f64| slowness.all(nearest(value));
        let (of_source, infinity) = (slowness.all(source_slowness), slowness.all(T::INFINITY));
        let factor = self.gradient::<false, _, _>(&around, Layer::Guide).at_least(all(LEAST_FACTOR));
        let corrected = if is_second {
            let scaled = factor * of_source;
            let given = slowness.if_below(scaled, slowness / factor, slowness - scaled + of_source);
            let direct = given.at_least(of_source) * around(Layer::Guide, 2, 0) * all(DETOUR);
            let directness = (direct / around(Layer::Cells, 2, 0)).at_most(all(1.0));
            let part = given.at_most(of_source) * (directness * directness);
            let first_order = factor * part + (given - part);
            let second_order = self.gradient::<true, _, _>(&around, Layer::Guide) * part + (given - part);
            let ratio = self.gradient::<false, _, _>(&around, Layer::Cells)
                / self.gradient::<true, _, _>(&around, Layer::Cells);
            let defect = ratio.if_below(infinity, ratio, all(1.0)) * second_order / first_order;
            let trust = (directness * all(TRUSTED_DETOURS)).at_most(all(1.0));
            let limit = trust * trust * all(LARGEST_DEFECT);
            first_order * defect.at_least(all(1.0) - limit).at_most(all(1.0) + limit)
        } else {
            let part = slowness.at_most(of_source);
            factor * part + (slowness - part)
        };
        slowness.if_below(infinity, corrected, infinity)
    }

    /// The length of a layer's gradient, by upwind differences of the first order or the `SECOND`.
    #[inline(always)]
    fn gradient<const SECOND: bool, V: Lanewise<T, L>, L>(
        &self,
        around: &impl Fn(Layer, usize, isize) -> V,
        layer: Layer,
    ) -> V {
        let centre = around(layer, 2, 0);
        let mut square = centre.all(T::zero());
        for axis in usize::from(!self.is_volume)..3 {
            let (back, ahead) = (around(layer, axis, -1), around(layer, axis, 1));
            let (mut from_back, mut from_ahead) = (centre - back, centre - ahead);
            if SECOND {
                let bend = (back - centre) + (ahead - centre);
                from_back = from_back + half_minmod(from_back - (back - around(layer, axis, -2)), bend);
                from_ahead = from_ahead + half_minmod(from_ahead - (ahead - around(layer, axis, 2)), bend);
            }
            let slope =
                from_back.at_least(from_ahead.at_least(centre.all(T::zero()))) * self.spacings[axis].recip();
            square = square + slope * slope;
        }
        square.root()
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
    type Correction = Correction<T>;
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

    fn correct(&self, correction: Correction<T>, around: impl Fn(Layer, [isize; 3]) -> T, slowness: T) -> T {
        self.corrected(correction, |layer, axis, distance| around(layer, along(axis, distance)), slowness)
    }
}
