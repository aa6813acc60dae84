//! What the driver is asked to do for arrays that lie on the card.

use ndarray::{Array1, Array2, Array3};
use wavetile::{
    Backend, CheapestPath, CheapestPaths, Dtw, Eikonal, Error, Formula, Frechet, Integral, Problem,
    Reconstruct, Scheme, Solver, Sor,
};

use crate::emulator::Emulator;
use crate::support::card::Card;

const SIDE: usize = 256;

fn solve_into<P: Problem<Cell = f64>>(emulator: &Emulator, card: &Card, problem: P) -> i64 {
    let solver = Solver::new(Backend::Gpu).unwrap();
    let copied = card.with_room((SIDE, SIDE), |room| {
        let before = emulator.get("COPIED_BYTES");
        solver.solve_into(&problem, room).unwrap();
        emulator.get("COPIED_BYTES") - before
    });
    copied.0
}

#[test]
fn neither_a_matrix_nor_a_table_crosses_the_link() {
    let Some(emulator) = &Emulator::take() else { return };
    let card = &Card::open();
    let ramp = Array2::from_shape_fn((SIDE, SIDE), |(i, j)| (1 + i + j) as f64);
    let (grid, series) = (card.lend(ramp.view(), 1), card.lend(Array1::ones(SIDE).view(), 0));
    let copied = [
        solve_into(emulator, card, CheapestPath::new(grid).with_path()),
        solve_into(emulator, card, Dtw::new(series, series).window(9)),
        solve_into(emulator, card, Frechet::new(series, series)),
        solve_into(emulator, card, Integral::new(grid)),
        solve_into(emulator, card, Sor::new(grid).rhs(grid).sweeps(1)),
        solve_into(emulator, card, Eikonal::new(grid, [(0, 0)]).scheme(Scheme::Plain).max_sweeps(1)),
        solve_into(emulator, card, Reconstruct::fill(grid).max_sweeps(1)),
        solve_into(emulator, card, Formula::new("g + n").grid("g", grid)),
    ];
    // Borders and summaries do.
    let is_little = |bytes: &i64| (1..8 * SIDE as i64 * 8).contains(bytes);
    assert!(copied.iter().all(is_little), "{copied:?}");
    // So do the distances from the sources, which the host makes for the corrected scheme.
    let corrected = solve_into(emulator, card, Eikonal::new(grid, [(0, 0)]).max_sweeps(1));
    assert!(is_little(&(corrected - (SIDE * SIDE * 8) as i64)), "{corrected}");
}

#[test]
fn the_launches_do_not_grow_with_a_stack() {
    let Some(emulator) = Emulator::take() else { return };
    let (card, solver) = (Card::open(), Solver::new(Backend::Gpu).unwrap());
    let costs = card.lend(Array3::<f32>::ones((20, 9, 30)).view(), 0);
    let lengths = Vec::from_iter((1..=20).map(|columns| (9, columns)));
    let found = solver.solve(&CheapestPaths::new(costs).lengths(&lengths)).unwrap();
    assert!(found.routes.iter().zip(1..).all(|(route, columns)| route.value == columns.max(9) as f32));
    // The borders, the chain and the ends.
    assert_eq!(emulator.get("LAUNCHES"), 3);
}

#[test]
fn a_failure_of_any_call_is_an_error_and_never_a_fall_back_to_the_host() {
    let Some(mut emulator) = Emulator::take() else { return };
    let card = Card::open();
    let costs = card.lend(Array2::<f32>::ones((9, 30)).view(), 0);
    let problem = CheapestPath::new(costs).window(2).with_path().with_table();
    let expected = Solver::new(Backend::Auto).unwrap().solve(&problem).unwrap();
    let mut errors = 0;
    for call in 1.. {
        let solver = Solver::new(Backend::Auto).unwrap();
        emulator.set("FAIL_CALL", call);
        let outcome = solver.solve(&problem);
        let has_failed = emulator.get("FAIL_CALL") == 0;
        emulator.set("FAIL_CALL", 0);
        match outcome {
            Ok(route) => assert_eq!(route, expected),
            Err(Error::Driver { .. } | Error::NoGpu { .. }) => errors += 1,
            Err(other) => panic!("call {call}: {other}"),
        }
        assert_eq!(solver.solve(&problem).unwrap(), expected, "after call {call}");
        if !has_failed {
            return assert!(errors > call / 2, "{errors} errors in {call} calls");
        }
    }
}
