//! One worker's way down a ribbon. It sweeps a *section* at a time, as soon as the worker on its left has passed that
//! section's rows, and hands on its own right border. That is the chain again, turned on its side.

use std::ops::Range;
use std::time::Instant;

use bytemuck::Pod;

use super::link::{Link, Message, Ribbon, out_of_step};
use super::workers::Effort;
use crate::error::Result;
use crate::grid::{Band, Peak, Rect, SaveMode, SavedBorders, Seam, Seams, StoredBorders, points_after};
use crate::runtime::checkpoint::{Course, Harvest};
use crate::runtime::context::SolveContext;

/// Sections start on a multiple of this, counted from the course's edges, where kernels load whole lines.
pub(super) const GRANULE: usize = 64;

/// A rule, as far as a relay needs it. Behind this trait, a relay is compiled once for each type of border.
pub(in crate::runtime) trait SectionRule<E>: Sync {
    /// Sweeps a section, of whose borders only the cells in `band` are known.
    fn sweep_section(
        &self,
        context: &SolveContext<'_>,
        section: (&Rect, Option<Band>),
        borders: StoredBorders<E>,
        save: SaveMode,
    ) -> Result<SavedBorders<E>>;
}

pub(super) struct Walker<'a, E> {
    pub context: &'a SolveContext<'a>,
    pub rule: &'a dyn SectionRule<E>,
    pub link: &'a Link<'a>,
}

/// What a ribbon gives.
#[derive(Default)]
pub(super) struct Walked {
    pub harvest: Harvest,
    pub right: Seams,
    pub effort: Effort,
}

impl<E: Pod + Send + Sync> Walker<'_, E> {
    /// Walks the leader's ribbons until it has no more.
    pub fn serve(&self) -> Result<()> {
        loop {
            match self.link.receive(0)? {
                Message::Walk(ribbon) => {
                    let Walked { harvest, effort, .. } = self.walk(&ribbon)?;
                    self.link.send(0, Message::Report(harvest, effort))?;
                }
                Message::End => return Ok(()),
                _ => return Err(out_of_step()),
            }
        }
    }

    pub fn walk(&self, ribbon: &Ribbon) -> Result<Walked> {
        let (mut known, mut walked, mut effort) =
            (ribbon.borders.clone(), Walked::default(), Effort::default());
        let (mut sections, mut last) = (sections(ribbon), None);
        // A card copies one section's borders while it computes the next. On one thread the copies come first, so a
        // neighbour never waits for a worker that is itself waiting.
        loop {
            let next = sections.next();
            let (passed, swept) = rayon::join(
                || last.take().map_or(Ok(()), |saved| self.pass_on(ribbon, &saved, &mut walked)),
                || next.map(|section| self.sweep(ribbon, &section, &mut known, &mut effort)).transpose(),
            );
            last = passed.and(swept)?;
            if last.is_none() {
                return Ok(Walked { effort, ..walked });
            }
        }
    }

    fn sweep(
        &self,
        ribbon: &Ribbon,
        section: &Rect,
        known: &mut Seams,
        effort: &mut Effort,
    ) -> Result<SavedBorders<E>> {
        let (&Course { ref rect, band, spacing }, Rect { rows, columns }) = (&ribbon.course, section);
        let (top, left) = (Seam::Row(rows.start), Seam::Column(columns.start));
        if let Some(neighbour) = ribbon.neighbours[0].filter(|_| columns.start == ribbon.columns.start) {
            // With the corner, unless the top border has that.
            let needed = left.in_band(rows.start.max(rect.rows.start + 1)..rows.end + 1, band);
            while !needed.is_empty() && known.end::<E>(left) < needed.end {
                let Message::Border(more) = self.link.receive(neighbour)? else { return Err(out_of_step()) };
                known.add(&more);
            }
        }

        let began = Instant::now();
        let (seam, point) =
            if rows.start == rect.rows.start { (top, columns.start) } else { (left, rows.start) };
        let borders = StoredBorders {
            corner: known.read(seam, point..point + 1)?[0],
            top: known.read(top, points_after(columns))?,
            left: known.read(left, points_after(rows))?,
        };
        let save = spacing.map_or(SaveMode::Outer, SaveMode::Every);
        let saved = self.rule.sweep_section(self.context, (section, band), borders, save)?;
        known.add(&Seams::of_sweep(&saved, Seam::Row(rows.end), band)?);
        match columns.end == ribbon.columns.end {
            true => known.remove(top),
            false => known.add(&Seams::of_sweep(&saved, Seam::Column(columns.end), band)?),
        }
        effort.cells += section.cells_in(band);
        effort.seconds += began.elapsed().as_secs_f64();
        Ok(saved)
    }

    /// Hands a section's right border to the neighbour, and keeps the borders that the course saves.
    fn pass_on(&self, ribbon: &Ribbon, saved: &SavedBorders<E>, walked: &mut Walked) -> Result<()> {
        let (&Course { ref rect, band, spacing }, section) = (&ribbon.course, saved.rect());
        if section.columns.end == ribbon.columns.end {
            let right = Seams::of_sweep(saved, Seam::Column(section.columns.end), band)?;
            walked.right.add(&right);
            if let Some(neighbour) = ribbon.neighbours[1].filter(|_| !right.is_empty()) {
                self.link.send(neighbour, Message::Border(right))?;
            }
        }
        let panel_ends = |part: &Range<usize>, whole: &Range<usize>| {
            let step = spacing.unwrap_or(whole.len());
            let first = whole.start + (part.start - whole.start + 1).next_multiple_of(step);
            (first..whole.end.min(part.end + 1))
                .step_by(step)
                .chain((part.end == whole.end).then_some(whole.end))
        };
        let rows = panel_ends(&section.rows, &rect.rows).map(Seam::Row);
        for seam in rows.chain(panel_ends(&section.columns, &rect.columns).map(Seam::Column)) {
            walked.harvest.saved.add(&Seams::of_sweep(saved, seam, band)?);
        }
        let in_course = |peak: &Peak| Peak {
            row: section.rows.start - rect.rows.start + peak.row,
            column: section.columns.start - rect.columns.start + peak.column,
            ..*peak
        };
        walked
            .harvest
            .add(&Harvest { peaks: saved.peaks().iter().map(in_course).collect(), ..Harvest::default() });
        Ok(())
    }
}

