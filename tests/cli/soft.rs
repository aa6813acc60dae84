//! `--soft`, against sums over the paths of small grids.

use approx::assert_relative_eq;
use serde_json::json;

use crate::sandbox::Sandbox;
use crate::series::with_series;

fn value(sandbox: &Sandbox, arguments: &str) -> f64 {
    sandbox.json(arguments)[0]["value"].as_f64().unwrap()
}

fn assert_table(sandbox: &Sandbox, expected: [f64; 4]) {
    let text = sandbox.read("table.csv");
    let cells = Vec::from_iter(text.trim().split([',', '\n']).map(|cell| cell.parse::<f64>().unwrap()));
    assert_relative_eq!(cells[..], expected[..], epsilon = 1e-6);
}

#[test]
fn the_value_and_the_table_weigh_every_path() {
    let sandbox = with_series("0\n2\n", "1\n3\n");
    sandbox.write("cost.csv", "1,9\n1,1\n");
    // Each of the three paths costs 2, and the cell that it takes off the diagonal.
    let [east, south] = [9.0, 1.0].map(|cost: f64| (-cost / 4.0).exp());
    let all = 1.0 + east + south;
    for command in ["path cost.csv", "dtw x.csv y.csv --cost squared", "dtw x.csv y.csv --precision f32"] {
        let found = value(&sandbox, &format!("{command} --soft 4 -o table.csv --plot table.png --check"));
        assert_relative_eq!(found, 2.0 - 4.0 * all.ln(), epsilon = 1e-6);
        assert_table(&sandbox, [1.0, east / all, south / all, 1.0]);
        assert_eq!(value(&sandbox, &format!("{command} --soft 4 --window 0 -o table.csv")), 2.0);
        assert_table(&sandbox, [1.0, 0.0, 0.0, 1.0]);
    }
}

#[test]
fn forbidden_cells_get_no_weight() {
    let sandbox = Sandbox::new();
    sandbox.write("cost.csv", "1,0\n7,1\n");
    assert_relative_eq!(
        value(&sandbox, "path cost.csv --soft 1 --nodata 7 -o table.csv"),
        2.0 - f64::ln(2.0)
    );
    assert_table(&sandbox, [1.0, 0.5, 0.0, 1.0]);

    sandbox.write("cost.csv", "1,0\n7,inf\n");
    assert_eq!(sandbox.json("path cost.csv --soft 1 -o table.csv --check")[0]["value"], json!("inf"));
    assert_table(&sandbox, [0.0; 4]);
}

#[test]
fn options_that_cannot_go_with_it_are_refused() {
    let sandbox = with_series("0\n2\n", "1\n3\n");
    for option in ["--steps symmetric2", "--cost cosine", "--subsequence", "--all-pairs", "--z-normalize"] {
        let name = option.split(' ').next().unwrap();
        sandbox.assert_refused(&format!("dtw x.csv y.csv --soft 1 {option}"), 2, name);
    }
    sandbox.assert_refused("path x.csv --soft 1 --path path.csv", 2, "--path");
    sandbox.assert_refused("path x.csv --soft 1 --steps monotonic", 2, "--steps");
    for gamma in ["0", "-1", "inf", "nan"] {
        sandbox.assert_refused(&format!("path x.csv --soft={gamma}"), 2, "a number above 0");
    }
}

#[test]
fn bad_cells_are_refused_as_without_it() {
    let sandbox = with_series("0\n2\n", "1\ninf\n");
    sandbox.write("low.csv", "1,2\n-inf,1\n");
    sandbox.write("nan.csv", "1,2\nnan,1\n");
    for command in ["path low.csv", "path nan.csv", "dtw x.csv y.csv"] {
        let (_, message) = sandbox.run(command, b"", 1);
        sandbox.assert_refused(&format!("{command} --soft 1 -o table.csv --check"), 1, &message);
    }
    sandbox.write("large.csv", "1e300,1e300\n");
    sandbox.assert_refused("path large.csv --soft 1e-20 -o table.csv", 1, "the soft value overflows");
}
