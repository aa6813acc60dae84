//! Alphabets, matrices and statistics, which need no solver.

use approx::assert_relative_eq;
use wavetile::{Alphabet, Gap, Matrix, Scoring, reverse_complement};

use crate::support::random::AMINO_ACIDS;

fn builtin(name: &str) -> Scoring {
    Scoring::matrix(Matrix::builtin(name).unwrap())
}

/// A matrix file of zeros.
fn zeros(letters: &str) -> Matrix {
    let header: String = letters.chars().flat_map(|letter| [' ', letter]).collect();
    let rows: String =
        letters.chars().map(|letter| format!("\n{letter}{}", " 0".repeat(letters.len()))).collect();
    Matrix::parse("zeros", &(header + &rows)).unwrap()
}

#[test]
fn letters_settle_an_alphabet_or_leave_it_open() {
    use Alphabet::{Dna, Protein};
    let masked = format!("{}{}gattaca", "N".repeat(20_000), "X".repeat(20_000));
    for (letters, likelier, is_settled) in [
        ("GTGYCAGCMGCCGCGGTAA", Dna, true),
        ("GGNTAYGAYMGNYTNCAR", Dna, true),
        ("GA--TT..RCA", Dna, true),
        (&masked, Dna, true),
        ("ACGTUacguE", Dna, true),
        ("ACGTUacgE", Protein, true),
        ("MKW", Protein, true),
        (&format!("{}MKVL", "X".repeat(20_000)), Protein, true),
        (&("A".repeat(10_000) + &"E".repeat(10_000)), Dna, true),
        ("MKTAYAKRDSVHGW", Protein, false),
        ("AGSTK", Dna, false),
        ("NNXX", Dna, false),
        ("", Dna, false),
    ] {
        assert_eq!(Alphabet::detect(letters.as_bytes()), likelier, "{letters:.40}");
        assert_eq!(Alphabet::settled_by(letters.as_bytes()), is_settled.then_some(likelier), "{letters:.40}");
    }
}

#[test]
fn ambiguity_codes_have_complements() {
    assert_eq!(reverse_complement(b"ACGTURYSWKMBDHVNX-acgu"), b"acgt-XNBDHVKMWSRYAACGT");
}

#[test]
fn each_alphabet_accepts_exactly_its_letters() {
    let accepted = |scoring: Scoring| -> Vec<u8> {
        (0..=u8::MAX).filter(|&byte| scoring.first_invalid(&[byte]).is_none()).collect()
    };
    let dna = b"ABCDGHKMNRSTUVWXYabcdghkmnrstuvwxy";
    let protein: Vec<u8> = [b'*'].into_iter().chain(b'A'..=b'Z').chain(b'a'..=b'z').collect();
    assert_eq!(accepted(Scoring::dna(2, -3)), dna);
    assert_eq!(accepted(builtin("EDNAFULL")), dna);
    assert_eq!(accepted(builtin("PAM30")), protein);
    assert_eq!(accepted(Scoring::uniform(Alphabet::Protein, 1, -1)), protein);
    assert_eq!(accepted(Scoring::uniform(Alphabet::Text, 1, -1)).len(), 256);
    assert_eq!(accepted(Scoring::matrix(zeros("acgu"))), dna);
    assert_eq!(accepted(Scoring::matrix(zeros("WK"))), b"KWkw");
    assert_eq!(accepted(Scoring::matrix(zeros("WX"))), b"JOUWXjouwx");
    assert_eq!(accepted(Scoring::matrix(zeros("aA"))), b"Aa");
}

#[test]
fn a_matrix_implies_its_alphabet() {
    let implied = ["ATGC", "ACGUN*", "ACGTE", "ACG", "ACGTa", "01"].map(|letters| zeros(letters).alphabet());
    use Alphabet::{Dna, Protein, Text};
    assert_eq!(implied, [Dna, Dna, Protein, Protein, Text, Text]);
}

