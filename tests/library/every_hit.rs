//! Under thresholds, a search gives what a plain loop does that takes the best alignment out of a target again and again.

use std::cmp::Reverse;
use std::io;

use wavetile::{
    Aligner, Backend, Error, Hit, Mode, Options, Scoring, Strand, Strands, Thresholds, reverse_complement,
};

use crate::support::align_oracle::{self, Answer};
use crate::support::random::{BASES, Random};
use crate::support::scheme::Scheme;
use crate::support::solvers::{Subject, on_every_backend, on_fast_backends, seeds, solvers, usual_solver};

on_every_backend!(
    random_cases_equal_a_plain_loop,
    a_wildcard_is_one_only_in_the_query,
    an_e_value_is_a_threshold_like_a_score,
    a_pair_meets_only_its_own_target,
    what_makes_no_sense_is_refused
);
on_fast_backends!(
    long_targets_give_the_hits_of_whole_ones,
    a_tandem_repeat_is_taken_from_the_left,
    patterns_of_every_length,
    a_threshold_narrows_the_band
);

#[derive(Clone, Copy, Debug)]
struct Limits {
    score: i32,
    identity: f64,
    coverage: f64,
    per_target: usize,
    top: usize,
}

impl Limits {
    fn thresholds(self) -> Thresholds {
        let thresholds = Thresholds::default()
            .min_score(self.score)
            .min_identity(self.identity)
            .min_coverage(self.coverage);
        if self.per_target == usize::MAX { thresholds } else { thresholds.per_target(self.per_target) }
    }
}

fn count(cigar: &str, wanted: &str) -> f64 {
    let runs = cigar.split_inclusive(['=', 'X', 'I', 'D']).map(|run| run.split_at(run.len() - 1));
    runs.filter(|(_, operation)| wanted.contains(operation))
        .map(|(length, _)| length.parse::<f64>().unwrap())
        .sum()
}

fn plain_loop(
    scheme: &Scheme,
    mode: Mode,
    query: &[u8],
    targets: &[Vec<u8>],
    limits: Limits,
) -> Vec<(usize, Answer)> {
    let rank = |(target, hit): &(usize, Answer)| (Reverse(hit.score), *target, hit.strand, hit.target.start);
    let mut all = Vec::new();
    for (index, target) in targets.iter().enumerate() {
        let mut hits = Vec::new();
        let mut left = vec![(Strands::Forward, 0..target.len()), (Strands::Reverse, 0..target.len())];
        while let Some((strand, range)) = left.pop() {
            let mut hit = align_oracle::align(scheme, mode, strand, query, &target[range.clone()]);
            if hit.score < limits.score.into() || (hit.target.is_empty() && mode != Mode::Global) {
                continue;
            }
            hit.target = range.start + hit.target.start..range.start + hit.target.end;
            if matches!(mode, Mode::Local | Mode::Infix) {
                left.extend([(strand, range.start..hit.target.start), (strand, hit.target.end..range.end)]);
            }
            let identity = count(&hit.cigar, "=") / count(&hit.cigar, "=XID").max(1.0);
            if identity >= limits.identity && hit.query.len() as f64 / query.len() as f64 >= limits.coverage {
                hits.push((index, hit));
            }
        }
        hits.sort_by_key(rank);
        all.extend(hits.into_iter().take(limits.per_target));
    }
    all.sort_by_key(rank);
    all.truncate(limits.top);
    all
}

/// Noisy copies of the queries on both strands, some side by side, in a background of so many kinds of letters.
fn with_copies(
    random: &mut Random,
    queries: &[Vec<u8>],
    kinds: usize,
    length: usize,
    spacing: usize,
) -> Vec<u8> {
    let mut target = Vec::new();
    while target.len() < length {
        let between = if random.chance(0.4) { 0 } else { random.below(spacing) };
        target.extend(random.letters(&BASES[..kinds], between));
        let (query, rate) = (&queries[random.below(queries.len())], random.pick(&[0.0, 0.05, 0.2]));
        let copy = random.apart(query, rate);
        target.extend(if random.chance(0.3) { reverse_complement(&copy) } else { copy });
    }
    target.truncate(length);
    target
}

