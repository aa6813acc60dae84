//! Sets of several channels and lengths, against each of their pairs solved alone.

use ndarray::{Array2, Array3, array, s};
use wavetile::{
    AllPairs, Backend, Cost, Dtw, Extreme, Formula, Frechet, Neighbours, Options, SeriesSet, Steps, Window,
};

use crate::steps::{samples_for, whole_numbers};
use crate::support::random::Random;
use crate::support::solvers::{Subject, on_every_backend, seeds, solvers, usual_solver};
use crate::support::warp_oracle::COSTS;

on_every_backend!(
    every_cost_and_window,
    abandoning_keeps_ties_in_order,
    step_patterns,
    typed_rules,
    long_pairs_share_a_launch,
    three_axes_with_padding,
    one_set_solves_each_pair_once,
    bad_sets_are_named,
);

fn set_of(series: &[Array2<f64>]) -> SeriesSet<'_, f64> {
    series.iter().map(|one| one.view()).collect()
}

fn ragged(
    random: &mut Random,
    count: usize,
    lengths: (usize, usize),
    make: impl Fn(&mut Random, usize) -> Array2<f64>,
) -> Vec<Array2<f64>> {
    let one = |_| {
        let length = lengths.0 + random.below(lengths.1 + 1 - lengths.0);
        make(random, length)
    };
    (0..count).map(one).collect()
}

/// `table` is the expected one. With `is_one_set`, its diagonal is no neighbour.
fn check(
    solver: &Subject,
    problem: AllPairs<f64>,
    table: &Array2<f64>,
    (is_one_set, sign): (bool, f64),
    top: usize,
) {
    let ranked = |(i, row): (usize, ndarray::ArrayView1<f64>)| {
        let mut others =
            Vec::from_iter(row.iter().copied().enumerate().filter(|&(j, _)| !is_one_set || j != i));
        others.sort_by(|a, b| (sign * a.1).partial_cmp(&(sign * b.1)).unwrap());
        Vec::from_iter(others.into_iter().take(top))
    };
    let expected = Vec::from_iter(table.outer_iter().enumerate().map(ranked));
    for problem in [problem.clone().top(top), problem.top(top).with_table()] {
        let Neighbours { nearest, top, table: found, .. } = solver.solve(&problem).unwrap();
        assert!(found.is_none_or(|found| found == table), "{solver}, {:?}", table.dim());
        let lists = Vec::from_iter(
            top.iter().map(|list| Vec::from_iter(list.iter().map(|one| (one.row, one.value)))),
        );
        assert_eq!(lists, expected, "{solver}, {:?}", table.dim());
        assert!(nearest.iter().eq(top.iter().map(|list| &list[0])));
    }
}

fn table_of(
    x: &[Array2<f64>],
    y: &[Array2<f64>],
    alone: impl Fn(&Array2<f64>, &Array2<f64>) -> f64,
) -> Array2<f64> {
    Array2::from_shape_fn((x.len(), y.len()), |(i, j)| alone(&x[i], &y[j]))
}

fn every_cost_and_window(backend: Backend) {
    let (reference, solvers) = (usual_solver(Backend::Reference), solvers(backend));
    for (seed, mut random) in seeds(30) {
        let (cost, channels, is_frechet) = (COSTS[seed % 5], random.pick(&[1, 1, 2, 3, 6]), seed % 3 == 2);
        let lengths = random.pick(&[(7, 8), (1, 40), (33, 33), (60, 70)]);
        let [x, y] = [1 + random.below(9), 2 + random.below(44)].map(|count| {
            ragged(&mut random, count, lengths, |random, length| {
                samples_for(cost, random, (length, channels))
            })
        });
        let window =
            random.pick(&[Window::Radius(0), Window::Radius(3), Window::Percent(20.0), Window::Radius(99)]);
        let alone = |x: &Array2<f64>, y: &Array2<f64>| match is_frechet {
            true => reference.solve(&Frechet::new(x.view(), y.view()).cost(cost)).unwrap().value,
            false => reference.solve(&Dtw::new(x.view(), y.view()).cost(cost).window(window)).unwrap().value,
        };
        let (solver, top) = (&solvers[seed % solvers.len()], random.pick(&[1, 2, 50]));
        let (x, y) = if seed % 4 == 3 { (y, x) } else { (x, y) };
        let (across, within) = match is_frechet {
            true => (
                AllPairs::frechet(set_of(&x), set_of(&y)).cost(cost),
                AllPairs::frechet_within(set_of(&y)).cost(cost),
            ),
            false => (
                AllPairs::dtw(set_of(&x), set_of(&y), cost).window(window),
                AllPairs::dtw_within(set_of(&y), cost).window(window),
            ),
        };
        check(solver, across, &table_of(&x, &y, alone), (false, 1.0), top);
        if y.len() > 1 {
            let mut table = table_of(&y, &y, alone);
            table.diag_mut().fill(0.0);
            check(solver, within, &table, (true, 1.0), top);
        }
    }
}

