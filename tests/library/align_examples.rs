//! Alignments with known answers, most of them cases that other aligners have got wrong.

use std::ops::Range;

use wavetile::Mode::{Global, Infix, Local, Overlap};
use wavetile::{Alphabet, Backend, Error, Operation, Side, Solver, Strand, Strands};

use crate::support::align_case::Case;
use crate::support::align_oracle::Answer;
use crate::support::random::{BASES, Random};
use crate::support::scheme::Scheme;
use crate::support::solvers::{on_every_backend, solvers};

on_every_backend!(
    flanks_stay_out_of_the_cigar,
    a_free_gap_opening_takes_no_shortcut,
    two_pieces_keep_a_long_insertion_whole,
    empty_sequences,
    the_empty_overlap_beats_a_bad_one,
    a_gap_in_a_repeat_stands_leftmost,
    a_local_alignment_has_no_ends_that_sum_to_zero,
    equal_overlaps_go_to_the_smaller_target_end,
    case_and_uracil_fold,
    equal_letters_need_not_match,
    a_code_matches_the_letters_that_share_a_base,
    a_matrix_scores_the_codes_that_it_lists,
    a_narrow_score_does_not_saturate,
    the_reverse_strand_keeps_the_given_coordinates,
    a_stray_byte_is_named,
    only_dna_has_strands,
);

type Expected<'a> = (i64, Range<usize>, Range<usize>, &'a str);

const EMPTY: Expected = (0, 0..0, 0..0, "");

/// Holds the oracle to the known answer too.
#[track_caller]
fn expect(backend: Backend, case: Case, (score, query, target, cigar): Expected) {
    let expected = Answer { score, strand: Strand::Forward, query, target, cigar: cigar.to_owned() };
    assert_eq!(case.check(&solvers(backend)), expected);
}

fn flanks_stay_out_of_the_cigar(backend: Backend) {
    for mode in [Infix, Local] {
        expect(
            backend,
            Case::new(&Scheme::dna(2, -3), mode, b"TGCATG", b"CCCTGCATGAA"),
            (12, 0..6, 3..9, "6="),
        );
    }
}

fn a_free_gap_opening_takes_no_shortcut(backend: Backend) {
    let scheme = Scheme::dna(3, -2).gap(0, 1);
    let case = Case::new(&scheme, Global, b"GATTCAGGCTA", b"GATCAGGACTA");
    expect(backend, case, (28, 0..11, 0..11, "2=1I5=1D3="));
}

/// With one piece, it is cheaper to spread the inserted letters over the rest of the target.
fn two_pieces_keep_a_long_insertion_whole(backend: Backend) {
    let mut random = Random::new(1);
    let [before, left, inserted, right, after] =
        [50, 599, 998, 350, 1200].map(|length| random.letters(BASES, length));
    // The letters at its ends keep the insertion from sliding.
    let query = [&left[..], b"CA", &inserted, b"A", &right].concat();
    let target = [&before[..], &left, b"C", &right, &after].concat();

    let one_piece = Scheme::dna(2, -4).gap(4, 2);
    assert!(Case::new(&one_piece, Infix, &query, &target).oracle().cigar.matches(['I', 'D']).count() > 20);
    let two_piece = one_piece.two_piece_gap([[4, 2], [24, 1]]);
    let expected = (2 * 950 - (24 + 1000), 0..1950, 50..1000, "600=1000I350=");
    expect(backend, Case::new(&two_piece, Infix, &query, &target), expected);
}

fn empty_sequences(backend: Backend) {
    let scheme = Scheme::dna(2, -3);
    expect(backend, Case::new(&scheme, Global, b"", b"GATC"), (-13, 0..0, 0..4, "4D"));
    expect(backend, Case::new(&scheme, Global, b"", b""), EMPTY);
    for mode in [Local, Infix, Overlap] {
        expect(backend, Case::new(&scheme, mode, b"", b"GATC"), EMPTY);
    }
    for mode in [Global, Infix] {
        expect(backend, Case::new(&scheme, mode, b"GATC", b""), (-13, 0..4, 0..0, "4I"));
    }
}

fn the_empty_overlap_beats_a_bad_one(backend: Backend) {
    let scheme = Scheme::dna(2, -3);
    expect(backend, Case::new(&scheme, Overlap, b"AAAA", b"CCCCC"), EMPTY);
    expect(backend, Case::new(&scheme, Infix, b"AAAA", b"CCCCC"), (-12, 0..4, 0..4, "4X"));
}

fn a_gap_in_a_repeat_stands_leftmost(backend: Backend) {
    let scheme = Scheme::dna(2, -3);
    let (short, long) = (b"GGTCACACATTG", b"GGTCACACACATTG");
    expect(backend, Case::new(&scheme, Global, short, long), (15, 0..12, 0..14, "3=2D9="));
    expect(backend, Case::new(&scheme, Global, long, short), (15, 0..14, 0..12, "3=2I9="));
}

fn a_local_alignment_has_no_ends_that_sum_to_zero(backend: Backend) {
    expect(backend, Case::new(&Scheme::dna(1, -1), Local, b"ACGGGCA", b"ATGGGTA"), (3, 2..5, 2..5, "3="));
}

fn equal_overlaps_go_to_the_smaller_target_end(backend: Backend) {
    expect(backend, Case::new(&Scheme::dna(2, -3), Overlap, b"AAACCC", b"CCCAAA"), (6, 3..6, 0..3, "3="));
}

