//! Time warping and the Fréchet distance against the oracle: value, table and path, bit for bit.

use ndarray::{Array1, Array2, ArrayView2, ShapeBuilder, array, s};
use wavetile::{Backend, Dtw, Error, Frechet, Options, Solver};

use crate::path::check_routes;
use crate::support::path_oracle::{self, Answer, Cost, Limit};
use crate::support::random::Random;
use crate::support::solvers::{
    Subject, any_shape, edge_shapes, on_every_backend, peer_of, scale, seeds, solvers, solvers_on_budgets,
    usual_solver,
};

on_every_backend!(
    every_edge,
    every_distance_and_number_of_channels,
    every_window,
    every_budget,
    every_layout,
    a_window_far_longer_than_it_is_wide,
    known_distances,
    there_is_no_length_limit,
    bad_series_are_named,
);

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Distance {
    Dtw(wavetile::Cost),
    Frechet,
}

pub const DISTANCES: [Distance; 3] =
    [Distance::Dtw(wavetile::Cost::Squared), Distance::Dtw(wavetile::Cost::Euclidean), Distance::Frechet];

/// Noise, many ties, both zeros, a wide range of sizes, and squares that are subnormal in f32.
const KINDS: [fn(&mut Random) -> f64; 5] = [
    |random| random.unit() - 0.5,
    |random| random.between(0, 2).into(),
    |random| random.pick(&[-0.0, 0.0, 0.0, 1.0]),
    |random| (random.unit() - 0.3) * f64::from(1 << random.below(20)),
    |random| f64::from(random.between(0, 20)) * 1e-22,
];

pub fn samples<T: Cost>(random: &mut Random, shape: (usize, usize), kind: usize) -> Array2<T> {
    Array2::from_shape_simple_fn(shape, || T::nearest(KINDS[kind % KINDS.len()](random)))
}

/// Builds the matrix of costs that the solvers never do.
pub fn oracle<T: Cost>(x: ArrayView2<T>, y: ArrayView2<T>, distance: Distance, limit: Limit) -> Answer<T> {
    let squares = Array2::from_shape_fn((x.nrows(), y.nrows()), |(i, j)| {
        x.row(i).iter().zip(y.row(j)).fold(T::zero(), |sum, (&a, &b)| sum + (a - b) * (a - b))
    });
    match distance {
        Distance::Dtw(wavetile::Cost::Squared) => path_oracle::solve(squares.view(), limit, T::add),
        Distance::Dtw(_) => path_oracle::solve(squares.sqrt().view(), limit, T::add),
        Distance::Frechet => {
            // Roots may tie where their squares do not, and the path follows the squares.
            let Answer { table, value, path } = path_oracle::solve(squares.view(), limit, T::max);
            Answer { table: table.sqrt(), value: value.sqrt(), path }
        }
    }
}

fn check<T: Cost>(solvers: &[Subject], x: ArrayView2<T>, y: ArrayView2<T>, distance: Distance, limit: Limit) {
    let case = format!("{distance:?}, {limit:?}, {} channels", x.ncols());
    match distance {
        Distance::Dtw(cost) => {
            let problem = match limit {
                Limit::None => Dtw::new(x, y),
                Limit::Window(radius) => Dtw::new(x, y).window(radius),
                Limit::Subsequence => Dtw::new(x, y).subsequence(),
            };
            let expected = oracle(x, y, distance, limit);
            check_routes(solvers, &problem.cost(cost), [Dtw::with_table, Dtw::with_path], &expected, &case);
        }
        Distance::Frechet => {
            let expected = oracle(x, y, distance, Limit::None);
            check_routes(
                solvers,
                &Frechet::new(x, y),
                [Frechet::with_table, Frechet::with_path],
                &expected,
                &case,
            );
        }
    }
}

/// Checks random series of these lengths, in a precision picked at random.
pub fn check_random(
    solvers: &[Subject],
    random: &mut Random,
    (rows, columns): (usize, usize),
    channels: usize,
    distance: Distance,
    limit: Limit,
) {
    let kind = random.below(KINDS.len());
    let [x, y] = [rows, columns].map(|length| samples::<f64>(random, (length, channels), kind));
    if random.chance(0.5) {
        check(solvers, x.view(), y.view(), distance, limit);
    } else {
        check(solvers, x.mapv(f32::nearest).view(), y.mapv(f32::nearest).view(), distance, limit);
    }
}

