//! The builder of a model and of how it is computed.

use std::sync::Arc;

use experiment::{Config, Data, Fit};
use gp_inference::Column;

use crate::{
    Allowance, Choice, Columns, Family, Field, Inference, Integrator, Kernel, Level, Method, Model,
    Posterior, Progress, Response, Result, Rival, SolverChoice, SolverFactory,
};

/// A model, and how to compute its posterior. Columns are named as they are among [`Columns::others`].
///
/// The methods set what is usual. The fields hold all that a config can state.
#[derive(Clone, Default)]
#[must_use]
pub struct Smoother {
    /// What is assumed.
    pub model: Model,
    /// How to compute with it.
    pub inference: Inference,
}

fn named(column: &str) -> Column {
    Column::Name(column.into())
}

impl Smoother {
    /// The default model, which averages over kernels from rough to smooth.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the covariance of the function.
    pub fn kernel(mut self, kernel: Kernel) -> Self {
        self.model.kernel = kernel;
        self
    }

    /// Sets how the data scatter around the function.
    pub fn likelihood(mut self, family: Family) -> Self {
        self.model.likelihood.family = family;
        self.model.likelihood.is_stated = true;
        self
    }

    /// Fixes one of the likelihood's own parameters, or gives it a prior.
    pub fn likelihood_parameter(mut self, name: &str, choice: impl Into<Choice>) -> Self {
        let given = &mut self.model.likelihood.given;
        given.retain(|(other, _)| other != name);
        given.push((name.into(), choice.into()));
        self
    }

    /// Fixes the standard deviation that is added in quadrature to any error bars, or gives it a prior.
    pub fn noise(mut self, choice: impl Into<Choice>) -> Self {
        self.model.likelihood.noise = Some(choice.into());
        self
    }

    /// Gives each value of a column a noise of its own.
    pub fn noise_by(mut self, column: &str) -> Self {
        self.model.likelihood.noise_by = Some(named(column));
        self
    }

    /// States the period of a season. Call it again for another.
    pub fn period(mut self, period: f64) -> Self {
        self.model.mean.periods.push(period);
        self
    }

    /// Asks for a rival model, or refuses it.
    pub fn rival(mut self, rival: Rival, allowance: Allowance) -> Self {
        self.model.rivals.set(rival, allowance);
        self
    }

    /// Names the column of exposures for counts, or of trials for successes.
    pub fn sizes(mut self, column: &str) -> Self {
        self.model.likelihood.size = Some(named(column));
        self
    }

    /// Adds a column with a linear effect.
    pub fn covariate(mut self, column: &str) -> Self {
        self.model.mean.covariates.push(named(column));
        self
    }

    /// Sets the normal prior of the constant that the function varies around. A `sigma` of zero fixes it.
    pub fn level(mut self, mu: f64, sigma: f64) -> Self {
        self.model.mean.level = Some(Level { mu, sigma });
        self
    }

    /// Puts the function on the nodes of a grid.
    pub fn field(mut self, field: Field) -> Self {
        self.model.field = Some(field);
        self
    }

    /// Works in the logs of the inputs.
    pub fn log_x(mut self) -> Self {
        self.model.view.log_x = true;
        self
    }

    /// Works in the log of y.
    pub fn log_y(mut self) -> Self {
        self.model.view.log_y = true;
        self
    }

    /// Computes every likelihood with this solver.
    pub fn solver(mut self, solver: impl SolverFactory + 'static) -> Self {
        self.inference.solver = SolverChoice::Stated(Arc::new(solver));
        self
    }

    /// Integrates over the hyperparameters with this integrator.
    pub fn integrator(mut self, integrator: impl Integrator + 'static) -> Self {
        self.inference.method = Method::Integrator(Arc::new(integrator));
        self
    }

    /// Sets the seed of every random number.
    pub fn seed(mut self, seed: u64) -> Self {
        self.inference.seed = seed;
        self
    }

    /// The posterior, given these data. Rows with a NaN are left out.
    pub fn fit(&self, columns: Columns) -> Result<Posterior> {
        self.fit_with_progress(columns, &())
    }

    /// The same, with news of the work and a way to stop it.
    pub fn fit_with_progress(&self, columns: Columns, progress: &dyn Progress) -> Result<Posterior> {
        let (config, data) = self.prepare(columns)?;
        Fit::new(config, data, progress).map(Posterior::from)
    }

    /// The posterior of the [`Smoother::field`], where each complete row saw it through `response`.
    pub fn fit_with_response(
        &self,
        columns: Columns,
        response: &dyn Response,
        progress: &dyn Progress,
    ) -> Result<Posterior> {
        let (config, data) = self.prepare(columns)?;
        Fit::with_response(config, data, response, progress).map(Posterior::from)
    }

    fn prepare(&self, columns: Columns) -> Result<(Config, Data)> {
        let config = Config::of(self.model.clone(), self.inference.clone(), &columns.x)?;
        Data::new(columns, &config).map(|data| (config, data))
    }
}
