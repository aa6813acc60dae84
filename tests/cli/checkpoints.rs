//! `--checkpoint`: a run that is killed goes on, and nothing else is harmed.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::process::{Child, Stdio};
use std::time::{Duration, Instant};

use crate::long_jobs::{COMMANDS, inputs, results, signal, stats, wait_until};
use crate::random::Random;
use crate::sandbox::Sandbox;

const HEAD: &str = "saved/wavetile.checkpoint";
const JOURNAL: &str = "saved/wavetile.journal";
/// It would take many minutes, so it is always stopped.
const ENDLESS: &str = "align reads.fa a.fa --backend reference --checkpoint saved --checkpoint-every 0.05";

fn start(sandbox: &Sandbox, arguments: &str) -> Child {
    sandbox.command(arguments).stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap()
}

fn saved_files(sandbox: &Sandbox) -> BTreeMap<String, Vec<u8>> {
    let entries = fs::read_dir(sandbox.path("saved")).unwrap().map(Result::unwrap);
    entries.map(|entry| (entry.file_name().into_string().unwrap(), fs::read(entry.path()).unwrap())).collect()
}

/// A sandbox in which `ENDLESS` has saved both files.
fn interrupted() -> Sandbox {
    let sandbox = inputs(300_000);
    let mut child = start(&sandbox, ENDLESS);
    wait_until(&mut child, || fs::metadata(sandbox.path(JOURNAL)).is_ok_and(|file| file.len() > 100));
    signal("INT", child.id());
    assert_eq!(child.wait().unwrap().code(), Some(130));
    sandbox
}

/// Saves follow each other without a pause, so many of the kills fall inside one.
#[test]
fn killed_runs_resume_to_the_same_bytes_on_the_cpu() {
    let (sandbox, mut random, mut resumed) = (inputs(9000), Random::new(0), 0);
    for (command, files) in COMMANDS {
        let began = Instant::now();
        let expected = results(&sandbox, sandbox.command(&format!("{command} --backend reference")), files).0;
        let (whole, job) =
            (began.elapsed(), format!("{command} --checkpoint saved --checkpoint-every 0.002"));
        for backend in ["reference", "cpu", "reference", "reference"] {
            let mut child = start(&sandbox, &format!("{job} --backend {backend}"));
            std::thread::sleep(whole.mul_f64(random.unit() / 4.0));
            child.kill().unwrap();
            let ended = child.wait_with_output().unwrap();
            assert!(ended.status.code().is_none_or(|code| code == 0), "{command}: {ended:?}");
        }
        let (found, errors) = results(&sandbox, sandbox.command(&job), files);
        assert!(found == expected, "{command}");
        assert_eq!(saved_files(&sandbox), BTreeMap::new(), "{command}");
        resumed += usize::from(errors.contains("resuming from the checkpoint"));
    }
    assert!(resumed > 0);
}

#[test]
fn a_signal_saves_at_once() {
    let sandbox = inputs(300_000);
    for name in ["TERM", "INT"] {
        // The first save is not due for a minute, nor does a step end, but cuts are saved too.
        let job = format!(
            "align reads.fa a.fa --backend reference --checkpoint {name} --checkpoint-every 120 -o out"
        );
        let mut child = start(&sandbox, &job);
        wait_until(&mut child, || sandbox.path(name).exists());
        std::thread::sleep(Duration::from_secs(2));
        assert_eq!(sandbox.path(name).read_dir().unwrap().count(), 0);
        signal(name, child.id());
        assert_eq!(child.wait().unwrap().code(), Some(130));
        assert!(sandbox.path(name).join("wavetile.checkpoint").exists() && !sandbox.path("out").exists());
    }
}

