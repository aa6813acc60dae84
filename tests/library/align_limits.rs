//! Scores that outgrow narrow lanes, and the edge of 32 bits.

use wavetile::{Aligner, Alphabet, Backend, Error, Gap, Mode, Scoring, Solver};

use crate::support::align_case::{Case, MODES};
use crate::support::random::{BASES, Random};
use crate::support::scheme::Scheme;
use crate::support::solvers::{any_shape, on_every_backend, seeds, solvers};

on_every_backend!(
    one_score_at_the_edge_of_a_lane,
    sums_outgrow_16_bits_in_both_directions,
    steep_slopes_at_every_magnitude,
    the_largest_accepted_scoring_is_exact,
    a_short_query_is_accepted_in_a_long_target,
    what_could_overflow_is_refused,
);

fn one_score_at_the_edge_of_a_lane(backend: Backend) {
    let (solvers, mut random) = (solvers(backend), Random::new(1));
    for edge in [127, 128, 129, 255, 256, 32_767, 32_768, 32_769, 65_536] {
        let usual = || Scheme::dna(2, -3);
        for scheme in [
            Scheme::dna(edge, -3),
            Scheme::dna(2, -edge),
            usual().gap(edge, 2),
            usual().gap(5, edge),
            usual().two_piece_gap([[5, edge / 9], [edge, 0]]),
        ] {
            let shape = any_shape(&mut random, 200);
            let [query, target] = random.related(BASES, shape, 0.2);
            Case::new(&scheme, random.pick(&MODES), &query, &target).check(&solvers);
        }
    }
}

fn sums_outgrow_16_bits_in_both_directions(backend: Backend) {
    let (solvers, mut random) = (solvers(backend), Random::new(2));
    let scheme = Scheme::dna(100, -110).gap(20, 100);
    let [query, target] = random.related(BASES, (730, 750), 0.02);
    for mode in MODES {
        assert!(Case::new(&scheme, mode, &query, &target).check(&solvers).score > 1 << 16);
    }
    for mode in [Mode::Global, Mode::Infix] {
        assert!(Case::new(&scheme, mode, &[b'A'; 700], &[b'C'; 300]).check(&solvers).score < -(1 << 16));
    }
}

/// Narrow lanes hold differences from a base. A perfect diagonal among mismatches makes those largest.
fn steep_slopes_at_every_magnitude(backend: Backend) {
    let solvers = solvers(backend);
    for (seed, mut random) in seeds(20) {
        let size = [7, 15, 30, 60, 120][seed % 5];
        let [matched, mismatch_cost, open, extend] = [(); 4].map(|()| random.between(size / 2, size));
        let scheme = Scheme::dna(matched, -mismatch_cost).gap(open, extend);
        let [before, shared, after] = [150, 500, 150].map(|longest| 1 + random.below(longest));
        let shared = random.letters(b"GT", shared);
        let query = [vec![b'A'; before], shared.clone(), vec![b'A'; after]].concat();
        let target = [vec![b'C'; after], shared, vec![b'C'; before]].concat();
        Case::new(&scheme, MODES[seed % 4], &query, &target).check(&solvers);
    }
}

