//! The seeded inputs of each workload, and the call that solves them.

use std::hash::{DefaultHasher, Hash, Hasher};

use ndarray::{Array1, Array2, Array3, ArrayView1, ArrayView2, Zip, s};
use rayon::prelude::*;
use wavetile::{
    Aligner, AllPairs, CheapestPath, Cost, Dtw, Eikonal, Formula, Frechet, Gap, Integral, Matrix, Mode, Real,
    Reconstruct, Result, Scoring, Solver, Sor, Strands, Thresholds,
};

use super::random::{AMINO_ACIDS, BASES, Random};

/// Solves a prepared job, or only its first `items` where it is a batch, and returns a digest of each item's answer.
pub type Job = Box<dyn Fn(&Solver, usize) -> Result<Vec<u64>>>;

fn digest(answer: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    answer.hash(&mut hasher);
    hasher.finish()
}

fn bits(value: impl Real) -> u64 {
    value.into().to_bits()
}

/// A digest that does not depend on how a table was cut into slabs.
fn fold_rows<T: Copy + Sync>(
    state: &mut u64,
    rows: ArrayView2<'_, T>,
    bits: fn(T) -> u64,
) -> std::io::Result<()> {
    let of_row =
        |row: ArrayView1<'_, T>| row.fold(0u64, |sum, &cell| sum.rotate_left(7).wrapping_add(bits(cell)));
    *state = Zip::from(rows.rows()).par_map_collect(of_row).fold(*state, |state, &row| digest((state, row)));
    Ok(())
}

/// A job whose answer is the table of `problem`.
macro_rules! table_job {
    ($problem:expr, $bits:expr) => {
        Box::new(move |solver, _| {
            let mut state = 0;
            solver.solve_in_bands(&$problem, |rows| fold_rows(&mut state, rows, $bits))?;
            Ok(vec![state])
        })
    };
}

fn aligner(mode: Mode, letters: &[u8]) -> Aligner {
    let blosum62 = || Scoring::matrix(Matrix::builtin("BLOSUM62").expect("a built-in matrix"));
    Aligner::new(mode, if letters == BASES { Scoring::dna(2, -3) } else { blosum62() })
}

/// A generator of its own for each of many items, so that threads can make them.
fn generator(item: usize) -> Random {
    Random::new(digest(item))
}

pub fn score(mode: Mode, letters: &[u8], length: usize) -> Job {
    score_every_cell(aligner(mode, letters), letters, length)
}

pub fn two_piece(length: usize) -> Job {
    let scoring = Scoring::dna(2, -3).two_piece_gap(Gap { open: 4, extend: 2 }, Gap { open: 24, extend: 1 });
    score_every_cell(Aligner::new(Mode::Global, scoring), BASES, length)
}

fn score_every_cell(aligner: Aligner, letters: &[u8], length: usize) -> Job {
    let (aligner, [query, target]) =
        (aligner.every_cell(), Random::new(1).related(letters, (length, length), 0.05));
    Box::new(move |solver, _| Ok(vec![solver.score(&aligner, &query, &target)?.score as u64]))
}

fn digest_alignment(alignment: &wavetile::Alignment) -> u64 {
    digest((alignment.score, &alignment.query, &alignment.target, alignment.cigar.to_string()))
}

pub fn cigar(length: usize) -> Job {
    let (aligner, [query, target]) =
        (aligner(Mode::Local, BASES).every_cell(), Random::new(1).related(BASES, (length, length), 0.05));
    Box::new(move |solver, _| Ok(vec![digest_alignment(&solver.align(&aligner, &query, &target)?)]))
}

/// So many pairs of DNA, `rate` apart, with their CIGARs.
pub fn similar(mode: Mode, rate: f64, count: usize, length: usize) -> Job {
    let pair = |index| {
        let mut random = generator(index);
        let original = random.letters(BASES, length);
        (random.apart(&original, rate), original)
    };
    let (queries, targets): (Vec<_>, Vec<_>) = (0..count).into_par_iter().map(pair).unzip();
    let aligner = aligner(mode, BASES);
    Box::new(move |solver, items| {
        let count = items.min(count);
        Ok(solver
            .align_paired(&aligner, &queries[..count], &targets[..count])?
            .iter()
            .map(digest_alignment)
            .collect())
    })
}

fn reads_of(genome: &[u8], random: &mut Random, (count, length): (usize, usize), rate: f64) -> Vec<Vec<u8>> {
    let read = |_| {
        let start = random.below(genome.len().saturating_sub(length) + 1);
        random.apart(&genome[start..genome.len().min(start + length)], rate)
    };
    (0..count).map(read).collect()
}

/// The best hit of each of so many reads, which are `rate` apart from their places in one genome.
pub fn reads(count: usize, length: usize, rate: f64, bases: usize) -> Job {
    let mut random = Random::new(1);
    let genome = random.letters(BASES, bases);
    let (reads, aligner) =
        (reads_of(&genome, &mut random, (count, length), rate), aligner(Mode::Local, BASES));
    Box::new(move |solver, items| {
        let hits = solver.search(&aligner, &reads[..items.min(count)], &[&genome], 1)?;
        Ok(hits.iter().map(|hits| digest_alignment(&hits[0].alignment)).collect())
    })
}

