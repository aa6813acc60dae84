//! What GDAL adds to a band: a no-data value, a scale and an offset, in its own tags or in a file beside the TIFF.

use std::io::ErrorKind;
use std::path::Path;
use std::str::FromStr;

use anyhow::{Context, Result, ensure};
use roxmltree::Document;
use tiff::decoder::IfdDecoder;
use tiff::tags::Tag;

use super::raw_tag;
use crate::matrices::array::Array;
use crate::matrices::nodata::{Marker, NoData};

const METADATA: Tag = Tag::Unknown(42112);
/// The extensions of the files beside a TIFF.
const AUXILIARY: &str = "aux.xml";
pub const OUTER_MASK: &str = "msk";
pub const HOW_TO_EXTRACT_A_PAGE: &str =
    "has both pages and bands, so first save a page with `gdal_translate GTIFF_DIR:1:in.tif page0.tif`";

pub struct BandMetadata {
    pub nodata: Option<Marker>,
    scale: f64,
    offset: f64,
}

impl BandMetadata {
    pub fn read(tags: &mut IfdDecoder, path: Option<&Path>, band: usize) -> Result<Self> {
        let mut metadata = Self { nodata: None, scale: 1.0, offset: 0.0 };
        let mut text = |tag| -> Result<_> {
            let text =
                raw_tag(tags, tag)?.map(|value| String::from_utf8_lossy(value.as_bytes()).replace('\0', ""));
            Ok(text.filter(|text| !text.trim().is_empty()))
        };
        if let Some(marker) = text(Tag::GdalNodata)? {
            metadata.set("NoDataValue", &marker)?;
        }
        // Only the properties of bands have a role.
        if let Some(xml) = text(METADATA)?.filter(|xml| xml.contains("role")) {
            for item in Document::parse(&xml).context("bad GDAL metadata")?.root_element().children() {
                if item.attribute("sample") == Some(&band.to_string()) {
                    metadata
                        .set(item.attribute("role").unwrap_or_default(), item.text().unwrap_or_default())?;
                }
            }
        }
        read_sidecar(path, AUXILIARY, |file| {
            let (xml, number) = (String::from_utf8_lossy(file), (band + 1).to_string());
            let document = Document::parse(&xml)?;
            let bands =
                document.root_element().children().filter(|node| node.attribute("band") == Some(&number));
            (bands.flat_map(|band| band.children()))
                .try_for_each(|item| metadata.set(item.tag_name().name(), item.text().unwrap_or_default()))
        })?;
        ensure!(
            metadata.scale.is_finite() && metadata.offset.is_finite(),
            "its scale or offset is not finite"
        );
        Ok(metadata)
    }

    fn set(&mut self, name: &str, text: &str) -> Result<()> {
        match name {
            "NoDataValue" => self.nodata = Some(number("no-data value", text)?),
            "scale" | "Scale" => self.scale = number("scale", text)?,
            "offset" | "Offset" => self.offset = number("offset", text)?,
            _ => {}
        }
        Ok(())
    }

    /// The values that the `stored` samples stand for.
    pub fn scaled(&self, stored: Array) -> Result<Array> {
        if (self.scale, self.offset) == (1.0, 0.0) {
            return Ok(stored);
        }
        let mut values = stored.matrix::<f64>()?.into_owned();
        values.mapv_inplace(|sample| sample * self.scale + self.offset);
        // A scaled value might equal the stored marker.
        let nodata = NoData { marker: stored.nodata.marker.and(Some(Marker::NAN)), ..stored.nodata };
        let array = Array::new(&stored.shape, values.into_raw_vec_and_offset().0);
        Ok(Array { nodata, georeference: stored.georeference, ..array })
    }
}

fn number<T: FromStr>(what: &str, text: &str) -> Result<T> {
    text.trim().parse().ok().with_context(|| format!("its {what}, '{}', is no number", text.escape_debug()))
}

/// The extension of a file beside `path` that would change the cells of any TIFF of that name.
pub fn overriding_sidecar(path: &Path) -> Option<&'static str> {
    let xml = std::fs::read_to_string(path.with_added_extension(AUXILIARY)).unwrap_or_default();
    let overrides = ["<NoDataValue", "<Scale", "<Offset"].iter().any(|element| xml.contains(element));
    overrides.then_some(AUXILIARY).or(path.with_added_extension(OUTER_MASK).exists().then_some(OUTER_MASK))
}

/// Parses the file whose name is `path` with `extension` added, if there is one.
pub fn read_sidecar<T>(
    path: Option<&Path>,
    extension: &str,
    parse: impl FnOnce(&[u8]) -> Result<T>,
) -> Result<Option<T>> {
    let Some(path) = path.map(|path| path.with_added_extension(extension)) else { return Ok(None) };
    let parsed = match std::fs::read(&path) {
        Ok(file) => parse(&file),
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::InvalidFilename) => {
            return Ok(None);
        }
        Err(error) => Err(error.into()),
    };
    parsed.map(Some).with_context(|| path.display().to_string())
}
