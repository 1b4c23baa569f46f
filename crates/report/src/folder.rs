//! Puts a run's files in place, without harming anything else.

use std::path::{Path, PathBuf};
use std::{fs, io};

use experiment::{Error, Result, SUMMARY, Source};
use indexmap::IndexMap;

use crate::staging::{self, Movable, Staging};

/// The name of the report in a run's folder.
pub const REPORT: &str = "report.html";
pub(crate) const CONFIG: &str = "config.toml";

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
        destination.replace(destination.stage()?, |folder| {
            files.try_for_each(|(name, bytes)| fs::write(folder.join(name), bytes))
        })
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
        destination.check_writable().map(|()| destination)
    }

    /// The first of `usual`, `usual-2` and so on that holds no run of other data than the config's.
    pub fn usual_path(usual: &Path, source: &Source) -> PathBuf {
        let is_free = |path: &PathBuf| {
            let has_run =
                Self { path: path.clone(), inputs: Vec::new() }.replaceable().iter().any(|own| own == CONFIG);
            !has_run || Source::read(&path.join(CONFIG)).is_ok_and(|earlier| source.has_data_of(&earlier))
        };
        let numbered = (2..).map(|number| PathBuf::from(format!("{}-{number}", usual.display())));
        [usual.into()].into_iter().chain(numbered).find(is_free).unwrap_or_else(|| usual.into())
    }

    /// Protection counts even for a user who could override it.
    fn check_writable(&self) -> Result<()> {
        let path = self.real_path().map_err(|error| self.failed(error))?;
        let nearest = path.ancestors().find(|place| place.exists()).unwrap_or(&path);
        let files = self.replaceable().into_iter().map(|name| path.join(name));
        let is_protected = |place: &PathBuf| place.metadata().is_ok_and(|own| own.permissions().readonly());
        // Windows marks ordinary folders so.
        let folder = cfg!(unix).then(|| nearest.to_path_buf());
        if let Some(place) = folder.into_iter().chain(files).find(is_protected) {
            return Err(in_the_way(format!("{} is write-protected", place.display())));
        }
        let refused = |error| in_the_way(format!("cannot write to {}: {error}", nearest.display()));
        Staging::new(nearest).map(drop).map_err(refused)
    }

    /// The folder.
    pub fn path(&self) -> &Path {
        &self.path
    }

    pub(crate) fn failed(&self, error: io::Error) -> Error {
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

    pub(crate) fn stage(&self) -> Result<Staging> {
        self.staging().map_err(|error| self.failed(error))
    }

    /// Inside the folder itself, files get its group and its access rules, and are on its file system.
    fn staging(&self) -> io::Result<Staging> {
        let path = self.real_path()?;
        let parent = path.parent().unwrap_or(&path);
        [&path, parent].into_iter().for_each(staging::sweep);
        if path.exists() {
            Staging::new(&path)
        } else {
            fs::create_dir_all(parent).and_then(|()| Staging::new(parent))
        }
    }

    fn real_path(&self) -> io::Result<PathBuf> {
        self.path.canonicalize().or_else(|_| std::path::absolute(&self.path))
    }

    /// Lets `write` complete the staged folder, and then puts its files in place of the earlier run's.
    pub(crate) fn replace<T>(
        &self,
        mut staging: Staging,
        write: impl FnOnce(&Path) -> io::Result<T>,
    ) -> Result<T> {
        let written = write(&staging.files()).map_err(|error| self.failed(error))?;
        let new = names(&staging.files()).map_err(|error| self.failed(error))?;
        self.check(&new)?;
        staging
            .publish(|staging| self.move_in(staging, &new))
            .map(|()| written)
            .map_err(|error| self.failed(error))
    }

    fn move_in(&self, staging: &mut Movable, new: &[String]) -> io::Result<()> {
        let path = self.real_path()?;
        let old = self.replaceable();
        if !path.exists() {
            return fs::rename(staging.files(), path);
        }
        // The user's own files are linked into the new folder, so that one swap replaces everything.
        let mut kept =
            names(&path)?.into_iter().filter(|name| !old.contains(name) && !staging::is_staging(name));
        let swapped = can_swap(&path, &staging.files())
            && kept.try_for_each(|name| fs::hard_link(path.join(&name), staging.files().join(&name))).is_ok()
            && fs::set_permissions(staging.files(), path.metadata()?.permissions()).is_ok()
            && path.parent().is_some_and(|parent| staging.move_to(parent).is_ok())
            && swap(&staging.files(), &path).is_ok();
        if !swapped {
            // The summary goes first, since it is what marks the other files as a run's own.
            for name in
                [SUMMARY].into_iter().chain(new.iter().map(String::as_str).filter(|name| *name != SUMMARY))
            {
                fs::rename(staging.files().join(name), path.join(name))?;
            }
            old.iter()
                .filter(|name| !new.contains(name))
                .try_for_each(|name| fs::remove_file(path.join(name)))?;
        }
        Ok(())
    }
}

/// Whether `new` can stand in for `folder`: it has the same owners and access rules, and no shell would be stranded.
#[cfg(any(target_os = "linux", target_os = "macos"))]
fn can_swap(folder: &Path, new: &Path) -> bool {
    use std::os::unix::fs::MetadataExt;
    /// More than the extended attributes of a folder ever take.
    const ATTRIBUTE_BYTES: usize = 1 << 16;
    let owners = |path: &Path| path.metadata().map(|own| (own.uid(), own.gid())).ok();
    let attributes = |path: &Path| {
        let mut names = vec![0u8; ATTRIBUTE_BYTES];
        let mut value = vec![0u8; ATTRIBUTE_BYTES];
        let length = rustix::fs::listxattr(path, &mut names[..]).unwrap_or(0);
        let read = |name: &[u8]| {
            let length = rustix::fs::getxattr(path, name, &mut value[..]).unwrap_or(0);
            (name.to_vec(), value[..length].to_vec())
        };
        names[..length].split(|&byte| byte == 0).map(read).collect::<std::collections::BTreeMap<_, _>>()
    };
    owners(folder) == owners(new)
        && attributes(folder) == attributes(new)
        && !std::env::current_dir().is_ok_and(|here| here.starts_with(folder))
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
