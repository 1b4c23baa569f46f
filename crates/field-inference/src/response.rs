//! What an instrument makes of a field.

use gp_posterior::Field;
use kernels::Points;
use ndarray::{ArrayViewMut3, Axis, Slice};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

/// Coordinates in a file are rounded, so a point within this share of a cell counts as on its node.
const ON_NODE: f64 = 2e-3;
/// A blur is cut at this many standard deviations, where its weight is under a thousandth.
const BLUR_REACH: f64 = 4.0;

/// A linear map from a field's nodes, with the last input changing fastest, to the function behind each observation.
pub trait Response: Sync {
    /// The value behind each observation.
    fn apply(&self, nodes: &[f64]) -> Vec<f64>;

    /// The transpose of [`Response::apply`], which [`adjoint_error`] tests.
    fn adjoint(&self, values: &[f64]) -> Vec<f64>;

    /// Roughly the share of a wave's amplitude that it passes, given the wave's cycles per node along each input.
    /// It only speeds the solver up.
    fn gain(&self, _frequencies: &[f64]) -> f64 {
        1.0
    }
}

/// How far ⟨Rx, y⟩ is from ⟨x, Rᵀy⟩ for random vectors, relative to their size. A right adjoint gives about 1e-16.
pub fn adjoint_error(response: &dyn Response, nodes: usize) -> f64 {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(0);
    let mut random = |count: usize| (0..count).map(|_| rng.random_range(-1.0..1.0)).collect::<Vec<f64>>();
    let field = random(nodes);
    let seen = response.apply(&field);
    let values = random(seen.len());
    let back = response.adjoint(&values);
    let dot = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
    let size = (dot(&seen, &seen) + dot(&back, &back)).sqrt().max(f64::MIN_POSITIVE);
    if back.len() == nodes { (dot(&seen, &values) - dot(&field, &back)).abs() / size } else { f64::INFINITY }
}

/// The field at some points. A pixel without a point is missing.
pub struct Interpolation {
    nodes: usize,
    /// How many entries each point has: one if all lie on nodes.
    width: usize,
    entries: Vec<(u32, f64)>,
}

impl Interpolation {
    /// The points are measured as the field's axes are. With `is_slope`, it gives the slope along the first input.
    pub fn new(field: &Field, points: &Points, is_slope: bool) -> Self {
        let corners = 1 << field.0.len();
        let rows = field.weights(points, is_slope);
        let on_node = |row: usize| {
            rows.row(row)
                .iter()
                .find(|(_, weight)| !is_slope && *weight > 1.0 - ON_NODE)
                .map(|&(node, _)| (node as u32, 1.0))
        };
        match (0..points.count()).map(on_node).collect() {
            Some(entries) => Self { nodes: field.count(), width: 1, entries },
            None => {
                let entries = (0..points.count())
                    .flat_map(|row| rows.row(row))
                    .map(|&(node, weight)| (node as u32, weight));
                Self { nodes: field.count(), width: corners, entries: entries.collect() }
            }
        }
    }

    /// Each point's nodes with their weights.
    pub(crate) fn rows(&self) -> std::slice::Chunks<'_, (u32, f64)> {
        self.entries.chunks(self.width)
    }
}

impl Response for Interpolation {
    fn apply(&self, nodes: &[f64]) -> Vec<f64> {
        match self.width {
            1 => self.entries.iter().map(|&(node, weight)| weight * nodes[node as usize]).collect(),
            _ => self
                .rows()
                .map(|row| row.iter().map(|&(node, weight)| weight * nodes[node as usize]).sum())
                .collect(),
        }
    }

    fn adjoint(&self, values: &[f64]) -> Vec<f64> {
        let mut nodes = vec![0.0; self.nodes];
        let mut add = |&(node, weight): &(u32, f64), value: &f64| nodes[node as usize] += weight * value;
        match self.width {
            1 => self.entries.iter().zip(values).for_each(|(entry, value)| add(entry, value)),
            _ => self
                .rows()
                .zip(values)
                .for_each(|(row, value)| row.iter().for_each(|entry| add(entry, value))),
        }
        nodes
    }
}

/// A Gaussian blur before another response. Near an edge it averages the nodes that there are.
pub struct Blurred<R> {
    inner: R,
    shape: [usize; 3],
    /// The standard deviation along each input, in nodes.
    widths: Vec<f64>,
    /// One over the blur of a field of ones.
    scales: Vec<f64>,
}

impl<R> Blurred<R> {
    /// Takes a standard deviation for each input, in its units.
    pub fn new(field: &Field, widths: &[f64], inner: R) -> Self {
        let widths = field.0.iter().zip(widths).map(|(axis, width)| width / axis.step()).collect();
        let mut blurred = Self { inner, shape: crate::torus::shape(field), widths, scales: Vec::new() };
        blurred.scales = blurred.convolve(vec![1.0; field.count()]).into_iter().map(f64::recip).collect();
        blurred
    }

    fn convolve(&self, mut nodes: Vec<f64>) -> Vec<f64> {
        for (axis, &width) in (3 - self.widths.len()..3).zip(&self.widths).filter(|(_, width)| **width > 0.0)
        {
            let mut sums = nodes.clone();
            let [from, mut to] = [&mut nodes, &mut sums]
                .map(|values| ArrayViewMut3::from_shape(self.shape, values).expect("a value for each node"));
            for offset in 1..=((BLUR_REACH * width).ceil() as isize).min(self.shape[axis] as isize - 1) {
                let weight = (-0.5 * (offset as f64 / width).powi(2)).exp();
                let sides = [Slice::from(offset..), Slice::from(..-offset)];
                for side in 0..2 {
                    to.slice_axis_mut(Axis(axis), sides[side])
                        .scaled_add(weight, &from.slice_axis(Axis(axis), sides[1 - side]));
                }
            }
            nodes = sums;
        }
        nodes
    }

    fn scaled(&self, mut nodes: Vec<f64>) -> Vec<f64> {
        nodes.iter_mut().zip(&self.scales).for_each(|(node, scale)| *node *= scale);
        nodes
    }
}

impl<R: Response> Response for Blurred<R> {
    fn apply(&self, nodes: &[f64]) -> Vec<f64> {
        self.inner.apply(&self.scaled(self.convolve(nodes.to_vec())))
    }

    fn adjoint(&self, values: &[f64]) -> Vec<f64> {
        self.convolve(self.scaled(self.inner.adjoint(values)))
    }

    fn gain(&self, frequencies: &[f64]) -> f64 {
        let square: f64 = frequencies
            .iter()
            .zip(&self.widths)
            .map(|(cycles, width)| (std::f64::consts::TAU * cycles * width).powi(2))
            .sum();
        (-0.5 * square).exp() * self.inner.gain(frequencies)
    }
}
