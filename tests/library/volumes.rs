//! Stencils with three axes: against the definitions, and bit for bit against the reference.

use std::collections::BinaryHeap;

use approx::assert_relative_eq;
use ndarray::{Array3, Axis, ShapeBuilder, s};
use wavetile::{Backend, Connectivity, Eikonal, Reconstruct, Scheme, Sor};

use crate::stencils::{agreed, subjects};
use crate::support::random::Random;
use crate::support::solvers::{on_every_backend, scale, seeds, usual_solver};

on_every_backend!(sor_goes_plane_by_plane, travel_times_equal_the_definition, reconstruction_equals_a_flood);

/// At or beside the edges of tiles, thin along each axis, and then random.
fn shapes() -> impl Iterator<Item = ([usize; 3], Random)> {
    let edges = [[1, 1, 1], [9, 8, 17], [40, 2, 3], [2, 35, 2], [3, 1, 70], [5, 33, 1]];
    seeds(edges.len() + 1).map(move |(seed, mut random)| {
        let any = [(); 3].map(|()| 1 + random.below(20 * scale().min(3)));
        (edges.get(seed).copied().unwrap_or(any), random)
    })
}

fn beside<T: Copy>(volume: &Array3<T>, cell: (usize, usize, usize), axis: usize, step: isize) -> Option<T> {
    let mut place = <[usize; 3]>::from(cell);
    place[axis] = place[axis].wrapping_add_signed(step);
    volume.get(place).copied()
}

fn sor_goes_plane_by_plane(backend: Backend) {
    let subjects = subjects(backend);
    for (interior, mut random) in shapes() {
        let (shape, spacings) = (interior.map(|length| length + 2), [0.5, random.pick(&[2.0, 1.0]), 2.0]);
        let [mut u, f] = [(); 2].map(|()| Array3::from_shape_simple_fn(shape, || random.unit() - 0.5));
        let (narrow, sweeps) = (u.mapv(|value| value as f32).reversed_axes(), random.pick(&[1, 2, 9]));
        agreed(&subjects, &Sor::new(narrow.view()).sweeps(sweeps).with_table());
        let problem =
            Sor::new(u.view()).rhs(f.view()).spacings(&spacings).omega(1.5).sweeps(sweeps).with_table();
        let relaxed = agreed(&subjects, &problem);

        let cells = || ndarray::indices(interior).into_iter().map(|(k, i, j)| (k + 1, i + 1, j + 1));
        let residual = |u: &Array3<f64>, cell| {
            let bend =
                |axis| beside(u, cell, axis, -1).unwrap() + beside(u, cell, axis, 1).unwrap() - 2.0 * u[cell];
            f[cell] + (0..3).map(|axis| bend(axis) / spacings[axis].powi(2)).sum::<f64>()
        };
        for cell in (0..sweeps).flat_map(|_| cells()) {
            u[cell] +=
                1.5 * residual(&u, cell) / spacings.iter().map(|spacing| 2.0 / spacing.powi(2)).sum::<f64>();
        }
        assert_relative_eq!(
            relaxed.residual,
            cells().map(|cell| residual(&u, cell).abs()).fold(0.0, f64::max),
            epsilon = 1e-12
        );
        assert_relative_eq!(relaxed.table.unwrap(), u, epsilon = 1e-12);
    }
}

fn travel_times_equal_the_definition(backend: Backend) {
    let subjects = subjects(backend);
    for (shape, mut random) in shapes() {
        let speed = Array3::from_shape_simple_fn(shape.set_f(random.chance(0.3)), || {
            if random.chance(0.1) { 0.0 } else { 1.0 + random.unit() }
        });
        let sources =
            [(); 2].map(|()| <(usize, usize, usize)>::from(shape.map(|length| random.below(length))));
        let (spacings, narrow) =
            (random.pick(&[[1.0; 3], [0.5, 2.0, 1.3]]), speed.mapv(|speed| speed as f32));
        agreed(&subjects, &Eikonal::new(narrow.view(), sources).spacings(&spacings).with_table());
        let problem =
            Eikonal::new(speed.view(), sources).spacings(&spacings).scheme(Scheme::Plain).with_table();
        let times = agreed(&subjects, &problem).table.unwrap();
        for (cell, &time) in times.indexed_iter() {
            let earlier = [0, 1, 2].map(|axis| {
                [-1, 1]
                    .into_iter()
                    .filter_map(|step| beside(&times, cell, axis, step))
                    .fold(f64::INFINITY, f64::min)
            });
            if sources.contains(&cell) {
                assert_eq!(time, 0.0);
            } else if speed[cell] == 0.0 || earlier == [f64::INFINITY; 3] {
                assert_eq!(time, f64::INFINITY);
            } else {
                let gradient = (0..3)
                    .map(|axis| ((time - earlier[axis]).max(0.0) / spacings[axis]).powi(2))
                    .sum::<f64>()
                    .sqrt();
                assert_relative_eq!(gradient * speed[cell], 1.0, epsilon = 1e-12);
            }
        }
    }
}

