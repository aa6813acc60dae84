//! The picture of a table: a matrix whole, or a volume in three slices through one of its cells.

use std::io::Write;
use std::ops::Range;

use anyhow::Result;
use ndarray::{ArcArray2, Array2, ArrayView1, ArrayView2, Axis, aview1, s};
use plotters::prelude::{RGBColor, WHITE};

use super::canvas::{INK, PADDING, polyline, stroke};
use super::frame::{Frame, Panel, Room, Scale};
use super::heat_map::{HeatMap, Key};
use super::matches;
use super::series::{self, Trace};
use crate::formats::matrices::Element;

const PATH: RGBColor = RGBColor(235, 35, 55);
const LATER_PATH: RGBColor = RGBColor(255, 160, 0);
const INDEX_NAMES: [&str; 3] = ["plane", "row", "column"];
const DISTANCE_NAMES: [&str; 3] = ["distance back", "distance down", "distance across"];
/// For the slice across each axis, the axes that run down and across it.
const SLICE_AXES: [[usize; 2]; 3] = [[1, 2], [0, 2], [0, 1]];

/// What is drawn with the table.
#[derive(Default)]
pub struct Overlay {
    /// The cells of each line, of which the first is the best.
    pub paths: Vec<Vec<(usize, usize)>>,
    /// The rows' and the columns' series, along the edges.
    pub traces: Option<[Trace; 2]>,
    /// Lines at round values.
    pub contours: bool,
    /// One for each axis, which then shows distances in place of indices.
    pub spacings: Option<Vec<f64>>,
    pub survey: Survey,
}

/// Positions, one in each row. A slice shows them all, wherever they lie before or behind it.
#[derive(Default)]
pub struct Survey {
    pub sources: Array2<f64>,
    pub receivers: Array2<f64>,
    pub rays: Vec<Array2<f64>>,
}

pub struct TablePlot {
    /// A matrix has one plane.
    shape: [usize; 3],
    /// The cell in which the slices meet.
    through: [usize; 3],
    /// The slice across each axis, or only the first.
    maps: Vec<HeatMap>,
    /// The number of a matrix's first column.
    first_column: usize,
    /// Of all planes.
    next_row: usize,
    /// This plane's cells in the third slice.
    column: Vec<f64>,
}

impl TablePlot {
    /// A volume's slices go `through` its middle by default. Only a matrix has `blanks`.
    pub fn new(given: &[usize], through: Option<&[usize]>, blanks: Option<ArcArray2<bool>>) -> Self {
        let shape = if let [planes, rows, columns] = *given {
            [planes, rows, columns]
        } else {
            [1, given[0], given[1]]
        };
        let through = through.and_then(|cell| cell.try_into().ok()).unwrap_or(shape.map(|length| length / 2));
        let maps = match given.len() {
            3 => SLICE_AXES.map(|[down, across]| HeatMap::new((shape[down], shape[across]), None)).into(),
            _ => vec![HeatMap::new((shape[1], shape[2]), blanks)],
        };
        Self { shape, through, maps, first_column: 0, next_row: 0, column: Vec::new() }
    }

    /// Stands in for the table of two series, at the cost of the picture's pixels and not of the grid's cells.
    pub fn of_distances([rows, columns]: &[Trace; 2]) -> Self {
        let distances = rows.distances(columns);
        let mut plot = Self::new(distances.shape(), None, None);
        plot.add(distances.view());
        Self { shape: [1, rows.length, columns.shown.len()], first_column: columns.shown.start, ..plot }
    }

    /// Takes the table's next rows. Those of any further tables are left out.
    pub fn add<T: Element>(&mut self, slab: ArrayView2<T>) {
        let [planes, rows, _] = self.shape;
        let (first, count) = (self.next_row, slab.nrows().min(planes * rows - self.next_row));
        self.next_row += count;
        let [in_plane, in_row, in_column] = &mut self.maps[..] else {
            return self.maps[0].add(slab.slice(s![..count, ..]));
        };
        for (index, row) in (first..first + count).zip(slab.axis_chunks_iter(Axis(0), 1)) {
            if index / rows == self.through[0] {
                in_plane.add(row);
            }
            if index % rows == self.through[1] {
                in_row.add(row);
            }
            self.column.push(row[[0, self.through[2]]].to_f64());
            if self.column.len() == rows {
                in_column.add(aview1(&std::mem::take(&mut self.column)).insert_axis(Axis(0)));
            }
        }
    }

