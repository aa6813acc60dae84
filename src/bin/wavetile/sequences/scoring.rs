//! The options that define an alignment, and how they and the inputs settle what they leave open.

use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use wavetile::{Aligner, Alphabet, Gap, Matrix, Mode, Scoring, Strands};

use super::Input;
use crate::choice::{Choice, one_of};
use crate::files::{display_name, is_standard_stream, open_text};
use crate::session::{SolveArgs, UsageError};

/// Far more than a matrix of all 256 bytes needs.
const MAX_MATRIX_BYTES: usize = 4 << 20;

pub const MODES: &[Choice<Mode>] = &[
    ("global", Mode::Global, "Both sequences whole (Needleman-Wunsch)"),
    ("local", Mode::Local, "The best pair of substrings (Smith-Waterman)"),
    ("infix", Mode::Infix, "The whole query, anywhere in the target"),
    ("overlap", Mode::Overlap, "No end gap costs anything"),
];

const ALPHABETS: &[Choice<Option<Alphabet>>] = &[
    (
        "auto",
        None,
        "The matrix's; else DNA if 90% of each input's first 10,000 letters are ACGTUN; else protein",
    ),
    ("dna", Some(Alphabet::Dna), "ACGT and IUPAC codes in either case; U is T"),
    ("protein", Some(Alphabet::Protein), "A to Z in either case, and *"),
    ("text", Some(Alphabet::Text), "Any bytes but white space, case kept"),
];

const STRANDS: &[Choice<Strands>] = &[
    ("forward", Strands::Forward, "The query as given"),
    ("reverse", Strands::Reverse, "Its reverse complement"),
    ("both", Strands::Both, "The better of the two, forward on a tie"),
];

#[derive(clap::Args)]
#[command(next_help_heading = "Scoring")]
pub struct ScoringArgs {
    /// The score of two equal letters [default: 2; for protein, BLOSUM62]
    #[arg(long = "match", value_name = "N", allow_negative_numbers = true)]
    matched: Option<i32>,

    /// The score of two unequal letters, with its sign [default: -3]
    #[arg(long = "mismatch", value_name = "N", allow_negative_numbers = true)]
    mismatched: Option<i32>,

    /// BLOSUM45/50/62/80/90, PAM30/70/250, EDNAFULL, or a file in NCBI's layout
    #[arg(long, value_name = "NAME|FILE", conflicts_with_all = ["matched", "mismatched"])]
    pub matrix: Option<PathBuf>,

    /// A gap of k letters costs open + k * extend, as in BLAST and minimap2, so 11/1 is parasail's and
    /// Biopython's 12/1 [default: 5; for protein, 11]
    #[arg(long, value_name = "N", allow_negative_numbers = true, value_parser = parse_gap_cost)]
    gap_open: Option<i32>,

    /// The cost of each letter of a gap [default: 2; for protein, 1]
    #[arg(long, value_name = "N", allow_negative_numbers = true, value_parser = parse_gap_cost)]
    gap_extend: Option<i32>,

    /// How letters are read
    // The full path keeps clap from reading `Option` as "may be absent".
    #[arg(long, default_value = "auto", value_parser = one_of(ALPHABETS))]
    alphabet: std::option::Option<Alphabet>,

    /// The strands of the query to try; DNA only
    #[arg(long, default_value = "forward", value_parser = one_of(STRANDS))]
    strand: Strands,
}

impl ScoringArgs {
    /// The aligner for these inputs, which are sampled if no option names the alphabet.
    pub fn aligner(&self, mode: Mode, inputs: [&mut Input; 2], solve: &SolveArgs) -> Result<Aligner> {
        let scoring = match (&self.matrix, self.alphabet) {
            (Some(matrix), _) => Scoring::matrix(load_matrix(matrix)?),
            (None, Some(alphabet)) => self.scoring_without_matrix(alphabet)?,
            (None, None) => self.scoring_without_matrix(detect_alphabet(inputs, solve)?)?,
        };
        let alphabet = scoring.alphabet();
        ensure!(
            self.alphabet.is_none_or(|wanted| wanted == alphabet),
            UsageError(format!("the letters of --matrix make it {alphabet}, which --alphabet contradicts"))
        );
        ensure!(
            self.strand == Strands::Forward || alphabet == Alphabet::Dna,
            UsageError(format!(
                "--strand needs DNA, and the sequences are read as {alphabet}; see --alphabet"
            ))
        );
        if let Some(reward @ 1..) = self.mismatched {
            solve.note(format_args!("--mismatch {reward} rewards unequal letters; a penalty is -{reward}"));
        }
        let default = scoring.gap_costs();
        let gap = Gap {
            open: self.gap_open.unwrap_or(default.open),
            extend: self.gap_extend.unwrap_or(default.extend),
        };
        Ok(Aligner::new(mode, scoring.gap(gap)).strands(self.strand))
    }

    fn scoring_without_matrix(&self, alphabet: Alphabet) -> Result<Scoring> {
        Ok(match (alphabet, self.matched, self.mismatched) {
            (Alphabet::Protein, None, None) => Scoring::matrix(Matrix::builtin("BLOSUM62")?),
            (_, matched, mismatched) => {
                Scoring::uniform(alphabet, matched.unwrap_or(2), mismatched.unwrap_or(-3))
            }
        })
    }
}

fn detect_alphabet([first, second]: [&mut Input; 2], solve: &SolveArgs) -> Result<Alphabet> {
    Ok(match (first.detect_alphabet()?, second.detect_alphabet()?) {
        (Some(one), Some(other)) if one != other => {
            solve.note(format_args!(
                "{} looks like {one} and {} like {other}, so both are read as protein; see --alphabet",
                first.name(),
                second.name()
            ));
            Alphabet::Protein
        }
        (one, other) => one.or(other).unwrap_or(Alphabet::Dna),
    })
}

/// A built-in name wins over a file of that name, which `./NAME` reaches.
fn load_matrix(path: &Path) -> Result<Matrix> {
    let name = display_name(path);
    let builtin = Matrix::builtin(&name);
    if builtin.is_ok() || !(is_standard_stream(path) || path.exists()) {
        return builtin.with_context(|| format!("there is no file {name}"));
    }
    let mut text = Vec::new();
    open_text(path)?
        .take(MAX_MATRIX_BYTES as u64 + 1)
        .read_to_end(&mut text)
        .with_context(|| name.clone())?;
    ensure!(
        text.len() <= MAX_MATRIX_BYTES,
        "{name} is above {MAX_MATRIX_BYTES} bytes, too large for a matrix"
    );
    Ok(Matrix::parse(&name, &String::from_utf8_lossy(&text))?)
}

fn parse_gap_cost(text: &str) -> Result<i32, String> {
    match text.parse() {
        Ok(..0) => Err("gap costs are subtracted, so give them without a minus sign".into()),
        parsed => parsed.map_err(|error| format!("expected a whole number: {error}")),
    }
}
