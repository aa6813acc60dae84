//! Cells a second through the public API, transfers included, on each back end that is present.
//!
//! `cargo bench -- cpu` selects a back end, and `cargo bench --features cuda` adds the GPU.

#![allow(missing_docs, reason = "criterion's macro defines a public function")]

use criterion::{BenchmarkId, Criterion, SamplingMode, Throughput, criterion_group, criterion_main};
use wavetile::{Aligner, Backend, CheapestPath, Matrix, Mode, Result, Scoring, Solver};

#[path = "../tests/support/random.rs"]
mod random;

use random::{AMINO_ACIDS, BASES, Random};

/// Each back end with the side of its square grids: for sequences, and for matrices.
const BACKENDS: [(&str, Backend, usize, usize); 3] = [
    ("reference", Backend::Reference, 1 << 12, 1 << 11),
    ("cpu", Backend::Cpu, 1 << 15, 1 << 12),
    ("gpu", Backend::Gpu, 1 << 19, 1 << 13),
];

fn measure<T>(
    criterion: &mut Criterion,
    job: &str,
    backend: &str,
    side: usize,
    solve: impl Fn() -> Result<T>,
) {
    criterion
        .benchmark_group(job)
        .sample_size(10)
        .sampling_mode(SamplingMode::Flat)
        .throughput(Throughput::Elements((side as u64).pow(2)))
        .bench_function(BenchmarkId::new(backend, side), |bencher| bencher.iter(|| solve().unwrap()));
}

fn alignments(criterion: &mut Criterion, solver: &Solver, backend: &str, side: usize) {
    let blosum = Scoring::matrix(Matrix::builtin("BLOSUM62").unwrap());
    for (name, letters, scoring) in [("dna", BASES, Scoring::dna(2, -3)), ("protein", AMINO_ACIDS, blosum)] {
        let [query, target] = Random::new(1).related(letters, (side, side), 0.05);
        for mode in [Mode::Local, Mode::Global] {
            let (job, aligner) = (format!("{name}-{mode}"), Aligner::new(mode, scoring.clone()));
            measure(criterion, &format!("{job}-score"), backend, side, || {
                solver.score(&aligner, &query, &target)
            });
            measure(criterion, &format!("{job}-cigar"), backend, side, || {
                solver.align(&aligner, &query, &target)
            });
        }
    }
}

fn paths(criterion: &mut Criterion, solver: &Solver, backend: &str, side: usize) {
    let double = Random::new(2).costs((side, side));
    let single = double.mapv(|cost| cost as f32);
    let (double, single) = (CheapestPath::new(double.view()), CheapestPath::new(single.view()));
    measure(criterion, "path-value-f64", backend, side, || solver.solve(&double));
    let (double, single) = (double.with_table(), single.with_table());
    measure(criterion, "path-table-f64", backend, side, || solver.solve(&double));
    measure(criterion, "path-table-f32", backend, side, || solver.solve(&single));
}

fn every_backend(criterion: &mut Criterion) {
    for (name, backend, sequence_side, matrix_side) in BACKENDS {
        match Solver::new(backend) {
            Ok(solver) => {
                alignments(criterion, &solver, name, sequence_side);
                paths(criterion, &solver, name, matrix_side);
            }
            Err(error) => eprintln!("not measuring {name}: {error}"),
        }
    }
}

criterion_group!(benches, every_backend);
criterion_main!(benches);
