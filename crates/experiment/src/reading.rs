//! What reading a table showed, beside its columns.

use std::path::{Path, PathBuf};

use serde::Serialize;
use tables::Lines;

use crate::{Error, Result};

pub(crate) fn read_file(path: &Path) -> Result<Vec<u8>> {
    std::fs::read(path).map_err(|error| Error::Input(format!("cannot read {}: {error}", path.display())))
}

/// How a file was taken.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Reading {
    /// The CRC-32 of its bytes, by which a later run sees that it has changed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub checksum: Option<u32>,
    /// How its lines were taken.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub lines: Option<Lines>,
    /// What to beware of.
    #[serde(skip)]
    pub warnings: Vec<String>,
}

impl Reading {
    pub(crate) fn of_file(name: &str, checksum: u32, lines: Lines) -> Self {
        let closing = lines.closing_from.map(|line| {
            format!("The table in {name} ends before line {line}. What follows is laid out differently, and was not read.")
        });
        Self { checksum: Some(checksum), lines: Some(lines), warnings: closing.into_iter().collect() }
    }
}

/// What a run's folder says of the table that its config names.
#[derive(Clone, Debug)]
pub(crate) struct EarlierTable {
    path: PathBuf,
    /// Format 1 has none.
    checksum: Option<u64>,
    /// The rows that were fitted, and those that were skipped.
    rows: Option<(u64, u64)>,
}

impl EarlierTable {
    /// `None` unless the config is one that a run stored.
    pub fn beside(config: &Path, table: PathBuf) -> Option<Self> {
        let summary = std::fs::read(config.with_file_name(crate::SUMMARY)).ok()?;
        let summary: serde_json::Value = serde_json::from_slice(&summary).ok()?;
        let name = config.file_name()?.to_str()?;
        summary["files"].as_array()?.iter().any(|own| own == name).then(|| Self {
            path: table,
            checksum: summary["checksum"].as_u64(),
            rows: summary["n"].as_u64().zip(summary["rows_skipped"].as_u64()),
        })
    }

    /// The warning, if this is its file and has changed. `rows` are those that are fitted and skipped now.
    pub fn change(&self, path: &Path, reading: &Reading, rows: Option<(usize, usize)>) -> Option<String> {
        let rows = self.rows.zip(rows.map(|(fitted, skipped)| (fitted as u64, skipped as u64)));
        let counts = rows
            .filter(|(then, now)| then != now)
            .map(|(then, now)| format!(" That run fitted {} rows, and this one fits {}.", then.0, now.0));
        let has_changed =
            self.checksum.map_or(counts.is_some(), |then| Some(then) != reading.checksum.map(u64::from));
        (path == self.path && has_changed).then(|| {
            format!(
                "{} has changed since this config was stored, so the results differ.{}",
                path.display(),
                counts.unwrap_or_default()
            )
        })
    }
}
