//! An array as one series, or as a set of them.

use anyhow::{Result, bail, ensure};
use ndarray::{Array2, CowArray, Ix2};

use super::array::Array;
use super::element::{ElementType, Float, with_element};

impl Array {
    /// The array as a series of `T`: a row for each time step and a column for each channel.
    pub fn series<T: Float>(&self) -> Result<CowArray<'_, T, Ix2>> {
        match self.shape[..] {
            [steps] => self.convert((steps, 1)),
            [1, steps] if self.text.is_some() => self.convert((steps, 1)),
            [steps, channels] => self.convert((steps, channels)),
            _ => bail!("a series has 1 or 2 axes, but this array's shape is {:?}", self.shape),
        }
    }

    /// The array as a series in each row, less `label_column`, and that column as text.
    pub fn records<T: Float>(self, label_column: Option<usize>) -> Result<(Array2<T>, Option<Vec<String>>)> {
        let all = self.matrix::<T>()?;
        let Some(label) = label_column else { return Ok((all.into_owned(), None)) };
        let columns = all.ncols();
        ensure!(
            label < columns,
            "has no column {label} for the labels: its last is {}, counting from 0",
            columns - 1
        );
        ensure!(columns > 1, "has one column, so no samples beside the labels");
        let series = Array2::from_shape_fn((all.nrows(), columns - 1), |(row, column)| {
            all[(row, column + usize::from(column >= label))]
        });
        let labels = match self.text {
            Some(text) => text.labels,
            None => with_element!(self.element, Stored => {
                self.stored::<Stored>()?.column(label).iter().map(Stored::to_string).collect()
            }),
        };
        Ok((series, Some(labels)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::matrices::text::Annotations;

    #[test]
    fn one_axis_or_one_row_of_text_is_one_channel() {
        let shape = |shape: &[usize], from_text: bool| {
            Array { text: from_text.then(Annotations::default), ..Array::new(shape, vec![0u8; 6]) }
                .series::<f64>()
                .map(|series| series.dim())
                .ok()
        };
        assert_eq!(shape(&[6], false), Some((6, 1)));
        assert_eq!(shape(&[1, 6], true), Some((6, 1)));
        assert_eq!(shape(&[1, 6], false), Some((1, 6)));
        assert_eq!(shape(&[3, 2], true), Some((3, 2)));
        assert_eq!(shape(&[1, 3, 2], false), None);
    }
}
