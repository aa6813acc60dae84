//! Typed rules with states, earlier samples, channels, windows, paths and a best cell.

use approx::assert_relative_eq;
use ndarray::{Array1, Array2, array};
use wavetile::{Aligner, Backend, Dtw, Error, Extreme, Formula, Gap, Mode, Scoring};

use crate::formula::solvers_for_rules;
use crate::steps::whole_numbers;
use crate::support::random::{BASES, Random};
use crate::support::solvers::{any_shape, on_every_backend, peer_of, seeds, usual_solver};

on_every_backend!(
    affine_gaps_equal_an_alignment,
    windows_and_paths_equal_the_built_in,
    the_best_cell_is_the_first_of_its_value,
    a_pair_hmm_in_logarithms_equals_its_probabilities,
    earlier_samples_and_channels,
    a_nan_in_any_state_is_named_within_a_window,
);

const AFFINE: &str =
    "E = max(E.w, w - 5) - 2; F = max(F.n, n - 5) - 2; H = max(floor, nw + if(a == b, 2, -3), E, F)";

fn codes(letters: &[u8]) -> Array1<f64> {
    letters.iter().copied().map(f64::from).collect()
}

fn affine_gaps_equal_an_alignment(backend: Backend) {
    let (scoring, peer) = (Scoring::dna(2, -3).gap(Gap { open: 5, extend: 2 }), peer_of(backend));
    for (solver, (seed, mut random)) in solvers_for_rules(backend, |options| options).iter().zip(seeds(16)) {
        let letters = random.related(BASES, (250 - 20 * seed, 40 + 30 * seed), 0.2);
        let [a, b] = letters.each_ref().map(|letters| codes(letters));
        let rule = Formula::new(AFFINE).rows("a", a.view()).columns("b", b.view());
        let global = rule
            .clone()
            .number("floor", f64::NEG_INFINITY)
            .border("H = if(i == j, 0, -7 - 2 * max(i, j)); -inf");
        let score = |mode| {
            peer.align(&Aligner::new(mode, scoring.clone()), &letters[0], &letters[1]).unwrap().score as f64
        };
        assert_eq!(solver.solve(&global).unwrap().value, score(Mode::Global), "{solver}");

        let local = solver
            .solve(&rule.number("floor", 0.0).border("H = 0; -inf").best(Extreme::Max).with_path())
            .unwrap();
        let path = local.path.unwrap();
        assert_eq!((local.value, local.best), (score(Mode::Local), path.last().copied()), "{solver}");
        let (mut total, mut last_step) = (2.0, (1, 1));
        for &[before, (i, j)] in path.array_windows() {
            let step = (i - before.0, j - before.1);
            total += match step {
                (1, 1) if a[i] == b[j] => 2.0,
                (1, 1) => -3.0,
                _ if step == last_step => -2.0,
                _ => -7.0,
            };
            last_step = step;
        }
        assert_eq!(total, local.value, "{solver}");
    }
}

fn windows_and_paths_equal_the_built_in(backend: Backend) {
    let (solvers, peer) = (solvers_for_rules(backend, |options| options.memory(100_000)), peer_of(backend));
    for (seed, mut random) in seeds(12) {
        let (solver, shape) = (
            &solvers[seed % solvers.len()],
            if seed < 3 { (1100, 1050) } else { any_shape(&mut random, 200) },
        );
        let [x, y] = [shape.0, shape.1].map(|length| whole_numbers(&mut random, (length, 3)));
        let radius = [0, 600, 9][seed % 3];
        let expected =
            peer.solve(&Dtw::new(x.view(), y.view()).window(radius).with_path().with_table()).unwrap();
        let rule = Formula::new("sum((x - y)^2) + min(n, w, nw)").border("if(i == j, 0, inf)");
        let rule = rule.rows("x", x.view()).columns("y", y.view()).window(radius).with_path().with_table();
        let found = solver.solve(&rule).unwrap();
        assert!(
            (found.value, found.path, found.table) == (expected.value, expected.path, expected.table),
            "{solver}, {shape:?}"
        );
    }
}

fn the_best_cell_is_the_first_of_its_value(backend: Backend) {
    let solver = usual_solver(backend);
    for (seed, mut random) in seeds(12) {
        let (rows, columns) = any_shape(&mut random, 250);
        let shape = (rows, if seed % 2 == 0 { rows } else { columns });
        let cells = Array2::from_shape_simple_fn(shape, || f64::from(random.between(0, 999)));
        let rule = Formula::new("g").grid("g", cells.view()).window([0, 5, 999][seed % 3]).outside(1e9);
        let found = solver.solve(&rule.best(Extreme::Min).with_table()).unwrap();
        let table = found.table.unwrap();
        let (at, &least) = table.indexed_iter().min_by(|a, b| a.1.total_cmp(b.1)).unwrap();
        assert_eq!((found.value, found.best), (least, Some(at)), "{shape:?}");
    }
}

