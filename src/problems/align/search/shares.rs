//! Deals a chunk out to cards or ranks. Each picks from its own scores, so only the best of them travel or are saved.

use std::ops::Range;

use super::best::Best;
use super::chunk::{Newcomers, Selection, search_chunk};
use super::every_hit::Chunk;
use super::hit::Hit;
use super::thresholds::Thresholds;
use crate::error::{Error, Result, Side};
use crate::grid::Rect;
use crate::problems::align::batch::{Layout, Located};
use crate::runtime::{BatchSize, Key, SolveContext};

const SIDES: [Side; 2] = [Side::Query, Side::Target];

/// What a share has found, by the chunk's indices.
type Findings = (Newcomers, Vec<(usize, Hit)>);

/// A [`Selection`] of which each share can have its own.
enum Picking {
    Leaders(usize),
    /// With each query's room for hits.
    EveryHit(Thresholds, Vec<Best<Hit>>),
}

impl Picking {
    fn key(&self) -> Key {
        match self {
            Self::Leaders(limit) => Key::of(&(*limit as u64)),
            Self::EveryHit(thresholds, room) => Key::of(&(thresholds.key(), limits_of(room))),
        }
    }
}

/// As [`search_chunk`], on all workers.
pub(super) fn search_in_shares(
    context: &SolveContext<'_>,
    chunk: Chunk<'_>,
    mut selection: Selection<'_>,
    windows: Option<&[Best<Located>]>,
) -> Result<Newcomers> {
    let (Chunk { aligner, frames, layout, .. }, sides) = (chunk, [chunk.queries, chunk.targets]);
    let is_well_formed = matches!(layout, Layout::Cross) || sides[0].len() == sides[1].len();
    if !context.has_team() || !is_well_formed {
        return search_chunk(context, chunk, selection, windows);
    }
    let length = |side: usize, index: usize| frames.letters(SIDES[side], sides[side][index].len());
    let mut load = layout.workload(sides.map(<[_]>::len), length, aligner.strands.each().len() as u64);
    if !context.shares(load.cells) {
        return search_chunk(&context.alone(), chunk, selection, windows);
    }
    context.count(load.cells);

    let picking = match &selection {
        Selection::Leaders(limit) => Picking::Leaders(*limit),
        Selection::EveryHit(thresholds, receiver) => {
            load.is_open_ended = true;
            Picking::EveryHit(*thresholds, (0..sides[0].len()).map(|query| receiver.room(query)).collect())
        }
    };
    let key = || {
        let job = (
            aligner.key(),
            frames.key(),
            matches!(layout, Layout::Cross),
            picking.key(),
            windows.map(limits_of),
        );
        Key::of(&("search", job, chunk.first_target, sides.map(|side| Key::of_each(side.iter().copied()))))
    };
    let search_share = |context: &SolveContext<'_>, part: &Rect| -> Result<Findings> {
        let ([queries, targets], mut found) = (layout.sides_of(part), Vec::new());
        let selection = match &picking {
            Picking::Leaders(limit) => Selection::Leaders(*limit),
            Picking::EveryHit(thresholds, room) => {
                found = room[queries.clone()].to_vec();
                Selection::EveryHit(*thresholds, &mut found)
            }
        };
        let newcomers = search_part(context, chunk, [&queries, &targets], selection, windows)?;
        let with_query =
            |(query, hits): (usize, Best<Hit>)| hits.into_sorted().into_iter().map(move |hit| (query, hit));
        Ok((newcomers, queries.zip(found).flat_map(with_query).collect()))
    };

    let letters = sides.map(|side| side.iter().map(|letters| letters.len()).sum::<usize>() as f64);
    let size = BatchSize { cells: load.cells as f64, letters: letters[0] + letters[1], steps: 0.0 };
    let size = size.under(&aligner.scoring, aligner.mode, letters[0] / sides[0].len() as f64);
    let mut all = Newcomers::default();
    let mut take = |_, (newcomers, hits): Findings| {
        all.leaders.extend(newcomers.leaders);
        all.windows.extend(newcomers.windows);
        match &mut selection {
            Selection::Leaders(_) => Ok(()),
            Selection::EveryHit(_, receiver) => receiver.receive(context, hits),
        }
    };
    context.spread(&load, context.estimate_batches(size), key, &search_share, &mut take)?;
    Ok(all)
}

/// Searches some of the chunk's queries and targets. Its answer and its error have the whole chunk's indices.
fn search_part(
    context: &SolveContext<'_>,
    chunk: Chunk<'_>,
    [queries, targets]: [&Range<usize>; 2],
    selection: Selection<'_>,
    windows: Option<&[Best<Located>]>,
) -> Result<Newcomers> {
    let part = Chunk {
        queries: &chunk.queries[queries.clone()],
        targets: &chunk.targets[targets.clone()],
        first_target: chunk.first_target + targets.start,
        ..chunk
    };
    let first =
        (queries.start * chunk.frames.count(Side::Query), targets.start * chunk.frames.count(Side::Target));
    let mut newcomers = search_chunk(context, part, selection, windows.map(|all| &all[queries.clone()]))
        .map_err(|error| match error {
            Error::Record { query, target, fault } => {
                fault.among(query.map(|query| first.0 + query), target.map(|target| first.1 + target))
            }
            other => other,
        })?;
    for located in newcomers.leaders.iter_mut().chain(&mut newcomers.windows).flatten() {
        (located.query, located.target) = (first.0 + located.query, first.1 + located.target);
    }
    Ok(newcomers)
}

/// What earlier chunks rule out.
fn limits_of<T>(by_query: &[Best<T>]) -> Key {
    Key::of(&Vec::from_iter(by_query.iter().map(Best::limits)))
}
