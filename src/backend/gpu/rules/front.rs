//! Keeps a stack of grids on the card, and launches a front's rounds.

use std::sync::Arc;

use bytemuck::Zeroable;

use crate::backend::gpu::driver::Buffer;
use crate::backend::gpu::kernel::LoadedKernel;
use crate::backend::gpu::kernel_table::{CORRECTION, DILATION, EIKONAL, KernelFamily};
use crate::backend::gpu::params::FrontParams;
use crate::backend::gpu::queue::{LaunchRequest, Queue};
use crate::error::Result;
use crate::grid::front::{Layer, MOST_VISITS, Round, Spread, Spreader, Stack, Urgency};
use crate::grid::{GpuView, GridSource, Monitor, index_of};
use crate::rules::dilation::{DilationRule, Key};
use crate::rules::eikonal::{Correction, EikonalRule, Pair};
use crate::rules::float::Float;

/// The cells of a correction's ticket.
const RUN: usize = 1 << 12;

/// A rule with a kernel.
pub(crate) trait GpuSpread: Spread {
    /// For a matrix and for a volume.
    const FAMILIES: [KernelFamily; 2];

    /// What the CUDA rule is made from.
    fn constants(&self) -> Vec<Self::Cell>;

    /// The kernel for it, which is told of it in `params`.
    fn correction(correction: Self::Correction, params: &mut FrontParams) -> KernelFamily;
}

impl<T: Float> GpuSpread for EikonalRule<T> {
    const FAMILIES: [KernelFamily; 2] = EIKONAL[T::PRECISION];

    fn constants(&self) -> Vec<T> {
        let of_axis = |axis: usize| {
            let Pair { share, reach, lean } = self.pairs[axis];
            [self.spacings[axis], share, reach, lean, self.shares[axis], self.leans[axis]]
        };
        (0..3).flat_map(of_axis).chain([self.reach]).collect()
    }

    fn correction(correction: Correction<T>, params: &mut FrontParams) -> KernelFamily {
        (params.is_second, params.source_slowness) =
            (correction.is_second.into(), correction.source_slowness.into());
        CORRECTION[T::PRECISION]
    }
}

impl<K: Key> GpuSpread for DilationRule<K> {
    const FAMILIES: [KernelFamily; 2] = DILATION[size_of::<K>() / 8];

    fn constants(&self) -> Vec<K> {
        vec![if self.through_corners { K::HIGHEST } else { K::zeroed() }]
    }

    fn correction(never: Self::Correction, _: &mut FrontParams) -> KernelFamily {
        match never {}
    }
}

pub(crate) struct DeviceStack<'a, R> {
    queue: &'a mut Queue,
    monitor: &'a Monitor,
    stack: Stack<'a>,
    kernel: LoadedKernel,
    params: FrontParams,
    /// By [`Layer`].
    layers: [Arc<Buffer>; 3],
    visits: Arc<Buffer>,
    urgencies: Arc<Buffer>,
    counters: Arc<Buffer>,
    /// Called before each round, which it may refuse.
    before_round: &'a mut dyn FnMut() -> Result<()>,
    rule: std::marker::PhantomData<R>,
}

impl<'a, R: GpuSpread> DeviceStack<'a, R> {
    const CELL: usize = size_of::<R::Cell>();

