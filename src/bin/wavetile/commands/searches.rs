//! One round of queries against a database, on our solver and the reference, from the first chunk to the last line.

use std::cmp::Ordering;
use std::io;
use std::iter::Peekable;

use anyhow::{Result, bail};
use serde::{Deserialize, Serialize};
use wavetile::{Place, Role, Search, Solver};

use super::pipeline::name_records;
use crate::formats::hits::{Answer, Hit, HitWriter, Target};
use crate::formats::sequences::Record;
use crate::process::exit::CheckFailed;
use crate::process::interrupt;
use crate::process::sorter::Sorter;
use crate::session::Session;

/// A query's hits are written so many at a time. All of its places are among the first lot.
const HITS_AT_A_TIME: usize = 1024;

/// Which of a search's answers become the lines.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Lines {
    Scores,
    Hits,
    Places,
    /// Hits in any number, which are sorted in so many bytes of memory and then on disk.
    Sorted {
        bytes: usize,
        by_target: bool,
    },
}

/// What is written of each line.
#[derive(Clone, Copy)]
pub struct Detail {
    pub has_positions: bool,
    pub has_ranks: bool,
    pub has_qualities: bool,
}

/// A hit that waits to be sorted.
#[derive(Serialize, Deserialize)]
struct Waiting {
    query: usize,
    by_target: bool,
    hit: wavetile::Hit,
    target: Target<'static>,
}

impl Waiting {
    fn key(&self) -> impl Ord + use<> {
        (self.query, self.by_target.then_some(self.hit.target), self.hit.rank())
    }

    /// About what it takes in memory, with the allocator's share.
    fn bytes(&self) -> usize {
        2 * size_of::<Self>()
            + self.target.name.len()
            + self.target.aligned.len()
            + size_of_val(self.hit.alignment.cigar.runs())
    }

    fn into_line(self) -> Line<'static> {
        Line { query: self.query, target: self.hit.target, hit: Hit::new(self.target, self.hit.into()) }
    }
}

impl Ord for Waiting {
    fn cmp(&self, other: &Self) -> Ordering {
        self.key().cmp(&other.key())
    }
}

impl PartialOrd for Waiting {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Waiting {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Waiting {}

/// A hit, with the indices of its query and its target.
struct Line<'a> {
    query: usize,
    target: usize,
    hit: Hit<'a>,
}

type LinesInOrder<'a> = Box<dyn Iterator<Item = io::Result<Line<'a>>> + 'a>;

pub struct Searches<'a> {
    session: &'a Session,
    queries: &'a [Record],
    lines: Lines,
    /// Ours, and then the reference's.
    searches: Vec<Search<'a, Record>>,
    sorters: Vec<Sorter<Waiting>>,
    fed: usize,
}

impl<'a> Searches<'a> {
    pub fn start(
        session: &'a Session,
        queries: &'a [Record],
        lines: Lines,
        start: impl Fn(&'a Solver) -> Search<'a, Record>,
    ) -> Self {
        let bytes = if let Lines::Sorted { bytes, .. } = lines { bytes } else { 0 };
        let (searches, sorters) = session.solvers().map(|solver| (start(solver), Sorter::new(bytes))).unzip();
        Self { session, queries, lines, searches, sorters, fed: 0 }
    }

    pub fn ours(&self) -> &Search<'a, Record> {
        &self.searches[0]
    }

    /// The `chunk` takes so many of the planned `cells`.
    pub fn feed(&mut self, chunk: &[Record], cells: u64) -> Result<()> {
        let Self { session, queries, lines, fed, .. } = *self;
        for (search, sorter) in self.searches.iter_mut().zip(&mut self.sorters) {
            let feed = || {
                let Lines::Sorted { by_target, .. } = lines else { return search.feed(chunk) };
                search.feed_into(chunk, |query, hit| {
                    let target = Target::of(&chunk[hit.target - fed], Some(&hit.alignment)).into_owned();
                    let waiting = Waiting { query, by_target, hit, target };
                    let bytes = waiting.bytes();
                    sorter.push(waiting, bytes)
                })
            };
            session.measure(cells, feed).map_err(|error| name_records(error, queries, chunk, fed))?;
        }
        self.fed += chunk.len();
        Ok(())
    }

    pub fn write(&mut self, writer: &mut HitWriter, detail: Detail) -> Result<()> {
        let in_order = |(search, sorter)| Ok(lines_of(search, sorter, self.lines, detail)?.peekable());
        let mut results: Vec<_> =
            self.searches.iter().zip(self.sorters.drain(..)).map(in_order).collect::<Result<_>>()?;
        self.session.without_bar(|| {
            writer.close_database()?;
            for (index, query) in self.queries.iter().enumerate() {
                write_query(writer, (index, query), &mut results, detail)?;
            }
            writer.flush()
        })
    }
}

