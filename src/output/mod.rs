//! Writing a file so that it is either whole or as it was.

mod draft;
mod scratch;

use std::fs::{self, File, OpenOptions};
use std::io::{self, ErrorKind, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use draft::Draft;
pub use draft::abandon_all;
pub use scratch::Scratch;

/// As many links as Linux follows.
const MAX_LINKS: usize = 40;

/// Whether a finished file must survive a power cut.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Durability {
    Cached,
    Synced,
}

/// Calls `write` with a file that takes the place of `path` only if it succeeds.
///
/// `-` is standard output. A device or pipe is written directly, a symbolic link is followed, and a file that is
/// replaced passes its permissions on. Whoever has the old file open or mapped keeps seeing it. Nothing is
/// replaced if an input has changed: see [`check_inputs`](crate::check_inputs).
pub fn replace(path: &Path, durability: Durability, write: impl FnOnce(&mut File) -> io::Result<()>) -> io::Result<()> {
    let write = |file: &mut File| {
        let written = write(file);
        crate::check_inputs().map_err(io::Error::other).and(written)
    };
    if path == Path::new("-") {
        return write(&mut standard_output()?);
    }
    let Some(target) = replaceable_target(path)? else {
        return write(&mut OpenOptions::new().append(true).open(path)?);
    };
    // Renaming would get round a read-only file's protection, so first ask for what writing it would take.
    let old = match OpenOptions::new().write(true).open(&target) {
        Err(error) if error.kind() == ErrorKind::NotFound => None,
        opened => Some(opened?),
    };
    let folder = folder_of(&target);
    let mut new = match (Draft::new(folder), &old) {
        (Err(error), Some(old)) if error.kind() == ErrorKind::PermissionDenied && durability == Durability::Cached => {
            return overwrite(old, write);
        }
        (made, _) => made?,
    };
    if let Some(old) = old {
        new.file.set_permissions(old.metadata()?.permissions())?;
    }
    write(&mut new.file)?;
    if durability == Durability::Synced {
        new.file.sync_all()?;
    }
    new.finish(folder, &target)?;
    if durability == Durability::Synced && cfg!(unix) {
        File::open(folder)?.sync_all()?;
    }
    Ok(())
}

/// For a file in a folder that takes no new ones: the output is finished elsewhere, then copied in.
fn overwrite(mut old: &File, write: impl FnOnce(&mut File) -> io::Result<()>) -> io::Result<()> {
    let mut finished = tempfile::tempfile()?;
    write(&mut finished)?;
    let (len, old_len) = (finished.metadata()?.len(), old.metadata()?.len());
    let mut copy = |start: u64, end: u64| {
        finished.seek(SeekFrom::Start(start))?;
        old.seek(SeekFrom::Start(start))?;
        io::copy(&mut (&finished).take(end.saturating_sub(start)), &mut old)
    };
    let _whole_step = draft::named_drafts();
    // What needs new space goes first, so that a full disk is met while the old contents are whole.
    if let Err(error) = copy(old_len, len) {
        return old.set_len(old_len).and(Err(error));
    }
    copy(0, old_len)?;
    old.set_len(len)
}

/// The regular file that `path` leads to or would create; `None` for a device, a pipe or an open descriptor.
fn replaceable_target(path: &Path) -> io::Result<Option<PathBuf>> {
    let mut path = path.to_owned();
    for _ in 0..MAX_LINKS {
        let folder = folder_of(&path).canonicalize()?;
        if folder.starts_with("/proc") || folder == Path::new("/dev/fd") {
            return Ok(None);
        }
        match fs::symlink_metadata(&path) {
            Ok(found) if found.is_symlink() => path = folder.join(fs::read_link(&path)?),
            Ok(found) => return Ok(found.is_file().then_some(path)),
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Some(path)),
            Err(error) => return Err(error),
        }
    }
    Err(io::Error::other("too many levels of symbolic links"))
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// Standard output without the line buffer, which would search every block for newlines.
fn standard_output() -> io::Result<File> {
    #[cfg(unix)]
    let owned = std::os::fd::AsFd::as_fd(&io::stdout()).try_clone_to_owned()?;
    #[cfg(windows)]
    let owned = std::os::windows::io::AsHandle::as_handle(&io::stdout()).try_clone_to_owned()?;
    Ok(owned.into())
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    #[test]
    fn a_write_that_fails_halfway_leaves_the_old_file_and_nothing_else() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("out");
        fs::write(&path, "old").unwrap();
        let full_disk = |file: &mut File| file.write_all(b"ne").and(Err(ErrorKind::StorageFull.into()));
        assert!(replace(&path, Durability::Synced, full_disk).is_err());
        assert_eq!(fs::read(&path).unwrap(), b"old");
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
    }

    #[test]
    fn a_file_that_cannot_be_renamed_over_grows_and_shrinks_in_place() {
        let old = tempfile::NamedTempFile::new().unwrap();
        for contents in ["first", "the longest", "last"] {
            overwrite(old.as_file(), |file| file.write_all(contents.as_bytes())).unwrap();
            assert_eq!(fs::read_to_string(&old).unwrap(), contents);
        }
    }
}
