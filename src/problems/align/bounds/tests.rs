//! The bounds against whole tables, on pairs far smaller than those that get bounds in use.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;

use super::*;
use crate::rules::align::{Alphabet, Gap, Mode, Scoring};

/// H, E and F at every point: the best score of a beginning that ends there in anything, in D, and in I.
fn beginnings(rule: &Affine<'_>) -> Vec<Vec<[i64; 3]>> {
    const NONE: i64 = i64::MIN / 4;
    let Gap { open, extend } = rule.scoring.gap_costs();
    let (open, extend, anchors) = (i64::from(open), i64::from(extend), rule.mode.anchors());
    let mut table = vec![vec![[NONE; 3]; rule.target.len() + 1]; rule.query.len() + 1];
    for i in 0..=rule.query.len() {
        for j in 0..=rule.target.len() {
            let gap = |from: [i64; 3], kind: usize| from[kind].max(from[0] - open) - extend;
            let deletion = if j > 0 { gap(table[i][j - 1], 1) } else { NONE };
            let insertion = if i > 0 { gap(table[i - 1][j], 2) } else { NONE };
            let paired = match (i, j) {
                (0, _) | (_, 0) => NONE,
                _ => {
                    table[i - 1][j - 1][0]
                        + i64::from(rule.scoring.pair(rule.query[i - 1], rule.target[j - 1]))
                }
            };
            let may_start = rule.is_local() || (i == 0 && (j == 0 || !anchors.1)) || (j == 0 && !anchors.0);
            table[i][j] = [
                paired.max(deletion).max(insertion).max(if may_start { 0 } else { NONE }),
                deletion,
                insertion,
            ];
        }
    }
    table
}

/// The best score of an alignment through each point, with the point's diagonal.
fn best_through(rule: &Affine<'_>) -> Vec<(i64, i64)> {
    let [query, target] = [rule.query, rule.target].map(|codes| Vec::from_iter(codes.iter().rev().copied()));
    let (before, after) = (beginnings(rule), beginnings(&Affine { query: &query, target: &target, ..*rule }));
    let open = i64::from(rule.scoring.gap_costs().open);
    let through = |(i, j): (usize, usize)| {
        let (a, b) = (before[i][j], after[query.len() - i][target.len() - j]);
        ((a[0] + b[0]).max(a[1] + b[1] + open).max(a[2] + b[2] + open), j as i64 - i as i64)
    };
    (0..=query.len()).flat_map(|i| (0..=target.len()).map(move |j| (i, j))).map(through).collect()
}

fn scorings() -> impl Strategy<Value = Scoring> {
    let uniform = (0..4, -6..1, 0..8, 0..4).prop_map(|(matched, mismatched, open, extend)| {
        Scoring::dna(matched, mismatched).gap(Gap { open, extend })
    });
    prop_oneof![uniform, Just(Scoring::dna(2, -3)), Just(Scoring::edit(Alphabet::Dna))]
}

/// Codes, of which 4 is N and 5 is R. A copy has stretches replaced, so it gains and loses letters.
fn related_pairs() -> impl Strategy<Value = (Vec<u8>, Vec<u8>)> {
    let letter = || prop_oneof![60 => 0..4_u8, 1 => 4..6_u8];
    let length = || prop_oneof![8 => 0..3_usize, 1 => 0..40_usize];
    let edit = (0.0..1.0, length(), length().prop_flat_map(move |length| vec(letter(), length)));
    (vec(letter(), 20..160), vec(edit, 0..12)).prop_map(|(original, edits)| {
        let mut copy = original.clone();
        for (share, removed, added) in edits {
            let at = (share * copy.len() as f64) as usize;
            copy.splice(at..copy.len().min(at + removed), added);
        }
        copy.push(0);
        (original, copy)
    })
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 1500,
        rng_seed: proptest::test_runner::RngSeed::Fixed(16),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn no_alignment_beats_the_ceiling_and_the_chain_beats_none(
        (query, target) in related_pairs(),
        scoring in scorings(),
        mode in select(&[Mode::Global, Mode::Local, Mode::Infix, Mode::Overlap][..]),
    ) {
        let rule = Affine { query: &query, target: &target, scoring: &scoring, mode };
        let (sides, through) = (Sides::of(&rule), best_through(&rule));
        let seeds = Seeds::find(&sides);
        let best = through.iter().map(|point| point.0).max().unwrap();
        prop_assert!(chain::score(&seeds) <= best);
        for floor in [best, best - 3, best - 20] {
            let band = Ceiling::new(&seeds).band_that_reaches(floor).expect("the best alignment reaches it");
            for &(score, diagonal) in through.iter().filter(|point| point.0 >= floor) {
                prop_assert!((band.lowest..=band.highest).contains(&diagonal), "{score} on {diagonal}, outside {band:?}");
            }
        }
    }
}
