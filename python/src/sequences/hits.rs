//! The library's four kinds of answer, as `wavetile.Hit`s.

use pyo3::prelude::*;
use pyo3::types::PyTuple;
use pyo3::{IntoPyObjectExt, intern};
use wavetile::{Alignment, Hit, HitScore, Score, Strand};

/// What a query gave against a target.
pub struct Found {
    pub query: usize,
    pub target: usize,
    pub score: i32,
    /// From 1, in a search.
    pub rank: Option<usize>,
    pub alignment: Option<Alignment>,
    strand: Strand,
    frame: Option<i8>,
}

impl Found {
    pub fn of_score((query, target): (usize, usize), Score { score, strand, .. }: Score) -> Self {
        Self { query, target, score, rank: None, alignment: None, strand, frame: None }
    }

    pub fn of_alignment((query, target): (usize, usize), alignment: Alignment) -> Self {
        let Alignment { score, strand, .. } = alignment;
        Self { query, target, score, rank: None, alignment: Some(alignment), strand, frame: None }
    }

    pub fn of_hit_score(query: usize, HitScore { target, score, strand, frame, .. }: HitScore) -> Self {
        Self { query, target, score, rank: None, alignment: None, strand, frame }
    }

    pub fn of_hit(query: usize, Hit { target, alignment, frame, .. }: Hit) -> Self {
        Self { frame, ..Self::of_alignment((query, target), alignment) }
    }

    /// The fields of a `wavetile.Hit`, in its order. `significance` is the e-value and the bit score.
    pub fn fields<'py>(
        &self,
        [query, target]: [Bound<'py, PyAny>; 2],
        has_distance: bool,
        significance: Option<(f64, f64)>,
    ) -> PyResult<Bound<'py, PyTuple>> {
        let (py, alignment) = (query.py(), self.alignment.as_ref());
        let position = |of: fn(&Alignment) -> usize| alignment.map(of).into_bound_py_any(py);
        let strand = if self.strand == Strand::Forward { intern!(py, "+") } else { intern!(py, "-") };
        let (evalue, bit_score) = significance.unzip();
        let fields = [
            query,
            target,
            strand.clone().into_any(),
            self.score.into_bound_py_any(py)?,
            has_distance.then(|| -self.score).into_bound_py_any(py)?,
            self.frame.into_bound_py_any(py)?,
            position(|alignment| alignment.query.start)?,
            position(|alignment| alignment.query.end)?,
            position(|alignment| alignment.target.start)?,
            position(|alignment| alignment.target.end)?,
            alignment.map(|alignment| alignment.cigar.to_string()).into_bound_py_any(py)?,
            evalue.into_bound_py_any(py)?,
            bit_score.into_bound_py_any(py)?,
            self.rank.into_bound_py_any(py)?,
        ];
        PyTuple::new(py, fields)
    }
}
