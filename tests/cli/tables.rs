//! Text tables as series and matrices: headings, keys, channels, missing samples and decimal commas.

use ndarray::array;
use ndarray_npy::write_npy;

use crate::path::with_costs;
use crate::series::with_series;

/// The value and the channels of `dtw` on these two files.
#[track_caller]
fn dtw(x: &str, y: &str, options: &str) -> (f64, u64) {
    let summary = &with_series(x, y).json(&format!("dtw x.csv y.csv {options}"))[0];
    (summary["value"].as_f64().unwrap(), summary["channels"].as_u64().unwrap())
}

#[track_caller]
fn assert_refused(x: &str, y: &str, options: &str, message: &str) {
    with_series(x, y).assert_refused(&format!("dtw x.csv y.csv {options}"), 1, message);
}

#[test]
fn a_time_or_a_named_index_is_not_data() {
    let monday = "timestamp,temp\n1700000000,20\n1700000060,25\n";
    for other in ["temp,Date\n20,1/2/24\n23,1/3/24\n", "id,temp\n7,20\n9,23\n", "20\n23\n"] {
        assert_eq!(dtw(monday, other, ""), (4.0, 1), "{other}");
    }
    assert_eq!(dtw("t,a\n0,1\n1,2\n", "t,a\n0,1\n4,2\n", "--index no"), (9.0, 2));
    assert_eq!(dtw("t,a\n0,1\n1,2\n", "t,a\n0,1\n4,2\n", "--channels t,a"), (9.0, 2));

    let sandbox = with_series(monday, "id,a,b\n10,1,9\n20,2,3\n");
    assert_eq!(sandbox.json("path y.csv")[0]["value"], 4.0);
    assert_eq!(with_costs(",time,a,b\n0,10,1,9\n1,20,2,3\n").json("path cost.csv")[0]["value"], 4.0);
    assert_eq!(sandbox.json("solve n+x --rows x=x.csv --shape 2,1")[0]["value"], 45.0);
}

#[test]
fn channels_match_by_name() {
    let x = "u,v\n1,5\n2,7\n";
    for y in
        ["V,U\n5,1\n8,2\n", "# v,u\n5,1\n8,2\n", "v,u\nm,m\n5,1\n8,2\n", "V1,V2\n1,5\n2,8\n", "1,5\n2,8\n"]
    {
        assert_eq!(dtw(x, y, ""), (1.0, 2), "{y}");
    }
    assert_refused(x, "p,q\n1,5\n2,8\n", "", "the channels' names differ");
    assert_refused("V1,V2\n1,5\n2,7\n", "V2,V3\n1,5\n2,8\n", "", "give --channels");
    assert_eq!(dtw(x, "p,q\n1,5\n2,8\n", "--channels 0,1"), (1.0, 2));
    assert_eq!(dtw("u\n1\n2\n", "p\n1\n4\n", ""), (4.0, 1));
}

#[test]
fn channels_that_are_not_picked_are_not_read() {
    let (x, y) = ("u,site,v,w\n1,a,5,\n2,b,7,NA\n", "v,u\n5,1\n9,3\n");
    assert_eq!(dtw(x, y, "--channels v,u"), (5.0, 2));
    assert_eq!(dtw(x, "5\n9\n", "--channels v"), (4.0, 1));
    assert_refused(
        y,
        y,
        "--channels w",
        "x.csv: has no channel 'w' for --channels: it has 2 x 2 samples, headed 'v,u'",
    );
    assert_refused("5\n9\n", "5\n9\n", "--channels w", "neither has");
    assert_refused("a,a\n1,2\n3,4\n", y, "--channels a", "several columns called 'a'");
}

