//! The corrections of slowness, a vector of cells at a time.

use std::array::from_fn;

use fearless_simd::{Simd, SimdBase};

use crate::backend::cpu::level::FloatLane;
use crate::rules::eikonal::{Correction, EikonalRule};
use crate::rules::float::Float;

/// The cells whose neighbours are laid out side by side at a time. They may be of several rows.
const RUN: usize = 256;
const DISTANCES: [isize; 4] = [-2, -1, 1, 2];

/// `own` holds the slownesses and the notes of a grid's `cells`, from the one numbered `first`.
#[inline(always)]
pub(super) fn correct<S: Simd, T: Float + FloatLane>(
    simd: S,
    (rule, correction): (&EikonalRule<T>, Correction),
    (cells, shape): (&[T], [usize; 3]),
    first: usize,
    [slownesses, notes]: [&mut [T]; 2],
) {
    let (lanes, first_axis) = (T::Floats::<S>::LEN, usize::from(!rule.is_volume));
    let (mut lines, mut own) = ([[[T::INFINITY; RUN]; 4]; 3], [[T::one(); RUN]; 3]);
    for (start, (slownesses, notes)) in
        (first..).step_by(RUN).zip(slownesses.chunks_mut(RUN).zip(notes.chunks_mut(RUN)))
    {
        let count = slownesses.len();
        for (axis, lines) in lines.iter_mut().enumerate().skip(first_axis) {
            for (line, distance) in lines.iter_mut().zip(DISTANCES) {
                lay_out((cells, shape), start, (axis, distance), &mut line[..count]);
            }
        }
        for (to, from) in own.iter_mut().zip([&cells[start..start + count], slownesses, notes]) {
            to[..count].copy_from_slice(from);
        }
        for at in (0..count).step_by(lanes) {
            let (centre, given) =
                (vector(simd, &own[0], at), [vector(simd, &own[1], at), vector(simd, &own[2], at)]);
            let mut around = [[centre; 4]; 3];
            for axis in first_axis..3 {
                around[axis] = from_fn(
                    #[inline(always)]
                    |line| vector(simd, &lines[axis][line], at),
                );
            }
            let [slowness, note] = rule.corrected::<_, S>(correction, centre, &around[first_axis..], given);
            slowness.store_slice(&mut own[1][at..at + lanes]);
            note.store_slice(&mut own[2][at..at + lanes]);
        }
        slownesses.copy_from_slice(&own[1][..count]);
        notes.copy_from_slice(&own[2][..count]);
    }
}

#[inline(always)]
fn vector<S: Simd, T: FloatLane>(simd: S, run: &[T; RUN], at: usize) -> T::Floats<S> {
    SimdBase::from_slice(simd, &run[at..at + T::Floats::<S>::LEN])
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
    // In each period, the cells at one end have no such neighbour.
    let lacking = if distance < 0 { 0..-offset } else { period - offset..period };
    for period_start in (-(start as isize % period)..line.len() as isize).step_by(period as usize) {
        let room = within(period_start + lacking.start, period_start + lacking.end, line.len());
        line[room].fill(T::INFINITY);
    }
}
