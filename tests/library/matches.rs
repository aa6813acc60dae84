//! The best stretches of a long series, against a search that solves each free part of it afresh.

use ndarray::{Array2, ArrayView2, s};
use wavetile::{Backend, Cost, Dtw, Options, Steps};

use crate::steps::whole_numbers;
use crate::support::path_oracle::{self, Limit};
use crate::support::random::Random;
use crate::support::solvers::{Subject, on_every_backend, seeds, usual_solver};
use crate::support::warp_oracle;

on_every_backend!(
    short_series_run_out_of_columns,
    long_series,
    a_match_may_span_many_stretches,
    other_patterns
);

type Found = (f64, Vec<(usize, usize)>);

fn greedy(costs: ArrayView2<f64>, count: usize) -> Vec<Found> {
    let best_in = |start: usize, end: usize| {
        let answer = (start < end)
            .then(|| path_oracle::solve(costs.slice(s![.., start..end]), Limit::Subsequence, |a, b| a + b))?;
        Some((answer.value, Vec::from_iter(answer.path?.iter().map(|&(i, j)| (i, j + start))), start, end))
    };
    let (mut free, mut found) = (Vec::from_iter(best_in(0, costs.ncols())), Vec::new());
    while found.len() < count && !free.is_empty() {
        free.sort_by(|a, b| (b.0, b.2).partial_cmp(&(a.0, a.2)).unwrap());
        let (value, path, start, end) = free.pop().unwrap();
        free.extend(best_in(start, path[0].1).into_iter().chain(best_in(path[path.len() - 1].1 + 1, end)));
        found.push((value, path));
    }
    found
}

fn check(solver: &Subject, x: &Array2<f64>, y: &Array2<f64>, count: usize) {
    let expected = greedy(warp_oracle::costs(x.view(), y.view(), Cost::Squared).view(), count);
    let dtw = Dtw::new(x.view(), y.view()).subsequence().with_path();
    for problem in [dtw.clone().top(count), dtw.clone().top(count).with_table()] {
        let found = solver.solve(&problem).unwrap();
        let matches = Vec::from_iter(found.matches.into_iter().map(|one| (one.value, one.path.unwrap())));
        assert!(matches == expected, "{solver}, {:?} in {:?}", x.dim(), y.dim());
        assert_eq!((found.value, found.path.unwrap()), expected[0]);
    }
    let alone = solver.solve(&dtw).unwrap();
    assert_eq!(((alone.value, alone.path.unwrap()), alone.matches), (expected[0].clone(), Vec::new()));
}

fn short_series_run_out_of_columns(backend: Backend) {
    let solver = usual_solver(backend);
    for (seed, mut random) in seeds(20) {
        let [x, y] = [8, 60]
            .map(|longest| 1 + random.below(longest))
            .map(|length| whole_numbers(&mut random, (length, 1 + seed % 2)));
        check(&solver, &x, &y, [1, 3, 100][seed % 3]);
    }
}

fn long_series(backend: Backend) {
    let solvers =
        [usual_solver(backend), Subject::new(backend, ", 200 kB", Options::default().memory(200_000))];
    for (seed, mut random) in seeds(4) {
        let channels = 1 + seed / 2 % 2;
        let x = whole_numbers(&mut random, ([13, 37][seed % 2], channels));
        let mut y = whole_numbers(&mut random, (20_001 + seed, channels));
        // Copies that end before a cut between stretches, lie across one, and begin at one.
        for start in [4096 - x.nrows(), 8190, 12_288] {
            y.slice_mut(s![start..start + x.nrows(), ..]).assign(&x);
        }
        check(&solvers[seed % 2], &x, &y, 12);
    }
}

/// Along a flat part no path forgets where it started, so every guess at a border there is wrong.
fn a_match_may_span_many_stretches(backend: Backend) {
    let x = Array2::from_shape_vec((3, 1), vec![50.0, 0.0, -50.0]).unwrap();
    let mut y = whole_numbers(&mut Random::new(1), (30_000, 1));
    y.slice_mut(s![1000..27_000, ..]).fill(0.0);
    (y[[999, 0]], y[[27_000, 0]]) = (50.0, -50.0);
    let solver = usual_solver(backend);
    check(&solver, &x, &y, 3);
    let best = solver.solve(&Dtw::new(x.view(), y.view()).subsequence()).unwrap();
    assert_eq!((best.value, best.start, best.end), (0.0, Some(999), Some(27_000)));
}

fn other_patterns(backend: Backend) {
    let (solver, mut random) = (usual_solver(backend), Random::new(2));
    let [x, y] = [11, 17_000].map(|length| whole_numbers(&mut random, (length, 1)));
    for steps in [Steps::Asymmetric, Steps::SymmetricP1] {
        let mut costs = warp_oracle::costs(x.view(), y.view(), Cost::Squared);
        let problem = Dtw::new(x.view(), y.view()).steps(steps).subsequence().with_path().top(5);
        let matches = solver.solve(&problem).unwrap().matches;
        assert_eq!(matches.len(), 5);
        for one in matches {
            let table = warp_oracle::table(costs.view(), steps, Limit::Subsequence);
            assert_eq!(
                one.value,
                table.row(10).fold(f64::INFINITY, |least, &cell| least.min(cell)),
                "{steps}"
            );
            assert_eq!(
                one.value,
                warp_oracle::cost_of_path(costs.view(), steps, &one.path.unwrap()),
                "{steps}"
            );
            costs.slice_mut(s![.., one.start..=one.end]).fill(f64::INFINITY);
        }
    }
}
