//! Variables, aliases, ifuncs, comdats and function headers.

use smallvec::{SmallVec, smallvec};

use super::attributes::alignment;
use super::cursor::{Ident, Parsed};
use super::parser::{Item, Parser};
use crate::store::{Tag, Word};
use crate::*;

/// A parameter as a function's header writes it.
pub(super) struct Param<'s> {
    pub start: usize,
    pub ty: TypeId,
    pub name: Option<Ident<'s>>,
}

/// The number of a global that was written as one, which stands in place of its name until reading ends.
pub(super) fn global_number(name: StrId) -> Option<u32> {
    (name.0.tag() == Tag::Int).then(|| name.0.payload().wrapping_sub(1))
}

impl Parser<'_> {
    /// `@name` or `@number`, as the key of the globals' table.
    #[inline]
    pub(super) fn global_name(&mut self) -> Parsed<StrId> {
        let start = self.at;
        if self.peek() != b'@' {
            return Err(self.expected("a global"));
        }
        match self.ident()? {
            Ident::Name(name) if !name.is_empty() => Ok(self.out.tables.intern_str(&name)),
            Ident::Number(number) if number < Word::MAX_INT => Ok(StrId(Word::int(number + 1))),
            _ => Err(self.fail_token(start, "cannot name a global")),
        }
    }

    /// The name in a definition, where `@""` takes the next number.
    fn defined_name(&mut self) -> Parsed<StrId> {
        let name = if self.eat_exactly(b"@\"\"") {
            StrId(Word::int(self.next_global_number + 1))
        } else {
            self.global_name()?
        };
        if let Some(number) = global_number(name) {
            self.next_global_number = (number + 1).min(Word::MAX_INT - 1);
        }
        Ok(name)
    }

    /// The row for `name`. It stays absent in the segment's tables: definitions are applied when segments merge.
    #[inline]
    fn global_row(&mut self, name: StrId, ptr_ty: TypeId) -> GlobalId {
        match self.out.tables[Tag::Global].find(&[name.0]) {
            Some(row) => GlobalId::new(row),
            None => self.out.tables.declare_global(&Global { name, ptr_ty, ..Global::default() }),
        }
    }

    /// A global written with type `ptr_ty`, or with none.
    pub(super) fn global_use(&mut self, ptr_ty: TypeId, fn_ty: TypeId) -> Parsed<GlobalId> {
        let start = self.at;
        let name = self.global_name()?;
        Ok(self.note_global_use(start, name, ptr_ty, fn_ty))
    }

    #[inline]
    pub(super) fn note_global_use(&mut self, start: usize, name: StrId, ptr_ty: TypeId, fn_ty: TypeId) -> GlobalId {
        let global = self.global_row(name, ptr_ty);
        if self.out.memo.is_new_use(global, ptr_ty) {
            self.out.items.push((start, Item::GlobalUse { global, ptr_ty, fn_ty }));
        }
        global
    }

    /// Linkage, preemption, visibility and DLL storage. Says whether a linkage was written.
    fn symbol_properties(&mut self, global: &mut Global) -> Parsed<bool> {
        let linkage = self.eat_word(Linkage::from_name);
        global.linkage = linkage.unwrap_or_default();
        let (start, dso_local) = (self.at, self.eat_keyword(b"dso_local"));
        if !dso_local {
            self.eat_keyword(b"dso_preemptable");
        }
        if !self.eat_keyword(b"default") {
            global.visibility = self.eat_word(Visibility::from_name).unwrap_or_default();
        }
        global.dll_storage = self.eat_word(DllStorage::from_name).unwrap_or_default();
        if dso_local && global.dll_storage == DllStorage::Import {
            return Err(self.fail(start, "an imported symbol cannot be 'dso_local'"));
        }
        global.flags.set(GlobalFlags::DSO_LOCAL, dso_local || global.is_implicitly_dso_local());
        Ok(linkage.is_some())
    }

    pub(super) fn variable_or_alias(&mut self) -> Parsed<()> {
        let start = self.at;
        let mut global = Global { name: self.defined_name()?, ..Global::default() };
        self.expect(b'=')?;
        let has_linkage = self.symbol_properties(&mut global)?;
        if self.eat_keyword(b"thread_local") {
            global.thread_local = match self.peek() {
                b'(' => {
                    self.parenthesized(|cursor| cursor.expect_word("a thread-local model", ThreadLocal::from_name))?
                }
                _ => ThreadLocal::General,
            };
        }
        global.unnamed_addr = self.eat_word(UnnamedAddr::from_name).unwrap_or_default();
        if self.at_keyword(b"alias") || self.at_keyword(b"ifunc") {
            self.indirect_symbol(&mut global)?;
        } else {
            let is_external = has_linkage && matches!(global.linkage, Linkage::External | Linkage::ExternWeak);
            self.variable(&mut global, is_external)?;
        }
        let mut attachments = Vec::new();
        while self.eat(b',') {
            match self.peek() {
                b'!' if global.kind != GlobalKind::Alias => attachments.push(self.attachment()?),
                _ => self.variable_property(&mut global)?,
            }
        }
        global.attachments = self.out.tables.intern_attachments(&attachments);
        if global.kind == GlobalKind::Variable {
            let attrs = self.function_attrs()?;
            global.attrs = self.out.tables.intern_attr_list(&[attrs]);
        }
        let id = self.global_row(global.name, global.ptr_ty);
        self.out.items.push((start, Item::Global(id, global)));
        Ok(())
    }

    fn variable(&mut self, global: &mut Global, is_external: bool) -> Parsed<()> {
        global.kind = GlobalKind::Variable;
        let space = self.address_space(0)?;
        global.ptr_ty = self.out.tables.ptr_type(space);
        global.flags.set(GlobalFlags::EXTERNALLY_INITIALIZED, self.eat_keyword(b"externally_initialized"));
        if self.eat_keyword(b"constant") {
            global.flags |= GlobalFlags::CONSTANT;
        } else if !self.eat_keyword(b"global") {
            return Err(self.expected("'global', 'constant', 'alias' or 'ifunc'"));
        }
        global.value_ty = self.ty()?;
        if !is_external {
            global.init = self.constant(global.value_ty)?;
        }
        Ok(())
    }

    fn indirect_symbol(&mut self, global: &mut Global) -> Parsed<()> {
        global.kind = self.expect_word("'alias' or 'ifunc'", GlobalKind::from_name)?;
        global.value_ty = self.ty()?;
        self.expect(b',')?;
        let start = self.at;
        // An expression needs no type before it here.
        let is_expression = Opcode::from_name(self.word()).is_some();
        (global.ptr_ty, global.init) = if is_expression { self.constant_expression() } else { self.typed_constant() }?;
        match self.out.tables.ty(global.ptr_ty) {
            Type::Ptr(_) => Ok(()),
            _ => Err(self.fail(start, format!("the target of an {} must be a pointer", global.kind))),
        }
    }

    fn variable_property(&mut self, global: &mut Global) -> Parsed<()> {
        let sanitizer = |word: &[u8]| GlobalFlags::SANITIZER_KEYWORDS.iter().find(|(_, name)| name.as_bytes() == word);
        if self.eat_keyword(b"partition") {
            global.partition = self.interned_string()?;
        } else if global.kind != GlobalKind::Variable {
            return Err(self.expected("'partition'"));
        } else if self.eat_keyword(b"align") {
            global.align = Some(alignment(self)?);
        } else if self.eat_keyword(b"section") {
            global.section = self.interned_string()?;
        } else if self.at_keyword(b"comdat") {
            self.comdat_use(global)?;
        } else if self.eat_keyword(b"code_model") {
            let start = self.at;
            let model = CodeModel::from_name(&self.string()?).filter(|&model| model != CodeModel::Unset);
            global.code_model = model.ok_or_else(|| self.fail_token(start, "is not a code model"))?;
        } else {
            global.flags |= self.expect_word("a property of a variable", sanitizer)?.0;
        }
        Ok(())
    }

    fn comdat_name(&mut self) -> Parsed<StrId> {
        let start = self.at;
        match if self.peek() == b'$' { Some(self.ident()?) } else { None } {
            Some(Ident::Name(name)) if !name.is_empty() => Ok(self.out.tables.intern_str(&name)),
            _ => Err(self.fail_token(start, "is not the name of a comdat")),
        }
    }

    /// `comdat` or `comdat($name)`.
    fn comdat_use(&mut self, global: &mut Global) -> Parsed<()> {
        let (mut start, mut name) = (self.at, global.name);
        self.skip_token();
        if self.eat(b'(') {
            (start, name) = (self.at, self.comdat_name()?);
            self.expect(b')')?;
        } else if global_number(name).is_some() {
            return Err(self.fail(start, "a global without a name must name its comdat"));
        }
        global.comdat = self.out.tables.declare_comdat(Comdat { name, selection: Selection::Any });
        self.out.items.push((start, Item::ComdatUse(global.comdat)));
        Ok(())
    }

    pub(super) fn comdat_definition(&mut self) -> Parsed<()> {
        let (start, name) = (self.at, self.comdat_name()?);
        self.expect(b'=')?;
        self.expect_keyword(b"comdat")?;
        let selection = self.expect_word("a selection kind such as 'any'", Selection::from_name)?;
        let comdat = self.out.tables.declare_comdat(Comdat { name, selection });
        self.out.items.push((start, Item::Comdat(comdat, selection)));
        Ok(())
    }

    #[inline]
    pub(super) fn call_conv(&mut self) -> Parsed<CallConv> {
        // Every convention has "cc" or "_" in it, which no common type has.
        let word = self.word();
        if word.len() < 2 || !(word.starts_with(b"cc") || word.ends_with(b"cc") || word.contains(&b'_')) {
            return Ok(CallConv::C);
        }
        if let [b'c', b'c', digits @ ..] = word
            && digits.iter().all(u8::is_ascii_digit)
        {
            self.advance(2);
            return Ok(CallConv(self.number(CallConv::MAX.0.into())? as u16));
        }
        if self.eat_keyword(b"riscv_vls_cc") {
            let start = self.at;
            let bits = if self.peek() == b'(' { self.parenthesized(|cursor| cursor.number(u64::MAX))? } else { 128 };
            let conv = CallConv::from_name(format!("riscv_vls_cc({bits})").as_bytes());
            return conv.ok_or_else(|| self.fail(start, "the vector length must be a power of two from 32 to 65536"));
        }
        Ok(self.eat_word(CallConv::from_name).unwrap_or(CallConv::C))
    }

    /// A function, after `define` or `declare`.
    pub(super) fn function(&mut self, has_body: bool) -> Parsed<()> {
        let mut global = Global { kind: GlobalKind::Function, ..Global::default() };
        let mut attachments = SmallVec::<[Attachment; 4]>::new();
        while !has_body && self.peek() == b'!' {
            attachments.push(self.attachment()?);
        }
        self.symbol_properties(&mut global)?;
        global.conv = self.call_conv()?;
        let mut sets: SmallVec<[AttrSetId; 16]> = smallvec![AttrSetId::NONE, self.value_attrs()?];
        let ret = self.type_or_void()?;
        let (name_start, is_intrinsic) = (self.at, !has_body && self.looking_at(b"@llvm."));
        global.name = self.defined_name()?;

        let (mut params, mut variadic) = (SmallVec::<[Param<'_>; 8]>::new(), false);
        self.expect(b'(')?;
        self.list(b')', |parser| {
            if !parser.eat_ellipsis(&mut variadic)? {
                let (start, ty) = (parser.at, parser.ty()?);
                sets.push(parser.value_attrs()?);
                let (start, name) =
                    if parser.peek() == b'%' { (parser.at, Some(parser.ident()?)) } else { (start, None) };
                params.push(Param { start, ty, name });
            }
            Ok(())
        })?;
        let mut types: SmallVec<[TypeId; 8]> = params.iter().map(|param| param.ty).collect();
        let size = if is_intrinsic { self.upgrade_params(global.name, &mut types, &mut sets) } else { TypeId::NONE };
        let mut is_upgraded = size.is_some();
        global.value_ty = self.out.tables.intern_type(Type::Function(FnType { ret, params: &types, variadic }));
        if is_intrinsic {
            let current = self.current_name(global.name, global.value_ty);
            is_upgraded |= std::mem::replace(&mut global.name, current) != current;
        }

        global.unnamed_addr = self.eat_word(UnnamedAddr::from_name).unwrap_or_default();
        let space = self.address_space(self.prelude.layout.program_space)?;
        global.ptr_ty = self.out.tables.ptr_type(space);
        sets[0] = self.function_attrs()?;
        global.attrs = self.out.tables.intern_attr_list(&sets);
        self.function_properties(&mut global)?;
        while has_body && self.peek() == b'!' {
            attachments.push(self.attachment()?);
        }
        global.attachments = self.out.tables.intern_attachments(&attachments);

        let id = self.global_row(global.name, global.ptr_ty);
        if has_body {
            global.body = Some(self.body(id, &params)?);
        } else {
            self.check_declared_params(&params)?;
        }
        let item = if is_upgraded { Item::Upgraded(id, global, size) } else { Item::Global(id, global) };
        self.out.items.push((name_start, item));
        Ok(())
    }

    fn function_properties(&mut self, global: &mut Global) -> Parsed<()> {
        if self.eat_keyword(b"section") {
            global.section = self.interned_string()?;
        }
        if self.eat_keyword(b"partition") {
            global.partition = self.interned_string()?;
        }
        if self.at_keyword(b"comdat") {
            self.comdat_use(global)?;
        }
        if self.eat_keyword(b"align") {
            global.align = Some(alignment(self)?);
        }
        if self.eat_keyword(b"gc") {
            global.gc = self.interned_string()?;
        }
        if self.eat_keyword(b"prefix") {
            global.prefix = self.typed_constant()?.1;
        }
        if self.eat_keyword(b"prologue") {
            global.prologue = self.typed_constant()?.1;
        }
        if self.eat_keyword(b"personality") {
            global.personality = self.typed_constant()?.1;
        }
        Ok(())
    }
}
