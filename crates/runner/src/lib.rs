//! The `gpsmooth` command, as a library so that a crate with its own kernels can build its own executable.
//!
//! ```
//! let scratch = tempfile::tempdir()?;
//! let table = scratch.path().join("growth.csv");
//! std::fs::write(&table, "day,height\n1,2.1\n2,3.9\n4,7.2\n7,9.8\n9,10.4\n")?;
//! let out = scratch.path().join("results");
//! let words = ["gpsmooth".into(), "fit".into(), table.into(), "--out".into(), out.clone().into()];
//! assert_eq!(runner::execute(words, runner::Registry::builtin()), 0);
//! assert!(out.join("curve.csv").exists());
//! # Ok::<(), std::io::Error>(())
//! ```

mod arguments;
mod progress;
mod signals;

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;

pub use arguments::run_name;
use arguments::{Arguments, Command, Options};
use clap::Parser;
pub use experiment::Registry;
use experiment::{Error, Progress, Source, Stored};
use progress::Status;
use report::{Destination, Draft};

/// More threads than any machine has cores would only exhaust the system.
const MAX_THREADS: usize = 1024;

/// Runs the command line of this process, with these parts to choose from.
///
/// The exit status is 0 when done, 2 for bad input or config, and 1 for anything else.
pub fn main(registry: Registry) -> ExitCode {
    ExitCode::from(execute(std::env::args_os(), registry))
}

/// Runs a command line, which starts with the program's name, and returns its exit status.
pub fn execute(words: impl IntoIterator<Item = OsString>, registry: Registry) -> u8 {
    let outcome = match Arguments::parse_from(words).command {
        Command::Fit(fit) => {
            fit.source().and_then(|source| run(source, &fit.name(), &fit.options, &registry))
        }
        Command::Run { config, options } => Source::read(&config)
            .and_then(|source| run(source, &arguments::run_name(&config), &options, &registry)),
        Command::Predict { run_dir, points_file } => predict(&run_dir, &points_file, &registry),
        Command::List => print(&listing(&registry)),
    };
    let Err(error) = outcome else { return 0 };
    warn("error", &error.to_string());
    if let Error::Input(_) = error { 2 } else { 1 }
}

fn run(mut source: Source, name: &str, options: &Options, registry: &Registry) -> experiment::Result<()> {
    options.set.iter().try_for_each(|assignment| source.assign(assignment))?;
    source.read_standard_input()?;
    let usual = Path::new("results").join(name);
    let folder = options.out.clone().unwrap_or_else(|| Destination::usual_path(&usual, &source));
    signals::clean_up_on_signals();
    let destination = Destination::new(&folder, &source.inputs())?;
    let threads = options.threads.map_or(0, |threads| threads.get().min(MAX_THREADS));
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build();
    let pool = pool.map_err(|error| Error::Failed(format!("cannot start the threads: {error}")))?;
    let status = Status::default();
    let work = || {
        pool.install(|| {
            let mut draft = Draft::new(&destination);
            let run = experiment::run(source, registry, &status, &mut draft)?;
            status.stage("writing", None);
            draft.save(&run, name)
        })
    };
    let saved = if options.quiet { work() } else { status.show_during(work) }?;
    if options.out.is_none() && folder != usual {
        warn(
            "warning",
            &format!(
                "{} holds a run of other data, so this one is in {}.",
                usual.display(),
                folder.display()
            ),
        );
    }
    saved.warnings.iter().for_each(|warning| warn("warning", warning));
    if options.quiet {
        Ok(())
    } else {
        print(&format!("{}\n\nReport: {}\n", saved.text, saved.report.display()))
    }
}

fn predict(folder: &Path, points: &Path, registry: &Registry) -> experiment::Result<()> {
    let status = Status::default();
    let (restored, curve) = status.show_during(|| -> experiment::Result<_> {
        status.stage("reading", None);
        let restored = Stored::read(folder)?.restore(registry)?;
        let points = restored.predictor().read_points(points)?;
        points.warnings.iter().for_each(|warning| warn("warning", warning));
        restored.predictor().curve(&points.new, &status).map(|curve| (restored, curve))
    })?;
    printed(report::write_curve(restored.predictor().data(), &curve, io::stdout().lock()))
}

/// Text from a user's file must not be able to command the terminal.
fn printable(text: &str) -> String {
    text.replace(|mark: char| mark.is_control() && mark != '\n', "\u{fffd}")
}

fn print(text: &str) -> experiment::Result<()> {
    printed(io::stdout().write_all(printable(text).as_bytes()))
}

/// A reader that stops early, such as `head`, is no failure.
fn printed(outcome: io::Result<()>) -> experiment::Result<()> {
    match outcome {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(Error::Failed(format!("cannot print: {error}")))
        }
        _ => Ok(()),
    }
}

fn warn(kind: &str, message: &str) {
    // There is nowhere left to report a failure of standard error.
    let _ = writeln!(io::stderr(), "{kind}: {}", printable(message));
}

fn listing(registry: &Registry) -> String {
    let mut text = String::new();
    for listing in experiment::listings(registry) {
        text += &format!("{}\n", listing.title);
        let keys: Vec<String> = listing.items.iter().map(|item| item.keys.join(", ")).collect();
        let width = keys.iter().map(String::len).max().unwrap_or(0);
        for (item, keys) in listing.items.iter().zip(keys) {
            text += format!("  {:20} {keys:width$}  {}", item.name, item.about).trim_end();
            text.push('\n');
        }
        text.push('\n');
    }
    text
}
