//! The recurrence of a formula: its tree, and the values of its names.

use super::program::Program;
use super::tree::{Tree, Variable};
use crate::error::{Error, Result};
use crate::grid::{Around, Cell, Input, Recurrence, StoredBorders, Tabulated, try_collect};
use crate::rules::float::{Float, nearest};

/// The most names that can be bound. A kernel has room for this many numbers among its parameters.
pub(crate) const MOST_NAMES: usize = 32;

#[derive(Clone, Debug)]
pub(crate) struct Values<'a, T> {
    /// Each of these is one column, and each of `columns` one row.
    pub rows: Vec<Input<'a, T>>,
    pub columns: Vec<Input<'a, T>>,
    pub grids: Vec<Input<'a, T>>,
    pub numbers: Vec<T>,
}

impl<'a, T: Float> Values<'a, T> {
    /// What a variable other than a neighbour is at cell `(i, j)`. Where a border has no such element, it is NaN.
    #[inline]
    pub fn at(&self, variable: Variable, i: isize, j: isize) -> T {
        // -1 becomes an index that nothing has.
        let (row, column) = (i as usize, j as usize);
        let element =
            |array: &Input<'_, T>, at: (usize, usize)| array.host().get(at).copied().unwrap_or(T::nan());
        match variable {
            Variable::I => nearest(i as f64),
            Variable::J => nearest(j as f64),
            Variable::Rows(k) => element(&self.rows[k], (row, 0)),
            Variable::Columns(k) => element(&self.columns[k], (0, column)),
            Variable::Grid(k) => element(&self.grids[k], (row, column)),
            Variable::Number(k) => self.numbers[k],
            Variable::North | Variable::West | Variable::NorthWest => T::nan(),
        }
    }

    /// The array that `variable` names, if it names one.
    pub fn array(&self, variable: Variable) -> Option<Input<'a, T>> {
        match variable {
            Variable::Rows(k) => Some(self.rows[k]),
            Variable::Columns(k) => Some(self.columns[k]),
            Variable::Grid(k) => Some(self.grids[k]),
            _ => None,
        }
    }

    fn evaluate(&self, tree: &Tree, i: isize, j: isize, around: Around<T>) -> T {
        tree.evaluate(&|variable| match variable {
            Variable::North => around.north,
            Variable::West => around.west,
            Variable::NorthWest => around.north_west,
            _ => self.at(variable, i, j),
        })
    }

    /// Each border runs on from the corner, so a cell of the top one has a `w`, and one of the left an `n`.
    pub(crate) fn borders(&self, tree: &Tree, (height, width): (usize, usize)) -> Result<StoredBorders<T>> {
        let nothing = Around { north_west: T::nan(), north: T::nan(), west: T::nan() };
        let corner = self.evaluate(tree, -1, -1, nothing);
        let (mut west, mut north) = (corner, corner);
        let top = try_collect((0..width).map(|j| {
            west = self.evaluate(tree, -1, j as isize, Around { west, ..nothing });
            west
        }))?;
        let left = try_collect((0..height).map(|i| {
            north = self.evaluate(tree, i as isize, -1, Around { north, ..nothing });
            north
        }))?;
        let fault = (corner.is_nan().then_some((-1, -1)))
            .or_else(|| Some((-1, first_nan(&top)? as i64)))
            .or_else(|| Some((first_nan(&left)? as i64, -1)));
        fault.map_or(Ok(StoredBorders { corner, top, left }), |(row, column)| {
            Err(Error::NotANumber { row, column })
        })
    }
}

pub(crate) fn first_nan<'a, T: Float>(cells: impl IntoIterator<Item = &'a T>) -> Option<usize> {
    cells.into_iter().position(|cell| cell.is_nan())
}

impl Variable {
    pub fn follows_rows(&self) -> bool {
        matches!(self, Self::I | Self::Rows(_))
    }

    pub fn follows_columns(&self) -> bool {
        matches!(self, Self::J | Self::Columns(_))
    }

    pub fn is_grid(&self) -> bool {
        matches!(self, Self::Grid(_))
    }
}

/// The reference walks `tree`, and the other back ends run `program`.
pub(crate) struct FormulaRule<'a, T> {
    pub tree: Tree,
    pub program: Program,
    pub values: Values<'a, T>,
}

impl<'a, T> FormulaRule<'a, T> {
    /// The grids that the program reads, in order.
    pub fn grids(&self) -> impl Iterator<Item = &Input<'a, T>> {
        self.program.loads(|_| true).into_iter().filter_map(|variable| match variable {
            Variable::Grid(k) => Some(&self.values.grids[k]),
            _ => None,
        })
    }
}

impl<T: Float> Recurrence for FormulaRule<'_, T> {
    type Edge = T;

    fn cell(&self, i: usize, j: usize, around: Around<T>) -> Cell<T> {
        if around.north.is_nan() || around.west.is_nan() {
            return Cell::plain(T::nan());
        }
        Cell::plain(self.values.evaluate(&self.tree, i as isize, j as isize, around) + T::zero())
    }
}

impl<T: Float> Tabulated for FormulaRule<'_, T> {}
