//! The callee's stack frame, as part of the caller's.

use ecsir_engine::world::{Editor, NewInst, Place};
use ecsir_engine::*;

use super::callee::Callee;
use super::copy::Splice;
use super::site::CallSite;

#[derive(Default)]
pub(super) struct Frame {
    /// The intrinsics declared so far, each with the first type that it is overloaded on.
    declared: Vec<(Intrinsic, Option<TypeId>, GlobalId)>,
    /// The slots that hold the current call's `byval` arguments.
    argument_slots: Vec<InstId>,
}

impl Frame {
    /// A call to an intrinsic. Its first overloaded type must decide the others.
    pub fn call(&mut self, tables: &mut Tables, intrinsic: Intrinsic, overloads: &[TypeId], args: &[Value]) -> NewInst {
        let first = overloads.first().copied();
        let known = self.declared.iter().find(|&&(own, ty, _)| (own, ty) == (intrinsic, first));
        let callee = known.map(|&(.., callee)| callee).unwrap_or_else(|| {
            let callee = tables.declare_intrinsic(intrinsic, overloads);
            self.declared.push((intrinsic, first, callee));
            callee
        });
        NewInst::call(tables, callee, args)
    }

    fn marker(&mut self, editor: &mut Editor<'_>, intrinsic: Intrinsic, slot: InstId) -> NewInst {
        let ty = editor.view().ty(slot);
        self.call(editor.tables_mut(), intrinsic, &[ty], &[slot.into()])
    }

    /// Replaces each `byval` argument by a copy, unless the callee could not tell the difference.
    pub fn copy_arguments(
        &mut self,
        editor: &mut Editor<'_>,
        site: &mut CallSite,
        callee: &Callee,
        layout: &DataLayout,
    ) {
        self.argument_slots.clear();
        let may_write = editor.tables().attrs_at(callee.symbol.attrs, AttrPosition::Function).memory().may_write();
        for &(number, ty, align) in &site.by_value {
            let original = site.args[number];
            let pointer = editor.view().type_of(original);
            let TypeLayout { preferred, .. } = layout.of(editor.tables(), ty);
            let parameters = &callee.columns().args[callee.columns().funcs[callee.func.index()].arg_rows()];
            let name = parameters.get(number).map_or(StrId::NONE, |parameter| parameter.name);
            if !may_write && align.is_none_or(|align| align == Align::ONE) {
                continue;
            }
            let alloca =
                NewInst::alloca(editor.tables_mut(), ty, preferred.max(align.unwrap_or(preferred))).named(name);
            let slot =
                editor.insert(Place::Start(editor.view().func(site.func).entry), NewInst { ty: pointer, ..alloca });

            let tables = editor.tables_mut();
            let bytes = layout.of(tables, ty).store_size();
            let args = [slot.into(), original, tables.int(TypeId::I64, bytes as i64), tables.int(TypeId::I1, 0)];
            let copy = self.call(tables, Intrinsic::Memcpy, &[pointer, pointer, TypeId::I64], &args);
            for new in [self.marker(editor, Intrinsic::LifetimeStart, slot), copy] {
                editor.insert(Place::Before(site.call), new.at(site.loc));
            }
            site.args[number] = slot.into();
            self.argument_slots.push(slot);
        }
    }

    /// Makes the callee's slots live only while its code runs: static ones get lifetime markers, so that they can share
    /// space, and dynamic ones are freed by restoring the stack pointer.
    pub fn bracket(&mut self, editor: &mut Editor<'_>, site: &CallSite, splice: &Splice, layout: &DataLayout) {
        // The slots have moved to the caller's entry; the code starts with the first copy that has not.
        let mut slots = splice.slots.iter().map(|&(slot, _)| slot);
        let mut copies = splice.insts.iter().map(|&(_, copy)| copy);
        let Some(start) = copies.find(|&copy| slots.next() != Some(copy)).map(Place::Before) else { return };
        let mut ends = Vec::new();
        if splice.has_dynamic_slots {
            let pointer = editor.tables_mut().ptr_type(layout.alloca_space);
            let save = self.call(editor.tables_mut(), Intrinsic::StackSave, &[pointer], &[]);
            let saved = editor.insert(start, save.at(site.loc));
            ends.push(self.call(editor.tables_mut(), Intrinsic::StackRestore, &[pointer], &[saved.into()]));
        }
        for &(slot, _) in splice.slots.iter().filter(|&&(_, is_marked)| !is_marked) {
            let view = editor.view();
            if !view.op(slot).flags().contains(Flags::SWIFTERROR) && !view.tables.is_zero(view.operand(slot, 0)) {
                let marker = self.marker(editor, Intrinsic::LifetimeStart, slot);
                editor.insert(start, marker.at(site.loc));
                ends.push(self.marker(editor, Intrinsic::LifetimeEnd, slot));
            }
        }
        for slot in std::mem::take(&mut self.argument_slots) {
            ends.push(self.marker(editor, Intrinsic::LifetimeEnd, slot));
        }
        for &ret in &splice.returns {
            let loc = editor.view().loc(ret).some().unwrap_or(site.loc);
            ends.iter().for_each(|end| _ = editor.insert(Place::Before(ret), end.clone().at(loc)));
        }
    }
}
