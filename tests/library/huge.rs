//! A grid of more than 2^32 cells for each kind of tile, on which the GPU must equal the CPU.
//!
//! These need a real card and 64 GiB on each side, so they run only on request:
//! `cargo test --release --features cuda huge -- --ignored --nocapture --test-threads 1`

use std::fmt::Debug;
use std::time::Instant;

use ndarray::{ArrayView1, ArrayView2, ShapeBuilder, Zip, aview1};
use wavetile::{
    Aligner, AllPairs, Backend, CheapestPath, Cost, Dtw, Formula, Integral, Mode, Problem, Result, Scoring,
    Solver, Sor,
};

use crate::support::random::{BASES, Random};
use crate::support::solvers::usual_solver;

const SIDE: usize = 66_001;

fn compare<A: PartialEq + Debug>(solve: impl Fn(&Solver) -> Result<A>) {
    let [on_gpu, on_cpu] = [Backend::Gpu, Backend::Cpu].map(|backend| {
        let (solver, began) = (usual_solver(backend), Instant::now());
        let answer = solve(&solver).unwrap();
        let (took, cells) = (began.elapsed(), solver.take_stats().cells);
        assert!(cells > 1 << 32, "only {cells} cells");
        println!("{backend}: {cells} cells in {took:.2?}");
        answer
    });
    assert!(on_gpu == on_cpu, "the back ends differ");
}

/// Compares a digest of each row of the table.
fn compare_tables<P: Problem<Cell: Copy + Sync>>(problem: &P, bits: impl Fn(P::Cell) -> u64 + Sync) {
    let digest = |row: ArrayView1<'_, _>| row.fold(0u64, |sum, &cell| sum.rotate_left(7) ^ bits(cell));
    compare(|solver| {
        let mut digests = Vec::new();
        solver.solve_in_bands(problem, |rows| {
            digests.extend(Zip::from(rows.rows()).par_map_collect(digest));
            Ok(())
        })?;
        assert_eq!(digests.len(), SIDE);
        Ok(digests)
    });
}

fn noise(seed: u64, length: usize) -> Vec<f32> {
    let mut random = Random::new(seed);
    (0..length).map(|_| random.unit() as f32).collect()
}

/// Rows that overlap, so that they differ and yet take no memory.
fn overlapping<T>(values: &[T], shape: (usize, usize)) -> ArrayView2<'_, T> {
    ArrayView2::from_shape(shape.strides((1, 1)), values).unwrap()
}

fn aligner() -> Aligner {
    Aligner::new(Mode::Local, Scoring::dna(2, -3))
}

#[test]
#[ignore = "needs a large card"]
fn alignment() {
    let [query, target] = Random::new(1).related(BASES, (SIDE, SIDE), 0.1);
    compare(|solver| solver.align(&aligner(), &query, &target));
}

#[test]
#[ignore = "needs a large card"]
fn search() {
    let mut random = Random::new(2);
    let [queries, database] =
        [5, 3000].map(|count| Vec::from_iter((0..count).map(|_| random.letters(BASES, 550))));
    compare(|solver| solver.search(&aligner(), &queries, &database, 10));
}

#[test]
#[ignore = "needs a large card"]
fn dtw() {
    let [x, y] = [3, 4].map(|seed| noise(seed, SIDE));
    compare(|solver| solver.solve(&Dtw::new(aview1(&x), aview1(&y)).with_path()));
}

#[test]
#[ignore = "needs a large card"]
fn all_pairs() {
    let [x, y] = [5, 6].map(|seed| noise(seed, 1000));
    let [x, y] = [&x, &y].map(|samples| overlapping(samples, (130, 512)));
    compare(|solver| solver.solve(&AllPairs::dtw(x, y, Cost::Squared).with_table()));
}

#[test]
#[ignore = "needs a large card"]
fn typed_rule() {
    let [x, y] = [7, 8].map(|seed| noise(seed, SIDE));
    let rule = Formula::new("abs(x - y) + min(n, w, nw)").rows("x", aview1(&x)).columns("y", aview1(&y));
    compare(|solver| solver.solve(&rule));
}

#[test]
#[ignore = "needs a large card"]
fn path() {
    let costs = noise(9, 2 * SIDE);
    compare_tables(&CheapestPath::new(overlapping(&costs, (SIDE, SIDE))), |cell| cell.to_bits().into());
}

#[test]
#[ignore = "needs a large card"]
fn integral() {
    let shades = Vec::from_iter(noise(10, 2 * SIDE).into_iter().map(|unit| (unit * 255.0) as u8));
    compare_tables(&Integral::new(overlapping(&shades, (SIDE, SIDE))), |sum| sum as u64);
}

#[test]
#[ignore = "needs a large card"]
fn stencil() {
    let start = noise(11, 2 * SIDE);
    compare_tables(&Sor::new(overlapping(&start, (SIDE, SIDE))).sweeps(2), |cell| cell.to_bits().into());
}
