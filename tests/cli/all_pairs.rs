//! `--all-pairs` on tables: the listing, labels and padding.

use ndarray::array;
use ndarray_npy::write_npy;
use serde_json::json;

use crate::sandbox::Sandbox;
use crate::series::with_series;

#[test]
fn all_pairs_lists_the_nearest_or_writes_the_matrix() {
    let sandbox = with_series("0,2,2\n5,5,4\n", "5,5\n0,2\n");
    assert_eq!(
        sandbox.output("dtw x.csv y.csv --all-pairs --check"),
        "row\tnearest\tvalue\n0\t1\t0.0\n1\t0\t1.0\n"
    );
    assert_eq!(
        sandbox.json("frechet x.csv y.csv --all-pairs -o all.csv --check"),
        [json!({ "rows": 2, "columns": 2 })]
    );
    assert_eq!(sandbox.read("all.csv"), "5.0,0.0\n1.0,5.0\n");
}

#[test]
fn labels_stay_text_wherever_they_stand() {
    let files = [
        (0, "01\t5\t6\n1.0\t7\t9\n", ["01", "1.0"]),
        (0, "  1.0000000e+00  5  6\n  -1  7  9\n", ["1.0000000e+00", "-1"]),
        (0, "class,a,b\nslow walk,5,6\n\"run, \"\"fast\"\"\",7,9\n", ["slow walk", "run, \"fast\""]),
        (0, "Walks,,\n,,\nup,5,6\ndown,7,9\n", ["up", "down"]),
        (2, "5,6,NA\n7,9,b\n", ["NA", "b"]),
        (1, "5;up;6,0\n7;down;9,0\n", ["up", "down"]),
        (0, ",label,0,1\n0,up,5,6\n1,down,7,9\n", ["up", "down"]),
    ];
    for (column, text, [first, second]) in files {
        let sandbox = with_series(text, text);
        let line = |row, label| json!({ "row": row, "nearest": row, "value": 0.0, "label": label, "nearest_label": label });
        let command = format!("dtw x.csv y.csv --all-pairs --label-column {column}");
        assert_eq!(sandbox.json(&command), [line(0, first), line(1, second)], "{text}");
        sandbox.output(&format!("{command} -o all.csv"));
        assert_eq!(sandbox.read("all.csv"), "0.0,13.0\n13.0,0.0\n", "{text}");
    }
}

#[test]
fn labels_are_escaped_as_sequence_names_are() {
    let sandbox = Sandbox::new();
    sandbox.write("x.csv", b"gr\xfcn,1,2\ngr\xf6n,3,4\n\xc2\x9b\x1b[2J,7,9\n");
    let lines = sandbox.json("dtw x.csv x.csv --all-pairs --label-column 0");
    assert_eq!(
        Vec::from_iter(lines.iter().map(|line| &line["label"])),
        [r"gr\xfcn", r"gr\xf6n", r"\u{9b}\x1b[2J"]
    );
}

#[test]
fn labels_that_are_one_number_are_equal() {
    let sandbox = with_series("1,0,0\n2,5,5\n3,9,9\n", "1.0,0,0\n2e0,5,5\n3.5,9,9\n");
    let notes = sandbox.run("dtw x.csv y.csv --all-pairs --label-column 0", b"", 0).1;
    assert!(notes.contains("another label in 1 of 3 rows"), "{notes}");
}

#[test]
fn a_column_like_class_labels_needs_the_option() {
    let whole = "1,10,20,30\n2,11,21,31\n1,12,22,32\n2,13,23,33\n";
    for (text, advice) in [
        ("1,0.5,0.25\n2,1.5,0.75\n", "--label-column 0"),
        (whole, "--label-column 0"),
        ("0,7\n1,3\n2,9\n3,4\n4,4\n5,1\n6,8\n7,2\n", "--index yes, for row numbers"),
        ("0.5,0.25,0.5,0\n1.5,0.75,0.5,1\n", "--label-column 3"),
        ("a,class\n1,2\n3,4\n", "--label-column K"),
        ("name,a,b\ncat,1,2\ndog,3,4\n", "--label-column K"),
    ] {
        with_series(text, text).assert_refused("dtw x.csv y.csv --all-pairs", 1, advice);
    }
    let sandbox = with_series("1,0.5,0.25\n", "0,0.5,0.25\n");
    assert_eq!(sandbox.json("dtw x.csv y.csv --all-pairs --label-column none")[0]["value"], 1.0);
    assert_eq!(sandbox.json("dtw y.csv y.csv --all-pairs")[0]["value"], 0.0);
    write_npy(sandbox.path("y.npy"), &array![[1.0, 0.5, 0.25]]).unwrap();
    sandbox.assert_refused(
        "dtw y.csv y.npy --all-pairs",
        1,
        "y.npy: the first column looks like class labels",
    );
}

#[test]
fn missing_samples_at_the_end_of_a_record_are_padding() {
    for text in ["a\t1\t3\tNaN\nb\t9\tNaN\tNaN\n", "a,1,3,\nb,9,,\n", "y;p;q;r\na;1;3;NA\nb;9;;\n"] {
        let sandbox = with_series(text, "");
        write_npy(sandbox.path("y.npy"), &array![[7.0, 1.0, 1.0, 3.0], [8.0, 8.0, 8.0, f64::NAN]]).unwrap();
        let lines = sandbox.output("dtw x.csv y.npy --all-pairs --label-column 0 --check");
        assert_eq!(lines, "row\tnearest\tvalue\tlabel\tnearest_label\n0\t0\t0.0\ta\t7\n1\t1\t2.0\tb\t8\n");
        assert_eq!(sandbox.output("dtw x.csv y.npy --all-pairs --label-column 0 --padded"), lines);
    }
}

