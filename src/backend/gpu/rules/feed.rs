//! Uploads what a rule over real numbers reads, as `kernels/formula.cuh` and `kernels/pair_walker.cuh` want it.

use std::ops::Range;

use bytemuck::Zeroable;

use crate::backend::gpu::params::{Address, CostInputs, FormulaInputs};
use crate::backend::gpu::queue::Queue;
use crate::error::Result;
use crate::grid::{Input, Member, Rect, SERIES_ALIGNMENT, try_zeros};
use crate::rules::float::Float;
use crate::rules::formula::tree::Variable;
use crate::rules::formula::values::Values;

/// How many samples a lane may read before a series or after it.
const MARGIN: usize = 128;
/// The targets whose samples are interleaved.
const GROUP: usize = 32;

/// The values of a rule's names, and the order in which its kernel takes them.
pub(crate) struct Feed<'a, T> {
    pub values: Values<'a, T>,
    pub rows: Vec<Variable>,
    pub columns: Vec<Variable>,
}

/// Where each target's first sample lies among the interleaved ones, and how many those are.
pub(super) fn interleave(targets: &[Member]) -> (Vec<usize>, usize) {
    let (mut starts, mut end) = (Vec::new(), 0);
    for group in targets.chunks(GROUP) {
        starts.extend(end..end + group.len());
        end += GROUP * group.iter().map(Member::len).max().unwrap_or(0);
    }
    (starts, end)
}

impl<T: Float> Feed<'_, T> {
    pub(super) fn for_the_chain(&self, queue: &mut Queue, rect: &Rect) -> Result<FormulaInputs<T>> {
        let mut inputs = self.with_rows(queue, rect.rows.clone())?;
        let line = Rect { rows: 0..1, columns: rect.columns.clone() };
        inputs.columns =
            self.side_by_side(queue, &self.columns, self.columns.len().next_power_of_two(), &line)?;
        if let Some(costs) = self.values.costs {
            (inputs.costs.y, inputs.costs.y_pitch) = by_channel(queue, costs.y.rows(line.columns))?;
        }
        Ok(inputs)
    }

    /// The sets are on the host.
    pub(super) fn for_pairs(
        &self,
        queue: &mut Queue,
        rows: Range<usize>,
        targets: &[Member],
    ) -> Result<FormulaInputs<T>> {
        let mut inputs = self.with_rows(queue, rows)?;
        let (starts, pitch) = interleave(targets);
        let mut upload = |planes: usize, sample: &dyn Fn(usize, usize) -> T| {
            let mut samples = try_zeros(planes * pitch + GROUP * MARGIN)?;
            for (plane, (target, start)) in
                (0..planes).flat_map(|plane| targets.iter().zip(&starts).map(move |one| (plane, one)))
            {
                let places = samples[plane * pitch + start..].iter_mut().step_by(GROUP);
                places.zip(target.samples.clone()).for_each(|(place, j)| *place = sample(plane, j));
            }
            queue.upload::<T>(&samples)
        };
        let arrays = Vec::from_iter(
            self.columns.iter().map(|&name| self.values.array(name).map(|array| array.host())),
        );
        let name_at = |k: usize, j| {
            arrays[k].map_or_else(|| self.values.at(self.columns[k], 0, j as isize), |array| array[[0, j]])
        };
        inputs.columns = upload(self.columns.len(), &name_at)?;
        if let Some(y) = self.values.costs.map(|costs| costs.y.host()) {
            inputs.costs.y = upload(y.ncols(), &|channel, j| y[[j, channel]])?;
        }
        (inputs.pitch, inputs.costs.y_pitch) = (pitch as i64, pitch as i64);
        Ok(inputs)
    }

    /// How many numbers a column's sample has.
    pub(super) fn planes(&self) -> usize {
        self.columns.len() + self.values.costs.map_or(0, |costs| costs.y.ncols())
    }

    fn with_rows(&self, queue: &mut Queue, rows: Range<usize>) -> Result<FormulaInputs<T>> {
        let numbers = std::array::from_fn(|k| self.values.numbers.get(k).copied().unwrap_or(T::zero()));
        let mut inputs = FormulaInputs { numbers, ..FormulaInputs::zeroed() };
        inputs.rows = self.side_by_side(
            queue,
            &self.rows,
            self.rows.len(),
            &Rect { rows: rows.clone(), columns: 0..1 },
        )?;
        if let Some(costs) = self.values.costs {
            let (x, x_pitch) = by_channel(queue, costs.x.rows(rows))?;
            inputs.costs = CostInputs {
                x,
                x_pitch,
                channels: costs.x.ncols() as i32,
                cost: costs.cost as i32,
                ..inputs.costs
            };
        }
        Ok(inputs)
    }

    /// Gives the card `names` at each cell of `line`, which is one row or one column, `pitch` elements apart.
    fn side_by_side(
        &self,
        queue: &mut Queue,
        names: &[Variable],
        pitch: usize,
        line: &Rect,
    ) -> Result<Address> {
        if names.is_empty() {
            return Ok(0);
        }
        let (length, size) = (line.cells() as usize, size_of::<T>());
        let buffer = queue.allocate::<T>((length + MARGIN) * pitch)?;
        let as_column = |name| {
            let array = self.values.array(name)?.part(line);
            Some(if array.ncols() == 1 { array } else { array.t() })
        };
        if let [name] = *names
            && let Some(column) = as_column(name)
        {
            return queue.load_rows(column.t(), &buffer, (0, length * size)).map(|()| buffer.address());
        }
        let on_gpu = |name| as_column(name).filter(|array| array.stream().is_some());
        let cells =
            || line.rows.clone().flat_map(|i| line.columns.clone().map(move |j| (i as isize, j as isize)));
        let mut elements = try_zeros::<T>(length * pitch)?;
        for (k, &name) in names.iter().enumerate().filter(|&(_, &name)| on_gpu(name).is_none()) {
            let places = elements[k..].iter_mut().step_by(pitch);
            places.zip(cells()).for_each(|(element, (i, j))| *element = self.values.at(name, i, j));
        }
        queue.write(&elements, &buffer, 0)?;
        for (k, column) in names.iter().enumerate().filter_map(|(k, &name)| Some((k, on_gpu(name)?))) {
            queue.load_rows(column, &buffer, (k * size, pitch * size))?;
        }
        Ok(buffer.address())
    }
}

/// A copy of `samples` on the card, and its pitch. Each channel's margins are its neighbours.
fn by_channel<T: Float>(queue: &mut Queue, samples: Input<'_, T>) -> Result<(Address, i64)> {
    // Long channels lie an odd number of cache lines apart, so that they do not compete for one set.
    let (length, size) = (samples.nrows(), size_of::<T>());
    let pitch = if length > 8 * MARGIN {
        (length.div_ceil(32) | 1) * 32
    } else {
        length.next_multiple_of(SERIES_ALIGNMENT)
    };
    let buffer = queue.allocate::<T>(samples.ncols() * pitch + 2 * MARGIN)?;
    queue.load_rows(samples.t(), &buffer, (MARGIN * size, pitch * size))?;
    Ok((buffer.address() + (MARGIN * size) as u64, pitch as i64))
}
