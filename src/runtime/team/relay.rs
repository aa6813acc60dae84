//! One sweep on all workers. The leader deals out the columns in *laps*, a ribbon to each worker, and gathers the
//! borders that they save. Each of its own ribbons ends at a column before which all is done, and that is what a
//! checkpoint keeps.

use std::ops::Range;

use bytemuck::Pod;

use super::link::{Link, Message, Ribbon, out_of_step};
use super::ribbon::{SectionRule, Walked, Walker};
use super::workers::{Effort, FEWEST_SHARED_CELLS};
use crate::error::Result;
use crate::grid::{Band, BorderSource, Rect, SavedBorders, Seam, Seams, SewnBorders, Sweep, points_after};
use crate::runtime::checkpoint::{Course, Front, Harvest, Key};
use crate::runtime::context::SolveContext;
use crate::runtime::cost::Estimate;

/// A ribbon takes so many of a checkpoint's steps at most. Its borders cost the same however narrow it is.
const STEPS_IN_A_RIBBON: f64 = 2.0;
/// A signal loses the ribbons in flight. So one takes no longer than this, unless that makes it narrower than so many
/// run-ups.
const BRIEF_SECONDS: f64 = 10.0;
const RUN_UPS_IN_A_RIBBON: usize = 128;
/// The first lap is this much shorter, in case the estimate was hopeful.
const CAUTION: f64 = 4.0;
/// A narrower grid has no room for several ribbons or sections.
const SHORTEST_SIDE: usize = 256;
/// A piece of a traceback is relayed if its side is so many run-ups.
const RUN_UPS_IN_A_PIECE: usize = 32;

impl SolveContext<'_> {
    /// Whether a sweep of the leading grid, at this `depth` of its traceback, needs a relay.
    pub(in crate::runtime) fn needs_relay(
        &self,
        rect: &Rect,
        band: Option<Band>,
        depth: usize,
        estimate: Estimate,
    ) -> bool {
        let shortest = if depth == 0 { SHORTEST_SIDE } else { RUN_UPS_IN_A_PIECE * self.run_up() };
        let (cells, is_worth_sharing) =
            (rect.cells_in(band), self.workers() > 1 && rect.height().min(rect.width()) >= shortest);
        self.leads.is_some()
            && cells >= FEWEST_SHARED_CELLS
            && (is_worth_sharing || self.outlasts_a_step(estimate, cells))
    }

    /// Whether work of so many `cells` is too long for a checkpoint to wait for.
    pub(in crate::runtime) fn outlasts_a_step(&self, estimate: Estimate, cells: u64) -> bool {
        self.checkpoint()
            .is_some_and(|checkpoint| self.seconds_alone(estimate, cells) > checkpoint.step_seconds())
    }

    pub(in crate::runtime) fn relay<E: Pod + Send + Sync>(
        &self,
        rule: &dyn SectionRule<E>,
        sweep: &Sweep<'_, E>,
        depth: usize,
        estimate: Estimate,
    ) -> Result<SavedBorders<E>> {
        let (key, workers) = (self.leads.expect("only a leader relays"), self.workers());
        let wanted = Course::of(sweep, workers, self.gpu().is_some());
        let so_far = self.checkpoint().and_then(|checkpoint| checkpoint.sweep_so_far(key, depth, &wanted));
        let (course, front, mut harvest) = match so_far {
            Some(so_far) => so_far,
            None => {
                let front = first_front(&wanted, sweep.borders)?;
                self.checkpoint()
                    .inspect(|checkpoint| checkpoint.begin_sweep(key, depth, wanted.clone(), front.clone()));
                (wanted, front, Harvest::default())
            }
        };
        self.revise_cells(course.cells_in(course.rect.columns.start..front.column), 0);

        let pace = sweep.cells() as f64 / self.seconds_alone(estimate, sweep.cells()) / CAUTION;
        let (borders, run_up) = (sweep.borders, self.run_up());
        let relay = Relay { context: self, key, depth, course: &course, borders, workers, run_up, pace };
        harvest.add(&match self.ranks() {
            Some(ranks) => {
                relay.run(&Walker { context: &self.alone(), rule, link: &Link::Ranks(ranks) }, front)?
            }
            None => relay.run_on_cards(rule, front)?,
        });
        let spacing = course.spacing.unwrap_or(course.rect.longer_side());
        let store = SewnBorders { seams: harvest.saved, rect: course.rect, spacing };
        Ok(SavedBorders::new(sweep, spacing, store, harvest.peaks))
    }
}

fn first_front<E: Pod + Send>(course: &Course, borders: &dyn BorderSource<E>) -> Result<Front> {
    let (column, rows, mut border) = (course.columns().start, &course.rect.rows, Seams::default());
    if column == course.rect.columns.start {
        let points = Seam::Column(column).in_band(points_after(rows), course.band);
        let cells = borders.left(points.start - rows.start - 1..points.end - rows.start - 1)?;
        border.insert(Seam::Column(column), points.start, cells);
    }
    Ok(Front { column, border })
}

/// The leader's side.
struct Relay<'a, E> {
    context: &'a SolveContext<'a>,
    key: Key,
    depth: usize,
    course: &'a Course,
    borders: &'a dyn BorderSource<E>,
    workers: usize,
    run_up: usize,
    /// The leader's cells a second, until that is measured.
    pace: f64,
}