fn every_hit(
    solver: &Subject,
    aligner: &Aligner,
    queries: &[Vec<u8>],
    chunks: &[&[Vec<u8>]],
    (thresholds, top): (Thresholds, usize),
) -> Vec<Vec<Hit>> {
    let mut search = solver.start_search(aligner, queries, top).thresholds(thresholds);
    chunks.iter().for_each(|chunk| search.feed(chunk).unwrap());
    let hits = search.hits().unwrap();
    assert!(hits.iter().flatten().all(|hit| search.target(hit.target).is_some()));
    assert!(search.scores().iter().flatten().copied().eq(hits.iter().flatten().map(Into::into)));
    hits
}

fn random_cases_equal_a_plain_loop(backend: Backend) {
    let subjects = [usual_solver(backend), Subject::new(backend, ", 1 byte", Options::default().memory(1))];
    let mut found = 0;
    for (seed, mut random) in seeds(96) {
        let mode =
            [Mode::Local, Mode::Infix, Mode::Local, Mode::Infix, Mode::Global, Mode::Overlap][seed % 6];
        let scheme = match random.below(4) {
            0 if mode == Mode::Infix => Scheme::dna(0, -1).gap(0, 1),
            1 => Scheme::dna(1, -1).gap(0, 1),
            2 => Scheme::dna(3, -2).gap(4, random.between(0, 1)),
            3 if seed % 4 == 0 => Scheme::dna(2, -3).two_piece_gap([[1, 3], [4, 1]]),
            _ => Scheme::dna(2, -3),
        };
        let kinds = random.pick(&[1, 2, 4, 4]);
        let queries = [12, 30].map(|longest| {
            let length = 2 + random.below(longest);
            random.letters(&BASES[..kinds], length)
        });
        let targets = [500, 0, 40, 150].map(|length| with_copies(&mut random, &queries, kinds, length, 60));
        let best = scheme.pair(b'A', b'A') as i32 * queries[0].len() as i32;
        let limits = Limits {
            score: random.pick(&[best, best - 2, best * 2 / 3 - 3, i32::MIN]),
            identity: random.pick(&[0.0, 0.0, 0.5, 0.9]),
            coverage: random.pick(&[0.0, 0.0, 0.75]),
            per_target: random.pick(&[usize::MAX, usize::MAX, 1, 3]),
            top: random.pick(&[usize::MAX, usize::MAX, 1, 5]),
        };
        let aligner = Aligner::new(mode, scheme.scoring.clone()).strands(Strands::Both);
        let (solver, chunks) = (&subjects[random.below(2)], Vec::from_iter(targets.chunks(1 + seed % 4)));
        let hits = every_hit(solver, &aligner, &queries, &chunks, (limits.thresholds(), limits.top));
        for (query, hits) in queries.iter().zip(&hits) {
            let ours = Vec::from_iter(hits.iter().map(|hit| (hit.target, Answer::from(&hit.alignment))));
            assert_eq!(
                ours,
                plain_loop(&scheme, mode, query, &targets, limits),
                "seed {seed}, {mode}, {limits:?}, on {solver}"
            );
            found += ours.len();
        }

        let mut streamed = vec![Vec::new(); queries.len()];
        let mut search = solver.start_search(&aligner, &queries, 0).thresholds(limits.thresholds());
        let mut receive = |query: usize, hit| {
            streamed[query].push(hit);
            Ok(())
        };
        chunks.iter().for_each(|chunk| search.feed_into(chunk, &mut receive).unwrap());
        for (mut streamed, kept) in streamed.into_iter().zip(hits) {
            streamed.sort_by_key(Hit::rank);
            streamed.truncate(limits.top);
            assert_eq!(streamed, kept, "seed {seed}");
        }
    }
    assert!(found > 1000, "{found}");
}

