//! What a rule seeks among its neighbours, as far as its text shows.

use std::collections::HashSet;

use super::statements::{Extreme, Statements};
use super::tree::{Binary, Tree, Unary, Variable};

/// Each is what a neighbour must be, the least or the greatest, to have its way.
#[derive(Default)]
pub(crate) struct Sense {
    /// In the choice that is nearest to a neighbour. The opposite infinity then stands for a cell that is not there.
    pub of_neighbours: HashSet<Extreme>,
    /// In the choice that is nearest to the cell's value.
    pub of_value: HashSet<Extreme>,
}

impl Sense {
    /// `numbers` are those that the rule names, whose signs matter.
    pub fn of(statements: &Statements, numbers: &[f64]) -> Self {
        let mut search = Search { statements, numbers, seen: HashSet::new(), sense: Self::default() };
        search.statement(statements.states[0], Above::default());
        search.sense
    }
}

/// The choices above a place in the tree.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
struct Above {
    /// What the innermost seeks of this place.
    inner: Option<Extreme>,
    /// What the outermost makes of the value.
    outer: Option<Extreme>,
    /// Whether the value falls as this place rises.
    is_negated: bool,
}

impl Above {
    fn negated_if(self, negates: bool) -> Self {
        let inner = self.inner.map(|extreme| if negates { extreme.opposite() } else { extreme });
        Self { inner, is_negated: self.is_negated != negates, ..self }
    }

    fn choosing(self, extreme: Extreme) -> Self {
        let outer = self.outer.or(Some(if self.is_negated { extreme.opposite() } else { extreme }));
        Self { inner: Some(extreme), outer, ..self }
    }
}

struct Search<'a> {
    statements: &'a Statements,
    numbers: &'a [f64],
    seen: HashSet<(usize, Above)>,
    sense: Sense,
}

impl Search<'_> {
    fn statement(&mut self, k: usize, above: Above) {
        if self.seen.insert((k, above)) {
            self.visit(&self.statements.trees[k], above);
        }
    }

    fn visit(&mut self, tree: &Tree, above: Above) {
        match tree {
            &Tree::Variable(Variable::Statement(k)) => self.statement(k, above),
            &Tree::Variable(Variable::Neighbour(_, state)) => {
                self.sense.of_neighbours.extend(above.inner);
                self.sense.of_value.extend(above.outer);
                self.statement(self.statements.states[state], above);
            }
            Tree::Literal(_) | Tree::Variable(_) => {}
            // In a sum of exponentials the greatest has its way.
            Tree::Unary(Unary::Exp, operand) => self.visit(operand, above.choosing(Extreme::Max)),
            Tree::Unary(operation, operand) => {
                self.visit(operand, above.negated_if(*operation == Unary::Negate))
            }
            Tree::Power(base, _) => self.visit(base, above),
            Tree::If(_, operands) => operands[2..].iter().for_each(|branch| self.visit(branch, above)),
            Tree::Fold(operation, operands) => {
                let has_negative_factor = operands.iter().any(|operand| self.is_negative(operand));
                for (k, operand) in operands.iter().enumerate() {
                    let above = match operation {
                        Binary::Add => above,
                        Binary::Subtract => above.negated_if(k > 0),
                        Binary::Multiply => above.negated_if(has_negative_factor),
                        Binary::Divide => above.negated_if(has_negative_factor != (k > 0)),
                        Binary::Min => above.choosing(Extreme::Min),
                        Binary::Max | Binary::LogAddExp => above.choosing(Extreme::Max),
                    };
                    self.visit(operand, above);
                }
            }
        }
    }

    /// Whether `tree` is a constant below 0.
    fn is_negative(&self, tree: &Tree) -> bool {
        let read = |variable| if let Variable::Number(k) = variable { self.numbers[k] } else { f64::NAN };
        tree.evaluate(&read) < 0.0
    }
}
