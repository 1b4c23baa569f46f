//! Runs every combination of some config keys, and measures each.

use gp_inference::Silent;
use indexmap::{IndexMap, IndexSet};
use statrs::statistics::Statistics;
use toml::Value;

use crate::config::{DataConfig, Entry, Section};

use crate::{Config, Data, Error, Progress, Reading, Registry, Result, Smoothing, Source, Summary};

/// More than a figure or a reader could tell apart, and few enough to check all before the first fit.
const MAX_COMBINATIONS: usize = 10_000;
/// Enough to know a coverage to a tenth of a percent.
const MAX_REPEATS: usize = 100_000;

/// A measure's average over the repeats.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Estimate {
    /// The average.
    pub mean: f64,
    /// Its standard error, or NaN without repeats.
    pub standard_error: f64,
}

/// One combination and what was measured of it.
#[derive(Clone, Debug)]
pub struct Trial {
    /// The value of each swept key, as text.
    pub values: Vec<String>,
    /// The measures, by name.
    pub measures: IndexMap<String, Estimate>,
    /// What its fits warned of.
    pub warnings: Vec<String>,
    /// Why it could not be run.
    pub error: Option<String>,
}

/// A comparison of many fits.
#[derive(Clone, Debug)]
pub struct Sweep {
    /// The swept keys.
    pub keys: Vec<String>,
    /// How many data sets each combination was run on.
    pub repeats: usize,
    /// The combinations, with the last key changing fastest.
    pub trials: Vec<Trial>,
    /// How the first combination's file was taken.
    pub reading: Reading,
}

impl Sweep {
    /// The values of one key with their log evidences, highest first. Each is an average over the same combinations
    /// of the other keys. `None` if there is nothing to compare, or the key changes the data.
    pub fn ranking(&self, key: usize) -> Option<Vec<(&str, f64)>> {
        const SAME_VALUES: [&str; 4] = ["data.log_x", "data.log_y", "data.err", "data.exposure"];
        if self.keys[key].split('.').next() == Some("data") && !SAME_VALUES.contains(&&*self.keys[key]) {
            return None;
        }
        let mut contexts: IndexMap<Vec<&String>, IndexMap<&str, f64>> = IndexMap::new();
        for trial in &self.trials {
            let Some(evidence) = trial.measures.get("log_evidence") else { continue };
            let others =
                trial.values.iter().enumerate().filter(|(other, _)| *other != key).map(|(_, value)| value);
            contexts.entry(others.collect()).or_default().insert(&trial.values[key], evidence.mean);
        }
        let fullest = contexts.values().max_by_key(|own| own.len()).filter(|own| own.len() > 1)?;
        let whole: Vec<_> = contexts.values().filter(|own| own.keys().eq(fullest.keys())).collect();
        let mean = |value: &str| whole.iter().map(|own| own[value]).mean();
        let mut ranking: Vec<(&str, f64)> = fullest.keys().map(|&value| (value, mean(value))).collect();
        ranking.sort_by(|a, b| b.1.total_cmp(&a.1));
        Some(ranking)
    }

    pub(crate) fn run(source: &Source, registry: &Registry, progress: &dyn Progress) -> Result<Self> {
        let section = Section::root(source).section("sweep")?;
        let repeats = section.read("repeats", |entry| entry.count(1, MAX_REPEATS))?.unwrap_or(1);
        let mut lists = section.flattened(&|_| false)?;
        lists.retain(|(key, _)| key != "repeats");
        let combinations = combinations(source, &section, &lists)?;
        let mut configs = combinations
            .iter()
            .map(|(_, source)| Config::new(source.clone(), registry))
            .collect::<Result<Vec<_>>>()?;
        // Every combination must see the same data, whatever likelihood it fits them with.
        let family = configs.iter().map(|config| config.model.likelihood.family).next();
        for config in &mut configs {
            if let DataConfig::Simulate(simulation) = &mut config.data {
                simulation.family = simulation.family.or(family);
            }
        }
        if repeats > 1 && !configs.iter().all(|config| matches!(config.data, DataConfig::Simulate(_))) {
            return Err(
                source.fault("sweep.repeats", "repeats need fresh data, so they need `data.simulate`")
            );
        }
        if configs.iter().any(|config| matches!(&config.data, DataConfig::File(file) if file.by.is_some())) {
            return Err(source.fault("data.by", "a sweep compares single fits, so it cannot have `by`"));
        }
        let mut trials = Vec::new();
        let mut reading = None;
        progress.stage("fitting", Some((configs.len() * repeats, "fits")));
        // Fits take turns, each on every thread, so that their times can be compared.
        for ((values, _), config) in combinations.into_iter().zip(&configs) {
            let mut warnings = IndexSet::new();
            let measured = (0..repeats).map(|repeat| {
                let summary = fit(config.clone(), repeat as u64, &Silent(progress))?;
                progress.advanced(1.0);
                reading.get_or_insert_with(|| summary.reading.clone());
                // Those of one data set say little about a study of many.
                warnings.extend(summary.warnings.iter().filter(|_| repeats == 1).cloned());
                Ok(measures(summary))
            });
            let (measures, error) = match measured.collect::<Result<Vec<_>>>() {
                Ok(measured) => (averages(&measured), None),
                Err(error) => (IndexMap::new(), Some(error.to_string())),
            };
            progress.check()?;
            trials.push(Trial { values, measures, warnings: warnings.into_iter().collect(), error });
        }
        match trials.iter().map(|trial| trial.error.clone()).collect::<Option<Vec<_>>>() {
            Some(errors) => Err(Error::Input(errors[0].clone())),
            None => Ok(Self {
                keys: lists.into_iter().map(|(key, _)| key).collect(),
                repeats,
                trials,
                reading: reading.unwrap_or_default(),
            }),
        }
    }
}

