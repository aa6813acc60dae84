//! Random cases of every problem, each with the answer of a peer.

use std::fmt::Debug;

use ndarray::{Array2, ArrayD, ShapeBuilder};
use wavetile::{
    Aligner, AllPairs, Alphabet, CheapestPath, Connectivity, Cost, Dtw, Eikonal, Face, Formula, Frechet, Gap,
    Integral, Matrix, Mode, Pixel, Real, Reconstruct, Result, Scheme, Scoring, Solver, Sor, Strands,
};

use super::random::{AMINO_ACIDS, BASES, Random};

/// Solves a case, and panics if the answer is not the peer's.
pub type Case = Box<dyn Fn(&Solver) -> Result<()>>;
pub type Maker = fn(&mut Draw<'_>) -> Case;

macro_rules! in_either_precision {
    ($maker:ident) => {
        |draw| if draw.random.chance(0.5) { $maker::<f32>(draw) } else { $maker::<f64>(draw) }
    };
}

/// Typed rules come last, for those who must leave them out.
pub const PROBLEMS: [(&str, Maker); 13] = [
    ("scores", score),
    ("alignments", alignment),
    ("search", search),
    ("pairs", pairs),
    ("path", in_either_precision!(path)),
    ("dtw", in_either_precision!(dtw)),
    ("frechet", in_either_precision!(frechet)),
    ("all-pairs", in_either_precision!(all_pairs)),
    ("integral", |draw| match draw.random.chance(0.5) {
        true => integral(draw, |unit| (unit * 6e4 - 3e4) as i16),
        false => integral(draw, |unit| unit - 0.5),
    }),
    ("sor", in_either_precision!(sor)),
    ("eikonal", in_either_precision!(eikonal)),
    ("reconstruct", |draw| match draw.random.chance(0.5) {
        true => reconstruct(draw, |unit| (unit * 255.0) as u8),
        false => reconstruct(draw, |unit| unit - 0.5),
    }),
    ("typed rules", |draw| match draw.rule % 3 {
        0 => rule::<f32>(draw, "(x - y)^2 + min(n, w, nw)", false),
        1 => rule::<f64>(draw, "c * x + if(n < w, max(n, nw), w - y) / 2", true),
        _ => rule::<f32>(draw, "max(n - c, w - c, nw + y, 0) + sqrt(abs(i - j))", false),
    }),
];

/// What a case is drawn from.
pub struct Draw<'a> {
    pub random: Random,
    /// About how many cells of an alignment the case may cost.
    pub cells: usize,
    /// Which typed rule to use. Each costs a solver a run of the compiler.
    pub rule: usize,
    pub peer: &'a Solver,
}

