//! What SAM allows of a record's name and length.

use std::borrow::Cow;

use anyhow::{Result, ensure};

use crate::formats::sequences::Record;

const MAX_QUERY_NAME: usize = 254;
const MAX_LETTERS: usize = i32::MAX as usize;

pub fn check_length(record: &Record) -> Result<()> {
    ensure!(record.letters.len() <= MAX_LETTERS, "{} is too long for SAM; try --format paf", record.name);
    Ok(())
}

pub fn query_name(query: &Record) -> Result<Cow<'_, str>> {
    let name = percent_encode(&query.name, |_, byte| byte == b'@' || query.name == "*");
    ensure!(
        name.len() <= MAX_QUERY_NAME,
        "SAM allows a query's name {MAX_QUERY_NAME} characters, and {name:.40}... has {}; try --format paf",
        name.len()
    );
    Ok(name)
}

pub fn target_name(name: &str) -> Cow<'_, str> {
    percent_encode(name, |index, byte| {
        br#"\,"`'()[]{}<>"#.contains(&byte) || (index == 0 && b"*=".contains(&byte))
    })
}

/// Spells as `%XX` what is forbidden at its index, and all but printable ASCII.
fn percent_encode(name: &str, forbidden: impl Fn(usize, u8) -> bool) -> Cow<'_, str> {
    let is_allowed = |(index, byte): (usize, u8)| byte.is_ascii_graphic() && !forbidden(index, byte);
    if name.bytes().enumerate().all(is_allowed) {
        return name.into();
    }
    let spell = |(index, byte)| match is_allowed((index, byte)) {
        true => char::from(byte).to_string(),
        false => format!("%{byte:02X}"),
    };
    name.bytes().enumerate().map(spell).collect()
}
