//! Mapping instructions and whole bodies.

use bytemuck::{Pod, cast_slice_mut};

use super::Mapper;
use crate::ir::*;
use crate::store::Word;
use crate::tables::Global;
use crate::vocab::Opcode;

/// Something that must have a counterpart has none: a missing local, or a constant that maps to null.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the operand {0:?} maps to nothing")]
pub struct Unmapped(pub Value);

/// An instruction or debug record, apart from its operands and its place.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MappedInst {
    pub op: Op,
    pub ty: TypeId,
    pub detail: Detail,
    pub name: StrId,
    pub loc: NodeId,
    pub attached: AttachId,
}

impl Mapper<'_> {
    /// Maps an instruction or debug record of the source, and appends its operands to `operands`.
    pub fn map_inst(
        &mut self,
        columns: &Columns<'_>,
        inst: InstId,
        operands: &mut Vec<Value>,
    ) -> Result<MappedInst, Unmapped> {
        let (row, first) = (inst.index(), operands.len());
        operands.extend_from_slice(&columns.uses[columns.operands[row].rows()]);
        self.operands(columns.ops[row].opcode(), &mut operands[first..]);
        let mapped = MappedInst {
            op: columns.ops[row],
            ty: self.row(columns.types[row]).0,
            detail: self.row(columns.details[row]),
            name: self.row(columns.names[row]).0,
            loc: self.row(columns.locs[row]).0,
            attached: self.row(columns.attached[row]).0,
        };
        self.settle().map(|()| mapped)
    }

    /// Rewrites an instruction or debug record where it is.
    pub fn remap_inst(&mut self, chunk: &mut ChunkBuf, inst: InstId) -> Result<(), Unmapped> {
        let row = inst.index();
        self.operands(chunk.ops[row].opcode(), &mut chunk.uses[chunk.operands[row].rows()]);
        self.inst_rows(chunk, row..row + 1);
        self.settle()
    }

    /// Rewrites a body where it is: its arguments' types, and every instruction and debug record.
    pub fn remap_function(&mut self, chunk: &mut ChunkBuf, func: FuncId) -> Result<(), Unmapped> {
        for row in self.body_rows(chunk, func) {
            self.operands(chunk.ops[row].opcode(), &mut chunk.uses[chunk.operands[row].rows()]);
        }
        self.settle()
    }

    /// Runs scheduled work, and reports the first operand since the last call that mapped to nothing.
    #[inline]
    pub(super) fn settle(&mut self) -> Result<(), Unmapped> {
        self.flush();
        self.unmapped.take().map_or(Ok(()), Err)
    }

    pub(super) fn copy_function(&mut self, source: GlobalId, function: GlobalId) {
        let Global { personality, prefix, prologue, body, .. } = self.source().global(source);
        let [personality, prefix, prologue] = [personality, prefix, prologue].map(|value| self.required(value));
        self.target.update_global(function, |copy| *copy = Global { personality, prefix, prologue, ..*copy });

        let Some(body) = body else { return };
        let chunk = self.source_chunks.get(body.chunk.index()).expect("a mapper that copies bodies is given a module");
        let mut open = std::mem::take(&mut self.open_chunk);
        let func = open.append_body(&chunk.get().columns(), body.func);
        open.funcs[func.index()].global = function;
        for row in self.body_rows(&mut open, func) {
            // The copy's locals are already its own.
            let is_record = open.ops[row].opcode().is_debug_record();
            for operand in open.uses[open.operands[row].rows()].iter_mut().filter(|operand| !operand.is_local()) {
                *operand = if is_record { self.described(*operand) } else { self.required(*operand) };
            }
        }
        if open.ops.len() >= CHUNK_INSTS {
            self.copied.chunks.push(open.freeze());
            open.clear();
        }
        self.open_chunk = open;
    }

    /// Maps all of a body but its operands, and returns the rows of its instructions.
    fn body_rows(&mut self, chunk: &mut ChunkBuf, func: FuncId) -> std::ops::Range<usize> {
        let (rows, func) = (chunk.columns().inst_rows(func), chunk.funcs[func.index()]);
        self.rows(&mut chunk.args[func.arg_rows()]);
        for block in &mut chunk.blocks[func.entry.index()..=func.last_block.index()] {
            block.name = self.map_str(block.name);
        }
        self.inst_rows(chunk, rows.clone());
        rows
    }

    fn inst_rows(&mut self, chunk: &mut ChunkBuf, rows: std::ops::Range<usize>) {
        self.rows(&mut chunk.types[rows.clone()]);
        self.rows(&mut chunk.details[rows.clone()]);
        self.rows(&mut chunk.names[rows.clone()]);
        self.rows(&mut chunk.locs[rows.clone()]);
        self.rows(&mut chunk.attached[rows]);
    }

    #[inline]
    fn rows<T: Pod>(&mut self, rows: &mut [T]) {
        self.words(cast_slice_mut::<T, Word>(rows));
    }

    #[inline]
    fn row<T: Pod>(&mut self, mut row: T) -> T {
        self.rows(std::slice::from_mut(&mut row));
        row
    }

    #[inline]
    fn operands(&mut self, opcode: Opcode, operands: &mut [Value]) {
        for operand in operands {
            *operand = if opcode.is_debug_record() { self.described(*operand) } else { self.required(*operand) };
        }
    }

    /// Maps a value that must not become null.
    #[inline]
    pub(super) fn required(&mut self, value: Value) -> Value {
        let mapped = Value(self.word(value.0));
        if mapped.is_none() && value.is_some() {
            self.unmapped.get_or_insert(Unmapped(value));
        }
        mapped
    }

    /// Maps an operand of a debug record. A location that is gone becomes poison, so the variable shows as unavailable.
    #[inline]
    fn described(&mut self, value: Value) -> Value {
        let mapped = Value(self.word(value.0));
        if mapped.is_some() || value.is_metadata() {
            return mapped;
        }
        let ty = if value.is_constant() { self.map_type(self.source().type_of(value)) } else { TypeId::PTR };
        self.target.poison(ty)
    }
}
