//! The values of `--preset`.

use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use wavetile::Preset;

/// Accepts each preset's name, and has the options that it stands for as its help.
pub fn parser() -> impl TypedValueParser<Value = Preset> {
    let choice = |Preset { name, mode, matched, mismatched, gaps: [short, long], .. }: &Preset| {
        PossibleValue::new(name).help(format!(
            "--mode {mode} --strand both --match {matched} --mismatch {mismatched} --gap-open {},{} --gap-extend {},{}",
            short.open, long.open, short.extend, long.extend
        ))
    };
    PossibleValuesParser::new(Preset::ALL.iter().map(choice)).try_map(|name| {
        Preset::ALL.iter().find(|preset| preset.name == name).copied().ok_or("no such preset")
    })
}
