//! Joins two sets to their rule.

use std::cell::LazyCell;

use super::leaders::Nearest;
use super::problem::{AllPairs, Neighbours, Typed};
use super::rounds::{Answer, Rounds};
use super::set::Set;
use super::shares::solve_in_shares;
use crate::error::{Error, Result};
use crate::grid::{Input, PairBorders, Recurrence};
use crate::problems::dtw::{Measure, has_tiny_samples, with_warping};
use crate::problems::formula::{Compiled, Formula};
use crate::problems::number::Real;
use crate::problems::route::{Request, Routed};
use crate::problems::solver::{Problem, Solve, Solver};
use crate::problems::table::{Receiver, TableOutput};
use crate::rules::cost::Cost;
use crate::rules::dtw::Accumulate;
use crate::rules::formula::rule::{FormulaRule, with_slots};
use crate::rules::formula::values::Values;
use crate::rules::steps::Steps;
use crate::runtime::{Key, PairRule, SolveContext};

const SECOND: &str = "the second set of series";

impl<T: Real> Problem for AllPairs<'_, T> {
    type Cell = T;
    type Solution = Neighbours<T>;
}

impl<T: Real> Solve<T, Neighbours<T>> for AllPairs<'_, T> {
    fn solve_with(&self, solver: &Solver, receiver: Receiver<'_, T>) -> Result<Neighbours<T>> {
        self.validate()?;
        let streams = self.y.iter().chain([&self.x]).flat_map(|set| set.streams());
        solver.run_on(streams.chain([receiver.stream()]), 0, |context| {
            let x = Set::new(context, (self.first_set(), &self.x), self.padded, self.measure)?;
            let y = self
                .y
                .as_ref()
                .map(|y| Set::new(context, (SECOND, y), self.padded, self.measure))
                .transpose()?;
            if y.is_none() && x.series.len() < 2 {
                return Err(Error::invalid("the set has one series, and a series is not its own neighbour"));
            }
            let job = Job { problem: self, context, sets: [&x, y.as_ref().unwrap_or(&x)] };
            let mut output =
                TableOutput::new(context, (x.series.len(), job.sets[1].series.len()), self.table, receiver)?;
            let top = match &self.typed {
                Some(typed) => job.solve_typed(typed, &mut output),
                None => job.solve_built_in(&mut output),
            }?;
            Ok(Neighbours {
                nearest: top.iter().map(|list| list[0]).collect(),
                top,
                table: output.into_table(),
            })
        })
    }
}

impl<T: Real> AllPairs<'_, T> {
    fn first_set(&self) -> &'static str {
        if self.y.is_some() { "the first set of series" } else { "the set of series" }
    }

    fn validate(&self) -> Result<()> {
        let channels = self.x.channels(self.first_set())?;
        let others = self.y.as_ref().map_or(Ok(channels), |y| y.channels(SECOND))?;
        let (Measure { cost, accumulate, .. }, has_steps) = (self.measure, self.steps != Steps::Symmetric1);
        Err(Error::invalid(match &self.typed {
            _ if self.top == 0 => "the number of neighbours must be at least 1".into(),
            Some(_) if has_steps || cost != Cost::Squared => "a typed rule has its own cost and steps".into(),
            Some(typed) if !typed.formula.suits_pairs() => {
                "for all pairs, a formula binds numbers alone, and has no shape, path or table of its own"
                    .into()
            }
            None if channels != others => format!(
                "the sets differ in their numbers of channels: the first has {channels} and the second {others}"
            ),
            None if has_steps && accumulate == Accumulate::Max => {
                "the Fréchet distance has no step patterns".into()
            }
            _ => return Ok(()),
        }))
    }
}

struct Job<'a, 'p, T> {
    problem: &'a AllPairs<'p, T>,
    context: &'a SolveContext<'a>,
    sets: [&'a Set<T>; 2],
}

type Lists<T> = Result<Vec<Vec<Nearest<T>>>>;

impl<'a, T: Real> Job<'a, '_, T> {
    fn samples(&self) -> [Input<'a, T>; 2] {
        self.sets.map(|set| set.samples.view().into())
    }

