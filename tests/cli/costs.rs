//! `--cost` and `--z-normalize`, and tracks of latitude and longitude.

use approx::assert_relative_eq;

use crate::sandbox::Sandbox;
use crate::series::with_series;

/// One degree of a great circle, in metres.
const DEGREE: f64 = 6_371_000.0 * std::f64::consts::PI / 180.0;

#[track_caller]
fn assert_value(sandbox: &Sandbox, arguments: &str, expected: f64) {
    let found = sandbox.json(&format!("{arguments} --check"))[0]["value"].as_f64().unwrap();
    assert_relative_eq!(found, expected, epsilon = 1e-12, max_relative = 1e-9);
}

#[test]
fn dtw_adds_each_cost_and_frechet_takes_the_greatest() {
    // With one sample in Y, the path visits every sample of X.
    let sandbox = with_series("u,v\n0,4\n0,0\n-3,0\n", "u,v\n3,0\n");
    for (cost, sum, greatest) in
        [("squared", 70.0, 36.0), ("euclidean", 14.0, 6.0), ("manhattan", 16.0, 7.0), ("cosine", 4.0, 2.0)]
    {
        assert_value(&sandbox, &format!("dtw x.csv y.csv --cost {cost}"), sum);
        assert_value(&sandbox, &format!("frechet x.csv y.csv --cost {cost}"), greatest);
    }
}

#[test]
fn z_normalizing_removes_level_and_scale() {
    // These become -1, 1, 1, -1 and 1, -1.
    let sandbox = with_series("10,30,30,10\n", "7,5\n");
    assert_value(&sandbox, "dtw x.csv y.csv --z-normalize", 4.0);
    assert_value(&sandbox, "frechet x.csv y.csv --z-normalize", 2.0);
    assert_value(&sandbox, "dtw x.csv y.csv --z-normalize --all-pairs --label-column none", 4.0);
}

#[test]
fn degrees_need_an_explicit_cost() {
    for heading in ["lat,lon", "LNG,LAT", "Latitude (deg),Longitude (deg)", "gps_lat,gps_long"] {
        let sandbox = with_series("60,10\n60,13\n", &format!("{heading}\n60,10\n60,14\n"));
        for command in ["dtw", "frechet"] {
            sandbox.assert_refused(
                &format!("{command} x.csv y.csv --decimal point"),
                1,
                "y.csv: is headed as latitude",
            );
            assert_value(&sandbox, &format!("{command} x.csv y.csv --cost euclidean --decimal point"), 1.0);
        }
    }
    let accelerations = "lat_accel,long_accel\n1,2\n3,5\n";
    assert_value(&with_series(accelerations, accelerations), "dtw x.csv y.csv", 0.0);
}

#[test]
fn headings_decide_which_channel_is_the_latitude() {
    // Each point of X lies one degree south of its partner. Swapped channels would give half of that.
    let tracks = [
        "lat,lon\n11.0,60\n11,70\n",
        "Longitude,Latitude\n60,11.0\n70,11\n",
        "name,ele,lng,lat\nhome,NA,60,11.0\nwork,,70,11\n",
        "11.0,60\n11,70\n",
    ];
    for track in tracks {
        let sandbox = with_series("lon,lat\n60,10\n70,10\n", track);
        assert_value(&sandbox, "frechet x.csv y.csv --cost haversine", DEGREE);
        assert_value(&sandbox, "dtw y.csv x.csv --cost haversine", 2.0 * DEGREE);
    }
    let sandbox = with_series("lon,lat,ele\n60,10,5\n70,10,7\n", "lon,lat\n60,11\n70,11\n");
    let notes = sandbox.run("frechet x.csv y.csv --cost haversine", b"", 0).1;
    assert!(notes.contains("the column 'ele'"), "{notes}");
    assert_value(&sandbox, "frechet x.csv y.csv --cost haversine --channels lon,lat", DEGREE);
}

#[test]
fn what_may_be_no_track_is_refused() {
    let sandbox = with_series("x,y\n60,10\n70,10\n", "x,y\n60,11\n70,11\n");
    sandbox.assert_refused(
        "dtw x.csv y.csv --cost haversine",
        1,
        "x.csv: has 2 x 2 samples, headed 'x,y', but",
    );
    assert_value(&sandbox, "frechet x.csv y.csv --cost haversine --channels y,x", DEGREE);
    let sandbox = with_series("1,2,3\n4,5,6\n", "lat,lon\n100,2\n3,4\n");
    sandbox.assert_refused("dtw x.csv x.csv --cost haversine", 1, "needs a latitude and a longitude");
    sandbox.assert_refused("dtw y.csv y.csv --cost haversine", 1, "100");
}
