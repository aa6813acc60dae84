//! Arrays that lie on a GPU give what the reference gives for them on the host: answers, tables and errors.

use std::fmt::Debug;
use std::io;
use std::ops::ControlFlow;

use bytemuck::{NoUninit, Pod};
use ndarray::{
    Array, Array1, Array2, Array3, ArrayView, ArrayView2, Axis, Dimension, Ix2, ShapeBuilder, Slice, array,
};
use wavetile::{
    AllPairs, Backend, CheapestPath, CheapestPaths, Connectivity, Cost, Custom, Dtw, Eikonal, Error, Face,
    Formula, Frechet, GpuStream, GpuView, Input, Integral, Options, Pixel, Problem, Reconstruct, Solver, Sor,
};

use crate::support::card::Card;
use crate::support::path_oracle::Cost as Number;
use crate::support::random::Random;
use crate::support::solvers::{Subject, any_shape, seeds, solvers, usual_solver};

const INF: f64 = f64::INFINITY;

/// An array on the host, and its copy on the card.
type Twins<'a, T, D = Ix2> = [Input<'a, T, D>; 2];

/// The reference, and a caller who keeps arrays on the card.
struct Bench {
    card: Card,
    reference: Subject,
    solvers: Vec<Subject>,
}

impl Bench {
    /// `Auto` must take such arrays to the GPU too, and a small budget cuts tables into slabs.
    fn new() -> Self {
        let slabs = Subject::new(Backend::Gpu, ", 20 kB", Options::default().memory(20_000));
        let solvers = vec![usual_solver(Backend::Auto), slabs];
        Self { card: Card::open(), reference: usual_solver(Backend::Reference), solvers }
    }

    fn twins<'a, T: NoUninit, D: Dimension>(
        &'a self,
        array: ArrayView<'a, T, D>,
        skew: usize,
    ) -> Twins<'a, T, D> {
        [array.clone().into(), self.card.lend(array, skew).into()]
    }

    /// `problem` is given 0 for the arrays on the host, and 1 for those on the card. Gives the error, if there is one.
    fn check<P: Problem<Cell: Pod + Debug + Send, Solution: Debug>>(
        &self,
        shape: (usize, usize),
        problem: impl Fn(usize) -> P,
    ) -> Option<String> {
        let in_bands = |solver: &Solver, problem: &P| {
            let mut table = Array2::from_shape_vec((0, shape.1), Vec::new()).unwrap();
            let append = |rows: ArrayView2<P::Cell>| table.append(Axis(0), rows).map_err(io::Error::other);
            (solver.solve_in_bands(problem, append), table)
        };
        let words = |(answer, table): (wavetile::Result<P::Solution>, Array2<P::Cell>)| match answer {
            Ok(answer) => {
                Ok((format!("{answer:?}"), Vec::from_iter(table.iter().map(|cell| format!("{cell:?}")))))
            }
            Err(error) => Err(error.to_string()),
        };
        let expected = words(in_bands(&self.reference, &problem(0)));
        for solver in &self.solvers {
            let into =
                |problem: P| words(self.card.with_room(shape, |room| solver.solve_into(&problem, room)));
            let alone =
                words((solver.solve(&problem(1)), Array2::from_shape_vec((0, 0), Vec::new()).unwrap()));
            if alone.as_ref().is_err_and(|error| error.starts_with("the grid must be held whole")) {
                continue;
            }
            let place = format!("{solver}, {} {shape:?}", std::any::type_name::<P>());
            assert_eq!(alone, expected.clone().map(|(answer, _)| (answer, Vec::new())), "{place}");
            assert!(into(problem(1)) == expected, "{place}, on the card");
            assert!(words(in_bands(solver, &problem(1))) == expected, "{place}, to the host");
            assert!(into(problem(0)) == expected, "{place}, from the host");
        }
        expected.err()
    }
}

/// Row by row, column by column, backwards, or with gaps.
fn in_any_layout<T: Clone, D: Dimension>(
    random: &mut Random,
    shape: D,
    mut draw: impl FnMut(&mut Random) -> T,
) -> Array<T, D> {
    let (by_columns, step) = (random.chance(0.25), random.pick(&[1, 1, 1, -1, 2_isize]));
    let (axis, mut roomy) = (random.below(shape.ndim()), shape);
    roomy[axis] *= step.unsigned_abs();
    let mut array = Array::from_shape_simple_fn(roomy.set_f(by_columns), || draw(random));
    array.slice_axis_inplace(Axis(axis), Slice::new(0, None, step));
    array
}

