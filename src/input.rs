//! An open file of any format.

use std::fmt::Display;
use std::io::{self, Read};
use std::path::Path;

use ecsir_engine::demangle::printable;
use ecsir_engine::outside::{self, Log, Series, Skipped};
use ecsir_engine::store::Damage;
use ecsir_engine::text::{self, SourceMap};
use ecsir_engine::verify::{self, Fault, MAX_FAULTS};
use ecsir_engine::{Module, Site, Stage, bitcode};
use ecsir_snapshots::{self as snapshots, Snapshot};

use crate::mapping::Mapping;
use crate::{Diagnostic, Error};

/// How many of a module's faults are shown.
const SHOWN_FAULTS: usize = 10;

/// How many of a log's skipped dumps are shown.
const SHOWN_SKIPS: usize = 10;
/// How much of a pipe is read before deciding whether it is a log, which need not be held whole.
const HEAD_BYTES: u64 = 1 << 20;

/// A file whose format is known from its first bytes. A log is read at once; other stages are read when asked for.
///
/// ```
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("bad.ll");
/// std::fs::write(&path, "define i32 @f() {\n  %a = add i32 %b, 1\n  %b = add i32 1, 1\n  ret i32 %a\n}")?;
/// let input = ecsir::Input::open(&path)?;
/// let error = input.verify(&input.stage(0)?.module).unwrap_err();
/// assert!(error.render(false).contains("bad.ll:2:3: error"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Input {
    name: String,
    contents: Contents,
}

enum Contents {
    Text(Mapping),
    Bitcode(Mapping),
    Snapshot(Snapshot),
    /// Of several files.
    Series(Vec<Stage>),
    Log(Vec<Stage>, Vec<Diagnostic>),
}

