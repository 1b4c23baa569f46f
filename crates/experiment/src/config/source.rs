//! A config as typed, with the place that each key came from.

use std::collections::HashMap;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use toml::de::{DeTable, DeValue};
use toml::{Table, Value};

use crate::reading::{EarlierTable, read_file};
use crate::{Error, Result};

/// The most bytes in a config. Long lists of points belong in `predict.file`.
const MAX_BYTES: usize = 16 << 20;
/// The most levels in a dotted key.
const MAX_DEPTH: usize = 32;

/// A config before it is checked.
#[derive(Clone, Debug, Default)]
pub struct Source {
    pub(crate) table: Table,
    /// Where each dotted key was given, for messages.
    places: HashMap<String, String>,
    name: String,
    folder: PathBuf,
    /// What a `data.file` of `-` held, once that has been read.
    pub(crate) piped: Option<Arc<[u8]>>,
    /// What the run that stored this config found in its table.
    pub(crate) earlier: Option<EarlierTable>,
}

impl From<Table> for Source {
    fn from(table: Table) -> Self {
        Self { table, ..Self::default() }
    }
}

impl Source {
    /// Reads a config file. Its paths are relative to its folder.
    pub fn read(path: &Path) -> Result<Self> {
        let name = path.display().to_string();
        let text = tables::decode(read_file(path)?);
        let source = Self { folder: path.parent().unwrap_or(path).into(), ..Self::parse(&name, &text)? };
        Ok(Self {
            earlier: source.file("data").and_then(|table| EarlierTable::beside(path, table)),
            ..source
        })
    }

    /// The `file` of one of its tables, as seen from the working directory.
    pub(crate) fn file(&self, table: &str) -> Option<PathBuf> {
        Some(self.path(self.table.get(table)?.get("file")?.as_str()?))
    }

    /// The files that a run of this config reads.
    pub fn inputs(&self) -> Vec<PathBuf> {
        ["data", "predict"].into_iter().filter_map(|table| self.file(table)).collect()
    }

    /// Reads standard input, if the data come from there and it has not been read yet.
    pub fn read_standard_input(&mut self) -> Result<()> {
        if self.piped.is_none() && self.file("data").is_some_and(|file| file == Path::new("-")) {
            let mut bytes = Vec::new();
            let read = std::io::stdin().lock().read_to_end(&mut bytes);
            read.map_err(|error| Error::Input(format!("cannot read standard input: {error}")))?;
            self.piped = Some(bytes.into());
        }
        Ok(())
    }

    /// Whether both take their data from the same file or the same piped bytes, or neither from any.
    pub fn has_data_of(&self, other: &Self) -> bool {
        let real = |source: &Self| source.file("data").map(|file| file.canonicalize().unwrap_or(file));
        match (&self.piped, other.file("data")) {
            (Some(bytes), Some(kept)) => std::fs::read(kept).is_ok_and(|kept| kept == **bytes),
            _ => real(self) == real(other),
        }
    }

    /// Parses TOML. Messages call it `name`, and its paths are relative to the working directory.
    pub fn parse(name: &str, text: &str) -> Result<Self> {
        if text.len() > MAX_BYTES {
            return Err(Error::Input(format!(
                "{name} is larger than a config may be ({} MB)",
                MAX_BYTES >> 20
            )));
        }
        let starts: Vec<usize> = text.match_indices('\n').map(|(at, _)| at).collect();
        let place = |offset: usize| format!("{name}, line {}", 1 + starts.partition_point(|&at| at < offset));
        let invalid = |error: toml::de::Error| {
            let at = error.span().map_or(name.into(), |span| place(span.start));
            Error::Input(format!("{at}: this is not valid TOML: {}", error.message()))
        };
        let mut places = HashMap::new();
        record_places(DeTable::parse(text).map_err(invalid)?.get_ref(), "", &place, &mut places);
        Ok(Self { table: text.parse().map_err(invalid)?, places, name: name.into(), ..Self::default() })
    }

    /// Applies `KEY=VALUE`, with a dotted key and a TOML value. A bare word is a string.
    pub fn assign(&mut self, assignment: &str) -> Result<()> {
        let (key, text) = assignment
            .split_once('=')
            .ok_or_else(|| Error::Input(format!("--set {assignment}: write it as KEY=VALUE")))?;
        let text = text.trim();
        let value = match text.parse::<Value>() {
            Ok(value) => value,
            Err(error) if text.starts_with(['[', '{', '"', '\'']) => {
                return Err(Error::Input(format!(
                    "--set {key}: this is not valid TOML: {}",
                    error.message()
                )));
            }
            Err(_) => text.into(),
        };
        self.set(key.trim(), value, "--set")
    }

    /// Replaces the value of a dotted key. Messages about it name `place`.
    pub fn set(&mut self, key: &str, value: Value, place: &str) -> Result<()> {
        let key = key.replace(['"', '\''], "");
        let path: Vec<&str> = key.split('.').collect();
        if path.len() > MAX_DEPTH || path.contains(&"") {
            return Err(Error::Input(format!("{place}: `{key}` is not a key")));
        }
        if let (["rivals", _], Some(all)) = (&path[..], self.table.get_mut("rivals")) {
            super::rivals::spell_out(all);
        }
        insert(&mut self.table, &path, value);
        self.places.retain(|other, _| !other.starts_with(&format!("{key}.")));
        for depth in 1..path.len() {
            self.places.entry(path[..depth].join(".")).or_insert_with(|| place.into());
        }
        self.places.insert(key, place.into());
        Ok(())
    }

    /// Where a key, or else its nearest parent, was given.
    pub(crate) fn place(&self, key: &str) -> &str {
        let mut parents = std::iter::successors(Some(key), |key| Some(key.rsplit_once('.')?.0));
        parents.find_map(|key| self.places.get(key)).unwrap_or(&self.name)
    }

    /// An error about a key.
    pub(crate) fn fault(&self, key: &str, problem: impl std::fmt::Display) -> Error {
        match self.place(key) {
            "" => Error::Input(format!("`{key}`: {problem}")),
            place => Error::Input(format!("{place}: `{key}`: {problem}")),
        }
    }

    /// An error of the engine, with the place of the key that it is about.
    pub(crate) fn locate(&self, error: gp_inference::Error) -> Error {
        match error {
            gp_inference::Error::Model { key, problem } => self.fault(&key, problem),
            other => other.into(),
        }
    }

    /// A path from the config, as seen from the working directory.
    pub(crate) fn path(&self, path: &str) -> PathBuf {
        if path == "-" { path.into() } else { self.folder.join(path) }
    }
}

fn record_places(
    table: &DeTable,
    prefix: &str,
    place: &dyn Fn(usize) -> String,
    out: &mut HashMap<String, String>,
) {
    for (key, value) in table {
        let path = format!("{prefix}{}", key.get_ref());
        if let DeValue::Table(inner) = value.get_ref() {
            record_places(inner, &format!("{path}."), place, out);
        }
        out.insert(path, place(key.span().start));
    }
}

/// Keys such as "kernel.scale" in `[inference.grid]` hold dots, so a key that exists is preferred.
fn insert(table: &mut Table, path: &[&str], value: Value) {
    let taken = (1..=path.len()).rfind(|&length| table.contains_key(&path[..length].join("."))).unwrap_or(1);
    let slot = table.entry(path[..taken].join(".")).or_insert(Value::Boolean(false));
    if taken == path.len() {
        *slot = value;
    } else {
        let mut inner = slot.as_table_mut().map(std::mem::take).unwrap_or_default();
        insert(&mut inner, &path[taken..], value);
        *slot = inner.into();
    }
}