    fn starts(&self) -> [&'a [usize]; 2] {
        self.sets.map(|set| &set.starts[..])
    }

    fn between(&self, i: usize, j: usize) -> String {
        match self.problem.y {
            Some(_) => format!("row {i} of the first set and row {j} of the second"),
            None => format!("rows {i} and {j} of the set"),
        }
    }

    fn solve_built_in(&self, output: &mut TableOutput<'_, '_, T>) -> Lists<T> {
        let (&AllPairs { measure, steps, window, .. }, context, [x, y]) =
            (self.problem, self.context, self.samples());
        let request = Request { steps, window, ..Request::default() };
        let may_underflow =
            measure.squares() && (has_tiny_samples(context, x)? || has_tiny_samples(context, y)?);
        let validate = |i, j, distance: T| {
            if distance == T::zero() && !may_underflow {
                return Ok(());
            }
            let pair = (request, [self.sets[0].one(i), self.sets[1].one(j)]);
            measure.validate_distance(&context.without_counting(), pair, distance, || self.between(i, j))
        };
        let answer =
            Answer::Distance { is_symmetric: steps.is_symmetric(), is_squared: measure.takes_root() };
        with_warping!(measure, request, [x, y], None, [self.starts()], rule => {
            let borders = PairBorders { corner: rule.open(), sides: None, wall: rule.wall() };
            self.run((rule, &borders, &|| measure.key(steps, [x, y])), answer, &validate, output)
        })
    }

    fn solve_typed(
        &self,
        Typed { formula, names }: &Typed<'a, T>,
        output: &mut TableOutput<'_, '_, T>,
    ) -> Lists<T> {
        let bind = |[x, y]: [Input<'a, T>; 2]| {
            let formula = formula.clone().rows(&names[0], x).columns(&names[1], y);
            self.problem.window.into_iter().fold(formula, Formula::window)
        };
        formula.validate_no_nan(self.context)?;
        let (bound, series, starts) =
            (bind(self.samples()), self.sets.map(|set| &set.series[..]), self.starts());
        let compiled = Compiled::new(&bound, self.problem.window.is_some(), false)?;
        let lines = compiled.lines(self.context, &bound.arrays(), series)?;
        let values = &Values { starts, ..compiled.values(&lines) };
        // Only the pair alone can tell where its NaN began.
        let validate = |i, j, value: T| match value.is_nan() {
            true => {
                let fault = bind([self.sets[0].one(i), self.sets[1].one(j)]).first_nan(self.context);
                Err(Error::invalid(format!("between {}: {fault}", self.between(i, j))))
            }
            false => Ok(()),
        };
        let key = || Key::of(&(format!("{formula:?}"), names, self.samples().map(Key::of_series)));
        with_slots!(compiled.code.states(), [1, 2, 8], SLOTS => {
            let rule = FormulaRule::<T, SLOTS> { code: &compiled.code, values, band: None };
            let corner = compiled.border(values, (-1, -1), [T::nan(); SLOTS])?;
            let side = |axis| compiled.side(values, (axis, series[axis]), corner);
            let borders = PairBorders { corner, sides: Some([side(0)?, side(1)?]), wall: rule.wall() };
            self.run((&rule, &borders, &key), Answer::Typed { seeks: compiled.seeks }, &validate, output)
        })
    }

    fn run<R: PairRule<Entry = T>>(
        &self,
        (rule, borders, key): (&R, &PairBorders<R::Edge>, &dyn Fn() -> Key),
        answer: Answer,
        validate: &dyn Fn(usize, usize, T) -> Result<()>,
        output: &mut TableOutput<'_, '_, T>,
    ) -> Lists<T> {
        let (&Self { problem, context, sets }, key) = (self, LazyCell::new(key));
        let rounds = Rounds {
            context,
            series: sets.map(|set| &set.series[..]),
            is_one_set: problem.y.is_none(),
            window: problem.window,
            top: problem.top,
            answer,
            expect: &|cells, largest| context.expect_grids(rule, cells, largest),
            solve: &|pairs| solve_in_shares(context, (rule, borders), pairs, &|| *key),
            validate,
        };
        rounds.run(output)
    }
}
