//! The hidden folder in which a run's files are built, and its removal however the run ends.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

const PREFIX: &str = ".gpsmooth-";
/// A file in each, which its process keeps locked. The system unlocks it even after a kill.
const LOCK: &str = "lock";
const FILES: &str = "run";
/// One without a lock is being made this instant, or else is abandoned.
const UNLOCKED_LIFE: Duration = Duration::from_secs(3600);

/// The folders of this process. Whoever holds the guard may move them, and is not interrupted.
static ACTIVE: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

fn active() -> MutexGuard<'static, Vec<PathBuf>> {
    ACTIVE.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Removes the unfinished files of every run in this process, and then calls `exit`. It is for a signal's handler.
pub fn abandon_runs(exit: impl FnOnce()) {
    let active = active();
    for folder in active.iter() {
        // Under another name the files are out of reach of threads that still write.
        let _ = fs::rename(folder.join(FILES), folder.join("abandoned"));
        let _ = fs::remove_dir_all(folder);
    }
    exit();
}

pub(crate) fn is_staging(name: &str) -> bool {
    name.starts_with(PREFIX)
}

/// Removes what killed runs left in a folder.
pub(crate) fn sweep(parent: &Path) {
    let is_abandoned = |folder: &Path| match File::open(folder.join(LOCK)) {
        Ok(lock) => lock.try_lock().is_ok(),
        Err(_) => folder
            .metadata()
            .and_then(|own| own.modified())
            .is_ok_and(|time| time.elapsed().is_ok_and(|age| age > UNLOCKED_LIFE)),
    };
    for entry in fs::read_dir(parent).into_iter().flatten().flatten() {
        if is_staging(&entry.file_name().to_string_lossy()) && is_abandoned(&entry.path()) {
            // Another user's may not be ours to remove.
            let _ = fs::remove_dir_all(entry.path());
        }
    }
}

/// It is removed when dropped.
pub(crate) struct Staging {
    folder: PathBuf,
    lock: Option<File>,
}

impl Staging {
    pub fn new(parent: &Path) -> io::Result<Self> {
        let mut staging = {
            let mut active = active();
            let folder = tempfile::Builder::new().prefix(PREFIX).tempdir_in(parent)?.keep();
            active.push(folder.clone());
            Self { folder, lock: None }
        };
        let unnamed = staging.folder.join("locking");
        let lock = staging.lock.insert(File::create(&unnamed)?);
        // A file system without locks leaves it to its age.
        if lock.try_lock().is_ok() {
            fs::rename(unnamed, staging.folder.join(LOCK))?;
        }
        fs::create_dir(staging.files()).map(|()| staging)
    }

    /// The folder to write to.
    pub fn files(&self) -> PathBuf {
        self.folder.join(FILES)
    }

    /// Runs `publish` with no signal's handler in between. It gets a way to move this folder to another parent.
    pub fn publish(&mut self, publish: impl FnOnce(&mut Movable) -> io::Result<()>) -> io::Result<()> {
        publish(&mut Movable { staging: self, active: active() })
    }
}

pub(crate) struct Movable<'a> {
    staging: &'a mut Staging,
    active: MutexGuard<'static, Vec<PathBuf>>,
}

impl Movable<'_> {
    pub fn files(&self) -> PathBuf {
        self.staging.files()
    }

    pub fn move_to(&mut self, parent: &Path) -> io::Result<()> {
        let moved = parent.join(self.staging.folder.file_name().unwrap_or_default());
        fs::rename(&self.staging.folder, &moved)?;
        self.active
            .iter_mut()
            .filter(|own| **own == self.staging.folder)
            .for_each(|own| own.clone_from(&moved));
        self.staging.folder = moved;
        Ok(())
    }
}

impl Drop for Staging {
    fn drop(&mut self) {
        let mut active = active();
        self.lock = None;
        // What cannot be removed now is swept by a later run.
        let _ = fs::remove_dir_all(&self.folder);
        active.retain(|own| *own != self.folder);
    }
}
