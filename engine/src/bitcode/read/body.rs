//! Function blocks: their blocks, values, locations, names and attachments.

use std::ops::Range;

use ahash::AHashSet;
use smallvec::SmallVec;

use super::scope::{Lists, OUT_OF_RANGE, Operands as Record, Scope, TOO_SHORT, item, pending, small};
use super::{constants, metadata};
use crate::bitcode::codes::{DEBUG_RECORDS, block, inst, md, name};
use crate::bitcode::stream::{BlockInfo, Entry, Fault, Reader};
use crate::store::{Tag, Word};
use crate::*;

pub(super) struct FunctionBlock {
    pub global: GlobalId,
    pub bits: Range<usize>,
}

/// Some functions, with the overlay that their ids belong to.
pub(super) struct Decoded {
    pub tables: Tables,
    pub chunks: Vec<Chunk>,
    pub attachments: Vec<(GlobalId, AttachId)>,
}

/// An instruction or debug record before it takes its row.
#[derive(Default)]
pub(super) struct Row {
    pub op: Op,
    pub ty: TypeId,
    pub detail: Detail,
    pub loc: NodeId,
    pub operands: SmallVec<[Value; 8]>,
}

pub(super) struct Bodies<'m> {
    pub scope: Scope<'m>,
    pub lists: &'m Lists,
    info: &'m BlockInfo,
    pub chunk: ChunkBuf,
    attachments: Vec<(GlobalId, AttachId)>,
    /// The bundles of the next call, and their inputs.
    pub bundles: Vec<Bundle>,
    pub bundle_inputs: Vec<Value>,
    /// The last instruction read. Its location and the debug records that precede it come after it in the stream.
    held: Option<Row>,
    last_loc: NodeId,
    /// By the instruction's number in the function; `NONE` for one that an upgrade dropped.
    rows: Vec<InstId>,
    first_block: usize,
    block_count: usize,
    block_start: usize,
    arg_count: usize,
    next_origin: usize,
    names: AHashSet<StrId>,
}

impl<'m> Bodies<'m> {
    pub fn new(scope: Scope<'m>, lists: &'m Lists, info: &'m BlockInfo) -> Self {
        Self {
            scope,
            lists,
            info,
            chunk: ChunkBuf::default(),
            attachments: Vec::new(),
            bundles: Vec::new(),
            bundle_inputs: Vec::new(),
            held: None,
            last_loc: NodeId::NONE,
            rows: Vec::new(),
            first_block: 0,
            block_count: 0,
            block_start: 0,
            arg_count: 0,
            next_origin: 0,
            names: AHashSet::new(),
        }
    }

    /// A fault comes with the bit at which it was found.
    pub fn read(mut self, mut reader: Reader<'_>, functions: &[FunctionBlock]) -> Result<Decoded, (usize, Fault)> {
        let mut chunks = Vec::new();
        for (index, function) in functions.iter().enumerate() {
            reader.at = function.bits.start;
            self.function(&mut reader, function).map_err(|fault| (reader.at, fault))?;
            if self.chunk.ops.len() >= CHUNK_INSTS || index + 1 == functions.len() {
                chunks.push(self.chunk.freeze());
                self.chunk.clear();
            }
        }
        Ok(Decoded { tables: self.scope.tables, chunks, attachments: self.attachments })
    }

