//! The values of a rule's names.

use super::tree::Variable;
use crate::grid::Input;
use crate::rules::cost::Costs;
use crate::rules::float::{Float, nearest};

#[derive(Clone)]
pub(crate) struct Values<'a, T> {
    /// Each of these is one column, and each of `columns` one row.
    pub rows: Vec<Input<'a, T>>,
    pub columns: Vec<Input<'a, T>>,
    pub grids: Vec<Input<'a, T>>,
    pub numbers: Vec<T>,
    pub costs: Option<Costs<'a, T>>,
    /// Where the rows and the columns hold a set, the first sample of each series. `i` and `j` count from there.
    pub starts: [&'a [usize]; 2],
}

impl<T> Default for Values<'_, T> {
    fn default() -> Self {
        let [rows, columns, grids] = [(); 3].map(|()| Vec::new());
        Self { rows, columns, grids, numbers: Vec::new(), costs: None, starts: [&[]; 2] }
    }
}

impl<'a, T: Float> Values<'a, T> {
    /// What a variable that is no part of a cell is at `(i, j)`. Where a border has no such element, it is NaN.
    #[inline]
    pub fn at(&self, variable: Variable, i: isize, j: isize) -> T {
        // -1 becomes an index that nothing has.
        let (row, column) = (i as usize, j as usize);
        let element = |array: Option<&Input<'_, T>>, at: (usize, usize)| {
            array.and_then(|array| array.host().get(at).copied()).unwrap_or(T::nan())
        };
        match variable {
            Variable::I | Variable::J => nearest(self.index(variable, i, j) as f64),
            Variable::Rows(k) => element(self.rows.get(k), (row, 0)),
            Variable::Columns(k) => element(self.columns.get(k), (0, column)),
            Variable::Grid(k) => element(self.grids.get(k), (row, column)),
            Variable::Number(k) => self.numbers[k],
            Variable::Cost => self.costs.map_or(T::nan(), |costs| costs.at(row, column)),
            Variable::Neighbour(..) | Variable::Statement(_) => T::nan(),
        }
    }

    /// `I` or `J`, as a whole number.
    #[inline]
    pub fn index(&self, variable: Variable, i: isize, j: isize) -> isize {
        let (starts, at) = if variable == Variable::I { (self.starts[0], i) } else { (self.starts[1], j) };
        let start = starts[..starts.partition_point(|&start| start as isize <= at)].last();
        at - start.map_or(0, |&start| start as isize)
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
}
