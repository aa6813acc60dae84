//! Cheapest paths against the oracle: value, table and path, bit for bit.

use std::io;

use ndarray::{Array2, ArrayView2, Axis, ShapeBuilder, array, s};
use wavetile::{Backend, CheapestPath, Error, Problem, Route, Solver};

use crate::series::any_limit;
use crate::support::path_oracle::{self, Answer, Cost, Limit};
use crate::support::random::Random;
use crate::support::solvers::{
    Subject, any_shape, edge_shapes, on_every_backend, seeds, solvers, solvers_on_budgets, usual_solver,
};

on_every_backend!(
    every_edge,
    every_kind_of_cost,
    every_layout,
    every_budget,
    windows_and_subsequences,
    known_routes,
    a_wall_leaves_no_path,
    sums_round_in_the_given_precision,
    bad_costs_are_named,
    a_sum_that_overflows_is_not_taken_for_no_path,
    a_failing_receiver_ends_the_solve,
);

const INF: f64 = f64::INFINITY;

/// Rough ground, negative costs, many ties, both zeros, walls, a wide range of sizes, and subnormals in f32.
const KINDS: [fn(&mut Random) -> f64; 7] = [
    |random| random.unit(),
    |random| random.unit() - 0.6,
    |random| random.between(0, 2).into(),
    |random| random.pick(&[-0.0, -0.0, -0.0, 0.0, 1.0]),
    |random| if random.chance(0.15) { INF } else { random.between(-1, 3).into() },
    |random| (random.unit() - 0.3) * f64::from(1 << random.below(30)),
    |random| random.unit() * 1e-42,
];

fn costs<T: Cost>(random: &mut Random, shape: (usize, usize), kind: usize) -> Array2<T> {
    Array2::from_shape_simple_fn(shape, || T::nearest(KINDS[kind % KINDS.len()](random)))
}

pub fn check<T: Cost>(solvers: &[Subject], cost: ArrayView2<T>) {
    check_within(solvers, cost, Limit::None);
}

pub fn check_within<T: Cost>(solvers: &[Subject], cost: ArrayView2<T>, limit: Limit) {
    let problem = match limit {
        Limit::None => CheapestPath::new(cost),
        Limit::Window(radius) => CheapestPath::new(cost).window(radius),
        Limit::Subsequence => CheapestPath::new(cost).subsequence(),
    };
    let (expected, case) =
        (path_oracle::solve(cost, limit, T::add), format!("{limit:?}, strides {:?}", cost.strides()));
    check_routes(solvers, &problem, [CheapestPath::with_table, CheapestPath::with_path], &expected, &case);
}

/// Asserts that each way to ask every solver gives the oracle's answer, and nothing that was not asked for.
pub fn check_routes<T: Cost, P: Problem<Cell = T, Solution = Route<T>> + Clone>(
    solvers: &[Subject],
    problem: &P,
    [with_table, with_path]: [fn(P) -> P; 2],
    Answer { table, value, path }: &Answer<T>,
    case: &str,
) {
    let traced = with_path(problem.clone());
    let ends = path.as_ref().map(|cells| (cells[0].1, cells[cells.len() - 1].1)).unzip();
    for solver in solvers {
        let place = format!("{solver}, {} {:?}, {case}", std::any::type_name::<T>(), table.dim());
        let mut bands = Array2::from_elem((0, table.ncols()), T::nearest(0.0));
        let mut receive = |band: ArrayView2<T>| bands.append(Axis(0), band).map_err(io::Error::other);
        let routes = [
            ("value", solver.solve(problem), false, false),
            ("path", solver.solve(&traced), false, true),
            ("table and path", solver.solve(&with_table(traced.clone())), true, true),
            ("bands and path", solver.solve_in_bands(&traced, &mut receive), false, true),
        ];
        for (request, route, has_table, has_path) in routes {
            let place = format!("{request} on {place}");
            let route = route.unwrap_or_else(|error| panic!("{place}: {error}"));
            assert_eq!(route.table.is_some(), has_table, "{place}");
            route.table.inspect(|found| assert_same_bits(found, table, &place));
            assert_eq!(route.value.exact_bits(), value.exact_bits(), "{place}: {:?}", route.value);
            assert_eq!(route.path.as_ref(), path.as_ref().filter(|_| has_path), "{place}");
            assert_eq!((route.start, route.end), ends, "{place}");
        }
        assert_same_bits(&bands, table, &format!("bands on {place}"));
    }
}

