//! What one instruction may do besides giving its result.

use ecsir_engine::*;

/// The attributes of a call at `position`: its own, then those of the function that it names.
pub fn call_attrs<'t>(tables: &'t Tables, call: &Call<'_>, position: AttrPosition) -> [AttrSet<'t>; 2] {
    let callee = call.callee.as_global().map(|callee| tables.global(callee));
    let callee = callee.filter(|callee| callee.kind == GlobalKind::Function && callee.value_ty == call.fn_ty);
    [call.attrs, callee.map_or(AttrListId::NONE, |callee| callee.attrs)].map(|list| tables.attrs_at(list, position))
}

pub fn call_has(tables: &Tables, call: &Call<'_>, position: AttrPosition, kind: AttrKind) -> bool {
    call_attrs(tables, call, position).iter().any(|attrs| attrs.has(kind))
}

/// Whether passes are to leave `func` as it is.
pub fn is_optnone(view: &View<'_>, func: FuncId) -> bool {
    view.tables.attrs_at(view.symbol(func).attrs, AttrPosition::Function).has(AttrKind::OptNone)
}

/// Whether control always goes on to the next instruction or to a successor.
pub fn always_continues(view: &View<'_>, inst: InstId) -> bool {
    let promises =
        |kind| view.call(inst).is_some_and(|call| call_has(view.tables, &call, AttrPosition::Function, kind));
    match view.opcode(inst) {
        Opcode::Call => promises(AttrKind::NoUnwind) && promises(AttrKind::WillReturn),
        Opcode::Invoke | Opcode::CallBr => promises(AttrKind::WillReturn),
        Opcode::Store => !view.op(inst).flags().contains(Flags::VOLATILE),
        Opcode::Ret | Opcode::Unreachable | Opcode::Resume | Opcode::CleanupRet => false,
        Opcode::CatchSwitch | Opcode::CatchPad | Opcode::CleanupPad => false,
        _ => true,
    }
}
