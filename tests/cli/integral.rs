//! `wavetile integral`.

use ndarray::{Array2, array};
use ndarray_npy::{read_npy, write_npy};
use serde_json::json;

use crate::sandbox::Sandbox;

#[test]
fn integers_are_summed_exactly_and_floats_in_double_precision() {
    let sandbox = Sandbox::new();
    sandbox.write("image.csv", "9007199254740992,1\n2,3\n");
    let answer = sandbox.json("integral image.csv -o sums.csv --plot sums.png --check");
    assert_eq!(answer, [json!({ "rows": 2, "columns": 2, "total": 9_007_199_254_740_998_i64 })]);
    assert_eq!(
        sandbox.read("sums.csv"),
        "9007199254740992,9007199254740993\n9007199254740994,9007199254740998\n"
    );

    write_npy(sandbox.path("image.npy"), &array![[16_777_216_f32, 1.0, 1.0]]).unwrap();
    sandbox.output("integral image.npy -o sums.npy");
    let sums: Array2<f64> = read_npy(sandbox.path("sums.npy")).unwrap();
    assert_eq!(sums, array![[16_777_216.0, 16_777_217.0, 16_777_218.0]]);
}

#[test]
fn a_sum_past_64_bits_is_refused() {
    let sandbox = Sandbox::new();
    sandbox.write("image.csv", "9223372036854775807,1\n");
    sandbox.assert_refused("integral image.csv -o sums.npy", 1, "image.csv: pixels of the image add up to");
}
