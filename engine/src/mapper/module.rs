//! Mapping what a module states once, rewriting a whole module, and taking in what a mapper copied.

use super::{MapFlags, Mapper, Unmapped};
use crate::ir::*;
use crate::store::Word;
use crate::tables::{Body, Global};

/// What a mapper made that lies outside the tables.
#[derive(Default)]
#[must_use = "the copied bodies belong in a module: see `Module::adopt`"]
pub struct Copied {
    pub chunks: Vec<Chunk>,
    /// The globals that the mapper itself had to declare.
    pub declared: Vec<GlobalId>,
}

impl Mapper<'_> {
    /// Runs the remaining work, and hands over the bodies that were copied.
    pub fn finish(mut self) -> Result<Copied, Unmapped> {
        self.settle()?;
        if !self.open_chunk.funcs.is_empty() {
            self.copied.chunks.push(self.open_chunk.freeze());
        }
        Ok(self.copied)
    }

    /// Maps a module's header. An operand of named metadata that maps to null is dropped.
    pub fn map_header(&mut self, header: &Header) -> Header {
        let [source_filename, data_layout, triple, asm] =
            [header.source_filename, header.data_layout, header.triple, header.asm].map(|text| self.map_str(text));
        let named_metadata = header.named_metadata.iter().map(|named| self.map_named_metadata(named)).collect();
        Header { source_filename, data_layout, triple, asm, named_metadata }
    }

    pub fn map_named_metadata(&mut self, named: &NamedMetadata) -> NamedMetadata {
        let operands = named.operands.iter().filter_map(|&operand| self.map_value(operand)).collect();
        NamedMetadata { name: self.map_str(named.name), operands }
    }

    /// Rewrites, where they are, the types, constants and attachments of a global of the target.
    pub fn remap_global(&mut self, id: GlobalId) -> Result<(), Unmapped> {
        let global = self.target.global(id);
        let [init, personality, prefix, prologue] = global.operands().map(|value| self.required(value));
        let mut record: [Word; Global::WORDS] = global.encode();
        self.words(&mut record);
        let mapped = Global { init, personality, prefix, prologue, ..Global::decode(&record) };
        self.target.update_global(id, |global| *global = mapped);
        self.settle()
    }

    /// Rewrites a whole module, of which this mapper was given the tables. Distinct nodes are reused, and columns in
    /// which nothing changes stay shared.
    pub fn remap_module(
        &mut self,
        header: &mut Header,
        order: &[GlobalId],
        chunks: &mut [crate::store::Lazy<Chunk>],
    ) -> Result<(), Unmapped> {
        self.add_flags(MapFlags::IGNORE_MISSING_LOCALS | MapFlags::REUSE_DISTINCT_NODES);
        order.iter().try_for_each(|&global| self.remap_global(global))?;
        let mut buffer = ChunkBuf::default();
        for chunk in chunks {
            buffer.clear();
            for func in (0..chunk.get().funcs.len()).map(FuncId::new) {
                buffer.append_body(&chunk.get().columns(), func);
                self.remap_function(&mut buffer, func)?;
            }
            *chunk = buffer.freeze_over(chunk.get().clone()).into();
        }
        *header = self.map_header(header);
        Ok(())
    }
}

impl Module {
    /// Takes in what a mapper copied into this module's tables. Once the module's order is complete, call
    /// [`Module::split_chunks`].
    pub fn adopt(&mut self, copied: Copied) {
        for chunk in copied.chunks {
            for (row, func) in chunk.funcs.iter().enumerate() {
                let body = Some(Body { chunk: ChunkId::new(self.chunks.len()), func: FuncId::new(row) });
                self.tables.update_global(func.global, |global| global.body = body);
            }
            self.chunks.push(chunk.into());
        }
        self.append_globals(&copied.declared);
    }

    /// Adds globals of the tables to the end of the module's order.
    pub fn append_globals(&mut self, globals: &[GlobalId]) {
        if !globals.is_empty() {
            self.set_order(self.order.get().iter().chain(globals).copied().collect::<Vec<_>>());
        }
    }

    pub fn set_order(&mut self, order: impl IntoIterator<Item = GlobalId>) {
        self.order = order.into_iter().collect::<crate::store::Column<GlobalId>>().into();
    }
}
