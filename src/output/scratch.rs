//! A temporary folder that not even a signal leaves behind.

use std::path::{Path, PathBuf};
use std::{fs, io};

use super::draft::named_drafts;

/// It goes, with all that is in it, when it is dropped or at [`abandon_all`](super::abandon_all).
pub struct Scratch(PathBuf);

impl Scratch {
    pub fn new() -> io::Result<Self> {
        let mut names = named_drafts();
        let path = tempfile::Builder::new().prefix("ecsir-").tempdir()?.keep();
        names.push(path.clone());
        Ok(Self(path))
    }

    pub fn path(&self) -> &Path {
        &self.0
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        let mut names = named_drafts();
        let _ = fs::remove_dir_all(&self.0);
        names.retain(|other| *other != self.0);
    }
}
