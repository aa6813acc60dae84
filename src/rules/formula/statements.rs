//! A rule as a row of statements, each of which may read those before it, and the states of the cell's neighbours.

use super::tree::{Binary, Tree, Variable};
use crate::grid::{Around, Step};
use crate::rules::float::Float;

/// The most numbers that a cell passes on.
pub(crate) const MOST_STATES: usize = 8;

/// The least or the greatest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Extreme {
    /// The least.
    Min,
    /// The greatest.
    Max,
}

display_names!(Extreme: Min "min", Max "max");

impl Extreme {
    pub(crate) fn opposite(self) -> Self {
        if self == Self::Min { Self::Max } else { Self::Min }
    }

    /// What never wins.
    pub(crate) fn worst(self) -> f64 {
        if self == Self::Min { f64::INFINITY } else { f64::NEG_INFINITY }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Statements {
    pub trees: Vec<Tree>,
    /// The statement that gives each state. The first is the cell's value.
    pub states: Vec<usize>,
}

impl Statements {
    /// Adds a last state: the best value in this cell or in any to its north and west.
    pub fn track(&mut self, best: Extreme) {
        let neighbours = Step::ALL.map(|step| Variable::Neighbour(step, self.states.len()));
        let operands =
            [Variable::Statement(self.states[0])].into_iter().chain(neighbours).map(Tree::Variable);
        let operation = if best == Extreme::Min { Binary::Min } else { Binary::Max };
        self.states.push(self.trees.len());
        self.trees.push(Tree::Fold(operation, operands.collect()));
    }

    /// Leaves each statement's value in `results`. `read` gives the variables that are not part of a cell.
    pub fn evaluate<T: Float, const SLOTS: usize>(
        &self,
        around: &Around<[T; SLOTS]>,
        read: &impl Fn(Variable) -> T,
        results: &mut [T],
    ) {
        for (k, tree) in self.trees.iter().enumerate() {
            let value = tree.evaluate(&reader(around, read, results));
            results[k] = value;
        }
    }
}

/// Reads any variable in one cell.
pub(super) fn reader<'a, T: Float, const SLOTS: usize>(
    around: &'a Around<[T; SLOTS]>,
    read: &'a impl Fn(Variable) -> T,
    results: &'a [T],
) -> impl Fn(Variable) -> T + 'a {
    move |variable| match variable {
        Variable::Neighbour(step, state) => around.at(step)[state],
        Variable::Statement(k) => results[k],
        _ => read(variable),
    }
}
