//! The observations that a config names, checked and ready to fit.

mod checks;
mod columns;
mod file;
mod functions;
mod link;
mod matched;
mod points;
mod reading;
mod simulate;

use std::borrow::Cow;
use std::sync::Arc;

pub use columns::{Columns, Series};
pub(crate) use file::{Loaded, read_file};
pub(crate) use functions::{FUNCTIONS, Shape};
use gp_posterior::Dataset;
use kernels::Points;
use likelihoods::{Family, Link, Observed};
pub(crate) use matched::Matched;
use ndarray::ArrayView2;
pub use points::NewPoints;
pub(crate) use reading::EarlierTable;
pub use reading::Reading;
pub use simulate::Truth;

use crate::config::{DataConfig, column_name, quantity, suggestion};
use crate::{Config, Error, Result};

/// Makes the error about a row of one of [`Columns::all`].
pub(crate) type Locate<'a> = &'a dyn Fn(usize, usize, &str) -> Error;

/// Checked observations.
#[derive(Clone, Debug)]
pub struct Data {
    /// The inputs' names.
    pub inputs: Vec<String>,
    /// The rows that have every value, in their own order and units. The others are the groups, the covariates,
    /// and last any exposures or trials.
    pub given: Columns,
    /// The rows that are fitted, after any logs. Its inputs are followed by the groups and covariates. Unless the
    /// likelihood is Gaussian, its values only stand in for the real ones.
    pub dataset: Arc<Dataset>,
    /// The rows of `given` that are predicted but not fitted, ascending.
    pub excluded: Vec<u32>,
    /// How many rows were left out for a missing value.
    pub skipped: usize,
    /// Whether the fit works in the logs of the inputs.
    pub log_x: bool,
    /// Whether the fit works in the log of y.
    pub log_y: bool,
    /// How the values scatter.
    pub family: Family,
    /// The error bar, exposure or number of trials of a new observation: the data's median.
    pub usual_size: f64,
    has_sizes: bool,
    /// The function that simulated data came from.
    pub truth: Option<Truth>,
    /// What a new point has for each of the others, from the dataset's origin: a new group, or a covariate's mean.
    pub(crate) usual: Vec<f64>,
    /// How many of the others are groups.
    pub(crate) groups: usize,
    /// How its file was taken.
    pub reading: Reading,
}

impl Data {
    /// Checks columns that the caller holds, and applies the config's `[data]` to them.
    pub fn new(mut columns: Columns, config: &Config) -> Result<Self> {
        let others = std::mem::take(&mut columns.others);
        for (key, column) in config.other_columns() {
            let (name, known) =
                (column_name(column), others.iter().map(|other| &*other.name).collect::<Vec<_>>());
            let missing = || {
                config
                    .source
                    .fault(key, format!("there is no column `{name}`. {}", suggestion(&name, &known)))
            };
            columns.others.push(others.iter().find(|other| other.name == name).ok_or_else(missing)?.clone());
        }
        Self::of_columns(columns, config)
    }

    /// The same for a table of this many inputs, y, perhaps error bars, and then any columns that the config names.
    pub fn of_table(table: tables::Table, inputs: usize, has_err: bool, config: &Config) -> Result<Self> {
        Self::of_loaded(&mut Loaded::in_order(table, inputs, has_err, config)?, config)
    }

    fn of_loaded(loaded: &mut Loaded, config: &Config) -> Result<Self> {
        let columns = std::mem::take(&mut loaded.columns);
        Self::check(columns, config, loaded.name(), &|row, column, problem| {
            loaded.fault(row, column, problem)
        })
    }

    /// For columns whose others are those of the config, in its order.
    pub(crate) fn of_columns(columns: Columns, config: &Config) -> Result<Self> {
        let names: Vec<String> = columns.all().map(|series| series.name.clone()).collect();
        let locate = |row, column: usize, problem: &str| {
            Error::Input(format!("`{}`, at index {row}: {problem}", names[column]))
        };
        Self::check(columns, config, "the data", &locate)
    }

