//! What a smoothing run found, as plain data for `report`.

mod advice;
mod departures;
mod finding;
mod summary;
mod targets;

use std::sync::Arc;
use std::time::Instant;

use gp_inference::Targets;
use gp_inference::model::Axis;
use ndarray::Array2;
pub use summary::{ColumnNames, Derivative, ModelSummary, Seconds, Summary};

use crate::{Accuracy, Config, Curve, Data, Fit, Layout, Predictor, Progress, Residuals, Result};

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
    /// The grid that was chosen for it, if the config gave no points.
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
        let given = targets::given(&config, &data)?;
        Self::at(Arc::new(Fit::new(config, data, progress)?), given, progress)
    }

    /// Predicts and summarises a fit that has been made.
    pub fn of(fit: Arc<Fit>, progress: &dyn Progress) -> Result<Self> {
        let given = targets::given(fit.config(), fit.data())?;
        rayon::scope(|_| Self::at(fit, given, progress))
    }

    fn at(fit: Arc<Fit>, given: Option<(Targets, Vec<String>)>, progress: &dyn Progress) -> Result<Self> {
        let mut seconds = Seconds { inference: fit.seconds, ..Seconds::default() };
        let mut summary = timed(&mut seconds.inference, || fit.summary());
        let start = Instant::now();
        let predictor @ Predictor { config, ensemble } = fit.predictor();
        let is_default = given.is_none();
        let (targets, of_points) = given.unwrap_or_else(|| (ensemble.covering(None), Vec::new()));
        let limit = ensemble.draw_limit();
        let draws_at = |targets: &Targets| if targets.points.count() <= limit { config.draws() } else { 0 };
        if draws_at(&targets) < config.draws() {
            summary.warnings.push(advice::no_draws(targets.points.count(), limit));
        }
        summary.warnings.extend(targets.is_coarse.then(|| advice::coarse_curve(targets.points.count())));
        let predicted = drawn(predictor, &targets, draws_at(&targets), progress)?;
        summary.warnings.extend(of_points);
        let shown = (targets.layout.is_none() && !config.predict.is_brief)
            .then(|| ensemble.covering(Some(&targets.points.x)));
        let overview = shown.as_ref().map(|shown| {
            let most = if shown.layout == Some(Layout::Line) { SHOWN_DRAWS } else { 1 };
            drawn(predictor, shown, draws_at(shown).min(most), progress)
        });
        summary.accuracy = Accuracy::of(&predicted.curve, &predicted.draws);
        config.located(answer_questions(predictor, &mut summary, progress))?;
        seconds.predict = start.elapsed().as_secs_f64();
        let checks = timed(&mut seconds.residuals, || fit.checks(progress))?;
        summary.warnings.extend(advice::of_cautions(&checks.cautions, fit.data()));
        Ok(Self {
            layout: shown.as_ref().unwrap_or(&targets).layout.unwrap_or(Layout::Line),
            default_grid: targets.axes.filter(|_| is_default),
            overview: overview.transpose()?,
            summary: Summary { loo: checks.residuals.score, seconds, ..summary },
            adjusted: ensemble.adjusted_rows()?,
            residuals: checks.residuals.clone(),
            fit,
            predicted,
        })
    }

    /// A row of the data as a figure shows it beside the curve.
    pub fn datum(&self, row: usize) -> f64 {
        self.adjusted.as_ref().map_or_else(|| self.fit.data().shown(row), |adjusted| adjusted[row])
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

fn drawn(predictor: Predictor, targets: &Targets, count: usize, progress: &dyn Progress) -> Result<Drawn> {
    let Predictor { config, ensemble } = predictor;
    let draws = ensemble
        .draw(&targets.points, count, config.inference.seed, progress)
        .map_err(|error| targets::fault(config, error))?;
    Ok(Drawn { draws, curve: predictor.curve(&targets.points, progress)? })
}

fn answer_questions(
    predictor: Predictor,
    summary: &mut Summary,
    progress: &dyn Progress,
) -> gp_inference::Result<()> {
    let Predictor { config, ensemble } = predictor;
    let predict = &config.predict;
    let searched = predict.maximum.map(|range| range.unwrap_or(ensemble.data().range()));
    summary.covariates = ensemble.coefficients()?;
    // One or two inputs show in the figure which of them matter.
    if ensemble.data().inputs.len() > 2 {
        summary.relevance = ensemble.relevance()?;
    }
    summary.integral = predict.integral.map(|range| ensemble.integral(range, progress)).transpose()?;
    summary.maximum = searched.map(|range| ensemble.maximum(range, progress)).transpose()?;
    if predict.derivative {
        let sources = ensemble.differentiability()?;
        summary.warnings.extend(advice::partial_derivative(&sources));
        let maximum = searched.map(|range| ensemble.steepest(range, progress)).transpose()?;
        summary.derivative = Some(Derivative { kernels: sources.kernels, weight: sources.weight, maximum });
    }
    Ok(())
}