fn reconstruction_equals_a_flood(backend: Backend) {
    let subjects = subjects(backend);
    for (shape, mut random) in shapes() {
        let mask = Array3::from_shape_simple_fn(shape, || random.between(-20, 20).pow(3));
        let seed = mask.mapv(|level| if random.chance(0.01) { level } else { -8000 });
        for (connectivity, most_axes) in [(Connectivity::Six, 1), (Connectivity::TwentySix, 3)] {
            let mut expected = seed.clone();
            let mut waiting = BinaryHeap::from_iter(seed.indexed_iter().map(|(at, &level)| (level, at)));
            while let Some((level, (k, i, j))) = waiting.pop() {
                let ways = ndarray::indices((3, 3, 3)).into_iter();
                for (a, b, c) in
                    ways.filter(|&(a, b, c)| a.abs_diff(1) + b.abs_diff(1) + c.abs_diff(1) <= most_axes)
                {
                    let next = ((k + a).wrapping_sub(1), (i + b).wrapping_sub(1), (j + c).wrapping_sub(1));
                    if let Some(cell) = expected.get_mut(next).filter(|cell| **cell < level.min(mask[next])) {
                        *cell = level.min(mask[next]);
                        waiting.push((*cell, next));
                    }
                }
            }
            let dilation =
                Reconstruct::dilation(seed.view(), mask.view()).connectivity(connectivity).with_table();
            assert_eq!(agreed(&subjects, &dilation).table.unwrap(), expected);
            let [high, low] = [&seed, &mask].map(|levels| levels.mapv(|level| -i64::from(level)));
            let erosion =
                Reconstruct::erosion(high.view(), low.view()).connectivity(connectivity).with_table();
            agreed(&[usual_solver(backend)], &erosion.max_sweeps(1));
        }
    }
}

#[test]
fn bad_volumes_are_refused_with_their_plane() {
    let (solver, ones) = (usual_solver(Backend::Cpu), Array3::<f64>::ones((3, 4, 5)));
    let faulty = Array3::from_shape_fn(ones.dim(), |at| if at == (2, 1, 3) { f64::NAN } else { 1.0 });
    let (plane, four) = (ones.index_axis(Axis(0), 0), ones.view().insert_axis(Axis(0)));
    let refusals = [
        (solver.solve(&Sor::new(faulty.view())).err(), "holds NaN at plane 2, row 1, column 3"),
        (
            solver.solve(&Eikonal::new(faulty.view(), [(0, 0, 0)])).err(),
            "holds NaN at plane 2, row 1, column 3",
        ),
        (
            solver.solve(&Reconstruct::dilation(ones.view(), faulty.view())).err(),
            "the mask holds NaN at plane 2",
        ),
        (
            solver.solve(&Eikonal::new(ones.view(), [(3, 0, 0)])).err(),
            "which has 3 planes, 4 rows and 5 columns",
        ),
        (
            solver.solve(&Sor::new(ones.view()).spacings(&[1.0, 2.0])).err(),
            "takes one spacing or 3, and not 2",
        ),
        (solver.solve(&Sor::new(ones.slice(s![..0, .., ..]))).err(), "it has no planes"),
        (solver.solve(&Sor::new(four)).err(), "must have 2 axes or 3"),
        (solver.solve(&Reconstruct::fill(ones.view())).err(), "must have 2 axes"),
        (
            solver
                .solve(&Reconstruct::dilation(ones.view(), ones.view()).connectivity(Connectivity::Four))
                .err(),
            "26 or 6",
        ),
        (solver.solve(&Reconstruct::fill(plane).connectivity(Connectivity::Six)).err(), "8 or 4"),
    ];
    for (error, message) in refusals {
        assert!(
            error.as_ref().is_some_and(|error| error.to_string().contains(message)),
            "{message}: {error:?}"
        );
    }
}
