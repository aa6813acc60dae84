//! The recurrence of a formula: its code, and the values of its names.

use super::program::{Guarantees, Program};
use super::statements::Statements;
use super::tree::Variable;
use super::values::Values;
use crate::grid::{Around, Band, Banded, Cell, Input, Recurrence, Tabulated};
use crate::rules::float::{Float, nearest};

/// The reference walks the `statements`, and the other back ends run the `program`.
pub(crate) struct Code {
    pub statements: Statements,
    pub program: Program,
    /// Each state outside the band, if there may be one.
    pub wall: Option<Vec<f64>>,
    /// The state of the last cell that is the answer.
    pub answer: usize,
}

impl Code {
    pub fn new(
        statements: Statements,
        wall: Option<Vec<f64>>,
        answer: usize,
        guarantees: Guarantees,
    ) -> Self {
        Self { program: Program::new(&statements, guarantees), statements, wall, answer }
    }

    pub fn states(&self) -> usize {
        self.statements.states.len()
    }
}

/// Evaluates `$body` with `$slots` as the first of the `$sizes` that has room for so many `$states`. Few sizes keep the
/// build short, and only borders pay for the spare room.
macro_rules! with_slots {
    ($states:expr, [$($size:literal),+], $slots:ident => $body:expr) => {
        match $states {
            $(states if states <= $size => {
                const $slots: usize = $size;
                $body
            })+
            states => unreachable!("no rule has {states} states"),
        }
    };
}
pub(crate) use with_slots;

/// A cell is its states, and then zeros up to `SLOTS`.
#[derive(Clone, Copy)]
pub(crate) struct FormulaRule<'a, T, const SLOTS: usize> {
    pub code: &'a Code,
    pub values: &'a Values<'a, T>,
    pub band: Option<Band>,
}

impl<'a, T, const SLOTS: usize> FormulaRule<'a, T, SLOTS> {
    /// The grids that the program reads, in order.
    pub fn grids(&self) -> impl Iterator<Item = &Input<'a, T>> {
        self.code.program.loads(|_| true).into_iter().filter_map(|variable| match variable {
            Variable::Grid(k) => Some(&self.values.grids[k]),
            _ => None,
        })
    }
}

impl<T: Float, const SLOTS: usize> Recurrence for FormulaRule<'_, T, SLOTS> {
    type Edge = [T; SLOTS];
    type Entry = T;

    fn cell(&self, i: usize, j: usize, around: Around<Self::Edge>) -> Cell<Self::Edge> {
        if !self.allows(i, j) {
            return Cell::plain(self.wall());
        }
        let statements = &self.code.statements;
        let (mut few, mut many) = ([T::zero(); 16], Vec::new());
        let results = few.get_mut(..statements.trees.len()).unwrap_or_else(|| {
            many.resize(statements.trees.len(), T::zero());
            &mut many
        });
        statements.evaluate(&around, &|variable| self.values.at(variable, i as isize, j as isize), results);
        let cell = std::array::from_fn(|state| {
            statements.states.get(state).map_or(T::zero(), |&k| results[k] + T::zero())
        });
        let neighbours = [around.north_west[0], around.north[0], around.west[0]];
        Cell::plain(if cell.iter().chain(&neighbours).any(|state| state.is_nan()) {
            [T::nan(); SLOTS]
        } else {
            cell
        })
    }

    fn band(&self) -> Option<Band> {
        self.band
    }

    fn wall(&self) -> Self::Edge {
        let wall = self.code.wall.as_deref().unwrap_or_default();
        std::array::from_fn(|state| wall.get(state).map_or(T::zero(), |&wall| nearest(wall)))
    }
}

impl<T: Float, const SLOTS: usize> Tabulated for FormulaRule<'_, T, SLOTS> {}

impl<T: Float, const SLOTS: usize> Banded for FormulaRule<'_, T, SLOTS> {
    fn with_band(&self, band: Option<Band>) -> Self {
        Self { band, ..*self }
    }

    fn work(&self) -> usize {
        self.code.program.work() + self.values.costs.map_or(0, |costs| costs.work())
    }

    fn answer(&self) -> usize {
        self.code.answer
    }
}
