//! Costs, step patterns, windows by percentage and z-normalising, against their definitions.

use approx::assert_relative_eq;
use ndarray::{Array2, Axis, array};
use wavetile::{Backend, CheapestPath, CheapestPaths, Cost, Dtw, Frechet, Route, Steps, Window};

use crate::formula::solvers_for_rules;
use crate::support::path_oracle::{self, Limit};
use crate::support::random::Random;
use crate::support::solvers::{any_shape, on_every_backend, seeds, solvers, usual_solver};
use crate::support::warp_oracle::{self, COSTS, STEPS};

on_every_backend!(
    every_cost,
    every_pattern,
    patterns_over_many_strips,
    only_an_obstacle_leaves_no_path,
    known_values,
    z_normalizing_forgets_scale_and_offset,
    bad_requests_are_refused,
);

/// Whole numbers, so that sums are exact in any order, and many paths tie.
pub fn whole_numbers(random: &mut Random, shape: (usize, usize)) -> Array2<f64> {
    Array2::from_shape_simple_fn(shape, || random.between(-3, 3).into())
}

/// Latitudes and longitudes, or else numbers of which some samples are all 0.
pub fn samples_for(cost: Cost, random: &mut Random, (length, channels): (usize, usize)) -> Array2<f64> {
    match cost {
        Cost::Haversine => {
            Array2::from_shape_fn((length, 2), |(_, k)| (random.unit() - 0.5) * [180.0, 720.0][k])
        }
        _ => Array2::from_shape_fn(
            (length, channels),
            |(i, _)| if i % 11 == 5 { 0.0 } else { random.unit() - 0.4 },
        ),
    }
}

fn every_cost(backend: Backend) {
    let (reference, solvers) = (usual_solver(Backend::Reference), solvers(backend));
    for (seed, mut random) in seeds(20) {
        let (cost, channels, shape) =
            (COSTS[seed % 5], random.pick(&[1, 2, 3, 4, 9, 33]), any_shape(&mut random, 300));
        let [x, y] = [shape.0, shape.1].map(|length| samples_for(cost, &mut random, (length, channels)));
        let (costs, radius) = (warp_oracle::costs(x.view(), y.view(), cost), random.pick(&[3, 40, 1000]));
        let dtw = Dtw::new(x.view(), y.view()).cost(cost).window(radius).with_path().with_table();
        let (short_x, short_y) = (x.mapv(|sample| sample as f32), y.mapv(|sample| sample as f32));
        let frechet = Frechet::new(short_x.view(), short_y.view()).cost(cost).with_path();
        let expected = (reference.solve(&dtw).unwrap(), reference.solve(&frechet).unwrap());

        let table = warp_oracle::table(costs.view(), Steps::Symmetric1, Limit::Window(radius));
        assert_relative_eq!(
            expected.0.table.as_ref().unwrap(),
            &table,
            epsilon = 1e-12,
            max_relative = 1e-11
        );
        let longest = path_oracle::solve(costs.view(), Limit::None, f64::max).value;
        assert_relative_eq!(f64::from(expected.1.value), longest, epsilon = 1e-6, max_relative = 1e-3);
        for solver in &solvers {
            let found = (solver.solve(&dtw).unwrap(), solver.solve(&frechet).unwrap());
            assert!(found == expected, "{solver}, {cost}, {channels} channels, {shape:?}");
        }
    }
}

