//! The cases that the soak draws beside those of the fault tests.

use approx::relative_eq;
use ndarray::{Array2, Array3};
use wavetile::{AllPairs, CheapestPaths, Cost, Dtw, Scored, Steps, Thresholds, Trellis};

use crate::support::cases::{Case, Draw, Maker};
use crate::support::long_jobs::JOBS;

pub const FURTHER_PROBLEMS: [(&str, Maker); 6] = [
    ("every hit", every_hit),
    ("matches", matches),
    ("nearest", nearest),
    ("stacks", stack),
    ("hard trellises", hard_trellis),
    ("soft trellises", soft_trellis),
];

/// Large enough for cells to be skipped, and for several workers to share.
pub const LONG_JOB: (&str, Maker) = ("long jobs", |draw| {
    let job = draw.random.pick(&JOBS).1(&mut draw.random);
    draw.case(job)
});

/// Each costs a solver a run of the compiler.
pub const STEP_PATTERN: (&str, Maker) = ("step patterns", |draw| {
    let (length, steps) =
        (draw.shape(8).0.min(2000), [Steps::Symmetric2, Steps::SymmetricP1][draw.rule / 4 % 2]);
    let [x, y] = [length, length + length / 4].map(|length| draw.reals::<f64>((length, 2), -0.5));
    draw.case(move |solver| solver.solve(&Dtw::new(x.view(), y.view()).steps(steps).with_path()))
});

fn every_hit(draw: &mut Draw<'_>) -> Case {
    let ((aligner, letters), (height, width)) = (draw.aligner(), draw.shape(8));
    let query = draw.random.letters(letters, height.min(width).min(150));
    let mut target = Vec::new();
    while target.len() < height.max(width).min(20_000) {
        let gap = draw.random.below(4 * query.len() + 50);
        target.extend(draw.random.letters(letters, gap));
        target.extend(draw.random.mutated(&query, letters, 0.1));
    }
    let floor = draw.peer.score(&aligner, &query, &query).unwrap().score / 2;
    draw.case(move |solver| {
        let queries = [&query];
        let mut search =
            solver.start_search(&aligner, &queries, 0).thresholds(Thresholds::default().min_score(floor));
        search.feed(&[&target])?;
        search.hits()
    })
}

fn matches(draw: &mut Draw<'_>) -> Case {
    let ((height, width), top) = (draw.shape(4), 1 + draw.random.below(6));
    let [x, y] = [height.min(width), height.max(width)].map(|length| draw.reals::<f32>((length, 1), -0.5));
    draw.case(move |solver| solver.solve(&Dtw::new(x.view(), y.view()).subsequence().top(top)))
}

fn nearest(draw: &mut Draw<'_>) -> Case {
    let counts = [6, 40].map(|most| 1 + draw.random.below(most));
    let (height, width) = draw.shape(counts[0] * counts[1]);
    let [x, y] = [(counts[0], height), (counts[1], width)].map(|shape| draw.reals::<f64>(shape, -0.5));
    let (cost, top) = (draw.random.pick(&[Cost::Squared, Cost::Manhattan]), 1 + draw.random.below(counts[1]));
    draw.case(move |solver| solver.solve(&AllPairs::dtw(x.view(), y.view(), cost).top(top)))
}

/// A few matrices of numbers from `low` to `low + 1`.
fn items(draw: &mut Draw<'_>, (rows, columns): (usize, usize), low: f64) -> Array3<f64> {
    let count = 1 + draw.random.below(4);
    Array3::from_shape_simple_fn((count, rows, columns), || low + draw.random.unit())
}

fn stack(draw: &mut Draw<'_>) -> Case {
    let shape = draw.shape(16);
    let costs = items(draw, shape, -0.25);
    draw.case(move |solver| solver.solve(&CheapestPaths::new(costs.view()).with_path().with_table()))
}

/// Log-probabilities of 5 classes, and tokens that they have room for.
fn tokens(draw: &mut Draw<'_>) -> (Array3<f64>, Array2<i64>) {
    let (height, width) = draw.shape(64);
    let log_probs = items(draw, (height + 2 * width.min(height), 5), -3.0);
    let shape = (log_probs.dim().0, width.min(height));
    (log_probs, Array2::from_shape_simple_fn(shape, || 1 + draw.random.below(4) as i64))
}

fn hard_trellis(draw: &mut Draw<'_>) -> Case {
    if draw.random.chance(0.5) {
        let (log_probs, tokens) = tokens(draw);
        return draw.case(move |solver| {
            solver.solve(&Trellis::forced(log_probs.view(), tokens.view(), 0).with_table())
        });
    }
    let (height, width) = draw.shape(32);
    let scores = items(draw, (height.max(width), height.min(width)), -0.5);
    draw.case(move |solver| solver.solve(&Trellis::monotonic(scores.view()).with_table()))
}

/// Each back end has its own `exp` and `log`.
fn soft_trellis(draw: &mut Draw<'_>) -> Case {
    let ((log_probs, tokens), shape, kind) = (tokens(draw), draw.shape(64), draw.random.below(3));
    let costs = items(draw, shape, 0.0);
    let [x, y] =
        [shape.0, shape.1].map(|length| Array3::from_shape_simple_fn((2, length, 3), || draw.random.unit()));
    let solve = move |solver: &wavetile::Solver| {
        let trellis = match kind {
            0 => Trellis::ctc(log_probs.view(), tokens.view(), 0),
            1 => Trellis::soft_dtw(x.view(), y.view(), 0.5),
            _ => Trellis::soft_path(costs.view(), 0.5),
        };
        solver.solve(&trellis.with_table())
    };
    let numbers = |Scored { values, table, .. }: Scored<f64>| values.into_iter().chain(table.unwrap());
    let right = Vec::from_iter(numbers(solve(draw.peer).unwrap()));
    Box::new(move |solver| {
        let mut pairs = numbers(solve(solver)?).zip(&right);
        assert_eq!(
            pairs.find(|&(found, &right)| !relative_eq!(found, right, epsilon = 1e-8, max_relative = 1e-10)),
            None
        );
        Ok(())
    })
}
