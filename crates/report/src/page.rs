//! A task's results for people: the HTML report, its figures, and the terminal's text.

use std::io;
use std::path::Path;

use indexmap::IndexMap;
use minijinja::value::Serde;
use minijinja::{Environment, context};
use serde::Serialize;

use crate::REPORT;
use crate::plot::Figure;

#[derive(Default, Serialize)]
pub(crate) struct Page {
    /// Which data it is about, if there are any.
    pub subject: String,
    /// What was found, in a sentence or two.
    pub lead: String,
    pub warnings: Vec<String>,
    pub sections: Vec<Section>,
}

#[derive(Default, Serialize)]
pub(crate) struct Section {
    heading: String,
    text: String,
    /// The figure's file name and its SVG.
    figure: Option<(&'static str, String)>,
    table: Option<Table>,
    #[serde(skip)]
    is_for_terminal: bool,
}

#[derive(Clone, Default, Serialize)]
pub(crate) struct Table {
    pub header: Vec<String>,
    pub rows: Vec<Vec<String>>,
}

impl Table {
    pub fn new(header: &[impl AsRef<str>], rows: impl IntoIterator<Item = Vec<String>>) -> Self {
        Self {
            header: header.iter().map(|name| name.as_ref().into()).collect(),
            rows: rows.into_iter().collect(),
        }
    }

    fn aligned(&self) -> String {
        let lines = || [&self.header].into_iter().chain(&self.rows);
        let width =
            |column: usize| lines().map(|cells| cells[column].chars().count()).max().unwrap_or(0).min(200);
        let widths: Vec<usize> = (0..self.header.len()).map(width).collect();
        let line = |cells: &Vec<String>| {
            let padded = cells.iter().zip(&widths).enumerate();
            let padded =
                padded.map(
                    |(k, (cell, &width))| {
                        if k == 0 { format!("{cell:width$}") } else { format!("{cell:>width$}") }
                    },
                );
            padded.collect::<Vec<_>>().join("  ") + "\n"
        };
        lines().map(line).collect()
    }
}

impl Section {
    pub fn new(heading: &str, text: impl Into<String>) -> Self {
        Self { heading: heading.into(), text: text.into(), ..Self::default() }
    }

    pub fn figure(self, file: &'static str, figure: &Figure) -> io::Result<Self> {
        Ok(Self { figure: Some((file, figure.svg()?)), ..self })
    }

    pub fn table(self, table: Table) -> Self {
        Self { table: Some(table), ..self }
    }

    /// A table that the terminal shows too.
    pub fn main_table(self, table: Table) -> Self {
        Self { is_for_terminal: true, ..self.table(table) }
    }
}

impl Page {
    /// Writes the report and each figure.
    pub fn write(&self, name: &str, config: &str, folder: &Path) -> io::Result<()> {
        for (file, svg) in self.sections.iter().filter_map(|section| section.figure.as_ref()) {
            std::fs::write(folder.join(file), svg)?;
        }
        // The template's extension is what turns escaping on.
        let values = context! { name, config, page => Serde(self) };
        let html = Environment::new().render_named_str(REPORT, include_str!("report.html"), values);
        std::fs::write(folder.join(REPORT), html.map_err(io::Error::other)?)
    }

    pub fn terminal_text(&self) -> String {
        let tables = self
            .sections
            .iter()
            .filter(|section| section.is_for_terminal)
            .filter_map(|section| section.table.as_ref());
        let words = [&self.subject, &self.lead].into_iter().filter(|text| !text.is_empty()).cloned();
        words.chain(tables.map(|table| table.aligned().trim_end().into())).collect::<Vec<_>>().join("\n\n")
    }
}

/// The warnings of many fits, each given with the names of the first fits that have it.
pub(crate) fn digest_warnings<'a>(
    fits: impl Iterator<Item = (String, &'a [String])>,
    file: &str,
) -> Vec<String> {
    /// More would bury the results.
    const MOST_WARNINGS: usize = 6;
    const MOST_NAMES: usize = 3;
    let mut owners: IndexMap<&String, Vec<String>> = IndexMap::new();
    for (name, warnings) in fits {
        warnings.iter().for_each(|warning| owners.entry(warning).or_default().push(name.clone()));
    }
    owners.sort_by(|_, a, _, b| b.len().cmp(&a.len()));
    let line = |(warning, names): (&&String, &Vec<String>)| {
        let more = names.len().checked_sub(MOST_NAMES).filter(|&more| more > 0);
        let more = more.map_or(String::new(), |more| format!(" and {more} more"));
        format!("{}{more}: {warning}", names[..names.len().min(MOST_NAMES)].join("; "))
    };
    let rest = (owners.len() > MOST_WARNINGS)
        .then(|| format!("{file} has {} other warnings.", owners.len() - MOST_WARNINGS));
    owners.iter().take(MOST_WARNINGS).map(line).chain(rest).collect()
}
