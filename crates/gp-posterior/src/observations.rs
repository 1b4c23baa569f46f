//! The data as solvers see them: free of y's units, with the mean's columns beside y.

use std::any::Any;
use std::sync::{Arc, OnceLock};

use kernels::Points;
use linalg_core::{Block, LANES, LogProduct, Real, Vector, with_lanes};
use ndarray::aview1;

use crate::dataset::Dataset;
use crate::packed;

/// Columns of values at the points that a solver was prepared for, and what is known of each row's variance.
///
/// They never change. Other values come as other `Observations`, so a [`Observations::memo`] cannot go stale.
pub struct Observations {
    dataset: Arc<Dataset>,
    /// The columns of the mean, then y.
    pub(crate) columns: Vec<Vec<f64>>,
    /// The squared error bars.
    errors: Option<Arc<[f64]>>,
    /// Each row's class, unless all share one.
    classes: Option<Arc<[u32]>>,
    floor: f64,
    memo: OnceLock<Arc<dyn Any + Send + Sync>>,
}

/// The diagonal of a noise covariance, up to a factor. Settings with one shape can share work.
#[derive(Clone, Copy)]
pub(crate) enum NoiseShape<'a> {
    Identity,
    /// The rows' variances at this extra variance.
    Even(f64),
    /// The same with an extra variance for each class.
    ByClass(&'a [f64]),
}

/// Equal for equal shapes.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) enum ShapeKey {
    Identity,
    Even(u64),
    ByClass(Vec<u64>),
}

impl NoiseShape<'_> {
    pub fn key(self) -> ShapeKey {
        match self {
            Self::Identity => ShapeKey::Identity,
            Self::Even(extra) => ShapeKey::Even(extra.to_bits()),
            Self::ByClass(extras) => ShapeKey::ByClass(extras.iter().map(|extra| extra.to_bits()).collect()),
        }
    }
}

/// A noise covariance as a multiple of a shape.
#[derive(Clone, Copy)]
pub(crate) struct NoiseSplit<'a> {
    pub shape: NoiseShape<'a>,
    pub multiple: f64,
}

/// Each class's extra variance, with a setting in each lane.
pub(crate) fn extras_in_lanes<'a>(settings: impl Iterator<Item = &'a [f64]> + Clone) -> Vec<Block> {
    let classes = settings.clone().next().map_or(0, <[f64]>::len);
    (0..classes).map(|class| Block::padded(settings.clone().map(|extras| extras[class]))).collect()
}

fn squared(dataset: &Dataset, deviation: f64) -> f64 {
    (deviation / dataset.spread).powi(2)
}

impl Observations {
    /// With the dataset's error bars.
    pub(crate) fn new(dataset: Arc<Dataset>, columns: Vec<Vec<f64>>, classes: Option<Arc<[u32]>>) -> Self {
        let errors = dataset.err.as_ref().map(|err| err.iter().map(|&err| squared(&dataset, err)).collect());
        let floor = squared(&dataset, dataset.noise_floor());
        Self { dataset, columns, errors, classes, floor, memo: OnceLock::new() }
    }

    /// Other values with the same variances.
    pub(crate) fn with_columns(&self, columns: Vec<Vec<f64>>) -> Self {
        Self {
            dataset: self.dataset.clone(),
            columns,
            errors: self.errors.clone(),
            classes: self.classes.clone(),
            floor: self.floor,
            memo: OnceLock::new(),
        }
    }

    /// The same mean's columns beside another y.
    pub(crate) fn with_y(&self, y: Vec<f64>) -> Self {
        self.with_columns(self.columns[..self.columns.len() - 1].iter().cloned().chain([y]).collect())
    }

    /// With rows of one class, and these known variances in the user's units.
    pub(crate) fn with_variances(self, variances: &[f64]) -> Self {
        let errors = variances.iter().map(|variance| squared(&self.dataset, variance.sqrt())).collect();
        Self { errors: Some(errors), classes: None, memo: OnceLock::new(), ..self }
    }

    pub(crate) fn dataset(&self) -> &Arc<Dataset> {
        &self.dataset
    }

    /// The points, in ascending order of their first input.
    pub fn x(&self) -> &Points {
        &self.dataset.x
    }

    /// The number of rows.
    pub fn count(&self) -> usize {
        self.dataset.count()
    }

    /// The columns C that are solved for: those of the linear mean, and then y.
    pub fn columns(&self) -> &[Vec<f64>] {
        &self.columns
    }

    pub(crate) fn y(&self) -> &[f64] {
        &self.columns[self.columns.len() - 1]
    }

    /// What the solver keeps between calls on these values and variances. It is made at the first such call.
    ///
    /// There is room for one type. Any other is made afresh each time.
    pub fn memo<T: Any + Send + Sync>(&self, make: impl FnOnce() -> T) -> Arc<T> {
        if let Some(known) = self.memo.get().and_then(|memo| memo.clone().downcast().ok()) {
            return known;
        }
        // No lock is held meanwhile, since `make` may wait for threads that ask too.
        let made = Arc::new(make());
        self.memo.get_or_init(|| made.clone()).clone().downcast().unwrap_or(made)
    }

    /// The length of a setting's log determinant and packed Gram matrix.
    pub(crate) fn forms_length(&self) -> usize {
        1 + packed::length(self.columns.len())
    }

    /// Each row's class, unless all share one.
    #[inline(always)]
    pub(crate) fn classes(&self) -> Option<&[u32]> {
        self.classes.as_deref()
    }

