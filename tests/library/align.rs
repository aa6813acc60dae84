//! Seeded alignments against the oracle: score, strand, ranges and CIGAR.

use wavetile::{Alphabet, Backend, Matrix, Mode, Strands, reverse_complement};

use crate::support::align_case::{Case, MODES};
use crate::support::random::{AMINO_ACIDS, BASES, Random};
use crate::support::scheme::Scheme;
use crate::support::solvers::{any_shape, edge_shapes, on_every_backend, seeds, solvers, solvers_on_budgets};

on_every_backend!(
    dna_at_every_edge,
    protein_at_every_edge,
    ambiguous_dna_on_both_strands,
    a_lone_n_anywhere,
    protein_with_odd_letters,
    text_of_any_bytes,
    asymmetric_matrices,
    matrices_that_lack_some_codes,
    ties_in_repeats,
    ties_in_noise,
    equal_hits_far_apart,
    odd_scorings,
    long_gaps_at_every_budget,
    ties_at_every_budget,
    two_pieces_at_every_edge,
    two_pieces_of_any_costs,
    two_pieces_that_tie,
    two_pieces_at_every_budget,
);

/// Checks `count` related pairs, taking the modes in turn, each under the scheme and letters of `draw`.
fn check_drawn(
    backend: Backend,
    count: usize,
    longest: usize,
    draw: impl Fn(&mut Random) -> (Scheme, Vec<u8>),
) {
    let solvers = solvers(backend);
    for (seed, mut random) in seeds(count) {
        let (scheme, letters) = draw(&mut random);
        let (shape, rate) = (any_shape(&mut random, longest), random.pick(&[0.02, 0.2, 1.0]));
        let [query, target] = random.related(&letters, shape, rate);
        Case::new(&scheme, MODES[seed % 4], &query, &target).check(&solvers);
    }
}

fn dna_at_every_edge(backend: Backend) {
    let (solvers, scheme, mut random) = (solvers(backend), Scheme::dna(2, -3), Random::new(1));
    for shape in edge_shapes(&mut random) {
        let [query, target] = random.related(BASES, shape, 0.15);
        for mode in MODES {
            Case::new(&scheme, mode, &query, &target).check(&solvers);
        }
    }
}

fn protein_at_every_edge(backend: Backend) {
    let (solvers, scheme, mut random) = (solvers(backend), Scheme::builtin("BLOSUM62"), Random::new(2));
    for shape in edge_shapes(&mut random) {
        let [query, target] = random.related(AMINO_ACIDS, shape, 0.3);
        Case::new(&scheme, random.pick(&MODES), &query, &target).check(&solvers);
    }
}

fn ambiguous_dna_on_both_strands(backend: Backend) {
    let solvers = solvers(backend);
    let schemes = [Scheme::dna(2, -3), Scheme::builtin("EDNAFULL").gap(12, 4)];
    let letters = [&BASES.repeat(8), &b"acgtuUNNNnRYSWKMBDHVrb"[..]].concat();
    for (seed, mut random) in seeds(48) {
        let shape = any_shape(&mut random, 250);
        let [query, target] = random.related(&letters, shape, 0.1);
        let query = if random.chance(0.5) { reverse_complement(&query) } else { query };
        let strands = [Strands::Forward, Strands::Reverse, Strands::Both][seed % 3];
        Case::new(&schemes[seed / 12 % 2], MODES[seed % 4], &query, &target).strands(strands).check(&solvers);
    }
}

/// A fast path for four letters has to hand over around a fifth.
fn a_lone_n_anywhere(backend: Backend) {
    let (solvers, scheme) = (solvers(backend), Scheme::dna(2, -3));
    for (seed, mut random) in seeds(24) {
        let shape = any_shape(&mut random, 600);
        let mut pair = random.related(BASES, shape, 0.05);
        for side in [0..1, 1..2, 0..2][seed % 3].clone() {
            let places = [0, pair[side].len() - 1, random.below(pair[side].len())];
            pair[side][random.pick(&places)] = b'N';
        }
        Case::new(&scheme, MODES[seed % 4], &pair[0], &pair[1]).check(&solvers);
    }
}

fn protein_with_odd_letters(backend: Backend) {
    let names: Vec<_> = Matrix::builtin_names().into_iter().filter(|&name| name != "EDNAFULL").collect();
    check_drawn(backend, 40, 300, |random| {
        let scheme = if random.chance(0.2) {
            Scheme::uniform(Alphabet::Protein, 5, -2)
        } else {
            Scheme::builtin(random.pick(&names))
        };
        (scheme, [AMINO_ACIDS, b"BZX*UJOwkxu"].concat())
    });
}

fn text_of_any_bytes(backend: Backend) {
    check_drawn(backend, 24, 400, |random| {
        let letters = if random.chance(0.7) { (0..=u8::MAX).collect() } else { b"\0aA\x7f\x80\xff".to_vec() };
        (Scheme::uniform(Alphabet::Text, 2, -3), letters)
    });
}

