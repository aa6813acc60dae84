//! What `align` and `search` share: their options, how they start, and where their results go.

use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow};
use wavetile::{Aligner, Mode, Strands};

use crate::formats::hits::{HitFormat, HitWriter};
use crate::formats::sequences::{Reading, Record, ScoringArgs, Shard, Source};
use crate::process::exit::UsageError;
use crate::process::files::{OutputFile, validate_inputs};
use crate::session::{Session, SolveArgs};

#[derive(clap::Args)]
pub struct PipelineArgs {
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

    /// Write the results to this file
    #[arg(long, short, value_name = "FILE", default_value = "-", hide_default_value = true)]
    pub output: PathBuf,

    #[command(flatten)]
    pub scoring: ScoringArgs,

    #[command(flatten)]
    solve: SolveArgs,
}

impl PipelineArgs {
    pub fn format(&self) -> HitFormat {
        self.format.or(HitFormat::of_file(&self.output)).unwrap_or(HitFormat::Text)
    }

    /// Every file that is read.
    pub fn inputs<'a>(&'a self, sequences: [&'a Path; 2]) -> Vec<&'a Path> {
        sequences.into_iter().chain(self.scoring.matrix.as_deref()).collect()
    }

    /// Refuses a format that cannot be filled, and a file name that promises what will not be in it.
    fn validate(&self) -> Result<(), UsageError> {
        let extension = self.output.extension().unwrap_or_default().to_ascii_lowercase();
        let fault = match extension.to_str() {
            _ if self.score_only && !matches!(self.format(), HitFormat::Text | HitFormat::Json) => {
                "PAF, SAM and blast6 need positions; with --score-only, use --format text or json"
            }
            Some("csv" | "tsv") if self.format.is_none() => {
                "the default format is no table; --format blast6 and paf have tabs between columns"
            }
            Some("gz" | "bgz" | "bz2" | "xz" | "zst" | "bam" | "cram") => {
                "results are not compressed; leave out -o, give --format, and pipe them to gzip or samtools"
            }
            _ => return Ok(()),
        };
        Err(UsageError(fault.into()))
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
}

impl Limits {
    fn new(memory: Option<usize>) -> Self {
        let memory = memory.unwrap_or(4 << 30);
        Self {
            chunk_bytes: (memory / 16).clamp(1 << 12, 256 << 20),
            target_bytes: memory / 2,
            results: (memory / 2048).clamp(64, 1 << 20),
        }
    }
}

/// The way from two sequence files through the solver to the results.
pub struct Pipeline {
    pub session: Session,
    pub aligner: Aligner,
    pub limits: Limits,
    pub writer: HitWriter,
}

impl Pipeline {
    /// The pipeline, its queries and its targets. `paired` targets are sharded along with their queries.
    pub fn start(
        args: &PipelineArgs,
        mode: Mode,
        dna_strands: Strands,
        paths: [&Path; 2],
        paired: bool,
    ) -> Result<(Self, Source, Source)> {
        args.validate()?;
        validate_inputs(&args.inputs(paths))?;
        let out = OutputFile::create(&args.output, &args.inputs(paths))?;
        let (aligner, [queries, targets]) = args.scoring.open(mode, dna_strands, paths)?;
        let aligner = if args.every_cell { aligner.every_cell() } else { aligner };
        let writer = HitWriter::new(args.format(), &aligner, args.scoring.edit, out)?;

        // Parsing begins first, so that it overlaps the start of a GPU.
        let (limits, shard) = (Limits::new(args.solve.memory), args.shard.unwrap_or(Shard::WHOLE));
        let reading = |shard| Reading {
            scoring: aligner.scoring().clone(),
            is_alphabet_detected: args.scoring.is_alphabet_detected(),
            shard,
            chunk_bytes: limits.chunk_bytes,
        };
        let queries = Source::start(paths[0], queries, reading(shard))?;
        let targets = Source::start(paths[1], targets, reading(if paired { shard } else { Shard::WHOLE }))?;
        let session = Session::start(&args.solve)?;
        Ok((Self { session, aligner, limits, writer }, queries, targets))
    }

    pub fn finish(mut self) -> Result<()> {
        // A shard with no queries still has a header.
        self.session.without_bar(|| self.writer.write([]))?;
        self.writer.out.commit()?;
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
