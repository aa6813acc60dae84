//! What `align` and `search` share: their options, how they start, and where their results go.

use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, ensure};
use wavetile::{Aligner, Criteria, Plan, Recipe, Side, Strands};

use super::thresholds::ThresholdArgs;
use crate::formats::hits::{Form, HitFormat, HitWriter, Meaning, ReadGroup};
use crate::formats::sequences::{Opened, Origin, Reading, Record, ScoringArgs, Shard, Source, open};
use crate::process::exit::UsageError;
use crate::process::files::{OutputFile, validate_inputs};
use crate::session::{JobArgs, Session, SolveArgs};

#[derive(clap::Args)]
pub struct PipelineArgs {
    /// A query's letters, in place of a file of queries; may be repeated
    #[arg(long = "query", id = "typed", value_name = "LETTERS", value_parser = parse_letters)]
    typed: Vec<String>,

    /// Find no positions or CIGAR, which is faster
    #[arg(long)]
    pub score_only: bool,

    /// Compute even the cells that cannot lie on a best alignment; the results are the same
    #[arg(long)]
    every_cell: bool,

    /// Take every N-th query from the I-th on, with I from 1 to N; the N shards together are the whole job
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,

    /// The form of the results [default: as the extension of -o says, or text]
    #[arg(long, value_enum)]
    format: Option<HitFormat>,

    /// Write the results to this file, compressed if it ends in .gz
    #[arg(long, short, value_name = "FILE", default_value = "-", hide_default_value = true)]
    pub output: PathBuf,

    /// SAM's read group: a sample's name, or a line such as '@RG\tID:run1\tSM:sample'
    #[arg(long, value_name = "NAME|LINE")]
    read_group: Option<ReadGroup>,

    #[command(flatten)]
    pub scoring: ScoringArgs,

    #[command(flatten)]
    thresholds: ThresholdArgs,

    #[command(flatten)]
    solve: SolveArgs,

    #[command(flatten)]
    job: JobArgs,
}

impl PipelineArgs {
    /// Without a file of `queries`, they have been typed.
    pub fn origins(&self, queries: Option<&Path>, targets: &Path) -> [Origin; 2] {
        [
            queries.map_or_else(|| Origin::Typed(self.typed.clone()), |path| Origin::File(path.into())),
            Origin::File(targets.into()),
        ]
    }

    /// Every file that is read.
    pub fn inputs<'a>(&'a self, sequences: &'a [Origin; 2]) -> Vec<&'a Path> {
        sequences.iter().filter_map(Origin::path).chain(self.scoring.matrix.as_deref()).collect()
    }

    pub fn job<'a>(&'a self, queries: Option<&'a Path>, targets: &'a Path) -> (JobArgs, Vec<&'a Path>) {
        (
            self.job.clone(),
            [queries, Some(targets), self.scoring.matrix.as_deref()].into_iter().flatten().collect(),
        )
    }

    /// Whether the job is for several workers or a checkpoint.
    pub fn is_long(&self) -> bool {
        self.job.reason().is_some() || self.solve.has_several_devices()
    }

    /// Refuses a format that cannot be filled.
    fn form(&self) -> Result<Form> {
        let (format, is_compressed) = HitFormat::of_output(&self.output, self.format)?;
        ensure!(
            !self.score_only || matches!(format, HitFormat::Text | HitFormat::Json),
            UsageError(
                "PAF, SAM, BED and blast6 need positions; with --score-only, use --format text or json"
                    .into()
            )
        );
        ensure!(
            self.read_group.is_none() || format.is_sam(),
            UsageError("only SAM and BAM have a --read-group; give --format sam, or -o FILE.bam".into())
        );
        Ok(Form {
            format,
            is_compressed,
            read_group: self.read_group.clone(),
            cut: self.thresholds.cut_of(format),
        })
    }
}

/// Papers print primers in groups of letters.
fn parse_letters(text: &str) -> Result<String, &'static str> {
    let letters = String::from_iter(text.split_whitespace());
    if letters.is_empty() || letters.starts_with('>') {
        Err("expected the letters of a sequence, without a header")
    } else if Path::new(text).extension().is_some() && Path::new(text).is_file() {
        // A dot is a gap, so its name could pass for a peptide.
        Err("that is a file; give it without --query")
    } else {
        Ok(letters)
    }
}