pub fn any_limit(random: &mut Random) -> Limit {
    let radius = random.below(100);
    random.pick(&[Limit::None, Limit::Subsequence, Limit::Window(radius), Limit::Window(radius / 20)])
}

fn every_edge(backend: Backend) {
    let (solvers, mut random) = (solvers(backend), Random::new(1));
    for shape in edge_shapes(&mut random).into_iter().filter(|&(rows, columns)| rows * columns > 0) {
        let (channels, distance) = (random.pick(&[1, 1, 2]), random.pick(&DISTANCES));
        let limit = any_limit(&mut random);
        check_random(&solvers, &mut random, shape, channels, distance, limit);
    }
}

fn every_distance_and_number_of_channels(backend: Backend) {
    let solvers = solvers(backend);
    for (seed, mut random) in seeds(24) {
        let (shape, limit) = (any_shape(&mut random, 300), any_limit(&mut random));
        let channels = [1, 2, 3, 4, 5, 12, 33, 70][seed / 3 % 8];
        check_random(&solvers, &mut random, shape, channels, DISTANCES[seed % 3], limit);
    }
}

fn every_window(backend: Backend) {
    let (solvers, mut random) = (solvers(backend), Random::new(2));
    for radius in [0, 1, 2, 31, 64, 148, 149, 150, usize::MAX] {
        for shape in [(150, 150), (151, 150), (150, 290), (280, 150), (1, 40)] {
            check_random(&solvers, &mut random, shape, 1, DISTANCES[0], Limit::Window(radius));
        }
    }
}

fn every_budget(backend: Backend) {
    let solvers = solvers_on_budgets(backend);
    let limits = [Limit::None, Limit::Subsequence, Limit::Window(0), Limit::Window(3), Limit::Window(70)];
    for (seed, mut random) in seeds(6) {
        let shape = (200 + random.below(150), 200 + random.below(150));
        let distance = DISTANCES[if seed % 6 == 5 { 2 } else { seed % 2 }];
        check_random(&solvers, &mut random, shape, 1 + seed % 3, distance, limits[seed % 6 % 5]);
    }
}

fn every_layout(backend: Backend) {
    let (solvers, all) = ([usual_solver(backend)], samples::<f64>(&mut Random::new(3), (90, 90), 0));
    let repeated = all.slice(s![..70, ..1]);
    let views = [
        all.slice(s![..;-1, 3..5]),
        all.slice(s![..;2, ..;-45]),
        all.slice(s![..2, ..]).reversed_axes(),
        repeated.broadcast((70, 2)).unwrap(),
    ];
    for (x, y) in views.iter().zip(views.iter().rev()) {
        check(&solvers, x.view(), y.view(), DISTANCES[0], Limit::None);
    }
    let (column, row) = (all.slice(s![.., 7..8]), all.slice(s![5..6, ..]).reversed_axes());
    let one_axis = solvers[0].solve(&Dtw::new(all.column(7), all.row(5).to_slice().unwrap())).unwrap();
    assert_eq!(one_axis.value, oracle(column, row, DISTANCES[0], Limit::None).value);
}

/// Most strips start and end in the middle of the grid, and the wider windows have room for several threads.
fn a_window_far_longer_than_it_is_wide(backend: Backend) {
    let (peer, mut random) = (peer_of(backend), Random::new(4));
    let solvers = [(7, 1 << 30), (2, 20_000)].map(|(threads, bytes)| {
        Subject::new(backend, &format!(", {bytes} bytes"), Options::default().threads(threads).memory(bytes))
    });
    for (rows, columns, radius) in [(9000, 9000, 0), (9001, 9130, 40), (5000, 4700, 3), (3500, 4100, 800)] {
        let [x, y] = [rows, columns].map(|length| samples::<f32>(&mut random, (length, 1), 0));
        let problem = Dtw::new(x.view(), y.view()).window(radius).with_path();
        let expected = peer.solve(&problem).unwrap();
        let costs = expected.path.iter().flatten().map(|&(i, j)| x[[i, 0]] - y[[j, 0]]);
        assert_eq!(costs.fold(0.0, |sum, difference| sum + difference * difference), expected.value);
        let overhang = radius * (radius + 1);
        let cells = rows.min(columns) * (rows.abs_diff(columns) + 2 * radius + 1) - overhang;
        for solver in &solvers {
            assert!(solver.solve(&problem).unwrap() == expected, "{solver}, radius {radius}");
            assert_eq!(solver.take_stats().cells, cells as u64, "{solver}");
        }
    }
}

