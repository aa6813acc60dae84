//! Which tiles a round visits, and the order of its tickets.
//!
//! A visit waits for the visits to its neighbours that have lower tickets, and for no others, which rules out a
//! deadlock (docs/chain.md). So a round gives what its visits would give one after another.

use std::cmp::Reverse;

use super::tiles::Tiles;
use crate::error::Result;
use crate::grid::{place_of, try_zeros};

/// How soon a tile should be visited. The higher it is the sooner, and [`CALM`] means that there is no need.
pub(crate) type Urgency = u64;
pub(crate) const CALM: Urgency = 0;

/// Of one grid in one round.
pub(crate) const MOST_VISITS: usize = 1 << 14;
/// A round takes one in so many of the stirred tiles. Those that run far ahead of the rest are soon stirred again.
const SHARE: usize = 2;

#[derive(Clone, Copy)]
pub(crate) struct Visit {
    pub grid: usize,
    pub tile: usize,
    /// A bit for each side on which a cell may have changed, or [`Visit::WHOLE`].
    pub stirred: u32,
}

impl Visit {
    /// Any cell of the tile may be out of date.
    pub const WHOLE: u32 = u32::MAX;
}

/// One launch of the chain.
#[derive(Default)]
pub(crate) struct Round {
    /// By ticket.
    pub visits: Vec<Visit>,
    /// For each side of each visit, the ticket to wait for.
    pub waits: Vec<Option<u32>>,
    /// In all its tiles.
    pub cells: u64,
}

impl Round {
    pub fn clear(&mut self) {
        self.visits.clear();
        self.waits.clear();
        self.cells = 0;
    }
}

/// The tiles of one grid that have yet to settle.
pub(crate) struct Front<'a> {
    tiles: &'a Tiles,
    grid: usize,
    stirred: Vec<usize>,
    /// For each tile.
    urgencies: Vec<Urgency>,
    sides: Vec<u32>,
    /// One more than its ticket in this round, or 0.
    tickets: Vec<u32>,
    pub visits: u64,
}

impl<'a> Front<'a> {
    /// Begins with the `first` tiles.
    pub fn new(tiles: &'a Tiles, grid: usize, first: impl IntoIterator<Item = usize>) -> Result<Self> {
        let count = tiles.count();
        let (urgencies, sides, tickets) = (try_zeros(count)?, try_zeros(count)?, try_zeros(count)?);
        let mut front = Self { tiles, grid, stirred: Vec::new(), urgencies, sides, tickets, visits: 0 };
        first.into_iter().for_each(|tile| front.stir(tile, Urgency::MAX, Visit::WHOLE));
        Ok(front)
    }

    pub fn has_settled(&self) -> bool {
        self.stirred.is_empty()
    }

    /// Adds its most urgent tiles to a `round`, as long as its visits stay within a `limit`.
    pub fn advance(&mut self, round: &mut Round, limit: u64) {
        let count =
            (limit - self.visits).min(self.stirred.len().div_ceil(SHARE).min(MOST_VISITS) as u64) as usize;
        if count == 0 {
            return;
        }
        // Ties go by the colours of a chequerboard, or else a level stretch of front would be one long line of waits.
        let colour = |tile| place_of(tile, self.tiles.counts).map(|index| index % 2);
        let order = |&a: &usize, &b: &usize| {
            let by_urgency = Reverse(self.urgencies[a]).cmp(&Reverse(self.urgencies[b]));
            by_urgency.then_with(|| (colour(a), a).cmp(&(colour(b), b)))
        };
        self.stirred.select_nth_unstable_by(count - 1, order);
        let mut chosen = Vec::from_iter(self.stirred.drain(..count));
        chosen.sort_unstable_by(order);
        for tile in self.by_depth(chosen) {
            let mut stirred = std::mem::take(&mut self.sides[tile]);
            for (side, neighbour) in self.tiles.around(tile).enumerate() {
                let ticket = neighbour.and_then(|neighbour| self.tickets[neighbour].checked_sub(1));
                stirred |= u32::from(ticket.is_some()) << side;
                round.waits.push(ticket);
            }
            round.visits.push(Visit { grid: self.grid, tile, stirred });
            round.cells += self.tiles.slab(tile).cells() as u64;
            (self.tickets[tile], self.urgencies[tile]) = (round.visits.len() as u32, CALM);
        }
        self.visits += count as u64;
    }

    /// Takes in the `urgencies` that a visit gave. The visits of a round must come by ticket.
    pub fn learn(&mut self, visit: Visit, urgencies: &[Urgency]) {
        self.tickets[visit.tile] = 0;
        for (side, (neighbour, &urgency)) in self.tiles.around(visit.tile).zip(urgencies).enumerate() {
            // A neighbour with a later ticket has seen the change.
            if let Some(neighbour) = neighbour.filter(|&tile| urgency != CALM && self.tickets[tile] == 0) {
                self.stir(neighbour, urgency, 1 << self.tiles.opposite(side));
            }
        }
    }

    fn stir(&mut self, tile: usize, urgency: Urgency, sides: u32) {
        if self.urgencies[tile] == CALM {
            self.stirred.push(tile);
        }
        self.urgencies[tile] = self.urgencies[tile].max(urgency);
        self.sides[tile] |= sides;
    }

    /// Keeps the order of any two neighbours, and puts first the tiles that wait least. Otherwise the workers would
    /// all draw tickets of one line of waits.
    fn by_depth(&mut self, mut chosen: Vec<usize>) -> Vec<usize> {
        let depths = &mut self.tickets;
        for &tile in &chosen {
            depths[tile] =
                1 + self.tiles.around(tile).flatten().map(|other| depths[other]).max().unwrap_or(0);
        }
        chosen.sort_by_key(|&tile| depths[tile]);
        chosen.iter().for_each(|&tile| depths[tile] = 0);
        chosen
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn of_two_neighbours_in_a_round_the_later_waits_for_the_earlier() {
        let tiles = Tiles::new([40, 50, 70], true);
        let (mut front, mut round) = (Front::new(&tiles, 0, 0..tiles.count()).unwrap(), Round::default());
        front.advance(&mut round, u64::MAX);
        let ticket_of = |tile| round.visits.iter().position(|visit| visit.tile == tile);
        for (ticket, (visit, waits)) in round.visits.iter().zip(round.waits.chunks(26)).enumerate() {
            let earlier = |tile: Option<usize>| {
                ticket_of(tile?).filter(|&other| other < ticket).map(|other| other as u32)
            };
            assert_eq!(waits, Vec::from_iter(tiles.around(visit.tile).map(earlier)));
        }
        assert!(round.waits.iter().any(Option::is_some));
    }
}
