//! An ensemble as a run's folder stores it, so that it predicts elsewhere with no new inference.

use std::sync::Arc;

use gp_posterior::{Conditioning, Geometry, Level, Plan, Process, Slope};
use ndarray::Array2;
use serde::{Deserialize, Serialize};
use tables::Measure;

use super::state::State;
use super::{Ensemble, Thinned};
use crate::config::MAX_NEIGHBOURS;
use crate::engine::Engine;
use crate::fit::Place;
use crate::model::Candidate;
use crate::{Columns, Config, Data, Error, FORMAT, Family, Registry, Result, Source, model};

/// The contents of the two files.
pub struct Stored {
    /// Everything but the data's values, as JSON.
    pub posterior: Vec<u8>,
    /// The values of each of [`Columns::all`] in turn, as little-endian 64-bit floats, and then each kernel's state.
    pub data: Vec<u8>,
    /// The run's summary, if it is at hand. In format 1 only that shows whether `data` is whole.
    pub summary: Option<Vec<u8>>,
}

#[derive(Deserialize, Serialize)]
struct Document {
    format: u32,
    config: String,
    columns: Columns,
    /// The CRC-32 of the data's file. Format 1 has none.
    checksum: Option<u32>,
    kernels: Vec<Kernel>,
    /// The index of its kernel, and its setting.
    joint_map: Option<(usize, Vec<f64>)>,
}

/// The mean's priors are stored, so that a later release's defaults cannot change a prediction.
#[derive(Deserialize, Serialize)]
struct Kernel {
    name: String,
    hyperparameters: Vec<String>,
    /// Its mu and sigma.
    level: (f64, f64),
    /// The input, pivot and sigma of each.
    slopes: Vec<(usize, f64, f64)>,
    weights: Vec<f64>,
    /// Settings one after another.
    settings: Vec<f64>,
    pool: Vec<f64>,
    /// The Vecchia solver's lengths and conditioning.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    plan: Option<(Vec<f64>, Conditioning)>,
    /// How many values of the function follow each setting.
    #[serde(default)]
    function: usize,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    state: Option<State>,
}

impl Stored {
    /// The name of the file for `posterior`.
    pub const POSTERIOR: &str = "posterior.json";
    /// The name of the file for `data`.
    pub const DATA: &str = "data.bin";

    /// How many rows the summary says were fitted.
    fn rows(&self) -> Option<u64> {
        serde_json::from_slice::<serde_json::Value>(self.summary.as_ref()?).ok()?["n"].as_u64()
    }

    /// Reads them from a run's folder.
    pub fn read(folder: &std::path::Path) -> Result<Self> {
        if folder.is_dir() && !folder.join(Self::POSTERIOR).exists() {
            let (folder, file) = (folder.display(), Self::POSTERIOR);
            return Err(Error::Input(format!(
                "{folder} has no {file}. Only a single fit saves one, not `by`, a sweep or a lesson"
            )));
        }
        let read = |name| crate::data::read_file(&folder.join(name));
        Ok(Self {
            posterior: read(Self::POSTERIOR)?,
            data: read(Self::DATA)?,
            summary: read(crate::SUMMARY).ok(),
        })
    }
}

/// Format 1 says only whether a column holds dates.
fn migrate_columns(columns: &mut serde_json::Value) {
    match columns {
        serde_json::Value::Array(each) => each.iter_mut().for_each(migrate_columns),
        serde_json::Value::Object(keys) => match keys.remove("is_date") {
            Some(is_date) => {
                let measure = if is_date == true { Measure::Date { is_utc: false } } else { Measure::Number };
                keys.insert("measure".into(), serde_json::json!(measure));
            }
            None => keys.values_mut().for_each(migrate_columns),
        },
        _ => {}
    }
}

fn names(candidate: &Candidate) -> Vec<String> {
    candidate.parameters.iter().map(|parameter| parameter.name()).collect()
}

fn sorted(words: impl IntoIterator<Item = String>) -> Vec<String> {
    let mut words: Vec<String> = words.into_iter().collect();
    words.sort_unstable();
    words
}