    /// Which of a setting's extra variances a row takes.
    #[inline(always)]
    pub fn class(&self, row: usize) -> usize {
        match &self.classes {
            Some(classes) => classes[row] as usize,
            None => 0,
        }
    }

    /// The noise variance of a row, given a setting's extra variance for each class.
    #[inline(always)]
    pub fn variance(&self, row: usize, extras: &[f64]) -> f64 {
        self.variance_with(row, extras[self.class(row)])
    }

    /// The same in lanes. The `first` class's is passed apart, so that it stays in a register.
    #[inline(always)]
    pub(crate) fn variance_in_lanes<V: Vector>(&self, row: usize, first: V, extras: &[Block]) -> V {
        let extra = match &self.classes {
            Some(classes) => first.load(&extras[classes[row] as usize]),
            None => first,
        };
        self.variance_with(row, extra)
    }

    /// The noise variance of a row, given its own extra variance.
    #[inline(always)]
    pub(crate) fn variance_with<R: Real>(&self, row: usize, extra: R) -> R {
        self.floored(extra + self.squared_error(row))
    }

    pub(crate) fn has_errors(&self) -> bool {
        self.errors.is_some()
    }

    /// Whether all rows have one variance at every setting.
    pub(crate) fn is_uniform(&self) -> bool {
        self.errors.is_none() && self.classes.is_none()
    }

    #[inline(always)]
    pub(crate) fn squared_error(&self, row: usize) -> f64 {
        match &self.errors {
            Some(errors) => errors[row],
            None => 0.0,
        }
    }

    #[inline(always)]
    pub(crate) fn floored<R: Real>(&self, variance: R) -> R {
        variance.max(variance.constant(self.floor))
    }

    /// Whether the floor sets a row's variance, so that its extra variance has no effect.
    pub fn is_floored(&self, row: usize, extras: &[f64]) -> bool {
        self.variance(row, extras) <= self.floor
    }

    pub(crate) fn split<'a>(&self, extras: &'a [f64]) -> NoiseSplit<'a> {
        match (&self.classes, &self.errors) {
            (Some(_), _) => NoiseSplit { shape: NoiseShape::ByClass(extras), multiple: 1.0 },
            (None, Some(_)) => NoiseSplit { shape: NoiseShape::Even(extras[0]), multiple: 1.0 },
            (None, None) => NoiseSplit { shape: NoiseShape::Identity, multiple: self.floored(extras[0]) },
        }
    }

    /// The inverse of a row's entry in a shape.
    #[inline(always)]
    pub(crate) fn weight(&self, shape: NoiseShape, row: usize) -> f64 {
        match shape {
            NoiseShape::Identity => 1.0,
            NoiseShape::Even(extra) => self.variance_with(row, extra).recip(),
            NoiseShape::ByClass(extras) => self.variance(row, extras).recip(),
        }
    }

    /// The packed CᵀWC, for the inverse W of a shape.
    pub(crate) fn weighted_gram(&self, shape: NoiseShape) -> Vec<f64> {
        /// Summing in runs keeps the rounding from growing with the number of rows.
        const RUN: usize = 512;
        let mut gram = vec![0.0; packed::length(self.columns.len())];
        let mut weights = [1.0; RUN];
        let mut weighted = [0.0; RUN];
        for first in (0..self.count()).step_by(RUN) {
            let rows = first..self.count().min(first + RUN);
            if !matches!(shape, NoiseShape::Identity) {
                weights.iter_mut().zip(rows.clone()).for_each(|(to, row)| *to = self.weight(shape, row));
            }
            for (a, column) in self.columns.iter().enumerate() {
                let factors = column[rows.clone()].iter().zip(&weights);
                weighted.iter_mut().zip(factors).for_each(|(to, (value, weight))| *to = value * weight);
                for (b, other) in self.columns[..=a].iter().enumerate() {
                    gram[packed::at(a, b)] +=
                        aview1(&weighted[..rows.len()]).dot(&aview1(&other[rows.clone()]));
                }
            }
        }
        gram
    }

    /// The log determinant of a shape.
    pub(crate) fn log_shape(&self, shape: NoiseShape) -> f64 {
        match shape {
            NoiseShape::Identity => 0.0,
            NoiseShape::Even(extra) => self.log_noise_determinants(&[&[extra]])[0],
            NoiseShape::ByClass(extras) => self.log_noise_determinants(&[extras])[0],
        }
    }

    /// The log determinant of the noise covariance, for each setting's extra variances.
    pub(crate) fn log_noise_determinants(&self, settings: &[&[f64]]) -> Vec<f64> {
        if self.is_uniform() {
            return settings
                .iter()
                .map(|extras| self.count() as f64 * self.floored(extras[0]).ln())
                .collect();
        }
        let in_lanes = |settings: &[&[f64]]| {
            let extras = extras_in_lanes(settings.iter().copied());
            with_lanes!(zero => self.log_determinant(zero, &extras)).0.into_iter().take(settings.len())
        };
        settings.chunks(LANES).flat_map(in_lanes).collect()
    }

    #[inline(always)]
    fn log_determinant<V: Vector>(&self, zero: V, extras: &[Block]) -> Block {
        let first = zero.load(&extras[0]);
        let mut product = LogProduct::new(zero);
        for row in 0..self.count() {
            product.include(self.variance_in_lanes(row, first, extras));
        }
        product.ln().block()
    }
}
