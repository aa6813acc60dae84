//! Lines of equal value, by marching squares.

use ndarray::ArrayView2;

use super::canvas::Point;

/// The pieces of the contour at `level`, as (row, column) between the cells' centres. It stops at missing cells.
pub fn segments(cells: ArrayView2<Option<f64>>, level: f64) -> Vec<[Point; 2]> {
    const CORNERS: [(usize, usize); 4] = [(0, 0), (0, 1), (1, 1), (1, 0)];
    let mut segments = Vec::new();
    for (i, j) in ndarray::indices((cells.nrows().saturating_sub(1), cells.ncols().saturating_sub(1))) {
        let crossing = |side: usize| {
            let [from, to] =
                [side, (side + 1) % 4].map(|corner| (i + CORNERS[corner].0, j + CORNERS[corner].1));
            let (start, end) = (cells[from]?, cells[to]?);
            let between = |from: usize, to: usize| {
                from as f64 + (to as f64 - from as f64) * (level - start) / (end - start)
            };
            ((start < level) != (end < level)).then(|| (between(from.0, to.0), between(from.1, to.1)))
        };
        let mut crossings = (0..4).filter_map(crossing);
        while let (Some(from), Some(to)) = (crossings.next(), crossings.next()) {
            segments.push([from, to]);
        }
    }
    segments
}

#[cfg(test)]
mod tests {
    use ndarray::array;

    use super::*;

    #[test]
    fn a_contour_is_interpolated_and_stops_at_a_missing_cell() {
        let cells = array![[Some(0.0), Some(4.0)], [Some(0.0), Some(2.0)], [Some(0.0), None]];
        assert_eq!(segments(cells.view(), 1.0), [[(0.0, 0.25), (1.0, 0.5)]]);
    }
}
