//! One datum from a normal distribution of unknown mean and variance: the volume effect in two dimensions.

use std::f64::consts::TAU;

use grid_inference::{Context, FixedGrid, GridAxis, Guide, Integrator, LogDensity, Score};
use ndarray::{Array2, ArrayView2};
use rand::SeedableRng;
use rand::distr::Distribution;
use rand::distr::weighted::WeightedIndex;
use rand::rngs::Xoshiro256PlusPlus;

use crate::Level;

/// The grid over the mean `mu` and the log variance `log_v`.
#[derive(Clone, Debug)]
pub struct MeanVariance {
    /// The one observed value.
    pub datum: f64,
    /// The values of `mu`, then those of `log_v`.
    pub axes: [Vec<f64>; 2],
    /// The prior density, with a row for each `mu` and a column for each `log_v`.
    pub prior: Array2<f64>,
    /// The likelihood, laid out the same way.
    pub likelihood: Array2<f64>,
    /// The posterior density, laid out the same way.
    pub posterior: Array2<f64>,
    /// The log probability of the datum.
    pub log_evidence: f64,
    /// Nodes drawn from the posterior.
    pub draws: Vec<[f64; 2]>,
    /// The node with the highest posterior density.
    pub joint_map: [f64; 2],
    /// The prior density of each `log_v`.
    pub marginal_prior: Vec<f64>,
    /// Its posterior density, with `mu` integrated out.
    pub marginal: Vec<f64>,
    /// The `log_v` at which that is highest.
    pub marginal_peak: f64,
}

struct OneDatum {
    datum: f64,
    /// Each coordinate's normal prior.
    priors: [Level; 2],
    guides: [Guide; 2],
}

fn log_normal(value: f64, Level { mu: mean, sigma: sd }: Level) -> f64 {
    -0.5 * (((value - mean) / sd).powi(2) + TAU.ln()) - sd.ln()
}

impl LogDensity for OneDatum {
    fn guides(&self) -> &[Guide] {
        &self.guides
    }

    /// Each score's note is the log prior.
    fn evaluate(&self, points: ArrayView2<f64>) -> Vec<Score> {
        let score = |point: ndarray::ArrayView1<f64>| {
            let log_prior = log_normal(point[0], self.priors[0]) + log_normal(point[1], self.priors[1]);
            let log_likelihood =
                log_normal(self.datum, Level { mu: point[0], sigma: (0.5 * point[1]).exp() });
            Score { note: log_prior, ..Score::from(log_prior + log_likelihood) }
        };
        points.rows().into_iter().map(score).collect()
    }
}

impl MeanVariance {
    /// Integrates over `mu` and `log_v`, each with its normal prior and its axis, and makes `count` draws.
    ///
    /// `None` if the posterior is zero everywhere on the grid.
    pub fn new(datum: f64, priors: [Level; 2], axes: [GridAxis; 2], count: usize, seed: u64) -> Option<Self> {
        let model = &OneDatum { datum, priors, guides: Default::default() };
        let grid = FixedGrid(axes.to_vec());
        let posterior = grid.integrate(model, Context { peaks: &[], share: 1.0, seed })?;
        let surface = |log_value: &dyn Fn(&Score) -> f64| {
            let values = posterior.scores.iter().map(|score| log_value(score).exp()).collect();
            Array2::from_shape_vec((axes[0].points, axes[1].points), values).ok()
        };
        let node = |row: usize| [0, 1].map(|k| posterior.nodes.points[(row, k)]);
        let nodes = WeightedIndex::new(&posterior.nodes.weights).ok()?;
        let values = axes.map(|axis| (0..axis.points).map(|k| axis.at(k)).collect::<Vec<_>>());
        let marginal = grid.marginal(&posterior, 1);
        Some(Self {
            datum: model.datum,
            prior: surface(&|score| score.note)?,
            likelihood: surface(&|score| score.log_density - score.note)?,
            posterior: surface(&|score| score.log_density - posterior.log_evidence)?,
            log_evidence: posterior.log_evidence,
            draws: nodes.sample_iter(Xoshiro256PlusPlus::seed_from_u64(seed)).take(count).map(node).collect(),
            joint_map: node(highest(posterior.scores.iter().map(|score| score.log_density))?),
            marginal_prior: values[1].iter().map(|&log_v| log_normal(log_v, model.priors[1]).exp()).collect(),
            marginal_peak: values[1][highest(marginal.iter().copied())?],
            marginal,
            axes: values,
        })
    }
}

fn highest(values: impl Iterator<Item = f64>) -> Option<usize> {
    values.enumerate().max_by(|a, b| a.1.total_cmp(&b.1)).map(|(index, _)| index)
}
