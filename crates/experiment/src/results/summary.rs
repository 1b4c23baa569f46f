//! The contents of `summary.json`.

use gp_inference::{FoundJump, FoundSeason};
use indexmap::{IndexMap, IndexSet};
use serde::Serialize;

use super::{advice, departures, finding};
use crate::{
    Accuracy, Band, Columns, FORMAT, Fit, Interval, Maximum, Mode, Progress, Reading, Result, Score, Series,
    Statistics,
};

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

/// One of the models that were averaged over.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct ModelSummary {
    /// Its kernel and its departures, in words.
    pub description: String,
    /// Its share of the posterior.
    pub probability: f64,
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
    /// The log probability of the data. `None` for a constant y, and for one kernel under MGVI.
    pub log_evidence: Option<f64>,
    /// Each kernel's probability.
    pub kernels: IndexMap<String, f64>,
    /// Each kernel's solver.
    pub solvers: IndexMap<String, &'static str>,
    /// The models, most probable first.
    pub models: Vec<ModelSummary>,
    /// The seasons that the curve may have.
    pub seasons: Vec<FoundSeason>,
    /// The steps that the curve may have.
    pub jumps: Vec<FoundJump>,
    /// Each free hyperparameter's posterior.
    pub hyperparameters: IndexMap<String, Statistics>,
    /// The modes of the posterior, most probable first.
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
        let data = self.data();
        let kernels = self.kernels();
        let marginals = self.marginals();
        let models = self.models();
        // Only departures need the ensemble, which takes time to thin.
        let has_rivals = models.iter().any(|model| !model.rivals.is_empty());
        let found = has_rivals.then(|| self.ensemble().departures().ok()).flatten().unwrap_or_default();
        let mut sentences = Vec::from_iter(departures::required(&self.config().model));
        sentences.extend(departures::sentences(&found, data));
        sentences.push(finding::sentences(data, &kernels, &marginals, &found));
        let model =
            |own| ModelSummary { description: departures::description(own), probability: own.probability };
        Summary {
            models: models.iter().map(model).collect(),
            seasons: found.seasons,
            jumps: found.jumps,
            format: FORMAT,
            n: data.dataset.count(),
            rows_skipped: data.skipped,
            columns: (&data.given).into(),
            reading: self.reading.clone(),
            likelihood: data.family.name(),
            method: joined(self.methods()),
            solver: joined(kernels.iter().map(|kernel| kernel.solver).collect()),
            evaluations: self.evaluations(),
            log_evidence: self.log_evidence(),
            kernels: kernels.iter().map(|kernel| (kernel.name.into(), kernel.probability)).collect(),
            solvers: kernels.iter().map(|kernel| (kernel.name.into(), kernel.solver)).collect(),
            hyperparameters: marginals.iter().map(|own| (own.name.clone(), own.statistics)).collect(),
            modes: self.modes(),
            joint_map: self.joint_map(),
            covariates: IndexMap::new(),
            relevance: IndexMap::new(),
            integral: None,
            maximum: None,
            derivative: None,
            loo: None,
            accuracy: None,
            diagnostics: self.diagnostics(),
            finding: sentences.join(" "),
            warnings: advice::of_fit(self, &marginals),
            seconds: Seconds::default(),
        }
    }

    /// What to beware of in the data, the inference and the residuals. It needs no curve.
    pub fn warnings(&self, progress: &dyn Progress) -> Result<Vec<String>> {
        let checks = rayon::scope(|_| self.checks(progress))?;
        Ok([advice::of_fit(self, &self.marginals()), advice::of_cautions(&checks.cautions, self.data())]
            .concat())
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
        let whole = serde_json::to_value(self).unwrap_or_default();
        let mut row = IndexMap::new();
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
