//! The corrected scheme against known times, and surveys: sources between nodes, receivers and rays.

use approx::assert_relative_eq;
use ndarray::{Array2, ArrayD, ArrayView1, Axis, Dimension, Zip, array, s};
use wavetile::{Backend, Eikonal, Options, Scheme};

use crate::stencils::{agreed, subjects};
use crate::support::solvers::{Subject, on_every_backend, seeds, usual_solver};

on_every_backend!(a_constant_speed_is_exact_from_any_sources, each_source_gives_its_own_table);

fn distance(a: ArrayView1<f64>, b: ArrayView1<f64>, spacings: &[f64]) -> f64 {
    (0..a.len()).map(|axis| ((a[axis] - b[axis]) * spacings[axis]).powi(2)).sum::<f64>().sqrt()
}

fn length(ray: &Array2<f64>, spacings: &[f64]) -> f64 {
    (1..ray.nrows()).map(|end| distance(ray.row(end - 1), ray.row(end), spacings)).sum()
}

fn a_constant_speed_is_exact_from_any_sources(backend: Backend) {
    let shapes: [&[usize]; 6] = [&[45, 70], &[1, 40], &[40, 1], &[11, 12, 19], &[20, 1, 35], &[33, 34]];
    for (seed, mut random) in seeds(shapes.len()) {
        let shape = shapes[seed % shapes.len()];
        let spacings = Vec::from_iter(shape.iter().map(|_| random.pick(&[1.0, 2.5, 0.4])));
        // Halves put a source as near to one node as to the next.
        let steps = [1.0, 2.0, 1e6][seed % 3];
        let [sources, receivers] = [1 + seed % 2 * 2, 5].map(|count| {
            let index = |(_, axis): (usize, usize)| {
                (random.unit() * (shape[axis] - 1) as f64 * steps).round() / steps
            };
            Array2::from_shape_fn((count, shape.len()), index)
        });
        let exact = |at: ArrayView1<f64>| {
            sources
                .outer_iter()
                .map(|source| distance(source, at, &spacings) / 3.0)
                .fold(f64::INFINITY, f64::min)
        };
        let speed = ArrayD::from_elem(shape, 3.0);
        let problem = Eikonal::from_positions(speed.view(), sources.view())
            .spacings(&spacings)
            .receivers(receivers.view());
        let settled = agreed(&[usual_solver(backend)], &problem.with_table().with_rays());
        for (cell, &time) in settled.table.unwrap().indexed_iter() {
            assert_relative_eq!(
                time,
                exact(cell.as_array_view().mapv(|index| index as f64).view()),
                epsilon = 1e-5
            );
        }
        for ((receiver, &time), ray) in receivers.outer_iter().zip(&settled.times).zip(&settled.rays) {
            assert_relative_eq!(
                time,
                exact(receiver),
                epsilon = if sources.nrows() == 1 { 1e-5 } else { 0.3 }
            );
            // Within a cell of where two fronts meet, a ray may follow their crease.
            let two_cells = 2.0 * spacings.iter().copied().fold(0.0, f64::max);
            let is_rival = |source: &ArrayView1<f64>| {
                distance(*source, receiver, &spacings) < 3.0 * exact(receiver) + two_cells
            };
            assert_relative_eq!(
                length(ray, &spacings),
                3.0 * exact(receiver),
                epsilon = if sources.outer_iter().filter(is_rival).count() > 1 { two_cells } else { 0.3 },
                max_relative = 0.01
            );
            assert!(
                ray.row(ray.nrows() - 1) == receiver
                    && sources.outer_iter().any(|source| source == ray.row(0))
            );
        }
    }
}

fn each_source_gives_its_own_table(backend: Backend) {
    let speed = Array2::from_shape_fn((40, 50), |(i, j)| 1.0 + (i * j % 7) as f32);
    let (sources, receivers) =
        (array![[0.0, 0.0], [20.5, 49.0], [39.0, 7.25]], array![[3.3, 44.0], [39.0, 0.0]]);
    let survey = |sources| {
        Eikonal::from_positions(speed.view(), sources).receivers(receivers.view()).with_rays().with_table()
    };
    // This budget holds two of the three grids.
    let mut subjects = subjects(backend);
    subjects.push(Subject::new(backend, ", 50 kB", Options::default().memory(50_000)));
    let all = agreed(&subjects, &survey(sources.view()).each());
    for (index, table) in all.table.unwrap().outer_iter().enumerate() {
        let alone = usual_solver(Backend::Cpu).solve(&survey(sources.slice(s![index..=index, ..]))).unwrap();
        assert_eq!((table, all.times.row(index)), (alone.table.unwrap().view(), alone.times.row(0)));
        assert_eq!(all.rays[2 * index..][..2], alone.rays);
    }
}

