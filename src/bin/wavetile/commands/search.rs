//! `wavetile search`: the best hits of each query. The database streams past a round of queries at a time.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use anyhow::Result;
use wavetile::{Alphabet, GeneticCode, Mode, Recipe, Search, Solver, Task};

use super::pipeline::{Pipeline, PipelineArgs, count_cells, letters};
use super::searches::{Detail, Lines, Searches};
use crate::choice::one_of;
use crate::formats::hits::HitFormat;
use crate::formats::sequences::{MODES, Record, Source};
use crate::session::JobArgs;

/// A read's best windows take as much memory as so many results.
const RESULTS_FOR_PLACES: usize = 32;
/// A target that `--top` leaves out is worth a note up to this e-value.
const NOTABLE: f64 = 1e-3;

const EXAMPLES: &str = "\
Examples:
  wavetile search data/protein-queries.fa data/proteins.fa --evalue 1e-3 \\
      -o hits.blast6
  wavetile search data/reads.fq data/ancestor.fa --read-group demo -o reads.bam
  wavetile search --query GATTACARGC data/ancestor.fa --max-edits 1 --format bed
  wavetile search data/protein-queries.fa data/proteins.fa --shard 2/3 \\
      -o hits.2.paf";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES, allow_missing_positional = true)]
pub struct Args {
    /// FASTA, FASTQ or bare letters, plain or gzip; - is standard input
    #[arg(required_unless_present = "typed", conflicts_with = "typed")]
    queries: Option<PathBuf>,

    /// The same, of any size; it needs no index
    database: PathBuf,

    /// How many hits to report for each query; equal scores come in the database's order [default: 10, each in
    /// another target; with a threshold, all]
    #[arg(long, value_name = "K")]
    top: Option<NonZeroUsize>,

    /// Which ends may stay unaligned at no cost; --edit makes the default infix [default: local]
    #[arg(long, value_parser = one_of(MODES))]
    mode: Option<Mode>,

    /// NCBI's number of the code by which DNA is translated, when the other input is protein [default: 1]
    #[arg(long, value_name = "N", value_parser = parse_genetic_code)]
    genetic_code: Option<GeneticCode>,

    #[command(flatten)]
    pipeline: PipelineArgs,
}

impl Args {
    pub fn job(&self) -> (JobArgs, Vec<&Path>) {
        self.pipeline.job(self.queries.as_deref(), &self.database)
    }
}

pub fn run(args: &Args) -> Result<()> {
    let recipe =
        Recipe { task: Task::Search, mode: args.mode, genetic_code: args.genetic_code, ..Recipe::default() };
    let origins = args.pipeline.origins(args.queries.as_deref(), &args.database);
    let (pipeline, mut queries, database) = Pipeline::start(&args.pipeline, recipe, origins, false)?;
    let mut run = SearchRun::new(args, pipeline, database);
    let round = run.plan_rounds(&mut queries)?;
    if run.pipeline.criteria.is_some_and(|criteria| criteria.evalue.is_some()) {
        run.measure_database()?;
    }
    queries.pass(|chunk| {
        let is_planned = run.database.is_whole();
        if is_planned {
            run.pipeline.session.plan(count_cells(
                &run.pipeline.aligner,
                letters(chunk),
                letters(run.database.held()),
            ));
        }
        chunk.chunks(round).try_for_each(|round| run.search(round, is_planned))
    })?;
    // Even with no queries, SAM's header names the targets.
    if run.pipeline.writer.is_database_open() {
        run.search(&[], true)?;
    }
    if run.cut_short > 0 {
        let (top, count) = (run.top, run.cut_short);
        run.pipeline.session.note(format_args!(
            "--top {top} left out significant hits of {count} {}; --evalue {NOTABLE:e} in its place reports them all",
            if count == 1 { "query" } else { "queries" }
        ));
    }
    run.pipeline.finish()
}

struct SearchRun {
    pipeline: Pipeline,
    database: Source,
    top: usize,
    lines: Lines,
    detail: Detail,
    /// The queries that have lost a significant target to `top`.
    cut_short: usize,
}

