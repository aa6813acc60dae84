//! The tall strips and short spans that a solver picks by itself only for grids too large to check.

use wavetile::{Backend, Options};

use crate::support::align_case::{Case, MODES};
use crate::support::random::BASES;
use crate::support::scheme::Scheme;
use crate::support::solvers::{Subject, on_every_backend, peer_of, seeds};

on_every_backend!(a_tall_strip_fills_its_lanes);

fn with_strips_of(backend: Backend, rows: usize, options: Options) -> Subject {
    let options = options.strip_rows(rows);
    Subject::new(backend, &format!(", {options:?}"), options)
}

/// Scorings under which one strip's scores span from half of 15 bits to more than all of them. A perfect
/// diagonal makes them rise fastest, and mismatches make them fall fastest.
fn a_tall_strip_fills_its_lanes(backend: Backend) {
    let peer = peer_of(backend);
    for (seed, mut random) in seeds(48) {
        let rows = [256, 512, 1024, 256, 512, 2048][seed % 6];
        let (solver, length) = (with_strips_of(backend, rows, Options::default()), rows + 300);
        let slope = (32_768.0 * (0.5 + 0.7 * random.unit()) / length as f64) as i32;
        let extend = random.between(1, slope / 4);
        let scheme = Scheme::dna(slope - 2 * extend, -2 * extend - 1).gap(random.between(0, 5), extend);
        // The long piece is barely the cheaper, so that scores still fall as fast.
        let scheme =
            if seed % 48 < 24 { scheme } else { scheme.two_piece_gap([[0, extend], [40, extend - 1]]) };
        let [query, target] = if random.chance(0.75) {
            random.related(BASES, (length, length), 0.0)
        } else {
            [vec![b'A'; length], vec![b'C'; length]]
        };
        let case = Case::new(&scheme, MODES[seed / 6 % 4], &query, &target);
        case.expect(&[solver], &case.answer(&peer));
    }
}

#[cfg(feature = "cuda")]
mod gpu {
    use wavetile::{Aligner, Mode, Packing, Schedule};

    use super::*;
    use crate::support::path_oracle::Limit;
    use crate::support::random::{AMINO_ACIDS, Random};
    use crate::{path, series};

    /// Whole strips at a time, then spans of a tile or two under each schedule.
    fn solvers(rows: usize) -> [Subject; 4] {
        let in_spans = |schedule| Options::default().schedule(schedule).span_columns(128);
        let whole = Options::default().span_columns(1 << 20);
        let in_halves = in_spans(Schedule::Launches).packing(Packing::Halves);
        [whole, in_spans(Schedule::Chain), in_spans(Schedule::GridSync), in_halves]
            .map(|options| with_strips_of(Backend::Gpu, rows, options))
    }

    /// Beside the end of a second strip, and within a third.
    fn shape(random: &mut Random, rows: usize) -> (usize, usize) {
        let within = 2 * rows + random.below(rows);
        (random.pick(&[2 * rows - 1, 2 * rows, 2 * rows + 1, within, within]), 250 + random.below(150))
    }

    #[test]
    fn every_shape_of_alignment_kernel() {
        // With either number of pieces, the last two outgrow 16-bit lanes, and bytes.
        let schemes = [
            (Scheme::dna(2, -3), BASES),
            (Scheme::builtin("BLOSUM62"), AMINO_ACIDS),
            (Scheme::dna(60, -90).gap(5, 50), BASES),
            (Scheme::dna(200, -300).gap(500, 200), BASES),
            (Scheme::dna(2, -4).two_piece_gap([[2, 2], [8, 1]]), BASES),
            (Scheme::dna(60, -90).two_piece_gap([[5, 50], [200, 10]]), BASES),
            (Scheme::dna(200, -300).two_piece_gap([[300, 200], [900, 50]]), BASES),
        ];
        for rows in [256, 512, 1024, 2048] {
            let solvers = solvers(rows);
            for (seed, mut random) in seeds(2 * schemes.len()) {
                let ((scheme, letters), shape) =
                    (&schemes[seed / 2 % schemes.len()], shape(&mut random, rows));
                let [query, target] = random.related(letters, shape, 0.2);
                // The local floor has kernels of its own, so every other case is local.
                let mode = if seed % 2 == 0 {
                    Mode::Local
                } else {
                    random.pick(&[Mode::Global, Mode::Infix, Mode::Overlap])
                };
                Case::new(scheme, mode, &query, &target).check(&solvers);
            }
        }
    }

    /// The largest pair saves no row, and so could have any strips.
    #[test]
    fn a_list_has_strips_that_suit_its_tallest_pair() {
        let (mut random, aligner) = (Random::new(1), Aligner::new(Mode::Global, Scheme::dna(2, -3).scoring));
        let [queries, targets] =
            [[200, 2500], [6000, 100]].map(|side| side.map(|length| random.letters(BASES, length)));
        let [found, expected] =
            [with_strips_of(Backend::Gpu, 2048, Options::default()), peer_of(Backend::Gpu)]
                .map(|solver| solver.align_paired(&aligner, &queries, &targets).unwrap());
        assert_eq!(found, expected);
    }