impl Draw<'_> {
    pub fn case<A: PartialEq + Debug + 'static>(
        &self,
        solve: impl Fn(&Solver) -> Result<A> + 'static,
    ) -> Case {
        let right = solve(self.peer).expect("the peer solves every case");
        let brief = |answer: &A| format!("{answer:?}").chars().take(600).collect::<String>();
        Box::new(move |solver| {
            let found = solve(solver)?;
            assert!(found == right, "found {}\nwhere the peer has {}", brief(&found), brief(&right));
            Ok(())
        })
    }

    /// A grid whose cells each cost `weight`, from square to a single line. Sides are often beside a tile's edge.
    pub fn shape(&mut self, weight: usize) -> (usize, usize) {
        let cells = 1.0 + (self.cells / weight) as f64 * self.random.unit();
        let height = cells.powf((self.random.unit() + self.random.unit()) / 2.0);
        let [height, width] = [height, cells / height].map(|side| match side as usize {
            side @ 32.. if self.random.chance(0.3) => (side & !31) + self.random.below(3) - 1,
            side => side.max(1),
        });
        (height, width)
    }

    /// In either memory order, with `value` of numbers from 0 up to 1.
    fn array<T>(&mut self, shape: (usize, usize), value: impl Fn(f64) -> T) -> Array2<T> {
        Array2::from_shape_simple_fn(shape.set_f(self.random.chance(0.2)), || value(self.random.unit()))
    }

    /// A matrix or a volume of numbers from 0 up to 1.
    fn grid(&mut self, weight: usize) -> ArrayD<f64> {
        let (rows, columns) = self.shape(weight);
        let planes = (rows as f64).powf(self.random.unit()) as usize;
        let shape =
            if self.random.chance(0.5) { vec![rows, columns] } else { vec![planes, rows / planes, columns] };
        ArrayD::from_shape_simple_fn(shape.set_f(self.random.chance(0.2)), || self.random.unit())
    }

    /// From `low` to `low + 1`, at times in so few steps that paths tie.
    pub fn reals<T: Real>(&mut self, shape: (usize, usize), low: f64) -> Array2<T> {
        let steps = self.random.pick(&[4.0, 1e9]);
        self.array(shape, |unit| T::from(low + (unit * steps).floor() / steps).unwrap())
    }

    fn series<T: Real>(&mut self) -> [Array2<T>; 2] {
        let channels = self.random.pick(&[1, 1, 1, 2, 3, 7]);
        <[usize; 2]>::from(self.shape(2 * channels)).map(|length| self.reals((length, channels), -0.5))
    }

    /// An aligner, and letters for it.
    pub fn aligner(&mut self) -> (Aligner, &'static [u8]) {
        let random = &mut self.random;
        let (scoring, letters) = match random.below(8) {
            0 | 1 => (Scoring::matrix(Matrix::builtin("BLOSUM62").unwrap()), AMINO_ACIDS),
            2 => (Scoring::uniform(Alphabet::Text, 1, -1), &b"wavetile 0123"[..]),
            3 => (Scoring::dna(2, -3), &b"ACGTACGTN"[..]),
            // These overflow 16 bits, with and without fitting a pair's score in 8.
            4 => (Scoring::dna(random.pick(&[120, 900]), -100), BASES),
            _ => (Scoring::dna(random.between(1, 5), -random.between(1, 6)), BASES),
        };
        let is_on_both_strands = scoring.alphabet() == Alphabet::Dna && random.chance(0.2);
        let any_gap = Gap { open: random.between(0, 12), extend: random.between(1, 3) };
        // The default costs have kernels of their own.
        let gap = random.pick(&[any_gap, any_gap, Gap { open: 5, extend: 2 }]);
        let long_gap =
            Gap { open: gap.open + random.between(2, 40), extend: random.between(0, gap.extend - 1) };
        let scoring =
            if random.chance(0.3) { scoring.two_piece_gap(gap, long_gap) } else { scoring.gap(gap) };
        let mode = random.pick(&[Mode::Global, Mode::Local, Mode::Infix, Mode::Overlap]);
        let strands = if is_on_both_strands { Strands::Both } else { Strands::Forward };
        (Aligner::new(mode, scoring).strands(strands), letters)
    }

    /// Two related sequences, for a grid whose cells each cost `weight`.
    fn pair(&mut self, letters: &[u8], weight: usize) -> [Vec<u8>; 2] {
        let (shape, rate) = (self.shape(weight), self.random.pick(&[0.02, 0.2, 1.0]));
        self.random.related(letters, shape, rate)
    }
}

fn score(draw: &mut Draw<'_>) -> Case {
    let (aligner, letters) = draw.aligner();
    let [query, target] = draw.pair(letters, 1);
    draw.case(move |solver| solver.score(&aligner, &query, &target))
}

fn alignment(draw: &mut Draw<'_>) -> Case {
    let (aligner, letters) = draw.aligner();
    let [query, target] = draw.pair(letters, 1);
    draw.case(move |solver| solver.align(&aligner, &query, &target))
}

