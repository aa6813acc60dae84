//! SOR, travel times and reconstruction: against the definitions, and bit for bit against the reference.

use std::f64::consts::PI;
use std::fmt::Debug;
use std::ops::ControlFlow;
use std::sync::{Arc, Mutex};

use approx::assert_relative_eq;
use ndarray::{Array2, Zip, array, s};
use wavetile::{
    Backend, Connectivity, Eikonal, Error, Options, Pixel, Problem, Progress, Real, Reconstruct, Scheme,
    Solver, Sor,
};

use crate::support::random::Random;
use crate::support::solvers::{Subject, any_shape, on_every_backend, scale, seeds, solvers, usual_solver};

on_every_backend!(
    sor_equals_the_definition,
    sor_keeps_its_order_with_more_sweeps_than_blocks,
    sor_converges_at_second_order,
    sor_converges_or_stalls_from_any_guess,
    travel_times_equal_the_definition,
    reconstruction_equals_the_definition,
    a_maze_costs_what_its_corridor_does,
    every_type_keeps_its_extremes,
    sweeps_report_progress_and_can_be_cancelled,
);

const INF: f64 = f64::INFINITY;

/// Stencils have only the chain, so the GPU's configurations are its block counts.
pub fn subjects(backend: Backend) -> Vec<Subject> {
    let mut subjects = solvers(backend);
    subjects.retain(|subject| backend != Backend::Gpu || subject.to_string().contains("Chain"));
    subjects
}

/// Shapes whose interior, less a `ring`, is at or beside the edge of a tile, and then random ones.
fn shapes(ring: usize) -> impl Iterator<Item = ((usize, usize), Random)> {
    let edges = [
        (1, 1),
        (1, 70),
        (70, 1),
        (2, 2),
        (16, 64),
        (17, 65),
        (31, 33),
        (32, 32),
        (33, 129),
        (64, 31),
        (65, 257),
        (19, 1030),
    ];
    seeds(edges.len() + 5).map(move |(seed, mut random)| {
        let (rows, columns) = edges.get(seed).copied().unwrap_or_else(|| any_shape(&mut random, 150));
        ((rows + 2 * ring, columns + 2 * ring), random)
    })
}

/// Returns the reference's solution, which every subject must match.
#[track_caller]
pub fn agreed<P: Problem<Solution: Debug + PartialEq>>(subjects: &[Subject], problem: &P) -> P::Solution {
    let expected = usual_solver(Backend::Reference).solve(problem).unwrap();
    for subject in subjects {
        let found = subject.solve(problem).unwrap();
        assert!(found == expected, "{subject}:\n{found:?}\nis not\n{expected:?}");
    }
    expected
}

fn narrow(array: &Array2<f64>) -> Array2<f32> {
    array.mapv(|value| value as f32)
}

fn sor_equals_the_definition(backend: Backend) {
    fn sor<'a, T: Real>(u: &'a Array2<T>, f: &'a Array2<T>, sweeps: u64) -> Sor<'a, T> {
        Sor::new(u.view()).rhs(f.view()).spacing(0.5).omega(1.5).sweeps(sweeps).with_table()
    }
    let subjects = subjects(backend);
    for (shape, mut random) in shapes(1) {
        let [mut u, f] = [(); 2].map(|()| Array2::from_shape_simple_fn(shape, || random.unit() - 0.5));
        let sweeps = random.pick(&[1, 2, 3, 9]);
        agreed(&subjects, &sor(&narrow(&u).reversed_axes(), &narrow(&f).reversed_axes(), sweeps));
        let relaxed = agreed(&subjects, &sor(&u, &f, sweeps));

        let interior =
            || ndarray::indices((shape.0 - 2, shape.1 - 2)).into_iter().map(|(i, j)| (i + 1, j + 1));
        let around = |u: &Array2<f64>, i: usize, j: usize| {
            u[[i - 1, j]] + u[[i, j - 1]] + u[[i, j + 1]] + u[[i + 1, j]]
        };
        for (i, j) in (0..sweeps).flat_map(|_| interior()) {
            u[[i, j]] = -0.5 * u[[i, j]] + 1.5 * (around(&u, i, j) + 0.25 * f[[i, j]]) / 4.0;
        }
        let residual = |(i, j)| (f[[i, j]] + (around(&u, i, j) - 4.0 * u[[i, j]]) / 0.25_f64).abs();
        assert_relative_eq!(relaxed.residual, interior().map(residual).fold(0.0, f64::max), epsilon = 1e-12);
        assert_relative_eq!(relaxed.table.unwrap(), u, epsilon = 1e-12);
    }
}