    fn function(&mut self, reader: &mut Reader<'_>, function: &FunctionBlock) -> Result<(), Fault> {
        let (scope, chunk) = (&mut self.scope, &mut self.chunk);
        let (func, first_arg, first_use) =
            (FuncId::new(chunk.funcs.len()), ArgId::new(chunk.args.len()), chunk.uses.len());
        scope.values.own.clear();
        scope.metadata.own.clear();
        scope.arg_lists.clear();
        for &ty in scope.tables.fn_type(scope.tables.global(function.global).value_ty).ok_or(OUT_OF_RANGE)?.params {
            scope.values.own.push((ArgId::new(chunk.args.len()).into(), ty));
            chunk.args.push(Arg { func, ty, name: StrId::NONE });
        }
        (self.first_block, self.block_count, self.block_start) = (chunk.blocks.len(), 0, chunk.ops.len());
        (self.arg_count, self.last_loc) = (scope.values.own.len(), NodeId::NONE);
        self.rows.clear();
        self.names.clear();

        let (mut block, mut operands) = (self.info.enter(reader, block::FUNCTION)?, Vec::new());
        loop {
            match block.next(reader, &mut operands)? {
                Entry::Record(code) => self.record(code, &operands, function)?,
                Entry::Block(id) => self.inner_block(reader, id, function.global)?,
                Entry::End => break,
            }
        }
        self.release()?;
        let chunk = &mut self.chunk;
        if self.block_count == 0
            || chunk.blocks.len() != self.first_block + self.block_count
            || chunk.ops.len() != self.block_start
        {
            return Err("a function does not have the blocks that it declares");
        }
        for operand in chunk.uses[first_use..].iter_mut().filter(|operand| operand.0.tag() == Tag::Pending) {
            *operand = self.scope.values.get(operand.0.payload().into()).ok_or("a value is used but never defined")?.0;
        }
        chunk.funcs.push(Func {
            global: function.global,
            first_arg,
            arg_count: (self.arg_count as u32).into(),
            entry: BlockId::new(self.first_block),
            last_block: BlockId::new(chunk.blocks.len() - 1),
            next_origin: Origin::new(self.next_origin),
        });
        Ok(())
    }

    fn inner_block(&mut self, reader: &mut Reader<'_>, id: u64, function: GlobalId) -> Result<(), Fault> {
        self.release()?;
        match id {
            block::CONSTANTS => constants::read(reader, self.info, &mut self.scope, self.lists),
            block::METADATA => metadata::read(reader, self.info, &mut self.scope, self.lists).map(drop),
            block::NAMES => self.info.records(reader, id, |code, operands, _| self.name(code, operands)),
            block::ATTACHMENTS => self.info.records(reader, id, |code, operands, _| {
                if code == md::ATTACHMENT { self.attach(function, operands) } else { Ok(()) }
            }),
            _ => reader.skip_block(),
        }
    }

    #[inline]
    fn record(&mut self, code: u64, operands: &[u64], function: &FunctionBlock) -> Result<(), Fault> {
        const NO_INSTRUCTION: Fault = "a location or debug record follows no instruction";
        let mut record = Record(operands);
        match code {
            inst::BLOCK_COUNT if self.block_count == 0 => {
                self.block_count = (small(record.next()?)? as usize).min(function.bits.len());
                self.next_origin = self.arg_count + self.block_count;
            }
            inst::LOCATION | inst::SAME_LOCATION => {
                if code == inst::LOCATION {
                    self.last_loc = self.location(operands)?;
                }
                self.held.as_mut().ok_or(NO_INSTRUCTION)?.loc = self.last_loc;
            }
            inst::BUNDLE => self.bundle(record)?,
            inst::BLOCK_ADDRESS_USERS => {}
            _ if code > inst::BLOCK_ADDRESS_USERS => {
                let opcode =
                    if code == inst::PLAIN_DBG_VALUE { Some(Opcode::DbgValue) } else { DEBUG_RECORDS.decode(code) };
                let row = self.debug_record(opcode.ok_or("an instruction record is unknown")?, code, record)?;
                self.held.as_ref().ok_or(NO_INSTRUCTION)?;
                self.push(&row)?;
            }
            _ => {
                self.release()?;
                let mut row = Row { ty: TypeId::VOID, ..Row::default() };
                self.instruction(code, record, &mut row)?;
                if row.ty != TypeId::VOID {
                    self.scope.values.own.push((pending(self.scope.values.len() as u64)?, row.ty));
                }
                self.held = Some(row);
            }
        }
        Ok(())
    }