/// BLAST publishes the ungapped lambda of each matrix, at which the odds of all pairs sum to 1 under
/// Robinson and Robinson's frequencies. That holds the tables to an outside source, and shows that the
/// gapped parameters are for tables of the same scale.
#[test]
fn the_matrices_with_statistics_are_those_of_blast() {
    let per_mille = [
        78.05, 19.25, 53.64, 62.95, 38.56, 73.77, 21.99, 51.42, 57.44, 90.19, 22.43, 44.87, 52.03, 42.64,
        51.29, 71.20, 58.41, 64.41, 13.30, 32.16,
    ];
    let lambdas = [0.2291, 0.2318, 0.3176, 0.3430, 0.3346, 0.3400, 0.3345, 0.2252];
    for (name, lambda) in Matrix::builtin_names().into_iter().zip(lambdas) {
        let matrix = Matrix::builtin(name).unwrap();
        let letters = || AMINO_ACIDS.iter().copied().zip(per_mille);
        let pairs = letters().flat_map(|a| letters().map(move |b| (a, b)));
        let odds = pairs
            .map(|((a, p), (b, q))| p * q * 1e-6 * f64::exp(lambda * f64::from(matrix.score(a, b).unwrap())));
        let same_table = (odds.sum::<f64>() - 1.0).abs() < 2e-4;
        let has_statistics =
            (6..20).any(|open| builtin(name).gap(Gap { open, extend: 1 }).statistics().is_ok());
        assert_eq!([same_table, has_statistics], [name != "BLOSUM80"; 2], "{name}");
    }
}

#[test]
fn the_builtin_matrices_are_the_classic_ones() {
    let score = |name, query, target| Matrix::builtin(name).unwrap().score(query, target).unwrap();
    assert_eq!(
        [score("BLOSUM62", b'X', b'A'), score("BLOSUM62", b'B', b'N'), score("BLOSUM80", b'A', b'A')],
        [0, 3, 7]
    );
    assert_eq!(
        [score("EDNAFULL", b'U', b'T'), score("EDNAFULL", b'N', b'A'), score("EDNAFULL", b'R', b'G')],
        [5, -2, 1]
    );
    let error = Matrix::builtin("BLOSUM63").unwrap_err().to_string();
    assert!(error.contains("BLOSUM63") && error.contains("PAM250, EDNAFULL"), "{error}");
}

#[test]
fn a_matrix_file_reads_as_people_save_it() {
    let clean = Matrix::parse("m", "  W  X  J\nW 1 2 3\nX 4 5 6\nJ 7 8 9\n").unwrap();
    let saved = "\u{feff}# comment\r\n\r\n\tw\tx\tj \r\nJ\t7\t8\t+9\r\n  # another\r\nw 1 2 3\r\nx 4 5 6";
    assert_eq!(Matrix::parse("m", saved).unwrap(), clean);
    assert_eq!(
        [b'X', b'J', b'U', b'A'].map(|letter| clean.score(b'W', letter)),
        [Some(2), Some(3), Some(2), None]
    );
}

#[test]
fn a_faulty_matrix_file_names_the_place() {
    let faults = [
        ("# nothing\n", "there is no line of letters"),
        ("A,C\n", "line 1, field 1: expected one ASCII letter, found \"A,C\""),
        ("#\nA C A\n", "line 2, field 3: a second column for 'A'"),
        ("A C\nA 1 0.5\n", "line 2, field 3: expected a 32-bit whole number, found \"0.5\""),
        ("A C\nA 3000000000 0\n", "line 2, field 2: expected a 32-bit whole number, found \"3000000000\""),
        ("A C\nA 1\n", "line 2, field 3: expected a letter and 2 scores, found 1"),
        ("A C\nA 1 2 3\n", "line 2, field 4: expected a letter and 2 scores, found 3"),
        ("A C\nG 1 2\n", "line 2, field 1: no column is headed 'G'"),
        ("A C\nA 1 2\n\nA 1 2\n", "line 4, field 1: a second row for 'A'"),
        ("A C\nA 1 2\n", "there is no row for 'C'"),
    ];
    for (text, fault) in faults {
        assert_eq!(Matrix::parse("m.txt", text).unwrap_err().to_string(), format!("matrix m.txt: {fault}"));
    }
}

#[test]
fn statistics_follow_the_published_parameters() {
    let statistics = Scoring::dna(2, -3).statistics().unwrap();
    assert_relative_eq!(statistics.bit_score(40), 37.3537, max_relative = 1e-5);
    assert_eq!(statistics.e_value(41, 100, 1_000_000), statistics.e_value(40, 100, 1_000_000));
}

/// Each hit is its score, the lengths of its query and its target, and the e-value that BLAST+ 2.12 gave it.
#[track_caller]
fn assert_e_values(scoring: Scoring, [letters, records]: [usize; 2], hits: &[(i32, usize, usize, f64)]) {
    let statistics = scoring.statistics().unwrap().in_database(letters, records);
    for &(score, query_len, target_len, expected) in hits {
        let e_value = statistics.e_value(score, query_len, target_len);
        assert_relative_eq!(e_value, expected, epsilon = 0.0, max_relative = 1e-3);
    }
}

