//! A typed rule on the GPU. Its kernel is written from the program's steps alone, so no text of the user's reaches
//! the compiler, and it is compiled once for each device.

use crate::backend::gpu::driver::Source;
use crate::backend::gpu::kernel::{LoadedKernel, no_kernel_fits};
use crate::backend::gpu::kernel_table::{KernelConfig, KernelFamily, WalkerKind, config};
use crate::backend::gpu::options::Schedule;
use crate::backend::gpu::params::{Address, FormulaInputs};
use crate::backend::gpu::queue::{GpuBackend, Queue};
use crate::backend::gpu::schedule::slabs::Slab;
use crate::backend::gpu::schedule::tiling::{Extent, Tiling};
use crate::backend::gpu::sweep::GpuRule;
use crate::backend::rates;
use crate::error::{Error, Result};
use crate::grid::{Input, Rect, try_zeros};
use crate::rules::float::Float;
use crate::rules::formula::program::{Program, ProgramStep};
use crate::rules::formula::rule::{FormulaRule, MOST_NAMES};
use crate::rules::formula::tree::{Binary, Comparison, Unary, Variable};

macro_rules! headers {
    ($($name:literal),+) => { [$(($name, include_str!(concat!("../../../../kernels/", $name)))),+] };
}
const HEADERS: [(&str, &str); 10] = headers![
    "formula.cuh",
    "scalar_rule.cuh",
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
/// The walker unrolls a step several times over, so this bounds the kernel's length and the time to compile it.
const MOST_COST_IN_A_STEP: usize = 640;
/// Of the names along the rows and the columns, in a lane's registers.
const MOST_BYTES_IN_A_LANE: usize = 512;

/// A program's kernel, and the order in which it takes its names.
struct Design<'a> {
    program: &'a Program,
    rows: Vec<Variable>,
    columns: Vec<Variable>,
    grids: Vec<Variable>,
    /// 4 or 8.
    bytes: usize,
    with_table: bool,
}

impl<'a> Design<'a> {
    fn new(program: &'a Program, bytes: usize, with_table: bool) -> Self {
        let [rows, columns, grids] = [Variable::follows_rows, Variable::follows_columns, Variable::is_grid]
            .map(|kind| program.loads(kind));
        Self { program, rows, columns, grids, bytes, with_table }
    }

    fn uses_slab(&self) -> bool {
        self.with_table || !self.grids.is_empty()
    }

    /// A column's names are staged together, in whole loads.
    fn column_pitch(&self) -> usize {
        self.columns.len().next_power_of_two()
    }

    /// Of a cell, in additions of floats.
    fn cost(&self) -> usize {
        self.program.cost() * self.bytes / 4
    }

    fn family(&self) -> KernelFamily {
        let (cost, staged_bytes) = (self.cost(), self.column_pitch() * self.bytes);
        let suits = |&&KernelConfig { rows, step, .. }: &&KernelConfig| {
            rows * step * cost <= MOST_COST_IN_A_STEP
                && rows * self.rows.len() * self.bytes + 2 * step * staged_bytes <= MOST_BYTES_IN_A_LANE
                && (step == 1 || !self.uses_slab())
        };
        KernelFamily {
            name: "formula",
            source: "formula.cuh",
            rule: "FormulaRule<Formula>",
            walker: WalkerKind::Sequence { parts: 1, carry_bytes: self.bytes, staged_bytes },
            cycles: 1.2 * cost as f64 + if self.uses_slab() { 32.0 } else { 0.0 },
            configs: std::slice::from_ref(CONFIGS.iter().find(suits).unwrap_or(&CONFIGS[CONFIGS.len() - 1])),
        }
    }

    fn source(&self) -> Source {
        let statement = |(k, &step)| format!("    const Real v{k} = {};\n", self.expression(step));
        let steps: String = self.program.steps.iter().enumerate().map(statement).collect();
        let family = self.family();
        let code = format!(
            "{length}#include \"formula.cuh\"
struct Formula {{
  using Real = {real};
  static constexpr int ROWS = {rows}, COLUMNS = {columns}, GRIDS = {grids};
  static constexpr bool WRITES_TABLE = {with_table};
  static DEVICE Real cell(Real n, Real w, Real nw, const Real* row, const Real* column, const Real* grid,
                          const Real* number) {{
{steps}    return v{last};
  }}
}};
{entry_point}",
            length = if self.cost() > MOST_COST_IN_A_STEP { "#define IS_LONG_RULE\n" } else { "" },
            real = if self.bytes == 4 { "float" } else { "double" },
            rows = self.rows.len(),
            columns = self.column_pitch(),
            grids = self.grids.len(),
            with_table = self.with_table,
            last = self.program.steps.len() - 1,
            entry_point = family.unit().source,
        );
        Source { code, headers: &HEADERS, entry: family.entry(family.configs[0]) }
    }