/// A lap whose first ribbon is done, while the others may not be.
struct Lap {
    ribbons: usize,
    leader: Effort,
}

impl<E: Pod + Send + Sync> Relay<'_, E> {
    fn run_on_cards(&self, rule: &dyn SectionRule<E>, front: Front) -> Result<Harvest> {
        let mut for_the_leader = Some(front);
        let parts = Link::among_threads(self.workers).into_iter().map(|link| (link, for_the_leader.take()));
        let play = |context: &SolveContext<'_>, (link, front): (Link<'_>, Option<Front>)| {
            let walker = Walker { context, rule, link: &link };
            let Some(front) = front else { return walker.serve().map(|()| Harvest::default()) };
            let harvest = self.run(&walker, front)?;
            (1..self.workers).try_for_each(|card| link.send(card, Message::End)).map(|()| harvest)
        };
        Ok(self.context.on_cards(parts.collect(), &play)?.swap_remove(0))
    }

    /// Sweeps all from `front` on.
    fn run(&self, walker: &Walker<'_, E>, mut front: Front) -> Result<Harvest> {
        let (mut remaining, mut all) = (front.column..self.course.columns().end, Harvest::default());
        let mut last_lap: Option<Lap> = None;
        while !remaining.is_empty() {
            let measured = last_lap.as_ref().filter(|lap| lap.leader.cells > 0).map(|lap| lap.leader.pace());
            let mut ribbons = self.next_lap(&remaining, measured.unwrap_or(self.pace))?;
            remaining.start = ribbons[ribbons.len() - 1].columns.end;
            let (count, mut own) = (ribbons.len(), ribbons.remove(0));
            (1..)
                .zip(ribbons)
                .try_for_each(|(worker, ribbon)| walker.link.send(worker, Message::Walk(ribbon)))?;
            if last_lap.is_none() || self.workers == 1 {
                own.neighbours[0] = None;
                own.borders.add(&front.border);
            }
            let Walked { mut harvest, right, effort } = walker.walk(&own)?;

            harvest.add(&self.gather(walker.link, last_lap)?);
            (front, last_lap) = (
                Front { column: own.columns.end, border: right },
                Some(Lap { ribbons: count, leader: effort }),
            );
            self.keep(&mut all, &front, harvest);
        }
        let end = Front { column: self.course.rect.columns.end, border: Seams::default() };
        self.keep(&mut all, &end, self.gather(walker.link, last_lap)?);
        Ok(all)
    }

    /// A ribbon for each worker, around the ring. The leader computes so many cells a second.
    fn next_lap(&self, remaining: &Range<usize>, pace: f64) -> Result<Vec<Ribbon>> {
        let Self { context, course, workers, run_up, .. } = *self;
        let paces = context.paces(workers);
        let columns_in = |seconds: f64| (seconds * pace / paces[0]) as usize / workers / course.breadth();
        let widest = context.checkpoint().map_or(usize::MAX, |checkpoint| {
            let brief = columns_in(BRIEF_SECONDS).max(RUN_UPS_IN_A_RIBBON * run_up);
            brief.min(columns_in(STEPS_IN_A_RIBBON * checkpoint.step_seconds()))
        });
        let (section_rows, width) = course.section_shape([workers, context.abreast(workers)], run_up, widest);
        let ribbon = |(worker, columns): (usize, Range<usize>)| {
            let passes_on = workers > 1 && columns.end < remaining.end;
            let neighbours =
                [Some((worker + workers - 1) % workers), passes_on.then_some((worker + 1) % workers)];
            Ok(Ribbon {
                course: course.clone(),
                borders: self.top_of(&columns)?,
                columns,
                section_rows,
                neighbours,
            })
        };
        course.lap(remaining, width, &paces).into_iter().enumerate().map(ribbon).collect()
    }

    /// The part in the band of the border above `columns`, with its corner.
    fn top_of(&self, columns: &Range<usize>) -> Result<Seams> {
        let Course { rect, band, .. } = self.course;
        let (seam, edge, mut top) = (Seam::Row(rect.rows.start), rect.columns.start, Seams::default());
        let mut points = seam.in_band(columns.start..columns.end + 1, *band);
        if points.contains(&edge) {
            top.insert(seam, edge, vec![self.borders.corner()]);
            points.start += 1;
        }
        if !points.is_empty() {
            top.insert(seam, points.start, self.borders.top(points.start - edge - 1..points.end - edge - 1)?);
        }
        Ok(top)
    }

    /// Waits for the other workers' reports of a lap.
    fn gather(&self, link: &Link<'_>, lap: Option<Lap>) -> Result<Harvest> {
        let mut all = Harvest::default();
        let Some(Lap { ribbons, leader }) = lap else { return Ok(all) };
        let mut efforts = vec![leader];
        for worker in 1..ribbons {
            let Message::Report(harvest, effort) = link.receive(worker)? else { return Err(out_of_step()) };
            all.add(&harvest);
            efforts.push(effort);
            // Cards count their own cells.
            self.context.monitor().advance(if self.context.ranks().is_some() { effort.cells } else { 0 })?;
        }
        self.context.learn(&efforts, self.workers);
        Ok(all)
    }

    fn keep(&self, all: &mut Harvest, front: &Front, more: Harvest) {
        all.add(&more);
        if let Some(checkpoint) = self.context.checkpoint() {
            checkpoint.advance_sweep(self.key, self.depth, front.clone(), more);
        }
    }
}
