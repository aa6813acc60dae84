//! One long grid, on all workers. The leader goes through its sweep and its traceback as it would alone, and relays
//! each sweep that is large enough. Other ranks wait for ribbons until it tells them the result.

use bytes::Bytes;

use super::link::{Link, Message};
use super::ribbon::{SectionRule, Walker};
use crate::error::Result;
use crate::grid::{Band, Encodable, Rect, SaveMode, SavedBorders, StoredBorders, decode, encode};
use crate::runtime::checkpoint::Key;
use crate::runtime::context::SolveContext;
use crate::runtime::work::grid::Rule;

impl SolveContext<'_> {
    /// Has `solve` sweep a grid of `rule` with so many `cells`, and trace it once at most. `key` covers all that decides
    /// its result.
    pub fn lead<R: Rule, T: Encodable>(
        &self,
        rule: &R,
        cells: u64,
        key: impl FnOnce() -> Key,
        solve: impl FnOnce(&Self) -> Result<T>,
    ) -> Result<T> {
        if !self.shares(cells) {
            return solve(self);
        }
        let key = self.key_if_needed(key);
        let recall = || self.checkpoint().map_or(Ok(None), |checkpoint| checkpoint.recall(key));
        if let Some(known) = self.agree::<Option<Bytes>>(key, recall)? {
            self.revise_cells(cells, 0);
            return decode(&known);
        }
        let solve = || {
            let result = solve(&self.leading(key))?;
            self.checkpoint().inspect(|checkpoint| checkpoint.record(key, encode(&result)));
            Ok(result)
        };
        let Some(ranks) = self.ranks() else { return solve() };
        let link = &Link::Ranks(ranks);
        if !ranks.is_leader() {
            Walker { context: &self.alone(), rule, link }.serve()?;
        }
        ranks.broadcast(|| {
            let result = solve()?;
            (1..self.workers()).try_for_each(|rank| link.send(rank, Message::End)).map(|()| result)
        })
    }
}

impl<R: Rule> SectionRule<R::Edge> for R {
    fn sweep_section(
        &self,
        context: &SolveContext<'_>,
        (section, band): (&Rect, Option<Band>),
        mut borders: StoredBorders<R::Edge>,
        save: SaveMode,
    ) -> Result<SavedBorders<R::Edge>> {
        band.inspect(|&band| borders.complete(self, section, band));
        // Back ends need a band that is not the rule's own to hold the corner.
        let corner = Band { lowest: 0, highest: 0 }.moved_to(section);
        let swept = self.band().or(band.map(|band| band.hull(corner)));
        context.monitor().revise(section.cells_in(band), section.cells_in(swept));
        Ok(context.sweep(self, section, swept, borders, save)?.saved)
    }
}