    /// Reads or simulates the data of a config, with the keys of `[data]` that say which columns were taken.
    pub(crate) fn load(config: &Config) -> Result<(Self, Vec<(&'static str, toml::Value)>)> {
        match &config.data {
            DataConfig::File(file) => {
                let mut loaded = Loaded::from_file(file, config)?;
                let data = Self::of_loaded(&mut loaded, config)?;
                loaded.compare_with_earlier(file, config, Some((data.dataset.count(), data.skipped)));
                Ok((Self { reading: loaded.reading, ..data }, loaded.keys))
            }
            DataConfig::Simulate(simulation) => {
                simulate::load(simulation, config).map(|data| (data, Vec::new()))
            }
            DataConfig::Supplied => Err(config.source.fault("data", "it needs the key `file` or `simulate`")),
        }
    }

    pub(crate) fn check(mut given: Columns, config: &Config, name: &str, locate: Locate) -> Result<Self> {
        let (view, keep) = (&config.view, checks::complete_rows(&given, config, name, locate)?);
        let is_complete = !keep.contains(&false);
        for series in given.all_mut().filter(|_| !is_complete) {
            let mut kept = keep.iter();
            series.values.retain(|_| kept.next() == Some(&true));
        }
        let (count, x) = (given.y.values.len(), &given.x[0].values);
        let is_excluded =
            |row: &u32| view.exclude.iter().any(|(from, to)| (from..=to).contains(&&x[*row as usize]));
        let excluded: Vec<u32> = if view.exclude.is_empty() {
            Vec::new()
        } else {
            (0..count as u32).filter(is_excluded).collect()
        };
        let fitted = count - excluded.len();
        checks::enough_rows(name, fitted, excluded.len(), keep.len() - count)?;
        let dataset = if excluded.is_empty() {
            dataset(&given, config)
        } else {
            let rows: Vec<u32> = (0..count as u32).filter(|row| !is_excluded(row)).collect();
            let dataset = dataset(&given.select(&rows), config);
            Dataset { order: dataset.order.iter().map(|&row| rows[row as usize]).collect(), ..dataset }
        };
        let is_constant = dataset.spread == 0.0 && dataset.y.iter().all(|&y| y == dataset.y[0]);
        let spans =
            dataset.spans.iter().zip(given.x.iter().chain(&given.others)).filter(|(span, _)| **span > 0.0);
        let mut spreads = spans.chain((!is_constant).then_some((&dataset.spread, &given.y)));
        if let Some((_, series)) = spreads.find(|(spread, _)| **spread < checks::LARGEST.recip()) {
            return Err(Error::Input(format!(
                "{name}: `{}` varies by under 1e-100. Change its unit",
                series.name
            )));
        }
        let mean = |other: usize| dataset.x.along(given.x.len() + other).iter().sum::<f64>() / fitted as f64;
        let (family, has_sizes) = (config.likelihood.family, config.likelihood.size.is_some());
        let sizes = if family.is_discrete() { sizes(&given, config) } else { dataset.err.as_deref() };
        let usual_size = link::usual_size(family, sizes);
        let usual = (0..dataset.spans.len() - given.x.len())
            .map(|other| if other < config.groups.len() { -1.0 } else { mean(other) })
            .collect();
        let data = Self {
            inputs: given.x.iter().map(|series| series.name.clone()).collect(),
            dataset: Arc::new(dataset),
            skipped: keep.len() - count,
            log_x: view.log_x,
            log_y: view.log_y,
            truth: None,
            family,
            usual_size,
            has_sizes,
            given,
            excluded,
            usual,
            groups: config.groups.len(),
            reading: Reading::default(),
        };
        quantity::check_kinds(&config.source, &data).map(|()| data)
    }

    /// The same with one more of the dataset's rows left out of the fit. The default priors keep their units.
    pub(crate) fn without(&self, row: usize) -> Self {
        let rest: Vec<usize> = (0..self.dataset.count()).filter(|&other| other != row).collect();
        Self {
            dataset: Arc::new(self.dataset.subset(&rest)),
            excluded: vec![self.dataset.order[row]],
            ..self.clone()
        }
    }

    /// The input that a covariate is a copy of. Its effect is then a trend, which follows that input.
    pub(crate) fn input_behind(&self, other: usize) -> Option<usize> {
        let own = &self.given.others[other];
        let is_same = |input: &Series| input.name == own.name && input.values == own.values;
        self.given.x.iter().position(is_same).filter(|_| other >= self.groups && !self.log_x)
    }

    /// An input's value as the fit sees it.
    pub(crate) fn working(&self, x: f64) -> f64 {
        if self.log_x { x.ln() } else { x }
    }

    /// The user's value of an input, from the fit's.
    pub(crate) fn restored(&self, x: f64) -> f64 {
        if self.log_x { x.exp() } else { x }
    }

    /// What leads from the function to y, or to its rate or probability.
    pub fn link(&self) -> Link {
        if self.log_y { Link::Log } else { self.family.link() }
    }

    /// A value of the function in the units of y, or as a rate or a probability.
    pub fn response(&self, function: f64) -> f64 {
        self.link().response(function)
    }

    /// The same for an observation of some size.
    pub(crate) fn expected(&self, size: f64, function: f64) -> f64 {
        self.response(function) * if self.family.is_discrete() { size } else { 1.0 }
    }

    /// A row of `given` as the likelihood sees it: its value, and its error bar, exposure or trials.
    pub(crate) fn observation(&self, row: usize) -> (f64, f64) {
        let (y, sizes) = (
            self.given.y.values[row],
            self.given.others.last().filter(|_| self.has_sizes).or(self.given.err.as_ref()),
        );
        let size = sizes.map_or(f64::from(self.family.is_discrete()), |sizes| sizes.values[row]);
        if self.log_y { (y.ln(), size / y) } else { (y, size) }
    }

    /// A row of `given` in the units of [`Data::response`].
    pub fn shown(&self, row: usize) -> f64 {
        self.given.y.values[row] / if self.family.is_discrete() { self.observation(row).1 } else { 1.0 }
    }

    /// The fitted rows, in the dataset's order.
    pub(crate) fn observed(&self) -> Arc<Observed> {
        let (y, sizes) = self.dataset.order.iter().map(|&row| self.observation(row as usize)).unzip();
        Arc::new(Observed { family: self.family, y, sizes })
    }

    /// What turns the log density of the fitted values into that of y, at one of the dataset's rows.
    pub(crate) fn log_jacobian(&self, row: usize) -> f64 {
        if self.log_y { -self.observation(self.dataset.order[row] as usize).0 } else { 0.0 }
    }

    /// An input's value as text.
    pub(crate) fn position_text(&self, input: usize, x: f64) -> String {
        self.given.x[input].date_format(&[x]).map_or_else(|| x.to_string(), |format| format.text(x))
    }

    /// Points in the user's units, a row each, as solvers take them.
    pub(crate) fn locate(&self, points: ArrayView2<f64>) -> Points {
        Points::from_fn(points.nrows(), self.dataset.spans.len(), |row, input| {
            match input.checked_sub(self.inputs.len()) {
                Some(other) => self.usual[other],
                None => self.working(points[(row, input)]) - self.dataset.origin[input],
            }
        })
    }

    /// Rows of `given`, with their own groups and covariates, as solvers take them.
    pub(crate) fn locate_rows(&self, rows: &[u32]) -> Points {
        let value = |row: usize, input: usize| match input.checked_sub(self.inputs.len()) {
            Some(other) => self.given.others[other].values[row],
            None => self.working(self.given.x[input].values[row]),
        };
        Points::from_fn(rows.len(), self.dataset.spans.len(), |k, input| {
            value(rows[k] as usize, input) - self.dataset.origin[input]
        })
    }
}

fn sizes<'a>(columns: &'a Columns, config: &Config) -> Option<&'a [f64]> {
    config.likelihood.size.as_ref().and(columns.others.last()).map(|series| &series.values[..])
}

