//! One of the rival models.

use gp_posterior::{Layout, Model, Noise};

use super::variant::Variant;
use crate::model::Choice;

/// What a hyperparameter does to the likelihood. Those that change the most work come first.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub(crate) enum Kind {
    /// A period along this input.
    Period(usize),
    Length,
    Number,
    /// A noise or a dispersion.
    Noise,
    Amplitude,
}

#[derive(Clone, Debug)]
pub(crate) struct Hyperparameter {
    /// The names that lead to it in the model.
    pub path: Vec<String>,
    /// The group that it belongs to, where each has one under the same prior.
    pub group: Option<String>,
    pub kind: Kind,
    pub choice: Choice,
    /// Whether the model left it out.
    pub is_default: bool,
    /// A value that the data suggest, to start searching from.
    pub guess: Option<f64>,
}

impl Hyperparameter {
    /// Whether it belongs to a departure. Results describe those in words, and configs do not state them.
    pub fn is_of_rival(&self) -> bool {
        self.path[0] == "rivals"
    }

    pub fn name(&self) -> String {
        self.path.iter().chain(&self.group).map(String::as_str).collect::<Vec<_>>().join(".")
    }
}

/// One of the rival models.
#[derive(Clone)]
pub(crate) struct Candidate {
    pub name: String,
    pub model: Model,
    /// One for each entry of a setting, in the blocks of the model's layout.
    pub parameters: Vec<Hyperparameter>,
    /// Runs of interchangeable hyperparameters that are kept in descending order.
    pub ordered: Vec<Vec<usize>>,
    /// For each of the kernel's products, the columns of groups that have their own copy of it.
    pub groups: Vec<Vec<usize>>,
    /// Whether it only joins its rivals if it passes a trial.
    pub is_on_trial: bool,
    pub variant: Variant,
    /// Its prior odds against a plain model.
    pub log_odds: f64,
}

impl Candidate {
    /// The indices of the hyperparameters that have a prior.
    pub fn free(&self) -> impl Iterator<Item = usize> {
        (0..self.parameters.len()).filter(|&k| self.parameters[k].choice.prior().is_some())
    }

    /// Whether a part of its kernel keeps its phase over any number of periods.
    pub fn repeats(&self) -> bool {
        self.model.kernel.factors().any(|factor| factor.kind.repeats)
    }

    /// Numbers that tell its priors and fixed values from those of another model.
    pub fn fingerprint(&self) -> impl Iterator<Item = f64> {
        let of_choice = |parameter: &Hyperparameter| match &parameter.choice {
            Choice::Fixed(value) => [*value; 3],
            Choice::Free(prior) => prior.bulk().map(|coordinate| prior.value(coordinate)),
        };
        self.parameters.iter().flat_map(of_choice).chain([self.model.level.mu, self.model.level.sigma])
    }

    /// The Gaussian model of its pseudo-observations, for a first search. A dispersion acts there as a noise does.
    pub fn gaussian_model(&self) -> Model {
        let Layout { kernel, mean, likelihood, noise, .. } = &self.model.layout;
        let has_dispersion =
            self.parameters[likelihood.clone()].last().is_some_and(|last| last.kind == Kind::Noise);
        if noise.is_empty() && has_dispersion {
            let layout = Layout::new(kernel.len(), mean.len(), likelihood.len() - 1, 1);
            Model { noise: Noise::Even, layout, ..self.model.clone() }
        } else {
            self.model.clone()
        }
    }

    /// Whether the scatter has hyperparameters of its own.
    pub fn has_scatter_parameters(&self) -> bool {
        !self.model.layout.likelihood.is_empty() || !self.model.layout.noise.is_empty()
    }

    /// One of the noises in a setting. It is zero under a likelihood that has none.
    pub fn noise(&self, setting: &[f64], which: usize) -> f64 {
        setting[self.model.layout.noise.clone()].get(which).copied().unwrap_or(0.0)
    }

    /// What best measures the scatter beyond that of the data's sizes: a noise, or else a dispersion.
    pub fn extra_scatter(&self, setting: &[f64], which: usize) -> f64 {
        let mut spreads =
            self.parameters.iter().zip(setting).filter(|(parameter, _)| parameter.kind == Kind::Noise);
        match self.model.layout.noise.is_empty() {
            true => spreads.next().map_or(0.0, |(_, dispersion)| *dispersion),
            false => self.noise(setting, which),
        }
    }

    /// Whether both have the same hyperparameters under the same priors.
    pub fn has_parameters_of(&self, other: &Self) -> bool {
        let is_same = |(a, b): (&Hyperparameter, &Hyperparameter)| a.path == b.path && a.choice == b.choice;
        self.parameters.len() == other.parameters.len()
            && self.parameters.iter().zip(&other.parameters).all(is_same)
    }

    pub fn position(&self, name: &str) -> Option<usize> {
        self.parameters.iter().position(|parameter| parameter.name() == name)
    }

    /// A setting from the priors, given uniform random numbers.
    pub fn draw_setting(&self, mut uniform: impl FnMut() -> f64) -> Vec<f64> {
        let draw = |parameter: &Hyperparameter| match &parameter.choice {
            Choice::Fixed(value) => *value,
            Choice::Free(prior) => prior.quantile(uniform()),
        };
        let mut setting: Vec<f64> = self.parameters.iter().map(draw).collect();
        for run in &self.ordered {
            let mut values: Vec<f64> = run.iter().map(|&k| setting[k]).collect();
            values.sort_by(|a, b| b.total_cmp(a));
            run.iter().zip(values).for_each(|(&k, value)| setting[k] = value);
        }
        setting
    }
}
