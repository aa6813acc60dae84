//! Random jobs that are large enough to be shared out, each with its answer as text.

use ndarray::Array2;
use wavetile::{
    Aligner, AllPairs, Cost, Dtw, Formula, Frechet, Gap, GeneticCode, Matrix, Mode, Result, Scoring, Side,
    Solver, Steps, Strands, Thresholds, reverse_complement,
};

use super::align_case::MODES;
use super::random::{AMINO_ACIDS, BASES, Random};

pub type Job = Box<dyn Fn(&Solver) -> Result<String> + Sync>;
type Maker = fn(&mut Random) -> Job;

pub const JOBS: [(&str, Maker); 9] = [
    ("an unrelated pair", |random| pair(random, 1.0)),
    ("a pair in a band", |random| pair(random, 0.02)),
    ("a pair in a wide band", |random| pair(random, 0.1)),
    ("a batch", batch),
    ("a search", search),
    ("a translated search", translated_search),
    ("a warping", warping),
    ("subsequences", subsequences),
    ("all pairs", all_pairs),
];

fn job<T: std::fmt::Debug>(solve: impl Fn(&Solver) -> Result<T> + Sync + 'static) -> Job {
    Box::new(move |solver| Ok(format!("{:?}", solve(solver)?)))
}

fn any_aligner(random: &mut Random) -> Aligner {
    let gap = |open, extend| Gap { open, extend };
    let scoring = match random.below(4) {
        0 => Scoring::dna(2, -4).two_piece_gap(gap(4, 2), gap(24, 1)),
        1 => Scoring::dna(300, -400).gap(gap(900, 150)),
        _ => Scoring::dna(2, -3),
    };
    Aligner::new(random.pick(&MODES), scoring).strands(random.pick(&[Strands::Forward, Strands::Both]))
}

fn pair(random: &mut Random, rate: f64) -> Job {
    let (aligner, rows) = (any_aligner(random), 2900 + random.below(1200));
    let columns = random.pick(&[rows, rows + 300, rows - 77, if rate < 1.0 { rows + 1 } else { 500 }]);
    let [query, target] = random.related(BASES, (rows, columns), rate);
    let is_turned = aligner.tried_strands() == Strands::Both && random.chance(0.5);
    let query = if is_turned { reverse_complement(&query) } else { query };
    match random.chance(0.7) {
        true => job(move |solver| solver.align(&aligner, &query, &target)),
        false => job(move |solver| solver.score(&aligner, &query, &target)),
    }
}

/// Reads, some of them empty, and the targets that they come from. One of those is far longer than the rest.
fn reads_and_targets(random: &mut Random) -> [Vec<Vec<u8>>; 2] {
    let mut lengths = Vec::from_iter((0..24).map(|_| 200 + random.below(300)));
    lengths[random.below(24)] = random.pick(&[400, 20_000]);
    let targets = Vec::from_iter(lengths.into_iter().map(|length| random.letters(BASES, length)));
    let read = |target: &Vec<u8>| {
        let letters = &target[random.below(100)..][..random.pick(&[0, 40, 60, 60, 99])];
        let read = random.mutated(letters, BASES, 0.05);
        if random.chance(0.5) { reverse_complement(&read) } else { read }
    };
    [targets.iter().map(read).collect(), targets]
}

fn batch(random: &mut Random) -> Job {
    let (aligner, [mut queries, mut targets]) = (any_aligner(random), reads_and_targets(random));
    let kind = random.below(4);
    if kind >= 2 {
        [queries[7], targets[7]] = random.related(BASES, (4200, 4300), 0.03);
    }
    match kind {
        0 => job(move |solver| solver.score_all(&aligner, &queries, &targets)),
        1 => job(move |solver| solver.align_all(&aligner, &queries[..6], &targets)),
        2 => job(move |solver| solver.score_paired(&aligner, &queries, &targets)),
        _ => job(move |solver| solver.align_paired(&aligner, &queries, &targets)),
    }
}

