//! The progress bar, which appears only once the work has proved long.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressState, ProgressStyle};
use parking_lot::Mutex;
use wavetile::Progress;

const FIRST_DRAW: Duration = Duration::from_millis(500);

/// Follows either one call into the solver, or a plan of many.
pub struct Meter {
    /// In cells. Its length is that of the plan.
    pub bar: ProgressBar,
    is_watched: bool,
    /// The stretch of the plan that the latest call stands for.
    part: Mutex<Option<Range<u64>>>,
    /// The plan counts skipped cells too, and the rate must not.
    computed: Arc<Mutex<Computed>>,
}

#[derive(Default)]
struct Computed {
    by_earlier_calls: u64,
    by_the_latest: u64,
}

impl Meter {
    pub fn new(is_watched: bool) -> Self {
        let style = ProgressStyle::with_template("{wide_bar} {percent:>3}%  {rate}, {eta:>3} left");
        let computed = Arc::<Mutex<Computed>>::default();
        let shown = Arc::clone(&computed);
        let rate = move |state: &ProgressState, out: &mut dyn fmt::Write| {
            let cells = shown.lock();
            write_rate(
                (cells.by_earlier_calls + cells.by_the_latest) as f64 / state.elapsed().as_secs_f64(),
                out,
            );
        };
        let style = style.expect("the template is valid").with_key("rate", rate);
        let bar = ProgressBar::with_draw_target(Some(0), ProgressDrawTarget::hidden()).with_style(style);
        Self { bar, is_watched, part: Mutex::default(), computed }
    }

    /// Takes the bar off the screen, and starts afresh.
    pub fn clear(&self) {
        self.bar.finish_and_clear();
        self.bar.set_draw_target(ProgressDrawTarget::hidden());
        self.bar.reset();
        *self.computed.lock() = Computed::default();
    }

    /// The next call stands for the next `cells` of the plan.
    pub fn start_part(&self, cells: u64) {
        let mut part = self.part.lock();
        let start = part.as_ref().map_or(0, |part| part.end);
        *part = Some(start..start.saturating_add(cells));
        let computed = &mut *self.computed.lock();
        computed.by_earlier_calls += std::mem::take(&mut computed.by_the_latest);
    }

    /// Takes the running call's own account of its progress.
    pub fn report(&self, Progress { done, total, .. }: Progress) {
        if !self.is_watched {
            return;
        }
        self.computed.lock().by_the_latest = done;
        // The time that inputs took to read does not count.
        if self.bar.position() == 0 {
            self.bar.reset_elapsed();
        } else if self.bar.is_hidden() && self.bar.elapsed() >= FIRST_DRAW {
            self.bar.set_draw_target(ProgressDrawTarget::stderr());
        }
        let Range { start, end } = self.part.lock().clone().unwrap_or_else(|| {
            self.bar.set_length(total);
            0..total
        });
        self.bar.set_position(start + (done as f64 / total.max(1) as f64 * (end - start) as f64) as u64);
    }
}

fn write_rate(rate: f64, out: &mut dyn fmt::Write) {
    let (unit, prefix) =
        [(1e12, 'T'), (1e9, 'G')].into_iter().find(|unit| rate >= unit.0).unwrap_or((1e6, 'M'));
    let _ = write!(out, "{:5.1} {prefix}cell/s", rate / unit);
}
