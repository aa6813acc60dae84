//! Sets of series with several channels: arrays of three axes, and `.ts` files.

use ndarray::{Array3, ShapeBuilder, array};
use ndarray_npy::write_npy;
use serde_json::json;

use crate::sandbox::{Sandbox, gzip};

const NAN: f64 = f64::NAN;
/// The series of [`set`].
const TS: &str = "@problemName x\n@classLabel true Up down\n@data\n1,2,3:10,20,30:Up\n5,4:0,0:down\n";
/// Its distances to the sample (0, 0), which are the sums of its squares.
const SQUARES: &str = "1414.0\n41.0\n";

fn set() -> Array3<f64> {
    array![[[1.0, 10.0], [2.0, 20.0], [3.0, 30.0]], [[5.0, 0.0], [4.0, 0.0], [NAN, NAN]]]
}

/// A folder with a set in `x.npy`, and one series of the sample (0, 0) in `zero.ts`.
fn with_set() -> Sandbox {
    let sandbox = Sandbox::new();
    write_npy(sandbox.path("x.npy"), &set()).unwrap();
    sandbox.write("zero.ts", "@classLabel false\n@data\n0:0\n");
    sandbox
}

#[track_caller]
fn distances(sandbox: &Sandbox, arguments: &str) -> String {
    sandbox.output(&format!("dtw {arguments} zero.ts --all-pairs -o all.csv --check"));
    sandbox.read("all.csv")
}

#[test]
fn an_array_may_have_either_order_of_axes_and_of_memory() {
    let sandbox = with_set();
    assert_eq!(distances(&sandbox, "x.npy"), SQUARES);
    assert_eq!(distances(&sandbox, "x.npy --channels 0"), "14.0\n41.0\n");
    let mut by_columns = Array3::<f32>::zeros((2, 3, 2).f());
    by_columns.assign(&set().mapv(|sample| sample as f32));
    write_npy(sandbox.path("f.npy"), &by_columns).unwrap();
    assert_eq!(distances(&sandbox, "f.npy"), SQUARES);

    write_npy(sandbox.path("aeon.npy"), &set().permuted_axes([0, 2, 1])).unwrap();
    assert_eq!(distances(&sandbox, "aeon.npy --time-axis 1"), SQUARES);
    sandbox.assert_refused(
        "dtw aeon.npy --all-pairs",
        1,
        "aeon.npy: has the shape [2, 2, 3], which is more channels",
    );
}

#[test]
fn a_gap_in_one_channel_is_no_padding() {
    let sandbox = with_set();
    write_npy(sandbox.path("x.npy"), &array![[[1.0, 2.0], [1.0, NAN], [1.0, 4.0], [1.0, NAN]]]).unwrap();
    sandbox.write("x.ts", "@targetLabel false\n@data\n\n1,1,1,1:2,?,4,nan:\n");
    for (file, line) in [("x.npy", ""), ("x.ts", ", on line 4,")] {
        let message = format!(
            "{file}: sample 1 of channel 1 of series 0 (counted from 0){line} is NaN; give --missing"
        );
        sandbox.assert_refused(&format!("dtw {file} zero.ts --all-pairs"), 1, &message);
        assert_eq!(distances(&sandbox, &format!("{file} --missing drop")), "22.0\n");
        assert_eq!(distances(&sandbox, &format!("{file} --missing interpolate")), "49.0\n");
        assert_eq!(distances(&sandbox, &format!("{file} --channels 0")), "4.0\n");
    }
}

#[test]
fn options_and_sets_that_do_not_fit_are_refused() {
    let sandbox = with_set();
    sandbox.write("rows.csv", "1,2,3\n");
    for (arguments, message) in [
        (
            "x.npy rows.csv",
            "x.npy has 2 series of up to 3 x 2 samples, and rows.csv has 1 series of up to 3 x 1",
        ),
        ("x.npy --channels 2", "x.npy: has no channel '2' for --channels"),
        ("x.npy --label-column 0", "x.npy: has no columns for --label-column"),
        ("rows.csv rows.csv --time-axis 0", "rows.csv: has 2 axes, so each row is a series"),
    ] {
        sandbox.assert_refused(&format!("dtw {arguments} --all-pairs"), 1, message);
    }
    sandbox.assert_refused("dtw zero.ts zero.ts", 1, "zero.ts: is a .ts file");
}

