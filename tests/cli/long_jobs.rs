//! Inputs and commands that are large enough to be shared among ranks, and to be stopped on the way.

use std::process::{Child, Command};
use std::time::{Duration, Instant};
use std::{fs, thread};

use serde_json::Value;

use crate::random::{BASES, Random};
use crate::sandbox::Sandbox;

/// Each with the files that it writes.
pub const COMMANDS: [(&str, &[&str]); 8] = [
    ("align a.fa b.fa --strand both", &[]),
    ("align a.fa near.fa --mode local -o out.bam", &["out.bam"]),
    ("align reads.fa contigs.fa --mode infix --score-only", &[]),
    ("search reads.fa contigs.fa --memory 1M -o out.sam.gz", &["out.sam.gz"]),
    ("search reads.fa contigs.fa --min-score 30 --format paf", &[]),
    ("dtw x.csv y.csv --path path.csv", &["path.csv"]),
    ("dtw set.csv --all-pairs --top 2", &[]),
    ("frechet set.csv set.csv --all-pairs -o table.npy", &["table.npy"]),
];

/// The inputs of [`COMMANDS`]. A pair has sides of this `length`, and the others about as many cells.
pub fn inputs(length: usize) -> Sandbox {
    let (sandbox, mut random) = (Sandbox::new(), Random::new(22));
    let fasta = |name: &str, records: &[Vec<u8>]| {
        let record =
            |(k, letters): (usize, &Vec<u8>)| [format!(">r{k}\n").as_bytes(), letters, b"\n"].concat();
        sandbox.write(name, Vec::from_iter(records.iter().enumerate().flat_map(record)));
    };
    let [a, b] = [(); 2].map(|()| random.letters(BASES, length));
    let near = random.mutated(&a, BASES, 0.08);
    fasta("reads.fa", &Vec::from_iter(near.chunks(100).map(<[_]>::to_vec)));
    fasta("contigs.fa", &Vec::from_iter(a.chunks(250).map(<[_]>::to_vec)));
    [("a.fa", a), ("b.fa", b), ("near.fa", near)]
        .into_iter()
        .for_each(|(name, letters)| fasta(name, &[letters]));
    for (name, rows, columns) in
        [("x.csv", length, 1), ("y.csv", length - 9, 1), ("set.csv", length / 40, 50)]
    {
        let mut row = |_| Vec::from_iter((0..columns).map(|_| random.below(9).to_string())).join(",") + "\n";
        sandbox.write(name, String::from_iter((0..rows).map(&mut row)));
    }
    sandbox
}

/// Runs `command`, which must succeed, and takes away the `files` that it has written. Gives their bytes after those
/// of standard output, and standard error.
#[track_caller]
pub fn results(sandbox: &Sandbox, mut command: Command, files: &[&str]) -> (Vec<Vec<u8>>, String) {
    let ended = command.output().unwrap();
    let errors = String::from_utf8(ended.stderr).unwrap();
    assert!(ended.status.success(), "{command:?}: {errors}");
    let take =
        |name: &&str| fs::read(sandbox.path(name)).inspect(|_| fs::remove_file(sandbox.path(name)).unwrap());
    ([ended.stdout].into_iter().chain(files.iter().map(|name| take(name).unwrap())).collect(), errors)
}

/// What `--stats` has added to `errors`.
pub fn stats(errors: &str) -> Value {
    serde_json::from_str(errors.lines().last().unwrap()).unwrap()
}

pub fn signal(name: &str, process: u32) {
    assert!(
        Command::new("sh").args(["-c", &format!("kill -s {name} {process}")]).status().unwrap().success()
    );
}

/// Returns once `holds`, which must come before `child` ends.
#[track_caller]
pub fn wait_until(child: &mut Child, holds: impl Fn() -> bool) {
    let began = Instant::now();
    while !holds() {
        assert!(
            child.try_wait().unwrap().is_none() && began.elapsed() < Duration::from_secs(120),
            "it never held"
        );
        thread::sleep(Duration::from_millis(2));
    }
}