impl Input {
    /// `-` is standard input.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Error> {
        Self::open_with(path.as_ref(), None)
    }

    /// Opens a log of LLVM's passes, given the module that they started from.
    pub fn open_log(path: impl AsRef<Path>, original: Module) -> Result<Self, Error> {
        Self::open_with(path.as_ref(), Some(original))
    }

    fn open_with(path: &Path, original: Option<Module>) -> Result<Self, Error> {
        let name = if path == Path::new("-") { "<stdin>".into() } else { path.display().to_string() };
        let unreadable = |error: io::Error| Diagnostic::new(format_args!("cannot read {name}: {error}"));
        let mapping = match Source::open(path).map_err(unreadable)? {
            Source::Whole(_) if original.is_some() => {
                return Err(Diagnostic::new("this is no log of LLVM's passes, so it has no original")
                    .in_file(name)
                    .into());
            }
            Source::Whole(mapping) => mapping,
            Source::Log(log) => return Self::of_log(&name, outside::read_log(log, original).map_err(unreadable)?),
        };
        // The name counts too, or a snapshot cut down to nothing would read as an empty module.
        let is_snapshot =
            snapshots::is_snapshot(mapping.as_ref()) || path.extension().is_some_and(|end| end == "ecsir");
        let contents = if is_snapshot {
            let snapshot = Snapshot::new(mapping.into_shared());
            Contents::Snapshot(snapshot.map_err(|error| Diagnostic::new(error).in_file(&name))?)
        } else if bitcode::is_bitcode(mapping.as_ref()) {
            Contents::Bitcode(mapping)
        } else {
            Contents::Text(mapping)
        };
        Ok(Self { name, contents })
    }

    /// The stages of a log that has been read, which must have one.
    pub fn of_log(name: &str, log: Log) -> Result<Self, Error> {
        let describe = |Skipped { pass, line, cause }: &Skipped| {
            Diagnostic::new(format_args!("the dump of {pass} is skipped: {cause}"))
                .in_file(format_args!("{name}:{line}"))
        };
        let mut warnings: Vec<_> = log.skipped.iter().take(SHOWN_SKIPS).map(describe).collect();
        if let (Some(last), more @ 1..) = (warnings.last_mut(), log.skipped.len().saturating_sub(SHOWN_SKIPS)) {
            last.notes.push(format!("skipped dumps not shown: {more}"));
        }
        if log.stages.is_empty() {
            warnings.push(Diagnostic::new("this log holds no IR that can be read").in_file(name));
            return Err(Error(warnings));
        }
        Ok(Self { name: name.into(), contents: Contents::Log(log.stages, warnings) })
    }

    /// A stage for each input, named after it and matched with the one before. Each gives its last stage, and a
    /// log is refused.
    ///
    /// # Panics
    /// If there is no input.
    pub fn series(inputs: &[Self]) -> Result<Self, Error> {
        assert!(!inputs.is_empty(), "a series needs an input");
        let mut series = Series::default();
        for input in inputs {
            if input.is_log() {
                let refusal =
                    input.diagnostic("a log is a series of stages by itself, so it cannot be one of several files");
                return Err(refusal.with_note("to give the module that it starts from, use --original").into());
            }
            series.push(input.name(), input.last_stage()?.module);
        }
        let name = inputs.iter().map(Self::name).collect::<Vec<_>>().join(", ");
        Ok(Self { name, contents: Contents::Series(series.finish()) })
    }

    /// One for each dump of a log that could not be read. A program should show them.
    pub fn warnings(&self) -> &[Diagnostic] {
        match &self.contents {
            Contents::Log(_, warnings) => warnings,
            _ => &[],
        }
    }

    pub fn is_log(&self) -> bool {
        matches!(self.contents, Contents::Log(..))
    }

    /// The path, as messages give it.
    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn is_snapshot(&self) -> bool {
        matches!(self.contents, Contents::Snapshot(_))
    }

    pub fn is_bitcode(&self) -> bool {
        matches!(self.contents, Contents::Bitcode(_))
    }

    /// There is always one at least.
    pub fn stage_names(&self) -> Vec<&str> {
        match &self.contents {
            Contents::Snapshot(snapshot) => snapshot.stage_names().iter().map(String::as_str).collect(),
            Contents::Series(stages) | Contents::Log(stages, _) => stages.iter().map(|stage| &*stage.name).collect(),
            _ => vec!["input"],
        }
    }

    /// One stage, read or checked in full, but not verified.
    ///
    /// # Panics
    /// If `number` is not an index of [`Input::stage_names`].
    pub fn stage(&self, number: usize) -> Result<Stage, Error> {
        if let Contents::Series(stages) | Contents::Log(stages, _) = &self.contents {
            return Ok(stages[number].clone());
        }
        assert!(number < self.stage_names().len(), "{} has no stage {number}", self.name);
        match &self.contents {
            Contents::Series(_) | Contents::Log(..) => unreachable!("returned above"),
            Contents::Snapshot(snapshot) => snapshot.stage(number).map_err(|error| self.error(error)),
            Contents::Bitcode(mapping) => {
                let module = mapping.look(bitcode::read)?.map_err(|error| self.error(error))?;
                mapping.release(0..mapping.as_ref().len());
                Ok(Stage::input(module))
            }
            Contents::Text(mapping) => mapping.look(|source| {
                let module = text::read_releasing(source, &|range| mapping.release(range));
                let located =
                    |error: text::ReadError| self.diagnostic(&error).at(source, error.offset, error.len).into();
                module.map(Stage::input).map_err(located)
            })?,
        }
    }

    /// Like [`Input::stage`].
    pub fn last_stage(&self) -> Result<Stage, Error> {
        self.stage(self.stage_names().len() - 1)
    }

    /// Every stage, with every byte of a snapshot checked.
    pub fn stages(&self) -> Result<Vec<Stage>, Error> {
        match &self.contents {
            Contents::Snapshot(snapshot) => snapshot.stages().map_err(|error| self.error(error)),
            Contents::Series(stages) | Contents::Log(stages, _) => Ok(stages.clone()),
            _ => Ok(vec![self.stage(0)?]),
        }
    }

    /// Like [`Input::stage`], but a snapshot's parts are checked only when first touched, which must be inside
    /// [`Input::guard`]. This takes the same time for a snapshot of any size.
    pub fn lazy_stage(&self, number: usize) -> Result<Stage, Error> {
        match &self.contents {
            Contents::Snapshot(snapshot) => snapshot.lazy_stage(number).map_err(|error| self.error(error)),
            _ => self.stage(number),
        }
    }

    /// Runs `look`, which may use lazy stages of this file, and stops it at the first damaged part.
    pub fn guard<T>(&self, look: impl FnOnce() -> T) -> Result<T, Error> {
        Damage::catch(look).map_err(|damage| self.error(snapshots::Error::from(damage)))
    }

    /// Verifies a module that came from this file.
    pub fn verify(&self, module: &Module) -> Result<(), Error> {
        let faults = verify::module(module);
        if faults.is_empty() { Ok(()) } else { Err(self.explain(module, &faults)) }
    }

    /// The first faults of a module that came from this file, each at its line if the file is text.
    pub fn explain(&self, module: &Module, faults: &[Fault]) -> Error {
        let (source, map) = match &self.contents {
            Contents::Text(mapping) => (mapping.as_ref(), mapping.look(SourceMap::new).unwrap_or_default()),
            _ => (&[][..], SourceMap::default()),
        };
        let mut located: Vec<_> = faults.iter().map(|fault| (map.offset(fault.site), fault)).collect();
        located.sort_by_key(|(offset, _)| offset.unwrap_or(usize::MAX));
        let describe = |&(offset, fault): &(Option<usize>, &Fault)| match (offset, site_name(module, fault.site)) {
            (Some(offset), _) => self.diagnostic(fault).at(source, offset, token_len(&source[offset..])),
            (None, Some(site)) => self.diagnostic(fault).with_note(format_args!("in {site}")),
            (None, None) => self.diagnostic(fault),
        };
        let mut diagnostics: Vec<_> = located.iter().take(SHOWN_FAULTS).map(describe).collect();
        if let (Some(last), more @ 1..) = (diagnostics.last_mut(), faults.len().saturating_sub(SHOWN_FAULTS)) {
            let bound = if faults.len() >= MAX_FAULTS { "at least " } else { "" };
            last.notes.push(format!("faults not shown: {bound}{more}"));
        }
        if let Some(last) = diagnostics.last_mut().filter(|_| self.is_log()) {
            last.notes
                .push("a stage of a log has stand-ins for what the log does not show, and need not be valid".into());
        }
        Error(diagnostics)
    }

    /// A message about this file.
    pub fn diagnostic(&self, message: impl Display) -> Diagnostic {
        Diagnostic::new(message).in_file(&self.name)
    }

    fn error(&self, message: impl Display) -> Error {
        self.diagnostic(message).into()
    }
}