#[test]
fn every_way_of_saving_a_ts_file_gives_the_same_set() {
    let timed = "@timeStamps True\n@targetlabel true\n@data\n(0,1),(1,2),(2,3):(0,10),(1,20),(2,30):Up\n\
                 (2007-01-01 00:00:00,5),(2007-01-01 00:01:00,4):(2007-01-01 00:00:00,0),(2007-01-01 00:01:00,0):down";
    let files = [
        TS.into(),
        timed.into(),
        format!("\u{feff}# About\n%\n\n{TS}\n# end").replace('\n', "\r\n").into(),
        TS.replace("@problemName x", "@DIMENSIONS\t2\n@equallength FALSE\n@source lab")
            .replace(',', " , ")
            .into(),
        TS.replace("4:0,0", "4,?:0,0,NaN").into(),
        gzip(TS),
        format!("\u{feff}{TS}").encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>(),
    ];
    let sandbox = with_set();
    for file in files {
        sandbox.write("x", &file);
        let line = |row, value, label| json!({ "row": row, "nearest": 0, "value": value, "label": label });
        let lines = [line(0, 1414.0, "Up"), line(1, 41.0, "down")];
        assert_eq!(sandbox.json("dtw x zero.ts --all-pairs"), lines, "{}", file.escape_ascii());
    }
}

#[test]
fn labels_of_a_ts_file_predict_those_of_another_set() {
    let sandbox = with_set();
    sandbox.write("x.ts", TS.replace(":down", ":=1+2"));
    let listing = "row\tnearest\tvalue\tnearest_label\n0\t0\t0.0\tUp\n1\t1\t0.0\t'=1+2\n";
    assert_eq!(sandbox.run("dtw x.npy x.ts --all-pairs", b"", 0), (listing.into(), String::new()));
    let notes = sandbox.run("dtw - x.ts --all-pairs --label-column 0 --channels 0", b"Up,1,3\nUp,5,5\n", 0).1;
    assert!(notes.contains("another label in 1 of 2 rows"), "{notes}");
}

#[test]
fn a_fault_in_a_ts_file_is_named_with_its_line() {
    for (from, to, message) in [
        ("20", "2O", "line 4: channel 1 (counted from 0): sample 1: '2O' is not a number"),
        ("5,4:", "5,:", "line 5: channel 0 (counted from 0): sample 1: the field is empty"),
        (":0,0", ":0", "line 5: channel 0 has 2 samples and channel 1 has 1"),
        (":0,0", "", "line 5: the number of channels is 1 here, and 2 above"),
        (":down", "", "line 5: the tags promise a label"),
        (":down", ":", "line 5: the tags promise a label"),
        ("@problemName x", "@univariate true", "line 4: the number of channels is 2 here, and 1 above"),
        ("@problemName x", "@equalLength true", "line 5: the series has 2 time steps and the first has 3"),
        (
            "@problemName x",
            "@timeStamps true",
            "line 4: channel 0 (counted from 0): sample 0: '1' is not (time,",
        ),
        ("true", "yes", "line 2: '@classLabel yes Up down': expected true or false"),
        ("@classLabel", "@labels", "line 3: no tag says whether the series have labels"),
        ("@data\n", "", "line 3: '1,2,3:10,20,30:Up' is no @ tag"),
        ("@data\n", "@data ", "line 3: @data needs a line of its own"),
        ("\n1,2,3:10,20,30:Up\n5,4:0,0:down", "", "holds no series below @data"),
        ("5,4:0,0", "?:?", "series 1 (counted from 0), on line 5, has no samples"),
        (
            TS,
            "@timeStamps true\n@classLabel false\n@data\n(0,1):(1,1)",
            "line 4: channel 1 (counted from 0) has other times",
        ),
    ] {
        let sandbox = Sandbox::new();
        sandbox.write("x.ts", TS.replace(from, to));
        sandbox.assert_refused("dtw x.ts --all-pairs", 1, &format!("x.ts: {message}"));
    }
}
