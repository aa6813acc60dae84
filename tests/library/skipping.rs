//! Related pairs that are long enough to have cells skipped give the reference's answers, which skips none.

use wavetile::{
    Aligner, Alphabet, Backend, Gap, Matrix, Mode, Options, Packing, Schedule, Scoring, Strands, VectorLevel,
    reverse_complement,
};

use crate::support::align_case::MODES;
use crate::support::random::{AMINO_ACIDS, BASES, Random};
use crate::support::solvers::{Subject, on_fast_backends, scale, seeds, usual_solver};

on_fast_backends!(
    awkward_pairs,
    awkward_pairs_with_two_pieces,
    awkward_pairs_in_one_call,
    only_related_pairs_are_skipped,
    a_long_path_across_a_long_gap,
);

/// The usual tiles, the smallest, and the fewest saved borders.
fn subjects(backend: Backend) -> Vec<Subject> {
    let options = Options::default;
    let mut all = vec![usual_solver(backend)];
    let others = match backend {
        Backend::Cpu => {
            let narrowest = *VectorLevel::available().last().unwrap();
            vec![options().threads(1), options().threads(7).memory(1), options().vector_level(narrowest)]
        }
        _ => vec![
            options().strip_rows(1).span_columns(1).blocks(3),
            options().memory(1).blocks(1).packing(Packing::Halves),
            options().schedule(Schedule::Launches).span_columns(700),
        ],
    };
    all.extend(others.into_iter().map(|options| Subject::new(backend, &format!(", {options:?}"), options)));
    all
}

fn any_scoring(random: &mut Random) -> (Scoring, &'static [u8]) {
    let gap = |open, extend| Gap { open, extend };
    match random.below(9) {
        0 => (Scoring::edit(Alphabet::Dna), BASES),
        1 => (Scoring::dna(1, -1).gap(gap(0, 1)), BASES),
        2 => (Scoring::dna(3, -2).gap(gap(6, 0)), BASES),
        3 => (Scoring::dna(300, -400).gap(gap(900, 150)), BASES),
        4 => (Scoring::matrix(Matrix::builtin("BLOSUM62").unwrap()), AMINO_ACIDS),
        _ => (Scoring::dna(2, -3), BASES),
    }
}

fn any_two_pieces(random: &mut Random) -> (Scoring, &'static [u8]) {
    let (scoring, letters, pieces) = match random.below(7) {
        0 => (Scoring::dna(1, -2), BASES, [(0, 2), (3, 1)]),
        1 => (Scoring::dna(3, -4), BASES, [(2, 3), (60, 0)]),
        2 => (Scoring::dna(300, -400), BASES, [(500, 400), (9000, 150)]),
        3 => (Scoring::matrix(Matrix::builtin("BLOSUM62").unwrap()), AMINO_ACIDS, [(9, 3), (30, 1)]),
        _ => (Scoring::dna(2, -4), BASES, [(4, 2), (24, 1)]),
    };
    let [short, long] = pieces.map(|(open, extend)| Gap { open, extend });
    (scoring.two_piece_gap(short, long), letters)
}

/// Near copies of at least `length` letters, with what misleads a chain of seeds or hugs the edge of a band.
fn awkward_pair(random: &mut Random, letters: &[u8], length: usize) -> [Vec<u8>; 2] {
    let mut original = random.letters(letters, length + 300);
    let (period, at) = (1 + random.below(12), random.below(length - 600));
    let unit = random.letters(letters, period);
    original.splice(at..at + 300, unit.iter().copied().cycle().take(300));
    let rate = random.pick(&[0.0, 0.003, 0.02, 0.08]);
    let mut pair = [random.mutated(&original, letters, rate), original];
    for _ in 0..random.below(4) {
        let (side, size) = (&mut pair[random.below(2)], random.pick(&[1, 31, 64, 257, 600]));
        let (anywhere, elsewhere) = (random.below(side.len() - size), random.below(side.len() - size));
        let place = random.pick(&[0, side.len(), at + 100, anywhere, anywhere]);
        let (removed, added) = match random.below(5) {
            0 => (0, random.letters(letters, size)),
            1 => (0, side[elsewhere..][..size].to_vec()),
            2 => (0, unit.iter().copied().cycle().take(size).collect()),
            3 => (size, vec![b'N'; size]),
            _ => (size, random.letters(if letters == BASES { b"ACGTRY" } else { letters }, size)),
        };
        side.splice(place..side.len().min(place + removed), added);
    }
    if random.chance(0.5) {
        pair.reverse();
    }
    pair
}

/// Whether `solver` has skipped at least half of its cells since this was last asked.
fn has_skipped(solver: &Subject) -> bool {
    let stats = solver.take_stats();
    stats.computed_cells < stats.cells / 2
}

fn awkward_pairs(backend: Backend) {
    check_awkward_pairs(backend, 32, any_scoring);
}

fn awkward_pairs_with_two_pieces(backend: Backend) {
    check_awkward_pairs(backend, 20, any_two_pieces);
}

