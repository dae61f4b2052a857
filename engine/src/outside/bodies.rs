//! Every version of every body, in memory that follows what changed.
//!
//! A row names locals by origin, so it stays the same while others come and go. A version is then a few runs of rows
//! that earlier versions already hold.

use std::ops::Range;

use crate::ir::*;
use crate::mapper::{MappedInst, Mapper};
use crate::store::{Tag, Word};
use crate::vocab::Opcode;

/// An argument, block, instruction or debug record.
#[derive(Clone)]
struct Row {
    /// Its origin, tagged as what it is.
    local: Value,
    /// An argument or a block has only a type and a name.
    inst: MappedInst,
    operands: Range<u32>,
}

/// Rows whose operands name locals as [`by_origin`] does.
#[derive(Default)]
pub(super) struct Rows {
    rows: Vec<Row>,
    operands: Vec<Value>,
}

/// `local` with `origin` in place of its row.
pub(super) fn by_origin(local: Value, origin: Origin) -> Value {
    Value(Word::new(local.0.tag(), origin.index()))
}

/// The contents of a row that has only a type and a name.
pub(super) fn plain(ty: TypeId, name: StrId) -> MappedInst {
    let op = Opcode::Erased.into();
    MappedInst { op, ty, detail: Detail::default(), name, loc: NodeId::NONE, attached: AttachId::NONE }
}

impl Rows {
    pub fn push(&mut self, local: Value, inst: MappedInst, operands: impl IntoIterator<Item = Value>) {
        let first = self.operands.len() as u32;
        self.operands.extend(operands);
        self.rows.push(Row { local, inst, operands: first..self.operands.len() as u32 });
    }

    /// Appends a local of `view`, mapped. `rename` gives what stands for it and for each local that it uses.
    pub fn push_mapped(
        &mut self,
        mapper: &mut Mapper<'_>,
        view: &View<'_>,
        local: Value,
        mut rename: impl FnMut(Value) -> Value,
    ) {
        let first = self.operands.len();
        let inst = match local.as_inst() {
            Some(inst) => {
                mapper.map_inst(&view.columns, inst, &mut self.operands).expect("no global is mapped to null")
            }
            None => plain(mapper.map_type(view.type_of(local)), mapper.map_str(view.name_of(local))),
        };
        for operand in self.operands[first..].iter_mut().filter(|operand| operand.is_local()) {
            *operand = rename(*operand);
        }
        self.rows.push(Row { local: rename(local), inst, operands: first as u32..self.operands.len() as u32 });
    }

    pub fn iter(&self) -> impl Iterator<Item = (Value, MappedInst, &[Value])> {
        (0..self.rows.len()).map(|row| self.get(row))
    }

    /// The local, the contents and the operands of a row.
    pub fn get(&self, row: usize) -> (Value, MappedInst, &[Value]) {
        let Row { local, inst, operands } = &self.rows[row];
        (*local, *inst, &self.operands[operands.start as usize..operands.end as usize])
    }
}

/// A whole body in program order, before it is stored.
pub(super) struct Draft {
    pub rows: Rows,
    pub next_origin: Origin,
}

/// One version of one body.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct VersionId(u32);

struct Version {
    global: GlobalId,
    next_origin: Origin,
    runs: Box<[Range<u32>]>,
}

#[derive(Default)]
pub(super) struct Bodies {
    rows: Rows,
    versions: Vec<Version>,
}

