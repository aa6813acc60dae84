//! `wavetile completions`: a shell's completion script, from the definition that `--help` comes from.

use std::io::Write;

use clap_complete::Shell;

use crate::process::files::OutputFile;

const EXAMPLES: &str = "\
Examples:
  wavetile completions bash > wavetile.bash   # then source it in ~/.bashrc
  wavetile completions zsh > _wavetile        # in a folder of $fpath
  wavetile completions fish > wavetile.fish   # in ~/.config/fish/completions";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The shell that will read the script
    shell: Shell,
}

pub fn run(args: &Args, mut program: clap::Command) -> anyhow::Result<()> {
    // The generator panics if a write fails, so it gets no pipe.
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut program, "wavetile", &mut script);
    let mut out = OutputFile::stdout();
    out.write_all(&script)?;
    out.commit()
}
