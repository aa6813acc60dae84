//! A recurrence that the user types.

use ndarray::{Array2, ArrayView1, Axis, Ix1};

use super::input::first_refused;
use super::number::Real;
use super::solver::{Problem, Solve, Solver};
use super::table::{Receiver, TableOutput};
use crate::error::{Error, Result};
use crate::grid::{Allowed, Input, Rect, SaveMode, SavedBorders, StoredBorders, TableSink};
use crate::rules::formula::parse;
use crate::rules::formula::program::Program;
use crate::rules::formula::rule::{FormulaRule, MOST_NAMES, Values, first_nan};
use crate::rules::formula::tree::{Tree, Variable};
use crate::runtime::SolveContext;

/// A table whose cell `(i, j)` is an expression. On a GPU it is compiled into the kernel of the built-in problems.
///
/// | In a rule | |
/// | --- | --- |
/// | `n`, `w`, `nw` | the cells `(i-1, j)`, `(i, j-1)` and `(i-1, j-1)` |
/// | `i`, `j`, `inf`, numbers, bound names | rows and columns count from 0 |
/// | `+ - * /`, `x^2` | a power is a whole number from 1 to 16 |
/// | `min`, `max`, `abs`, `sqrt`, `exp`, `log` | `min` and `max` take two or more arguments |
/// | `< <= > >= == !=`, `if(test, a, b)` | true is 1, false is 0, and any number but 0 is true |
///
/// A rule may have 1000 characters, 32 levels of nesting and 32 bound names. Zero has no sign. NaN passes through
/// `min` and `max`, and the first cell that is NaN gives [`Error::NotANumber`]. Every back end gives the same bits,
/// unless the rule uses `exp` or `log`.
///
/// ```
/// use ndarray::Array1;
/// use wavetile::{Backend, Formula, Solver};
///
/// let [a, b] = ["kitten", "sitting"].map(|word| Array1::from_iter(word.bytes().map(f64::from)));
/// let edits = Formula::new("min(n + 1, w + 1, nw + (a != b))")
///     .rows("a", a.view())
///     .columns("b", b.view())
///     .border("max(i, j) + 1");
/// assert_eq!(Solver::new(Backend::Auto)?.solve(&edits)?.value, 3.0);
/// # Ok::<(), wavetile::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Formula<'a, T> {
    rule: String,
    border: String,
    names: Vec<(String, Variable)>,
    values: Values<'a, T>,
    shape: Option<(usize, usize)>,
    table: bool,
}

/// The answer to a [`Formula`] or a [`Custom`](crate::Custom).
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Filled<T> {
    /// The last cell.
    pub value: T,
    /// Every cell, without the borders, if that was asked for.
    pub table: Option<Array2<T>>,
}

impl<'a, T: Real> Formula<'a, T> {
    /// Asks for the last cell alone, which takes memory linear in the sides. The text is checked on solving.
    pub fn new(rule: &str) -> Self {
        let values = Values { rows: Vec::new(), columns: Vec::new(), grids: Vec::new(), numbers: Vec::new() };
        Self { rule: rule.into(), border: "0".into(), names: Vec::new(), values, shape: None, table: false }
    }

    /// Binds `name` to `elements[i]`.
    pub fn rows(mut self, name: &str, elements: impl Into<Input<'a, T, Ix1>>) -> Self {
        self.names.push((name.into(), Variable::Rows(self.values.rows.len())));
        self.values.rows.push(elements.into().insert_axis(Axis(1)));
        self
    }

    /// Binds `name` to `elements[j]`.
    pub fn columns(mut self, name: &str, elements: impl Into<Input<'a, T, Ix1>>) -> Self {
        self.names.push((name.into(), Variable::Columns(self.values.columns.len())));
        self.values.columns.push(elements.into().insert_axis(Axis(0)));
        self
    }

    /// Binds `name` to `elements[[i, j]]`.
    pub fn grid(mut self, name: &str, elements: impl Into<Input<'a, T>>) -> Self {
        self.names.push((name.into(), Variable::Grid(self.values.grids.len())));
        self.values.grids.push(elements.into());
        self
    }

    /// Binds `name` to a number. Unlike a number in the text, it can change without a new kernel being compiled.
    pub fn number(mut self, name: &str, value: T) -> Self {
        self.names.push((name.into(), Variable::Number(self.values.numbers.len())));
        self.values.numbers.push(value);
        self
    }

