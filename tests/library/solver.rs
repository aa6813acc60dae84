//! A solver's life: reuse, threads, progress and cancelling.

use std::ops::ControlFlow;
use std::slice;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use ndarray::Array2;
use rayon::prelude::*;
use wavetile::{
    Aligner, Backend, CheapestPath, Error, Integral, Mode, Options, Progress, Reconstruct, Scoring, Solver,
    Sor, Strands,
};

use crate::path;
use crate::support::align_case::{Case, MODES};
use crate::support::random::{BASES, Random};
use crate::support::scheme::Scheme;
use crate::support::solvers::{Subject, any_shape, on_every_backend, peer_of, solvers_with, usual_solver};

on_every_backend!(
    a_thousand_solves_in_a_row,
    calls_from_inside_a_rayon_pool,
    more_threads_than_cores,
    progress_never_goes_back,
    cancelling_leaves_the_solver_usable,
    stats_count_the_cells_since_the_last_take,
);

fn check_alignment(solver: &Subject, seed: usize, shape: (usize, usize)) {
    let [query, target] = Random::new(seed as u64).related(BASES, shape, 0.2);
    Case::new(&Scheme::dna(2, -3), MODES[seed % 4], &query, &target).check(slice::from_ref(solver));
}

/// Shapes and problems alternate, so that a counter or border left by one solve would spoil the next.
fn a_thousand_solves_in_a_row(backend: Backend) {
    let (solver, mut random) = ([usual_solver(backend)], Random::new(1));
    for seed in 0..1000 {
        let shape = if seed % 50 == 0 { (2100, 70) } else { any_shape(&mut random, 100) };
        if seed % 3 == 0 {
            path::check(&solver, random.costs(shape).view());
        } else {
            check_alignment(&solver[0], seed, shape);
        }
    }
}

/// Grids that are worth several threads: a smaller one is solved on the caller's alone.
fn check_threaded(solver: &Subject, peer: &Subject, seed: usize, side: usize) {
    let (scheme, mut random) = (Scheme::dna(2, -3), Random::new(seed as u64));
    let [query, target] = random.related(BASES, (side, side), 0.2);
    let case = Case::new(&scheme, MODES[seed % 4], &query, &target);
    case.expect(slice::from_ref(solver), &case.answer(peer));
    path::check(slice::from_ref(solver), random.costs((side / 12, side)).view());
}

/// All the pool's threads share the solvers, and may steal each other's calls while they wait.
/// Rayon may start one of the chain's workers on a thread that holds a part of the receiver's work.
#[test]
fn a_receiver_of_rows_on_the_cpu_may_use_rayon() {
    let cost = Array2::<f32>::ones((2048, 2048));
    let solve = |solver: &Solver| {
        let mut total = 0.0;
        let mut add_up = |rows: ndarray::ArrayView2<'_, f32>| {
            total += rows.into_par_iter().map(|&cell| f64::from(cell)).sum::<f64>();
            Ok(())
        };
        solver.solve_in_bands(&CheapestPath::new(cost.view()), &mut add_up).unwrap();
        // Cell (i, j) is max(i, j) + 1.
        assert_eq!(total, (1..=2048).map(|k| f64::from(k * (2 * k - 1))).sum::<f64>());
    };
    for _ in 0..20 {
        solve(&Solver::with_options(Options::default().backend(Backend::Cpu).threads(16)).unwrap());
    }
    // Callers outside the pool, whose helpers together fill it.
    let solver = Solver::new(Backend::Cpu).unwrap();
    std::thread::scope(|scope| (0..8).for_each(|_| drop(scope.spawn(|| solve(&solver)))));
}

fn calls_from_inside_a_rayon_pool(backend: Backend) {
    let solvers =
        [usual_solver(backend), Subject::new(backend, ", 3 threads", Options::default().threads(3))];
    let peer = peer_of(backend);
    for (threads, calls) in [(1, 2), (4, 6)] {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        let call = |seed| check_threaded(&solvers[usize::from(seed % 3 == 1)], &peer, seed, 2400);
        pool.install(|| (0..calls).into_par_iter().for_each(call));
    }
}

fn more_threads_than_cores(backend: Backend) {
    let threads = 8 * std::thread::available_parallelism().unwrap().get();
    let solver = Subject::new(backend, ", oversubscribed", Options::default().threads(threads));
    check_threaded(&solver, &peer_of(backend), 1, 4900);
}

