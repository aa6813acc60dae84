//! A parsed rule, and what each of its operations means on every back end.
//!
//! Arithmetic is IEEE 754, with nothing fused or reordered. `min` and `max` pass a NaN on, a comparison with one is
//! false except for `!=`, and `if` ignores the branch that it does not take.
//!
//! Zero has no sign: division counts any zero as +0, and so does a cell on its way to the caller. No other
//! operation can tell the two apart, so `min` and `max` may pick either.

use crate::grid::Step;
use crate::rules::float::{Float, nearest};

/// An expression whose value is a number.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Tree {
    Literal(f64),
    Variable(Variable),
    Unary(Unary, Box<Tree>),
    /// Folds one or more operands from the left.
    Fold(Binary, Vec<Tree>),
    /// The product of one or more copies.
    Power(Box<Tree>, u32),
    /// The third operand if the first two compare so, and otherwise the fourth.
    If(Comparison, Box<[Tree; 4]>),
}

/// A bound name carries its place among those of its kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Variable {
    /// One of its states.
    Neighbour(Step, usize),
    /// An earlier one, in the same cell.
    Statement(usize),
    /// Of matching the samples of two series.
    Cost,
    I,
    J,
    Rows(usize),
    Columns(usize),
    Grid(usize),
    Number(usize),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Unary {
    Negate,
    Abs,
    Sqrt,
    Exp,
    Log,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Binary {
    Add,
    Subtract,
    Multiply,
    Divide,
    Min,
    Max,
    LogAddExp,
}

/// `>` and `>=` are parsed as these, with their operands swapped.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Comparison {
    Less,
    AtMost,
    Equal,
    Unequal,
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

impl Unary {
    #[inline(always)]
    pub fn apply<T: Float>(self, a: T) -> T {
        match self {
            Self::Negate => -a,
            Self::Abs => a.abs(),
            Self::Sqrt => a.sqrt(),
            Self::Exp => a.exp(),
            Self::Log => a.ln(),
        }
    }
}

impl Binary {
    /// Whether one operand has its way.
    pub fn chooses(self) -> bool {
        matches!(self, Self::Min | Self::Max | Self::LogAddExp)
    }

    #[inline(always)]
    pub fn apply<T: Float>(self, a: T, b: T) -> T {
        match self {
            Self::Add => a + b,
            Self::Subtract => a - b,
            Self::Multiply => a * b,
            Self::Divide => a / (b + T::zero()),
            Self::Min | Self::Max if a.is_nan() => a,
            Self::Min if a < b => a,
            Self::Max if a > b => a,
            Self::Min | Self::Max => b,
            // Two equal infinities have no difference.
            Self::LogAddExp => {
                Self::Max.apply(a, b) + if a == b { T::zero() } else { -(a - b).abs() }.exp().ln_1p()
            }
        }
    }
}

impl Comparison {
    #[inline(always)]
    pub fn holds<T: Float>(self, a: T, b: T) -> bool {
        match self {
            Self::Less => a < b,
            Self::AtMost => a <= b,
            Self::Equal => a == b,
            Self::Unequal => a != b,
        }
    }
}

impl Tree {
    pub fn evaluate<T: Float>(&self, read: &impl Fn(Variable) -> T) -> T {
        match self {
            Self::Literal(value) => nearest(*value),
            Self::Variable(variable) => read(*variable),
            Self::Unary(operation, a) => operation.apply(a.evaluate(read)),
            Self::Fold(operation, operands) => (operands[1..].iter())
                .fold(operands[0].evaluate(read), |a, b| operation.apply(a, b.evaluate(read))),
            Self::Power(base, exponent) => {
                let base = base.evaluate(read);
                (1..*exponent).fold(base, |product, _| product * base)
            }
            Self::If(comparison, operands) => {
                let [a, b, then, otherwise] = &**operands;
                let holds = comparison.holds(a.evaluate(read), b.evaluate(read));
                (if holds { then } else { otherwise }).evaluate(read)
            }
        }
    }
}
