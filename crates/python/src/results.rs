//! A fit or a saved run. What only a report needs is computed when it is first asked for.

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use experiment::{
    Error, Fit, Predictor, Progress, Registry, Restored, Result, Run, SUMMARY, Series, Smoothing, Source,
    Stored,
};
use numpy::{IntoPyArray, PyArray1, PyArray2, ToPyArray};
use pyo3::prelude::*;
use report::{Destination, Draft, Files};
use tempfile::TempDir;

use crate::{convert, work};

type Array<'py> = Bound<'py, PyArray1<f64>>;

/// A name, the same with its unit, values, and whether they are days since 1970.
type Column<'py> = (String, String, Array<'py>, bool);
/// A result, and what to beware of in the points that it is for.
type Warned<T> = (T, Vec<String>);

enum Content {
    Fitted(Arc<Fit>, Box<OnceLock<Run>>),
    Stored(Files, Option<Box<Restored>>),
}

struct Inner {
    content: Content,
    name: String,
    /// Files that saving must not overwrite.
    inputs: Vec<PathBuf>,
}

#[pyclass(frozen, module = "gpsmooth._native")]
pub(crate) struct Results {
    inner: Arc<Inner>,
    threads: usize,
}

/// A place to write a run that is wanted in memory. It lasts as long as the first value.
fn scratch() -> Result<(TempDir, Destination)> {
    let scratch = tempfile::tempdir()
        .map_err(|error| Error::Failed(format!("cannot make a temporary folder: {error}")))?;
    Destination::new(&scratch.path().join("run"), &[]).map(|destination| (scratch, destination))
}

fn whole_run<'a>(fit: &Arc<Fit>, run: &'a OnceLock<Run>, progress: &dyn Progress) -> Result<&'a Run> {
    match run.get() {
        Some(run) => Ok(run),
        None => Smoothing::of(fit.clone(), progress).map(|smoothing| run.get_or_init(|| Run::of(smoothing))),
    }
}

impl Inner {
    fn predictor(&self) -> Result<Predictor<'_>> {
        match &self.content {
            Content::Fitted(fit, _) => Ok(fit.predictor()),
            Content::Stored(_, Some(restored)) => Ok(restored.predictor()),
            Content::Stored(_, None) => Err(Error::Input("only a single fit can predict".into())),
        }
    }

    fn save(&self, destination: &Destination, progress: &dyn Progress) -> Result<()> {
        match &self.content {
            Content::Fitted(fit, run) => {
                Draft::new(destination).save(whole_run(fit, run, progress)?, &self.name).map(drop)
            }
            Content::Stored(files, _) => files.save(destination),
        }
    }

    /// What saving would write.
    fn files(&self, progress: &dyn Progress) -> Result<Files> {
        if let Content::Stored(files, _) = &self.content {
            return Ok(files.clone());
        }
        let (_scratch, destination) = scratch()?;
        self.save(&destination, progress)?;
        Files::read(destination.path())
    }
}

impl Results {
    pub fn fitted(fit: Arc<Fit>, threads: usize) -> Self {
        let content = Content::Fitted(fit, Box::default());
        Self { inner: Arc::new(Inner { content, name: "fit".into(), inputs: Vec::new() }), threads }
    }

    /// A run that is no single fit is kept as its files.
    pub fn ran(source: Source, name: String, threads: usize, progress: &dyn Progress) -> Result<Self> {
        let inputs = source.inputs();
        let (_scratch, destination) = scratch()?;
        let mut draft = Draft::new(&destination);
        let run = experiment::run(source, &Registry::builtin(), progress, &mut draft)?;
        let Some(fit) = run.smoothing().map(|smoothing| smoothing.fit.clone()) else {
            draft.save(&run, &name)?;
            return Self::stored(Files::read(destination.path())?, inputs, threads);
        };
        Ok(Self {
            inner: Arc::new(Inner { content: Content::Fitted(fit, Box::new(run.into())), name, inputs }),
            threads,
        })
    }

    pub fn stored(files: Files, inputs: Vec<PathBuf>, threads: usize) -> Result<Self> {
        if !files.0.contains_key(SUMMARY) {
            return Err(Error::Input(format!("its {} is not that of a gpsmooth run", SUMMARY)));
        }
        let stored = files.0.get(Stored::POSTERIOR).map(|posterior| Stored {
            posterior: posterior.clone(),
            data: files.0.get(Stored::DATA).cloned().unwrap_or_default(),
            summary: files.0.get(SUMMARY).cloned(),
        });
        let restored = stored.map(|stored| stored.restore(&Registry::builtin()).map(Box::new)).transpose()?;
        Ok(Self {
            inner: Arc::new(Inner { content: Content::Stored(files, restored), name: String::new(), inputs }),
            threads,
        })
    }

