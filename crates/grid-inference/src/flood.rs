//! A flood fill: grows a lattice outward from a peak, wherever there is mass.

use ndarray::{Array1, Array2, ArrayView1};
use rustc_hash::FxHashMap;

use crate::lattice::{ABSENT, Lattice};
use crate::{LogDensity, Peak, Score, log_sum_exp};

/// A lattice in more coordinates has too many nodes.
pub(crate) const MAX_DIMENSION: usize = 4;
/// A model with a smaller share than this may take longer steps.
const FULL_CARE_SHARE: f64 = 0.2;
/// They lengthen as this power of the shortfall: slowly, since the error grows fast with the step.
const STRETCH_POWER: f64 = 0.25;
/// Even a model that hardly counts has steps no more than this many times as long.
const MOST_STRETCH: f64 = 2.0;
/// A node's place, in fractions of the first step, so that a finer or coarser lattice reuses evaluations.
type Key = [i32; MAX_DIMENSION];
/// The first step in a key's units, which lets it be halved five times.
const FIRST_STRIDE: i32 = 32;
/// The first step for each dimension, in standard deviations. At 1.25 a Gaussian's mass is right to 1e-5.
const SPACING: [f64; MAX_DIMENSION] = [0.5, 0.8, 1.25, 1.25];
/// The first step where there are so many data that the curve hardly changes across the posterior.
const SPACING_WITH_PILOT: f64 = 1.5;
/// The longest step along a multimodal coordinate. The curve changes with a scale even where the density does not.
const RUGGED_STEP: f64 = 0.5;
/// The longest step along any other.
const SMOOTH_STEP: f64 = 0.6;
/// The first nodes reach this many standard deviations from the peak.
const SEEDED: f64 = 3.3;
/// No direction is taken to be wider than this, since a flat top says nothing of the slopes beside it.
const WIDEST: f64 = 0.8;

pub(crate) struct Flood {
    origin: Array1<f64>,
    /// The offset for one unit of each part of a key. Lower triangular.
    unit: Array2<f64>,
    pub stride: Key,
    known: FxHashMap<Key, Score>,
    keys: Vec<Key>,
    index: FxHashMap<Key, u32>,
}

/// What bounds one attempt to grow.
pub(crate) struct Limits<'a> {
    /// Regions that other lattices already cover.
    pub taken: &'a [Flood],
    /// The log mass that this lattice's is negligible against.
    pub log_elsewhere: f64,
    /// Growth stops at nodes with less than this fraction of the mass.
    pub negligible: f64,
    pub max_nodes: usize,
    /// Growth stops once no more than this is left of the density's budget.
    pub reserve: usize,
}

impl Flood {
    /// A lattice along the peak's curvature, seeded with the nodes that a Gaussian would need.
    pub fn new(peak: &Peak, density: &dyn LogDensity, share: f64) -> Self {
        let guides = density.guides();
        let has_pilot = density.pilot().is_some();
        let dimension = peak.at.len();
        let root = peak.root(WIDEST);
        // Each axis's step, in standard deviations.
        let spacing = |axis: usize| {
            let longest = if guides[axis].is_multimodal { RUGGED_STEP } else { SMOOTH_STEP };
            let longest = longest * (FULL_CARE_SHARE / share).powf(STRETCH_POWER).clamp(1.0, MOST_STRETCH);
            if has_pilot {
                SPACING_WITH_PILOT
            } else {
                SPACING[dimension - 1].min(longest / root[(axis, axis)])
            }
        };
        let mut keys = vec![Key::default()];
        for axis in 0..dimension {
            let reach = (SEEDED / spacing(axis)) as i32;
            let spread = |key: Key| (-reach..=reach).map(move |step| moved(key, axis, step * FIRST_STRIDE));
            keys = keys.into_iter().flat_map(spread).collect();
        }
        let part = |key: &Key, axis: usize| (f64::from(key[axis] / FIRST_STRIDE) * spacing(axis)).powi(2);
        keys.retain(|key| (0..dimension).map(|axis| part(key, axis)).sum::<f64>() <= SEEDED * SEEDED);
        let unit = &root * &Array1::from_shape_fn(dimension, |axis| spacing(axis) / f64::from(FIRST_STRIDE));
        Self {
            origin: peak.at.clone(),
            unit,
            stride: [FIRST_STRIDE; MAX_DIMENSION],
            known: FxHashMap::default(),
            keys,
            index: FxHashMap::default(),
        }
    }

