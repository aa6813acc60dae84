//! How far a path may stray from the diagonal.

use std::str::FromStr;

use super::band::Band;
use super::rect::Rect;
use crate::error::{Error, Result};

/// A Sakoe-Chiba band. With `n` rows, `m` columns and a radius `r`, it allows the cells with
/// `min(0, m - n) - r <= j - i <= max(0, m - n) + r`, so it always holds the last cell.
///
/// It converts from a radius, and parses from text such as `25` or `10%`.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Window {
    /// In cells.
    Radius(usize),
    /// Of the grid's longer side, rounded down. From 0 to 100.
    Percent(f64),
}

impl Window {
    /// For a grid whose longer side has this `length`.
    pub(crate) fn radius(self, length: usize) -> Result<usize> {
        match self {
            Self::Radius(radius) => Ok(radius),
            Self::Percent(percent @ 0.0..=100.0) => {
                Ok((Self::nudged(percent) * length as f64 / 100.0) as usize)
            }
            Self::Percent(percent) => {
                Err(Error::invalid(format!("the window is {percent}%, but a percentage is from 0 to 100")))
            }
        }
    }

    /// A little more, so that a share such as 0.57% of 10,000 does not fall just short of a whole number.
    pub(crate) fn nudged(percent: f64) -> f64 {
        percent * (1.0 + 4.0 * f64::EPSILON)
    }

    /// `None` if there is no window, or if it holds the whole grid.
    pub(crate) fn band(window: Option<Self>, grid: &Rect) -> Result<Option<Band>> {
        let radius = window.map(|window| window.radius(grid.longer_side())).transpose()?;
        Ok(radius.and_then(|radius| Band::sakoe_chiba(radius, grid.height(), grid.width())))
    }
}

impl From<usize> for Window {
    fn from(radius: usize) -> Self {
        Self::Radius(radius)
    }
}

impl FromStr for Window {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let window = match text.trim().strip_suffix('%') {
            Some(percent) => percent.trim_end().parse().ok().map(Self::Percent),
            None => text.trim().parse().ok().map(Self::Radius),
        };
        let window = window.ok_or_else(|| {
            Error::invalid("a window is a whole number of cells, such as 25, or a percentage, such as 10%")
        })?;
        window.radius(0).map(|_| window)
    }
}