/// The second grid also takes several launches.
fn sor_keeps_its_order_with_more_sweeps_than_blocks(backend: Backend) {
    let mut random = Random::new(1);
    for (shape, sweeps) in
        [((200 * scale().min(8), 400 * scale().min(4)), 11), ((36, 5), 1100 * scale().min(6) as u64)]
    {
        let u = Array2::from_shape_simple_fn(shape, || random.unit() as f32);
        let problem = Sor::new(u.view()).omega(1.999).sweeps(sweeps).with_table();
        assert_eq!(agreed(&subjects(backend), &problem).sweeps, sweeps);
    }
}

fn sor_converges_at_second_order(backend: Backend) {
    let errors = [8, 16, 32, 64].map(|steps: usize| {
        let h = 1.0 / steps as f64;
        let exact = Array2::from_shape_fn((steps + 1, steps + 1), |(i, j)| {
            (PI * i as f64 * h).sin() * (j as f64 * h).exp()
        });
        let (mut start, f) = (exact.clone(), &exact * (PI * PI - 1.0));
        start.slice_mut(s![1..steps, 1..steps]).fill(0.0);
        let problem = Sor::new(start.view()).rhs(f.view()).spacing(h).tolerance(1e-11).with_table();
        let relaxed = agreed(&[usual_solver(backend)], &problem);
        // Any omega but the best would need far more.
        assert!(relaxed.converged && relaxed.sweeps <= 6 * steps as u64, "{} sweeps", relaxed.sweeps);
        (relaxed.table.unwrap() - exact).fold(0.0, |error, miss| miss.abs().max(error))
    });
    errors.windows(2).for_each(|pair| assert_relative_eq!(pair[0] / pair[1], 4.0, max_relative = 0.03));
}

/// The solution is `offset + x (1 - x) / 2`, which the five-point stencil has exactly. Its range is 1/8.
fn sor_converges_or_stalls_from_any_guess(backend: Backend) {
    let steps = if backend == Backend::Cpu || scale() > 1 { 256 } else { 64 };
    let (solver, h) = (usual_solver(backend), 1.0 / steps as f64);
    let f = Array2::ones((steps + 1, steps + 1));
    let exact = |offset: f64| {
        Array2::from_shape_fn(f.dim(), |(i, _)| offset + i as f64 * h * (1.0 - i as f64 * h) / 2.0)
    };
    let guess = |offset: f64, miss: f64| {
        let mut start = exact(offset);
        start.slice_mut(s![1..steps, 1..steps]).mapv_inplace(|u| u + miss);
        start
    };
    let error =
        |u: Array2<f64>, offset| 8.0 * (u - exact(offset)).fold(0.0, |error, miss| miss.abs().max(error));
    for miss in [-300.0, 1e6, 1e-5, 1e-12] {
        let start = guess(300.0, miss);
        let relaxed = solver.solve(&Sor::new(start.view()).rhs(f.view()).spacing(h).with_table()).unwrap();
        assert!(relaxed.converged && !relaxed.stalled && relaxed.sweeps < 8 * steps as u64, "{relaxed:?}");
        assert_eq!(relaxed.sweeps == 0, miss == 1e-12);
        assert!(error(relaxed.table.unwrap(), 300.0) < 1e-6);
    }
    for (offset, converges) in [(0.0, true), (3e4, false)] {
        let (start, f) = (narrow(&guess(offset, -1.0)), narrow(&f));
        let relaxed = solver.solve(&Sor::new(start.view()).rhs(f.view()).spacing(h).with_table()).unwrap();
        assert!(relaxed.stalled && relaxed.sweeps < 8 * steps as u64, "{relaxed:?}");
        assert_eq!(
            (relaxed.converged, error(relaxed.table.unwrap().mapv(f64::from), offset) < 1e-3),
            (converges, converges)
        );
    }
    for level in [0.0_f32, 300.0] {
        let mut start = Array2::from_elem((20, 30), level);
        start.slice_mut(s![1..19, 1..29]).fill(7.0);
        let relaxed = solver.solve(&Sor::new(start.view()).with_table()).unwrap();
        assert!(relaxed.converged && relaxed.table.unwrap().iter().all(|u| (u - level).abs() < 1e-3));
    }
}

