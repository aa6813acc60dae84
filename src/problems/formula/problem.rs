//! The problem, and its answer.

use ndarray::{Array2, Axis, aview1};

use crate::error::{Error, Result};
use crate::grid::{Input, Window};
use crate::problems::number::Real;
use crate::problems::series::Series;
use crate::rules::formula::statements::Extreme;

/// A table whose cell `(i, j)` is an expression. On a GPU it is compiled into the kernel of the built-in problems.
///
/// | In a rule | |
/// | --- | --- |
/// | `n`, `w`, `nw` | the cells `(i-1, j)`, `(i, j-1)` and `(i-1, j-1)` |
/// | `i`, `j`, `inf`, numbers, bound names | rows and columns count from 0 |
/// | `+ - * /`, `x^2` | a power is a whole number from 1 to 16 |
/// | `min`, `max`, `logaddexp`, `abs`, `sqrt`, `exp`, `log` | the first three take two or more arguments |
/// | `< <= > >= == !=`, `if(test, a, b)` | true is 1, false is 0, and any number but 0 is true |
/// | `x[i-1]`, `y[j, 2]`, `sum((x - y)^2)` | another sample, or 0 outside the series; a channel; a sum over the channels |
/// | `'A'` | a letter's code point |
/// | `E = max(E.w, w - 5) - 2; ...` | a statement. The last is the cell, and one that a neighbour reads is a *state*. |
///
/// A rule may have 1000 characters, 32 levels of nesting, 8 states and 32 bound names. Zero has no sign. NaN passes through
/// `min` and `max`, and the first cell that is NaN gives [`Error::NotANumber`]. Every back end gives the same bits,
/// unless the rule uses `exp`, `log` or `logaddexp`.
///
/// ```
/// use ndarray::Array1;
/// use wavetile::{Backend, Extreme, Formula, Solver};
///
/// let [a, b] = ["kitten", "sitting"].map(|word| Array1::from_iter(word.bytes().map(f64::from)));
/// let edits = Formula::new("min(n + 1, w + 1, nw + (a != b))")
///     .rows("a", a.view())
///     .columns("b", b.view())
///     .border("max(i, j) + 1");
/// let solver = Solver::new(Backend::Auto)?;
/// assert_eq!(solver.solve(&edits)?.value, 3.0);
///
/// let local = "E = max(E.w, w - 2) - 1; F = max(F.n, n - 2) - 1; max(0, nw + if(a == b, 2, -1), E, F)";
/// let local = Formula::new(local).rows("a", a.view()).columns("b", b.view()).best(Extreme::Max).with_path();
/// let found = solver.solve(&local)?;
/// assert_eq!((found.value, found.best), (7.0, Some((5, 5))));
/// assert_eq!(found.path, Some(vec![(1, 1), (2, 2), (3, 3), (4, 4), (5, 5)]));
/// # Ok::<(), wavetile::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Formula<'a, T> {
    pub(super) rule: String,
    pub(super) border: String,
    pub(super) bindings: Vec<(String, Binding<'a, T>)>,
    shape: Option<(usize, usize)>,
    pub(super) window: Option<Window>,
    pub(super) outside: Option<T>,
    pub(super) best: Option<Extreme>,
    pub(super) table: bool,
    pub(super) path: bool,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Binding<'a, T> {
    /// Along axis 0 or 1 of the table. It is time steps by channels.
    Series(usize, Input<'a, T>),
    Grid(Input<'a, T>),
    Number(T),
}

impl<T: Copy> Binding<'_, T> {
    pub fn array(&self) -> Input<'_, T> {
        match self {
            Self::Series(_, array) | Self::Grid(array) => *array,
            Self::Number(number) => aview1(std::slice::from_ref(number)).insert_axis(Axis(0)).into(),
        }
    }
}

/// The answer to a [`Formula`] or a [`Custom`](crate::Custom).
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Filled<T> {
    /// The last cell, or the best one if that was asked for.
    pub value: T,
    /// Every cell, without the borders, if that was asked for.
    pub table: Option<Array2<T>>,
    /// The row and column of the best cell, if that was asked for. Of several it is the first, row by row.
    pub best: Option<(usize, usize)>,
    /// The path's cells as `(row, column)`, first to last, if it was asked for and the value is finite.
    pub path: Option<Vec<(usize, usize)>>,
}

