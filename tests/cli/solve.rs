//! `wavetile solve`.

use ndarray::{Array2, array};
use serde_json::json;

use crate::sandbox::Sandbox;
use crate::series::with_series;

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
        ("x --rows x=g.csv --shape 2,2", 1, "2 channels"),
        (
            "x+y --rows x=g.csv --columns y=g.csv --shape 3,2",
            1,
            "g.csv: `x` gives 2 rows, but the shape gives 3",
        ),
        ("n+w --shape 2,2 --path p.csv", 1, "path"),
        ("n --shape 2,2 --outside 1", 2, "--window"),
        ("n --shape 2,2 --window 1 --outside 1e39 --precision f32", 1, "--outside 1e39 is too large for f32"),
        ("x --rows x=g.csv --all-pairs", 2, "one --rows and one --columns"),
        ("g --grid g=g.csv --all-pairs", 2, "cannot be used with"),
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

#[test]
fn a_window_a_path_and_the_best_cell() {
    let sandbox = with_series("0,0,3,0\n", "0,3,0,0\n");
    let warp = "solve (x-y)^2+min(n,w,nw) --border if(i==j,0,inf) --rows x=x.csv --columns y=y.csv --check";
    sandbox.output(&format!("{warp} --window 25% -o t.csv --path p.csv"));
    assert_eq!(
        sandbox.read("t.csv"),
        "0.0,9.0,inf,inf\n0.0,9.0,9.0,inf\ninf,0.0,9.0,18.0\ninf,inf,0.0,0.0\n"
    );
    assert_eq!(sandbox.read("p.csv"), "0,0\n1,0\n2,1\n3,2\n3,3\n");

    sandbox.output("solve n+w+nw --shape 2,2 --border 1 --window 0 --outside -5 -o t.csv --check");
    assert_eq!(sandbox.read("t.csv"), "-9.0,-5.0\n-5.0,-19.0\n");

    let runs = "solve if(x==y,nw+1,0) --rows x=x.csv --columns y=y.csv --check";
    let best = |value, row, column| {
        [json!({ "rows": 4, "columns": 4, "value": value, "row": row, "column": column })]
    };
    assert_eq!(sandbox.json(&format!("{runs} --best max --path p.csv")), best(3.0, 3, 2));
    assert_eq!(sandbox.read("p.csv"), "1,0\n2,1\n3,2\n");
    assert_eq!(sandbox.json(&format!("{runs} --best min")), best(0.0, 0, 1));
    let (_, notes) = sandbox.run("solve min(n,w) --shape 2,2 --border inf --path p.csv", b"", 0);
    assert_eq!((notes.as_str(), sandbox.read("p.csv").as_str()), ("note: there is no path\n", ""));
}

#[test]
fn channels_match_by_name_and_one_row_is_one_channel() {
    let sandbox = with_series("u,v\n1,50\n2,70\n", "v,u\n10,3\n20,4\n30,6\n");
    let value = |rule: &str| {
        sandbox.json(&format!("solve {rule} --rows x=x.csv --columns y=y.csv"))[0]["value"].clone()
    };
    assert_eq!(value("sum(x*y)"), 2.0 * 6.0 + 70.0 * 30.0);
    assert_eq!(value("x[i-1,1]+y[j,0]"), 56.0);
    assert_eq!(value("x+y --channels v"), 100.0);
    ndarray_npy::write_npy(sandbox.path("row.npy"), &array![[1.0, 2.0, 4.0]]).unwrap();
    assert_eq!(sandbox.json("solve n+x --rows x=row.npy --shape 3,1")[0]["value"], 7.0);
    assert_eq!(sandbox.json("solve sum(x) --rows x=row.npy --shape 1,1 --time-axis 0")[0]["value"], 7.0);

    sandbox.write("z.csv", "p,q\n1,2\n3,4\n");
    sandbox.assert_refused(
        "solve sum(x*y) --rows x=x.csv --columns y=z.csv",
        1,
        "x.csv and z.csv: the channels' names",
    );
    sandbox.write("z.csv", "p,q,r\n1,2,3\n3,4,5\n");
    sandbox.assert_refused("solve sum(x*y) --rows x=x.csv --columns y=z.csv", 1, "x.csv and z.csv: ");
}

#[test]
fn all_pairs_of_a_rule_go_within_one_file_or_across_two() {
    let sandbox = with_series("a,1,2\nb,9\na,2,2,2\n", "b,8\n");
    let warp = "solve abs(x-y)+min(n,w,nw) --border if(i==j,0,inf) --all-pairs --label-column 0 --check";
    let within =
        "row\tnearest\tvalue\tlabel\tnearest_label\n0\t2\t1.0\ta\ta\n1\t0\t15.0\tb\ta\n2\t0\t1.0\ta\ta\n";
    assert_eq!(sandbox.output(&format!("{warp} --rows x=x.csv --columns y=./x.csv")), within);
    assert_eq!(
        sandbox.run(&format!("{warp} --rows x=- --columns y=-"), sandbox.read("x.csv").as_bytes(), 0).0,
        within
    );
    let lines = sandbox.json(&format!("{warp} --rows x=y.csv --columns y=x.csv --top 2 -o all.csv"));
    assert_eq!(Vec::from_iter(lines.iter().map(|line| &line["nearest"])), [1, 0]);
    assert_eq!(sandbox.read("all.csv"), "13.0,1.0,18.0\n");
}

#[cfg(feature = "cuda")]
#[test]
fn without_nvrtc_the_gpu_says_how_to_get_it() {
    let mut command = Sandbox::new().command("solve n --shape 2,2 --backend gpu");
    let run = command.current_dir("/").env("WAVETILE_NVRTC", "missing.so").output().unwrap();
    assert_eq!(run.status.code(), Some(1));
    assert!(String::from_utf8(run.stderr).unwrap().contains("WAVETILE_NVRTC is \"missing.so\""));
}