fn matrix<T: Clone>(
    random: &mut Random,
    shape: (usize, usize),
    draw: impl FnMut(&mut Random) -> T,
) -> Array2<T> {
    in_any_layout(random, Ix2(shape.0, shape.1), draw)
}

fn rough<T: Number>(random: &mut Random) -> T {
    T::nearest(random.unit() - 0.3)
}

/// Many ties, and a few walls.
fn cost<T: Number>(random: &mut Random) -> T {
    T::nearest(if random.chance(0.05) { INF } else { random.between(-1, 3).into() })
}

fn paths<T: Number + Pod>(bench: &Bench) {
    let aligned = [(1, 1), (1, 70), (70, 1), (130, 256), (300, 196)];
    for (seed, mut random) in seeds(20) {
        let shape = aligned.get(seed).copied().unwrap_or_else(|| any_shape(&mut random, 200));
        let (costs, mask) =
            (matrix(&mut random, shape, cost::<T>), matrix(&mut random, shape, |r| r.chance(0.05)));
        let (costs, mask) = (bench.twins(costs.view(), seed / 5 % 2), bench.twins(mask.view(), 1));
        let radius = random.below(40);
        let problem = |side: usize| CheapestPath::new(costs[side]);
        let errors = [
            bench.check(shape, problem),
            bench.check(shape, |side| match seed % 4 {
                0 => problem(side).with_path(),
                1 => problem(side).window(radius).with_path(),
                2 => problem(side).subsequence().with_path(),
                _ => problem(side).nodata(mask[seed / 4 % 2 * side]).subsequence().with_table(),
            }),
        ];
        assert_eq!(errors, [None, None]);
    }
}

#[test]
fn gpu_paths() {
    let bench = Bench::new();
    paths::<f32>(&bench);
    paths::<f64>(&bench);
}

#[test]
fn gpu_paths_under_every_schedule() {
    let mut bench = Bench::new();
    bench.solvers = solvers(Backend::Gpu);
    let costs = matrix(&mut Random::new(1), (300, 150), cost::<f32>);
    let costs = bench.twins(costs.view(), 0);
    assert_eq!(
        bench.check((300, 150), |side| CheapestPath::new(costs[side]).subsequence().with_path()),
        None
    );
}

#[test]
fn gpu_stacks_of_matrices() {
    let bench = Bench::new();
    for (seed, mut random) in seeds(12) {
        let (count, (height, width)) = (seed % 6, any_shape(&mut random, 160));
        let mut costs: Array3<f32> = in_any_layout(&mut random, ndarray::Ix3(count, height, width), cost);
        let lengths = Vec::from_iter((0..count).map(|_| (1 + random.below(height), 1 + random.below(width))));
        for ((k, i, j), cost) in costs.indexed_iter_mut() {
            if seed % 2 == 1 && (i >= lengths[k].0 || j >= lengths[k].1) {
                *cost = f32::NAN;
            }
        }
        let costs = bench.twins(costs.view(), seed % 3);
        let error = bench.check((count * height, width), |side| {
            let problem = CheapestPaths::new(costs[side]);
            let problem = if seed % 2 == 1 { problem.lengths(&lengths) } else { problem };
            match seed / 2 % 4 {
                0 => problem,
                1 => problem.window(5).with_path(),
                2 => problem.subsequence().with_path(),
                _ => problem.with_table(),
            }
        });
        assert_eq!(error, None);
    }
}

#[test]
fn gpu_a_row_may_be_repeated_by_a_stride_of_0() {
    let (bench, row) = (Bench::new(), Array1::from_iter((0..90).map(|j| f64::from(j % 7))));
    let costs = bench.twins(row.broadcast((70, 90)).unwrap(), 0);
    assert_eq!(bench.check((70, 90), |side| CheapestPath::new(costs[side]).with_path()), None);
}

fn series<T: Number + Pod>(bench: &Bench) {
    for (seed, mut random) in seeds(8) {
        let (shape, channels) = (any_shape(&mut random, 300), 1 + seed % 3 / 2);
        let [x, y] = [shape.0, shape.1].map(|length| matrix(&mut random, (length, channels), rough::<T>));
        let (x, y) = (bench.twins(x.view(), 1), bench.twins(y.view(), seed % 2));
        let dtw = |side: usize| Dtw::new(x[side], y[side]);
        let errors = [
            bench.check(shape, |side| match seed % 4 {
                0 => dtw(side),
                1 => dtw(side).window(9).cost(Cost::Euclidean),
                2 => dtw(side).with_path(),
                _ => dtw(side).subsequence(),
            }),
            bench.check(shape, |side| Frechet::new(x[side], y[side * (seed % 2)])),
        ];
        assert_eq!(errors, [None, None]);
    }
}

