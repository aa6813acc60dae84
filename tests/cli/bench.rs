//! `bench`, at sizes that take no time.

use serde_json::Value;

use crate::sandbox::Sandbox;

#[test]
fn each_job_is_timed_and_checked_at_each_size() {
    let arguments = "bench local cigar pairs path sor --size 40,70 --backend cpu --format json";
    let (output, _) = Sandbox::new().run(arguments, b"", 0);
    let rows: Vec<Value> = output.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let cells: Vec<_> = rows.iter().map(|row| row["cells"].as_u64().unwrap()).collect();
    assert_eq!(cells, [1600, 4900, 1600, 4900, 900_000, 1_575_000, 1600, 4900, 144_400, 462_400]);
    assert!(rows.iter().all(|row| row["checked_by"] == "the reference" && row["runs"].as_u64() >= Some(3)));
}

#[test]
fn an_unknown_job_is_bad_usage() {
    let (_, errors) = Sandbox::new().run("bench lcoal", b"", 2);
    assert!(errors.contains("local"), "{errors}");
}
