//! No-data and georeferencing, from a command's input to its output.

use ndarray::array;
use tiff::tags::Tag;

use crate::matrix_files::npy;
use crate::sandbox::Sandbox;
use crate::tiffs::{Image, cells, open, tiff};

const PROJECTED: u16 = 1;
const GEOGRAPHIC: u16 = 2;

fn with_raster(images: impl IntoIterator<Item = Image>) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("in.tif", tiff(images));
    sandbox
}

/// The table of a command, as CSV.
#[track_caller]
fn table(sandbox: &Sandbox, command: &str) -> String {
    sandbox.output(&format!("{command} -o out.csv"));
    sandbox.read("out.csv")
}

fn ones_round_a_hole() -> Image {
    Image::of(&[[1i16, 1, 1], [1, -9, 1], [1, 1, 1]]).with(Tag::GdalNodata, "-9")
}

/// Pixels that are 10 wide and 30 high.
fn placed(image: Image, model: u16) -> Image {
    image
        .with(Tag::ModelPixelScaleTag, [10.0, 30.0, 0.0])
        .with(Tag::ModelTiepointTag, [0.0, 0.0, 0.0, 5e5, 4e6, 0.0])
        .with(Tag::GeoKeyDirectoryTag, [1, 1, 0, 1, 1024, 0, 1, model])
        .with(Tag::GeoDoubleParamsTag, 298.257)
        .with(Tag::GeoAsciiParamsTag, "WGS 84 |")
}

#[test]
fn water_drains_into_no_data_which_stays() {
    let sandbox = Sandbox::new();
    let dem = |hole: &str, pit: &str| format!("9,9,9,9,9,9\n9,{hole},2,8,{pit},9\n9,9,9,9,9,9\n");
    for (hole, option) in
        [("32767", "--nodata 32767"), ("-9999", "--nodata -9999"), ("NaN", ""), ("NaN", "--nodata nan")]
    {
        sandbox.write("dem.csv", dem(hole, "1"));
        assert_eq!(table(&sandbox, &format!("fill dem.csv {option}")).replace(".0", ""), dem(hole, "8"));
    }
}

#[test]
fn no_data_is_an_obstacle_a_forbidden_cell_or_nothing_to_add() {
    let sandbox = with_raster([ones_round_a_hole()]);
    sandbox.write("nan.npy", npy(&array![[1.0, 1.0, 1.0], [1.0, f64::NAN, 1.0], [1.0, 1.0, 1.0]]));
    sandbox.write("nan.csv", "1,1,1\n1,nan,1\n1,1,1\n");
    sandbox.write("least.npy", npy(&array![[1.0, 1.0, 1.0], [1.0, f64::MIN, 1.0], [1.0, 1.0, 1.0]]));
    for input in [
        "in.tif",
        "nan.npy --nodata nan",
        "nan.csv --nodata nan",
        "least.npy --nodata -1.7976931348623157e308",
    ] {
        let table = |command: &str| table(&sandbox, &format!("{command} {input}")).replace(".0", "");
        assert_eq!(table("path --precision f32"), "1,2,3\n2,inf,3\n3,3,4\n");
        assert_eq!(table("eikonal --scheme plain --source 0,0"), "0,1,2\n1,inf,3\n2,3,3.7071067811865475\n");
        assert_eq!(table("integral"), "1,2,3\n2,3,5\n3,5,8\n");
    }
    for command in ["path", "integral", "eikonal --source 0,0"] {
        sandbox.assert_refused(&format!("{command} nan.npy"), 1, "NaN");
    }
}

#[test]
fn no_data_is_an_error_where_it_has_no_meaning() {
    let sandbox = with_raster([ones_round_a_hole()]);
    for command in
        ["sor ", "reconstruct in.tif ", "dtw in.tif ", "frechet --all-pairs in.tif ", "solve a --grid a="]
    {
        sandbox.assert_refused(&format!("{command}in.tif"), 1, "in.tif: has no-data at row 1, column 1");
    }
    assert_eq!(
        table(&sandbox, "solve a --grid a=in.tif --nodata none"),
        "1.0,1.0,1.0\n1.0,-9.0,1.0\n1.0,1.0,1.0\n"
    );
}

#[test]
fn a_written_marker_is_no_value_of_the_table() {
    let sandbox = with_raster([Image::of(&[[5u8, 0, 7]]).with(Tag::GdalNodata, "0")]);
    let written = |command: &str| {
        sandbox.output(&format!("{command} in.tif -o out.tif"));
        let mut file = open(&sandbox, "out.tif");
        (file.get_tag_ascii_string(Tag::GdalNodata).ok(), file)
    };
    let (marker, mut filled) = written("fill --nodata 7");
    assert_eq!((marker.as_deref(), cells::<u8>(&mut filled)), (Some("0"), vec![5, 0, 0]));

    let (marker, mut times) = written("eikonal --source 0,0");
    assert_eq!(
        (marker.as_deref(), &*format!("{:?}", cells::<f64>(&mut times))),
        (Some("nan"), "[0.0, NaN, inf]")
    );

    let (marker, mut sums) = written("integral");
    assert_eq!((marker, cells::<i64>(&mut sums)), (None, vec![5, 5, 12]));
    assert_eq!(table(&sandbox, "fill out.tif"), "5.0,NaN,12.0\n");
}

