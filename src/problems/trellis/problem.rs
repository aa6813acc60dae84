//! The problem, and the call that waits for its answer.

use ndarray::{Array3, Ix3};

use crate::error::{Error, Result};
use crate::grid::{Input, Window};
use crate::problems::number::Real;
use crate::problems::solver::{Problem, Solve, Solver};
use crate::problems::table::{Receiver, TableOutput};
use crate::rules::trellis::Moves;
use crate::rules::trellises::{Scores, Trellises};

/// A kernel counts rows, columns, classes and strips in 32 bits.
const LONGEST_SIDE: usize = 1 << 28;
const MOST_ROWS: usize = 1 << 30;

/// A batch of grids, each with a value and that value's gradient: soft-DTW, CTC, and their hard relatives.
///
/// The table is the gradients. To [`Solver::solve_in_bands`] and [`Solver::solve_into`] they come one under another.
/// Without it, memory is linear in the sides. [`Solver::queue_forward`] solves a batch on a GPU without waiting.
///
/// Cells are `f64` whatever `T` is, so gradients stay accurate at a small gamma and a great length. Each back end
/// gives the same bits on every run, but they round `exp` and `log` in their own ways.
///
/// What an array holds is never an error, since a GPU could not report it without a wait. A NaN, a cost of `-inf`, a score of `inf`, a length out of range
/// or a bad label gives NaN for that item alone. An item with no path has an infinite value, and a gradient of 0.
///
/// ```
/// use ndarray::array;
/// use wavetile::{Backend, Solver, Trellis};
///
/// // Three paths cost 2 each, so each has a third of the weight.
/// let costs = array![[[1.0, 0.0], [0.0, 1.0]]];
/// let found = Solver::new(Backend::Auto)?.solve(&Trellis::soft_path(costs.view(), 1.0).with_table())?;
/// assert!((found.values[0] - (2.0 - f64::ln(3.0))).abs() < 1e-12);
/// assert!((found.table.unwrap()[[0, 0, 1]] - 1.0 / 3.0).abs() < 1e-12);
/// # Ok::<(), wavetile::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Trellis<'a, T> {
    pub(super) batch: Trellises<'a, T>,
    gamma: Option<f64>,
    table: bool,
}

/// The answer to a [`Trellis`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Scored<T> {
    /// One for each item.
    pub values: Vec<T>,
    /// The gradients, if they were asked for, in the [`Trellis::gradient_shape`]. They are 0 in the padding.
    pub table: Option<Array3<T>>,
}

impl<'a, T: Real> Trellis<'a, T> {
    /// Soft-DTW: the [`CheapestPath`](crate::CheapestPath) through each matrix, with `-gamma * log(sum(exp(-x / gamma)))`
    /// for its minimum. `costs` is items by rows by columns. The gradient is the expected alignment: the share of each
    /// cell among the paths.
    pub fn soft_path(costs: impl Into<Input<'a, T, Ix3>>, gamma: f64) -> Self {
        Self::new(Moves::Warp, Scores::Matrices(costs.into()), Some(gamma))
    }

    /// The same through the squared distances between two series, which are never built. Each is items by time steps by
    /// channels, and a GPU is fastest if time is the contiguous axis. The gradient is the expected alignment.
    pub fn soft_dtw(x: impl Into<Input<'a, T, Ix3>>, y: impl Into<Input<'a, T, Ix3>>, gamma: f64) -> Self {
        Self::new(Moves::Warp, Scores::Series([x.into(), y.into()]), Some(gamma))
    }

    /// The greatest sum of `scores` along a path of [`Steps::Monotonic`](crate::Steps::Monotonic), which gives each row one
    /// column. The gradient is 1 on that path. Tracing back, a tie stays in its column.
    pub fn monotonic(scores: impl Into<Input<'a, T, Ix3>>) -> Self {
        Self::new(Moves::Monotonic, Scores::Matrices(scores.into()), None)
    }

    /// The log-likelihood of each item's `targets` under connectionist temporal classification, which is its loss
    /// negated. `log_probs` is items by frames by classes, and `targets` items by tokens. The gradient is the
    /// probability of each class at each frame, given the targets.
    pub fn ctc(
        log_probs: impl Into<Input<'a, T, Ix3>>,
        targets: impl Into<Input<'a, i64>>,
        blank: usize,
    ) -> Self {
        let scores = Scores::Tokens { log_probs: log_probs.into(), targets: targets.into(), blank };
        Self::new(Moves::Tokens { is_soft: true }, scores, None)
    }

    /// The same for the one likeliest alignment. The gradient is 1 at each frame's class on it.
    pub fn forced(
        log_probs: impl Into<Input<'a, T, Ix3>>,
        targets: impl Into<Input<'a, i64>>,
        blank: usize,
    ) -> Self {
        let mut trellis = Self::ctc(log_probs, targets, blank);
        trellis.batch.moves = Moves::Tokens { is_soft: false };
        trellis
    }

