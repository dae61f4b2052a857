//! Gives each invoke successors of its own, without phis, so that its relocations have a place.

use ahash::AHashMap;
use ecsir_engine::analysis::Cfg;
use ecsir_engine::world::{Editor, Failure, NewInst, Place};
use ecsir_engine::{BlockId, FuncId, InstId, Opcode, TypeId, Value};

/// Replaces each phi of a block with one predecessor by its input.
pub(super) fn fold_plain_phis(editor: &mut Editor<'_>, func: FuncId, cfg: &Cfg) {
    let mut any = false;
    for &block in cfg.blocks() {
        let sources = cfg.predecessors(block);
        if sources.first() != sources.last() {
            continue;
        }
        for phi in editor.view().phis(block).collect::<Vec<_>>() {
            editor.replace_later(phi, editor.operand(phi, 0));
            editor.erase(phi);
            any = true;
        }
    }
    if any {
        editor.apply_replacements_in(func);
    }
}

/// The normal and the unwind successor of an invoke.
pub(super) fn invoke_targets(editor: &Editor<'_>, inst: InstId) -> Option<[BlockId; 2]> {
    match (editor.view().opcode(inst), editor.operands(inst)) {
        (Opcode::Invoke, [.., normal, unwind, _]) => Some([BlockId(normal.0), BlockId(unwind.0)]),
        _ => None,
    }
}

/// The first place where the result of `inst` can be used; for an invoke, after [`isolate_return`].
pub(super) fn after(editor: &Editor<'_>, inst: InstId) -> Place {
    invoke_targets(editor, inst).map_or(Place::After(inst), |[normal, _]| Place::Start(normal))
}

/// `cfg` may be from before other edges were split.
pub(super) fn isolate_return(editor: &mut Editor<'_>, cfg: &Cfg, invoke: InstId) {
    if let Some([normal, _]) = invoke_targets(editor, invoke)
        && cfg.predecessors(normal).len() > 1
    {
        let name = editor.suffixed_name(normal, ".returned");
        editor.split_edge(editor.view().parent(invoke), normal, name);
    }
}

/// Gives a copy of a shared landing pad to each invoke that unwinds to it. `cfg` may be from before.
pub(super) fn isolate_unwind(editor: &mut Editor<'_>, cfg: &Cfg, invoke: InstId) -> Result<(), Failure> {
    let Some([_, shared]) = invoke_targets(editor, invoke) else { return Ok(()) };
    if !cfg.contains(shared) || cfg.predecessors(shared).len() == 1 {
        return Ok(());
    }
    let Some(pad) = landing_pad(editor, shared) else { return Ok(()) };
    let (copy, name) = (NewInst::copy_of(&editor.view(), pad), editor.suffixed_name(shared, ".unwound"));
    if copy.ty == TypeId::TOKEN && editor.has_users(pad) {
        let message = "this token landing pad is shared by several invokes and also used; give each invoke its own";
        return Err(Failure::new(editor.site(pad), message));
    }
    let (mut pads, mut moved) = (Vec::new(), AHashMap::<Value, BlockId>::new());
    for &source in cfg.predecessors(shared) {
        let own = editor.insert_block_before(shared, name);
        pads.push((editor.insert(Place::End(own), copy.clone()).into(), own));
        editor.insert(Place::End(own), NewInst::jump(shared).at(copy.loc));
        editor.replace_uses_in(editor.view().block(source).last, shared, own);
        moved.insert(source.into(), own);
    }
    for phi in editor.view().phis(shared).collect::<Vec<_>>() {
        for position in (1..editor.operand_count(phi)).step_by(2) {
            editor.set_operand(phi, position, moved[&editor.operand(phi, position)]);
        }
    }
    if copy.ty == TypeId::TOKEN {
        editor.erase(pad);
    } else {
        editor.set_op(pad, Opcode::Phi);
        editor.set_attachments(pad, Default::default());
        editor.set_operands(pad, &NewInst::phi(copy.ty, pads).operands);
        editor.move_to(pad, Place::Start(shared));
    }
    Ok(())
}

pub(super) fn landing_pad(editor: &Editor<'_>, block: BlockId) -> Option<InstId> {
    let view = editor.view();
    view.insts(block)
        .find(|&inst| view.opcode(inst) != Opcode::Phi)
        .filter(|&pad| view.opcode(pad) == Opcode::LandingPad)
}