fn combinations(
    source: &Source,
    section: &Section,
    lists: &[(String, Entry)],
) -> Result<Vec<(Vec<String>, Source)>> {
    let mut base = source.clone();
    base.table.remove("sweep");
    let mut combinations = vec![(Vec::new(), base)];
    for (key, list) in lists {
        let values = list.value.as_array().filter(|values| !values.is_empty());
        let values = values.ok_or_else(|| list.expected("a list of the values to try"))?;
        if combinations.len() * values.len() > MAX_COMBINATIONS {
            return Err(section.fault(format!("it has more than {MAX_COMBINATIONS} combinations")));
        }
        let pairs = combinations.iter().flat_map(|earlier| values.iter().map(move |value| (earlier, value)));
        let extended = pairs.map(|((labels, earlier), value)| {
            let mut variant = Source::clone(earlier);
            variant.set(key, value.clone(), source.place(&list.key))?;
            Ok(([&labels[..], &[label(value)]].concat(), variant))
        });
        combinations = extended.collect::<Result<_>>()?;
    }
    Ok(combinations)
}

fn label(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), String::from)
}

fn fit(mut config: Config, repeat: u64, progress: &dyn Progress) -> Result<Summary> {
    if let DataConfig::Simulate(simulation) = &mut config.data {
        simulation.seed = simulation.seed.wrapping_add(repeat);
    }
    config.predict.is_brief = true;
    let data = Data::load(&config)?.0;
    Ok(Smoothing::new(config, data, progress)?.summary)
}

fn measures(summary: Summary) -> IndexMap<String, f64> {
    let Summary { log_evidence, hyperparameters, evaluations, accuracy, loo, diagnostics, seconds, .. } =
        summary;
    let mut measures = IndexMap::new();
    measures.extend(log_evidence.map(|evidence| ("log_evidence".to_string(), evidence)));
    measures.extend(
        loo.into_iter().flat_map(|score| [("loo_elpd".into(), score.elpd), ("loo_se".into(), score.se)]),
    );
    if let Some(accuracy) = accuracy {
        measures.extend([("rmse".into(), accuracy.rmse["mean"]), ("coverage".into(), accuracy.coverage)]);
    }
    measures.extend([
        ("evaluations".into(), evaluations as f64),
        ("seconds".into(), seconds.inference + seconds.predict),
    ]);
    measures.extend(diagnostics.into_iter().map(|(name, value)| (name.into(), value)));
    measures.extend(
        hyperparameters.into_iter().map(|(name, statistics)| (format!("{name}.median"), statistics.median)),
    );
    measures
}

fn averages(repeats: &[IndexMap<String, f64>]) -> IndexMap<String, Estimate> {
    let mut values: IndexMap<&String, Vec<f64>> = IndexMap::new();
    repeats.iter().flatten().for_each(|(name, value)| values.entry(name).or_default().push(*value));
    let estimate = |(name, values): (&String, Vec<f64>)| {
        let standard_error = values.iter().std_dev() / (values.len() as f64).sqrt();
        (name.clone(), Estimate { mean: values.mean(), standard_error })
    };
    values.into_iter().map(estimate).collect()
}
