//! Calls, invokes and debug records.

use smallvec::{SmallVec, smallvec};

use super::body::Instruction;
use super::cursor::Parsed;
use super::parser::Parser;
use crate::upgrade::OldIntrinsic;
use crate::*;

/// A call up to the end of its arguments, which are the last rows of the use column.
pub(super) struct CallHead {
    /// The name of a direct callee.
    pub name: StrId,
    pub first_arg: usize,
    pub arg_types: SmallVec<[TypeId; 8]>,
    /// Laid out as in [`AttrList`].
    pub sets: SmallVec<[AttrSetId; 16]>,
}

impl Parser<'_> {
    /// Reads an argument of type `ty` as the next operand.
    #[inline(always)]
    pub(super) fn argument(&mut self, ty: TypeId) -> Parsed<()> {
        let value = if ty == TypeId::METADATA { self.metadata_or_local() } else { self.value(ty) }?;
        self.out.chunk.uses.push(value);
        Ok(())
    }

    /// `call`, `invoke` or `callbr`, after the keyword.
    pub(super) fn call(&mut self, opcode: Opcode, tail: TailKind) -> Parsed<Instruction> {
        let (mut op, mut conv, mut ret_attrs) = (Op::new(opcode), CallConv::C, AttrSetId::NONE);
        let mut space = self.prelude.layout.program_space;
        if !matches!(self.ahead(), Some(b"void" | b"ptr " | [b'i', b'0'..=b'9', ..])) {
            op = self.flags(opcode);
            conv = self.call_conv()?;
            ret_attrs = self.value_attrs()?;
            space = self.address_space(space)?;
        }
        let written = self.type_or_void()?;
        let (callee_start, ptr_ty) = (self.at, self.out.tables.ptr_type(space));
        let is_intrinsic = self.looking_at(b"@llvm.");
        if is_intrinsic
            && opcode == Opcode::Call
            && let Some(OldIntrinsic::Debug { opcode, is_address }) =
                OldIntrinsic::of(self.word_at(callee_start + 1), 0)
        {
            return self.debug_intrinsic(opcode, is_address);
        }
        let (name, mut callee) = match self.peek() {
            b'@' => (self.global_name()?, Value::NONE),
            b'a' if self.eat_keyword(b"asm") => (StrId::NONE, self.inline_asm(TypeId::PTR)?),
            _ => (StrId::NONE, self.value(ptr_ty)?),
        };

        let first_arg = self.out.chunk.uses.len();
        let mut head =
            CallHead { name, first_arg, arg_types: SmallVec::new(), sets: smallvec![AttrSetId::NONE, ret_attrs] };
        let forwards = self.arguments(&mut head, tail)?;
        if tail == TailKind::MustTail
            && forwards != self.out.tables.fn_type(written).is_some_and(|signature| signature.variadic)
        {
            return Err(
                self.fail(callee_start, "the arguments of a 'musttail' call end in '...' exactly if it is variadic")
            );
        }
        head.sets[0] = self.function_attrs()?;
        if is_intrinsic && !self.upgrade_call(&mut head) {
            op = Opcode::Erased.into();
        }
        let bundles = if self.peek() == b'[' { self.bundles()? } else { SmallVec::new() };
        if opcode != Opcode::Call {
            self.expect_keyword(b"to")?;
            self.target()?;
            if opcode == Opcode::Invoke {
                self.expect_keyword(b"unwind")?;
                self.target()?;
            } else {
                self.targets()?;
            }
        }

        let tables = &mut self.out.tables;
        let (fn_ty, ret) = match tables.fn_type(written) {
            Some(signature) => (written, signature.ret),
            None => (
                tables.intern_type(Type::Function(FnType { ret: written, params: &head.arg_types, variadic: false })),
                written,
            ),
        };
        let attrs = tables.intern_attr_list(&head.sets);
        let extra = tables.intern_extra(Extra::Call { conv, attrs, bundles: &bundles });
        if callee.is_none() {
            let name = if is_intrinsic { self.current_name(name, fn_ty) } else { name };
            callee = self.note_global_use(callee_start, name, ptr_ty, fn_ty).into();
        }
        self.out.chunk.uses.push(callee);
        Ok(Instruction::new(op.with_tail(tail), ret).with(fn_ty, extra))
    }

    /// Says whether they end in `...`.
    #[inline(always)]
    fn arguments(&mut self, head: &mut CallHead, tail: TailKind) -> Parsed<bool> {
        let mut forwards = false;
        self.expect(b'(')?;
        self.list(b')', |parser| {
            // A `musttail` call spells out that it forwards its caller's variadic arguments.
            if tail == TailKind::MustTail && parser.eat_ellipsis(&mut forwards)? {
                return Ok(());
            }
            let ty = parser.ty()?;
            head.arg_types.push(ty);
            head.sets.push(parser.value_attrs()?);
            parser.argument(ty)
        })?;
        Ok(forwards)
    }

    /// `[ "tag"(inputs), ... ]`.
    fn bundles(&mut self) -> Parsed<SmallVec<[Bundle; 2]>> {
        let (start, mut bundles) = (self.at, SmallVec::new());
        self.advance(1);
        self.list(b']', |parser| {
            let (tag, first) = (parser.interned_string()?, parser.out.chunk.uses.len());
            parser.expect(b'(')?;
            parser.list(b')', |parser| parser.ty().and_then(|ty| parser.argument(ty)))?;
            bundles.push(Bundle::new(tag, parser.out.chunk.uses.len() - first));
            Ok(())
        })?;
        if bundles.is_empty() {
            Err(self.fail(start, "a list of operand bundles cannot be empty"))
        } else {
            Ok(bundles)
        }
    }

    /// `#dbg_value(...)` and its kin.
    pub(super) fn debug_record(&mut self) -> Parsed<Instruction> {
        let opcode = if self.eat_exactly(b"#dbg_declare(") {
            Opcode::DbgDeclare
        } else if self.eat_exactly(b"#dbg_value(") {
            Opcode::DbgValue
        } else {
            let opcode = Opcode::from_name(&self.source[self.at..][..self.token_len(self.at)]);
            let opcode = opcode.ok_or_else(|| self.expected("a debug record"))?;
            self.skip_token();
            self.expect(b'(')?;
            opcode
        };
        let mut record = self.debug_operands(opcode, |_| Ok(()))?;
        self.expect(b',')?;
        record.loc = self.location()?;
        self.expect(b')')?;
        if self.peek() == b',' { Err(self.expected("an instruction")) } else { Ok(record) }
    }

    /// The operands that a debug record and the intrinsic it replaced share. `before` reads what precedes each.
    #[inline(always)]
    pub(super) fn debug_operands(
        &mut self,
        opcode: Opcode,
        mut before: impl FnMut(&mut Self) -> Parsed<()>,
    ) -> Parsed<Instruction> {
        let (first, mut op) = (self.out.chunk.uses.len(), Op::new(opcode));
        before(self)?;
        if self.eat_keyword(b"!DIArgList") {
            op = op.with_mark(true);
            self.expect(b'(')?;
            self.list(b')', |parser| parser.ty().and_then(|ty| parser.operand(ty)))?;
        } else {
            self.argument(TypeId::METADATA)?;
        }
        let rest = match opcode {
            Opcode::DbgLabel => 0,
            Opcode::DbgAssign => 5,
            _ => 2,
        };
        for _ in 0..rest {
            self.expect(b',')?;
            before(self)?;
            self.argument(TypeId::METADATA)?;
        }
        // The locations are written first but stored last, because their number varies.
        match &mut self.out.chunk.uses[first..] {
            [location, variable, expression] if rest == 2 => {
                (*location, *variable, *expression) = (*variable, *expression, *location)
            }
            operands => operands.rotate_right(rest),
        }
        Ok(Instruction::new(op, TypeId::VOID))
    }
}
