//! The observation model y = m(θ) + Hf + ε(θ), and where each part finds its parameters in a setting.

use std::ops::Range;
use std::sync::Arc;

use kernels::{Kernel, Points};
use linalg_core::Backend;

use crate::field::Field;
use crate::mean::{Level, Slope};

/// The blocks of a setting.
#[derive(Clone, Debug, PartialEq)]
pub struct Layout {
    /// The kernel's hyperparameters.
    pub kernel: Range<usize>,
    /// The parameters of the [`MeanFunction`].
    pub mean: Range<usize>,
    /// The parameters of a likelihood that is not Gaussian, other than its noise.
    pub likelihood: Range<usize>,
    /// The standard deviations of the extra [`Noise`].
    pub noise: Range<usize>,
}

impl Layout {
    /// Blocks of these lengths, in this order.
    pub fn new(kernel: usize, mean: usize, likelihood: usize, noise: usize) -> Self {
        let kernel = 0..kernel;
        let mean = kernel.end..kernel.end + mean;
        let likelihood = mean.end..mean.end + likelihood;
        let noise = likelihood.end..likelihood.end + noise;
        Self { kernel, mean, likelihood, noise }
    }

    /// The length of a setting.
    pub fn width(&self) -> usize {
        self.kernel.end.max(self.mean.end).max(self.likelihood.end).max(self.noise.end)
    }

    /// Those of some columns that lie in the kernel's block, counted from its start.
    pub(crate) fn within_kernel(&self, columns: &[usize]) -> Vec<usize> {
        self.kernel.clone().filter(|k| columns.contains(k)).map(|k| k - self.kernel.start).collect()
    }
}

/// The noise beyond the error bars. A row's variance is the sum of both squares, or a tiny floor if that is more.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Noise {
    /// Error bars or pseudo-observations hold it all, and its block is empty.
    None,
    /// One standard deviation for all rows.
    Even,
    /// A standard deviation for each group of rows.
    ByGroup {
        /// The column of the points that holds each row's group, as an index into the noise block. It lies beyond
        /// the kernel's inputs. Points are measured from their smallest, so the least code in the data reads as 0.
        input: usize,
    },
}

/// A part of the mean that need not be linear in its parameters.
pub trait MeanFunction: Send + Sync {
    /// Its value at each point. The parameters are signed, the points are measured from the dataset's origin, and
    /// all is in the user's units.
    fn values(&self, parameters: &[f64], points: &Points) -> Vec<f64>;
}

/// Everything about a Gaussian process but its hyperparameters' values.
#[derive(Clone)]
pub struct Model {
    /// The covariance function.
    pub kernel: Kernel,
    /// The constant part of the mean.
    pub level: Level,
    /// The linear parts of the mean. They may be along inputs beyond the kernel's.
    pub slopes: Vec<Slope>,
    /// The rest of the mean.
    pub mean_function: Option<Arc<dyn MeanFunction>>,
    /// The nodes that the function lives on, if it is interpolated.
    pub field: Option<Field>,
    /// The noise beyond the error bars.
    pub noise: Noise,
    /// The blocks of a setting.
    pub layout: Layout,
    /// The dense factorisations.
    pub backend: &'static dyn Backend,
}

/// How many entries of a setting a kernel reads.
fn hyperparameter_count(kernel: &Kernel) -> usize {
    let of_terms = kernel.terms.iter().flat_map(|term| term.weights.iter().chain([&term.amplitude]));
    let of_factors = kernel.factors().flat_map(|factor| factor.scales.iter().chain(&factor.parameters));
    of_terms.chain(of_factors).max().map_or(0, |last| last + 1)
}

impl Model {
    /// A model with even noise. Its setting is the kernel's hyperparameters, and then the noise.
    pub fn new(kernel: Kernel, level: Level) -> Self {
        Self {
            layout: Layout::new(hyperparameter_count(&kernel), 0, 0, 1),
            kernel,
            level,
            slopes: Vec::new(),
            mean_function: None,
            field: None,
            noise: Noise::Even,
            backend: linalg_core::backends()[0],
        }
    }

    /// The standard deviation of the extra noise at one of some points.
    ///
    /// # Panics
    ///
    /// If the noise is by group, and the point's code is not that of a group.
    pub fn noise_sd(&self, setting: &[f64], points: &Points, row: usize) -> f64 {
        let block = &setting[self.layout.noise.clone()];
        match self.noise {
            Noise::None => 0.0,
            Noise::Even => block[0],
            Noise::ByGroup { input } => {
                block[self.group(points.along(input)[row]).expect("the point has the code of a group")]
            }
        }
    }

    fn group(&self, code: f64) -> Option<usize> {
        let group = code as usize;
        (group as f64 == code && group < self.layout.noise.len()).then_some(group)
    }

    /// The mean function at some points, if there is one.
    pub(crate) fn mean_values(&self, setting: &[f64], points: &Points) -> Option<Vec<f64>> {
        let values = self.mean_function.as_ref()?.values(&setting[self.layout.mean.clone()], points);
        assert_eq!(values.len(), points.count(), "a mean function gives a value for each point");
        Some(values)
    }

    /// What is wrong with the layout, if anything.
    pub(crate) fn check_layout(&self) -> Result<(), String> {
        let needed = hyperparameter_count(&self.kernel);
        let given = self.layout.kernel.len();
        if given < needed {
            return Err(format!("the kernel reads {needed} hyperparameters, and its block has {given}"));
        }
        match (self.noise, self.layout.noise.len()) {
            (Noise::None, 0) | (Noise::Even, 1) | (Noise::ByGroup { .. }, 1..) => Ok(()),
            (noise, length) => Err(format!("`Noise::{noise:?}` cannot have a block of {length}")),
        }
    }

    /// The group of each point, if the noise is by group.
    pub(crate) fn groups(&self, points: &Points) -> Result<Option<Arc<[u32]>>, String> {
        let Noise::ByGroup { input } = self.noise else { return Ok(None) };
        if input >= points.inputs() {
            return Err(format!("the groups are in input {input}, which the data lack"));
        }
        let last = self.layout.noise.len() - 1;
        let group = |&code: &f64| match self.group(code) {
            Some(group) => Ok(group as u32),
            None => Err(format!("a row has the group {code}, which is not a whole number from 0 to {last}")),
        };
        points.along(input).iter().map(group).collect::<Result<_, _>>().map(Some)
    }
}
