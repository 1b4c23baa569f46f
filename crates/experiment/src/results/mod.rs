//! What a smoothing run found, as plain data for `report`.

mod advice;
mod densities;
mod likelihood;
mod marginals;
mod misfit;
mod settings;
mod summary;

use std::sync::Arc;
use std::time::Instant;

pub use densities::Density;
use ndarray::Array2;
pub use settings::{SettingRow, Settings};
pub use summary::{Accuracy, Derivative, Mode, Seconds, Statistics, Summary};

use crate::config::Axis;
use crate::predict::targets::{Layout, Targets};
use crate::{Config, Curve, Data, Error, Fit, Progress, Residuals, Result};

/// A curve with its joint draws.
#[derive(Clone, Debug)]
pub struct Drawn {
    /// The posterior at each point.
    pub curve: Curve,
    /// A row for each point and a column for each draw.
    pub draws: Array2<f64>,
}

/// A fit with everything that its config asks of it.
pub struct Smoothing {
    /// The posterior.
    pub fit: Arc<Fit>,
    /// The contents of `summary.json`.
    pub summary: Summary,
    /// The function at the config's points.
    pub predicted: Drawn,
    /// Each observation against the curve.
    pub residuals: Residuals,
    /// The function at other points, where the config's own cannot be drawn.
    overview: Option<Drawn>,
    /// How the points of [`Smoothing::shown`] are arranged.
    pub layout: Layout,
    pub(crate) default_grid: Option<Vec<Axis>>,
}

/// A curve shows no more draws than this, and a map shows one.
const SHOWN_DRAWS: usize = 8;

fn timed<T>(seconds: &mut f64, work: impl FnOnce() -> T) -> T {
    let start = Instant::now();
    let result = work();
    *seconds += start.elapsed().as_secs_f64();
    result
}

impl Smoothing {
    /// Fits, predicts and summarises.
    pub fn new(config: impl Into<Arc<Config>>, data: Data, progress: &dyn Progress) -> Result<Self> {
        let config = config.into();
        let given = Targets::given(&config, &data)?;
        Self::at(Arc::new(Fit::new(config, data, progress)?), given, progress)
    }

    /// Predicts and summarises a fit that has been made.
    pub fn of(fit: Arc<Fit>) -> Result<Self> {
        let given = Targets::given(&fit.config, &fit.data)?;
        rayon::scope(|_| Self::at(fit, given, &()))
    }

    fn at(fit: Arc<Fit>, given: Option<Targets>, progress: &dyn Progress) -> Result<Self> {
        let mut seconds = Seconds { inference: fit.seconds, ..Seconds::default() };
        let (mut summary, predict) = (timed(&mut seconds.inference, || fit.summary()), &fit.config.predict);
        progress.stage("predicting");
        let (start, is_default) = (Instant::now(), given.is_none());
        let targets = given.unwrap_or_else(|| Targets::covering(&fit, None));
        let (mut count, limit) = (predict.draws(), fit.ensemble().draw_limit());
        if count > 0 && targets.points.nrows() > limit {
            count = 0;
            summary.warnings.push(advice::no_draws(targets.points.nrows(), limit));
        }
        summary.warnings.extend(targets.is_coarse.then(|| advice::coarse_curve(targets.points.nrows())));
        let predicted = drawn(&fit, &targets, count)?;
        let shown = (targets.layout.is_none() && !predict.is_brief)
            .then(|| Targets::covering(&fit, Some(&targets.points)));
        let overview = shown.as_ref().map(|shown| {
            let most = if shown.layout == Some(Layout::Line) { SHOWN_DRAWS } else { 1 };
            drawn(&fit, shown, if shown.points.nrows() <= limit { predict.draws().min(most) } else { 0 })
        });
        summary.accuracy = Accuracy::of(&predicted);
        answer_questions(&fit, &mut summary)?;
        seconds.predict = start.elapsed().as_secs_f64();
        progress.stage("checking the residuals");
        let residuals = timed(&mut seconds.residuals, || fit.residuals())?;
        timed(&mut seconds.residuals, || {
            summary.warnings.extend(misfit::of_residuals(&fit.data, &residuals));
            summary.warnings.extend(likelihood::better(&fit.data, &residuals));
            summary.warnings.extend((!predict.is_brief).then(|| misfit::of_scales(&fit)).flatten());
        });
        Ok(Self {
            layout: shown.as_ref().unwrap_or(&targets).layout.unwrap_or(Layout::Line),
            default_grid: targets.axes.filter(|_| is_default),
            overview: overview.transpose()?,
            summary: Summary { loo: residuals.score, seconds, ..summary },
            fit,
            predicted,
            residuals,
        })
    }

    /// The function at points that suit a figure.
    pub fn shown(&self) -> &Drawn {
        self.overview.as_ref().unwrap_or(&self.predicted)
    }
}

fn drawn(fit: &Fit, targets: &Targets, count: usize) -> Result<Drawn> {
    let draws =
        fit.ensemble().draw(targets.points.view(), count, fit.config.inference.seed).map_err(|error| {
            match error {
                Error::Input(problem) => fit.config.source.fault("predict", problem),
                failure => failure,
            }
        });
    Ok(Drawn { draws: draws?, curve: fit.ensemble().predict(targets.points.view())? })
}

fn answer_questions(fit: &Fit, summary: &mut Summary) -> Result<()> {
    let (predict, data) = (&fit.config.predict, &fit.data);
    let whole = [0.0, data.dataset.spans[0]].map(|x| data.restored(data.dataset.origin[0] + x)).into();
    let searched = predict.maximum.map(|range| range.unwrap_or(whole));
    summary.covariates = fit.coefficients()?;
    if data.inputs.len() > 2 {
        summary.relevance = fit.relevance()?;
    }
    summary.integral = predict.integral.map(|range| fit.integral(range)).transpose()?;
    summary.maximum = searched.map(|range| fit.maximum(range)).transpose()?;
    if predict.derivative {
        let smooth = fit.ensemble().differentiable()?;
        let derivative = Derivative {
            kernels: smooth.iter().map(|kept| kept.part.candidate.name.clone()).collect(),
            weight: if smooth.is_empty() {
                1.0
            } else {
                smooth.iter().flat_map(|kept| &kept.part.weights).sum()
            },
            maximum: searched.map(|range| fit.steepest(range)).transpose()?,
        };
        summary.warnings.extend(advice::partial_derivative(&derivative));
        summary.derivative = Some(derivative);
    }
    Ok(())
}
