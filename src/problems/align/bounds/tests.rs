//! The bounds against whole tables, on pairs far smaller than those that get bounds in use.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;

use super::*;
use crate::rules::align::{Alphabet, Gap, Mode, Scoring};

/// The best scores of the beginnings that end at a point: in anything, and for each piece in D and in I.
#[derive(Clone, Copy)]
struct Beginning {
    best: i64,
    gaps: [[i64; 2]; 2],
}

fn beginnings(rule: &Affine<'_>) -> Vec<Vec<Beginning>> {
    const NONE: i64 = i64::MIN / 4;
    let (anchors, unreached) = (rule.mode.anchors(), Beginning { best: NONE, gaps: [[NONE; 2]; 2] });
    let mut table = vec![vec![unreached; rule.target.len() + 1]; rule.query.len() + 1];
    for i in 0..=rule.query.len() {
        for j in 0..=rule.target.len() {
            let west = if j > 0 { table[i][j - 1] } else { unreached };
            let north = if i > 0 { table[i - 1][j] } else { unreached };
            let mut gaps = unreached.gaps;
            for (piece, Gap { open, extend }) in rule.scoring.gaps().pieces().enumerate() {
                let gap = |from: Beginning, kind: usize| {
                    from.gaps[piece][kind].max(from.best - i64::from(open)) - i64::from(extend)
                };
                gaps[piece] = [gap(west, 0), gap(north, 1)];
            }
            let paired = match (i, j) {
                (0, _) | (_, 0) => NONE,
                _ => {
                    table[i - 1][j - 1].best
                        + i64::from(rule.scoring.pair(rule.query[i - 1], rule.target[j - 1]))
                }
            };
            let may_start = rule.is_local() || (i == 0 && (j == 0 || !anchors.1)) || (j == 0 && !anchors.0);
            let best =
                gaps.into_iter().flatten().fold(paired.max(if may_start { 0 } else { NONE }), i64::max);
            table[i][j] = Beginning { best, gaps };
        }
    }
    table
}

/// The best score of an alignment through each point, with the point's diagonal.
fn best_through(rule: &Affine<'_>) -> Vec<(i64, i64)> {
    let [query, target] = [rule.query, rule.target].map(|codes| Vec::from_iter(codes.iter().rev().copied()));
    let (before, after) = (beginnings(rule), beginnings(&Affine { query: &query, target: &target, ..*rule }));
    let through = |(i, j): (usize, usize)| {
        let (a, b) = (before[i][j], after[query.len() - i][target.len() - j]);
        let pieces = rule.scoring.gaps().pieces().zip(a.gaps.into_iter().zip(b.gaps));
        let inside_gaps =
            pieces.map(|(piece, (a, b))| (a[0] + b[0]).max(a[1] + b[1]) + i64::from(piece.open));
        (inside_gaps.fold(a.best + b.best, i64::max), j as i64 - i as i64)
    };
    (0..=query.len()).flat_map(|i| (0..=target.len()).map(move |j| (i, j))).map(through).collect()
}

fn scorings() -> impl Strategy<Value = Scoring> {
    let uniform = (0..4, -6..1, 0..8, 0..4).prop_map(|(matched, mismatched, open, extend)| {
        Scoring::dna(matched, mismatched).gap(Gap { open, extend })
    });
    let two_piece = (0..4, -6..1, 0..6, 2..5, 4..25, 0..2).prop_map(|costs| {
        let (matched, mismatched, open, extend, long_open, long_extend) = costs;
        let long = Gap { open: long_open, extend: long_extend };
        Scoring::dna(matched, mismatched).two_piece_gap(Gap { open, extend }, long)
    });
    prop_oneof![uniform, two_piece, Just(Scoring::dna(2, -3)), Just(Scoring::edit(Alphabet::Dna))]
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
        cases: 2000,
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