fn travel_times_equal_the_definition(backend: Backend) {
    let subjects = subjects(backend);
    for (shape, mut random) in shapes(0) {
        let obstacles = random.pick(&[0.0, 0.2]);
        let speed = Array2::from_shape_simple_fn(shape, || {
            if random.chance(obstacles) { -0.0 } else { 1.0 + random.unit() }
        });
        let sources: Vec<_> =
            (0..=random.below(3)).map(|_| (random.below(shape.0), random.below(shape.1))).collect();
        let (hy, hx) = random.pick(&[(1.0, 1.0), (0.5, 2.0), (3.0, 0.1)]);
        // A run that is cut short shows the order of the visits, which the fixed point does not.
        let coarse = narrow(&speed);
        agreed(
            &subjects,
            &Eikonal::new(coarse.view(), sources.clone()).spacing(hy, hx).max_sweeps(1).with_table(),
        );
        let settled = agreed(
            &subjects,
            &Eikonal::new(speed.view(), sources.clone()).spacing(hy, hx).scheme(Scheme::Plain).with_table(),
        );
        assert!(settled.converged);

        let times = settled.table.unwrap();
        let at = |i: usize, j: usize| times.get((i, j)).copied().unwrap_or(INF);
        for ((i, j), &time) in times.indexed_iter() {
            let (a, b) =
                (at(i.wrapping_sub(1), j).min(at(i + 1, j)), at(i, j.wrapping_sub(1)).min(at(i, j + 1)));
            let (s, q) = (1.0 / speed[[i, j]].abs(), hy * hy + hx * hx);
            let mut t = (a + hy * s).min(b + hx * s);
            if t > a.max(b) {
                t = (a * hx * hx + b * hy * hy + hy * hx * (q * s * s - (a - b).powi(2)).sqrt()) / q;
            }
            assert_relative_eq!(time, if sources.contains(&(i, j)) { 0.0 } else { t }, max_relative = 1e-13);
        }
    }
}

/// Floods from the highest seed down, with no sweeps.
fn dilate(seed: &Array2<i32>, mask: &Array2<i32>, connectivity: Connectivity) -> Array2<i32> {
    let mut table = seed.clone();
    let mut waiting: std::collections::BinaryHeap<_> =
        seed.indexed_iter().map(|(at, &level)| (level, at)).collect();
    while let Some((level, (i, j))) = waiting.pop() {
        for (down, right) in ndarray::indices((3, 3)) {
            let next = ((i + down).wrapping_sub(1), (j + right).wrapping_sub(1));
            if (connectivity == Connectivity::Eight || down == 1 || right == 1)
                && let Some(cell) = table.get_mut(next).filter(|cell| **cell < level.min(mask[next]))
            {
                *cell = level.min(mask[next]);
                waiting.push((*cell, next));
            }
        }
    }
    table
}