    /// How much of each item counts: its rows and columns, or its frames and tokens. The rest is never read.
    pub fn lengths(mut self, lengths: impl Into<Input<'a, i64>>) -> Self {
        self.batch.lengths = Some(lengths.into());
        self
    }

    /// Keeps soft-DTW's paths in a [`Window`], for each item's own lengths.
    pub fn window(mut self, window: impl Into<Window>) -> Self {
        self.batch.window = Some(window.into());
        self
    }

    /// Asks for the gradients too.
    pub fn with_table(self) -> Self {
        Self { table: true, ..self }
    }

    /// That of the costs, the scores or the log-probabilities.
    pub fn gradient_shape(&self) -> (usize, usize, usize) {
        self.batch.gradient_shape()
    }

    fn new(moves: Moves, scores: Scores<'a, T>, gamma: Option<f64>) -> Self {
        let factor = gamma.map_or(1.0, |gamma| -1.0 / gamma);
        Self { batch: Trellises { moves, scores, factor, lengths: None, window: None }, gamma, table: false }
    }

    /// Checks all that can be without reading an array.
    pub(super) fn validate(&self) -> Result<()> {
        let (Trellises { moves, scores, factor, lengths, window }, grid) = (self.batch, self.batch.largest());
        let (count, _, last) = self.gradient_shape();
        Window::band(window, &grid)?;
        Err(Error::invalid(match (scores, self.gamma, lengths.map(|lengths| lengths.dim())) {
            (_, Some(gamma), _) if !(factor < 0.0 && factor.is_finite()) => {
                format!("gamma is {gamma}, but must be finite and above 0")
            }
            (Scores::Series([x, y]), ..)
                if (x.dim().0, x.dim().2) != (y.dim().0, y.dim().2) || x.dim().2 == 0 =>
            {
                format!(
                    "the series' shapes are {:?} and {:?}, but they need the same items, and the same channels from 1 up",
                    x.dim(),
                    y.dim()
                )
            }
            (Scores::Tokens { targets, .. }, ..) if targets.nrows() != count => {
                format!("there are log-probabilities for {count} items, but targets for {}", targets.nrows())
            }
            (Scores::Tokens { blank, .. }, ..) if blank >= last => {
                format!("the blank is class {blank}, but there are {last} classes")
            }
            (.., Some(shape)) if shape != (count, 2) => {
                format!("the lengths' shape is {shape:?}, but {count} items need ({count}, 2)")
            }
            _ if window.is_some() && moves != Moves::Warp => "only soft-DTW takes a window".into(),
            _ if grid.cells() == 0 => {
                format!("each grid is empty: it has {} rows and {} columns", grid.height(), grid.width())
            }
            _ if grid.longer_side().max(last) > LONGEST_SIDE
                || count.saturating_mul(grid.height()) > MOST_ROWS =>
            {
                "the limits are 2^28 for a side or the classes, and 2^30 for all the items' rows".into()
            }
            _ => return Ok(()),
        }))
    }
}

impl<T: Real> Problem for Trellis<'_, T> {
    type Cell = T;
    type Solution = Scored<T>;
}

impl<T: Real> Solve<T, Scored<T>> for Trellis<'_, T> {
    fn solve_with(&self, solver: &Solver, receiver: Receiver<'_, T>) -> Result<Scored<T>> {
        self.validate()?;
        let shape @ (count, rows, columns) = self.gradient_shape();
        solver.run_on(self.batch.streams().into_iter().chain([receiver.stream()]), 0, |context| {
            let lengths = self
                .batch
                .lengths
                .filter(|_| count > 0)
                .map(|lengths| context.to_host(lengths))
                .transpose()?;
            let batch =
                Trellises { lengths: lengths.as_ref().map(|lengths| lengths.view().into()), ..self.batch };
            let cells_of = |grid| Window::band(batch.window, &grid).map(|band| grid.cells_in(band));
            let cells = (0..count).filter_map(|item| batch.grid(item)).map(cells_of).sum::<Result<u64>>()?;
            let mut output = TableOutput::new(context, (count * rows, columns), false, receiver)?;
            let with_gradient = self.table || output.is_wanted();
            context.monitor().expect(cells << u8::from(with_gradient));
            context.recount(cells << u8::from(with_gradient));
            let (values, gradients) = match count {
                0 => (Vec::new(), with_gradient.then(|| Array3::zeros(shape))),
                _ => context.solve_trellises(&batch, with_gradient, cells)?,
            };
            for gradient in gradients.iter().filter(|_| rows > 0).flat_map(|all| all.outer_iter()) {
                context.deliver(|| output.push(gradient.into()))?;
            }
            context.monitor().conclude()?;
            Ok(Scored { values, table: gradients.filter(|_| self.table) })
        })
    }
}