fn dataset(columns: &Columns, config: &Config) -> Dataset {
    fn logged(series: &Series, is_logged: bool) -> Cow<'_, [f64]> {
        if is_logged {
            series.values.iter().map(|value| value.ln()).collect()
        } else {
            Cow::Borrowed(&series.values)
        }
    }
    let inputs = columns.x.iter().map(|input| logged(input, config.view.log_x));
    let inputs: Vec<_> = inputs
        .chain(
            columns
                .others
                .iter()
                .take(config.groups.len() + config.covariates.len())
                .map(|other| logged(other, false)),
        )
        .collect();
    let err = columns.err.as_ref().map(|err| match config.view.log_y {
        true => err.values.iter().zip(&columns.y.values).map(|(err, y)| err / y).collect(),
        false => logged(err, false),
    });
    let (inputs, y): (Vec<&[f64]>, _) =
        (inputs.iter().map(|input| &**input).collect(), logged(&columns.y, config.view.log_y));
    match config.likelihood.family {
        Family::Gaussian => Dataset::new(&inputs, &y, err.as_deref()),
        Family::StudentT => Dataset::new(&inputs, &link::without_outliers(&y), err.as_deref()),
        family => link::of_counts(&inputs, family, &y, sizes(columns, config).unwrap_or(&vec![1.0; y.len()])),
    }
}
