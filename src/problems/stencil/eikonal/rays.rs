//! Reads a table between its nodes: the time at a position, and the ray that leads there.

use std::array::from_fn;

use ndarray::{Array2, ArrayView3};

use super::sources::Source;
use crate::grid::{along, index_of, moved, place_of};
use crate::problems::number::Real;
use crate::problems::stencil::lattice::{Lattice, at_node};
use crate::rules::float::nearest;

/// A ray's step, in cells along the axis on which it moves most.
const STEP: f64 = 0.5;
/// A ray that has come near no earlier node in so many steps is swinging about a crease.
const PATIENCE: usize = 8;

type Position = [f64; 3];
type Node = [usize; 3];

pub(super) struct TimeTable<'a, T> {
    lattice: Lattice,
    times: ArrayView3<'a, T>,
    sources: &'a [Source<T>],
    /// Each seed's number, with its source's, in order.
    seeds: Vec<(usize, usize)>,
}

impl<'a, T: Real> TimeTable<'a, T> {
    pub fn new(lattice: Lattice, times: &'a [T], sources: &'a [Source<T>]) -> Self {
        let seeds = sources
            .iter()
            .enumerate()
            .flat_map(|(number, source)| source.seeds.iter().map(move |seed| (seed.0, number)));
        let mut seeds = Vec::from_iter(seeds);
        seeds.sort_unstable();
        Self {
            lattice,
            times: ArrayView3::from_shape(lattice.shape, times).expect("the grid's own size"),
            sources,
            seeds,
        }
    }

    /// Interpolates among the nodes that were reached, and allows for the curve of a front around the nearest source.
    pub fn time_at(&self, position: Position) -> T {
        if let Some((node, 1.0)) = Lattice::corners(position).next() {
            return self.times[node];
        }
        let (corners, source) =
            (self.reached_corners(position), self.nearest_of(self.sources.iter(), position));
        let Some(source) = source.filter(|_| !corners.is_empty()) else { return T::INFINITY };
        let mean = |value: &dyn Fn(Node) -> f64| {
            let sum = corners.iter().map(|&(node, weight)| weight * value(node)).sum::<f64>();
            sum / corners.iter().map(|(_, weight)| weight).sum::<f64>()
        };
        let from_source = |to: Position| self.lattice.distance(source.position, to);
        let (time, distance) = (mean(&|node| self.time(node)), mean(&|node| from_source(at_node(node))));
        // The front may be another source's, and then takes far longer than this one's would.
        let slowness =
            Some((time / distance).min(source.speed.recip())).filter(|slowness| slowness.is_finite());
        nearest((time + slowness.unwrap_or(0.0) * (from_source(position) - distance)).max(0.0))
    }

    /// Goes back from the `receiver` against the gradient. Beside an obstacle, and where that leads nowhere, it goes from
    /// node to node. Each of those is earlier than all before it, so the ray ends.
    pub fn ray_to(&self, receiver: Position) -> Array2<f64> {
        let mut ray = Vec::new();
        let mut next = self.reached_corners(receiver).first().map(|&(node, _)| (receiver, node));
        let mut idle_steps = 0;
        while let Some((position, earliest)) = next {
            ray.push(position);
            if let Some(source) = self.source_near(position) {
                ray.extend(Some(source).filter(|&source| source != position));
                break;
            }
            next = match self.step_from(position).filter(|_| idle_steps < PATIENCE) {
                Some(position) => {
                    let nodes = Lattice::corners(position).map(|(node, _)| node);
                    Some((
                        position,
                        nodes.fold(earliest, |a, b| if self.time(b) < self.time(a) { b } else { a }),
                    ))
                }
                None if position != at_node(earliest) => Some((at_node(earliest), earliest)),
                None => self.descent_from(earliest).map(|node| (at_node(node), node)),
            };
            idle_steps = if next.is_some_and(|(_, node)| node == earliest) { idle_steps + 1 } else { 0 };
        }
        let own = |(row, axis): (usize, usize)| self.lattice.own(&ray[ray.len() - 1 - row])[axis];
        Array2::from_shape_fn((ray.len(), self.lattice.axes), own)
    }