fn case_and_uracil_fold(backend: Backend) {
    expect(backend, Case::new(&Scheme::dna(2, -3), Global, b"gauuaca", b"GATTACA"), (14, 0..7, 0..7, "7="));
}

fn equal_letters_need_not_match(backend: Backend) {
    let (dna, protein) = (Scheme::dna(2, -3), Scheme::builtin("BLOSUM62"));
    expect(backend, Case::new(&dna, Global, b"ANXXRC", b"ANXGNC"), (0, 0..6, 0..6, "3=2X1="));
    expect(backend, Case::new(&protein, Global, b"MKUW*", b"MKCW*"), (20, 0..5, 0..5, "2=1X2="));
    expect(backend, Case::new(&protein, Global, b"UU", b"UX"), (-2, 0..2, 0..2, "1=1X"));
}

fn a_code_matches_the_letters_that_share_a_base(backend: Backend) {
    let scheme = Scheme::dna(2, -3);
    expect(backend, Case::new(&scheme, Global, b"RrGRRBBs", b"AgRKYTAW"), (1, 0..8, 0..8, "4=1X1=2X"));

    let (primer, template) = (b"GTGYCAGCMGCCGCGGTAA", b"xxTTACCGCGGCTGCTGGCACxx");
    let case = Case::new(&scheme, Infix, primer, template).strands(Strands::Both);
    let expected =
        Answer { score: 38, strand: Strand::Reverse, query: 0..19, target: 2..21, cigar: "19=".to_owned() };
    assert_eq!(case.check(&solvers(backend)), expected);
}

fn a_matrix_scores_the_codes_that_it_lists(backend: Backend) {
    let (query, target) = (b"ARRXC", b"AGCAC");
    let bases_only = Scheme::custom(Alphabet::Dna, b"ACGT", |equal| if equal { 5 } else { -4 });
    expect(backend, Case::new(&bases_only, Global, query, target), (10, 0..5, 0..5, "2=2X1="));
    expect(
        backend,
        Case::new(&Scheme::builtin("EDNAFULL"), Global, query, target),
        (5, 0..5, 0..5, "1=3X1="),
    );
}

fn a_narrow_score_does_not_saturate(backend: Backend) {
    let (query, target) = (0..3000, 0..3000);
    let expected =
        Answer { score: 33_000, strand: Strand::Forward, query, target, cigar: "3000=".to_owned() };
    let letters = [b'W'; 3000];
    Case::new(&Scheme::builtin("BLOSUM62"), Local, &letters, &letters).expect(&solvers(backend), &expected);
}

fn the_reverse_strand_keeps_the_given_coordinates(backend: Backend) {
    let (solvers, scheme) = (solvers(backend), Scheme::dna(2, -3));
    let case = Case::new(&scheme, Local, b"AATGTAATCGGGGG", b"AGATTACAG").strands(Strands::Both);
    let expected =
        Answer { score: 14, strand: Strand::Reverse, query: 2..9, target: 1..8, cigar: "7=".to_owned() };
    assert_eq!(case.check(&solvers), expected);

    let palindrome = Case::new(&scheme, Global, b"GAATTC", b"GAATTC").strands(Strands::Both);
    assert_eq!(palindrome.check(&solvers).strand, Strand::Forward);
}

fn a_stray_byte_is_named(backend: Backend) {
    let (solver, scheme) = (Solver::new(backend).unwrap(), Scheme::dna(2, -3));
    let (clean, stray) = (&b"GATTACA"[..], "GAT\u{200b}TACA".as_bytes());
    for (query, target, at_fault) in [(stray, clean, Side::Query), (clean, stray, Side::Target)] {
        let aligner = Case::new(&scheme, Local, query, target).strands(Strands::Reverse).aligner();
        for error in
            [solver.score(&aligner, query, target).err(), solver.align(&aligner, query, target).err()]
        {
            let named = matches!(error, Some(Error::Letter { side, position: 3, letter: 0xe2, .. }) if side == at_fault);
            assert!(named, "{error:?}");
        }
    }
}

fn only_dna_has_strands(backend: Backend) {
    let scheme = Scheme::builtin("BLOSUM62");
    let aligner = Case::new(&scheme, Local, b"", b"").strands(Strands::Both).aligner();
    let error = Solver::new(backend).unwrap().score(&aligner, b"ACGT", b"ACGT").unwrap_err();
    assert!(error.to_string().contains("only DNA"), "{error}");
}

#[test]
fn an_alignment_describes_itself() {
    let (solver, scheme) = (Solver::new(Backend::Auto).unwrap(), Scheme::dna(2, -3).gap(1, 1));
    let (query, target) = (b"CAAtgtgacGACCTT", b"GGTAGTCACACCTTG");
    let aligner = Case::new(&scheme, Local, query, target).strands(Strands::Reverse).aligner();
    let found = solver.align(&aligner, query, target).unwrap();
    assert_eq!(found.to_string(), "score 18, strand -, query 0..13, target 0..15, identity 12/15 (80.0%)");
    assert_eq!((found.identity(), found.cigar.count(Operation::Deletion)), (0.8, 2));
    let rows = found.lines(query, target).map(|row| String::from_utf8(row).unwrap());
    assert_eq!(rows, ["GGTCgtcaca--TTG", "|||.||||||  |||", "GGTAGTCACACCTTG"]);

    let nothing = solver.align(&aligner, b"AAA", b"CCC").unwrap();
    assert!(nothing.is_empty() && !found.is_empty());
    assert_eq!((nothing.identity(), nothing.to_string().as_str()), (0.0, "score 0, nothing aligned"));
}
