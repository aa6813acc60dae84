//! An option is followed, refused, or named in a note.

use ndarray::Array2;
use wavetile::{Backend, Eikonal, Error, Options, Reconstruct, Schedule, Solver, Sor};

use crate::support::solvers::on_every_backend;

on_every_backend!(a_stencil_that_cannot_fit_is_refused_at_once);

fn notes(options: Options, work: impl Fn(&Solver) -> wavetile::Result<()>) -> Vec<String> {
    let solver = Solver::with_options(options).unwrap();
    work(&solver).unwrap();
    solver.take_stats().notes
}

fn relax(solver: &Solver) -> wavetile::Result<()> {
    // Its outer ring is no part of the grid.
    solver.solve(&Sor::new(Array2::<f32>::eye(12).view()).sweeps(2)).map(drop)
}

fn a_stencil_that_cannot_fit_is_refused_at_once(backend: Backend) {
    // NaN would be refused too, if any cell were read.
    let nan = ndarray::arr0(f32::NAN);
    let refusals = |options: Options, side: usize| {
        let (solver, grid) =
            (Solver::with_options(options.backend(backend)).unwrap(), nan.broadcast((side, side)).unwrap());
        [
            solver.solve(&Sor::new(grid)).unwrap_err(),
            solver.solve(&Eikonal::new(grid, [(0, 0)])).unwrap_err(),
            solver.solve(&Reconstruct::dilation(grid, grid)).unwrap_err(),
        ]
    };
    let messages = refusals(Options::default().memory(7 << 20), 1024).map(|error| error.to_string());
    assert!(messages[0].ends_with("MiB, and the memory budget is 7 MiB"), "{}", messages[0]);
    assert_eq!(
        messages[1..],
        [12, 8].map(|size| format!(
            "the grid must be held whole, in {size} MiB, and the memory budget is 7 MiB"
        ))
    );
    for error in refusals(Options::default(), 1 << 24) {
        assert!(
            matches!(error, Error::OutOfMemory { bytes: Some(bytes), .. } if bytes >= 8 << 48),
            "{error}"
        );
    }
    let (column, within) = (Array2::<f32>::ones((1000, 1)), Options::default().backend(backend).memory(8000));
    assert_eq!(notes(within, |solver| solver.solve(&Reconstruct::fill(column.view())).map(drop)), [""; 0]);
}

#[test]
fn options_for_blocks_get_a_note_where_no_card_works() {
    for options in [Options::default().blocks(3), Options::default().schedule(Schedule::Launches)] {
        let expected = "no GPU did any of the work, so the options for its blocks had no effect";
        assert_eq!(notes(options.backend(Backend::Cpu), relax), [expected]);
    }
}

#[cfg(feature = "cuda")]
#[test]
fn stencils_and_batches_name_the_options_that_the_gpu_cannot_follow() {
    let batch = |solver: &Solver| {
        let series = Array2::<f32>::eye(10);
        solver.solve(&wavetile::AllPairs::frechet(series.view(), series.view())).map(drop)
    };
    for work in [relax, batch] {
        let on_gpu = || Options::default().backend(Backend::Gpu);
        assert_eq!(notes(on_gpu().blocks(1), work), [""; 0]);
        assert!(notes(on_gpu().blocks(usize::MAX), work)[0].contains("cannot be resident"));
        assert!(
            notes(on_gpu().schedule(Schedule::Launches), work)[0].starts_with("the launches schedule serves")
        );
    }
}

#[test]
fn counts_out_of_range_are_refused() {
    let new = Options::default;
    for options in [
        new().threads(0),
        new().threads(usize::MAX),
        new().blocks(0),
        new().strip_rows(0),
        new().span_columns(0),
    ] {
        let outcome = Solver::with_options(options.clone());
        assert!(matches!(outcome, Err(Error::Invalid { .. })), "{options:?}");
    }
}
