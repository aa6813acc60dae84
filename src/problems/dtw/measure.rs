//! What makes one distance between series differ from another, for one pair and for many.

use ndarray::{ArrayView2, ArrayViewMut2};

use super::samples;
use crate::error::{Error, Result};
use crate::grid::{Allowed, Input, Rect, try_array};
use crate::problems::input::validate_values;
use crate::problems::number::Real;
use crate::problems::route::{Request, beyond_precision};
use crate::rules::cost::{Cost, Costs};
use crate::rules::dtw::Accumulate;
use crate::rules::steps::Steps;
use crate::runtime::{Held, Key, SolveContext};

#[derive(Clone, Copy, Debug)]
pub(in crate::problems) struct Measure {
    pub cost: Cost,
    pub accumulate: Accumulate,
    pub z_normalizes: bool,
}

/// Evaluates `$body` with `$rule` as the recurrence of a measure over two series, which it has prepared. If they are sets,
/// `$starts` are as in `Values`.
macro_rules! with_warping {
    ($measure:expr, $request:expr, $series:expr, $band:expr, $([$starts:expr],)? $rule:ident => $body:expr) => {{
        use $crate::rules::formula::{rule::FormulaRule, rule::with_slots, tree::Variable, values::Values};
        let (costs, band) = ($measure.costs($series), $band);
        match &$request.code(Variable::Cost) {
            None => {
                let $rule = &$crate::rules::dtw::DtwRule { costs, accumulate: $measure.accumulate, band };
                $body
            }
            Some(code) => with_slots!(code.states(), [1, 2], SLOTS => {
                let values = &Values { costs: Some(costs), $(starts: $starts,)? ..Values::default() };
                let $rule = &FormulaRule::<_, SLOTS> { code, values, band };
                $body
            }),
        }
    }};
}
pub(in crate::problems) use with_warping;

impl Measure {
    pub const DTW: Self = Self { cost: Cost::Squared, accumulate: Accumulate::Sum, z_normalizes: false };
    pub const FRECHET: Self =
        Self { cost: Cost::Euclidean, accumulate: Accumulate::Max, z_normalizes: false };

    /// Whether cells are squares, of which the caller sees the roots. A root keeps order, so `max` can do without.
    pub fn takes_root(self) -> bool {
        (self.cost, self.accumulate) == (Cost::Euclidean, Accumulate::Max)
    }

    pub fn costs<T>(self, [x, y]: [Input<'_, T>; 2]) -> Costs<'_, T> {
        Costs { x, y, cost: if self.takes_root() { Cost::Squared } else { self.cost } }
    }

    /// Of all that decides the cells between two prepared series.
    pub fn key<T: Real>(self, steps: Steps, series: [Input<'_, T>; 2]) -> Key {
        let takes_max = self.accumulate == Accumulate::Max;
        Key::of(&(self.cost.to_string(), takes_max, steps.to_string(), series.map(Key::of_series)))
    }

    /// How many channels a series has once it is prepared.
    pub fn channels(self, given: usize) -> Result<usize> {
        match self.cost {
            Cost::Haversine if given != 2 => Err(Error::invalid(format!(
                "the haversine cost takes 2 channels, latitude and longitude, but the series have {given}"
            ))),
            Cost::Haversine if self.z_normalizes => Err(Error::invalid(
                "the haversine cost takes degrees, which z-normalising would lose: choose one",
            )),
            Cost::Haversine => Ok(3),
            _ => Ok(given),
        }
    }

    /// Writes one series of finite samples as the costs take it. `name` is for an error.
    pub fn prepare<T: Real>(
        self,
        from: ArrayView2<'_, T>,
        mut to: ArrayViewMut2<'_, T>,
        name: impl Fn() -> String,
    ) -> Result<()> {
        if self.cost == Cost::Haversine {
            if let Some((step, latitude)) =
                from.column(0).indexed_iter().find(|(_, degrees)| degrees.abs().into() > 90.0)
            {
                return Err(Error::invalid(format!(
                    "{} has a latitude of {latitude} at time step {step} (counted from 0); the first channel is the \
                     latitude, from -90 to 90, and the second the longitude",
                    name()
                )));
            }
            samples::put_on_the_sphere(from, &mut to);
            return Ok(());
        }
        to.assign(&from);
        if self.z_normalizes {
            samples::z_normalize(&mut to);
        }
        if self.cost == Cost::Cosine {
            samples::make_unit(&mut to);
        }
        Ok(())
    }

    /// `series` as a rule takes it, if all its samples are finite. A traceback runs on the host, and reads them there.
    pub(super) fn prepared<'a, T: Real>(
        self,
        context: &SolveContext<'_>,
        (input, series): (&'static str, Input<'a, T>),
        is_traced: bool,
    ) -> Result<Held<'a, T>> {
        validate_values(context, input, series, Allowed::FINITE)?;
        let is_in_place = match series {
            Input::Host(samples) => samples.t().is_standard_layout(),
            Input::Gpu(_) => !is_traced,
        };
        if is_in_place && !self.z_normalizes && !matches!(self.cost, Cost::Cosine | Cost::Haversine) {
            return Ok(series.into());
        }
        let mut prepared = try_array((self.channels(series.ncols())?, series.nrows()))?.reversed_axes();
        self.prepare(context.to_host(series)?.view(), prepared.view_mut(), || input.into())?;
        Ok(Held::Host(prepared.into()))
    }

    /// Unless the steps allow no path, an infinite distance is an overflow. With squares, a distance of 0 is an
    /// underflow unless some path matches equal samples only, which the samples' ranks tell.
    pub fn validate_distance<T: Real>(
        self,
        context: &SolveContext<'_>,
        (request, [x, y]): (Request, [Input<'_, T>; 2]),
        distance: T,
        between: impl Fn() -> String,
    ) -> Result<()> {
        let fault = |what, way| {
            Err(beyond_precision::<T>(&format!("the distance between {} {what}", between()), way))
        };
        if distance.is_infinite()
            && request.steps.obstacle(x.nrows(), y.nrows(), request.subsequence).is_none()
        {
            return fault("overflows", "down");
        }
        let has_tiny_samples = |series| samples::has_tiny_samples(context, series);
        if distance == T::zero() && self.squares() && (has_tiny_samples(x)? || has_tiny_samples(y)?) {
            let ranks = samples::ranks([context.to_host(x)?.view(), context.to_host(y)?.view()]);
            let (grid, ranks) =
                (Rect::whole(x.nrows(), y.nrows()), ranks.each_ref().map(|ranks| ranks.view().into()));
            if with_warping!(self, request, ranks, request.band(&grid)?, rule => request.value(context, rule, &grid)?)
                > T::zero()
            {
                return fault("underflows", "up");
            }
        }
        Ok(())
    }

    /// Whether differences in the user's own units are squared.
    pub fn squares(self) -> bool {
        matches!(self.cost, Cost::Squared | Cost::Euclidean)
    }
}
