//! Which of a file's pages or bands is the matrix, unless together they are a volume.

use anyhow::{Result, bail};
use ndarray::{ArrayView3, Axis, ShapeBuilder};

use super::args::{ReadArgs, Volumes};
use super::array::Array;
use super::element::{ElementType, with_element};
use super::nodata::place;

/// The one of `count` pages or bands that `--page` names, or the only one.
pub fn pick(page: Option<usize>, count: usize, plural: &str) -> Result<usize> {
    let last = count - 1;
    match page {
        Some(page) if page < count => Ok(page),
        None if count == 1 => Ok(0),
        Some(page) if count == 1 => {
            bail!("holds one matrix, so there is no --page {page}; pages count from 0")
        }
        _ => bail!("has {count} {plural}; pick one with --page N, from 0 to {last}"),
    }
}

/// An array or, if it has 3 axes and is no volume, one band of it. rasterio puts the bands first, and image libraries last.
pub fn of_array(mut array: Array, &ReadArgs { page, volumes, .. }: &ReadArgs) -> Result<Array> {
    /// An axis no longer than this, opposite one that is, holds bands.
    const FEW: usize = 4;
    let [first, middle, last] = array.shape[..] else { return pick(page, 1, "pages").and(Ok(array)) };
    if volumes == Volumes::Any || volumes == Volumes::Thick && first.min(last) > 1 {
        return array.into_volume();
    }
    let axis = match (first, last) {
        (1, _) => 0,
        (_, 1) => 2,
        _ if first <= FEW && last > FEW => 0,
        _ if last <= FEW && first > FEW => 2,
        _ => bail!(
            "has the shape {:?}, in which the pages or bands may come first or last, so --page cannot pick one; \
             save one by itself, such as array[0] or array[..., 0]",
            array.shape
        ),
    };
    let count = array.shape.remove(axis);
    let band = pick(page, count, "bands")?;
    if count == 1 {
        return Ok(array);
    }
    with_element!(array.element, T => {
        let all = ArrayView3::from_shape((first, middle, last).set_f(array.column_major), array.elements::<T>())?;
        Ok(Array::new(&array.shape, all.index_axis(Axis(axis), band).iter().copied().collect()))
    })
}

/// The samples of each pixel of an image.
pub struct Bands {
    pub count: usize,
    pub is_rgb: bool,
    pub alpha: Option<usize>,
}

impl Bands {
    /// The band that `page` names, or else the only one beside alpha. Editors often save a grey picture as RGB,
    /// so three colours that are equal count as one.
    pub fn read(&self, page: Option<usize>, mut band: impl FnMut(usize) -> Result<Array>) -> Result<Array> {
        let count = if page.is_some() { self.count } else { self.count - usize::from(self.alpha.is_some()) };
        if page.is_some() || !self.is_rgb || count != 3 {
            return band(pick(page, count, "bands")?);
        }
        let red = band(0)?;
        for colour in 1..count {
            if let Some(cell) = red.first_difference(&band(colour)?)? {
                bail!("has colour at {}; pick one of its 3 bands with --page N, from 0 to 2", place(cell));
            }
        }
        Ok(red)
    }
}

#[cfg(test)]
mod tests {
    use ndarray::{Array2, array};

    use super::*;

    /// A band of an array whose memory counts from 0.
    fn band(shape: [usize; 3], column_major: bool, page: Option<usize>) -> Result<Array2<u8>> {
        let all = Array::new(&shape, (0..shape.iter().product::<usize>() as u8).collect());
        Ok(of_array(Array { column_major, ..all }, &ReadArgs { page, ..ReadArgs::default() })?
            .stored()?
            .to_owned())
    }

    #[test]
    fn a_single_band_on_the_first_or_last_axis_is_a_matrix() {
        for shape in [[1, 2, 3], [2, 3, 1]] {
            assert_eq!(band(shape, false, None).unwrap(), array![[0, 1, 2], [3, 4, 5]]);
            assert_eq!(band(shape, true, None).unwrap(), array![[0, 2, 4], [1, 3, 5]]);
        }
    }

    #[test]
    fn one_of_several_bands_must_be_named_and_their_axis_be_plain() {
        assert_eq!(band([2, 1, 5], false, Some(1)).unwrap(), array![[5, 6, 7, 8, 9]]);
        assert_eq!(band([2, 1, 5], true, Some(1)).unwrap(), array![[1, 3, 5, 7, 9]]);
        assert_eq!(band([5, 1, 2], false, Some(1)).unwrap(), array![[1], [3], [5], [7], [9]]);
        assert!(band([2, 1, 5], false, None).unwrap_err().to_string().contains("--page N, from 0 to 1"));
        assert!(band([5, 5, 5], false, Some(0)).unwrap_err().to_string().contains("first or last"));
    }
}
