//! The observation model y = m(θ) + Hf + ε(θ), and where each part finds its parameters in a setting.

use std::ops::Range;
use std::sync::Arc;

use kernels::{Kernel, Points};
use linalg_core::Backend;

use crate::departures::{Departures, Slots};
use crate::field::Field;
use crate::mean::{Level, Slope};
use crate::noise::Noise;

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
    /// The parameters of the [`Departures`].
    pub departures: Range<usize>,
}

impl Layout {
    /// Blocks of these lengths, in this order.
    pub fn new(kernel: usize, mean: usize, likelihood: usize, noise: usize) -> Self {
        let kernel = 0..kernel;
        let mean = kernel.end..kernel.end + mean;
        let likelihood = mean.end..mean.end + likelihood;
        let noise = likelihood.end..likelihood.end + noise;
        Self { kernel, mean, likelihood, noise, departures: 0..0 }
    }

    /// The length of a setting.
    pub fn width(&self) -> usize {
        let blocks = [&self.kernel, &self.mean, &self.likelihood, &self.noise, &self.departures];
        blocks.iter().fold(0, |width, block| width.max(block.end))
    }

    /// Those of some columns that lie in the kernel's block, counted from its start.
    pub(crate) fn within_kernel(&self, columns: &[usize]) -> Vec<usize> {
        self.kernel.clone().filter(|k| columns.contains(k)).map(|k| k - self.kernel.start).collect()
    }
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
    /// How the data depart from all that. Set them by [`Model::with_departures`].
    pub departures: Departures,
    /// The blocks of a setting.
    pub layout: Layout,
    /// The dense factorisations.
    pub backend: &'static dyn Backend,
}

/// How many entries of a setting a kernel reads.
fn hyperparameter_count(kernel: &Kernel) -> usize {
    let of_terms = kernel.terms.iter().flat_map(|term| term.weights.iter().chain([&term.amplitude]));
    let of_factors = kernel.factors().flat_map(|factor| factor.scales.iter().chain(&factor.parameters));
    let of_zoom = kernel.zoom.iter().flat_map(|zoom| [&zoom.centre, &zoom.width]);
    of_terms.chain(of_factors).chain(of_zoom).chain(&kernel.shear).max().map_or(0, |last| last + 1)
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
            departures: Departures::default(),
            backend: linalg_core::backends()[0],
        }
    }

    /// The same model with these departures, whose block then ends a setting.
    #[must_use]
    pub fn with_departures(mut self, departures: Departures) -> Self {
        self.layout.departures = 0..0;
        let start = self.layout.width();
        self.layout.departures = start..departures.slots(start).places.end;
        Self { departures, ..self }
    }

    /// Where a setting holds the parameters of its departures.
    pub fn slots(&self) -> Slots {
        self.departures.slots(self.layout.departures.start)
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
        if self.slots().places.end != self.layout.departures.end {
            return Err("the departures do not match their block".into());
        }
        self.check_noise()
    }
}