/// The reference cuts no target into windows or stretches.
fn long_targets_give_the_hits_of_whole_ones(backend: Backend) {
    let subjects = [usual_solver(backend), Subject::new(backend, ", 1 byte", Options::default().memory(1))];
    for (seed, mut random) in seeds(3) {
        let (mode, scoring, floor) = match seed % 3 {
            0 => (Mode::Infix, Scoring::primer(), -3),
            1 => (Mode::Local, Scoring::dna(2, -3), 26),
            _ => (Mode::Infix, Scoring::dna(2, -3), 10),
        };
        let aligner = Aligner::new(mode, scoring).strands(Strands::Both);
        let queries = [20, 23, 40].map(|length| random.letters(BASES, length));
        let mut targets = [17_000, 300].map(|length| with_copies(&mut random, &queries, 4, length, 900));
        // Copies side by side, across the first seam.
        targets[0][3900..4300].copy_from_slice(&with_copies(&mut random, &queries[..1], 4, 400, 1));
        let limits = (Thresholds::default().min_score(floor), usize::MAX);
        let expected = every_hit(&usual_solver(Backend::Reference), &aligner, &queries, &[&targets], limits);
        assert!(expected.iter().all(|hits| hits.len() > 5), "seed {seed}");
        assert_eq!(
            every_hit(&subjects[seed % 2], &aligner, &queries, &[&targets], limits),
            expected,
            "seed {seed}"
        );
    }
}

fn a_threshold_narrows_the_band(backend: Backend) {
    let (solver, mut random) = (usual_solver(backend), Random::new(4));
    let (aligner, query) = (Aligner::new(Mode::Global, Scoring::primer()), [random.letters(BASES, 4200)]);
    let targets = [random.letters(BASES, 4200), random.apart(&query[0], 0.02)];
    let near = solver.align(&aligner, &query[0], &targets[1]).unwrap();
    for (floor, expected) in [(near.score, vec![near.clone()]), (near.score + 1, vec![])] {
        let _ = solver.take_stats();
        let hits =
            every_hit(&solver, &aligner, &query, &[&targets], (Thresholds::default().min_score(floor), 9));
        assert_eq!(Vec::from_iter(hits[0].iter().map(|hit| hit.alignment.clone())), expected);
        let stats = solver.take_stats();
        assert!(stats.computed_cells < stats.cells / 10, "{stats:?}");
    }
}

fn a_tandem_repeat_is_taken_from_the_left(backend: Backend) {
    let aligner = Aligner::new(Mode::Infix, Scoring::primer());
    let limits = (Thresholds::default().max_edits(1), usize::MAX);
    let hits =
        every_hit(&usual_solver(backend), &aligner, &[b"ACACACA".to_vec()], &[&[b"AC".repeat(9000)]], limits);
    assert!(
        hits[0]
            .iter()
            .map(|hit| hit.alignment.target.clone())
            .eq((0..18_000).step_by(8).map(|start| start..start + 7))
    );
}

/// Queries of up to 64 letters have a column to a word, where there are many of them.
fn patterns_of_every_length(backend: Backend) {
    let mut random = Random::new(5);
    let queries = Vec::from_iter((0..=66).map(|length| random.letters(b"ACGTACGTNRY", length)));
    let mut targets =
        Vec::from_iter((0..20).map(|length| with_copies(&mut random, &queries, 4, 9 * length, 20)));
    targets[19][100..110].fill(b'N');
    for scoring in [
        Scoring::primer(),
        Scoring::edit(wavetile::Alphabet::Dna),
        Scoring::edit(wavetile::Alphabet::Protein),
    ] {
        let aligner = Aligner::new(Mode::Infix, scoring);
        let expected = usual_solver(Backend::Reference).score_all(&aligner, &queries, &targets).unwrap();
        for solver in solvers(backend).iter().step_by(if backend == Backend::Cpu { 1 } else { 4 }) {
            assert_eq!(solver.score_all(&aligner, &queries, &targets).unwrap(), expected, "{solver}");
        }
    }
}

