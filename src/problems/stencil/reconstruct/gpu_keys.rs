//! The keys of arrays on a GPU, which works them out.

use ndarray::Ix2;

use super::problem::Reconstruct;
use crate::backend::gpu::{Check, GpuArray, Masked, Transform};
use crate::error::Result;
use crate::grid::{Allowed, GpuViewMut, Input, Rect};
use crate::problems::pixel::{Key, Pixel};
use crate::problems::stencil::driver::walled_on_gpu;
use crate::runtime::{Held, SolveContext};

pub(super) struct GpuKeys<'a, T: 'static> {
    context: &'a SolveContext<'a>,
    seed: Option<Held<'a, T>>,
    mask: Held<'a, T>,
    nodata: Option<Held<'a, bool>>,
    reversed: bool,
}

impl<'a, T: Pixel> GpuKeys<'a, T> {
    pub fn new(context: &'a SolveContext<'a>, problem: &Reconstruct<'a, T>) -> Result<Self> {
        Ok(Self {
            context,
            seed: problem.seed.map(|seed| context.to_gpu(seed)).transpose()?,
            mask: context.to_gpu(problem.mask)?,
            nodata: problem.nodata.map(|nodata| context.to_gpu(nodata)).transpose()?,
            reversed: problem.erodes,
        })
    }

    /// As `HostKeys` finds them.
    pub fn faults(&self) -> Result<[Option<(usize, usize)>; 3]> {
        let Some(seed) = &self.seed else { return Ok([None; 3]) };
        let (seed, mask, width) = (seed.gpu(), self.mask.gpu(), self.mask.view().ncols());
        let first = |array, ceiling| -> Result<_> {
            let summary = self.context.summarise(array, Check { ceiling, ..self.check() })?;
            Ok(summary.first_refused.map(|index| (index / width, index % width)))
        };
        Ok([first(mask, None)?, first(seed, None)?, first(seed, Some(mask))?])
    }

    pub fn write_start(&self, grid: &GpuViewMut<'_, T::Key>) -> Result<()> {
        let inside = self.write_keys(self.seed.as_ref().unwrap_or(&self.mask), grid)?;
        let (height, width) = self.mask.view().dim();
        if self.seed.is_some() || height.min(width) <= 2 {
            return Ok(());
        }
        let elevations @ Masked { values, nodata } = self.masked(&self.mask);
        let summit = self.context.summarise(elevations, self.check())?.least_key;
        let inner = Rect { rows: 1..height - 1, columns: 1..width - 1 };
        let elevations =
            Masked { values: values.part(&inner), nodata: nodata.map(|nodata| nodata.part(&inner)) };
        let level = Transform::Level { level: summit, stand_in: T::Key::HIGHEST.into() };
        self.context.transform(level, elevations, &inside.part(&inner))
    }

    pub fn write_mask(&self, grid: &GpuViewMut<'_, T::Key>) -> Result<()> {
        self.write_keys(&self.mask, grid).map(drop)
    }

    /// The whole table.
    pub fn values(&self, keys: Input<'_, T::Key>) -> Result<GpuArray<T>> {
        let from_key = Transform::FromKey { reversed: self.reversed };
        let values = self.context.transformed(from_key, self.context.to_gpu(keys)?.gpu())?;
        self.context.transform(Transform::Restore, self.masked(&self.mask), values.cells())?;
        Ok(values)
    }

    /// Gives the grid's interior.
    fn write_keys<'g>(
        &self,
        values: &Held<'a, T>,
        grid: &'g GpuViewMut<'_, T::Key>,
    ) -> Result<GpuViewMut<'g, T::Key>> {
        let inside = walled_on_gpu(self.context, grid, Key::LOWEST)?;
        let to_key = Transform::ToKey { reversed: self.reversed, stand_in: T::Key::HIGHEST.into() };
        self.context.transform(to_key, self.masked(values), &inside).map(|()| inside)
    }

    fn masked<'m>(&'m self, values: &'m Held<'a, T>) -> Masked<'m, T> {
        Masked { values: values.gpu(), nodata: self.nodata.as_ref().map(Held::gpu) }
    }

    fn check(&self) -> Check<'_, T, Ix2> {
        Check { allowed: Allowed::NUMBERS, ceiling: None, reversed: self.reversed }
    }
}
