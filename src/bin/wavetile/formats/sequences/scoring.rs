//! The options that define an alignment, and the opening of the inputs that settle the rest.

use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use wavetile::{Alphabet, GapCost, Interpretation, Matrix, Mode, Plan, Preset, Recipe, Strands};

use super::flags::Flags;
use super::input::{Input, Origin};
use super::preset;
use crate::choice::{Choice, OrAuto, one_of};
use crate::process::exit::blame_options;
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
    #[arg(long, value_name = "NAME", value_parser = preset::parser())]
    preset: Option<Preset>,

    /// The score of two equal letters [default: 2; for protein, BLOSUM62]
    #[arg(long = "match", value_name = "N", allow_negative_numbers = true)]
    matched: Option<i32>,

    /// The score of two unequal letters, with its sign [default: -3]
    #[arg(long = "mismatch", value_name = "N", allow_negative_numbers = true, value_parser = parse_mismatch)]
    mismatched: Option<i32>,

    /// BLOSUM45/50/62/80/90, PAM30/70/250, EDNAFULL, or a file in NCBI's layout
    #[arg(long, value_name = "NAME|FILE")]
    pub matrix: Option<PathBuf>,

    /// A gap of k letters costs open + k * extend, as in BLAST and minimap2, so 11/1 is parasail's and
    /// Biopython's 12/1. With two of each, a gap costs the lesser [default: 5; for protein, 11]
    #[arg(long, value_name = "N[,N]", allow_negative_numbers = true, value_parser = parse_gap_costs)]
    gap_open: Option<GapCost>,

    /// The cost of each letter of a gap [default: 2; for protein, 1]
    #[arg(long, value_name = "N[,N]", allow_negative_numbers = true, value_parser = parse_gap_costs)]
    gap_extend: Option<GapCost>,

    /// Edit distance: each substitution and each letter of a gap costs 1; for --mode global or infix
    #[arg(long)]
    edit: bool,

    /// Report every hit within K edits. It implies --edit and --mode infix; an N in the query matches any base, and
    /// one in the target none
    #[arg(long, value_name = "K", help_heading = "Thresholds", group = "threshold")]
    max_edits: Option<u32>,

    /// How letters are read
    #[arg(long, default_value = "auto", value_parser = one_of(ALPHABETS))]
    alphabet: OrAuto<Alphabet>,

    /// The strands of the query to try; DNA only [default: forward for align, both for search]
    #[arg(long, value_parser = one_of(STRANDS))]
    pub strand: Option<Strands>,
}

impl ScoringArgs {
    /// Puts these options into a `recipe`.
    pub fn add_to(&self, recipe: Recipe) -> Result<Recipe> {
        let Self {
            preset, matched, mismatched, gap_open, gap_extend, edit, max_edits, alphabet, strand, ..
        } = *self;
        let matrix = self.matrix.as_deref().map(load_matrix).transpose()?;
        Ok(Recipe {
            preset,
            matched,
            mismatched,
            matrix,
            gap_open,
            gap_extend,
            edit,
            max_edits,
            alphabet,
            strand,
            ..recipe
        })
    }
}

/// The queries and the targets, how they are read, and how they are aligned.
pub struct Opened {
    pub inputs: [Input; 2],
    pub interpretation: Interpretation,
    pub plan: Plan,
}

pub fn open(recipe: &Recipe, origins: [Origin; 2]) -> Result<Opened> {
    let flags = Flags { inputs: origins.each_ref().map(Origin::name) };
    recipe.validate(&flags).map_err(blame_options)?;
    let ([query, target], named) = (origins, recipe.named_alphabet());
    let mut inputs = [Input::open(query, named)?, Input::open(target, named)?];
    let samples =
        if recipe.needs_samples() { [inputs[0].sample()?, inputs[1].sample()?] } else { Default::default() };
    let interpretation = recipe.interpret(&samples, &flags).map_err(blame_options)?;
    let plan = recipe.plan(interpretation, &flags).map_err(blame_options)?;
    Ok(Opened { inputs, interpretation, plan })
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

fn parse_gap_costs(text: &str) -> Result<GapCost, String> {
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
