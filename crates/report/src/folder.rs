//! Puts a run's files in place, without harming anything else.

use std::path::{Path, PathBuf};
use std::{fs, io};

use experiment::{Error, Result};
use indexmap::IndexMap;
use tempfile::TempDir;

use crate::{CONFIG, REPORT, SUMMARY};

fn in_the_way(problem: String) -> Error {
    Error::Input(format!("{problem}. Choose another folder for the results"))
}

/// A run's files by name, held in memory.
#[derive(Clone, Debug)]
pub struct Files(pub IndexMap<String, Vec<u8>>);

impl Files {
    /// The files that the run in this folder lists as its own.
    pub fn read(folder: &Path) -> Result<Self> {
        let failed = |error| Error::Input(format!("cannot read a run from {}: {error}", folder.display()));
        fs::metadata(folder.join(SUMMARY)).map_err(failed)?;
        let own = Destination { path: folder.into(), inputs: Vec::new() }.replaceable();
        let files = own.into_iter().map(|name| fs::read(folder.join(&name)).map(|bytes| (name, bytes)));
        files.collect::<io::Result<_>>().map(Self).map_err(failed)
    }

    /// Writes them as a run's folder.
    pub fn save(&self, destination: &Destination) -> Result<()> {
        let mut files = self.0.iter().filter_map(|(name, bytes)| Some((Path::new(name).file_name()?, bytes)));
        destination.replace(|folder| files.try_for_each(|(name, bytes)| fs::write(folder.join(name), bytes)))
    }
}

/// A folder that results may be saved to.
pub struct Destination {
    path: PathBuf,
    inputs: Vec<PathBuf>,
}

/// The names in a folder, sorted.
pub(crate) fn names(folder: &Path) -> io::Result<Vec<String>> {
    let entries = fs::read_dir(folder)?.map(|entry| Ok(entry?.file_name().to_string_lossy().into_owned()));
    let mut names = entries.collect::<io::Result<Vec<String>>>()?;
    names.sort();
    Ok(names)
}

impl Destination {
    /// Checks a folder before the work starts. `inputs` are files that must survive, whoever wrote them.
    pub fn new(path: &Path, inputs: &[PathBuf]) -> Result<Self> {
        if let Some(file) = path.ancestors().find(|place| place.exists()).filter(|place| !place.is_dir()) {
            return Err(in_the_way(format!("{} is a file", file.display())));
        }
        let inputs = inputs.iter().filter_map(|input| input.canonicalize().ok()).collect();
        let destination = Self { path: path.into(), inputs };
        destination.check(&[REPORT, SUMMARY, CONFIG].map(String::from))?;
        Ok(destination)
    }

    /// The folder.
    pub fn path(&self) -> &Path {
        &self.path
    }

    fn failed(&self, error: io::Error) -> Error {
        error.downcast().unwrap_or_else(|error| {
            Error::Failed(format!("cannot write to {}: {error}", self.path.display()))
        })
    }

    fn is_input(&self, name: &str) -> bool {
        self.path.join(name).canonicalize().is_ok_and(|path| self.inputs.contains(&path))
    }

    /// The files here that an earlier run lists as its own, and that this run does not read.
    fn replaceable(&self) -> Vec<String> {
        let summary =
            fs::read(self.path.join(SUMMARY)).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok());
        let summary: serde_json::Value = summary.unwrap_or_default();
        let listed = summary["files"].as_array().filter(|_| summary["format"].is_u64());
        let mut present = names(&self.path).unwrap_or_default();
        present.retain(|name| listed.is_some_and(|listed| listed.iter().any(|own| own == name)));
        present.retain(|name| self.path.join(name).is_file() && !self.is_input(name));
        present
    }

    fn check(&self, new: &[String]) -> Result<()> {
        let replaceable = self.replaceable();
        let is_taken =
            |name: &&String| self.path.join(name).symlink_metadata().is_ok() && !replaceable.contains(name);
        let Some(name) = new.iter().find(is_taken) else { return Ok(()) };
        let why = if self.is_input(name) { "is an input of this run" } else { "is not from an earlier run" };
        Err(in_the_way(format!("{} {why}, and would be overwritten", self.path.join(name).display())))
    }

    /// An empty folder on the same file system, which is removed unless it is published.
    fn stage(&self) -> Result<TempDir> {
        let make = |parent: &Path| tempfile::Builder::new().prefix(".gpsmooth-").tempdir_in(parent);
        let staged = self.real_path().and_then(|path| match path.parent() {
            Some(parent) if !path.exists() => fs::create_dir_all(parent).and_then(|()| make(parent)),
            Some(parent) if can_swap(&path, parent) => make(parent).or_else(|_| make(&path)),
            _ => make(&path),
        });
        staged.map_err(|error| self.failed(error))
    }

    fn real_path(&self) -> io::Result<PathBuf> {
        self.path.canonicalize().or_else(|_| std::path::absolute(&self.path))
    }

    /// Lets `write` fill an empty folder, and then puts its files in place of the earlier run's.
    pub(crate) fn replace<T>(&self, write: impl FnOnce(&Path) -> io::Result<T>) -> Result<T> {
        let staging = self.stage()?;
        let written = write(staging.path()).map_err(|error| self.failed(error))?;
        let new = names(staging.path()).map_err(|error| self.failed(error))?;
        self.check(&new)?;
        self.move_in(staging.path(), &new).map(|()| written).map_err(|error| self.failed(error))
    }

    fn move_in(&self, staging: &Path, new: &[String]) -> io::Result<()> {
        let (path, old) = (self.real_path()?, self.replaceable());
        if !path.exists() {
            return fs::rename(staging, path);
        }
        // The user's own files are linked into the new folder, so that one swap replaces everything.
        let mut kept = names(&path)?.into_iter().filter(|name| !old.contains(name));
        let swapped = !staging.starts_with(&path)
            && kept.try_for_each(|name| fs::hard_link(path.join(&name), staging.join(&name))).is_ok()
            && fs::set_permissions(staging, path.metadata()?.permissions()).is_ok()
            && swap(staging, &path).is_ok();
        if !swapped {
            // The summary goes first, since it is what marks the other files as a run's own.
            for name in
                [SUMMARY].into_iter().chain(new.iter().map(String::as_str).filter(|name| *name != SUMMARY))
            {
                fs::rename(staging.join(name), path.join(name))?;
            }
            old.iter()
                .filter(|name| !new.contains(name))
                .try_for_each(|name| fs::remove_file(path.join(name)))?;
        }
        Ok(())
    }
}

/// Swapping would strand a shell that stands in the folder, and cannot cross a mount point.
#[cfg(any(target_os = "linux", target_os = "macos"))]
fn can_swap(folder: &Path, parent: &Path) -> bool {
    use std::os::unix::fs::MetadataExt;
    let device = |path: &Path| path.metadata().map(|metadata| metadata.dev()).ok();
    device(folder) == device(parent) && !std::env::current_dir().is_ok_and(|here| here.starts_with(folder))
}

#[cfg(any(target_os = "linux", target_os = "macos"))]
fn swap(a: &Path, b: &Path) -> io::Result<()> {
    use rustix::fs::{CWD, RenameFlags, renameat_with};
    Ok(renameat_with(CWD, a, CWD, b, RenameFlags::EXCHANGE)?)
}

#[cfg(not(any(target_os = "linux", target_os = "macos")))]
fn can_swap(_: &Path, _: &Path) -> bool {
    false
}

#[cfg(not(any(target_os = "linux", target_os = "macos")))]
fn swap(_: &Path, _: &Path) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}
