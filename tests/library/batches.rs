//! Many pairs in one call give what the same pairs give one by one.

use std::cmp::Reverse;
use std::ops::ControlFlow;
use std::sync::{Arc, Mutex};

use wavetile::{
    Aligner, Alignment, Alphabet, Backend, Error, Gap, Matrix, Mode, Options, Packing, Progress, Score,
    Scoring, Side, Solver, Strands, VectorLevel, reverse_complement,
};

use crate::support::align_case::MODES;
use crate::support::random::{AMINO_ACIDS, BASES, Random};
use crate::support::solvers::{Subject, on_every_backend, peer_of, seeds, usual_solver};

on_every_backend!(
    mixed_lengths_in_every_mode_and_scoring,
    many_targets_fill_the_lanes,
    many_pairs_fill_the_lanes,
    heights_beside_each_edge,
    two_pieces_in_full_lanes,
    a_long_record_among_short_ones,
    scores_beside_the_limits_of_narrow_lanes,
    ties_keep_the_order_of_the_database,
    nothing_to_pair,
    errors_name_the_record,
    progress_counts_each_cell_once,
);

type Records = Vec<Vec<u8>>;

/// Each way in which a back end can run a batch.
fn subjects(backend: Backend) -> Vec<Subject> {
    let mut all =
        vec![usual_solver(backend), Subject::new(backend, ", 1 byte", Options::default().memory(1))];
    if backend == Backend::Cpu {
        let at = |level| {
            Subject::new(backend, &format!(", {level}"), Options::default().vector_level(level).threads(3))
        };
        all.extend(VectorLevel::available().into_iter().skip(1).map(at));
    } else if backend == Backend::Gpu {
        all.push(Subject::new(backend, ", halves", Options::default().packing(Packing::Halves)));
    }
    all
}

fn blosum62() -> Scoring {
    Scoring::matrix(Matrix::builtin("BLOSUM62").unwrap())
}

/// Scorings with their letters: those that bytes hold, those that only 16 bits hold, and those that need 32.
fn scorings() -> Vec<(Scoring, &'static [u8])> {
    let gap = |open, extend| Gap { open, extend };
    let lopsided = Matrix::parse("lopsided", "0 1 2\n0 3 -9 1\n1 -1 4 0\n2 -128 2 127").unwrap();
    vec![
        (Scoring::dna(2, -3), b"ACGTACGTacguNXRYSWKMBDHV"),
        (blosum62(), b"ACDEFGHIKLMNPQRSTVWYBZXUJO*"),
        (Scoring::dna(0, -1).gap(gap(0, 1)), BASES),
        (Scoring::dna(3, 1).gap(gap(0, 0)), b"ACGTN"),
        (Scoring::dna(1, 0).gap(gap(200, 0)), b"ACGTN"),
        (Scoring::uniform(Alphabet::Text, 5, -4), b"aAbz\0\x7f\x80\xff"),
        (Scoring::matrix(lopsided), b"012"),
        (Scoring::dna(400, -500).gap(gap(700, 300)), b"ACGTN"),
        (Scoring::dna(100_000, -70_000).gap(gap(90_000, 40_000)), BASES),
        (Scoring::dna(2, -4).two_piece_gap(gap(1, 2), gap(5, 1)), b"ACGTN"),
        (blosum62().two_piece_gap(gap(5, 4), gap(12, 0)), AMINO_ACIDS),
        (Scoring::dna(9, -9).two_piece_gap(gap(10, 30), gap(130, 1)), BASES),
        (Scoring::dna(900, -700).two_piece_gap(gap(300, 9000), gap(40_000, 20)), BASES),
    ]
}

/// Records of these lengths, most of them related to one ancestor and so to each other.
fn family(random: &mut Random, letters: &[u8], lengths: impl IntoIterator<Item = usize>) -> Records {
    let lengths: Vec<usize> = lengths.into_iter().collect();
    let ancestor = random.letters(letters, lengths.iter().max().map_or(0, |longest| longest + 8));
    let relative = |length| {
        let (start, rate) = (random.below(8), random.pick(&[0.0, 0.1, 0.3, 1.0]));
        let mut record = random.mutated(&ancestor[start..start + length], letters, rate);
        record.resize_with(length, || random.pick(letters));
        record
    };
    lengths.into_iter().map(relative).collect()
}