/// How `--memory` is spent on what the solver does not hold.
#[derive(Clone, Copy)]
pub struct Limits {
    /// Each input has up to four chunks about. A fault within a file's first is found before any work.
    chunk_bytes: usize,
    /// Targets that are needed several times are held up to this size, and beyond it read again.
    pub target_bytes: usize,
    /// The results that are computed before they are written.
    pub results: usize,
    /// Hits beyond these are sorted on disk.
    pub sorted_bytes: usize,
}

impl Limits {
    fn new(memory: Option<usize>) -> Self {
        let memory = memory.unwrap_or(4 << 30);
        Self {
            chunk_bytes: (memory / 16).clamp(1 << 12, 256 << 20),
            target_bytes: memory / 2,
            results: (memory / 2048).clamp(64, 1 << 20),
            sorted_bytes: (memory / 16).clamp(1 << 16, 16 << 20),
        }
    }
}

/// The way from two sequence files through the solver to the results.
pub struct Pipeline {
    pub session: Session,
    pub aligner: Aligner,
    pub limits: Limits,
    pub criteria: Option<Criteria>,
    pub format: HitFormat,
    pub writer: HitWriter,
}

impl Pipeline {
    /// The pipeline, its queries and its targets. The `recipe` holds the command's own options, and `paired` targets
    /// are sharded along with their queries.
    pub fn start(
        args: &PipelineArgs,
        recipe: Recipe,
        origins: [Origin; 2],
        paired: bool,
    ) -> Result<(Self, Source, Source)> {
        let form = args.form()?;
        validate_inputs(&args.inputs(&origins))?;
        let out = OutputFile::create(&args.output, &args.inputs(&origins))?;
        let recipe = args.thresholds.add_to(Recipe { every_cell: args.every_cell, ..recipe });
        let Opened { inputs: [queries, targets], interpretation, plan } =
            open(&args.scoring.add_to(recipe)?, origins)?;
        let Plan { translation, statistics, has_distances, mut criteria, .. } = plan;
        if let Some(Criteria { evalue, .. }) = &mut criteria {
            *evalue = evalue.or(form.cut);
        }
        let (format, meaning) = (form.format, Meaning { has_distances, statistics, translation });
        let writer = HitWriter::new(form, &plan.aligner, meaning, out)?;

        // Parsing begins first, so that it overlaps the start of a GPU.
        let (limits, shard) = (Limits::new(args.solve.memory), args.shard.unwrap_or(Shard::WHOLE));
        let reading = |side, shard| Reading {
            scoring: plan.reader_of(side),
            interpretation,
            side,
            shard,
            chunk_bytes: limits.chunk_bytes,
        };
        let queries = Source::start(queries, reading(Side::Query, shard))?;
        let targets =
            Source::start(targets, reading(Side::Target, if paired { shard } else { Shard::WHOLE }))?;
        let session = Session::start(&args.solve)?;
        Ok((Self { session, aligner: plan.aligner, limits, criteria, format, writer }, queries, targets))
    }

    pub fn finish(self) -> Result<()> {
        self.session.without_bar(|| self.writer.commit())?;
        self.session.finish();
        Ok(())
    }
}

/// The cells of so many letters of queries against so many of targets.
pub fn count_cells(aligner: &Aligner, rows: u64, columns: u64) -> u64 {
    let strands = if aligner.tried_strands() == Strands::Both { 2 } else { 1 };
    rows.saturating_mul(columns).saturating_mul(strands)
}

pub fn letters(records: &[Record]) -> u64 {
    records.iter().map(|record| record.letters.len() as u64).sum()
}

/// Puts names in place of the library's indices, which count the targets from `first_target`.
pub fn name_records(
    error: anyhow::Error,
    queries: &[Record],
    targets: &[Record],
    first_target: usize,
) -> anyhow::Error {
    let Some(wavetile::Error::Record { query, target, fault, .. }) = error.downcast_ref() else {
        return error;
    };
    let records = [query.map(|query| &queries[query]), target.map(|target| &targets[target - first_target])];
    let names: Vec<_> = records.into_iter().flatten().map(|record| record.name.as_str()).collect();
    anyhow!("{}: {fault}", names.join(" against "))
}
