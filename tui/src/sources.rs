//! The source lines that debug info points to.

use std::path::{Path, PathBuf};

use ahash::AHashMap;
use ecsir_engine::*;

#[derive(Default)]
pub struct SourceFile {
    bytes: Vec<u8>,
    /// Where each line ends.
    ends: Vec<usize>,
}

impl SourceFile {
    fn new(bytes: Vec<u8>) -> Self {
        Self { ends: memchr::memchr_iter(b'\n', &bytes).chain([bytes.len()]).collect(), bytes }
    }

    /// A file without lines unless `path` is an ordinary file of a sane size: the module chose it, not the user.
    pub fn read(path: &Path) -> Self {
        const MAX_BYTES: u64 = 64 << 20;
        let is_sane = path.metadata().is_ok_and(|file| file.is_file() && (1..=MAX_BYTES).contains(&file.len()));
        is_sane.then(|| std::fs::read(path).ok()).flatten().map(Self::new).unwrap_or_default()
    }
}

#[derive(Default)]
pub struct Sources {
    pub files: AHashMap<PathBuf, SourceFile>,
    /// Files that the last frame lacked.
    pub wanted: Vec<PathBuf>,
}

impl Sources {
    pub fn embedding(files: &[(&str, &str)]) -> Self {
        let files = files.iter().map(|&(name, text)| (name.into(), SourceFile::new(text.into())));
        Self { files: files.collect(), wanted: Vec::new() }
    }

    /// The line without its indentation, once its file has been read.
    pub fn line(&mut self, tables: &Tables, at: SourceLine) -> Option<String> {
        const MAX_SHOWN: usize = 400;
        let path = at.path(tables);
        let Some(file) = self.files.get(&path) else {
            if !self.wanted.contains(&path) {
                self.wanted.push(path);
            }
            return None;
        };
        let end = *file.ends.get(at.line - 1)?;
        let line = file.bytes[at.line.checked_sub(2).map_or(0, |above| file.ends[above] + 1)..end].trim_ascii();
        Some(String::from_utf8_lossy(&line[..line.len().min(MAX_SHOWN)]).replace('\t', " "))
    }
}