impl Bodies {
    /// The version that `draft` is, which is `before` if they are equal.
    pub fn store(&mut self, global: GlobalId, draft: &Draft, before: Option<VersionId>) -> VersionId {
        let mut earlier = vec![None; before.map_or(0, |before| self.version(before).next_origin.index())];
        for row in before.into_iter().flat_map(|before| self.rows_of(before)) {
            earlier[self.rows.rows[row].local.0.index()] = Some(row as u32);
        }
        let mut runs = Vec::<Range<u32>>::new();
        for (local, inst, operands) in draft.rows.iter() {
            let known = earlier.get(local.0.index()).copied().flatten();
            let row =
                known.filter(|&row| self.rows.get(row as usize) == (local, inst, operands)).unwrap_or_else(|| {
                    self.rows.push(local, inst, operands.iter().copied());
                    self.rows.rows.len() as u32 - 1
                });
            match runs.last_mut() {
                Some(run) if run.end == row => run.end += 1,
                _ => runs.push(row..row + 1),
            }
        }
        before.filter(|&before| *self.version(before).runs == runs[..]).unwrap_or_else(|| {
            self.versions.push(Version { global, next_origin: draft.next_origin, runs: runs.into() });
            VersionId(self.versions.len() as u32 - 1)
        })
    }

    fn version(&self, id: VersionId) -> &Version {
        &self.versions[id.0 as usize]
    }

    fn rows_of(&self, id: VersionId) -> impl Iterator<Item = usize> {
        self.version(id).runs.iter().flat_map(|run| run.start as usize..run.end as usize)
    }

    pub fn len_of(&self, id: VersionId) -> usize {
        self.version(id).runs.iter().map(Range::len).sum()
    }

    /// A body's rows, in program order.
    pub fn copy(&self, id: VersionId) -> Rows {
        let mut copy = Rows::default();
        for (local, inst, operands) in self.rows_of(id).map(|row| self.rows.get(row)) {
            copy.push(local, inst, operands.iter().copied());
        }
        copy
    }

    /// The bodies as columns.
    pub fn unpack(&self, versions: &[VersionId]) -> ChunkBuf {
        let mut chunk = ChunkBuf::default();
        versions.iter().for_each(|&version| self.append(version, &mut chunk));
        chunk
    }

    fn append(&self, id: VersionId, chunk: &mut ChunkBuf) {
        let Version { global, next_origin, .. } = *self.version(id);
        let (func, first_use) = (FuncId::new(chunk.funcs.len()), chunk.uses.len());
        let (first_arg, entry) = (ArgId::new(chunk.args.len()), BlockId::new(chunk.blocks.len()));
        let mut locals = vec![Value::NONE; next_origin.index()];
        for (local, inst, operands) in self.rows_of(id).map(|row| self.rows.get(row)) {
            let (origin, next) = (Origin::new(local.0.index()), InstId::new(chunk.ops.len()));
            locals[origin.index()] = match local.0.tag() {
                Tag::Arg => {
                    chunk.args.push(Arg { func, ty: inst.ty, name: inst.name });
                    ArgId::new(chunk.args.len() - 1).into()
                }
                Tag::Block => {
                    chunk.blocks.push(Block { func, first: next, last: next, name: inst.name, origin });
                    BlockId::new(chunk.blocks.len() - 1).into()
                }
                _ => {
                    let (block, first) = (chunk.blocks.len() - 1, chunk.uses.len());
                    chunk.blocks[block].last = next;
                    chunk.uses.extend_from_slice(operands);
                    chunk.ops.push(inst.op);
                    chunk.types.push(Ty(inst.ty));
                    chunk.details.push(inst.detail);
                    chunk.operands.push(Operands::new(first..chunk.uses.len()));
                    chunk.names.push(Name(inst.name));
                    chunk.locs.push(Loc(inst.loc));
                    chunk.attached.push(Attached(inst.attached));
                    chunk.parents.push(Parent(BlockId::new(block)));
                    chunk.origins.push(origin);
                    next.into()
                }
            };
        }
        for operand in chunk.uses[first_use..].iter_mut().filter(|operand| operand.is_local()) {
            *operand = locals[operand.0.index()];
        }
        let (arg_count, last_block) = (chunk.args.len() - first_arg.index(), BlockId::new(chunk.blocks.len() - 1));
        chunk.funcs.push(Func {
            global,
            first_arg,
            arg_count: (arg_count as u32).into(),
            entry,
            last_block,
            next_origin,
        });
    }
}
