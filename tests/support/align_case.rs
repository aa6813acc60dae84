//! One alignment problem, and the check that solvers give its right answer.

use std::fmt;

use wavetile::{Aligner, Mode, Strands};

use super::align_oracle::{self, Answer};
use super::scheme::Scheme;
use super::solvers::Subject;

pub const MODES: [Mode; 4] = [Mode::Global, Mode::Local, Mode::Infix, Mode::Overlap];

#[derive(Clone, Copy)]
pub struct Case<'a> {
    pub scheme: &'a Scheme,
    pub mode: Mode,
    pub strands: Strands,
    pub query: &'a [u8],
    pub target: &'a [u8],
}

impl<'a> Case<'a> {
    pub fn new(scheme: &'a Scheme, mode: Mode, query: &'a [u8], target: &'a [u8]) -> Self {
        Self { scheme, mode, strands: Strands::Forward, query, target }
    }

    pub fn strands(self, strands: Strands) -> Self {
        Self { strands, ..self }
    }

    pub fn aligner(&self) -> Aligner {
        Aligner::new(self.mode, self.scheme.scoring.clone()).strands(self.strands)
    }

    pub fn oracle(&self) -> Answer {
        align_oracle::align(self.scheme, self.mode, self.strands, self.query, self.target)
    }

    /// Asserts that every solver gives the oracle's answer, and returns it.
    pub fn check(&self, solvers: &[Subject]) -> Answer {
        let expected = self.oracle();
        self.expect(solvers, &expected);
        expected
    }

    /// Asserts that every solver gives this answer, with and without a traceback.
    pub fn expect(&self, solvers: &[Subject], expected: &Answer) {
        for solver in solvers {
            let score = solver.score(&self.aligner(), self.query, self.target);
            let score = score.unwrap_or_else(|error| panic!("score on {solver}: {error}\n{self}"));
            let found = (i64::from(score.score), score.strand);
            assert_eq!(found, (expected.score, expected.strand), "score on {solver}\n{self}");
            assert_eq!(&self.answer(solver), expected, "alignment on {solver}\n{self}");
        }
    }

    /// A solver's alignment, after asserting that its CIGAR rescores to its score.
    pub fn answer(&self, solver: &Subject) -> Answer {
        let found = solver.align(&self.aligner(), self.query, self.target);
        let found = found.unwrap_or_else(|error| panic!("alignment on {solver}: {error}\n{self}"));
        let rescored = align_oracle::rescore(self.scheme, &found, self.query, self.target);
        assert_eq!(rescored, i64::from(found.score), "{} rescored, on {solver}\n{self}", found.cigar);
        Answer::from(&found)
    }
}

impl fmt::Display for Case<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}, {:?}, {:?}", self.mode, self.strands, self.scheme.scoring)?;
        [("query", self.query), ("target", self.target)].into_iter().try_for_each(|(side, letters)| {
            let start = letters[..letters.len().min(100)].escape_ascii();
            write!(f, "\n{side} of {} letters: {start}", letters.len())
        })
    }
}