/// Writes the lines of one query that come next in our `results`, and checks them against the reference's.
fn write_query(
    writer: &mut HitWriter,
    (index, query): (usize, &Record),
    results: &mut [Peekable<LinesInOrder>],
    detail: Detail,
) -> Result<()> {
    let is_own = |line: &io::Result<Line>| !line.as_ref().is_ok_and(|line| line.query != index);
    for written in (0..).step_by(HITS_AT_A_TIME) {
        let lots = results
            .iter_mut()
            .map(|lines| std::iter::from_fn(|| lines.next_if(is_own)).take(HITS_AT_A_TIME).collect());
        let mut lots: Vec<Vec<Line>> = lots.collect::<io::Result<_>>()?;
        if let Some(difference) = lots.get(1).and_then(|theirs| first_difference(&lots[0], theirs, written)) {
            bail!(CheckFailed(format!("{}: {difference}", query.name)));
        }
        let mut hits = Vec::from_iter(lots.swap_remove(0).into_iter().map(|line| line.hit));
        for (rank, hit) in (written + 1..).zip(&mut hits) {
            hit.rank = detail.has_ranks.then_some(rank);
        }
        writer.write(query, &hits, written == 0)?;
        if hits.len() < HITS_AT_A_TIME {
            break;
        }
    }
    Ok(())
}

fn lines_of<'a>(
    search: &'a Search<Record>,
    sorter: Sorter<Waiting>,
    lines: Lines,
    detail: Detail,
) -> Result<LinesInOrder<'a>> {
    let places = if detail.has_qualities { interrupt::defer_exit(|| search.places())? } else { Vec::new() };
    let split = |hit: wavetile::Hit| (hit.target, hit.into());
    let in_order = match lines {
        Lines::Scores => kept(search, search.scores().to_vec(), |hit| (hit.target, hit.into())),
        Lines::Hits => kept(search, interrupt::defer_exit(|| search.hits())?, split),
        Lines::Places => kept(search, places.clone(), |Place { hit, .. }| (hit.target, hit.into())),
        Lines::Sorted { .. } => Box::new(sorter.into_sorted()?.map(|waiting| Ok(waiting?.into_line()))),
    };
    Ok(Box::new(in_order.map(move |line| Ok(line?.in_detail(detail, &places)))))
}

/// The lines of each query's `answers`, whose targets the search has kept.
fn kept<'a, T: 'a>(
    search: &'a Search<Record>,
    answers: Vec<Vec<T>>,
    split: fn(T) -> (usize, Answer),
) -> LinesInOrder<'a> {
    let line = move |query, (target, answer)| {
        let record = search.target(target).expect("a search keeps the targets of its hits");
        Ok(Line { query, target, hit: Hit::on(record, answer) })
    };
    Box::new(
        (0..).zip(answers).flat_map(move |(query, answers)| {
            answers.into_iter().map(move |answer| line(query, split(answer)))
        }),
    )
}

impl Line<'_> {
    /// A hit that is none of its query's `places` is by chance, or far down among many.
    fn in_detail(mut self, detail: Detail, places: &[Vec<Place>]) -> Self {
        if let Some(places) = places.get(self.query) {
            let alignment = self.hit.answer.alignment.as_ref();
            let place = places
                .iter()
                .find(|Place { hit, .. }| hit.target == self.target && Some(&hit.alignment) == alignment);
            self.hit.quality = place.map_or(0, |place| place.quality);
            self.hit.is_supplementary = place.is_some_and(|place| place.role == Role::Supplementary);
        }
        self.hit.answer.alignment.take_if(|_| !detail.has_positions);
        self
    }
}

/// So many hits have been `written` before these.
fn first_difference(ours: &[Line], reference: &[Line], written: usize) -> Option<String> {
    let in_common = (written + 1..).zip(ours.iter().zip(reference)).find_map(|(rank, (ours, theirs))| {
        let difference = if ours.target != theirs.target {
            format!("the target is record {}, but the reference gives {}", ours.target + 1, theirs.target + 1)
        } else if ours.hit.quality != theirs.hit.quality {
            format!(
                "the mapping quality is {}, but the reference gives {}",
                ours.hit.quality, theirs.hit.quality
            )
        } else {
            ours.hit.answer.first_difference(&theirs.hit.answer)?
        };
        Some(format!("at rank {rank}, {difference}"))
    });
    let [ours, theirs] = [ours, reference].map(|lines| written + lines.len());
    in_common.or_else(|| {
        (ours != theirs).then(|| format!("there are {ours} hits, but the reference gives {theirs}"))
    })
}

#[cfg(test)]
mod tests {
    use wavetile::{Aligner, Backend, Mode, Scoring, Solver};

    use super::*;

    #[test]
    fn a_check_names_the_rank() {
        let (solver, aligner) =
            (Solver::new(Backend::Cpu).unwrap(), Aligner::new(Mode::Local, Scoring::dna(2, -3)));
        let record = Record::default();
        let line = |target, letters: &[u8]| {
            let answer = Answer::from(solver.score(&aligner, letters, letters).unwrap());
            vec![Line { query: 0, target, hit: Hit::on(&record, answer) }]
        };
        let complaint = |ours: &[Line]| first_difference(ours, &line(0, b"A"), 0);
        assert_eq!(complaint(&line(0, b"A")), None);
        for (ours, message) in [
            (line(4, b"A"), "at rank 1, the target is record 5, but the reference gives 1"),
            (line(0, b"AC"), "at rank 1, score is 4, but the reference gives 2"),
            (Vec::new(), "there are 0 hits, but the reference gives 1"),
        ] {
            assert_eq!(complaint(&ours).unwrap(), message);
        }
    }
}