fn search(draw: &mut Draw<'_>) -> Case {
    let (aligner, letters) = draw.aligner();
    let counts = [3, 48].map(|most| 1 + draw.random.below(most));
    let (height, width) = draw.shape(1 + counts[0] * counts[1] / 4);
    let [queries, database] = [(counts[0], height), (counts[1], width)].map(|(count, longest)| {
        let lengths = Vec::from_iter((0..count).map(|_| draw.random.below(longest + 1)));
        Vec::from_iter(lengths.into_iter().map(|length| draw.random.letters(letters, length)))
    });
    let top = 1 + draw.random.below(5);
    draw.case(move |solver| solver.search(&aligner, &queries, &database, top))
}

fn pairs(draw: &mut Draw<'_>) -> Case {
    let (aligner, letters) = draw.aligner();
    let count = 2 + draw.random.below(40);
    let (queries, targets): (Vec<_>, Vec<_>) =
        (0..count).map(|_| <(_, _)>::from(draw.pair(letters, count))).unzip();
    match draw.random.chance(0.5) {
        true => draw.case(move |solver| solver.score_paired(&aligner, &queries, &targets)),
        false => draw.case(move |solver| solver.align_paired(&aligner, &queries, &targets)),
    }
}

/// Gives a path or a warping its options, by the bits of `choice`.
macro_rules! routed {
    ($problem:expr, $choice:expr) => {{
        let problem = match $choice % 4 {
            0 => $problem.window($choice >> 4),
            1 => $problem.subsequence(),
            _ => $problem,
        };
        let problem = if $choice & 4 == 0 { problem.with_path() } else { problem };
        if $choice & 8 == 0 { problem.with_table() } else { problem }
    }};
}

fn path<T: Real>(draw: &mut Draw<'_>) -> Case {
    let (shape, choice) = (draw.shape(4), draw.random.below(2000));
    let cost = draw.reals::<T>(shape, -0.25);
    draw.case(move |solver| solver.solve(&routed!(CheapestPath::new(cost.view()), choice)))
}

fn dtw<T: Real>(draw: &mut Draw<'_>) -> Case {
    let ([x, y], choice) = (draw.series::<T>(), draw.random.below(2000));
    let cost =
        draw.random.pick(&[Cost::Squared, Cost::Squared, Cost::Euclidean, Cost::Cosine, Cost::Manhattan]);
    draw.case(move |solver| solver.solve(&routed!(Dtw::new(x.view(), y.view()).cost(cost), choice)))
}

fn frechet<T: Real>(draw: &mut Draw<'_>) -> Case {
    let ([x, y], is_traced) = (draw.series::<T>(), draw.random.chance(0.5));
    draw.case(move |solver| {
        let problem = Frechet::new(x.view(), y.view());
        solver.solve(&if is_traced { problem.with_path() } else { problem })
    })
}

fn all_pairs<T: Real>(draw: &mut Draw<'_>) -> Case {
    let counts = [6, 20].map(|most| 1 + draw.random.below(most));
    let (height, width) = draw.shape(counts[0] * counts[1]);
    let [x, y] = [(counts[0], height), (counts[1], width)].map(|shape| draw.reals::<T>(shape, -0.5));
    let (kind, radius) = (draw.random.below(4), draw.random.below(40));
    draw.case(move |solver| {
        let problem = match kind {
            0 => AllPairs::frechet(x.view(), y.view()),
            1 => AllPairs::dtw(x.view(), y.view(), Cost::Euclidean),
            2 => AllPairs::dtw(x.view(), y.view(), Cost::Squared),
            _ => AllPairs::dtw(x.view(), y.view(), Cost::Squared).window(radius),
        };
        solver.solve(&problem.with_table())
    })
}

fn integral<P: Pixel<Sum: PartialEq + Debug> + 'static>(draw: &mut Draw<'_>, pixel: fn(f64) -> P) -> Case {
    let shape = draw.shape(4);
    let image = draw.array(shape, pixel);
    draw.case(move |solver| solver.solve(&Integral::new(image.view()).with_table()))
}

