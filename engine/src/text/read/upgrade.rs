//! Spellings from LLVM 15 on, read as what they are today.

use smallvec::SmallVec;

use super::body::Instruction;
use super::calls::CallHead;
use super::cursor::Parsed;
use super::memo::typed_key;
use super::parser::Parser;
use crate::*;

/// What a function attribute from before `memory(...)` allows.
#[inline]
pub(super) fn old_memory_attribute(word: &[u8]) -> Option<MemoryEffects> {
    let only = |place: MemoryPlace| MemoryEffects::NONE.with(place, ModRef::ReadWrite);
    Some(match word {
        b"readnone" => MemoryEffects::NONE,
        b"readonly" => MemoryEffects::everywhere(ModRef::Read),
        b"writeonly" => MemoryEffects::everywhere(ModRef::Write),
        b"argmemonly" => only(MemoryPlace::Arg),
        b"inaccessiblememonly" => only(MemoryPlace::Inaccessible),
        b"inaccessiblemem_or_argmemonly" => only(MemoryPlace::Arg).union(only(MemoryPlace::Inaccessible)),
        _ => return None,
    })
}

/// The part of a target's layout that decides omitted alignments, for a module that states only its triple.
pub(super) fn assumed_layout(triple: &[u8]) -> &'static str {
    let triple = String::from_utf8_lossy(triple);
    let is = |prefixes: &[&str]| prefixes.iter().any(|prefix| triple.starts_with(prefix));
    let (apple, windows) = (triple.contains("apple"), triple.contains("-win") || triple.contains("mingw"));
    match () {
        () if is(&["aarch64", "arm64"]) && !apple && !windows => "i8:8:32-i16:16:32-i64:64-i128:128",
        () if is(&[
            "x86_64",
            "amd64",
            "aarch64",
            "arm64",
            "riscv64",
            "powerpc64",
            "ppc64",
            "wasm64",
            "nvptx64",
            "bpf",
        ]) =>
        {
            "i64:64-i128:128"
        }
        () if is(&["i386", "i486", "i586", "i686"]) && windows => "p:32:32-i64:64-i128:128-a:0:32",
        () if is(&["i386", "i486", "i586", "i686"]) && apple => "p:32:32-i128:128-f64:32:64",
        () if is(&["i386", "i486", "i586", "i686"]) => "p:32:32-i128:128-f64:32:64-f80:32",
        () if is(&["arm", "thumb"]) && apple => "p:32:32-f64:32:64-v64:32:64-v128:32:128-a:0:32",
        () if is(&["arm", "thumb"]) => "p:32:32-i64:64-v128:64:128-a:0:32",
        () if is(&["riscv32", "wasm32", "powerpc", "ppc", "sparc-", "hexagon"]) => "p:32:32-i64:64",
        () if is(&["amdgcn"]) => "p2:32:32-p3:32:32-p5:32:32-p6:32:32-i64:64",
        () if is(&["s390x"]) => "i1:8:16-i8:8:16-i64:64-f128:64-v128:64-a:8:16",
        () if is(&["avr"]) => "P1-p:16:8-i16:8-i32:8-i64:8-f32:8-f64:8-a:8",
        () => "",
    }
}

/// The debug record that calls to the intrinsic `name` become.
pub(super) fn debug_opcode(name: &[u8]) -> Option<Opcode> {
    match name.strip_prefix(b"llvm.dbg.")? {
        b"declare" => Some(Opcode::DbgDeclare),
        b"value" | b"addr" => Some(Opcode::DbgValue),
        b"assign" => Some(Opcode::DbgAssign),
        b"label" => Some(Opcode::DbgLabel),
        _ => None,
    }
}