#[test]
fn gpu_series() {
    let bench = Bench::new();
    series::<f32>(&bench);
    series::<f64>(&bench);
}

#[test]
fn gpu_all_pairs() {
    let bench = Bench::new();
    for (seed, mut random) in seeds(4) {
        let [mut x, y] = [(5, 30), (7, 21)].map(|shape| matrix(&mut random, shape, rough::<f32>));
        x[[2, 29]] = if seed % 2 == 0 { f32::NAN } else { 0.0 };
        let (x, y) = (bench.twins(x.view(), 1), bench.twins(y.view(), 0));
        let error = bench.check((5, 7), |side| match seed / 2 % 2 {
            0 => AllPairs::dtw(x[side], y[side], Cost::Squared).window(4).padded(),
            _ => AllPairs::frechet(x[side], y[side]).padded(),
        });
        assert_eq!(error, None);
    }
}

/// `pixel` makes one of a number from 0 to 1.
fn images<T: Pixel<Sum: Pod> + Pod>(bench: &Bench, pixel: fn(f64) -> T) {
    for (seed, mut random) in seeds(3) {
        let shape = [(37, 70), (2, 9)].get(seed).copied().unwrap_or_else(|| any_shape(&mut random, 60));
        let image = matrix(&mut random, shape, |random| pixel(random.unit()));
        let (mask, corner) = (matrix(&mut random, shape, |random| random.chance(0.03)), image[[0, 0]]);
        let [low, high] =
            [true, false].map(|low| image.mapv(|v| if (v < corner) == low { v } else { corner }));
        let (image, mask) = (bench.twins(image.view(), seed), bench.twins(mask.view(), 0));
        let (low, high) = (bench.twins(low.view(), 0), bench.twins(high.view(), 1));
        let errors = [
            bench.check(shape, |side| {
                Reconstruct::fill(image[side]).nodata(mask[side]).max_sweeps(2 << (4 * seed % 8))
            }),
            bench.check(shape, |side| match seed % 2 {
                0 => Reconstruct::dilation(low[side], image[side]).connectivity(Connectivity::Four),
                _ => Reconstruct::erosion(high[side], image[0]),
            }),
        ];
        assert_eq!(errors, [None, None]);
        let overflow = bench.check(shape, |side| Integral::new(image[side]).nodata(mask[side]));
        assert!(overflow.is_none_or(|error| error.contains("64-bit sums") && size_of::<T>() == 8));
    }
}

#[test]
fn gpu_images_of_every_type() {
    let bench = Bench::new();
    macro_rules! over_its_range {
        ($($type:ty),+) => {$(
            images(&bench, |unit| (<$type>::MIN as f64 * (1.0 - unit) + <$type>::MAX as f64 * unit) as $type);
        )+};
    }
    over_its_range!(u8, u16, u32, u64, i8, i16, i32, i64);
    images(&bench, |unit| (unit * 1e12) as i64);
    images(&bench, |unit| if unit < 0.1 { -0.0 } else { unit as f32 - 0.5 });
    images(&bench, |unit| unit - 0.5);
}

#[test]
fn gpu_fill_keeps_nan() {
    let bench = Bench::new();
    let ground = matrix(&mut Random::new(0), (20, 40), |r| if r.chance(0.02) { f32::NAN } else { rough(r) });
    let ground = bench.twins(ground.view(), 0);
    assert_eq!(bench.check((20, 40), |side| Reconstruct::fill(ground[side])), None);
}

fn stencils<T: Number + Pod>(bench: &Bench) {
    for (seed, mut random) in seeds(3) {
        let shape = [(36, 40), (2, 5)].get(seed).copied().unwrap_or_else(|| any_shape(&mut random, 30));
        let [start, rhs] = [(); 2].map(|()| matrix(&mut random, shape, rough::<T>));
        let speed = matrix(&mut random, shape, |random| T::nearest(random.between(0, 9).into()));
        let mask = Array2::from_shape_fn(shape, |(i, j)| (i + j) % 7 == 3 && i > 0 && j > 0);
        let [start, rhs, speed] = [&start, &rhs, &speed].map(|array| bench.twins(array.view(), seed));
        let (mask, sources) = (bench.twins(mask.view(), 0), [(0, shape.1 - 1), (shape.0 - 1, 0)]);
        let errors = [
            bench.check(shape, |side| Sor::new(start[side]).sweeps(3)),
            bench.check(shape, |side| Sor::new(start[side]).rhs(rhs[side]).spacing(0.3).tolerance(0.1)),
            bench
                .check(shape, |side| Eikonal::new(speed[side], sources).nodata(mask[side]).spacing(0.7, 1.1)),
        ];
        assert_eq!(errors, [None, None, None]);
    }
}