/// Each guide is cut from the genome, and then changed a little.
pub fn guides(bases: usize) -> Job {
    const LENGTH: usize = 23;
    let mut random = Random::new(1);
    let genome = random.letters(BASES, bases);
    let guides = reads_of(&genome, &mut random, (1000, LENGTH), 0.05);
    let aligner = Aligner::new(Mode::Infix, Scoring::primer()).strands(Strands::Both);
    Box::new(move |solver, items| {
        let search = solver.start_search(&aligner, &guides[..items.min(guides.len())], usize::MAX);
        let mut search = search.thresholds(Thresholds::default().max_edits(3));
        search.feed(&[&genome[..]])?;
        Ok(search.hits()?.iter().map(digest).collect())
    })
}

/// The proteins' lengths are log-normal, with a mean of 349.
pub fn search(queries: usize, proteins: usize) -> Job {
    const SIGMA: f64 = 0.7;
    let protein = |index| {
        let mut random = generator(index);
        let normal =
            (-2.0 * (1.0 - random.unit()).ln()).sqrt() * (std::f64::consts::TAU * random.unit()).cos();
        random.letters(AMINO_ACIDS, (349.0 * (SIGMA * normal - SIGMA * SIGMA / 2.0).exp()).round() as usize)
    };
    let database: Vec<_> = (0..proteins).into_par_iter().map(protein).collect();
    let mut random = Random::new(1);
    let queries: Vec<_> =
        (0..queries).map(|index| random.letters(AMINO_ACIDS, [1000, 375][index % 2])).collect();
    let aligner = aligner(Mode::Local, AMINO_ACIDS);
    Box::new(move |solver, items| {
        let ranked = solver.search_scores(&aligner, &queries[..items.min(queries.len())], &database, 10)?;
        Ok(ranked
            .iter()
            .map(|hits| digest(Vec::from_iter(hits.iter().map(|hit| (hit.target, hit.score)))))
            .collect())
    })
}

pub fn pairs(with_cigars: bool, count: usize) -> Job {
    let pair = |index| generator(index).related(BASES, (150, 150), 0.05).into();
    let (queries, targets): (Vec<_>, Vec<_>) = (0..count).into_par_iter().map(pair).unzip();
    let aligner = aligner(Mode::Local, BASES);
    Box::new(move |solver, items| {
        // An item is a thousand pairs, so that even one is a fair sample.
        const ITEM: usize = 1000;
        let count = items.saturating_mul(ITEM).min(count);
        let (queries, targets) = (&queries[..count], &targets[..count]);
        let answers: Vec<u64> = if with_cigars {
            solver.align_paired(&aligner, queries, targets)?.par_iter().map(digest_alignment).collect()
        } else {
            solver.score_paired(&aligner, queries, targets)?.iter().map(|found| found.score as u64).collect()
        };
        Ok(answers.chunks(ITEM).map(digest).collect())
    })
}

/// Numbers from 0 up to 1.
fn noise<T: Real>(seed: usize, shape: (usize, usize)) -> Array2<T> {
    let mut array = Array2::zeros(shape);
    Zip::indexed(array.rows_mut()).par_for_each(|index, mut row| {
        let mut random = Random::new(digest((seed, index)));
        row.map_inplace(|cell| *cell = T::from(random.unit()).expect("a float holds it"));
    });
    array
}

fn two_series<T: Real>(length: usize) -> [Array1<T>; 2] {
    [1, 2].map(|seed| noise(seed, (1, length)).row(0).to_owned())
}

pub fn dtw<T: Real>(length: usize, radius: Option<usize>) -> Job {
    let [x, y] = two_series::<T>(length);
    Box::new(move |solver, _| {
        let problem = Dtw::new(x.view(), y.view()).window(radius.unwrap_or(length));
        Ok(vec![bits(solver.solve(&problem)?.value)])
    })
}

pub fn dtw_channels(channels: usize, length: usize) -> Job {
    let [x, y] = [1, 2].map(|seed| noise::<f32>(seed, (length, channels)));
    Box::new(move |solver, _| Ok(vec![bits(solver.solve(&Dtw::new(x.view(), y.view()))?.value)]))
}

/// The `top` best stretches for a query of 256 samples.
pub fn matches(top: usize, length: usize) -> Job {
    let ([query, _], [_, recording]) = (two_series::<f32>(256), two_series::<f32>(length));
    Box::new(move |solver, _| {
        let route = solver.solve(&Dtw::new(query.view(), recording.view()).subsequence().top(top))?;
        Ok(route.matches.iter().map(|found| digest((found.start, found.end, bits(found.value)))).collect())
    })
}

