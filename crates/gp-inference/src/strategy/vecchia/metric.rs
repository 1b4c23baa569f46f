//! The distance in which neighbours are sought, read from any kernel.

use std::sync::Arc;

use gp_posterior::{Conditioning, Dataset, Geometry, Plan};
use kernels::{Entries, Kernel, Points};
use linalg_core::Matrix;

/// Two sets of lengths give much the same neighbours if no ratio between them is above this.
const ALIKE: f64 = 1.4;
/// An input that spans less than this share of the widest hardly affects who is a neighbour.
const THIN: f64 = 0.02;
/// A change of the function is noticeable once its variance is this share of the function's own.
const NOTICEABLE: f64 = 0.05;
/// The shortest length that is tried, in spans of the data.
const SHORTEST: f64 = 1e-6;
/// The longest over the shortest. An input that does not matter has a length of thousands of spans.
const RANGE: f64 = 1e10;
/// Lengths that are tried across that range, an eighth apart.
const STEPS: usize = 200;

/// A plan in which nearby observations share their neighbours.
pub(super) fn shared_plan(geometry: &Arc<Geometry>, neighbours: usize, knots: usize) -> Arc<Plan> {
    let conditioning = Conditioning { neighbours, group: geometry.group_for(neighbours), knots };
    Arc::new(Plan::new(geometry.clone(), conditioning))
}

/// Along each of the first `inputs`, the shortest distance over which the function changes noticeably.
pub(super) fn lengths(kernel: &Kernel, theta: &[f64], data: &Dataset, inputs: usize) -> Vec<f64> {
    let along = |input: usize| {
        let span = Some(data.spans[input]).filter(|&span| span > 0.0).unwrap_or(1.0);
        let distance = |step: usize| span * SHORTEST * RANGE.powf(step as f64 / STEPS as f64);
        let points = |moved: f64| {
            Points::from_fn(STEPS, kernel.spans.len(), |step, k| {
                0.5 * kernel.spans[k] + f64::from(k == input) * moved * distance(step)
            })
        };
        let here = points(0.0);
        let there = points(1.0);
        let [own, other, shared] = [(&here, &here), (&there, &there), (&here, &there)].map(|(a, b)| {
            let mut covariance = Matrix::default();
            kernel.covariance(theta, Entries::Paired(a, b), &mut covariance, &mut Matrix::default());
            covariance.column(0).to_vec()
        });
        let noticeable = NOTICEABLE * own[0].min(data.spread.powi(2));
        distance((0..STEPS).find(|&k| own[k] + other[k] - 2.0 * shared[k] > noticeable).unwrap_or(STEPS))
    };
    (0..inputs).map(along).collect()
}

/// A data set with the orders that have been found for it, which rival kernels share where they can.
pub(super) struct Ordered {
    pub data: Arc<Dataset>,
    known: Vec<Arc<Geometry>>,
}

impl Ordered {
    pub fn new(data: Arc<Dataset>) -> Self {
        Self { data, known: Vec::new() }
    }

    pub fn geometry(&mut self, lengths: &[f64]) -> Arc<Geometry> {
        let shape = |lengths: &[f64]| {
            let widths = || lengths.iter().zip(&self.data.spans).map(|(length, span)| span / length);
            let widest = widths().fold(f64::MIN_POSITIVE, f64::max);
            widths().map(|width| (width / widest).max(THIN)).collect::<Vec<f64>>()
        };
        let is_alike = |known: &&Arc<Geometry>| {
            shape(known.lengths()).iter().zip(shape(lengths)).all(|(a, b)| (a / b).max(b / a) < ALIKE)
        };
        self.known.iter().find(is_alike).cloned().unwrap_or_else(|| {
            self.known.push(Arc::new(Geometry::new(&self.data.x, lengths)));
            self.known[self.known.len() - 1].clone()
        })
    }
}
