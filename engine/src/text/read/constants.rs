//! Values, and constants other than numbers.

use smallvec::SmallVec;

use super::cursor::{Failed, Ident, Parsed};
use super::parser::{Item, Parser};
use crate::limits::MAX_CONSTANT_PARTS;
use crate::store::Word;
use crate::*;

impl Parser<'_> {
    /// A value that was written with type `ty`.
    #[inline(always)]
    pub(super) fn value(&mut self, ty: TypeId) -> Parsed<Value> {
        if self.peek() == b'%' { self.local(ty) } else { self.constant(ty) }
    }

    #[inline(always)]
    pub(super) fn typed_value(&mut self) -> Parsed<(TypeId, Value)> {
        let ty = self.ty()?;
        Ok((ty, self.value(ty)?))
    }

    pub(super) fn typed_constant(&mut self) -> Parsed<(TypeId, Value)> {
        let ty = self.ty()?;
        Ok((ty, self.constant(ty)?))
    }

    pub(super) fn constant(&mut self, ty: TypeId) -> Parsed<Value> {
        match self.peek() {
            b'0'..=b'9' | b'-' | b'+' => self.numeric_constant(ty),
            b'@' => self.global_use(ty, TypeId::NONE).map(Value::from),
            b'[' | b'{' | b'<' => self.with_parts(|parser| parser.aggregate(ty)),
            b'%' => Err(self.cursor.fail_token(self.cursor.at, "is a local value, but only a constant can stand here")),
            _ => self.keyword_constant(ty),
        }
    }

    /// Holds a constant that has others inside it to the limits.
    fn with_parts(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<Value>) -> Parsed<Value> {
        let start = self.at;
        let value = self.nested(parse)?;
        let fits = self.sizes.constant_fits(&self.out.tables, value);
        if fits { Ok(value) } else { Err(self.too_large(start, MAX_CONSTANT_PARTS)) }
    }

    fn keyword_constant(&mut self, ty: TypeId) -> Parsed<Value> {
        let (start, word) = (self.at, self.word());
        let shape = self.out.tables.ty(ty);
        let has_values = !matches!(shape, Type::Label | Type::Metadata | Type::Function(_));
        let value = match (word, shape) {
            (b"null", Type::Ptr(_)) | (b"none", Type::Token) => self.out.tables.zero(ty),
            (b"zeroinitializer", _) if has_values => self.out.tables.zero(ty),
            (b"undef", _) if has_values => self.out.tables.undef(ty),
            (b"poison", _) if has_values => self.out.tables.poison(ty),
            (b"true" | b"false", Type::Int(1)) => self.out.tables.int(ty, (word == b"true").into()),
            (b"c", Type::Array { elem: TypeId::I8, len }) => return self.byte_string(ty, len),
            (b"null" | b"none" | b"zeroinitializer" | b"undef" | b"poison" | b"true" | b"false" | b"c", _) => {
                return Err(self.not_a_constant_of(start, ty));
            }
            ([b'u' | b's', b'0', b'x', ..], _) => return self.numeric_constant(ty),
            _ => return self.with_parts(|parser| parser.compound_constant(ty)),
        };
        self.advance(word.len());
        Ok(value)
    }

    #[cold]
    pub(super) fn not_a_constant_of(&mut self, start: usize, ty: TypeId) -> Failed {
        let complaint = format!("does not start a constant of type {}", self.spell_type(ty));
        self.fail_token(start, &complaint)
    }

    fn byte_string(&mut self, ty: TypeId, len: u64) -> Parsed<Value> {
        let start = self.at;
        self.advance(1);
        let bytes = self.string()?;
        if bytes.len() as u64 != len {
            return Err(self.fail(start, format!("this string has {} bytes, but its type has {len}", bytes.len())));
        }
        Ok(self.out.tables.byte_array(ty, &bytes))
    }

    fn aggregate(&mut self, ty: TypeId) -> Parsed<Value> {
        let (start, open, is_struct) = (self.at, self.peek(), self.at_struct());
        let (close, count) = match self.out.tables.ty(ty) {
            Type::Array { len, .. } if open == b'[' => (b']', len),
            Type::Vector { len, scalable: false, .. } if open == b'<' && !is_struct => (b'>', len.into()),
            Type::Struct(layout) if is_struct && layout.packed == (open == b'<') => (b'}', layout.fields.len() as u64),
            _ => return Err(self.not_a_constant_of(start, ty)),
        };
        let packed = is_struct && self.eat(b'<');
        self.advance(1);
        let mut members = SmallVec::<[Value; 8]>::new();
        self.list(close, |parser| {
            let member_start = parser.at;
            let (written, member) = parser.typed_constant()?;
            let tables = &parser.out.tables;
            let wanted =
                if close == b'>' { Some(tables.scalar_type(ty)) } else { tables.member_type(ty, members.len() as u64) };
            members.push(member);
            match wanted.filter(|&wanted| wanted != written).map(|wanted| parser.spell_type(wanted)) {
                Some(wanted) => Err(parser.fail(member_start, format!("this member must have type {wanted}"))),
                None => Ok(()),
            }
        })?;
        if packed {
            self.expect(b'>')?;
        }
        if members.len() as u64 != count {
            return Err(
                self.fail(start, format!("this constant has {} members, but its type has {count}", members.len()))
            );
        }
        // `[]` says nothing of its contents, where `{}` is all zeros.
        Ok(if count == 0 && close == b']' {
            self.out.tables.poison(ty)
        } else {
            self.out.tables.aggregate(ty, &members)
        })
    }

    /// A constant that starts with a keyword and has parts.
    fn compound_constant(&mut self, ty: TypeId) -> Parsed<Value> {
        let start = self.at;
        let is_pointer = matches!(self.out.tables.ty(ty), Type::Ptr(_));
        let constant = match self.word() {
            b"splat" => {
                self.skip_token();
                self.expect(b'(')?;
                let (lane_ty, lane) = self.typed_constant()?;
                self.expect(b')')?;
                if lane_ty == ty || self.out.tables.scalar_type(ty) != lane_ty {
                    return Err(self.not_a_constant_of(start, ty));
                }
                return Ok(self.out.tables.splat(ty, lane));
            }
            b"blockaddress" | b"dso_local_equivalent" | b"no_cfi" | b"ptrauth" | b"asm" if !is_pointer => {
                return Err(self.not_a_constant_of(start, ty));
            }
            b"blockaddress" => return self.block_address(ty),
            b"ptrauth" => return self.pointer_authentication(ty),
            b"asm" => return Err(self.fail(start, "inline assembly can only be called")),
            b"dso_local_equivalent" => Const::DsoLocalEquivalent,
            b"no_cfi" => Const::NoCfi,
            _ => {
                let (found, value) = self.constant_expression()?;
                return if found == ty { Ok(value) } else { Err(self.wrong_type(start, found, ty)) };
            }
        };
        self.skip_token();
        let global = self.global_use(ty, TypeId::NONE)?;
        Ok(self.out.tables.intern_const(ty, constant(global)))
    }

    fn block_address(&mut self, ty: TypeId) -> Parsed<Value> {
        self.skip_token();
        self.expect(b'(')?;
        let function = self.global_use(ty, TypeId::NONE)?;
        self.expect(b',')?;
        let start = self.at;
        let label = match if self.peek() == b'%' { Some(self.ident()?) } else { None } {
            Some(Ident::Name(name)) if !name.is_empty() => self.out.tables.intern_str(&name).0,
            Some(Ident::Number(number)) if number <= Word::MAX_INT => Word::int(number),
            _ => return Err(self.fail_token(start, "is not a block")),
        };
        self.expect(b')')?;
        let address = self.out.tables.intern_const(ty, Const::BlockAddress { function, block: Origin(label) });
        self.out.items.push((start, Item::BlockAddress(ConstId(address.0))));
        Ok(address)
    }

    fn pointer_authentication(&mut self, ty: TypeId) -> Parsed<Value> {
        let (start, mut parts) = (self.at, Vec::new());
        self.skip_token();
        self.expect(b'(')?;
        self.list(b')', |parser| parser.typed_constant().map(|(_, part)| parts.push(part)))?;
        if !(2..=5).contains(&parts.len()) {
            return Err(self.fail(start, "'ptrauth' takes a pointer, a key and up to three more operands"));
        }
        for omitted in &[TypeId::I64, TypeId::PTR, TypeId::PTR][parts.len() - 2..] {
            parts.push(self.out.tables.zero(*omitted));
        }
        Ok(self.out.tables.intern_const(ty, Const::PtrAuth(&parts)))
    }

    /// A constant expression with the type that it comes to.
    pub(super) fn constant_expression(&mut self) -> Parsed<(TypeId, Value)> {
        use Opcode::*;
        let start = self.at;
        let opcode = self.expect_word("a value", Opcode::from_name)?;
        let operand_counts = match opcode {
            Trunc | PtrToInt | PtrToAddr | IntToPtr | BitCast | AddrSpaceCast => 1..=1,
            Add | Sub | Xor | ExtractElement => 2..=2,
            InsertElement | ShuffleVector => 3..=3,
            GetElementPtr => 1..=usize::MAX,
            _ => return Err(self.fail_token(start, "is not a constant expression in LLVM 22; make it an instruction")),
        };
        let op = if opcode.is_cast() { opcode.into() } else { self.flags(opcode) };
        let (mut in_range, mut source, mut target) = (None, TypeId::NONE, TypeId::NONE);
        if opcode == GetElementPtr && self.eat_keyword(b"inrange") {
            in_range = Some(self.byte_range()?.map(|bound| self.out.tables.int(TypeId::I64, bound)));
        }
        self.expect(b'(')?;
        if opcode == GetElementPtr {
            source = self.ty()?;
            self.expect(b',')?;
        }
        let (mut types, mut operands) = (SmallVec::<[TypeId; 4]>::new(), SmallVec::<[Value; 4]>::new());
        self.list(b')', |parser| {
            // Before LLVM 19 this hint stood on an index. Dropping it only allows more.
            parser.eat_keyword(b"inrange");
            let (ty, operand) = parser.typed_constant()?;
            types.push(ty);
            operands.push(operand);
            if opcode.is_cast() {
                parser.expect_keyword(b"to")?;
                target = parser.ty()?;
            }
            Ok(())
        })?;
        if !operand_counts.contains(&operands.len()) {
            return Err(self.fail_token(start, "has the wrong number of operands"));
        }
        let ty = match opcode {
            GetElementPtr => types[1..].iter().fold(types[0], |ty, &index| self.out.tables.offset_type(ty, index)),
            ExtractElement => self.out.tables.scalar_type(types[0]),
            ShuffleVector => self.out.tables.shaped_like(self.out.tables.scalar_type(types[0]), types[2]),
            _ => target.some().unwrap_or(types[0]),
        };
        Ok((ty, self.out.tables.const_expr(ty, ConstExpr { op, source, in_range, operands: &operands })))
    }

    /// `(start, end)`, which is not empty.
    pub(super) fn byte_range(&mut self) -> Parsed<[i64; 2]> {
        let start = self.at;
        let range = self.parenthesized(|cursor| {
            Ok([cursor.signed_number()?, cursor.expect(b',').and_then(|()| cursor.signed_number())?])
        })?;
        if range[0] < range[1] { Ok(range) } else { Err(self.fail(start, "this range must end after it starts")) }
    }

    /// The callee `asm "text", "constraints"`.
    pub(super) fn inline_asm(&mut self, ty: TypeId) -> Parsed<Value> {
        let mut flags = AsmFlags::empty();
        for (flag, keyword) in AsmFlags::KEYWORDS {
            flags.set(flag, self.eat_word(|word| (word == keyword.as_bytes()).then_some(())).is_some());
        }
        let text = self.interned_string()?;
        self.expect(b',')?;
        let constraints = self.interned_string()?;
        Ok(self.out.tables.intern_const(ty, Const::Asm(InlineAsm { text, constraints, flags })))
    }
}
