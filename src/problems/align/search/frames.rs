//! Translated search. The engine sees each DNA record as six proteins in a row, and numbers those.

use std::borrow::Cow;

use rayon::prelude::*;

use super::hit::{Hit, HitScore};
use crate::error::{Error, Result, Side};
use crate::problems::align::alignment::{Alignment, Strand};
use crate::problems::align::batch::Located;
use crate::problems::align::genetic_code::GeneticCode;
use crate::rules::align::{Scoring, reverse_complement};
use crate::runtime::Key;

const FRAMES: [i8; 6] = [1, 2, 3, -1, -2, -3];

/// The side that is translated, if any, and its code.
#[derive(Clone, Copy)]
pub(super) struct Frames(pub Option<(Side, GeneticCode)>);

impl Frames {
    /// How many of the engine's records stand for each of the caller's on this side.
    pub fn count(&self, side: Side) -> usize {
        if self.code_for(side).is_some() { FRAMES.len() } else { 1 }
    }

    /// The letters of all the engine's records for one of the caller's.
    pub fn letters(&self, side: Side, length: usize) -> usize {
        if self.code_for(side).is_some() { 2 * length.saturating_sub(2) } else { length }
    }

    pub fn key(&self) -> Key {
        Key::of(&self.0.map(|(side, code)| (side == Side::Query, code.amino_acids().to_vec())))
    }

    /// The caller's indices of a query and a target.
    pub fn pair(&self, located: &Located) -> (usize, usize) {
        (located.query / self.count(Side::Query), located.target / self.count(Side::Target))
    }

    /// The engine's records. An error counts them as the engine would.
    pub fn read<'a>(&self, side: Side, records: &[&'a [u8]]) -> Result<Vec<Cow<'a, [u8]>>> {
        let Some(code) = self.code_for(side) else {
            return Ok(records.iter().map(|&letters| letters.into()).collect());
        };
        let dna = Scoring::dna(0, 0);
        for (index, letters) in records.iter().enumerate() {
            if let Some(position) = dna.first_invalid(letters) {
                let on = |wanted| (side == wanted).then_some(index * FRAMES.len());
                return Err(Error::Letter { side, position, letter: letters[position] }
                    .among(on(Side::Query), on(Side::Target)));
            }
        }
        let in_three_frames = |strand: &[u8]| {
            [0, 1, 2].map(|skipped| code.translate(strand.get(skipped..).unwrap_or_default()).into())
        };
        let in_six = |letters: &&[u8]| {
            in_three_frames(letters).into_iter().chain(in_three_frames(&reverse_complement(letters)))
        };
        Ok(records.par_iter().flat_map_iter(in_six).collect())
    }

    /// Puts the caller's indices in an error about a chunk that starts at `first_target`.
    pub fn blame(&self, error: Error, first_target: usize) -> Error {
        let Error::Record { query, target, fault } = error else { return error };
        let target = target.map(|target| first_target + target / self.count(Side::Target));
        fault.among(query.map(|query| query / self.count(Side::Query)), target)
    }

    pub fn hit_score(&self, located: &Located) -> HitScore {
        let frame = self.0.map(|(side, _)| {
            FRAMES[if side == Side::Query { located.query } else { located.target } % FRAMES.len()]
        });
        let strand = if frame.is_some_and(i8::is_negative) { Strand::Reverse } else { located.strand };
        HitScore { target: self.pair(located).1, score: located.score, strand, frame }
    }

    /// `lengths` are those of the caller's query and target.
    pub fn hit(&self, located: &Located, mut alignment: Alignment, lengths: [usize; 2]) -> Hit {
        let HitScore { target, score, strand, frame } = self.hit_score(located);
        if let Some(((side, _), frame)) = self.0.zip(frame).filter(|_| !alignment.is_empty()) {
            let (range, length) = match side {
                Side::Query => (&mut alignment.query, lengths[0]),
                Side::Target => (&mut alignment.target, lengths[1]),
            };
            let base = |codon: usize| (usize::from(frame.unsigned_abs()) - 1 + 3 * codon).min(length);
            *range = match strand {
                Strand::Forward => base(range.start)..base(range.end),
                Strand::Reverse => length - base(range.end)..length - base(range.start),
            };
        }
        Hit { target, score, alignment: Alignment { strand, ..alignment }, frame }
    }

    fn code_for(&self, side: Side) -> Option<&GeneticCode> {
        self.0.as_ref().filter(|(translated, _)| *translated == side).map(|(_, code)| code)
    }
}