/// A family with so many queries and targets, of up to `longest` letters. One of each is empty.
fn two_sides(random: &mut Random, letters: &[u8], counts: [usize; 2], longest: usize) -> [Records; 2] {
    let is_empty = |index| index == 1 || index == counts[0] + counts[1] - 1;
    let length = |index| if is_empty(index) { 0 } else { 1 + random.below(longest) };
    let lengths: Vec<_> = (0..counts[0] + counts[1]).map(length).collect();
    let mut queries = family(random, letters, lengths);
    if Scoring::dna(1, -1).first_invalid(letters).is_none() {
        queries[2] = reverse_complement(&queries[2]);
    }
    let targets = queries.split_off(counts[0]);
    [queries, targets]
}

fn aligner(random: &mut Random, mode: Mode, scoring: &Scoring) -> Aligner {
    let strands = match scoring.alphabet() {
        Alphabet::Dna => random.pick(&[Strands::Forward, Strands::Reverse, Strands::Both, Strands::Both]),
        _ => Strands::Forward,
    };
    Aligner::new(mode, scoring.clone()).strands(strands)
}

/// A back end's batches, beside another back end's single pairs.
struct Trial {
    subjects: Vec<Subject>,
    peer: Subject,
}

impl Trial {
    fn new(backend: Backend) -> Self {
        Self { subjects: subjects(backend), peer: peer_of(backend) }
    }

    fn singly<'a>(
        &self,
        aligner: &Aligner,
        pairs: impl Iterator<Item = (&'a Vec<u8>, &'a Vec<u8>)>,
    ) -> Vec<Alignment> {
        pairs.map(|(query, target)| self.peer.align(aligner, query, target).unwrap()).collect()
    }

    fn check_paired(&self, aligner: &Aligner, queries: &Records, targets: &Records) {
        let expected = self.singly(aligner, queries.iter().zip(targets));
        for solver in &self.subjects {
            let (scores, alignments) = (
                solver.score_paired(aligner, queries, targets),
                solver.align_paired(aligner, queries, targets),
            );
            assert_same(&scores.unwrap(), &alignments.unwrap(), &expected, &format!("{solver}, {aligner:?}"));
        }
    }

    fn check_all(&self, aligner: &Aligner, queries: &Records, targets: &Records, top: usize) {
        let pairs = queries.iter().flat_map(|query| targets.iter().map(move |target| (query, target)));
        let expected = self.singly(aligner, pairs);
        let rank = |row: &[Alignment]| {
            let mut ranked: Vec<_> = row.iter().cloned().enumerate().collect();
            ranked.sort_by_key(|(_, alignment)| Reverse(alignment.score));
            ranked.into_iter().take(top).collect::<Vec<_>>()
        };
        let rankings: Vec<_> = expected.chunks(targets.len()).map(rank).collect();

        for solver in &self.subjects {
            let context = format!("{solver}, {aligner:?}");
            let (scores, alignments) =
                (solver.score_all(aligner, queries, targets), solver.align_all(aligner, queries, targets));
            assert_same(&scores.unwrap(), &alignments.unwrap(), &expected, &context);

            let hits = solver.search(aligner, queries, targets, top).unwrap();
            let found = |hits: &Vec<wavetile::Hit>| {
                hits.iter().map(|hit| (hit.target, hit.alignment.clone())).collect()
            };
            assert_eq!(hits.iter().map(found).collect::<Vec<Vec<_>>>(), rankings, "{context}");
            let mut search = solver.start_search(aligner, queries, top);
            targets.chunks(targets.len().div_ceil(3)).for_each(|chunk| search.feed(chunk).unwrap());
            assert_eq!(search.hits().unwrap(), hits, "streamed, on {context}");
            for (index, target) in targets.iter().enumerate() {
                let is_hit = hits.iter().flatten().any(|hit| hit.target == index);
                assert_eq!(search.target(index), is_hit.then_some(target), "{context}");
            }
        }
    }
}