impl Parser<'_> {
    /// A call to `llvm.dbg.*`, from the callee on, as a debug record.
    pub(super) fn debug_intrinsic(&mut self, opcode: Opcode) -> Parsed<Instruction> {
        let (start, name) = (self.at, self.word_at(self.at + 1));
        let first = self.out.chunk.uses.len();
        self.skip_token();
        self.expect(b'(')?;
        let mut is_offset = false;
        let mut record = self.debug_operands(opcode, |parser| {
            if parser.eat_keyword(b"i64") {
                is_offset = parser.number(u64::MAX)? != 0;
                parser.expect(b',')?;
            }
            parser.expect_keyword(b"metadata")
        })?;
        // The oldest form has an offset, and only a zero one has a meaning today.
        if is_offset {
            record.op = Opcode::Erased.into();
        }
        self.expect(b')')?;
        self.function_attrs()?;
        if name == b"llvm.dbg.addr" {
            let Some(expression) = self.out.chunk.uses[first + 1].as_expr() else {
                return Err(self.fail_token(start, "needs its expression written in place"));
            };
            let mut elements: Vec<u64> = self.out.tables.expr(expression).collect();
            if let [first, 0, ..] = elements[..]
                && first == u64::from(dwarf::OPERATIONS.get("plus_uconst"))
            {
                elements.drain(..2);
            }
            let fragment = elements
                .len()
                .checked_sub(3)
                .filter(|&at| elements[at] == u64::from(dwarf::OPERATIONS.get("LLVM_fragment")));
            elements.insert(fragment.unwrap_or(elements.len()), dwarf::OPERATIONS.get("deref").into());
            self.out.chunk.uses[first + 1] = self.out.tables.intern_expr(&elements).into();
        }
        Ok(record)
    }

    /// Whether `name` is a lifetime marker with the size operand that LLVM 22 dropped.
    fn is_sized_lifetime_marker(&self, name: StrId, params: &[TypeId]) -> bool {
        params.len() == 2 && self.out.tables.str(name).starts_with(b"llvm.lifetime.")
    }

    /// The name that the intrinsic written `name` has today, when its type is `fn_ty`. Any other name stays.
    pub(super) fn current_name(&mut self, name: StrId, fn_ty: TypeId) -> StrId {
        let key = typed_key(fn_ty, name.0.raw().into());
        if let Some(known) = self.out.memo.intrinsic_names.get(key) {
            return StrId(known);
        }
        let tables = &mut self.out.tables;
        let written = tables.str(name);
        let mangled = Intrinsic::from_name(written)
            .and_then(|intrinsic| Some(intrinsic.mangled_name(tables, &intrinsic.overloads(tables, fn_ty).ok()?)));
        // A further suffix tells apart types that mangle alike.
        let differs =
            |mangled: &Vec<u8>| !matches!(written.strip_prefix(&mangled[..]), Some([] | [b'.', b'0'..=b'9', ..]));
        let current = mangled.filter(differs).map_or(name, |mangled| tables.intern_str(&mangled));
        self.out.memo.intrinsic_names.set(key, current.0);
        current
    }

    /// Brings the parameters of an intrinsic's declaration up to date; gives the type of the one dropped, or `NONE`.
    pub(super) fn upgrade_params(
        &self,
        name: StrId,
        params: &mut SmallVec<[TypeId; 8]>,
        sets: &mut SmallVec<[AttrSetId; 16]>,
    ) -> TypeId {
        if !self.is_sized_lifetime_marker(name, params) {
            return TypeId::NONE;
        }
        sets.remove(AttrPosition::Param(0).index());
        params.remove(0)
    }

    /// Brings a call to an intrinsic up to date; false if it is to be dropped.
    pub(super) fn upgrade_call(&mut self, head: &mut CallHead) -> bool {
        if !self.is_sized_lifetime_marker(head.name, &head.arg_types) {
            return true;
        }
        self.out.chunk.uses.remove(head.first_arg);
        head.arg_types.remove(0);
        head.sets.truncate(1);
        head.sets[0] = AttrSetId::NONE;
        // A marker now belongs to a stack slot itself. One on anything else never meant anything.
        let slot = self.without_casts(self.out.chunk.uses[head.first_arg]);
        let is_slot = slot.as_inst().is_some_and(|inst| self.out.chunk.ops[inst.index()].opcode() == Opcode::Alloca);
        if is_slot {
            (self.out.chunk.uses[head.first_arg], head.arg_types[0]) = (slot, self.local_type(slot));
        }
        is_slot
    }

    fn without_casts(&self, mut pointer: Value) -> Value {
        let view = View::packed(&self.out.tables, self.out.chunk.columns());
        while let Some(inst) = pointer.as_inst() {
            match (view.opcode(inst), view.operands(inst)) {
                (Opcode::BitCast | Opcode::AddrSpaceCast | Opcode::GetElementPtr, [base, indices @ ..])
                    if indices.iter().all(|&index| view.tables.is_zero(index)) =>
                {
                    pointer = *base;
                }
                _ => break,
            }
        }
        pointer
    }
}