/// A few shapes, each many times over and at several lengths, so that most pairs are far and many are equally near.
fn abandoning_keeps_ties_in_order(backend: Backend) {
    let (reference, mut random) = (usual_solver(Backend::Reference), Random::new(3));
    let shapes = [(); 6].map(|()| whole_numbers(&mut random, (24, 2)));
    let set = ragged(&mut random, 90, (20, 24), |random, length| {
        shapes[random.below(6)].slice(s![..length, ..]).to_owned()
    });
    let warped = table_of(&set, &set, |x, y| reference.solve(&Dtw::new(x.view(), y.view())).unwrap().value);
    let leashed =
        table_of(&set, &set, |x, y| reference.solve(&Frechet::new(x.view(), y.view())).unwrap().value);
    for solver in [usual_solver(backend), Subject::new(backend, ", 5 kB", Options::default().memory(5000))] {
        check(&solver, AllPairs::dtw_within(set_of(&set), Cost::Squared), &warped, (true, 1.0), 4);
        check(&solver, AllPairs::frechet(set_of(&set), set_of(&set)), &leashed, (false, 1.0), 7);
    }
}

fn step_patterns(backend: Backend) {
    let (reference, solver, mut random) =
        (usual_solver(Backend::Reference), usual_solver(backend), Random::new(4));
    let set =
        ragged(&mut random, 37, (5, 25), |random, length| samples_for(Cost::Cosine, random, (length, 2)));
    for steps in [Steps::SymmetricP1, Steps::Asymmetric] {
        let table = table_of(&set, &set, |x, y| {
            reference.solve(&Dtw::new(x.view(), y.view()).steps(steps).window(2).z_normalize()).unwrap().value
        });
        assert!(table.iter().any(|value| value.is_infinite()));
        let problem = AllPairs::dtw_within(set_of(&set), Cost::Squared).steps(steps).window(2).z_normalize();
        check(&solver, problem, &table, (true, 1.0), 3);
    }
}

fn typed_rules(backend: Backend) {
    let (reference, solver, mut random) =
        (usual_solver(Backend::Reference), usual_solver(backend), Random::new(5));
    let [x, y] = [5, 35].map(|count| {
        ragged(&mut random, count, (1, 22), |random, length| whole_numbers(random, (length, 2)))
    });
    let edits =
        Formula::new("min(nw + sum(abs(x - y)) + abs(i - j), n + sum(abs(x - x[i-1])), w + g + y[j+1, 1]^2)")
            .border("if(i == j, 1, if(i < 0, w + abs(y[j, 0]), n + g))")
            .number("g", 2.0);
    let local = Formula::new("E = max(E.w, w - 1) - 1; max(0, nw + if(x[i, 0] == y[j, 0], 3, -1), E, n - 2)");
    let shared = Formula::new("L = if(x[i, 0] == y[j, 0], L.nw + 1, max(L.n, L.w)); 1 - L / (min(i, j) + 1)");
    for (formula, sign) in [(edits.window(2), 1.0), (local.best(Extreme::Max), -1.0), (shared, 1.0)] {
        let alone = |x: &Array2<f64>, y: &Array2<f64>| {
            reference.solve(&formula.clone().rows("x", x.view()).columns("y", y.view())).unwrap().value
        };
        let problem = AllPairs::formula(formula.clone(), ("x", set_of(&x)), ("y", set_of(&y)));
        check(&solver, problem, &table_of(&x, &y, alone), (false, sign), 2);
        let problem = AllPairs::formula_within(formula.clone(), ["x", "y"], set_of(&x));
        check(&solver, problem, &table_of(&x, &x, alone), (true, sign), 2);
    }
}

