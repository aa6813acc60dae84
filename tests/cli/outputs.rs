//! Output files appear whole or not at all.

use std::io::Read;
use std::process::Stdio;

use crate::sandbox::Sandbox;

const ALIGN: &str = "align q.fa t.fa --score-only";
const RESULT: &str = "q vs t: score 14, strand +\n";

fn sandbox() -> Sandbox {
    Sandbox::with_sequences("GATTACA", "GATTACA")
}

#[test]
fn a_failed_run_leaves_the_earlier_file() {
    let sandbox = sandbox();
    sandbox.write("out", "earlier");
    sandbox.assert_refused(&format!("{ALIGN} --match 2000000000 -o out"), 1, "32 bits");
    assert_eq!(sandbox.read("out"), "earlier");
}

#[test]
fn a_bad_destination_is_found_before_the_inputs_are_read() {
    for destination in ["absent/out", "absent/", ".", "q.fa/out"] {
        let arguments = format!("align missing.fa t.fa -o {destination}");
        sandbox().assert_refused(&arguments, 1, &format!("cannot write {destination}"));
    }
}

#[test]
fn an_output_may_name_an_input() {
    let sandbox = sandbox();
    assert_eq!(sandbox.output(&format!("{ALIGN} -o q.fa")), "");
    assert_eq!(sandbox.read("q.fa"), RESULT);
    assert_eq!(sandbox.names(), ["q.fa", "t.fa"]);
}

#[test]
fn a_closed_pipe_is_a_quiet_success() {
    let records = ">a\nGATTACA\n".repeat(200);
    let sandbox = Sandbox::with_sequences(&records, &records);
    for format in ["text", "json", "sam"] {
        let mut command = sandbox.command(&format!("align q.fa t.fa --backend reference --format {format}"));
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        child.stdout.take().unwrap().read_exact(&mut [0]).unwrap();
        let ended = child.wait_with_output().unwrap();
        assert_eq!((ended.status.code(), ended.stderr), (Some(0), vec![]), "{format}");
    }
}

#[cfg(unix)]
#[test]
fn links_and_permissions_are_kept() {
    use std::fs::{self, Permissions};
    use std::os::unix::fs::{PermissionsExt, symlink};

    let sandbox = sandbox();
    let mode = |name| sandbox.path(name).metadata().unwrap().permissions().mode() & 0o777;
    symlink("real", sandbox.path("link")).unwrap();
    sandbox.output(&format!("{ALIGN} -o link"));
    assert_eq!(mode("real"), mode("q.fa"));

    sandbox.write("real", "earlier");
    fs::set_permissions(sandbox.path("real"), Permissions::from_mode(0o640)).unwrap();
    sandbox.output(&format!("{ALIGN} -o link"));
    assert!(sandbox.path("link").is_symlink());
    assert_eq!((sandbox.read("real").as_str(), mode("real")), (RESULT, 0o640));

    symlink("loop", sandbox.path("loop")).unwrap();
    sandbox.assert_refused(&format!("{ALIGN} -o loop"), 1, "cannot write loop");
}

#[cfg(target_os = "linux")]
#[test]
fn devices_and_descriptors_are_written_in_place() {
    let sandbox = sandbox();
    assert_eq!(sandbox.output(&format!("{ALIGN} -o /dev/null")), "");
    assert_eq!(sandbox.output(&format!("{ALIGN} -o -")), RESULT);
    sandbox.assert_refused(&format!("{ALIGN} -o /dev/full"), 1, "cannot write /dev/full");

    sandbox.write("log", "earlier\n");
    let log = std::fs::File::options().append(true).open(sandbox.path("log")).unwrap();
    assert!(sandbox.command(&format!("{ALIGN} -o /dev/stdout")).stdout(log).status().unwrap().success());
    assert_eq!(sandbox.read("log"), format!("earlier\n{RESULT}"));
}
