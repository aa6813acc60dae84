//! An interpreter with one accumulator, which takes half of the vector registers.
//!
//! So choosing an instruction costs little beside running it, and a value that only the next instruction reads never
//! goes to memory. With every value in memory, stores set the pace.

use fearless_simd::{Select, Simd, SimdFloat};

use crate::rules::float::Float;
use crate::rules::formula::program::{Program, ProgramStep};
use crate::rules::formula::tree::{Binary, Comparison, Unary};
use crate::rules::transcendental::log_add_exp;

const DEEPEST: usize = 16;

/// The cells in an accumulator whose vectors have `lanes` of them.
pub(super) const fn batch<T>(lanes: usize) -> usize {
    lanes * if lanes * size_of::<T>() == 64 { DEEPEST } else { DEEPEST / 2 }
}

/// Where an accumulator's worth of values is: `offset` elements on from one of the origins that the walker moves.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Place {
    pub origin: Origin,
    pub offset: usize,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Origin {
    /// The start of memory.
    Fixed,
    /// The first row in hand.
    Row,
    /// That row, in the diagonals of this step and of the two before it.
    Current,
    Last,
    BeforeLast,
    /// That row's column, counted from the right.
    Column,
    /// That row, in this step's diagonal within a block.
    InBlock,
}

/// Indexed by [`Origin`].
pub(super) type Origins = [usize; 7];

/// Each but `Store` replaces the accumulator `a`. `b` is what the first place holds.
#[derive(Clone, Copy)]
enum Operation {
    Load,
    Store,
    Negate,
    Abs,
    Sqrt,
    Square,
    /// These two have no vector form, and go through the place.
    Exp,
    Log,
    Add,
    Subtract,
    /// `b - a`
    SubtractFrom,
    Multiply,
    Divide,
    /// `b / a`
    DivideInto,
    Min,
    Max,
    /// It goes through the second place.
    LogAddExp,
    /// These compare `a` with `b`, and choose between the other two places.
    IfLess,
    IfAtMost,
    IfEqual,
}

pub(super) struct Instruction(Operation, [Place; 3]);

/// Leaves each state in its place among `states`. Each step has one of `places`, which those without operands already
/// fill.
pub(super) fn assemble(program: &Program, places: &[Place], states: &[Place]) -> Vec<Instruction> {
    let steps = &program.steps;
    let mut last_read = vec![0; steps.len()];
    for (k, step) in steps.iter().enumerate() {
        step.operands().iter().for_each(|&operand| last_read[operand] = k);
    }
    program.states.iter().for_each(|&step| last_read[step] = steps.len());
    let (mut code, mut held) = (Vec::new(), None);
    let on = |operation, step: usize| Instruction(operation, [places[step]; 3]);
    for (k, step) in steps.iter().enumerate() {
        let (first, operation, others) = match *step {
            ProgramStep::Literal(_) | ProgramStep::Load(_) => continue,
            ProgramStep::Unary(Unary::Negate, [a]) => (a, Operation::Negate, [k; 3]),
            ProgramStep::Unary(Unary::Abs, [a]) => (a, Operation::Abs, [k; 3]),
            ProgramStep::Unary(Unary::Sqrt, [a]) => (a, Operation::Sqrt, [k; 3]),
            ProgramStep::Unary(Unary::Exp, [a]) => (a, Operation::Exp, [k; 3]),
            ProgramStep::Unary(Unary::Log, [a]) => (a, Operation::Log, [k; 3]),
            ProgramStep::Binary(Binary::Multiply, [a, b]) if a == b => (a, Operation::Square, [k; 3]),
            ProgramStep::Binary(binary, [a, b]) => {
                let swapped = held == Some(b);
                let operation = match binary {
                    Binary::Add => Operation::Add,
                    Binary::Subtract if swapped => Operation::SubtractFrom,
                    Binary::Subtract => Operation::Subtract,
                    Binary::Multiply => Operation::Multiply,
                    Binary::Divide if swapped => Operation::DivideInto,
                    Binary::Divide => Operation::Divide,
                    Binary::Min => Operation::Min,
                    Binary::Max => Operation::Max,
                    Binary::LogAddExp => Operation::LogAddExp,
                };
                if swapped { (b, operation, [a, k, k]) } else { (a, operation, [b, k, k]) }
            }
            ProgramStep::Choose(comparison, [a, b, then, otherwise]) => match comparison {
                Comparison::Less => (a, Operation::IfLess, [b, then, otherwise]),
                Comparison::AtMost => (a, Operation::IfAtMost, [b, then, otherwise]),
                Comparison::Equal => (a, Operation::IfEqual, [b, then, otherwise]),
                Comparison::Unequal => (a, Operation::IfEqual, [b, otherwise, then]),
            },
        };
        if let Some(value) = held.as_ref().filter(|&value| others.contains(value) || last_read[*value] > k) {
            code.push(on(Operation::Store, *value));
        }
        if held != Some(first) {
            code.push(on(Operation::Load, first));
        }
        code.push(Instruction(operation, others.map(|other| places[other])));
        held = Some(k);
    }
    code.extend(held.map(|value| on(Operation::Store, value)));
    for (&step, &state) in program.states.iter().zip(states).filter(|&(&step, &state)| places[step] != state)
    {
        code.extend([on(Operation::Load, step), Instruction(Operation::Store, [state; 3])]);
    }
    code
}