/// Rays are then arcs of circles.
#[test]
fn a_speed_that_grows_with_depth_is_right_to_half_a_millisecond() {
    let speed = Array2::from_shape_fn((301, 1001), |(i, _)| 1500.0 + 7.0 * i as f64);
    let exact = |z: f64, x: f64| {
        (1.0 + 0.49 * (z * z + (x - 5000.0).powi(2)) / (3000.0 * (1500.0 + 0.7 * z))).acosh() / 0.7
    };
    let receivers = array![[0.0, 999.5], [150.3, 20.6]];
    let problem = Eikonal::new(speed.view(), [(0, 500)])
        .spacing(10.0, 10.0)
        .receivers(receivers.view())
        .with_rays()
        .with_table();
    let [corrected, plain] = [Scheme::Corrected, Scheme::Plain]
        .map(|scheme| usual_solver(Backend::Cpu).solve(&problem.clone().scheme(scheme)).unwrap());
    let errors = [&corrected, &plain].map(|settled| {
        let table = settled.table.as_ref().unwrap();
        Zip::indexed(table)
            .fold(0.0, |most, (i, j), time| (time - exact(10.0 * i as f64, 10.0 * j as f64)).abs().max(most))
    });
    assert!(errors[0] < 0.2e-3 && (10e-3..11e-3).contains(&errors[1]), "{errors:?}");
    assert_relative_eq!(
        corrected.times,
        array![[exact(0.0, 9995.0), exact(1503.0, 206.0)]],
        epsilon = 0.2e-3
    );
    let (above, half_way) = (1500.0 / 0.7, 4995.0 / 2.0_f64);
    let deepest = corrected.rays[0].column(0).fold(0.0, |deepest, &row| row.max(deepest));
    assert_relative_eq!(10.0 * deepest, half_way.hypot(above) - above, max_relative = 0.01);
}

#[test]
fn obstacles_and_sharp_contrasts_keep_their_times() {
    let solve = |paint: &dyn Fn(usize, usize) -> f64, receiver: [f64; 2]| {
        let (speed, receiver) = (Array2::from_shape_fn((101, 201), |(i, j)| paint(i, j)), array![receiver]);
        let problem =
            Eikonal::new(speed.view(), [(50, 20)]).receivers(receiver.view()).with_rays().with_table();
        let settled = usual_solver(Backend::Cpu).solve(&problem).unwrap();
        let fastest = speed.fold(0.0, |fastest, speed| speed.max(fastest));
        for ((i, j), time) in settled.table.unwrap().indexed_iter() {
            assert!(time * fastest >= 0.999 * (i as f64 - 50.0).hypot(j as f64 - 20.0), "{time} at {i}, {j}");
        }
        (settled.times[[0, 0]], settled.rays[0].clone())
    };
    let (time, ray) = solve(&|i, j| f64::from(j != 60 || !(10..90).contains(&i)), [50.0, 100.0]);
    assert_relative_eq!(time, 2.0 * 40_f64.hypot(40.0), max_relative = 0.01);
    assert_relative_eq!(length(&ray, &[1.0; 2]), time, max_relative = 0.01);
    assert!(ray.outer_iter().all(|at| (at[1] - 60.0).abs() >= 1.0 || !(9.0 < at[0] && at[0] < 90.0)));

    let (time, ray) = solve(&|_, j| f64::from(j != 60), [50.0, 100.0]);
    assert_eq!((time, ray.len_of(Axis(0))), (f64::INFINITY, 0));
    for slowness in [100.0, 1e9] {
        let (time, _) = solve(&|_, j| if j == 60 { 1.0 / slowness } else { 1.0 }, [50.0, 100.0]);
        assert_relative_eq!(time, 79.0 + slowness, max_relative = 1e-3);
    }
    // A head wave.
    let (time, _) = solve(&|_, j| if j < 60 { 1.0 } else { 10.0 }, [0.0, 55.0]);
    assert_relative_eq!(time, 5.0 + 44.0 * 0.99_f64.sqrt(), max_relative = 0.01);
}