fn volumes(bench: &Bench) {
    let (random, shape, rows) = (&mut Random::new(1), ndarray::Ix3(10, 7, 19), (70, 19));
    let [start, speed] =
        [-0.3, 0.5].map(|low| in_any_layout(random, shape, |random| low + random.unit() as f32));
    let (mask, seed) = (start.mapv(|value| value < -0.25), &speed - 0.4);
    let ([start, speed, seed], mask) =
        ([&start, &speed, &seed].map(|array| bench.twins(array.view(), 1)), bench.twins(mask.view(), 0));
    let (sources, receivers) =
        (ndarray::array![[0.5, 3.2, 4.0], [8.9, 0.3, 17.5]], ndarray::array![[4.4, 4.4, 9.0]]);
    let survey = |side: usize| {
        Eikonal::from_positions(speed[side], sources.view()).receivers(receivers.view()).with_rays()
    };
    let errors = [
        bench.check(rows, |side| {
            Sor::new(start[side]).fixed(mask[side]).neumann([Face::Front, Face::Right]).sweeps(2)
        }),
        bench.check(rows, |side| Sor::new(start[side]).rhs(speed[side]).fixed(mask[side]).tolerance(0.1)),
        bench.check(rows, |side| survey(side).nodata(mask[side])),
        bench.check((140, 19), |side| survey(side).each()),
        bench.check(rows, |side| Reconstruct::dilation(seed[side], speed[side])),
    ];
    assert_eq!(errors, [const { None }; 5]);
    let error = bench.check(rows, |side| Eikonal::new(start[side], [(0, 0, 0)]));
    assert!(error.is_some_and(|error| error.contains("at plane 0, row ")));
}

#[test]
fn gpu_stencils() {
    let bench = Bench::new();
    volumes(&bench);
    stencils::<f32>(&bench);
    stencils::<f64>(&bench);
}

#[test]
fn gpu_typed_rules() {
    let (bench, random) = (Bench::new(), &mut Random::new(2));
    let grid = matrix(random, (150, 90), rough::<f32>);
    let [x, y, z] = [150, 90, 90].map(|length| in_any_layout(random, ndarray::Ix1(length), rough::<f32>));
    let (grid, [x, y, z]) =
        (bench.twins(grid.view(), 1), [&x, &y, &z].map(|line| bench.twins(line.view(), 1)));
    let rule = |side: usize, floor: f32| {
        Formula::new("min(n, w, nw) + g * x + sqrt(y + z + i + floor)")
            .grid("g", grid[side])
            .rows("x", x[side])
            .columns("y", y[side])
            .columns("z", z[0])
            .number("floor", floor)
            .border("if(i < 0, if(j < 0, 0, y), 1)")
    };
    assert_eq!(bench.check((150, 90), |side| rule(side, 1.0)), None);
    assert!(
        bench.check((150, 90), |side| rule(side, 0.0)).unwrap().starts_with("the rule gives NaN at row 0")
    );
}

#[test]
fn gpu_checks_name_the_first_fault() {
    let (bench, shape) = (Bench::new(), (150, 101));
    for (value, at) in [(f32::NAN, (149, 100)), (f32::NEG_INFINITY, (0, 99)), (f32::NAN, (140, 2))] {
        let mut faulty = Array2::ones(shape);
        (faulty[at], faulty[[149, 100]]) = (value, value);
        let (clean, stack) = (Array2::ones(shape), ndarray::stack![Axis(0), Array2::ones(shape), faulty]);
        let (faulty, clean, stack) =
            (bench.twins(faulty.view(), 0), bench.twins(clean.view(), 0), bench.twins(stack.view(), 0));
        let errors = [
            bench.check(shape, |side| CheapestPath::new(faulty[side]).with_path()),
            bench.check(shape, |side| CheapestPath::new(faulty[side]).window(1)),
            bench.check((300, 101), |side| CheapestPaths::new(stack[side])),
            bench.check((150, 150), |side| Dtw::new(clean[side], faulty[side])),
            bench.check((150, 150), |side| AllPairs::frechet(faulty[side], clean[side])),
            bench.check(shape, |side| Integral::new(faulty[side])),
            bench.check(shape, |side| Sor::new(clean[side]).rhs(faulty[side])),
            bench.check(shape, |side| Eikonal::new(faulty[side], [(0, 0)])),
            bench.check(shape, |side| Reconstruct::erosion(faulty[side], clean[side])),
        ];
        let place = format!("row {}, column {}", at.0, at.1);
        assert!(
            errors.iter().all(|error| error.as_ref().is_some_and(|error| error.contains(&place))),
            "{errors:?}"
        );
        assert!(errors[2].as_ref().unwrap().starts_with("matrix 1: "));
    }
}