fn known_distances(backend: Backend) {
    let dtw = |x: &'static [f64], y: &'static [f64]| Dtw::new(x, y);
    for solver in solvers(backend) {
        let value = |problem: Dtw<f64>| solver.solve(&problem).unwrap().value;
        // The band holds the last cell, however unequal the lengths.
        assert_eq!(value(dtw(&[0.0, 3.0, 1.0, 4.0, 1.0, 5.0, 2.0], &[0.0, 4.0, 2.0]).window(0)), 16.0);
        let shifted = dtw(&[0.0, 0.0, 3.0, 0.0], &[0.0, 3.0, 0.0, 0.0]);
        assert_eq!([0, 1].map(|radius| value(shifted.clone().window(radius))), [18.0, 0.0]);
        // The query stays the query when it is the longer.
        assert_eq!(value(dtw(&[1.0, 5.0, 5.0, 2.0], &[5.0, 2.0]).subsequence()), 16.0);
        assert_eq!(value(dtw(&[1.0, 5.0], &[4.0]).cost(wavetile::Cost::Euclidean)), 4.0);

        let found =
            solver.solve(&dtw(&[1.0, 2.0], &[9.0, 1.0, 1.0, 2.0, 2.0, 1.0, 2.0]).subsequence()).unwrap();
        assert_eq!((found.value, found.start, found.end, found.path), (0.0, Some(2), Some(3), None));
    }
}

fn there_is_no_length_limit(backend: Backend) {
    let solver = usual_solver(backend);
    for length in [1023, 1024, 1025, 2049, 4097] {
        let (zeros, ones) = (Array1::<f64>::zeros(length), Array1::ones(length));
        assert_eq!(solver.solve(&Dtw::new(zeros.view(), ones.view())).unwrap().value, length as f64);
    }
    // A table would take 90 GB. Plain loops and an emulated card would take minutes without the window.
    let (zeros, ones) = (Array1::<f32>::zeros(150_000), Array1::ones(150_001));
    let problem = Dtw::new(zeros.view(), ones.view());
    if backend == Backend::Cpu || backend == Backend::Gpu && scale() > 1 {
        assert_eq!(solver.solve(&problem).unwrap().value, 150_001.0);
        assert_eq!(solver.solve(&Frechet::new(zeros.view(), ones.view())).unwrap().value, 1.0);
    } else {
        assert_eq!(solver.solve(&problem.window(2)).unwrap().value, 150_001.0);
    }
}

fn bad_series_are_named(backend: Backend) {
    let solver = Solver::new(backend).unwrap();
    let errors = |x: &Array2<f64>, y: &Array2<f64>| {
        let (x, y) = (x.view(), y.view());
        [solver.solve(&Dtw::new(x, y)), solver.solve(&Frechet::new(x, y))]
            .map(|outcome| outcome.unwrap_err().to_string())
    };
    let assert_refused = |x, y, message: &str| {
        errors(&x, &y).iter().for_each(|error| assert!(error.contains(message), "{error}"));
    };
    let good = || Array2::ones((3, 2));
    for (cell, value) in
        [((1, 0), f64::NAN), ((2, 1), f64::NAN), ((0, 1), f64::INFINITY), ((2, 0), f64::NEG_INFINITY)]
    {
        let mut bad = Array2::ones((3, 2).f());
        bad[cell] = value;
        let place = format!("series holds {value} at row {}, column {}", cell.0, cell.1);
        assert_refused(bad.clone(), good(), &format!("the first {place}"));
        assert_refused(good(), bad, &format!("the second {place}"));
    }
    assert_refused(Array2::ones((0, 2)), good(), "the first series is empty");
    assert_refused(good(), Array2::ones((3, 0)), "the second series is empty");
    assert_refused(good(), Array2::ones((2, 3)), "the first is 3 x 2 and the second 2 x 3");
    assert_refused(array![[1e200]], array![[0.0]], "overflows f64");
    assert_refused(array![[1e-200], [1.0]], array![[0.0], [1.0]], "underflows f64");
    let (tail, stretched) = (array![1e-200, 2e-200, 1.0], array![1e-200, 1e-200, 2e-200, 1.0]);
    assert_eq!(solver.solve(&Dtw::new(tail.view(), stretched.view())).unwrap().value, 0.0);

    let both = solver.solve(&Dtw::new(good().view(), good().view()).window(1).subsequence());
    assert!(matches!(both, Err(Error::Invalid { reason: text, .. }) if text.contains("choose one")));
}
