//! JSON output: one object a line.

use std::io::{self, Write};

use serde_json::Value;

/// A number, or the string `"inf"`, `"-inf"` or `"nan"`, for which JSON has none.
pub fn number(value: impl Into<f64>) -> Value {
    let value = value.into();
    if value.is_finite() { value.into() } else { value.to_string().to_lowercase().into() }
}

/// Writes an object and ends the line.
pub fn write_line(out: &mut dyn Write, object: &Value) -> io::Result<()> {
    serde_json::to_writer(&mut *out, object)?;
    out.write_all(b"\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn infinity_is_a_string() {
        let mut line = Vec::new();
        let object = serde_json::json!({ "b": number(f32::INFINITY), "a": number(-0.5) });
        write_line(&mut line, &object).unwrap();
        assert_eq!(line, b"{\"b\":\"inf\",\"a\":-0.5}\n");
    }
}
