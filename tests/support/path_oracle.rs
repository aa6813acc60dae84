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

/// The sums start from +0, so none is ever -0 and the order of a minimum's operands cannot matter.
pub fn table<T: Cost>(cost: ArrayView2<T>) -> Array2<T> {
    let mut table = cost.to_owned();
    for (cell, &own) in cost.indexed_iter() {
        let before =
            cheapest_neighbour(table.view(), cell).map_or(T::nearest(0.0), |neighbour| table[neighbour]);
        table[cell] = own + before;
    }
    table
}

/// The cells from first to last, unless every route is forbidden.
pub fn path<T: Cost>(table: ArrayView2<T>) -> Option<Vec<(usize, usize)>> {
    let last = (table.nrows() - 1, table.ncols() - 1);
    (table[last] < T::nearest(f64::INFINITY)).then(|| {
        let mut cells: Vec<_> =
            std::iter::successors(Some(last), |&cell| cheapest_neighbour(table, cell)).collect();
        cells.reverse();
        cells
    })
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
