//! Cards that run out of memory.

use std::ops::ControlFlow;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;

use ndarray::ArrayView2;
use wavetile::{
    Backend, CheapestPath, Cost, Dtw, Error, Formula, Memory, Mode, Options, Problem, Result, Solver, Sor,
    VectorLevel,
};

use crate::emulator::{Emulator, OUT_OF_MEMORY};
use crate::jobs::{aligner, costs, dna, expected, on_gpu, solve, stop_once_begun, sweep_for_ever};

#[test]
fn a_full_card_is_an_error_until_there_is_room_again() {
    let Some(mut emulator) = Emulator::take() else { return };
    let solver = Solver::with_options(on_gpu()).unwrap();
    emulator.set("MEMORY", 64);
    let refusal = solve(&solver, 100, 100);
    assert!(matches!(refusal, Err(Error::OutOfMemory { memory: Memory::Gpu, .. })), "{refusal:?}");
    emulator.set("MEMORY", 1 << 30);
    assert_eq!(solve(&solver, 100, 100).unwrap(), expected(100, 100));
}

#[test]
fn the_budget_follows_what_another_process_leaves() {
    let Some(mut emulator) = Emulator::take() else { return };
    let solver = Solver::with_options(on_gpu()).unwrap();
    emulator.set("MEMORY", 1 << 20);
    // Its matrix alone takes 2 MB.
    assert!(solve(&solver, 2000, 250).unwrap() == expected(2000, 250));
}

#[test]
fn idle_solvers_give_up_their_memory() {
    let Some(mut emulator) = Emulator::take() else { return };
    emulator.set("MEMORY", 3 << 20);
    let (cost, budget) = (costs((2000, 250)), 3 << 20);
    let solvers = [(); 2].map(|()| Solver::with_options(on_gpu().memory(budget)).unwrap());
    let routes = solvers.each_ref().map(|solver| solver.solve(&CheapestPath::new(cost.view())).unwrap());
    assert_eq!(routes[0], routes[1]);
}

#[test]
fn a_traceback_takes_fewer_borders_on_a_card_that_has_filled() {
    let Some(mut emulator) = Emulator::take() else { return };
    let solver = Solver::with_options(on_gpu().progress(stop_once_begun)).unwrap();
    emulator.set("MEMORY", 64 << 20);
    let outcome = solver.align(&aligner(Mode::Global), &dna(400_000, 7), &dna(400_000, 11));
    assert!(matches!(outcome, Err(Error::Cancelled)), "{outcome:?}");
}

#[test]
fn a_grid_larger_than_the_card_is_refused() {
    let Some(mut emulator) = Emulator::take() else { return };
    emulator.set("MEMORY", 8 << 20);
    let refusal = sweep_for_ever(&Solver::new(Backend::Gpu).unwrap());
    assert!(matches!(refusal, Error::OutOfMemory { memory: Memory::Gpu, .. }), "{refusal}");
}

#[test]
fn auto_goes_to_the_cpu_with_a_note_if_the_job_or_the_driver_lacks_memory() {
    for (knob, value) in [("MEMORY", 8 << 20), ("FAIL_CALL", 5)] {
        let Some(mut emulator) = Emulator::take() else { return };
        emulator.set("FAIL_CODE", OUT_OF_MEMORY);
        emulator.set(knob, value);
        let auto = Solver::with_options(Options::default().progress(stop_once_begun)).unwrap();
        assert!(matches!(sweep_for_ever(&auto), Error::Cancelled));
        let stats = auto.take_stats();
        let tells = |note: &String| note.starts_with("out of GPU memory") && note.ends_with("using the CPU");
        assert!(stats.backend == Backend::Cpu && stats.notes.iter().any(tells), "{knob}: {stats:?}");
    }
}

/// An `auto` whose GPU is running, and whose CPU is so slow that it prefers the GPU even for small jobs.
/// While the flag is set, each call is cancelled once it has begun.
fn eager_auto(memory: usize) -> (Solver, Arc<AtomicBool>) {
    let stops = Arc::new(AtomicBool::new(true));
    let flag = Arc::clone(&stops);
    let options = Options::default().threads(1).vector_level(VectorLevel::Portable).memory(memory);
    let report =
        move |progress| if flag.load(SeqCst) { stop_once_begun(progress) } else { ControlFlow::Continue(()) };
    let auto = Solver::with_options(options.progress(report)).unwrap();
    let series = costs((1 << 18, 1));
    assert!(matches!(auto.solve(&Dtw::new(series.view(), series.view())), Err(Error::Cancelled)));
    stops.store(false, SeqCst);
    (auto, stops)
}

#[test]
fn a_loop_of_short_rules_reaches_the_gpu_and_stays_there() {
    let Some(emulator) = Emulator::take() else { return };
    let (auto, stop) = eager_auto(1 << 16);
    // Each is cancelled at once, and would have saved a fraction of the time that compiling takes.
    let rule = Formula::<f32>::new("max(n, w) + 1").shape((20_000, 20_000));
    let uses_the_gpu = |_| {
        emulator.knob("LAUNCHES").store(0, SeqCst);
        assert!(matches!(auto.solve(&rule), Err(Error::Cancelled)));
        emulator.get("LAUNCHES") > 0
    };
    stop.store(true, SeqCst);
    let on_gpu = Vec::from_iter((0..24).map(uses_the_gpu));
    assert!(on_gpu.is_sorted() && !on_gpu[0] && on_gpu[22], "{on_gpu:?}");
}

/// Runs out of memory once the receiver has its first rows, and counts all that it gets.
fn rows_received<P: Problem>(emulator: &Emulator, problem: &P, memory: usize) -> (usize, Result<()>) {
    let ((auto, _), fail_call, mut rows) = (eager_auto(memory), emulator.knob("FAIL_CALL"), 0);
    let mut receive = |band: ArrayView2<'_, P::Cell>| {
        if rows == 0 {
            fail_call.store(1, SeqCst);
        }
        rows += band.nrows();
        Ok(())
    };
    let outcome = auto.solve_in_bands(problem, &mut receive).map(drop);
    fail_call.store(0, SeqCst);
    (rows, outcome)
}

#[test]
fn auto_never_hands_over_a_row_twice() {
    let Some(mut emulator) = Emulator::take() else { return };
    emulator.set("FAIL_CODE", OUT_OF_MEMORY);
    emulator.set("STICKY", 1);
    let (x, y, grid) = (costs((400, 1)), costs((4000, 1)), costs((400, 8000)));
    let outcomes = [
        rows_received(&emulator, &Dtw::new(x.view(), y.view()).cost(Cost::Euclidean), 1 << 16),
        // A stencil is held whole, and comes back in several bands only if it is large.
        rows_received(&emulator, &Sor::new(grid.view()).sweeps(16), 1 << 26),
    ];
    let ends_there = |outcome: &_| matches!(outcome, (1..=400, Err(Error::OutOfMemory { .. })));
    assert!(outcomes.iter().all(ends_there), "{outcomes:?}");
}
