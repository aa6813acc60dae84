//! Ranges of values, and numbers as the plots print them.

use std::ops::Range;

/// From the minimum to the maximum.
pub fn extent(values: impl Iterator<Item = f64>) -> Range<f64> {
    values.fold(f64::INFINITY..f64::NEG_INFINITY, |all, value| all.start.min(value)..all.end.max(value))
}

/// How far up `range` a value lies, from 0 to 1. All is halved, since the span of two finite numbers can overflow.
pub fn share(value: f64, range: &Range<f64>) -> f64 {
    let half_span = range.end / 2.0 - range.start / 2.0;
    if half_span > 0.0 { (value / 2.0 - range.start / 2.0) / half_span } else { 0.5 }
}

/// Labelled round values that cut a range into at most `parts`, with just the digits that tell them apart.
pub fn round_values(&Range { start: low, end: high }: &Range<f64>, parts: usize) -> Vec<(f64, String)> {
    let largest = low.abs().max(high.abs());
    let min_step = (high / 2.0 - low / 2.0) / (parts / 2) as f64;
    let power = 10f64.powf(min_step.log10().floor());
    let step = power * [1.0, 2.0, 5.0].into_iter().find(|digit| digit * power >= min_step).unwrap_or(10.0);
    if !step.is_normal() || step < largest * 1e-9 {
        return vec![(low, format!("{low:?}"))];
    }
    let last_digit = step.log10().floor();
    let label = |value: f64| {
        if value == 0.0 {
            "0".to_owned()
        } else if (1e-3..1e7).contains(&largest) {
            format!("{value:.*}", -last_digit as usize)
        } else {
            format!("{value:.*e}", (value.abs().log10().floor() - last_digit) as usize)
        }
    };
    let counts = (low / step).ceil() as i64..=(high / step).floor() as i64;
    counts.map(|count| count as f64 * step).map(|value| (value, label(value))).collect()
}

/// A count with commas between its thousands.
pub fn grouped(count: usize) -> String {
    match count / 1000 {
        0 => count.to_string(),
        thousands => format!("{},{:03}", grouped(thousands), count % 1000),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn labels(range: Range<f64>) -> Vec<String> {
        round_values(&range, 4).into_iter().map(|(_, label)| label).collect()
    }

    #[test]
    fn values_have_the_digits_that_tell_them_apart() {
        assert_eq!(labels(-0.25..0.45), ["-0.2", "0", "0.2", "0.4"]);
        assert_eq!(labels(0.9e9..2.1e9), ["1.0e9", "1.5e9", "2.0e9"]);
        assert_eq!(labels(7.0..7.0), ["7.0"]);
        assert_eq!(labels(f64::MIN..f64::MAX), ["-1e308", "0", "1e308"]);
    }
}
