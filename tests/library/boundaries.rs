//! Over-relaxation with fixed cells, insulated sides and unequal spacings.

use approx::assert_relative_eq;
use ndarray::{Array2, ArrayD, Dimension, IxDyn, array};
use wavetile::{Backend, Face, Sor};

use crate::stencils::{agreed, subjects};
use crate::support::solvers::{on_every_backend, seeds, usual_solver};

on_every_backend!(sweeps_equal_the_definition);

fn sweeps_equal_the_definition(backend: Backend) {
    let (subjects, shapes): (_, [&[usize]; 6]) =
        (subjects(backend), [&[2, 2], &[33, 65], &[64, 2], &[2, 3, 4], &[4, 35, 67], &[3, 520]]);
    for (seed, mut random) in seeds(2 * shapes.len()) {
        let shape = shapes[seed % shapes.len()];
        let [mut u, f] = [(); 2].map(|()| ArrayD::from_shape_simple_fn(shape, || random.unit() - 0.5));
        let mut fixed = u.mapv(|value| value > 0.4);
        fixed[IxDyn::zeros(shape.len())] = true;
        let faces = Face::all(shape.len());
        let insulated =
            Vec::from_iter(faces.iter().copied().filter(|_| seed < shapes.len() || random.chance(0.5)));
        let spacings = Vec::from_iter(shape.iter().map(|_| random.pick(&[1.0, 0.5, 3.0])));
        let narrow = u.mapv(|value| value as f32);
        agreed(
            &subjects,
            &Sor::new(narrow.view()).fixed(fixed.view()).neumann(insulated.clone()).sweeps(2).with_table(),
        );
        let problem = Sor::new(u.view())
            .rhs(f.view())
            .fixed(fixed.view())
            .neumann(insulated.clone())
            .spacings(&spacings);
        let found = agreed(&subjects, &problem.omega(1.3).sweeps(3).with_table()).table.unwrap();

        for cell in (0..3).flat_map(|_| ndarray::indices(shape)) {
            let is_on = |side: usize| cell[side / 2] == side % 2 * (shape[side / 2] - 1);
            if fixed[&cell]
                || faces.iter().enumerate().any(|(side, face)| is_on(side) && !insulated.contains(face))
            {
                continue;
            }
            let (mut sum, mut weights) = (f[&cell], 0.0);
            for side in 0..faces.len() {
                let (axis, mut other) = (side / 2, cell.clone());
                other[axis] = if (side % 2 == 0) != is_on(side) { cell[axis] - 1 } else { cell[axis] + 1 };
                (sum, weights) = (sum + u[other] / spacings[axis].powi(2), weights + spacings[axis].powi(-2));
            }
            u[&cell] = -0.3 * u[&cell] + 1.3 * sum / weights;
        }
        assert_relative_eq!(found, u, epsilon = 1e-12);
    }
}

/// The solution is `x (2 - x) / 2`, which has no slope at 1, and which the differences have exactly.
#[test]
fn a_rod_that_is_held_at_one_end_converges_by_default() {
    for shape in [&[9, 201][..], &[5, 6, 101]] {
        let (axes, steps) = (shape.len(), (shape[shape.len() - 1] - 1) as f64);
        let exact =
            ArrayD::from_shape_fn(shape, |cell| cell[axes - 1] as f64 / steps).mapv(|x| x * (2.0 - x) / 2.0);
        let (start, f, end) = (ArrayD::<f64>::zeros(shape), ArrayD::ones(shape), exact.mapv(|u| u == 0.0));
        let problem = Sor::new(start.view())
            .rhs(f.view())
            .spacings(&[0.02, 0.01, 1.0 / steps][3 - axes..])
            .with_table();
        let sides = || Face::all(axes).iter().copied();
        for problem in [
            problem.clone().neumann(sides().filter(|&side| side != Face::Left)),
            problem.neumann(sides()).fixed(end.view()),
        ] {
            let relaxed = usual_solver(Backend::Cpu).solve(&problem).unwrap();
            assert!(
                relaxed.converged && !relaxed.stalled && relaxed.sweeps < 30 * steps as u64,
                "{}",
                relaxed.sweeps
            );
            assert_relative_eq!(relaxed.table.unwrap(), exact, epsilon = 0.5e-6);
        }
    }
}

/// All that it holds must drain through that one cell, which is as slow as a closed grid can be.
#[test]
fn one_fixed_cell_sets_the_level_of_a_closed_grid() {
    for shape in [&[60, 70][..], &[12, 13, 14]] {
        let fixed = ArrayD::from_shape_fn(shape, |cell| cell.slice().iter().all(|&index| index == 0));
        let start = fixed.mapv(|is_fixed| if is_fixed { 300.0 } else { 0.0 });
        let problem =
            Sor::new(start.view()).fixed(fixed.view()).neumann(Face::all(shape.len()).iter().copied());
        let relaxed = usual_solver(Backend::Cpu).solve(&problem.with_table()).unwrap();
        assert!(relaxed.converged && relaxed.table.unwrap().iter().all(|u| f64::abs(u - 300.0) < 3e-4));
    }
}

#[test]
fn impossible_boundaries_are_refused_with_the_reason() {
    let (grid, row, none) =
        (Array2::<f64>::ones((3, 4)), array![[1.0, 2.0]], Array2::from_elem((3, 4), false));
    let closed = Sor::new(grid.view()).neumann(Face::all(2).iter().copied());
    let refusals = [
        (closed.clone(), "every side is insulated and no cell is fixed"),
        (closed.clone().fixed(none.view()), "every side is insulated and no cell is fixed"),
        (closed.fixed(none.t()), "the mask of fixed cells is 4 x 3"),
        (Sor::new(grid.view()).neumann([Face::Back]), "a matrix has no back side"),
        (
            Sor::new(row.view()).neumann([Face::Top, Face::Bottom]),
            "a single row cannot be insulated on both sides",
        ),
        (Sor::new(grid.view()).spacings(&[1e-100, 1e100]), "too far apart"),
    ];
    for (problem, message) in refusals {
        let error = usual_solver(Backend::Cpu).solve(&problem).unwrap_err().to_string();
        assert!(error.contains(message), "{error}");
    }
}