impl SearchRun {
    fn new(args: &Args, pipeline: Pipeline, database: Source) -> Self {
        let (format, has_positions) = (pipeline.format, !args.pipeline.score_only);
        let is_dna = pipeline.aligner.scoring().alphabet() == Alphabet::Dna;
        let lines = match pipeline.criteria {
            Some(_) if args.top.is_none() => {
                Lines::Sorted { bytes: pipeline.limits.sorted_bytes, by_target: false }
            }
            None if format.is_sam() => Lines::Places,
            None if !has_positions => Lines::Scores,
            _ => Lines::Hits,
        };
        let has_qualities = is_dna && (format.is_sam() || format == HitFormat::Paf);
        let top = args.top.map_or(Recipe::DEFAULT_TOP, NonZeroUsize::get);
        Self {
            pipeline,
            database,
            top,
            lines,
            detail: Detail { has_positions, has_ranks: true, has_qualities },
            cut_short: 0,
        }
    }

    /// How many queries to take at a time.
    fn plan_rounds(&mut self, queries: &mut Source) -> Result<usize> {
        let Self { pipeline: Pipeline { session, limits, criteria, .. }, database, .. } = self;
        let for_places = if self.detail.has_qualities { RESULTS_FOR_PLACES } else { 1 };
        let round = limits.results.div_ceil(self.top.max(for_places));
        queries.fetch()?;
        if queries.is_whole() && queries.held().len() <= round {
            return Ok(round);
        }
        database.fetch_up_to(limits.target_bytes)?;
        if database.is_whole() && criteria.is_none() {
            return Ok(round.max(limits.results / database.held().len().max(for_places)));
        } else if database.can_repeat() {
            return Ok(round);
        }
        session.note(format_args!("{} can be read only once, so all queries are held", database.name));
        queries.fetch_up_to(usize::MAX)?;
        Ok(usize::MAX)
    }

    /// An e-value is a threshold only once the database's size is known.
    fn measure_database(&mut self) -> Result<()> {
        let Self { pipeline: Pipeline { session, writer, .. }, database, .. } = self;
        if database.held().is_empty() {
            database.fetch()?;
        }
        if !database.can_repeat() {
            session.note(format_args!(
                "{} can be read only once, and e-values need its size, so it is held",
                database.name
            ));
            database.fetch_up_to(usize::MAX)?;
        }
        database.pass(|chunk| writer.declare(chunk))?;
        writer.close_database()
    }

    /// Passes over the database once, and writes these queries' hits.
    fn search(&mut self, queries: &[Record], is_planned: bool) -> Result<()> {
        let Self { pipeline: Pipeline { session, aligner, writer, criteria, .. }, database, .. } = self;
        let start = |solver| {
            let mut search: Search<Record> = Solver::start_search(solver, aligner, queries, self.top);
            if let Some(criteria) = *criteria {
                search = search.thresholds(criteria.with(writer.meaning.statistics));
            }
            if let Some((side, code)) = writer.meaning.translation {
                search = search.translating(side, code);
            }
            if self.detail.has_qualities { search.with_places() } else { search }
                .expecting(database.rough_letters())
        };
        let mut searches = Searches::start(session, queries, self.lines, start);
        database.pass(|chunk| {
            writer.declare(chunk)?;
            let cells = count_cells(aligner, letters(queries), letters(chunk));
            if !is_planned {
                session.plan(cells);
            }
            searches.feed(chunk, cells)
        })?;
        searches.write(writer, self.detail)?;

        let e_value = |(query, runner_up): (&Record, &Option<_>)| {
            let (score, target_len) = (*runner_up)?;
            Some(writer.meaning.statistics?.e_value(score, query.letters.len(), target_len))
        };
        self.cut_short += queries
            .iter()
            .zip(searches.ours().runners_up())
            .filter_map(e_value)
            .filter(|&chance| chance <= NOTABLE)
            .count();
        Ok(())
    }
}

fn parse_genetic_code(text: &str) -> Result<GeneticCode, String> {
    let number = text.parse().map_err(|_| "expected NCBI's number of a code, such as 11")?;
    GeneticCode::numbered(number).map_err(|error| error.to_string())
}
