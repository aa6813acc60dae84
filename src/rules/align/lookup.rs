//! Turns letters into codes, a vector at a time. Short pairs take a GPU less time than a plain loop needs for this.

use fearless_simd::{Level, Simd, SimdBase, dispatch, u8x64};

/// ASCII has all its letters, of either case, in one run of so many bytes.
const RUN: usize = 64;

/// Writes the entry of each of `letters` into a slice of the same length, and returns the highest.
pub(super) fn look_up(table: &[u8; 256], letters: &[u8], codes: &mut [u8]) -> u8 {
    if letters.len() >= RUN
        && let Some(highest) = dispatch!(Level::new(), simd => look_up_in_run(simd, table, letters, codes))
    {
        return highest;
    }
    codes.iter_mut().zip(letters).for_each(|(code, &letter)| *code = table[usize::from(letter)]);
    codes.iter().fold(0, |highest, &code| highest.max(code))
}

/// `None` if some byte lies outside the run.
#[inline(always)]
fn look_up_in_run<S: Simd>(simd: S, table: &[u8; 256], letters: &[u8], codes: &mut [u8]) -> Option<u8> {
    let entries = u8x64::from_slice(simd, &table[RUN..2 * RUN]);
    let [mut furthest, mut highest] = [u8x64::splat(simd, 0); 2];
    for start in (0..letters.len()).step_by(RUN) {
        // The last vector overlaps the one before it.
        let start = start.min(letters.len() - RUN);
        let places = u8x64::from_slice(simd, &letters[start..][..RUN]) - RUN as u8;
        let found = entries.swizzle_dyn(places);
        codes[start..][..RUN].copy_from_slice(found.as_slice());
        (furthest, highest) = (furthest.max(places), highest.max(found));
    }
    (usize::from(furthest.reduce_max()) < RUN).then_some(highest.reduce_max())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_byte_at_any_place_gets_its_entry() {
        let table = std::array::from_fn(|byte| (byte as u8).wrapping_mul(167));
        for (length, odd) in [1, 63, 64, 65, 150].into_iter().flat_map(|n| (0..=255).map(move |odd| (n, odd)))
        {
            let mut letters = Vec::from_iter(b"ACGTacgt".iter().copied().cycle().take(length));
            letters[length - 1 - usize::from(odd) % length] = odd;
            let expected = Vec::from_iter(letters.iter().map(|&letter| table[usize::from(letter)]));
            let mut codes = vec![0; length];
            assert_eq!(Some(&look_up(&table, &letters, &mut codes)), expected.iter().max());
            assert_eq!(codes, expected);
        }
    }
}
