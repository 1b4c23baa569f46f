//! Typed reading of a config's values, with errors that name the key and its line.

use std::fmt::Display;

use series::suggestion;
use toml::{Table, Value};

use super::source::Source;
use crate::{Error, Result};

/// One value, with its dotted key.
#[derive(Clone)]
pub(crate) struct Entry<'a> {
    pub source: &'a Source,
    pub key: String,
    pub value: &'a Value,
}

/// A table. One that the config leaves out has no entries.
#[derive(Clone)]
pub(crate) struct Section<'a> {
    pub source: &'a Source,
    pub key: String,
    table: Option<&'a Table>,
}

impl<'a> Section<'a> {
    pub fn root(source: &'a Source) -> Self {
        Self { source, key: String::new(), table: Some(&source.table) }
    }

    fn child_key(&self, name: &str) -> String {
        if self.key.is_empty() { name.into() } else { format!("{}.{name}", self.key) }
    }

    pub fn entries(&self) -> impl Iterator<Item = (&'a str, Entry<'a>)> {
        let entry = |(name, value): (&'a String, _)| {
            (name.as_str(), Entry { source: self.source, key: self.child_key(name), value })
        };
        self.table.into_iter().flatten().map(entry)
    }

    /// The values under dotted keys, whether those were quoted or not. `is_leaf` says which tables are values.
    pub fn flattened(&self, is_leaf: &dyn Fn(&Table) -> bool) -> Result<Vec<(String, Entry<'a>)>> {
        let mut leaves = Vec::new();
        for (name, entry) in self.entries() {
            if entry.value.as_table().is_none_or(is_leaf) {
                leaves.push((name.into(), entry));
            } else {
                let inner = entry.section()?.flattened(is_leaf)?;
                leaves.extend(inner.into_iter().map(|(rest, leaf)| (format!("{name}.{rest}"), leaf)));
            }
        }
        Ok(leaves)
    }

    /// Refuses any key but these.
    pub fn allow(self, known: &[&str]) -> Result<Self> {
        let unknown = self.entries().find(|(name, _)| !known.contains(name));
        match unknown {
            Some((name, entry)) => Err(entry.fault(format!("unknown key. {}", suggestion(name, known)))),
            None => Ok(self),
        }
    }

    pub fn get(&self, name: &str) -> Option<Entry<'a>> {
        Some(Entry { source: self.source, key: self.child_key(name), value: self.table?.get(name)? })
    }

    /// A key's value as `read` sees it, if the key is there.
    pub fn read<T>(&self, name: &str, read: impl FnOnce(&Entry<'a>) -> Result<T>) -> Result<Option<T>> {
        self.get(name).as_ref().map(read).transpose()
    }

    pub fn require(&self, name: &str) -> Result<Entry<'a>> {
        self.get(name).ok_or_else(|| self.fault(format!("it needs the key `{name}`")))
    }

    pub fn section(&self, name: &str) -> Result<Self> {
        let absent = || Self { source: self.source, key: self.child_key(name), table: None };
        Ok(self.read(name, Entry::section)?.unwrap_or_else(absent))
    }

    /// The only one of these keys that is given, if any.
    pub fn one_of(&self, names: &[&'static str]) -> Result<Option<(&'static str, Entry<'a>)>> {
        let mut given = names.iter().filter_map(|&name| Some((name, self.get(name)?)));
        match (given.next(), given.next()) {
            (Some((first, _)), Some((_, second))) => {
                Err(second.fault(format!("give either this or `{first}`")))
            }
            (only, _) => Ok(only),
        }
    }

    pub fn fault(&self, problem: impl Display) -> Error {
        self.source.fault(&self.key, problem)
    }
}

impl<'a> Entry<'a> {
    pub fn fault(&self, problem: impl Display) -> Error {
        self.source.fault(&self.key, problem)
    }

    pub fn expected(&self, what: &str) -> Error {
        let found: String = self.value.to_string().chars().take(60).collect();
        self.fault(format!("expected {what}, found {found}"))
    }

    pub fn section(&self) -> Result<Section<'a>> {
        let table = self.value.as_table().ok_or_else(|| self.expected("a table"))?;
        Ok(Section { source: self.source, key: self.key.clone(), table: Some(table) })
    }

    pub fn number(&self) -> Result<f64> {
        let number = self.value.as_float().or(self.value.as_integer().map(|whole| whole as f64));
        number.filter(|number| number.is_finite()).ok_or_else(|| self.expected("a finite number"))
    }

    /// A whole number within these limits.
    pub fn count(&self, least: usize, most: usize) -> Result<usize> {
        let fits = |number: &f64| number.fract() == 0.0 && (least as f64..=most as f64).contains(number);
        let count = self.number().ok().filter(fits).map(|number| number as usize);
        count.ok_or_else(|| self.expected(&format!("a whole number from {least} to {most}")))
    }

    pub fn seed(&self) -> Result<u64> {
        self.value.as_integer().map(|seed| seed as u64).ok_or_else(|| self.expected("a whole number"))
    }

    pub fn boolean(&self) -> Result<bool> {
        self.value.as_bool().ok_or_else(|| self.expected("true or false"))
    }

    pub fn text(&self) -> Result<&'a str> {
        self.value.as_str().ok_or_else(|| self.expected("text in quotes"))
    }

    /// The option that the text names.
    pub fn choice<T>(&self, options: impl IntoIterator<Item = (&'static str, T)>) -> Result<T> {
        let word = self.text()?;
        let mut known = Vec::new();
        for (name, option) in options {
            if name == word {
                return Ok(option);
            }
            known.push(name);
        }
        Err(self.fault(format!("unknown value `{word}`. {}", suggestion(word, &known))))
    }

    /// Each item of a list that is not empty. A lone value counts as a list of one.
    pub fn each<T>(&self, mut read: impl FnMut(&Self) -> Result<T>) -> Result<Vec<T>> {
        let items = self.value.as_array().map_or(std::slice::from_ref(self.value), Vec::as_slice);
        if items.is_empty() {
            return Err(self.fault("the list is empty"));
        }
        items.iter().map(|value| read(&Self { value, ..self.clone() })).collect()
    }

    /// The same for a list that may be empty.
    pub fn each_or_none<T>(&self, read: impl FnMut(&Self) -> Result<T>) -> Result<Vec<T>> {
        if self.value.as_array().is_some_and(Vec::is_empty) { Ok(Vec::new()) } else { self.each(read) }
    }

    /// `[low, high]`, with each end as `read` sees it.
    pub fn range(&self, read: impl FnMut(&Self) -> Result<f64>) -> Result<(f64, f64)> {
        match self.each(read)?[..] {
            [low, high] if low < high && (high - low).is_finite() => Ok((low, high)),
            _ => Err(self.expected("[low, high] with low below high")),
        }
    }

    pub fn column(&self) -> Result<tables::Column> {
        match self.value {
            Value::String(name) => Ok(tables::Column::Name(name.clone())),
            Value::Integer(position @ 1..) => Ok(tables::Column::Position(*position as usize)),
            _ => Err(self.expected("a column's name, or its position from 1")),
        }
    }
}
