//! `wavetile align`: queries against targets. The targets are held, and the queries stream past them.

use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use wavetile::{Aligner, Mode, Solver, Strands};

use crate::choice::one_of;
use crate::files::OutputFile;
use crate::hits::{Answer, Hit, HitFormat, HitWriter};
use crate::plot::{self, Axis};
use crate::sequences::{Batch, Input, MODES, Record, ScoringArgs};
use crate::session::{Session, SolveArgs, UsageError};

/// Queries are read and checked this much at a time, so a fault in a smaller file is found before any work.
const BATCH_BYTES: usize = 64 << 20;
/// Results are written once whole queries amount to this many pairs or cells.
const ROUND_PAIRS: usize = 1 << 14;
const ROUND_CELLS: u64 = 1 << 30;

const EXAMPLES: &str = "\
Examples:
  wavetile align a.fa b.fa                      see a global alignment
  wavetile align a.fa.gz b.fa.gz --mode local --score-only
  wavetile align reads.fq.gz genome.fa --mode local --strand both -o reads.sam
  wavetile align a.faa b.faa --paired --matrix PAM250 --format json
  wavetile align a.txt b.txt --alphabet text --match 0 --mismatch -1 --gap-open 0 --gap-extend 1
                                                minus the edit distance";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// FASTA, FASTQ or bare letters, plain or gzip; - is standard input
    query: PathBuf,

    /// The same; every query is aligned with every target
    target: PathBuf,

    /// Which ends may stay unaligned at no cost
    #[arg(long, default_value = "global", value_parser = one_of(MODES))]
    mode: Mode,

    /// Align the i-th query with the i-th target only
    #[arg(long)]
    paired: bool,

    /// Find no positions or CIGAR, which is faster
    #[arg(long)]
    score_only: bool,

    /// The form of the results [default: as the extension of -o says, or text]
    #[arg(long, value_enum)]
    format: Option<HitFormat>,

    /// Write the results to this file
    #[arg(long, short, value_name = "FILE", default_value = "-", hide_default_value = true)]
    output: PathBuf,

    /// Draw the alignment's path through the grid; for a single pair
    #[arg(long, value_name = "FILE.png", value_parser = plot::png_path(), conflicts_with = "score_only")]
    plot: Option<PathBuf>,

    #[command(flatten)]
    scoring: ScoringArgs,

    #[command(flatten)]
    solve: SolveArgs,
}

type Pair<'a> = (&'a Record, &'a Record);

pub fn run(args: &Args) -> Result<()> {
    let format = args.checked_format()?;
    let out = OutputFile::create(&args.output)?;
    let plot = args.plot.as_deref().map(OutputFile::create).transpose()?;
    let (mut queries, mut targets) = (Input::open(&args.query)?, Input::open(&args.target)?);
    let session = Session::start(&args.solve)?;
    let aligner = args.scoring.aligner(args.mode, [&mut queries, &mut targets], &session)?;
    let writer = format.writer(&aligner, out.is_terminal())?;
    if format == HitFormat::Blast6 && args.mode != Mode::Local {
        session.note("e-values and bit scores assume --mode local");
    }

    let all_targets = targets.read_batch(aligner.scoring(), usize::MAX)?.records;
    let mut job = Job { args, session: &session, aligner: &aligner, writer, out, plot };
    loop {
        let first = queries.count();
        let Batch { records, is_last } = queries.read_batch(aligner.scoring(), BATCH_BYTES)?;
        job.check_counts(&mut queries, &targets, is_last)?;
        if first == 0 {
            job.writer.write_header(&mut job.out, &all_targets)?;
        }
        let targets_of =
            |index| if args.paired { &all_targets[first + index..][..1] } else { &all_targets[..] };
        job.align_batch(&records, targets_of)?;
        if is_last {
            break;
        }
    }
    job.out.commit()?;
    session.finish();
    Ok(())
}

impl Args {
    fn checked_format(&self) -> Result<HitFormat> {
        let format = self.format.or(HitFormat::of_file(&self.output)).unwrap_or(HitFormat::Text);
        ensure!(
            !(self.score_only && format.needs_positions()),
            UsageError(
                "PAF, SAM and blast6 need positions; with --score-only, use --format text or json".into()
            )
        );
        if let Some(plot) = &self.plot {
            ensure!(*plot != self.output, UsageError("--plot and the results need a file each".into()));
        }
        Ok(format)
    }
}

