//! Writes the sample files of `data/`: `cargo run --example samples`.

use std::path::Path;
use std::{fs, io};

#[path = "../src/bin/wavetile/commands/bench/random.rs"]
mod random;
#[path = "../tests/support/samples.rs"]
mod samples;

fn main() -> io::Result<()> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("data");
    samples::samples().into_iter().try_for_each(|(name, contents)| fs::write(folder.join(name), contents))
}
