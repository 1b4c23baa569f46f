//! Sums of products of kernels. Any nesting expands to this form.

use linalg_core::Matrix;
use ndarray::aview1;

use crate::pairwise::Job;
use crate::{Entries, KernelType, Lens, Points, Role, Zoom};

/// One use of a [`KernelType`]. Hyperparameters are indices into a vector `theta` of their values.
#[derive(Clone, Debug)]
pub struct Factor {
    /// Where it stands in the config, for messages.
    pub path: String,
    /// Its formula.
    pub kind: KernelType,
    /// The inputs that it acts on.
    pub inputs: Vec<usize>,
    /// The scale of each of those inputs. Empty if the formula has no [`Role::Scale`].
    pub scales: Vec<usize>,
    /// Each of the formula's parameters. A scale stands for the first input's.
    pub parameters: Vec<usize>,
}

impl Factor {
    fn reads(&self, index: usize) -> bool {
        self.scales.contains(&index) || self.parameters.contains(&index)
    }

    fn describe(&self) -> String {
        format!("`{}` ({})", self.path, self.kind.name)
    }
}

/// A term of a sum: an amplitude squared times the correlations of its factors.
#[derive(Clone, Debug)]
pub struct Product {
    /// The index of its amplitude, the only hyperparameter in units of y.
    pub amplitude: usize,
    /// Indices of pure numbers that multiply the amplitude, from sums nested inside products.
    pub weights: Vec<usize>,
    /// At least one factor.
    pub factors: Vec<Factor>,
}

impl Product {
    /// The square of the amplitude with its weights.
    pub fn variance(&self, theta: impl Fn(usize) -> f64) -> f64 {
        self.weights.iter().fold(theta(self.amplitude), |product, &weight| product * theta(weight)).powi(2)
    }
}

/// A covariance function, given the values of its hyperparameters.
#[derive(Clone, Debug)]
pub struct Kernel {
    /// The terms of the sum.
    pub terms: Vec<Product>,
    /// The range that the data cover along each input.
    pub spans: Vec<f64>,
    /// What changes its scale along the first input.
    pub zoom: Option<Zoom>,
    /// The index of a signed number s, by which the kernel sees x₁ + s·x₂ in place of its first input, each in units
    /// of its span. With a scale for each input, that turns the axes of its anisotropy.
    pub shear: Option<usize>,
}

impl Kernel {
    /// One formula on every input, with one scale. `theta` is its parameters in order, then the amplitude.
    pub fn single(kind: KernelType, spans: &[f64]) -> Self {
        let scale = kind.parameters.iter().position(|parameter| parameter.role == Role::Scale);
        let factor = Factor {
            path: "kernel".into(),
            kind,
            inputs: (0..spans.len()).collect(),
            scales: scale.map_or(Vec::new(), |scale| vec![scale; spans.len()]),
            parameters: (0..kind.parameters.len()).collect(),
        };
        let term = Product { amplitude: kind.parameters.len(), weights: Vec::new(), factors: vec![factor] };
        Self { terms: vec![term], spans: spans.to_vec(), zoom: None, shear: None }
    }

    /// The map of its zoom at a setting.
    pub fn lens(&self, theta: &[f64]) -> Option<Lens<f64>> {
        self.zoom.map(|zoom| zoom.lens(|index| theta[index], self.spans[0]))
    }

    /// Whether it has a zoom or a shear.
    pub fn is_warped(&self) -> bool {
        self.zoom.is_some() || self.shear.is_some()
    }

    /// Points as its formulas see them.
    fn images(&self, theta: &[f64], points: &Points) -> Points {
        let mut images = points.clone();
        if let Some(lens) = self.lens(theta) {
            images.along_mut(0).iter_mut().for_each(|x| *x = lens.image(*x));
        }
        if let Some(shear) = self.shear {
            let slope = theta[shear] * self.spans[0] / self.spans[1];
            images.along_mut(0).iter_mut().zip(points.along(1)).for_each(|(x, other)| *x += slope * other);
        }
        images
    }

    /// Every factor of every term.
    pub fn factors(&self) -> impl Iterator<Item = &Factor> {
        self.terms.iter().flat_map(|term| &term.factors)
    }

    /// The sum of the terms that are marked.
    #[must_use]
    pub fn only(&self, marked: &[bool]) -> Self {
        let terms =
            self.terms.iter().zip(marked).filter(|(_, marked)| **marked).map(|(term, _)| term.clone());
        Self { terms: terms.collect(), spans: self.spans.clone(), zoom: self.zoom, shear: self.shear }
    }

    /// The variance of a difference quotient along the first input, at a place and over a step.
    fn quotient_variance(&self, theta: &[f64], at: f64, step: f64) -> f64 {
        let points =
            Points::from_fn(2, self.spans.len(), |i, input| f64::from(input == 0) * (at + i as f64 * step));
        let mut k = Matrix::default();
        self.covariance(theta, Entries::Lower(&points), &mut k, &mut Matrix::default());
        ((k[(0, 0)] - k[(1, 0)]) + (k[(1, 1)] - k[(1, 0)])) / (step * step)
    }

