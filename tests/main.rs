//! The `gpsmooth` command, run as a user runs it.

mod batches;
mod configs;
mod fit;
mod folders;
mod forecasts;
mod points;
mod reading;
mod saved;

use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use serde_json::Value;
use tempfile::TempDir;

/// A working directory with `data.csv` in it.
struct Desk(TempDir);

fn table(header: &str) -> String {
    let row = |k: i32| format!("{k},{:.4}\n", (f64::from(k) / 4.0).sin() + 0.2 * f64::from(k * k).cos());
    format!("{header}\n{}", (0..30).map(row).collect::<String>())
}

fn shipped(name: &str) -> String {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../configs").join(name).to_string_lossy().into()
}

impl Desk {
    fn new() -> Self {
        let desk = Self(TempDir::new().unwrap());
        desk.write("data.csv", table("time,flux"));
        desk
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), contents).unwrap();
    }

    fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_gpsmooth"));
        command.args(arguments).current_dir(self.0.path());
        command
    }

    /// Its standard output.
    #[track_caller]
    fn succeeds(&self, arguments: &[&str]) -> String {
        let Output { status, stdout, stderr } = self.command(arguments).output().unwrap();
        assert!(status.success(), "{arguments:?}: {}", String::from_utf8_lossy(&stderr));
        String::from_utf8(stdout).unwrap()
    }

    /// The standard error of a run that succeeds.
    #[track_caller]
    fn warnings(&self, arguments: &[&str]) -> String {
        let Output { status, stderr, .. } = self.command(arguments).output().unwrap();
        let printed = String::from_utf8(stderr).unwrap();
        assert!(status.success(), "{arguments:?}: {printed}");
        printed
    }

    #[track_caller]
    fn refuses(&self, arguments: &[&str], words: &str) {
        let output = self.command(arguments).output().unwrap();
        let message = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.code() == Some(2) && message.contains(words), "{arguments:?}: {message}");
    }

    /// Runs into `out`, and returns the summary.
    #[track_caller]
    fn summary(&self, arguments: &[&str]) -> Value {
        self.succeeds(&[arguments, &["--out", "out"]].concat());
        serde_json::from_str(&self.read("out/summary.json")).unwrap()
    }

    fn texts(&self, file: &str, name: &str) -> Vec<String> {
        let mut reader = csv::Reader::from_path(self.path(file)).unwrap();
        let column = reader.headers().unwrap().iter().position(|header| header == name).expect(name);
        reader.records().map(|record| record.unwrap()[column].into()).collect()
    }

    fn column(&self, file: &str, name: &str) -> Vec<f64> {
        self.texts(file, name).iter().map(|cell| cell.parse().unwrap()).collect()
    }
}

#[track_caller]
fn assert_near(found: &Value, expected: f64, tolerance: f64) {
    assert!(
        found.as_f64().is_some_and(|found| (found - expected).abs() <= tolerance),
        "{found} is not {expected}"
    );
}