fn sor<T: Real>(draw: &mut Draw<'_>) -> Case {
    let (sweeps, has_rhs) = (1 + draw.random.below(12), draw.random.chance(0.5));
    let units = draw.grid(2 + sweeps / 2);
    let [start, rhs] =
        [1.0, 997.0].map(|factor| units.mapv(|unit| T::from((unit * factor).fract() - 0.5).unwrap()));
    let share = draw.random.pick(&[0.0, 0.0, 0.1]);
    let (fixed, spacing) = (units.mapv(|unit| unit < share), draw.random.pick(&[1.0, 1.0, 0.7]));
    let insulated = Vec::from_iter(
        Face::all(units.ndim()).iter().copied().step_by(2).filter(|_| draw.random.chance(0.2)),
    );
    draw.case(move |solver| {
        let problem =
            Sor::new(start.view()).spacings(&[1.3, spacing, 1.0][3 - start.ndim()..]).fixed(fixed.view());
        let problem = problem.neumann(insulated.clone()).sweeps(sweeps as u64).with_table();
        solver.solve(&if has_rhs { problem.rhs(rhs.view()) } else { problem })
    })
}

fn eikonal<T: Real>(draw: &mut Draw<'_>) -> Case {
    let (units, limit) = (draw.grid(128), draw.random.pick(&[1, 400]));
    let mut speed = units.mapv(|unit| T::from(if unit < 0.03 { 0.0 } else { 1.0 + unit }).unwrap());
    let [sources, receivers] = [2, 3].map(|count| {
        Array2::from_shape_fn((count, units.ndim()), |(_, axis)| {
            draw.random.unit() * (units.shape()[axis] - 1) as f64
        })
    });
    for source in sources.outer_iter() {
        speed[&source.mapv(|index| index as usize).to_vec()[..]] = T::from(1.0).unwrap();
    }
    let (spacing, scheme) =
        (draw.random.pick(&[1.0, 0.7]), draw.random.pick(&[Scheme::Corrected, Scheme::Plain]));
    let is_each = draw.random.chance(0.3);
    draw.case(move |solver| {
        let problem =
            Eikonal::from_positions(speed.view(), sources.view()).receivers(receivers.view()).with_rays();
        let problem = problem
            .spacings(&[1.3, 1.0, spacing][3 - speed.ndim()..])
            .scheme(scheme)
            .max_sweeps(limit)
            .with_table();
        if is_each { solver.solve(&problem.each()) } else { solver.solve(&problem) }
    })
}

fn reconstruct<T: Pixel>(draw: &mut Draw<'_>, level: fn(f64) -> T) -> Case {
    let units = draw.grid(32);
    let method = draw.random.below(if units.ndim() == 2 { 3 } else { 2 });
    let (high, low) = (units.mapv(level), units.mapv(|unit| level(unit * (unit * 1e3).fract())));
    let choices = [[Connectivity::Four, Connectivity::Eight], [Connectivity::Six, Connectivity::TwentySix]];
    let (connectivity, limit) = (draw.random.pick(&choices[units.ndim() - 2]), draw.random.pick(&[1, 400]));
    draw.case(move |solver| {
        let problem = match method {
            0 => Reconstruct::dilation(low.view(), high.view()),
            1 => Reconstruct::erosion(high.view(), low.view()),
            _ => Reconstruct::fill(high.view()),
        };
        solver.solve(&problem.connectivity(connectivity).max_sweeps(limit).with_table())
    })
}

fn rule<T: Real>(draw: &mut Draw<'_>, text: &'static str, with_table: bool) -> Case {
    let shape = draw.shape(8);
    let c = draw.reals::<T>(shape, 0.0);
    draw.case(move |solver| {
        let rule = Formula::new(text).border("i + j").grid("c", c.view());
        let rule = rule.rows("x", c.column(0)).columns("y", c.row(0));
        solver.solve(&if with_table { rule.with_table() } else { rule })
    })
}
