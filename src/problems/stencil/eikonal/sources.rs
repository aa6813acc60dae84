//! Where fronts start.

use ndarray::Ix3;

use crate::error::{Error, Result};
use crate::grid::{Input, index_of};
use crate::problems::number::Real;
use crate::problems::stencil::lattice::{Lattice, at_node, listed};
use crate::rules::float::nearest;
use crate::runtime::SolveContext;

/// A source starts its front at one node, its **seed**, from which the scheme finds all others.
#[derive(Clone, Copy)]
pub(super) struct Source<T> {
    pub position: [f64; 3],
    /// The number of the nearest node that is no obstacle, or of its own node.
    pub seed: usize,
    /// There.
    pub time: T,
}

impl<T: Real> Source<T> {
    /// `speed` is 0 where there is no data.
    pub fn new(
        context: &SolveContext<'_>,
        lattice: &Lattice,
        (speed, nodata): (Input<'_, T, Ix3>, Option<Input<'_, bool, Ix3>>),
        indices: &[f64],
    ) -> Result<Self> {
        let position = lattice.position("source", indices)?;
        let refusal = |place| Error::invalid(format!("the source {} lies {place}", listed(indices)));
        let distance = |node| lattice.distance(position, at_node(node));
        let mut nodes = Vec::from_iter(Lattice::corners(position).map(|(node, _)| node));
        if let [node] = nodes[..] {
            return match nodata.map_or(Ok(false), |mask| context.is_set(mask, node))? {
                true => Err(refusal("on a cell with no data")),
                false => Ok(Self { position, seed: index_of(node, lattice.shape), time: T::zero() }),
            };
        }
        nodes.sort_by(|&a, &b| distance(a).total_cmp(&distance(b)));
        for node in nodes {
            let speed: f64 = context.fetch(speed, node)?.into();
            if speed > 0.0 {
                return Ok(Self {
                    position,
                    seed: index_of(node, lattice.shape),
                    time: nearest(distance(node) / speed),
                });
            }
        }
        Err(refusal("inside an obstacle"))
    }
}

/// The `sources` in the order of their seeds, and of those that share one only the earliest.
pub(super) fn by_seed<T: Real>(sources: &[Source<T>]) -> Vec<Source<T>> {
    let mut sorted = sources.to_vec();
    sorted.sort_by(|a, b| a.seed.cmp(&b.seed).then(f64::total_cmp(&a.time.into(), &b.time.into())));
    sorted.dedup_by_key(|source| source.seed);
    sorted
}