fn assert_same(scores: &[Score], alignments: &[Alignment], expected: &[Alignment], context: &str) {
    assert_eq!((scores.len(), alignments.len()), (expected.len(), expected.len()), "{context}");
    for (pair, ((score, alignment), expected)) in scores.iter().zip(alignments).zip(expected).enumerate() {
        assert_eq!(
            (score.score, score.strand),
            (expected.score, expected.strand),
            "pair {pair} on {context}"
        );
        assert_eq!(alignment, expected, "pair {pair} on {context}");
    }
}

fn mixed_lengths_in_every_mode_and_scoring(backend: Backend) {
    let trial = Trial::new(backend);
    for (_, mut random) in seeds(1) {
        for ((scoring, letters), mode) in
            scorings().iter().flat_map(|scoring| MODES.map(|mode| (scoring, mode)))
        {
            let aligner = aligner(&mut random, mode, scoring);
            let [queries, targets] = two_sides(&mut random, letters, [3, 12], 40);
            trial.check_all(&aligner, &queries, &targets, random.pick(&[1, 3, 100]));
            let [queries, targets] = two_sides(&mut random, letters, [20, 20], 60);
            trial.check_all(&aligner, &queries, &targets[..1].to_vec(), 1);
            trial.check_paired(&aligner, &queries, &targets);
        }
    }
}

fn many_targets_fill_the_lanes(backend: Backend) {
    let trial = Trial::new(backend);
    for (seed, mut random) in seeds(4) {
        let (scoring, letters) = &scorings()[seed / 2 % 2];
        let mode = if seed % 2 == 0 {
            Mode::Local
        } else {
            random.pick(&[Mode::Global, Mode::Infix, Mode::Overlap])
        };
        let [queries, targets] = two_sides(&mut random, letters, [3, 300], 30);
        let aligner = aligner(&mut random, mode, scoring);
        trial.check_all(&aligner, &queries, &targets, 5);
        trial.check_all(&aligner, &targets, &queries, 2);
    }
}

fn many_pairs_fill_the_lanes(backend: Backend) {
    let trial = Trial::new(backend);
    for (seed, mut random) in seeds(4) {
        let [queries, targets] = two_sides(&mut random, b"ACGTACGTN", [200, 200], 50);
        trial.check_paired(&aligner(&mut random, MODES[seed % 4], &Scoring::dna(2, -3)), &queries, &targets);
    }
}

fn heights_beside_each_edge(backend: Backend) {
    let trial = Trial::new(backend);
    let heights = [64, 128, 160, 192, 256, 512].map(|edge| [edge - 1, edge, edge + 1]).concat();
    for (seed, mut random) in seeds(4) {
        let (scoring, letters) = &scorings()[(seed + seed / 4) % 2];
        let widths: Vec<_> = heights.iter().map(|_| 20 + random.below(20)).collect();
        let mut queries = family(&mut random, letters, [&heights[..], &widths].concat());
        let targets = queries.split_off(heights.len());
        let aligner = Aligner::new(MODES[seed % 4], scoring.clone());
        trial.check_paired(&aligner, &queries, &targets);
        trial.check_paired(&aligner, &targets, &queries);
        trial.check_all(&aligner, &queries, &targets[..2].to_vec(), 1);
    }
}

/// Each target has lost a stretch, and the queries' heights take one strip or two of each kernel.
fn two_pieces_in_full_lanes(backend: Backend) {
    let trial = Trial::new(backend);
    let scoring = Scoring::dna(2, -4).two_piece_gap(Gap { open: 4, extend: 2 }, Gap { open: 24, extend: 1 });
    for (seed, mut random) in seeds(4) {
        let mut queries = family(&mut random, BASES, [&[60, 150, 190, 250, 310][..], &[170; 35]].concat());
        let mut targets = queries.split_off(5);
        for target in &mut targets {
            let at = 30 + random.below(30);
            target.drain(at..at + random.below(80));
        }
        let aligner = aligner(&mut random, MODES[seed % 4], &scoring);
        trial.check_all(&aligner, &queries, &targets, 3);
        trial.check_paired(&aligner, &targets, &queries.iter().cycle().take(35).cloned().collect());
    }
}

