//! Noticing that another program has changed a mapped file.
//!
//! Removing a file, or renaming another over it, changes nothing here: the map keeps the old contents.

use std::fs::File;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::SystemTime;

use crate::{Diagnostic, Error};

/// A file was rewritten or cut short in place, so nothing that was made from it can be trusted.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{} changed while it was in use", .0.display())]
pub struct Changed(PathBuf);

impl Changed {
    pub(super) fn new(path: &Path) -> Self {
        Self(path.to_owned())
    }
}

impl From<Changed> for Error {
    fn from(changed: Changed) -> Self {
        Diagnostic::new(changed).into()
    }
}

/// Fails if a file that is being read, or a snapshot whose stages are in use, has been changed in place.
///
/// [`output::replace`](crate::output::replace) asks before it replaces anything. A snapshot that changed and has been
/// closed since is reported once, because copies of its rows may live on.
pub fn check_inputs() -> Result<(), Changed> {
    let mut files = files();
    let open = files.open.iter().filter(|file| file.uses > 0).try_for_each(Watched::check);
    files.closed.take().map_or(open, Err)
}

/// What a write to a regular file changes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Stamp {
    pub len: u64,
    modified: Option<SystemTime>,
}

impl Stamp {
    pub fn of(file: &File) -> Option<Self> {
        let found = file.metadata().ok().filter(|found| found.is_file())?;
        Some(Self { len: found.len(), modified: found.modified().ok() })
    }
}

struct Watched {
    path: PathBuf,
    file: File,
    /// `None` once a part of the map was found to be gone.
    stamp: Option<Stamp>,
    addresses: Range<usize>,
    uses: usize,
}

impl Watched {
    fn check(&self) -> Result<(), Changed> {
        if self.stamp.is_some() && self.stamp == Stamp::of(&self.file) { Ok(()) } else { Err(Changed::new(&self.path)) }
    }
}

struct Files {
    open: Vec<Watched>,
    closed: Option<Changed>,
}

/// No mapped byte is read under this lock, so the handler of a bus error can take it.
fn files() -> MutexGuard<'static, Files> {
    static FILES: Mutex<Files> = Mutex::new(Files { open: Vec::new(), closed: None });
    FILES.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Marks the map that holds `address` as changed, and gives all of its addresses.
#[cfg(unix)]
pub(super) fn condemn(address: usize) -> Option<Range<usize>> {
    let mut files = files();
    let file = files.open.iter_mut().find(|file| file.addresses.contains(&address))?;
    file.stamp = None;
    Some(file.addresses.clone())
}

/// Keeps one map among the watched, by its first address.
pub struct Watch(usize);

impl Watch {
    pub fn new(path: &Path, file: File, stamp: Stamp, map: &[u8]) -> Self {
        #[cfg(unix)]
        super::bus_error::handle();
        let start = map.as_ptr().addr();
        let addresses = start..start + map.len();
        files().open.push(Watched { path: path.to_owned(), file, stamp: Some(stamp), addresses, uses: 0 });
        Self(start)
    }

    pub fn begin_use(&self) {
        let (mut files, place) = self.find();
        files.open[place].uses += 1;
    }

    pub fn end_use(&self) -> Result<(), Changed> {
        let (mut files, place) = self.find();
        files.open[place].uses -= 1;
        files.open[place].check()
    }

    fn find(&self) -> (MutexGuard<'static, Files>, usize) {
        let files = files();
        let place = files.open.iter().position(|file| file.addresses.start == self.0);
        (files, place.expect("a watch is listed until it is dropped"))
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        let (mut files, place) = self.find();
        let file = files.open.swap_remove(place);
        if let (1.., Err(changed)) = (file.uses, file.check()) {
            files.closed = Some(changed);
        }
    }
}
