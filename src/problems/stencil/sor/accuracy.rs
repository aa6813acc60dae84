//! Reads a grid back, and judges it. The residuals are taken in `f64`, so that they show what rounding has lost.

use ndarray::{Array3, ArrayView3, ArrayViewMut3, Axis, Zip, s};
use rayon::prelude::*;

use super::domain::Domain;
use super::estimate::ErrorEstimate;
use crate::error::Result;
use crate::grid::stencil::{Layer, Neighbours, Ringed, Sweeper};
use crate::grid::{Monitor, Span, try_zeros};
use crate::problems::number::Real;
use crate::rules::lanewise::Scalar;
use crate::rules::sor::SorRule;

const SLAB_CELLS: usize = 1 << 21;

/// What a look at a grid has found.
#[derive(Clone, Copy)]
pub(super) struct Findings {
    /// It is infinite after an overflow.
    pub error: f64,
    /// Of the cells that any cell reads.
    pub all: Span,
    /// Of those among them that never change.
    pub held: Span,
    pub has_loads: bool,
}

impl Findings {
    const NONE: Self = Self { error: 0.0, all: Span::EMPTY, held: Span::EMPTY, has_loads: false };

    fn join(self, other: Self) -> Self {
        let (all, held) = (self.all.join(other.all), self.held.join(other.held));
        Self { all, held, has_loads: self.has_loads | other.has_loads, ..self }
    }
}

/// Takes the grid in slabs of slices: a volume's planes, or a matrix's rows.
pub(super) fn examine<T: Real>(
    grid: &mut dyn Sweeper<T>,
    (domain, shape): (&Domain, Ringed),
    monitor: &Monitor,
) -> Result<Findings> {
    let (axis, [_, _, columns]) = (1 - shape.first_plane(), shape.0);
    let (slices, slice_cells) = (shape.0[axis], shape.0[axis + 1..].iter().product::<usize>());
    let at_once = (SLAB_CELLS / slice_cells).clamp(1, slices - 2);
    let mut layers = [try_zeros::<T>((at_once + 2) * slice_cells)?, try_zeros((at_once + 2) * slice_cells)?];
    let (rule, mut found) = (SorRule::new(1.0, domain.weights(), true), Findings::NONE);
    let mut estimate = ErrorEstimate::new(domain, shape.interior())?;
    for first in (0..slices - 2).step_by(at_once) {
        monitor.advance(0)?;
        let mut slab = shape;
        slab.0[axis] = (at_once + 2).min(slices - first);
        for (layer, buffer) in [Layer::Cells, Layer::Loads].into_iter().zip(&mut layers) {
            let mut planes = ArrayViewMut3::from_shape(slab.0, buffer).expect("the slab fits");
            for (plane, rows) in planes.outer_iter_mut().enumerate() {
                grid.read(layer, if shape.is_volume() { [first + plane, 0] } else { [0, first] }, rows)?;
            }
        }
        let [cells, loads] =
            layers.each_ref().map(|buffer| ArrayView3::from_shape(slab.0, buffer).expect("the slab fits"));
        let mut residuals = Array3::zeros(slab.interior());
        let rows = residuals.as_slice_mut().expect("a new array").par_chunks_mut(columns - 2).enumerate();
        let more = rows.map(|(index, residuals)| {
            let row = [slab.first_plane() + index / slab.interior()[1], 1 + index % slab.interior()[1]];
            examine_row(&rule, (cells, loads), row, residuals)
        });
        found = found.join(more.reduce(|| Findings::NONE, Findings::join));
        for end in [0, slab.0[axis] - 1].into_iter().filter(|end| [0, slices - 1].contains(&(first + end))) {
            found = found.join(held(without_edges(cells, axis).index_axis(Axis(axis), end).iter()));
        }
        residuals.axis_iter(Axis(axis)).for_each(|slice| estimate.add_slice(slice));
    }
    Ok(Findings { error: estimate.finish(), ..found })
}

/// Less the ring within each slice. No cell reads the ring's edges and corners.
fn without_edges<T>(cells: ArrayView3<'_, T>, axis: usize) -> ArrayView3<'_, T> {
    let (_, rows, columns) = cells.dim();
    let rows = if axis == 0 { 1..rows - 1 } else { 0..rows };
    cells.slice_move(s![.., rows, 1..columns - 1])
}

fn held<'a, T: Real>(cells: impl Iterator<Item = &'a T>) -> Findings {
    // NaN, which marks an insulated side, leaves a span as it is.
    let span = cells.fold(Span::EMPTY, |span, &u| span.join(Span(u.into(), u.into())));
    Findings { all: span, held: span, ..Findings::NONE }
}

/// Writes the `residuals` of one row of the interior.
fn examine_row<T: Real>(
    rule: &SorRule<f64>,
    (cells, loads): (ArrayView3<'_, T>, ArrayView3<'_, T>),
    [k, i]: [usize; 2],
    residuals: &mut [f64],
) -> Findings {
    let ((planes, rows, columns), mut found) = (cells.dim(), Findings::NONE);
    let line = |k: usize, i: usize| cells.slice_move(s![k, i, ..]).to_slice().expect("a row is contiguous");
    let (north, own, south) = (line(k, i - 1), line(k, i), line(k, i + 1));
    let beside = (planes > 1).then(|| [line(k - 1, i), line(k + 1, i)]);
    Zip::indexed(residuals).and(loads.slice(s![k, i, 1..columns - 1])).for_each(|j, residual, &load| {
        let [north, west, centre, east, south] =
            [north[j + 1], own[j], own[j + 1], own[j + 2], south[j + 1]].map(Into::into);
        let (load, span): (f64, _) = (load.into(), Span(centre, centre));
        found.all = found.all.join(span);
        if load.is_nan() {
            found.held = found.held.join(span);
            return;
        }
        found.has_loads |= load != 0.0;
        let across = |[before, after]: [&[T]; 2]| [before[j + 1].into(), centre, after[j + 1].into()];
        let load = beside.map_or(load, |planes| rule.load_in_plane::<f64, Scalar>(across(planes), load));
        *residual = rule.imbalance::<f64, Scalar>(Neighbours { north, west, centre, east, south }, load);
    });
    let ring_rows = [(1, north), (rows - 2, south)].into_iter().filter(|&(row, _)| planes > 1 && i == row);
    let ring = ring_rows.flat_map(|(_, line)| &line[1..columns - 1]).chain([&own[0], &own[columns - 1]]);
    found.join(held(ring))
}
