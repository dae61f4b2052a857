//! The text reader.
//!
//! The named types are read first. The text is then cut into segments, which threads parse into overlays on those
//! types without locks, and the segments are merged in order. The module is the same for any number of threads.

mod attributes;
mod body;
mod calls;
mod constants;
mod cursor;
mod fields;
mod finish;
mod globals;
mod instructions;
mod memo;
mod merge;
mod metadata;
mod numbering;
mod numbers;
mod parser;
mod prelude;
mod schedule;
mod split;
mod types;
mod upgrade;
mod upgrade_module;

use std::ops::Range;

use ahash::AHashMap;

pub(crate) use self::cursor::is_name_byte;
use self::prelude::{Prelude, Reach};
use crate::{GlobalId, Module, Site, Tables, TypeId};

/// How the message about a type that a text does not define ends.
pub(crate) const UNDEFINED_TYPE: &str = "is not a defined type";

/// The first fault in a text.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct ReadError {
    /// The bytes of the token at fault.
    pub offset: usize,
    pub len: usize,
    pub message: String,
}

/// Reads a module. It is not verified.
pub fn read(source: &[u8]) -> Result<Module, ReadError> {
    read_releasing(source, &|_| {})
}

/// Like [`read`], and tells `release` of each stretch of `source` once it is parsed, so that the pages of a mapped
/// file need not stay in memory. The bytes must stay readable: a fault makes the reader look at them again.
pub fn read_releasing(source: &[u8], release: &(dyn Fn(Range<usize>) + Sync)) -> Result<Module, ReadError> {
    read_mapped(source, false, release).map(|(module, _)| module)
}

/// Like [`read`] for a text whose one function is only some of a function's blocks. Each value or label that it uses
/// by name without defining it becomes one more argument, so the module is not valid IR.
pub(crate) fn read_with_free_locals(source: &[u8]) -> Result<Module, ReadError> {
    let mut prelude = Prelude::new(source, 0, Reach::Top, false);
    prelude.admits_free_locals = true;
    schedule::parse(source, 0, &prelude, &|_| {}).map(|(module, _)| module)
}

fn read_mapped(
    source: &[u8],
    wants_offsets: bool,
    release: &(dyn Fn(Range<usize>) + Sync),
) -> Result<(Module, SourceMap), ReadError> {
    const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();
    let start = if source.starts_with(BYTE_ORDER_MARK) { BYTE_ORDER_MARK.len() } else { 0 };
    let top = Prelude::new(source, start, Reach::Top, wants_offsets);
    schedule::parse(source, start, &top, release).or_else(|error| {
        // The fault may only be that a type is defined further down.
        let everything = Prelude::new(source, start, Reach::Everything, wants_offsets);
        if everything.knows_more_than(&top) { schedule::parse(source, start, &everything, release) } else { Err(error) }
    })
}

/// Where in its text each part of a module was written.
#[derive(Default)]
pub struct SourceMap {
    items: AHashMap<Site, usize>,
    /// By origin.
    locals: AHashMap<GlobalId, Vec<usize>>,
    /// By row.
    nodes: Vec<usize>,
}

impl SourceMap {
    /// Reads `source` again, noting offsets; only a fault needs them, so [`read`] does not pay for them.
    pub fn new(source: &[u8]) -> Self {
        read_mapped(source, true, &|_| {}).map(|(_, map)| map).unwrap_or_default()
    }

    /// The byte offset of a site of the module as it was read, or of what a pass kept of it.
    pub fn offset(&self, site: Site) -> Option<usize> {
        match site {
            Site::Local(function, origin) => self.locals.get(&function)?.get(origin.index()).copied(),
            Site::Node(node) => self.nodes.get(node.index()).copied(),
            Site::Module => None,
            Site::Global(_) | Site::NamedMetadata(_) => self.items.get(&site).copied(),
        }
    }
}

/// The byte offset of one site. For several, make one [`SourceMap`].
pub fn locate(source: &[u8], site: Site) -> Option<usize> {
    SourceMap::new(source).offset(site)
}

/// The bytes of a name as text writes it after its sigil, quoted or not.
pub(crate) fn unescape(name: &[u8]) -> Vec<u8> {
    let quoted = name.starts_with(b"\"").then(|| cursor::Cursor::new(name, 0).string().ok());
    quoted.flatten().map_or_else(|| name.into(), Into::into)
}

fn spell_type(tables: &Tables, ty: TypeId) -> String {
    super::write::Printer::of_tables(tables).ty(ty).take_text()
}