/// Computes one [`batch`] of cells.
#[inline(always)]
pub(super) fn run<S: Simd, T: Float, V: SimdFloat<S, Element = T>>(
    simd: S,
    code: &[Instruction],
    memory: &mut [T],
    origins: &Origins,
) {
    let zero = V::splat(simd, T::zero());
    let (mut registers, depth) = ([zero; DEEPEST], batch::<T>(V::LEN) / V::LEN);
    let accumulator = &mut registers[..depth];
    for Instruction(operation, places) in code {
        let range = |n: usize| {
            let start = origins[places[n].origin as usize] + places[n].offset;
            start..start + depth * V::LEN
        };
        // Macros rather than closures, which the compiler may leave outside the vector level.
        macro_rules! update {
            (|$a:pat_param $(, $operand:ident @ $n:literal)*| $value:expr) => {{
                $(let $operand = &memory[range($n)];)*
                for (r, vector) in accumulator.iter_mut().enumerate() {
                    let _lanes = r * V::LEN..(r + 1) * V::LEN;
                    $(let $operand = V::from_slice(simd, &$operand[_lanes.clone()]);)*
                    let $a = *vector;
                    *vector = $value;
                }
            }};
        }
        macro_rules! store {
            ($n:literal) => {{
                let to = &mut memory[range($n)];
                for (r, vector) in accumulator.iter().enumerate() {
                    vector.store_slice(&mut to[r * V::LEN..(r + 1) * V::LEN]);
                }
            }};
        }
        match *operation {
            Operation::Load => update!(|_, b @ 0| b),
            Operation::Store => store!(0),
            Operation::Negate => update!(|a| -a),
            Operation::Abs => update!(|a| a.abs()),
            Operation::Sqrt => update!(|a| a.sqrt()),
            Operation::Square => update!(|a| a * a),
            Operation::Exp | Operation::Log => {
                let function = if matches!(operation, Operation::Exp) { Unary::Exp } else { Unary::Log };
                store!(0);
                apply_to_each(function, &mut memory[range(0)]);
                update!(|_, b @ 0| b);
            }
            Operation::Add => update!(|a, b @ 0| a + b),
            Operation::Subtract => update!(|a, b @ 0| a - b),
            Operation::SubtractFrom => update!(|a, b @ 0| b - a),
            Operation::Multiply => update!(|a, b @ 0| a * b),
            Operation::Divide => update!(|a, b @ 0| a / (b + zero)),
            Operation::DivideInto => update!(|a, b @ 0| b / (a + zero)),
            Operation::Min => update!(|a, b @ 0| or_nan(a, b, a.min(b))),
            Operation::Max => update!(|a, b @ 0| or_nan(a, b, a.max(b))),
            Operation::LogAddExp => {
                store!(1);
                let [other, own] =
                    memory.get_disjoint_mut([range(0), range(1)]).expect("a step is not its own operand");
                simd.vectorize(
                    #[inline(always)]
                    || log_add_exp(own, other),
                );
                update!(|_, sum @ 1| sum);
            }
            Operation::IfLess => update!(|a, b @ 0, yes @ 1, no @ 2| a.simd_lt(b).select(yes, no)),
            Operation::IfAtMost => update!(|a, b @ 0, yes @ 1, no @ 2| a.simd_le(b).select(yes, no)),
            Operation::IfEqual => update!(|a, b @ 0, yes @ 1, no @ 2| a.simd_eq(b).select(yes, no)),
        }
    }
}

/// `extreme`, the processor's own minimum or maximum of `a` and `b`, but NaN where either is.
#[inline(always)]
fn or_nan<S: Simd, V: SimdFloat<S>>(a: V, b: V, extreme: V) -> V {
    // x86 gives its second operand unless the first wins, so a NaN there is passed on already.
    let extreme = if cfg!(target_arch = "x86_64") { extreme } else { b.is_nan().select(b, extreme) };
    a.is_nan().select(a, extreme)
}

#[inline(never)]
fn apply_to_each<T: Float>(function: Unary, values: &mut [T]) {
    values.iter_mut().for_each(|value| *value = function.apply(*value));
}
