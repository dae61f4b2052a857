//! What both readers do to bring IR from LLVM 15 on up to date.

use crate::vocab::expression::{DEREF, FRAGMENT, operation, operations};
use crate::*;

/// What a function attribute from before `memory(...)` allows.
#[inline]
pub(crate) fn old_memory_attribute(word: &[u8]) -> Option<MemoryEffects> {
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

/// An intrinsic whose calls are no longer written as they were.
#[derive(Clone, Copy)]
pub(crate) enum OldIntrinsic {
    /// A call becomes this debug record, and the declaration goes. One that gave an address needs [`dereferenced`].
    Debug { opcode: Opcode, is_address: bool },
    /// A call loses its first argument, and the other becomes its [`marked_slot`].
    SizedLifetime,
}

impl OldIntrinsic {
    pub fn of(name: &[u8], param_count: usize) -> Option<Self> {
        let opcode = match name.strip_prefix(Intrinsic::PREFIX)? {
            b"dbg.declare" => Opcode::DbgDeclare,
            b"dbg.value" | b"dbg.addr" => Opcode::DbgValue,
            b"dbg.assign" => Opcode::DbgAssign,
            b"dbg.label" => Opcode::DbgLabel,
            rest => return (rest.starts_with(b"lifetime.") && param_count == 2).then_some(Self::SizedLifetime),
        };
        Some(Self::Debug { opcode, is_address: name.ends_with(b"addr") })
    }
}

/// Gives the declaration of an intrinsic its present type, name and attributes. Says how its calls must change.
pub(crate) fn declaration(tables: &mut Tables, function: &mut Global) -> Option<OldIntrinsic> {
    let signature = tables.fn_type(function.value_ty)?;
    let old = OldIntrinsic::of(tables.str(function.name), signature.params.len());
    match old {
        Some(OldIntrinsic::Debug { .. }) => function.kind = GlobalKind::Absent,
        Some(OldIntrinsic::SizedLifetime) => {
            let (ret, params) = (signature.ret, &[signature.params[1]]);
            function.value_ty = tables.intern_type(Type::Function(FnType { ret, params, variadic: false }));
        }
        None => {}
    }
    function.name = intrinsic_name(tables, function.name, function.value_ty);
    function.attrs = intrinsic_attrs(tables, function).unwrap_or(function.attrs);
    old
}

/// The name that the intrinsic written `name` has today, when its type is `fn_ty`. Any other name stays.
pub(crate) fn intrinsic_name(tables: &mut Tables, name: StrId, fn_ty: TypeId) -> StrId {
    let written = tables.str(name);
    let mangled = Intrinsic::from_name(written)
        .and_then(|intrinsic| Some(intrinsic.mangled_name(tables, &intrinsic.overloads(tables, fn_ty).ok()?)));
    // A further suffix tells apart types that mangle alike.
    let differs = |mangled: &Vec<u8>| !matches!(written.strip_prefix(&mangled[..]), Some([] | [b'.', b'0'..=b'9', ..]));
    mangled.filter(differs).map_or(name, |mangled| tables.intern_str(&mangled))
}

/// The attributes that `function` has if it declares an intrinsic, whatever it was written with.
pub(crate) fn intrinsic_attrs(tables: &mut Tables, function: &Global) -> Option<AttrListId> {
    let intrinsic = Intrinsic::from_name(tables.str(function.name)).filter(|_| function.is_declaration())?;
    intrinsic.overloads(tables, function.value_ty).ok()?;
    Some(tables.intrinsic_attrs(intrinsic, function.value_ty))
}

/// The stack slot that an old lifetime marker on `pointer` was about. A marker on anything else meant nothing.
pub(crate) fn marked_slot(view: &View<'_>, mut pointer: Value) -> Option<InstId> {
    loop {
        let inst = pointer.as_inst()?;
        match (view.opcode(inst), view.operands(inst)) {
            (Opcode::Alloca, _) => return Some(inst),
            (Opcode::BitCast | Opcode::AddrSpaceCast | Opcode::GetElementPtr, [base, indices @ ..])
                if indices.iter().all(|&index| view.tables.is_zero(index)) =>
            {
                pointer = *base;
            }
            _ => return None,
        }
    }
}

/// The expression for the value at the address that `expression` gives.
pub(crate) fn dereferenced(tables: &mut Tables, expression: ExprId) -> ExprId {
    let mut elements: Vec<u64> = tables.expr(expression).collect();
    if let [first, 0, ..] = elements[..]
        && first == operation("plus_uconst")
    {
        elements.drain(..2);
    }
    let fragment = operations(&elements).last().filter(|last| last[0] == FRAGMENT).map_or(0, <[u64]>::len);
    elements.insert(elements.len() - fragment, DEREF);
    tables.intern_expr(&elements)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_operand_is_not_taken_for_a_fragment() {
        let (mut tables, [constu, plus, minus]) = (Tables::default(), ["constu", "plus", "minus"].map(operation));
        for (before, after) in [
            (&[constu, FRAGMENT, plus, minus][..], &[constu, FRAGMENT, plus, minus, DEREF][..]),
            (&[FRAGMENT, 0, 8], &[DEREF, FRAGMENT, 0, 8]),
        ] {
            let address = tables.intern_expr(before);
            assert_eq!(dereferenced(&mut tables, address), tables.intern_expr(after));
        }
    }
}
