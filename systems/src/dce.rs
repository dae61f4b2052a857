//! `dce`: erases instructions whose results are unused and that have no effect.

use ecsir_engine::world::Editor;
use ecsir_engine::*;

use crate::debug_info::salvage::salvage;
use crate::effects::{call_attrs, call_has, is_optnone};
use crate::libc::Library;
use crate::pipeline::FunctionPass;

pub fn pass() -> FunctionPass {
    FunctionPass::new(|| erase_dead).spilling()
}

fn erase_dead(mut editor: Editor<'_>) {
    let view = editor.view();
    let blocks = view.funcs().filter(|&func| !is_optnone(&view, func)).flat_map(|func| view.blocks(func));
    let mut pending: Vec<InstId> = blocks.flat_map(|block| view.insts(block)).collect();
    let (layout, mut next, mut erased) = (editor.data_layout(), 0, 0);
    let library = Library::for_target(editor.tables().str(editor.header().triple), &layout);
    while let Some(&inst) = pending.get(next) {
        next += 1;
        if !editor.is_erased(inst) && !editor.has_users(inst) && has_no_effect(&editor, &library, inst) {
            salvage(&mut editor, &layout, inst);
            pending.extend(editor.operands(inst).iter().filter_map(|operand| operand.as_inst()));
            editor.erase(inst);
            erased += 1;
        }
    }
    editor.journal().count("instructions erased", erased);
}

fn has_no_effect(editor: &Editor<'_>, library: &Library, inst: InstId) -> bool {
    let view = editor.view();
    match view.opcode(inst) {
        Opcode::Store | Opcode::Fence | Opcode::CmpXchg | Opcode::AtomicRmw | Opcode::VaArg => false,
        Opcode::Load => {
            let source = view.operand(inst, 0).as_global().map(|global| view.tables.global(global));
            !view.op(inst).flags().contains(Flags::VOLATILE)
                && (view.atomic(inst).is_none_or(|atomic| atomic.ordering == Ordering::Unordered)
                    || source.is_some_and(|source| source.flags.contains(GlobalFlags::CONSTANT)))
        }
        Opcode::Call => view.call(inst).is_some_and(|call| call_has_no_effect(editor, library, inst, &call)),
        opcode => !opcode.is_terminator() && !opcode.is_exception_pad(),
    }
}

fn call_has_no_effect(editor: &Editor<'_>, library: &Library, inst: InstId, call: &Call<'_>) -> bool {
    let (view, tables) = (editor.view(), editor.tables());
    let first = call.args.first().copied().unwrap_or_default();
    let (is_undefined, is_true) =
        (matches!(tables.as_const(first), Some(Const::Undef | Const::Poison)), tables.as_u64(first) == Some(1));
    let is_marker = |user| matches!(view.intrinsic(user), Some(Intrinsic::LifetimeStart | Intrinsic::LifetimeEnd));
    match view.intrinsic(inst) {
        Some(Intrinsic::StackSave | Intrinsic::LaunderInvariantGroup) => return true,
        Some(Intrinsic::AllowRuntimeCheck | Intrinsic::AllowUbsanCheck) => return true,
        Some(Intrinsic::LifetimeStart | Intrinsic::LifetimeEnd) => {
            return is_undefined || (first.is_local() && editor.users(first).all(is_marker));
        }
        Some(Intrinsic::Assume) => return is_true && call.bundles().all(|(tag, _)| tables.str(tag) == b"ignore"),
        Some(Intrinsic::Guard) => return is_true,
        Some(intrinsic) if intrinsic.name().starts_with("llvm.experimental.constrained.") => {
            let exceptions = call.args.last().and_then(|last| last.as_str());
            return exceptions.is_some_and(|exceptions| tables.str(exceptions) != b"fpexcept.strict");
        }
        _ => {}
    }
    let has = |kind| call_has(tables, call, AttrPosition::Function, kind);
    let (allocates, frees) = heap_role(&view, library, inst, call);
    if allocates || (frees && has(AttrKind::WillReturn) && (is_undefined || tables.is_zero(first))) {
        return true;
    }
    // A bundle of unknown meaning may write memory whatever the callee promises.
    let harmless: [&[u8]; 5] = [b"deopt", b"funclet", b"ptrauth", b"kcfi", b"convergencectrl"];
    let trusts_callee = call.bundles().all(|(tag, _)| harmless.contains(&tables.str(tag)));
    let [own, callee] = call_attrs(tables, call, AttrPosition::Function).map(AttrSet::memory);
    let memory = if trusts_callee { own.intersection(callee) } else { own };
    !memory.may_write() && has(AttrKind::NoUnwind) && has(AttrKind::WillReturn)
}

/// Whether a call only allocates, and whether it only frees its first argument.
fn heap_role(view: &View<'_>, library: &Library, inst: InstId, call: &Call<'_>) -> (bool, bool) {
    const ALLOC: u64 = 1;
    const FREE: u64 = 4;
    let tables = view.tables;
    let has = |kind| call_has(tables, call, AttrPosition::Function, kind);
    let caller = tables.attrs_at(view.symbol(view.func_of(inst)).attrs, AttrPosition::Function);
    let known = call.callee.as_global().and_then(|callee| library.function(tables, callee));
    let known = known
        .filter(|known| !known.is_disabled_by(tables, caller) && (has(AttrKind::Builtin) || !has(AttrKind::NoBuiltin)));
    let name = known.map_or("", |known| known.name);
    let kinds =
        call_attrs(tables, call, AttrPosition::Function).iter().find_map(|attrs| attrs.int(AttrKind::AllocKind));
    let kinds = kinds.unwrap_or(0);
    (
        kinds & ALLOC != 0
            || matches!(name, "strdup" | "strndup")
            || name.starts_with("_Znw")
            || name.starts_with("_Zna"),
        (kinds & FREE != 0 && call_has(tables, call, AttrPosition::Param(0), AttrKind::AllocPtr))
            || name.starts_with("_Zd"),
    )
}
