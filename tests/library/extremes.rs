//! Arguments at the ends of their types give an answer or an error, and never a panic.

use ndarray::{Array2, array};
use wavetile::{
    Aligner, AllPairs, Backend, CheapestPath, Cost, Custom, Dtw, Eikonal, Error, Formula, Gap, Integral,
    Mode, Options, Reconstruct, Scoring, Solver, Sor,
};

use crate::support::solvers::{Subject, on_every_backend};

on_every_backend!(counts_of_nothing_and_of_everything, numbers_that_make_no_sense, shapes_beyond_any_memory);

const MOST: usize = usize::MAX;

fn subjects(backend: Backend) -> [Subject; 2] {
    let all = |count: usize| Options::default().blocks(count).strip_rows(count).span_columns(count);
    [
        Subject::new(backend, ", least", all(1).memory(0)),
        Subject::new(backend, ", most", all(MOST).memory(MOST)),
    ]
}

#[track_caller]
fn assert_invalid<T: std::fmt::Debug>(outcome: wavetile::Result<T>) {
    assert!(matches!(outcome, Err(Error::Invalid { .. })), "{outcome:?}");
}

fn counts_of_nothing_and_of_everything(backend: Backend) {
    let aligner = Aligner::new(Mode::Local, Scoring::dna(2, -3));
    let (none, two): ([&str; 0], _) = ([], ["GATT", ""]);
    let (grid, series) = (array![[1.0, 2.0, 3.0], [4.0, 5.0, 6.0], [7.0, 8.0, 0.0]], vec![1.0, 3.0]);
    let grid = grid.view();
    for solver in subjects(backend) {
        let counts = |queries: &[&str], database: &[&str], top| {
            Vec::from_iter(solver.search(&aligner, queries, database, top).unwrap().iter().map(Vec::len))
        };
        assert_eq!(
            [counts(&two, &two, 0), counts(&two, &two, MOST), counts(&two, &none, 1)],
            [[0; 2], [2; 2], [0; 2]]
        );
        assert_eq!(counts(&none, &two, MOST), [0; 0]);
        assert_eq!(solver.align_all(&aligner, &two, &none).unwrap(), []);
        assert_eq!(solver.score_paired(&aligner, &none, &none).unwrap(), []);
        assert_eq!(solver.start_search::<&str>(&aligner, &two, 1).hits().unwrap(), [[], []]);
        assert_eq!(solver.align(&aligner, b"GATT", b"CGATT").unwrap().target, 1..5);

        assert_eq!(
            solver.solve(&CheapestPath::new(grid).window(MOST).with_table().with_path()).unwrap().value,
            6.0
        );
        assert_eq!(
            solver.solve(&Dtw::new(&series, &series[..1]).window(MOST).with_path()).unwrap().value,
            4.0
        );
        let pairs = AllPairs::dtw(grid, grid, Cost::Squared).window(MOST);
        assert_eq!(solver.solve(&pairs).unwrap().nearest[2].row, 2);
        assert_eq!(solver.solve(&Integral::new(grid)).unwrap().total, 36.0);

        for (limit, converged) in [(0, false), (u64::MAX, true)] {
            // No stencil fits in a budget of nothing.
            let solver = Subject::new(backend, "", Options::default().blocks(MOST).memory(MOST));
            let pit = Array2::from_shape_fn((3, 3), |cell| f64::from(cell != (1, 1)));
            let found = [
                solver.solve(&Sor::new(pit.view()).max_sweeps(limit).with_table()).unwrap().converged,
                solver.solve(&Eikonal::new(grid, [(0, 0)]).max_sweeps(limit).with_table()).unwrap().converged,
                solver.solve(&Reconstruct::fill(grid).max_sweeps(limit).with_table()).unwrap().converged,
            ];
            assert_eq!(found, [converged; 3], "{solver}");
        }
    }
}

fn numbers_that_make_no_sense(backend: Backend) {
    let (solver, grid) = (Solver::new(backend).unwrap(), Array2::<f32>::ones((3, 3)));
    let (sor, eikonal) = (|| Sor::new(grid.view()), |source| Eikonal::new(grid.view(), [source]));
    for number in [f64::NAN, f64::INFINITY, f64::MIN] {
        for problem in [sor().omega(number), sor().spacing(number), sor().tolerance(number)] {
            assert_invalid(solver.solve(&problem));
        }
        assert_invalid(solver.solve(&eikonal((0, 0)).spacing(1.0, number)));
    }
    assert_invalid(solver.solve(&eikonal((MOST, MOST))));
    for number in [i32::MIN, i32::MAX] {
        let gap = Gap { open: number, extend: number };
        for scoring in [Scoring::dna(number, number), Scoring::dna(2, -3).gap(gap)] {
            assert_invalid(scoring.statistics());
            let aligner = Aligner::new(Mode::Global, scoring);
            assert_invalid(solver.align(&aligner, b"GATT", b"GAT"));
            assert_invalid(solver.score_all(&aligner, &["GATT"], &["GAT"]));
        }
    }
}

fn shapes_beyond_any_memory(backend: Backend) {
    let solver = Solver::new(backend).unwrap();
    for shape in [(MOST, MOST), (MOST, 1), (1, MOST), (1 << 60, 2)] {
        for with_table in [false, true] {
            let (formula, custom) =
                (Formula::<f64>::new("n").shape(shape), Custom::new(shape, |_, _| 0_u64, |_, _, _| 1));
            let (formula, custom) =
                if with_table { (formula.with_table(), custom.with_table()) } else { (formula, custom) };
            let mut errors = vec![solver.solve(&formula).err()];
            errors.extend((backend != Backend::Gpu).then(|| solver.solve(&custom).err()));
            assert!(
                errors.iter().all(|error| matches!(error, Some(Error::OutOfMemory { .. }))),
                "{shape:?}: {errors:?}"
            );
        }
    }
}
