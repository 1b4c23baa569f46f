//! A mixture of multivariate Student-t distributions, to draw from and to fit to weighted points.

use std::f64::consts::PI;
use std::sync::Arc;

use grid_inference::{Peak, Weighted, log_sum_exp};
use linalg_core::{Eigen, lower_root};
use ndarray::{Array1, Array2, ArrayView2, Axis, s};
use rand::{Rng, RngExt};
use rand_distr::{ChiSquared, StandardNormal};
use statrs::function::gamma::ln_gamma;

use crate::histogram::Histogram;

/// The degrees of freedom of a fitted component: tails heavier than a posterior's usually are, at little waste.
const FREEDOM: f64 = 10.0;
/// No direction of a peak is taken to be wider than this, since a flat top says nothing of the slopes beside it.
const WIDEST: f64 = 1.5;
/// The least weight of a component with a histogram. It covers peaks that no draw has met yet.
const LEAST_HISTOGRAM: f64 = 0.08;
/// The halves of a split lie this many standard deviations from its centre, and take half of the variance.
const SPLIT_OFFSET: f64 = 0.7;
/// Peaks are weighted by this power of their mass, so that minor ones are still explored.
const PEAK_TEMPERING: f64 = 0.5;
/// The weight of a defensive copy beside its original: small, since most of its draws are wasted.
const DEFENSIVE_WEIGHT: f64 = 0.15;
/// A defensive copy is this many times as wide, to cover mass that the fit missed.
const DEFENSIVE_WIDTH: f64 = 1.5;
/// The fewest whole degrees of freedom that leave a finite variance.
const DEFENSIVE_FREEDOM: f64 = 3.0;
/// Shared among the components as a floor on their weights, so that none dies out.
const LEAST_WEIGHTS: f64 = 0.02;
/// A component with less of the sample has nothing to learn from.
const LEAST_MASS: f64 = 1e-6;
/// In a refit the old shape counts as this many draws for each coordinate, which keeps its scale matrix
/// regular.
const INERTIA_PER_AXIS: f64 = 2.0;

#[derive(Clone, Debug)]
pub(crate) struct Component {
    pub weight: f64,
    pub centre: Array1<f64>,
    /// The lower triangular root of its scale matrix.
    pub root: Array2<f64>,
    freedom: f64,
    /// The distribution of the first coordinate, if the centre and the root cover only the others.
    first: Option<Arc<Histogram>>,
}

impl Component {
    pub fn at_peak(peak: &Peak, weight: f64) -> Self {
        Self { weight, centre: peak.at.clone(), root: peak.root(WIDEST), freedom: FREEDOM, first: None }
    }

    /// One that draws its first coordinate from a histogram, and the others as they are spread at a peak.
    pub fn with_histogram(first: Histogram, peak: &Peak, weight: f64) -> Self {
        let root = peak.root(WIDEST).slice(s![1.., 1..]).to_owned();
        Self {
            weight,
            centre: peak.at.slice(s![1..]).to_owned(),
            root,
            freedom: FREEDOM,
            first: Some(Arc::new(first)),
        }
    }

    /// How many coordinates come before those of its centre.
    fn offset(&self) -> usize {
        usize::from(self.first.is_some())
    }

    pub fn matching(points: &Weighted) -> Option<Self> {
        let (centre, covariance) = points.moments();
        Some(Self {
            weight: 1.0,
            centre,
            root: lower_root(covariance.view())?,
            freedom: FREEDOM,
            first: None,
        })
    }

    /// Carries whitened points into place. Any coordinates beyond its own stay as they are.
    pub fn place(&self, points: &mut Array2<f64>) {
        let mut own = points.slice_mut(s![.., ..self.centre.len()]);
        let placed = own.dot(&self.root.t()) + &self.centre;
        own.assign(&placed);
    }

    /// Each point's squared distance from the centre, in standard deviations.
    pub fn squared_distances(&self, points: ArrayView2<f64>) -> Array1<f64> {
        let mut whitened: Vec<Array1<f64>> = Vec::new();
        let mut sum = Array1::zeros(points.nrows());
        for (axis, row) in self.root.rows().into_iter().enumerate() {
            let mut column = &points.column(self.offset() + axis) - self.centre[axis];
            whitened.iter().zip(row).for_each(|(earlier, &entry)| column.scaled_add(-entry, earlier));
            column /= row[axis];
            sum.zip_mut_with(&column, |sum, z| *sum += z * z);
            whitened.push(column);
        }
        sum
    }

    /// The log of its weight times its density.
    fn log_densities(&self, points: ArrayView2<f64>) -> Array1<f64> {
        let nu = self.freedom;
        let size = self.centre.len() as f64;
        let log_volume: f64 = self.root.diag().iter().map(|width| width.ln()).sum();
        let constant = self.weight.ln() + ln_gamma(0.5 * (nu + size))
            - ln_gamma(0.5 * nu)
            - 0.5 * size * (nu * PI).ln()
            - log_volume;
        let mut densities = self
            .squared_distances(points)
            .mapv_into(|square| constant - 0.5 * (nu + size) * (1.0 + square / nu).ln());
        if let Some(first) = &self.first {
            densities.zip_mut_with(&points.column(0), |density, &x| *density += first.log_density(x));
        }
        densities
    }

