//! The `[rivals]` table.

use gp_inference::model::{Allowance, Rival, Rivals};
use toml::Value;

use super::entry::Entry;
use crate::Result;

fn read_allowance(entry: &Entry) -> Result<Allowance> {
    match entry.value {
        Value::Boolean(true) => Ok(Allowance::Always),
        Value::Boolean(false) => Ok(Allowance::Never),
        Value::String(word) if word == "auto" => Ok(Allowance::Auto),
        _ => Err(entry.expected(r#"true, false or "auto""#)),
    }
}

pub(crate) fn to_toml(allowance: Allowance) -> Value {
    match allowance {
        Allowance::Always => true.into(),
        Allowance::Never => false.into(),
        Allowance::Auto => "auto".into(),
    }
}

/// A table with a key for each, or one value for all.
pub(super) fn read(entry: &Entry) -> Result<Rivals> {
    if !entry.value.is_table() {
        return match read_allowance(entry) {
            Ok(Allowance::Always) | Err(_) => Err(entry.expected(r#"a table, false or "auto""#)),
            Ok(allowance) => Ok(Rivals::all(allowance)),
        };
    }
    let section = entry.section()?.allow(&Rival::ALL.map(Rival::name))?;
    let mut rivals = Rivals::default();
    for rival in Rival::ALL {
        section
            .read(rival.name(), read_allowance)?
            .into_iter()
            .for_each(|allowance| rivals.set(rival, allowance));
    }
    Ok(rivals)
}

/// Turns one value for all into a table, so that a single key can be changed.
pub(super) fn spell_out(all: &mut Value) {
    if !all.is_table() && all.as_bool() != Some(true) {
        *all = toml::Table::from_iter(Rival::ALL.map(|rival| (rival.name().into(), all.clone()))).into();
    }
}
