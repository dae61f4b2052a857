//! A function's body: its blocks, and the names and numbers of its values.

use super::cursor::{Ident, Parsed};
use super::globals::Param;
use super::parser::{Item, Parser};
use crate::store::{Tag, Word};
use crate::*;

/// How the text refers to a local value.
#[derive(Clone, Copy)]
pub(super) enum Label {
    Number(u32),
    Name(StrId),
}

/// A use of a value that was not yet defined.
struct ForwardUse {
    label: Label,
    ty: TypeId,
    start: usize,
}

/// The values of the function being read.
#[derive(Default)]
pub(super) struct Locals {
    in_function: bool,
    /// By the name's row among the strings.
    named: Vec<Value>,
    names: Vec<StrId>,
    numbered: Vec<Value>,
    next_number: u64,
    /// Where the numbers skip: the number after the gap, and its place in `numbered`.
    gaps: Vec<(u32, usize)>,
    forward: Vec<ForwardUse>,
    next_origin: usize,
    offsets: Vec<usize>,
}

impl Locals {
    pub fn end_function(&mut self) {
        self.names.drain(..).for_each(|name| self.named[name.index()] = Value::NONE);
        self.numbered.clear();
        self.gaps.clear();
        self.forward.clear();
        self.offsets.clear();
        (self.in_function, self.next_number, self.next_origin) = (false, 0, 0);
    }

    #[inline(always)]
    fn get(&self, label: Label) -> Option<Value> {
        match label {
            Label::Name(name) => self.named.get(name.index())?.some(),
            Label::Number(number) if self.gaps.is_empty() => self.numbered.get(number as usize).copied(),
            Label::Number(number) => {
                let run = self.gaps.partition_point(|&(first, _)| first <= number);
                let (first, start) = run.checked_sub(1).map_or((0, 0), |before| self.gaps[before]);
                let end = self.gaps.get(run).map_or(self.numbered.len(), |&(_, next)| next);
                self.numbered[start..end].get((number - first) as usize).copied()
            }
        }
    }

    /// Each numbered value with its number.
    fn numbers(&self) -> impl Iterator<Item = (u32, Value)> {
        let (mut gaps, mut next) = (self.gaps.iter().peekable(), 0_u32);
        self.numbered.iter().enumerate().map(move |(place, &value)| {
            let number = gaps.next_if(|&&(_, start)| start == place).map_or(next, |&(number, _)| number);
            next = number.wrapping_add(1);
            (number, value)
        })
    }
}

/// What an instruction's own syntax says. Its operands are already in the use column.
#[derive(Clone, Copy)]
pub(super) struct Instruction {
    pub op: Op,
    pub ty: TypeId,
    pub detail: Detail,
    pub loc: NodeId,
}

impl Instruction {
    #[inline(always)]
    pub fn new(op: impl Into<Op>, ty: TypeId) -> Self {
        Self { op: op.into(), ty, detail: Detail::default(), loc: NodeId::NONE }
    }

    #[inline(always)]
    pub fn with(self, ty: TypeId, extra: ExtraId) -> Self {
        Self { detail: Detail { ty, extra }, ..self }
    }
}

