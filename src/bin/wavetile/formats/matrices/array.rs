//! A file's numbers, in the file's own type and order.

use std::ops::Deref;

use anyhow::{Context, Result, bail, ensure};
use ndarray::{Array2, ArrayView2, ArrayView3, CowArray, Ix2, IxDyn, ShapeBuilder};

use super::annotations::Annotations;
use super::element::{Element, ElementType, Float, with_element};
use super::nodata::{Marker, NoData, place_in};
use super::tiff::georeference::Georeference;

/// Memory that is either a mapped file or our own.
pub type Bytes = Box<dyn Deref<Target = [u8]> + Send + Sync>;

pub struct Array {
    pub element: ElementType,
    pub(super) shape: Vec<usize>,
    /// The planes of a volume, whose rows then follow each other as those of one matrix.
    pub(super) planes: Option<usize>,
    pub(super) column_major: bool,
    /// From `start` on: exactly the elements, aligned and in this machine's byte order.
    pub(super) bytes: Bytes,
    pub(super) start: usize,
    /// What a text file held beside its numbers.
    pub(super) text: Option<Annotations>,
    pub nodata: NoData,
    pub georeference: Option<Georeference>,
}

impl Array {
    /// An array of `elements`, given row by row.
    pub(super) fn new<T: Element>(shape: &[usize], elements: Vec<T>) -> Self {
        Self::in_place(T::TYPE, shape, Box::new(bytemuck::box_bytes_of(elements.into_boxed_slice())), 0)
    }

    /// An array whose rows lie in `bytes` from `start` on.
    pub(super) fn in_place(element: ElementType, shape: &[usize], bytes: Bytes, start: usize) -> Self {
        let (shape, nodata) = (shape.to_vec(), NoData::default());
        Self {
            element,
            shape,
            planes: None,
            column_major: false,
            bytes,
            start,
            text: None,
            nodata,
            georeference: None,
        }
    }

    /// An array of 3 axes, as a volume.
    pub(super) fn into_volume(self) -> Result<Self> {
        let [planes, rows, columns] = self.shape[..] else { bail!("a volume has 3 axes") };
        let shape = [planes * rows, columns];
        let stacked = match self.column_major {
            false => Self { shape: shape.to_vec(), ..self },
            true => with_element!(self.element, T => {
                let mut elements = with_room(planes * rows * columns)?;
                elements.extend(ArrayView3::from_shape((planes, rows, columns).f(), self.elements::<T>())?);
                Self::new::<T>(&shape, elements)
            }),
        };
        Ok(Self { planes: Some(planes), ..stacked })
    }

    /// A volume of so many `planes`, which `read` gives. It has the first one's georeferencing.
    pub(super) fn from_planes(planes: usize, mut read: impl FnMut(usize) -> Result<Self>) -> Result<Self> {
        let first = read(0)?;
        let (element, (rows, columns), georeference) =
            (first.element, first.two_axes()?, first.georeference.clone());
        let (cells, mut nodata) = (element_count(&[planes, rows, columns])?, NoData::default());
        let stacked = with_element!(element, T => {
            let mut elements = with_room::<T>(cells)?;
            for (index, plane) in std::iter::once(Ok(first)).chain((1..planes).map(read)).enumerate() {
                let plane = plane?;
                ensure!(
                    plane.shape == [rows, columns] && plane.element == element,
                    "page {index} differs from page 0 in its size or its type, so they are no volume; pick one with --page N"
                );
                elements.extend_from_slice(plane.elements());
                if let Some(absent) = &plane.nodata.cells {
                    let all = nodata.cells.get_or_insert_with(|| Array2::default((planes * rows, columns)).into_shared());
                    all.slice_mut(ndarray::s![index * rows..(index + 1) * rows, ..]).assign(absent);
                }
            }
            Self::new(&[planes * rows, columns], elements)
        });
        Ok(Self { planes: Some(planes), nodata, georeference, ..stacked })
    }