fn a_long_record_among_short_ones(backend: Backend) {
    let trial = Trial::new(backend);
    for (seed, mut random) in seeds(4) {
        let mut short = family(&mut random, BASES, [9, 14, 0, 3, 12, 33_000, 7, 10]);
        let mixed = short.split_off(2);
        let aligner = Aligner::new(MODES[seed % 4], Scoring::dna(2, -3));
        if seed < 2 {
            trial.check_all(&aligner, &short[..1].to_vec(), &mixed, 2);
        } else {
            trial.check_all(&aligner, &mixed, &short[..1].to_vec(), 2);
        }
    }
}

/// Threads cut so many into parts, each its own stretch.
#[test]
fn a_million_pairs_keep_their_order_on_the_cpu() {
    let records = Vec::from_iter((0..1_100_000).map(|index| &b"AAAAAAA"[..1 + index % 7]));
    let aligner = Aligner::new(Mode::Local, Scoring::dna(1, -1));
    let scores = usual_solver(Backend::Cpu).score_paired(&aligner, &records, &records).unwrap();
    assert!(scores.iter().map(|pair| pair.score as usize).eq(records.iter().map(|record| record.len())));
}

fn scores_beside_the_limits_of_narrow_lanes(backend: Backend) {
    let trial = Trial::new(backend);
    let runs = |letter, around: usize| {
        (around - 4..around + 4).map(|length| vec![letter; length]).collect::<Records>()
    };
    // Runs of one letter score a known amount, which here passes 127, 255, 2047, 32767 and 65535.
    for (matched, around) in [
        (1, 127),
        (5, 25),
        (18, 7),
        (5, 51),
        (17, 15),
        (19, 101),
        (63, 33),
        (127, 258),
        (1024, 32),
        (1285, 51),
    ] {
        let scoring = Scoring::dna(matched, -3);
        let (query, targets) = (vec![vec![b'A'; around + 3]], runs(b'A', around));
        for mode in [Mode::Local, Mode::Overlap] {
            let aligner = Aligner::new(mode, scoring.clone());
            let expected: Vec<_> = targets.iter().map(|target| matched * target.len() as i32).collect();
            for solver in &trial.subjects {
                for scores in [
                    solver.score_all(&aligner, &query, &targets),
                    solver.score_paired(&aligner, &targets, &targets),
                ] {
                    let scores: Vec<_> = scores.unwrap().iter().map(|pair| pair.score).collect();
                    assert_eq!(scores, expected, "{solver}, {aligner:?}");
                }
            }
        }
    }
    // Here it passes 32767 with a traceback, and then -32768.
    for (mode, letter) in
        [(Mode::Local, b'A'), (Mode::Global, b'A'), (Mode::Global, b'C'), (Mode::Infix, b'C')]
    {
        let aligner = Aligner::new(mode, Scoring::dna(1024, -1024).gap(Gap { open: 0, extend: 1024 }));
        (0..8).for_each(|length| {
            trial.check_paired(
                &aligner,
                &vec![runs(b'A', 32).remove(length); 4],
                &runs(letter, 28)[..4].to_vec(),
            );
        });
        trial.check_paired(&aligner, &runs(b'A', 32), &runs(letter, 32));
    }
}

fn ties_keep_the_order_of_the_database(backend: Backend) {
    let aligner = Aligner::new(Mode::Local, blosum62());
    let mut database = vec!["MKV"; 700];
    (database[5], database[300], database[699]) = ("", "MKVW", "AMKVW");
    for solver in subjects(backend) {
        let hits = solver.search_scores(&aligner, &["MKVW", ""], &database, 8).unwrap();
        let ranked = |query: usize| hits[query].iter().map(|hit| (hit.target, hit.score)).collect::<Vec<_>>();
        assert_eq!(
            ranked(0),
            [(300, 25), (699, 25), (0, 14), (1, 14), (2, 14), (3, 14), (4, 14), (6, 14)],
            "{solver}"
        );
        assert_eq!(ranked(1), (0..8).map(|target| (target, 0)).collect::<Vec<_>>(), "{solver}");
    }
}

