//! The cheapest path from its full table, by the textbook.

use ndarray::{Array2, ArrayView2};

/// What the tests need of `f32` and `f64`.
pub trait Cost: wavetile::Real {
    fn nearest(value: f64) -> Self;

    /// Tells the two zeros apart, which `==` does not.
    fn exact_bits(self) -> u64 {
        Into::<f64>::into(self).to_bits()
    }
}

impl Cost for f32 {
    fn nearest(value: f64) -> Self {
        value as f32
    }
}

impl Cost for f64 {
    fn nearest(value: f64) -> Self {
        value
    }
}

/// Which paths are allowed.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Limit {
    None,
    Window(usize),
    Subsequence,
}

impl Limit {
    pub fn allows(self, (rows, columns): (usize, usize), (i, j): (usize, usize)) -> bool {
        let Self::Window(radius) = self else { return true };
        i <= (j + rows.saturating_sub(columns)).saturating_add(radius)
            && j <= (i + columns.saturating_sub(rows)).saturating_add(radius)
    }
}

pub struct Answer<T> {
    pub table: Array2<T>,
    pub value: T,
    /// The cells from first to last, unless every route is forbidden.
    pub path: Option<Vec<(usize, usize)>>,
}

/// `extend` joins a cell's own cost to its cheapest neighbour's. Paths start from +0, so no cell is ever -0 and the
/// order of a minimum's operands cannot matter.
pub fn solve<T: Cost>(cost: ArrayView2<T>, limit: Limit, extend: fn(T, T) -> T) -> Answer<T> {
    let before = |table: &Array2<T>, cell: (usize, usize)| match limit {
        Limit::Subsequence if cell.0 == 0 => None,
        _ => cheapest_neighbour(table.view(), cell),
    };
    let mut table = Array2::from_elem(cost.dim(), T::infinity());
    for (cell, &own) in cost.indexed_iter().filter(|&(cell, _)| limit.allows(cost.dim(), cell)) {
        table[cell] = extend(own, before(&table, cell).map_or(T::zero(), |neighbour| table[neighbour]));
    }
    let (rows, columns) = cost.dim();
    let ends = (if limit == Limit::Subsequence { 0 } else { columns - 1 }..columns).map(|j| (rows - 1, j));
    let end = ends.reduce(|first, second| if table[second] < table[first] { second } else { first }).unwrap();
    let path = table[end].is_finite().then(|| {
        let mut cells: Vec<_> = std::iter::successors(Some(end), |&cell| before(&table, cell)).collect();
        cells.reverse();
        cells
    });
    Answer { value: table[end], table, path }
}

/// Ties prefer the diagonal, then west, then north.
fn cheapest_neighbour<T: Cost>(table: ArrayView2<T>, (i, j): (usize, usize)) -> Option<(usize, usize)> {
    let cheaper = |first, second| if table[second] < table[first] { second } else { first };
    match (i, j) {
        (0, 0) => None,
        (0, _) => Some((0, j - 1)),
        (_, 0) => Some((i - 1, 0)),
        _ => Some(cheaper(cheaper((i - 1, j - 1), (i, j - 1)), (i - 1, j))),
    }
}
