//! A rule as a list of steps, in which the CPU's vectors and the GPU's kernel both compute it.
//!
//! No walker looks for NaN. A cell's value is NaN wherever one of its states is, or a neighbour's value, so one such
//! cell anywhere reaches the last. Most rules do that by themselves, and pay nothing.

use std::collections::HashMap;

use super::statements::Statements;
use super::tree::{Binary, Comparison, Tree, Unary, Variable};
use crate::grid::Step;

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

/// What a program must do beyond its statements.
#[derive(Clone, Copy, Default)]
pub(crate) struct Guarantees {
    /// A NaN in one of so many states, from the first, spreads south and east.
    pub spreading_states: usize,
    /// It spreads along the diagonal too, which may be all that a band has.
    pub spreads_diagonally: bool,
    /// No value is -0.
    pub has_unsigned_zeros: bool,
}

/// No step occurs twice.
pub(crate) struct Program {
    pub steps: Vec<ProgramStep>,
    /// The step that gives each state.
    pub states: Vec<usize>,
}

impl Program {
    pub fn new(statements: &Statements, guarantees: Guarantees) -> Self {
        let mut builder = Builder::default();
        for tree in &statements.trees {
            let step = builder.lower(tree);
            builder.statements.push(step);
        }
        let mut states = Vec::from_iter(statements.states.iter().map(|&k| builder.statements[k]));
        if guarantees.spreading_states > 0 {
            let steps = &Step::ALL[usize::from(!guarantees.spreads_diagonally)..];
            let mut sources = states[1..guarantees.spreading_states].to_vec();
            sources.extend(
                steps.iter().map(|&step| builder.add(ProgramStep::Load(Variable::Neighbour(step, 0)))),
            );
            states[0] = sources.into_iter().fold(states[0], |value, source| builder.spoil(value, source));
        }
        if guarantees.has_unsigned_zeros {
            let zero = builder.add(ProgramStep::Literal(0));
            states[0] = builder.add(ProgramStep::Binary(Binary::Add, [states[0], zero]));
        }
        Self { steps: builder.steps, states }
    }

    /// Whether it has only operations that every back end rounds alike.
    pub fn is_exact(&self) -> bool {
        !self.steps.iter().any(|step| {
            matches!(
                step,
                ProgramStep::Unary(Unary::Exp | Unary::Log, _) | ProgramStep::Binary(Binary::LogAddExp, _)
            )
        })
    }

    /// The variables of one kind that it reads, in order.
    pub fn loads(&self, is_of_kind: fn(&Variable) -> bool) -> Vec<Variable> {
        let loaded =
            |step: &ProgramStep| if let ProgramStep::Load(variable) = *step { Some(variable) } else { None };
        self.steps.iter().filter_map(loaded).filter(is_of_kind).collect()
    }

    /// Roughly what a cell costs, in additions.
    pub fn work(&self) -> usize {
        let work = |step: &ProgramStep| match step {
            ProgramStep::Literal(_) | ProgramStep::Load(_) => 0,
            ProgramStep::Unary(Unary::Exp | Unary::Log, _) => 40,
            ProgramStep::Binary(Binary::LogAddExp, _) => 80,
            ProgramStep::Unary(Unary::Sqrt, _) | ProgramStep::Binary(Binary::Divide, _) => 15,
            ProgramStep::Choose(..) => 2,
            ProgramStep::Unary(..) | ProgramStep::Binary(..) => 1,
        };
        self.steps.iter().map(work).sum::<usize>().max(1)
    }
}

#[derive(Default)]
struct Builder {
    steps: Vec<ProgramStep>,
    numbers: HashMap<ProgramStep, usize>,
    /// The step that gives each statement so far.
    statements: Vec<usize>,
    /// For each step, whether it reads the north neighbour.
    reads_north: Vec<bool>,
}

impl Builder {
    fn lower(&mut self, tree: &Tree) -> usize {
        let step = match tree {
            Tree::Literal(value) => ProgramStep::Literal(value.to_bits()),
            Tree::Variable(Variable::Statement(k)) => return self.statements[*k],
            Tree::Variable(variable) => ProgramStep::Load(*variable),
            Tree::Unary(operation, a) => ProgramStep::Unary(*operation, [self.lower(a)]),
            Tree::Fold(operation, operands) => {
                let mut operands: Vec<_> = operands.iter().map(|operand| self.lower(operand)).collect();
                if matches!(operation, Binary::Min | Binary::Max) {
                    // Their order is free, and a GPU lane has only just computed north.
                    operands.sort_by_key(|&operand| self.reads_north[operand]);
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

    /// A step that is NaN wherever `source` is, and otherwise `value`.
    fn spoil(&mut self, value: usize, source: usize) -> usize {
        let mut is_spoilt = Vec::new();
        for (k, step) in self.steps.iter().enumerate() {
            let by = |operand: &usize| is_spoilt[*operand];
            let spreads = match step {
                // `if(x == x, cell, x)` is spoilt by whatever spoils either.
                ProgramStep::Choose(Comparison::Equal, [a, b, cell, x]) if a == x && b == x => {
                    by(cell) || by(x)
                }
                ProgramStep::Choose(_, [.., then, otherwise]) => by(then) && by(otherwise),
                _ => step.operands().iter().any(by),
            };
            is_spoilt.push(spreads || k == source);
        }
        match is_spoilt[value] {
            true => value,
            false => self.add(ProgramStep::Choose(Comparison::Equal, [source, source, value, source])),
        }
    }

    fn add(&mut self, step: ProgramStep) -> usize {
        *self.numbers.entry(step).or_insert_with(|| {
            let is_north = matches!(step, ProgramStep::Load(Variable::Neighbour(Step::North, _)));
            self.reads_north
                .push(is_north || step.operands().iter().any(|&operand| self.reads_north[operand]));
            self.steps.push(step);
            self.steps.len() - 1
        })
    }
}