fn reconstruction_equals_the_definition(backend: Backend) {
    let subjects = subjects(backend);
    for (shape, mut random) in shapes(0) {
        let connectivity = random.pick(&[Connectivity::Four, Connectivity::Eight]);
        let mask = Array2::from_shape_simple_fn(shape, || random.between(-20, 20));
        let seed = mask.mapv(|level| if random.chance(0.01) { level } else { -20 });
        let expected = dilate(&seed, &mask, connectivity);
        let dilation =
            Reconstruct::dilation(seed.view(), mask.view()).connectivity(connectivity).with_table();
        assert_eq!(agreed(&subjects, &dilation).table.unwrap(), expected);

        let upside_down = |array: &Array2<i32>| array.mapv(|level| -f64::from(level));
        let (high, low) = (upside_down(&seed), upside_down(&mask));
        let erosion = Reconstruct::erosion(high.view(), low.view()).connectivity(connectivity).with_table();
        agreed(&subjects, &erosion.clone().max_sweeps(1));
        assert_eq!(usual_solver(backend).solve(&erosion).unwrap().table.unwrap(), upside_down(&expected));

        let is_inside = |i: usize, j: usize| i > 0 && j > 0 && i + 1 < shape.0 && j + 1 < shape.1;
        let ring =
            Zip::indexed(&mask).map_collect(|(i, j), &level| if is_inside(i, j) { -20 } else { level });
        let filled = usual_solver(backend)
            .solve(&Reconstruct::fill(low.view()).connectivity(connectivity).with_table());
        assert_eq!(filled.unwrap().table.unwrap(), upside_down(&dilate(&ring, &mask, connectivity)));
    }
}

fn a_maze_costs_what_its_corridor_does(backend: Backend) {
    let subjects = subjects(backend);
    // One corridor, down a column and up the next.
    let is_open = |(i, j): (usize, usize)| j % 2 == 0 || i == if j % 4 == 1 { 39 } else { 0 };
    let speed = Array2::from_shape_fn((40, 301), |at| f64::from(is_open(at)));
    let problem = Eikonal::new(speed.view(), [(0, 0)]).scheme(Scheme::Plain).with_table();
    let settled = agreed(&subjects, &problem);
    // It turns 300 times, and enters each tile 16 times.
    assert!(settled.converged && (8..=17).contains(&settled.sweeps), "{}", settled.sweeps);
    assert_eq!(settled.table.unwrap()[[39, 300]], 151.0 * 39.0 + 300.0);
    for (limit, converged) in [(settled.sweeps - 1, false), (settled.sweeps, true)] {
        let stopped = subjects[0].solve(&problem.clone().max_sweeps(limit)).unwrap();
        assert_eq!((stopped.sweeps, stopped.converged), (limit, converged));
    }

    // One thread that passes through the corners of tiles.
    let mask = Array2::from_shape_fn((128, 128), |(i, j)| u8::from(i + j == 127));
    for end in [(0, 127), (127, 0)] {
        let seed = Array2::from_shape_fn(mask.dim(), |at| u8::from(at == end));
        let thread = Reconstruct::dilation(seed.view(), mask.view()).with_table();
        assert_eq!(agreed(&subjects, &thread).table.unwrap(), mask);
    }
}

fn every_type_keeps_its_extremes(backend: Backend) {
    fn check<T: Pixel>(solver: &Solver, [low, middle, high]: [T; 3]) {
        let mask = array![[high, middle, high, low, high]];
        let (under, over) = (array![[high, low, low, low, low]], array![[high, high, high, low, high]]);
        let table = |problem: Reconstruct<'_, T>| solver.solve(&problem.with_table()).unwrap().table.unwrap();
        assert_eq!(
            table(Reconstruct::dilation(under.view(), mask.view())),
            array![[high, middle, middle, low, low]]
        );
        assert_eq!(table(Reconstruct::erosion(over.view(), mask.view())), over);
    }
    let solver = usual_solver(backend);
    macro_rules! integers {
        ($($type:ty),*) => {$(check(&solver, [<$type>::MIN, <$type>::MAX - 1, <$type>::MAX]);)*};
    }
    integers!(u8, u16, u32, u64, i8, i16, i32, i64);
    check(&solver, [f32::NEG_INFINITY, -1e-45, f32::INFINITY]);
    check(&solver, [-INF, -5e-324, INF]);

    let (seed, mask) = (array![[0.0, -0.0]], array![[-0.0, 0.0]]);
    let zeros = solver.solve(&Reconstruct::dilation(seed.view(), mask.view()).with_table()).unwrap();
    assert_eq!(zeros.table.unwrap().mapv(f64::to_bits), array![[0, 0]]);
}