/// From the top. A sweep spaces its borders from its own corner, so a section starts on a saved border or stays in
/// one panel, and a ribbon that does neither has two sections side by side.
fn sections(ribbon: &Ribbon) -> impl Iterator<Item = Rect> {
    let Ribbon { course: Course { rect, band, spacing }, columns, section_rows, .. } = ribbon;
    let aligned =
        |spacing| rect.columns.start + (columns.start - rect.columns.start).next_multiple_of(spacing);
    let middle = spacing.map_or(columns.start, aligned).min(columns.end);
    let tiers =
        rect.rows.clone().step_by(*section_rows).map(move |row| row..rect.rows.end.min(row + section_rows));
    tiers
        .flat_map(move |rows| {
            [columns.start..middle, middle..columns.end].map(|columns| Rect { rows: rows.clone(), columns })
        })
        .filter(|section| section.cells() > 0 && section.cells_in(*band) > 0)
        .map(move |section| match band {
            Some(band) => clipped(section, *band, rect, spacing.unwrap_or(GRANULE)),
            None => section,
        })
}

/// Drops the rows and columns that miss the band, but starts on a multiple of `step`. A corner that has moved lies
/// outside the band, so nobody need have computed it.
fn clipped(Rect { rows, columns }: Rect, band: Band, course: &Rect, step: usize) -> Rect {
    let clip = |side: &Range<usize>, other: &Range<usize>, Band { lowest, highest }, edge: usize| {
        // One before the first that meets the band.
        let first = (other.start as i64 + lowest - 1).max(edge as i64) as usize;
        side.start.max(first - (first - edge) % step)..side.end.min((other.end as i64 + highest) as usize)
    };
    Rect {
        rows: clip(&rows, &columns, band.transposed(), course.rows.start),
        columns: clip(&columns, &rows, band, course.columns.start),
    }
}
