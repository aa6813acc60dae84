//! Writes the kernel table's units into a folder, for the Makefile. Unchanged files keep their dates.

use std::path::PathBuf;
use std::{env, fs, io};

#[allow(dead_code)]
#[path = "../../src/backend/gpu/kernel_table/mod.rs"]
mod kernel_table;

fn main() -> io::Result<()> {
    let folder = PathBuf::from(env::args_os().nth(1).expect("usage: units FOLDER"));
    let mut names = Vec::new();
    for kernel_table::Unit { name, source, .. } in kernel_table::units() {
        let path = folder.join(format!("{name}.cu"));
        if !fs::read_to_string(&path).is_ok_and(|old| old == source) {
            fs::write(path, source)?;
        }
        names.push(name);
    }
    println!("UNITS = {}", names.join(" "));
    Ok(())
}
