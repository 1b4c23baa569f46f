//! What a smoothing run found, as plain data for `report`.

mod advice;
mod densities;
mod marginals;
mod settings;
mod summary;

use std::time::Instant;

pub use densities::Density;
use ndarray::Array2;
pub use settings::{SettingRow, Settings};
pub use summary::{Accuracy, Mode, Seconds, Statistics, Summary};

use crate::predict::targets::{Layout, Targets};
use crate::{Config, Curve, Data, Fit, Progress, Result};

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
    pub fit: Fit,
    /// The contents of `summary.json`.
    pub summary: Summary,
    /// The function at the config's points.
    pub predicted: Drawn,
    /// The function at other points, where the config's own cannot be drawn.
    overview: Option<Drawn>,
    /// How the points of [`Smoothing::shown`] are arranged.
    pub layout: Layout,
    pub(crate) default_grid: Option<Vec<crate::config::Axis>>,
}

/// Figures show no more draws than this.
const SHOWN_DRAWS: usize = 8;

impl Smoothing {
    /// Fits, predicts and summarises.
    pub fn new(config: Config, data: Data, progress: &dyn Progress) -> Result<Self> {
        let (given, start) = (Targets::given(&config, &data)?, Instant::now());
        let fit = Fit::new(config, data, progress)?;
        let mut summary = fit.summary();
        summary.seconds.inference = start.elapsed().as_secs_f64();
        progress.stage("predicting");
        let (start, is_default) = (Instant::now(), given.is_none());
        let targets = given.unwrap_or_else(|| Targets::covering(&fit, None));
        let mut count = fit.config.predict.draws;
        if count > 0 && targets.points.nrows() > fit.draw_limit() {
            count = 0;
            summary.warnings.push(advice::no_draws(targets.points.nrows(), fit.draw_limit()));
        }
        summary.warnings.extend(targets.is_coarse.then(|| advice::coarse_curve(targets.points.nrows())));
        let predicted = drawn(&fit, &targets, count)?;
        let shown = targets.layout.is_none().then(|| Targets::covering(&fit, Some(&targets.points)));
        let overview = shown.as_ref().map(|shown| {
            let can_draw = shown.points.nrows() <= fit.draw_limit();
            drawn(&fit, shown, if can_draw { fit.config.predict.draws.min(SHOWN_DRAWS) } else { 0 })
        });
        summary.accuracy = Accuracy::of(&predicted);
        summary.seconds.predict = start.elapsed().as_secs_f64();
        Ok(Self {
            layout: shown.as_ref().unwrap_or(&targets).layout.unwrap_or(Layout::Line),
            default_grid: targets.axes.filter(|_| is_default),
            overview: overview.transpose()?,
            fit,
            summary,
            predicted,
        })
    }

    /// The function at points that suit a figure.
    pub fn shown(&self) -> &Drawn {
        self.overview.as_ref().unwrap_or(&self.predicted)
    }
}

fn drawn(fit: &Fit, targets: &Targets, count: usize) -> Result<Drawn> {
    let draws = fit.draw(targets.points.view(), count, fit.config.inference.seed);
    let draws = draws.map_err(|error| match error {
        crate::Error::Input(problem) => fit.config.source.fault("predict", problem),
        failure => failure,
    });
    Ok(Drawn { draws: draws?, curve: fit.predict(targets.points.view())? })
}
