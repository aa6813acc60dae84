//! From a formula's texts and arrays to what a sweep takes: code, values and borders.

use std::ops::Range;

use ndarray::{Array2, s};

use super::problem::{Binding, Formula};
use crate::error::{Error, Result};
use crate::grid::{Around, Input, Rect, try_array, try_collect};
use crate::problems::number::Real;
use crate::rules::formula::names::{MOST_NAMES, Meaning, Names, Sample};
use crate::rules::formula::parse::{objection_to, parse_rule};
use crate::rules::formula::program::{Guarantees, Program};
use crate::rules::formula::rule::Code;
use crate::rules::formula::sense::Sense;
use crate::rules::formula::statements::{Extreme, MOST_STATES, Statements};
use crate::rules::formula::trace::has_path;
use crate::rules::formula::tree::{Tree, Variable};
use crate::rules::formula::values::Values;
use crate::runtime::{Held, SolveContext};

pub(in crate::problems) struct Compiled<T> {
    pub code: Code,
    /// Which values are the better ones.
    pub seeks: Extreme,
    /// Of each state.
    borders: Vec<Tree>,
    samples: [Vec<Sample>; 2],
    numbers: Vec<T>,
}

impl<T: Real> Compiled<T> {
    pub fn new(formula: &Formula<'_, T>, has_band: bool, for_table: bool) -> Result<Self> {
        let (mut names, numbers) = names_of(formula)?;
        let largest = T::max_value().into();
        let rule = parse_rule(&formula.rule, &mut names, largest)?;
        let mut borders = rule.parse_border(&formula.border, &mut names, largest)?;
        let mut statements = rule.statements;
        if formula.path && !has_path(&statements) {
            return Err(Error::invalid(
                "the rule has no path, since it adds or multiplies one neighbour and another; a path follows the one \
                 that min, max, logaddexp or if chooses",
            ));
        }
        let sense = Sense::of(&statements, &Vec::from_iter(numbers.iter().map(|&number| number.into())));
        let states = statements.states.len();
        let mut wall =
            has_band.then(|| outside(formula, &sense)).transpose()?.map(|outside| vec![outside; states]);
        if let Some(best) = formula.best {
            if states == MOST_STATES {
                return Err(Error::invalid(format!(
                    "the best cell takes a state, and the rule uses all {MOST_STATES}"
                )));
            }
            statements.track(best);
            borders.push(Tree::Literal(best.worst()));
            wall.iter_mut().for_each(|wall| wall.push(best.worst()));
        }
        let only_maximises = sense.of_value.iter().eq([&Extreme::Max]);
        let guarantees = Guarantees {
            spreading_states: states,
            spreads_diagonally: has_band,
            has_unsigned_zeros: for_table,
        };
        Ok(Self {
            code: Code::new(statements, wall, formula.best.map_or(0, |_| states), guarantees),
            seeks: formula.best.unwrap_or(if only_maximises { Extreme::Max } else { Extreme::Min }),
            borders,
            samples: names.samples,
            numbers,
        })
    }

    /// Each sample that is read along the rows and along the columns, as one column. `arrays` are those of the names,
    /// and `series` the parts of each axis that are series of their own.
    pub fn lines<'a>(
        &self,
        context: &SolveContext<'_>,
        arrays: &[Input<'a, T>],
        series: [&[Range<usize>]; 2],
    ) -> Result<[Vec<Held<'a, T>>; 2]> {
        let borders = Statements { trees: self.borders.clone(), states: Vec::new() };
        let on_borders = Program::new(&borders, Guarantees::default()).loads(|_| true);
        let line = |axis: usize, k: usize| {
            let Sample { series: name, channel, offset } = self.samples[axis][k];
            let line =
                arrays[name].part(&Rect { rows: 0..arrays[name].nrows(), columns: channel..channel + 1 });
            match offset {
                // The host works out the borders.
                0 if on_borders.contains(&[Variable::Rows, Variable::Columns][axis](k)) => {
                    context.to_host(line).map(Held::Host)
                }
                0 => Ok(line.into()),
                _ => {
                    shifted(&context.to_host(line)?, offset, series[axis]).map(|line| Held::Host(line.into()))
                }
            }
        };
        let along = |axis: usize| (0..self.samples[axis].len()).map(|k| line(axis, k)).collect::<Result<_>>();
        Ok([along(0)?, along(1)?])
    }