#[test]
fn a_damaged_or_foreign_checkpoint_is_refused_and_left_alone() {
    let sandbox = interrupted();
    let assert_refused = |job: &str, words: &str| {
        let before = saved_files(&sandbox);
        sandbox.assert_refused(job, 1, &format!("cannot use the checkpoint in saved: {words}"));
        assert!(saved_files(&sandbox) == before, "{job}");
    };
    for other in ["--mode local", "--match 3", "--score-only", "--format json", "--shard 1/2"] {
        assert_refused(&format!("{ENDLESS} {other}"), "it belongs to another job");
    }
    assert_refused(&ENDLESS.replace("align", "search"), "it belongs to another job");
    assert_refused(&ENDLESS.replace("a.fa", "b.fa"), "it belongs to another job");

    for name in [HEAD, JOURNAL] {
        let whole = fs::read(sandbox.path(name)).unwrap();
        let flipped = [0, 9, 20, whole.len() / 2, whole.len() - 1].map(|at| {
            let mut bytes = whole.clone();
            bytes[at] ^= 0x40;
            bytes
        });
        for bytes in flipped.into_iter().chain([Vec::new(), whole[..whole.len() - 1].to_vec()]) {
            sandbox.write(name, bytes);
            assert_refused(ENDLESS, "it is damaged");
        }
        fs::remove_file(sandbox.path(name)).unwrap();
        assert_refused(ENDLESS, "it is damaged");
        sandbox.write(name, whole);
    }

    let mut later = fs::read(sandbox.path(HEAD)).unwrap();
    later.truncate(later.len() - 16);
    later[8] = 2;
    sandbox.write(HEAD, [&later[..], &xxhash_rust::xxh3::xxh3_128(&later).to_le_bytes()].concat());
    assert_refused(ENDLESS, "it is of format 2, which needs a later release");
}

#[test]
fn a_full_disk_keeps_the_last_checkpoint() {
    let sandbox = interrupted();
    let before = saved_files(&sandbox);
    let mut child =
        sandbox.limited("-f 0", ENDLESS).stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
    let mut lines = std::io::BufRead::lines(std::io::BufReader::new(child.stderr.take().unwrap()));
    let warning = lines.find(|line| line.as_ref().unwrap().starts_with("warning")).unwrap().unwrap();
    assert!(warning.contains("cannot save the checkpoint in saved: File too large"), "{warning}");
    signal("TERM", child.id());
    assert_eq!(child.wait().unwrap().code(), Some(130));
    assert!(saved_files(&sandbox) == before);
}

#[test]
fn a_checkpoint_in_use_is_refused() {
    let sandbox = inputs(300_000);
    let mut child = start(&sandbox, ENDLESS);
    wait_until(&mut child, || sandbox.path(HEAD).exists());
    sandbox.assert_refused(ENDLESS, 1, "another run is using it");
    child.kill().unwrap();
    child.wait().unwrap();
}

#[test]
fn what_cannot_resume_is_refused() {
    let sandbox = inputs(400);
    for (job, code, words) in [
        ("align - a.fa --checkpoint saved", 2, "so standard input must be a file"),
        ("dtw x.csv y.csv -o table.npy --checkpoint .", 2, "neither -o nor --soft"),
        ("align a.fa b.fa --checkpoint-every 5", 2, "--checkpoint <DIR>"),
        ("align a.fa b.fa --checkpoint saved --checkpoint-every 0", 2, "from 0.001"),
        ("align a.fa b.fa --checkpoint a.fa", 1, "cannot use the checkpoint in a.fa"),
        ("align a.fa b.fa --device 0,,1", 2, "several such as 0,1,2"),
    ] {
        sandbox.assert_refused(job, code, words);
    }
}

/// These were saved in format 1. Every later release must resume them, so they are never made anew.
#[test]
fn stored_checkpoints_resume_and_only_they_are_removed() {
    let stored = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cli/files/checkpoints-1");
    let commands = fs::read_to_string(stored.join("commands.txt")).unwrap();
    for line in commands.lines() {
        let [folder, cells_left, command] = Vec::from_iter(line.splitn(3, ' '))[..] else { panic!("{line}") };
        let sandbox = inputs(2400);
        fs::create_dir(sandbox.path("saved")).unwrap();
        sandbox.write("saved/notes.txt", "mine");
        for entry in fs::read_dir(stored.join(folder)).unwrap().map(Result::unwrap) {
            fs::copy(entry.path(), sandbox.path("saved").join(entry.file_name())).unwrap();
        }
        let files: &[_] = if command.contains("path.csv") { &["path.csv"] } else { &[] };
        let (expected, errors) = results(&sandbox, sandbox.command(&format!("{command} --stats")), files);
        let all_cells = stats(&errors)["computed_cells"].as_u64().unwrap();

        // Work that takes less than a step is simply done again.
        let job =
            format!("{command} --stats --checkpoint saved --checkpoint-every 0.001 --backend reference");
        let (found, errors) = results(&sandbox, sandbox.command(&job), files);
        let (cells, cells_left) =
            (stats(&errors)["computed_cells"].as_u64().unwrap(), cells_left.parse().unwrap());
        assert!(found == expected && cells <= cells_left && cells_left < all_cells, "{line}: {errors}");
        assert_eq!(saved_files(&sandbox), [("notes.txt".into(), b"mine".into())].into());
    }
    assert_eq!(commands.lines().count(), fs::read_dir(stored).unwrap().count() - 1);
}