fn damaged(why: impl std::fmt::Display) -> Error {
    Error::Input(format!("the saved posterior is damaged: {why}"))
}

impl Ensemble {
    /// Its stored form, given its config as text.
    pub fn store(&self, config: &str) -> Result<Stored> {
        let values = self.data.given.all().flat_map(|series| &series.values);
        let mut data: Vec<u8> = values.flat_map(|value| value.to_le_bytes()).collect();
        let kernel = |Thinned { candidate, engine, settings, weights, pool }: &Thinned| Kernel {
            name: candidate.name.clone(),
            hyperparameters: names(candidate),
            level: (candidate.model.level.mu, candidate.model.level.sigma),
            slopes: candidate
                .model
                .slopes
                .iter()
                .map(|slope| (slope.input, slope.pivot, slope.sigma))
                .collect(),
            weights: weights.clone(),
            settings: settings.iter().copied().collect(),
            pool: pool.iter().copied().collect(),
            function: settings.ncols() - candidate.parameters.len(),
            state: State::write(engine, &mut data),
            plan: engine.plan().map(|plan| (plan.geometry().lengths().to_vec(), plan.conditioning())),
        };
        let kernels = self.parts.iter().map(kernel).collect();
        let document = Document {
            checksum: Some(crc32fast::hash(&data)),
            format: FORMAT,
            config: config.into(),
            columns: self.data.given.select(&[]),
            kernels,
            joint_map: self.joint_map.as_ref().map(|place| (place.member, place.setting.to_vec())),
        };
        let posterior = serde_json::to_vec(&document).map_err(|error| Error::Failed(error.to_string()))?;
        Ok(Stored { posterior, data, summary: None })
    }

    /// The ensemble that was stored. The registry must have its kernels.
    pub fn restore(stored: &Stored, registry: &Registry) -> Result<Self> {
        let mut document: serde_json::Value = serde_json::from_slice(&stored.posterior).map_err(damaged)?;
        if let Some(format) = document["format"].as_u64().filter(|&format| format > FORMAT.into()) {
            return Err(Error::Input(format!(
                "the saved posterior has format {format}, and this gpsmooth reads up to {FORMAT}"
            )));
        }
        if document["format"] == 1 {
            document.get_mut("columns").into_iter().for_each(migrate_columns);
        }
        let Document { config, mut columns, checksum, kernels, joint_map, .. } =
            serde_json::from_value(document).map_err(damaged)?;
        if checksum.is_some_and(|checksum| checksum != crc32fast::hash(&stored.data)) {
            return Err(damaged(format!("{} is cut short or altered", Stored::DATA)));
        }
        let length = |kernel: &Kernel| kernel.state.map_or(0, State::length);
        let (values, mut states) = stored.data.split_at(
            kernels.iter().fold(stored.data.len(), |rest, kernel| rest.saturating_sub(length(kernel))),
        );
        let (width, (values, rest)) = (columns.all().count(), values.as_chunks::<8>());
        if values.is_empty() || !rest.is_empty() || values.len() % width != 0 {
            return Err(damaged(format!("{} has the wrong length", Stored::DATA)));
        }
        for (series, values) in columns.all_mut().zip(values.chunks(values.len() / width)) {
            series.values = values.iter().copied().map(f64::from_le_bytes).collect();
        }
        let config = Config::new(Source::parse("the saved config", &config)?, registry)?;
        if columns.others.len() != config.other_columns().count() {
            return Err(damaged("its columns do not match its config"));
        }
        let data = Data::of_columns(columns, &config).map_err(damaged)?;
        if let Some(rows) =
            stored.rows().filter(|&rows| checksum.is_none() && rows != data.dataset.count() as u64)
        {
            let (file, found) = (Stored::DATA, data.dataset.count());
            return Err(damaged(format!(
                "{file} is cut short or altered: it has {found} rows, and the run fitted {rows}"
            )));
        }
        let candidates =
            if data.dataset.spread > 0.0 { model::candidates(&config, &data)? } else { Vec::new() };
        let parts = kernels
            .into_iter()
            .map(|kernel| {
                let state = states.split_off(..length(&kernel)).unwrap_or_default();
                kernel.restore(&candidates, &data, state)
            })
            .collect::<Result<Vec<_>>>()?;
        let fits = |(member, setting): &(usize, Vec<f64>)| {
            parts.get(*member).is_some_and(|part| part.candidate.parameters.len() == setting.len())
        };
        if parts.is_empty() != candidates.is_empty() || !joint_map.iter().all(fits) {
            return Err(damaged("its kernels do not match its config"));
        }
        let joint_map = joint_map.map(|(member, setting)| Place { member, setting: setting.into() });
        Ok(Self { config: Arc::new(config), data: Arc::new(data), parts, joint_map })
    }
}

