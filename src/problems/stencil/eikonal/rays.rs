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
    pub lattice: Lattice,
    pub times: ArrayView3<'a, T>,
    /// In the order of their seeds.
    pub sources: Vec<Source<T>>,
}

impl<T: Real> TimeTable<'_, T> {
    /// Interpolates the time over the distance from the nearest source, which is smooth even there. Only the nodes that
    /// were reached count.
    pub fn time_at(&self, position: Position) -> T {
        if let Some((node, 1.0)) = Lattice::corners(position).next() {
            return self.times[node];
        }
        let distance = |from: Position, to: Position| self.lattice.distance(from, to);
        let sources = self.sources.iter().map(|source| source.position);
        let source = self.nearest_of(sources, position).expect("there is a source");
        let (mut sum, mut weights) = (0.0, 0.0);
        for (node, weight) in self.reached_corners(position).filter(|&(node, _)| at_node(node) != source) {
            sum += weight * self.time(node) / distance(source, at_node(node));
            weights += weight;
        }
        nearest(match (weights > 0.0, self.reached_corners(position).next()) {
            (true, _) => sum / weights * distance(source, position),
            (false, only) => only.map_or(f64::INFINITY, |(node, _)| self.time(node)),
        })
    }

    /// Goes back from the `receiver` against the gradient. Beside an obstacle, and where that leads nowhere, it goes from
    /// node to node. Each of those is earlier than all before it, so the ray ends.
    pub fn ray_to(&self, receiver: Position) -> Array2<f64> {
        let mut ray = Vec::new();
        let mut next = self.nearest_reached(receiver).map(|node| (receiver, node));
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

    fn reached_corners(&self, position: Position) -> impl Iterator<Item = (Node, f64)> {
        Lattice::corners(position).filter(|&(node, _)| self.time(node).is_finite())
    }

    fn nearest_reached(&self, position: Position) -> Option<Node> {
        self.reached_corners(position).max_by(|a, b| a.1.total_cmp(&b.1)).map(|(node, _)| node)
    }

    /// The source nearest to `position`, of those whose seed is a corner of its cell.
    fn source_near(&self, position: Position) -> Option<Position> {
        let seeded = Lattice::corners(position).filter_map(|(node, _)| {
            let found =
                self.sources.binary_search_by_key(&index_of(node, self.lattice.shape), |source| source.seed);
            found.ok().map(|index| self.sources[index].position)
        });
        self.nearest_of(seeded, position)
    }

    fn nearest_of(&self, sources: impl Iterator<Item = Position>, position: Position) -> Option<Position> {
        let distance = |source: Position| self.lattice.distance(source, position);
        sources.min_by(|&a, &b| distance(a).total_cmp(&distance(b)))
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
