//! `wavetile align`: queries against targets, query by query. Either side streams when it is large.

use std::path::{Path, PathBuf};
use std::slice;

use anyhow::{Result, bail, ensure};
use wavetile::{Aligner, Alphabet, Mode, Recipe, Solver, Strands, Task, Thresholds};

use super::pipeline::{Pipeline, PipelineArgs, count_cells, letters, name_records};
use super::searches::{Detail, Lines, Searches};
use crate::choice::one_of;
use crate::formats::hits::{Answer, Hit};
use crate::formats::sequences::{MODES, Record, Source, StrandCheck};
use crate::plot;
use crate::process::exit::UsageError;
use crate::process::files::OutputFile;
use crate::session::JobArgs;

/// Results are written at least once for this many cells, which a GPU takes about 0.1 s for.
const ROUND_CELLS: u64 = 1 << 39;
/// The same for many workers, which all wait for each other after a round. A checkpoint finds its rounds again by this.
const ROUND_CELLS_OF_A_LONG_JOB: u64 = 1 << 47;

const EXAMPLES: &str = "\
Examples:
  wavetile align data/variant.fa data/ancestor.fa
  wavetile align data/variant.fa data/ancestor.fa --mode local --score-only
  wavetile align data/variant.fa data/ancestor.fa --preset assembly -o v.paf
  wavetile align data/protein-queries.fa data/proteins.fa --matrix PAM250 \\
      --format json
  wavetile align data/variant.fa data/ancestor.fa --edit";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES, allow_missing_positional = true)]
pub struct Args {
    /// FASTA, FASTQ or bare letters, plain or gzip; - is standard input
    #[arg(required_unless_present = "typed", conflicts_with = "typed")]
    query: Option<PathBuf>,

    /// The same; every query is aligned with every target
    target: PathBuf,

    /// Which ends may stay unaligned at no cost [default: global]
    #[arg(long, value_parser = one_of(MODES))]
    mode: Option<Mode>,

    /// Align the i-th query with the i-th target only
    #[arg(long)]
    paired: bool,

    /// Draw the alignment's path through the grid; for a single pair
    #[arg(long, value_name = "FILE.png", value_parser = plot::png_path())]
    #[arg(conflicts_with_all = ["score_only", "shard", "threshold"])]
    plot: Option<PathBuf>,

    #[command(flatten)]
    pipeline: PipelineArgs,
}

impl Args {
    pub fn job(&self) -> (JobArgs, Vec<&Path>) {
        self.pipeline.job(self.query.as_deref(), &self.target)
    }
}

pub fn run(args: &Args) -> Result<()> {
    let origins = args.pipeline.origins(args.query.as_deref(), &args.target);
    let inputs = args.pipeline.inputs(&origins);
    let plot = args.plot.as_deref().map(|plot| OutputFile::create(plot, &inputs)).transpose()?;
    let recipe = Recipe { task: Task::Align, mode: args.mode, ..Recipe::default() };
    let (mut pipeline, mut queries, mut targets) =
        Pipeline::start(&args.pipeline, recipe, origins, args.paired)?;
    // Each target stands alone.
    let thresholds = pipeline.criteria.map(|criteria| criteria.with(pipeline.writer.meaning.statistics));
    queries.fetch()?;
    targets.fetch()?;
    ensure!(
        plot.is_none() || (queries.seen(), targets.seen()) == (1, 1),
        UsageError("--plot draws one alignment, so each input must hold one record".into())
    );
    // SAM names every target before the first hit, and marks the best of all a query's hits.
    if pipeline.format.is_sam() {
        targets.fetch_up_to(usize::MAX)?;
        pipeline.writer.declare(targets.held())?;
    }

    let is_dna = pipeline.aligner.scoring().alphabet() == Alphabet::Dna;
    let is_forward_by_default =
        args.pipeline.scoring.strand.is_none() && pipeline.aligner.tried_strands() == Strands::Forward;
    let strand_check = (is_dna && is_forward_by_default).then(StrandCheck::new);
    let mut run = AlignRun { args, pipeline, thresholds, plot, strand_check };
    if args.paired {
        run.align_paired(&mut queries, &mut targets)?;
    } else {
        run.align_all(&mut queries, &mut targets)?;
    }
    run.pipeline.finish()
}