/// A file before its format is known, unless it is a log.
enum Source {
    Whole(Mapping),
    /// Read in turn rather than mapped, so that its size does not count towards memory.
    Log(Box<dyn Read>),
}

impl Source {
    fn open(path: &Path) -> io::Result<Self> {
        let is_log = |bytes: &[u8]| {
            !snapshots::is_snapshot(bytes) && !bitcode::is_bitcode(bytes) && outside::starts_as_log(bytes)
        };
        let is_stdin = path == Path::new("-");
        if !is_stdin && path.is_file() {
            let mapping = Mapping::open(path)?;
            return Ok(if mapping.look(is_log).map_err(io::Error::other)? {
                Self::Log(Box::new(std::fs::File::open(path)?))
            } else {
                Self::Whole(mapping)
            });
        }
        let mut pipe: Box<dyn Read> =
            if is_stdin { Box::new(io::stdin()) } else { Box::new(std::fs::File::open(path)?) };
        let mut bytes = Vec::new();
        pipe.by_ref().take(HEAD_BYTES).read_to_end(&mut bytes)?;
        if !is_log(&bytes) {
            pipe.read_to_end(&mut bytes)?;
            if !is_log(&bytes) {
                return Ok(Self::Whole(Mapping::Read(bytes)));
            }
        }
        Ok(Self::Log(Box::new(io::Cursor::new(bytes).chain(pipe))))
    }
}

fn token_len(text: &[u8]) -> usize {
    text.iter().take_while(|byte| !byte.is_ascii_whitespace()).count()
}

/// A site as messages name it where there is no line to point at.
pub fn site_name(module: &Module, site: Site) -> Option<String> {
    let tables = &module.tables;
    match site {
        Site::Module => None,
        Site::Global(id) | Site::Local(id, _) => Some(format!("@{}", printable(tables.global_name(id)))),
        Site::Node(id) => Some(format!("the metadata node in row {} ({})", id.index(), tables.node(id).kind())),
        Site::NamedMetadata(name) => Some(format!("!{}", printable(tables.str(name)))),
    }
}
