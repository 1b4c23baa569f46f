//! What is assumed of the data, before any are seen. Whatever is left out gets a default in the data's own units.

mod axis;
mod choice;
mod field;
mod kernel;
mod observation;
mod rivals;

pub use axis::Axis;
pub use choice::Choice;
pub use field::Field;
use gp_posterior::Level;
pub(crate) use kernel::term_name;
pub use kernel::{Alternative, Given, Kernel, SLOW};
use likelihoods::Size;
pub use observation::Observation;
pub use rivals::{Allowance, Rival, Rivals};
use series::Column;

use crate::{Error, Result};

/// Each one is a further column in every solve.
const MAX_COVARIATES: usize = 32;
/// Each is dozens of columns. A day, a week and a year leave room for one more.
pub(crate) const MAX_SEASONS: usize = 4;

/// y = mean + f + noise, or y drawn from a likelihood around mean + f, where f is a Gaussian process.
#[derive(Clone)]
pub struct Model {
    /// The covariance of f.
    pub kernel: Kernel,
    /// The part that is linear in its coefficients.
    pub mean: Mean,
    /// How the data scatter.
    pub likelihood: Observation,
    /// The departures from all that which are asked for or refused.
    pub rivals: Rivals,
    /// The nodes that f lives on, if it is interpolated between them.
    pub field: Option<Field>,
    /// How the fit sees the data.
    pub view: View,
    /// The families that default priors are taken from.
    pub families: priors::Registry,
}

/// The level, the covariates and the seasons, which are integrated out exactly.
#[derive(Clone, Debug, Default)]
pub struct Mean {
    /// The constant that the function varies around.
    pub level: Option<Level>,
    /// The columns that have a linear effect.
    pub covariates: Vec<Column>,
    /// The periods of the seasons that the curve is known to have.
    pub periods: Vec<f64>,
}

/// The scales that a fit works in, and the rows that it takes.
#[derive(Clone, Debug, Default)]
pub struct View {
    /// Whether it works in the logs of the inputs.
    pub log_x: bool,
    /// Whether it works in the log of y.
    pub log_y: bool,
    /// Ranges of the first input whose rows are predicted, and not fitted.
    pub exclude: Vec<(f64, f64)>,
}

/// What a column other than x, y and the error bars is for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role {
    /// Each of its values has its own copy of a term of the kernel.
    Group,
    /// It has a linear effect.
    Covariate,
    /// Each of its values has its own noise.
    NoiseGroup,
    /// It holds exposures or numbers of trials.
    Size(Size),
}

impl Role {
    /// The dotted name of the part of a model that asks for it.
    pub fn key(self) -> &'static str {
        match self {
            Self::Group => "kernel",
            Self::Covariate => "mean.covariates",
            Self::NoiseGroup => "likelihood.noise_by",
            Self::Size(Size::Trials) => "data.trials",
            Self::Size(_) => "data.exposure",
        }
    }

    /// Whether its values only tell rows apart.
    pub fn is_label(self) -> bool {
        matches!(self, Self::Group | Self::NoiseGroup)
    }
}

impl Default for Model {
    fn default() -> Self {
        Self {
            kernel: Kernel::default(),
            mean: Mean::default(),
            likelihood: Observation::default(),
            rivals: Rivals::default(),
            field: None,
            view: View::default(),
            families: priors::Registry::builtin(),
        }
    }
}

impl Model {
    /// The further columns that it needs, in the order in which [`crate::Data`] holds them.
    pub fn other_columns(&self) -> Vec<(Role, Column)> {
        let likelihood = &self.likelihood;
        let groups = self.kernel.groups().into_iter().map(|column| (Role::Group, column));
        groups
            .chain(self.mean.covariates.iter().map(|column| (Role::Covariate, column.clone())))
            .chain(likelihood.noise_by.clone().map(|column| (Role::NoiseGroup, column)))
            .chain(likelihood.size.clone().map(|column| (Role::Size(likelihood.family.size()), column)))
            .collect()
    }

    /// Checks what can be checked without the data.
    pub fn check(&self) -> Result<()> {
        self.kernel.check()?;
        self.likelihood.check(self.view.log_y)?;
        if self.mean.covariates.len() > MAX_COVARIATES {
            return Err(Error::at("mean.covariates", format!("there may be up to {MAX_COVARIATES}")));
        }
        if self.mean.periods.len() > MAX_SEASONS
            || self.mean.periods.iter().any(|period| !(f64::MIN_POSITIVE..=f64::MAX).contains(period))
        {
            return Err(Error::at(
                "mean.periods",
                format!("there may be up to {MAX_SEASONS}, each above zero"),
            ));
        }
        if self.mean.level.is_some_and(|level| !(level.mu + level.sigma).is_finite() || level.sigma < 0.0) {
            return Err(Error::at("mean.level", "it needs a finite mean, and a spread of zero or more"));
        }
        let Some(field) = &self.field else { return Ok(()) };
        field.check(self.view.log_x)?;
        if self.kernel.groups().is_empty() {
            Ok(())
        } else {
            Err(Error::at("field", "a field cannot have a term with a `group`"))
        }
    }
}
