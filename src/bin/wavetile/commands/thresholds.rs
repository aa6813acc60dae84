//! The options that say which hits to report.

use std::num::NonZeroUsize;

use anyhow::{Result, ensure};
use wavetile::{Aligner, KarlinAltschul, Mode, Thresholds};

use crate::formats::hits::HitFormat;
use crate::process::exit::UsageError;

/// BLAST's default.
const BLAST_CUT: f64 = 10.0;

#[derive(clap::Args)]
#[command(next_help_heading = "Thresholds", group = clap::ArgGroup::new("threshold").multiple(true))]
pub struct ThresholdArgs {
    /// Report every hit that scores at least N: the best in a target, then the best in what is left of it, and so on
    #[arg(
        long,
        value_name = "N",
        allow_negative_numbers = true,
        group = "threshold",
        conflicts_with = "max_edits"
    )]
    min_score: Option<i32>,

    /// The same for an e-value of at most E, in local mode [default for blast6: 10]
    #[arg(long, value_name = "E", value_parser = parse_evalue, group = "threshold", conflicts_with = "max_edits")]
    evalue: Option<f64>,

    /// The same for this share of equal columns, as 0.9, 90 or 90%
    #[arg(long, value_name = "SHARE", value_parser = parse_share, group = "threshold")]
    min_identity: Option<f64>,

    /// The same for this share of the query aligned
    #[arg(long, value_name = "SHARE", value_parser = parse_share, group = "threshold")]
    min_coverage: Option<f64>,

    /// Under a threshold, keep only a query's N best hits in each target
    #[arg(long, value_name = "N", requires = "threshold")]
    per_target: Option<NonZeroUsize>,
}

impl ThresholdArgs {
    /// The e-value above which blast6 has no line, unless the user has said how good a score must be.
    pub fn cut_of(&self, format: HitFormat) -> Option<f64> {
        (format == HitFormat::Blast6 && self.evalue.is_none() && self.min_score.is_none())
            .then_some(BLAST_CUT)
    }

    /// `None` if no threshold is given.
    pub fn criteria(
        &self,
        max_edits: Option<u32>,
        format: HitFormat,
        aligner: &Aligner,
    ) -> Result<Option<Criteria>> {
        let Self { min_score, evalue, min_identity, min_coverage, per_target } = *self;
        if evalue.is_some() {
            let mode = aligner.mode();
            ensure!(
                mode == Mode::Local,
                UsageError(format!(
                    "{mode} alignments have no e-value; use --mode local, or --min-score in place of --evalue"
                ))
            );
            aligner.scoring().statistics().map_err(|why| {
                UsageError(format!("use --min-score in place of --evalue, or another scoring: {why}"))
            })?;
        } else if min_score.is_none() && max_edits.is_none() && min_identity.or(min_coverage).is_none() {
            return Ok(None);
        }
        let mut thresholds = Thresholds::default()
            .min_identity(min_identity.unwrap_or(0.0))
            .min_coverage(min_coverage.unwrap_or(0.0));
        thresholds = min_score.map_or(thresholds, |score| thresholds.min_score(score));
        thresholds = max_edits.map_or(thresholds, |edits| thresholds.max_edits(edits));
        thresholds = per_target.map_or(thresholds, |hits| thresholds.per_target(hits.get()));
        Ok(Some(Criteria { thresholds, evalue: evalue.or(self.cut_of(format)) }))
    }
}

/// Thresholds, but for an e-value that waits for the size of the database.
#[derive(Clone, Copy)]
pub struct Criteria {
    thresholds: Thresholds,
    pub evalue: Option<f64>,
}

impl Criteria {
    pub fn with(self, statistics: Option<KarlinAltschul>) -> Thresholds {
        self.evalue
            .zip(statistics)
            .map_or(self.thresholds, |(highest, statistics)| self.thresholds.evalue(highest, statistics))
    }
}

fn parse_evalue(text: &str) -> Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|&evalue: &f64| evalue >= 0.0)
        .ok_or("expected a number that is not negative, such as 1e-3")
}

/// Tools differ on fractions and percentages, but nobody asks for 1% or less without the sign.
fn parse_share(text: &str) -> Result<f64, &'static str> {
    let (digits, is_percentage) = text.strip_suffix('%').map_or((text, false), |digits| (digits, true));
    match digits.parse() {
        Ok(fraction @ 0.0..=1.0) if !is_percentage => Ok(fraction),
        // Dividing by 100 would round twice, and 57.1 would not be 0.571.
        Ok(0.0..=100.0) => {
            format!("{digits}e-2").parse().or(Err("expected a percentage without an exponent"))
        }
        _ => Err("expected a fraction up to 1, or a percentage up to 100"),
    }
}
