//! An array with a series in each row, which may also hold a label and padding.

use std::collections::HashSet;

use anyhow::{Result, bail, ensure};
use ndarray::{Array2, ArrayView1, ArrayView2, Axis, CowArray, Ix2};

use super::array::Array;
use super::element::{Element, ElementType, Float, with_element};
use super::missing::Missing;

#[derive(Clone, Copy, Default)]
pub struct Records {
    /// The column, not counting an unnamed index, whose fields are kept as text.
    pub label_column: Option<usize>,
    pub missing: Option<Missing>,
}

type Labelled<'a, T> = (CowArray<'a, T, Ix2>, Option<Vec<String>>);

impl Array {
    /// The samples, in rows that are padded with NaN, and their labels.
    pub(super) fn records<T: Float>(&self, label_column: Option<usize>) -> Result<Labelled<'_, T>> {
        let all = self.matrix::<T>()?;
        Ok(match (label_column, &self.text) {
            (None, _) => (all, None),
            (Some(_), Some(text)) => (all, Some(text.labels.clone())),
            (Some(label), None) => {
                let last = all.ncols() - 1;
                ensure!(
                    label <= last,
                    "has no column {label} for the labels: its last is {last}, counting from 0"
                );
                ensure!(last > 0, "has one column, so no samples beside the labels");
                let labels = with_element!(self.element, Stored => {
                    self.stored::<Stored>()?.column(label).iter().map(Stored::to_string).collect()
                });
                let others =
                    |(row, column): (usize, usize)| all[(row, column + usize::from(column >= label))];
                (Array2::from_shape_fn((all.nrows(), last), others).into(), Some(labels))
            }
        })
    }

    /// Refuses records, read without a label column, of which a column looks like class labels.
    pub fn rule_out_labels<T: Float>(&self) -> Result<()> {
        let all = self.matrix::<T>()?;
        let headings = self.text.as_ref().map(|text| &text.headings);
        let names = ["label", "labels", "class", "target"];
        let is_headed =
            headings.is_some_and(|headings| names.iter().any(|name| !headings.find(name).is_empty()));
        let (which, advice) = match all.ncols() - 1 {
            0 => return Ok(()),
            _ if is_headed => ("a column's heading", "K, counting from 0".into()),
            _ if looks_like_labels(all.view(), 0) => {
                ("the first column", "0 (or --index yes, for row numbers)".into())
            }
            last @ 3.. if looks_like_labels(all.view(), last) => ("the last column", last.to_string()),
            _ => return Ok(()),
        };
        bail!(
            "{which} looks like class labels; give --label-column {advice}, or --label-column none if all are samples"
        )
    }
}

/// Whole numbers beside fractions, a few values beside many, or row numbers. Zeros alone are where series start or end.
fn looks_like_labels<T: Float>(records: ArrayView2<T>, column: usize) -> bool {
    let is_whole = |value: &T| Element::to_f64(*value).fract() == 0.0;
    let distinct = |values: ArrayView1<T>| {
        HashSet::<_>::from_iter(values.iter().map(|&value| Element::to_f64(value).to_bits())).len()
    };
    let labels = records.index_axis(Axis(1), column);
    if !labels.iter().all(is_whole) || labels.iter().all(|label| label.is_zero()) {
        return false;
    }
    let fractions = records.iter().filter(|value| value.is_finite() && !is_whole(value)).count();
    let samples = records.iter().filter(|value| value.is_finite()).count() - labels.len();
    let (classes, middle) = (distinct(labels), records.column(records.ncols() / 2));
    let counts_rows = classes >= 8 && labels.windows(2).into_iter().all(|pair| pair[1] == pair[0] + T::one());
    2 * fractions > samples || counts_rows || classes > 1 && 2 * classes <= distinct(middle)
}
