//! Where fronts start.

use ndarray::Ix3;

use crate::error::{Error, Result};
use crate::grid::{Input, index_of};
use crate::problems::number::Real;
use crate::problems::stencil::lattice::{Lattice, at_node, listed};
use crate::rules::float::nearest;
use crate::runtime::SolveContext;

pub(super) struct Source<T> {
    pub position: [f64; 3],
    /// The nodes at which its front starts, by their numbers, with their times. The scheme finds all others.
    pub seeds: Vec<(usize, T)>,
    /// At the nearest node. It is 0 only for a source that was put on an obstacle's node.
    pub speed: f64,
}

impl<T: Real> Source<T> {
    /// The seeds are the nearest node that is no obstacle, and any faster one that is reached sooner. `speed` is 0 where
    /// there is no data.
    pub fn new(
        context: &SolveContext<'_>,
        lattice: &Lattice,
        (speed, nodata): (Input<'_, T, Ix3>, Option<Input<'_, bool, Ix3>>),
        indices: &[f64],
    ) -> Result<Self> {
        let position = lattice.position("source", indices)?;
        let refusal = |place| Error::invalid(format!("the source {} lies {place}", listed(indices)));
        let speeds =
            Lattice::corners(position).map(|(node, _)| Ok((node, context.fetch(speed, node)?.abs().into())));
        let speeds = speeds.collect::<Result<Vec<(_, f64)>>>()?;
        if let [(node, speed)] = speeds[..] {
            return match nodata
                .filter(|_| speed == 0.0)
                .map_or(Ok(false), |mask| context.is_set(mask, node))?
            {
                true => Err(refusal("on a cell with no data")),
                false => {
                    Ok(Self { position, seeds: vec![(index_of(node, lattice.shape), T::zero())], speed })
                }
            };
        }
        let speed_at =
            |wanted| speeds.iter().find(|&&(node, _)| node == wanted).map_or(0.0, |&(_, speed)| speed);
        let time_at = |node| lattice.distance(position, at_node(node)) / speed_at(node);
        let open = lattice.open_corners(position, |node| speed_at(node) > 0.0);
        let &(first, _) = open.first().ok_or_else(|| refusal("inside an obstacle"))?;
        let nodes = open
            .iter()
            .map(|&(node, _)| node)
            .filter(|&node| node == first || time_at(node) < time_at(first));
        let seeds = nodes.map(|node| (index_of(node, lattice.shape), nearest(time_at(node)))).collect();
        Ok(Self { position, seeds, speed: speed_at(first) })
    }
}

/// The seeds of all `sources` in order, each with its earliest time.
pub(super) fn seeds_of<T: Real>(sources: &[Source<T>]) -> Vec<(usize, T)> {
    let mut seeds = Vec::from_iter(sources.iter().flat_map(|source| &source.seeds).copied());
    seeds.sort_by(|a, b| a.0.cmp(&b.0).then(f64::total_cmp(&a.1.into(), &b.1.into())));
    seeds.dedup_by_key(|seed| seed.0);
    seeds
}