fn search(random: &mut Random) -> Job {
    let aligner = Aligner::new(Mode::Local, Scoring::dna(2, -3)).strands(Strands::Both);
    let ([reads, targets], kind) = (reads_and_targets(random), random.below(3));
    job(move |solver| {
        let search = solver.start_search(&aligner, &reads, 3).with_places();
        let mut search =
            if kind > 0 { search.thresholds(Thresholds::default().min_score(24)) } else { search };
        let mut passed = Vec::new();
        for chunk in targets.chunks(15) {
            match kind {
                2 => search.feed_into(chunk, |query, hit| {
                    passed.push(format!("{query} {hit:?}"));
                    Ok(())
                })?,
                _ => search.feed(chunk)?,
            }
        }
        passed.sort();
        Ok((search.hits()?, search.places()?, passed))
    })
}

fn translated_search(random: &mut Random) -> Job {
    let aligner = Aligner::new(Mode::Local, Scoring::matrix(Matrix::builtin("BLOSUM62").unwrap()));
    let side = random.pick(&[Side::Query, Side::Target]);
    let mut sides = [(BASES, 200), (AMINO_ACIDS, 90)].map(|(letters, length)| {
        Vec::from_iter((0..14).map(|k| random.letters(letters, length * k / 7 + 1)))
    });
    sides.rotate_left(usize::from(side == Side::Target));
    job(move |solver| {
        let mut search = solver.start_search(&aligner, &sides[0], 4).translating(side, GeneticCode::STANDARD);
        search.feed(&sides[1])?;
        search.hits()
    })
}

/// In so few steps that paths tie.
fn samples(random: &mut Random, shape: (usize, usize)) -> Array2<f32> {
    random.costs(shape).mapv(|unit| (unit * 8.0).floor() as f32)
}

fn warping(random: &mut Random) -> Job {
    let (rows, channels, kind) = (2400 + random.below(300), random.pick(&[1, 1, 3]), random.below(6));
    let [x, y] = [rows, rows - 300 + random.below(700)].map(|length| samples(random, (length, channels)));
    job(move |solver| {
        let dtw = Dtw::new(x.view(), y.view());
        match kind {
            0 => solver.solve(&dtw),
            1 => solver.solve(&dtw.with_path()),
            2 => solver.solve(&dtw.window(330).with_path()),
            3 => solver.solve(&dtw.subsequence().with_path()),
            4 => solver.solve(&dtw.steps(Steps::SymmetricP1).window(400).with_path()),
            _ => solver.solve(&Frechet::new(x.view(), y.view()).with_path()),
        }
    })
}

fn subsequences(random: &mut Random) -> Job {
    let [x, y] =
        random.pick(&[[50, 40_000], [50, 40_000], [1100, 2600]]).map(|length| samples(random, (length, 1)));
    job(move |solver| solver.solve(&Dtw::new(x.view(), y.view()).subsequence().top(3).with_path()))
}

fn all_pairs(random: &mut Random) -> Job {
    let (shapes, kind) =
        (random.pick(&[[(70, 48), (45, 48)], [(70, 48), (45, 48)], [(3, 1500), (1, 1400)]]), random.below(5));
    let [x, y] = shapes.map(|shape| samples(random, shape));
    job(move |solver| {
        let typed = Formula::new("abs(a - b) + min(n, w, nw)").border("if(i == j, 0, inf)");
        solver.solve(&match kind {
            0 => AllPairs::dtw(x.view(), y.view(), Cost::Squared).top(3),
            1 => AllPairs::frechet(x.view(), y.view()).with_table(),
            2 => AllPairs::dtw_within(x.view(), Cost::Squared).top(2),
            3 => AllPairs::dtw_within(x.view(), Cost::Euclidean).window(x.ncols() / 2).with_table(),
            _ => AllPairs::formula(typed, ("a", x.view()), ("b", y.view())).with_table(),
        })
    })
}