    fn location(&mut self, operands: &[u64]) -> Result<NodeId, Fault> {
        let &[line, column, scope, inlined_at, ref rest @ ..] = operands else { return Err(TOO_SHORT) };
        let mut node = NodeBuilder::new(NodeKind::Location, false);
        node.set(Field::Scope, self.scope.node(scope.wrapping_sub(1))?);
        if let Some(id) = inlined_at.checked_sub(1) {
            node.set(Field::InlinedAt, self.scope.node(id)?);
        }
        let fields = [Field::Line, Field::Column, Field::IsImplicitCode, Field::AtomGroup, Field::AtomRank];
        for (field, &number) in fields.into_iter().zip([line, column].iter().chain(rest)) {
            node.set(field, self.scope.tables.field_value(number));
        }
        // Merging the overlay is what finds equal locations.
        let mut record = SmallVec::<[Word; 10]>::new();
        node.encode(&mut record);
        Ok(NodeId::new(self.scope.tables[Tag::Node].push_unindexed(&record)))
    }

    /// Gives the held instruction its row.
    #[inline]
    fn release(&mut self) -> Result<(), Fault> {
        let Some(row) = self.held.take() else { return Ok(()) };
        let inst = if row.op.opcode() == Opcode::Erased { InstId::NONE } else { self.push(&row)? };
        self.rows.push(inst);
        if let Some((value, _)) = self.scope.values.own.last_mut().filter(|_| row.ty != TypeId::VOID) {
            *value = inst.into();
        }
        if row.op.opcode().is_terminator() {
            let origin = Origin::new(self.arg_count + self.chunk.blocks.len() - self.first_block);
            let (func, first) = (FuncId::new(self.chunk.funcs.len()), InstId::new(self.block_start));
            self.chunk.blocks.push(Block { func, first, last: inst, name: StrId::NONE, origin });
            self.block_start = self.chunk.ops.len();
        }
        Ok(())
    }

    #[inline]
    fn push(&mut self, row: &Row) -> Result<InstId, Fault> {
        let (chunk, origin) = (&mut self.chunk, Origin::new(small(self.next_origin as u64)? as usize));
        self.next_origin += 1;
        chunk.ops.push(row.op);
        chunk.types.push(Ty(row.ty));
        chunk.details.push(row.detail);
        chunk.operands.push(Operands::new(chunk.uses.len()..chunk.uses.len() + row.operands.len()));
        chunk.uses.extend(row.operands.iter().copied());
        chunk.names.push(Name::default());
        chunk.locs.push(Loc(row.loc));
        chunk.attached.push(Attached::default());
        chunk.parents.push(Parent(BlockId::new(chunk.blocks.len())));
        chunk.origins.push(origin);
        Ok(InstId::new(chunk.ops.len() - 1))
    }

    #[inline]
    pub fn block(&self, number: u64) -> Result<Value, Fault> {
        let known = number < self.block_count as u64;
        if known { Ok(BlockId::new(self.first_block + number as usize).into()) } else { Err("a block is not declared") }
    }

    fn name(&mut self, code: u64, operands: &[u64]) -> Result<(), Fault> {
        let (&id, text) = operands.split_first().ok_or(TOO_SHORT)?;
        let name = self.scope.name(text)?;
        let value = match code {
            name::BLOCK => self.block(id)?,
            name::VALUE => self.scope.values.get(id).ok_or(OUT_OF_RANGE)?.0,
            _ => return Ok(()),
        };
        *match value.kind() {
            ValueKind::Inst(inst) => &mut self.chunk.names[inst.index()].0,
            ValueKind::Arg(arg) => &mut self.chunk.args[arg.index()].name,
            ValueKind::Block(block) => &mut self.chunk.blocks.get_mut(block.index()).ok_or(OUT_OF_RANGE)?.name,
            _ => return Err(OUT_OF_RANGE),
        } = name;
        if self.names.insert(name) { Ok(()) } else { Err("two values of a function have the same name") }
    }

    /// Pairs of a kind and a node, after an instruction's number unless they are the function's.
    fn attach(&mut self, function: GlobalId, operands: &[u64]) -> Result<(), Fault> {
        let (number, pairs) = operands.split_at(operands.len() % 2);
        let attachments = self.scope.attachments(self.lists, pairs)?;
        match number.first().map(|&number| item(&self.rows, number).ok_or(OUT_OF_RANGE)).transpose()? {
            None => self.attachments.push((function, attachments)),
            Some(InstId::NONE) => {}
            Some(inst) => self.chunk.attached[inst.index()] = Attached(attachments),
        }
        Ok(())
    }
}
