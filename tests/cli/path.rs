//! `wavetile path`: its answers, its files and its refusals.

use ndarray::{Array2, array};
use ndarray_npy::{read_npy, write_npy};
use serde_json::json;

use crate::sandbox::Sandbox;

pub fn with_costs(text: impl AsRef<[u8]>) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("cost.csv", text);
    sandbox
}

#[test]
fn gives_the_value_the_table_and_the_path() {
    let sandbox = with_costs("1,9,9\n2,3,4\n");
    assert_eq!(sandbox.json("path cost.csv"), [json!({ "rows": 2, "columns": 3, "value": 8.0 })]);
    let summary = sandbox.output("path cost.csv -o table.csv --path path.tsv --check");
    assert_eq!(summary, "rows      2\ncolumns   3\nvalue     8.0\n");
    assert_eq!(sandbox.read("table.csv"), "1.0,10.0,19.0\n3.0,4.0,8.0\n");
    assert_eq!(sandbox.read("path.tsv"), "0\t0\n1\t1\n1\t2\n");
}

#[test]
fn a_window_narrows_the_path_and_a_subsequence_frees_its_ends() {
    let sandbox = with_costs("1,0,9\n9,5,0\n0,9,2\n");
    let value = |options| sandbox.json(&format!("path cost.csv --check {options}"))[0]["value"].clone();
    assert_eq!([value("--window 0"), value("--window 1")], [8.0, 3.0]);
    let free = json!({ "rows": 3, "columns": 3, "value": 2.0, "start": 1, "end": 2 });
    assert_eq!(sandbox.json("path cost.csv --subsequence --check"), [free]);
    sandbox.assert_refused("path cost.csv --window 1 --subsequence", 2, "cannot be used with");
}

#[test]
fn precision_sets_the_sums_and_the_table_type() {
    let sandbox = with_costs("16777216,1,1\n");
    sandbox.output("path cost.csv -o double.npy --path path.npy");
    sandbox.output("path cost.csv -o single.npy --precision f32");
    let double: Array2<f64> = read_npy(sandbox.path("double.npy")).unwrap();
    let single: Array2<f32> = read_npy(sandbox.path("single.npy")).unwrap();
    let path: Array2<i64> = read_npy(sandbox.path("path.npy")).unwrap();
    assert_eq!(double, array![[16777216.0, 16777217.0, 16777218.0]]);
    assert_eq!(single, array![[16777216.0; 3]]);
    assert_eq!(path, array![[0, 0], [0, 1], [0, 2]]);
}

#[test]
fn a_wall_gives_inf_and_no_path_file() {
    let sandbox = with_costs("1,inf\ninf,inf\n");
    let (output, notes) = sandbox.run("path cost.csv --path path.csv -o table.csv --format json", b"", 0);
    assert_eq!(output, "{\"rows\":2,\"columns\":2,\"value\":\"inf\"}\n");
    assert!(notes.contains("there is no path"), "{notes}");
    assert_eq!(sandbox.names(), ["cost.csv", "table.csv"]);
    assert_eq!(sandbox.read("table.csv"), "1.0,inf\ninf,inf\n");
}

#[test]
fn an_earlier_path_does_not_outlive_a_run_that_finds_none() {
    let sandbox = with_costs("1,inf\ninf,inf\n");
    for name in ["path.csv", "path.npy", "path.tif"] {
        sandbox.write(name, "0,0\n1,1\n");
        sandbox.output(&format!("path cost.csv --path {name}"));
    }
    assert_eq!([sandbox.read("path.csv"), sandbox.read("path.tif")], ["", ""]);
    assert_eq!(read_npy::<_, Array2<i64>>(sandbox.path("path.npy")).unwrap().dim(), (0, 2));
}

#[test]
fn a_table_in_many_bands_is_written_whole() {
    let sandbox = Sandbox::new();
    write_npy(sandbox.path("cost.npy"), &Array2::<f64>::ones((1500, 700))).unwrap();
    sandbox.output("path cost.npy -o table.npy --memory 1M --check");
    let table: Array2<f64> = read_npy(sandbox.path("table.npy")).unwrap();
    assert_eq!(table, Array2::from_shape_fn((1500, 700), |(row, column)| (row.max(column) + 1) as f64));
}

#[test]
fn refused_numbers_name_the_file_and_the_cell() {
    let sandbox = with_costs("1,2\n3,1e39\n");
    let outputs = "-o table.npy --path path.csv --plot plot.png";
    for (value, shown) in [(f64::NAN, "NaN"), (f64::NEG_INFINITY, "-inf")] {
        write_npy(sandbox.path("cost.npy"), &array![[1.0, 2.0, value]]).unwrap();
        let message = format!("cost.npy: the cost matrix holds {shown} at row 0, column 2");
        sandbox.assert_refused(&format!("path cost.npy {outputs}"), 1, &message);
    }
    sandbox.assert_refused("path cost.csv --precision f32", 1, "cost.csv: 1e39 at row 1, column 1");
}

#[test]
fn bad_outputs_are_refused_before_the_input_is_read() {
    let sandbox = Sandbox::new();
    sandbox.assert_refused("path absent.npy -o table.xlsx", 2, "must be .npy, .csv, .tsv, .tif or .tiff");
    sandbox.assert_refused("path absent.npy --path path", 2, "the extension picks the format");
    sandbox.assert_refused("path absent.npy --plot plot.svg", 2, "must end in .png");
    sandbox.assert_refused("path absent.npy -o both.csv --path ./both.csv", 2, "need a file each");
    sandbox.assert_refused("path absent.npy -o absent/table.csv", 1, "cannot write absent/table.csv");
}
