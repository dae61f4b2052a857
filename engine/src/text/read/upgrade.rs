//! Spellings from LLVM 15 on, read as what they are today.

use smallvec::SmallVec;

use super::body::Instruction;
use super::calls::CallHead;
use super::cursor::Parsed;
use super::memo::typed_key;
use super::parser::Parser;
use crate::upgrade::{self, OldIntrinsic};
use crate::*;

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

impl Parser<'_> {
    /// A call to `llvm.dbg.*`, from the callee on, as a debug record.
    pub(super) fn debug_intrinsic(&mut self, opcode: Opcode, is_address: bool) -> Parsed<Instruction> {
        let (start, first) = (self.at, self.out.chunk.uses.len());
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
        if is_address {
            let Some(expression) = self.out.chunk.uses[first + 1].as_expr() else {
                return Err(self.fail_token(start, "needs its expression written in place"));
            };
            self.out.chunk.uses[first + 1] = upgrade::dereferenced(&mut self.out.tables, expression).into();
        }
        Ok(record)
    }

    /// Whether `name` is a lifetime marker with the size operand that LLVM 22 dropped.
    fn is_sized_lifetime_marker(&self, name: StrId, params: &[TypeId]) -> bool {
        matches!(OldIntrinsic::of(self.out.tables.str(name), params.len()), Some(OldIntrinsic::SizedLifetime))
    }

    /// [`upgrade::intrinsic_name`], remembered.
    pub(super) fn current_name(&mut self, name: StrId, fn_ty: TypeId) -> StrId {
        let key = typed_key(fn_ty, name.0.raw().into());
        if let Some(known) = self.out.memo.intrinsic_names.get(key) {
            return StrId(known);
        }
        let current = upgrade::intrinsic_name(&mut self.out.tables, name, fn_ty);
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
        let view = View::packed(&self.out.tables, self.out.chunk.columns());
        let Some(slot) = upgrade::marked_slot(&view, self.out.chunk.uses[head.first_arg]) else { return false };
        (self.out.chunk.uses[head.first_arg], head.arg_types[0]) = (slot.into(), view.ty(slot));
        true
    }
}
