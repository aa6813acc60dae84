//! The chain across sweeps: the order of its tickets, which CPU threads and GPU blocks share.
//!
//! A **visit** is one sweep's walk along one strip. Before each tile it waits for two others:
//!
//! - the same sweep's visit to the strip *above*, until that has finished the same tile;
//! - the *earlier* sweep's visit to the strip below, as that sweep saw it, which is the last to touch these cells.
//!   It must be past the next tile or, if it went another way, finished.
//!
//! Both always have lower tickets, which rules out a deadlock (docs/chain.md).

use std::ops::Range;

use super::rule::Heading;

#[derive(Clone, Copy)]
pub(crate) struct Visit {
    /// The sweep's number. It wraps only for rules that do not turn, which never read it.
    pub sweep: u32,
    /// Counted from the grid's top, whichever way the sweep goes.
    pub strip: usize,
    pub heading: Heading,
    /// The tickets to wait for.
    pub above: Option<usize>,
    pub earlier: Option<usize>,
}

/// Every visit of `sweeps`, by ticket, for a rule that `turns` or one that does not.
///
/// Sweeps from one corner follow each other two strips apart, and their tickets interleave in the same way. So a
/// strip is still in the cache when the next sweep comes, and few tickets are drawn long before they can start.
pub(crate) fn visits(sweeps: Range<u64>, strips: usize, turns: bool) -> Vec<Visit> {
    let count = (sweeps.end - sweeps.start) as usize;
    let lag = if turns { strips } else { strips.min(2) };
    let mut tickets = vec![0; count * strips];
    let mut visits = Vec::with_capacity(count * strips);
    for front in 0..strips + lag * count.saturating_sub(1) {
        for k in (front + 1).saturating_sub(strips).div_ceil(lag)..count.min(front / lag + 1) {
            let (sweep, place) = (sweeps.start + k as u64, front - lag * k);
            let heading = Heading::of(sweep, turns);
            let strip = heading.row(place, strips);
            let earlier = || {
                let below = Heading::of(sweep - 1, turns).row(strip, strips) + 1;
                tickets[(k - 1) * strips + below.min(strips - 1)]
            };
            visits.push(Visit {
                sweep: sweep as u32,
                strip,
                heading,
                above: (place > 0).then(|| tickets[k * strips + place - 1]),
                earlier: (k > 0).then(earlier),
            });
            tickets[k * strips + place] = visits.len() - 1;
        }
    }
    visits
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check(turns: bool) {
        for (count, strips) in (1..10).flat_map(|count| (1..8).map(move |strips| (count, strips))) {
            let visits = visits(3..3 + count, strips, turns);
            assert_eq!(visits.len(), count as usize * strips);
            for (ticket, visit) in visits.iter().enumerate() {
                let awaited = |other: Option<usize>| {
                    assert!(other < Some(ticket));
                    other.map(|other| (visits[other].sweep, visits[other].strip as i32))
                };
                let (strip, last) = (visit.strip as i32, strips as i32 - 1);
                let above = Some(strip - visit.heading.row_step).filter(|above| (0..=last).contains(above));
                assert_eq!(awaited(visit.above), above.map(|above| (visit.sweep, above)));
                let below = (strip + Heading::of(u64::from(visit.sweep) - 1, turns).row_step).clamp(0, last);
                assert_eq!(awaited(visit.earlier), (visit.sweep > 3).then_some((visit.sweep - 1, below)));
            }
        }
    }

    #[test]
    fn a_visit_waits_for_its_neighbours_and_they_have_lower_tickets() {
        check(false);
        check(true);
    }
}
