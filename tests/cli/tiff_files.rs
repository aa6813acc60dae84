//! The ways in which a TIFF stores its cells. `fill` gives a grid of one or two rows back as it is.

use std::io::Write;

use tiff::tags::Tag;

use crate::sandbox::Sandbox;
use crate::tiffs::{Image, tiff};

#[track_caller]
fn assert_reads(images: impl IntoIterator<Item = Image>, options: &str, cells: &str) {
    let sandbox = Sandbox::new();
    sandbox.write("in.tif", tiff(images));
    assert_eq!(sandbox.run(&format!("fill in.tif -o out.csv {options}"), b"", 0).1, "");
    assert_eq!(sandbox.read("out.csv"), cells);
}

#[track_caller]
fn assert_refused(images: impl IntoIterator<Item = Image>, options: &str, message: &str) {
    let sandbox = Sandbox::new();
    sandbox.write("in.tif", tiff(images));
    sandbox.assert_refused(&format!("fill in.tif -o out.csv {options}"), 1, message);
}

fn deflated(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::ZlibEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

#[test]
fn lzw_tiles_and_zstandard_from_gdal_read() {
    for file in [&include_bytes!("files/tiled-lzw.tif")[..], include_bytes!("files/zstd.tif")] {
        let summary = Sandbox::new().run("integral - --format json", file, 0).0;
        assert_eq!(summary, "{\"rows\":37,\"columns\":45,\"total\":834573}\n");
    }
}

#[test]
fn a_tile_that_is_left_out_holds_no_data_or_else_zero() {
    let sparse = || {
        let tiles = Image::stored((1, 3), 8, &[&[], &[7, 1, 1, 1]]);
        tiles.with(Tag::TileWidth, 2u16).with(Tag::TileLength, 2u16)
    };
    assert_reads([sparse()], "", "0,0,7\n");
    assert_reads([sparse().with(Tag::GdalNodata, "255")], "", "255,255,7\n");
}

#[test]
fn packed_samples_start_anew_in_each_row() {
    assert_reads([Image::stored((2, 3), 1, &[&[0b1010_0000, 0b0110_0000]])], "", "1,0,1\n0,1,1\n");
    assert_reads([Image::stored((2, 3), 2, &[&[0b1101_1000, 0b0010_1100]])], "", "3,1,2\n0,2,3\n");
    assert_reads([Image::stored((2, 1), 4, &[&[0xf0, 0x30]])], "", "15\n3\n");
    assert_reads([Image::stored((1, 3), 12, &[&[0xff, 0xf0, 0x01, 0x10, 0x00]])], "", "4095,1,256\n");
}

#[test]
fn fill_order_2_reverses_the_stored_bytes() {
    assert_reads([Image::stored((1, 3), 1, &[&[0b011]]).with(Tag::FillOrder, 2u16)], "", "1,1,0\n");
    let reversed = Vec::from_iter(deflated(&[1, 2]).into_iter().map(u8::reverse_bits));
    let image = Image::stored((1, 2), 8, &[&reversed]).with(Tag::Compression, 8u16);
    assert_reads([image.with(Tag::FillOrder, 2u16)], "", "1,2\n");
}

#[test]
fn predictors_add_up_each_band_by_itself() {
    let image = |bits, predictor: u16, differences: &[u8]| {
        let image = Image::stored((1, 2), bits, &[&deflated(differences)]).with(Tag::Compression, 8u16);
        image.with(Tag::SamplesPerPixel, 2u16).with(Tag::Predictor, predictor)
    };
    assert_reads([image(8, 2, &[1, 200, 1, 100])], "--page 1", "200,44\n");
    // The halves 0x3c00 and 0x3e00 in band 1, and zeros in band 0.
    let halves = image(16, 3, &[0, 0x3c, 0, 2, 0, 0xc2, 0, 0]).with(Tag::SampleFormat, 3u16);
    assert_reads([halves], "--page 1", "1.0,1.5\n");
}

#[test]
fn white_is_zero_inverts_nothing() {
    assert_reads([Image::of(&[[7u16]]).with(Tag::PhotometricInterpretation, 0u16)], "", "7\n");
}

#[test]
fn a_scale_and_an_offset_apply_to_all_but_no_data() {
    let xml = r#"<GDALMetadata><Item name="OFFSET" sample="0" role="offset">-1</Item>
        <Item name="SCALE" sample="0" role="scale">0.5</Item></GDALMetadata>"#;
    let image = Image::of(&[[0i16, 2, 5, 9]]).with(Tag::Unknown(42112), xml).with(Tag::GdalNodata, "0");
    assert_reads([image], "--nodata 9", "NaN,0.0,1.5,NaN\n");
}

#[test]
fn several_pages_need_a_choice_but_overviews_and_masks_do_not() {
    let page = |cell: u8| {
        let overview = Image::of(&[[99u8]]).with(Tag::NewSubfileType, 1u32);
        [
            Image::of(&[[cell, cell]]),
            Image::stored((1, 2), 1, &[&[0xc0]]).with(Tag::NewSubfileType, 4u32),
            overview,
        ]
    };
    let stack = || page(1).into_iter().chain(page(2));
    assert_reads(page(1), "", "1,1\n");
    assert_reads(stack(), "--page 1", "2,2\n");
    assert_refused(stack(), "", "in.tif: has 2 pages; pick one with --page N, from 0 to 1");
    assert_refused(stack(), "--page 2", "from 0 to 1");
    assert_refused(page(1), "--page 1", "there is no --page 1");
    let unlisted = Image::of(&[[1u8]]).with(Tag::ImageDescription, "ImageJ=1.54f\nimages=900\n");
    assert_refused([unlisted], "", "lists only its first page; pass --page 0");
}

#[test]
fn one_page_may_not_replace_its_stack() {
    let sandbox = Sandbox::new();
    sandbox.write("in.tif", tiff([Image::of(&[[1u8]]), Image::of(&[[2u8]])]));
    sandbox.assert_refused("fill in.tif --page 1 -o in.tif", 2, "would destroy the input");
}

#[test]
fn several_bands_need_a_choice_unless_they_are_grey() {
    let bands = |chunks: &[&[u8]]| Image::stored((1, 2), 8, chunks).with(Tag::SamplesPerPixel, 3u16);
    let rgb = |pixels: &[u8]| bands(&[pixels]).with(Tag::PhotometricInterpretation, 2u16);
    let planar = || bands(&[&[1, 2], &[3, 4], &[5, 6]]).with(Tag::PlanarConfiguration, 2u16);
    assert_reads([planar()], "--page 2", "5,6\n");
    assert_refused([planar()], "", "has 3 bands; pick one with --page N");
    assert_refused([planar(), planar()], "--page 1", "has both pages and bands");
    assert_reads([rgb(&[1, 1, 1, 2, 2, 2])], "", "1,2\n");
    assert_reads([rgb(&[1, 1, 1, 2, 7, 2])], "--page 1", "1,7\n");
    assert_refused([rgb(&[1, 1, 1, 2, 7, 2])], "", "has colour at row 0, column 1");
}

#[test]
fn what_is_not_read_is_named() {
    let pixel = || Image::of(&[[1u32]]);
    let jpeg =
        "is compressed with JPEG, which is not read; convert it with `gdal_translate -co COMPRESS=DEFLATE";
    assert_refused([pixel().with(Tag::Compression, 7u16)], "", jpeg);
    assert_refused([pixel().with(Tag::BitsPerSample, 24u16)], "", "has samples of 24 bits");
    assert_refused([pixel().with(Tag::SampleFormat, 6u16)], "", "complex");
    assert_refused([pixel().with(Tag::GdalNodata, "void")], "", "its no-data value, 'void', is no number");
}

#[test]
fn a_damaged_strip_or_tile_is_refused() {
    let mut stored = deflated(&[1, 2]);
    *stored.last_mut().unwrap() ^= 1;
    let image = |shape| Image::stored(shape, 8, &[&stored]).with(Tag::Compression, 8u16);
    assert_refused([image((1, 2))], "", "the strip or tile at row 0, column 0 (counted from 0) is damaged");
    assert_refused([image((16, 1 << 30))], "", "is shorter than its header says");
    let wide_tile = image((1, 2)).with(Tag::TileWidth, 1u32 << 30).with(Tag::TileLength, 16u16);
    assert_refused([wide_tile], "", "is shorter than its header says");
}
