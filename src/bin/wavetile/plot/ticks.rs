//! Round numbers for axes and colour scales.

/// The least of 1, 2 or 5 times a power of ten that cuts `span` into at most `parts`.
fn round_step(span: f64, parts: usize) -> f64 {
    let least = span / parts.max(1) as f64;
    let power = 10f64.powf(least.log10().floor());
    [1.0, 2.0, 5.0].map(|digit| digit * power).into_iter().find(|&step| step >= least).unwrap_or(10.0 * power)
}

fn multiples(step: f64, low: f64, high: f64) -> impl Iterator<Item = f64> {
    ((low / step).ceil() as i64..=(high / step).floor() as i64).map(move |count| count as f64 * step)
}

/// Labelled whole numbers that cut `low..=high` into at most `parts`.
pub fn positions(low: f64, high: f64, parts: usize) -> Vec<(f64, String)> {
    let step = round_step(high - low, parts).max(1.0);
    multiples(step, low, high).map(|position| (position, grouped(position as usize))).collect()
}

/// Labelled values that cut `low..=high` into at most `parts`, with just the digits that tell them apart.
pub fn values(low: f64, high: f64, parts: usize) -> Vec<(f64, String)> {
    let largest = low.abs().max(high.abs());
    // Halved, since the span of two finite numbers can overflow.
    let step = round_step(high / 2.0 - low / 2.0, parts / 2);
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
    multiples(step, low, high).map(|value| (value, label(value))).collect()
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

    fn labels(ticks: Vec<(f64, String)>) -> Vec<String> {
        ticks.into_iter().map(|(_, label)| label).collect()
    }

    #[test]
    fn positions_are_round_and_whole() {
        assert_eq!(labels(positions(0.0, 1_658_051.0, 4)), ["0", "500,000", "1,000,000", "1,500,000"]);
        assert_eq!(labels(positions(-0.5, 1.5, 10)), ["0", "1"]);
    }

    #[test]
    fn values_have_the_digits_that_tell_them_apart() {
        assert_eq!(labels(values(-0.25, 0.45, 4)), ["-0.2", "0", "0.2", "0.4"]);
        assert_eq!(labels(values(0.9e9, 2.1e9, 4)), ["1.0e9", "1.5e9", "2.0e9"]);
        assert_eq!(labels(values(7.0, 7.0, 4)), ["7.0"]);
        assert_eq!(labels(values(f64::MIN, f64::MAX, 4)), ["-1e308", "0", "1e308"]);
    }
}
