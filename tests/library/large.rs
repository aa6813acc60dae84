//! Grids of many strips and tiles. Alignments too large for the oracle are held to another back end.

use wavetile::{Backend, Mode, Options, Strand, Strands, reverse_complement};

use crate::path;
use crate::support::align_case::{Case, MODES};
use crate::support::align_oracle::Answer;
use crate::support::random::{AMINO_ACIDS, BASES, Random};
use crate::support::scheme::Scheme;
use crate::support::solvers::{Subject, on_every_backend, peer_of, scale, solvers};

on_every_backend!(
    tall_wide_and_square_alignments,
    tall_wide_and_square_paths,
    a_traceback_through_large_pieces
);

/// At scale, the tall grid has more strips than a card can keep resident.
fn shapes(backend: Backend, square: usize, square_at_scale: usize) -> [(usize, usize); 3] {
    if backend == Backend::Gpu && scale() > 1 {
        [(650_001, 301), (301, 150_001), (square_at_scale + 1, square_at_scale - 1)]
    } else {
        [(17_001, 70), (70, 17_001), (square + 1, square - 1)]
    }
}

fn tall_wide_and_square_alignments(backend: Backend) {
    let (solvers, mut random) = (solvers(backend), Random::new(1));
    let peer = peer_of(backend);
    let (dna, protein) = (Scheme::dna(2, -3), Scheme::builtin("BLOSUM62"));
    // A smaller grid would not be worth seven threads.
    let square = if backend == Backend::Cpu { 3300 } else { 1100 };
    for shape in shapes(backend, square, 20_000) {
        let jobs =
            MODES.map(|mode| (&dna, BASES, mode)).into_iter().chain([(&protein, AMINO_ACIDS, Mode::Local)]);
        for (scheme, letters, mode) in jobs {
            let [query, target] = random.related(letters, shape, 0.1);
            let case = Case::new(scheme, mode, &query, &target);
            case.expect(&solvers, &case.answer(&peer));
        }
    }
}

fn tall_wide_and_square_paths(backend: Backend) {
    let (solvers, mut random) = (solvers(backend), Random::new(2));
    // Far fewer strips of a matrix can be resident.
    let [tall, wide, square] = shapes(backend, 1100, 3000)
        .map(|(rows, columns)| random.costs((rows.min(70_001), columns.min(40_001))));
    path::check(&solvers, tall.view());
    path::check(&solvers, wide.mapv(|cost| cost as f32).view());
    path::check(&solvers, square.view());
}

/// The least budget leaves pieces large enough for a GPU to sweep again, from saved borders with gaps open
/// across them.
fn a_traceback_through_large_pieces(backend: Backend) {
    let (solver, peer) =
        ([Subject::new(backend, ", 1 byte", Options::default().memory(1))], peer_of(backend));
    let (scheme, mut random) = (Scheme::dna(2, -3).gap(20, 1), Random::new(4));
    for (mode, query_is_whole) in [(Mode::Global, false), (Mode::Local, true)] {
        let whole = random.letters(BASES, 4000);
        let cut = random.mutated(&[&whole[..1900], &whole[2200..]].concat(), BASES, 0.05);
        let (query, target) = if query_is_whole { (&whole, &cut) } else { (&cut, &whole) };
        let case = Case::new(&scheme, mode, query, target);
        case.expect(&solver, &case.answer(&peer));
    }
    path::check(&solver, random.costs((2100, 3500)).mapv(|cost| cost as f32).view());
}

/// 2.3e9 cells, whose indices pass 31 bits and whose table would take gigabytes. The edits are too far
/// apart and their letters too distinct to allow a second best alignment, so the answer is known.
fn a_phage_genome_in_bounded_memory(backend: Backend) {
    let mut random = Random::new(3);
    let [first, second, third] = [20_000, 15_000, 13_000].map(|length| random.letters(b"ACG", length));
    let target = [&first[..], &[b'T'; 500], &second, b"A", &third].concat();
    let query = reverse_complement(&[&first[..], &second, b"T", &third].concat());
    let expected = Answer {
        score: 2 * 48_000 - (5 + 2 * 500) - 3,
        strand: Strand::Reverse,
        query: 0..48_001,
        target: 0..48_501,
        cigar: "20000=500D15000=1X13000=".to_owned(),
    };
    let solver = Subject::new(backend, ", 32 MiB", Options::default().memory(32 << 20));
    let scheme = Scheme::dna(2, -3);
    assert_eq!(
        Case::new(&scheme, Mode::Local, &query, &target).strands(Strands::Reverse).answer(&solver),
        expected
    );
}

/// The emulator would take minutes, so the GPU joins in only at scale.
#[test]
fn a_phage_genome_on_the_cpu_and_at_scale_the_gpu() {
    a_phage_genome_in_bounded_memory(Backend::Cpu);
    if cfg!(feature = "cuda") && scale() > 1 {
        a_phage_genome_in_bounded_memory(Backend::Gpu);
    }
}
