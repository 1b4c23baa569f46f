//! The linear terms of the mean, whose coefficients have normal priors and are integrated out exactly.

use kernels::Points;
use ndarray::Array2;

use crate::packed;

/// The constant that the function varies around: normal with this mean and spread, or fixed if `sigma` is zero.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Level {
    /// Its prior mean.
    pub mu: f64,
    /// Its prior standard deviation.
    pub sigma: f64,
}

/// A term of the mean that is proportional to an input's distance from a pivot.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Slope {
    /// The input.
    pub input: usize,
    /// Where the term is zero, measured from the dataset's origin.
    pub pivot: f64,
    /// The prior standard deviation of its coefficient, whose prior mean is zero.
    pub sigma: f64,
}

/// A column of the mean. Values are in units of the data's spread.
struct Term {
    /// `None` for the constant.
    slope: Option<Slope>,
    mu: f64,
    precision: f64,
}

pub(crate) struct Mean(Vec<Term>);

impl Mean {
    /// For data that are measured from `centre`, in `unit`s.
    pub fn new(level: Level, slopes: &[Slope], centre: f64, unit: f64) -> Self {
        let term = |slope, mu: f64, sigma: f64| Term { slope, mu, precision: (unit / sigma).powi(2) };
        let constant = (level.sigma > 0.0).then(|| term(None, (level.mu - centre) / unit, level.sigma));
        Self(
            constant
                .into_iter()
                .chain(slopes.iter().map(|&slope| term(Some(slope), 0.0, slope.sigma)))
                .collect(),
        )
    }

    pub fn count(&self) -> usize {
        self.0.len()
    }

    /// Each term's values at some points.
    pub fn values(&self, points: &Points) -> Vec<Vec<f64>> {
        let values = |term: &Term| match term.slope {
            Some(slope) => points.along(slope.input).iter().map(|x| x - slope.pivot).collect(),
            None => vec![1.0; points.count()],
        };
        self.0.iter().map(values).collect()
    }

    /// The input that each term is proportional to.
    pub fn inputs(&self) -> impl Iterator<Item = Option<usize>> {
        self.0.iter().map(|term| term.slope.map(|slope| slope.input))
    }

    /// Turns a setting's forms into ln|S| with the mean's prior in S, then the packed Cholesky factor of the
    /// coefficients' posterior precision bordered by y. Its last entry is left squared, and is the misfit.
    pub fn integrate(&self, forms: &mut [f64]) {
        let (log_determinant, gram) = forms.split_at_mut(1);
        let last = self.count();
        for (k, term) in self.0.iter().enumerate() {
            gram[packed::at(k, k)] += term.precision;
            gram[packed::at(last, k)] += term.precision * term.mu;
            gram[packed::at(last, last)] += term.precision * term.mu * term.mu;
        }
        for (i, j) in packed::entries(last + 1) {
            let rest = gram[packed::at(i, j)]
                - (0..j).map(|k| gram[packed::at(i, k)] * gram[packed::at(j, k)]).sum::<f64>();
            gram[packed::at(i, j)] = if j < i {
                rest / gram[packed::at(j, j)]
            } else if i < last {
                log_determinant[0] += (rest / self.0[i].precision).ln();
                rest.sqrt()
            } else {
                rest
            };
        }
    }

    /// The derivative by the Gram matrix of what the mean adds to ln|S|, plus the misfit. For the bordered factor R
    /// with a last entry of 1, it is R⁻ᵀR⁻¹.
    pub fn sensitivity(&self, mut forms: Vec<f64>) -> Vec<f64> {
        self.integrate(&mut forms);
        let factor = &mut forms[1..];
        let size = self.count() + 1;
        factor[factor.len() - 1] = 1.0;
        let mut inverse = vec![0.0; factor.len()];
        for (i, j) in packed::entries(size) {
            let known: f64 = (j..i).map(|k| factor[packed::at(i, k)] * inverse[packed::at(k, j)]).sum();
            inverse[packed::at(i, j)] = (f64::from(i == j) - known) / factor[packed::at(i, i)];
        }
        let entry = |(a, b)| (a..size).map(|k| inverse[packed::at(k, a)] * inverse[packed::at(k, b)]).sum();
        packed::entries(size).map(entry).collect()
    }

    /// Takes what the process makes of each column at some points, and each term's `value` there.
    ///
    /// The last row becomes the posterior mean. The others become independent unit-variance parts of its error.
    pub fn add_to(&self, means: &mut Array2<f64>, factor: &[f64], value: impl Fn(usize, usize) -> f64) {
        let last = self.count();
        for k in 0..last {
            for point in 0..means.ncols() {
                let earlier: f64 = (0..k).map(|j| factor[packed::at(k, j)] * means[(j, point)]).sum();
                let whitened = (value(k, point) - means[(k, point)] - earlier) / factor[packed::at(k, k)];
                means[(k, point)] = whitened;
                means[(last, point)] += whitened * factor[packed::at(last, k)];
            }
        }
    }
}

/// The variance that the coefficients add at a point, from what [`Mean::add_to`] leaves.
pub(crate) fn coefficient_variance(means: &Array2<f64>, point: usize) -> f64 {
    (0..means.nrows() - 1).map(|k| means[(k, point)].powi(2)).sum()
}
