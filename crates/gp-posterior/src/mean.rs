//! The linear terms of the mean, whose coefficients have normal priors and are integrated out exactly.

use kernels::Points;
use ndarray::{Array1, Array2};

use crate::departures::{Bump, Departures, Jump, Season, Wave};
use crate::packed;
use crate::part::Part;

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

/// What a column of the mean is.
#[derive(Clone, Copy)]
enum Shape {
    Constant,
    /// A slope through the middle of this span.
    Trend(f64),
    Wave(Wave),
    /// The jump with this index.
    Step(usize, Jump),
    /// The term of a bump with this index.
    Hermite(usize, Bump),
    Slope(Slope),
}

/// A column of the mean. Values are in units of the data's spread.
struct Term {
    shape: Shape,
    mu: f64,
    /// That of a wave depends on the setting, and is not here.
    precision: Option<f64>,
}

pub(crate) struct Mean {
    /// The constant unless it is fixed, and then the trend, the seasons, the jumps, the bumps and the slopes.
    terms: Vec<Term>,
    seasons: Vec<Season>,
    unit: f64,
}

impl Mean {
    /// For data that have this span, and are measured from `centre` in `unit`s.
    pub fn new(
        level: Level,
        departures: &Departures,
        slopes: &[Slope],
        span: f64,
        centre: f64,
        unit: f64,
    ) -> Self {
        let term = |shape, mu: f64, sigma: f64| Term { shape, mu, precision: Some((unit / sigma).powi(2)) };
        let constant =
            (level.sigma > 0.0).then(|| term(Shape::Constant, (level.mu - centre) / unit, level.sigma));
        let trend = departures.trend.map(|sigma| term(Shape::Trend(span), 0.0, sigma));
        let waves = departures.seasons.iter().flat_map(|season| season.waves(span));
        let waves = waves.map(|wave| Term { shape: Shape::Wave(wave), mu: 0.0, precision: None });
        let steps = departures
            .jumps
            .iter()
            .enumerate()
            .map(|(index, &jump)| term(Shape::Step(index, jump), 0.0, jump.sigma));
        let bumps = departures.bumps.iter().flat_map(|&bump| {
            bump.sigmas().enumerate().map(move |(k, sigma)| term(Shape::Hermite(k, bump), 0.0, sigma))
        });
        let slopes = slopes.iter().map(|&slope| term(Shape::Slope(slope), 0.0, slope.sigma));
        let terms =
            constant.into_iter().chain(trend).chain(waves).chain(steps).chain(bumps).chain(slopes).collect();
        Self { terms, seasons: departures.seasons.clone(), unit }
    }

    /// Each term's prior precision, given the parameters of the seasons.
    fn precisions(&self, parameters: &[f64]) -> Vec<f64> {
        let seasons = self.seasons.iter().zip(parameters.as_chunks().0);
        let mut variances =
            seasons.flat_map(|(season, &[amplitude, decay])| season.variances(amplitude / self.unit, decay));
        self.terms
            .iter()
            .filter_map(|term| term.precision.or_else(|| Some(variances.next()?.recip())))
            .collect()
    }

    /// Whether a term's values change with the setting.
    pub fn moves(&self, term: usize) -> bool {
        matches!(self.terms[term].shape, Shape::Step(..))
    }

    pub fn count(&self) -> usize {
        self.terms.len()
    }

    /// What a term adds to a part of the function at a point. `place` gives each jump's share of its gap.
    pub fn value(
        &self,
        term: usize,
        part: Part,
        points: &Points,
        point: usize,
        place: impl Fn(usize) -> f64,
    ) -> f64 {
        match (self.terms[term].shape, part.steps.is_some()) {
            (Shape::Constant, false) if part.has_level => 1.0,
            (Shape::Step(index, jump), false) if part.has_level => {
                jump.value(points.along(0)[point], place(index))
            }
            (Shape::Hermite(k, bump), false) if part.has_level => bump.value(k, points.along(0)[point]),
            (Shape::Hermite(k, bump), true) if part.has_level => bump.slope(k, points.along(0)[point]),
            (Shape::Trend(span), false) if part.has_level => points.along(0)[point] - 0.5 * span,
            (Shape::Trend(_), true) if part.has_level => 1.0,
            (Shape::Wave(wave), false) if part.has_seasons => wave.value(points.along(0)[point]),
            (Shape::Wave(wave), true) if part.has_seasons => wave.slope(points.along(0)[point]),
            (Shape::Slope(slope), false) if part.has_slopes => points.along(slope.input)[point] - slope.pivot,
            (Shape::Slope(slope), true) if part.has_slopes => f64::from(slope.input == 0),
            _ => 0.0,
        }
    }

    /// Each term's values at some points, with each jump in the middle of its gap.
    pub fn columns(&self, part: Part, points: &Points) -> Vec<Vec<f64>> {
        let column =
            |term| (0..points.count()).map(|point| self.value(term, part, points, point, |_| 0.5)).collect();
        (0..self.count()).map(column).collect()
    }

    /// Turns a setting's forms into ln|S| with the mean's prior in S, then the packed Cholesky factor of the
    /// coefficients' posterior precision bordered by y. Its last entry is left squared, and is the misfit.
    pub fn integrate(&self, forms: &mut [f64], of_seasons: &[f64]) {
        let precisions = self.precisions(of_seasons);
        let (log_determinant, gram) = forms.split_at_mut(1);
        let last = self.count();
        for (k, (term, precision)) in self.terms.iter().zip(&precisions).enumerate() {
            gram[packed::at(k, k)] += precision;
            gram[packed::at(last, k)] += precision * term.mu;
            gram[packed::at(last, last)] += precision * term.mu * term.mu;
        }
        for (i, j) in packed::entries(last + 1) {
            let rest = gram[packed::at(i, j)]
                - (0..j).map(|k| gram[packed::at(i, k)] * gram[packed::at(j, k)]).sum::<f64>();
            gram[packed::at(i, j)] = if j < i {
                rest / gram[packed::at(j, j)]
            } else if i < last {
                log_determinant[0] += (rest / precisions[i]).ln();
                rest.sqrt()
            } else {
                rest
            };
        }
    }

    /// The derivative by the Gram matrix of what the mean adds to ln|S|, plus the misfit. For the bordered factor R
    /// with a last entry of 1, it is R⁻ᵀR⁻¹. There must be no seasons.
    pub fn sensitivity(&self, mut forms: Vec<f64>) -> Vec<f64> {
        self.integrate(&mut forms, &[]);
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
        let mut earlier = Array1::zeros(means.ncols());
        for k in 0..last {
            earlier.fill(0.0);
            (0..k).for_each(|j| earlier.scaled_add(factor[packed::at(k, j)], &means.row(j)));
            for (point, earlier) in earlier.iter().enumerate() {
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