    fn expression(&self, step: ProgramStep) -> String {
        match step {
            ProgramStep::Literal(bits) => format!("Real(__longlong_as_double({bits:#x}ll))"),
            ProgramStep::Load(Variable::North) => "n".into(),
            ProgramStep::Load(Variable::West) => "w".into(),
            ProgramStep::Load(Variable::NorthWest) => "nw".into(),
            ProgramStep::Load(Variable::Number(k)) => format!("number[{k}]"),
            ProgramStep::Load(variable) => {
                [("row", &self.rows), ("column", &self.columns), ("grid", &self.grids)]
                    .iter()
                    .find_map(|(array, all)| {
                        Some(format!("{array}[{}]", all.iter().position(|&v| v == variable)?))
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

    /// Compiling counts as start-up.
    fn load(&self, queue: &mut Queue) -> Result<LoadedKernel> {
        if queue.gpu.options().schedule == Schedule::GridSync {
            return Err(Error::compiler(
                "NVRTC has no barrier across the grid, which grid-sync needs; use chain or launches",
            ));
        }
        let (device, family) = (queue.gpu.device(), self.family());
        let kernel = queue.usage.uncounted.time(|| device.compiled(self.source()))?;
        let config = family.configs[0];
        LoadedKernel::new(device, family, config, kernel, family.shared_bytes(config))?
            .ok_or_else(no_kernel_fits)
    }
}

impl<T: Float> FormulaRule<'_, T> {
    /// Gives the card `names` at each cell of `line`, which is one row or one column, `pitch` elements apart.
    fn upload(&self, queue: &mut Queue, names: &[Variable], pitch: usize, line: &Rect) -> Result<Address> {
        let on_gpu = |name| self.values.array(name).filter(|array| array.stream().is_some());
        let cells =
            || line.rows.clone().flat_map(|i| line.columns.clone().map(move |j| (i as isize, j as isize)));
        let mut elements = try_zeros::<T>((line.cells() as usize * pitch).max(1))?;
        for (k, &name) in names.iter().enumerate().filter(|&(_, &name)| on_gpu(name).is_none()) {
            let places = elements[k..].iter_mut().step_by(pitch);
            places.zip(cells()).for_each(|(element, (i, j))| *element = self.values.at(name, i, j));
        }
        let buffer = queue.allocate::<T>(elements.len())?;
        queue.write(&elements, &buffer, 0)?;
        for (k, array) in
            names.iter().enumerate().filter_map(|(k, &name)| Some((k, on_gpu(name)?.part(line))))
        {
            let column = if array.ncols() == 1 { array } else { array.t() };
            queue.load_rows(column, &buffer, (k * size_of::<T>(), pitch * size_of::<T>()))?;
        }
        Ok(buffer.address())
    }
}

// SAFETY: the kernel is written for these inputs.
unsafe impl<T: Float> GpuRule for FormulaRule<'_, T> {
    type Inputs = FormulaInputs<T>;

    fn prepare(
        &self,
        queue: &mut Queue,
        rect: &Rect,
        extent: Extent,
        with_table: bool,
    ) -> Result<(Tiling, Self::Inputs)> {
        let design = Design::new(&self.program, size_of::<T>(), with_table);
        let kernel = design.load(queue)?;
        let mut numbers = [T::zero(); MOST_NAMES];
        numbers[..self.values.numbers.len()].copy_from_slice(&self.values.numbers);
        let (rows, columns) = (Rect { columns: 0..1, ..rect.clone() }, Rect { rows: 0..1, ..rect.clone() });
        let inputs = FormulaInputs {
            rows: self.upload(queue, &design.rows, design.rows.len(), &rows)?,
            columns: self.upload(queue, &design.columns, design.column_pitch(), &columns)?,
            slab: 0,
            pitch: 0,
            numbers,
        };
        Ok((Tiling::among(queue, &[kernel], extent).ok_or_else(no_kernel_fits)?, inputs))
    }

    fn matrices(&self) -> Vec<Input<'_, T>> {
        self.grids().copied().collect()
    }

    fn on_slab(inputs: Self::Inputs, slab: Slab, _: bool) -> Self::Inputs {
        FormulaInputs { slab: slab.origin, pitch: slab.pitch, ..inputs }
    }

    fn cells_per_second(&self) -> f64 {
        rates::FORMULA.gpu_cells / (self.program.cost() * size_of::<T>() / 4) as f64
    }

    fn needs_compiling(&self, gpu: Option<&GpuBackend>, with_table: bool) -> bool {
        let source = || Design::new(&self.program, size_of::<T>(), with_table).source();
        !gpu.is_some_and(|gpu| gpu.device().has_compiled(&source()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::backend::gpu::driver::Compiler;
    use crate::rules::formula::parse::parse;

    /// The emulator has a stand-in for NVRTC, so this is where the real one meets the headers. It needs no GPU.
    #[test]
    fn nvrtc_compiles_every_operation() {
        let compiler = match Compiler::of_a_toolkit() {
            Err(absent @ Error::NoGpu { .. }) => return eprintln!("skipped: {absent}"),
            found => found.unwrap(),
        };
        let names = [Variable::Rows(0), Variable::Columns(0), Variable::Grid(0), Variable::Number(0)];
        let names = Vec::from_iter(["x", "y", "g", "k"].map(String::from).into_iter().zip(names));
        let everything = "if(x < y, max(n, -w) / k, sqrt(abs(g - i))) + exp(nw) * log(j) + min(inf, n != 2)";
        let long = format!("{everything} + {}n{}", "log(".repeat(8), ")".repeat(8));
        for (text, bytes, with_table, capability) in
            [("(x - y)^2 + min(n, w, nw)", 4, false, (9, 0)), (&long, 8, true, (7, 5))]
        {
            let program = Program::new(&parse("the rule", text, &names, f64::MAX).unwrap(), with_table);
            let code = compiler.compile(&Design::new(&program, bytes, with_table).source(), capability);
            assert!(code.unwrap().starts_with(b"\x7fELF"), "{text}");
        }
    }
}
