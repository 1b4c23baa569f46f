//! What a smoothing run found, as plain data for `report`.

mod advice;
mod checks;
mod densities;
mod likelihood;
mod marginals;
mod misfit;
mod outliers;
mod settings;
mod summary;

use std::sync::Arc;
use std::time::Instant;

pub(crate) use checks::Checks;
pub use densities::Density;
use ndarray::Array2;
pub use settings::{SettingRow, Settings};
pub use summary::{Accuracy, ColumnNames, Derivative, Mode, Seconds, Statistics, Summary};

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
    pub residuals: Arc<Residuals>,
    /// The rows moved to the covariates' means, where there are covariates.
    adjusted: Option<Vec<f64>>,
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
    pub fn of(fit: Arc<Fit>, progress: &dyn Progress) -> Result<Self> {
        let given = Targets::given(&fit.config, &fit.data)?;
        rayon::scope(|_| Self::at(fit, given, progress))
    }

    fn at(fit: Arc<Fit>, given: Option<Targets>, progress: &dyn Progress) -> Result<Self> {
        let mut seconds = Seconds { inference: fit.seconds, ..Seconds::default() };
        let (mut summary, predict) = (timed(&mut seconds.inference, || fit.summary()), &fit.config.predict);
        let (start, is_default) = (Instant::now(), given.is_none());
        let targets = given.unwrap_or_else(|| Targets::covering(&fit, None));
        let (mut count, limit) = (predict.draws(), fit.ensemble().draw_limit());
        if count > 0 && targets.points.count() > limit {
            count = 0;
            summary.warnings.push(advice::no_draws(targets.points.count(), limit));
        }
        summary.warnings.extend(targets.is_coarse.then(|| advice::coarse_curve(targets.points.count())));
        let predicted = drawn(&fit, &targets, count, progress)?;
        summary.warnings.extend_from_slice(&targets.points.warnings);
        let shown = (targets.layout.is_none() && !predict.is_brief)
            .then(|| Targets::covering(&fit, Some(&targets.points.x)));
        let overview = shown.as_ref().map(|shown| {
            let most = if shown.layout == Some(Layout::Line) { SHOWN_DRAWS } else { 1 };
            drawn(
                &fit,
                shown,
                if shown.points.count() <= limit { predict.draws().min(most) } else { 0 },
                progress,
            )
        });
        summary.accuracy = Accuracy::of(&predicted);
        answer_questions(&fit, &mut summary, progress)?;
        seconds.predict = start.elapsed().as_secs_f64();
        let Checks { residuals, warnings } = timed(&mut seconds.residuals, || fit.checks(progress))?.clone();
        summary.warnings.extend(warnings);
        Ok(Self {
            layout: shown.as_ref().unwrap_or(&targets).layout.unwrap_or(Layout::Line),
            default_grid: targets.axes.filter(|_| is_default),
            overview: overview.transpose()?,
            summary: Summary { loo: residuals.score, seconds, ..summary },
            adjusted: fit.ensemble().adjusted_rows()?,
            fit,
            predicted,
            residuals,
        })
    }

    /// A row of the data as a figure shows it beside the curve.
    pub fn datum(&self, row: usize) -> f64 {
        self.adjusted.as_ref().map_or_else(|| self.fit.data.shown(row), |adjusted| adjusted[row])
    }

    /// Whether [`Smoothing::datum`] takes the effects of covariates out.
    pub fn is_adjusted(&self) -> bool {
        self.adjusted.is_some()
    }

    /// The function at points that suit a figure.
    pub fn shown(&self) -> &Drawn {
        self.overview.as_ref().unwrap_or(&self.predicted)
    }
}

fn drawn(fit: &Fit, targets: &Targets, count: usize, progress: &dyn Progress) -> Result<Drawn> {
    let draws =
        fit.ensemble().draw(&targets.points, count, fit.config.inference.seed, progress).map_err(|error| {
            match error {
                Error::Input(problem) => fit.config.source.fault("predict", problem),
                failure => failure,
            }
        });
    Ok(Drawn { draws: draws?, curve: fit.ensemble().predict_at(&targets.points, progress)? })
}

fn answer_questions(fit: &Fit, summary: &mut Summary, progress: &dyn Progress) -> Result<()> {
    let (predict, data) = (&fit.config.predict, &fit.data);
    let whole = [0.0, data.dataset.spans[0]].map(|x| data.restored(data.dataset.origin[0] + x)).into();
    let searched = predict.maximum.map(|range| range.unwrap_or(whole));
    summary.covariates = fit.ensemble().coefficients()?;
    if data.inputs.len() > 2 {
        summary.relevance = fit.relevance()?;
    }
    summary.integral = predict.integral.map(|range| fit.integral(range, progress)).transpose()?;
    summary.maximum = searched.map(|range| fit.maximum(range, progress)).transpose()?;
    if predict.derivative {
        let smooth = fit.ensemble().differentiable(&[])?;
        let derivative = Derivative {
            kernels: smooth.iter().map(|kept| kept.part.candidate.name.clone()).collect(),
            weight: if smooth.is_empty() {
                1.0
            } else {
                smooth.iter().flat_map(|kept| &kept.part.weights).sum()
            },
            maximum: searched.map(|range| fit.steepest(range, progress)).transpose()?,
        };
        summary.warnings.extend(advice::partial_derivative(&derivative));
        summary.derivative = Some(derivative);
    }
    Ok(())
}
