//! The calls that LLVM's back end cannot lower inside a statepoint, put in a form that it can, or refused.

use ecsir_engine::world::{Editor, Failure, NewInst, Place};
use ecsir_engine::{Attr, AttrKind, AttrPosition, AttrSetId, CallConv, DataLayout, FloatKind, InstId, Module};
use ecsir_engine::{Const, ConstExpr, Opcode, Tables, Type, TypeId, Value};

use super::call::OwnedCall;
use super::edges;
use crate::safepoints::policy::Managed;

/// As much of a target as passing arguments and results depends on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Abi {
    /// The 64-bit kind, which is also assumed where a module names no target.
    X86,
    /// Microsoft's, which passes a variadic float in two registers.
    X86Variant,
    Aarch64,
    /// Apple's and Microsoft's, which pass variadic arguments differently from fixed ones.
    Aarch64Variant,
    Other,
}

/// Where the back end puts a result.
#[derive(PartialEq, Eq)]
enum Return {
    Registers,
    /// Behind a hidden first argument, which it adds to any call but a statepoint.
    Memory,
    Unsupported,
}

/// How many registers of each class a value takes.
#[derive(Default)]
struct Registers {
    general: u64,
    float: u64,
    x87: u64,
    /// If only the narrowest vector registers exist, and if the widest do. Floats count here too.
    vector: [u64; 2],
}

impl Abi {
    pub fn of(module: &Module) -> Self {
        let triple = String::from_utf8_lossy(module.tables.str(module.header.triple));
        let has = |words: &[&str]| words.iter().any(|word| triple.contains(word));
        if triple.is_empty() || has(&["x86_64", "amd64"]) {
            if has(&["windows", "cygwin", "mingw", "uefi"]) { Self::X86Variant } else { Self::X86 }
        } else if !has(&["aarch64", "arm64"]) {
            Self::Other
        } else if has(&["apple", "windows"]) {
            Self::Aarch64Variant
        } else {
            Self::Aarch64
        }
    }

    /// Makes the safepoint `inst` a call that a statepoint can wrap, and returns that call.
    pub fn legalise(
        self,
        editor: &mut Editor<'_>,
        inst: InstId,
        managed: &Managed,
        layout: &DataLayout,
    ) -> Result<InstId, Failure> {
        let (view, tables) = (editor.view(), editor.tables());
        let call = view.call(inst).expect("a safepoint is a call");
        let signature = tables.fn_type(call.fn_ty).expect("a call has a function type");
        let refuse = |message: &str| Err(Failure::new(editor.site(inst), message));
        for (tag, inputs) in call.bundles() {
            if let tag @ (b"ptrauth" | b"preallocated" | b"clang.arc.attachedcall") = tables.str(tag) {
                return refuse(&format!(
                    "a statepoint cannot carry the \"{}\" bundle of this call",
                    tag.escape_ascii()
                ));
            }
            if inputs.iter().any(|&input| input.is_local() && managed.is_aggregate(tables, view.type_of(input))) {
                return refuse(
                    "a stack map cannot describe a struct or array that holds managed pointers; list its members in the bundle one by one",
                );
            }
        }
        if call.args.iter().any(|&arg| view.type_of(arg) == TypeId::TOKEN) {
            return refuse("a statepoint cannot pass a token; mark the call \"gc-leaf-function\"");
        }
        let is_plain = |&arg: &Value| matches!(tables.ty(view.type_of(arg)), Type::Int(_) | Type::Ptr(_));
        let (extra, returns) = (&call.args[signature.params.len()..], signature.ret != TypeId::VOID);
        let result = self.classify(tables, layout, signature.ret, call.conv);
        let needs_count = self == Self::X86 && !extra.iter().all(is_plain);
        let passes_alike = match self {
            Self::X86 if needs_count => {
                let is_narrow = |&arg: &Value| layout.of(tables, view.type_of(arg)).bits <= 128;
                let declared = call.callee.as_global().map(|callee| tables.global(callee).attrs).unwrap_or_default();
                let has_sret =
                    |list| tables.attr_list(list).params().iter().any(|&set| tables.attr_set(set).has(AttrKind::SRet));
                (call.conv, &result) == (CallConv::C, &Return::Registers)
                    && extra.iter().all(is_narrow)
                    && !has_sret(call.attrs)
                    && !has_sret(declared)
            }
            Self::X86 | Self::X86Variant => extra.iter().all(is_plain),
            Self::Aarch64 => true,
            Self::Aarch64Variant => extra.is_empty(),
            Self::Other => extra.is_empty() || !returns,
        };
        if !passes_alike {
            return refuse(
                "a statepoint passes variadic arguments as fixed ones, which this target does not allow for these; call a wrapper with fixed parameters",
            );
        }
        if result == Return::Unsupported {
            return refuse(
                "the back end cannot return this type through a statepoint; return it through an `sret` argument",
            );
        }
        if result == Return::Registers && !(signature.variadic && returns) && !needs_count {
            return Ok(inst);
        }
        let mut call = OwnedCall::of(editor, inst);
        if result == Return::Memory {
            return Ok(return_through_memory(editor, inst, call, layout));
        }
        if needs_count {
            count_vector_registers(editor.tables_mut(), &mut call);
        }
        call.retype(editor, editor.view().ty(inst));
        call.overwrite(editor, inst);
        Ok(inst)
    }

