//! The kernel of a typed rule. It is written from the program's steps alone, so no text of the user's reaches the
//! compiler.

use crate::backend::gpu::driver::Source;
use crate::backend::gpu::kernel_table::{KernelConfig, KernelFamily, WalkerKind, config, with_io_warp};
use crate::backend::gpu::schedule::launch::FINEST_SPACING;
use crate::grid::Step;
use crate::rules::formula::program::ProgramStep;
use crate::rules::formula::rule::Code;
use crate::rules::formula::tree::{Binary, Comparison, Unary, Variable};

macro_rules! headers {
    ($($name:literal),+) => { [$(($name, include_str!(concat!("../../../../kernels/", $name)))),+] };
}
const HEADERS: [(&str, &str); 13] = headers![
    "formula.cuh",
    "pair_walker.cuh",
    "rules/formula.cuh",
    "rules/costs.cuh",
    "rules/real.cuh",
    "sequence_walker.cuh",
    "sequence_tile.cuh",
    "piece.cuh",
    "lanes.cuh",
    "schedule.cuh",
    "chain.cuh",
    "params.cuh",
    "intrinsics.cuh"
];

/// From the fastest. The size of a grid has no say, or another size would mean another kernel.
static CONFIGS: [KernelConfig; 6] = [
    config(16, 2, 64),
    config(8, 2, 64),
    config(8, 1, 64),
    config(4, 1, 32),
    config(2, 1, 32),
    config(1, 1, 32),
];
/// For a rule that reads the costs of two series.
static COSTED_CONFIG: KernelConfig = with_io_warp(4, 2, 32);
static PAIR_CONFIGS: [KernelConfig; 5] =
    [config(16, 2, 0), config(8, 2, 0), config(4, 2, 0), config(4, 1, 0), config(1, 1, 0)];
/// The walker unrolls a step several times over, so this bounds the kernel's length and the time to compile it.
const MOST_WORK_IN_A_STEP: usize = 640;
/// Of the states, and of the names along the rows and the columns, in a lane's registers.
const MOST_BYTES_IN_A_LANE: usize = 640;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Purpose {
    /// If it `saves_rows` for a traceback, its strips must fit between the closest.
    Chain {
        with_table: bool,
        saves_rows: bool,
    },
    Pairs,
}

/// A program's kernel, and the order in which it takes its names.
pub(super) struct Design<'a> {
    code: &'a Code,
    rows: Vec<Variable>,
    columns: Vec<Variable>,
    grids: Vec<Variable>,
    /// 4 or 8.
    bytes: usize,
    slots: usize,
    purpose: Purpose,
}

impl<'a> Design<'a> {
    pub fn new(code: &'a Code, (bytes, slots): (usize, usize), purpose: Purpose) -> Self {
        let [rows, columns, grids] = [Variable::follows_rows, Variable::follows_columns, Variable::is_grid]
            .map(|kind| code.program.loads(kind));
        Self { code, rows, columns, grids, bytes, slots, purpose }
    }

    fn writes_table(&self) -> bool {
        matches!(self.purpose, Purpose::Chain { with_table: true, .. })
    }

    fn has_costs(&self) -> bool {
        self.code.program.steps.contains(&ProgramStep::Load(Variable::Cost))
    }

    /// Of a cell, in additions of floats.
    fn work(&self) -> usize {
        self.code.program.work() * self.bytes / 4
    }

