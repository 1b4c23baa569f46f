//! One independent fit for each value of a column.

use std::ops::Range;
use std::sync::Arc;

use rayon::prelude::*;

use crate::config::FileConfig;
use crate::data::Loaded;
use crate::progress::Silent;
use crate::{Columns, Config, Data, Progress, Reading, Result, Smoothing};

/// Groups that wait to be fitted. Fitting them a few at a time keeps memory from growing with their number.
pub struct Batch {
    /// The name of the column that tells them apart.
    pub by: String,
    /// Each group's value there, in order of first appearance.
    pub labels: Arc<[String]>,
    rows: Vec<Vec<u32>>,
    config: Arc<Config>,
    pub(crate) loaded: Loaded,
}

impl Batch {
    pub(crate) fn new(file: &FileConfig, mut config: Config) -> Result<Self> {
        let mut loaded = Loaded::from_file(file, &config)?;
        loaded.compare_with_earlier(file, &config, None);
        let by = loaded.by.take().unwrap_or_default();
        let labels = by.labels.unwrap_or_default();
        let mut rows = vec![Vec::new(); labels.len()];
        by.values.iter().zip(0..).for_each(|(&group, row)| rows[group as usize].push(row));
        config.predict.is_brief = true;
        Ok(Self { by: by.name, labels, rows, config: Arc::new(config), loaded })
    }

    /// How its file was taken.
    pub fn reading(&self) -> &Reading {
        &self.loaded.reading
    }

    /// The columns of all groups together.
    pub fn columns(&self) -> &Columns {
        &self.loaded.columns
    }

    /// The number of rows of a group.
    pub fn size(&self, group: usize) -> usize {
        self.rows[group].len()
    }

    /// Fits these groups in parallel, and passes each one's index and outcome through `digest`.
    pub fn fit<T: Send>(
        &self,
        groups: Range<usize>,
        progress: &dyn Progress,
        digest: impl Fn(usize, Result<Smoothing>) -> T + Sync,
    ) -> Vec<T> {
        let fit = |group: usize| {
            let rows = &self.rows[group];
            let locate =
                |row: usize, column, problem: &str| self.loaded.fault(rows[row] as usize, column, problem);
            let data = Data::check(self.columns().select(rows), &self.config, self.loaded.name(), &locate);
            let digested = digest(
                group,
                data.and_then(|data| Smoothing::new(self.config.clone(), data, &Silent(progress))),
            );
            progress.advanced(1.0);
            digested
        };
        groups.into_par_iter().map(fit).collect()
    }
}
