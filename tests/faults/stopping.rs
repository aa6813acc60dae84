//! Kernels that report their progress, are cancelled, stall, or only seem to.

use std::ops::ControlFlow;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Arc, mpsc};
use std::thread;
use std::time::{Duration, Instant};

use wavetile::{Aligner, CheapestPath, Dtw, Error, Gap, Mode, Progress, Scoring, Solver};

use crate::emulator::Emulator;
use crate::jobs::{costs, dna, expected, on_gpu, score, solve, stop_once_begun};

/// The job would take the emulator hours, so the test ends only if the kernel obeys the abort.
#[test]
fn cancelling_stops_a_running_kernel() {
    let Some(_emulator) = Emulator::take() else { return };
    let outcome = score(&Solver::with_options(on_gpu().progress(stop_once_begun)).unwrap(), 1 << 20, 1 << 20);
    assert!(matches!(outcome, Err(Error::Cancelled)), "{outcome:?}");
}

#[test]
fn a_cancel_is_heard_inside_a_strip_that_is_wide_or_has_many_channels() {
    let Some(_emulator) = Emulator::take() else { return };
    let stop_half_way = |progress: Progress| match progress.done < progress.total {
        true => stop_once_begun(progress),
        false => ControlFlow::Continue(()),
    };
    let solver = Solver::with_options(on_gpu().progress(stop_half_way)).unwrap();
    let (wide, x, y) = (costs((1, 3 << 20)), costs((16, 500)), costs((4000, 500)));
    for outcome in
        [solver.solve(&CheapestPath::new(wide.view())), solver.solve(&Dtw::new(x.view(), y.view()))]
    {
        assert!(matches!(outcome, Err(Error::Cancelled)), "{outcome:?}");
    }
}

#[test]
fn a_pair_that_overflows_16_bits_is_counted_once() {
    let Some(_emulator) = Emulator::take() else { return };
    let (tell, reports) = mpsc::channel();
    let record = move |progress: Progress| {
        tell.send(progress.done).map_or(ControlFlow::Break(()), ControlFlow::Continue)
    };
    let solver = Solver::with_options(on_gpu().memory(1 << 18).progress(record)).unwrap();
    // The first pair overflows. The others are too wide for a batch on this budget, and follow its second try.
    let aligner = Aligner::new(Mode::Local, Scoring::dna(120, -100).gap(Gap { open: 5, extend: 2 }));
    let (queries, targets) =
        ([300, 1, 1].map(|rows| dna(rows, 7)), [300, 9000, 9000].map(|columns| dna(columns, 7)));
    assert_eq!(solver.score_paired(&aligner, &queries, &targets).unwrap()[0].score, 36_000);
    let reports = Vec::from_iter(reports.try_iter());
    assert!(reports.is_sorted() && reports.contains(&99_000) && reports.ends_with(&[108_000]), "{reports:?}");
}

#[test]
fn a_stalled_kernel_is_aborted_and_leaves_the_solver_usable() {
    let Some(mut emulator) = Emulator::take() else { return };
    emulator.set_patience("2");
    let solver = Solver::with_options(on_gpu()).unwrap();
    emulator.set("LOST_TICKETS", 1);
    let outcome = score(&solver, 4500, 100);
    assert!(matches!(outcome, Err(Error::Stalled { waited, .. }) if waited.as_secs() == 2), "{outcome:?}");
    emulator.set("LOST_TICKETS", 0);
    assert_eq!(solve(&solver, 100, 100).unwrap(), expected(100, 100));
}

#[test]
fn a_kernel_that_waits_behind_another_has_not_stalled() {
    let Some(mut emulator) = Emulator::take() else { return };
    emulator.set_patience("2");
    emulator.set("ONE_AT_A_TIME", 1);
    let (tell, has_begun) = mpsc::channel();
    let began = std::sync::OnceLock::new();
    let hold_the_card = move |progress: Progress| {
        let held = stop_once_begun(progress)
            .break_value()
            .map(|()| began.get_or_init(|| tell.send(()).map(|()| Instant::now()).unwrap()).elapsed());
        if held > Some(Duration::from_secs(3)) { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    };
    let first = Solver::with_options(on_gpu().progress(hold_the_card)).unwrap();
    let second = Solver::with_options(on_gpu()).unwrap();
    let outcome = thread::scope(|scope| {
        scope.spawn(|| assert!(matches!(score(&first, 1 << 20, 1 << 20), Err(Error::Cancelled))));
        has_begun.recv().unwrap();
        solve(&second, 100, 100)
    });
    assert_eq!(outcome.unwrap(), expected(100, 100));
}

#[test]
fn a_busy_card_does_not_hide_a_stalled_one() {
    let Some(mut emulator) = Emulator::take() else { return };
    emulator.set_patience("5");
    emulator.set("DEVICES", 2);
    let ((tell, has_begun), has_stalled) = (mpsc::channel(), Arc::new(AtomicBool::new(false)));
    let flag = Arc::clone(&has_stalled);
    let keep_busy = move |progress: Progress| {
        let _ = stop_once_begun(progress).map_break(|()| tell.send(()));
        if flag.load(SeqCst) { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    };
    // One block leaves the stalled kernel a core on which to hear the abort.
    let busy = Solver::with_options(on_gpu().blocks(1).progress(keep_busy)).unwrap();
    let stalling = Solver::with_options(on_gpu().device(1)).unwrap();
    let outcome = thread::scope(|scope| {
        scope.spawn(|| assert!(matches!(score(&busy, 1 << 20, 1 << 20), Err(Error::Cancelled))));
        has_begun.recv().unwrap();
        emulator.set("LOST_TICKETS", 1);
        let outcome = score(&stalling, 4500, 100);
        has_stalled.store(true, SeqCst);
        outcome
    });
    assert!(matches!(outcome, Err(Error::Stalled { .. })), "{outcome:?}");
}

#[test]
fn a_panic_in_the_callback_stops_the_kernel() {
    let Some(_emulator) = Emulator::take() else { return };
    let panic_once_begun = |progress| stop_once_begun(progress).map_break(|()| panic!("in the callback"));
    let solver = Solver::with_options(on_gpu().progress(panic_once_begun)).unwrap();
    let panic = catch_unwind(AssertUnwindSafe(|| score(&solver, 1 << 20, 1 << 20))).unwrap_err();
    assert_eq!(panic.downcast_ref(), Some(&"in the callback"));
}

#[test]
fn a_patience_that_is_no_number_is_refused() {
    let Some(mut emulator) = Emulator::take() else { return };
    emulator.set_patience("1 min");
    let refusal = Solver::with_options(on_gpu()).unwrap_err().to_string();
    assert!(refusal.starts_with("WAVETILE_GPU_PATIENCE is \"1 min\""), "{refusal}");
}
