//! What a command prints beside its files.

use std::fmt::Display;
use std::io::{self, Write};

use anyhow::Result;
use serde_json::Value;

use crate::process::files::OutputFile;

/// The forms of a command's summary.
#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    /// For people
    Text,
    /// One object a line
    Json,
}

impl Format {
    /// Writes a record in one of its two forms, and ends the line.
    pub fn write(self, out: &mut OutputFile, text: impl Display, object: &Value) -> io::Result<()> {
        match self {
            Self::Text => writeln!(out, "{text}"),
            Self::Json => writeln!(out, "{object}"),
        }
    }
}

/// Prints a command's answer: a JSON object, or for people one field to a line.
pub fn print_summary(format: Format, fields: &Value) -> Result<()> {
    let line =
        |(name, value): (&String, &Value)| format!("{name:<9} {}", value.to_string().trim_matches('"'));
    let lines = Vec::from_iter(fields.as_object().into_iter().flatten().map(line));
    let mut out = OutputFile::stdout();
    format.write(&mut out, lines.join("\n"), fields)?;
    out.commit()
}