#[test]
fn gpu_overflow_and_underflow_are_told_from_true_answers() {
    let bench = Bench::new();
    let arrays = [array![[3e38_f32, 3e38]], array![[3e38, f32::INFINITY]], array![[1e-30]], array![[2e-30]]];
    let [huge, walled, tiny, other] = arrays.each_ref().map(|array| bench.twins(array.view(), 0));
    assert!(bench.check((1, 2), |side| CheapestPath::new(huge[side])).unwrap().contains("overflows"));
    assert_eq!(bench.check((1, 2), |side| CheapestPath::new(walled[side])), None);
    assert!(bench.check((1, 1), |side| Dtw::new(tiny[side], other[side])).unwrap().contains("underflows"));
    assert_eq!(bench.check((1, 1), |side| Dtw::new(tiny[side], tiny[side])), None);
    let mask = array![[true]];
    let mask = bench.twins(mask.view(), 0);
    let on_a_hole = |side: usize| Eikonal::new(tiny[side], [(0, 0)]).nodata(mask[side]);
    assert!(bench.check((1, 1), on_a_hole).unwrap().contains("no data"));
}

#[test]
fn gpu_a_solve_comes_after_the_work_on_its_stream_and_can_be_cancelled_meanwhile() {
    let (card, costs) = (Card::open(), Array2::<f32>::ones((40, 50)));
    let cancelling =
        Solver::with_options(Options::default().backend(Backend::Gpu).progress(|_| ControlFlow::Break(())));
    let (solver, cancelling) = (usual_solver(Backend::Gpu), cancelling.unwrap());
    solver.solve(&CheapestPath::new(card.lend(costs.view(), 0))).unwrap();
    card.delay();
    let problem = CheapestPath::new(card.lend(costs.view(), 0));
    assert!(matches!(cancelling.solve(&problem), Err(Error::Cancelled)));
    assert_eq!(solver.solve(&problem).unwrap().value, 50.0);
}

#[test]
fn gpu_arrays_that_a_solver_cannot_take_are_refused() {
    let (card, costs, solver) = (Card::open(), Array2::<f32>::ones((4, 5)), usual_solver(Backend::Gpu));
    let lent = card.lend(costs.view(), 0);
    // SAFETY: an empty array has no element to read, and the solver refuses it before it uses the stream.
    let elsewhere = |stream| unsafe { GpuView::<bool>::from_raw_parts(0, (0, 0), &[0, 0], stream) };
    let closure = Custom::new((4, 5), |_, _| 0.0_f32, |_, _, around| *around.west);
    let far = Options::default().device(1);
    let refusals = [
        (usual_solver(Backend::Cpu).solve(&CheapestPath::new(lent)).err(), "the cpu back end cannot read it"),
        (
            Solver::with_options(far).unwrap().solve(&CheapestPath::new(lent)).err(),
            "the solver's device is 1",
        ),
        (
            solver.solve(&CheapestPath::new(lent).nodata(elsewhere(GpuStream::new(0, 0)))).err(),
            "different streams",
        ),
        (
            solver.solve(&CheapestPath::new(lent).nodata(elsewhere(GpuStream::new(1, 0)))).err(),
            "another on GPU 1",
        ),
        (
            card.with_room((5, 4), |room| solver.solve_into(&CheapestPath::new(lent), room)).0.err(),
            "is 5 x 4",
        ),
        (
            card.with_room((4, 5), |room| solver.solve_into(&closure, room)).0.err(),
            "closure cannot run on a GPU",
        ),
    ];
    for (error, words) in refusals {
        assert!(matches!(&error, Some(Error::Invalid { reason, .. }) if reason.contains(words)), "{error:?}");
    }
}
