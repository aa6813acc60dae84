//! Ctrl-C and its kin end the run and leave files as they were.

use std::io::{Read, Write};
use std::process::Command;

use crate::long_jobs::signal as send;
use crate::sandbox::{Sandbox, start_reading};

/// A run that `signal` reaches while it reads, or once it has been given all of `input`.
fn stop(sandbox: &Sandbox, arguments: &str, input: Option<&str>, signal: &str) -> (Option<i32>, Vec<u8>) {
    let mut child = start_reading(sandbox.command(arguments));
    let mut pipe = child.stdin.take();
    if let Some(input) = input {
        pipe.take().unwrap().write_all(input.as_bytes()).unwrap();
    }
    send(signal, child.id());
    let ended = child.wait_with_output().unwrap();
    (ended.status.code(), ended.stderr)
}

#[test]
fn a_signal_ends_a_long_solve_and_a_blocked_read() {
    let letters = "GATTACA".repeat(200_000);
    let sandbox = Sandbox::with_sequences("", &letters);
    sandbox.write("out", "earlier");
    for (input, signal) in [(Some(&*letters), "INT"), (None, "INT"), (Some(&letters), "TERM")] {
        let ended = stop(&sandbox, "align - t.fa --backend reference -o out", input, signal);
        assert_eq!(ended, (Some(130), vec![]));
        assert_eq!(sandbox.names(), ["out", "q.fa", "t.fa"]);
        assert_eq!(sandbox.read("out"), "earlier");
    }
}

#[test]
fn a_signal_ends_a_solve_whose_table_nobody_reads() {
    let sandbox = Sandbox::new();
    assert!(Command::new("mkfifo").arg(sandbox.path("table.csv")).status().unwrap().success());
    let mut child = sandbox.command("solve i+j --shape 3000,3000 -o table.csv").spawn().unwrap();
    let mut pipe = std::fs::File::open(sandbox.path("table.csv")).unwrap();
    pipe.read_exact(&mut vec![0; 1 << 20]).unwrap();
    send("INT", child.id());
    assert_eq!(child.wait().unwrap().code(), Some(130));
}

#[test]
fn a_signal_or_a_kill_leaves_every_earlier_file() {
    let (sandbox, names) = (Sandbox::new(), ["path.csv", "plot.png", "table.npy"]);
    names.iter().for_each(|name| sandbox.write(name, "earlier"));
    for (signal, code) in [("INT", Some(130)), ("KILL", None)] {
        let ended = stop(&sandbox, "path - -o table.npy --path path.csv --plot plot.png", None, signal);
        assert_eq!(ended, (code, vec![]));
        assert_eq!(names.map(|name| sandbox.read(name)), ["earlier"; 3]);
        if signal == "INT" || has_nameless_files(&sandbox) {
            assert_eq!(sandbox.names(), names);
        }
    }
}

#[cfg(target_os = "linux")]
fn has_nameless_files(sandbox: &Sandbox) -> bool {
    use std::os::unix::fs::OpenOptionsExt;
    std::fs::File::options().write(true).custom_flags(libc::O_TMPFILE).open(sandbox.path("")).is_ok()
}

#[cfg(not(target_os = "linux"))]
fn has_nameless_files(_: &Sandbox) -> bool {
    false
}

#[test]
fn a_mapped_input_that_shrinks_is_named() {
    let sandbox = Sandbox::new();
    sandbox.write("x.npy", crate::matrix_files::npy(&ndarray::Array1::<f64>::ones(100_000)));
    let mut child = start_reading(sandbox.command("dtw x.npy - -o table.npy --quiet"));
    sandbox.write("x.npy", "");
    child.stdin.take().unwrap().write_all(b"1\n2\n").unwrap();
    let ended = child.wait_with_output().unwrap();
    assert_eq!(
        (ended.status.code(), str::from_utf8(&ended.stderr).unwrap()),
        (Some(1), "error: cannot read x.npy: it shrank during the run, or its disk failed\n")
    );
    assert_eq!(sandbox.names(), ["x.npy"]);
}

#[test]
fn nohup_outlives_a_hang_up() {
    let sandbox = Sandbox::with_sequences("", "GATTACA");
    let mut command = Command::new("nohup");
    command.arg(env!("CARGO_BIN_EXE_wavetile")).args("align - t.fa --score-only -o out".split(' '));
    command.current_dir(sandbox.path(""));
    let mut child = start_reading(command);
    send("HUP", child.id());
    child.stdin.take().unwrap().write_all(b"GATTACA").unwrap();
    assert!(child.wait().unwrap().success());
    assert_eq!(sandbox.read("out"), "stdin vs t: score 14, strand +\n");
}
