//! Alignment of one pair: picks the narrowest lanes that are exact for the scoring, and feeds them.

use std::borrow::Cow;
use std::ops::RangeInclusive;

use super::packing::Packed;
use crate::backend::gpu::driver::Device;
use crate::backend::gpu::kernel::{LoadedKernel, no_kernel_fits};
use crate::backend::gpu::kernel_table::{
    ALIGN_GENERAL, ALIGN_PACKED, ALIGN_TILTED, ALIGN_WIDE, Alignments, DEFAULT_GAP, KernelConfig,
    KernelFamily, LOCAL_DEFAULT_GAP,
};
use crate::backend::gpu::options::Packing;
use crate::backend::gpu::params::{AlignInputs, DeviceGap, DeviceScoring};
use crate::backend::gpu::queue::Queue;
use crate::backend::gpu::schedule::tiling::{Extent, Tiling};
use crate::backend::gpu::slowdown::Resource;
use crate::backend::gpu::sweep::GpuRule;
use crate::backend::rates;
use crate::error::Result;
use crate::grid::{Rect, try_collect};
use crate::rules::align::{Affine, Gap, GapCosts, Gotoh, LaneScope, Mode, Scoring, codes_in};

// SAFETY: every alignment kernel takes these inputs, and `family_for` picks one whose borders have as many pieces.
unsafe impl<const PIECES: usize> GpuRule for Gotoh<'_, PIECES> {
    type Inputs = AlignInputs;

    fn prepare(
        &self,
        queue: &mut Queue,
        rect: &Rect,
        extent: Extent,
        _: bool,
    ) -> Result<(Tiling, AlignInputs)> {
        let columns = Columns::new(self, &self.target[rect.columns.clone()])?;
        let (tiling, headroom) = self.choose_kernel(queue, extent, &columns)?;
        let inputs = AlignInputs {
            query: queue.upload(&self.query[rect.rows.clone()])?,
            target: queue.upload(&columns.codes)?,
            scoring: columns.scores.upload(queue)?,
            headroom,
            padding: 0,
        };
        Ok((tiling, inputs))
    }

    fn cells_per_second(&self) -> (f64, Resource) {
        (rates::ALIGN.gpu_cells * rates::ALIGN_PIECES_FACTOR[PIECES - 1], Resource::MinMax)
    }
}

impl Affine<'_> {
    /// The tiling, and the headroom that goes with it.
    fn choose_kernel(
        &self,
        queue: &mut Queue,
        extent: Extent,
        columns: &Columns<'_>,
    ) -> Result<(Tiling, i32)> {
        let letters = columns.scores.target_letters;
        let [wide, general] =
            [ALIGN_WIDE, ALIGN_GENERAL].map(|families| family_for(families, self.scoring, self.mode));

        if let Some(packed) = columns.scores.packed(queue) {
            let (family, is_tilted) = match packed {
                Packed::Shorts if self.can_tilt(&columns.scores) => (ALIGN_TILTED, true),
                _ => (family_for(packed.of(ALIGN_PACKED), self.scoring, self.mode), false),
            };
            let (open, extend) = DEFAULT_GAP;
            let has_default_gap = self.scoring.gaps() == GapCosts::one_piece(Gap { open, extend });
            let mut families = vec![family];
            families.extend(
                (packed == Packed::Shorts && self.is_local() && has_default_gap).then_some(LOCAL_DEFAULT_GAP),
            );
            let headroom = |config| self.headroom(packed, packed.scope(family, config, is_tilted));
            let bytes = |config| headroom(config).map(|_| profile_bytes(family, config, letters));
            if let Some(tiling) = Tiling::choose(queue, &families, extent, bytes)? {
                let headroom = headroom(tiling.kernel.config).expect("only such configs were offered");
                return Ok((tiling, headroom));
            }
        }
        if columns.scores.are_within(-127..=127)
            && let Some(tiling) =
                Tiling::choose(queue, &[wide], extent, |config| Some(profile_bytes(wide, config, letters)))?
        {
            return Ok((tiling, 0));
        }
        Ok((Tiling::choose(queue, &[general], extent, |_| Some(0))?.ok_or_else(no_kernel_fits)?, 0))
    }

    /// Whether no tilted pair score is negative, and no tilted cell outgrows 32 bits.
    fn can_tilt(&self, scores: &PairScores) -> bool {
        let GapCosts { short: Gap { open, extend }, long: None } = self.scoring.gaps() else { return false };
        let rise = i64::from(self.scoring.best_pair().max(0)) + 2 * i64::from(extend);
        let highest = rise * ((self.query.len() + self.target.len()) as i64 / 2 + (1 << 12));
        !self.is_local()
            && scores.are_within(open - extend..=127 + open - extend)
            && highest < i32::MAX.into()
    }

    /// How far below the cell before its `scope` a base must lie, or `None` if those cells could outgrow their lanes.
    fn headroom(&self, packed: Packed, scope: LaneScope) -> Option<i32> {
        let Gap { open, extend } = self.scoring.gaps().upper_bound();
        let (open, extend) = (i64::from(open), i64::from(extend));
        // On either side, a new gap and a byte of the profile.
        let slack = open + 2 * extend + 128;
        let depth = self.scoring.fits_lanes(scope, packed.highest(), 2 * slack + packed.base_step())?;
        let headroom = i64::from(depth) + slack;
        let lowest_score = 2 * open + extend * (self.query.len() + self.target.len()) as i64;
        (self.is_local() || lowest_score + headroom + 2 * packed.base_step() <= i32::MAX.into())
            .then_some(headroom as i32)
    }
}