fn long_pairs_share_a_launch(backend: Backend) {
    let (reference, solver, mut random) =
        (usual_solver(Backend::Reference), usual_solver(backend), Random::new(6));
    let set = ragged(&mut random, 3, (700, 900), |random, length| whole_numbers(random, (length, 9)));
    let table = table_of(&set, &set, |x, y| {
        reference.solve(&Dtw::new(x.view(), y.view()).window(400)).unwrap().value
    });
    check(&solver, AllPairs::dtw_within(set_of(&set), Cost::Squared).window(400), &table, (true, 1.0), 1);
}

fn three_axes_with_padding(backend: Backend) {
    let (solver, mut random) = (usual_solver(backend), Random::new(7));
    let set = ragged(&mut random, 6, (1, 9), |random, length| whole_numbers(random, (length, 3)));
    let mut by_channel = Array3::from_elem((6, 3, 9), f64::NAN);
    for (mut padded, series) in by_channel.outer_iter_mut().zip(&set) {
        padded.slice_mut(s![.., ..series.nrows()]).assign(&series.t());
    }
    let of_stack = AllPairs::dtw_within(by_channel.view().permuted_axes([0, 2, 1]), Cost::Manhattan).padded();
    let of_list = AllPairs::dtw_within(set_of(&set), Cost::Manhattan);
    assert_eq!(solver.solve(&of_stack.with_table()).unwrap(), solver.solve(&of_list.with_table()).unwrap());
}

fn one_set_solves_each_pair_once(backend: Backend) {
    let (solver, set) = (usual_solver(backend), whole_numbers(&mut Random::new(8), (50, 10)));
    solver.solve(&AllPairs::dtw_within(set.view(), Cost::Squared).with_table()).unwrap();
    assert_eq!(solver.take_stats().cells, 50 * 49 / 2 * 100);
}

fn bad_sets_are_named(backend: Backend) {
    let (solver, two, three) = (usual_solver(backend), [array![[1.0, 2.0]]], [array![[1.0, 2.0, 3.0]]]);
    let (mixed, gap) =
        ([two[0].clone(), three[0].clone()], [two[0].clone(), array![[1.0, 2.0], [3.0, f64::NAN]]]);
    let rule = |text| AllPairs::formula(Formula::new(text), ("x", set_of(&two)), ("y", set_of(&three)));
    for (problem, message) in [
        (AllPairs::dtw(set_of(&two), set_of(&three), Cost::Squared), "the first has 2 and the second 3"),
        (AllPairs::frechet_within(set_of(&mixed)), "series 0 has 2 channels, and series 1 has 3"),
        (AllPairs::frechet_within(set_of(&gap)).padded(), "NaN in series 1, at time step 1 of channel 1"),
        (AllPairs::frechet_within(set_of(&two)), "not its own neighbour"),
        (AllPairs::frechet_within(set_of(&[])), "is empty"),
        (AllPairs::frechet(set_of(&two), set_of(&two)).top(0), "at least 1"),
        (AllPairs::frechet(set_of(&two), set_of(&two)).steps(Steps::Monotonic), "no step patterns"),
        (rule("sum(x - y)"), "`x` has 2, and `y` has 3"),
        (rule("n").cost(Cost::Cosine), "its own cost"),
        (rule("sqrt(x[i, 0] - y[j, 2])"), "row 0 of the second: the rule gives NaN at row 0, column 0"),
    ] {
        let error = solver.solve(&problem).unwrap_err().to_string();
        assert!(error.contains(message), "{error}");
    }
}
