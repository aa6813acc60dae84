//! `dtw --subsequence --top`.

use serde_json::json;

use crate::series::with_series;

#[test]
fn matches_come_best_first_with_their_paths() {
    let sandbox = with_series("1,5\n", "2,5,20,1,5,20,1,7\n");
    let command = "dtw x.csv y.csv --subsequence --check";
    assert_eq!(
        sandbox.output(&format!("{command} --top 3 --path path.csv")),
        "rank\tstart\tend\tvalue\n1\t3\t4\t0.0\n2\t0\t1\t1.0\n3\t6\t7\t4.0\n"
    );
    assert_eq!(sandbox.read("path.csv"), "0,3\n1,4\n0,0\n1,1\n0,6\n1,7\n");
    assert_eq!(
        sandbox.json(&format!("{command} --top 2 --steps asymmetric"))[1],
        json!({ "rank": 2, "start": 0, "end": 1, "value": 1.0, "normalized": 0.5 })
    );
    sandbox.assert_refused("dtw x.csv y.csv --top 2", 2, "--subsequence");
}

#[test]
fn a_note_tells_when_the_columns_run_out() {
    let sandbox = with_series("1,5\n", "1,5,1,5\n");
    let (listing, notes) = sandbox.run("dtw x.csv y.csv --subsequence --top 3", b"", 0);
    assert_eq!(listing, "rank\tstart\tend\tvalue\n1\t0\t1\t0.0\n2\t2\t3\t0.0\n");
    assert_eq!(notes, "note: the columns leave room for only 2 of 3 matches\n");
    let (listing, notes) =
        sandbox.run("dtw - x.csv --subsequence --top 3 --steps symmetricP1", b"1,2,3,4,5,6,7,8\n", 0);
    assert!(listing.is_empty() && notes.contains("there is no path: "), "{listing}{notes}");
}
