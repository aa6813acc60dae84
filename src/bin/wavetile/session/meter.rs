//! The progress bar, which appears only once the work has proved long.

use std::time::{Duration, Instant};

use indicatif::{HumanDuration, ProgressBar, ProgressFinish, ProgressStyle};
use parking_lot::Mutex;

const FIRST_DRAW: Duration = Duration::from_millis(500);
const REDRAW: Duration = Duration::from_millis(100);
const BAR_STEPS: u64 = 1000;

/// Follows either one call into the solver, or a plan of many. Empty where nobody is watching.
pub struct Meter(Option<Mutex<Progress>>);

#[derive(Default)]
struct Progress {
    planned: u64,
    finished: u64,
    /// The planned cells of the call that is running.
    running: u64,
    /// When the work began, and how long after that the bar is next drawn.
    clock: Option<(Instant, Duration)>,
    bar: Option<ProgressBar>,
}

impl Meter {
    pub fn new(visible: bool) -> Self {
        Self(visible.then(Mutex::default))
    }

    fn update(&self, change: impl FnOnce(&mut Progress)) {
        if let Some(progress) = &self.0 {
            change(&mut progress.lock());
        }
    }

    pub fn reset(&self) {
        self.update(|progress| *progress = Progress::default());
    }

    pub fn hide(&self) {
        self.update(|progress| progress.bar = None);
    }

    pub fn plan(&self, cells: u64) {
        self.update(|progress| progress.planned = progress.planned.saturating_add(cells));
    }

    /// Runs a call that stands for `cells` of the plan.
    pub fn measure<T>(&self, cells: u64, call: impl FnOnce() -> T) -> T {
        self.update(|progress| progress.running = cells);
        let answer = call();
        self.update(|progress| {
            progress.running = 0;
            progress.finished += cells;
        });
        self.report(0, 0);
        answer
    }

    /// Takes the running call's own account of its progress.
    pub fn report(&self, done: u64, total: u64) {
        let share = done as f64 / total.max(1) as f64;
        self.update(|progress| {
            let (done, total) = match progress.planned {
                0 => (done as f64, total),
                planned => (progress.finished as f64 + share * progress.running as f64, planned),
            };
            progress.draw(done, total as f64);
        });
    }
}

impl Progress {
    fn draw(&mut self, done: f64, total: f64) {
        // A lone call has nobody to clear up after it; a plan shows 100% during its last traceback.
        if self.planned == 0 && done >= total {
            self.bar = None;
            return;
        }
        let (start, next_draw) = self.clock.get_or_insert_with(|| (Instant::now(), FIRST_DRAW));
        let elapsed = start.elapsed();
        if elapsed < *next_draw || done < 1.0 {
            return;
        }
        *next_draw = elapsed + REDRAW;
        let rate = done / elapsed.as_secs_f64();
        let left = Duration::try_from_secs_f64((total - done) / rate).unwrap_or_default();
        let bar = self.bar.get_or_insert_with(|| {
            let style = ProgressStyle::with_template("{wide_bar} {percent:>3}%  {msg}");
            ProgressBar::new(BAR_STEPS)
                .with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()))
                .with_finish(ProgressFinish::AndClear)
        });
        bar.set_position((done / total * BAR_STEPS as f64) as u64);
        bar.set_message(format!("{}, {:>3} left", cell_rate(rate), format!("{:#}", HumanDuration(left))));
    }
}

fn cell_rate(per_second: f64) -> String {
    let (unit, prefix) =
        [(1e12, 'T'), (1e9, 'G')].into_iter().find(|unit| per_second >= unit.0).unwrap_or((1e6, 'M'));
    format!("{:5.1} {prefix}cell/s", per_second / unit)
}
