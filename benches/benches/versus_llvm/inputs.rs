//! The inputs, and which of them suit a job.

use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};

use regex::bytes::Regex;

use crate::Result;

/// The most text of an input for a job in which LLVM may be very slow.
const MIDDLING_BYTES: u64 = 100_000_000;

pub struct Input {
    /// That of its file or folder, without `.ll`.
    pub name: String,
    pub kind: Kind,
    /// One, except for [`Kind::Units`].
    pub files: Vec<PathBuf>,
    pub bytes: u64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// A module as a compiler wrote it.
    Plain,
    /// `*-ssa.ll`: one whose slots are promoted.
    Promoted,
    /// `*-gc.ll`: one with a collector.
    Managed,
    /// A folder of modules to link.
    Units,
}

/// The inputs that are typical of a job.
#[derive(Clone, Copy)]
pub enum Scope {
    /// Every one of a kind. Where none is [`Kind::Promoted`], [`Scope::Middling`] stands in.
    Every(Kind),
    /// The largest plain one.
    Largest,
    /// The largest plain one of at most [`MIDDLING_BYTES`], or else the smallest.
    Middling,
}

impl Scope {
    /// With `all`, every input that the job can take.
    pub fn pick(self, inputs: &[Input], all: bool) -> Vec<&Input> {
        let of = |kind: Kind| inputs.iter().filter(move |input| input.kind == kind);
        let size = |input: &&Input| input.bytes;
        match self {
            Self::Every(kind @ (Kind::Managed | Kind::Units)) => of(kind).collect(),
            _ if all => inputs.iter().filter(|input| input.kind != Kind::Units).collect(),
            Self::Every(Kind::Promoted) if of(Kind::Promoted).next().is_none() => Self::Middling.pick(inputs, all),
            Self::Every(kind) => of(kind).collect(),
            Self::Largest => of(Kind::Plain).max_by_key(size).into_iter().collect(),
            Self::Middling => {
                let largest = of(Kind::Plain).filter(|input| input.bytes <= MIDDLING_BYTES).max_by_key(size);
                largest.or_else(|| of(Kind::Plain).min_by_key(size)).into_iter().collect()
            }
        }
    }
}

/// The inputs at `paths`, smallest first.
pub fn find(paths: &[PathBuf]) -> Result<Vec<Input>> {
    let mut inputs = Vec::new();
    for path in paths {
        let entries = if path.is_dir() { listing(path)? } else { vec![path.clone()] };
        for entry in entries.iter().filter(|&entry| entry == path || entry.is_dir() || is_text(entry)) {
            inputs.extend(Input::at(entry).map_err(|error| format!("{}: {error}", entry.display()))?);
        }
    }
    inputs.sort_by_key(|input| input.bytes);
    match inputs.iter().find(|input| inputs.iter().filter(|other| other.name == input.name).count() > 1) {
        Some(twin) => Err(format!("two inputs are called {}", twin.name).into()),
        None => Ok(inputs),
    }
}

/// What is in a folder and not hidden, in order.
pub fn listing(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut entries = fs::read_dir(folder)?.collect::<std::io::Result<Vec<_>>>()?;
    entries.retain(|entry| !entry.file_name().as_encoded_bytes().starts_with(b"."));
    entries.sort_by_key(fs::DirEntry::file_name);
    Ok(entries.iter().map(fs::DirEntry::path).collect())
}

fn is_text(path: &Path) -> bool {
    path.extension().is_some_and(|end| end == "ll")
}

impl Input {
    /// `None` for a folder without modules.
    fn at(path: &Path) -> Result<Option<Self>> {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let name = name.strip_suffix(".ll").unwrap_or(&name).to_owned();
        let (kind, files) = match name.rsplit_once('-') {
            _ if path.is_dir() => (Kind::Units, listing(path)?.into_iter().filter(|unit| is_text(unit)).collect()),
            Some((_, "ssa")) => (Kind::Promoted, vec![path.to_owned()]),
            Some((_, "gc")) => (Kind::Managed, vec![path.to_owned()]),
            _ => (Kind::Plain, vec![path.to_owned()]),
        };
        let bytes = files.iter().map(|file| Ok(fs::metadata(file)?.len())).sum::<Result<u64>>()?;
        Ok((!files.is_empty()).then_some(Self { name, kind, files, bytes }))
    }

    /// The symbol of the hundredth function, or else the last.
    ///
    /// The text is only scanned: this process must stay small, because its peak counts towards its children's.
    pub fn some_function(&self) -> Result<String> {
        let definition = Regex::new(r#"^\s*define [^@]*@(?:"([^"\\]+)"|([-$.a-zA-Z_][-$.\w]*))\("#)?;
        let symbol = |line: Vec<u8>| {
            let found = definition.captures(&line)?;
            String::from_utf8(found.get(1).or(found.get(2))?.as_bytes().into()).ok()
        };
        let lines = BufReader::new(File::open(&self.files[0])?).split(b'\n').map_while(std::io::Result::ok);
        Ok(lines.filter_map(symbol).take(100).last().ok_or("it defines no function with a name")?)
    }
}
