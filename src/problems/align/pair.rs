//! Aligns one pair: sweeps each strand, finds where the alignment ends, and traces it back.

use super::aligner::{Aligner, Strands};
use super::alignment::{Alignment, Score, Strand};
use crate::error::{Result, Side};
use crate::grid::traceback::{Point, SweptGrid};
use crate::grid::{Rect, SaveMode};
use crate::problems::solver::Solver;
use crate::rules::align::{Affine, CigarTracer, Mode, Traced};
use crate::runtime::SolveContext;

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
        self.run(aligner.cells(query, target), |context| {
            let pair = Pair::encode(aligner, query, target)?;
            pair.better_strand(context, SaveMode::Outer, |grid, strand| {
                Ok(Score { score: grid.score, strand })
            })
        })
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
        self.run(aligner.cells(query, target), |context| {
            let pair = Pair::encode(aligner, query, target)?;
            pair.better_strand(context, SaveMode::ForTraceback, |grid, strand| {
                Ok(grid.trace()?.on_strand(strand, query.len()))
            })
        })
    }
}

impl Aligner {
    fn cells(&self, query: &[u8], target: &[u8]) -> u64 {
        Rect::whole(query.len(), target.len()).cells().saturating_mul(self.strands.each().len() as u64)
    }
}

/// A checked pair, as codes.
struct Pair<'a> {
    aligner: &'a Aligner,
    /// The query on each strand to be tried, forward first.
    queries: Vec<(Strand, Vec<u8>)>,
    target: Vec<u8>,
}

impl<'a> Pair<'a> {
    fn encode(aligner: &'a Aligner, query: &[u8], target: &[u8]) -> Result<Self> {
        let scoring = &aligner.scoring;
        scoring.validate_range(query.len(), target.len(), aligner.mode)?;
        let forward = scoring.encode(query, Side::Query)?;
        let mut queries = Vec::new();
        if aligner.strands != Strands::Forward {
            queries.push((Strand::Reverse, scoring.reverse_complement_codes(&forward)?));
        }
        if aligner.strands != Strands::Reverse {
            queries.insert(0, (Strand::Forward, forward));
        }
        Ok(Self { aligner, queries, target: scoring.encode(target, Side::Target)? })
    }

    /// Reads the answer off the grid with the higher score. A strand is read as soon as it leads: that may waste
    /// a traceback, which is cheap, but two grids' borders are never held at once.
    fn better_strand<T>(
        &self,
        context: &SolveContext<'_>,
        save: SaveMode,
        read: impl Fn(&ScoredGrid<'_>, Strand) -> Result<T>,
    ) -> Result<T> {
        let mut leader: Option<(i32, T)> = None;
        for (strand, query) in &self.queries {
            let rule = Affine {
                query,
                target: &self.target,
                scoring: &self.aligner.scoring,
                mode: self.aligner.mode,
            };
            let grid = ScoredGrid::sweep(context, &rule, save)?;
            if leader.as_ref().is_none_or(|&(score, _)| grid.score > score) {
                leader = Some((grid.score, read(&grid, *strand)?));
            }
        }
        Ok(leader.expect("an aligner has at least one strand").1)
    }
}

/// One strand's grid, swept.
pub(super) struct ScoredGrid<'a> {
    rule: &'a Affine<'a>,
    /// `None` if a sequence is empty, so that the grid is all border.
    swept: Option<SweptGrid<'a, Affine<'a>>>,
    pub score: i32,
    /// Where the alignment ends. A local one's end takes a search, which is left until it is wanted.
    end: Option<Point>,
}

impl<'a> ScoredGrid<'a> {
    pub fn sweep(context: &'a SolveContext<'_>, rule: &'a Affine<'a>, save: SaveMode) -> Result<Self> {
        let (rows, columns) = (rule.query.len(), rule.target.len());
        let (query_anchored, target_anchored) = rule.mode.anchors();
        // The whole query against nothing, which ends in column 0.
        let unpaired = (rule.skip_score(query_anchored, rows), (rows, 0));
        if rows == 0 || columns == 0 {
            let skipped = if target_anchored { columns } else { 0 };
            let score = unpaired.0 + rule.skip_score(target_anchored, skipped);
            return Ok(Self { rule, swept: None, score, end: Some((rows, skipped)) });
        }

        let swept = context.sweep(rule, &rule.grid(), rule.borders(), save)?;
        let saved = &swept.saved;
        let (score, end) = match rule.mode {
            Mode::Local => (saved.peak().unwrap_or(0), None),
            Mode::Global => (saved.last()?.best, Some((rows, columns))),
            Mode::Infix | Mode::Overlap => {
                let right = if rule.mode == Mode::Overlap { saved.right()? } else { Vec::new() };
                let bottom = saved.bottom()?;
                let on_bottom = bottom.iter().zip(1..).map(|(cell, j)| (cell.best, (rows, j)));
                let on_right = right.iter().zip(1..).map(|(cell, i)| (cell.best, (i, columns)));
                let rank = |&(score, (i, j)): &(i32, Point)| (std::cmp::Reverse(score), j, i);
                let (score, end) =
                    on_bottom.chain(on_right).fold(unpaired, |a, b| std::cmp::min_by_key(a, b, rank));
                (score, Some(end))
            }
        };
        Ok(Self { rule, swept: Some(swept), score, end })
    }

    pub fn trace(&self) -> Result<Traced> {
        let mut tracer = CigarTracer::default();
        let end = match (self.end, &self.swept) {
            (Some(end), _) => end,
            (None, Some(swept)) if self.score > 0 => swept.locate_peak()?.expect("some cell holds the peak"),
            (None, _) => (0, 0),
        };
        let start = self.swept.as_ref().map_or(Ok(end), |swept| swept.trace(end, &mut tracer))?;
        Ok(Traced::new(self.rule.mode, self.score, start, end, tracer.reversed))
    }
}

impl Traced {
    /// The alignment of a query of `length` letters, whose `strand` the grid's rows were.
    pub(super) fn on_strand(self, strand: Strand, length: usize) -> Alignment {
        let Self { score, start, end, cigar } = self;
        let (query, target) = match strand {
            _ if start == end => (0..0, 0..0),
            Strand::Forward => (start.0..end.0, start.1..end.1),
            Strand::Reverse => (length - end.0..length - start.0, start.1..end.1),
        };
        Alignment { score, strand, query, target, cigar }
    }
}