#[test]
fn options_settle_the_first_row_and_column() {
    let cost = |text, options| with_costs(text).json(&format!("path cost.csv {options}"))[0]["value"].clone();
    let numbered = "0,1,2\n1.5,9,9\n2,3,4\n";
    with_costs(numbered).assert_refused("path cost.csv", 1, "--header yes or --header no");
    assert_eq!(cost(numbered, "--header yes"), 8.5);
    assert_eq!(cost("Costs\n0,1\n7,0.5\n", "--header no"), 0.5);
    assert_eq!(cost("a,b\n7,0.5\n", "--header yes"), 7.5);
    assert_eq!(cost(",10,20\n5,1,9\n3,9,2\n", "--header yes --index yes"), 3.0);
    assert_eq!(cost("x,1,9\ny,9,2\n", "--index yes"), 3.0);
    with_costs("a,b\n1,2\n").assert_refused("path cost.csv --header no", 1, "line 1, column 1: 'a'");
    with_costs(numbered).assert_refused("path cost.csv --header yes,no", 2, "takes one value");
}

#[test]
fn each_series_may_have_its_own_answer() {
    let (pandas, plain) = ("0\n0.5\n2.5\n", "1.5\n2.5\n");
    assert_eq!(dtw(pandas, plain, "--header yes,no"), (1.0, 1));
    assert_refused(pandas, plain, "--header yes", "give --header yes,no or no,yes");
    assert_eq!(dtw(plain, "7,0.5\n3,2.5\n", "--index no,yes"), (1.0, 1));
}

#[test]
fn more_channels_than_samples_needs_the_time_axis() {
    let (x, y) = ("1,1,4\n0,0,0\n", "1,4,4\n0,0,2\n");
    assert_refused(x, y, "", "--time-axis 1 if each row is a channel");
    assert_eq!(dtw(x, y, "--time-axis 1"), (4.0, 2));
    assert_eq!(dtw(x, y, "--time-axis 0"), (13.0, 3));
    assert_eq!(dtw(x, y, "--time-axis 1 --channels 0"), (0.0, 1));
    assert_eq!(dtw(&format!("x,y,z\n{x}"), y, ""), (13.0, 3));

    let sandbox = with_series("", "");
    write_npy(sandbox.path("x.npy"), &array![[1.0, 2.0, 3.0]]).unwrap();
    sandbox.assert_refused("frechet x.npy x.npy", 1, "both are 1 x 3");
    assert_eq!(sandbox.json("frechet x.npy x.npy --time-axis 1")[0]["rows"], 3);
}

#[test]
fn a_missing_sample_is_dropped_or_interpolated_on_request() {
    for x in ["a\n2\n\n\n8\n", "2\n\"\"\n\"\"\n8\n", "t,a\n0,2\n1,NA\n2,\n3,8\n", "2,NaN,#N/A,8\n"] {
        assert_refused(x, "2\n8\n", "", "give --missing drop or --missing interpolate");
        assert_eq!(dtw(x, "2\n8\n", "--missing drop"), (0.0, 1), "{x}");
        assert_eq!(dtw(x, "2\n4\n6\n8\n", "--missing interpolate --window 0"), (0.0, 1), "{x}");
    }
    let (x, y) = ("a,b\n1,\n2,5\n\n,6\n", "2,5\n2,5\n");
    assert_eq!(dtw(x, y, "--missing drop"), (0.0, 2));
    assert_eq!(dtw(x, y, "--missing interpolate"), (2.0, 2));
    assert_refused("a,b\n1,\n2,\n", y, "--missing interpolate", "channel 1 (counted from 0) has no samples");
}

#[test]
fn decimal_commas_make_no_second_channel() {
    assert_eq!(dtw("0,051\n1,5\n", "0.051\n1.25\n", ""), (0.0625, 1));
    assert_eq!(dtw("0,5\t1\n1,5\t2\n", "0.5,1\n1.25,2\n", ""), (0.0625, 2));
    let (x, y) = ("1,5\n2,25\n", "1,5\n2,75\n");
    assert_refused(x, y, "", "--decimal comma");
    assert_eq!(dtw(x, y, "--decimal comma"), (0.25, 1));
    assert_eq!(dtw(x, y, "--decimal point"), (2500.0, 2));
}
