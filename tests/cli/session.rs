//! What every solving command shares, and `devices`.

use serde_json::Value;

use crate::sandbox::Sandbox;

fn sandbox() -> Sandbox {
    Sandbox::with_sequences("GATTACA", "GATCA")
}

#[test]
fn stats_are_the_last_line_and_leave_out_the_check() {
    let arguments = "align q.fa t.fa --score-only --backend reference --check --stats";
    let opposite_strands = Sandbox::with_sequences("CTGAACGTAATCCGAT", "ATCGGATTACGTTCAG");
    let (_, errors) = opposite_strands.run(arguments, b"", 0);
    let (notes, last) = errors.trim_end().rsplit_once('\n').unwrap();
    let stats: Value = serde_json::from_str(last).unwrap();
    assert!(notes.starts_with("note: "));
    assert_eq!((&stats["backend"], &stats["cells"]), (&"reference".into(), &256.into()));
    assert!(stats["device"].is_string() && stats["solve_seconds"].is_f64());
    assert_eq!(stats.get("kernel_seconds"), None);
}

#[test]
fn solver_options_change_no_byte_of_the_results() {
    let sandbox = sandbox();
    let expected = sandbox.output("align q.fa t.fa --backend reference");
    for options in ["", "--backend cpu --threads 3", "--backend cpu --vector-level portable --memory 1M"] {
        assert_eq!(sandbox.output(&format!("align q.fa t.fa {options}")), expected, "{options}");
    }
}

#[test]
fn bad_solver_options_are_bad_usage() {
    for option in ["--threads 0", "--blocks 0", "--memory lots", "--backend tpu", "--schedule none"] {
        sandbox().assert_refused(&format!("align q.fa t.fa {option}"), 2, "invalid value");
    }
}

#[test]
fn an_absent_gpu_is_an_error_and_no_fall_back() {
    sandbox().assert_refused("align q.fa t.fa --backend gpu --device 999 -o out", 1, "GPU");
}

#[test]
fn devices_lists_gpus_or_why_not_and_then_the_cpu() {
    let sandbox = Sandbox::new();
    let devices = sandbox.json("devices");
    let (cpu, gpus) = devices.split_last().unwrap();
    assert!(gpus[0]["error"].is_string() || gpus[0]["resident_blocks"].is_u64());
    assert_eq!(cpu["vector_level"], cpu["vector_levels"][0]);
    for level in cpu["vector_levels"].as_array().unwrap() {
        let arguments = format!("align q.fa t.fa --backend cpu --vector-level {}", level.as_str().unwrap());
        assert_eq!(self::sandbox().json(&arguments)[0]["score"], 1);
    }
    assert_eq!(sandbox.output("devices").lines().count(), devices.len());
}
