//! The prior covariances of what is wanted, for solvers that condition on whole matrices.

use kernels::{Entries, Kernel, Points};
use linalg_core::{Matrix, correlate_noise};

use super::request::{Request, Spread};
use crate::failure::Failure;
use crate::normals::Normals;

/// The rounding of a posterior covariance, as a share of the prior variance that it was subtracted from.
const ROUNDING: f64 = 4e-15;

/// What is wanted at one setting.
pub(crate) struct Wanted<'a> {
    /// The terms that are meant.
    pub kernel: &'a Kernel,
    pub theta: &'a [f64],
    pub targets: &'a Points,
    /// The step of a central difference, for the derivative.
    pub step: Option<f64>,
    /// A seed and a number of draws, in place of variances.
    pub draws: Option<(u64, usize)>,
}

/// Each side of a difference with its weight, or the points themselves.
type Sides = [(Points, f64)];

impl<'a> Wanted<'a> {
    pub fn new(kernel: &'a Kernel, theta: &'a [f64], request: Request<'a>, setting: usize) -> Self {
        let draws = match request.spread {
            Spread::Draws(seeds, each) => Some((seeds[setting], each)),
            Spread::Variances => None,
        };
        let step = request.part.steps.map(|steps| steps[setting]);
        Self { kernel, theta, targets: request.targets, step, draws }
    }

    /// The indices of the targets, in runs of `length`. Joint draws need them all in one.
    pub fn runs(&self, length: usize) -> Vec<Vec<usize>> {
        let indices: Vec<usize> = (0..self.targets.count()).collect();
        indices
            .chunks(if self.draws.is_some() { usize::MAX } else { length })
            .map(<[usize]>::to_vec)
            .collect()
    }

    pub fn sides(&self, run: &[usize]) -> Vec<(Points, f64)> {
        let points = self.targets.select(run);
        match self.step {
            Some(step) => vec![(points.shifted(step), 0.5 / step), (points.shifted(-step), -0.5 / step)],
            None => vec![(points, 1.0)],
        }
    }

    /// Their covariance with the function at `sites`, in a column for each target.
    pub fn cross(&self, sites: &Points, sides: &Sides, out: &mut Matrix, scratch: &mut Matrix) {
        let between = sides.iter().map(|(points, weight)| (Entries::Between(sites, points), *weight));
        self.weighted_sum(between, out, scratch);
    }

    /// The lower triangle of their covariance for draws, or else a column of their variances.
    pub fn prior(&self, sides: &Sides, out: &mut Matrix, scratch: &mut Matrix) {
        let pairs = sides.iter().flat_map(|a| sides.iter().map(move |b| (&a.0, &b.0, a.1 * b.1)));
        let entries = pairs.map(|(a, b, weight)| match (self.draws, self.step) {
            (Some(_), None) => (Entries::Lower(a), weight),
            (Some(_), Some(_)) => (Entries::Between(a, b), weight),
            (None, _) => (Entries::Paired(a, b), weight),
        });
        self.weighted_sum(entries, out, scratch);
    }

    fn weighted_sum<'p>(
        &self,
        parts: impl Iterator<Item = (Entries<'p>, f64)>,
        out: &mut Matrix,
        scratch: &mut Matrix,
    ) {
        let mut addend = Matrix::default();
        for (k, (entries, weight)) in parts.enumerate() {
            self.kernel.covariance(self.theta, entries, if k == 0 { out } else { &mut addend }, scratch);
            for j in (0..out.columns()).filter(|_| self.step.is_some()) {
                match k {
                    0 => out.column_mut(j).iter_mut().for_each(|entry| *entry *= weight),
                    _ => out
                        .column_mut(j)
                        .iter_mut()
                        .zip(addend.column(j))
                        .for_each(|(sum, entry)| *sum += weight * entry),
                }
            }
        }
    }
}

/// Draws one after another, whose covariance is `prior` once `explain` has taken the data's part from it.
pub(crate) fn correlated_draws(
    prior: &mut Matrix,
    explain: impl FnOnce(&mut Matrix),
    (seed, count): (u64, usize),
) -> Result<Vec<f64>, Failure> {
    let negligible = (0..prior.rows()).map(|i| prior[(i, i)]).fold(0.0, f64::max) * ROUNDING;
    explain(prior);
    let mut normals = Normals::new(seed);
    let noise: Vec<f64> = (0..count * prior.rows()).map(|_| normals.draw()).collect();
    correlate_noise(prior, negligible, &noise).ok_or(Failure::NotPositiveDefinite)
}
