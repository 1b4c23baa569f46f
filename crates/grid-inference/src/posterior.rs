//! Weighted points that stand for a posterior.

use linalg_core::Eigen;
use ndarray::{Array1, Array2, Axis};

use crate::Score;

/// ln Σ exp(value), without overflow.
pub fn log_sum_exp(values: impl Iterator<Item = f64> + Clone) -> f64 {
    let top = values.clone().fold(f64::NEG_INFINITY, f64::max);
    if top.is_finite() { top + values.map(|value| (value - top).exp()).sum::<f64>().ln() } else { top }
}

/// Points whose weights add up to one.
#[derive(Clone, Debug)]
pub struct Weighted {
    /// A row for each point.
    pub points: Array2<f64>,
    /// A weight for each point.
    pub weights: Vec<f64>,
}

impl Weighted {
    /// Normalises the weights.
    pub fn new(points: Array2<f64>, mut weights: Vec<f64>) -> Self {
        let total: f64 = weights.iter().sum();
        weights.iter_mut().for_each(|weight| *weight /= total);
        Self { points, weights }
    }

    /// The points at these rows, normalised again.
    pub fn select(&self, rows: &[usize]) -> Self {
        let points =
            Array2::from_shape_fn((rows.len(), self.points.ncols()), |(i, j)| self.points[(rows[i], j)]);
        Self::new(points, rows.iter().map(|&row| self.weights[row]).collect())
    }

    /// About `count` rows that are equally likely, taken evenly through the weights.
    pub fn resample(&self, count: f64) -> impl Iterator<Item = usize> {
        let mut due = 0.5;
        self.weights.iter().enumerate().flat_map(move |(row, weight)| {
            due += weight * count;
            let copies = due as usize;
            due -= copies as f64;
            std::iter::repeat_n(row, copies)
        })
    }

    /// Two equally likely points with its mean, and its variance along its widest direction.
    pub fn widest_pair(&self) -> Option<(Array2<f64>, Vec<f64>)> {
        let (mean, covariance) = self.moments();
        let Eigen { values, vectors } = Eigen::of(covariance.view())?;
        let widest = (0..values.len()).max_by(|&a, &b| values[a].total_cmp(&values[b]))?;
        let offset = &vectors.column(widest) * values[widest].max(0.0).sqrt();
        Some((ndarray::stack![Axis(0), &mean + &offset, &mean - &offset], vec![0.5; 2]))
    }

    /// The mean and the covariance.
    pub fn moments(&self) -> (Array1<f64>, Array2<f64>) {
        let weights = ndarray::aview1(&self.weights);
        let mean = weights.dot(&self.points);
        let centred = &self.points - &mean;
        let covariance = (&centred * &weights.insert_axis(Axis(1))).t().dot(&centred);
        (mean, covariance)
    }
}

/// A peak of the posterior, with the mass around it.
#[derive(Clone, Debug)]
pub struct Mode {
    /// Its share of the mass.
    pub probability: f64,
    /// The row of its highest point among [`Posterior::nodes`].
    pub top: usize,
}

/// How far an integrator got.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Convergence {
    /// It finished, and its checks passed.
    #[default]
    Converged,
    /// It finished, but a check failed. The warnings say which.
    Doubtful,
    /// It would have gone on, but for the density's budget. The warnings name any check that failed too.
    OutOfBudget,
}

/// What an integrator found.
#[derive(Clone, Debug)]
pub struct Posterior {
    /// The name of the method.
    pub method: &'static str,
    /// The log of the density's integral.
    pub log_evidence: f64,
    /// The points at which the density was evaluated. Averages over them are accurate.
    pub nodes: Weighted,
    /// The density at each node.
    pub scores: Vec<Score>,
    /// The modes, most probable first.
    pub modes: Vec<Mode>,
    /// The mode that each node belongs to.
    pub mode_of: Vec<usize>,
    /// Points that also fill the space between the nodes, for quantiles and histograms.
    pub samples: Weighted,
    /// Named figures by which to judge the method.
    pub diagnostics: Vec<(&'static str, f64)>,
    /// What the method could not make sure of, in plain words.
    pub warnings: Vec<String>,
    /// How far the method got.
    pub convergence: Convergence,
}

impl Posterior {
    /// Builds it from each node's log mass and the node at the top of its mode.
    ///
    /// The samples start as the nodes. `None` if no node has any mass.
    pub fn new(
        method: &'static str,
        points: Array2<f64>,
        scores: Vec<Score>,
        log_masses: &[f64],
        top_of: &[usize],
    ) -> Option<Self> {
        let log_evidence = Some(log_sum_exp(log_masses.iter().copied())).filter(|total| total.is_finite())?;
        let nodes =
            Weighted::new(points, log_masses.iter().map(|mass| (mass - log_evidence).exp()).collect());
        let mut shares = vec![0.0; top_of.len()];
        top_of.iter().zip(&nodes.weights).for_each(|(&top, weight)| shares[top] += weight);
        let tops = shares.iter().enumerate().filter(|(_, share)| **share > 0.0);
        let mut modes: Vec<Mode> =
            tops.map(|(top, &share)| Mode { probability: share.min(1.0), top }).collect();
        modes.sort_by(|a, b| b.probability.total_cmp(&a.probability));
        let mut rank = vec![0; top_of.len()];
        modes.iter().enumerate().for_each(|(place, mode)| rank[mode.top] = place);
        let mode_of = top_of.iter().map(|&top| rank[top]).collect();
        let samples = nodes.clone();
        Some(Self {
            method,
            log_evidence,
            nodes,
            scores,
            modes,
            mode_of,
            samples,
            diagnostics: Vec::new(),
            warnings: Vec::new(),
            convergence: Convergence::Converged,
        })
    }

    /// Records a failed check, with its warning. A posterior that is out of budget stays so.
    pub fn doubt(&mut self, warning: impl Into<String>) {
        self.warnings.push(warning.into());
        if self.convergence == Convergence::Converged {
            self.convergence = Convergence::Doubtful;
        }
    }
}
