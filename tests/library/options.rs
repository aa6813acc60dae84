//! An option is followed, refused, or named in a note.

use ndarray::Array2;
use wavetile::{Backend, Eikonal, Error, Options, Reconstruct, Schedule, Solver, Sor};

use crate::support::solvers::on_every_backend;

on_every_backend!(a_stencil_above_the_budget_gets_a_note);

fn notes(options: Options, work: impl Fn(&Solver) -> wavetile::Result<()>) -> Vec<String> {
    let solver = Solver::with_options(options).unwrap();
    work(&solver).unwrap();
    solver.take_stats().notes
}

fn relax(solver: &Solver) -> wavetile::Result<()> {
    // Its outer ring is no part of the grid.
    solver.solve(&Sor::new(Array2::<f32>::eye(12).view()).sweeps(2)).map(drop)
}

fn a_stencil_above_the_budget_gets_a_note(backend: Backend) {
    let problems: [fn(&Solver) -> wavetile::Result<()>; 3] = [
        relax,
        |solver| solver.solve(&Eikonal::new(Array2::<f32>::eye(10).view(), [(0, 0)])).map(drop),
        |solver| solver.solve(&Reconstruct::fill(Array2::<f32>::eye(10).view())).map(drop),
    ];
    for problem in problems {
        let within = |bytes| notes(Options::default().backend(backend).memory(bytes), problem);
        assert_eq!(within(800), [""; 0]);
        assert_eq!(
            within(799),
            ["a stencil's grid must be held whole, in 1 MiB, which is above the memory budget"]
        );
    }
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