    pub fn family(&self) -> KernelFamily {
        let (work, uses_slab) = (self.work(), self.writes_table() || !self.grids.is_empty());
        // A column's names are staged together, in whole loads.
        let staged_bytes = self.columns.len().next_power_of_two() * self.bytes;
        let carry_bytes = self.code.states() * self.bytes;
        let suits = |&&KernelConfig { rows, step, .. }: &&KernelConfig| {
            rows * step * work <= MOST_WORK_IN_A_STEP
                && rows * (self.rows.len() * self.bytes + carry_bytes) + 2 * step * staged_bytes
                    <= MOST_BYTES_IN_A_LANE
                && (step == 1 || !uses_slab)
                && (32 * rows <= FINEST_SPACING
                    || !matches!(self.purpose, Purpose::Chain { saves_rows: true, .. }))
        };
        let best = |configs: &'static [KernelConfig]| {
            configs.iter().find(suits).unwrap_or(&configs[configs.len() - 1])
        };
        let sequence = WalkerKind::Sequence { parts: 1, carry_bytes, staged_bytes };
        let (source, rule, walker, config) = match self.purpose {
            Purpose::Pairs => ("pair_walker.cuh", "Formula", WalkerKind::Pairs, best(&PAIR_CONFIGS)),
            _ if self.has_costs() => ("formula.cuh", "FormulaRule<Formula>", sequence, &COSTED_CONFIG),
            _ => ("formula.cuh", "FormulaRule<Formula>", sequence, best(&CONFIGS)),
        };
        let cycles = 1.2 * work as f64 + if uses_slab { 32.0 } else { 0.0 };
        KernelFamily { name: "formula", source, rule, walker, cycles, configs: std::slice::from_ref(config) }
    }

    pub fn source(&self) -> Source {
        let (Code { program, wall, .. }, family) = (self.code, self.family());
        let statement = |(k, &step)| format!("    const Real v{k} = {};\n", self.expression(step));
        let steps: String = program.steps.iter().enumerate().map(statement).collect();
        let literal = |state: &f64| self.expression(ProgramStep::Literal(state.to_bits()));
        let code = format!(
            "{length}#include \"rules/formula.cuh\"
struct Formula {{
  using Real = {real};
  static constexpr int STATES = {states}, SLOTS = {slots}, ROWS = {rows}, COLUMNS = {columns}, GRIDS = {grids};
  static constexpr bool HAS_COSTS = {has_costs}, HAS_BAND = {has_band}, WRITES_TABLE = {with_table};
  static DEVICE Pack<Real, STATES> wall() {{ return {{{wall}}}; }}
  static DEVICE Pack<Real, STATES> cell(const Operands<Real, STATES>& at) {{
{steps}    return {{{cell}}};
  }}
}};
{entry_point}",
            length = if self.work() > MOST_WORK_IN_A_STEP { "#define IS_LONG_RULE\n" } else { "" },
            real = if self.bytes == 4 { "float" } else { "double" },
            states = self.code.states(),
            slots = self.slots,
            rows = self.rows.len(),
            columns = self.columns.len(),
            grids = self.grids.len(),
            has_costs = self.has_costs(),
            has_band = wall.is_some(),
            with_table = self.writes_table(),
            wall = Vec::from_iter(wall.iter().flatten().map(literal)).join(", "),
            cell = Vec::from_iter(program.states.iter().map(|step| format!("v{step}"))).join(", "),
            entry_point = family.unit().source,
        );
        Source { code, headers: &HEADERS, entry: family.entry(family.configs[0]) }
    }

    fn expression(&self, step: ProgramStep) -> String {
        match step {
            ProgramStep::Literal(bits) => format!("Real(__longlong_as_double({bits:#x}ull))"),
            ProgramStep::Load(Variable::Neighbour(step, state)) => match step {
                Step::North => format!("at.n.at[{state}]"),
                Step::West => format!("at.w.at[{state}]"),
                Step::NorthWest => format!("at.nw.at[{state}]"),
            },
            ProgramStep::Load(Variable::Cost) => "at.cost".into(),
            ProgramStep::Load(Variable::Number(k)) => format!("at.number[{k}]"),
            ProgramStep::Load(variable) => {
                [("row", &self.rows), ("column", &self.columns), ("grid", &self.grids)]
                    .iter()
                    .find_map(|(array, all)| {
                        Some(format!("at.{array}[{}]", all.iter().position(|&v| v == variable)?))
                    })
                    .expect("every other variable is of one of these kinds")
            }
            ProgramStep::Unary(operation, [a]) => match operation {
                Unary::Negate => format!("-v{a}"),
                Unary::Abs => format!("fabs(v{a})"),
                Unary::Sqrt => format!("root(v{a})"),
                Unary::Exp => format!("exponential(v{a})"),
                Unary::Log => format!("logarithm(v{a})"),
            },
            ProgramStep::Binary(operation, [a, b]) => match operation {
                Binary::Add => format!("v{a} + v{b}"),
                Binary::Subtract => format!("v{a} - v{b}"),
                Binary::Multiply => format!("v{a} * v{b}"),
                Binary::Divide => format!("quotient(v{a}, v{b})"),
                Binary::Min => format!("min_or_nan(v{a}, v{b})"),
                Binary::Max => format!("max_or_nan(v{a}, v{b})"),
                Binary::LogAddExp => format!("log_add_exp(v{a}, v{b})"),
            },
            ProgramStep::Choose(comparison, [a, b, then, otherwise]) => {
                let symbol = match comparison {
                    Comparison::Less => "<",
                    Comparison::AtMost => "<=",
                    Comparison::Equal => "==",
                    Comparison::Unequal => "!=",
                };
                format!("v{a} {symbol} v{b} ? v{then} : v{otherwise}")
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::backend::gpu::driver::Compiler;
    use crate::error::Error;
    use crate::rules::formula::names::{Meaning, Names};
    use crate::rules::formula::parse::parse_rule;
    use crate::rules::formula::program::Guarantees;
    use crate::rules::steps::Steps;

    /// The emulator has a stand-in for NVRTC, so this is where the real one meets the headers. It needs no GPU.
    #[test]
    fn nvrtc_compiles_every_operation() {
        let compiler = match Compiler::of_a_toolkit() {
            Err(absent @ Error::NoGpu { .. }) => return eprintln!("skipped: {absent}"),
            found => found.unwrap(),
        };
        let series = |axis| Meaning::Series { axis, channels: Some(1) };
        let [g, k, d] = [Variable::Grid(0), Variable::Number(0), Variable::Cost].map(Meaning::Variable);
        let everything = "if(x < y, max(n, -w) / k, sqrt(abs(g - i))) + exp(nw) * log(j) + min(inf, n != 2)";
        let long = format!("{everything} + {}logaddexp(n, w){}", "log(".repeat(8), ")".repeat(8));
        let chain = |with_table| Purpose::Chain { with_table, saves_rows: false };
        let slanted = Steps::SymmetricP1.rule(false).unwrap();
        for (text, bytes, purpose, capability) in [
            ("(x - y)^2 + min(n, w, nw)", 4, chain(false), (9, 0)),
            (&long, 8, chain(true), (7, 5)),
            (&slanted, 4, chain(false), (9, 0)),
            (&slanted, 8, Purpose::Pairs, (8, 0)),
        ] {
            let bound = vec![("x", series(0)), ("y", series(1)), ("g", g), ("k", k), ("d", d)];
            let statements =
                parse_rule(text, &mut Names { bound, ..Names::default() }, f64::MAX).unwrap().statements;
            let wall = Some(vec![f64::NEG_INFINITY; statements.states.len()]);
            let code = Code::new(statements, wall, 0, Guarantees::default());
            let compiled = compiler.compile(&Design::new(&code, (bytes, 2), purpose).source(), capability);
            assert!(compiled.unwrap().starts_with(b"\x7fELF"), "{text}");
        }
    }
}
