//! What the tests ask of a card.

use std::ops::ControlFlow;

use ndarray::Array2;
use wavetile::{
    Aligner, Backend, CheapestPath, Error, Mode, Options, Progress, Result, Schedule, Scoring, Solver, Sor,
};

pub const SCHEDULES: [Schedule; 3] = [Schedule::Chain, Schedule::GridSync, Schedule::Launches];

pub fn on_gpu() -> Options {
    Options::default().backend(Backend::Gpu).threads(1)
}

pub fn stop_once_begun(progress: Progress) -> ControlFlow<()> {
    if progress.done == 0 { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
}

pub fn dna(length: usize, step: usize) -> Vec<u8> {
    Vec::from_iter((0..length).map(|i| b"ACGT"[i * i / step % 4]))
}

pub fn aligner(mode: Mode) -> Aligner {
    Aligner::new(mode, Scoring::dna(2, -3))
}

pub fn costs(shape: (usize, usize)) -> Array2<f32> {
    Array2::from_shape_fn(shape, |(i, j)| ((i * 31 + j * j) % 17) as f32)
}

pub fn score(solver: &Solver, rows: usize, columns: usize) -> Result<i32> {
    Ok(solver.score(&aligner(Mode::Global), &dna(rows, 7), &dna(columns, 11))?.score)
}

/// One job for each kind of tile.
pub fn solve(solver: &Solver, rows: usize, columns: usize) -> Result<(i32, Option<Array2<f32>>)> {
    let cost = costs((rows, columns));
    Ok((score(solver, rows, columns)?, solver.solve(&CheapestPath::new(cost.view()).with_table())?.table))
}

pub fn expected(rows: usize, columns: usize) -> (i32, Option<Array2<f32>>) {
    solve(&Solver::new(Backend::Reference).unwrap(), rows, columns).unwrap()
}

/// Work for which `auto` starts a GPU.
pub fn sweep_for_ever(solver: &Solver) -> Error {
    solver.solve(&Sor::new(Array2::<f64>::ones((1000, 1000)).view()).sweeps(1 << 30)).unwrap_err()
}
