//! Distance matrices and nearest neighbours against the oracle, pair by pair.

use std::io;

use ndarray::{Array2, ArrayView2, Axis, NewAxis, array, s};
use wavetile::{AllPairs, Backend, Error};

use crate::path::assert_same_bits;
use crate::series::{DISTANCES, Distance, oracle, samples};
use crate::support::path_oracle::{Cost, Limit};
use crate::support::random::Random;
use crate::support::solvers::{
    Subject, any_shape, on_every_backend, seeds, solvers, solvers_on_budgets, usual_solver,
};

on_every_backend!(every_count_and_length, every_budget, long_series, padded_series, bad_sets_are_named);

fn check<T: Cost>(
    solvers: &[Subject],
    x: ArrayView2<T>,
    y: ArrayView2<T>,
    distance: Distance,
    radius: Option<usize>,
) {
    let unpadded = |set: ArrayView2<T>, row| {
        set.slice(s![row, ..set.row(row).iter().filter(|sample| !sample.is_nan()).count(), NewAxis])
            .to_owned()
    };
    let expected = Array2::from_shape_fn((x.nrows(), y.nrows()), |(i, j)| {
        let limit = radius.map_or(Limit::None, Limit::Window);
        oracle(unpadded(x, i).view(), unpadded(y, j).view(), distance, limit).value
    });
    let problem = match distance {
        Distance::Dtw(cost) => AllPairs::dtw(x, y, cost),
        Distance::Frechet => AllPairs::frechet(x, y),
    };
    let problem = radius.into_iter().fold(problem, AllPairs::window).with_table();
    let problem = if x.is_any_nan() || y.is_any_nan() { problem.padded() } else { problem };
    for solver in solvers {
        let place = format!("{solver}, {distance:?}, radius {radius:?}, {:?} and {:?}", x.dim(), y.dim());
        let mut bands = Array2::zeros((0, y.nrows()));
        let mut receive = |band: ArrayView2<T>| bands.append(Axis(0), band).map_err(io::Error::other);
        let found =
            solver.solve_in_bands(&problem, &mut receive).unwrap_or_else(|error| panic!("{place}: {error}"));
        assert_same_bits(&found.table.unwrap(), &expected, &place);
        assert_same_bits(&bands, &expected, &place);
        assert_eq!(found.nearest.len(), x.nrows(), "{place}");
        for (nearest, distances) in found.nearest.iter().zip(expected.rows()) {
            let least = distances.fold(T::infinity(), |least, &value| least.min(value));
            let first = distances.iter().position(|&value| value == least).unwrap();
            assert_eq!((nearest.row, nearest.value), (first, least), "{place}");
        }
    }
}

fn check_random<T: Cost>(solvers: &[Subject], random: &mut Random, shapes: [(usize, usize); 2], seed: usize) {
    let [x, y] = shapes.map(|shape| samples::<T>(random, shape, seed));
    let radius = random.pick(&[None, None, Some(0), Some(1), Some(5), Some(30)]);
    check(solvers, x.view(), y.view(), DISTANCES[seed % 3], radius);
}

fn every_count_and_length(backend: Backend) {
    let solvers = solvers(backend);
    for (seed, mut random) in seeds(36) {
        let (counts, lengths) = match seed % 4 {
            0 => (any_shape(&mut random, 8), any_shape(&mut random, 300)),
            _ => (any_shape(&mut random, 36), any_shape(&mut random, 40)),
        };
        let shapes = [(counts.0, lengths.0), (counts.1, if seed % 5 == 0 { lengths.0 } else { lengths.1 })];
        check_random::<f32>(&solvers, &mut random, shapes, seed);
        check_random::<f64>(&solvers, &mut random, shapes, seed);
    }
}

fn every_budget(backend: Backend) {
    let set = samples::<f64>(&mut Random::new(1), (20, 40), 0);
    check(&solvers_on_budgets(backend), set.t(), set.slice(s![..;-1, ..;3]), DISTANCES[0], Some(2));
}

/// On both sides of the lengths at which back ends give up on a batch.
fn long_series(backend: Backend) {
    let (solvers, mut random) = ([usual_solver(backend)], Random::new(2));
    for (seed, length) in [1025, 4096, 4097, 8192, 8193].into_iter().enumerate() {
        check_random::<f32>(&solvers, &mut random, [(2, length), (8, 9)], seed);
        check_random::<f64>(&solvers, &mut random, [(8, 9), (2, length)], seed);
    }
}

fn padded_series(backend: Backend) {
    let solvers = [usual_solver(backend)];
    for (seed, mut random) in seeds(6) {
        let [mut x, mut y] = [(5, 30), (9, 24)].map(|shape| samples::<f64>(&mut random, shape, seed));
        for mut row in x.rows_mut().into_iter().chain(y.rows_mut()) {
            // With one length all round, the pairs still make a batch.
            let length = if seed % 2 == 0 { 1 + random.below(row.len()) } else { 20 };
            row.slice_mut(s![length..]).fill(f64::NAN);
        }
        check(&solvers, x.view(), y.view(), DISTANCES[seed % 3], (seed > 2).then_some(2));
    }
}

fn bad_sets_are_named(backend: Backend) {
    let (solver, good, nan) = (usual_solver(backend), array![[1.0_f32, 2.0]], f32::NAN);
    let error = |bad: Array2<f32>, padded| {
        let problem = AllPairs::frechet(good.view(), bad.view()).top(2);
        solver.solve(&if padded { problem.padded() } else { problem }).unwrap_err()
    };
    let place = |error| match error {
        Error::Value { input: "the second set of series", row, column, .. } => (row, column),
        other => panic!("{other}"),
    };
    assert_eq!(place(error(array![[1.0, 2.0, 3.0], [1.0, 2.0, nan]], false)), (1, 2));
    assert_eq!(place(error(array![[1.0, 2.0, nan], [1.0, nan, 3.0]], true)), (1, 1));
    assert_eq!(place(error(array![[nan, nan]], true)), (0, 0));
    assert!(error(Array2::zeros((0, 3)), false).to_string().contains("is empty"));
    let overflow = error(array![[0.0], [1e30]], false).to_string();
    assert!(overflow.contains("row 1 of the second overflows f32: use f64"), "{overflow}");
    let tiny = array![[1e-30_f32], [2e-30]];
    let underflow =
        solver.solve(&AllPairs::frechet(tiny.view(), tiny.view()).top(2)).unwrap_err().to_string();
    assert!(
        underflow.contains("row 0 of the first set and row 1 of the second underflows f32"),
        "{underflow}"
    );
}
