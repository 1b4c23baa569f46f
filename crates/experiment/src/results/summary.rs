//! The contents of `summary.json`.

use indexmap::{IndexMap, IndexSet};
use serde::Serialize;

use super::{Drawn, advice};
use crate::fit::Place;
use crate::{Band, Columns, FORMAT, Fit, Interval, Maximum, Reading, Score, Series};

/// One hyperparameter's posterior.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[allow(missing_docs)]
pub struct Statistics {
    pub mean: f64,
    pub sd: f64,
    /// The value at the peak of the most probable mode.
    pub mode: f64,
    pub q025: f64,
    pub q16: f64,
    pub median: f64,
    pub q84: f64,
    pub q975: f64,
}

/// A hill of the posterior.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Mode {
    /// Its share of the whole posterior.
    pub probability: f64,
    /// The kernel that it belongs to.
    pub kernel: String,
    /// The free hyperparameters at its peak.
    pub at: IndexMap<String, f64>,
}

/// How close the estimates come to the function that simulated data came from.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Accuracy {
    /// The root mean square error of each estimate, at the predicted points.
    pub rmse: IndexMap<&'static str, f64>,
    /// The share of those points at which the 95% band holds the truth.
    pub coverage: f64,
}

/// Where the derivative comes from.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Derivative {
    /// The kernels that have one.
    pub kernels: Vec<String>,
    /// Their share of the posterior.
    pub weight: f64,
    /// Its highest point, if that was asked for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub maximum: Option<Maximum>,
}

/// Where the time went.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
#[allow(missing_docs)]
pub struct Seconds {
    pub read: f64,
    pub inference: f64,
    pub predict: f64,
    pub residuals: f64,
    pub write: f64,
}

/// The columns that were fitted, each with any unit that it was converted to.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[allow(missing_docs)]
pub struct ColumnNames {
    pub x: Vec<String>,
    pub y: String,
    pub err: Option<String>,
}

impl From<&Columns> for ColumnNames {
    fn from(columns: &Columns) -> Self {
        let x = columns.x.iter().map(Series::title).collect();
        Self { x, y: columns.y.title(), err: columns.err.as_ref().map(Series::title) }
    }
}

/// The numbers that describe a fit.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Summary {
    /// The version of the run folder's format.
    pub format: u32,
    /// The number of rows fitted.
    pub n: usize,
    /// The number of rows with a missing value.
    pub rows_skipped: usize,
    /// The columns that were fitted.
    pub columns: ColumnNames,
    /// How their file was taken.
    #[serde(flatten)]
    pub reading: Reading,
    /// How the data were taken to scatter.
    pub likelihood: &'static str,
    /// The integrators that were used.
    pub method: String,
    /// The solvers that were used.
    pub solver: String,
    /// The number of likelihoods computed.
    pub evaluations: usize,
    /// The log probability of the data. `None` for a constant y, and under MGVI.
    pub log_evidence: Option<f64>,
    /// Each kernel's probability.
    pub kernels: IndexMap<String, f64>,
    /// Each kernel's solver.
    pub solvers: IndexMap<String, &'static str>,
    /// Each free hyperparameter's posterior.
    pub hyperparameters: IndexMap<String, Statistics>,
    /// The hills of the posterior, most probable first.
    pub modes: Vec<Mode>,
    /// The free hyperparameters at the joint maximum, if that was asked for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub joint_map: Option<IndexMap<String, f64>>,
    /// The coefficient of each covariate.
    #[serde(skip_serializing_if = "IndexMap::is_empty")]
    pub covariates: IndexMap<String, Band>,
    /// With three or more inputs, the share of the function's variance that each has a part in.
    #[serde(skip_serializing_if = "IndexMap::is_empty")]
    pub relevance: IndexMap<String, f64>,
    /// The integral, if that was asked for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub integral: Option<Interval>,
    /// The curve's highest point, if that was asked for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub maximum: Option<Maximum>,
    /// The derivative's sources, if it was asked for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub derivative: Option<Derivative>,
    /// The leave-one-out score. `None` where the data count as exact.
    pub loo: Option<Score>,
    /// The errors of the estimates, for simulated data.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub accuracy: Option<Accuracy>,
    /// The figures by which to judge the method, for the most probable kernel that has any.
    pub diagnostics: IndexMap<&'static str, f64>,
    /// What was found, in a sentence or two.
    pub finding: String,
    /// What to beware of, in plain words.
    pub warnings: Vec<String>,
    /// Where the time went.
    pub seconds: Seconds,
}

