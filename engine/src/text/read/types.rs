//! Types.

use smallvec::SmallVec;

use super::cursor::{Parsed, is_name_byte};
use super::memo::typed_key;
use super::parser::Parser;
use crate::limits::{MAX_ADDRESS_SPACE, MAX_INT_BITS, MAX_NESTING, MAX_TYPE_PARTS};
use crate::store::Word;
use crate::{FloatKind, FnType, StructName, StructType, Type, TypeId};

impl Parser<'_> {
    /// Any type but `void`.
    #[inline(always)]
    pub(super) fn ty(&mut self) -> Parsed<TypeId> {
        // Most types are one of these, followed by a value or a comma.
        let common = match self.ahead::<3>() {
            Some(b"ptr") => Some((TypeId::PTR, 3)),
            Some(b"i32") => Some((TypeId::I32, 3)),
            Some(b"i64") => Some((TypeId::I64, 3)),
            Some([b'i', b'8', _]) => Some((TypeId::I8, 2)),
            _ => None,
        };
        if let Some((ty, len)) = common {
            match (self.byte(self.at + len), self.byte(self.at + len + 1)) {
                (b',', _) => {
                    self.at += len;
                    return Ok(ty);
                }
                (b' ', b'%' | b'@' | b'0'..=b'9' | b'n') => {
                    self.at += len + 1;
                    return Ok(ty);
                }
                _ => {}
            }
        }
        self.value_type()
    }

    fn value_type(&mut self) -> Parsed<TypeId> {
        let start = self.at;
        match self.type_or_void()? {
            TypeId::VOID => Err(self.fail(start, "only a function's result can be 'void'")),
            ty => Ok(ty),
        }
    }

    pub(super) fn type_or_void(&mut self) -> Parsed<TypeId> {
        if self.resolver.is_some()
            && let Some(pointer) = self.typed_pointer()
        {
            return Ok(pointer);
        }
        let (start, is_opaque_pointer) = (self.at, self.at_keyword(b"ptr"));
        let mut ty = self.primary_type()?;
        loop {
            ty = match self.peek() {
                b'(' => self.nested(|parser| parser.function_type(start, ty))?,
                b'*' | b'a' if self.peek() == b'*' || self.at_keyword(b"addrspace") => {
                    if matches!(ty, TypeId::VOID | TypeId::LABEL) || (is_opaque_pointer && ty == TypeId::PTR) {
                        return Err(self.fail(start, "there is no pointer to this type; write 'ptr'"));
                    }
                    let space = self.address_space(0)?;
                    self.expect(b'*')?;
                    self.out.tables.ptr_type(space)
                }
                _ => return Ok(ty),
            }
        }
    }

    #[inline(always)]
    fn primary_type(&mut self) -> Parsed<TypeId> {
        match self.peek() {
            b'%' => self.named_type(),
            b'i' => match self.digits_at(self.at + 1) {
                Some((bits, len)) if !is_name_byte(self.byte(self.at + 1 + len)) => {
                    if !(1..=MAX_INT_BITS.into()).contains(&bits) {
                        return Err(self.expected(&format!("an integer type of 1 to {MAX_INT_BITS} bits")));
                    }
                    self.advance(1 + len);
                    Ok(self.out.tables.int_type(bits as u32))
                }
                _ => Err(self.expected("a type")),
            },
            b'p' if self.eat_keyword(b"ptr") => {
                let space = self.address_space(0)?;
                Ok(self.out.tables.ptr_type(space))
            }
            b'v' if self.eat_keyword(b"void") => Ok(TypeId::VOID),
            b'l' if self.eat_keyword(b"label") => Ok(TypeId::LABEL),
            b'[' => self.nested(Self::array_type),
            b'{' | b'<' if self.at_struct() => self.nested(|parser| parser.struct_type(StructName::Literal)),
            b'<' => self.nested(Self::vector_type),
            b't' if self.eat_keyword(b"target") => self.nested(Self::target_type),
            _ => self.keyword_type(),
        }
    }

    fn keyword_type(&mut self) -> Parsed<TypeId> {
        let ty = self.expect_word("a type", |word| match word {
            b"metadata" => Some(Type::Metadata),
            b"token" => Some(Type::Token),
            b"x86_amx" => Some(Type::X86Amx),
            b"x86_mmx" => Some(Type::Vector { elem: TypeId::I64, len: 1, scalable: false }),
            _ => FloatKind::from_name(word).map(Type::Float),
        })?;
        Ok(self.out.tables.intern_type(ty))
    }

    /// Interns a type that has other types inside it.
    fn compound(&mut self, start: usize, ty: Type<'_>) -> Parsed<TypeId> {
        let ty = self.out.tables.intern_type(ty);
        match self.out.tables.type_depth(ty) {
            depth if depth > MAX_NESTING => Err(self.too_deep(start)),
            _ if !self.sizes.type_fits(&self.out.tables, ty) => Err(self.too_large(start, MAX_TYPE_PARTS)),
            _ => Ok(ty),
        }
    }

    fn array_type(&mut self) -> Parsed<TypeId> {
        let start = self.at;
        self.advance(1);
        let len = self.number(u64::MAX)?;
        self.expect_keyword(b"x")?;
        let elem = self.ty()?;
        self.expect(b']')?;
        if let Some(known) = self.out.memo.arrays.get(typed_key(elem, len)) {
            return Ok(TypeId(known));
        }
        let ty = self.compound(start, Type::Array { elem, len })?;
        self.out.memo.arrays.set(typed_key(elem, len), ty.0);
        Ok(ty)
    }

    fn vector_type(&mut self) -> Parsed<TypeId> {
        let start = self.at;
        self.advance(1);
        let scalable = self.eat_keyword(b"vscale");
        if scalable {
            self.expect_keyword(b"x")?;
        }
        let len = self.number(u32::MAX.into())? as u32;
        self.expect_keyword(b"x")?;
        let elem = self.ty()?;
        self.expect(b'>')?;
        if len == 0 {
            return Err(self.fail(start, "a vector needs at least one element"));
        }
        self.compound(start, Type::Vector { elem, len, scalable })
    }

    /// Whether the cursor is on `{` or `<{`.
    pub(super) fn at_struct(&mut self) -> bool {
        let start = self.at;
        self.eat(b'<');
        let found = self.peek() == b'{';
        self.at = start;
        found
    }

    pub(super) fn struct_type(&mut self, name: StructName) -> Parsed<TypeId> {
        let (start, mut fields) = (self.at, SmallVec::<[TypeId; 8]>::new());
        let packed = self.eat(b'<');
        self.expect(b'{')?;
        self.list(b'}', |parser| parser.value_type().map(|field| fields.push(field)))?;
        if packed {
            self.expect(b'>')?;
        }
        self.compound(start, Type::Struct(StructType { name, packed, opaque: false, fields: &fields }))
    }

    fn function_type(&mut self, start: usize, ret: TypeId) -> Parsed<TypeId> {
        let (mut params, mut variadic) = (SmallVec::<[TypeId; 8]>::new(), false);
        self.advance(1);
        self.list(b')', |parser| {
            if !parser.eat_ellipsis(&mut variadic)? {
                params.push(parser.value_type()?);
            }
            Ok(())
        })?;
        self.compound(start, Type::Function(FnType { ret, params: &params, variadic }))
    }

    /// Takes the `...` that may end a parameter list.
    #[inline]
    pub(super) fn eat_ellipsis(&mut self, seen: &mut bool) -> Parsed<bool> {
        *seen = self.eat_exactly(b"...");
        if *seen && self.peek() != b')' { Err(self.expected("')' after '...'")) } else { Ok(*seen) }
    }

    fn target_type(&mut self) -> Parsed<TypeId> {
        let (start, mut types, mut ints) = (self.at, Vec::new(), Vec::new());
        self.expect(b'(')?;
        let name = self.interned_string()?;
        while self.eat(b',') {
            if self.peek().is_ascii_digit() || !ints.is_empty() {
                ints.push(Word::split(self.number(u32::MAX.into())?));
            } else {
                types.push(self.type_or_void()?);
            }
        }
        self.expect(b')')?;
        self.compound(start, Type::Target { name, types: &types, ints: &ints })
    }

    /// `addrspace(N)`, or `default` if that is not next.
    #[inline]
    pub(super) fn address_space(&mut self, default: u32) -> Parsed<u32> {
        if self.eat_keyword(b"addrspace") { self.address_space_number() } else { Ok(default) }
    }

    pub(super) fn address_space_number(&mut self) -> Parsed<u32> {
        let layout = &self.prelude.layout;
        self.cursor.parenthesized(|cursor| {
            let start = cursor.at;
            if cursor.peek() != b'"' {
                return Ok(cursor.number(MAX_ADDRESS_SPACE.into())? as u32);
            }
            match &cursor.string()?[..] {
                b"A" => Ok(layout.alloca_space),
                b"G" => Ok(layout.globals_space),
                b"P" => Ok(layout.program_space),
                _ => Err(cursor.fail_token(start, "names no address space; write \"A\", \"G\", \"P\" or a number")),
            }
        })
    }
}
