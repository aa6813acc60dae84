//! The options that define an alignment, and how they and the inputs settle what they leave open.

use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use wavetile::{Aligner, Alphabet, Gap, Matrix, Mode, Scoring, Strands};

use super::detect::{detect_alphabet, validate_same_alphabet};
use super::input::Input;
use crate::choice::{Choice, OrAuto, one_of};
use crate::process::exit::UsageError;
use crate::process::files::{display_name, is_standard_stream, open_text};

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
        "The matrix's, or DNA or protein as the inputs' first letters show; an error if they disagree",
    ),
    ("dna", Some(Alphabet::Dna), "ACGT, IUPAC codes and X in either case; U is T"),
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
    #[arg(long = "mismatch", value_name = "N", allow_negative_numbers = true, value_parser = parse_mismatch)]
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

    /// Edit distance: each substitution and each letter of a gap costs 1; for --mode global or infix
    #[arg(long, conflicts_with_all = ["matched", "mismatched", "matrix", "gap_open", "gap_extend"])]
    pub edit: bool,

    /// How letters are read
    #[arg(long, default_value = "auto", value_parser = one_of(ALPHABETS))]
    alphabet: OrAuto<Alphabet>,

    /// The strands of the query to try; DNA only [default: forward for align, both for search]
    #[arg(long, value_parser = one_of(STRANDS))]
    pub strand: Option<Strands>,
}

impl ScoringArgs {
    /// Whether no option names the alphabet, so that the inputs must.
    pub fn is_alphabet_detected(&self) -> bool {
        self.alphabet.is_none() && self.matrix.is_none()
    }

    /// The aligner, and the queries and targets that it is for. DNA gets `dna_strands` unless `--strand` is given.
    pub fn open(&self, mode: Mode, dna_strands: Strands, paths: [&Path; 2]) -> Result<(Aligner, [Input; 2])> {
        ensure!(
            !self.edit || matches!(mode, Mode::Global | Mode::Infix),
            UsageError(format!(
                "in {mode} mode the empty alignment has no edits, so --edit needs --mode global or infix"
            ))
        );
        let matrix = self.matrix.as_deref().map(load_matrix).transpose()?;
        let named = matrix.as_ref().map(Matrix::alphabet).or(self.alphabet);
        let mut inputs = [Input::open(paths[0], named)?, Input::open(paths[1], named)?];
        if named == Some(Alphabet::Protein) && self.alphabet.is_none() {
            validate_same_alphabet(&mut inputs)?;
        }
        let scoring = match (matrix, self.alphabet) {
            (Some(matrix), _) => Scoring::matrix(matrix),
            (None, Some(alphabet)) => self.scoring_without_matrix(alphabet)?,
            (None, None) => self.scoring_without_matrix(detect_alphabet(&mut inputs)?)?,
        };
        let alphabet = scoring.alphabet();
        ensure!(
            self.alphabet.is_none_or(|wanted| wanted == alphabet),
            UsageError(format!("the letters of --matrix make it {alphabet}, which --alphabet contradicts"))
        );
        let strands =
            self.strand.unwrap_or(if alphabet == Alphabet::Dna { dna_strands } else { Strands::Forward });
        ensure!(
            strands == Strands::Forward || alphabet == Alphabet::Dna,
            UsageError(format!(
                "--strand needs DNA, and the sequences are read as {alphabet}; see --alphabet"
            ))
        );
        let default = scoring.gap_costs();
        let gap = Gap {
            open: self.gap_open.unwrap_or(default.open),
            extend: self.gap_extend.unwrap_or(default.extend),
        };
        Ok((Aligner::new(mode, scoring.gap(gap)).strands(strands), inputs))
    }

    fn scoring_without_matrix(&self, alphabet: Alphabet) -> Result<Scoring> {
        Ok(match (alphabet, self.matched, self.mismatched) {
            _ if self.edit => Scoring::edit(alphabet),
            (Alphabet::Protein, None, None) => Scoring::matrix(Matrix::builtin("BLOSUM62")?),
            (_, matched, mismatched) => {
                Scoring::uniform(alphabet, matched.unwrap_or(2), mismatched.unwrap_or(-3))
            }
        })
    }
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

/// Many aligners take the penalty without a sign, so a bare number could mean either.
fn parse_mismatch(text: &str) -> Result<i32, String> {
    match text.parse() {
        Ok(score @ 1..) if !text.starts_with('+') => {
            Err(format!("give the sign: a penalty is -{score}, and +{score} rewards unequal letters"))
        }
        parsed => parsed.map_err(|error| format!("expected a whole number: {error}")),
    }
}

fn parse_gap_cost(text: &str) -> Result<i32, String> {
    match text.parse() {
        Ok(..0) => Err("gap costs are subtracted, so give them without a minus sign".into()),
        parsed => parsed.map_err(|error| format!("expected a whole number: {error}")),
    }
}