impl Fit {
    /// The numbers that need no prediction.
    pub fn summary(&self) -> Summary {
        let joined = |names: IndexSet<&str>| match names.len() {
            0 => "none".to_string(),
            _ => names.into_iter().collect::<Vec<_>>().join(", "),
        };
        let free = |place: &Place| {
            let candidate = self.members[place.member].model.candidate();
            candidate.free().map(|k| (candidate.parameters[k].name(), place.setting[k])).collect()
        };
        let mode = |(place, probability): &(Place, f64)| Mode {
            probability: *probability,
            kernel: self.members[place.member].name().into(),
            at: free(place),
        };
        let mut ranked: Vec<_> = self.weighed().filter(|(_, member, _)| member.probability > 0.01).collect();
        ranked.sort_by(|a, b| b.1.probability.total_cmp(&a.1.probability));
        let diagnosed = ranked.iter().find(|(_, _, posterior)| !posterior.diagnostics.is_empty());
        let pooled = self.pooled();
        let mut summary = Summary {
            format: FORMAT,
            n: self.data.dataset.count(),
            rows_skipped: self.data.skipped,
            columns: (&self.data.given).into(),
            reading: self.data.reading.clone(),
            likelihood: self.data.family.name(),
            method: joined(ranked.iter().map(|(_, _, posterior)| posterior.method).collect()),
            solver: joined(self.members.iter().map(|member| member.model.engine.solver()).collect()),
            evaluations: self.screening
                + self.members.iter().map(|member| member.model.evaluations()).sum::<usize>(),
            log_evidence: self.log_evidence,
            kernels: self.members.iter().map(|member| (member.name().into(), member.probability)).collect(),
            solvers: self
                .members
                .iter()
                .map(|member| (member.name().into(), member.model.engine.solver()))
                .collect(),
            hyperparameters: pooled.iter().map(|pooled| (pooled.name.clone(), pooled.statistics)).collect(),
            modes: self.modes.iter().map(mode).collect(),
            joint_map: self.joint_map.as_ref().map(free),
            covariates: IndexMap::new(),
            relevance: IndexMap::new(),
            integral: None,
            maximum: None,
            derivative: None,
            loo: None,
            accuracy: None,
            diagnostics: diagnosed
                .iter()
                .flat_map(|(_, _, posterior)| posterior.diagnostics.clone())
                .collect(),
            finding: String::new(),
            warnings: advice::warnings(self, &pooled),
            seconds: Seconds::default(),
        };
        summary.finding = advice::finding(self, &summary, &pooled);
        summary
    }
}

impl Summary {
    /// Its numbers as one row of a table, under dotted names.
    pub fn numbers(&self) -> IndexMap<String, f64> {
        fn flatten(name: String, value: &serde_json::Value, row: &mut IndexMap<String, f64>) {
            row.extend(value.as_f64().map(|number| (name.clone(), number)));
            value
                .as_object()
                .into_iter()
                .flatten()
                .for_each(|(key, inner)| flatten(format!("{name}.{key}"), inner, row));
        }
        let (mut row, whole) = (IndexMap::new(), serde_json::to_value(self).unwrap_or_default());
        row.extend([
            ("n".into(), self.n as f64),
            ("log_evidence".into(), self.log_evidence.unwrap_or(f64::NAN)),
        ]);
        self.hyperparameters
            .keys()
            .for_each(|name| flatten(name.clone(), &whole["hyperparameters"][name], &mut row));
        for name in
            ["kernels", "covariates", "relevance", "integral", "maximum", "derivative", "loo", "rows_skipped"]
        {
            flatten(name.into(), &whole[name], &mut row);
        }
        row
    }
}

impl Accuracy {
    pub(super) fn of(Drawn { curve, draws }: &Drawn) -> Option<Self> {
        let truth = curve.truth.as_ref()?;
        let known: Vec<usize> = (0..truth.len()).filter(|&k| truth[k].is_finite()).collect();
        let average =
            |value: &dyn Fn(usize) -> f64| known.iter().map(|&k| value(k)).sum::<f64>() / known.len() as f64;
        let squared_error = |estimate: &dyn Fn(usize) -> f64| average(&|k| (estimate(k) - truth[k]).powi(2));
        let mut rmse = IndexMap::from([("mean", squared_error(&|k| curve.function[k].mean).sqrt())]);
        if draws.ncols() > 0 {
            let total: f64 = draws.columns().into_iter().map(|draw| squared_error(&|k| draw[k])).sum();
            rmse.insert("draws", (total / draws.ncols() as f64).sqrt());
        }
        rmse.extend(curve.joint_map.as_ref().map(|map| ("joint_map", squared_error(&|k| map[k]).sqrt())));
        let coverage =
            average(&|k| f64::from((curve.function[k].q025..=curve.function[k].q975).contains(&truth[k])));
        (!known.is_empty()).then_some(Self { rmse, coverage })
    }
}
