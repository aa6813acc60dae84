//! `wavetile man`: man pages, from the definition that `--help` comes from.

use std::io::Write;
use std::path::PathBuf;
use std::{fs, iter};

use anyhow::{Context, Result};
use clap::Command;
use clap_mangen::Man;
use clap_mangen::roff::{Roff, roman};

use crate::process::exit::UsageError;
use crate::process::files::{OutputFile, display_name};

const EXAMPLES: &str = "\
Examples:
  wavetile man align > align.1     # read it with `man -l align.1`
  wavetile man --folder man/man1   # in ~/.local/share, for `man wavetile`";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The command whose page to print [default: the program's own page]
    command: Option<String>,

    /// Write every page into this folder instead, making it if need be
    #[arg(long, value_name = "FOLDER", conflicts_with = "command")]
    folder: Option<PathBuf>,
}

pub fn run(args: &Args, program: Command) -> Result<()> {
    let mut program = program.disable_help_subcommand(true);
    program.build();
    if let Some(folder) = &args.folder {
        fs::create_dir_all(folder).with_context(|| display_name(folder))?;
        return iter::once(&program).chain(program.get_subcommands()).try_for_each(|command| {
            write_page(
                command,
                OutputFile::create(&folder.join(Man::new(command.clone()).get_filename()), &[])?,
            )
        });
    }
    let command = match &args.command {
        None => &program,
        Some(name) => program
            .find_subcommand(name)
            .ok_or_else(|| UsageError(format!("`{name}` is no command; `wavetile --help` lists them")))?,
    };
    write_page(command, OutputFile::stdout())
}

fn write_page(command: &Command, mut out: OutputFile) -> Result<()> {
    let source = concat!("wavetile ", env!("CARGO_PKG_VERSION"));
    Man::new(command.clone().after_help(None)).source(source).render(&mut out)?;

    // clap_mangen would run formulas and examples together as prose.
    let mut roff = Roff::new();
    roff.control("SH", ["NOTES"]);
    for line in command.get_after_help().map(ToString::to_string).unwrap_or_default().lines() {
        roff.control(if line.starts_with(' ') { "nf" } else { "fi" }, []).text([roman(line)]);
    }
    out.write_all(roff.render().as_bytes())?;
    out.commit()
}
