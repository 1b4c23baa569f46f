//! The Gaussian over the hyperparameters that MGVI finds, and the function at each row.

use std::sync::Arc;

use field_inference::Inferred;
use gp_posterior::{Cavities, Prediction};
use grid_inference::{Convergence, Weighted};
use likelihoods::{Distribution, Observed};
use ndarray::{Array1, Array2};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;

use crate::conditioned::{SampledField, Thinned};
use crate::strategy::member::{Detail, Estimate, Member, Report};

/// The mirrored pairs of hyperparameters that are listed as the posterior's settings.
const NODE_PAIRS: usize = 200;
/// Those behind its quantiles, which they give to a fiftieth of a standard deviation.
const SAMPLE_PAIRS: usize = 10_000;
/// Where rows supply more than this share of their own precision, the samples are too few to take it back out.
const MOST_LEVERAGE: f64 = 0.4;
/// The least share that is left to the other rows, against the samples' own scatter.
const LEAST_LEFT: f64 = 0.2;

const TIED_EDGES: &str = "A scale is too long for MGVI's padding to keep opposite edges apart, so the scales and the \
                          amplitude may be far off. So smooth a function is better fitted without a `[field]`.";

pub(super) struct Variational {
    /// The first is the mean.
    nodes: Weighted,
    samples: Weighted,
    diagnostics: Vec<(&'static str, f64)>,
    warnings: Vec<String>,
    convergence: Convergence,
    /// `None` until it is known to have weight, since it is large.
    pub field: Option<Arc<SampledField>>,
}

impl Variational {
    pub fn new(found: &Inferred, seed: u64) -> Self {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
        let mut draw = |pairs: usize| {
            let normals = Array2::from_shape_simple_fn((pairs, found.root.ncols()), || {
                rng.sample::<f64, _>(StandardNormal)
            });
            let offsets = normals.dot(&found.root.t());
            let signs =
                Array1::from_shape_fn(1 + 2 * pairs, |row| if row == 0 { 0.0 } else { [1.0, -1.0][row % 2] });
            let points = Array2::from_shape_fn((signs.len(), found.point.len()), |(row, axis)| {
                found.point[axis] + signs[row] * offsets[(row.saturating_sub(1) / 2, axis)]
            });
            Weighted::new(points, vec![1.0; signs.len()])
        };
        let unsettled = (!found.has_converged()).then(|| {
            format!(
                "MGVI did not settle: its last step was {:.2} standard deviations long. Narrower priors or a fixed noise help.",
                found.last_step
            )
        });
        let mut diagnostics = vec![
            ("iterations", found.iterations as f64),
            ("last_step", found.last_step),
            ("sample_pairs", found.field.pairs() as f64),
        ];
        diagnostics.extend(found.log_evidence.map(|evidence| ("log_evidence_se", evidence.standard_error)));
        Self {
            nodes: draw(if found.point.is_empty() { 0 } else { NODE_PAIRS }),
            samples: draw(SAMPLE_PAIRS),
            diagnostics,
            convergence: if found.has_converged() { Convergence::Converged } else { Convergence::Doubtful },
            warnings: unsettled.into_iter().chain(found.ties_edges.then(|| TIED_EDGES.into())).collect(),
            field: None,
        }
    }
}

impl Estimate for Variational {
    fn report(&self) -> Report<'_> {
        Report {
            method: "mgvi",
            diagnostics: &self.diagnostics,
            warnings: &self.warnings,
            convergence: self.convergence,
        }
    }

    fn nodes(&self) -> &Weighted {
        &self.nodes
    }

    fn samples(&self) -> &Weighted {
        &self.samples
    }

    fn mode_of(&self) -> &[usize] {
        &[]
    }

    fn thinned(&self, member: &Member, _: Detail) -> Option<Thinned> {
        Some(Thinned {
            candidate: member.candidate().clone(),
            conditioned: self.field.clone()?,
            settings: member.coordinates.settings_at(&self.nodes.points, &[0]),
            weights: vec![member.probability],
            pool: member.coordinates.settings_at(&self.samples.points, &self.pool(member)),
        })
    }
}

/// Takes each row's own information back out of the function there.
pub(super) fn cavities(distribution: &Distribution, observed: &Observed, rows: &Prediction) -> Cavities {
    let leverage =
        |row: usize| rows.variance[row] * distribution.information(observed.sizes[row], rows.mean[row]);
    let is_known = (0..rows.mean.len()).map(leverage).sum::<f64>() < MOST_LEVERAGE * rows.mean.len() as f64;
    let left_out = |row: usize| {
        let variance =
            if is_known { rows.variance[row] / (1.0 - leverage(row)).max(LEAST_LEFT) } else { f64::NAN };
        let [_, slope, _] = distribution.terms(observed.y[row], observed.sizes[row], rows.mean[row]);
        (rows.mean[row] - variance * slope, variance)
    };
    let (mean, variance) = (0..rows.mean.len()).map(left_out).unzip();
    Cavities { fitted: rows.mean.clone(), left_out: Prediction { mean, variance } }
}
