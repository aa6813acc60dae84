//! The keywords of `align` and `search`, read once for many calls.

use std::sync::{Arc, Mutex, PoisonError};

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use wavetile::{
    Alphabet, Composition, GapCost, GeneticCode, Interpretation, Matrix, Mode, Plan, Preset, Scoring, Side,
    Strands, Task,
};

use super::wording::InPython;
use crate::errors::exception;
use crate::keywords::{Keywords, OneOrTwo};

const TASKS: &[(&str, Task)] = &[("align", Task::Align), ("search", Task::Search)];
const MODES: &[(&str, Mode)] =
    &[("global", Mode::Global), ("local", Mode::Local), ("infix", Mode::Infix), ("overlap", Mode::Overlap)];
const STRANDS: &[(&str, Strands)] =
    &[("forward", Strands::Forward), ("reverse", Strands::Reverse), ("both", Strands::Both)];
const ALPHABETS: &[(&str, Option<Alphabet>)] = &[
    ("auto", None),
    ("dna", Some(Alphabet::Dna)),
    ("protein", Some(Alphabet::Protein)),
    ("text", Some(Alphabet::Text)),
];
const SCORE: &str = "a whole number of 32 bits";

/// Building a scoring takes longer than aligning two reads, so each plan is kept.
#[pyclass(frozen, module = "wavetile._native")]
pub struct Recipe {
    options: wavetile::Recipe,
    /// Locked only under the GIL, so never at a fork.
    settled: Mutex<Vec<Arc<Settled>>>,
}

/// A plan, with what it takes to read its queries and its targets.
pub struct Settled {
    pub interpretation: Interpretation,
    pub plan: Plan,
    pub readers: [Scoring; 2],
}

#[pymethods]
impl Recipe {
    #[new]
    fn new(keywords: Keywords<'_>) -> PyResult<Self> {
        let presets = Vec::from_iter(Preset::ALL.iter().map(|&preset| (preset.name, preset)));
        let code = keywords.get("genetic_code", "NCBI's number of a code")?;
        let options = wavetile::Recipe {
            task: keywords.choice("task", TASKS)?.unwrap_or_default(),
            mode: keywords.choice("mode", MODES)?,
            preset: keywords.choice("preset", &presets)?,
            matched: keywords.get("match", SCORE)?,
            mismatched: mismatch(&keywords)?,
            matrix: matrix(&keywords)?,
            gap_open: gap_cost(&keywords, "gap_open")?,
            gap_extend: gap_cost(&keywords, "gap_extend")?,
            edit: keywords.flag("edit")?,
            alphabet: keywords.choice("alphabet", ALPHABETS)?.flatten(),
            strand: keywords.choice("strand", STRANDS)?,
            genetic_code: code.map(GeneticCode::numbered).transpose().map_err(exception)?,
            every_cell: keywords.flag("every_cell")?,
            max_edits: keywords.count("max_edits")?,
            min_score: keywords.get("min_score", SCORE)?,
            evalue: keywords.number("evalue")?,
            min_identity: keywords.parsed("min_identity", wavetile::Recipe::parse_share)?,
            min_coverage: keywords.parsed("min_coverage", wavetile::Recipe::parse_share)?,
            per_target: keywords.positive_count("per_target")?,
        };
        options.validate(&InPython).map_err(exception)?;
        Ok(Self { options, settled: Mutex::default() })
    }
}

impl Recipe {
    /// What it comes to for these queries and targets.
    pub fn settle(&self, sides: [&[&[u8]]; 2]) -> PyResult<Arc<Settled>> {
        let samples = if self.options.needs_samples() { sides.map(sample) } else { Default::default() };
        let interpretation = self.options.interpret(&samples, &InPython).map_err(exception)?;
        let mut settled = self.settled.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(known) = settled.iter().find(|known| known.interpretation == interpretation) {
            return Ok(Arc::clone(known));
        }
        let plan = self.options.plan(interpretation, &InPython).map_err(exception)?;
        let readers = [Side::Query, Side::Target].map(|side| plan.reader_of(side));
        Ok(Arc::clone(settled.push_mut(Arc::new(Settled { interpretation, plan, readers }))))
    }
}

#[pyfunction]
pub fn builtin_matrices() -> Vec<&'static str> {
    Matrix::builtin_names()
}

fn sample(records: &[&[u8]]) -> Composition {
    let (mut sample, mut records) = (Composition::default(), records.iter());
    while let Some(letters) = records.next().filter(|_| !sample.is_full()) {
        sample.add(letters);
    }
    sample
}

/// Many aligners take the penalty without a sign, so a bare number could mean either.
fn mismatch(keywords: &Keywords<'_>) -> PyResult<Option<i32>> {
    keywords.parsed("mismatch", |text| match text.parse() {
        Ok(score @ 1..) if !text.starts_with('+') => {
            Err(format!("a penalty is -{score}, and \"+{score}\" rewards unequal letters"))
        }
        parsed => parsed.map_err(|_| format!("expected {SCORE}")),
    })
}

/// A built-in name, or a file's name with its `matrix_text`.
fn matrix(keywords: &Keywords<'_>) -> PyResult<Option<Matrix>> {
    let Some(name) = keywords.get::<String>("matrix", "a name or a path")? else { return Ok(None) };
    let matrix = match keywords.get::<String>("matrix_text", "text")? {
        Some(text) => Matrix::parse(&name, &text),
        None => Matrix::builtin(&name),
    };
    matrix.map(Some).map_err(exception)
}

fn gap_cost(keywords: &Keywords<'_>, name: &str) -> PyResult<Option<GapCost>> {
    let cost = match keywords.get(name, "a whole number, or two")? {
        None => return Ok(None),
        Some(OneOrTwo::One(cost)) => (cost, None),
        Some(OneOrTwo::Two([short, long])) => (short, Some(long)),
    };
    if matches!(cost, (..0, _) | (_, Some(..0))) {
        return Err(PyValueError::new_err(format!(
            "gap costs are subtracted, so give {name} without a minus sign"
        )));
    }
    Ok(Some(cost))
}