    /// Two halves along its longest axis.
    fn split(&self) -> Option<[Self; 2]> {
        let covariance = self.root.dot(&self.root.t());
        let eigen = Eigen::of(covariance.view())?;
        let last = self.centre.len().checked_sub(1)?;
        let offset = &eigen.vectors.column(last) * (SPLIT_OFFSET * eigen.values[last].sqrt());
        let column = offset.view().insert_axis(Axis(1));
        let root = lower_root((covariance - column.dot(&column.t())).view())?;
        let half = |sign: f64| Self {
            weight: 0.5 * self.weight,
            centre: &self.centre + &offset * sign,
            root: root.clone(),
            ..self.clone()
        };
        Some([half(-1.0), half(1.0)])
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Mixture(pub Vec<Component>);

impl Mixture {
    /// A component on each peak. Minor ones get more than their share, which Laplace's estimate may understate.
    pub fn on_peaks(peaks: &[&Peak]) -> Self {
        let top = peaks[0].log_mass();
        Self(
            peaks
                .iter()
                .map(|peak| Component::at_peak(peak, (PEAK_TEMPERING * (peak.log_mass() - top)).exp()))
                .collect(),
        )
        .normalised()
    }

    fn normalised(mut self) -> Self {
        let total: f64 = self.0.iter().map(|component| component.weight).sum();
        self.0.iter_mut().for_each(|component| component.weight /= total);
        self
    }

    /// Adds a wider, heavier-tailed copy of each component, which bounds the importance weights.
    pub fn defensive(&self) -> Self {
        let wide = |own: &Component| Component {
            weight: DEFENSIVE_WEIGHT * own.weight,
            root: &own.root * DEFENSIVE_WIDTH,
            freedom: DEFENSIVE_FREEDOM,
            ..own.clone()
        };
        self.joined(self.0.iter().map(wide))
    }

    /// With further components, whose weights count beside its own total of 1.
    pub fn joined(&self, others: impl IntoIterator<Item = Component>) -> Self {
        Self(self.0.iter().cloned().chain(others).collect()).normalised()
    }

    /// Components get their exact shares of the draws, which takes some of the noise out.
    pub fn draw(&self, count: usize, rng: &mut impl Rng) -> Array2<f64> {
        let size = self.0[0].offset() + self.0[0].centre.len();
        let mut points = Vec::with_capacity(count * size);
        let mut due = rng.random::<f64>();
        let mut normal = vec![0.0; size];
        for component in &self.0 {
            let chi = ChiSquared::new(component.freedom).expect("positive degrees of freedom");
            due += component.weight * count as f64;
            while due >= 1.0 {
                due -= 1.0;
                let stretch = (component.freedom / rng.sample(chi)).sqrt();
                normal.fill_with(|| stretch * rng.sample::<f64, _>(StandardNormal));
                let along = |i: usize| {
                    (0..=i).fold(component.centre[i], |sum, j| sum + component.root[(i, j)] * normal[j])
                };
                points.extend(component.first.as_ref().map(|first| first.draw(rng)));
                points.extend((0..component.centre.len()).map(along));
            }
        }
        Array2::from_shape_vec((points.len() / size, size), points).expect("whole rows")
    }

    /// A row for each point and a column for each component.
    fn log_parts(&self, points: ArrayView2<f64>) -> Array2<f64> {
        let mut parts = Array2::zeros((points.nrows(), self.0.len()));
        parts
            .columns_mut()
            .into_iter()
            .zip(&self.0)
            .for_each(|(mut column, own)| column.assign(&own.log_densities(points)));
        parts
    }

    pub fn log_densities(&self, points: ArrayView2<f64>) -> Vec<f64> {
        self.log_parts(points).rows().into_iter().map(|parts| log_sum_exp(parts.iter().copied())).collect()
    }

    /// The component that each point most likely came from.
    pub fn owners(&self, points: ArrayView2<f64>) -> Vec<usize> {
        let owner = |parts: ndarray::ArrayView1<f64>| {
            (0..parts.len()).max_by(|&a, &b| parts[a].total_cmp(&parts[b])).unwrap_or(0)
        };
        self.log_parts(points).rows().into_iter().map(owner).collect()
    }

    /// Splits the heaviest component.
    pub fn grow(&mut self) {
        self.0.sort_by(|a, b| a.weight.total_cmp(&b.weight));
        if let Some(halves) = self.0.last().and_then(Component::split) {
            self.0.pop();
            self.0.extend(halves);
        }
    }

    /// One step of expectation-maximisation. A component that few points support moves only a little.
    pub fn refit(&mut self, sample: &Weighted) {
        let parts = self.log_parts(sample.points.view());
        let totals: Vec<f64> =
            parts.rows().into_iter().map(|parts| log_sum_exp(parts.iter().copied())).collect();
        let floor = LEAST_WEIGHTS / self.0.len() as f64;
        for (component, own) in self.0.iter_mut().zip(parts.columns()) {
            let weights: Vec<f64> =
                (0..totals.len()).map(|k| sample.weights[k] * (own[k] - totals[k]).exp()).collect();
            let mass: f64 = weights.iter().sum();
            component.weight = mass.max(if component.first.is_some() { LEAST_HISTOGRAM } else { floor });
            let support = mass * mass / weights.iter().map(|weight| weight * weight).sum::<f64>();
            if support.is_finite() && mass > LEAST_MASS && !component.centre.is_empty() {
                let trust = support / (support + INERTIA_PER_AXIS * component.centre.len() as f64);
                let (centre, covariance) =
                    Weighted::new(sample.points.slice(s![.., component.offset()..]).to_owned(), weights)
                        .moments();
                let blend = covariance * trust + component.root.dot(&component.root.t()) * (1.0 - trust);
                component.root = lower_root(blend.view()).unwrap_or_else(|| component.root.clone());
                component.centre = centre * trust + &component.centre * (1.0 - trust);
            }
        }
        *self = Self(std::mem::take(&mut self.0)).normalised();
    }
}
