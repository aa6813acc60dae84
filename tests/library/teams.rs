//! Several ranks or cards give the answers of one.

use wavetile::{Aligner, Backend, Error, Mode, Options, Scoring, Solver, Stats};

use crate::support::long_jobs::JOBS;
use crate::support::random::{BASES, Random};
use crate::support::ranks::on_ranks;
use crate::support::solvers::{on_fast_backends, scale, seeds, usual_solver};

on_fast_backends!(ranks_agree_with_the_reference, a_band_is_shared_too);

fn ranks_of(backend: Backend, count: usize) -> Vec<Options> {
    Vec::from_iter((0..count).map(|rank| Options::default().backend(backend).threads(1 + rank % 2)))
}

/// The emulator is slow.
fn rounds(backend: Backend) -> usize {
    if backend == Backend::Gpu && scale() == 1 { 1 } else { 8 }
}

fn ranks_agree_with_the_reference(backend: Backend) {
    let (reference, mut shared) = (usual_solver(Backend::Reference), 0);
    for (seed, mut random) in seeds(rounds(backend) * JOBS.len()) {
        let (name, job) = JOBS[seed % JOBS.len()];
        let (job, mut ranks) = (job(&mut random), ranks_of(backend, random.pick(&[1, 2, 2, 3, 5])));
        // One rank's small budget binds them all, and a rank may have another back end.
        ranks[0] = ranks[0].clone().memory(random.pick(&[1 << 30, 100_000]));
        ranks[1..]
            .iter_mut()
            .take(random.below(2))
            .for_each(|rank| *rank = rank.clone().backend(Backend::Cpu));
        let (expected, cells) = (job(&reference).unwrap(), reference.take_stats().cells);
        let outcomes = on_ranks(ranks, |_, solver| Ok((job(solver)?, solver.take_stats())));
        for (rank, outcome) in outcomes.into_iter().enumerate() {
            let (answer, stats) =
                outcome.unwrap_or_else(|error| panic!("{name}, seed {seed}, rank {rank}: {error}"));
            assert!(answer == expected, "{name}, seed {seed}, rank {rank}");
            assert_eq!(stats.cells, cells, "{name}, seed {seed}");
            shared += usize::from(rank == 0 && stats.shares.iter().filter(|&&share| share > 0).count() > 1);
        }
    }
    assert!(2 * shared > rounds(backend) * JOBS.len() * scale(), "only {shared} jobs were shared");
}

fn assert_is_even(Stats { shares, cells, computed_cells, .. }: &Stats) {
    assert!(*computed_cells < cells / 4 && shares.len() > 1, "{computed_cells} of {cells}");
    assert_eq!(shares.iter().sum::<u64>(), *computed_cells);
    assert!(shares.iter().all(|&share| share > computed_cells / 3 / shares.len() as u64), "{shares:?}");
}

fn a_band_is_shared_too(backend: Backend) {
    let [query, target] = Random::new(1).related(BASES, (12_000, 12_000), 0.02);
    let aligner = Aligner::new(Mode::Global, Scoring::dna(2, -3));
    let expected = usual_solver(Backend::Cpu).align(&aligner, &query, &target).unwrap();
    let align = |solver: &Solver| {
        assert_eq!(solver.align(&aligner, &query, &target)?, expected);
        Ok(solver.take_stats())
    };
    assert_is_even(on_ranks(ranks_of(backend, 3), |_, solver| align(solver))[0].as_ref().unwrap());
    if backend == Backend::Gpu {
        let cards = Solver::with_options(Options::default().backend(backend).devices([0; 3])).unwrap();
        assert_is_even(&align(&cards).unwrap());
    }
}

#[test]
fn a_rank_with_other_inputs_says_so() {
    let (aligner, target) =
        (Aligner::new(Mode::Local, Scoring::dna(2, -3)), Random::new(0).letters(BASES, 1500));
    let outcomes = on_ranks(ranks_of(Backend::Cpu, 2), |rank, solver| {
        solver.score(&aligner, &Random::new(1 + rank as u64).letters(BASES, 1500), &target)
    });
    assert!(matches!(outcomes[0], Err(Error::Ranks { .. })), "{outcomes:?}");
    assert!(outcomes[1].as_ref().unwrap_err().to_string().contains("not those of rank 0"));
}

#[test]
fn a_bad_letter_in_a_share_is_named_by_its_place_in_the_whole() {
    let (aligner, mut random) = (Aligner::new(Mode::Local, Scoring::dna(2, -3)), Random::new(0));
    let [queries, mut targets] =
        [3, 40].map(|count| Vec::from_iter((0..count).map(|_| random.letters(BASES, 200))));
    targets[37][5] = b'!';
    for is_search in [false, true] {
        let call = |solver: &Solver| match is_search {
            true => solver.search(&aligner, &queries, &targets, 1).map(drop),
            false => solver.score_all(&aligner, &queries, &targets).map(drop),
        };
        let expected = call(&usual_solver(Backend::Cpu)).unwrap_err().to_string();
        let outcomes = on_ranks(ranks_of(Backend::Cpu, 2), |_, solver| call(solver));
        assert_eq!(outcomes[1].as_ref().unwrap_err().to_string(), expected);
    }
}

#[test]
fn a_list_of_devices_is_not_empty_or_endless() {
    for count in [0, 65] {
        let refusal = Solver::with_options(Options::default().devices(vec![0; count])).unwrap_err();
        assert_eq!(refusal.to_string(), "the number of devices must be from 1 to 64");
    }
}

#[cfg(feature = "cuda")]
mod gpu {
    use ndarray::{Array2, arr2};
    use wavetile::Eikonal;

    use super::*;

    fn cards(count: usize) -> Options {
        Options::default().backend(Backend::Gpu).devices(vec![0; count])
    }

    #[test]
    fn cards_agree_with_the_reference() {
        let teams =
            [cards(2), cards(3).threads(1).memory(1 << 20)].map(|team| Solver::with_options(team).unwrap());
        for (seed, mut random) in seeds(2 * rounds(Backend::Gpu) * JOBS.len()) {
            let ((name, job), team) = (JOBS[seed % JOBS.len()], &teams[seed % 2]);
            let job = job(&mut random);
            assert!(
                job(team).unwrap() == job(&usual_solver(Backend::Reference)).unwrap(),
                "{name}, seed {seed}"
            );
        }
        assert!(
            teams.iter().all(|team| team.take_stats().shares.iter().filter(|&&share| share > 0).count() > 1)
        );
    }

    #[test]
    fn sources_are_dealt_out_and_their_tables_stay_in_order() {
        let speed = Random::new(0).costs((40, 50)) + 1.0;
        let (sources, receivers) =
            (Array2::from_shape_fn((7, 2), |(k, _)| 5.0 * k as f64), arr2(&[[3.5, 44.0]]));
        let problem = Eikonal::from_positions(speed.view(), sources.view()).receivers(receivers.view());
        let problem = problem.with_rays().with_table().each();
        let reference = usual_solver(Backend::Reference);
        let expected = (reference.solve(&problem).unwrap(), reference.take_stats().cells);
        for options in [cards(2), cards(3).memory(250_000)] {
            let team = Solver::with_options(options).unwrap();
            assert_eq!((team.solve(&problem).unwrap(), team.take_stats().cells), expected);
        }
    }
}