    pub fn values<'a>(&self, [rows, columns]: &'a [Vec<Held<'_, T>>; 2]) -> Values<'a, T> {
        Values {
            rows: rows.iter().map(Held::view).collect(),
            columns: columns.iter().map(|line| line.view().t()).collect(),
            numbers: self.numbers.clone(),
            ..Values::default()
        }
    }

    /// The border at `(i, j)`. It runs on from the corner, so a cell of the top one has a `w`, and one of the left an `n`.
    pub fn border<const SLOTS: usize>(
        &self,
        values: &Values<'_, T>,
        (i, j): (isize, isize),
        before: [T; SLOTS],
    ) -> Result<[T; SLOTS]> {
        let [north, west] = [i, j].map(|along| if along < 0 { [T::nan(); SLOTS] } else { before });
        let around = Around { north_west: [T::nan(); SLOTS], north, west };
        let read = |variable| match variable {
            Variable::Neighbour(step, state) => around.at(step)[state],
            Variable::Grid(_) => T::nan(),
            _ => values.at(variable, i, j),
        };
        let cell = std::array::from_fn(|state| {
            self.borders.get(state).map_or(T::zero(), |tree| tree.evaluate(&read))
        });
        if cell.iter().any(|state| state.is_nan()) {
            let [row, column] = [Variable::I, Variable::J].map(|index| values.index(index, i, j) as i64);
            return Err(Error::NotANumber { row, column });
        }
        Ok(cell)
    }

    /// The left border, or for `axis` 1 the top one, beside each of the `series`.
    pub fn side<const SLOTS: usize>(
        &self,
        values: &Values<'_, T>,
        (axis, series): (usize, &[Range<usize>]),
        corner: [T; SLOTS],
    ) -> Result<Vec<[T; SLOTS]>> {
        let mut side = try_collect(std::iter::repeat_n(corner, series.last().map_or(0, |last| last.end)))?;
        for samples in series {
            let mut before = corner;
            for k in samples.clone() {
                before = self.border(values, [(k as isize, -1), (-1, k as isize)][axis], before)?;
                side[k] = before;
            }
        }
        Ok(side)
    }
}

/// What the formula's names mean to the parser, and its numbers.
fn names_of<'f, T: Real>(formula: &'f Formula<'_, T>) -> Result<(Names<'f>, Vec<T>)> {
    let (mut names, mut numbers, mut grids) = (Names::default(), Vec::new(), 0);
    for (name, binding) in &formula.bindings {
        let twice = names.bound.iter().any(|(earlier, _)| earlier == name);
        let objection = (objection_to(name).or(twice.then_some("it is bound twice")).map(String::from))
            .or_else(|| {
                (names.bound.len() == MOST_NAMES).then(|| format!("the limit is {MOST_NAMES} names"))
            });
        if let Some(objection) = objection {
            return Err(Error::invalid(format!("cannot bind the name `{name}`: {objection}")));
        }
        let meaning = match *binding {
            Binding::Series(axis, samples) => {
                Meaning::Series { axis, channels: (samples.grid().cells() > 0).then(|| samples.ncols()) }
            }
            Binding::Grid(_) => {
                grids += 1;
                Meaning::Variable(Variable::Grid(grids - 1))
            }
            Binding::Number(number) => {
                numbers.push(number);
                Meaning::Variable(Variable::Number(numbers.len() - 1))
            }
        };
        names.bound.push((name, meaning));
    }
    Ok((names, numbers))
}

/// What the cells outside a window hold.
fn outside<T: Real>(formula: &Formula<'_, T>, sense: &Sense) -> Result<f64> {
    match (formula.outside.map(Into::<f64>::into), &Vec::from_iter(&sense.of_neighbours)[..]) {
        (Some(given), _) if given.is_nan() => {
            Err(Error::invalid("the value for `outside` the window is NaN"))
        }
        (Some(given), _) => Ok(given + 0.0),
        (None, []) => Ok(0.0),
        (None, [sought]) => Ok(sought.worst()),
        (None, _) => Err(Error::invalid(
            "the rule takes the least of some neighbours and the greatest of others, so no value for the cells outside \
             its window stays out of the way: give one as `outside`",
        )),
    }
}

/// The samples that are `offset` steps on, within each of the `series`, and otherwise 0.
fn shifted<T: Real>(
    line: &ndarray::ArrayRef2<T>,
    offset: isize,
    series: &[Range<usize>],
) -> Result<Array2<T>> {
    let mut moved = try_array(line.dim())?;
    for samples in series {
        let gap = offset.unsigned_abs().min(samples.len());
        let (early, late) = (samples.start..samples.end - gap, samples.start + gap..samples.end);
        let (to, from) = if offset < 0 { (late, early) } else { (early, late) };
        moved.slice_mut(s![to, ..]).assign(&line.slice(s![from, ..]));
    }
    Ok(moved)
}
