//! Soft-DTW, CTC, and monotonic and forced alignment, against the forward-backward algorithm of the textbooks.

use approx::{assert_abs_diff_eq, assert_relative_eq};
use ndarray::{Array2, Array3, ArrayView2, Axis, array, s};
use wavetile::{Backend, Cost, Scored, Trellis, Window};

use crate::support::path_oracle::Limit;
use crate::support::random::Random;
use crate::support::solvers::{any_shape, on_every_backend, seeds, solvers, usual_solver};
use crate::support::trellis_oracle::{self, Answer};
use crate::support::warp_oracle;

on_every_backend!(
    soft_paths,
    soft_dtw_of_series,
    monotonic_alignments,
    ctc_and_forced_alignments,
    f32_stays_accurate_at_a_small_gamma,
    ties_are_broken_as_the_peers_do,
    a_bad_item_spoils_only_itself,
    bad_shapes_are_refused,
);

const INF: f64 = f64::INFINITY;

pub fn noise(random: &mut Random, shape: (usize, usize, usize)) -> Array3<f64> {
    Array3::from_shape_simple_fn(shape, || random.unit())
}

/// From `least` up, and for the first item the most.
pub fn any_lengths(random: &mut Random, count: usize, most: [usize; 2], least: usize) -> Array2<i64> {
    let length = |(item, axis): (usize, usize)| {
        if item == 0 { most[axis] } else { least + random.below(most[axis] + 1 - least) }
    };
    Array2::from_shape_fn((count, 2), length).mapv(|length| length as i64)
}

fn part(array: &Array3<f64>, item: usize, rows: i64) -> ArrayView2<'_, f64> {
    array.slice(s![item, ..rows as usize, ..])
}

/// Fills all but so many rows, and so many columns if those are given, with NaN.
fn pad(array: &mut Array3<f64>, lengths: &Array2<i64>, rows: usize, columns: Option<usize>) {
    for (mut item, lengths) in array.outer_iter_mut().zip(lengths.rows()) {
        item.slice_mut(s![lengths[rows] as usize.., ..]).fill(f64::NAN);
        columns
            .into_iter()
            .for_each(|columns| item.slice_mut(s![.., lengths[columns] as usize..]).fill(f64::NAN));
    }
}

fn check(solver: &wavetile::Solver, trellis: Trellis<f64>, expected: impl Fn(usize) -> Answer) {
    let Scored { values, table, .. } = solver.solve(&trellis.clone().with_table()).unwrap();
    assert_eq!(solver.solve(&trellis).unwrap().values, values);
    for (item, mut gradient) in table.unwrap().outer_iter_mut().enumerate() {
        let Answer { value, gradient: expected } = expected(item);
        assert_relative_eq!(values[item], value, epsilon = 1e-11, max_relative = 1e-12);
        let mut own = gradient.slice_mut(s![..expected.nrows(), ..expected.ncols()]);
        assert_abs_diff_eq!(own.to_owned(), expected, epsilon = 1e-9);
        own.fill(0.0);
        assert!(gradient.iter().all(|&cell| cell == 0.0), "item {item} has a gradient in its padding");
    }
}

fn soft_paths(backend: Backend) {
    let solvers = solvers(backend);
    for (seed, mut random) in seeds(24) {
        let (rows, columns) = [(64, 32), (65, 33), (129, 1), (1, 97), (200, 300)]
            .get(seed)
            .copied()
            .unwrap_or(any_shape(&mut random, 200));
        let mut costs =
            noise(&mut random, (3, rows, columns)).mapv(|cost| if cost > 0.97 { INF } else { cost - 0.2 });
        let (lengths, gamma) =
            (any_lengths(&mut random, 3, [rows, columns], 1), random.pick(&[0.01, 1.0, 5.0]));
        let radius = random.pick(&[0, 2, 40, 1000]);
        let expected = |costs: &Array3<f64>, item: usize, [rows, columns]: [i64; 2], limit| {
            trellis_oracle::soft_path(
                costs.slice(s![item, ..rows as usize, ..columns as usize]),
                gamma,
                limit,
            )
        };
        let (solver, whole) = (&solvers[seed % solvers.len()], [rows as i64, columns as i64]);
        let turned = costs.view().permuted_axes([0, 2, 1]).as_standard_layout().into_owned();
        check(solver, Trellis::soft_path(turned.view().permuted_axes([0, 2, 1]), gamma), |item| {
            expected(&costs, item, whole, Limit::None)
        });
        pad(&mut costs, &lengths, 0, Some(1));
        let ragged = Trellis::soft_path(costs.view(), gamma).lengths(lengths.view()).window(radius);
        check(solver, ragged, |item| {
            expected(&costs, item, [lengths[[item, 0]], lengths[[item, 1]]], Limit::Window(radius))
        });
    }
}