#[test]
fn a_mask_or_an_alpha_band_hides_cells_whatever_they_hold() {
    let (image, mask) = (|| Image::of(&[[0u8, 255, 255]]), || Image::stored((1, 3), 1, &[&[0b1010_0000]]));
    let with_alpha =
        Image::stored((1, 3), 8, &[&[0, 255, 255, 0, 255, 255]]).with(Tag::SamplesPerPixel, 2u16);
    let beside = with_raster([image()]);
    beside.write("in.tif.msk", tiff([mask()]));
    for sandbox in [
        with_raster([image(), mask().with(Tag::NewSubfileType, 4u32)]),
        with_raster([with_alpha.with(Tag::ExtraSamples, 2u16)]),
        beside,
    ] {
        assert_eq!(table(&sandbox, "fill in.tif"), "0.0,NaN,255.0\n");
        sandbox.output("fill in.tif -o out.tif");
        assert_eq!(cells::<u8>(&mut open(&sandbox, "out.tif")), [0, 255, 255]);
        assert_eq!(table(&sandbox, "fill out.tif"), "0.0,NaN,255.0\n");
    }
}

#[test]
fn what_gdal_keeps_beside_a_file_applies_to_it_and_not_to_its_replacement() {
    let sandbox = with_raster([Image::of(&[[1u8, 2]])]);
    let band =
        r#"<PAMRasterBand band="1"><NoDataValue>1.0E+00</NoDataValue><Scale>3</Scale></PAMRasterBand>"#;
    sandbox.write("in.tif.aux.xml", format!("<PAMDataset>{band}</PAMDataset>"));
    assert_eq!(table(&sandbox, "fill in.tif"), "NaN,6.0\n");
    sandbox.output("fill in.tif -o in.tif");
    assert_eq!(table(&sandbox, "fill in.tif"), "NaN,6.0\n");
    sandbox.write("out.tif.msk", "");
    sandbox.assert_refused("fill in.tif -o out.tif", 1, "out.tif.msk would mask the new out.tif");
}

#[test]
fn georeferencing_beside_a_file_is_kept_too() {
    let sandbox = with_raster([Image::of(&[[1u8, 1], [1, 0]])]);
    let xml = "<PAMDataset><SRS>PROJCRS[&quot;Equal Earth&quot;]</SRS></PAMDataset>\n";
    sandbox.write("in.tif.aux.xml", xml);
    sandbox.write("in.tfw", "0.5\r\n0\r\n0\r\n-0.25\r\n10.25\r\n19.875\r\n");
    assert_eq!(table(&sandbox, "eikonal in.tif --source 0,0"), "0.0,0.5\n0.25,inf\n");
    sandbox.output("fill in.tif -o out.tif");
    let matrix = open(&sandbox, "out.tif").get_tag_f64_vec(Tag::ModelTransformationTag).unwrap();
    assert_eq!(matrix[..8], [0.5, 0.0, 0.0, 10.0, 0.0, -0.25, 0.0, 20.0]);
    assert_eq!(sandbox.read("out.tif.aux.xml"), xml);
}

#[test]
fn every_table_that_is_made_from_a_geotiff_keeps_its_place() {
    let sandbox = with_raster([placed(Image::of(&[[1u8; 3]; 3]), PROJECTED)]);
    let place = |name| {
        let tags = open(&sandbox, name).tag_iter().map(Result::unwrap).collect::<Vec<_>>();
        Vec::from_iter(tags.into_iter().filter(|(tag, _)| tag.to_u16() >= Tag::ModelPixelScaleTag.to_u16()))
    };
    assert_eq!(place("in.tif").len(), 5);
    for command in [
        "fill ",
        "path ",
        "integral ",
        "eikonal --source 0,0 ",
        "sor ",
        "reconstruct in.tif ",
        "solve a --grid a=",
    ] {
        sandbox.output(&format!("{command}in.tif -o out.tif"));
        assert_eq!(place("out.tif"), place("in.tif"), "{command}");
    }
}

#[test]
fn travel_times_are_spaced_by_the_pixel_size_if_that_is_a_length() {
    let speed = || Image::of(&[[1u8, 1], [1, 0]]);
    let moved = |[a, b, d, e]: [f64; 4]| {
        let matrix = [a, b, 0.0, 7.0, d, e, 0.0, 50.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 1.0];
        speed().with(Tag::ModelTransformationTag, matrix)
    };
    let command = "eikonal in.tif --source 0,0";
    for image in [placed(speed(), PROJECTED), moved([6.0, 24.0, 8.0, -18.0])] {
        assert_eq!(table(&with_raster([image]), command), "0.0,10.0\n30.0,inf\n");
    }
    for (image, cause) in [
        (placed(speed(), GEOGRAPHIC), "is in degrees"),
        (moved([0.01, 0.0, 0.0, -0.01]), "may be in degrees"),
        (moved([10.0, 5.0, 0.0, -10.0]), "not at right angles on the ground"),
    ] {
        let sandbox = with_raster([image]);
        sandbox.assert_refused(command, 1, &format!("{cause}; give the distances"));
        assert_eq!(table(&sandbox, &format!("{command} --spacing 2,3")), "0.0,3.0\n2.0,inf\n");
    }
}
