//! A file that is being written, and leaves no trace unless it is finished.

use std::fs::{self, File, OpenOptions};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

/// The drafts that have names, and scratch folders. Whoever holds the lock is at a step that must not be left half done.
pub fn named_drafts() -> MutexGuard<'static, Vec<PathBuf>> {
    static NAMED: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());
    NAMED.lock().unwrap_or_else(PoisonError::into_inner)
}

/// For a process that is about to end early: removes every unfinished file, and stops all writers for good.
pub fn abandon_all() {
    let names = named_drafts();
    for name in names.iter() {
        let _ = if name.is_dir() { fs::remove_dir_all(name) } else { fs::remove_file(name) };
    }
    std::mem::forget(names);
}

pub struct Draft {
    pub file: File,
    /// Where the system allows, a draft has no name until it is whole, so that not even a kill leaves it behind.
    name: Option<PathBuf>,
}

impl Draft {
    pub fn new(folder: &Path) -> io::Result<Self> {
        nameless::create(folder).map_or_else(|_| Self::named(folder), |file| Ok(Self { file, name: None }))
    }

    fn named(folder: &Path) -> io::Result<Self> {
        let mut names = named_drafts();
        let create = |path: &Path| OpenOptions::new().write(true).create_new(true).open(path);
        let (file, name) = with_free_name(folder, create)?.keep()?;
        names.push(name.clone());
        Ok(Self { file, name: Some(name) })
    }

    /// Takes the place of `target`, which is in `folder`.
    pub fn finish(self, folder: &Path, target: &Path) -> io::Result<()> {
        let _whole_step = named_drafts();
        match &self.name {
            Some(name) => fs::rename(name, target),
            None => Ok(with_free_name(folder, |name| nameless::link(&self.file, name))?.persist(target)?),
        }
    }
}

impl Drop for Draft {
    fn drop(&mut self) {
        if let Some(name) = &self.name {
            let mut names = named_drafts();
            let _ = fs::remove_file(name);
            names.retain(|other| other != name);
        }
    }
}

fn with_free_name<T>(
    folder: &Path,
    make: impl FnMut(&Path) -> io::Result<T>,
) -> io::Result<tempfile::NamedTempFile<T>> {
    tempfile::Builder::new().prefix(".ecsir-").make_in(folder, make)
}

#[cfg(target_os = "linux")]
mod nameless {
    use std::os::fd::AsRawFd;

    use rustix::fs::{AtFlags, CWD, Mode, OFlags};

    use super::*;

    pub fn create(folder: &Path) -> io::Result<File> {
        let flags = OFlags::TMPFILE | OFlags::WRONLY | OFlags::CLOEXEC;
        let file = File::from(rustix::fs::open(folder, flags, Mode::from_raw_mode(0o666))?);
        // Without `/proc` it could never be given a name.
        fs::metadata(handle(&file)).map(|_| file)
    }

    pub fn link(file: &File, name: &Path) -> io::Result<()> {
        Ok(rustix::fs::linkat(CWD, handle(file), CWD, name, AtFlags::SYMLINK_FOLLOW)?)
    }

    fn handle(file: &File) -> String {
        format!("/proc/self/fd/{}", file.as_raw_fd())
    }
}

#[cfg(not(target_os = "linux"))]
mod nameless {
    use super::*;

    pub fn create(_: &Path) -> io::Result<File> {
        Err(io::ErrorKind::Unsupported.into())
    }

    pub fn link(_: &File, _: &Path) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_named_draft_is_listed_until_it_is_finished_or_dropped() {
        let folder = tempfile::tempdir().unwrap();
        let listed = || named_drafts().iter().filter(|name| name.starts_with(&folder)).count();
        let [finished, dropped] = [(); 2].map(|()| Draft::named(folder.path()).unwrap());
        assert_eq!(listed(), 2);
        finished.finish(folder.path(), &folder.path().join("out")).unwrap();
        drop(dropped);
        let left: Vec<_> = fs::read_dir(&folder).unwrap().map(|entry| entry.unwrap().file_name()).collect();
        assert_eq!((listed(), left), (0, vec!["out".into()]));
    }
}
