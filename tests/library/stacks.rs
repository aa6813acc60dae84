//! A stack of cost matrices gives what each gives alone.

use ndarray::{Array3, s};
use wavetile::{Backend, CheapestPath, CheapestPaths};

use crate::support::solvers::{any_shape, on_every_backend, seeds, usual_solver};

on_every_backend!(each_matrix_within_its_lengths, faults_name_their_matrix);

fn each_matrix_within_its_lengths(backend: Backend) {
    let (solver, reference) = (usual_solver(backend), usual_solver(Backend::Reference));
    for (count, mut random) in seeds(6) {
        let (height, width) = any_shape(&mut random, 80);
        let costs = Array3::from_shape_simple_fn((count, height, width), || random.unit() - 0.3);
        let mask = costs.mapv(|cost| cost > 0.65);
        let lengths = Vec::from_iter((0..count).map(|_| (1 + random.below(height), 1 + random.below(width))));
        let problem =
            CheapestPaths::new(costs.view()).nodata(mask.view()).lengths(&lengths).window(7).with_path();
        let found = solver.solve(&problem.clone().with_table()).unwrap();
        let mut tables = Array3::from_elem(costs.dim(), f64::INFINITY);
        for (k, &(rows, columns)) in lengths.iter().enumerate() {
            let part = s![k, ..rows, ..columns];
            let alone = CheapestPath::new(costs.slice(part)).nodata(mask.slice(part)).window(7).with_path();
            assert_eq!(found.routes[k], reference.solve(&alone).unwrap());
            tables.slice_mut(part).assign(&reference.solve(&alone.with_table()).unwrap().table.unwrap());
        }
        assert_eq!(solver.solve(&problem).unwrap().routes, found.routes);
        assert_eq!((found.routes.len(), found.table), (count, Some(tables)));
    }
}

fn faults_name_their_matrix(backend: Backend) {
    let (solver, mut costs) = (usual_solver(backend), Array3::<f32>::ones((3, 4, 5)));
    (costs[[1, 3, 2]], costs[[2, 0, 0]]) = (f32::NAN, f32::NAN);
    let error =
        |lengths| solver.solve(&CheapestPaths::new(costs.view()).lengths(lengths)).unwrap_err().to_string();
    assert_eq!(
        error(&[(4, 5); 3]),
        "matrix 1: the cost matrix holds NaN at row 3, column 2 (counted from 0)"
    );
    assert_eq!(error(&[(4, 5); 2]), "there are 3 cost matrices, but lengths for 2");
    assert_eq!(error(&[(4, 5), (4, 6), (1, 1)]), "matrix 1: its lengths are 4 x 6, but it is only 4 x 5");
    assert_eq!(error(&[(0, 5); 3]), "matrix 0: the cost matrix is empty: it has 0 rows and 5 columns");
}
