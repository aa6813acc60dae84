//! The chain across sweeps: the order of its tickets, which CPU threads and GPU blocks share.
//!
//! A **pass** is a sweep, or on a GPU a few. A **visit** is one pass's walk along one strip of one plane. Before each tile it
//! waits for three others:
//!
//! - the same pass's visits to the strip *above* and to the plane *before*, until they have finished the same tile;
//! - the *earlier* pass's visit to the strip below in the plane after, which is the last to touch these cells. It must be
//!   past the next tile.
//!
//! All have lower tickets, which rules out a deadlock (docs/chain.md).

#[derive(Clone, Copy)]
pub(crate) struct Visit {
    pub pass: usize,
    /// Counted in the interior.
    pub plane: usize,
    pub strip: usize,
    /// The tickets to wait for.
    pub above: Option<usize>,
    pub before: Option<usize>,
    pub earlier: Option<usize>,
}

/// Every visit of so many `passes`, by ticket.
///
/// Passes follow each other as closely as they can, and their tickets interleave in the same way. So a strip is still in
/// the cache when the next pass comes, and few tickets are drawn long before they can start.
pub(crate) fn visits(passes: usize, planes: usize, strips: usize) -> Vec<Visit> {
    let (lag, diagonals) = (planes.min(2) + strips.min(2) - 1, planes + strips - 1);
    let slot = |pass, plane, strip| (pass * planes + plane) * strips + strip;
    let mut tickets = vec![0; passes * planes * strips];
    let mut visits = Vec::with_capacity(tickets.len());
    for front in 0..diagonals + lag * passes.saturating_sub(1) {
        for pass in (front + 1).saturating_sub(diagonals).div_ceil(lag)..passes.min(front / lag + 1) {
            let diagonal = front - lag * pass;
            for strip in (diagonal + 1).saturating_sub(planes)..strips.min(diagonal + 1) {
                let plane = diagonal - strip;
                let (after, below) = ((plane + 1).min(planes - 1), (strip + 1).min(strips - 1));
                visits.push(Visit {
                    pass,
                    plane,
                    strip,
                    above: (strip > 0).then(|| tickets[slot(pass, plane, strip - 1)]),
                    before: (plane > 0).then(|| tickets[slot(pass, plane - 1, strip)]),
                    earlier: (pass > 0).then(|| tickets[slot(pass - 1, after, below)]),
                });
                tickets[slot(pass, plane, strip)] = visits.len() - 1;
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
        for (passes, planes, strips) in ndarray::indices((7, 6, 6)) {
            let (planes, strips) = (planes + 1, strips + 1);
            let visits = visits(passes, planes, strips);
            assert_eq!(visits.len(), passes * planes * strips);
            let mut tickets = HashMap::<_, Vec<usize>>::new();
            for (ticket, &Visit { pass, plane, strip, above, before, earlier }) in visits.iter().enumerate() {
                assert_eq!(pass, tickets.get(&(plane, strip)).map_or(0, Vec::len));
                let last = ((plane + 1).min(planes - 1), (strip + 1).min(strips - 1));
                assert_eq!(above, (strip > 0).then(|| tickets[&(plane, strip - 1)][pass]));
                assert_eq!(before, (plane > 0).then(|| tickets[&(plane - 1, strip)][pass]));
                assert_eq!(earlier, (pass > 0).then(|| tickets[&last][pass - 1]));
                tickets.entry((plane, strip)).or_default().push(ticket);
            }
        }
    }
}
