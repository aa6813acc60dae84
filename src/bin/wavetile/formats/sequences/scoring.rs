//! The options that define an alignment, and how they and the inputs settle what they leave open.

use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use wavetile::{Aligner, Alphabet, Gap, GeneticCode, Matrix, Mode, Scoring, Side, Strands};

use super::detect::{Translate, detect_alphabet};
use super::input::{Input, Origin};
use super::preset;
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
    /// A named set of options for DNA; any that you give as well wins
    #[arg(long, value_name = "NAME", value_parser = preset::choices(), conflicts_with_all = ["matrix", "edit"])]
    preset: Option<String>,

    /// The score of two equal letters [default: 2; for protein, BLOSUM62]
    #[arg(long = "match", value_name = "N", allow_negative_numbers = true)]
    #[arg(default_value_ifs = preset::defaults("matched"))]
    matched: Option<i32>,

    /// The score of two unequal letters, with its sign [default: -3]
    #[arg(long = "mismatch", value_name = "N", allow_negative_numbers = true, value_parser = parse_mismatch)]
    #[arg(default_value_ifs = preset::defaults("mismatched"))]
    mismatched: Option<i32>,

    /// BLOSUM45/50/62/80/90, PAM30/70/250, EDNAFULL, or a file in NCBI's layout
    #[arg(long, value_name = "NAME|FILE", conflicts_with_all = ["matched", "mismatched"])]
    pub matrix: Option<PathBuf>,

    /// A gap of k letters costs open + k * extend, as in BLAST and minimap2, so 11/1 is parasail's and
    /// Biopython's 12/1. With two of each, a gap costs the lesser [default: 5; for protein, 11]
    #[arg(long, value_name = "N[,N]", allow_negative_numbers = true, value_parser = parse_gap_costs)]
    #[arg(default_value_ifs = preset::defaults("gap_open"))]
    gap_open: Option<GapCosts>,

    /// The cost of each letter of a gap [default: 2; for protein, 1]
    #[arg(long, value_name = "N[,N]", allow_negative_numbers = true, value_parser = parse_gap_costs)]
    #[arg(default_value_ifs = preset::defaults("gap_extend"))]
    gap_extend: Option<GapCosts>,

    /// Edit distance: each substitution and each letter of a gap costs 1; for --mode global or infix
    #[arg(long, conflicts_with_all = ["matched", "mismatched", "matrix", "gap_open", "gap_extend"])]
    edit: bool,

    /// Report every hit within K edits. It implies --edit and --mode infix; an N in the query matches any base, and
    /// one in the target none
    #[arg(long, value_name = "K", help_heading = "Thresholds", group = "threshold")]
    #[arg(conflicts_with_all = ["preset", "matched", "mismatched", "matrix", "gap_open", "gap_extend"])]
    pub max_edits: Option<u32>,

    /// How letters are read
    #[arg(long, default_value = "auto", value_parser = one_of(ALPHABETS))]
    alphabet: OrAuto<Alphabet>,

    /// The strands of the query to try; DNA only [default: forward for align, both for search]
    #[arg(long, value_parser = one_of(STRANDS), default_value_ifs = preset::defaults("strand"))]
    pub strand: Option<Strands>,
}

/// That of the first piece, and perhaps of a second.
type GapCosts = (i32, Option<i32>);

/// What a command asks of its scoring.
#[derive(Clone, Copy)]
pub struct Setup {
    pub mode: Mode,
    /// Unless `--strand` is given.
    pub dna_strands: Strands,
    pub translate: Translate,
    pub code: GeneticCode,
}

/// An aligner, the queries and targets that it is for, and which of them it needs translated.
pub struct Opened {
    pub aligner: Aligner,
    pub inputs: [Input; 2],
    pub translation: Option<(Side, GeneticCode)>,
}

impl ScoringArgs {
    /// Whether no option names the alphabet, so that the inputs must.
    pub fn is_alphabet_detected(&self) -> bool {
        self.alphabet.is_none() && self.matrix.is_none()
    }