#[test]
fn a_slow_wall_beside_the_source_is_as_hard_to_cross_as_any() {
    let speed = Array2::from_shape_fn((41, 41), |(i, _)| if i == 21 { 1e-3 } else { 1.0 });
    let receivers = array![[30.0, 20.0], [10.0, 20.0]];
    let times = |row: f64| {
        let source = array![[row, 20.0]];
        usual_solver(Backend::Cpu)
            .solve(&Eikonal::from_positions(speed.view(), source.view()).receivers(receivers.view()))
            .unwrap()
            .times
    };
    for row in [15.0, 19.0, 20.0, 20.3, 20.49, 20.5] {
        assert_relative_eq!(times(row), array![[1029.0 - row, row - 10.0]], max_relative = 0.01);
    }
    assert_relative_eq!(times(20.75), array![[259.0, 10.75]], max_relative = 0.01);
}

#[test]
fn sources_behind_an_obstacle_do_not_hurry_a_front() {
    let speed = Array2::from_shape_fn((80, 400), |(i, _)| f64::from(i != 40));
    for (across, [row, shift], step, cells_early) in
        [(1.0, [41.0, 0.0], 4, 1.0), (10.0, [41.0, 0.0], 4, 1.0), (10.0, [40.6, 0.5], 2, 6.0)]
    {
        let beyond = (0..398).step_by(step).map(|column| [row, f64::from(column) + shift]);
        let (sources, receiver) =
            (Array2::from(Vec::from_iter(beyond.chain([[39.0, 5.0]]))), array![[38.7, 396.4]]);
        let problem = Eikonal::from_positions(speed.view(), sources.view())
            .spacing(1.0, across)
            .receivers(receiver.view());
        assert_relative_eq!(
            usual_solver(Backend::Cpu).solve(&problem).unwrap().times[[0, 0]],
            391.4 * across,
            epsilon = cells_early * across
        );
    }
}

#[test]
fn a_receiver_hears_only_its_side_of_a_diagonal_wall_and_every_source_on_it() {
    let speed = Array2::from_shape_fn((70, 70), |(i, j)| f64::from(i != j || i >= 60));
    let (sources, receivers) =
        (array![[10.0, 11.0], [5.3, 40.3], [4.6, 39.6]], array![[10.6, 10.4], [10.1, 10.9], [4.6, 39.6]]);
    let problem =
        Eikonal::from_positions(speed.view(), sources.view()).receivers(receivers.view()).with_rays();
    let settled = usual_solver(Backend::Cpu).solve(&problem).unwrap();
    assert_relative_eq!(
        settled.times,
        array![[128.5, 0.02_f64.sqrt(), 0.0]],
        epsilon = 0.1,
        max_relative = 0.04
    );
    assert_relative_eq!(length(&settled.rays[0], &[1.0; 2]), 128.5, max_relative = 0.04);
}

/// Each step there is lost in rounding.
#[test]
fn a_fast_region_behind_a_very_slow_wall_settles() {
    let speed =
        Array2::from_shape_fn((70, 90), |(i, j)| if j == 5 { 1e-9 } else { 1.0 + (i * j % 5) as f32 });
    let table =
        agreed(&subjects(Backend::Cpu), &Eikonal::new(speed.view(), [(3, 0)]).with_table()).table.unwrap();
    assert!(table.slice(s![.., 6..]).iter().all(|time| (0.9e9..1.1e9).contains(time)));
}

#[test]
fn a_bad_position_is_refused_by_name() {
    let speed = array![[0.0, 0.0, 1.0], [0.0, 0.0, 1.0]];
    let refusal = |sources: Array2<f64>, receivers: Array2<f64>| {
        let problem = Eikonal::from_positions(speed.view(), sources.view()).receivers(receivers.view());
        usual_solver(Backend::Cpu).solve(&problem).unwrap_err().to_string()
    };
    assert_eq!(refusal(array![[0.5, 0.5]], array![[0.0, 0.0]]), "the source 0.5,0.5 lies inside an obstacle");
    assert!(
        refusal(array![[0.5, 1.5]], array![[1.01, 0.0]])
            .starts_with("the receiver 1.01,0 is outside the grid")
    );
    assert!(
        refusal(array![[f64::NAN, 1.5]], array![[0.0, 0.0]]).starts_with("the source NaN,1.5 is outside")
    );
    assert_eq!(
        refusal(array![[0.0, 0.0, 0.0]], array![[0.0, 0.0]]),
        "the source 0,0,0 has 3 numbers, and the grid has 2 axes"
    );
}
