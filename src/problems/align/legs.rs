//! Traces a long alignment on many threads.
//!
//! The best cell of a saved row is nearly always on the path, or soon leads to it. So threads trace a *leg* back from
//! each of several such cells, and note what they find in each piece. A point and a `TraceState` decide the rest of a
//! path, so the true one can take over any piece that was entered just as it enters it.

use std::collections::HashMap;
use std::ops::ControlFlow;

use rayon::prelude::*;

use crate::error::Result;
use crate::grid::Point;
use crate::grid::traceback::SweptGrid;
use crate::rules::align::{Cigar, CigarTracer, Gotoh, TraceState};

/// A wrong guess costs a piece or two, which should be a small part of a leg.
const FEWEST_PANELS_IN_A_LEG: usize = 4;
const LEGS_FOR_EACH_THREAD: usize = 4;

type Swept<'a, const PIECES: usize> = SweptGrid<'a, Gotoh<'a, PIECES>>;
type Entry = (Point, TraceState);

/// A path's way through one piece.
struct Crossing {
    exit: ControlFlow<Point, Point>,
    tracer: CigarTracer,
}

/// Where the path from `end` stops or meets a border, and its columns from the last to the first. One that `is_long`
/// for a checkpoint is traced in order.
pub(super) fn trace_in_legs<const PIECES: usize>(
    swept: &Swept<'_, PIECES>,
    end: Point,
    score: i32,
    is_long: bool,
) -> Result<(Point, Cigar)> {
    let (threads, spacing) = (rayon::current_num_threads(), swept.saved.spacing());
    let leg_rows = spacing * FEWEST_PANELS_IN_A_LEG.max(end.0 / spacing / (LEGS_FOR_EACH_THREAD * threads));
    let mut whole = CigarTracer::new(TraceState::at_end(score));
    // Without a band, the sequences are too unlike for good guesses.
    if swept.saved.band().is_none()
        || threads == 1
        || end.0 < 2 * leg_rows
        || is_long
        || swept.relays_pieces()
    {
        return Ok((swept.trace_resumably(end, &mut whole)?, whole.reversed));
    }

    let leg = |index: usize| {
        let (top, bottom) = (index * leg_rows, (index + 1) * leg_rows);
        trace_leg(swept, if bottom < end.0 { best_on_row(swept, bottom)? } else { (end, whole.state) }, top)
    };
    let legs: Vec<_> =
        (0..end.0.div_ceil(leg_rows)).into_par_iter().with_max_len(1).map(leg).collect::<Result<_>>()?;
    let mut known: HashMap<Entry, Crossing> = legs.into_iter().flatten().collect();
    let mut at = end;
    while at.0 > 0 && at.1 > 0 {
        let entry = (at, whole.state);
        let Crossing { exit, tracer } = known.remove(&entry).map_or_else(|| cross(swept, entry), Ok)?;
        tracer.reversed.runs().iter().for_each(|run| whole.reversed.push(run.operation, run.length));
        whole.state = tracer.state;
        match exit {
            ControlFlow::Continue(next) => at = next,
            ControlFlow::Break(start) => return Ok((start, whole.reversed)),
        }
    }
    Ok((at, whole.reversed))
}

fn best_on_row<const PIECES: usize>(swept: &Swept<'_, PIECES>, row: usize) -> Result<Entry> {
    let (first, cells) = swept.saved.row_before(row)?;
    let best = cells.iter().zip(first + 1..).max_by_key(|(cell, _)| cell.best);
    let (cell, column) = best.expect("a band crosses every row");
    Ok(((row, column), TraceState::at_end(cell.best)))
}

/// Goes up to row `top`, unless it leaves the band, as the true path never does.
fn trace_leg<const PIECES: usize>(
    swept: &Swept<'_, PIECES>,
    mut entry: Entry,
    top: usize,
) -> Result<Vec<(Entry, Crossing)>> {
    let mut crossings = Vec::new();
    let goes_on = |(row, column): Point| {
        row > top && column > 0 && swept.saved.band().is_some_and(|band| band.contains(row, column))
    };
    while goes_on(entry.0) {
        let crossing = cross(swept, entry)?;
        let next = crossing.exit.continue_value().map(|at| (at, crossing.tracer.state));
        crossings.push((entry, crossing));
        let Some(next) = next else { break };
        entry = next;
    }
    Ok(crossings)
}

fn cross<const PIECES: usize>(swept: &Swept<'_, PIECES>, (at, state): Entry) -> Result<Crossing> {
    let mut tracer = CigarTracer::new(state);
    Ok(Crossing { exit: swept.trace_piece(at, &mut tracer)?, tracer })
}