fn check_awkward_pairs(backend: Backend, count: usize, draw: fn(&mut Random) -> (Scoring, &'static [u8])) {
    let (solvers, reference) = (subjects(backend), usual_solver(Backend::Reference));
    let mut skipped = 0;
    for (seed, mut random) in seeds(count) {
        let (scoring, letters) = draw(&mut random);
        let [query, target] = awkward_pair(&mut random, letters, 2700);
        let strands = if letters == BASES && random.chance(0.3) { Strands::Both } else { Strands::Forward };
        let query =
            if strands == Strands::Both && random.chance(0.5) { reverse_complement(&query) } else { query };
        let aligner = Aligner::new(MODES[seed % 4], scoring).strands(strands);
        let expected = reference.align(&aligner, &query, &target).unwrap();
        for solver in &solvers {
            assert_eq!(solver.align(&aligner, &query, &target).unwrap(), expected, "seed {seed} on {solver}");
        }
        assert_eq!(solvers[0].score(&aligner, &query, &target).unwrap().score, expected.score, "seed {seed}");
        skipped += usize::from(has_skipped(&solvers[0]));
    }
    assert!(skipped > count * scale() / 2, "only {skipped} pairs were skipped");
}

/// Among them are unrelated pairs, small ones, and one whose two strands tie.
fn awkward_pairs_in_one_call(backend: Backend) {
    let (solvers, reference) = (subjects(backend), usual_solver(Backend::Reference));
    for (seed, mut random) in seeds(8) {
        let (scoring, letters) = match seed / 4 {
            0 => (Scoring::dna(2, -3), BASES),
            round if round % 2 == 1 => any_two_pieces(&mut random),
            _ => any_scoring(&mut random),
        };
        let mut pairs =
            Vec::from([2700, 3000, 4000].map(|length| awkward_pair(&mut random, letters, length)));
        pairs[1][0] = if letters == BASES { reverse_complement(&pairs[1][0]) } else { pairs[1][0].clone() };
        pairs.extend(
            [(2100, 300), (0, 3000), (257, 2500), (40, 40)]
                .map(|(rows, columns)| [rows, columns].map(|length| random.letters(letters, length))),
        );
        let half = random.letters(BASES, 1500);
        let palindrome = [reverse_complement(&half), half].concat();
        pairs.push([palindrome.clone(), random.mutated(&palindrome, BASES, 0.01)]);
        let (queries, targets): (Vec<_>, Vec<_>) = pairs.into_iter().map(<(_, _)>::from).unzip();

        let strands = if letters == BASES { Strands::Both } else { Strands::Forward };
        let aligner = Aligner::new(MODES[seed % 4], scoring).strands(strands);
        let expected = reference.align_paired(&aligner, &queries, &targets).unwrap();
        for solver in &solvers[..3] {
            assert_eq!(
                solver.align_paired(&aligner, &queries, &targets).unwrap(),
                expected,
                "seed {seed} on {solver}"
            );
        }
        let scores = solvers[0].score_paired(&aligner, &queries, &targets).unwrap();
        assert!(
            scores.iter().zip(&expected).all(|(a, b)| (a.score, a.strand) == (b.score, b.strand)),
            "seed {seed}"
        );
    }
}

fn only_related_pairs_are_skipped(backend: Backend) {
    let (solver, mut random) = (usual_solver(backend), Random::new(1));
    let [original, unrelated] = [(); 2].map(|()| random.letters(BASES, 3000));
    let copy = random.apart(&original, 0.01);
    let share = |aligner: &Aligner, query: &[u8]| {
        solver.score(aligner, query, &original).unwrap();
        let stats = solver.take_stats();
        stats.computed_cells as f64 / stats.cells as f64
    };
    let global = Aligner::new(Mode::Global, Scoring::dna(2, -3));
    assert_eq!(share(&global, &unrelated), 1.0);
    assert_eq!(share(&global.clone().every_cell(), &copy), 1.0);
    for mode in MODES {
        let aligner = Aligner::new(mode, Scoring::dna(2, -3)).strands(Strands::Both);
        assert!(share(&aligner, &reverse_complement(&copy)) < 0.02, "{mode}");
    }
}

/// Long enough to be traced in legs, whose guesses near the gap are wrong.
fn a_long_path_across_a_long_gap(backend: Backend) {
    let (solver, peer) =
        (Subject::new(backend, "", Options::default().threads(4)), usual_solver(Backend::Cpu));
    for (seed, mut random) in seeds(8) {
        let original = random.letters(BASES, 12_000 * scale().min(20));
        let (at, length) = (random.below(original.len() / 2), 100 + random.below(original.len() / 30));
        let mut pair = [random.apart(&[&original[..at], &original[at + length..]].concat(), 0.02), original];
        pair.swap(0, random.below(2));
        let short = Gap { open: 5, extend: 2 };
        let long = if seed % 8 < 4 { short } else { Gap { open: 24, extend: 1 } };
        let aligner = Aligner::new(MODES[seed % 4], Scoring::dna(2, -3).two_piece_gap(short, long));
        let expected = peer.align(&aligner.clone().every_cell(), &pair[0], &pair[1]).unwrap();
        assert_eq!(solver.align(&aligner, &pair[0], &pair[1]).unwrap(), expected, "seed {seed}");
        assert!(has_skipped(&solver), "seed {seed}");
    }
}

/// The whole grids would be well worth a GPU's start-up.
#[cfg(feature = "cuda")]
#[test]
fn auto_starts_no_gpu_for_the_little_that_is_left() {
    let (solver, mut random) =
        (Subject::new(Backend::Auto, "", Options::default().threads(1)), Random::new(1));
    let original = random.letters(BASES, 400_000);
    let (copy, aligner) = (random.apart(&original, 0.0002), Aligner::new(Mode::Global, Scoring::dna(2, -3)));
    solver.align(&aligner, &copy, &original).unwrap();
    solver.score_all(&aligner, &[&copy, &original], &[&original]).unwrap();
    solver.start_search(&aligner, &[&copy], 1).expecting(400_000).feed(&[&original]).unwrap();
    assert_eq!(solver.take_stats().backend, Backend::Cpu);
}
