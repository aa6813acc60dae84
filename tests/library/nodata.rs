//! Cells with no data, in each problem that gives them a meaning.

use ndarray::{Array2, array};
use wavetile::{Backend, CheapestPath, Connectivity, Eikonal, Integral, Reconstruct, Scheme};

use crate::support::solvers::{on_every_backend, usual_solver};

on_every_backend!(water_drains_into_nodata, nodata_is_an_obstacle_or_nothing);

fn water_drains_into_nodata(backend: Backend) {
    let solver = usual_solver(backend);
    let ground =
        |hole: i16| array![[9, 9, 9, 9, 9, 9], [9, 1, 9, 9, 2, 9], [9, 9, hole, 9, 9, 9], [9, 9, 9, 9, 9, 9]];
    for hole in [i16::MIN, 0, i16::MAX] {
        let (ground, mut expected) = (ground(hole), ground(hole));
        let mask = ground.mapv(|level| level == hole);
        let fill = Reconstruct::fill(ground.view()).nodata(mask.view()).with_table();
        expected[[1, 4]] = 9;
        assert_eq!(solver.solve(&fill).unwrap().table.unwrap(), expected);
        expected[[1, 1]] = 9;
        assert_eq!(solver.solve(&fill.connectivity(Connectivity::Four)).unwrap().table.unwrap(), expected);
    }
    let ground = ground(0).mapv(|level| if level == 0 { f32::NAN } else { level.into() });
    let filled = solver.solve(&Reconstruct::fill(ground.view()).with_table()).unwrap().table.unwrap();
    assert_eq!((filled[[1, 1]], filled[[1, 4]], filled[[2, 2]].is_nan()), (1.0, 9.0, true));
}

fn nodata_is_an_obstacle_or_nothing(backend: Backend) {
    let solver = usual_solver(backend);
    let mask = array![[false, true, false], [false, false, false]];
    for hole in [-9999.0, f64::NAN] {
        let grid = array![[1.0, hole, 1.0], [1.0, 2.0, 1.0]];
        let times = solver.solve(
            &Eikonal::new(grid.view(), [(0, 0)]).scheme(Scheme::Plain).nodata(mask.view()).with_table(),
        );
        assert_eq!(times.unwrap().table.unwrap(), array![[0.0, f64::INFINITY, 3.5], [1.0, 1.5, 2.5]]);
        assert_eq!(solver.solve(&CheapestPath::new(grid.view()).nodata(mask.view())).unwrap().value, 4.0);
        assert_eq!(solver.solve(&Integral::new(grid.view()).nodata(mask.view())).unwrap().total, 6.0);
    }
}

#[test]
fn a_mask_that_makes_no_sense_is_refused() {
    let solver = usual_solver(Backend::Cpu);
    let (grid, mask) = (Array2::<f64>::ones((2, 3)), Array2::from_elem((2, 3), true));
    let (grid, mask) = (grid.view(), mask.view());
    let refusals = [
        (solver.solve(&Reconstruct::fill(grid).nodata(mask.t())).err(), "the no-data mask is 3 x 2"),
        (solver.solve(&Integral::new(grid).nodata(mask.t())).err(), "the no-data mask is 3 x 2"),
        (solver.solve(&Reconstruct::dilation(grid, grid).nodata(mask)).err(), "has no meaning"),
        (solver.solve(&Eikonal::new(grid, [(1, 2)]).nodata(mask)).err(), "1,2 lies on a cell with no data"),
    ];
    for (error, message) in refusals {
        assert!(error.as_ref().is_some_and(|error| error.to_string().contains(message)), "{error:?}");
    }
}
