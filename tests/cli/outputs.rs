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

#[cfg(unix)]
#[test]
fn an_output_may_not_destroy_an_input() {
    let sandbox = sandbox();
    for name in ["a.csv", "b.csv", "b.png", "scores.txt"] {
        sandbox.write(name, "1,2\n3,4\n");
    }
    std::os::unix::fs::symlink("a.csv", sandbox.path("soft.csv")).unwrap();
    std::fs::hard_link(sandbox.path("a.csv"), sandbox.path("hard.csv")).unwrap();
    for (arguments, input) in [
        ("align q.fa t.fa -o q.fa", "q.fa"),
        ("search q.fa t.fa -o ./t.fa", "t.fa"),
        ("align q.fa t.fa --matrix scores.txt -o scores.txt", "scores.txt"),
        ("align q.fa b.png --plot b.png", "b.png"),
        ("path a.csv -o soft.csv", "a.csv"),
        ("path a.csv --path hard.csv", "a.csv"),
        ("dtw a.csv b.csv -o b.csv", "b.csv"),
        ("integral b.png --plot b.png", "b.png"),
        ("eikonal a.csv --source 0,0 -o a.csv", "a.csv"),
        ("sor a.csv --rhs b.csv -o b.csv", "b.csv"),
        ("reconstruct a.csv b.csv -o b.csv", "b.csv"),
        ("reconstruct a.csv a.csv -o a.csv", "a.csv"),
        ("fill b.png --plot b.png", "b.png"),
        ("solve c --grid c=a.csv -o a.csv", "a.csv"),
        ("bench --from b.png --plot b.png", "b.png"),
    ] {
        sandbox.assert_refused(arguments, 2, &format!("would destroy the input {input}"));
    }
    let mut redirected = sandbox.command("align - t.fa -o q.fa");
    redirected.stdin(std::fs::File::open(sandbox.path("q.fa")).unwrap());
    assert_eq!(redirected.output().unwrap().status.code(), Some(2));
}

#[test]
fn an_update_may_replace_its_mapped_input() {
    let (start, sandbox) = (ndarray::array![[4.0, 4.0, 4.0], [4.0, 0.0, 4.0], [4.0, 4.0, 4.0]], sandbox());
    sandbox.write("mask.npy", crate::matrix_files::npy(&start.mapv(|_| 4.0)));
    for command in ["fill u.npy", "sor u.npy", "reconstruct u.npy mask.npy"] {
        sandbox.write("u.npy", crate::matrix_files::npy(&start));
        sandbox.output(&format!("{command} -o u.npy"));
        let updated: ndarray::Array2<f64> = ndarray_npy::read_npy(sandbox.path("u.npy")).unwrap();
        assert_eq!(updated, start.mapv(|_| 4.0), "{command}");
    }
}

#[cfg(unix)]
#[test]
fn two_outputs_may_not_name_one_file() {
    let sandbox = sandbox();
    std::os::unix::fs::symlink(".", sandbox.path("here")).unwrap();
    std::os::unix::fs::symlink("a.csv", sandbox.path("link.png")).unwrap();
    for arguments in [
        "path absent -o a.csv --path here/a.csv",
        "path absent --path a.csv --plot link.png",
        "fill absent -o a.csv --plot link.png",
        "align q.fa t.fa -o a.png --plot ./a.png",
    ] {
        sandbox.assert_refused(arguments, 2, "two outputs name");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_under_one_output_replaces_none() {
    let outputs = ["table.npy", "path.csv", "plot.png"];
    let arguments = "path cost.csv -o table.npy --path path.csv --plot plot.png";
    for full in outputs {
        let sandbox = crate::path::with_costs("1,2\n3,4\n");
        let others = || outputs.into_iter().filter(|&name| name != full);
        others().for_each(|name| sandbox.write(name, "earlier"));
        std::os::unix::fs::symlink("/dev/full", sandbox.path(full)).unwrap();
        sandbox.assert_refused(arguments, 1, &format!("cannot write {full}: No space left"));
        others().for_each(|name| assert_eq!(sandbox.read(name), "earlier", "{name} beside {full}"));
    }
}

#[cfg(unix)]
#[test]
fn a_disk_that_fills_halfway_leaves_the_earlier_file() {
    let letters = "GATTACA".repeat(200);
    let sandbox = Sandbox::with_sequences(&letters, &letters);
    sandbox.write("x.csv", "1\n2\n".repeat(150));
    for (arguments, name) in [
        ("dtw x.csv x.csv -o", "t.npy"),
        ("dtw x.csv x.csv -o", "t.tiff"),
        ("dtw x.csv x.csv -o", "t.csv"),
        ("dtw x.csv x.csv --path", "p.npy"),
        ("dtw x.csv x.csv --plot", "p.png"),
        ("align q.fa t.fa --plot", "a.png"),
        ("search q.fa t.fa -o", "a.sam"),
    ] {
        sandbox.write(name, "earlier");
        let command = sandbox.limited("-f 1", &format!("{arguments} {name}"));
        sandbox.assert_fails(command, 1, &format!("cannot write {name}: File too large"));
        assert_eq!(sandbox.read(name), "earlier");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn an_unwritable_folder_is_refused_and_its_files_are_kept() {
    use std::os::unix::fs::PermissionsExt;
    use std::os::unix::process::CommandExt;

    const CAP_DAC_OVERRIDE: libc::c_ulong = 1;
    let sandbox = Sandbox::new();
    let allow = |mode| std::fs::set_permissions(sandbox.path(""), PermissionsExt::from_mode(mode)).unwrap();
    for (option, name) in [("-o", "t.npy"), ("--path", "p.csv"), ("--plot", "p.png")] {
        sandbox.write(name, "earlier");
        let mut command = sandbox.command(&format!("path absent {option} {name}"));
        // SAFETY: one system call, by which root gives up its right to write anywhere. Others never had it.
        unsafe {
            command.pre_exec(|| {
                libc::prctl(libc::PR_CAPBSET_DROP, CAP_DAC_OVERRIDE);
                Ok(())
            })
        };
        allow(0o555);
        sandbox.assert_fails(command, 1, &format!("cannot write {name}: Permission denied"));
        allow(0o755);
        assert_eq!(sandbox.read(name), "earlier");
    }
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