    fn time(&self, node: Node) -> f64 {
        self.times[node].into()
    }

    fn time_beside(&self, node: Node, way: [isize; 3]) -> f64 {
        moved(node, way, self.lattice.shape).map_or(f64::INFINITY, |other| self.time(other))
    }

    fn reached_corners(&self, position: Position) -> Vec<(Node, f64)> {
        self.lattice.open_corners(position, |node| self.time(node).is_finite())
    }

    /// The source nearest to `position`, of those that have a seed at a corner of its cell.
    fn source_near(&self, position: Position) -> Option<Position> {
        let seeded_at = |node: Node| {
            let number = index_of(node, self.lattice.shape);
            let seeds = self.seeds[self.seeds.partition_point(|seed| seed.0 < number)..].iter();
            seeds.take_while(move |seed| seed.0 == number).map(|seed| &self.sources[seed.1])
        };
        // Most steps are far from any, and are spared the look at obstacles.
        Lattice::corners(position).find_map(|(node, _)| seeded_at(node).next())?;
        let sources = self.reached_corners(position).into_iter().flat_map(|(node, _)| seeded_at(node));
        self.nearest_of(sources, position).map(|source| source.position)
    }

    fn nearest_of(
        &self,
        sources: impl Iterator<Item = &'a Source<T>>,
        position: Position,
    ) -> Option<&'a Source<T>> {
        let distance = |source: &Source<T>| self.lattice.distance(source.position, position);
        sources.min_by(|a, b| distance(a).total_cmp(&distance(b)))
    }

    /// One step of the midpoint method, if it stays clear of obstacles.
    fn step_from(&self, position: Position) -> Option<Position> {
        let shifted = |way: Position, length: f64| -> Position {
            from_fn(|axis| {
                (position[axis] + way[axis] * length).clamp(0.0, (self.lattice.shape[axis] - 1) as f64)
            })
        };
        let end = shifted(self.way_back(shifted(self.way_back(position)?, STEP / 2.0))?, STEP);
        Lattice::corners(end).all(|(node, _)| self.time(node).is_finite()).then_some(end)
    }

    /// Against the gradient, in cells, with 1 for the longest part.
    fn way_back(&self, position: Position) -> Option<Position> {
        let mut way = [0.0; 3];
        for (node, weight) in Lattice::corners(position) {
            for (axis, part) in way.iter_mut().enumerate() {
                *part -= weight
                    * self.slope(node, axis)?
                    * (self.lattice.spacings[0] / self.lattice.spacings[axis]).powi(2);
            }
        }
        let longest = way.iter().fold(0.0, |longest, part| part.abs().max(longest));
        longest.is_normal().then(|| way.map(|part| part / longest))
    }

    /// The rise of the time from one node to the next. Where two fronts meet it is that of one of them.
    fn slope(&self, node: Node, axis: usize) -> Option<f64> {
        let own = Some(self.time(node)).filter(|time| time.is_finite())?;
        let [back, ahead] = [-1, 1].map(|step| self.time_beside(node, along(axis, step)));
        Some(match (back < own, ahead < own) {
            (false, _) | (_, false) if back.max(ahead).is_finite() => (ahead - back) / 2.0,
            (false, false) => 0.0,
            _ if back <= ahead => own - back,
            _ => ahead - own,
        })
    }

    /// The neighbour to which the time falls most steeply. A way through a corner must have no obstacle beside it.
    fn descent_from(&self, node: Node) -> Option<Node> {
        let neighbours = (0..27).filter_map(|code| {
            moved(node, place_of(code, [3; 3]).map(|step| step as isize - 1), self.lattice.shape)
        });
        let is_clear = |other: Node| {
            let halfway = from_fn(|axis| (node[axis] + other[axis]) as f64 / 2.0);
            Lattice::corners(halfway).all(|(corner, _)| self.time(corner).is_finite())
        };
        let fall = |other: Node| {
            (self.time(node) - self.time(other)) / self.lattice.distance(at_node(node), at_node(other))
        };
        neighbours
            .filter(|&other| self.time(other) < self.time(node) && is_clear(other))
            .max_by(|&a, &b| fall(a).total_cmp(&fall(b)))
    }
}