#[test]
fn a_title_among_ragged_records_does_not_hide_those_above_it() {
    let sandbox = with_series("a,1,3\nReport\nb,9,8,7\nc,5,5,5,7\n", "d,5\n");
    sandbox.assert_refused(
        "dtw x.csv y.csv --all-pairs --label-column 0",
        1,
        "row 1 (counted from 0) has no samples",
    );
}

#[test]
fn records_may_differ_in_length_without_padding() {
    for text in ["a,1,3\nb,9\nc,5,5,5,7\n", "a 1 3\nb 9\nc 5 5 5 7\n", "y;p;q;r;s\na;1;3,0\nb;9\nc;5;5;5;7\n"]
    {
        let sandbox = with_series(text, "d,5\n");
        sandbox.output("dtw x.csv y.csv --all-pairs --label-column 0 -o all.csv");
        assert_eq!(sandbox.read("all.csv"), "20.0\n16.0\n4.0\n", "{text}");
    }
    let sandbox = with_series("p,q,r\n9,2,3\n4,5,6\n7,8,9,10\n", "5\n");
    assert_eq!(sandbox.json("dtw x.csv y.csv --all-pairs")[2]["value"], 54.0);
}

#[test]
fn a_missing_sample_inside_a_record_needs_the_option() {
    let sandbox = with_series("2,,6,\n", "2,6\n");
    sandbox.assert_refused("dtw x.csv y.csv --all-pairs", 1, "line 1, column 2: a sample is missing inside");
    write_npy(sandbox.path("x.npy"), &array![[2.0, f64::NAN, 6.0, f64::NAN]]).unwrap();
    sandbox.assert_refused("dtw x.npy y.csv --all-pairs", 1, "sample 1 of row 0 (counted from 0) is NaN");
    for x in ["x.csv", "x.npy"] {
        assert_eq!(sandbox.json(&format!("dtw {x} y.csv --all-pairs --missing drop"))[0]["value"], 0.0);
        assert_eq!(
            sandbox.json(&format!("dtw {x} y.csv --all-pairs --missing interpolate"))[0]["value"],
            4.0
        );
    }
}

#[test]
fn top_ranks_the_neighbours_and_goes_with_the_matrix() {
    let sandbox = with_series("0\n10\n", "3\n9\n-3\n");
    let listing = "row\trank\tnearest\tvalue\n0\t1\t0\t9.0\n0\t2\t2\t9.0\n1\t1\t1\t1.0\n1\t2\t0\t49.0\n";
    assert_eq!(sandbox.output("dtw x.csv y.csv --all-pairs --top 2 --check"), listing);
    assert_eq!(sandbox.output("dtw x.csv y.csv --all-pairs --top 2 -o all.csv"), listing);
    assert_eq!(sandbox.read("all.csv"), "9.0,81.0,9.0\n49.0,1.0,169.0\n");
    let lines = sandbox.json("frechet x.csv y.csv --all-pairs --top 9");
    assert_eq!((lines.len(), &lines[5]), (6, &json!({ "row": 1, "rank": 3, "nearest": 2, "value": 13.0 })));
    sandbox.assert_refused("dtw x.csv y.csv --all-pairs --top 0", 2, "--top");
    sandbox.assert_refused("frechet x.csv y.csv --top 1", 2, "--all-pairs");
}

#[test]
fn in_one_file_no_series_is_its_own_neighbour() {
    let sandbox = with_series("0\n10\n4\n", "5\n");
    for (command, [near, far]) in [("dtw", [16, 36]), ("frechet", [4, 6])] {
        assert_eq!(
            sandbox.output(&format!("{command} x.csv --all-pairs --check")),
            format!("row\tnearest\tvalue\n0\t2\t{near}.0\n1\t2\t{far}.0\n2\t0\t{near}.0\n")
        );
    }
    sandbox.output("dtw x.csv --all-pairs -o all.csv");
    assert_eq!(sandbox.read("all.csv"), "0.0,100.0,16.0\n100.0,0.0,36.0\n16.0,36.0,0.0\n");
    sandbox.assert_refused("dtw y.csv --all-pairs", 1, "y.csv: ");
    sandbox.assert_refused("dtw x.csv", 2, "<Y>");
}

#[test]
fn several_neighbours_vote_and_the_nearest_decides_a_tie() {
    let sandbox = with_series("cat,0\n", "dog,1\ncat,2\ncat,3\ndog,19\n");
    for (top, note) in [
        (1, "the nearest neighbour has another label in 1"),
        (2, "the majority of the 2 nearest has another label in 1"),
        (3, "the majority of the 3 nearest has another label in 0"),
        (9, "the majority of the 4 nearest has another label in 1"),
    ] {
        let command = format!("dtw x.csv y.csv --all-pairs --label-column 0 --top {top}");
        assert_eq!(sandbox.run(&command, b"", 0).1, format!("note: {note} of 1 rows\n"));
    }
}

#[test]
fn pairs_without_a_path_are_counted_and_explained() {
    let sandbox = with_series("1,2,3\n4,5\n", "1,2,3\n1,2\n7,8,9\n");
    let (_, notes) = sandbox.run("dtw x.csv y.csv --all-pairs --steps monotonic -o all.csv --check", b"", 0);
    assert_eq!(sandbox.read("all.csv"), "0.0,1.0,108.0\ninf,18.0,inf\n");
    assert!(notes.contains("2 of the pairs have no path, such as row 1 and column 0: "), "{notes}");
}