pub fn assert_same_bits<T: Cost>(found: &Array2<T>, expected: &Array2<T>, place: &str) {
    assert_eq!(found.dim(), expected.dim(), "{place}");
    if let Some(index) = found.iter().zip(expected).position(|(a, b)| a.exact_bits() != b.exact_bits()) {
        let cell = (index / found.ncols(), index % found.ncols());
        panic!("{place}: cell {cell:?} is {:?}, not {:?}", found[cell], expected[cell]);
    }
}

pub fn check_both_precisions(solvers: &[Subject], random: &mut Random, shape: (usize, usize), kind: usize) {
    check(solvers, costs::<f32>(random, shape, kind).view());
    check(solvers, costs::<f64>(random, shape, kind).view());
}

fn every_edge(backend: Backend) {
    let (solvers, mut random) = (solvers(backend), Random::new(1));
    for shape in edge_shapes(&mut random).into_iter().filter(|&(rows, columns)| rows * columns > 0) {
        let kind = random.below(3);
        check_both_precisions(&solvers, &mut random, shape, kind);
    }
}

fn every_kind_of_cost(backend: Backend) {
    let solvers = solvers(backend);
    for (kind, mut random) in seeds(5 * KINDS.len()) {
        let shape = any_shape(&mut random, 300);
        check_both_precisions(&solvers, &mut random, shape, kind);
    }
}

fn every_layout(backend: Backend) {
    fn check_views<T: Cost>(solvers: &[Subject], cost: &Array2<T>) {
        let (first_row, first_column) = (cost.slice(s![..1, ..]), cost.slice(s![.., ..1]));
        let views = [
            cost.t(),
            cost.slice(s![1.., 1..]),
            cost.slice(s![..;2, ..;3]),
            cost.slice(s![..;-1, ..]),
            cost.slice(s![.., ..;-1]),
            first_row.broadcast(cost.dim()).unwrap(),
            first_column.broadcast(cost.dim()).unwrap(),
            first_column,
        ];
        views.into_iter().for_each(|view| check(solvers, view));
    }
    let solvers = solvers(backend);
    for (kind, mut random) in seeds(2) {
        let shape = (70 + random.below(100), 70 + random.below(100));
        check_views(&solvers, &costs::<f32>(&mut random, shape, kind));
        check_views(&solvers, &costs::<f64>(&mut random, shape, kind));
    }
}

fn every_budget(backend: Backend) {
    let solvers = solvers_on_budgets(backend);
    for (kind, mut random) in seeds(KINDS.len()) {
        let shape = any_shape(&mut random, 500);
        check_both_precisions(&solvers, &mut random, shape, kind);
    }
    check(&solvers, costs::<f64>(&mut Random::new(1), (330, 410), 2).t());
}

fn windows_and_subsequences(backend: Backend) {
    let (solvers, on_budgets) = (solvers(backend), solvers_on_budgets(backend));
    for (kind, mut random) in seeds(5 * KINDS.len()) {
        let (shape, limit) = (any_shape(&mut random, 300), any_limit(&mut random));
        check_within(&solvers, costs::<f32>(&mut random, shape, kind).view(), limit);
        check_within(&solvers, costs::<f64>(&mut random, shape, kind).t(), limit);
    }
    // The costs are negative too, which must not add up along a subsequence's first row.
    let cost = costs::<f64>(&mut Random::new(1), (270, 330), 1);
    for limit in [Limit::Window(0), Limit::Window(40), Limit::Subsequence] {
        check_within(&on_budgets, cost.view(), limit);
    }
    check_within(&solvers[..1], costs::<f32>(&mut Random::new(1), (1300, 1200), 0).view(), Limit::Window(9));
}

fn known_routes(backend: Backend) {
    let column_major = Array2::from_shape_vec((2, 3).f(), vec![1.0, 2.0, 9.0, 3.0, 9.0, 4.0]).unwrap();
    let known = [
        (column_major, 8.0, vec![(0, 0), (1, 1), (1, 2)]),
        // Ties prefer the diagonal, then west, then north.
        (Array2::zeros((2, 3)), 0.0, vec![(0, 0), (0, 1), (1, 2)]),
        (array![[0.0, -1.0], [-1.0, 0.0]], -1.0, vec![(0, 0), (1, 0), (1, 1)]),
        (array![[1.0, INF], [INF, 2.0]], 3.0, vec![(0, 0), (1, 1)]),
    ];
    let solvers = solvers(backend);
    for (cost, value, path) in known {
        let route = solvers[0].solve(&CheapestPath::new(cost.view()).with_path()).unwrap();
        assert_eq!((route.value, route.path), (value, Some(path)));
        check(&solvers, cost.view());
    }
}

