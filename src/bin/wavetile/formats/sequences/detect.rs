//! Whether the two inputs are DNA or protein, when `--alphabet` does not say.

use anyhow::{Result, bail};
use wavetile::Alphabet;

use super::input::Input;
use crate::process::exit::UsageError;

/// A protein matrix vouches for shorter peptides that look like DNA.
const LONGEST_PEPTIDE_LIKE_DNA: usize = 11;

/// An input that could be either takes the other's alphabet.
pub fn detect_alphabet(inputs: &mut [Input; 2]) -> Result<Alphabet> {
    let samples = [inputs[0].sample()?, inputs[1].sample()?];
    match agreed(inputs, samples.each_ref().map(|sample| Alphabet::settled_by(sample)))? {
        Some(alphabet) => Ok(alphabet),
        // All is masked, or will be refused as no sequence at all.
        None if samples.iter().all(Vec::is_empty) => Ok(Alphabet::Dna),
        _ => bail!(UsageError(format!(
            "{} and {} could be DNA with ambiguity codes, or protein; give --alphabet dna or --alphabet protein",
            inputs[0].name, inputs[1].name
        ))),
    }
}

/// For a protein matrix, which would score bases as amino acids.
pub fn validate_same_alphabet(inputs: &mut [Input; 2]) -> Result<()> {
    let samples = [inputs[0].sample()?, inputs[1].sample()?];
    let settled = samples.map(|sample| {
        Alphabet::settled_by(&sample)
            .filter(|&alphabet| alphabet != Alphabet::Dna || sample.len() > LONGEST_PEPTIDE_LIKE_DNA)
    });
    agreed(inputs, settled).map(drop)
}

fn agreed([first, second]: &[Input; 2], settled: [Option<Alphabet>; 2]) -> Result<Option<Alphabet>> {
    match settled {
        [Some(one), Some(other)] if one != other => bail!(UsageError(format!(
            "{} looks like {one} and {} like {other}, which cannot be aligned; translate the DNA, or if both \
             are of one kind, give --alphabet dna or --alphabet protein",
            first.name, second.name
        ))),
        [one, other] => Ok(one.or(other)),
    }
}
