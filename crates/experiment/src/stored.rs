//! An ensemble as a run's folder stores it, so that it predicts elsewhere with no new inference.

use gp_inference::{Data, Saved};
use serde::{Deserialize, Serialize};
use series::Measure;

use crate::reading::read_file;
use crate::{Columns, Config, Ensemble, Error, FORMAT, Predictor, Registry, Result, Source};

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
    #[serde(flatten)]
    saved: Saved,
}

/// A stored posterior, ready to answer questions.
pub struct Restored {
    config: Config,
    ensemble: Ensemble,
}

impl Restored {
    /// Its predictions, as its config asks for them.
    pub fn predictor(&self) -> Predictor<'_> {
        Predictor { config: &self.config, ensemble: &self.ensemble }
    }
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
            let folder = folder.display();
            let file = Self::POSTERIOR;
            return Err(Error::Input(format!(
                "{folder} has no {file}. Only a single fit saves one, not `by`, a sweep or a lesson"
            )));
        }
        let read = |name| read_file(&folder.join(name));
        Ok(Self {
            posterior: read(Self::POSTERIOR)?,
            data: read(Self::DATA)?,
            summary: read(crate::SUMMARY).ok(),
        })
    }

    /// The stored form of a posterior, given its config as text.
    pub fn of(ensemble: &Ensemble, config: &str) -> Result<Self> {
        let given = &ensemble.data().given;
        let mut data: Vec<u8> =
            given.all().flat_map(|series| &series.values).flat_map(|value| value.to_le_bytes()).collect();
        let saved = ensemble.save(&mut data);
        let checksum = Some(crc32fast::hash(&data));
        let document =
            Document { format: FORMAT, config: config.into(), columns: given.select(&[]), checksum, saved };
        let posterior = serde_json::to_vec(&document).map_err(|error| Error::Failed(error.to_string()))?;
        Ok(Self { posterior, data, summary: None })
    }

    /// The posterior that was stored. The registry must have its parts.
    pub fn restore(&self, registry: &Registry) -> Result<Restored> {
        let Document { config, mut columns, checksum, saved, .. } = self.document()?;
        if checksum.is_some_and(|checksum| checksum != crc32fast::hash(&self.data)) {
            return Err(damaged(format!("{} is cut short or altered", Self::DATA)));
        }
        let (values, arrays) = self.data.split_at(self.data.len().saturating_sub(saved.array_bytes()));
        fill(&mut columns, values)?;
        let config = Config::new(Source::parse("the saved config", &config)?, registry)?;
        let data = Data::in_order(columns, &config.model).map_err(damaged)?;
        let found = data.dataset.count();
        if let Some(rows) = self.rows().filter(|&rows| checksum.is_none() && rows != found as u64) {
            let file = Self::DATA;
            return Err(damaged(format!(
                "{file} is cut short or altered: it has {found} rows, and the run fitted {rows}"
            )));
        }
        let ensemble = Ensemble::restore(saved, arrays, config.model.clone(), config.inference.clone(), data);
        Ok(Restored { ensemble: ensemble.map_err(damaged)?, config })
    }

    /// `posterior` in today's format.
    fn document(&self) -> Result<Document> {
        let mut document: serde_json::Value = serde_json::from_slice(&self.posterior).map_err(damaged)?;
        if let Some(format) = document["format"].as_u64().filter(|&format| format > FORMAT.into()) {
            return Err(Error::Input(format!(
                "the saved posterior has format {format}, and this gpsmooth reads up to {FORMAT}"
            )));
        }
        if document["format"] == 1 {
            document.get_mut("columns").into_iter().for_each(migrate_columns);
        }
        serde_json::from_value(document).map_err(damaged)
    }
}

/// Shares the bytes out among the columns.
fn fill(columns: &mut Columns, bytes: &[u8]) -> Result<()> {
    let width = columns.all().count();
    let (values, rest) = bytes.as_chunks::<8>();
    if values.is_empty() || !rest.is_empty() || values.len() % width != 0 {
        return Err(damaged(format!("{} has the wrong length", Stored::DATA)));
    }
    for (series, values) in columns.all_mut().zip(values.chunks(values.len() / width)) {
        series.values = values.iter().copied().map(f64::from_le_bytes).collect();
    }
    Ok(())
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

fn damaged(why: impl std::fmt::Display) -> Error {
    Error::Input(format!("the saved posterior is damaged: {why}"))
}