    pub fn write(&self, title: &str, overlay: &Overlay, out: &mut dyn Write) -> Result<()> {
        let Overlay { paths, traces, contours, survey, .. } = overlay;
        let (key, columns) = (Key::of(&self.maps), self.cells(2));
        let zoomed_from = traces.as_ref().map(|[_, all]| all.length).filter(|&all| all > columns.len());
        let margin = if traces.is_some() { series::MARGIN } else { 0 };
        let below = zoomed_from.map_or(0, |_| matches::BAR_ROOM);
        let room = Room { above: margin, right: margin + 2 * PADDING + key.width(), below };
        let panels = Vec::from_iter((0..self.maps.len()).map(|slice| self.panel(slice, overlay)));
        Frame::write(title, &panels, room, out, |slice, frame| {
            let map = &self.maps[slice];
            traces.as_ref().map(|traces| series::draw_edges(frame, traces)).transpose()?;
            map.paint(frame, &key)?;
            if *contours {
                map.draw_contours(frame, &key)?;
            }
            let paths =
                paths.iter().enumerate().map(|(at, path)| (path, if at == 0 { PATH } else { LATER_PATH }));
            for (path, colour) in paths.clone().rev() {
                let in_view = path.iter().filter(|(_, column)| columns.contains(column));
                let line = polyline(in_view.map(|&(row, column)| frame.point(row as f64, column as f64)));
                stroke(frame.canvas, line.iter().copied(), 5.0, WHITE)?;
                stroke(frame.canvas, line, 2.5, colour)?;
            }
            survey.draw(frame, SLICE_AXES[slice].map(|axis| axis - self.first_axis()))?;
            zoomed_from.map(|all| matches::draw_bar(frame, all, paths)).transpose()?;
            if slice + 1 == panels.len() {
                key.draw(frame, frame.xs.end + margin + 2 * PADDING)
            } else {
                Ok(())
            }
        })
    }

    fn first_axis(&self) -> usize {
        usize::from(self.maps.len() == 1)
    }

    fn cells(&self, axis: usize) -> Range<usize> {
        let first = if axis == 2 { self.first_column } else { 0 };
        first..first + self.shape[axis]
    }

    fn panel(&self, slice: usize, Overlay { traces, spacings, .. }: &Overlay) -> Panel {
        let unit = |axis: usize| spacings.as_ref().map(|spacings| spacings[axis - self.first_axis()]);
        let scales = SLICE_AXES[slice].map(|axis| {
            let label = match (traces, spacings) {
                (Some(traces), _) => &traces[axis - 1].name,
                (_, Some(_)) => DISTANCE_NAMES[axis],
                _ => INDEX_NAMES[axis],
            };
            // A cell's index marks its centre.
            let Range { start, end } = self.cells(axis);
            Scale { label: label.to_owned(), shown: start as f64 - 0.5..end as f64 - 0.5, unit: unit(axis) }
        });
        Panel {
            name: (self.maps.len() > 1).then(|| format!("{} {}", INDEX_NAMES[slice], self.through[slice])),
            scales,
        }
    }
}

impl Survey {
    /// These two of a position's numbers run down the frame and across it.
    fn draw(&self, frame: &Frame, [down, across]: [usize; 2]) -> Result<()> {
        let point = |position: ArrayView1<f64>| frame.point(position[down], position[across]);
        stroke(
            frame.canvas,
            self.rays.iter().flat_map(|ray| polyline(ray.outer_iter().map(point))),
            1.5,
            PATH,
        )?;
        for (positions, colour) in [(&self.receivers, WHITE), (&self.sources, LATER_PATH)] {
            let dots = || positions.outer_iter().map(|position| [point(position); 2]);
            stroke(frame.canvas, dots(), 11.0, INK)?;
            stroke(frame.canvas, dots(), 8.0, colour)?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use ndarray::Array3;

    use super::*;

    #[test]
    fn the_slices_of_a_volume_meet_in_its_cell_and_later_tables_are_left_out() {
        let volume = Array3::from_shape_fn((4, 5, 6), |(k, i, j)| (100 * k + 10 * i + j) as f64);
        let mut plot = TablePlot::new(volume.shape(), Some(&[1, 2, 3]), None);
        let rows = volume.into_shape_with_order((20, 6)).unwrap();
        (0..2).for_each(|_| rows.axis_chunks_iter(Axis(0), 7).for_each(|slab| plot.add(slab)));
        let ranges = Vec::from_iter(plot.maps.iter().map(|map| map.range.clone()));
        assert_eq!(ranges, [100.0..145.0, 20.0..325.0, 3.0..343.0]);
    }
}