    /// The expression for the cells at `i = -1` or `j = -1`, by default 0. Along the top it may read `w` and the
    /// columns' names, and down the left `n` and the rows' names.
    pub fn border(self, expression: &str) -> Self {
        Self { border: expression.into(), ..self }
    }

    /// The table's rows and columns, where the bound arrays leave it open. It must agree with them.
    pub fn shape(self, shape: (usize, usize)) -> Self {
        Self { shape: Some(shape), ..self }
    }

    /// Asks for the whole table too.
    pub fn with_table(self) -> Self {
        Self { table: true, ..self }
    }

    /// The table's rows and columns.
    ///
    /// # Errors
    /// [`Error::Invalid`] if a side is open or empty, or if two arrays disagree about it.
    pub fn dim(&self) -> Result<(usize, usize)> {
        Ok((self.side(0, "rows")?, self.side(1, "columns")?))
    }

    /// Whether every back end gives the same bits, as they do for a rule without `exp` and `log`.
    ///
    /// # Errors
    /// [`Error::Rule`] for a fault in the text, and [`Error::Invalid`] for a name that cannot be bound.
    pub fn is_exact(&self) -> Result<bool> {
        Ok(Program::new(&self.parse()?[0], false).is_exact())
    }

    /// The rule and the border.
    fn parse(&self) -> Result<[Tree; 2]> {
        for (count, (name, _)) in self.names.iter().enumerate() {
            let twice = self.names[..count].iter().any(|(earlier, _)| earlier == name);
            let objection =
                (parse::objection_to(name).or(twice.then_some("it is bound twice")).map(String::from))
                    .or_else(|| (count == MOST_NAMES).then(|| format!("the limit is {MOST_NAMES} names")));
            if let Some(objection) = objection {
                return Err(Error::invalid(format!("cannot bind the name `{name}`: {objection}")));
            }
        }
        let parse = |role, text| parse::parse(role, text, &self.names, T::max_value().into());
        Ok([parse("the rule", &self.rule)?, parse("the border", &self.border)?])
    }

    /// A bound name's values, with a side of 1 where they do not vary, and the sides that they fix.
    fn array(&self, variable: Variable) -> (Input<'_, T>, [bool; 2]) {
        let Values { rows, columns, grids, numbers } = &self.values;
        match variable {
            Variable::Rows(k) => (rows[k], [true, false]),
            Variable::Columns(k) => (columns[k], [false, true]),
            Variable::Grid(k) => (grids[k], [true, true]),
            Variable::Number(k) => {
                (ndarray::aview1(&numbers[k..=k]).insert_axis(Axis(0)).into(), [false, false])
            }
            _ => unreachable!("{variable:?} is never bound"),
        }
    }

    fn side(&self, axis: usize, unit: &str) -> Result<usize> {
        let bound = self.names.iter().filter_map(|(name, variable)| {
            let (array, fixes) = self.array(*variable);
            fixes[axis].then(|| (format!("`{name}`"), array.raw_dim()[axis]))
        });
        let mut claims = bound.chain(self.shape.map(|shape| ("the shape".into(), [shape.0, shape.1][axis])));
        let fault = match claims.next() {
            None => format!("nothing sets the number of {unit}: bind {unit} or a grid, or give the shape"),
            Some((first, 0)) => format!("{first} is empty: it gives 0 {unit}"),
            Some((first, length)) => match claims.find(|&(_, other)| other != length) {
                Some((second, other)) => format!("{first} gives {length} {unit}, but {second} gives {other}"),
                None => return Ok(length),
            },
        };
        Err(Error::invalid(fault))
    }

    fn validate_no_nan(&self, context: &SolveContext<'_>) -> Result<()> {
        for (name, variable) in &self.names {
            let (array, fixes) = self.array(*variable);
            if let Some((row, column)) = first_refused(context, array, Allowed::NUMBERS)? {
                return Err(Error::invalid(match fixes {
                    [false, false] => format!("`{name}` is NaN"),
                    [true, true] => {
                        format!("`{name}` holds NaN at row {row}, column {column} (counted from 0)")
                    }
                    _ => format!("`{name}` holds NaN at element {} (counted from 0)", row + column),
                }));
            }
        }
        Ok(())
    }
}

impl<T: Real> Problem for Formula<'_, T> {
    type Cell = T;
    type Solution = Filled<T>;
}

