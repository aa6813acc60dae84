//! Other people's bytes as text that can neither steer a terminal nor break a line or column.

use std::borrow::Cow;

/// The bytes as they are, except that invalid UTF-8 and control characters become `\x1b` or `\u{202e}`.
pub fn printable(bytes: &[u8]) -> Cow<'_, str> {
    let text = escape_invalid(bytes);
    if !text.contains(is_control) {
        return text;
    }
    let shown = |character| match character {
        _ if !is_control(character) => character.to_string(),
        ..='\x7f' => escape(character as u8),
        _ => character.escape_unicode().to_string(),
    };
    text.chars().map(shown).collect()
}

/// The bytes as they are, except that invalid UTF-8 becomes `\xe9`.
pub fn escape_invalid(bytes: &[u8]) -> Cow<'_, str> {
    if let Ok(text) = str::from_utf8(bytes) {
        return text.into();
    }
    let mut text = String::new();
    for chunk in bytes.utf8_chunks() {
        text += chunk.valid();
        text.extend(chunk.invalid().iter().copied().map(escape));
    }
    text.into()
}

fn escape(byte: u8) -> String {
    format!("\\x{byte:02x}")
}

/// Text for a cell of a table. An apostrophe goes before what a spreadsheet would run as a formula.
pub fn table_cell(text: &str) -> Cow<'_, str> {
    let shown = printable(text.as_bytes());
    let is_formula =
        shown.trim_start().starts_with(['=', '+', '-', '@', '"']) && shown.parse::<f64>().is_err();
    if is_formula { format!("'{shown}").into() } else { shown }
}

/// The start of a user's text, fit for one line of a message.
pub fn quoted(text: &str) -> String {
    const SHOWN: usize = 40;
    let mut shown = String::new();
    for letter in text.chars().take(SHOWN) {
        if matches!(letter, '"' | '\\') { shown.push(letter) } else { shown.extend(letter.escape_debug()) }
    }
    format!("'{shown}{}'", if text.chars().nth(SHOWN).is_some() { "..." } else { "" })
}

/// Control codes, Unicode's line separators, and the marks that reorder text.
fn is_control(character: char) -> bool {
    character.is_control() || matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

#[cfg(test)]
mod tests {
    use super::printable;

    #[test]
    fn only_controls_and_invalid_bytes_are_escaped() {
        assert_eq!(printable("größe|試料".as_bytes()), "größe|試料");
        assert_eq!(printable(b"a\x1b[2J\tb\xe9"), r"a\x1b[2J\x09b\xe9");
        assert_eq!(printable("\u{9b}\u{2028}".as_bytes()), r"\u{9b}\u{2028}");
    }
}
