//! A job that is stopped again and again, and goes on with other workers each time, gives the answer of one run.

use std::ops::ControlFlow;
use std::path::Path;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use wavetile::{Aligner, Backend, Checkpoint, Error, Mode, Options, Scoring, Solver};

use crate::support::long_jobs::JOBS;
use crate::support::random::{BASES, Random};
use crate::support::ranks::on_ranks;
use crate::support::solvers::{on_fast_backends, scale, seeds, usual_solver};

on_fast_backends!(a_stopped_job_resumes_on_any_workers);

/// Steps are then short enough to cut the smallest of jobs.
const BRIEF: Duration = Duration::from_micros(400);

fn open(folder: &Path) -> Checkpoint {
    Checkpoint::open(folder, b"test", BRIEF, |error| panic!("{error}")).unwrap()
}

fn stopping_after(reports: usize, options: Options) -> Options {
    let seen = AtomicUsize::new(0);
    let is_due = move || seen.fetch_add(1, Relaxed) >= reports;
    options.progress(move |_| if is_due() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
}

fn a_stopped_job_resumes_on_any_workers(backend: Backend) {
    let rounds = if backend == Backend::Gpu && scale() == 1 { 1 } else { 5 };
    let mut spared = 0;
    for (seed, mut random) in seeds(rounds * JOBS.len()) {
        let ((name, job), folder) = (JOBS[seed % JOBS.len()], tempfile::tempdir().unwrap());
        let (job, plain) = (job(&mut random), usual_solver(Backend::Cpu));
        let (expected, all_cells) = (job(&plain).unwrap(), plain.take_stats().computed_cells);
        for run in 0.. {
            let backend = random.pick(&[backend, backend, Backend::Cpu, Backend::Reference]);
            let (options, checkpoint) =
                (Options::default().backend(backend).threads(1 + run % 2), open(folder.path()));
            let leader =
                stopping_after(5 + random.below(12) + run * run, options.clone()).checkpoint(&checkpoint);
            let solve = |solver: &Solver| Ok((job(solver)?, solver.take_stats().computed_cells));
            let outcome = match random.below(4) {
                0 => solve(&Solver::with_options(leader).unwrap()),
                1 => solve(&Solver::with_options(leader.devices([0, 0])).unwrap()),
                others => {
                    on_ranks([vec![leader], vec![options; others - 1]].concat(), |_, solver| solve(solver))
                        .remove(0)
                }
            };
            match outcome {
                Ok((answer, cells)) => {
                    assert!(answer == expected, "{name}, seed {seed}, run {run}");
                    spared += usize::from(cells < all_cells);
                    checkpoint.remove().unwrap();
                    break;
                }
                Err(Error::Cancelled) => checkpoint.save().unwrap(),
                Err(error) => panic!("{name}, seed {seed}, run {run}: {error}"),
            }
        }
        assert_eq!(folder.path().read_dir().unwrap().count(), 0);
    }
    assert!(2 * spared > rounds * JOBS.len() * scale(), "only {spared} jobs were spared any work");
}

/// Every run gets as few reports, so one that began its sweep or its traceback again would never end.
#[test]
fn a_traceback_resumes_too() {
    let [query, target] = Random::new(0).related(BASES, (20_000, 20_000), 0.7);
    for mode in [Mode::Global, Mode::Local] {
        let (aligner, folder) = (Aligner::new(mode, Scoring::dna(2, -1)), tempfile::tempdir().unwrap());
        let attempt = |_| {
            let checkpoint = open(folder.path());
            let options =
                stopping_after(150, Options::default().backend(Backend::Cpu).threads(1).memory(1 << 20));
            let outcome = Solver::with_options(options.checkpoint(&checkpoint))
                .unwrap()
                .align(&aligner, &query, &target);
            checkpoint.save().unwrap();
            outcome.ok()
        };
        assert_eq!(
            (0..1000).find_map(attempt),
            usual_solver(Backend::Cpu).align(&aligner, &query, &target).ok()
        );
    }
}

/// The search for the peak sweeps a whole piece, and the path then takes a corner of it.
#[test]
fn a_piece_serves_for_a_smaller_one() {
    let aligner = Aligner::new(Mode::Local, Scoring::dna(2, -3));
    let (mut random, folder) = (Random::new(3), tempfile::tempdir().unwrap());
    let [mut query, mut target] = [(); 2].map(|()| random.letters(BASES, 40_000));
    let shared = random.letters(BASES, 3000);
    query.splice(14_000..17_000, shared.clone());
    target.splice(20_000..23_000, random.mutated(&shared, BASES, 0.2));
    let options = Options::default().backend(Backend::Cpu).threads(2).memory(4 << 20);
    let expected = Solver::with_options(options.clone()).unwrap().align(&aligner, &query, &target).unwrap();
    let checkpoint = Checkpoint::open(&folder, b"", 20 * BRIEF, |error| panic!("{error}")).unwrap();
    let solver = Solver::with_options(options.checkpoint(&checkpoint)).unwrap();
    assert_eq!(solver.align(&aligner, &query, &target).unwrap(), expected);
    checkpoint.remove().unwrap();
}

#[test]
fn another_call_under_the_same_fingerprint_gets_its_own_answer() {
    let ([query, target], folder) =
        (Random::new(0).related(BASES, (1500, 1500), 0.3), tempfile::tempdir().unwrap());
    for (matched, is_known) in [(2, false), (3, false), (2, true)] {
        let (aligner, checkpoint) =
            (Aligner::new(Mode::Local, Scoring::dna(matched, -3)), open(folder.path()));
        let solver =
            Solver::with_options(Options::default().backend(Backend::Cpu).checkpoint(&checkpoint)).unwrap();
        let expected = usual_solver(Backend::Cpu).score(&aligner, &query, &target).unwrap();
        assert_eq!(solver.score(&aligner, &query, &target).unwrap(), expected);
        assert_eq!(solver.take_stats().computed_cells == 0, is_known);
        checkpoint.save().unwrap();
    }
}
