//! The calls for one pair, which is a batch of one.

use super::aligner::Aligner;
use super::alignment::{Alignment, Score};
use crate::error::{Error, Result};
use crate::problems::solver::Solver;

impl Solver {
    /// The best alignment's score, in memory linear in the two lengths.
    ///
    /// ```
    /// use wavetile::{Aligner, Backend, Mode, Scoring, Solver};
    ///
    /// let aligner = Aligner::new(Mode::Local, Scoring::dna(2, -3));
    /// assert_eq!(Solver::new(Backend::Auto)?.score(&aligner, b"TGCATG", b"CCCTGCATGAA")?.score, 12);
    /// # Ok::<(), wavetile::Error>(())
    /// ```
    ///
    /// # Errors
    /// A letter outside the alphabet, scores that could leave 32 bits, a lack of memory, a GPU fault, or
    /// [`Error::Cancelled`](crate::Error::Cancelled).
    pub fn score(&self, aligner: &Aligner, query: &[u8], target: &[u8]) -> Result<Score> {
        only(self.score_paired(aligner, &[query], &[target]))
    }

    /// The best alignment, with its positions and CIGAR.
    ///
    /// Among equal scores the smallest target end wins, then the smallest query end on the aligned strand, and gaps
    /// stand leftmost.
    ///
    /// ```
    /// use wavetile::{Aligner, Backend, Mode, Scoring, Solver};
    ///
    /// let aligner = Aligner::new(Mode::Global, Scoring::dna(2, -3));
    /// let hit = Solver::new(Backend::Auto)?.align(&aligner, b"GGTCACACATTG", b"GGTCACACACATTG")?;
    /// assert_eq!((hit.score, hit.cigar.to_string().as_str()), (15, "3=2D9="));
    /// # Ok::<(), wavetile::Error>(())
    /// ```
    ///
    /// # Errors
    /// As [`Solver::score`].
    pub fn align(&self, aligner: &Aligner, query: &[u8], target: &[u8]) -> Result<Alignment> {
        only(self.align_paired(aligner, &[query], &[target]))
    }
}

/// An error need not say which of one pair it is about.
fn only<T>(answers: Result<Vec<T>>) -> Result<T> {
    match answers {
        Ok(mut answers) => Ok(answers.swap_remove(0)),
        Err(Error::Record { fault, .. }) => Err(*fault),
        Err(error) => Err(error),
    }
}