fn nothing_to_pair(backend: Backend) {
    let (solver, aligner) = (usual_solver(backend), Aligner::new(Mode::Global, Scoring::dna(2, -3)));
    let (none, some): ([&str; 0], _) = ([], ["A", "C"]);
    assert_eq!(solver.align_all(&aligner, &none, &some).unwrap(), []);
    assert_eq!(solver.score_all(&aligner, &some, &none).unwrap(), []);
    assert_eq!(solver.align_paired(&aligner, &none, &none).unwrap(), []);
    assert_eq!(solver.search(&aligner, &some, &none, 3).unwrap(), [[], []]);
    assert_eq!(solver.search(&aligner, &some, &some, 0).unwrap(), [[], []]);
    assert_eq!(solver.search(&aligner, &some, &some, usize::MAX).unwrap()[1].len(), 2);
}

fn errors_name_the_record(backend: Backend) {
    let aligner = Aligner::new(Mode::Local, Scoring::dna(2, -3));
    let mut records = vec!["ACGT"; 900];
    (records[600], records[899]) = ("AC-T", "?");
    for solver in subjects(backend) {
        let Err(Error::Record { query: None, target: Some(600), fault, .. }) =
            solver.score_all(&aligner, &["A"], &records)
        else {
            panic!("{solver} does not name target 600")
        };
        assert!(matches!(*fault, Error::Letter { side: Side::Target, position: 2, .. }), "{fault}");
    }

    let solver = usual_solver(backend);
    let message = |error: Error| error.to_string();
    let mut search = solver.start_search(&aligner, &["AC"], 1);
    search.feed(&["A", "C"]).unwrap();
    assert!(
        message(search.feed(&["AC", "!"]).unwrap_err()).starts_with("targets[3]: target letter 1 is '!'")
    );
    assert_eq!(search.scores()[0][0].target, 0);
    assert!(
        message(solver.align_paired(&aligner, &["A", "E"], &["A", "A"]).unwrap_err())
            .starts_with("queries[1]: ")
    );
    assert!(
        message(solver.score_paired(&aligner, &["A"], &["A", "A"]).unwrap_err()).ends_with("not 1 and 2")
    );

    // The longest query and the longest target overflow only if they meet.
    let (huge, queries, targets) =
        (Aligner::new(Mode::Local, Scoring::dna(1 << 29, -3)), ["A", "AAAA"], ["AAAA", "A"]);
    assert_eq!(solver.score_paired(&huge, &queries, &targets).unwrap()[1].score, 1 << 29);
    assert!(
        message(solver.score_all(&huge, &queries, &targets).unwrap_err())
            .starts_with("queries[1] against targets[0]: ")
    );
}

fn progress_counts_each_cell_once(backend: Backend) {
    let reports = Arc::new(Mutex::new(Vec::new()));
    let recorded = Arc::clone(&reports);
    let options = Options::default().backend(backend).threads(1).progress(move |progress: Progress| {
        recorded.lock().unwrap().push((progress.done, progress.total));
        if progress.total == 8 { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    });
    let (solver, aligner) = (Solver::with_options(options).unwrap(), Aligner::new(Mode::Local, blosum62()));
    let records = family(&mut Random::new(1), AMINO_ACIDS, [70; 10]);
    solver.search(&aligner, &records, &records, 3).unwrap();
    assert_eq!(solver.take_stats().cells, 490_000);
    let reports = std::mem::take(&mut *reports.lock().unwrap());
    assert!(reports.is_sorted() && reports.last() == Some(&(490_000, 490_000)), "{reports:?}");
    assert!(matches!(solver.score_all(&aligner, &["MK"], &["MK", "KV"]), Err(Error::Cancelled)));
}
