//! Whether the two inputs are DNA or protein, when no option says.

use super::options::{Recipe, Task};
use super::wording::{Wording, require};
use crate::error::{Error, Result, Side};
use crate::rules::align::{Alphabet, Composition};

/// A protein matrix vouches for shorter peptides that look like DNA.
const LONGEST_PEPTIDE_LIKE_DNA: usize = 11;
/// One record among proteins is taken for DNA only from this length on.
const SHORTEST_DNA_AMONG_PROTEINS: usize = 40;

/// How the sequences of a job are read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Interpretation {
    /// That of the scoring.
    pub alphabet: Alphabet,
    /// The side that is DNA, and must be translated into it.
    pub translated: Option<Side>,
    /// Whether only the first letters speak for it, and no option.
    is_guessed: bool,
}

impl Interpretation {
    /// Whether a record is surely DNA, on a side that only its first letters made protein.
    pub fn is_dna_among_proteins(&self, side: Side, letters: &[u8]) -> bool {
        // Repeats of alanine, glycine and threonine are real proteins, so this asks for all four bases and nothing else.
        let upper = || letters.iter().map(u8::to_ascii_uppercase);
        self.is_guessed
            && self.alphabet == Alphabet::Protein
            && self.translated != Some(side)
            && letters.len() >= SHORTEST_DNA_AMONG_PROTEINS
            && upper().all(|letter| b"ACGTUN".contains(&letter))
            && [&b"A"[..], b"C", b"G", b"TU"].iter().all(|base| upper().any(|letter| base.contains(&letter)))
    }
}

impl Recipe {
    /// Whether [`interpret`](Self::interpret) looks at its samples.
    pub fn needs_samples(&self) -> bool {
        self.alphabet.is_none() && self.named_alphabet().is_none_or(|named| named == Alphabet::Protein)
    }

    /// Settles the alphabet by the options, or else by `samples` of the queries and of the targets. A side that could
    /// be either takes the other's alphabet.
    ///
    /// # Errors
    /// [`Error::Invalid`] if the two sides are of different kinds and cannot be translated, or if both could be either.
    pub fn interpret(&self, samples: &[Composition; 2], words: &dyn Wording) -> Result<Interpretation> {
        let named = self.named_alphabet();
        let (alphabet, translated) = match named {
            Some(named) if !self.needs_samples() => {
                require!(
                    self.genetic_code.is_none(),
                    "{} needs a {} for protein, and no {}",
                    words.option("genetic_code"),
                    words.option("matrix"),
                    words.option("alphabet")
                );
                (named, None)
            }
            _ => self.detect(samples, words)?,
        };
        Ok(Interpretation { alphabet, translated, is_guessed: named.is_none() })
    }

    fn detect(&self, samples: &[Composition; 2], words: &dyn Wording) -> Result<(Alphabet, Option<Side>)> {
        let (has_protein_matrix, must_translate) = (self.matrix.is_some(), self.genetic_code.is_some());
        let vouches = has_protein_matrix && !must_translate;
        let settled = samples.each_ref().map(|sample| {
            sample.settled().filter(|&alphabet| {
                !(vouches && alphabet == Alphabet::Dna && sample.letters() <= LONGEST_PEPTIDE_LIKE_DNA)
            })
        });
        let both = || format!("{} and {}", words.input(Side::Query), words.input(Side::Target));
        let either = || ["dna", "protein"].map(|alphabet| words.setting("alphabet", alphabet)).join(" or ");
        Err(Error::invalid(match settled {
            [Some(one), Some(other)] if one != other => {
                let (side, [dna, protein]) = match samples {
                    [dna, protein] if one == Alphabet::Dna => (Side::Query, [dna, protein]),
                    [protein, dna] => (Side::Target, [dna, protein]),
                };
                let remedy = match self.task {
                    Task::Align => format!("{} translates the DNA", words.command("search")),
                    Task::Search if must_translate || are_unmistakable(dna, protein) => {
                        return Ok((Alphabet::Protein, Some(side)));
                    }
                    Task::Search => {
                        format!("give {} to translate the DNA", words.setting("genetic_code", "1"))
                    }
                };
                format!(
                    "{} looks like {one} and {} like {other}, which cannot be aligned as they are; {remedy}, or if both \
                     are of one kind, give {}",
                    words.input(Side::Query),
                    words.input(Side::Target),
                    either()
                )
            }
            _ if must_translate => format!(
                "{} is for DNA against protein, and {} look like one kind; leave it out",
                words.option("genetic_code"),
                both()
            ),
            _ if has_protein_matrix => return Ok((Alphabet::Protein, None)),
            [Some(alphabet), _] | [_, Some(alphabet)] => return Ok((alphabet, None)),
            // All is masked, or is no sequence at all.
            _ if samples.iter().all(|sample| sample.letters() == 0) => return Ok((Alphabet::Dna, None)),
            _ => format!("{} could be DNA with ambiguity codes, or protein; give {}", both(), either()),
        }))
    }
}

/// A peptide of alanine, glycine and threonine passes for DNA, and a primer with an inosine for protein.
fn are_unmistakable(dna: &Composition, protein: &Composition) -> bool {
    dna.letters() > LONGEST_PEPTIDE_LIKE_DNA
        && dna.has_every_base()
        && 10 * dna.bases() >= 9 * dna.letters()
        && 2 * protein.bases() < protein.letters()
}