impl Parser<'_> {
    #[inline(always)]
    fn label_of(&mut self, ident: &Ident<'_>) -> Option<Label> {
        match ident {
            Ident::Number(number) => Some(Label::Number(*number)),
            Ident::Name(name) => self.out.tables.intern_str(name).some().map(Label::Name),
        }
    }

    #[inline(always)]
    pub(super) fn local_type(&self, local: Value) -> TypeId {
        match local.kind() {
            ValueKind::Inst(inst) => self.out.chunk.types[inst.index()].0,
            ValueKind::Arg(arg) => self.out.chunk.args[arg.index()].ty,
            _ => TypeId::LABEL,
        }
    }

    /// `%name`, written with type `ty`.
    pub(super) fn local(&mut self, ty: TypeId) -> Parsed<Value> {
        let start = self.at;
        let ident = self.ident()?;
        let Some(label) = self.label_of(&ident).filter(|_| self.out.locals.in_function) else {
            return Err(self.fail_token(start, "is not a value here"));
        };
        match self.out.locals.get(label) {
            Some(value) if self.local_type(value) == ty => Ok(value),
            Some(value) => Err(self.wrong_type(start, self.local_type(value), ty)),
            None => {
                let forward = &mut self.out.locals.forward;
                forward.push(ForwardUse { label, ty, start });
                Ok(Value(Word::new(Tag::Pending, forward.len() - 1)))
            }
        }
    }

    /// Gives `value` its name, or else the next number.
    #[inline(always)]
    fn define(&mut self, start: usize, label: Option<Label>, value: Value) -> Parsed<StrId> {
        let locals = &mut self.out.locals;
        let number = match label {
            Some(Label::Name(name)) => {
                if locals.named.len() <= name.index() {
                    locals.named.resize(name.index() + 256, Value::NONE);
                }
                if std::mem::replace(&mut locals.named[name.index()], value).is_some() {
                    return Err(self.fail_token(start, "is defined twice in this function"));
                }
                locals.names.push(name);
                return Ok(name);
            }
            Some(Label::Number(number)) => number.into(),
            None => locals.next_number,
        };
        if number != locals.next_number {
            if number < locals.next_number {
                let complaint = format!("is out of order: the next number is {} or higher", locals.next_number);
                return Err(self.fail_token(start, &complaint));
            }
            locals.gaps.push((number as u32, locals.numbered.len()));
        }
        locals.numbered.push(value);
        locals.next_number = number + 1;
        Ok(StrId::NONE)
    }

    #[inline(always)]
    fn take_origin(&mut self, start: usize) -> Origin {
        if self.prelude.wants_offsets {
            self.out.locals.offsets.push(start);
        }
        self.out.locals.next_origin += 1;
        Origin::new(self.out.locals.next_origin - 1)
    }

    /// A declaration's parameter names are dropped, but must not clash.
    pub(super) fn check_declared_params(&mut self, params: &[Param<'_>]) -> Parsed<()> {
        for param in params {
            let label = param.name.as_ref().and_then(|name| self.label_of(name));
            self.define(param.start, label, ArgId::new(0).into())?;
        }
        self.out.locals.end_function();
        Ok(())
    }

    /// `{ blocks }`.
    pub(super) fn body(&mut self, global: GlobalId, params: &[Param<'_>]) -> Parsed<Body> {
        if self.out.chunk.ops.len() >= CHUNK_INSTS {
            self.flush_chunk();
        }
        let chunk = &self.out.chunk;
        let (func, first_use) = (FuncId::new(chunk.funcs.len()), chunk.uses.len());
        let (first_arg, entry) = (ArgId::new(chunk.args.len()), BlockId::new(chunk.blocks.len()));
        self.out.locals.in_function = true;
        for param in params {
            let label = param.name.as_ref().and_then(|name| self.label_of(name));
            let name = self.define(param.start, label, ArgId::new(self.out.chunk.args.len()).into())?;
            self.take_origin(param.start);
            self.out.chunk.args.push(Arg { func, ty: param.ty, name });
        }

        self.expect(b'{')?;
        let at_directive = |parser: &Self| parser.at_keyword(b"uselistorder") && parser.byte(parser.at + 12) != b':';
        let last_block = loop {
            let block = self.block(func)?;
            if self.peek() == b'}' || at_directive(self) {
                break block;
            }
        };
        while !self.eat(b'}') {
            self.skip_use_list_order()?;
        }
        if self.prelude.admits_free_locals {
            self.define_free_locals(func)?;
        }
        self.resolve_forward_uses(first_use)?;

        let out = &mut self.out;
        let arg_count = ((out.chunk.args.len() - first_arg.index()) as u32).into();
        let next_origin = Origin::new(out.locals.next_origin);
        out.chunk.funcs.push(Func { global, first_arg, arg_count, entry, last_block, next_origin });
        if !out.locals.gaps.is_empty() {
            for (number, block) in out.locals.numbers().filter_map(|(number, value)| Some((number, value.as_block()?)))
            {
                let origin = out.chunk.blocks[block.index()].origin;
                out.items.push((self.cursor.at, Item::BlockNumber { function: global, number, origin }));
            }
        }
        if self.prelude.wants_offsets {
            out.local_offsets.push((global, std::mem::take(&mut out.locals.offsets)));
        }
        out.locals.end_function();
        Ok(Body { chunk: ChunkId::new(out.chunks.len()), func })
    }

    fn define_free_locals(&mut self, func: FuncId) -> Parsed<()> {
        for index in 0..self.out.locals.forward.len() {
            let ForwardUse { label, ty, start } = self.out.locals.forward[index];
            if matches!(label, Label::Name(_)) && self.out.locals.get(label).is_none() {
                let name = self.define(start, Some(label), ArgId::new(self.out.chunk.args.len()).into())?;
                self.out.chunk.args.push(Arg { func, ty, name });
            }
        }
        Ok(())
    }

    fn resolve_forward_uses(&mut self, first_use: usize) -> Parsed<()> {
        let mut values = Vec::with_capacity(self.out.locals.forward.len());
        for &ForwardUse { label, ty, start } in &self.out.locals.forward {
            match self.out.locals.get(label) {
                Some(value) if self.local_type(value) == ty => values.push(value),
                Some(value) => return Err(self.wrong_type(start, self.local_type(value), ty)),
                None => return Err(self.fail_token(start, "is not defined in this function")),
            }
        }
        if !values.is_empty() {
            for operand in self.out.chunk.uses[first_use..].iter_mut().filter(|operand| operand.0.tag() == Tag::Pending)
            {
                *operand = values[operand.0.index()];
            }
        }
        Ok(())
    }

    /// `name:`, if that is next.
    fn block_label(&mut self) -> Parsed<Option<Label>> {
        let (start, len) = (self.at, self.token_len(self.at));
        if self.byte(start + len) != b':' {
            return Ok(None);
        }
        let ident = match (self.peek(), self.digits_at(start)) {
            (b'"', _) => Ident::Name(self.quoted_name()?),
            (_, Some((_, digits))) if digits == len => Ident::Number(self.number(u32::MAX.into())? as u32),
            _ if self.word().len() == len => Ident::Name(self.word().into()),
            _ => return Err(self.expected("a label or an instruction")),
        };
        self.at = start;
        self.advance(len + 1);
        Ok(self.label_of(&ident))
    }

    fn block(&mut self, func: FuncId) -> Parsed<BlockId> {
        let (start, block) = (self.at, BlockId::new(self.out.chunk.blocks.len()));
        let label = self.block_label()?;
        let (name, origin) = (self.define(start, label, block.into())?, self.take_origin(start));
        let first = InstId::new(self.out.chunk.ops.len());
        while !self.statement(block)?.is_terminator() {}
        let last = InstId::new(self.out.chunk.ops.len() - 1);
        self.out.chunk.blocks.push(Block { func, first, last, name, origin });
        Ok(block)
    }

    /// One instruction or debug record, with its result and attachments.
    #[inline]
    fn statement(&mut self, block: BlockId) -> Parsed<Opcode> {
        let (start, first_use) = (self.at, self.out.chunk.uses.len());
        let mut label = None;
        let mut instruction = if self.peek() == b'#' {
            self.debug_record()?
        } else {
            if self.peek() == b'%' {
                let ident = self.ident()?;
                label = self.label_of(&ident);
                self.expect(b'=')?;
            }
            self.instruction()?
        };
        let attached =
            if self.peek() == b',' { self.instruction_attachments(&mut instruction.loc)? } else { AttachId::NONE };

        let opcode = instruction.op.opcode();
        let name = match (instruction.ty, label) {
            (TypeId::VOID, Some(_)) => return Err(self.fail_token(start, "names an instruction that has no result")),
            // An upgrade found that the instruction has no modern form.
            _ if opcode == Opcode::Erased => {
                self.out.chunk.uses.truncate(first_use);
                return Ok(opcode);
            }
            (TypeId::VOID, None) => StrId::NONE,
            _ => self.define(start, label, InstId::new(self.out.chunk.ops.len()).into())?,
        };
        let origin = self.take_origin(start);
        let chunk = &mut self.out.chunk;
        chunk.ops.push(instruction.op);
        chunk.types.push(Ty(instruction.ty));
        chunk.details.push(instruction.detail);
        chunk.operands.push(Operands::new(first_use..chunk.uses.len()));
        chunk.names.push(Name(name));
        chunk.locs.push(Loc(instruction.loc));
        chunk.attached.push(Attached(attached));
        chunk.parents.push(Parent(block));
        chunk.origins.push(origin);
        Ok(opcode)
    }
}
