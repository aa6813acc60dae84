//! Alignment of one pair: picks the narrowest lanes that are exact for the scoring, and feeds them.

use super::driver::Device;
use super::job::AlignInputs;
use super::launch::{Walk, spacing};
use super::table::{ALIGN_GENERAL, ALIGN_PACKED, ALIGN_WIDE, Family, Shape};
use super::tiling::{Extent, Tiling, Variant};
use super::{GpuRule, Queue};
use crate::grid::{Lattice, Rect, Sweep, TableSink, try_collect};
use crate::problems::align::rule::{Affine, Scores};
use crate::{Error, Gap, Result};

/// Two 16-bit maxima are one instruction from this compute capability on.
const PACKED_FROM: (u32, u32) = (9, 0);

impl GpuRule for Affine<'_> {
    fn sweep_on_gpu(
        &self,
        queue: &mut Queue,
        sweep: &Sweep<'_, Scores>,
        _: Option<TableSink<'_, Scores>>,
    ) -> Result<Lattice<Scores>> {
        let Gap { open, extend } = self.scoring.gap_costs();
        let columns = Columns::new(self, &self.target[sweep.rect.columns.clone()])?;
        let (tiling, headroom) = self.choose_kernel(queue, sweep, &columns)?;
        let inputs = AlignInputs {
            query: queue.upload(&self.query[sweep.rect.rows.clone()])?,
            target: queue.upload(&columns.codes)?,
            scores: queue.upload(&columns.scores)?,
            query_letters: self.scoring.codes() as i32,
            target_letters: columns.letters as i32,
            first_cost: open + extend,
            extend_cost: extend,
            headroom,
            padding: 0,
        };
        let walk = Walk::prepare(queue, sweep, tiling, self.is_local())?;
        // SAFETY: every alignment kernel takes these inputs, which the queue holds until the sweep ends.
        unsafe { walk.run(queue, 0..sweep.rect.height(), inputs) }?;
        walk.finish(queue)
    }

    fn seconds_on_gpu(&self, rect: &Rect, _: bool) -> f64 {
        1e-4 + (rect.height() + rect.width()) as f64 * 5e-8 + rect.cells() as f64 / 5e12
    }
}

impl Affine<'_> {
    /// The tiling, and the headroom that goes with it.
    fn choose_kernel(
        &self,
        queue: &mut Queue,
        sweep: &Sweep<'_, Scores>,
        columns: &Columns,
    ) -> Result<(Tiling, i32)> {
        let extent =
            Extent { height: sweep.rect.height(), width: sweep.rect.width(), spacing: spacing(sweep) };
        let [packed, wide, general] =
            [ALIGN_PACKED, ALIGN_WIDE, ALIGN_GENERAL].map(|pair| pair[usize::from(self.is_local())]);
        let scores_within = |limit: i32| columns.scores.iter().all(|score| score.abs() <= limit);

        // Without the floor, half of the bytes hold doubled scores.
        if queue.gpu.device().card().capability >= PACKED_FROM
            && scores_within(if self.is_local() { 127 } else { 63 })
        {
            let bytes =
                |shape| self.headroom(packed, shape).map(|_| profile_bytes(packed, shape, columns.letters));
            if let Some(tiling) = Tiling::choose(queue, packed, extent, bytes)? {
                let headroom =
                    self.headroom(packed, tiling.variant.shape).expect("only such shapes were offered");
                return Ok((tiling, headroom));
            }
        }
        if scores_within(127)
            && let Some(tiling) = Tiling::choose(queue, wide, extent, |shape| {
                Some(profile_bytes(wide, shape, columns.letters))
            })?
        {
            return Ok((tiling, 0));
        }
        Ok((Tiling::choose(queue, general, extent, |_| Some(0))?.ok_or_else(no_kernel_fits)?, 0))
    }

    /// How far below a tile's first cell its base must lie, or `None` if the tile could outgrow 15 bits.
    ///
    /// Moving k cells east or south, a score falls by at most `open + k * extend`, since a gap leads there. It
    /// rises by at most `open + k * (best pair + extend)`, since a gap in place of the last k pairs leads back.
    fn headroom(&self, family: Family, shape: Shape) -> Option<i32> {
        let Gap { open, extend } = self.scoring.gap_costs();
        let (open, fall) = (i64::from(open), i64::from(extend));
        let rise = fall + i64::from(self.scoring.table().iter().fold(0, |best, &pair| best.max(pair)));
        let ahead = (family.strip_rows(shape) + shape.tile + 1) as i64;
        let behind = ((family.places() + 1) * shape.step + 1) as i64;
        // Two legs to reach a cell, then a new gap and a byte of the profile on top of it.
        let slack = 3 * open + 2 * fall + 128;
        let (below, above) = (ahead * fall + behind * rise + slack, ahead * rise + behind * fall + slack);
        let lowest_score = 2 * open + fall * (self.query.len() + self.target.len()) as i64;
        let base_fits = self.is_local() || lowest_score + below <= i32::MAX.into();
        (below + above <= i16::MAX.into() && base_fits).then_some(below as i32)
    }
}

/// A stretch of the target, renumbered so that a profile has room only for the letters in it.
struct Columns {
    codes: Vec<u8>,
    letters: usize,
    /// The kernels' `scores`.
    scores: Vec<i32>,
}

impl Columns {
    fn new(rule: &Affine<'_>, target: &[u8]) -> Result<Self> {
        let mut present = [false; 256];
        target.iter().for_each(|&code| present[usize::from(code)] = true);
        let letters: Vec<u8> = (0..=u8::MAX).filter(|&code| present[usize::from(code)]).collect();
        let mut renumbered = [0; 256];
        letters.iter().enumerate().for_each(|(index, &code)| renumbered[usize::from(code)] = index as u8);

        let Gap { open, extend } = rule.scoring.gap_costs();
        let row = |&letter| {
            (0..rule.scoring.codes()).map(move |code| rule.scoring.pair(code as u8, letter) + open + extend)
        };
        Ok(Self {
            codes: try_collect(target.iter().map(|&code| renumbered[usize::from(code)]))?,
            scores: letters.iter().flat_map(row).collect(),
            letters: letters.len(),
        })
    }
}

fn profile_bytes(family: Family, shape: Shape, letters: usize) -> usize {
    letters * family.strip_rows(shape)
}

pub(super) fn no_kernel_fits() -> Error {
    Error::NoGpu("the card has too little shared memory for any kernel of this problem".into())
}

/// The residency of the kernel that long local DNA pairs get.
pub(super) fn resident_for_dna(device: &Device) -> Result<usize> {
    let [_, family] = if device.card().capability >= PACKED_FROM { ALIGN_PACKED } else { ALIGN_WIDE };
    let shape = family.shapes[family.shapes.len() - 1];
    Ok(Variant::load(device, family, shape, profile_bytes(family, shape, 4))?
        .ok_or_else(no_kernel_fits)?
        .resident)
}
