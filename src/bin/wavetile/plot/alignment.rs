//! An alignment's path through the grid, with the query down the side and the target across.

use std::io::Write;
use std::ops::Range;

use plotters::style::RGBColor;
use wavetile::{Alignment, Operation, Run, Strand};

use super::bitmap::LINE_HEIGHT;
use super::canvas::{PADDING, TICK, polyline, stroke, text};
use super::frame::{AXIS_HEIGHT, Frame, MAX_SIDE, Panel, Room, Scale};
use super::numbers::grouped;
use crate::formats::sequences::Record;

// From Okabe and Ito's palette, which colour-blind readers can tell apart.
const ALIGNED: RGBColor = RGBColor(0, 114, 178);
const DELETION: RGBColor = RGBColor(213, 94, 0);
const INSERTION: RGBColor = RGBColor(0, 158, 115);

/// Draws the path, with the gaps that are long enough to see picked out in colour.
pub fn alignment(
    alignment: &Alignment,
    query: &Record,
    target: &Record,
    out: &mut dyn Write,
) -> anyhow::Result<()> {
    let rows = scale("query", query, &alignment.query);
    let columns = scale("target", target, &alignment.target);
    let long_gap = (2.0 * rows.span().max(columns.span()) / MAX_SIDE as f64).ceil() as usize;
    let room = Room { below: 2 * LINE_HEIGHT + PADDING, ..Room::default() };
    Frame::write(
        &title(alignment),
        &[Panel { name: None, scales: [rows, columns] }],
        room,
        out,
        |_, frame| {
            let runs = alignment.cigar.runs();
            let corners = corners(runs, &alignment.query, alignment.target.start, alignment.strand);
            let corners: Vec<_> =
                corners.map(|(row, column)| frame.point(row as f64, column as f64)).collect();
            if !alignment.is_empty() {
                stroke(frame.canvas, polyline(corners.iter().copied()), 2.5, ALIGNED)?;
            }
            let gaps =
                [(Operation::Deletion, DELETION, "query"), (Operation::Insertion, INSERTION, "target")];
            for (line, (operation, colour, side)) in (0..).zip(gaps) {
                let long: Vec<_> = (runs.iter().zip(corners.array_windows()))
                    .filter(|(run, _)| run.operation == operation && run.length >= long_gap)
                    .map(|(_, &ends)| ends)
                    .collect();
                let label = format!("gaps of {}+ in the {side}: {}", grouped(long_gap), grouped(long.len()));
                let (left, top) = (frame.xs.start, frame.ys.end + AXIS_HEIGHT + TICK + line * LINE_HEIGHT);
                let sample = [2, 22].map(|x| ((left + x) as f64, (top + LINE_HEIGHT / 2) as f64));
                stroke(frame.canvas, long.into_iter().chain([sample]), 5.0, colour)?;
                text(frame.canvas, (left + 3 * PADDING, top), &label)?;
            }
            Ok(())
        },
    )
}

fn title(alignment: &Alignment) -> String {
    if alignment.is_empty() {
        return "no alignment".to_owned();
    }
    let strand = if alignment.strand == Strand::Reverse { ", strand -" } else { "" };
    format!("score {}, {:.1}% identity{strand}", alignment.score, 100.0 * alignment.identity())
}

/// The whole sequence or, where the alignment would be a sliver of it, the stretch around the alignment.
fn scale(side: &str, record: &Record, aligned: &Range<usize>) -> Scale {
    let (length, margin) = (record.letters.len(), aligned.len().div_ceil(10));
    let shown = if aligned.is_empty() || aligned.len() >= length / 4 {
        0..length.max(1)
    } else {
        aligned.start.saturating_sub(margin)..length.min(aligned.end + margin)
    };
    let label = format!("{side} {} ({} letters)", record.name, grouped(length));
    Scale { label, shown: shown.start as f64..shown.end as f64, unit: None }
}

/// The query and target positions before the first run and after each one.
fn corners(
    runs: &[Run],
    query: &Range<usize>,
    target_start: usize,
    strand: Strand,
) -> impl Iterator<Item = (usize, usize)> {
    let used = runs.iter().scan((0, 0), |(down, across), run| {
        *down += if run.operation == Operation::Deletion { 0 } else { run.length };
        *across += if run.operation == Operation::Insertion { 0 } else { run.length };
        Some((*down, *across))
    });
    // On the reverse strand the CIGAR still runs along the target, and so backwards along the query.
    [(0, 0)].into_iter().chain(used).map(move |(down, across)| {
        (if strand == Strand::Reverse { query.end - down } else { query.start + down }, target_start + across)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_reverse_strand_climbs_the_query() {
        let runs = [(Operation::Equal, 3), (Operation::Deletion, 5), (Operation::Insertion, 2)]
            .map(|(operation, length)| Run { operation, length });
        let on = |strand| corners(&runs, &(10..15), 20, strand).collect::<Vec<_>>();
        assert_eq!(on(Strand::Forward), [(10, 20), (13, 23), (13, 28), (15, 28)]);
        assert_eq!(on(Strand::Reverse), [(15, 20), (12, 23), (12, 28), (10, 28)]);
    }

    #[test]
    fn a_short_hit_in_a_long_sequence_is_seen_close_up() {
        let target = Record { letters: vec![b'A'; 10_000].into(), ..Record::default() };
        let shown = |aligned| scale("target", &target, &aligned).shown;
        assert_eq!(shown(5000..5100), 4990.0..5110.0);
        assert_eq!(shown(1000..6000), 0.0..10_000.0);
        assert_eq!(shown(0..0), 0.0..10_000.0);
    }
}