/// From `blastp -comp_based_stats 0`.
#[test]
fn protein_e_values_are_those_of_blastp() {
    let database = [183_436, 400];
    let hits = [
        (30, 12, 411, 4.49273),
        (35, 25, 1694, 2.626),
        (54, 60, 73, 0.0188748),
        (139, 25, 119, 1.75885e-15),
        (314, 60, 73, 5.67425e-42),
        (768, 150, 154, 1.74779e-108),
        (279, 400, 460, 6.01738e-29),
        (1066, 1200, 1203, 4.57237e-127),
        (6081, 1200, 1262, 0.0),
    ];
    assert_e_values(builtin("BLOSUM62"), database, &hits);
    let hits = [(45, 12, 241, 0.0594231), (54, 400, 585, 0.943073), (471, 60, 73, 1.18045e-66)];
    assert_e_values(builtin("PAM30").gap(Gap { open: 9, extend: 1 }), database, &hits);
}

/// From `blastn -task blastn`.
#[test]
fn dna_e_values_are_those_of_blastn() {
    let database = [22_900, 40];
    let hits = [
        (25, 16, 100, 0.0140847),
        (44, 22, 100, 1.0479e-7),
        (22, 100, 1200, 0.829772),
        (143, 100, 600, 2.22266e-33),
        (600, 300, 1200, 3.57435e-157),
    ];
    assert_e_values(Scoring::dna(2, -3), database, &hits);
    let hits = [(12, 16, 100, 0.0098036), (11, 100, 1200, 0.541729), (269, 1000, 1200, 5.72552e-149)];
    assert_e_values(Scoring::dna(1, -2).gap(Gap { open: 2, extend: 2 }), database, &hits);
    assert_e_values(Scoring::dna(3, -4), database, &[(49, 22, 600, 0.0032804)]);
}

#[test]
fn statistics_go_by_the_scores_and_not_the_name() {
    let text = include_str!("../../data/matrices/BLOSUM62.txt");
    let statistics = |name, text| Scoring::matrix(Matrix::parse(name, text).unwrap()).statistics().ok();
    assert_eq!(statistics("mine", text), Some(builtin("BLOSUM62").statistics().unwrap()));
    assert_eq!(statistics("BLOSUM62", &text.replace("11", "12")), None);
}

#[test]
fn a_scoring_without_statistics_lists_those_with() {
    let odd_gap = builtin("BLOSUM62").gap(Gap { open: 3, extend: 3 });
    for scoring in [Scoring::dna(7, -3), Scoring::uniform(Alphabet::Text, 2, -3), odd_gap] {
        let error = scoring.statistics().unwrap_err().to_string();
        assert!(error.contains(&scoring.to_string()), "{error}");
        assert!(error.contains("BLOSUM62: 11/2") && error.contains("match 2, mismatch -3: 4/4"), "{error}");
    }
}

fn with_pieces(pieces: [(i32, i32); 2]) -> Scoring {
    let [first, second] = pieces.map(|(open, extend)| Gap { open, extend });
    Scoring::dna(2, -3).two_piece_gap(first, second)
}

#[test]
fn two_pieces_come_in_either_order_and_last_until_one_replaces_them() {
    let (short, long) = (Gap { open: 4, extend: 2 }, Gap { open: 24, extend: 1 });
    let scoring = with_pieces([(24, 1), (4, 2)]);
    assert_eq!(scoring, with_pieces([(4, 2), (24, 1)]));
    assert_eq!((scoring.gap_costs(), scoring.long_gap_costs()), (short, Some(long)));
    assert_eq!(scoring.to_string(), "match 2, mismatch -3, gap open 4,24, extend 2,1");
    assert_eq!(scoring.gap(long).long_gap_costs(), None);
}

#[test]
fn a_piece_that_is_never_the_cheaper_is_dropped() {
    let one_piece = Scoring::dna(2, -3).gap(Gap { open: 4, extend: 2 });
    // The last two have the lower opening cost, which no gap pays alone.
    for other in [(4, 2), (9, 2), (4, 3), (9, 5), (3, 3), (0, 7)] {
        assert_eq!(with_pieces([(4, 2), other]), one_piece);
        assert_eq!(with_pieces([other, (4, 2)]), one_piece);
    }
}

#[test]
fn two_pieces_have_statistics_only_if_chance_has_no_use_for_the_long_one() {
    let statistics = |long| with_pieces([(4, 2), long]).statistics().ok();
    assert_eq!(statistics((24, 1)), Some(statistics((4, 2)).unwrap()));
    assert_eq!([(8, 1), (100, 0)].map(statistics), [None; 2]);
}
