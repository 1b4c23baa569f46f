//! Writes a config back with its defaults, so that running it repeats the run.

use std::path::Path;

use toml::{Table, Value};

/// The tables of a config, in the order in which they are written.
pub(super) const TABLES: [&str; 10] =
    ["task", "data", "mean", "kernel", "likelihood", "rivals", "field", "inference", "predict", "sweep"];

/// A config that is being completed.
#[derive(Clone, Debug)]
pub(crate) struct Resolved(pub Table);

impl Resolved {
    fn parent(&mut self, path: &[impl AsRef<str>]) -> Option<&mut Table> {
        let mut keys = path[..path.len() - 1].iter();
        keys.try_fold(&mut self.0, |table, key| {
            table.entry(key.as_ref()).or_insert(Table::new().into()).as_table_mut()
        })
    }

    /// Sets a key that the user left out.
    pub fn fill(&mut self, path: &[impl AsRef<str>], value: impl Into<Value>) {
        if let Some(table) = self.parent(path) {
            table.entry(path[path.len() - 1].as_ref()).or_insert(value.into());
        }
    }

    /// Sets a key, whatever the user wrote.
    pub fn set(&mut self, path: &[&str], value: Value) {
        if let Some(table) = self.parent(path) {
            table.insert(path[path.len() - 1].into(), value);
        }
    }

    /// Takes keys out of a table.
    pub fn remove(&mut self, table: &str, keys: &[&str]) {
        if let Some(table) = self.0.get_mut(table).and_then(Value::as_table_mut) {
            table.retain(|key, _| !keys.contains(&key));
        }
    }

    /// Makes a file's path independent of the folder that the config is in.
    pub fn set_path(&mut self, key: &[&str], file: &Path) {
        self.set(key, file.canonicalize().unwrap_or_else(|_| file.into()).to_string_lossy().as_ref().into());
    }

    /// TOML with a header for each table, and priors and grids on one line each.
    pub fn to_text(&self) -> String {
        let mut text = String::new();
        let mut entries: Vec<_> = self.0.iter().collect();
        // A plain value after a header would fall into that table.
        entries.sort_by_key(|(name, value)| {
            (value.is_table(), TABLES.iter().position(|table| table == name).unwrap_or(2))
        });
        for (name, value) in entries {
            match value {
                Value::Table(table) => write_table(name, table, &mut text),
                value => text += &format!("{name} = {value}\n"),
            }
        }
        text
    }
}

fn quoted(key: &str) -> String {
    let is_bare =
        !key.is_empty() && key.chars().all(|mark| mark.is_ascii_alphanumeric() || "_-".contains(mark));
    // A JSON string is a valid TOML key, and never takes the multi-line form, which is not.
    if is_bare { key.into() } else { serde_json::Value::from(key).to_string().replace('\u{7f}', "\\u007f") }
}

fn inline(value: &Value) -> String {
    match value {
        Value::Float(number) => format!("{number:?}"),
        Value::Array(items) => format!("[{}]", items.iter().map(inline).collect::<Vec<_>>().join(", ")),
        Value::Table(table) => {
            let pairs = table.iter().map(|(key, value)| format!("{} = {}", quoted(key), inline(value)));
            format!("{{ {} }}", pairs.collect::<Vec<_>>().join(", "))
        }
        value => value.to_string(),
    }
}

fn write_table(header: &str, table: &Table, text: &mut String) {
    *text += &format!("\n[{header}]\n");
    let has_tables =
        |value: &Value| value.as_table().is_some_and(|inner| inner.values().any(Value::is_table));
    // The terms of a sum must keep their order, so after one has a header the later ones get theirs.
    let mut has_begun = false;
    let (nested, flat): (Vec<_>, Vec<_>) = table.iter().partition(|(_, value)| {
        has_begun |= has_tables(value);
        has_tables(value) || has_begun && value.get("type").is_some()
    });
    for (key, value) in flat {
        *text += &format!("{} = {}\n", quoted(key), inline(value));
    }
    for (key, inner) in nested.into_iter().filter_map(|(key, value)| Some((key, value.as_table()?))) {
        write_table(&format!("{header}.{}", quoted(key)), inner, text);
    }
}
