//! Instructions other than calls. Whether their operands suit them is left to the verifier.

use smallvec::SmallVec;

use super::attributes::alignment;
use super::body::Instruction;
use super::cursor::Parsed;
use super::parser::Parser;
use crate::store::Word;
use crate::*;

impl Parser<'_> {
    /// Reads a value of type `ty` as the next operand.
    #[inline(always)]
    pub(super) fn operand(&mut self, ty: TypeId) -> Parsed<()> {
        let value = self.value(ty)?;
        self.out.chunk.uses.push(value);
        Ok(())
    }

    fn typed_operand(&mut self) -> Parsed<TypeId> {
        let ty = self.ty()?;
        self.operand(ty)?;
        Ok(ty)
    }

    /// A comma, then a typed operand.
    #[inline(always)]
    fn next_operand(&mut self) -> Parsed<TypeId> {
        self.expect(b',')?;
        self.typed_operand()
    }

    /// `label %block`.
    pub(super) fn target(&mut self) -> Parsed<()> {
        self.expect_keyword(b"label")?;
        self.operand(TypeId::LABEL)
    }

    /// `[label %a, label %b]`.
    pub(super) fn targets(&mut self) -> Parsed<()> {
        self.expect(b'[')?;
        self.list(b']', Self::target)
    }

    /// The flags that `opcode` may have, in any order.
    #[inline]
    pub(super) fn flags(&mut self, opcode: Opcode) -> Op {
        let mut flags = Flags::empty();
        // No flag starts like an integer type, `ptr` or a bracket.
        while self.peek().is_ascii_lowercase() && self.byte(self.at + 1) > b'9' && self.peek() != b'p' {
            let allowed = Flags::KEYWORDS.iter().filter(|(flag, _)| opcode.flags().contains(*flag));
            match self.eat_word(|word| allowed.clone().find(|(_, keyword)| keyword.as_bytes() == word)) {
                Some((flag, _)) => flags |= *flag,
                None => break,
            }
        }
        if flags.contains(Flags::INBOUNDS) {
            flags -= Flags::NUSW;
        }
        Op::new(opcode).with_flags(flags)
    }

    #[inline]
    pub(super) fn instruction(&mut self) -> Parsed<Instruction> {
        if self.eat_exactly(b"load ") {
            self.load()
        } else if self.eat_exactly(b"store ") {
            self.store()
        } else if self.eat_exactly(b"call ") {
            self.call(Opcode::Call, TailKind::None)
        } else if self.eat_exactly(b"getelementptr ") {
            self.element_pointer()
        } else if self.eat_exactly(b"alloca ") {
            self.alloca()
        } else if self.eat_exactly(b"br ") {
            self.branch()
        } else {
            self.any_instruction()
        }
    }

    fn any_instruction(&mut self) -> Parsed<Instruction> {
        use Opcode::*;
        let (start, word) = (self.at, self.word());
        if self.byte(start + self.token_len(start)) == b':' || self.peek() == b'}' {
            return Err(self.expected("an instruction (the block so far has no terminator)"));
        }
        let Some(opcode) = Opcode::from_name(word) else {
            let tail = self.expect_word("an instruction", TailKind::from_name)?;
            self.expect_keyword(b"call")?;
            return self.call(Call, tail);
        };
        self.advance(word.len());
        match opcode {
            Load => return self.load(),
            Store => return self.store(),
            Call | Invoke | CallBr => return self.call(opcode, TailKind::None),
            GetElementPtr => return self.element_pointer(),
            Alloca => return self.alloca(),
            Br => return self.branch(),
            Fence | CmpXchg | AtomicRmw => return self.atomic_instruction(opcode),
            ExtractValue | InsertValue => return self.member_access(opcode),
            LandingPad | CatchSwitch | CatchPad | CleanupPad | CatchRet | CleanupRet => return self.exception(opcode),
            _ => {}
        }
        let mut op = if opcode.flags().is_empty() { opcode.into() } else { self.flags(opcode) };
        let ty = match opcode {
            _ if opcode.is_binary() => self.operand_pair()?,
            _ if opcode.is_cast() => {
                self.typed_operand()?;
                self.expect_keyword(b"to")?;
                self.ty()?
            }
            ICmp | FCmp => {
                let predicates = if opcode == ICmp { Predicate::INT } else { Predicate::FLOAT };
                let lookup = |word: &[u8]| predicates.iter().find(|predicate| predicate.name().as_bytes() == word);
                op = op.with_predicate(*self.expect_word("a predicate", lookup)?);
                let compared = self.operand_pair()?;
                self.out.tables.shaped_like(TypeId::I1, compared)
            }
            Phi => self.phi()?,
            FNeg | Freeze => self.typed_operand()?,
            Select | InsertElement | ShuffleVector => {
                let types = [self.typed_operand()?, self.next_operand()?, self.next_operand()?];
                match opcode {
                    Select => types[1],
                    InsertElement => types[0],
                    _ => self.out.tables.shaped_like(self.out.tables.scalar_type(types[0]), types[2]),
                }
            }
            ExtractElement => {
                let vector = self.typed_operand()?;
                self.next_operand()?;
                self.out.tables.scalar_type(vector)
            }
            VaArg => {
                self.typed_operand()?;
                self.expect(b',')?;
                self.ty()?
            }
            _ => self.terminator(opcode).map(|()| TypeId::VOID)?,
        };
        Ok(Instruction::new(op, ty))
    }

    /// `type left, right`.
    fn operand_pair(&mut self) -> Parsed<TypeId> {
        let ty = self.typed_operand()?;
        self.expect(b',')?;
        self.operand(ty)?;
        Ok(ty)
    }

    fn terminator(&mut self, opcode: Opcode) -> Parsed<()> {
        match opcode {
            Opcode::Ret => match self.type_or_void()? {
                TypeId::VOID => Ok(()),
                ty => self.operand(ty),
            },
            Opcode::Resume => self.typed_operand().map(drop),
            Opcode::IndirectBr => {
                self.typed_operand()?;
                self.expect(b',')?;
                self.targets()
            }
            Opcode::Switch => {
                self.typed_operand()?;
                self.expect(b',')?;
                self.target()?;
                self.expect(b'[')?;
                while !self.eat(b']') {
                    self.typed_operand()?;
                    self.expect(b',')?;
                    self.target()?;
                }
                Ok(())
            }
            _ => Ok(()),
        }
    }

    fn branch(&mut self) -> Parsed<Instruction> {
        if !self.at_keyword(b"label") {
            self.typed_operand()?;
            self.expect(b',')?;
            self.target()?;
            self.expect(b',')?;
        }
        self.target()?;
        Ok(Instruction::new(Opcode::Br, TypeId::VOID))
    }

    fn phi(&mut self) -> Parsed<TypeId> {
        let ty = self.ty()?;
        let mut more = self.peek() == b'[';
        while more {
            self.expect(b'[')?;
            self.operand(ty)?;
            self.expect(b',')?;
            self.operand(TypeId::LABEL)?;
            self.expect(b']')?;
            more = self.eat_operand_comma();
        }
        Ok(ty)
    }

    /// `, align N`, if that is next.
    #[inline(always)]
    fn optional_align(&mut self) -> Parsed<Option<Align>> {
        if self.eat_exactly(b", align ") || self.eat_comma_keyword(b"align") {
            alignment(self).map(Some)
        } else {
            Ok(None)
        }
    }

    fn alloca(&mut self) -> Parsed<Instruction> {
        let op = self.flags(Opcode::Alloca);
        let allocated = self.ty()?;
        let (mut align, mut space, mut count) = (self.optional_align()?, 0, None);
        while self.eat_operand_comma() {
            if self.eat_keyword(b"addrspace") {
                space = self.address_space_number()?;
            } else if count.is_none() && align.is_none() {
                count = Some(self.typed_value()?.1);
                align = self.optional_align()?;
            } else {
                return Err(self.expected("'addrspace' or an attachment"));
            }
        }
        let count = count.unwrap_or_else(|| self.small_int(TypeId::I32, 1));
        self.out.chunk.uses.push(count);
        let align = align.unwrap_or_else(|| self.prelude.layout.of(&self.out.tables, allocated).preferred);
        Ok(Instruction::new(op.with_align(align), self.out.tables.ptr_type(space)).with(allocated, ExtraId::NONE))
    }

    #[inline]
    fn load(&mut self) -> Parsed<Instruction> {
        let (atomic, op) = (self.eat_keyword(b"atomic"), self.flags(Opcode::Load));
        let ty = self.ty()?;
        self.next_operand()?;
        self.access(Instruction::new(op, ty), ty, atomic)
    }

    #[inline]
    fn store(&mut self) -> Parsed<Instruction> {
        let (atomic, op) = (self.eat_keyword(b"atomic"), self.flags(Opcode::Store));
        let stored = self.typed_operand()?;
        self.next_operand()?;
        self.access(Instruction::new(op, TypeId::VOID), stored, atomic)
    }

    /// The ordering and alignment of a load or store.
    #[inline(always)]
    fn access(&mut self, mut instruction: Instruction, accessed: TypeId, atomic: bool) -> Parsed<Instruction> {
        if atomic {
            instruction.detail.extra = self.orderings(false, RmwOp::Xchg)?;
        }
        let align = match self.optional_align()? {
            Some(align) => align,
            None if atomic => return Err(self.expected("the alignment that an atomic access must state")),
            None => self.prelude.layout.of(&self.out.tables, accessed).abi,
        };
        instruction.op = instruction.op.with_align(align);
        Ok(instruction)
    }

    fn orderings(&mut self, has_failure: bool, rmw: RmwOp) -> Parsed<ExtraId> {
        let scope =
            if self.eat_keyword(b"syncscope") { self.parenthesized(|cursor| cursor.string())? } else { b""[..].into() };
        let scope = self.out.tables.intern_str(&scope);
        let mut next = || self.expect_word("an atomic ordering", Ordering::from_name);
        let (ordering, failure) = (next()?, if has_failure { next()? } else { Ordering::NotAtomic });
        Ok(self.out.tables.intern_extra(Extra::Atomic(Atomic { ordering, failure, rmw, scope })))
    }

    fn atomic_instruction(&mut self, opcode: Opcode) -> Parsed<Instruction> {
        if opcode == Opcode::Fence {
            return Ok(Instruction::new(opcode, TypeId::VOID).with(TypeId::NONE, self.orderings(false, RmwOp::Xchg)?));
        }
        let (op, exchanges) = (self.flags(opcode), opcode == Opcode::CmpXchg);
        let rmw = if exchanges { RmwOp::Xchg } else { self.expect_word("an atomic operation", RmwOp::from_name)? };
        self.typed_operand()?;
        let accessed = self.next_operand()?;
        if exchanges {
            self.next_operand()?;
        }
        let extra = self.orderings(exchanges, rmw)?;
        let size = self.prelude.layout.of(&self.out.tables, accessed).store_size();
        let align = self.optional_align()?.or(Align::from_bytes(size)).unwrap_or(Align::ONE);
        let ty = if exchanges { self.out.tables.struct_type(&[accessed, TypeId::I1]) } else { accessed };
        Ok(Instruction::new(op.with_align(align), ty).with(TypeId::NONE, extra))
    }

    #[inline]
    fn element_pointer(&mut self) -> Parsed<Instruction> {
        let op = self.flags(Opcode::GetElementPtr);
        let source = self.ty()?;
        let mut ty = self.next_operand()?;
        while self.eat_operand_comma() {
            let index = self.typed_operand()?;
            ty = self.out.tables.offset_type(ty, index);
        }
        Ok(Instruction::new(op, ty).with(source, ExtraId::NONE))
    }

    fn member_access(&mut self, opcode: Opcode) -> Parsed<Instruction> {
        let aggregate = self.typed_operand()?;
        if opcode == Opcode::InsertValue {
            self.next_operand()?;
        }
        self.expect(b',')?;
        let (mut member, mut indices) = (aggregate, SmallVec::<[Word; 4]>::new());
        loop {
            let (start, index) = (self.at, self.number(Word::MAX_INT.into())?);
            let Some(inner) = self.out.tables.member_type(member, index) else {
                let complaint = format!("is not a member of {}", self.spell_type(member));
                return Err(self.fail_token(start, &complaint));
            };
            member = inner;
            indices.push(Word::int(index as u32));
            if !self.eat_operand_comma() {
                let ty = if opcode == Opcode::InsertValue { aggregate } else { member };
                return Ok(Instruction::new(opcode, ty)
                    .with(TypeId::NONE, self.out.tables.intern_extra(Extra::Indices(&indices))));
            }
        }
    }

    fn exception(&mut self, opcode: Opcode) -> Parsed<Instruction> {
        let op = Op::new(opcode);
        match opcode {
            Opcode::LandingPad => self.landing_pad(),
            Opcode::CatchRet | Opcode::CleanupRet => {
                self.expect_keyword(b"from")?;
                self.operand(TypeId::TOKEN)?;
                if opcode == Opcode::CatchRet {
                    self.expect_keyword(b"to")?;
                    self.target()?;
                } else {
                    self.unwind_target()?;
                }
                Ok(Instruction::new(op, TypeId::VOID))
            }
            Opcode::CatchSwitch => {
                self.expect_keyword(b"within")?;
                self.operand(TypeId::TOKEN)?;
                let handlers = self.out.chunk.uses.len();
                self.targets()?;
                let unwinds = self.unwind_target()?;
                self.out.chunk.uses[handlers..].rotate_right(unwinds.into());
                Ok(Instruction::new(op.with_mark(unwinds), TypeId::TOKEN))
            }
            _ => {
                self.expect_keyword(b"within")?;
                let parent = self.value(TypeId::TOKEN)?;
                self.expect(b'[')?;
                self.list(b']', |parser| parser.ty().and_then(|ty| parser.argument(ty)))?;
                self.out.chunk.uses.push(parent);
                Ok(Instruction::new(op, TypeId::TOKEN))
            }
        }
    }

    /// `unwind to caller` or `unwind label %block`; says whether there is a block.
    fn unwind_target(&mut self) -> Parsed<bool> {
        self.expect_keyword(b"unwind")?;
        if self.eat_keyword(b"to") {
            self.expect_keyword(b"caller").map(|()| false)
        } else {
            self.target().map(|()| true)
        }
    }

    fn landing_pad(&mut self) -> Parsed<Instruction> {
        let ty = self.ty()?;
        let cleanup = self.eat_keyword(b"cleanup");
        loop {
            let (start, is_filter) = (self.at, self.eat_keyword(b"filter"));
            if !is_filter && !self.eat_keyword(b"catch") {
                return Ok(Instruction::new(Op::new(Opcode::LandingPad).with_mark(cleanup), ty));
            }
            let (clause_ty, clause) = self.typed_constant()?;
            if is_filter != matches!(self.out.tables.ty(clause_ty), Type::Array { .. }) {
                return Err(self.fail(start, "a filter must be an array, and a catch must not"));
            }
            self.out.chunk.uses.push(clause);
        }
    }
}
