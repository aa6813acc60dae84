//! Where a GeoTIFF's pixels lie on the ground.

use anyhow::{Result, bail, ensure};
use bytemuck::Pod;
use tiff::decoder::IfdDecoder;
use tiff::tags::{Tag, Type};

use super::raw_tag;

const RPC_COEFFICIENTS: Tag = Tag::Unknown(50844);
const TAGS: [Tag; 7] = [
    Tag::ModelPixelScaleTag,
    Tag::ModelTiepointTag,
    Tag::ModelTransformationTag,
    Tag::GeoKeyDirectoryTag,
    Tag::GeoDoubleParamsTag,
    Tag::GeoAsciiParamsTag,
    RPC_COEFFICIENTS,
];
/// `GTModelTypeGeoKey`, and its values.
const MODEL_TYPE: u16 = 1024;
const PROJECTED: u16 = 1;
const GEOGRAPHIC: u16 = 2;

/// The tags of the projection and the transform. They are copied to an output byte for byte.
#[derive(Clone)]
pub struct Georeference {
    pub(super) tags: Vec<(Tag, Type, Vec<u8>)>,
}

/// On the ground, as (x, y): a point of the image, and the steps to the next row and to the next column.
struct Transform {
    origin: [f64; 2],
    down: [f64; 2],
    across: [f64; 2],
}

impl Georeference {
    pub(super) fn read(directory: &mut IfdDecoder) -> Result<Option<Self>> {
        let mut tags = Vec::new();
        for tag in TAGS {
            tags.extend(
                raw_tag(directory, tag)?.map(|value| (tag, value.data_type(), value.as_bytes().to_vec())),
            );
        }
        Ok((!tags.is_empty()).then_some(Self { tags }))
    }

    /// The distances between rows and between columns, in the projection's unit of length.
    pub fn spacing(&self) -> Result<(f64, f64)> {
        let keys = self.values::<u16>(Tag::GeoKeyDirectoryTag, Type::SHORT);
        let model = keys
            .as_chunks()
            .0
            .iter()
            .skip(1)
            .find_map(|&[key, location, _, value]| ((key, location) == (MODEL_TYPE, 0)).then_some(value));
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

    fn transform(&self) -> Option<Transform> {
        let [scale, tie_point, matrix] =
            [Tag::ModelPixelScaleTag, Tag::ModelTiepointTag, Tag::ModelTransformationTag]
                .map(|tag| self.values::<f64>(tag, Type::DOUBLE));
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
