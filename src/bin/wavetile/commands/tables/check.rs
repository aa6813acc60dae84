//! `--check`: names the first cell, step or field that is not as in the reference's answer.

use std::fmt::Debug;
use std::io;

use anyhow::{Result, bail, ensure};
use ndarray::ArrayView2;

use crate::formats::matrices::{Element, place};
use crate::process::exit::CheckFailed;

/// Holds the reference's table, and finds the first cell of another that differs from it.
pub struct TableCheck<T> {
    columns: usize,
    expected: Vec<T>,
    compared: usize,
    difference: Option<(usize, T)>,
    tolerance: Option<f64>,
}

impl<T: Element> TableCheck<T> {
    pub fn new(columns: usize, tolerance: Option<f64>) -> Self {
        Self { columns, expected: Vec::new(), compared: 0, difference: None, tolerance }
    }

    pub fn expect(&mut self, slab: ArrayView2<T>) -> io::Result<()> {
        let no_room = |_| io::Error::other("out of memory: --check holds the reference's whole table");
        self.expected.try_reserve(slab.len()).map_err(no_room)?;
        self.expected.extend(slab);
        Ok(())
    }

    pub fn compare(&mut self, slab: ArrayView2<T>) {
        let mut pairs = slab.iter().zip(self.expected.iter().enumerate().skip(self.compared));
        let differing = pairs.find(|(found, (_, expected))| !agree(**found, **expected, self.tolerance));
        self.difference = self.difference.or(differing.map(|(&found, (at, _))| (at, found)));
        self.compared += slab.len();
    }

    pub fn verdict(&self) -> Result<()> {
        if let Some((at, found)) = self.difference {
            let cell = format!("the cell at {}", place((at / self.columns, at % self.columns)));
            bail!(difference(&cell, found, self.expected[at]));
        }
        check_equal("the number of cells", self.compared, self.expected.len())
    }
}

fn difference(what: &str, found: impl Debug, expected: impl Debug) -> CheckFailed {
    CheckFailed(format!("{what} is {found:?}, and the reference has {expected:?}"))
}

pub fn check_equal<T: PartialEq + Debug>(what: &str, found: T, expected: T) -> Result<()> {
    ensure!(found == expected, difference(what, found, expected));
    Ok(())
}

/// Without a tolerance, bit for bit.
fn agree<T: Element>(found: T, expected: T, tolerance: Option<f64>) -> bool {
    let is_close =
        |by| approx::relative_eq!(found.to_f64(), expected.to_f64(), epsilon = by, max_relative = by);
    bytemuck::bytes_of(&found) == bytemuck::bytes_of(&expected) || tolerance.is_some_and(is_close)
}

pub fn check_close<T: Element>(what: &str, found: T, expected: T, tolerance: Option<f64>) -> Result<()> {
    ensure!(agree(found, expected, tolerance), difference(what, found, expected));
    Ok(())
}

pub fn check_paths(
    what: &str,
    found: Option<&[(usize, usize)]>,
    expected: Option<&[(usize, usize)]>,
) -> Result<()> {
    let (found, expected) = (found.unwrap_or_default(), expected.unwrap_or_default());
    if let Some(step) = found.iter().zip(expected).position(|(found, expected)| found != expected) {
        bail!(difference(&format!("step {step} of {what}"), found[step], expected[step]));
    }
    check_equal(&format!("{what}'s length"), found.len(), expected.len())
}

#[cfg(test)]
mod tests {
    use ndarray::{array, s};

    use super::*;

    fn failure(outcome: Result<()>) -> String {
        outcome.unwrap_err().downcast::<CheckFailed>().unwrap().0
    }

    #[test]
    fn a_check_names_the_first_cell_that_differs() {
        let mut check = TableCheck::new(2, None);
        check.expect(array![[1.0, 2.0], [3.0, 0.0], [5.0, 6.0]].view()).unwrap();
        let found = array![[1.0, 2.0], [3.0, -0.0], [9.0, 6.0]];
        check.compare(found.slice(s![..1, ..]));
        assert_eq!(failure(check.verdict()), "the number of cells is 2, and the reference has 6");
        check.compare(found.slice(s![1..2, ..]));
        check.compare(found.slice(s![2.., ..]));
        assert_eq!(
            failure(check.verdict()),
            "the cell at row 1, column 1 (counted from 0) is -0.0, and the reference has 0.0"
        );
    }

    #[test]
    fn a_tolerance_is_absolute_near_zero_and_relative_elsewhere() {
        let agrees = |(found, expected)| agree(found, expected, Some(1e-3));
        assert_eq!(
            [(5e-4, 0.0), (1000.5, 1000.0), (1002.0, 1000.0), (f64::INFINITY, 1.0)].map(agrees),
            [true, true, false, false]
        );
    }

    #[test]
    fn a_check_names_the_first_step_that_differs() {
        let (east, south) = ([(0, 0), (0, 1), (1, 1)], [(0, 0), (1, 0), (1, 1)]);
        assert_eq!(
            failure(check_paths("the path", Some(&east), Some(&south))),
            "step 1 of the path is (0, 1), and the reference has (1, 0)"
        );
        assert_eq!(
            failure(check_paths("the path", None, Some(&south))),
            "the path's length is 0, and the reference has 3"
        );
    }
}
