//! What the public API cannot reach.

use super::options::LaunchOptions;
use super::queue::GpuBackend;
use super::sweep::enqueue;
use crate::backend::gpu::driver::device_for_test;
use crate::backend::reference;
use crate::grid::{Monitor, Rect, SaveMode, SavedBorders, Sweep};
use crate::rules::align::{Affine, Gotoh, Mode, Scores, Scoring};

#[test]
fn one_launch_sweeps_a_list_of_rectangles() {
    let Some(_) = device_for_test() else { return };
    let letters = |step: usize| Vec::from_iter((0..1500).map(|k: usize| (k * k / step % 4) as u8));
    let (query, target, scoring) = (&letters(7), &letters(11), &Scoring::dna(2, -3));
    let rule = Gotoh::new(Affine { query, target, scoring, mode: Mode::Local });
    let rects = [(5..700, 3..90), (100..103, 200..1500), (900..1500, 700..1301)]
        .map(|(rows, columns)| Rect { rows, columns });
    let (borders, monitor) = (&rule.borders(), &Monitor::new(None, 0));
    let sweeps = rects.each_ref().map(|rect| Sweep {
        rect,
        band: None,
        borders,
        save: SaveMode::ForTraceback,
        budget: 1 << 30,
        monitor,
    });

    let gpu = GpuBackend::open(0, LaunchOptions::default()).unwrap();
    let found = gpu.with_queue(None, |queue| enqueue(queue, &rule, &sweeps)?.finish(queue)).0.unwrap();
    let summary = |saved: &SavedBorders<Scores<1>>| {
        let edge = [saved.bottom().unwrap().1, saved.right().unwrap().1].concat();
        (saved.peak(), Vec::from_iter(edge.iter().map(|cell| cell.best)))
    };
    for (found, sweep) in found.iter().zip(&sweeps) {
        assert_eq!(
            summary(found),
            summary(&reference::sweep(&rule, sweep, None).unwrap()),
            "{:?}",
            sweep.rect
        );
    }
}