fn a_wildcard_is_one_only_in_the_query(backend: Backend) {
    let aligner = Aligner::new(Mode::Infix, Scoring::primer());
    let pairs = [
        ("GANTC", "GACTC"),
        ("GACTC", "GANTC"),
        ("GANTC", "GANTC"),
        ("GAYTC", "GACTC"),
        ("GAXTC", "GARTC"),
        ("NNNN", "NNNNN"),
    ];
    let (queries, targets): (Vec<_>, Vec<_>) = pairs.into_iter().unzip();
    let found = usual_solver(backend).align_paired(&aligner, &queries, &targets).unwrap();
    let found = Vec::from_iter(found.iter().map(|hit| format!("{} {}", hit.score, hit.cigar)));
    assert_eq!(found, ["0 5=", "-1 2=1X2=", "-1 2=1X2=", "0 5=", "0 5=", "-4 4I"]);
}

fn an_e_value_is_a_threshold_like_a_score(backend: Backend) {
    let (solver, mut random) = (usual_solver(backend), Random::new(6));
    let aligner = Aligner::new(Mode::Local, Scoring::dna(2, -3)).strands(Strands::Both);
    let queries = [random.letters(BASES, 30)];
    let targets = [900, 25, 300].map(|length| with_copies(&mut random, &queries, 4, length, 90));
    let search =
        |thresholds| every_hit(&solver, &aligner, &queries, &[&targets], (thresholds, usize::MAX)).remove(0);
    let alone = aligner.scoring().statistics().unwrap();
    for statistics in [alone, alone.in_database(1 << 30, 100)] {
        let mut expected = search(Thresholds::default().min_score(12));
        let all = expected.len();
        expected.retain(|hit| statistics.e_value(hit.score, 30, targets[hit.target].len()) <= 0.01);
        assert!((3..all).contains(&expected.len()));
        assert_eq!(search(Thresholds::default().evalue(0.01, statistics)), expected);
    }
}

fn a_pair_meets_only_its_own_target(backend: Backend) {
    let (solver, aligner) =
        (usual_solver(backend), Aligner::new(Mode::Infix, Scoring::primer()).strands(Strands::Both));
    let mut search = solver
        .start_search(&aligner, &["GGAT", "CCCC"], 9)
        .thresholds(Thresholds::default().max_edits(0))
        .paired();
    search.feed(&["CCCCGGATTATCC", "GGATCCCC"]).unwrap();
    let place = |hit: &Hit| (hit.target, hit.alignment.strand, hit.alignment.target.start);
    let places =
        Vec::from_iter(search.hits().unwrap().iter().map(|hits| Vec::from_iter(hits.iter().map(place))));
    assert_eq!(
        places,
        [vec![(0, Strand::Forward, 4), (0, Strand::Reverse, 9)], vec![(1, Strand::Forward, 4)]]
    );
}

fn what_makes_no_sense_is_refused(backend: Backend) {
    let (solver, scoring, any) = (usual_solver(backend), Scoring::dna(2, -3), Thresholds::default());
    let statistics = scoring.statistics().unwrap();
    for (mode, thresholds, message) in [
        (Mode::Infix, any.evalue(1.0, statistics), "infix alignments have no e-value; only local ones do"),
        (Mode::Local, any.evalue(f64::NAN, statistics), "an e-value cannot be NaN"),
        (Mode::Local, any.min_identity(90.0), "identity and coverage run from 0 to 1, and cannot be 90"),
    ] {
        let aligner = Aligner::new(mode, scoring.clone());
        let error = solver.start_search(&aligner, &["A"], 1).thresholds(thresholds).feed(&["A"]).unwrap_err();
        assert_eq!(error.to_string(), message);
    }
    let aligner = Aligner::new(Mode::Local, scoring);
    let outcome =
        solver.start_search(&aligner, &["A"], 1).feed_into(&["A"], |_, _| Err(io::Error::other("full")));
    assert!(matches!(outcome, Err(Error::Output { .. })), "{outcome:?}");
}
