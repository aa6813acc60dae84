//! The keys of arrays on a GPU, which works them out.

use ndarray::Ix3;

use super::problem::Images;
use crate::backend::gpu::{Check, GpuArray, Masked, Transform};
use crate::error::Result;
use crate::grid::{Allowed, GpuViewMut, Input, place_of};
use crate::problems::pixel::Pixel;
use crate::rules::dilation::Key;
use crate::runtime::{Held, SolveContext};

pub(super) struct GpuKeys<'a, T: 'static> {
    context: &'a SolveContext<'a>,
    images: Images<'a, T>,
    seed: Option<Held<'a, T, Ix3>>,
    mask: Held<'a, T, Ix3>,
    nodata: Option<Held<'a, bool, Ix3>>,
}

impl<'a, T: Pixel> GpuKeys<'a, T> {
    pub fn new(context: &'a SolveContext<'a>, images: Images<'a, T>) -> Result<Self> {
        Ok(Self {
            context,
            images,
            seed: images.seed.map(|seed| context.to_gpu(seed)).transpose()?,
            mask: context.to_gpu(images.mask)?,
            nodata: images.nodata.map(|nodata| context.to_gpu(nodata)).transpose()?,
        })
    }

    /// As `HostKeys` finds them.
    pub fn faults(&self) -> Result<[Option<[usize; 3]>; 3]> {
        let Some(seed) = &self.seed else { return Ok([None; 3]) };
        let (seed, mask) = (seed.gpu(), self.mask.gpu());
        let first = |array, ceiling| -> Result<_> {
            let summary = self.context.summarise(array, Check { ceiling, ..self.check() })?;
            Ok(summary.first_refused.map(|index| place_of(index, self.images.mask.shape())))
        };
        Ok([first(mask, None)?, first(seed, None)?, first(seed, Some(mask))?])
    }

    pub fn write_start(&self, grid: &GpuViewMut<'_, T::Key, Ix3>) -> Result<()> {
        self.write_keys(self.seed.as_ref().unwrap_or(&self.mask), grid)?;
        let Some(flooded) = self.images.flooded() else { return Ok(()) };
        let elevations @ Masked { values, nodata } = self.masked(&self.mask);
        let summit = self.context.summarise(elevations, self.check())?.least_key;
        let elevations =
            Masked { values: flooded.of_gpu(values), nodata: nodata.map(|nodata| flooded.of_gpu(nodata)) };
        let level = Transform::Level { level: summit, stand_in: T::Key::HIGHEST.into() };
        self.context.transform(level, elevations, &flooded.of_gpu_mut(grid))
    }

    pub fn write_mask(&self, grid: &GpuViewMut<'_, T::Key, Ix3>) -> Result<()> {
        self.write_keys(&self.mask, grid)
    }

    /// The whole table.
    pub fn values(&self, keys: Input<'_, T::Key>) -> Result<GpuArray<T>> {
        let from_key = Transform::FromKey { reversed: self.images.erodes };
        let values = self.context.transformed(from_key, self.context.to_gpu(keys)?.gpu())?;
        let planes = values.cells().stacked(self.images.mask.shape()[0]);
        self.context.transform(Transform::Restore, self.masked(&self.mask), &planes)?;
        Ok(values)
    }

    fn write_keys(&self, values: &Held<'a, T, Ix3>, grid: &GpuViewMut<'_, T::Key, Ix3>) -> Result<()> {
        let to_key = Transform::ToKey { reversed: self.images.erodes, stand_in: T::Key::HIGHEST.into() };
        self.context.transform(to_key, self.masked(values), grid)
    }

    fn masked<'m>(&'m self, values: &'m Held<'a, T, Ix3>) -> Masked<'m, T, Ix3> {
        Masked { values: values.gpu(), nodata: self.nodata.as_ref().map(Held::gpu) }
    }

    fn check(&self) -> Check<'_, T, Ix3> {
        Check { allowed: Allowed::NUMBERS, ceiling: None, reversed: self.images.erodes }
    }
}