fn assert_follows(route: &Route<f64>, costs: &Array2<f64>, (steps, limit): (Steps, Limit), case: &str) {
    let (table, (rows, columns)) = (warp_oracle::table(costs.view(), steps, limit), costs.dim());
    assert!(route.table.as_ref().is_none_or(|found| found == table), "{case}");
    let last_row = table.row(rows - 1);
    let value = if limit == Limit::Subsequence {
        last_row.fold(f64::INFINITY, |a, &b| a.min(b))
    } else {
        last_row[columns - 1]
    };
    assert_eq!((route.value, route.path.is_some()), (value, value.is_finite()), "{case}");
    let Some(path) = &route.path else { return };
    assert_eq!(warp_oracle::cost_of_path(costs.view(), steps, path), value, "{case}");
    assert!(path.iter().all(|&cell| limit.allows(costs.dim(), cell)), "{case}");
    let (start, end) = (route.start.unwrap(), route.end.unwrap());
    assert_eq!([path[0], path[path.len() - 1]], [(0, start), (rows - 1, end)], "{case}");
    assert!(limit == Limit::Subsequence || (start, end) == (0, columns - 1), "{case}");
    let counted = match steps {
        Steps::Symmetric1 => None,
        Steps::Symmetric2 | Steps::SymmetricP1 => Some(rows + end + 1 - start),
        _ => Some(rows),
    };
    assert_eq!(route.normalized, counted.map(|count| value / count as f64), "{case}");
}

fn every_pattern(backend: Backend) {
    let solvers = solvers_for_rules(backend, |options| options);
    for (seed, mut random) in seeds(80) {
        let (steps, solver, rows) =
            (STEPS[1 + seed % 4], &solvers[seed % solvers.len()], any_shape(&mut random, 200).0);
        let columns = 1 + random.below(if steps == Steps::Monotonic { rows + 2 } else { 2 * rows + 2 });
        let [x, y] = [rows, columns].map(|length| whole_numbers(&mut random, (length, 1 + seed % 3)));
        let radius = random.pick(&[0, 1, 7, 1000]);
        let case = format!("{solver}, {steps}, {rows} x {columns}, radius {radius}");
        let dtw = Dtw::new(x.view(), y.view()).steps(steps).with_path();
        let costs = warp_oracle::costs(x.view(), y.view(), Cost::Squared);
        let found = solver.solve(&dtw.clone().window(radius).with_table()).unwrap();
        assert_follows(&found, &costs, (steps, Limit::Window(radius)), &case);
        assert_follows(
            &solver.solve(&dtw.subsequence()).unwrap(),
            &costs,
            (steps, Limit::Subsequence),
            &case,
        );

        // Some are negative, and a few forbidden.
        let costs = costs.mapv(|cost| if cost == 25.0 { f64::INFINITY } else { cost - 3.0 });
        let path = CheapestPath::new(costs.view()).steps(steps).window(radius).with_path().with_table();
        let found = solver.solve(&path).unwrap();
        assert_follows(&found, &costs, (steps, Limit::Window(radius)), &case);
        let stack =
            CheapestPaths::new(costs.view().insert_axis(Axis(0))).steps(steps).window(radius).with_table();
        assert_eq!(solver.solve(&stack).unwrap().routes[0].value, found.value, "{case}");
    }
}

/// A small budget makes the traceback go through several levels of saved borders.
fn patterns_over_many_strips(backend: Backend) {
    let mut random = Random::new(7);
    let [x, y] = [1301, 1103].map(|length| whole_numbers(&mut random, (length, 2)));
    let costs = warp_oracle::costs(x.view(), y.view(), Cost::Manhattan);
    for (k, solver) in solvers_for_rules(backend, |options| options.memory(50_000)).iter().enumerate() {
        let (steps, radius) = (STEPS[1 + k % 4], [2000, 30, 300][k % 3]);
        let dtw = Dtw::new(x.view(), y.view()).cost(Cost::Manhattan).steps(steps).window(radius);
        let found = solver.solve(&dtw.with_path().with_table()).unwrap();
        assert_follows(&found, &costs, (steps, Limit::Window(radius)), &format!("{solver}, {steps}"));
    }
}

