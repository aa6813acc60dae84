//! The nodes of a stencil's grid, which has two axes or three.

use ndarray::Dimension;

use crate::error::{Error, Result, cell};
use crate::problems::input::validate_not_empty;

/// A position this close to a node is on it, which forgives the rounding of a distance over a spacing.
const SNAP: f64 = 1e-9;
/// So is one that is past the last node by this share of its index, as one that was saved in `f32` may be.
const OVERSHOOT: f64 = 1e-6;

#[derive(Clone, Copy)]
pub(super) struct Lattice {
    /// Those of the caller's array. A matrix is taken as one plane.
    pub axes: usize,
    pub shape: [usize; 3],
    /// A matrix has its longer one between planes too.
    pub spacings: [f64; 3],
}

impl Lattice {
    /// There is one of the `spacings` for each axis, or one for all.
    pub fn new(input: &'static str, shape: &impl Dimension, spacings: &[f64]) -> Result<Self> {
        let (axes, shape) = match *shape.slice() {
            [rows, columns] => (2, [1, rows, columns]),
            [0, ..] if shape.ndim() == 3 => {
                return Err(Error::invalid(format!("{input} is empty: it has no planes")));
            }
            [planes, rows, columns] => (3, [planes, rows, columns]),
            ref other => {
                return Err(Error::invalid(format!(
                    "{input} must have 2 axes or 3, and its shape is {other:?}"
                )));
            }
        };
        validate_not_empty(input, (shape[1], shape[2]))?;
        // These bounds keep a spacing's square, and its inverse, finite in `f64`.
        if let Some(spacing) = spacings.iter().find(|spacing| !(1e-150..=1e150).contains(*spacing)) {
            return Err(Error::invalid(format!(
                "a spacing must be positive, from 1e-150 to 1e150, and {spacing:?} is not"
            )));
        }
        let spacings = match (spacings, axes) {
            (&[all], _) => [all; 3],
            (&[down, across], 2) => [down.max(across), down, across],
            (&[deep, down, across], 3) => [deep, down, across],
            _ => {
                return Err(Error::invalid(format!(
                    "{input} has {axes} axes, so it takes one spacing or {axes}, and not {}",
                    spacings.len()
                )));
            }
        };
        Ok(Self { axes, shape, spacings })
    }

    /// The rows of all planes, and the columns.
    pub fn stacked(&self) -> (usize, usize) {
        (self.shape[0] * self.shape[1], self.shape[2])
    }

    /// Those of three numbers that the caller's axes have.
    pub fn own<'a, T>(&self, triple: &'a [T; 3]) -> &'a [T] {
        &triple[3 - self.axes..]
    }

    pub fn name(&self, [plane, row, column]: [usize; 3]) -> String {
        cell((self.axes == 3).then_some(plane), row, column)
    }

    /// A position in the grid, of `what` has these `indices`. They need not be whole.
    pub fn position(&self, what: &str, indices: &[f64]) -> Result<[f64; 3]> {
        let (axes, mut position) = (self.axes, [0.0; 3]);
        if indices.len() != axes {
            return Err(Error::invalid(format!(
                "the {what} {} has {} numbers, and the grid has {axes} axes",
                listed(indices),
                indices.len()
            )));
        }
        for (axis, &index) in (3 - axes..).zip(indices) {
            let last = (self.shape[axis] - 1) as f64;
            position[axis] = match index.round() + 0.0 {
                _ if (last..=last * (1.0 + OVERSHOOT)).contains(&index) => last,
                node if (index - node).abs() <= SNAP => node,
                _ => index,
            };
        }
        if (0..3).all(|axis| (0.0..=(self.shape[axis] - 1) as f64).contains(&position[axis])) {
            return Ok(position);
        }
        let [planes, rows, columns] = self.shape;
        let planes = if axes == 3 { format!("{planes} planes, ") } else { String::new() };
        Err(Error::invalid(format!(
            "the {what} {} is outside the grid, which has {planes}{rows} rows and {columns} columns, counted from 0",
            listed(indices)
        )))
    }

    /// The `corners` that are open, and that the edges of the cell join to the nearest of them, which comes first. So the
    /// two sides of a diagonal wall stay apart.
    pub fn open_corners(
        &self,
        position: [f64; 3],
        is_open: impl Fn([usize; 3]) -> bool,
    ) -> Vec<([usize; 3], f64)> {
        let mut corners = Vec::from_iter(Self::corners(position).filter(|&(node, _)| is_open(node)));
        let distance = |&(node, _): &([usize; 3], f64)| self.distance(position, at_node(node));
        corners.sort_by(|a, b| distance(a).total_cmp(&distance(b)));
        let is_edge = |a: [usize; 3], b: [usize; 3]| (0..3).filter(|&axis| a[axis] != b[axis]).count() == 1;
        let mut joined = Vec::from_iter(corners.drain(..corners.len().min(1)));
        while let Some(next) = corners.iter().position(|a| joined.iter().any(|b| is_edge(a.0, b.0))) {
            joined.push(corners.remove(next));
        }
        joined
    }

    pub fn distance(&self, from: [f64; 3], to: [f64; 3]) -> f64 {
        let square = |axis: usize| ((to[axis] - from[axis]) * self.spacings[axis]).powi(2);
        (square(0) + square(1) + square(2)).sqrt()
    }

    /// The nodes of the cell that holds a `position`, each with its weight in a multilinear interpolation. None has 0.
    pub fn corners(position: [f64; 3]) -> impl Iterator<Item = ([usize; 3], f64)> {
        let corners = (0..8).map(move |corner: usize| {
            let is_far = |axis: usize| corner >> (2 - axis) & 1 == 1;
            let share = |axis: usize| {
                if is_far(axis) { position[axis].fract() } else { 1.0 - position[axis].fract() }
            };
            (
                [0, 1, 2].map(|axis| position[axis] as usize + usize::from(is_far(axis))),
                share(0) * share(1) * share(2),
            )
        });
        corners.filter(|&(_, weight)| weight > 0.0)
    }
}

pub(super) fn at_node(node: [usize; 3]) -> [f64; 3] {
    node.map(|index| index as f64)
}

pub(super) fn listed(indices: &[f64]) -> String {
    Vec::from_iter(indices.iter().map(f64::to_string)).join(",")
}
