//! The sizes of a relay's ribbons and sections.

use std::ops::Range;

use super::ribbon::GRANULE;
use crate::backend::rates;
use crate::grid::{Band, Rect, SaveMode, Sweep};
use crate::runtime::checkpoint::Course;

/// A section's borders cross the link while the next is computed, and the last one's keep a ribbon waiting. So there is
/// a limit to its sides, and a lower one to its height if it saves inner borders.
const LONGEST_SIDE: usize = 1 << 24;
const TALLEST_WITH_INNER_BORDERS: usize = 1 << 22;
/// Every back end can save borders this close.
const FINEST_SPACING: usize = 256;
/// Pieces along a course's longer side, as a CPU has alone. A GPU loses more on smaller pieces, and several workers share
/// a traceback less well than a sweep, so they get more.
const FAN_OUT: usize = 32;

impl Course {
    /// Spaces the borders no closer than where saving them costs what a traceback computes again.
    pub(super) fn of<E>(sweep: &Sweep<'_, E>, workers: usize, is_on_gpu: bool) -> Self {
        let (fan_out, cells_for_one_saved) = match is_on_gpu {
            true => (4 * FAN_OUT, rates::GPU_CELLS_FOR_ONE_SAVED),
            false => (FAN_OUT * workers.min(2), rates::CPU_CELLS_FOR_ONE_SAVED),
        };
        let longer = sweep.rect.longer_side();
        let balanced = (cells_for_one_saved * sweep.band.map_or(longer, |band| band.diagonals())).isqrt();
        let finest = balanced.min(longer / 8).next_power_of_two().max(FINEST_SPACING);
        let spacing = (sweep.save != SaveMode::Outer).then(|| sweep.spacing(fan_out, finest));
        Self { rect: sweep.rect.clone(), band: sweep.band, spacing }
    }

    /// The columns that hold a cell of the band.
    pub(super) fn columns(&self) -> Range<usize> {
        let (inside, edge) = (self.rect.columns_in(self.band), self.rect.columns.start);
        edge + inside.start / self.spacing.unwrap_or(GRANULE) * self.spacing.unwrap_or(GRANULE)
            ..edge + inside.end
    }

    pub(super) fn cells_in(&self, columns: Range<usize>) -> u64 {
        Rect { rows: self.rect.rows.clone(), columns }.cells_in(self.band)
    }

    /// The most cells that a column has.
    pub(super) fn breadth(&self) -> usize {
        self.band.as_ref().map_or(usize::MAX, Band::diagonals).min(self.rect.height())
    }

    /// The height and the width of the sections with which so many workers should finish first. Each section costs a
    /// `run_up` for each of its rows and columns, but large ones keep the later workers waiting at the start.
    pub(super) fn section_shape(
        &self,
        [workers, most_abreast]: [usize; 2],
        run_up: usize,
        widest: usize,
    ) -> (usize, usize) {
        let (columns, breadth) = (self.columns().len() as f64, self.breadth() as f64);
        let (cells, run_up) = (self.cells_in(self.columns()) as f64, run_up as f64);
        let time = |&(height, width): &(usize, usize)| {
            let (height, width) = (height as f64, width as f64);
            let reach = (breadth + width).min(self.rect.height() as f64);
            let sections = (columns / width).ceil() * (reach / height).ceil();
            let each = cells / sections + run_up * (height.min(reach) + width.min(height + breadth) + run_up);
            // In a band, a ribbon starts its own width further down.
            let lag = height + if self.band.is_some() { width } else { 0.0 };
            let abreast = (reach / lag).clamp(1.0, most_abreast as f64);
            (sections / abreast + abreast - 1.0) * each
        };
        let up_to = |most: usize| {
            (GRANULE.ilog2()..=most.clamp(GRANULE, LONGEST_SIDE).ilog2()).map(|power| 1 << power)
        };
        // Every worker gets a ribbon, even in a band that is too narrow to keep two busy.
        let [tallest, even] =
            [self.rect.height(), self.columns().len()].map(|side| side.div_ceil(workers).next_power_of_two());
        let tallest = self.spacing.map_or(tallest, |_| tallest.min(TALLEST_WITH_INNER_BORDERS));
        let shapes =
            up_to(tallest).flat_map(|height| up_to(even.min(widest)).map(move |width| (height, width)));
        shapes.min_by(|a, b| time(a).total_cmp(&time(b))).expect("there is a shape")
    }

    /// The next ribbon of each worker, in proportion to its pace and `width` wide on average. Only the last lap may have
    /// fewer.
    pub(super) fn lap(&self, remaining: &Range<usize>, width: usize, paces: &[f64]) -> Vec<Range<usize>> {
        let (columns, is_last) =
            (remaining.len().min(width * paces.len()), remaining.len() <= width * paces.len());
        // Coarse widths stay on the saved borders where the paces are alike. The last lap must end evenly.
        let coarse = (width / 4).min(self.spacing.unwrap_or(GRANULE));
        let granule = if is_last { GRANULE } else { coarse.max(GRANULE) };
        let (mut ribbons, mut start) = (Vec::new(), remaining.start);
        for pace in paces {
            let granules = ((pace * columns as f64 / granule as f64).round() as usize).max(1);
            let takes_the_rest = is_last && ribbons.len() + 1 == paces.len();
            let end =
                if takes_the_rest { remaining.end } else { remaining.end.min(start + granules * granule) };
            ribbons.extend((start < end).then_some(start..end));
            start = end;
        }
        ribbons
    }
}
