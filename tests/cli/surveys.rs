//! `eikonal` with files of sources and receivers, and `sor` with a mask.

use approx::assert_relative_eq;
use ndarray::{Array2, array};
use ndarray_npy::{read_npy, write_npy};

use crate::plots::{PATH, pixels};
use crate::sandbox::Sandbox;

fn with_rock() -> Sandbox {
    let sandbox = Sandbox::new();
    write_npy(sandbox.path("rock.npy"), &Array2::from_elem((30, 60), 2.0)).unwrap();
    sandbox
}

#[test]
fn each_source_gets_a_row_of_times_and_its_rays() {
    let sandbox = with_rock();
    sandbox.write("shots.csv", "z,x\r\n0,5\r\n80,125\r\n");
    sandbox.write("line.txt", "Column Row\n65 0\n95 120\n");
    let command = "eikonal rock.npy --spacing 10,5 --positions distance --sources shots.csv --receivers line.txt --check";
    let (_, notes) =
        sandbox.run(&format!("{command} --each --times t.npy --rays rays.npy --plot plot.png"), b"", 0);
    assert!(notes.contains("are taken as row,column"), "{notes}");
    let times: Array2<f64> = read_npy(sandbox.path("t.npy")).unwrap();
    assert_relative_eq!(times, array![[30.0, 75.0], [50.0, 25.0]], epsilon = 1e-9);
    let rays: Array2<f64> = read_npy(sandbox.path("rays.npy")).unwrap();
    assert_eq!(
        [rays.row(0), rays.row(rays.nrows() - 1)],
        [array![0.0, 0.0, 0.0, 5.0], array![1.0, 1.0, 120.0, 95.0]]
    );
    assert!(pixels(&sandbox, PATH).len() > 50);

    let together = serde_json::from_value::<[f64; 2]>(sandbox.json(command)[0]["times"].clone()).unwrap();
    assert_relative_eq!(together[..], [30.0, 25.0], epsilon = 1e-9);
}

#[test]
fn a_file_of_positions_must_fit_the_grid() {
    let sandbox = with_rock();
    for (positions, message) in [
        ("1,2,3\n", "r.csv: a position in this grid is row,column, and a line has 3 numbers"),
        ("x (m),z (m)\n1,2\n", "may not be in the order of the grid's axes"),
        ("1,2\n30,2\n", "the receiver 30,2 is outside"),
    ] {
        sandbox.write("r.csv", positions);
        sandbox.assert_refused("eikonal rock.npy --source 0,0 --receivers r.csv --rays rays.csv", 1, message);
    }
    sandbox.assert_refused("eikonal rock.npy --source 0,0 --rays rays.csv", 2, "--receivers");
    sandbox.assert_refused("eikonal rock.npy --source 0,0 --receivers r.csv --times r.csv", 2, "r.csv");
}

#[test]
fn options_for_the_positions_leave_the_speed_alone() {
    let sandbox = Sandbox::new();
    sandbox.write("speed.csv", "1,1,1\n1,1,1\n");
    sandbox.write("r.csv", "7,0.1,0.2\n");
    write_npy(sandbox.path("edge.npy"), &array![[0.1_f32, 0.2]]).unwrap();
    let command = "eikonal speed.csv --source 0.1,0 --spacing 0.1 --positions distance --receivers";
    sandbox.assert_refused(&format!("{command} r.csv --index yes"), 2, "`--index no,yes`");
    for receivers in ["r.csv --index no,yes", "edge.npy"] {
        let summary = sandbox.json(&format!("{command} {receivers}")).remove(0);
        assert_eq!(summary["columns"], 3);
        assert_relative_eq!(summary["times"][0].as_f64().unwrap(), 0.2, epsilon = 1e-9);
    }
    sandbox.assert_refused(
        &format!("{command} edge.npy --source 0,0.3"),
        1,
        "the position [0, 0.3] is outside the grid",
    );
}

#[test]
fn a_mask_holds_cells_between_insulated_sides() {
    let sandbox = Sandbox::new();
    sandbox.write("u.csv", "4,0,0,0,8\n4,0,0,0,8\n");
    sandbox.write("mask.csv", "255,0,0,0,1\n255,0,0,0,1\n");
    sandbox.output("sor u.csv --fixed mask.csv --neumann all -o u.npy --check");
    let table: Array2<f64> = read_npy(sandbox.path("u.npy")).unwrap();
    assert_relative_eq!(table.row(1), array![4.0, 5.0, 6.0, 7.0, 8.0], epsilon = 4e-6);
}