    fn classify(self, tables: &Tables, layout: &DataLayout, ty: TypeId, conv: CallConv) -> Return {
        match tables.ty(ty) {
            // The back end compiles this, but to a stray second call.
            Type::Float(FloatKind::X86Fp80) => return Return::Unsupported,
            Type::Void | Type::Ptr(_) | Type::Float(_) | Type::Int(..=128) => return Return::Registers,
            // Where a long mask goes depends on the features of the processor.
            Type::Vector { elem: TypeId::I1, len: 65.., .. } => return Return::Unsupported,
            _ => {}
        }
        let Registers { general, float, x87, vector: [most, fewest] } = Registers::of(tables, layout, ty);
        let is_swift = matches!(conv.name(), Some("swiftcc" | "swifttailcc"));
        let (fits, overflows) = match self {
            Self::X86 | Self::X86Variant if is_swift => (general <= 4 && most <= 4 && x87 == 0, false),
            // A third and fourth float go on the x87 stack, where a statepoint cannot get at them.
            Self::X86 | Self::X86Variant => (
                general <= 3 && most <= 4 && (float == 0 || most <= 2) && x87 == 0,
                general > 3 || fewest - float > 4 || float + x87 > 4 || x87 > 2,
            ),
            Self::Aarch64 | Self::Aarch64Variant => (general <= 8 && most + x87 <= 8, general > 8 || most > 8),
            Self::Other => (general <= 2 && most + x87 <= 2, false),
        };
        match (fits, overflows, conv) {
            (true, ..) => Return::Registers,
            (_, true, CallConv::C | CallConv::FAST | CallConv::COLD) => Return::Memory,
            _ => Return::Unsupported,
        }
    }
}

impl Registers {
    /// Counting stops once no target has that many.
    fn of(tables: &Tables, layout: &DataLayout, ty: TypeId) -> Self {
        const PLENTY: u64 = 64;
        let (mut own, mut stack) = (Self::default(), vec![(ty, 1)]);
        while let Some((ty, count)) = stack.pop().filter(|_| own.general + own.x87 + own.vector[1] < PLENTY) {
            let bits = layout.of(tables, ty).bits;
            match tables.ty(ty) {
                _ if bits == 0 => {}
                Type::Struct(members) => stack.extend(members.fields.iter().map(|&field| (field, count))),
                Type::Array { elem, len } => stack.push((elem, len.saturating_mul(count).min(PLENTY))),
                Type::Vector { elem, len: 1, .. } => stack.push((elem, count)),
                Type::Int(_) | Type::Ptr(_) => own.general += count * bits.div_ceil(64),
                Type::Float(FloatKind::X86Fp80) => own.x87 += count,
                other => {
                    own.float += if matches!(other, Type::Float(_)) && bits > 16 { count } else { 0 };
                    own.vector =
                        [own.vector[0] + count * bits.div_ceil(128), own.vector[1] + count * bits.div_ceil(512)];
                }
            }
        }
        own
    }
}

/// A variadic callee on x86-64 saves the vector registers only if `al` says that some are used, and no statepoint sets
/// that. Swift's convention is C's but for passing `sret` in `rax`, so the bound goes there as one more argument.
fn count_vector_registers(tables: &mut Tables, call: &mut OwnedCall) {
    const VECTOR_REGISTERS: i64 = 8;
    let (op, operands) = (Opcode::IntToPtr.into(), &[tables.int(TypeId::I64, VECTOR_REGISTERS)]);
    let bound = ConstExpr { op, source: TypeId::NONE, in_range: None, operands };
    let (position, sret) = (AttrPosition::Param(call.args.len() as u32), Attr::with_type(AttrKind::SRet, TypeId::I8));
    call.attrs = tables.edit_attrs(call.attrs, position, |attrs| attrs.push(sret));
    call.args.push(tables.intern_const(TypeId::PTR, Const::Expr(bound)));
    call.conv = CallConv::SWIFT;
}

/// Does what the back end would: passes a slot for the result as a first argument. `inst` becomes the load from it.
fn return_through_memory(editor: &mut Editor<'_>, inst: InstId, mut call: OwnedCall, layout: &DataLayout) -> InstId {
    let view = editor.view();
    let (ty, loc, op, place) = (view.ty(inst), view.loc(inst), view.opcode(inst), edges::after(editor, inst));
    let (slot, align) = super::add_slot(editor, view.func_of(inst), ty, layout, b"result.slot");
    let tables = editor.tables_mut();
    let mut sets = tables.attr_list(call.attrs).0.to_vec();
    sets.resize(sets.len().max(AttrPosition::Param(0).index()), AttrSetId::NONE);
    sets[AttrPosition::Return.index()] = AttrSetId::NONE;
    sets.insert(AttrPosition::Param(0).index(), tables.intern_attr_set(&[Attr::with_type(AttrKind::SRet, ty)]));
    call.attrs = tables.intern_attr_list(&sets);
    call.args.insert(0, slot.into());
    call.retype(editor, TypeId::VOID);
    let new = call.build(editor.tables_mut(), op).at(loc);
    let wrapped = editor.insert(Place::Before(inst), new);
    super::overwrite(editor, inst, &NewInst::load(ty, slot.into(), align));
    editor.move_to(inst, place);
    wrapped
}