impl<T: Real> Solve<T, Filled<T>> for Formula<'_, T> {
    fn solve_with(&self, solver: &Solver, receiver: Receiver<'_, T>) -> Result<Filled<T>> {
        let ([tree, border], shape) = (self.parse()?, self.dim()?);
        let program = Program::new(&tree, self.table || receiver.is_somebody());
        let parsed =
            Parsed { rule: FormulaRule { tree, program, values: self.values.clone() }, border, shape };
        let streams = self.names.iter().map(|(_, variable)| self.array(*variable).0.stream());
        solver.run_on(streams.chain([receiver.stream()]), Rect::whole(shape.0, shape.1).cells(), |context| {
            self.validate_no_nan(context)?;
            let mut output = TableOutput::new(context, shape, self.table, receiver)?;
            let saved = output.fill(|sink| parsed.sweep(context, shape.0, sink))?;
            let value = saved.last()?;
            if value.is_nan() {
                return Err(parsed.locate_nan(context, &saved)?);
            }
            Ok(Filled { value: value + T::zero(), table: output.into_table() })
        })
    }
}

struct Parsed<'a, T> {
    rule: FormulaRule<'a, T>,
    border: Tree,
    shape: (usize, usize),
}

impl<'a, T: Real> Parsed<'a, T> {
    /// The host works these out, so it reads the rows and columns that they name.
    fn borders(&self, context: &SolveContext<'_>, rows: usize) -> Result<StoredBorders<T>> {
        let (values, named) = (&self.rule.values, Program::new(&self.border, false).loads(|_| true));
        let on_host = |arrays: &[Input<'a, T>], variable: fn(usize) -> Variable| {
            let read = |(k, &array): (usize, &Input<'a, T>)| {
                context.to_host(if named.contains(&variable(k)) { array } else { array.rows(0..0) })
            };
            arrays.iter().enumerate().map(read).collect::<Result<Vec<_>>>()
        };
        let copies = [on_host(&values.rows, Variable::Rows)?, on_host(&values.columns, Variable::Columns)?];
        let [down, across] =
            copies.each_ref().map(|all| Vec::from_iter(all.iter().map(|copy| copy.view().into())));
        // No cell of a border is in a grid.
        let grids = vec![ndarray::aview2::<T, 1>(&[]).into(); values.grids.len()];
        let values = Values { rows: down, columns: across, grids, numbers: values.numbers.clone() };
        values.borders(&self.border, (rows, self.shape.1))
    }

    /// Sweeps the first `rows`. The sink never gets a NaN: the first one ends the sweep.
    fn sweep(
        &self,
        context: &SolveContext<'_>,
        rows: usize,
        sink: Option<TableSink<'_, T>>,
    ) -> Result<SavedBorders<T>> {
        let borders = self.borders(context, rows)?;
        let mut delivered = 0;
        let mut guarded = sink.map(|sink| {
            move |slab: Input<'_, T>| {
                let last_column = slab.t().rows(slab.ncols() - 1..slab.ncols());
                if let Some((_, row)) = first_refused(context, last_column, Allowed::NUMBERS)? {
                    return Err(nan_in_row(
                        delivered + row,
                        context.to_host(slab.rows(row..row + 1))?.row(0),
                    ));
                }
                delivered += slab.nrows();
                sink(slab)
            }
        });
        let sink = guarded.as_mut().map(|sink| sink as TableSink<'_, T>);
        Ok(context
            .tabulate(&self.rule, &Rect::whole(rows, self.shape.1), borders, SaveMode::Outer, sink)?
            .saved)
    }

    /// NaN spreads east, so the right border shows its first row. A second sweep then ends on that row.
    fn locate_nan(&self, context: &SolveContext<'_>, saved: &SavedBorders<T>) -> Result<Error> {
        let row = first_nan(&saved.right()?.1).unwrap_or(self.shape.0 - 1);
        let cells = self.sweep(&context.without_counting(), row + 1, None)?.bottom()?.1;
        Ok(nan_in_row(row, ndarray::aview1(&cells)))
    }
}

/// The last of `cells` was seen to be NaN.
fn nan_in_row<T: Real>(row: usize, cells: ArrayView1<'_, T>) -> Error {
    Error::NotANumber { row: row as i64, column: first_nan(cells).unwrap_or(cells.len() - 1) as i64 }
}
