//! One independent fit for each value of a column.

use std::sync::Arc;

use gp_inference::Silent;
use indexmap::IndexSet;
use rayon::prelude::*;

use crate::config::FileConfig;
use crate::data::Loaded;
use crate::{ColumnNames, Config, Data, Error, Progress, Reading, Result, Smoothing};

/// Groups are fitted in runs of about this many rows, so that memory does not grow with their number.
const ROWS_AT_ONCE: usize = 50_000;
/// A group counts as at least this many rows, which its curve has.
const LEAST_ROWS: usize = 200;

/// One series of a batch.
#[derive(Clone, Copy, Debug)]
pub struct Group<'a> {
    /// The name of the column that tells the groups apart.
    pub by: &'a str,
    /// Its value there.
    pub label: &'a str,
    /// Its place, in order of first appearance.
    pub index: usize,
}

/// Takes each group's curves as its fit ends, since a batch keeps only their summaries. `()` drops them.
pub trait GroupSink: Sync {
    /// What is kept of a fit until those before it are done.
    type Digest: Send;

    /// Called on any thread.
    fn digest(&self, group: Group, smoothing: &Smoothing) -> Self::Digest;

    /// Called in the groups' order.
    fn append(&mut self, digest: Self::Digest) -> Result<()>;
}

impl GroupSink for () {
    type Digest = ();

    fn digest(&self, _: Group, _: &Smoothing) {}

    fn append(&mut self, (): ()) -> Result<()> {
        Ok(())
    }
}

/// What a group's fit found.
#[derive(Clone, Debug)]
pub struct GroupResult {
    /// The values of the first of [`Batch::names`], with NaN for those that it lacks.
    pub numbers: Vec<f64>,
    /// What to beware of.
    pub warnings: Vec<String>,
}

/// Many series, each fitted on its own.
pub struct Batch {
    /// The name of the column that tells them apart.
    pub by: String,
    /// Each group's value there, in order of first appearance.
    pub labels: Arc<[String]>,
    /// What each found, or why it could not be fitted.
    pub results: Vec<Result<GroupResult>>,
    /// The names of the numbers of all groups.
    pub names: IndexSet<String>,
    /// The columns that were fitted.
    pub columns: ColumnNames,
    /// How many rows the groups have together.
    pub rows: usize,
    /// How their file was taken.
    pub reading: Reading,
    /// The keys of `[data]` that say how the table was taken.
    pub(crate) keys: Vec<(&'static str, toml::Value)>,
}

impl Batch {
    pub(crate) fn run(
        file: &FileConfig,
        mut config: Config,
        progress: &dyn Progress,
        sink: &mut impl GroupSink,
    ) -> Result<Self> {
        let mut loaded = Loaded::from_file(file, &config)?;
        loaded.compare_with_earlier(file, &config, None);
        let by = loaded.by.take().unwrap_or_default();
        let labels = by.labels.unwrap_or_default();
        let mut rows = vec![Vec::new(); labels.len()];
        by.values.iter().zip(0..).for_each(|(&group, row)| rows[group as usize].push(row));
        config.predict.is_brief = true;
        let config = Arc::new(config);
        let mut results = Vec::new();
        let mut names = IndexSet::new();
        progress.stage("fitting", Some((labels.len(), "groups")));
        while results.len() < labels.len() {
            let fit = |index: usize| {
                let digested = fit_group(&loaded, &rows[index], &config, progress).map(|fitted| {
                    let digest = sink.digest(Group { by: &by.name, label: &labels[index], index }, &fitted);
                    (digest, fitted.summary.numbers(), fitted.summary.warnings)
                });
                progress.advanced(1.0);
                digested
            };
            let first = results.len();
            let outcomes: Vec<_> =
                (first..first + at_once(&rows[first..])).into_par_iter().map(fit).collect();
            progress.check()?;
            for outcome in outcomes {
                results.push(match outcome {
                    Err(error) => Err(error),
                    Ok((digest, numbers, warnings)) => {
                        sink.append(digest)?;
                        names.extend(numbers.keys().cloned());
                        let numbers =
                            names.iter().map(|name| numbers.get(name).copied().unwrap_or(f64::NAN)).collect();
                        Ok(GroupResult { numbers, warnings })
                    }
                });
            }
        }
        if let Some(Err(first)) = results.first().filter(|_| results.iter().all(Result::is_err)) {
            return Err(Error::Input(format!(
                "no group could be fitted. The first, `{}`: {first}",
                labels[0]
            )));
        }
        Ok(Self {
            by: by.name,
            labels,
            results,
            names,
            columns: (&loaded.columns).into(),
            rows: by.values.len(),
            reading: loaded.reading,
            keys: loaded.keys,
        })
    }
}

/// How many of these groups make the next run.
fn at_once(groups: &[Vec<u32>]) -> usize {
    let before =
        groups.iter().scan(0, |sum, rows| Some(std::mem::replace(sum, *sum + rows.len().max(LEAST_ROWS))));
    before.take_while(|&rows| rows < ROWS_AT_ONCE).count()
}

fn fit_group(
    loaded: &Loaded,
    rows: &[u32],
    config: &Arc<Config>,
    progress: &dyn Progress,
) -> Result<Smoothing> {
    let locate = |row: usize, column, problem: &str| loaded.fault(rows[row] as usize, column, problem);
    let data = Data::located(loaded.columns.select(rows), config, loaded.name(), &locate)?;
    Smoothing::new(config.clone(), data, &Silent(progress))
}