    /// Gives `rows`, which are this array's or its no-data's, the planes that a volume has.
    pub fn shaped<'a, T: Clone>(&self, rows: CowArray<'a, T, Ix2>) -> Result<CowArray<'a, T, IxDyn>> {
        let (stacked, columns) = rows.dim();
        let Some(planes) = self.planes else { return Ok(rows.into_dyn()) };
        Ok(rows.into_shape_with_order(IxDyn(&[planes, stacked / planes, columns]))?)
    }

    /// A cell of its rows, as messages name it.
    fn place(&self, cell: (usize, usize)) -> String {
        place_in(self.planes.map(|planes| self.shape[0] / planes), cell)
    }

    /// For the commands in which no-data has no meaning.
    pub fn validate_has_data(&self) -> Result<()> {
        let mut cells = self.nodata.cells.iter().flat_map(|cells| cells.indexed_iter());
        if let Some((cell, _)) = cells.find(|(_, is_nodata)| **is_nodata) {
            bail!(
                "has no-data at {}, which has no meaning to this command; give such cells a value, or pass \
                 --nodata none if what they hold is one",
                self.place(cell)
            );
        }
        Ok(())
    }

    pub fn is_text(&self) -> bool {
        self.text.is_some()
    }

    /// The first row of a text file's headings.
    pub fn column_names(&self) -> Option<&[String]> {
        self.text.as_ref()?.headings.rows.first().map(Vec::as_slice)
    }

    /// The array as a matrix of `T`. It is copied only if the file holds another type.
    pub fn matrix<T: Float>(&self) -> Result<CowArray<'_, T, Ix2>> {
        self.convert(self.two_axes()?)
    }

    /// True at each cell that is not 0.
    pub fn mask(&self) -> Result<Array2<bool>> {
        let shape = self.two_axes()?;
        let mut cells = with_room(shape.0 * shape.1)?;
        for (at, (_, value)) in self.numbers(shape)?.enumerate() {
            ensure!(
                !value.is_nan(),
                "holds NaN at {}, where a mask needs 0 or another number",
                self.place((at / shape.1, at % shape.1))
            );
            cells.push(value != 0.0);
        }
        Ok(Array2::from_shape_vec(shape, cells)?)
    }

    /// The type in which to hold this array together with `other`: its own. But text has whole numbers only by
    /// chance, so it gives way to floats.
    pub fn element_beside(&self, other: &Self) -> ElementType {
        let other_is_float = matches!(other.element, ElementType::F32 | ElementType::F64);
        if self.text.is_some() && other_is_float { ElementType::F64 } else { self.element }
    }

    /// The array as a matrix of its own type, which `T` must be.
    pub fn stored<T: Element>(&self) -> Result<ArrayView2<'_, T>> {
        assert_eq!(self.element, T::TYPE);
        self.view(self.two_axes()?)
    }

    /// The array as a matrix of any type, that of `other`. Floats are rounded, and integers must be exact.
    pub fn matrix_like<T: Element>(&self, other: &str) -> Result<CowArray<'_, T, Ix2>> {
        if self.element == T::TYPE {
            return Ok(self.stored()?.into());
        }
        let shape = self.two_axes()?;
        let mut converted = with_room(shape.0 * shape.1)?;
        for (at, (whole, real)) in self.numbers(shape)?.enumerate() {
            converted.push(T::from_parts(whole, real).with_context(|| {
                let (place, kind) = (self.place((at / shape.1, at % shape.1)), std::any::type_name::<T>());
                format!("{real} at {place} does not fit {kind}, the type of {other}; save both in one type")
            })?);
        }
        Ok(Array2::from_shape_vec(shape, converted)?.into())
    }

    /// Each element, row by row, as an integer and as a float. One of the two is exact.
    fn numbers(&self, shape: (usize, usize)) -> Result<Box<dyn Iterator<Item = (i128, f64)> + '_>> {
        Ok(with_element!(self.element, Stored => {
            Box::new(self.view::<Stored>(shape)?.into_iter().map(|value| (value.to_whole(), value.to_f64())))
        }))
    }

    /// Takes the cells that hold `marker` as no-data.
    pub(super) fn mark_nodata(&mut self, marker: Marker) -> Result<()> {
        let cells = self.cells_holding(marker)?;
        self.nodata.add(cells);
        let fits = with_element!(self.element, T => marker.cell::<T>().is_some());
        self.nodata.marker = self.nodata.marker.or(fits.then_some(marker));
        Ok(())
    }

    /// True at each cell that holds `marker`, if there is one.
    pub(super) fn cells_holding(&self, marker: Marker) -> Result<Option<Array2<bool>>> {
        let shape = if let [length] = self.shape[..] { (length, 1) } else { self.two_axes()? };
        with_element!(self.element, T => {
            let view = self.view::<T>(shape)?;
            let found = marker.matcher().filter(|holds| view.fold(false, |any, cell| any | holds(cell)));
            let Some(holds) = found else { return Ok(None) };
            let mut cells = with_room(view.len())?;
            view.iter().for_each(|cell| cells.push(holds(cell)));
            Ok(Some(Array2::from_shape_vec(shape, cells)?))
        })
    }

    /// The first cell whose bits differ in `other`, which has the same type, shape and order.
    pub(super) fn first_difference(&self, other: &Self) -> Result<Option<(usize, usize)>> {
        with_element!(self.element, T => {
            let mut pairs = self.stored::<T>()?.into_iter().zip(other.stored::<T>()?);
            let at = pairs.position(|(own, other)| bytemuck::bytes_of(own) != bytemuck::bytes_of(other));
            Ok(at.map(|at| (at / self.shape[1], at % self.shape[1])))
        })
    }

    pub(super) fn two_axes(&self) -> Result<(usize, usize)> {
        match self.shape[..] {
            [rows, columns] => Ok((rows, columns)),
            _ => bail!(
                "a matrix has 2 axes, but this array has {}: its shape is {:?}",
                self.shape.len(),
                self.shape
            ),
        }
    }

    pub(super) fn convert<T: Float>(&self, shape: (usize, usize)) -> Result<CowArray<'_, T, Ix2>> {
        if self.element == T::TYPE {
            return Ok(self.view(shape)?.into());
        }
        let converted = with_element!(self.element, Stored => nearest(self.view::<Stored>(shape)?, self))?;
        Ok(Array2::from_shape_vec(shape.set_f(self.column_major), converted)?.into())
    }

    pub(super) fn view<T: Element>(&self, shape: (usize, usize)) -> Result<ArrayView2<'_, T>> {
        Ok(ArrayView2::from_shape(shape.set_f(self.column_major), self.elements())?)
    }

    pub(super) fn elements<T: Element>(&self) -> &[T] {
        bytemuck::cast_slice(&self.bytes[self.start..])
    }
}

