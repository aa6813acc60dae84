//! A rule as a list of steps, in which the CPU's vectors and the GPU's kernel both compute it.
//!
//! No walker looks for NaN. A program gives NaN wherever `n` or `w` is NaN, so one such cell anywhere reaches the
//! last. Most rules do that by themselves, and pay nothing.

use std::collections::HashMap;

use super::tree::{Binary, Comparison, Tree, Unary, Variable};

/// Operands are the numbers of earlier steps.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum ProgramStep {
    /// The bits of an `f64`.
    Literal(u64),
    Load(Variable),
    Unary(Unary, [usize; 1]),
    Binary(Binary, [usize; 2]),
    /// The third operand if the first two compare so, and otherwise the fourth.
    Choose(Comparison, [usize; 4]),
}

impl ProgramStep {
    pub fn operands(&self) -> &[usize] {
        match self {
            Self::Literal(_) | Self::Load(_) => &[],
            Self::Unary(_, operands) => operands,
            Self::Binary(_, operands) => operands,
            Self::Choose(_, operands) => operands,
        }
    }
}

/// No step occurs twice. The last gives the cell, and has operands.
pub(crate) struct Program {
    pub steps: Vec<ProgramStep>,
}

impl Program {
    /// With `for_table`, no cell is -0.
    pub fn new(tree: &Tree, for_table: bool) -> Self {
        let mut builder = Builder::default();
        let mut cell = builder.lower(tree);
        for (neighbour, bit) in [(Variable::West, WEST), (Variable::North, NORTH)] {
            if builder.spoilt_by[cell] & bit == 0 {
                let neighbour = builder.add(ProgramStep::Load(neighbour));
                cell = builder
                    .add(ProgramStep::Choose(Comparison::Equal, [neighbour, neighbour, cell, neighbour]));
            }
        }
        if for_table {
            let zero = builder.add(ProgramStep::Literal(0));
            builder.add(ProgramStep::Binary(Binary::Add, [cell, zero]));
        }
        Self { steps: builder.steps }
    }

    /// Whether it has only operations that every back end rounds alike.
    pub fn is_exact(&self) -> bool {
        !self.steps.iter().any(|step| matches!(step, ProgramStep::Unary(Unary::Exp | Unary::Log, _)))
    }

    /// The variables of one kind that it reads, in order.
    pub fn loads(&self, is_of_kind: fn(&Variable) -> bool) -> Vec<Variable> {
        let loaded =
            |step: &ProgramStep| if let ProgramStep::Load(variable) = *step { Some(variable) } else { None };
        self.steps.iter().filter_map(loaded).filter(is_of_kind).collect()
    }

    /// Roughly what a cell costs, in additions.
    pub fn cost(&self) -> usize {
        let cost = |step: &ProgramStep| match step {
            ProgramStep::Literal(_) | ProgramStep::Load(_) => 0,
            ProgramStep::Unary(Unary::Exp | Unary::Log, _) => 40,
            ProgramStep::Unary(Unary::Sqrt, _) | ProgramStep::Binary(Binary::Divide, _) => 15,
            ProgramStep::Choose(..) => 2,
            ProgramStep::Unary(..) | ProgramStep::Binary(..) => 1,
        };
        self.steps.iter().map(cost).sum()
    }
}

const NORTH: u8 = 1;
const WEST: u8 = 2;

#[derive(Default)]
struct Builder {
    steps: Vec<ProgramStep>,
    numbers: HashMap<ProgramStep, usize>,
    /// For each step, the neighbours whose NaN is sure to make it NaN.
    spoilt_by: Vec<u8>,
}

impl Builder {
    fn lower(&mut self, tree: &Tree) -> usize {
        let step = match tree {
            Tree::Literal(value) => ProgramStep::Literal(value.to_bits()),
            Tree::Variable(variable) => ProgramStep::Load(*variable),
            Tree::Unary(operation, a) => ProgramStep::Unary(*operation, [self.lower(a)]),
            Tree::Fold(operation, operands) => {
                let mut operands: Vec<_> = operands.iter().map(|operand| self.lower(operand)).collect();
                if matches!(operation, Binary::Min | Binary::Max) {
                    // Their order is free, and a GPU lane has only just computed north.
                    operands.sort_by_key(|&operand| self.spoilt_by[operand] & NORTH);
                }
                return self.fold(*operation, &operands);
            }
            Tree::Power(base, exponent) => {
                let copies = vec![self.lower(base); *exponent as usize];
                return self.fold(Binary::Multiply, &copies);
            }
            Tree::If(comparison, operands) => {
                ProgramStep::Choose(*comparison, operands.each_ref().map(|tree| self.lower(tree)))
            }
        };
        self.add(step)
    }

    fn fold(&mut self, operation: Binary, operands: &[usize]) -> usize {
        operands[1..].iter().fold(operands[0], |a, &b| self.add(ProgramStep::Binary(operation, [a, b])))
    }

    fn add(&mut self, step: ProgramStep) -> usize {
        *self.numbers.entry(step).or_insert_with(|| {
            let by = &self.spoilt_by;
            let spoilt_by = match step {
                ProgramStep::Load(Variable::North) => NORTH,
                ProgramStep::Load(Variable::West) => WEST,
                // `if(x == x, cell, x)` is spoilt by whatever spoils either.
                ProgramStep::Choose(Comparison::Equal, [a, b, cell, x]) if a == x && b == x => {
                    by[cell] | by[x]
                }
                ProgramStep::Choose(_, [.., then, otherwise]) => by[then] & by[otherwise],
                _ => step.operands().iter().fold(0, |all, &operand| all | by[operand]),
            };
            self.spoilt_by.push(spoilt_by);
            self.steps.push(step);
            self.steps.len() - 1
        })
    }
}
