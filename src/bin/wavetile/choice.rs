//! Options whose values are the library's enums, which know nothing of clap.

use std::str::FromStr;

use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};

/// The word that users type, its meaning, and its help.
pub type Choice<T> = (&'static str, T, &'static str);

/// `None` is `auto`. Under its own name, clap would read `Option` as "may be absent".
pub type OrAuto<T> = Option<T>;

/// The same for `none`.
pub type OrNone<T> = Option<T>;

/// A parser that accepts `none` or a `T`, and otherwise says what it `expected`.
pub fn or_none<T: FromStr>(
    expected: &'static str,
) -> impl Fn(&str) -> Result<OrNone<T>, &'static str> + Clone {
    move |text| (text != "none").then(|| text.parse()).transpose().map_err(|_| expected)
}

/// A parser that accepts the words of `choices`.
pub fn one_of<T: Copy + Send + Sync>(choices: &'static [Choice<T>]) -> impl TypedValueParser<Value = T> {
    let words = choices.iter().map(|&(word, _, help)| PossibleValue::new(word).help(help));
    PossibleValuesParser::new(words).try_map(|typed| {
        choices.iter().find(|(word, ..)| *word == typed).map(|&(_, value, _)| value).ok_or("no such choice")
    })
}