    pub fn new(
        queue: &'a mut Queue,
        (rule, stack): (R, Stack<'a>),
        monitor: &'a Monitor,
        before_round: &'a mut dyn FnMut() -> Result<()>,
    ) -> Result<Self> {
        let (tiles, sides) = (stack.tiles, stack.tiles.sides.len());
        let staged_bytes = tiles.with_halo().iter().product::<usize>() * Self::CELL;
        let kernel = queue.load_kernel(R::FAMILIES[usize::from(tiles.is_volume())], staged_bytes)?;
        let [cells, coefficients, guide] =
            [stack.cells(), stack.cells(), stack.guide_cells()].map(|count| queue.allocate::<R::Cell>(count));
        let layers = [cells?, coefficients?, guide?];
        let most_visits = stack.grids * tiles.count().min(MOST_VISITS);
        let visits = queue.allocate::<i32>(most_visits * (2 + sides))?;
        let urgencies = queue.allocate::<Urgency>(most_visits * sides)?;
        let (counters, control) = queue.counters(most_visits)?;
        let mut params = FrontParams {
            cells: layers[0].address(),
            coefficients: layers[1].address(),
            guide: layers[2].address(),
            visits: visits.address(),
            urgencies: urgencies.address(),
            shape: tiles.shape.map(|length| length as i64),
            tile: tiles.tile.map(|length| length as i32),
            sides: tiles
                .sides
                .iter()
                .map(|way| 1 << index_of(way.map(|step| (step + 1) as usize), [3; 3]))
                .sum(),
            control,
            ..FrontParams::zeroed()
        };
        let constants = rule.constants();
        bytemuck::cast_slice_mut(&mut params.constants)[..constants.len()].copy_from_slice(&constants);
        let rule = std::marker::PhantomData;
        Ok(Self {
            queue,
            monitor,
            stack,
            kernel,
            params,
            layers,
            visits,
            urgencies,
            counters,
            before_round,
            rule,
        })
    }

    fn launch(&mut self, kernel: LoadedKernel, params: FrontParams, cells: u64) -> Result<()> {
        let tickets = params.tickets as usize;
        let blocks =
            self.queue.blocks_for_unscheduled("a stencil's sweeps", tickets, kernel.resident).min(tickets);
        let (counters, monitor) = (self.counters.clone(), self.monitor.clone());
        let request = LaunchRequest { kernel, blocks, cooperative: false, counters, tickets, cells, monitor };
        // SAFETY: every kernel of a front takes these, and the queue keeps the buffers that `new` sized for it.
        unsafe { self.queue.enqueue(request, [params]) }?;
        self.queue.wait()
    }
}

impl<R: GpuSpread> Spreader<R> for DeviceStack<'_, R> {
    fn load(&mut self, layer: Layer, grid: usize, source: GridSource<'_, R::Cell>) -> Result<()> {
        let shape @ [_, rows, columns] = self.stack.tiles.given;
        let first = grid * self.stack.tiles.cells();
        self.queue.load_volume(
            source,
            shape,
            &self.layers[layer as usize],
            (first, [rows * columns, columns]),
            self.monitor,
        )
    }

    fn plant(&mut self, seeds: &[(usize, R::Cell)]) -> Result<()> {
        let [cells, coefficients, _] = &self.layers;
        self.queue.fill_cells(cells, self.stack.cells(), R::WALL)?;
        self.queue.scatter(cells, seeds.iter().copied())?;
        self.queue.scatter(coefficients, seeds.iter().map(|&(index, _)| (index, R::WALL)))
    }

    fn visit(&mut self, round: &Round) -> Result<Vec<Urgency>> {
        (self.before_round)()?;
        let visits = round.visits.iter().zip(round.waits.chunks(self.stack.tiles.sides.len()));
        let words = visits.flat_map(|(visit, waits)| {
            let waits = waits.iter().map(|ticket| ticket.map_or(-1, u32::cast_signed));
            [visit.grid as i32, visit.tile as i32].into_iter().chain(waits)
        });
        self.queue.write(&Vec::from_iter(words), &self.visits, 0)?;
        self.launch(
            self.kernel.clone(),
            FrontParams { tickets: round.visits.len() as i64, ..self.params },
            round.cells,
        )?;
        self.queue.read(&self.urgencies, 0, round.waits.len())
    }

    fn correct(&mut self, grid: usize, correction: R::Correction) -> Result<()> {
        let count = self.stack.tiles.cells();
        let [cells, coefficients, guide] =
            self.layers.each_ref().map(|layer| layer.address() + (grid * count * Self::CELL) as u64);
        let mut params =
            FrontParams { cells, coefficients, guide, tickets: count.div_ceil(RUN) as i64, ..self.params };
        let kernel = self.queue.load_kernel(R::correction(correction, &mut params), 0)?;
        self.launch(kernel, params, 0)
    }

    fn read(&mut self, first: usize, cells: &mut [R::Cell]) -> Result<()> {
        let state = &mut self.queue.state;
        state.transfers.download(&state.stream, &self.layers[0], first * Self::CELL, cells)
    }

    fn on_gpu(&self) -> Option<GpuView<'_, R::Cell>> {
        let [.., columns] = self.stack.tiles.given;
        let rows = || {
            self.queue.rows_of(
                &self.layers[0],
                (0, columns * Self::CELL),
                (self.stack.cells() / columns, columns),
            )
        };
        self.queue.borrowed().map(|_| rows().into_view())
    }
}