fn progress_never_goes_back(backend: Backend) {
    let reports = Arc::new(Mutex::new(Vec::new()));
    let recording = |options: Options| {
        let reports = Arc::clone(&reports);
        options.memory(1 << 20).progress(move |progress: Progress| {
            reports.lock().unwrap().push((progress.done, progress.total));
            ControlFlow::Continue(())
        })
    };
    let [query, target] = Random::new(2).related(BASES, (2100, 700), 0.1);
    let aligner = Aligner::new(Mode::Global, Scoring::dna(2, -3)).strands(Strands::Both);
    let cost = Random::new(3).costs((900, 500));
    for solver in solvers_with(backend, "", recording) {
        let check_reports = |cells: u64| {
            let reports = std::mem::take(&mut *reports.lock().unwrap());
            assert!(!reports.is_empty(), "{solver}");
            assert!(reports.is_sorted_by_key(|&(done, _)| done), "{solver}: {reports:?}");
            assert!(
                reports.iter().all(|&(done, total)| done <= total && total >= cells),
                "{solver}: {reports:?}"
            );
        };
        solver.align(&aligner, &query, &target).unwrap();
        check_reports(2 * 2100 * 700);
        solver.solve(&CheapestPath::new(cost.view()).with_path()).unwrap();
        check_reports(900 * 500);
    }
}

/// Checking these arrays to the end would take hours.
#[test]
fn a_cancel_is_obeyed_while_the_input_is_checked() {
    let options = Options::default().backend(Backend::Cpu).progress(|_| ControlFlow::Break(()));
    let solver = Solver::with_options(options).unwrap();
    let (floats, integers) = (Array2::<f32>::ones((1, 1 << 16)), Array2::<u64>::ones((1, 1 << 16)));
    let shape = (1 << 28, 1 << 16);
    let (floats, integers) = (floats.broadcast(shape).unwrap(), integers.broadcast(shape).unwrap());
    // A stencil would have to fit in memory. Its NaN comes after the first chance to cancel.
    let late_nan = ndarray::Array1::from_shape_fn(300, |row| if row == 299 { f32::NAN } else { 1.0 });
    let late_nan = late_nan.broadcast((1 << 16, 300)).unwrap().reversed_axes();
    let errors = [
        solver.solve(&CheapestPath::new(floats)).err(),
        solver.solve(&Integral::new(integers)).err(),
        solver.solve(&Sor::new(late_nan)).err(),
        solver.solve(&Reconstruct::fill(late_nan)).err(),
        solver.solve(&Reconstruct::dilation(late_nan, late_nan)).err(),
    ];
    assert!(errors.iter().all(|error| matches!(error, Some(Error::Cancelled))), "{errors:?}");
}

fn cancelling_leaves_the_solver_usable(backend: Backend) {
    let cancel = Arc::new(AtomicBool::new(false));
    let cancelling = |options: Options| {
        let cancel = Arc::clone(&cancel);
        // All the solvers share one card, and each keeps its buffers.
        options.memory(32 << 20).progress(move |progress: Progress| {
            let under_way = progress.done > 0;
            if under_way && cancel.load(Ordering::Relaxed) {
                ControlFlow::Break(())
            } else {
                ControlFlow::Continue(())
            }
        })
    };
    let [query, target] = Random::new(4).related(BASES, (400_000, 400_000), 0.1);
    let aligner = Aligner::new(Mode::Local, Scoring::dna(2, -3));
    let row = Array2::<f32>::ones((1, 3000));
    let problem = CheapestPath::new(row.broadcast((3000, 3000)).unwrap());
    for (seed, solver) in solvers_with(backend, "", cancelling).iter().enumerate() {
        cancel.store(true, Ordering::Relaxed);
        let errors = [
            solver.score(&aligner, &query, &target).err(),
            solver.align(&aligner, &query, &target).err(),
            solver.solve(&problem).err(),
        ];
        assert!(errors.iter().all(|error| matches!(error, Some(Error::Cancelled))), "{solver}: {errors:?}");
        cancel.store(false, Ordering::Relaxed);
        check_alignment(solver, seed, (1100, 100));
    }
}

fn stats_count_the_cells_since_the_last_take(backend: Backend) {
    let solver = Solver::new(backend).unwrap();
    let aligner = Aligner::new(Mode::Global, Scoring::dna(2, -3));
    solver.score(&aligner, &[b'A'; 300], &[b'C'; 200]).unwrap();
    solver.solve(&CheapestPath::new(Array2::<f64>::ones((40, 50)).view())).unwrap();
    let stats = solver.take_stats();
    assert_eq!((stats.backend, stats.cells, stats.gpu.is_some()), (backend, 62_000, backend == Backend::Gpu));
    if let Some(gpu) = stats.gpu {
        assert!(
            gpu.kernel_time <= stats.solve_time && (1..=gpu.resident_blocks).contains(&gpu.blocks),
            "{gpu:?}"
        );
    }
    assert_eq!(solver.take_stats().cells, 0);
}
