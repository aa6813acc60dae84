//! Where reads come from: their roles and their mapping qualities.

use wavetile::{
    Aligner, Alphabet, Backend, Gap, Mode, Options, Role, Scoring, Strand, Strands, reverse_complement,
};

use crate::support::random::{BASES, Random};
use crate::support::solvers::{Subject, on_every_backend, usual_solver};

on_every_backend!(each_kind_of_read, no_scoring_maps_a_random_read, a_read_of_many_places);

type Summary = (Role, u8, usize, Strand, usize);

fn places(
    solver: &Subject,
    aligner: &Aligner,
    reads: &[Vec<u8>],
    targets: &[Vec<u8>],
    top: usize,
) -> Vec<Vec<Summary>> {
    let mut search = solver.start_search(aligner, reads, top).with_places();
    targets.chunks(1).for_each(|chunk| search.feed(chunk).unwrap());
    let summary = |place: &wavetile::Place| {
        let found = &place.hit.alignment;
        (place.role, place.quality, place.hit.target, found.strand, found.target.start)
    };
    search.places().unwrap().iter().map(|places| places.iter().map(summary).collect()).collect()
}

fn each_kind_of_read(backend: Backend) {
    use Role::{Primary, Secondary, Supplementary};
    use Strand::{Forward, Reverse};

    let mut random = Random::new(1);
    let [mut long, mut short] = [17_000, 2000].map(|length| random.letters(BASES, length));
    // An exact copy across a seam of the same target, one on the other strand of another, and one with a change.
    long.copy_within(500..600, 4050);
    short[300..400].copy_from_slice(&reverse_complement(&long[7000..7100]));
    long.copy_within(9000..9100, 12_000);
    long[12_050] = if long[12_050] == b'A' { b'C' } else { b'A' };
    // Unknown letters keep each part of the split read from running on by chance.
    let split = [&long[14_000..14_070], b"NNNNNNNNNNNN", &reverse_complement(&short[1000..1050])].concat();
    let reads = [2000, 500, 7000, 9000].map(|start| long[start..start + 100].to_vec());
    let reads = [&reads[..], &[split, random.letters(BASES, 100), Vec::new()]].concat();

    let aligner = Aligner::new(Mode::Local, Scoring::dna(2, -3)).strands(Strands::Both);
    let expected = [
        vec![(Primary, 60, 0, Forward, 2000)],
        vec![(Primary, 0, 0, Forward, 500), (Secondary, 0, 0, Forward, 4050)],
        vec![(Primary, 0, 0, Forward, 7000), (Secondary, 0, 1, Reverse, 300)],
        // One more error, at a rate of 1 in 102.
        vec![(Primary, 21, 0, Forward, 9000), (Secondary, 0, 0, Forward, 12_000)],
        vec![(Primary, 60, 0, Forward, 14_000), (Supplementary, 60, 1, Reverse, 1000)],
        vec![],
        vec![],
    ];
    let targets = [long, short];
    assert_eq!(places(&usual_solver(backend), &aligner, &reads, &targets, 10), expected);
    let without_secondaries =
        expected.map(|places| Vec::from_iter(places.into_iter().filter(|place| place.0 != Secondary)));
    let frugal = Subject::new(backend, ", 1 byte", Options::default().memory(1));
    assert_eq!(places(&frugal, &aligner, &reads, &targets, 1), without_secondaries);
}

/// Under cheap gaps, a random read gets a long alignment with a high score.
fn no_scoring_maps_a_random_read(backend: Backend) {
    let mut random = Random::new(2);
    let target = [random.letters(BASES, 1500), vec![b'N'; 100]].concat();
    let mut reads = Vec::from_iter((0..10).map(|_| random.letters(BASES, 80)));
    reads.extend([vec![b'N'; 80], random.apart(&target[700..780], 0.05)]);
    for (mode, scoring) in [
        (Mode::Local, Scoring::dna(5, -1).gap(Gap { open: 0, extend: 1 })),
        (Mode::Infix, Scoring::edit(Alphabet::Dna)),
        (Mode::Overlap, Scoring::dna(2, -3)),
    ] {
        let found = places(
            &usual_solver(backend),
            &Aligner::new(mode, scoring),
            &reads,
            std::slice::from_ref(&target),
            10,
        );
        assert_eq!(
            Vec::from_iter(found.iter().map(Vec::len)),
            [0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1],
            "{mode}"
        );
    }
}

fn a_read_of_many_places(backend: Backend) {
    let read = Random::new(3).letters(BASES, 40);
    let aligner = Aligner::new(Mode::Local, Scoring::dna(2, -3));
    for top in [3, 45] {
        let found =
            places(&usual_solver(backend), &aligner, std::slice::from_ref(&read), &[read.repeat(50)], top)
                .remove(0);
        assert!(
            found.iter().map(|place| (place.1, place.4)).eq((0..top).map(|copy| (0, 40 * copy))),
            "{found:?}"
        );
    }
}
