//! Numbers in JSON.

use serde_json::Value;

/// A number, or the string `"inf"`, `"-inf"` or `"nan"`, for which JSON has none.
pub fn number(value: impl Into<f64>) -> Value {
    let value = value.into();
    if value.is_finite() { value.into() } else { value.to_string().to_lowercase().into() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn infinity_is_a_string() {
        let object = serde_json::json!({ "b": number(f32::INFINITY), "a": number(-0.5) });
        assert_eq!(object.to_string(), r#"{"b":"inf","a":-0.5}"#);
    }
}
