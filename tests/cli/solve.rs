//! `wavetile solve`.

use ndarray::{Array2, array};
use serde_json::json;

use crate::sandbox::Sandbox;

#[test]
fn a_table_is_written_plotted_and_checked() {
    let sandbox = Sandbox::new();
    sandbox.write("g.csv", "1,2,3\n4,5,6\n");
    sandbox.write("x.csv", "10\n20\n");
    sandbox.write("y.csv", "100,200,300\n");
    let answer = sandbox.json(
        "solve -k*g+x+y --grid g=g.csv --rows x=x.csv --columns y=y.csv --let k=-1 --border -inf \
         --precision f32 -o t.npy --plot t.png --check",
    );
    assert_eq!(answer, [json!({ "rows": 2, "columns": 3, "value": 326.0 })]);
    let table: Array2<f32> = ndarray_npy::read_npy(sandbox.path("t.npy")).unwrap();
    assert_eq!(table, array![[111.0, 212.0, 313.0], [124.0, 225.0, 326.0]]);
    assert!(std::fs::read(sandbox.path("t.png")).unwrap().starts_with(b"\x89PNG"));
    assert_eq!(sandbox.json("solve log(0)+n --shape 2,2 --check")[0]["value"], "-inf");
}

#[test]
fn faults_are_named_and_leave_no_file() {
    let sandbox = Sandbox::new();
    sandbox.write("g.csv", "1,2\n3,-4\n");
    let faults = [
        ("sqrt(g) --grid g=g.csv", 1, "the rule gives NaN at row 1, column 1"),
        ("cots --grid cost=missing.csv", 1, "did you mean `cost`?"),
        ("x --rows x=g.csv", 1, "g.csv is 2 x 2, but --rows and --columns take one row or one column"),
        ("g --grid g=g.csv --shape 2,3", 1, "`g` gives 2 columns, but the shape gives 3"),
        ("k --shape 1,1 --let k=nan", 1, "error: `k` is NaN"),
        ("k --shape 1,1 --let k=1e39 --precision f32", 1, "too large for f32"),
        ("n", 1, "nothing sets the number of rows"),
        ("n --grid g.csv", 2, "expected NAME=FILE"),
        ("n --shape 0,3", 2, "two whole numbers from 1"),
        ("n --rows x=- --columns y=-", 2, "only one input can be `-`"),
    ];
    for (arguments, code, message) in faults {
        sandbox.assert_refused(&format!("solve {arguments} -o t.csv"), code, message);
    }
}

#[cfg(feature = "cuda")]
#[test]
fn without_nvrtc_the_gpu_says_how_to_get_it() {
    let mut command = Sandbox::new().command("solve n --shape 2,2 --backend gpu");
    let run = command.current_dir("/").env("WAVETILE_NVRTC", "missing.so").output().unwrap();
    assert_eq!(run.status.code(), Some(1));
    assert!(String::from_utf8(run.stderr).unwrap().contains("WAVETILE_NVRTC is \"missing.so\""));
}
