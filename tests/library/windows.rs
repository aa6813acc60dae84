//! Targets that are long enough to be cut into windows give the reference's answers, which cuts none.

use wavetile::{
    Aligner, Alphabet, Backend, Error, Gap, Mode, Options, Scoring, Side, Strand, Strands, reverse_complement,
};

use crate::support::random::{BASES, Random};
use crate::support::solvers::{Subject, on_fast_backends, seeds, usual_solver};

on_fast_backends!(
    hits_across_every_seam,
    ties_between_windows,
    mixed_lengths_in_every_call,
    errors_count_from_the_record
);

/// The first seam is just before this place, if the query is short.
const WINDOW: usize = 4096;
const LONG: usize = 4 * WINDOW + 500;

/// With one byte, each window is a part of its own.
fn subjects(backend: Backend) -> [Subject; 2] {
    [usual_solver(backend), Subject::new(backend, ", 1 byte", Options::default().memory(1))]
}

/// The widest alignment that can win: two halves, and a deletion that costs nearly all that one of them earns.
fn hits_across_every_seam(backend: Backend) {
    let (solver, mut random) = (usual_solver(backend), Random::new(1));
    let query = random.letters(b"GT", 24);
    for (mode, deleted) in [(Mode::Local, 58), (Mode::Infix, 70)] {
        let aligner = Aligner::new(mode, Scoring::dna(5, -20).gap(Gap { open: 1, extend: 1 }));
        let hit = [&query[..12], &vec![b'C'; deleted], &query[12..]].concat();
        let starts = (WINDOW - 180..WINDOW + 10).step_by(13).chain([0, LONG - hit.len()]);
        let planted = |start| [&vec![b'A'; start][..], &hit, &vec![b'A'; LONG - start - hit.len()]].concat();
        let found =
            solver.align_all(&aligner, &[&query], &Vec::from_iter(starts.clone().map(planted))).unwrap();
        for (found, start) in found.iter().zip(starts) {
            assert_eq!(
                (&found.target, found.cigar.to_string()),
                (&(start..start + hit.len()), format!("12={deleted}D12="))
            );
        }
        let stats = solver.take_stats();
        assert!((stats.cells + 1..stats.cells / 7 * 8).contains(&stats.computed_cells), "{stats:?}");
    }
}

/// The forward strand wins wherever it lies, and then the first end.
fn ties_between_windows(backend: Backend) {
    let mut random = Random::new(2);
    let (query, mut target) = (random.letters(BASES, 40), random.letters(BASES, LONG));
    for (start, letters) in
        [(100, reverse_complement(&query)), (9000, query.clone()), (13_000, query.clone())]
    {
        target[start..start + 40].copy_from_slice(&letters);
    }
    let aligner = Aligner::new(Mode::Local, Scoring::dna(2, -3)).strands(Strands::Both);
    for solver in subjects(backend) {
        let hits = solver.search(&aligner, &[&query], &[&target[..5000], &target, &target], 2).unwrap();
        let places = Vec::from_iter(
            hits[0].iter().map(|hit| (hit.target, hit.alignment.strand, hit.alignment.target.start)),
        );
        assert_eq!(places, [(0, Strand::Reverse, 100), (1, Strand::Forward, 9000)], "{solver}");
    }
}

fn mixed_lengths_in_every_call(backend: Backend) {
    let (solvers, reference) = (subjects(backend), usual_solver(Backend::Reference));
    for (seed, mut random) in seeds(4) {
        let scoring = match seed % 4 {
            0 | 1 => Scoring::dna(2, -3),
            2 => Scoring::dna(1, -1).gap(Gap { open: 0, extend: 2 }),
            _ => Scoring::edit(Alphabet::Dna),
        };
        let aligner = Aligner::new([Mode::Local, Mode::Infix][seed % 2], scoring).strands(Strands::Both);
        let targets =
            [LONG + 6000, 0, LONG, 900].map(|length| random.letters(&BASES[..2 + seed % 3], length));
        let queries = [30, 0, 280, 9].map(|length| {
            let start = random.below(LONG - length);
            let read = random.apart(&targets[0][start..start + length], 0.1);
            if random.chance(0.5) { reverse_complement(&read) } else { read }
        });
        let all = reference.align_all(&aligner, &queries, &targets).unwrap();
        let hits = reference.search(&aligner, &queries, &targets, 2).unwrap();
        let solver = &solvers[seed / 2 % 2];
        assert_eq!(solver.align_all(&aligner, &queries, &targets).unwrap(), all, "seed {seed}");
        assert!(
            solver.align_paired(&aligner, &queries, &targets).unwrap().iter().eq(all.iter().step_by(5)),
            "seed {seed}"
        );
        assert_eq!(solver.align(&aligner, &queries[0], &targets[0]).unwrap(), all[0], "seed {seed}");
        let mut search = solver.start_search(&aligner, &queries, 2);
        targets.chunks(3).for_each(|chunk| search.feed(chunk).unwrap());
        assert_eq!(search.hits().unwrap(), hits, "seed {seed}");
    }
}

fn errors_count_from_the_record(backend: Backend) {
    let mut target = vec![b'A'; LONG];
    target[12_345] = b'!';
    let aligner = Aligner::new(Mode::Local, Scoring::dna(2, -3));
    let error = usual_solver(backend).score_all(&aligner, &["ACGT"], &[&target[..7], &target]).unwrap_err();
    let Error::Record { query: None, target: Some(1), fault, .. } = &error else { panic!("{error}") };
    assert!(matches!(**fault, Error::Letter { side: Side::Target, position: 12_345, .. }), "{error}");
}
