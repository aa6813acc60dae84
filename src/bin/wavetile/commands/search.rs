//! `wavetile search`: the best targets of each query. The database streams past a round of queries at a time.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::{Result, bail};
use wavetile::{HitScore, Mode, Search, Strands};

use super::pipeline::{Pipeline, PipelineArgs, count_cells, letters, name_records};
use crate::choice::one_of;
use crate::formats::hits::{Answer, Hit};
use crate::formats::sequences::{MODES, Record, Source};
use crate::process::exit::CheckFailed;
use crate::process::interrupt;

const EXAMPLES: &str = "\
Examples:
  wavetile search data/protein-queries.fa data/proteins.fa --top 5 \\
      -o hits.blast6
  wavetile search data/reads.fq data/ancestor.fa --top 1 -o reads.sam
  wavetile search data/protein-queries.fa data/proteins.fa --shard 2/3 \\
      -o hits.2.paf";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// FASTA, FASTQ or bare letters, plain or gzip; - is standard input
    queries: PathBuf,

    /// The same, of any size; it needs no index
    database: PathBuf,

    /// How many targets to report for each query; equal scores come in the database's order
    #[arg(long, value_name = "K", default_value = "10")]
    top: NonZeroUsize,

    /// Which ends may stay unaligned at no cost; --edit makes the default infix
    #[arg(long, default_value = "local", default_value_if("edit", "true", "infix"), value_parser = one_of(MODES))]
    mode: Mode,

    #[command(flatten)]
    pipeline: PipelineArgs,
}

/// A query's targets, by their place in the database, from the best.
type Ranking = Vec<(usize, Answer)>;

pub fn run(args: &Args) -> Result<()> {
    let (mut pipeline, mut queries, mut database) =
        Pipeline::start(&args.pipeline, args.mode, Strands::Both, [&args.queries, &args.database], false)?;
    let mut round = pipeline.limits.results.div_ceil(args.top.get());
    queries.fetch()?;
    if !queries.is_whole() || queries.held().len() > round {
        database.fetch_up_to(pipeline.limits.target_bytes)?;
        if database.is_whole() {
            round = round.max(pipeline.limits.results / database.held().len());
        } else if !database.can_repeat() {
            pipeline
                .session
                .note(format_args!("{} can be read only once, so all queries are held", database.name));
            queries.fetch_up_to(usize::MAX)?;
            round = usize::MAX;
        }
    }

    queries.pass(|chunk| {
        let is_planned = database.is_whole();
        if is_planned {
            pipeline.session.plan(count_cells(&pipeline.aligner, letters(chunk), letters(database.held())));
        }
        chunk.chunks(round).try_for_each(|round| args.search(&mut pipeline, round, &mut database, is_planned))
    })?;
    // Even with no queries, SAM's header names the targets.
    if !pipeline.writer.has_begun {
        args.search(&mut pipeline, &[], &mut database, true)?;
    }
    pipeline.finish()
}

impl Args {
    /// Passes over the database once, and writes these queries' hits.
    fn search(
        &self,
        pipeline: &mut Pipeline,
        queries: &[Record],
        database: &mut Source,
        is_planned: bool,
    ) -> Result<()> {
        let Pipeline { session, aligner, writer, .. } = pipeline;
        let mut searches: Vec<Search<Record>> = (session.solvers())
            .map(|solver| {
                solver.start_search(aligner, queries, self.top.get()).expecting(database.rough_letters())
            })
            .collect();
        let mut fed = 0;
        database.pass(|chunk| {
            writer.declare(chunk)?;
            let cells = count_cells(aligner, letters(queries), letters(chunk));
            if !is_planned {
                session.plan(cells);
            }
            for search in &mut searches {
                let outcome = session.measure(cells, || search.feed(chunk));
                outcome.map_err(|error| name_records(error, queries, chunk, fed))?;
            }
            fed += chunk.len();
            Ok(())
        })?;

        let rankings = self.rankings(&searches[0])?;
        if let Some(reference) = searches.get(1) {
            check(queries, &rankings, &self.rankings(reference)?)?;
        }
        let hit = |(rank, (target, answer))| {
            let target = searches[0].target(target).expect("a search keeps the targets of its hits");
            Hit { target, rank: Some(rank), answer }
        };
        let hits = rankings.into_iter().map(|ranking| (1..).zip(ranking).map(hit).collect());
        session.without_bar(|| writer.write(queries.iter().zip(hits)))
    }

    fn rankings(&self, search: &Search<Record>) -> Result<Vec<Ranking>> {
        Ok(if self.pipeline.score_only {
            let scored =
                |&HitScore { target, score, strand, .. }| (target, Answer { score, strand, alignment: None });
            search.scores().iter().map(|hits| hits.iter().map(scored).collect()).collect()
        } else {
            let aligned = |hit: wavetile::Hit| (hit.target, Answer::from(hit.alignment));
            let hits = interrupt::defer_exit(|| search.hits())?;
            hits.into_iter().map(|hits| hits.into_iter().map(aligned).collect()).collect()
        })
    }
}

fn check(queries: &[Record], ours: &[Ranking], reference: &[Ranking]) -> Result<()> {
    for (query, (ours, theirs)) in queries.iter().zip(ours.iter().zip(reference)) {
        if let Some(difference) = first_difference(ours, theirs) {
            bail!(CheckFailed(format!("{}: {difference}", query.name)));
        }
    }
    Ok(())
}

fn first_difference(ours: &Ranking, reference: &Ranking) -> Option<String> {
    if ours.len() != reference.len() {
        return Some(format!("there are {} hits, but the reference gives {}", ours.len(), reference.len()));
    }
    (1..).zip(ours.iter().zip(reference)).find_map(|(rank, ((target, answer), (expected, theirs)))| {
        let difference = match target == expected {
            true => answer.first_difference(theirs)?,
            false => format!("the target is record {}, but the reference gives {}", target + 1, expected + 1),
        };
        Some(format!("at rank {rank}, {difference}"))
    })
}

#[cfg(test)]
mod tests {
    use wavetile::{Aligner, Backend, Scoring, Solver};

    use super::*;

    #[test]
    fn a_check_names_the_query_and_the_rank() {
        let (solver, aligner) =
            (Solver::new(Backend::Cpu).unwrap(), Aligner::new(Mode::Local, Scoring::dna(2, -3)));
        let ranked = |target, letters: &[u8]| {
            [vec![(target, Answer::from(solver.score(&aligner, letters, letters).unwrap()))]]
        };
        let queries = [Record { name: "q".into(), ..Record::default() }];
        let complaint =
            |ours: &[Ranking]| check(&queries, ours, &ranked(0, b"A")).map_err(|error| error.to_string());
        assert_eq!(complaint(&ranked(0, b"A")), Ok(()));
        for (ours, message) in [
            (ranked(4, b"A"), "at rank 1, the target is record 5, but the reference gives 1"),
            (ranked(0, b"AC"), "at rank 1, score is 4, but the reference gives 2"),
            ([Vec::new()], "there are 0 hits, but the reference gives 1"),
        ] {
            assert_eq!(complaint(&ours), Err(format!("--check failed: q: {message}")));
        }
    }
}