    pub fn has_unit_costs(&self) -> bool {
        self.edit || self.max_edits.is_some()
    }

    pub fn open(
        &self,
        Setup { mode, dna_strands, translate, code }: Setup,
        [query, target]: [Origin; 2],
    ) -> Result<Opened> {
        ensure!(
            !self.has_unit_costs() || matches!(mode, Mode::Global | Mode::Infix),
            UsageError(format!(
                "in {mode} mode the empty alignment has no edits, so {} needs --mode global or infix",
                if self.edit { "--edit" } else { "--max-edits" }
            ))
        );
        let matrix = self.matrix.as_deref().map(load_matrix).transpose()?;
        let named = matrix.as_ref().map(Matrix::alphabet).or(self.alphabet);
        let mut inputs = [Input::open(query, named)?, Input::open(target, named)?];
        let (alphabet, translated) = match named {
            Some(named) if self.alphabet.is_some() || named != Alphabet::Protein => {
                ensure!(
                    translate != Translate::Always,
                    UsageError("--genetic-code needs a --matrix for protein, and no --alphabet".into())
                );
                (named, None)
            }
            _ => detect_alphabet(&mut inputs, named.is_some(), translate)?,
        };
        let scoring = matrix
            .map_or_else(|| self.scoring_without_matrix(alphabet), |matrix| Ok(Scoring::matrix(matrix)))?;
        ensure!(
            self.alphabet.is_none_or(|wanted| wanted == alphabet),
            UsageError(format!("the letters of --matrix make it {alphabet}, which --alphabet contradicts"))
        );
        ensure!(
            self.preset.is_none() || alphabet == Alphabet::Dna,
            UsageError(format!(
                "--preset is for DNA, and the sequences are scored as {alphabet}; leave it out"
            ))
        );
        ensure!(
            self.strand.is_none() || translated.is_none(),
            UsageError("a translated search tries all six frames; leave out --strand".into())
        );
        let strands =
            self.strand.unwrap_or(if alphabet == Alphabet::Dna { dna_strands } else { Strands::Forward });
        ensure!(
            strands == Strands::Forward || alphabet == Alphabet::Dna,
            UsageError(format!(
                "--strand needs DNA, and the sequences are read as {alphabet}; see --alphabet"
            ))
        );
        let aligner = Aligner::new(mode, self.with_gap_costs(scoring)?).strands(strands);
        Ok(Opened { aligner, inputs, translation: translated.map(|side| (side, code)) })
    }

    fn with_gap_costs(&self, scoring: Scoring) -> Result<Scoring> {
        let default = scoring.gap_costs();
        let (open, long_open) = self.gap_open.unwrap_or((default.open, None));
        let (extend, long_extend) = self.gap_extend.unwrap_or((default.extend, None));
        match (Gap { open, extend }, long_open, long_extend) {
            (gap, None, None) => Ok(scoring.gap(gap)),
            (gap, Some(open), Some(extend)) => Ok(scoring.two_piece_gap(gap, Gap { open, extend })),
            _ => bail!(UsageError(
                "--gap-open and --gap-extend need one cost each or two each, as in --gap-open 4,24 --gap-extend 2,1".into()
            )),
        }
    }

    fn scoring_without_matrix(&self, alphabet: Alphabet) -> Result<Scoring> {
        Ok(match (alphabet, self.matched, self.mismatched) {
            (Alphabet::Dna, ..) if self.max_edits.is_some() => Scoring::primer(),
            _ if self.has_unit_costs() => Scoring::edit(alphabet),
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

fn parse_gap_costs(text: &str) -> Result<GapCosts, String> {
    let parse = |text: &str| match text.parse() {
        Ok(..0) => Err("gap costs are subtracted, so give them without a minus sign".into()),
        parsed => {
            parsed.map_err(|error| format!("expected a whole number, or two with a comma between: {error}"))
        }
    };
    match text.split_once(',') {
        Some((first, second)) => Ok((parse(first)?, Some(parse(second)?))),
        None => Ok((parse(text)?, None)),
    }
}
