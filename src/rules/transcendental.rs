//! Exponentials and logarithms in arithmetic alone, with no branch, so that a loop over them is compiled to vectors.

use super::float::{Float, nearest};

/// `ln 2`, as a part that whole multiples do not round, and the rest.
const LN_2: [f64; 2] = [355.0 / 512.0, -2.121_944_400_546_905_8e-4];

/// `exp(x)` for `x` up to 0, to a few units in the last place. It is 0 where it would be subnormal.
#[inline(always)]
pub(crate) fn exp_below_zero<T: Float>(x: T) -> T {
    let (bias, degree): (f64, u32) = [(127.0, 7), (1023.0, 13)][T::PRECISION];
    // Adding this leaves a whole number in the fraction's lowest bits, biased as an exponent is.
    let rounder = nearest::<T>((3_u64 << (T::FRACTION_BITS - 1)) as f64 + bias);
    let rounded: T = x * nearest::<T>(std::f64::consts::LOG2_E) + rounder;
    let power: T = rounded - rounder;
    let rest: T = x - power * nearest::<T>(LN_2[0]) - power * nearest::<T>(LN_2[1]);
    let mut sum = T::one();
    for k in (1..=degree).rev() {
        sum = sum * (rest * nearest::<T>(1.0 / f64::from(k))) + T::one();
    }
    if power < nearest(2.0 - bias) { T::zero() } else { sum * rounded.fraction_as_exponent() }
}

/// `ln(1 + x)` for `x` from 0 to `MOST`, which is 1 or 2, by the series of `atanh`.
#[inline(always)]
pub(crate) fn ln_1p_up_to<const MOST: usize, T: Float>(x: T) -> T {
    let ratio = x / (x + nearest::<T>(2.0));
    let mut sum = T::zero();
    for k in (0..[[7_u32, 16], [11, 25]][MOST - 1][T::PRECISION]).rev() {
        sum = sum * (ratio * ratio) + nearest::<T>(2.0 / f64::from(2 * k + 1));
    }
    sum * ratio
}

/// Replaces each of `sums` by `ln(exp(sum) + exp(other))`. NaN passes through.
#[inline(always)]
pub(crate) fn log_add_exp<T: Float>(sums: &mut [T], others: &[T]) {
    for (sum, &other) in sums.iter_mut().zip(others) {
        // Two equal infinities have no difference.
        let below = if *sum == other { T::zero() } else { -(*sum - other).abs() };
        *sum = if *sum > other { *sum } else { other } + ln_1p_up_to::<1, T>(exp_below_zero(below));
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rules::formula::tree::Binary;

    fn agrees_with_the_definition<T: Float>() {
        let special = [f64::NEG_INFINITY, f64::INFINITY, f64::NAN, 0.0, 1e30, -1e30, -87.0, -700.0, -800.0];
        let numbers = Vec::from_iter(
            special.into_iter().chain((0..400).map(|k| -0.11 * f64::from(k))).map(nearest::<T>),
        );
        for &first in &numbers[..special.len()] {
            let mut sums = vec![first; numbers.len()];
            log_add_exp(&mut sums, &numbers);
            for (&sum, &other) in sums.iter().zip(&numbers) {
                let expected = Binary::LogAddExp.apply(first, other);
                let slack = nearest::<T>(4.0) * (T::epsilon() * expected.abs() + T::min_positive_value());
                let is_right =
                    sum == expected || (sum - expected).abs() <= slack || sum.is_nan() && expected.is_nan();
                assert!(is_right, "{first} and {other} give {sum}, not {expected}");
            }
        }
    }

    #[test]
    fn log_add_exp_agrees_with_the_definition() {
        agrees_with_the_definition::<f32>();
        agrees_with_the_definition::<f64>();
    }
}