pub(super) fn family_for(families: Alignments, scoring: &Scoring, mode: Mode) -> KernelFamily {
    families[usize::from(scoring.long_gap_costs().is_some())][usize::from(mode == Mode::Local)]
}

/// A stretch of the target, renumbered so that a profile has room only for the letters in it.
struct Columns<'a> {
    codes: Cow<'a, [u8]>,
    scores: PairScores,
}

impl<'a> Columns<'a> {
    fn new(rule: &Affine<'_>, target: &'a [u8]) -> Result<Self> {
        let present = codes_in(target);
        let letters: Vec<u8> = (0..=u8::MAX).filter(|&code| present[usize::from(code)]).collect();
        let mut renumbered = [0; 256];
        letters.iter().enumerate().for_each(|(index, &code)| renumbered[usize::from(code)] = index as u8);

        let codes = match letters.iter().all(|&code| renumbered[usize::from(code)] == code) {
            true => target.into(),
            false => try_collect(target.iter().map(|&code| renumbered[usize::from(code)]))?.into(),
        };
        Ok(Self { codes, scores: PairScores::new(rule.scoring, &letters, None) })
    }
}

/// A scoring as kernels take it: by target letter, and with the cost of a one-letter gap added to each score.
pub(crate) struct PairScores {
    table: Vec<i32>,
    pub target_letters: usize,
    gaps: GapCosts,
}

impl PairScores {
    /// `padding` is the score of one further query letter, against any target letter.
    pub fn new(scoring: &Scoring, target_codes: &[u8], padding: Option<i32>) -> Self {
        let gap = scoring.gap_costs();
        let row =
            |&target| (0..scoring.codes()).map(move |query| scoring.pair(query as u8, target)).chain(padding);
        let table = target_codes.iter().flat_map(row).map(|score| score + gap.open + gap.extend).collect();
        Self { table, target_letters: target_codes.len(), gaps: scoring.gaps() }
    }

    /// How the queue's card can pack these.
    pub(super) fn packed(&self, queue: &Queue) -> Option<Packed> {
        Packed::on(queue.card(), queue.gpu.options().packing)
            .filter(|packed| self.are_within(packed.pair_scores()))
    }

    fn are_within(&self, range: RangeInclusive<i32>) -> bool {
        self.table.iter().all(|score| range.contains(score))
    }

    pub fn upload(&self, queue: &mut Queue) -> Result<DeviceScoring> {
        let GapCosts { short, long } = self.gaps;
        Ok(DeviceScoring {
            scores: queue.upload(&self.table)?,
            query_letters: (self.table.len() / self.target_letters) as i32,
            target_letters: self.target_letters as i32,
            pieces: [short, long.unwrap_or(short)]
                .map(|Gap { open, extend }| DeviceGap { first: open + extend, extend }),
        })
    }
}

fn profile_bytes(family: KernelFamily, config: KernelConfig, letters: usize) -> usize {
    letters * family.places() * config.rows.next_multiple_of(4)
}

/// The residency of the kernel that long local DNA pairs get.
pub(crate) fn resident_for_dna(device: &Device) -> Result<usize> {
    let family = match Packed::on(device.card(), Packing::default()) {
        Some(Packed::Shorts) => LOCAL_DEFAULT_GAP,
        _ => Packed::Halves.of(ALIGN_PACKED)[0][1],
    };
    let config = family.configs[family.configs.len() - 1];
    Ok(LoadedKernel::load(device, family, config, profile_bytes(family, config, 4))?
        .ok_or_else(no_kernel_fits)?
        .resident)
}