fn a_pair_hmm_in_logarithms_equals_its_probabilities(backend: Backend) {
    let [a, b] = Random::new(1).related(BASES, (70, 90), 0.1).map(|letters| codes(&letters));
    let (mut m, mut x, mut y) =
        (Array2::<f64>::zeros((71, 91)), Array2::<f64>::zeros((71, 91)), Array2::<f64>::zeros((71, 91)));
    m[[0, 0]] = 1.0;
    for (i, j) in ndarray::indices((70, 90)) {
        m[[i + 1, j + 1]] =
            if a[i] == b[j] { 0.9 } else { 0.03 } * (0.8 * m[[i, j]] + 0.6 * (x[[i, j]] + y[[i, j]]));
        x[[i + 1, j + 1]] = 0.1 * m[[i, j + 1]] + 0.4 * x[[i, j + 1]];
        y[[i + 1, j + 1]] = 0.1 * m[[i + 1, j]] + 0.4 * y[[i + 1, j]];
    }
    let rule =
        "M = log(if(a == b, 0.9, 0.03)) + logaddexp(M.nw + log(0.8), logaddexp(X.nw, Y.nw) + log(0.6));
                X = logaddexp(M.n + log(0.1), X.n + log(0.4));
                Y = logaddexp(M.w + log(0.1), Y.w + log(0.4));
                logaddexp(M, X, Y)";
    let rule =
        Formula::new(rule).rows("a", a.view()).columns("b", b.view()).border("M = if(i == j, 0, -inf); -inf");
    assert!(!rule.is_exact().unwrap());
    let found = usual_solver(backend).solve(&rule).unwrap().value;
    assert_relative_eq!(found, (m[[70, 90]] + x[[70, 90]] + y[[70, 90]]).ln(), max_relative = 1e-13);
}

fn earlier_samples_and_channels(backend: Backend) {
    let (x, y) = (array![[1.0, 2.0], [3.0, 4.0], [5.0, 6.0]], codes(b"A;"));
    let rule = Formula::new(
        "near = x[i-1, 1] + 10 * sum(x[i + 1]); near + 1000 * (y[j-1] == 'A') + 5000 * (y == \";\");",
    );
    let found =
        usual_solver(backend).solve(&rule.rows("x", x.view()).columns("y", y.view()).with_table()).unwrap();
    assert_eq!(found.table.unwrap(), array![[70.0, 6070.0], [112.0, 6112.0], [4.0, 6004.0]]);
}

fn a_nan_in_any_state_is_named_within_a_window(backend: Backend) {
    let solver = usual_solver(backend);
    let rule =
        Formula::<f32>::new("S = sqrt(k - i * j); if(S.n < 0, 1, 2)").shape((400, 400)).number("k", 89_999.0);
    for (radius, expected) in [(0, (300, 300)), (20, (291, 310)), (400, (226, 399))] {
        for problem in [rule.clone().window(radius), rule.clone().window(radius).with_table()] {
            let Err(Error::NotANumber { row, column, .. }) = solver.solve(&problem) else {
                panic!("radius {radius}")
            };
            assert_eq!((row, column), expected);
        }
    }
}

#[test]
fn a_window_stays_out_of_the_rules_way() {
    let solver = usual_solver(Backend::Reference);
    let outside = |text| {
        let rule = Formula::new(text).number("g", -2.0).shape((3, 3)).window(0).with_table();
        solver.solve(&rule).map(|filled| filled.table.unwrap()[[0, 2]])
    };
    let inf = f64::INFINITY;
    for (text, expected) in [
        ("min(n, w, nw) + 1", inf),
        ("E = max(E.w, w - 1); logaddexp(E, nw)", -inf),
        ("max(-n, 1 - w, g * nw)", inf),
        ("g * log(exp(n / g) + exp(nw / g))", inf),
        ("n + w + min(i, j)", 0.0),
    ] {
        assert_eq!(outside(text).unwrap(), expected, "{text}");
    }
    assert!(outside("max(n, min(w, nw))").unwrap_err().to_string().contains("give one as `outside`"));
}

#[test]
fn faults_in_statements_are_named() {
    let (x, wide) = (Array2::<f64>::zeros((2, 3)), Array2::<f64>::zeros((2, 65)));
    let nine = String::from_iter((0..8).map(|k| format!("s{k} = s{k}.n;"))) + "n";
    for (text, border, message) in [
        ("a = b; b = 1; a", "0", "character 5: `b` has no value yet"),
        ("a = 1; a = 2; a", "0", "character 8: this statement needs a name of its own"),
        ("x = 1; n", "0", "character 1: this statement needs a name of its own"),
        ("n; w", "0", "only the last may go without one"),
        ("a = a.s; a", "0", "character 7: expected `n`, `w` or `nw`"),
        ("x", "0", "`x` has 3 channels"),
        ("x[j]", "0", "expected `i`, along which `x` runs"),
        ("x[i, 3]", "0", "has no channel 3"),
        ("x[i - 0.5, 0]", "0", "expected a whole number"),
        ("sum(sum(x))", "0", "a sum cannot hold another"),
        ("sum(wide)", "0", "the limit is 64 different samples of the columns"),
        ("n == 'AB'", "0", "a letter is one character"),
        (&nine, "0", "the limit is 8 states"),
        ("a = 1; a + n", "a = 0", "the border, at character 1: `a` has no border"),
        ("a = a.n; a + n", "b = 0", "unknown state `b`"),
        ("n", "0; 1", "an earlier statement gives the same border"),
    ] {
        let rule = Formula::new(text).border(border).rows("x", x.view()).columns("wide", wide.view());
        let error = rule.is_exact().unwrap_err().to_string();
        assert!(error.contains(message), "{text}: {error}");
    }
    assert!(
        Formula::<f64>::new("n + w").with_path().is_exact().unwrap_err().to_string().contains("has no path")
    );
}
