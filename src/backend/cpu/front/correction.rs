//! The corrections of slowness, a vector of cells at a time.

use fearless_simd::{Simd, SimdBase};

use crate::backend::cpu::level::FloatLane;
use crate::grid::front::Layer;
use crate::rules::eikonal::{Correction, EikonalRule};
use crate::rules::float::Float;

/// The cells whose neighbours are laid out side by side at a time. They may be of several rows.
const RUN: usize = 128;

/// `slownesses` begin at the cell numbered `first` of a grid with these `times` and this `guide`.
#[inline(always)]
pub(super) fn correct<S: Simd, T: Float + FloatLane>(
    simd: S,
    (rule, correction): (&EikonalRule<T>, Correction<T>),
    ([times, guide], shape): ([&[T]; 2], [usize; 3]),
    first: usize,
    slownesses: &mut [T],
) {
    let lanes = T::Floats::<S>::LEN;
    let (layers, reach) = if correction.is_second { (2, 2_isize) } else { (1, 1) };
    // For the guide and the times, each axis, and each distance from -2 to 2.
    let (mut lines, mut own) = ([[[[T::INFINITY; RUN]; 5]; 3]; 2], [T::one(); RUN]);
    for (start, slownesses) in (first..).step_by(RUN).zip(slownesses.chunks_mut(RUN)) {
        let count = slownesses.len();
        for (lines, values) in lines.iter_mut().zip([guide, times]).take(layers) {
            for (axis, lines) in lines.iter_mut().enumerate().skip(usize::from(!rule.is_volume)) {
                for distance in (-reach..=reach).filter(|&distance| distance != 0 || axis == 2) {
                    lay_out(
                        (values, shape),
                        start,
                        (axis, distance),
                        &mut lines[(distance + 2) as usize][..count],
                    );
                }
            }
        }
        own[..count].copy_from_slice(slownesses);
        for (at, own) in (0..count).step_by(lanes).zip(own.chunks_exact_mut(lanes)) {
            let corrected = rule.corrected::<T::Floats<S>, S>(
                correction,
                #[inline(always)]
                |layer, axis, distance| {
                    let line =
                        &lines[usize::from(matches!(layer, Layer::Cells))][axis][(distance + 2) as usize];
                    SimdBase::from_slice(simd, &line[at..at + lanes])
                },
                SimdBase::from_slice(simd, own),
            );
            corrected.store_slice(own);
        }
        slownesses.copy_from_slice(&own[..count]);
    }
}

/// Fills `line` with the neighbours, at one distance along one axis, of the cells from `start` on.
fn lay_out<T: Float>(
    (cells, shape): (&[T], [usize; 3]),
    start: usize,
    (axis, distance): (usize, isize),
    line: &mut [T],
) {
    let stride: usize = shape[axis + 1..].iter().product();
    let (offset, period) = (distance * stride as isize, (shape[axis] * stride) as isize);
    let within = |from: isize, to: isize, length: usize| {
        from.clamp(0, length as isize) as usize..to.clamp(0, length as isize) as usize
    };
    let source = start as isize + offset;
    let found = within(source, source + line.len() as isize, cells.len());
    let room = within(found.start as isize - source, found.end as isize - source, line.len());
    line[room].copy_from_slice(&cells[found]);
    if distance == 0 {
        return;
    }
    // In each period, the cells at one end have no such neighbour.
    let lacking = if distance < 0 { 0..-offset } else { period - offset..period };
    for period_start in (-(start as isize % period)..line.len() as isize).step_by(period as usize) {
        let room = within(period_start + lacking.start, period_start + lacking.end, line.len());
        line[room].fill(T::INFINITY);
    }
}