fn only_an_obstacle_leaves_no_path(backend: Backend) {
    let (solver, zeros) = (usual_solver(backend), [0.0; 6]);
    for (steps, (rows, columns)) in
        STEPS.into_iter().flat_map(|steps| ndarray::indices((6, 6)).into_iter().map(move |at| (steps, at)))
    {
        let dtw = Dtw::new(&zeros[..=rows], &zeros[..=columns]).steps(steps);
        for (problem, subsequence) in [(dtw.clone().window(0).with_table(), false), (dtw.subsequence(), true)]
        {
            let obstacle = steps.obstacle(rows + 1, columns + 1, subsequence);
            let value = if obstacle.is_some() { f64::INFINITY } else { 0.0 };
            assert_eq!(
                solver.solve(&problem).unwrap().value,
                value,
                "{steps}, {rows}, {columns}: {obstacle:?}"
            );
        }
    }
}

fn known_values(backend: Backend) {
    let solver = usual_solver(backend);
    let value = |x: Array2<f64>, y: Array2<f64>, cost| {
        solver.solve(&Dtw::new(x.view(), y.view()).cost(cost)).unwrap().value
    };
    assert_eq!(value(array![[0.0, 0.0]], array![[0.0, 0.0], [3.0, 4.0]], Cost::Cosine), 2.0);
    assert_eq!(value(array![[1e300, 0.0]], array![[-1e-300, 0.0]], Cost::Cosine), 2.0);
    let half_way_round = value(array![[90.0, 10.0]], array![[-90.0, 20.0]], Cost::Haversine);
    assert_relative_eq!(half_way_round, std::f64::consts::PI * 6371e3, max_relative = 1e-15);
    assert!(value(array![[12.0, 180.0]], array![[12.0, -180.0]], Cost::Haversine) < 1e-8);

    let (x, y) = (Vec::from_iter((0..100).map(f64::from)), Vec::from_iter((29..129).map(f64::from)));
    let within = |window: Window| solver.solve(&Dtw::new(&x, &y).window(window)).unwrap().value;
    assert_eq!(within("28.99%".parse().unwrap()), within(Window::Radius(28)));
    assert_eq!(within(Window::Percent(29.0)), within("29".parse().unwrap()));
    assert!(within(Window::Radius(29)) < within(Window::Radius(28)));
}

fn z_normalizing_forgets_scale_and_offset(backend: Backend) {
    let solver = usual_solver(backend);
    let x = array![[1.0, 0.1], [3.0, 0.1], [1.0, 0.1], [3.0, 0.1]];
    let y = array![[-1e200, 7.0], [-1e200, 7.0], [4e200, 7.0], [4e200, 7.0]];
    // Both first channels become -1 and 1, and the second ones 0.
    let found = solver.solve(&Dtw::new(x.view(), y.view()).z_normalize().window(0)).unwrap();
    assert_relative_eq!(found.value, 8.0, max_relative = 1e-14);
}

fn bad_requests_are_refused(backend: Backend) {
    let (solver, two, three) =
        (usual_solver(backend), array![[10.0, 20.0], [-91.0, 0.0]], array![[1.0, 2.0, 3.0]]);
    let (pair, first) = (Dtw::new(two.view(), two.view()), two.slice(ndarray::s![..1, ..]));
    for (problem, message) in [
        (
            Dtw::new(first, two.view()).cost(Cost::Haversine),
            "the second series has a latitude of -91 at time step 1",
        ),
        (Dtw::new(three.view(), three.view()).cost(Cost::Haversine), "takes 2 channels"),
        (Dtw::new(first, first).cost(Cost::Haversine).z_normalize(), "choose one"),
        (pair.clone().window(Window::Percent(101.0)), "from 0 to 100"),
        (pair.clone().top(2), "need a subsequence"),
        (pair.subsequence().top(0), "at least 1"),
    ] {
        let error = solver.solve(&problem).unwrap_err().to_string();
        assert!(error.contains(message), "{error}");
    }
    assert!(["-1", "1.5", "nan%", "%", "120%"].iter().all(|text| text.parse::<Window>().is_err()));
}