/// It asks for the whole matrix, so that no pair is abandoned.
pub fn all_pairs<T: Real>(count: usize, radius: Option<usize>) -> Job {
    let [x, y] = [1, 2].map(|seed| noise::<T>(seed, (count, 512)));
    Box::new(move |solver, items| {
        let pairs = AllPairs::dtw(x.slice(s![..items.min(count), ..]), y.view(), Cost::Squared);
        let pairs = radius.into_iter().fold(pairs, AllPairs::window).with_table();
        let table = solver.solve(&pairs)?.table.expect("it was asked for");
        Ok(table.outer_iter().map(|row| digest(row.mapv(bits))).collect())
    })
}

/// Series of 150 steps and 6 channels in 8 classes. Each is its class's waves at an uneven pace, with noise.
fn gestures(seed: usize, count: usize) -> Array3<f32> {
    use std::f64::consts::{PI, TAU};
    let (mut set, mut random) = (Array3::zeros((count, 150, 6)), generator(seed));
    for mut series in set.outer_iter_mut() {
        let (mut class, lag) = (Random::new(random.below(8) as u64), 0.3 * (random.unit() - 0.5));
        for mut channel in series.columns_mut() {
            let (turns, phase, steps) = (1.0 + 3.0 * class.unit(), class.unit(), channel.len() as f64);
            for (step, sample) in channel.iter_mut().enumerate() {
                let time = step as f64 / steps + lag * (PI * step as f64 / steps).sin();
                *sample = ((TAU * (turns * time + phase)).sin() + random.unit() - 0.5) as f32;
            }
        }
    }
    set
}

pub fn nearest(count: usize) -> Job {
    let [x, y] = [1, 2].map(|seed| gestures(seed, count));
    Box::new(move |solver, items| {
        let found =
            solver.solve(&AllPairs::dtw(x.slice(s![..items.min(count), .., ..]), y.view(), Cost::Squared))?;
        Ok(found.nearest.iter().map(|nearest| digest((nearest.row, bits(nearest.value)))).collect())
    })
}

pub fn dtw_rule(length: usize) -> Job {
    let [x, y] = two_series::<f32>(length);
    Box::new(move |solver, _| {
        let rule = Formula::new("(x - y)^2 + min(n, w, nw)").border("if(i == j, 0, inf)");
        Ok(vec![bits(solver.solve(&rule.rows("x", x.view()).columns("y", y.view()))?.value)])
    })
}

pub fn frechet(length: usize) -> Job {
    let [x, y] = [1, 2].map(|seed| noise::<f32>(seed, (length, 2)));
    Box::new(move |solver, _| Ok(vec![bits(solver.solve(&Frechet::new(x.view(), y.view()))?.value)]))
}

pub fn path(side: usize) -> Job {
    let cost = noise::<f32>(1, (side, side));
    table_job!(CheapestPath::new(cost.view()), bits)
}

pub fn path_value(side: usize) -> Job {
    let cost = noise::<f32>(1, (side, side));
    Box::new(move |solver, _| Ok(vec![bits(solver.solve(&CheapestPath::new(cost.view()))?.value)]))
}

pub fn integral(side: usize) -> Job {
    let image = noise::<f32>(1, (side, side)).mapv(|shade| (shade * 255.0) as u8);
    table_job!(Integral::new(image.view()), |sum: i64| sum as u64)
}

pub fn sor(side: usize) -> Job {
    let [start, rhs] = [1, 2].map(|seed| noise::<f32>(seed, (side, side)));
    table_job!(Sor::new(start.view()).rhs(rhs.view()).omega(1.5).sweeps(100), bits)
}

pub fn sor_volume(side: usize) -> Job {
    let cube = |seed| {
        noise::<f32>(seed, (side * side, side)).into_shape_with_order([side; 3]).expect("as many cells")
    };
    let [start, rhs] = [1, 2].map(cube);
    table_job!(Sor::new(start.view()).rhs(rhs.view()).omega(1.5).sweeps(100), bits)
}

/// Speeds that rise from plane to plane, by 20% more or less in two waves along each axis.
pub fn eikonal_volume(side: usize) -> Job {
    let wave = Array1::from_shape_fn(side, |at| (at as f32 / side as f32 * 12.0).sin());
    let speed = Array3::from_shape_fn([side; 3], |(k, i, j)| {
        (2.0 + 2.0 * k as f32 / side as f32) * (1.0 + 0.2 * wave[k] * wave[i] * wave[j])
    });
    table_job!(Eikonal::new(speed.view(), [(0, side / 2, side / 2)]), bits)
}

/// Eight hills across the grid, on a slope down its rows.
fn landscape(side: usize) -> Array2<f64> {
    let wave = Array1::from_shape_fn(side, |at| (at as f64 / side as f64 * 50.0).sin());
    Array2::from_shape_fn((side, side), |(i, j)| 2.0 + 2.0 * i as f64 / side as f64 + wave[i] * wave[j])
}

pub fn eikonal(side: usize) -> Job {
    let speed = landscape(side);
    table_job!(Eikonal::new(speed.view(), [(0, side / 2)]), bits)
}

pub fn fill(side: usize) -> Job {
    let elevations = landscape(side).mapv(|height| height as f32);
    table_job!(Reconstruct::fill(elevations.view()), bits)
}
