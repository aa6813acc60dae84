//! The files beside a TIFF that GDAL reads as part of it: `NAME.tif.aux.xml`, `NAME.tif.msk` and `NAME.tfw`.

use std::fs;
use std::io::{ErrorKind, Write};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use roxmltree::{Document, Node};

use crate::process::files::OutputFile;

const AUXILIARY: &str = "aux.xml";
const MASK: &str = "msk";

#[derive(Default)]
pub struct Sidecars {
    /// The name and the text of each property of the band.
    pub band: Vec<(String, String)>,
    /// The `<SRS>` element, as it is written. It holds a projection for which GeoTIFF has no keys.
    pub projection: Option<String>,
    /// In GDAL's order: x at the top left corner, its steps to the next column and row, and the same for y.
    pub transform: Option<[f64; 6]>,
    /// The same from a world file, which counts only where there is no other.
    pub world: Option<[f64; 6]>,
    /// A TIFF.
    pub mask: Option<Vec<u8>>,
}

impl Sidecars {
    pub fn read(tiff: &Path, band: usize) -> Result<Self> {
        let auxiliary = parse_if_present(&tiff.with_added_extension(AUXILIARY), |file| {
            Self::from_xml(&String::from_utf8_lossy(&file), band)
        })?;
        let world = parse_if_present(&tiff.with_extension("tfw"), |file| {
            // It places the centre of the first pixel.
            let [a, d, b, e, x, y] = six_numbers(&String::from_utf8_lossy(&file).replace(',', "."))?;
            Ok([x - (a + b) / 2.0, a, b, y - (d + e) / 2.0, d, e])
        })?;
        let mask = parse_if_present(&tiff.with_added_extension(MASK), Ok)?;
        Ok(Self { world, mask, ..auxiliary.unwrap_or_default() })
    }

    fn from_xml(xml: &str, band: usize) -> Result<Self> {
        let (mut found, number) = (Self::default(), (band + 1).to_string());
        let text = |node: Node| node.text().unwrap_or_default().to_owned();
        for node in Document::parse(xml)?.root_element().children() {
            match node.tag_name().name() {
                "SRS" => found.projection = Some(xml[node.range()].to_owned()),
                "GeoTransform" => found.transform = Some(six_numbers(&text(node).replace(',', " "))?),
                "PAMRasterBand" if node.attribute("band") == Some(&number) => {
                    found
                        .band
                        .extend(node.children().map(|item| (item.tag_name().name().into(), text(item))));
                }
                _ => {}
            }
        }
        Ok(found)
    }
}

fn six_numbers(text: &str) -> Result<[f64; 6]> {
    let numbers: Option<Vec<f64>> = text.split_whitespace().take(6).map(|word| word.parse().ok()).collect();
    numbers.and_then(|numbers| numbers.try_into().ok()).context("a transform has six numbers")
}

fn parse_if_present<T>(path: &Path, parse: impl FnOnce(Vec<u8>) -> Result<T>) -> Result<Option<T>> {
    let parsed = match fs::read(path) {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::InvalidFilename) => {
            return Ok(None);
        }
        file => file.map_err(anyhow::Error::from).and_then(parse),
    };
    parsed.map(Some).with_context(|| path.display().to_string())
}

/// The `.aux.xml` for a new TIFF, if its projection needs one or if an earlier one would override its tags.
pub fn write_sidecar(tiff: &Path, projection: Option<&str>) -> Result<Option<OutputFile>> {
    let (path, mask) = (tiff.with_added_extension(AUXILIARY), tiff.with_added_extension(MASK));
    ensure!(
        !mask.exists(),
        "{} would mask the new {} too; remove it, or write to another name",
        mask.display(),
        tiff.display()
    );
    let earlier = fs::read_to_string(&path).unwrap_or_default();
    let overriding = ["<SRS", "<GeoTransform", "<NoDataValue", "<Scale", "<Offset"];
    if projection.is_none() && !overriding.iter().any(|element| earlier.contains(element)) {
        return Ok(None);
    }
    let mut out = OutputFile::create(&path, &[])?;
    writeln!(out, "<PAMDataset>{}</PAMDataset>", projection.unwrap_or_default())?;
    Ok(Some(out))
}
