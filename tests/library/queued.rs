//! Trellises that are queued in the caller's memory give what a solve gives.

use ndarray::{Array1, Array2, Axis, aview1};
use wavetile::{Backend, GpuView, Input, Solver, Taped, Trellis};

use crate::support::card::Card;
use crate::support::random::Random;
use crate::support::solvers::usual_solver;
use crate::trellis::{any_lengths, noise};

/// The values and the gradients. Every buffer starts as rubbish, and the tape moves between the passes.
fn queued(
    card: &Card,
    solver: &Solver,
    trellis: &Trellis<f32>,
    scales: Option<GpuView<f32, ndarray::Ix1>>,
) -> [Array2<f32>; 2] {
    let ((count, rows, columns), scratch) = (trellis.gradient_shape(), trellis.scratch_bytes());
    let (((), values), tape) = card.with_bytes(trellis.tape_bytes(), |tape| {
        card.with_room((count, 1), |values| {
            // SAFETY: the card waits for the stream before its memory goes.
            card.with_bytes(scratch, |scratch| unsafe {
                solver.queue_forward(trellis, values, Some(tape), scratch)
            })
            .0
            .unwrap()
        })
    });
    let taped = Taped { values: card.lend(values.column(0), 0), tape: card.lend(tape.row(0), 0), scales };
    let ((), gradient) = card.with_room((count * rows, columns), |gradient| {
        // SAFETY: the card waits for the stream before its memory goes.
        card.with_bytes(scratch, |scratch| unsafe {
            solver.queue_backward(trellis, taped, gradient, scratch)
        })
        .0
        .unwrap()
    });
    [values, gradient]
}

#[test]
fn both_passes_on_the_gpu() {
    let (card, mut random, solver) = (Card::open(), Random::new(1), usual_solver(Backend::Auto));
    let (scores, lengths) = (
        noise(&mut random, (3, 170, 70)).mapv(|score| score as f32),
        any_lengths(&mut random, 3, [170, 70], 1),
    );
    let targets = Array2::from_shape_simple_fn((3, 70), || 1 + random.below(69) as i64);
    let (matrices, lengths) = (card.lend(scores.view(), 1), card.lend(lengths.view(), 1));
    let (targets, scales) = (card.lend(targets.view(), 1), [2.0, -0.5, 0.0]);
    for (trellis, scales) in [
        (Trellis::soft_path(matrices, 0.1), Some(scales)),
        (Trellis::soft_dtw(matrices, matrices, 1.0).window(9), None),
        (Trellis::monotonic(matrices).lengths(lengths), Some(scales)),
        (Trellis::ctc(matrices, targets, 0).lengths(lengths), None),
        (Trellis::forced(matrices, targets, 0), None),
    ] {
        let [values, gradient] =
            queued(&card, &solver, &trellis, scales.as_ref().map(|scales| card.lend(aview1(scales), 0)));
        let expected = solver.solve(&trellis.with_table()).unwrap();
        assert_eq!(values.into_flat().to_vec(), expected.values);
        let scales =
            Array1::from(scales.unwrap_or([1.0; 3]).to_vec()).insert_axis(Axis(1)).insert_axis(Axis(2));
        approx::assert_abs_diff_eq!(
            gradient.into_flat(),
            (expected.table.unwrap() * scales).into_flat(),
            epsilon = 1e-30
        );
    }
}

#[test]
fn room_and_arrays_are_checked_before_the_gpu_has_them() {
    let (card, solver) = (Card::open(), usual_solver(Backend::Gpu));
    let costs = noise(&mut Random::new(2), (2, 3, 4));
    for (input, values, shortfall, message) in [
        (Input::from(costs.view()), 2, 0, "needs all its arrays on the GPU"),
        (card.lend(costs.view(), 0).into(), 3, 0, "the values must have 2 elements, and not 3"),
        (card.lend(costs.view(), 0).into(), 2, 1, "the scratch memory must have"),
    ] {
        let trellis = Trellis::soft_path(input, 1.0);
        let ((outcome, _), _) = card.with_room((values, 1), |values| {
            // SAFETY: the card waits for the stream before its memory goes.
            card.with_bytes(trellis.scratch_bytes() - shortfall, |scratch| unsafe {
                solver.queue_forward(&trellis, values, None, scratch)
            })
        });
        let error = outcome.unwrap_err().to_string();
        assert!(error.contains(message), "{error}");
    }
}