fn soft_dtw_of_series(backend: Backend) {
    let solvers = solvers(backend);
    for (seed, mut random) in seeds(9) {
        let ((rows, columns), channels) = (any_shape(&mut random, 200), random.pick(&[1, 3, 6]));
        let [mut x, mut y] = [rows, columns].map(|length| noise(&mut random, (2, length, channels)));
        let lengths = any_lengths(&mut random, 2, [rows, columns], 1);
        pad(&mut x, &lengths, 0, None);
        pad(&mut y, &lengths, 1, None);
        let trellis =
            Trellis::soft_dtw(x.view(), y.view(), 0.1).lengths(lengths.view()).window(Window::Percent(25.0));
        check(&solvers[seed % solvers.len()], trellis, |item| {
            let costs = warp_oracle::costs(
                part(&x, item, lengths[[item, 0]]),
                part(&y, item, lengths[[item, 1]]),
                Cost::Squared,
            );
            trellis_oracle::soft_path(costs.view(), 0.1, Limit::Window(costs.nrows().max(costs.ncols()) / 4))
        });
    }
}

fn monotonic_alignments(backend: Backend) {
    let solvers = solvers(backend);
    for (seed, mut random) in seeds(12) {
        let rows = 1 + random.below(260);
        let columns = 1 + random.below(rows);
        let (mut scores, lengths) =
            (noise(&mut random, (4, rows, columns)) - 0.5, any_lengths(&mut random, 4, [rows, columns], 1));
        pad(&mut scores, &lengths, 0, Some(1));
        check(
            &solvers[seed % solvers.len()],
            Trellis::monotonic(scores.view()).lengths(lengths.view()),
            |item| {
                trellis_oracle::monotonic(
                    part(&scores, item, lengths[[item, 0]]).slice(s![.., ..lengths[[item, 1]] as usize]),
                )
            },
        );
    }
}

fn ctc_and_forced_alignments(backend: Backend) {
    let solvers = solvers(backend);
    for (seed, mut random) in seeds(16) {
        let (tokens, classes) = ([0, 1, 31, 32, 63, 64, 130, 7][seed % 8], random.pick(&[2, 3, 30]));
        let (frames, blank) = (2 * tokens + random.below(70), random.below(classes));
        let mut log_probs = noise(&mut random, (4, frames, classes))
            .mapv(|chance| if chance < 0.002 { -INF } else { chance.ln() });
        let lengths = any_lengths(&mut random, 4, [frames, tokens], 0);
        pad(&mut log_probs, &lengths, 0, None);
        let label = |(item, k): (usize, usize)| match k < lengths[[item, 1]] as usize {
            true => ((blank + 1 + random.below(classes - 1)) % classes) as i64,
            false => i64::MIN,
        };
        let targets = Array2::from_shape_fn((4, tokens), label);
        for (make, is_soft) in [(Trellis::ctc as fn(_, _, _) -> _, true), (Trellis::forced, false)] {
            check(
                &solvers[seed % solvers.len()],
                make(log_probs.view(), targets.view(), blank).lengths(lengths.view()),
                |item| {
                    let labels = Vec::from_iter(
                        targets
                            .row(item)
                            .iter()
                            .take(lengths[[item, 1]] as usize)
                            .map(|&label| label as usize),
                    );
                    trellis_oracle::ctc(part(&log_probs, item, lengths[[item, 0]]), &labels, blank, is_soft)
                },
            );
        }
    }
}

/// Sums reach 20,000, where floats are twice gamma apart.
fn f32_stays_accurate_at_a_small_gamma(backend: Backend) {
    let costs = noise(&mut Random::new(1), (1, 200, 150)).mapv(|cost| (100.0 + 0.003 * cost) as f32);
    let expected =
        trellis_oracle::soft_path(costs.mapv(f64::from).index_axis(Axis(0), 0), 0.001, Limit::None);
    assert!(expected.gradient.iter().filter(|&&share| (0.05..0.95).contains(&share)).count() > 200);
    let found = usual_solver(backend).solve(&Trellis::soft_path(costs.view(), 0.001).with_table()).unwrap();
    assert_relative_eq!(f64::from(found.values[0]), expected.value, max_relative = 1e-7);
    assert_abs_diff_eq!(
        found.table.unwrap().mapv(f64::from).index_axis_move(Axis(0), 0),
        expected.gradient,
        epsilon = 1e-5
    );
}

