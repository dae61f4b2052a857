//! Writing a file so that it is either whole or as it was.

use std::fs::{self, File, OpenOptions};
use std::io::{self, ErrorKind, Seek};
use std::path::{Path, PathBuf};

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
/// replaced passes its permissions on. Whoever has the old file open or mapped keeps seeing it.
pub fn replace(path: &Path, durability: Durability, write: impl FnOnce(&mut File) -> io::Result<()>) -> io::Result<()> {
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
    let create = |path: &Path| OpenOptions::new().write(true).create_new(true).open(path);
    let mut new = match (tempfile::Builder::new().prefix(".ecsir-").make_in(folder, create), &old) {
        (Err(error), Some(old)) if error.kind() == ErrorKind::PermissionDenied && durability == Durability::Cached => {
            return overwrite(old, write);
        }
        (made, _) => made?,
    };
    if let Some(old) = old {
        new.as_file().set_permissions(old.metadata()?.permissions())?;
    }
    write(new.as_file_mut())?;
    if durability == Durability::Synced {
        new.as_file().sync_all()?;
    }
    new.persist(&target)?;
    if durability == Durability::Synced && cfg!(unix) {
        File::open(folder)?.sync_all()?;
    }
    Ok(())
}

/// For a file in a folder that takes no new ones: the output is finished elsewhere, then copied in.
fn overwrite(mut old: &File, write: impl FnOnce(&mut File) -> io::Result<()>) -> io::Result<()> {
    let mut finished = tempfile::tempfile()?;
    write(&mut finished)?;
    finished.rewind()?;
    let len = io::copy(&mut finished, &mut old)?;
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
}
