//! Cells that hold no data: those that a mask hides, or that hold a marker such as -9999.

use std::str::FromStr;

use ndarray::{ArcArray2, Array2, Zip};

use super::element::{Element, ElementType};

/// The number that stands for no-data. It is held both ways, as `f64` lacks the digits of a 64-bit integer.
#[derive(Clone, Copy, Debug)]
pub struct Marker {
    whole: i128,
    real: f64,
}

impl Marker {
    pub const NAN: Self = Self { whole: 0, real: f64::NAN };

    pub fn of(value: impl Element) -> Self {
        Self { whole: value.to_whole(), real: value.to_f64() }
    }

    pub fn is_nan(self) -> bool {
        self.real.is_nan()
    }

    /// The marker as a cell, if a `T` can hold it.
    pub fn cell<T: Element>(self) -> Option<T> {
        let overshoots = T::TYPE == ElementType::F32 && is_f32_limit(self.real);
        let real = if overshoots { self.real.clamp(f32::MIN.into(), f32::MAX.into()) } else { self.real };
        T::from_parts(self.whole, real)
    }

    pub(super) fn matcher<T: Element>(self) -> Option<impl Fn(&T) -> bool> {
        let marker = self.cell::<T>()?;
        let (is_nan, is_limit) = (self.is_nan(), is_f32_limit(self.real));
        Some(move |cell: &T| {
            let value = cell.to_f64();
            *cell == marker
                || is_nan && value.is_nan()
                || is_limit && is_f32_limit(value) && value.signum() == self.real.signum()
        })
    }
}

/// The largest `f32` is a common marker, and programs and people round it to any number of digits.
fn is_f32_limit(value: f64) -> bool {
    (3.4e38..=3.403e38).contains(&value.abs())
}

impl FromStr for Marker {
    type Err = std::num::ParseFloatError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let real = text.trim().parse()?;
        Ok(Self { whole: text.trim().parse().unwrap_or(real as i128), real })
    }
}

#[derive(Clone, Default)]
pub struct NoData {
    /// True at each such cell, if there is one.
    pub cells: Option<ArcArray2<bool>>,
    /// A value of the array's type that no cell with data has.
    pub marker: Option<Marker>,
}

impl NoData {
    pub(super) fn add(&mut self, more: Option<Array2<bool>>) {
        match (&mut self.cells, more) {
            (Some(cells), Some(more)) => Zip::from(cells).and(&more).for_each(|cell, more| *cell |= more),
            (None, more) => self.cells = more.map(Array2::into_shared),
            (_, None) => {}
        }
    }

    pub(super) fn contains(&self, cell: (usize, usize)) -> bool {
        self.cells.as_ref().is_some_and(|cells| cells[cell])
    }
}

/// A cell of a matrix, as messages name it.
pub fn place(cell: (usize, usize)) -> String {
    place_in(None, cell)
}

/// The same among the rows of a volume, if planes have so many.
pub fn place_in(rows_of_plane: Option<usize>, (row, column): (usize, usize)) -> String {
    let (plane, row) =
        rows_of_plane.map_or((String::new(), row), |rows| (format!("plane {}, ", row / rows), row % rows));
    format!("{plane}row {row}, column {column} (counted from 0)")
}
