//! Where a GeoTIFF's pixels lie on the ground.

use anyhow::{Result, bail, ensure};
use bytemuck::Pod;
use tiff::decoder::IfdDecoder;
use tiff::tags::{Tag, Type};

use super::sidecars::Sidecars;
use super::tags::raw_tag;

const RPC_COEFFICIENTS: Tag = Tag::Unknown(50844);
const TRANSFORM_TAGS: [Tag; 3] =
    [Tag::ModelPixelScaleTag, Tag::ModelTiepointTag, Tag::ModelTransformationTag];
const OTHER_TAGS: [Tag; 4] =
    [Tag::GeoKeyDirectoryTag, Tag::GeoDoubleParamsTag, Tag::GeoAsciiParamsTag, RPC_COEFFICIENTS];
/// `GTModelTypeGeoKey` and `GTRasterTypeGeoKey`, each with its values.
const MODEL_TYPE: u16 = 1024;
const PROJECTED: u16 = 1;
const GEOGRAPHIC: u16 = 2;
const RASTER_TYPE: u16 = 1025;
const PIXEL_IS_POINT: u16 = 2;

/// The projection and the transform. They are copied to an output byte for byte.
#[derive(Clone)]
pub struct Georeference {
    pub(super) tags: Vec<(Tag, Type, Vec<u8>)>,
    /// See [`Sidecars::projection`].
    pub outer_projection: Option<String>,
}

/// On the ground, as (x, y): a point of the image, and the steps to the next row and to the next column.
struct Transform {
    origin: [f64; 2],
    down: [f64; 2],
    across: [f64; 2],
}

impl Georeference {
    pub(super) fn read(directory: &mut IfdDecoder, sidecars: &Sidecars) -> Result<Option<Self>> {
        let mut tags = Vec::new();
        for tag in TRANSFORM_TAGS.into_iter().chain(OTHER_TAGS) {
            tags.extend(
                raw_tag(directory, tag)?.map(|value| (tag, value.data_type(), value.as_bytes().to_vec())),
            );
        }
        let mut found = Self { tags, outer_projection: sidecars.projection.clone() };
        if let Some(outer) = sidecars.transform.or(sidecars.world.filter(|_| found.transform().is_none())) {
            found.set_transform(outer);
        }
        Ok((!found.tags.is_empty() || found.outer_projection.is_some()).then_some(found))
    }

    fn set_transform(&mut self, [x, a, b, y, d, e]: [f64; 6]) {
        let shift = if self.key(RASTER_TYPE) == Some(PIXEL_IS_POINT) { 0.5 } else { 0.0 };
        let matrix = [
            [a, b, 0.0, x + shift * (a + b)],
            [d, e, 0.0, y + shift * (d + e)],
            [0.0; 4],
            [0.0, 0.0, 0.0, 1.0],
        ];
        self.tags.retain(|(tag, ..)| !TRANSFORM_TAGS.contains(tag));
        self.tags.push((Tag::ModelTransformationTag, Type::DOUBLE, bytemuck::bytes_of(&matrix).to_vec()));
    }

    /// The distances between rows and between columns, in the projection's unit of length.
    pub fn spacing(&self) -> Result<(f64, f64)> {
        let model = self.model();
        ensure!(model != Some(GEOGRAPHIC), "its pixel size is in degrees");
        let Some(Transform { origin: [x, y], down, across }) = self.transform() else {
            bail!("is georeferenced, but gives no pixel size")
        };
        let (height, width) = (down[0].hypot(down[1]), across[0].hypot(across[1]));
        ensure!(height.is_normal() && width.is_normal(), "its pixel size is {height} by {width}");
        let cosine = (down[0] * across[0] + down[1] * across[1]) / (height * width);
        ensure!(cosine.abs() < 1e-6, "its rows and columns are not at right angles on the ground");
        let fits_degrees = x.abs() <= 360.0 && y.abs() <= 91.0 && height.max(width) < 1.0;
        ensure!(
            model == Some(PROJECTED) || !fits_degrees,
            "has no projection, and its pixel size may be in degrees"
        );
        Ok((height, width))
    }

    fn model(&self) -> Option<u16> {
        let names = |kinds: [&str; 2]| {
            self.outer_projection.iter().any(|wkt| kinds.iter().any(|kind| wkt.contains(kind)))
        };
        // A projected system names its geographic base too.
        if names(["PROJCS", "PROJCRS"]) {
            Some(PROJECTED)
        } else if names(["GEOGCS", "GEOGCRS"]) {
            Some(GEOGRAPHIC)
        } else {
            self.key(MODEL_TYPE)
        }
    }

    /// The value of a key, where the directory itself holds that.
    fn key(&self, wanted: u16) -> Option<u16> {
        let keys = self.values::<u16>(Tag::GeoKeyDirectoryTag, Type::SHORT);
        let mut entries = keys.as_chunks().0.iter().skip(1);
        entries.find_map(|&[key, location, _, value]| ((key, location) == (wanted, 0)).then_some(value))
    }

    fn transform(&self) -> Option<Transform> {
        let [scale, tie_point, matrix] = TRANSFORM_TAGS.map(|tag| self.values::<f64>(tag, Type::DOUBLE));
        match (&scale[..], &tie_point[..], &matrix[..]) {
            (&[width, height, ..], &[_, _, _, x, y, ..], _) => {
                Some(Transform { origin: [x, y], down: [0.0, -height], across: [width, 0.0] })
            }
            (.., &[a, b, _, x, d, e, _, y, ..]) => {
                Some(Transform { origin: [x, y], down: [b, e], across: [a, d] })
            }
            _ => None,
        }
    }

    fn values<T: Pod>(&self, wanted: Tag, of_type: Type) -> Vec<T> {
        let found = self.tags.iter().find(|(tag, kind, _)| (*tag, *kind) == (wanted, of_type));
        found.map_or_else(Vec::new, |(.., bytes)| bytemuck::pod_collect_to_vec(bytes))
    }
}
