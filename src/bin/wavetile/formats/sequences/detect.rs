//! Whether the two inputs are DNA or protein, when `--alphabet` does not say.

use anyhow::{Result, bail};
use wavetile::{Alphabet, Side};

use super::input::Input;
use crate::process::exit::UsageError;

/// A protein matrix vouches for shorter peptides that look like DNA.
const LONGEST_PEPTIDE_LIKE_DNA: usize = 11;

/// What to do with DNA against protein.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Translate {
    Never,
    /// Unless either input could be a misjudged one of the other kind.
    IfCertain,
    /// Anything else is an error.
    Always,
}

/// The alphabet of the scoring, and the side to translate into it. An input that could be either takes the other's
/// alphabet.
pub fn detect_alphabet(
    inputs: &mut [Input; 2],
    has_protein_matrix: bool,
    translate: Translate,
) -> Result<(Alphabet, Option<Side>)> {
    let samples = [inputs[0].sample()?, inputs[1].sample()?];
    let vouches = has_protein_matrix && translate != Translate::Always;
    let settled = samples.each_ref().map(|sample| {
        Alphabet::settled_by(sample).filter(|&alphabet| {
            !(vouches && alphabet == Alphabet::Dna && sample.len() <= LONGEST_PEPTIDE_LIKE_DNA)
        })
    });
    let [first, second] = inputs.each_ref().map(|input| &input.name);
    let fault = match settled {
        [Some(one), Some(other)] if one != other => {
            let (side, [dna, protein]) = match samples {
                [dna, protein] if one == Alphabet::Dna => (Side::Query, [dna, protein]),
                [protein, dna] => (Side::Target, [dna, protein]),
            };
            let remedy = match translate {
                Translate::Never => "`wavetile search` translates the DNA",
                Translate::IfCertain if !are_unmistakable(&dna, &protein) => {
                    "give --genetic-code 1 to translate the DNA"
                }
                _ => return Ok((Alphabet::Protein, Some(side))),
            };
            format!(
                "{first} looks like {one} and {second} like {other}, which cannot be aligned as they are; {remedy}, or if both \
                 are of one kind, give --alphabet dna or --alphabet protein"
            )
        }
        _ if translate == Translate::Always => {
            format!(
                "--genetic-code is for DNA against protein, and {first} and {second} look like one kind; leave it out"
            )
        }
        _ if has_protein_matrix => return Ok((Alphabet::Protein, None)),
        [Some(alphabet), _] | [_, Some(alphabet)] => return Ok((alphabet, None)),
        // All is masked, or will be refused as no sequence at all.
        _ if samples.iter().all(Vec::is_empty) => return Ok((Alphabet::Dna, None)),
        _ => format!(
            "{first} and {second} could be DNA with ambiguity codes, or protein; give --alphabet dna or --alphabet protein"
        ),
    };
    bail!(UsageError(fault))
}

/// A peptide of alanine, glycine and threonine passes for DNA, and a primer with an inosine for protein.
fn are_unmistakable(dna: &[u8], protein: &[u8]) -> bool {
    let count = |letters: &[u8], wanted: &[u8]| {
        letters.iter().filter(|letter| wanted.contains(&letter.to_ascii_uppercase())).count()
    };
    dna.len() > LONGEST_PEPTIDE_LIKE_DNA
        && [&b"A"[..], b"C", b"G", b"TU"].iter().all(|base| count(dna, base) > 0)
        && 10 * count(dna, b"ACGTU") >= 9 * dna.len()
        && 2 * count(protein, b"ACGTU") < protein.len()
}