impl<'a, T: Real> Formula<'a, T> {
    /// Asks for the last cell alone, which takes memory linear in the sides. The text is checked on solving.
    pub fn new(rule: &str) -> Self {
        Self {
            rule: rule.into(),
            border: "0".into(),
            bindings: Vec::new(),
            shape: None,
            window: None,
            outside: None,
            best: None,
            table: false,
            path: false,
        }
    }

    /// Binds `name` to sample `i` of a series.
    pub fn rows(self, name: &str, series: impl Into<Series<'a, T>>) -> Self {
        self.bind(name, Binding::Series(0, series.into().0))
    }

    /// Binds `name` to sample `j` of a series.
    pub fn columns(self, name: &str, series: impl Into<Series<'a, T>>) -> Self {
        self.bind(name, Binding::Series(1, series.into().0))
    }

    /// Binds `name` to `elements[[i, j]]`.
    pub fn grid(self, name: &str, elements: impl Into<Input<'a, T>>) -> Self {
        self.bind(name, Binding::Grid(elements.into()))
    }

    /// Binds `name` to a number. Unlike a number in the text, it can change without a new kernel being compiled.
    pub fn number(self, name: &str, value: T) -> Self {
        self.bind(name, Binding::Number(value))
    }

    /// The expression for the cells at `i = -1` or `j = -1`, by default 0. Along the top it may read `w` and the
    /// columns' names, and down the left `n` and the rows' names. States may have their own, as in `H = 0; -inf`,
    /// where the statement without a name serves the rest.
    pub fn border(self, expression: &str) -> Self {
        Self { border: expression.into(), ..self }
    }

    /// Computes only the cells in a [`Window`].
    pub fn window(self, window: impl Into<Window>) -> Self {
        Self { window: Some(window.into()), ..self }
    }

    /// What the cells outside the window hold, on the borders too. By default that is `inf` for a rule that takes the
    /// least of its neighbours, `-inf` for one that takes the greatest, and 0 for one that does neither.
    pub fn outside(self, value: T) -> Self {
        Self { outside: Some(value), ..self }
    }

    /// Asks for the least or the greatest cell of the table, in place of the last. It takes one of the 8 states.
    pub fn best(self, extreme: Extreme) -> Self {
        Self { best: Some(extreme), ..self }
    }

    /// Asks for the path that leads to the answer too: the neighbours that `min`, `max`, `logaddexp` and `if` chose.
    /// Ties prefer the diagonal, then west, then north. It starts at the border, at a cell that reads no neighbour, or
    /// after one that is just a constant.
    pub fn with_path(self) -> Self {
        Self { path: true, ..self }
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

    fn bind(mut self, name: &str, binding: Binding<'a, T>) -> Self {
        self.bindings.push((name.into(), binding));
        self
    }

    pub(in crate::problems) fn given_window(&self) -> Option<Window> {
        self.window
    }

    pub(in crate::problems) fn arrays(&self) -> Vec<Input<'_, T>> {
        self.bindings.iter().map(|(_, binding)| binding.array()).collect()
    }

    /// Whether it leaves the grid to the pairs of two sets.
    pub(in crate::problems) fn suits_pairs(&self) -> bool {
        let binds_numbers = self.bindings.iter().all(|(_, binding)| matches!(binding, Binding::Number(_)));
        binds_numbers && self.shape.is_none() && !self.path && !self.table
    }

    fn side(&self, axis: usize, unit: &str) -> Result<usize> {
        let bound = self.bindings.iter().filter_map(|(name, binding)| {
            let length = match *binding {
                Binding::Series(along, samples) if along == axis => samples.nrows() * samples.ncols().min(1),
                Binding::Grid(cells) => cells.raw_dim()[axis],
                _ => return None,
            };
            Some((format!("`{name}`"), length))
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
}