    /// Whether its functions have a derivative along the first input: whether difference quotients stay bounded as
    /// they shrink from `step`, which is far below its shortest length.
    pub fn has_derivative(&self, theta: &[f64], step: f64) -> bool {
        let at = 0.5 * self.spans[0];
        self.terms.iter().all(|term| {
            let own = Self { terms: vec![term.clone()], spans: self.spans.clone(), zoom: None, shear: None };
            let rounding = 1e-14 * term.variance(|index| theta[index]) / (0.1 * step).powi(2);
            own.quotient_variance(theta, at, 0.1 * step)
                < 1.1 * own.quotient_variance(theta, at, step) + rounding
        })
    }

    /// The indices of the amplitudes, each once.
    pub fn amplitudes(&self) -> Vec<usize> {
        let mut indices: Vec<usize> = self.terms.iter().map(|term| term.amplitude).collect();
        indices.sort_unstable();
        indices.dedup();
        indices
    }

    /// Computes covariances into `out`. Sums use `scratch`. Both keep their allocations.
    pub fn covariance(&self, theta: &[f64], entries: Entries, out: &mut Matrix, scratch: &mut Matrix) {
        let images = self.is_warped().then(|| {
            let (rows, columns) = entries.sides();
            (self.images(theta, rows), self.images(theta, columns))
        });
        let entries = images.as_ref().map_or(entries, |(rows, columns)| entries.with_sides(rows, columns));
        let Some((first, rest)) = self.terms.split_first() else {
            return *out = Matrix::zeros(entries.shape().0, entries.shape().1);
        };
        self.fill_term(first, theta, entries, None, out);
        for term in rest {
            self.fill_term(term, theta, entries, None, scratch);
            for j in 0..out.columns() {
                let pairs = out.blocks_mut(j).iter_mut().zip(scratch.blocks(j));
                for (sum, addend) in pairs.skip(entries.first_block(j)) {
                    sum.0.iter_mut().zip(addend.0).for_each(|(sum, addend)| *sum += addend);
                }
            }
        }
    }

    /// For each entry of `theta`: the sum over the lower triangle of `weights` times the covariance's derivative by
    /// the entry's log. Those that are not `wanted` are left at zero. The kernel must not be warped.
    pub fn weighted_slopes(
        &self,
        theta: &[f64],
        wanted: &[usize],
        points: &Points,
        weights: &Matrix,
        scratch: &mut Matrix,
    ) -> Vec<f64> {
        let mut slopes = vec![0.0; theta.len()];
        for term in &self.terms {
            let mut weighted_sum = |slope| {
                self.fill_term(term, theta, Entries::Lower(points), slope, scratch);
                let column = |j| aview1(&weights.column(j)[j..]).dot(&aview1(&scratch.column(j)[j..]));
                (0..points.count()).map(column).sum::<f64>()
            };
            let mut whole = None;
            for &index in wanted {
                if term.amplitude == index || term.weights.contains(&index) {
                    slopes[index] += 2.0 * *whole.get_or_insert_with(|| weighted_sum(None));
                } else if term.factors.iter().any(|factor| factor.reads(index)) {
                    slopes[index] += weighted_sum(Some(index));
                }
            }
        }
        slopes
    }

    fn fill_term(
        &self,
        term: &Product,
        theta: &[f64],
        entries: Entries,
        slope: Option<usize>,
        out: &mut Matrix,
    ) {
        let (rows, columns) = entries.shape();
        out.reshape(rows, columns);
        for (k, factor) in term.factors.iter().enumerate() {
            let start = (k == 0).then(|| term.variance(|index| theta[index]));
            let slope = slope.filter(|&index| factor.reads(index));
            let Factor { kind, inputs, scales, parameters, .. } = factor;
            let job = Job { inputs, scales, parameters, theta, spans: &self.spans, entries, start, slope };
            (kind.fill)(&job, out);
        }
    }

    /// `Ok` if this is a single Gaussian in one input, else what is in the way.
    pub fn check_gaussian(&self) -> Result<(), String> {
        self.check_one_input()?;
        if self.zoom.is_some() {
            return Err("its scale changes along x".into());
        }
        if let Some(factor) = self.factors().find(|factor| !factor.kind.gaussian) {
            return Err(format!("{} is not a squared exponential", factor.describe()));
        }
        match self.terms.get(1) {
            Some(second) => Err(format!("{} is a second term of a sum", second.factors[0].describe())),
            None => Ok(()),
        }
    }

    /// The variance and the scale of a kernel that passes [`Kernel::check_gaussian`].
    pub fn gaussian(&self, theta: &[f64]) -> (f64, f64) {
        let scale = self.factors().map(|factor| theta[factor.scales[0]]).reduce(|a, b| a * b / a.hypot(b));
        (self.terms[0].variance(|index| theta[index]), scale.unwrap_or(f64::INFINITY))
    }

    /// `Ok` if every factor has a state-space form, else what is in the way.
    pub fn check_markov(&self) -> Result<(), String> {
        match self.factors().find(|factor| factor.kind.markov.is_none()) {
            Some(factor) => Err(format!("{} has no state-space form", factor.describe())),
            None => self.check_one_input(),
        }
    }

    fn check_one_input(&self) -> Result<(), String> {
        match self.spans.len() {
            1 => Ok(()),
            inputs => Err(format!("it takes one input, and the data have {inputs}")),
        }
    }
}