struct AlignRun<'a> {
    args: &'a Args,
    pipeline: Pipeline,
    thresholds: Option<Thresholds>,
    plot: Option<OutputFile>,
    /// Present while only the default keeps DNA to the forward strand, and the user has not been told so.
    strand_check: Option<StrandCheck>,
}

impl AlignRun<'_> {
    /// Both sides stream, in step.
    fn align_paired(&mut self, queries: &mut Source, targets: &mut Source) -> Result<()> {
        loop {
            validate_counts(queries, targets)?;
            let count = queries.held().len().min(targets.held().len());
            self.align_in_rounds(&queries.held()[..count], &targets.held()[..count])?;
            queries.release(count);
            targets.release(count);
            if queries.has_ended() && targets.has_ended() {
                return Ok(());
            }
            // A side that has records left over is topped up too, unless it is well ahead.
            for side in [&mut *queries, &mut *targets] {
                if side.held().len() <= count {
                    side.fetch()?;
                }
            }
        }
    }

    /// The queries stream. Targets that are too many to hold stream too, once for each query.
    fn align_all(&mut self, queries: &mut Source, targets: &mut Source) -> Result<()> {
        if !queries.is_whole() || queries.held().len() > 1 {
            targets.fetch_up_to(self.pipeline.limits.target_bytes)?;
            if !targets.can_repeat() {
                self.pipeline
                    .session
                    .note(format_args!("{} can be read only once, so it is held", targets.name));
                targets.fetch_up_to(usize::MAX)?;
            }
        }
        queries.pass(|chunk| {
            let together = if targets.is_whole() { usize::MAX } else { 1 };
            (chunk.chunks(together))
                .try_for_each(|queries| targets.pass(|targets| self.align_in_rounds(queries, targets)))
        })
    }

    fn align_in_rounds(&mut self, queries: &[Record], targets: &[Record]) -> Result<()> {
        let paired = self.args.paired;
        let (width, all_columns) = (if paired { 1 } else { targets.len() }, letters(targets));
        let cells_of = |(index, query): (usize, &Record)| {
            let columns = if paired { targets[index].letters.len() as u64 } else { all_columns };
            count_cells(&self.pipeline.aligner, query.letters.len() as u64, columns)
        };
        let cells_by_query: Vec<u64> = queries.iter().enumerate().map(cells_of).collect();
        self.pipeline.session.plan(cells_by_query.iter().copied().fold(0, u64::saturating_add));

        let most_cells = if self.args.pipeline.is_long() { ROUND_CELLS_OF_A_LONG_JOB } else { ROUND_CELLS };
        let (mut start, mut cells) = (0, 0_u64);
        for (end, more) in (1..).zip(cells_by_query) {
            cells = cells.saturating_add(more);
            if (end - start) * width >= self.pipeline.limits.results
                || cells >= most_cells
                || end == queries.len()
            {
                let targets = if paired { &targets[start..end] } else { targets };
                self.align(Round { queries: &queries[start..end], targets, paired }, cells)?;
                (start, cells) = (end, 0);
            }
        }
        Ok(())
    }

    fn align(&mut self, round: Round<'_>, cells: u64) -> Result<()> {
        self.check_strands(round);
        if let Some(thresholds) = self.thresholds {
            return self.write_every_hit(round, thresholds, cells);
        }
        let Pipeline { session, aligner, writer, .. } = &mut self.pipeline;
        let solve = |solver: &Solver| round.answers(solver, aligner, self.args.pipeline.score_only);
        let answers = (session.solve_part(cells, solve, |ours, theirs| round.first_difference(ours, theirs)))
            .map_err(|error| name_records(error, round.queries, round.targets, 0))?;

        // The plot goes first, so that it is kept even if the results meet a closed pipe.
        if let (Some(mut out), Some(alignment)) = (self.plot.take(), &answers[0].alignment) {
            plot::alignment(alignment, &round.queries[0], &round.targets[0], &mut out)?;
            out.commit()?;
        }
        let mut answers = answers.into_iter();
        session.without_bar(|| {
            writer.close_database()?;
            for (query, targets) in round.rows() {
                let hits = targets.iter().zip(&mut answers).map(|(target, answer)| Hit::on(target, answer));
                writer.write(query, &Vec::from_iter(hits), true)?;
            }
            writer.flush()
        })
    }

    fn write_every_hit(&mut self, round: Round<'_>, thresholds: Thresholds, cells: u64) -> Result<()> {
        let Pipeline { session, aligner, writer, limits, format, .. } = &mut self.pipeline;
        let start = |solver| {
            let search =
                Solver::start_search(solver, aligner, round.queries, usize::MAX).thresholds(thresholds);
            if round.paired { search.paired() } else { search }
        };
        // SAM's primary line is a query's best.
        let lines = Lines::Sorted { bytes: limits.sorted_bytes, by_target: !format.is_sam() };
        let detail =
            Detail { has_positions: !self.args.pipeline.score_only, has_ranks: false, has_qualities: false };
        let mut searches = Searches::start(session, round.queries, lines, start);
        searches.feed(round.targets, cells)?;
        searches.write(writer, detail)
    }

    fn check_strands(&mut self, round: Round<'_>) {
        let Some(check) = &mut self.strand_check else { return };
        let reversed = if round.paired {
            round.rows().find_map(|(query, target)| check.find_reversed(slice::from_ref(query), target))
        } else {
            check.find_reversed(round.queries, round.targets)
        };
        if let Some([query, target]) = reversed {
            self.pipeline.session.note(format_args!(
                "{} fits {} far better on the reverse strand, which is not aligned; give --strand both",
                query.name, target.name
            ));
            self.strand_check = None;
        }
    }
}

