//! `--steps` and `--window`, against the patterns' definitions.

use serde_json::json;

use crate::series::with_series;

/// The cells that a step enters, each as rows down and columns on from where it began, with its weight.
type Step = &'static [(usize, usize, f64)];

const EAST: Step = &[(0, 1, 1.0)];
const SOUTH: Step = &[(1, 0, 1.0)];
const X: [f64; 7] = [2.0, 4.0, 9.0, 1.0, 1.0, 6.0, 3.0];
const Y: [f64; 5] = [1.0, 8.0, 7.0, 0.0, 5.0];

/// The cheapest way on from a cell to the last, found by trying every path.
fn cheapest(steps: &[Step], (i, j): (usize, usize)) -> f64 {
    let cost = |i: usize, j: usize| X.get(i).zip(Y.get(j)).map_or(f64::INFINITY, |(x, y)| (x - y).abs());
    let take = |step: &Step| {
        let paid: f64 = step.iter().map(|(down, on, weight)| weight * cost(i + down, j + on)).sum();
        let (down, on, _) = step[step.len() - 1];
        if paid.is_finite() { paid + cheapest(steps, (i + down, j + on)) } else { paid }
    };
    if (i + 1, j + 1) == (X.len(), Y.len()) {
        0.0
    } else {
        steps.iter().map(take).fold(f64::INFINITY, f64::min)
    }
}

#[test]
fn each_pattern_gives_the_cheapest_of_its_paths() {
    let line = |numbers: &[f64]| numbers.iter().map(|number| format!("{number} ")).collect::<String>() + "\n";
    let sandbox = with_series(&line(&X), &line(&Y));
    sandbox.write("cost.txt", X.map(|x| line(&Y.map(|y| (x - y).abs()))).concat());
    let patterns: [(_, &[Step], _); 5] = [
        ("symmetric1", &[EAST, SOUTH, &[(1, 1, 1.0)]], None),
        ("symmetric2", &[EAST, SOUTH, &[(1, 1, 2.0)]], Some(12.0)),
        (
            "symmetricP1",
            &[&[(1, 1, 2.0)], &[(1, 1, 2.0), (1, 2, 1.0)], &[(1, 1, 2.0), (2, 1, 1.0)]],
            Some(12.0),
        ),
        ("asymmetric", &[SOUTH, &[(1, 1, 1.0)], &[(1, 2, 1.0)]], Some(7.0)),
        ("monotonic", &[SOUTH, &[(1, 1, 1.0)]], Some(7.0)),
    ];
    for (name, steps, divisor) in patterns {
        let value = (X[0] - Y[0]).abs() + cheapest(steps, (0, 0));
        for command in ["dtw x.csv y.csv --cost euclidean", "path cost.txt"] {
            let summary = &sandbox.json(&format!("{command} --steps {name} --path path.csv --check"))[0];
            let expected = (&json!(value), &json!(divisor.map(|divisor| value / divisor)));
            assert_eq!((&summary["value"], &summary["normalized"]), expected, "{command} --steps {name}");
        }
    }
}

#[test]
fn a_pattern_without_a_path_says_why() {
    let sandbox = with_series("1,2\n", "1,2,3,4,5\n");
    let reason = wavetile::Steps::Monotonic.obstacle(2, 5, false).unwrap();
    sandbox.write("cost.csv", "1,1,1,1,1\n1,1,1,1,1\n");
    for command in ["dtw x.csv y.csv", "path cost.csv"] {
        let (summary, notes) = sandbox.run(&format!("{command} --steps monotonic"), b"", 0);
        assert!(summary.contains("value      inf\nnormalized inf\n"), "{summary}");
        assert_eq!(notes, format!("note: there is no path: {reason}\n"));
    }
    assert_eq!(sandbox.run("dtw x.csv y.csv --steps monotonic --subsequence", b"", 0).1, "");
}

#[test]
fn a_window_may_be_a_share_of_the_longer_side() {
    let sandbox = with_series("0,0,0,3,0,0,0,0,0,0\n", "0,3,0,0,0,0,0,0,0,0\n");
    for (window, value) in [("19%", 18.0), ("20%", 0.0), ("1", 18.0), ("2", 0.0)] {
        assert_eq!(
            sandbox.json(&format!("dtw x.csv y.csv --window {window}"))[0]["value"],
            value,
            "{window}"
        );
    }
    for window in ["0.1", "-5%", "%"] {
        sandbox.assert_refused(&format!("dtw x.csv y.csv --window={window}"), 2, "--window");
    }
}
