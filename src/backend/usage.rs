//! What a back end has to report beside its answer.

use std::ops::Range;
use std::time::{Duration, Instant};

#[derive(Default)]
pub(crate) struct Usage {
    pub kernels: Intervals,
    /// Its blocks, and how many of its kernel's can be resident.
    pub largest_launch: Option<(usize, usize)>,
    /// Time that is not solving: start-up, and the caller's receiver of rows.
    pub uncounted: Intervals,
    /// How often that receiver has had rows.
    pub deliveries: usize,
    pub notes: Vec<String>,
    /// The cells of a call that learned their number as it went.
    pub recounted: Option<u64>,
    /// How many more cells were computed than the grids have. It wraps round if they were fewer.
    pub extra_cells: u64,
}

impl Usage {
    pub fn add(&mut self, more: Self) {
        self.kernels.0.extend(more.kernels.0);
        self.largest_launch = self.largest_launch.max(more.largest_launch);
        self.uncounted.0.extend(more.uncounted.0);
        self.deliveries += more.deliveries;
        self.notes.extend(more.notes);
    }

    /// Records a kernel that has just ended. Its duration is from the GPU's own clock.
    pub fn add_kernel(&mut self, duration: Duration, blocks: usize, resident_blocks: usize) {
        let end = Instant::now();
        self.kernels.add(end.checked_sub(duration).unwrap_or(end)..end);
        self.largest_launch = self.largest_launch.max(Some((blocks, resident_blocks)));
    }
}

/// Stretches of time, which overlap where threads worked side by side.
#[derive(Default)]
pub(crate) struct Intervals(Vec<Range<Instant>>);

impl Intervals {
    pub fn add(&mut self, interval: Range<Instant>) {
        self.0.push(interval);
    }

    pub fn time<T>(&mut self, work: impl FnOnce() -> T) -> T {
        let started = Instant::now();
        let result = work();
        self.add(started..Instant::now());
        result
    }

    /// The time that lies in at least one of them.
    pub fn covered(mut self) -> Duration {
        self.0.sort_unstable_by_key(|interval| interval.start);
        let Some(mut reached) = self.0.first().map(|first| first.start) else { return Duration::ZERO };
        let new_time = |interval: Range<Instant>| {
            let from = interval.start.max(reached);
            reached = interval.end.max(reached);
            reached.saturating_duration_since(from)
        };
        self.0.into_iter().map(new_time).sum()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn overlaps_count_once_and_gaps_not_at_all() {
        let origin = Instant::now();
        let at = |second| origin + Duration::from_secs(second);
        let intervals = [(10, 11), (0, 4), (1, 2), (3, 6)].map(|(start, end)| at(start)..at(end));
        assert_eq!(Intervals(intervals.into()).covered(), Duration::from_secs(7));
    }
}
