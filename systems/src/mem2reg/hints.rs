//! What is known of a slot besides its contents: markers to drop, and promises of its loads to keep.

use ecsir_engine::world::{Editor, NewInst, Place};
use ecsir_engine::*;

use super::Promoter;
use crate::effects::call_attrs;

/// Removes the use that `marker`, a lifetime marker, an assumption or a cast for these, makes of `address`.
pub(super) fn drop_marker(editor: &mut Editor<'_>, marker: InstId, address: Value) {
    let view = editor.view();
    if view.opcode(marker) != Opcode::Call {
        let users: Vec<InstId> = editor.users(marker).collect();
        users.into_iter().for_each(|user| drop_marker(editor, user, marker.into()));
        return editor.erase(marker);
    }
    // Only an assumption has both bundles and something else to say.
    let call = view.call(marker).filter(|call| !call.bundle_shapes.is_empty());
    let Some(call) = call.filter(|_| view.intrinsic(marker) == Some(Intrinsic::Assume)) else {
        return editor.erase(marker);
    };
    let (conv, attrs, ty, detail) = (call.conv, call.attrs, view.type_of(address), view.detail(marker));
    let mut bundles = call.bundle_shapes.to_vec();
    let affected: Vec<bool> = call.bundles().map(|(_, inputs)| inputs.contains(&address)).collect();
    let tables = editor.tables_mut();
    let (ignore, poison) = (tables.intern_str(b"ignore"), tables.poison(ty));
    bundles.iter_mut().zip(affected).filter(|(_, affected)| *affected).for_each(|(bundle, _)| bundle.tag = ignore);
    let extra = tables.intern_extra(Extra::Call { conv, attrs, bundles: &bundles });
    editor.set_detail(marker, Detail { extra, ..detail });
    editor.replace_uses_in(marker, address, poison);
}

impl Promoter<'_, '_> {
    /// Keeps what the `!noundef` and `!nonnull` of `load` promise, now that it is known to give `value`.
    pub(super) fn keep_promises(&mut self, load: InstId, value: Value) {
        let view = self.editor.view();
        if view.attachment(load, FixedKind::NoUndef).is_none() {
            return;
        }
        let (ty, block) = (view.ty(load), view.parent(load));
        if matches!(view.tables.as_const(value), Some(Const::Undef | Const::Poison)) {
            // A store to poison says "unreachable" without changing the control flow.
            let tables = self.editor.tables_mut();
            let trap = NewInst::store(tables.int(TypeId::I1, 1), tables.poison(TypeId::PTR), Align::ONE);
            self.editor.insert(Place::Before(load), trap);
        } else if view.attachment(load, FixedKind::NonNull).is_some() && !self.is_never_null(value, 0) {
            let assumed = self.work.assumed_not_null.entry(value).or_insert(BlockId::NONE);
            if assumed.is_some() && self.dominators.strictly_dominates(*assumed, block) {
                return;
            }
            *assumed = block;
            let null = self.editor.tables_mut().zero(ty);
            let test = self.editor.insert(Place::After(load), NewInst::icmp(Predicate::Ne, load.into(), null));
            let tables = self.editor.tables_mut();
            let assume = tables.declare_intrinsic(Intrinsic::Assume, &[]);
            let call = NewInst::call(tables, assume, &[test.into()]);
            self.editor.insert(Place::After(test), call);
        }
    }

    fn is_never_null(&self, pointer: Value, depth: u32) -> bool {
        let view = self.editor.view();
        let (tables, own_attrs) = (view.tables, view.symbol(self.func).attrs);
        let in_default_space = tables.address_space(view.type_of(pointer)) == Some(0);
        let null_is_invalid =
            in_default_space && !tables.attrs_at(own_attrs, AttrPosition::Function).has(AttrKind::NullPointerIsValid);
        let promises = |attrs: AttrSet<'_>| {
            attrs.has(AttrKind::NonNull) || (null_is_invalid && attrs.has(AttrKind::Dereferenceable))
        };
        match pointer.kind() {
            ValueKind::Global(global) => in_default_space && tables.global(global).linkage != Linkage::ExternWeak,
            ValueKind::Arg(arg) => {
                promises(tables.attrs_at(own_attrs, AttrPosition::Param(view.arg_number(arg) as u32)))
            }
            ValueKind::Inst(inst) => match view.opcode(inst) {
                Opcode::Alloca => in_default_space,
                Opcode::Load => view.attachment(inst, FixedKind::NonNull).is_some(),
                Opcode::GetElementPtr
                    if null_is_invalid && view.op(inst).flags().intersects(Flags::INBOUNDS | Flags::NUW) =>
                {
                    depth < 6 && self.is_never_null(self.editor.resolved(view.operand(inst, 0)), depth + 1)
                }
                _ => view
                    .call(inst)
                    .is_some_and(|call| call_attrs(tables, &call, AttrPosition::Return).into_iter().any(promises)),
            },
            _ => false,
        }
    }
}