struct Job<'a> {
    args: &'a Args,
    session: &'a Session,
    aligner: &'a Aligner,
    writer: Box<dyn HitWriter>,
    out: OutputFile,
    plot: Option<OutputFile>,
}

impl Job<'_> {
    /// Refuses numbers of records that `--paired` or `--plot` cannot use, as soon as that is certain.
    fn check_counts(&self, queries: &mut Input, targets: &Input, is_last: bool) -> Result<()> {
        ensure!(
            self.plot.is_none() || (queries.count(), targets.count()) == (1, 1),
            UsageError("--plot draws one alignment, so each input must hold one record".into())
        );
        if self.args.paired
            && (queries.count() > targets.count() || is_last && queries.count() < targets.count())
        {
            while queries.read(self.aligner.scoring(), &mut Record::default())? {}
            let [queries, targets] =
                [queries, targets].map(|input| format!("{} has {}", input.name(), input.count()));
            bail!("--paired needs as many queries as targets, but {queries} and {targets}");
        }
        Ok(())
    }

    /// Aligns each query with the targets for its index, and writes the results in rounds.
    fn align_batch<'r>(
        &mut self,
        queries: &'r [Record],
        targets_of: impl Fn(usize) -> &'r [Record],
    ) -> Result<()> {
        let pairs_of = |index| targets_of(index).iter().map(move |target| (&queries[index], target));
        self.session.plan((0..queries.len()).flat_map(pairs_of).map(|pair| self.cells(pair)).sum());

        let (mut round, mut cells) = (Vec::new(), 0);
        for index in 0..queries.len() {
            round.extend(pairs_of(index).inspect(|&pair| cells += self.cells(pair)));
            if round.len() >= ROUND_PAIRS || cells >= ROUND_CELLS || index + 1 == queries.len() {
                let answers = self.answer_all(&round)?;
                self.write(&round, answers)?;
                round.clear();
                cells = 0;
            }
        }
        Ok(())
    }

    fn cells(&self, (query, target): Pair) -> u64 {
        let strands = if self.aligner.tried_strands() == Strands::Both { 2 } else { 1 };
        strands * query.letters.len() as u64 * target.letters.len() as u64
    }

    /// The answer for each pair, in order.
    fn answer_all(&self, pairs: &[Pair]) -> Result<Vec<Answer>> {
        let answer = |&pair: &Pair| {
            self.session
                .solve_part(self.cells(pair), |solver| self.answer(solver, pair), Answer::first_difference)
                .with_context(|| format!("{} against {}", pair.0.name, pair.1.name))
        };
        pairs.iter().map(answer).collect()
    }

    fn answer(&self, solver: &Solver, (query, target): Pair) -> wavetile::Result<Answer> {
        if self.args.score_only {
            solver.score(self.aligner, &query.letters, &target.letters).map(Answer::Score)
        } else {
            solver.align(self.aligner, &query.letters, &target.letters).map(Answer::Alignment)
        }
    }

    fn write(&mut self, pairs: &[Pair], answers: Vec<Answer>) -> Result<()> {
        // The plot goes first, so that it is kept even if the results meet a closed pipe.
        if let (Some(mut out), Some(alignment)) = (self.plot.take(), answers[0].alignment()) {
            let (query, target) = pairs[0];
            plot::alignment(alignment, axis(query), axis(target), &mut out)?;
            out.commit()?;
        }
        if self.out.is_terminal() {
            self.session.hide_progress();
        }
        let mut answers = answers.into_iter();
        for pairs in pairs.chunk_by(|one, next| std::ptr::eq(one.0, next.0)) {
            let hit = |(&(_, target), answer)| Hit { target, rank: None, answer };
            let hits: Vec<Hit> = pairs.iter().zip(&mut answers).map(hit).collect();
            self.writer.write(&mut self.out, pairs[0].0, &hits)?;
        }
        Ok(self.out.flush()?)
    }
}

fn axis(record: &Record) -> Axis<'_> {
    Axis { name: &record.name, length: record.letters.len() }
}
