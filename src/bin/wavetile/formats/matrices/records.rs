//! An array with a series in each row, which may also hold a label and padding.

use std::collections::HashSet;

use anyhow::{Context, Result, bail, ensure};
use ndarray::{Array2, ArrayView1, ArrayView2, Axis, NewAxis, s};

use super::array::Array;
use super::element::{Element, ElementType, Float, with_element};
use super::missing::{MISSING_ADVICE, Missing};

#[derive(Clone, Copy, Default)]
pub struct Records {
    /// The column, not counting an unnamed index, whose fields are kept as text.
    pub label_column: Option<usize>,
    pub missing: Option<Missing>,
}

impl Array {
    /// The series, each padded with NaN, and their labels.
    pub fn records<T: Float>(&self, records: Records) -> Result<(Array2<T>, Option<Vec<String>>)> {
        let all = self.matrix::<T>()?;
        let (mut series, labels) = match (records.label_column, &self.text) {
            (None, _) => (all.into_owned(), None),
            (Some(_), Some(text)) => (all.into_owned(), Some(text.labels.clone())),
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
                (Array2::from_shape_fn((all.nrows(), last), others), Some(labels))
            }
        };
        for (row, mut samples) in series.rows_mut().into_iter().enumerate() {
            let last = samples.iter().rposition(|sample| !sample.is_nan());
            let last = last.with_context(|| format!("row {row} (counted from 0) has no samples"))?;
            let Some(gap) = samples.iter().take(last).position(|sample| sample.is_nan()) else { continue };
            let Some(missing) = records.missing else {
                bail!("sample {gap} of row {row} (counted from 0) is NaN; {MISSING_ADVICE}");
            };
            let repaired = missing.repair(samples.slice(s![..=last, NewAxis]))?;
            samples.fill(T::nan());
            samples.slice_mut(s![..repaired.nrows()]).assign(&repaired.column(0));
        }
        Ok((series, labels))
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
