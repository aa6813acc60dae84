//! Stencils on arrays of three axes and on stacks of pages.

use ndarray::{Array3, Array4, Axis, ShapeBuilder};
use ndarray_npy::{read_npy, write_npy};
use tiff::tags::Tag;

use crate::plots::pixels;
use crate::sandbox::Sandbox;
use crate::tiffs::{Image, cells, open, tiff};

fn speeds((k, i, j): (usize, usize, usize)) -> f32 {
    (1 + k + 2 * i + 3 * j) as f32
}

#[test]
fn a_volume_gives_the_same_table_from_either_order_and_from_a_stack() {
    let sandbox = Sandbox::new();
    write_npy(sandbox.path("c.npy"), &Array3::from_shape_fn((4, 3, 5), speeds)).unwrap();
    write_npy(sandbox.path("f.npy"), &Array3::from_shape_fn((4, 3, 5).f(), speeds)).unwrap();
    let page = |k| Image::of::<f32, 5>(&[0, 1, 2].map(|i| std::array::from_fn(|j| speeds((k, i, j)))));
    sandbox.write("stack.tif", tiff((0..4).map(page)));
    for command in
        ["eikonal --source 1,2,3.5 --spacing 1,2,3", "sor --rhs c.npy --neumann front", "reconstruct c.npy"]
    {
        let solve = |file: &str| {
            let summary = sandbox.json(&format!("{command} {file} -o out.npy --check")).remove(0);
            assert_eq!([&summary["planes"], &summary["rows"], &summary["columns"]], [4, 3, 5]);
            std::fs::read(sandbox.path("out.npy")).unwrap()
        };
        assert!(solve("c.npy") == solve("f.npy") && solve("c.npy") == solve("stack.tif"), "{command}");
    }
    sandbox.output("reconstruct c.npy c.npy -o out.tif");
    let mut written = open(&sandbox, "out.tif");
    for (index, plane) in Array3::from_shape_fn((4, 3, 5), speeds).outer_iter().enumerate() {
        written.seek_to_image(index).unwrap();
        assert_eq!(cells::<f32>(&mut written), plane.as_slice().unwrap());
    }
    assert!(!written.more_images());
    assert_eq!(sandbox.json("eikonal stack.tif --page 2 --source 0,0")[0].get("planes"), None);
}

#[test]
fn a_single_band_is_a_matrix_unless_the_source_has_a_plane() {
    let sandbox = Sandbox::new();
    write_npy(sandbox.path("band.npy"), &Array3::from_shape_fn((1, 3, 5), speeds)).unwrap();
    sandbox.output("eikonal band.npy --source 1,1 -o flat.npy");
    sandbox.output("eikonal band.npy --source 0,1,1 --source 0,0,4 --each -o each.npy");
    let flat: ndarray::Array2<f64> = read_npy(sandbox.path("flat.npy")).unwrap();
    let each: Array4<f64> = read_npy(sandbox.path("each.npy")).unwrap();
    assert_eq!((each.dim(), each.index_axis(Axis(0), 0).index_axis(Axis(0), 0)), ((2, 1, 3, 5), flat.view()));
}

#[test]
fn what_is_no_volume_or_cannot_hold_one_is_refused() {
    let sandbox = Sandbox::new();
    let faulty = Array3::from_shape_fn((4, 3, 5), |cell| if cell == (2, 1, 3) { -1.0 } else { speeds(cell) });
    write_npy(sandbox.path("v.npy"), &faulty).unwrap();
    sandbox.write("uneven.tif", tiff([Image::of(&[[1_u8, 2]]), Image::of(&[[1_u8, 2, 3]])]));
    let channel = || {
        Image::of(&[[1_u8, 2]]).with(Tag::ImageDescription, "ImageJ=1.54\nimages=4\nchannels=2\nslices=2\n")
    };
    sandbox.write("channels.tif", tiff([(); 4].map(|()| channel())));
    for (command, message) in [
        ("eikonal v.npy --source 0,0,0", "holds -1 at plane 2, row 1, column 3"),
        ("sor v.npy --nodata -1", "has no-data at plane 2, row 1, column 3"),
        ("eikonal v.npy --source 0,0", "the speed has 3 axes, so a --source needs 3 numbers"),
        ("eikonal v.npy --source 0,0,0 --spacing 1,2", "--spacing takes one number or 3"),
        ("sor v.npy -o u.csv", "text has 2 axes, and the table is 4 x 3 x 5"),
        ("eikonal v.npy --source 0,0,0 --each -o t.tif", "a TIFF has 3 axes at most"),
        ("reconstruct v.npy v.npy --connectivity 8", "the connectivity of a volume is 26 or 6"),
        ("sor v.npy --neumann all", "no cell is fixed"),
        (
            "sor v.npy --memory 100",
            "the grid must be held whole, in 1 MiB, and the memory budget is 100 bytes",
        ),
        ("sor uneven.tif", "page 1 differs from page 0"),
        ("sor channels.tif", "has pages along more than one axis"),
    ] {
        sandbox.assert_refused(command, 1, message);
    }
}

#[test]
fn a_plot_has_three_slices_through_the_source() {
    let sandbox = Sandbox::new();
    write_npy(sandbox.path("v.npy"), &Array3::<f32>::ones((20, 20, 20))).unwrap();
    sandbox.output("eikonal v.npy --source 0,10,19 --plot plot.png");
    let mut columns = Vec::from_iter(pixels(&sandbox, [255, 160, 0]).into_iter().map(|(x, _)| x));
    columns.sort_unstable();
    assert_eq!(columns.chunk_by(|a, b| b - a < 20).count(), 3);
}