/// Multiplies a scoring by the largest factor that the solver accepts, so that any step beyond the range
/// check's margins overflows.
fn the_largest_accepted_scoring_is_exact(backend: Backend) {
    let (solvers, judge) = (solvers(backend), Solver::new(Backend::Reference).unwrap());
    // A match, a mismatch, and the opening and extension of each piece.
    let one_piece =
        [[2, 3, 5, 2], [1, 0, 0, 0], [0, 1, 0, 1], [0, 1, 1, 0], [0, 0, 0, 1], [1, 1, 0, 0], [0, 1, 0, 0]];
    let two_piece = [[1, 2, 1, 2, 4, 1], [0, 1, 0, 1, 2, 0]];
    let weights =
        [&one_piece.map(|[a, b, open, extend]| [a, b, open, extend, open, extend])[..], &two_piece].concat();
    for (seed, mut random) in seeds(8 * weights.len()) {
        let (mode, shape) = (MODES[seed % 4], any_shape(&mut random, 150));
        let [query, target] = match random.below(3) {
            0 => [vec![b'A'; shape.0], vec![b'C'; shape.1]],
            kind => random.related(BASES, shape, if kind == 1 { 0.0 } else { 0.3 }),
        };
        let scaled = |factor: i32| {
            let [matched, mismatch_cost, open, extend, long_open, long_extend] =
                weights[seed % weights.len()].map(|weight| factor.saturating_mul(weight));
            (matched, -mismatch_cost, [[open, extend], [long_open, long_extend]])
        };
        let factor = (0..31).rev().fold(0, |accepted, bit| {
            let (matched, mismatched, pieces) = scaled(accepted | 1 << bit);
            let [first, second] = pieces.map(|[open, extend]| Gap { open, extend });
            let aligner = Aligner::new(mode, Scoring::dna(matched, mismatched).two_piece_gap(first, second));
            accepted | i32::from(judge.score(&aligner, &query, &target).is_ok()) << bit
        });
        let needless = i64::from(factor) * 2 * (shape.0 + shape.1 + 20) as i64 <= i64::from(i32::MAX) / 2;
        assert!(!needless, "{mode} at {shape:?} refuses {:?}", scaled(factor + 1));

        let (matched, mismatched, pieces) = scaled(factor);
        let scheme = Scheme::dna(matched, mismatched).two_piece_gap(pieces);
        Case::new(&scheme, mode, &query, &target).check(&solvers);
    }
}

fn a_short_query_is_accepted_in_a_long_target(backend: Backend) {
    let (solvers, million) = (solvers(backend), 1_000_000);
    let scheme = Scheme::dna(100 * million, -100 * million).gap(50 * million, 50 * million);
    let [query, target] = Random::new(3).related(BASES, (20, 3000), 0.0);
    for mode in [Mode::Local, Mode::Infix, Mode::Overlap] {
        assert_eq!(Case::new(&scheme, mode, &query, &target).check(&solvers).score, 2_000_000_000);
    }
}

fn what_could_overflow_is_refused(backend: Backend) {
    let solver = Solver::new(backend).unwrap();
    let gapped = |open, extend| Scoring::dna(2, -3).gap(Gap { open, extend });
    let and_piece =
        |open, extend| Scoring::dna(2, -3).two_piece_gap(Gap { open, extend }, Gap { open: 4, extend: 2 });
    let refused = [
        (Mode::Local, Scoring::dna(1 << 24, -3), "32 bits"),
        (Mode::Local, Scoring::uniform(Alphabet::Text, 1, 1 << 24), "32 bits"),
        (Mode::Local, Scoring::dna(2, i32::MIN), "32 bits"),
        (Mode::Global, gapped(0, 1 << 24), "32 bits"),
        (Mode::Infix, gapped(0, 1 << 24), "32 bits"),
        (Mode::Overlap, gapped(i32::MAX, i32::MAX), "32 bits"),
        (Mode::Global, gapped(-1, 2), "negative"),
        (Mode::Local, gapped(5, -2), "negative"),
        (Mode::Local, and_piece(i32::MAX, 1), "32 bits"),
        (Mode::Global, and_piece(24, -1), "negative"),
        (Mode::Infix, and_piece(-1, 100), "negative"),
        (Mode::Local, and_piece(i32::MIN, i32::MAX), "negative"),
    ];
    for (mode, scoring, cause) in refused {
        let (aligner, letters) = (Aligner::new(mode, scoring), [b'A'; 128]);
        for error in [
            solver.score(&aligner, &letters, &letters).err(),
            solver.align(&aligner, &letters, &letters).err(),
        ] {
            assert!(
                matches!(&error, Some(Error::Invalid { reason: text, .. }) if text.contains(cause)),
                "{aligner:?}: {error:?}"
            );
        }
    }
    assert_eq!(solver.take_stats().cells, 0);
}