    /// As a tall strip does 16 bits. Scores run far past 2048, so each place's base moves many times.
    #[test]
    fn a_place_fills_its_halves() {
        let peer = peer_of(Backend::Gpu);
        for (seed, mut random) in seeds(36) {
            let (rows, length) = ([256, 1024, 2048][seed % 3], 700);
            let solver = with_strips_of(Backend::Gpu, rows, Options::default().packing(Packing::Halves));
            let slope = (1500.0 * (0.5 + 0.7 * random.unit()) / (rows / 64 + 39) as f64) as i32;
            let extend = random.between(1, slope / 3);
            let scheme = Scheme::dna(slope - 2 * extend, -extend).gap(random.between(0, 5), extend);
            let [query, target] = match random.chance(0.75) {
                true => random.related(BASES, (length, length), [0.0, 0.1][seed % 2]),
                false => [vec![b'A'; length], vec![b'C'; length]],
            };
            let case = Case::new(&scheme, MODES[seed / 3 % 4], &query, &target);
            case.expect(&[solver], &case.answer(&peer));
        }
    }

    /// These heights divide no spacing of saved borders, so only a score reaches them.
    #[test]
    fn every_shape_for_the_default_gap() {
        let (scheme, peer) = (Scheme::dna(2, -3), peer_of(Backend::Gpu));
        let shapes = [(1920, Mode::Local), (2560, Mode::Local), (3072, Mode::Local), (3072, Mode::Overlap)];
        for ((rows, mode), (_, mut random)) in shapes.into_iter().zip(seeds(4)) {
            let (height, width) = shape(&mut random, rows);
            let mut query = random.letters(BASES, height);
            // The best alignment crosses from the first strip into the second.
            let [planted, target] = random.related(BASES, (width, width), 0.1);
            query[rows - width / 2..][..width].copy_from_slice(&planted);
            let aligner = Aligner::new(mode, scheme.scoring.clone());
            let expected = peer.score(&aligner, &query, &target).unwrap().score;
            assert!(expected as usize > width);
            for solver in solvers(rows) {
                assert_eq!(solver.score(&aligner, &query, &target).unwrap().score, expected, "{rows} rows");
            }
        }
    }

    #[test]
    fn every_shape_of_dtw_kernel() {
        for rows in [128, 256, 512, 1024] {
            let solvers = solvers(rows);
            for (seed, mut random) in seeds(6) {
                let (shape, distance) = (shape(&mut random, rows), series::DISTANCES[seed % 3]);
                let limit = series::any_limit(&mut random);
                series::check_random(&solvers, &mut random, shape, 1 + seed / 3 % 2, distance, limit);
            }
            // Strips that start and end away from the grid's sides.
            let (shape, limit) = ((2 * rows + 70, 2 * rows), Limit::Window(20));
            series::check_random(&solvers, &mut Random::new(1), shape, 1, series::DISTANCES[0], limit);
        }
    }

    #[test]
    fn every_shape_of_path_kernel() {
        for rows in [64, 128, 256] {
            let solvers = solvers(rows);
            for (kind, mut random) in seeds(3) {
                let shape = shape(&mut random, rows);
                path::check_both_precisions(&solvers, &mut random, shape, kind);
            }
            path::check_within(
                &solvers,
                Random::new(1).costs((2 * rows + 70, 2 * rows)).view(),
                Limit::Window(20),
            );
        }
    }
}

#[cfg(feature = "cuda")]
#[test]
fn a_tall_grid_gets_several_blocks_on_each_sm_of_the_gpu_and_never_more_than_fit() {
    let multiprocessors = wavetile::gpus().unwrap()[0].multiprocessors;
    let [query, target] = seeds(1).next().unwrap().1.related(BASES, (256 * 40 * multiprocessors, 200), 0.1);
    let scheme = Scheme::dna(2, -3);
    let case = Case::new(&scheme, MODES[0], &query, &target);
    for asked in [2 * multiprocessors, usize::MAX] {
        let solver = [with_strips_of(Backend::Gpu, 256, Options::default().blocks(asked))];
        case.expect(&solver, &case.answer(&peer_of(Backend::Gpu)));
        let stats = solver[0].take_stats();
        let gpu = stats.gpu.unwrap();
        assert!(gpu.blocks > multiprocessors && gpu.blocks == asked.min(gpu.resident_blocks), "{gpu:?}");
        assert_eq!(stats.notes.is_empty(), asked <= gpu.resident_blocks, "{:?}", stats.notes);
    }
}
