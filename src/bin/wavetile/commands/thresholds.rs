//! The options that say which hits to report.

use std::num::NonZeroUsize;

use wavetile::Recipe;

use crate::formats::hits::HitFormat;

/// BLAST's default.
const BLAST_CUT: f64 = 10.0;

#[derive(clap::Args)]
#[command(next_help_heading = "Thresholds", group = clap::ArgGroup::new("threshold").multiple(true))]
pub struct ThresholdArgs {
    /// Report every hit that scores at least N: the best in a target, then the best in what is left of it, and so on
    #[arg(long, value_name = "N", allow_negative_numbers = true, group = "threshold")]
    min_score: Option<i32>,

    /// The same for an e-value of at most E, in local mode [default for blast6: 10]
    #[arg(long, value_name = "E", value_parser = parse_evalue, group = "threshold")]
    evalue: Option<f64>,

    /// The same for this share of equal columns, as 0.9, 90 or 90%
    #[arg(long, value_name = "SHARE", value_parser = Recipe::parse_share, group = "threshold")]
    min_identity: Option<f64>,

    /// The same for this share of the query aligned
    #[arg(long, value_name = "SHARE", value_parser = Recipe::parse_share, group = "threshold")]
    min_coverage: Option<f64>,

    /// Under a threshold, keep only a query's N best hits in each target
    #[arg(long, value_name = "N")]
    per_target: Option<NonZeroUsize>,
}

impl ThresholdArgs {
    /// The e-value above which blast6 has no line, unless the user has said how good a score must be.
    pub fn cut_of(&self, format: HitFormat) -> Option<f64> {
        (format == HitFormat::Blast6 && self.evalue.is_none() && self.min_score.is_none())
            .then_some(BLAST_CUT)
    }

    /// Puts these options into a `recipe`.
    pub fn add_to(&self, recipe: Recipe) -> Recipe {
        let Self { min_score, evalue, min_identity, min_coverage, per_target } = *self;
        let per_target = per_target.map(NonZeroUsize::get);
        Recipe { min_score, evalue, min_identity, min_coverage, per_target, ..recipe }
    }
}

fn parse_evalue(text: &str) -> Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|&evalue: &f64| evalue >= 0.0)
        .ok_or("expected a number that is not negative, such as 1e-3")
}