fn asymmetric_matrices(backend: Backend) {
    let alphabets = [(Alphabet::Dna, BASES), (Alphabet::Protein, AMINO_ACIDS), (Alphabet::Text, b"01aA?")];
    check_drawn(backend, 36, 250, |random| {
        let ((alphabet, letters), size) = (random.pick(&alphabets), random.pick(&[6, 127, 1000]));
        let scheme = Scheme::custom(alphabet, letters, |equal| {
            if equal { random.between(1, size) } else { random.between(-size, size / 3) }
        });
        (scheme.gap(random.between(0, size), random.between(0, size / 2)), letters.to_vec())
    });
}

fn matrices_that_lack_some_codes(backend: Backend) {
    check_drawn(backend, 20, 200, |random| {
        let listed = random.pick(&[BASES, b"ACGTN", b"ACGTRX"]);
        let scheme =
            Scheme::custom(Alphabet::Dna, listed, |equal| random.between(1, 6) * if equal { 1 } else { -1 });
        (scheme, b"ACGTacguRYSWKMBDHVNX".to_vec())
    });
}

/// A tandem repeat with a few edits and scores so small that many alignments tie.
fn repeats(random: &mut Random, longest: usize) -> (Scheme, [Vec<u8>; 2]) {
    let (period, (rows, columns)) = (1 + random.below(4), any_shape(random, longest));
    let unit = random.letters(b"AT", period);
    let pair =
        [rows, columns].map(|length| random.mutated(&unit.repeat(length.div_ceil(period)), b"AT", 0.04));
    let scheme = Scheme::dna(random.between(1, 2), random.between(-2, 0));
    (scheme.gap(random.between(0, 2), random.between(0, 1)), pair)
}

fn ties_in_repeats(backend: Backend) {
    let solvers = solvers(backend);
    for (seed, mut random) in seeds(96) {
        let (scheme, [query, target]) = repeats(&mut random, [16, 60, 300][seed % 3]);
        Case::new(&scheme, MODES[seed % 4], &query, &target).strands(Strands::Both).check(&solvers);
    }
}

/// Unrelated sequences of two letters have many equal ends, and stretches that sum to 0.
fn ties_in_noise(backend: Backend) {
    let solvers = solvers(backend);
    for (seed, mut random) in seeds(240) {
        let scheme = Scheme::dna(1, random.between(-2, -1)).gap(random.between(0, 3), random.between(1, 2));
        let (rows, columns) = any_shape(&mut random, [12, 40, 150][seed % 3]);
        let [query, target] = [rows, columns].map(|length| random.letters(b"AC", length));
        Case::new(&scheme, MODES[seed % 4], &query, &target).check(&solvers);
    }
}

/// The hit in the last strip has the smaller target end, so it beats the one that is found first.
fn equal_hits_far_apart(backend: Backend) {
    let (solvers, scheme, mut random) = (solvers(backend), Scheme::dna(2, -3), Random::new(3));
    let [early, late] = [(); 2].map(|()| random.letters(b"GT", 40));
    let query = [&early[..], &[b'A'; 1100], &late, &[b'A'; 1100], &late].concat();
    let target = [&late[..], &[b'C'; 300], &early].concat();
    let answer = Case::new(&scheme, Mode::Local, &query, &target).check(&solvers);
    assert_eq!((answer.score, answer.query, answer.target), (80, 1140..1180, 0..40));

    let answer = Case::new(&scheme, Mode::Infix, &late, &query).check(&solvers);
    assert_eq!((answer.score, answer.target), (80, 1140..1180));
}

/// Free openings or extensions, matches that cost, mismatches that earn, and nothing at all.
fn odd_scorings(backend: Backend) {
    check_drawn(backend, 160, 150, |random| {
        let (matched, mismatched) =
            random.pick(&[(0, -1), (-1, -4), (-3, -1), (3, 1), (1, 4), (0, 0), (1, -100), (2, -3)]);
        let (open, extend) = random.pick(&[(0, 0), (0, 1), (0, 5), (1, 0), (7, 0), (1, 9), (100, 1), (5, 2)]);
        let alphabet = random.pick(&[Alphabet::Dna, Alphabet::Dna, Alphabet::Text]);
        (Scheme::uniform(alphabet, matched, mismatched).gap(open, extend), BASES.to_vec())
    });
}