fn sweeps_report_progress_and_can_be_cancelled(backend: Backend) {
    let reports = Arc::new(Mutex::new(Vec::new()));
    let seen = Arc::clone(&reports);
    let watched = Options::default().progress(move |progress: Progress| {
        seen.lock().unwrap().push(progress);
        if progress.total > 1 << 40 && progress.done > 0 {
            ControlFlow::Break(())
        } else {
            ControlFlow::Continue(())
        }
    });
    let (solver, grid) = (Subject::new(backend, "", watched), Array2::from_elem((100, 100), 1.0));
    let endless = Sor::new(grid.view()).sweeps(1 << 40);
    assert!(matches!(solver.solve(&endless), Err(Error::Cancelled)));

    reports.lock().unwrap().clear();
    let settled = solver.solve(&Eikonal::new(grid.view(), [(50, 50)])).unwrap();
    let cells = solver.take_stats().cells;
    assert!((20_000..=2 * settled.sweeps * 16 * 1024).contains(&cells), "{cells}");
    let reports = reports.lock().unwrap();
    assert!(
        reports.is_sorted_by_key(|report| report.done)
            && reports.iter().all(|report| report.done <= report.total)
    );
    assert!(reports.last().is_some_and(|last| last.done == last.total && last.done == cells));
}

#[test]
fn a_grid_without_an_interior_or_without_an_error_is_solved_at_once() {
    let (solver, thin, flat) =
        (usual_solver(Backend::Cpu), array![[1.0, 2.0, 3.0]], Array2::from_elem((5, 5), 2.0));
    for start in [thin, flat] {
        let relaxed = solver.solve(&Sor::new(start.view()).with_table()).unwrap();
        assert_eq!(
            (relaxed.sweeps, relaxed.converged, relaxed.residual, relaxed.table),
            (0, true, 0.0, Some(start))
        );
    }
}

#[test]
fn bad_input_is_refused_with_its_place() {
    #[track_caller]
    fn refused<P: Problem<Solution: Debug>>(problem: P, message: &str) {
        let error = usual_solver(Backend::Cpu).solve(&problem).unwrap_err().to_string();
        assert!(error.contains(message), "{error}");
    }
    let ones = Array2::<f64>::ones((3, 4));
    let with = |value| Array2::from_shape_fn((3, 4), |at| if at == (1, 2) { value } else { 1.0 });
    let sor = || Sor::new(ones.view());
    for omega in [0.0, 2.0, -1.0, f64::NAN] {
        refused(sor().omega(omega), "omega must lie between 0 and 2");
    }
    refused(sor().spacing(0.0), "a spacing must be positive");
    refused(sor().tolerance(-1.0), "the tolerance must be 0 or more");
    refused(sor().rhs(ones.t()), "the starting grid is 3 x 4, and the right-hand side is 4 x 3");
    refused(Sor::new(ones.view()).rhs(with(INF).view()), "the right-hand side holds inf at row 1, column 2");
    refused(Sor::new(with(f64::MAX).view()), "overflows f64");
    refused(Sor::new(ones.slice(s![..0, ..])), "is empty");

    for speed in [-1.0, f64::NAN, INF, 1e-200, 1e200] {
        refused(Eikonal::new(with(speed).view(), [(0, 0)]), "at row 1, column 2");
    }
    refused(Eikonal::new(ones.view(), []), "at least one source");
    refused(Eikonal::new(ones.view(), [(0, 0), (3, 0)]), "the source 3,0 is outside the grid");

    refused(Reconstruct::dilation(with(2.0).view(), ones.view()), "above the mask at row 1, column 2");
    refused(Reconstruct::erosion(with(0.0).view(), ones.view()), "below the mask at row 1, column 2");
    refused(Reconstruct::dilation(ones.t(), ones.view()), "the shapes differ");
    refused(Reconstruct::erosion(ones.view(), with(f64::NAN).view()), "holds NaN at row 1, column 2");
}