/// Going back, a path stays where it is for as long as it can, but ends in a token rather than a blank.
fn ties_are_broken_as_the_peers_do(backend: Backend) {
    let (solver, level) = (usual_solver(backend), Array3::<f32>::zeros((1, 5, 3)));
    let path = |trellis: Trellis<f32>| {
        let table = solver.solve(&trellis.with_table()).unwrap().table.unwrap();
        Vec::from_iter(table.rows().into_iter().map(|row| row.iter().position(|&cell| cell == 1.0).unwrap()))
    };
    assert_eq!(path(Trellis::monotonic(level.view())), [0, 1, 2, 2, 2]);
    assert_eq!(path(Trellis::forced(level.view(), array![[1, 1, 2]].view(), 0)), [1, 0, 1, 2, 2]);
}

fn a_bad_item_spoils_only_itself(backend: Backend) {
    let (solver, mut scores) = (usual_solver(backend), noise(&mut Random::new(2), (5, 150, 70)));
    let targets = Array2::from_shape_fn((5, 70), |(_, k)| 1 + k as i64 % 3);
    let lengths = array![[150, 70], [150, 70], [151, 70], [150, -1], [150, i64::MAX]];
    (scores[[1, 149, 0]], scores[[1, 149, 1]]) = (f64::NAN, f64::NAN);
    let (all, first) = (scores.view(), scores.slice(s![..1, .., ..]));
    for (batch, alone) in [
        (Trellis::soft_path(all, 1.0), Trellis::soft_path(first, 1.0)),
        (Trellis::monotonic(all), Trellis::monotonic(first)),
        (Trellis::ctc(all, targets.view(), 0), Trellis::ctc(first, targets.slice(s![..1, ..]), 0)),
        (Trellis::forced(all, targets.view(), 0), Trellis::forced(first, targets.slice(s![..1, ..]), 0)),
    ] {
        let [found, alone] = [batch.lengths(lengths.view()), alone]
            .map(|trellis| solver.solve(&trellis.with_table()).unwrap());
        let table = found.table.unwrap();
        assert_eq!(
            (found.values[0], table.slice(s![..1, .., ..])),
            (alone.values[0], alone.table.unwrap().view())
        );
        assert!(found.values[1..].iter().all(|value| value.is_nan()), "{:?}", found.values);
        assert!(table[[1, 0, 0]].is_nan() && table.slice(s![2.., .., ..]).iter().all(|&cell| cell == 0.0));
    }
    let labels = array![[1, 2], [1, 0], [70, 2], [-1, 2], [1, i64::MAX]];
    let values = solver
        .solve(&Trellis::ctc(scores.slice(s![.., ..9, ..]), labels.view(), 0).with_table())
        .unwrap()
        .values;
    assert_eq!(Vec::from_iter(values.iter().map(|value| value.is_nan())), [false, true, true, true, true]);
}

fn bad_shapes_are_refused(backend: Backend) {
    let (solver, cube, pair) =
        (usual_solver(backend), Array3::<f32>::zeros((2, 3, 4)), Array2::<i64>::ones((3, 2)));
    let (view, targets) = (cube.view(), pair.slice(s![..2, ..]));
    for (trellis, message) in [
        (Trellis::soft_path(view, 0.0), "gamma is 0"),
        (Trellis::soft_path(view, f64::NAN), "gamma is NaN"),
        (Trellis::soft_path(view, INF), "gamma is inf"),
        (Trellis::soft_path(cube.slice(s![.., ..0, ..]), 1.0), "0 rows and 4 columns"),
        (Trellis::soft_dtw(view, cube.slice(s![.., .., ..3]), 1.0), "(2, 3, 4) and (2, 3, 3)"),
        (Trellis::monotonic(view).lengths(pair.view()), "2 items need (2, 2)"),
        (Trellis::monotonic(view).window(3), "only soft-DTW"),
        (Trellis::ctc(view, pair.view(), 0), "for 2 items, but targets for 3"),
        (Trellis::forced(view, targets, 4), "there are 4 classes"),
    ] {
        let error = solver.solve(&trellis).unwrap_err().to_string();
        assert!(error.contains(message), "{error}");
    }
    let nothing = solver.solve(&Trellis::monotonic(cube.slice(s![..0, .., ..])).with_table()).unwrap();
    assert_eq!((nothing.values.len(), nothing.table.unwrap().dim()), (0, (0, 3, 4)));
}
