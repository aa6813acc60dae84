//! `sor`, `eikonal`, `reconstruct` and `fill`, with the manual's examples. `volumes.rs` and `surveys.rs` have more.

use ndarray::{Array2, array};
use ndarray_npy::{read_npy, write_npy};
use serde_json::json;

use crate::sandbox::Sandbox;

#[test]
fn sor_runs_exact_sweeps_or_until_it_converges() {
    let sandbox = Sandbox::new();
    sandbox.write("plate.csv", "0,16,16,0\n0,0,0,0\n0,0,0,0\n");
    let (summary, notes) =
        sandbox.run("sor plate.csv --omega 1 --sweeps 1 -o u.csv --check --format json", b"", 0);
    assert_eq!(
        summary,
        "{\"rows\":3,\"columns\":4,\"sweeps\":1,\"converged\":false,\"residual\":5.0,\"omega\":1.0}\n"
    );
    assert!(notes.contains("not converged after 1 sweep,"), "{notes}");
    assert_eq!(sandbox.read("u.csv").lines().nth(1), Some("0.0,4.0,5.0,0.0"));

    let summary = &sandbox.json("sor plate.csv -o u.npy --check")[0];
    assert_eq!((&summary["sweeps"], &summary["converged"]), (&json!(16), &json!(true)));
    approx::assert_relative_eq!(
        read_npy::<_, Array2<f64>>(sandbox.path("u.npy")).unwrap()[[1, 1]],
        16.0 / 3.0,
        epsilon = 1e-9
    );
    let (summary, error) =
        sandbox.run("sor plate.csv --sweeps 1 --tolerance 1e-6 -o short.csv --format json", b"", 4);
    assert!(summary.contains("\"converged\":false") && error.contains("raise --sweeps"), "{error}");
    assert_eq!(sandbox.read("short.csv").lines().count(), 3);
    let (_, error) = sandbox.run("sor plate.csv --precision f32 --tolerance 1e-12", b"", 4);
    assert!(error.contains("use --precision f64"), "{error}");
    sandbox.assert_refused("sor plate.csv --omega 2 -o v.npy", 2, "between 0 and 2");
    sandbox.assert_refused("sor plate.csv --tolerance -1 -o v.npy", 2, "a number from 0");
    sandbox.assert_refused("sor plate.csv --spacing -1 -o v.npy", 2, "a number above 0");
}

#[test]
fn travel_times_go_round_an_obstacle() {
    let sandbox = Sandbox::new();
    sandbox.write("speed.csv", "1,0,1\n1,0.5,1\n");
    let summary =
        sandbox.json("eikonal speed.csv --source 0,0 --spacing 10,1 --scheme plain -o t.csv --check");
    assert_eq!(summary, [json!({ "rows": 2, "columns": 3, "sweeps": 1, "converged": true })]);
    assert_eq!(sandbox.read("t.csv"), "0.0,inf,23.0\n10.0,12.0,13.0\n");

    let (_, notes) = sandbox.run("eikonal speed.csv --source 0,0 --source 1,2 --sweeps 0 -o t.csv", b"", 0);
    assert!(notes.contains("not converged"), "{notes}");
    assert_eq!(sandbox.read("t.csv"), "0.0,inf,inf\ninf,inf,0.0\n");
    sandbox.assert_refused(
        "eikonal speed.csv --source 2,0 -o x.csv",
        1,
        "speed.csv: the source 2,0 is outside",
    );
    sandbox.assert_refused("eikonal speed.csv --source -1,0 -o x.csv", 2, "a row and a column from 0");
}

#[test]
fn reconstruction_keeps_the_type_of_the_mask() {
    let sandbox = Sandbox::new();
    write_npy(sandbox.path("mask.npy"), &array![[9_u8, 0, 8], [0, 7, 0]]).unwrap();
    sandbox.write("seed.csv", "5,0,0\n0,0,0\n");
    for (connectivity, expected) in [(8, array![[5, 0, 5], [0, 5, 0]]), (4, array![[5, 0, 0], [0, 0, 0]])] {
        sandbox
            .output(&format!("reconstruct seed.csv mask.npy --connectivity {connectivity} -o r.npy --check"));
        assert_eq!(read_npy::<_, Array2<u8>>(sandbox.path("r.npy")).unwrap(), expected);
    }
    sandbox.assert_refused(
        "reconstruct seed.csv mask.npy --method erosion -o x.npy",
        1,
        "below the mask at row 0",
    );
    for (seed, place) in
        [("5,0,0\n0,-1,0\n", "-1 at row 1, column 1"), ("5,0,0.5\n0,0,0\n", "0.5 at row 0, column 2")]
    {
        sandbox.write("seed.csv", seed);
        sandbox.assert_refused("reconstruct seed.csv mask.npy -o x.npy", 1, &format!("seed.csv: {place}"));
    }

    sandbox.write("mask.csv", "9,0,8\n0,7,0\n");
    sandbox.output("reconstruct seed.csv mask.csv -o r.csv");
    assert_eq!(sandbox.read("r.csv"), "5.0,0.0,5.0\n0.0,5.0,0.0\n");
}

#[test]
fn a_depression_fills_to_where_it_spills() {
    let sandbox = Sandbox::new();
    write_npy(sandbox.path("dem.npy"), &array![[9_i16, 9, 9, 9], [9, -1, 2, 9], [9, 9, 9, 4]]).unwrap();
    for (connectivity, level) in [(8, 4), (4, 9)] {
        sandbox.output(&format!("fill dem.npy --connectivity {connectivity} -o filled.npy --check"));
        let filled: Array2<i16> = read_npy(sandbox.path("filled.npy")).unwrap();
        assert_eq!(filled.row(1), array![9, level, level, 9]);
    }
}
