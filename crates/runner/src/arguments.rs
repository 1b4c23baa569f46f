//! The command line, and the config that it stands for.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use clap::{Args, Parser, Subcommand};
use experiment::{Result, Source};
use toml::Value;

/// Bayesian smoothing: the function, its smoothness and honest bands, from a noisy table.
#[derive(Parser)]
#[command(name = "gpsmooth", bin_name = "gpsmooth", version)]
pub(crate) struct Arguments {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub(crate) enum Command {
    /// Fit a table with the default model.
    Fit(Box<Fit>),
    /// Run a TOML config.
    Run {
        /// The config file.
        config: PathBuf,
        #[command(flatten)]
        options: Options,
    },
    /// Print a saved posterior at new points, as CSV.
    Predict {
        /// The folder of an earlier fit.
        run_dir: PathBuf,
        /// A table with a column for each input, and perhaps for covariates and groups.
        points_file: PathBuf,
    },
    /// List the kernels, priors, likelihoods, solvers and methods, with their keys.
    List,
}

#[derive(Args)]
pub(crate) struct Fit {
    /// The table, or - for standard input.
    data: PathBuf,
    /// An input column, by name or by position from 1. Repeat it for several inputs.
    #[arg(long, value_name = "COL")]
    x: Vec<String>,
    /// The column of observed values.
    #[arg(long, value_name = "COL")]
    y: Option<String>,
    /// The column of error bars, as standard deviations.
    #[arg(long, value_name = "COL")]
    err: Option<String>,
    /// The column of exposures, for counts: the time, area or population behind each.
    #[arg(long, value_name = "COL")]
    exposure: Option<String>,
    /// The column with the number of trials, for successes.
    #[arg(long, value_name = "COL")]
    trials: Option<String>,
    /// Fit each value of this column on its own.
    #[arg(long, value_name = "COL")]
    by: Option<String>,
    /// Give each value of this column a noise of its own.
    #[arg(long, value_name = "COL")]
    noise_by: Option<String>,
    /// Predict this far beyond the data: a number in the units of x, or such as "2 years".
    #[arg(long, value_name = "SPAN")]
    forecast: Option<String>,
    /// The period of a season that the data are known to have. Repeat it for several.
    #[arg(long, value_name = "PERIOD")]
    period: Vec<String>,
    /// Work in the log of x.
    #[arg(long)]
    log_x: bool,
    /// Work in the log of y.
    #[arg(long)]
    log_y: bool,
    /// A kernel. Repeat it to average over several.
    #[arg(long, value_name = "TYPE")]
    kernel: Vec<String>,
    /// How the data scatter around the function: gaussian, student-t, poisson, negative-binomial or bernoulli.
    #[arg(long, value_name = "TYPE")]
    likelihood: Option<String>,
    #[command(flatten)]
    pub options: Options,
}

#[derive(Args)]
pub(crate) struct Options {
    /// Set a dotted config key to a TOML value. A bare word is a string.
    #[arg(long, value_name = "KEY=VALUE")]
    pub set: Vec<String>,
    /// The folder for the results [default: results/<name>].
    #[arg(long, value_name = "DIR")]
    pub out: Option<PathBuf>,
    /// How many threads to use [default: one for each core].
    #[arg(long, value_name = "N")]
    pub threads: Option<NonZeroUsize>,
    /// Print only warnings and errors.
    #[arg(long)]
    pub quiet: bool,
}

/// What a run is called, after the file that it starts from.
pub fn run_name(file: &Path) -> String {
    match file.file_stem().map(|stem| stem.to_string_lossy()) {
        Some(stem) if file == Path::new("-") || stem.chars().all(|mark| mark == '.') => "data".into(),
        stem => stem.map_or("data".into(), Into::into),
    }
}

impl Fit {
    pub fn name(&self) -> String {
        run_name(&self.data)
    }

    pub fn source(&self) -> Result<Source> {
        let mut source = Source::default();
        source.set("data.file", self.data.to_string_lossy().as_ref().into(), "")?;
        let lists = [
            ("--x", "data.x", &self.x[..]),
            ("--y", "data.y", self.y.as_slice()),
            ("--err", "data.err", self.err.as_slice()),
            ("--exposure", "data.exposure", self.exposure.as_slice()),
            ("--trials", "data.trials", self.trials.as_slice()),
            ("--by", "data.by", self.by.as_slice()),
            ("--noise-by", "likelihood.noise_by", self.noise_by.as_slice()),
            ("--kernel", "kernel.type", &self.kernel[..]),
            ("--likelihood", "likelihood.type", self.likelihood.as_slice()),
        ];
        for (flag, key, words) in lists {
            match words {
                [] => {}
                [word] => source.set(key, word.as_str().into(), flag)?,
                words => source.set(key, Value::from(words.to_vec()), flag)?,
            }
        }
        let length = |word: &String| word.parse().map_or_else(|_| word.as_str().into(), Value::Float);
        if let Some(span) = &self.forecast {
            source.set("predict.forecast", length(span), "--forecast")?;
        }
        if !self.period.is_empty() {
            source.set("mean.periods", Value::Array(self.period.iter().map(length).collect()), "--period")?;
        }
        for (flag, key, is_set) in
            [("--log-x", "data.log_x", self.log_x), ("--log-y", "data.log_y", self.log_y)]
        {
            if is_set {
                source.set(key, true.into(), flag)?;
            }
        }
        Ok(source)
    }
}
