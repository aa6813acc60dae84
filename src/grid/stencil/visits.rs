//! The chain across sweeps: the order of its tickets, which CPU threads and GPU blocks share.
//!
//! A **visit** is one sweep's walk along one strip of one plane. Before each tile it waits for three others:
//!
//! - the same sweep's visits to the strip *above* and to the plane *before*, until they have finished the same tile;
//! - the *earlier* sweep's visit to the strip below in the plane after, which is the last to touch these cells. It must be
//!   past the next tile.
//!
//! All have lower tickets, which rules out a deadlock (docs/chain.md).

#[derive(Clone, Copy)]
pub(crate) struct Visit {
    /// Counted in the interior.
    pub plane: usize,
    pub strip: usize,
    /// The tickets to wait for.
    pub above: Option<usize>,
    pub before: Option<usize>,
    pub earlier: Option<usize>,
}

/// Every visit of so many `sweeps`, by ticket.
///
/// Sweeps follow each other as closely as they can, and their tickets interleave in the same way. So a strip is still in
/// the cache when the next sweep comes, and few tickets are drawn long before they can start.
pub(crate) fn visits(sweeps: usize, planes: usize, strips: usize) -> Vec<Visit> {
    let (lag, diagonals) = (planes.min(2) + strips.min(2) - 1, planes + strips - 1);
    let slot = |sweep, plane, strip| (sweep * planes + plane) * strips + strip;
    let mut tickets = vec![0; sweeps * planes * strips];
    let mut visits = Vec::with_capacity(tickets.len());
    for front in 0..diagonals + lag * sweeps.saturating_sub(1) {
        for sweep in (front + 1).saturating_sub(diagonals).div_ceil(lag)..sweeps.min(front / lag + 1) {
            let diagonal = front - lag * sweep;
            for strip in (diagonal + 1).saturating_sub(planes)..strips.min(diagonal + 1) {
                let plane = diagonal - strip;
                let (after, below) = ((plane + 1).min(planes - 1), (strip + 1).min(strips - 1));
                visits.push(Visit {
                    plane,
                    strip,
                    above: (strip > 0).then(|| tickets[slot(sweep, plane, strip - 1)]),
                    before: (plane > 0).then(|| tickets[slot(sweep, plane - 1, strip)]),
                    earlier: (sweep > 0).then(|| tickets[slot(sweep - 1, after, below)]),
                });
                tickets[slot(sweep, plane, strip)] = visits.len() - 1;
            }
        }
    }
    visits
}

#[cfg(test)]
mod tests {
    use std::collections::HashMap;

    use super::*;

    #[test]
    fn a_visit_waits_for_its_neighbours_and_they_have_lower_tickets() {
        for (sweeps, planes, strips) in ndarray::indices((7, 6, 6)) {
            let (planes, strips) = (planes + 1, strips + 1);
            let visits = visits(sweeps, planes, strips);
            assert_eq!(visits.len(), sweeps * planes * strips);
            let mut tickets = HashMap::<_, Vec<usize>>::new();
            for (ticket, &Visit { plane, strip, above, before, earlier }) in visits.iter().enumerate() {
                let sweep = tickets.get(&(plane, strip)).map_or(0, Vec::len);
                let last = ((plane + 1).min(planes - 1), (strip + 1).min(strips - 1));
                assert_eq!(above, (strip > 0).then(|| tickets[&(plane, strip - 1)][sweep]));
                assert_eq!(before, (plane > 0).then(|| tickets[&(plane - 1, strip)][sweep]));
                assert_eq!(earlier, (sweep > 0).then(|| tickets[&last][sweep - 1]));
                tickets.entry((plane, strip)).or_default().push(ticket);
            }
        }
    }
}
