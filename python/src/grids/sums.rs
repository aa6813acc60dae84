//! `integral`.

use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use wavetile::Integral;

use super::operand::{Operand, with_pixel};
use super::table::{Table, to_numpy};
use crate::keywords::Keywords;
use crate::solving::Call;

/// The fields of a `wavetile.Sums`.
#[derive(IntoPyObject)]
pub struct SumFields<'py> {
    rows: usize,
    columns: usize,
    total: Bound<'py, PyAny>,
    table: Option<Bound<'py, PyAny>>,
}

#[pyfunction]
pub fn integral<'py>(
    call: Call<'py>,
    image: Operand<'py>,
    nodata: Option<Operand<'py>>,
    keywords: Keywords<'py>,
) -> PyResult<SumFields<'py>> {
    let nodata = nodata.as_ref().map(Operand::input).transpose()?;
    with_pixel!(image.dtype(), T => {
        let problem = nodata.into_iter().fold(Integral::<T>::new(image.input()?), Integral::nodata);
        let sums = Table::new(Integral::with_table, image.shape()).solve(&call, problem, &keywords)?;
        Ok(SumFields {
            rows: image.shape()[0],
            columns: image.shape()[1],
            total: sums.total.into_bound_py_any(call.py())?,
            table: sums.table.map(|table| to_numpy(&call, table)),
        })
    })
}
