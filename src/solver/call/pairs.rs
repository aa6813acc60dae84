//! Picks a back end for many pairs of series, and whether they go as a batch or one by one.

use ndarray::{ArrayViewMut2, Zip};
use rayon::prelude::*;

use super::Call;
use crate::backend::gpu;
use crate::problems::warp::rule::Pairs;
use crate::{Real, Result};

impl Call<'_> {
    /// Fills `cells` with the last cell of each pair's grid. `one_by_one` sweeps a single pair, given its rows.
    pub fn last_cells<T: Real>(
        &self,
        pairs: &Pairs<'_, T>,
        mut cells: ArrayViewMut2<'_, T>,
        one_by_one: &(dyn Fn(usize, usize) -> Result<T> + Sync),
    ) -> Result<()> {
        let solve = |((i, j), cell): ((usize, usize), &mut T)| one_by_one(i, j).map(|last| *cell = last);
        if let Some(card) =
            self.choose_gpu(|cpu| cpu.seconds_for_pairs(pairs) - gpu::seconds_for_pairs(pairs))
        {
            if pairs.grid().longer_side() > gpu::LONGEST_SERIES_IN_A_BATCH {
                return cells.indexed_iter_mut().try_for_each(solve);
            }
            let budget = self.budget(card.free_at_start());
            let batch = |queue: &mut _| gpu::warp_all_pairs(queue, pairs, budget, &self.monitor);
            if let Some(batch) = self.try_on_gpu(card, batch)? {
                cells.assign(&batch);
                return Ok(());
            }
        }
        Zip::indexed(cells).into_par_iter().try_for_each(solve)
    }
}