/// The pairs of one call into the solver.
#[derive(Clone, Copy)]
struct Round<'a> {
    queries: &'a [Record],
    targets: &'a [Record],
    paired: bool,
}

impl<'a> Round<'a> {
    /// Each query with its targets.
    fn rows(self) -> impl Iterator<Item = (&'a Record, &'a [Record])> {
        let targets = move |index| if self.paired { &self.targets[index..=index] } else { self.targets };
        self.queries.iter().zip((0..).map(targets))
    }

    fn answers(self, solver: &Solver, aligner: &Aligner, score_only: bool) -> wavetile::Result<Vec<Answer>> {
        let Self { queries, targets, paired } = self;
        Ok(if score_only {
            let score = if paired { Solver::score_paired } else { Solver::score_all };
            score(solver, aligner, queries, targets)?.into_iter().map(Answer::from).collect()
        } else {
            let align = if paired { Solver::align_paired } else { Solver::align_all };
            align(solver, aligner, queries, targets)?.into_iter().map(Answer::from).collect()
        })
    }

    fn first_difference(self, ours: &[Answer], reference: &[Answer]) -> Option<String> {
        let pairs =
            self.rows().flat_map(|(query, targets)| targets.iter().map(move |target| (query, target)));
        pairs.zip(ours.iter().zip(reference)).find_map(|((query, target), (ours, theirs))| {
            let difference = ours.first_difference(theirs)?;
            Some(format!("{} against {}: {difference}", query.name, target.name))
        })
    }
}

/// Refuses unequal numbers of records, as soon as that is certain.
fn validate_counts(queries: &mut Source, targets: &mut Source) -> Result<()> {
    let falls_short = |one: &Source, other: &Source| one.has_ended() && one.seen() < other.seen();
    if falls_short(queries, targets) || falls_short(targets, queries) {
        let count =
            |side: &mut Source| side.skip_rest().map(|()| format!("{} has {}", side.name, side.seen()));
        bail!("--paired needs as many queries as targets, but {} and {}", count(queries)?, count(targets)?);
    }
    Ok(())
}
