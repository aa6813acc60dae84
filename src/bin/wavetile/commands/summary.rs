//! What a command prints beside its files.

use std::io::Write;

use anyhow::Result;
use serde_json::Value;

use crate::formats::json;
use crate::process::files::OutputFile;

/// The forms of a command's summary.
#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    /// For people
    Text,
    /// One object a line
    Json,
}

/// Prints a command's answer: a JSON object, or for people one field to a line.
pub fn print_summary(format: Format, fields: &Value) -> Result<()> {
    let mut out = OutputFile::stdout();
    match format {
        Format::Json => json::write_line(&mut out, fields)?,
        Format::Text => {
            for (name, value) in fields.as_object().into_iter().flatten() {
                writeln!(out, "{name:<9} {}", value.to_string().trim_matches('"'))?;
            }
        }
    }
    out.commit()
}
