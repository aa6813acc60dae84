//! What a command prints beside its files.

use std::fmt::Display;
use std::io::{self, Write};

use anyhow::Result;
use serde_json::Value;

use crate::process::files::OutputFile;
use crate::process::printable::table_cell;

const MIN_NAME_WIDTH: usize = 9;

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
    let pairs = || fields.as_object().into_iter().flatten();
    let width = pairs().map(|(name, _)| name.len()).fold(MIN_NAME_WIDTH, usize::max);
    let lines = Vec::from_iter(pairs().map(|(name, value)| format!("{name:<width$} {}", cell(value))));
    let mut out = OutputFile::stdout();
    format.write(&mut out, lines.join("\n"), fields)?;
    out.commit()
}

/// Prints objects that have the same fields: one to a line, and for people as a table with a heading.
pub fn print_list(format: Format, objects: impl Iterator<Item = Value>) -> Result<()> {
    let mut out = OutputFile::stdout();
    for (at, object) in objects.enumerate() {
        let pairs = || object.as_object().into_iter().flatten();
        if at == 0 && format == Format::Text {
            writeln!(out, "{}", Vec::from_iter(pairs().map(|(name, _)| name.as_str())).join("\t"))?;
        }
        format.write(&mut out, Vec::from_iter(pairs().map(|(_, value)| cell(value))).join("\t"), &object)?;
    }
    out.commit()
}

fn cell(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), |text| table_cell(text).into_owned())
}
