//! A module: shared tables plus chunks.

use super::chunk::Chunk;
use super::ids::*;
use super::view::View;
use crate::store::{Column, Lazy};
use crate::tables::{Body, DataLayout, Global, GlobalKind, Tables};

/// One LLVM module. Cloning is cheap and shares everything.
///
/// ```
/// let module = ecsir_engine::text::read(b"declare void @exit(i32)  define void @main() { ret void }")?;
/// let defined = module.functions().filter(|(_, function)| function.body.is_some());
/// let names: Vec<&[u8]> = defined.map(|(id, _)| module.tables.global_name(id)).collect();
/// assert_eq!(names, [b"main"]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Default)]
pub struct Module {
    pub tables: Tables,
    pub header: Header,
    /// The globals that the module has, in order. Text lists variables, aliases, ifuncs, then functions.
    pub order: Lazy<Column<GlobalId>>,
    /// The function bodies, in the order of `order`.
    pub chunks: Vec<Lazy<Chunk>>,
}

/// What a module states once.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Header {
    pub source_filename: StrId,
    pub data_layout: StrId,
    pub triple: StrId,
    /// Module-level assembly; each line ends in a newline.
    pub asm: StrId,
    pub named_metadata: Vec<NamedMetadata>,
}

/// `!name = !{...}`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct NamedMetadata {
    pub name: StrId,
    /// Nodes and expressions.
    pub operands: Vec<Value>,
}

/// A place in a module, named in a way that outlives passes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Site {
    Module,
    Global(GlobalId),
    /// An argument, block or instruction of a function.
    Local(GlobalId, Origin),
    Node(NodeId),
    NamedMetadata(StrId),
}

impl Module {
    /// The globals with their ids, in order.
    pub fn globals(&self) -> impl Iterator<Item = (GlobalId, Global)> {
        self.order.get().iter().map(|&id| (id, self.tables.global(id)))
    }

    /// The functions, declared or defined, in order.
    pub fn functions(&self) -> impl Iterator<Item = (GlobalId, Global)> {
        self.globals().filter(|(_, global)| global.kind == GlobalKind::Function)
    }

    /// The global with this name.
    pub fn find_global(&self, name: &[u8]) -> Option<GlobalId> {
        self.tables.find_global(name)
    }

    #[inline]
    pub fn view(&self, chunk: ChunkId) -> View<'_> {
        View::packed(&self.tables, self.chunks[chunk.index()].get().columns())
    }

    /// A view of each chunk, in order.
    pub fn views(&self) -> impl ExactSizeIterator<Item = View<'_>> {
        (0..self.chunks.len()).map(|chunk| self.view(ChunkId::new(chunk)))
    }

    /// The body of a defined function.
    #[inline]
    pub fn body(&self, function: GlobalId) -> Option<(View<'_>, FuncId)> {
        self.tables.global(function).body.map(|body| (self.view(body.chunk), body.func))
    }

    /// Like [`Module::body`], for an id that may be of a later stage, or of a function that this one has lost.
    pub fn find_body(&self, function: GlobalId) -> Option<(View<'_>, FuncId)> {
        crate::diff::symbol(self, function.some()?)?.body.map(|body| (self.view(body.chunk), body.func))
    }

    /// Points each function at its body, after chunks were added, removed or split anew.
    pub fn locate_bodies(&mut self) {
        for (chunk, rows) in self.chunks.iter().enumerate() {
            for (row, func) in rows.get().funcs.iter().enumerate() {
                let body = Some(Body { chunk: ChunkId::new(chunk), func: FuncId::new(row) });
                self.tables.update_global(func.global, |global| global.body = body);
            }
        }
    }

    /// The operands of `!name`.
    pub fn named_metadata(&self, name: &str) -> &[Value] {
        let found = self.header.named_metadata.iter().find(|named| self.tables.str(named.name) == name.as_bytes());
        found.map_or(&[], |named| &named.operands)
    }

    /// The value of the module flag `key`.
    pub fn module_flag(&self, key: &str) -> Option<Value> {
        let mut flags = self.named_metadata("llvm.module.flags").iter().filter_map(|&flag| self.tables.as_node(flag));
        flags.find_map(|flag| match *flag.elements() {
            [_, own, value] if self.tables.str(own.as_str()?) == key.as_bytes() => Some(value),
            _ => None,
        })
    }

    /// The target's data layout. Readers refuse one that does not parse.
    pub fn data_layout(&self) -> DataLayout {
        DataLayout::parse(self.tables.str(self.header.data_layout)).unwrap_or_default()
    }

    /// The number of instructions, without debug records.
    pub fn inst_count(&self) -> usize {
        let count = |chunk: &Lazy<Chunk>| chunk.get().ops.iter().filter(|op| !op.opcode().is_debug_record()).count();
        self.chunks.iter().map(count).sum()
    }
}