/// The nearest `T` to each element, in memory order. A finite number may not become infinite, unless it is no-data.
fn nearest<Stored: Element, T: Float>(stored: ArrayView2<Stored>, array: &Array) -> Result<Vec<T>> {
    let overflows =
        |value: Stored| Element::to_f64(T::nearest(value)).is_infinite() && value.to_f64().is_finite();
    let elements = stored.as_slice_memory_order().context("the array is not contiguous")?;
    let mut converted = with_room(elements.len())?;
    let mut overflowed = false;
    converted.extend(elements.iter().map(|&value| {
        overflowed |= overflows(value);
        T::nearest(value)
    }));
    if overflowed
        && let Some((cell, value)) =
            stored.indexed_iter().find(|&(cell, &value)| overflows(value) && !array.nodata.contains(cell))
    {
        bail!("{value:?} at {} is too large for f32; use --precision f64", array.place(cell));
    }
    Ok(converted)
}

/// The number of elements in `shape`, which a header gave and which may be absurd.
pub(super) fn element_count(shape: &[usize]) -> Result<usize> {
    ensure!(!shape.contains(&0), "the array is empty: its shape is {shape:?}");
    let count = shape.iter().try_fold(1, |count: usize, &length| count.checked_mul(length));
    count.with_context(|| format!("the header gives the shape {shape:?}, which no memory could hold"))
}

/// An empty vector with room for `count` elements, or an error where `Vec` would abort.
pub(super) fn with_room<T>(count: usize) -> Result<Vec<T>> {
    let mut elements = Vec::new();
    elements.try_reserve_exact(count).map_err(|_| out_of_memory::<T>(count))?;
    Ok(elements)
}

/// `count` zeros, which take up no memory until they are written.
pub(super) fn zeros<T: Element>(count: usize) -> Result<Vec<T>> {
    bytemuck::try_zeroed_vec(count).map_err(|()| out_of_memory::<T>(count))
}

fn out_of_memory<T>(count: usize) -> anyhow::Error {
    anyhow::anyhow!("out of memory: its numbers need {} MiB", count.div_ceil((1 << 20) / size_of::<T>()))
}

#[cfg(test)]
mod tests {
    use ndarray::array;

    use super::*;

    #[test]
    fn only_another_type_is_copied() {
        let array = Array::new(&[1, 2], vec![1.5f32, f32::INFINITY]);
        assert!(array.matrix::<f32>().unwrap().is_view());
        assert_eq!(array.matrix::<f64>().unwrap(), array![[1.5, f64::INFINITY]]);
    }

    #[test]
    fn an_integer_is_rounded_to_f32_once() {
        let just_above_a_tie = (1i64 << 60) + (1 << 36) + 1;
        let array = Array::new(&[1, 1], vec![just_above_a_tie]);
        assert_eq!(array.matrix::<f32>().unwrap()[(0, 0)] as i64, (1 << 60) + (1 << 37));
    }

    #[test]
    fn overflowing_f32_names_the_cell_in_either_order() {
        for (column_major, place) in [(false, "-1e39 at row 0, column 1"), (true, "-1e39 at row 1, column 0")]
        {
            let array = Array { column_major, ..Array::new(&[2, 2], vec![f64::INFINITY, -1e39, 0.0, 0.0]) };
            assert!(array.matrix::<f32>().unwrap_err().to_string().starts_with(place));
        }
    }

    fn marked<T: Element>(cells: [T; 2], marker: &str) -> Option<Vec<bool>> {
        let found = Array::new(&[1, 2], cells.to_vec()).cells_holding(marker.parse().unwrap()).unwrap();
        found.map(|cells| cells.into_iter().collect())
    }

    #[test]
    fn a_marker_is_compared_in_the_type_of_the_cells() {
        let first = Some(vec![true, false]);
        assert_eq!(marked([-9999i16, 0], "-9999.0"), first);
        assert_eq!(marked([0.1f32, 0.2], "0.1"), first);
        assert_eq!(marked([f32::NAN, 0.0], "NaN"), first);
        assert_eq!(marked([u64::MAX, u64::MAX - 1], "18446744073709551615"), first);
        for rounded in ["-3.4028234663852886e+38", "-3.40282e+38", "-3.4e38", "-3.403e38"] {
            assert_eq!(marked([f32::MIN, f32::MAX], rounded), first, "{rounded}");
        }
    }

    #[test]
    fn a_marker_that_the_type_cannot_hold_marks_nothing() {
        for marker in ["-1", "256", "0.5", "nan", "inf"] {
            assert_eq!(marked([0u8, 255], marker), None, "{marker}");
        }
    }
}
