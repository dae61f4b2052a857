//! Turns the stack slots that hold managed pointers into SSA values, since a collector cannot find them.

use ecsir_engine::analysis::Cfg;
use ecsir_engine::text::write::Printer;
use ecsir_engine::world::{Editor, Failure, NewInst, Place};
use ecsir_engine::{Align, DataLayout, Flags, FuncId, InstId, Opcode, TypeId, Value};

use super::aggregates::{member_inst, parts_of};
use crate::dense::Numbering;
use crate::mem2reg::SlotPromoter;
use crate::safepoints::policy::Managed;
use crate::safepoints::slots::{Access, AccessKind, Bytes, Slot, Slots};

/// Promotes each managed pointer of each slot that is only loaded and stored, at constant offsets. `slots` is left
/// describing those that remain.
pub(super) fn promote_slots(
    editor: &mut Editor<'_>,
    func: FuncId,
    cfg: &Cfg,
    (slots, promoter): (&mut Slots, &mut SlotPromoter),
    managed: &Managed,
    layout: &DataLayout,
) -> Result<(), Failure> {
    slots.compute(&editor.view(), cfg, managed, layout);
    let is_whole = |access: &&Access| matches!(access.kind, AccessKind::Load(ty) | AccessKind::Store(ty) if managed.is_aggregate(editor.tables(), ty));
    let private = slots.slots.iter().filter(|slot| is_private(editor, slot));
    let wholes: Vec<InstId> =
        private.flat_map(|slot| slot.accesses.iter().filter(is_whole)).map(|access| access.inst).collect();
    if !wholes.is_empty() {
        wholes.into_iter().try_for_each(|access| split_access(editor, access, managed))?;
        editor.apply_replacements_in(func);
        slots.compute(&editor.view(), cfg, managed, layout);
    }
    let mut cells = Vec::new();
    for slot in &slots.slots {
        if is_private(editor, slot) {
            add_cells(editor, func, slot, managed, layout, &mut cells);
        }
    }
    if !cells.is_empty() {
        editor.journal().count("stack slots promoted", cells.len() as u64);
        promoter.promote(editor, func, cells);
        editor.apply_replacements_in(func);
        slots.compute(&editor.view(), cfg, managed, layout);
    }
    Ok(())
}

/// Whether all that touches the slot is in plain sight.
fn is_private(editor: &Editor<'_>, slot: &Slot) -> bool {
    let is_plain = |access: &Access| match access.kind {
        AccessKind::Lifetime => true,
        AccessKind::Listed | AccessKind::Lent { .. } => false,
        _ => access.bytes != Bytes::UNKNOWN && !editor.view().op(access.inst).flags().contains(Flags::VOLATILE),
    };
    slot.escape.is_none() && slot.accesses.iter().all(is_plain)
}

/// Replaces a load or store of a struct or array by one of each of its parts.
fn split_access(editor: &mut Editor<'_>, access: InstId, managed: &Managed) -> Result<(), Failure> {
    let view = editor.view();
    let (stored, address) = match *view.operands(access) {
        [value, address] => (Some(value), address),
        _ => (None, view.operand(access, 0)),
    };
    let (ty, address_ty, loc) =
        (view.type_of(stored.unwrap_or(access.into())), view.type_of(address), view.loc(access));
    let insert = |editor: &mut Editor<'_>, new: NewInst| Value::from(editor.insert(Place::Before(access), new.at(loc)));
    let mut loaded = editor.tables_mut().poison(ty);
    for part in parts_of(editor, managed, ty, access.into())? {
        let steps = [0].iter().chain(&part.path);
        let indices: Vec<Value> = steps.map(|&index| editor.tables_mut().int(TypeId::I32, index.into())).collect();
        let member = insert(editor, NewInst::gep(address_ty, ty, address, &indices));
        if let Some(whole) = stored {
            let extract = member_inst(editor.tables_mut(), part.ty, &[whole], &part.path);
            let value = insert(editor, extract);
            insert(editor, NewInst::store(value, member, Align::ONE));
        } else {
            let value = insert(editor, NewInst::load(part.ty, member, Align::ONE));
            let new = member_inst(editor.tables_mut(), ty, &[loaded, value], &part.path);
            loaded = insert(editor, new);
        }
    }
    if stored.is_none() {
        editor.replace_later(access, loaded);
    }
    editor.erase(access);
    Ok(())
}

