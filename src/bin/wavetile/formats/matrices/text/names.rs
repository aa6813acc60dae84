//! The headings that mark a column as a time or an index.

/// These count anywhere in a name.
const TIME_WORDS: &str = "time times timestamp date datetime epoch unixtime utc elapsed timestep zeit datum";
/// These count alone, or after `t`.
const TIME_UNITS: &str =
    "ns us ms millis sec secs second seconds minute minutes hour hours day days week month year";
const INDEX_NAMES: &str = "index row sample frame step tick no nr";

/// The second is what pandas calls an empty heading once it has read such a file.
pub fn is_unnamed(heading: &str) -> bool {
    matches!(heading, "" | "Unnamed: 0")
}

/// Whether `heading` names a time, or an index if the numbers below it `are_whole`.
pub fn names_key(heading: &str, are_whole: bool) -> bool {
    let name = heading.split(['(', '[', '/']).next().unwrap_or(heading).trim();
    let is_in = |list: &str, word: &str| list.split(' ').any(|known| known == word);
    let snake_case = heck::AsSnakeCase(name).to_string();
    let words = Vec::from_iter(snake_case.split('_'));
    match words[..] {
        // `T` is as often a temperature, and `time_2` one of several measurements.
        _ if name == "T" || name.ends_with(char::is_numeric) => false,
        ["t" | "ts"] | ["t", "s" | "min" | "h"] | [_, "at"] => true,
        [unit] | ["t", unit] if is_in(TIME_UNITS, unit) => true,
        [.., "id" | "idx"] => are_whole,
        [word] | [word, "index" | "no" | "number"] if is_in(INDEX_NAMES, word) => are_whole,
        _ => words.iter().any(|word| is_in(TIME_WORDS, word)),
    }
}