    fn work<T: Send + 'static>(
        &self,
        py: Python,
        work: impl FnOnce(&Inner, &dyn Progress) -> Result<T> + Send + 'static,
    ) -> PyResult<T> {
        let inner = self.inner.clone();
        work::run(py, self.threads, move |progress| work(&inner, progress))
    }
}

#[pymethods]
impl Results {
    fn can_predict(&self) -> bool {
        !matches!(self.inner.content, Content::Stored(_, None))
    }

    /// The names of the inputs.
    fn inputs(&self) -> PyResult<Vec<String>> {
        Ok(match &self.inner.content {
            Content::Fitted(fit, _) => fit.data().inputs.clone(),
            Content::Stored(..) => self.inner.predictor().map_err(work::raised)?.data().inputs.clone(),
        })
    }

    /// The inputs, y as a figure shows it, and any error bars, with the number of inputs and whether x is logged.
    fn data<'py>(&self, py: Python<'py>) -> PyResult<(Vec<Column<'py>>, usize, bool)> {
        let adjusted = self.work(py, |inner, _| Ok(inner.predictor()?.ensemble.adjusted_rows()?))?;
        let data = self.inner.predictor().map_err(work::raised)?.data();
        let shown = || (0..data.given.y.values.len()).map(|row| data.shown(row)).collect();
        let y = data.given.y.with_values(adjusted.unwrap_or_else(shown));
        let column = |own: &Series| (own.name.clone(), own.title(), own.values.to_pyarray(py), own.is_date());
        Ok((
            data.given.x.iter().chain([&y]).chain(&data.given.err).map(column).collect(),
            data.inputs.len(),
            data.log_x,
        ))
    }

    fn predict<'py>(
        &self,
        py: Python<'py>,
        points: Vec<convert::Column>,
    ) -> PyResult<Warned<Vec<(String, Array<'py>)>>> {
        let table = convert::table(points)?;
        let (columns, warnings) = self.work(py, move |inner, progress| {
            let points = inner.predictor()?.points(&table)?;
            Ok((inner.predictor()?.curve(&points.new, progress)?.columns(), points.warnings))
        })?;
        Ok((columns.into_iter().map(|(name, values)| (name, values.into_pyarray(py))).collect(), warnings))
    }

    fn draw<'py>(
        &self,
        py: Python<'py>,
        points: Vec<convert::Column>,
        count: usize,
        seed: u64,
    ) -> PyResult<Warned<Bound<'py, PyArray2<f64>>>> {
        let table = convert::table(points)?;
        let (draws, warnings) = self.work(py, move |inner, progress| {
            let points = inner.predictor()?.points(&table)?;
            Ok((inner.predictor()?.draw(&points.new, count, seed, progress)?, points.warnings))
        })?;
        Ok((draws.into_pyarray(py), warnings))
    }

    /// Those of the data, the inference and the residuals of a new fit.
    fn warnings(&self, py: Python) -> PyResult<Vec<String>> {
        self.work(py, |inner, progress| match &inner.content {
            Content::Fitted(fit, _) => fit.warnings(progress),
            Content::Stored(..) => Ok(Vec::new()),
        })
    }

    /// As JSON.
    fn summary(&self, py: Python) -> PyResult<String> {
        self.work(py, |inner, progress| match &inner.content {
            Content::Fitted(fit, run) => {
                let summary = whole_run(fit, run, progress)?.smoothing().map(|smoothing| &smoothing.summary);
                serde_json::to_string(&summary).map_err(|error| Error::Failed(error.to_string()))
            }
            Content::Stored(files, _) => Ok(String::from_utf8_lossy(&files.0[SUMMARY]).into()),
        })
    }

    /// The numbers and the warnings of a row of `summary.csv`.
    fn row(&self, py: Python) -> PyResult<(Vec<(String, f64)>, String)> {
        self.work(py, |inner, progress| {
            let Content::Fitted(fit, _) = &inner.content else { return Ok(Default::default()) };
            let summary = Smoothing::of(fit.clone(), progress)?.summary;
            Ok((summary.numbers().into_iter().collect(), summary.warnings.join(" ")))
        })
    }

    fn files(&self, py: Python) -> PyResult<Vec<(String, Vec<u8>)>> {
        self.work(py, |inner, progress| Ok(inner.files(progress)?.0.into_iter().collect()))
    }

    fn save(&self, py: Python, folder: PathBuf) -> PyResult<()> {
        self.work(py, move |inner, progress| inner.save(&Destination::new(&folder, &inner.inputs)?, progress))
    }
}