fn a_wall_leaves_no_path(backend: Backend) {
    let solvers = solvers(backend);
    for wall in [s![..1, ..1], s![-1.., -1..], s![70..71, ..], s![.., 33..34]] {
        let mut cost = Random::new(2).costs((90, 70));
        cost.slice_mut(wall).fill(INF);
        let route = solvers[0].solve(&CheapestPath::new(cost.view()).with_path()).unwrap();
        assert_eq!((route.value, route.path), (INF, None));
        check(&solvers, cost.view());
    }
}

fn sums_round_in_the_given_precision(backend: Backend) {
    let single = array![[16_777_216_f32, 1.0, 1.0]];
    let double = single.mapv(f64::from);
    for solver in solvers(backend) {
        assert_eq!(solver.solve(&CheapestPath::new(single.view())).unwrap().value, 16_777_216.0);
        assert_eq!(solver.solve(&CheapestPath::new(double.view())).unwrap().value, 16_777_218.0);
    }
}

fn bad_costs_are_named(backend: Backend) {
    let solver = Solver::new(backend).unwrap();
    for (shape, cell) in
        [((1, 3), (0, 1)), ((1, 3), (0, 2)), ((300, 200), (299, 199)), ((300, 200), (131, 7))]
    {
        for (bad, column_major) in [(f64::NAN, false), (f64::NAN, true), (-INF, false), (f64::MIN, false)] {
            let mut cost = Array2::ones(shape.set_f(column_major));
            cost[cell] = bad;
            let problem = CheapestPath::new(cost.view());
            let mut receive = |_: ArrayView2<f64>| panic!("rows were given out before the refusal");
            for error in [solver.solve(&problem).err(), solver.solve_in_bands(&problem, &mut receive).err()] {
                assert!(
                    matches!(error, Some(Error::Value { row, column, .. }) if (row, column) == cell),
                    "{error:?}"
                );
            }
        }
    }
    let mut large = Array2::ones((700, 800));
    (large[(5, 799)], large[(650, 3)]) = (f32::NAN, f32::NAN);
    for (view, cell) in [(large.view(), (5, 799)), (large.slice(ndarray::s![.., ..799]), (650, 3))] {
        let error = solver.solve(&CheapestPath::new(view)).unwrap_err();
        assert!(matches!(error, Error::Value { row, column, .. } if (row, column) == cell), "{error}");
    }
    for shape in [(0, 0), (0, 3), (3, 0)] {
        let error = solver.solve(&CheapestPath::new(Array2::<f32>::zeros(shape).view())).err();
        assert!(
            matches!(&error, Some(Error::Invalid { reason: text, .. }) if text.contains("empty")),
            "{error:?}"
        );
    }
}

fn a_sum_that_overflows_is_not_taken_for_no_path(backend: Backend) {
    let solve = |cost: Array2<f32>| usual_solver(backend).solve(&CheapestPath::new(cost.view()));
    let error = solve(array![[3e38, 3e38]]).unwrap_err().to_string();
    assert!(error.contains("overflows f32: use f64"), "{error}");
    assert_eq!(solve(array![[3e38, f32::INFINITY, 3e38]]).unwrap().value, f32::INFINITY);
    assert_eq!(solve(array![[1.0, f32::MAX], [f32::MAX, 2.0]]).unwrap().value, 3.0);
}

fn a_failing_receiver_ends_the_solve(backend: Backend) {
    let cost = Array2::<f64>::ones((300, 100));
    let problem = CheapestPath::new(cost.view());
    for solver in solvers_on_budgets(backend) {
        let mut calls = 0;
        let outcome = solver.solve_in_bands(&problem, |_: ArrayView2<f64>| {
            calls += 1;
            Err(io::ErrorKind::StorageFull.into())
        });
        assert!(
            matches!(outcome, Err(Error::Output { source: error, .. }) if error.kind() == io::ErrorKind::StorageFull),
            "{solver}"
        );
        assert_eq!((calls, solver.solve(&problem).unwrap().value), (1, 300.0), "{solver}");
    }
}
