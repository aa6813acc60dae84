//! Named sets of options. Each only changes defaults, so an option that is given wins.

use clap::builder::{ArgPredicate, OsStr, PossibleValue};

/// The options that presets set: clap's name for each, and the user's.
const OPTIONS: [(&str, &str); 6] = [
    ("mode", "--mode"),
    ("strand", "--strand"),
    ("matched", "--match"),
    ("mismatched", "--mismatch"),
    ("gap_open", "--gap-open"),
    ("gap_extend", "--gap-extend"),
];

/// The scores are those of minimap2's sr, map-ont and asm20.
const PRESETS: [(&str, [&str; OPTIONS.len()]); 3] = [
    ("short-reads", ["local", "both", "2", "-8", "12,24", "2,1"]),
    ("long-reads", ["local", "both", "2", "-4", "4,24", "2,1"]),
    ("assembly", ["infix", "both", "1", "-4", "6,26", "2,1"]),
];

/// Each preset, with the options that it stands for as its help.
pub fn choices() -> Vec<PossibleValue> {
    let spell = |values: [&str; _]| {
        Vec::from_iter(OPTIONS.iter().zip(values).map(|((_, flag), value)| format!("{flag} {value}")))
    };
    PRESETS.into_iter().map(|(name, values)| PossibleValue::new(name).help(spell(values).join(" "))).collect()
}

/// The default that each preset gives an option, as clap takes them.
pub fn defaults(option: &str) -> Vec<(&'static str, ArgPredicate, OsStr)> {
    let column = OPTIONS.iter().position(|&(id, _)| id == option).expect("presets set this option");
    PRESETS.into_iter().map(|(name, values)| ("preset", name.into(), values[column].into())).collect()
}
