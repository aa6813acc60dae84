//! `wavetile dtw` and `wavetile frechet` for one pair.

use ndarray::{Array1, array};
use ndarray_npy::write_npy;
use serde_json::json;

use crate::sandbox::Sandbox;

pub fn with_series(x: &str, y: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("x.csv", x);
    sandbox.write("y.csv", y);
    sandbox
}

#[test]
fn dtw_takes_a_row_or_a_column_and_gives_the_table_and_the_path() {
    let sandbox = with_series("0,0,3,0\n", "mV\n0\n3\n0\n0\n");
    let answer = sandbox.json("dtw x.csv y.csv --window 1 -o table.csv --path path.csv --check");
    assert_eq!(answer, [json!({ "rows": 4, "columns": 4, "value": 0.0, "channels": 1 })]);
    assert_eq!(
        sandbox.read("table.csv"),
        "0.0,9.0,inf,inf\n0.0,9.0,9.0,inf\ninf,0.0,9.0,18.0\ninf,inf,0.0,0.0\n"
    );
    assert_eq!(sandbox.read("path.csv"), "0,0\n1,0\n2,1\n3,2\n3,3\n");
    assert_eq!(sandbox.json("dtw x.csv y.csv --window 0")[0]["value"], 18.0);
    assert_eq!(sandbox.json("dtw x.csv y.csv --window 0 --cost euclidean --precision f32")[0]["value"], 6.0);
}

#[test]
fn a_subsequence_has_a_start_and_an_end() {
    let sandbox = with_series("1,2\n", "9,1,1,2,2\n");
    let summary = "rows      2\ncolumns   5\nvalue     0.0\nchannels  1\nstart     2\nend       3\n";
    assert_eq!(sandbox.output("dtw x.csv y.csv --subsequence --check"), summary);
}

#[test]
fn frechet_takes_the_root_of_the_value_and_the_table() {
    let sandbox = with_series("0,0\n4,0\n8,0\n", "0,3\n8,3\n");
    assert_eq!(sandbox.json("frechet x.csv y.csv -o table.csv --check")[0]["value"], 5.0);
    assert!(sandbox.read("table.csv").starts_with(&format!("3.0,{}\n5.0,5.0\n", 73_f64.sqrt())));
}

#[test]
fn bad_series_and_options_are_refused() {
    let sandbox = with_series("1,2,3\n", "1,2\n3,4\n");
    write_npy(sandbox.path("nan.npy"), &array![1.0, 2.0, f64::NAN]).unwrap();
    let message = "nan.npy: the sample at row 2, column 0 (counted from 0) is NaN; give --missing";
    sandbox.assert_refused("dtw x.csv nan.npy -o table.npy --plot plot.png", 1, message);
    sandbox.assert_refused("frechet x.csv nan.npy --check", 1, message);
    sandbox.assert_refused(
        "dtw x.csv y.csv --plot plot.png",
        1,
        "the first has 3 x 1 samples and the second 2 x 2",
    );
    sandbox.assert_refused("dtw x.csv y.csv --all-pairs --label-column 2", 1, "y.csv: has no column 2");
    sandbox.assert_refused("dtw - -", 2, "only one input can be `-`");
    for options in ["--window 1 --subsequence", "--all-pairs --subsequence", "--all-pairs --path path.csv"] {
        sandbox.assert_refused(&format!("dtw x.csv x.csv {options}"), 2, "cannot be used with");
    }
    sandbox.assert_refused("dtw x.csv x.csv --label-column 0", 2, "--all-pairs");
}

#[test]
fn a_plot_needs_no_table_of_a_huge_grid() {
    let sandbox = Sandbox::new();
    write_npy(sandbox.path("x.npy"), &Array1::linspace(0.0, 50.0, 300_000).sin()).unwrap();
    sandbox.output("dtw x.npy x.npy --window 3 --plot plot.png");
    let picture = png::Decoder::new(std::io::Cursor::new(std::fs::read(sandbox.path("plot.png")).unwrap()));
    assert!(picture.read_info().unwrap().info().height > 900);
}
