//! DNA against protein, in six frames.

use wavetile::{
    Aligner, Backend, GeneticCode, Hit, Matrix, Mode, Scoring, Side, Strand, Strands, Thresholds,
    reverse_complement,
};

use crate::support::random::{AMINO_ACIDS, BASES, Random};
use crate::support::solvers::{on_every_backend, seeds, usual_solver};

on_every_backend!(
    a_gene_is_found_in_its_frame,
    each_target_gets_its_best_frame,
    faults_name_the_callers_records
);

const CODE: GeneticCode = GeneticCode::STANDARD;

fn aligner() -> Aligner {
    Aligner::new(Mode::Local, Scoring::matrix(Matrix::builtin("BLOSUM62").unwrap()))
}

/// The two sides as the queries and the targets.
fn in_order<T>(side: Side, dna: T, protein: T) -> (T, T) {
    if side == Side::Query { (dna, protein) } else { (protein, dna) }
}

fn a_gene_is_found_in_its_frame(backend: Backend) {
    let (solver, aligner) = (usual_solver(backend), aligner());
    let (gene, protein) = (b"ATGTGGCATTGCCCGTATTTTAAAGAAGAT", b"MWHCPYFKED");
    for (side, before, after) in [(Side::Query, 7, 5), (Side::Target, 7, 5), (Side::Target, 50_001, 3)] {
        let dna =
            [&vec![b'C'; before][..], gene, b"CCCC", &reverse_complement(gene), &vec![b'G'; after]].concat();
        let (query, target) = in_order(side, &dna[..], &protein[..]);
        let queries = [query];
        let mut search = solver
            .start_search(&aligner, &queries, 5)
            .translating(side, CODE)
            .thresholds(Thresholds::default().min_score(60));
        search.feed(&[target]).unwrap();
        let summary = |Hit { score, frame, alignment: found, .. }: &Hit| {
            (
                *score,
                frame.unwrap(),
                found.strand,
                in_order(side, found.query.clone(), found.target.clone()),
                found.cigar.to_string(),
            )
        };
        let expected = [
            (69, 1 + (before % 3) as i8, Strand::Forward, (before..before + 30, 0..10), "10=".into()),
            (69, -1 - (after % 3) as i8, Strand::Reverse, (before + 34..before + 64, 0..10), "10=".into()),
        ];
        assert_eq!(Vec::from_iter(search.hits().unwrap()[0].iter().map(summary)), expected, "{side}");
    }
}

fn each_target_gets_its_best_frame(backend: Backend) {
    let (solver, aligner) = (usual_solver(backend), aligner());
    for (seed, mut random) in seeds(4) {
        let mut records =
            |letters| [40, 0, 2, 95, 61].map(|length| Random::letters(&mut random, letters, length));
        let (side, dna, proteins) =
            ([Side::Query, Side::Target][seed % 2], records(BASES), records(AMINO_ACIDS));
        let (queries, targets) = in_order(side, &dna, &proteins);
        let mut search = solver.start_search(&aligner, queries, 3).translating(side, CODE);
        targets.chunks(2).for_each(|chunk| search.feed(chunk).unwrap());
        for ((query, hits), runner_up) in queries.iter().zip(search.hits().unwrap()).zip(search.runners_up())
        {
            let best_frame = |(index, target)| {
                let (dna, protein): (&Vec<u8>, _) = in_order(side, query, target);
                let in_frame = |frame: i8| {
                    let strand = if frame > 0 { dna.clone() } else { reverse_complement(dna) };
                    let letters =
                        CODE.translate(strand.get(frame.unsigned_abs() as usize - 1..).unwrap_or_default());
                    let (query, target) = in_order(side, &letters, protein);
                    (
                        -usual_solver(Backend::Reference).score(&aligner, query, target).unwrap().score,
                        index,
                        frame,
                    )
                };
                [1, 2, 3, -1, -2, -3].map(in_frame).into_iter().min_by_key(|found| found.0).unwrap()
            };
            let mut expected = Vec::from_iter(targets.iter().enumerate().map(best_frame));
            expected.sort_unstable();
            assert_eq!(
                Vec::from_iter(hits.iter().map(|hit| (-hit.score, hit.target, hit.frame.unwrap()))),
                expected[..3],
                "seed {seed}"
            );
            assert_eq!(runner_up.unwrap().0, -expected[3].0, "seed {seed}");
        }
    }
}

fn faults_name_the_callers_records(backend: Backend) {
    let (solver, aligner) = (usual_solver(backend), aligner());
    let mut search = solver.start_search(&aligner, &["MW"], 1).translating(Side::Target, CODE);
    search.feed(&["ATGTGG"]).unwrap();
    let error = search.feed(&["ATG", "ATGE"]).unwrap_err();
    assert_eq!(error.to_string(), "targets[2]: target letter 4 is 'E', which the scoring's alphabet lacks");
    for aligner in [Aligner::new(Mode::Local, Scoring::dna(2, -3)), aligner.clone().strands(Strands::Both)] {
        let error = solver
            .start_search(&aligner, &["ATG"], 1)
            .translating(Side::Query, CODE)
            .feed(&["M"])
            .unwrap_err();
        assert!(error.to_string().contains("needs a scoring for protein"), "{error}");
    }
    assert!(GeneticCode::numbered(7).unwrap_err().to_string().contains("1, 2, 3, 4, 5, 6, 9,"));
}
