//! What GDAL adds to a band: a no-data value, a scale and an offset, in its own tags or in a file beside the TIFF.

use std::str::FromStr;

use anyhow::{Context, Result, ensure};
use roxmltree::Document;
use tiff::decoder::IfdDecoder;
use tiff::tags::Tag;

use super::sidecars::Sidecars;
use super::tags::text_tag;
use crate::formats::matrices::array::Array;
use crate::formats::matrices::nodata::{Marker, NoData};

const METADATA: Tag = Tag::Unknown(42112);

pub struct BandMetadata {
    pub nodata: Option<Marker>,
    scale: f64,
    offset: f64,
}

impl BandMetadata {
    pub fn read(tags: &mut IfdDecoder, sidecars: &Sidecars, band: usize) -> Result<Self> {
        let mut metadata = Self { nodata: None, scale: 1.0, offset: 0.0 };
        if let Some(marker) = text_tag(tags, Tag::GdalNodata)? {
            metadata.set("NoDataValue", &marker)?;
        }
        // Only the properties of bands have a role.
        if let Some(xml) = text_tag(tags, METADATA)?.filter(|xml| xml.contains("role")) {
            for item in Document::parse(&xml).context("bad GDAL metadata")?.root_element().children() {
                if item.attribute("sample") == Some(&band.to_string()) {
                    metadata
                        .set(item.attribute("role").unwrap_or_default(), item.text().unwrap_or_default())?;
                }
            }
        }
        sidecars.band.iter().try_for_each(|(name, text)| metadata.set(name, text))?;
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