    fn dimension(&self) -> usize {
        self.origin.len()
    }

    fn coordinate(&self, key: &Key, axis: usize) -> f64 {
        (0..=axis).fold(self.origin[axis], |x, k| x + self.unit[(axis, k)] * f64::from(key[k]))
    }

    fn points(&self, keys: &[Key]) -> Array2<f64> {
        Array2::from_shape_fn((keys.len(), self.dimension()), |(node, axis)| {
            self.coordinate(&keys[node], axis)
        })
    }

    /// The step along each axis, as columns.
    pub fn steps(&self) -> Array2<f64> {
        Array2::from_shape_fn(self.unit.dim(), |(i, axis)| {
            self.unit[(i, axis)] * f64::from(self.stride[axis])
        })
    }

    /// The node whose cell holds `point`.
    fn nearest(&self, point: ArrayView1<f64>) -> Key {
        let mut exact = [0.0; MAX_DIMENSION];
        let mut key = Key::default();
        for axis in 0..self.dimension() {
            let rest =
                (0..axis).fold(point[axis] - self.origin[axis], |x, k| x - self.unit[(axis, k)] * exact[k]);
            exact[axis] = rest / self.unit[(axis, axis)];
            let stride = f64::from(self.stride[axis]);
            key[axis] = ((exact[axis] / stride).round() * stride) as i32;
        }
        key
    }

    pub fn covers(&self, point: ArrayView1<f64>) -> bool {
        self.index.contains_key(&self.nearest(point))
    }

    /// Makes the next growth also start from `point`.
    pub fn seed(&mut self, point: ArrayView1<f64>) {
        self.keys.push(self.nearest(point));
    }

    /// Grows from the present nodes at the present stride. Returns whether it stayed within the limit.
    pub fn grow(&mut self, density: &dyn LogDensity, limits: &Limits) -> bool {
        let mut frontier = std::mem::take(&mut self.keys);
        frontier.retain(|key| key.iter().zip(&self.stride).all(|(k, stride)| k % stride == 0));
        self.index.clear();
        let log_volume: f64 = self.steps().diag().iter().map(|step| step.ln()).sum();
        let mut log_total = limits.log_elsewhere - log_volume;
        while !frontier.is_empty() && self.keys.len() < limits.max_nodes {
            if !self.keys.is_empty() && density.budget() <= limits.reserve {
                break;
            }
            let first_new = self.keys.len();
            for key in frontier.drain(..) {
                if !self.index.contains_key(&key) && !self.is_taken(key, limits.taken) {
                    self.index.insert(key, self.keys.len() as u32);
                    self.keys.push(key);
                }
            }
            let unknown: Vec<Key> =
                self.keys[first_new..].iter().copied().filter(|key| !self.known.contains_key(key)).collect();
            let scores = density.evaluate(self.points(&unknown).view());
            self.known.extend(unknown.into_iter().zip(scores));
            let heights: Vec<f64> =
                self.keys[first_new..].iter().map(|key| self.known[key].log_density).collect();
            log_total = log_sum_exp(heights.iter().copied().chain([log_total]));
            let floor = log_total + limits.negligible.ln();
            for (key, _) in self.keys[first_new..].iter().zip(heights).filter(|(_, height)| *height > floor) {
                frontier.extend((0..self.dimension()).flat_map(|axis| self.beside(*key, axis)));
            }
        }
        frontier.is_empty()
    }

    fn is_taken(&self, key: Key, taken: &[Flood]) -> bool {
        !taken.is_empty() && {
            let point = self.points(&[key]);
            taken.iter().any(|other| other.covers(point.row(0)))
        }
    }

    fn beside(&self, key: Key, axis: usize) -> [Key; 2] {
        [moved(key, axis, -self.stride[axis]), moved(key, axis, self.stride[axis])]
    }

    pub fn lattice(&self) -> Lattice {
        let node = |key: Key| self.index.get(&key).copied().unwrap_or(ABSENT);
        let around = |&key: &Key| (0..self.dimension()).map(move |axis| self.beside(key, axis).map(node));
        Lattice {
            steps: self.steps(),
            points: self.points(&self.keys),
            scores: self.keys.iter().map(|key| self.known[key]).collect(),
            neighbours: self.keys.iter().flat_map(around).collect(),
            bounded: false,
        }
    }
}

fn moved(mut key: Key, axis: usize, by: i32) -> Key {
    key[axis] += by;
    key
}
