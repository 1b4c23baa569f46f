//! A Gaussian process by the formulas of a textbook. It shares no code with any solver.

use std::f64::consts::TAU;

use kernels::{Entries, Points};
use linalg_core::{Eigen, Matrix};
use ndarray::{Array1, Array2, s};

use crate::dataset::Dataset;
use crate::field::{Field, FieldAxis};
use crate::model::Model;

/// The answers at one setting.
pub(super) struct Textbook {
    pub log_likelihood: f64,
    /// The function's mean at the targets.
    pub mean: Array1<f64>,
    /// Its covariance there.
    pub covariance: Array2<f64>,
    /// y less the function's mean.
    pub fitted: Array1<f64>,
    /// y less its prediction from the other rows.
    pub left_out: Array1<f64>,
    /// That prediction's variance.
    pub left_out_variance: Array1<f64>,
}

/// The prior covariance of the function, with its linear mean and through any field's hat functions.
fn prior(model: &Model, setting: &[f64], points: &Points) -> Array2<f64> {
    let nodes = model.field.as_ref().map_or_else(|| points.clone(), Field::nodes);
    let theta = &setting[model.layout.kernel.clone()];
    let mut covariance = Matrix::default();
    model.kernel.covariance(theta, Entries::Between(&nodes, &nodes), &mut covariance, &mut Matrix::default());
    let mut covariance = covariance.to_array();
    if let Some(field) = &model.field {
        let hats = Array2::from_shape_fn((points.count(), nodes.count()), |(i, node)| {
            let hat = |(input, axis): (usize, &FieldAxis)| {
                (1.0 - (points.along(input)[i] - nodes.along(input)[node]).abs() / axis.step()).max(0.0)
            };
            field.0.iter().enumerate().map(hat).product::<f64>()
        });
        covariance = hats.dot(&covariance).dot(&hats.t());
    }
    for slope in &model.slopes {
        let term = |i: usize| slope.sigma * (points.along(slope.input)[i] - slope.pivot);
        covariance.indexed_iter_mut().for_each(|((i, j), entry)| *entry += term(i) * term(j));
    }
    covariance + model.level.sigma.powi(2)
}

impl Textbook {
    /// `None` if the covariance has no eigendecomposition.
    pub fn new(model: &Model, data: &Dataset, setting: &[f64], targets: &Points) -> Option<Self> {
        let n = data.count();
        let all = Points::from_fn(n + targets.count(), data.x.inputs(), |i, input| {
            if i < n { data.x.along(input)[i] } else { targets.along(input)[i - n] }
        });
        let prior = prior(model, setting, &all);
        let mean_function = model.mean_values(setting, &all).unwrap_or_else(|| vec![0.0; all.count()]);
        let prior_mean = Array1::from(mean_function) + model.level.mu;
        let noise = Array1::from_shape_fn(n, |row| {
            model.noise_sd(setting, &data.x, row).powi(2)
                + data.err.as_ref().map_or(0.0, |err| err[row].powi(2))
        });
        let eigen = Eigen::of((&prior.slice(s![..n, ..n]) + &Array2::from_diag(&noise)).view())?;
        let inverse = eigen.map(f64::recip);
        let residual = Array1::from(data.y.clone()) - prior_mean.slice(s![..n]);
        let solved = inverse.dot(&residual);
        let cross = prior.slice(s![n.., ..n]);
        Some(Self {
            log_likelihood: -0.5 * (residual.dot(&solved) + (eigen.values * TAU).ln().sum()),
            mean: &prior_mean.slice(s![n..]) + &cross.dot(&solved),
            covariance: &prior.slice(s![n.., n..]) - &cross.dot(&inverse).dot(&cross.t()),
            fitted: &noise * &solved,
            left_out: &solved / &inverse.diag(),
            left_out_variance: inverse.diag().recip(),
        })
    }
}
