//! One independent fit for each value of a column.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use rayon::prelude::*;

use crate::config::FileConfig;
use crate::data::Loaded;
use crate::{Columns, Config, Data, Progress, Result, Smoothing};

/// Groups that wait to be fitted. Fitting them a few at a time keeps memory from growing with their number.
pub struct Batch {
    /// The name of the column that tells them apart.
    pub by: String,
    /// Each group's value there, in order of first appearance.
    pub labels: Vec<String>,
    rows: Vec<Vec<u32>>,
    config: Arc<Config>,
    pub(crate) loaded: Loaded,
    done: AtomicUsize,
}

impl Batch {
    pub(crate) fn new(file: &FileConfig, mut config: Config, piped: Option<&[u8]>) -> Result<Self> {
        let mut loaded = Loaded::new(file, &config, piped)?;
        let (by, groups) = loaded.by.take().unwrap_or_default();
        let mut rows = vec![Vec::new(); groups.labels.len()];
        groups.numbers.iter().zip(0..).for_each(|(&group, row)| rows[group as usize].push(row));
        config.predict.is_brief = true;
        Ok(Self {
            by,
            labels: groups.labels,
            rows,
            config: Arc::new(config),
            loaded,
            done: AtomicUsize::new(0),
        })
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
            let digested =
                digest(group, data.and_then(|data| Smoothing::new(self.config.clone(), data, &())));
            progress.fitted(self.done.fetch_add(1, Ordering::Relaxed) + 1, self.labels.len());
            digested
        };
        groups.into_par_iter().map(fit).collect()
    }
}
