//! Scans one chunk of a database, and picks from its scores.

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::best::Best;
use super::every_hit::{Chunk, EveryHit, Receiver};
use super::leaders::best_targets;
use super::thresholds::Thresholds;
use crate::error::{Result, Side};
use crate::problems::align::aligner::Aligner;
use crate::problems::align::batch::{Located, PairSet, Row, StrandsWanted, scan};
use crate::runtime::SolveContext;

pub(super) enum Selection<'a> {
    /// So many targets.
    Leaders(usize),
    EveryHit(Thresholds, &'a mut dyn Receiver),
}

/// The best of each of the engine's queries, in no order of the queries. Targets count from the chunk's first.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Newcomers {
    pub leaders: Vec<Vec<Located>>,
    pub windows: Vec<Vec<Located>>,
}

/// With each query's best `windows` so far, it also picks those that may join them.
pub(super) fn search_chunk(
    context: &SolveContext<'_>,
    chunk: Chunk<'_>,
    mut selection: Selection<'_>,
    windows: Option<&[Best<Located>]>,
) -> Result<Newcomers> {
    // A read's second-best place counts even if it misses the thresholds.
    let floor = match &selection {
        Selection::EveryHit(thresholds, _) if windows.is_none() => thresholds.min_score,
        _ => i32::MIN,
    };
    let aligner = &Aligner { floor, ..chunk.aligner.clone() };
    let chunk @ Chunk { frames, layout, .. } = Chunk { aligner, ..chunk };
    let (queries, targets) =
        (frames.read(Side::Query, chunk.queries)?, frames.read(Side::Target, chunk.targets)?);
    let (queries, targets) = (&queries[..], &targets[..]);
    let set = PairSet::new(aligner, [&queries, &targets], layout)?.counted(context);

    let mut newcomers = Newcomers::default();
    let mut pick_windows = |rows: &[Row<'_>]| {
        let Some(windows) = windows else { return };
        newcomers
            .windows
            .par_extend(rows.par_iter().map(|&row| best_windows(row, windows[row.query].emptied())));
    };
    match &mut selection {
        &mut Selection::Leaders(limit) => {
            let wanted = if windows.is_some() { StrandsWanted::Each } else { StrandsWanted::Better };
            scan(&set, context, wanted, |rows| {
                pick_windows(rows);
                newcomers.leaders.par_extend(rows.par_iter().map(|&row| best_targets(row, frames, limit)));
                Ok(())
            })?;
        }
        Selection::EveryHit(thresholds, receiver) => {
            let mut every_hit =
                EveryHit::new(context, chunk, [set.queries, set.targets], *thresholds, *receiver);
            scan(&set, context, StrandsWanted::Each, |rows| {
                pick_windows(rows);
                every_hit.search(rows)
            })?;
            every_hit.release(None)?;
        }
    }
    Ok(newcomers)
}

fn best_windows(row: Row<'_>, mut best: Best<Located>) -> Vec<Located> {
    for target in row.split_by(|target| target) {
        target.reaching(best.floor()).for_each(|located| best.push(located));
    }
    best.into_sorted()
}
