//! Ctrl-C and its kin end the run and leave files as they were.

use std::process::{Child, Command, Stdio};
use std::thread::sleep;
use std::time::Duration;

use crate::sandbox::Sandbox;

/// Starts the command and waits for its draft, which it creates once it handles signals.
fn start(sandbox: &Sandbox, mut command: Command) -> Child {
    let names = sandbox.names();
    let mut child =
        command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
    while sandbox.names() == names {
        assert_eq!(child.try_wait().unwrap(), None);
        sleep(Duration::from_millis(5));
    }
    child
}

fn send(signal: &str, child: &Child) {
    let kill = format!("kill -s {signal} {}", child.id());
    assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
}

#[test]
fn a_signal_ends_a_long_solve_and_a_blocked_read() {
    let letters = "GATTACA".repeat(200_000);
    let sandbox = Sandbox::with_sequences(&letters, &letters);
    sandbox.write("out", "earlier");
    for (query, signal) in [("q.fa", "INT"), ("-", "INT"), ("q.fa", "TERM")] {
        let mut child =
            start(&sandbox, sandbox.command(&format!("align {query} t.fa --backend reference -o out")));
        let _open_input = child.stdin.take();
        send(signal, &child);
        let ended = child.wait_with_output().unwrap();
        assert_eq!((ended.status.code(), ended.stderr), (Some(130), vec![]));
        assert_eq!(sandbox.names(), ["out", "q.fa", "t.fa"]);
        assert_eq!(sandbox.read("out"), "earlier");
    }
}

#[test]
fn nohup_outlives_a_hang_up() {
    let sandbox = Sandbox::with_sequences("", "GATTACA");
    let mut command = Command::new("nohup");
    command.arg(env!("CARGO_BIN_EXE_wavetile")).args("align - t.fa --score-only -o out".split(' '));
    command.current_dir(sandbox.path(""));
    let mut child = start(&sandbox, command);
    send("HUP", &child);
    std::io::Write::write_all(&mut child.stdin.take().unwrap(), b"GATTACA").unwrap();
    assert!(child.wait().unwrap().success());
    assert_eq!(sandbox.read("out"), "stdin vs t: score 14, strand +\n");
}
