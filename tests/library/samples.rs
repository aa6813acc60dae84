//! The files of `data/`.

use std::path::Path;

use crate::support::samples::samples;

#[test]
fn the_committed_samples_are_what_the_generator_writes() {
    for (name, contents) in samples() {
        let committed =
            std::fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join("data").join(name));
        assert!(committed.unwrap() == contents, "data/{name} differs: run `cargo run --example samples`");
    }
}