/// A gap that crosses the borders of a traceback's rectangles pays its opening once.
fn long_gaps_at_every_budget(backend: Backend) {
    let (solvers, scheme) = (solvers_on_budgets(backend), Scheme::dna(4, -6).gap(30, 1));
    for (seed, mut random) in seeds(8) {
        let length = 300 + random.below(100);
        let [left, middle, right] = [130, length, 130].map(|length| random.letters(BASES, length));
        let (short, long) = ([&left[..], &right].concat(), [left, middle, right].concat());
        let (query, target, gap) = if seed % 8 < 4 { (&short, &long, 'D') } else { (&long, &short, 'I') };
        let answer = Case::new(&scheme, MODES[seed % 4], query, target).check(&solvers);
        assert_eq!(answer.score, 4 * 260 - scheme.gap_cost(length));
        assert!(answer.cigar.contains(&format!("={length}{gap}")), "{}", answer.cigar);
    }
}

fn ties_at_every_budget(backend: Backend) {
    let solvers = solvers_on_budgets(backend);
    for (seed, mut random) in seeds(16) {
        let (scheme, [query, target]) = repeats(&mut random, 700);
        Case::new(&scheme, MODES[seed % 4], &query, &target).check(&solvers);
    }
}

/// Pieces in either order, which cross anywhere from the first letter to about the eightieth, or not at all.
fn any_two_pieces(random: &mut Random) -> [[i32; 2]; 2] {
    let (short, more) = ([random.between(0, 6), random.between(1, 4)], random.pick(&[3, 8, 25, 80]));
    let mut pieces = [short, [short[0] + random.between(1, more), random.between(0, short[1] - 1)]];
    pieces.swap(0, random.below(2));
    pieces
}

/// Related sequences of this shape, with stretches of up to a third of a side cut out and put in. Some of those
/// meet, so that an insertion runs into a deletion.
fn with_long_gaps(random: &mut Random, letters: &[u8], shape: (usize, usize)) -> [Vec<u8>; 2] {
    let mut pair = random.related(letters, shape, 0.05);
    for _ in 0..1 + random.below(3) {
        let (side, longest) = (&mut pair[random.below(2)], shape.0.min(shape.1) / 3);
        let [removed, added] = [(); 2].map(|()| random.below(longest + 1) * random.below(3).min(1));
        let (length, at) = (side.len(), random.below(side.len() - removed + 1));
        side.splice(at..at + removed, random.letters(letters, added));
        side.resize_with(length, || random.pick(letters));
    }
    pair
}

fn two_pieces_at_every_edge(backend: Backend) {
    let (solvers, mut random) = (solvers(backend), Random::new(4));
    let scheme = Scheme::dna(2, -4).two_piece_gap([[4, 2], [24, 1]]);
    for shape in edge_shapes(&mut random) {
        let [query, target] = with_long_gaps(&mut random, BASES, shape);
        Case::new(&scheme, random.pick(&MODES), &query, &target).check(&solvers);
    }
}

/// The larger factors outgrow 16-bit lanes, and bytes.
fn two_pieces_of_any_costs(backend: Backend) {
    let solvers = solvers(backend);
    for (seed, mut random) in seeds(96) {
        let factor = random.pick(&[1, 1, 1, 9, 70_000]);
        let pieces = any_two_pieces(&mut random).map(|piece| piece.map(|cost| factor * cost));
        let scheme = Scheme::dna(factor * random.between(1, 4), -factor * random.between(1, 9));
        let shape = any_shape(&mut random, 600);
        let [query, target] = with_long_gaps(&mut random, BASES, shape);
        let query = if random.chance(0.3) { reverse_complement(&query) } else { query };
        let strands = [Strands::Forward, Strands::Reverse, Strands::Both][seed % 3];
        Case::new(&scheme.two_piece_gap(pieces), MODES[seed % 4], &query, &target)
            .strands(strands)
            .check(&solvers);
    }
}

/// The pieces cross within a few letters, so gaps of both kinds often explain one score.
fn two_pieces_that_tie(backend: Backend) {
    let solvers = solvers(backend);
    for (seed, mut random) in seeds(240) {
        let (open, extend) = (random.between(0, 2), random.between(1, 2));
        let pieces = [[open, extend], [open + random.between(2, 4), extend - 1]];
        let scheme = Scheme::dna(random.between(1, 3), random.between(-6, -1)).two_piece_gap(pieces);
        let (rows, columns) = any_shape(&mut random, [12, 40, 150][seed % 3]);
        let [query, target] = [rows, columns].map(|length| random.letters(b"AC", length));
        Case::new(&scheme, MODES[seed % 4], &query, &target).check(&solvers);
    }
}

/// A gap keeps its piece across the borders of a traceback's rectangles.
fn two_pieces_at_every_budget(backend: Backend) {
    let solvers = solvers_on_budgets(backend);
    for (seed, mut random) in seeds(12) {
        let scheme = Scheme::dna(4, -9).two_piece_gap(any_two_pieces(&mut random));
        let shape = (400 + random.below(300), 400 + random.below(300));
        let [query, target] = with_long_gaps(&mut random, BASES, shape);
        Case::new(&scheme, MODES[seed % 4], &query, &target).check(&solvers);
    }
}