fn restore_plan(lengths: &[f64], conditioning: Conditioning, data: &Data) -> Result<Arc<Plan>> {
    let Conditioning { neighbours, group, knots } = conditioning;
    let is_sound = lengths.len() == data.inputs.len()
        && [neighbours, group].iter().all(|count| (1..=MAX_NEIGHBOURS).contains(count))
        && knots <= data.dataset.count();
    let plan = || Arc::new(Plan::new(Arc::new(Geometry::new(&data.dataset.x, lengths)), conditioning));
    is_sound.then(plan).ok_or_else(|| damaged("its neighbours do not match its data"))
}

impl Kernel {
    fn restore(self, candidates: &[Candidate], data: &Data, bytes: &[u8]) -> Result<Thinned> {
        // Format 1 may list a sum's terms in another order in its config.
        let is_it = |candidate: &&Candidate| {
            sorted(candidate.name.split(" + ").map(String::from))
                == sorted(self.name.split(" + ").map(String::from))
                && sorted(names(candidate)) == sorted(self.hyperparameters.clone())
        };
        let found = candidates
            .iter()
            .filter(is_it)
            .min_by_key(|candidate| candidate.name != self.name)
            .filter(|_| self.slopes.iter().all(|slope| slope.0 < data.dataset.spans.len()));
        let mut candidate =
            found.ok_or_else(|| damaged(format!("{} does not match its config", self.name)))?.clone();
        candidate.model.level = Level { mu: self.level.0, sigma: self.level.1 };
        candidate.model.slopes =
            self.slopes.into_iter().map(|(input, pivot, sigma)| Slope { input, pivot, sigma }).collect();
        let plan = self
            .plan
            .map(|(lengths, conditioning)| restore_plan(&lengths, conditioning, data))
            .transpose()?;
        let process = || Process::with_plan(&candidate.model, &data.dataset, plan).map_err(damaged);
        let engine = match self.state {
            Some(state) => state.read(bytes, &candidate, data, process)?,
            None => (data.family == Family::Gaussian).then(process).transpose()?.map(Engine::from),
        };
        let has_room = |engine: &Engine| {
            self.function == 0 || matches!(engine, Engine::Latent(_)) && self.function == data.dataset.count()
        };
        let engine = engine
            .filter(has_room)
            .ok_or_else(|| damaged(format!("{} has the wrong length", Stored::DATA)))?;
        if self.pool.is_empty() && self.weights.iter().sum::<f64>() > 0.01 {
            return Err(damaged(format!("{} has no settings to draw from", self.name)));
        }
        let width = self.hyperparameters.len() + self.function;
        let place = |name: String| self.hyperparameters.iter().position(|stored| *stored == name);
        let columns: Vec<usize> = names(&candidate)
            .into_iter()
            .filter_map(place)
            .chain(self.hyperparameters.len()..width)
            .collect();
        let settings = |rows: usize, values: Vec<f64>| {
            let stored = Array2::from_shape_vec((rows, width), values).map_err(damaged)?;
            Ok::<_, Error>(Array2::from_shape_fn((rows, width), |(row, k)| stored[(row, columns[k])]))
        };
        Ok(Thinned {
            engine,
            candidate: Arc::new(candidate),
            settings: settings(self.weights.len(), self.settings)?,
            pool: settings(self.pool.len() / width, self.pool)?,
            weights: self.weights,
        })
    }
}
