//! The jobs of `wavetile bench` under criterion, through the public API, on each back end that is present.
//!
//! `cargo bench -- cpu` selects a back end, and `cargo bench --features cuda` adds the GPU. Times include transfers.
//! `cargo bench -- small` times single calls on a pair of reads and on two short series.

#![allow(missing_docs, reason = "criterion's macro defines a public function")]

use std::cell::LazyCell;
use std::ops::ControlFlow;

use criterion::{BenchmarkId, Criterion, SamplingMode, criterion_group, criterion_main};
use wavetile::{Aligner, Backend, Dtw, Mode, Options, Scoring, Solver};

use self::random::{BASES, Random};

#[path = "../src/bin/wavetile/commands/bench/jobs.rs"]
mod jobs;
#[path = "../src/bin/wavetile/commands/bench/random.rs"]
mod random;
#[allow(dead_code, reason = "the command uses the rest")]
#[path = "../src/bin/wavetile/commands/bench/workloads.rs"]
mod workloads;

fn on_backend(criterion: &mut Criterion, backend: Backend, solver: &Solver) {
    for workload in workloads::WORKLOADS {
        let size = *workload.sizes_on(backend).last().expect("every back end has a size");
        // A job that the filter leaves out is never prepared.
        let job = LazyCell::new(|| (workload.prepare)(size));
        let mut group = criterion.benchmark_group(workload.name);
        group.sample_size(10).sampling_mode(SamplingMode::Flat);
        group.bench_function(BenchmarkId::new(backend.to_string(), size), |bencher| {
            let job = &*job;
            bencher.iter(|| job(solver, usize::MAX).unwrap());
        });
    }
}

fn every_backend(criterion: &mut Criterion) {
    for backend in [Backend::Cpu, Backend::Gpu] {
        match Solver::new(backend) {
            Ok(solver) => on_backend(criterion, backend, &solver),
            Err(error) => eprintln!("not measuring {backend}: {error}"),
        }
    }
}

/// Calls so small that setting them up counts, as a loop in Python makes them.
fn small_calls(criterion: &mut Criterion) {
    let solver = Solver::with_options(Options::default().progress(|_| ControlFlow::Continue(()))).unwrap();
    let (mut random, mut group) = (Random::new(1), criterion.benchmark_group("small"));
    let read = random.letters(BASES, 150);
    let others = [("similar", random.mutated(&read, BASES, 0.05)), ("unrelated", random.letters(BASES, 150))];
    for mode in [Mode::Global, Mode::Local] {
        let aligner = Aligner::new(mode, Scoring::dna(2, -3));
        for (kind, other) in &others {
            group.bench_function(BenchmarkId::new(mode.to_string(), kind), |bencher| {
                bencher.iter(|| solver.align(&aligner, &read, other).unwrap());
            });
        }
    }
    let series = random.costs((2, 100));
    let dtw = Dtw::new(series.row(0), series.row(1));
    group.bench_function("dtw", |bencher| bencher.iter(|| solver.solve(&dtw).unwrap()));
}

criterion_group!(benches, every_backend, small_calls);
criterion_main!(benches);
