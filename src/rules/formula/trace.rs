//! Paths back through a typed rule's table.

use serde::{Deserialize, Serialize};

use super::rule::FormulaRule;
use super::statements::{Statements, reader};
use super::tree::{Binary, Tree, Variable};
use crate::grid::{Step, TraceTable, Tracer};
use crate::rules::float::Float;

/// What a value follows from.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Source {
    Constant,
    /// The cell's own inputs.
    Own,
    /// One state of a neighbour.
    Neighbour(Step, usize),
}

/// Whether each value follows from one neighbour at most, as it must on a path.
pub(crate) fn has_path(statements: &Statements) -> bool {
    /// `None` if two neighbours meet in arithmetic.
    fn reads_neighbour(tree: &Tree, earlier: &[bool]) -> Option<bool> {
        let count = |trees: &[Tree]| -> Option<usize> {
            trees.iter().map(|tree| reads_neighbour(tree, earlier).map(usize::from)).sum()
        };
        match tree {
            Tree::Variable(Variable::Statement(k)) => Some(earlier[*k]),
            Tree::Variable(Variable::Neighbour(..)) => Some(true),
            Tree::Literal(_) | Tree::Variable(_) => Some(false),
            Tree::Unary(_, operand) | Tree::Power(operand, _) => reads_neighbour(operand, earlier),
            Tree::If(_, operands) => Some(count(&operands[2..])? > 0),
            Tree::Fold(operation, operands) => {
                count(operands).filter(|&count| count < 2 || operation.chooses()).map(|count| count > 0)
            }
        }
    }
    let mut earlier = Vec::new();
    statements
        .trees
        .iter()
        .all(|tree| reads_neighbour(tree, &earlier).map(|reads| earlier.push(reads)).is_some())
}

/// Follows the operand that each choice took. Of equal ones it prefers to stop, and then the diagonal, west and north.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct PathTracer {
    /// From the last to the first.
    pub cells: Vec<(usize, usize)>,
    /// The one that the path needs of the next cell.
    state: usize,
}

impl<'a, T: Float, const SLOTS: usize> Tracer<FormulaRule<'a, T, SLOTS>> for PathTracer {
    fn visit(
        &mut self,
        rule: &FormulaRule<'a, T, SLOTS>,
        i: usize,
        j: usize,
        table: &dyn TraceTable<[T; SLOTS]>,
    ) -> Option<Step> {
        let (statements, around) = (&rule.code.statements, table.around(i, j));
        let read = |variable| rule.values.at(variable, i as isize, j as isize);
        let (mut results, mut sources) = (vec![T::zero(); statements.trees.len()], Vec::new());
        statements.evaluate(&around, &read, &mut results);
        let statement = statements.states[self.state];
        for tree in &statements.trees[..=statement] {
            sources.push(source_of(tree, &reader(&around, &read, &results), &sources));
        }
        // A state that only repeats a neighbour is the middle of a longer step.
        let is_passed_over =
            self.state > 0 && matches!(statements.trees[statement], Tree::Variable(Variable::Neighbour(..)));
        if !is_passed_over && sources[statement] != Source::Constant {
            self.cells.push((i, j));
        }
        let Source::Neighbour(step, state) = sources[statement] else { return None };
        self.state = state;
        Some(step)
    }
}

fn source_of<T: Float>(tree: &Tree, read: &impl Fn(Variable) -> T, earlier: &[Source]) -> Source {
    let of = |tree| source_of(tree, read, earlier);
    match tree {
        Tree::Literal(_) | Tree::Variable(Variable::Number(_)) => Source::Constant,
        &Tree::Variable(Variable::Statement(k)) => earlier[k],
        &Tree::Variable(Variable::Neighbour(step, state)) => Source::Neighbour(step, state),
        Tree::Variable(_) => Source::Own,
        Tree::Unary(_, operand) | Tree::Power(operand, _) => of(operand),
        Tree::If(comparison, operands) => {
            let [a, b, then, otherwise] = &**operands;
            of(if comparison.holds(a.evaluate(read), b.evaluate(read)) { then } else { otherwise })
        }
        Tree::Fold(operation, operands) if operation.chooses() => {
            let sign = if *operation == Binary::Min { T::one() } else { -T::one() };
            let ranked = operands.iter().map(|operand| (sign * operand.evaluate(read), of(operand)));
            ranked.reduce(|best, next| if next < best { next } else { best }).expect("a fold has operands").1
        }
        Tree::Fold(_, operands) => operands.iter().map(of).max().expect("a fold has operands"),
    }
}

/// Goes back to the first cell, row by row, that has a mark which every cell passes on to the south and east.
pub(crate) struct FirstMarked<F> {
    pub is_marked: F,
    pub cell: (usize, usize),
}

impl<'a, T: Float, const SLOTS: usize, F: Fn(&[T; SLOTS]) -> bool> Tracer<FormulaRule<'a, T, SLOTS>>
    for FirstMarked<F>
{
    fn visit(
        &mut self,
        _: &FormulaRule<'a, T, SLOTS>,
        i: usize,
        j: usize,
        table: &dyn TraceTable<[T; SLOTS]>,
    ) -> Option<Step> {
        self.cell = (i, j);
        let around = table.around(i, j);
        // At the edge of a band, only the diagonal leads to the row above.
        [Step::North, Step::NorthWest, Step::West].into_iter().find(|&step| (self.is_marked)(around.at(step)))
    }
}
