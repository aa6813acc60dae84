//! Values and gradients over any graph of states, by the forward-backward algorithm or by Viterbi's.

use ndarray::{Array2, ArrayView2};

use super::path_oracle::Limit;

const IMPOSSIBLE: f64 = f64::NEG_INFINITY;

pub struct Answer {
    pub value: f64,
    pub gradient: Array2<f64>,
}

/// A state reads one element of the scores, and follows some earlier states, or the start.
struct State {
    element: (usize, usize),
    after: Vec<usize>,
    is_start: bool,
    is_end: bool,
}

fn log_add(a: f64, b: f64) -> f64 {
    if a.min(b) == IMPOSSIBLE { a.max(b) } else { a.max(b) + (-(a - b).abs()).exp().ln_1p() }
}

/// Without `is_soft`, the scores must have no ties.
fn solve(scores: ArrayView2<f64>, states: &[State], is_soft: bool) -> Answer {
    let join = if is_soft { log_add } else { f64::max };
    let (mut forward, mut backward) = (Vec::<f64>::new(), vec![IMPOSSIBLE; states.len()]);
    for state in states {
        let before =
            state.after.iter().map(|&k| forward[k]).fold(if state.is_start { 0.0 } else { IMPOSSIBLE }, join);
        forward.push(before + scores[state.element]);
    }
    let value = states
        .iter()
        .zip(&forward)
        .filter(|(state, _)| state.is_end)
        .map(|(_, &score)| score)
        .fold(IMPOSSIBLE, join);
    let mut gradient = Array2::zeros(scores.dim());
    for (k, state) in states.iter().enumerate().rev().filter(|_| value > IMPOSSIBLE) {
        let rest = if state.is_end { 0.0 } else { backward[k] };
        state
            .after
            .iter()
            .for_each(|&earlier| backward[earlier] = join(backward[earlier], rest + scores[state.element]));
        let shortfall = forward[k] + rest - value;
        gradient[state.element] += if is_soft { shortfall.exp() } else { f64::from(shortfall > -1e-10) };
    }
    Answer { value, gradient }
}

/// A state for each cell, which is reached by these steps back.
fn cells((rows, columns): (usize, usize), steps: &[(usize, usize)]) -> Vec<State> {
    let state = |(i, j): (usize, usize)| {
        let after =
            steps.iter().filter_map(|&(up, left)| Some(i.checked_sub(up)? * columns + j.checked_sub(left)?));
        State {
            element: (i, j),
            after: after.collect(),
            is_start: i + j == 0,
            is_end: (i + 1, j + 1) == (rows, columns),
        }
    };
    ndarray::indices((rows, columns)).into_iter().map(state).collect()
}

pub fn soft_path(costs: ArrayView2<f64>, gamma: f64, limit: Limit) -> Answer {
    let scores = Array2::from_shape_fn(costs.dim(), |at| {
        if limit.allows(costs.dim(), at) { -costs[at] / gamma } else { IMPOSSIBLE }
    });
    let Answer { value, gradient } =
        solve(scores.view(), &cells(costs.dim(), &[(1, 1), (0, 1), (1, 0)]), true);
    Answer { value: -gamma * value, gradient }
}

pub fn monotonic(scores: ArrayView2<f64>) -> Answer {
    solve(scores, &cells(scores.dim(), &[(1, 1), (1, 0)]), false)
}

/// Over the labels with a blank before, between and after them.
pub fn ctc(log_probs: ArrayView2<f64>, labels: &[usize], blank: usize, is_soft: bool) -> Answer {
    let spaced = Vec::from_iter(labels.iter().flat_map(|&label| [blank, label]).chain([blank]));
    let (frames, width) = (log_probs.nrows(), spaced.len());
    if frames == 0 {
        return Answer {
            value: if labels.is_empty() { 0.0 } else { IMPOSSIBLE },
            gradient: Array2::zeros(log_probs.dim()),
        };
    }
    let state = |(t, s): (usize, usize)| {
        let backs = (0..3).filter(|&back| t > 0 && back <= s && (back < 2 || spaced[s] != spaced[s - 2]));
        let after = backs.map(|back| (t - 1) * width + s - back).collect();
        State {
            element: (t, spaced[s]),
            after,
            is_start: t == 0 && s < 2,
            is_end: t + 1 == frames && s + 2 >= width,
        }
    };
    let mut answer =
        solve(log_probs, &Vec::from_iter(ndarray::indices((frames, width)).into_iter().map(state)), is_soft);
    // Several best paths may spell the same classes.
    answer.gradient.mapv_inplace(|share| if is_soft { share } else { share.min(1.0) });
    answer
}
