//! What a search keeps of the chunks that it has seen.

use super::best::Best;
use super::chunk::Newcomers;
use super::frames::Frames;
use super::hit::{Hit, HitScore};
use super::leaders;
use crate::error::Side;
use crate::problems::align::batch::Located;

/// Each field is by query.
pub(super) struct Standings {
    /// Without thresholds: the best targets.
    pub leaders: Vec<Vec<Located>>,
    /// The score and the length of the best target that `top` has left out.
    pub runners_up: Vec<Option<(i32, usize)>>,
    /// With thresholds: the best hits.
    pub found: Vec<Best<Hit>>,
    /// Either of those, as the caller sees them.
    pub scores: Vec<Vec<HitScore>>,
    /// If places are wanted: the best windows.
    pub windows: Option<Vec<Best<Located>>>,
    pub top: usize,
}

impl Standings {
    pub fn new(queries: usize, top: usize) -> Self {
        Self {
            leaders: vec![Vec::new(); queries],
            runners_up: vec![None; queries],
            found: vec![Best::new(top); queries],
            scores: vec![Vec::new(); queries],
            windows: None,
            top,
        }
    }

    /// Merges what a chunk that starts at `first_target` has brought.
    pub fn admit(
        &mut self,
        Newcomers { mut leaders, windows }: Newcomers,
        frames: &Frames,
        first_target: usize,
        length_of: impl Fn(usize) -> usize,
    ) {
        let first = first_target * frames.count(Side::Target);
        let in_database = |located: Located| Located { target: first + located.target, ..located };
        leaders.retain(|more| !more.is_empty());
        leaders.sort_by_key(|more| more[0].query);
        let query_of = |more: &[Located]| frames.pair(&more[0]).0;
        for by_frame in leaders.chunk_by(|a, b| query_of(a) == query_of(b)) {
            let (query, more) = (query_of(&by_frame[0]), by_frame.iter().flatten().cloned().map(in_database));
            if let Some(out) = leaders::merge(&mut self.leaders[query], more, frames, self.top)
                && self.runners_up[query].is_none_or(|(score, _)| score < out.score)
            {
                self.runners_up[query] = Some((out.score, length_of(frames.pair(&out).1)));
            }
        }
        if let Some(best) = &mut self.windows {
            for more in windows.into_iter().filter(|more| !more.is_empty()) {
                best[more[0].query].merge(more.into_iter().map(in_database));
            }
        }
        let scores = |(leaders, found): (&Vec<Located>, &Best<Hit>)| {
            let leaders = leaders.iter().map(|located| frames.hit_score(located));
            leaders.chain(found.items().iter().map(HitScore::from)).collect()
        };
        self.scores = self.leaders.iter().zip(&self.found).map(scores).collect();
    }

    /// The targets whose letters are still needed, some of them many times.
    pub fn targets(&self) -> impl Iterator<Item = usize> {
        let of_windows = self.windows.iter().flatten().flat_map(Best::items).map(|window| window.target);
        self.scores.iter().flatten().map(|hit| hit.target).chain(of_windows)
    }
}