/// Adds to `cells` an `alloca` for each managed pointer in `slot` that is only ever accessed whole.
fn add_cells(
    editor: &mut Editor<'_>,
    func: FuncId,
    slot: &Slot,
    managed: &Managed,
    layout: &DataLayout,
    cells: &mut Vec<InstId>,
) {
    let type_of = |access: &Access| match access.kind {
        AccessKind::Load(ty) | AccessKind::Store(ty) => Some(ty),
        _ => None,
    };
    let fills: Vec<&Access> = slot.accesses.iter().filter(|access| access.kind == AccessKind::Fill).collect();
    let mut typed: Vec<(Bytes, TypeId, InstId)> =
        slot.accesses.iter().filter_map(|own| Some((own.bytes, type_of(own)?, own.inst))).collect();
    typed.sort_unstable();
    let groups: Vec<_> = typed.chunk_by(|left, right| (left.0, left.1) == (right.0, right.1)).collect();
    let mut covered = i64::MIN;
    for (index, group) in groups.iter().enumerate() {
        let (bytes, ty, _) = group[0];
        let is_alone = covered <= bytes.start && groups.get(index + 1).is_none_or(|next| bytes.end <= next[0].0.start);
        covered = covered.max(bytes.end);
        let fills: Vec<InstId> = fills
            .iter()
            .filter(|fill| fill.bytes.overlaps(bytes))
            .map(|fill| if fill.bytes.covers(bytes) { fill.inst } else { InstId::NONE })
            .collect();
        let is_zeroing = |fill: &InstId| fill.is_some() && editor.tables().is_zero(editor.operand(*fill, 1));
        if !is_alone || !managed.is_pointer(editor.tables(), ty) || !fills.iter().all(is_zeroing) {
            continue;
        }
        let view = editor.view();
        let is_direct = |access: &Access| view.operands(access.inst).contains(&slot.alloca.into());
        let is_in_entry = view.parent(slot.alloca) == view.func(func).entry;
        if groups.len() == 1
            && is_in_entry
            && fills.is_empty()
            && view.detail(slot.alloca).ty == ty
            && slot.accesses.iter().all(is_direct)
        {
            cells.push(slot.alloca);
            continue;
        }
        let name = editor.tables().str(editor.view().name_of(slot.alloca.into())).to_vec();
        let (cell, align) = super::add_slot(editor, func, ty, layout, &name);
        for &(_, _, access) in *group {
            editor.set_operand(access, usize::from(editor.view().opcode(access) == Opcode::Store), cell);
        }
        for fill in fills {
            let null = editor.tables_mut().zero(ty);
            editor.insert(Place::After(fill), NewInst::store(null, cell.into(), align));
        }
        cells.push(cell);
    }
}

/// Fails if a slot that could not be promoted would keep a pointer that the collector does not update.
pub(super) fn refuse_stale_slots(
    editor: &Editor<'_>,
    cfg: &Cfg,
    slots: &Slots,
    managed: &Managed,
    safepoints: &Numbering,
) -> Result<(), Failure> {
    let view = editor.view();
    let Some(&stale) = slots.stale(&view, cfg, managed, |inst| safepoints.get(inst.into()).is_some()).first() else {
        return Ok(());
    };
    // Unnamed values have been renumbered by now, so instructions are told by what they call.
    let describe = |inst: InstId| match view.direct_callee(inst) {
        Some(callee) => {
            format!("the call to {}", Printer::of_tables(view.tables).shared_operand(callee.into()).take_text())
        }
        None if view.opcode(inst).is_call() => "an indirect call".to_owned(),
        None => format!("a `{}`", view.opcode(inst)),
    };
    let escape = slots.slots.iter().find(|slot| slot.alloca == stale.alloca).and_then(|slot| slot.escape);
    let obstacle = escape.map_or_else(
        || "it is not just loaded and stored at constant offsets".to_owned(),
        |inst| format!("its address escapes through {}", describe(inst)),
    );
    let message = format!(
        "this stack slot holds a managed pointer across {}, and cannot be promoted because {obstacle}; list it as a root \
         in a \"gc-live\" bundle on that call",
        describe(stale.safepoint)
    );
    Err(Failure::new(editor.site(stale.alloca), message))
}
