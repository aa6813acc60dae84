//! Cuts a rectangle into strips and tiles, and says how many threads it is worth.

use crate::backend::cpu::processor::speed_up;
use crate::backend::rates::CPU_CELLS_FOR_ONE_SAVED;
use crate::grid::{Band, LEAF_SIDE, Rect, SaveMode, Sweep};

/// A thread is woken only for at least this much work.
const SECONDS_WORTH_A_THREAD: f64 = 1e-4;

/// The tiles that a walker likes, and its pace. Its sizes are powers of two.
#[derive(Clone, Copy, Debug)]
pub(crate) struct TileLimits {
    /// A strip costs as much as the next multiple of this many rows.
    pub granule: usize,
    /// Strips are not made shorter than this for the sake of more threads.
    pub shortest: usize,
    pub tallest: usize,
    pub tile_width: usize,
    /// On one thread, in the body of a tall strip.
    pub cells_per_second: f64,
    /// What a strip pays for each column whatever its height, as a number of cells.
    pub column_overhead: usize,
    /// The longest side of a rectangle whose cells the walker can keep for a traceback.
    pub longest_kept: usize,
}

impl TileLimits {
    /// A rough time for the part of `rect` in `band`, on the threads that it would get.
    pub fn seconds(&self, rect: &Rect, band: Option<Band>) -> f64 {
        let (height, workers) = self.share_out(rect, band);
        let rect = straightened(rect, band, height);
        let (strips, tiles) = (rect.height().div_ceil(height), rect.width().div_ceil(self.tile_width));
        // The last worker starts a tile later for each one before it.
        let strips_in_series = strips.div_ceil(workers) as f64 + (workers - 1) as f64 / tiles as f64;
        let pace_of_each = self.cells_per_second * speed_up(workers) / workers as f64;
        strips_in_series * (height + self.column_overhead) as f64 * rect.width() as f64 / pace_of_each
    }

    /// Whether a traceback should read the cells of this sweep, and not compute them again.
    fn keeps_cells<E>(&self, &Sweep { rect, band, save, budget, .. }: &Sweep<'_, E>) -> bool {
        save == SaveMode::ForTraceback
            && band.is_none()
            && rect.longer_side() <= self.longest_kept
            && rect.height().next_multiple_of(self.granule) * rect.width() * size_of::<E>() <= budget
    }

    /// A strip height and a number of workers, such that the last wave of strips is as full as the others.
    fn share_out(&self, whole: &Rect, band: Option<Band>) -> (usize, usize) {
        let tallest = band.map_or(self.tallest, |band| self.tallest_in(band));
        let rect = straightened(whole, band, tallest);
        let worth = (rect.cells() as f64 / self.cells_per_second / SECONDS_WORTH_A_THREAD) as usize;
        // Each worker is a tile behind the one above, and in a band it starts a strip's height further on too.
        let lag = self.tile_width + band.map_or(0, |_| tallest / 2);
        let workers = match worth.min(rect.height() / self.shortest).min(rect.width() / lag) {
            0 | 1 => 1,
            usable => usable.min(rayon::current_num_threads()),
        };
        let strips = rect.height().div_ceil(tallest).next_multiple_of(workers);
        (rect.height().div_ceil(strips).next_multiple_of(self.granule), workers)
    }

    /// A strip overhangs the band by its height, and pays `column_overhead` for each diagonal. The two balance at their
    /// geometric mean.
    fn tallest_in(&self, band: Band) -> usize {
        let balanced = (band.diagonals() * self.column_overhead).isqrt();
        let for_all_threads = band.diagonals() / rayon::current_num_threads();
        match self.column_overhead {
            0 => self.tallest,
            _ => 1 << balanced.min(for_all_threads).clamp(self.shortest, self.tallest).ilog2(),
        }
    }
}

/// A rectangle with as many cells in each row as strips of this `height` walk in `band`.
fn straightened(rect: &Rect, band: Option<Band>, height: usize) -> Rect {
    let breadth = (rect.cells_in(band) / rect.height() as u64) as usize + height;
    Rect::whole(rect.height(), breadth.min(rect.width()))
}

/// One sweep's geometry. No strip or tile straddles a saved border.
#[derive(Clone, Copy, Debug)]
pub(crate) struct StripPlan {
    pub spacing: usize,
    pub strip_height: usize,
    pub tile_width: usize,
    pub workers: usize,
    /// The rectangle's width, if it is one strip whose walker keeps its cells.
    pub kept_width: Option<usize>,
}

impl StripPlan {
    pub fn new<E>(limits: &TileLimits, sweep: &Sweep<'_, E>, with_table: bool) -> Self {
        let rect = sweep.rect;
        if limits.keeps_cells(sweep) {
            return Self {
                spacing: rect.longer_side().next_power_of_two(),
                strip_height: rect.height(),
                tile_width: limits.tile_width,
                workers: 1,
                kept_width: Some(rect.width()),
            };
        }
        // More borders leave a traceback less to compute again, but they shorten the strips.
        let fan_out = (rect.longer_side().next_power_of_two() / limits.tallest).clamp(8, 32);
        // In a band, this balances the cells that are saved against those that are computed again.
        let balanced = |band: Band| (CPU_CELLS_FOR_ONE_SAVED * band.diagonals()).isqrt().next_power_of_two();
        let finest = sweep.band.map_or(LEAF_SIDE, |band| limits.tallest_in(band).max(balanced(band)));
        let spacing =
            sweep.spacing(fan_out, finest.min(rect.longer_side().next_power_of_two() / 8).max(LEAF_SIDE));
        let (mut strip_height, mut workers) = limits.share_out(rect, sweep.band);
        if with_table {
            // Each worker holds its strip's rows of the table.
            let affordable = (sweep.budget / size_of::<E>().max(1) / rect.width()).max(1);
            strip_height = strip_height.min(affordable);
            workers = workers.min(affordable / strip_height);
        }
        if rect.height() > spacing {
            strip_height = spacing.min(1 << strip_height.ilog2());
        }
        Self { spacing, strip_height, tile_width: limits.tile_width.min(spacing), workers, kept_width: None }
    }
}
