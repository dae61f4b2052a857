//! Removes the code that cannot run. It would get statepoints for nothing, and it need not obey dominance.

use ahash::AHashSet;
use ecsir_engine::analysis::Cfg;
use ecsir_engine::world::{Editor, NewInst, Place};
use ecsir_engine::{AttrKind, AttrPosition, BlockId, Const, Flags, FuncId, GlobalId, InstId, Intrinsic, Opcode};
use ecsir_engine::{FixedKind, Origin, StrId, TailKind, Value, View};

use crate::safepoints::bases::is_undefined;

/// How an instruction narrows what can follow it.
enum Cut {
    /// It is undefined behaviour.
    Before,
    NeverReturns,
    NeverUnwinds,
    GoesTo(BlockId),
}

/// Leaves `cfg` as the graph of what remains. A block whose address is `taken` stays, empty.
pub(super) fn prune(editor: &mut Editor<'_>, func: FuncId, cfg: &mut Cfg, taken: &AHashSet<(GlobalId, Origin)>) {
    let view = editor.view();
    let may_cut = |&inst: &InstId| {
        matches!(view.opcode(inst), Opcode::Store | Opcode::Br | Opcode::Switch | Opcode::Call | Opcode::Invoke)
    };
    let first_cut = |block| view.entries(block).filter(may_cut).find_map(|inst| Some((inst, cut(&view, inst)?)));
    let cuts: Vec<(InstId, Cut)> = view.blocks(func).filter_map(first_cut).collect();
    let mut changed = !cuts.is_empty();
    cuts.into_iter().for_each(|(inst, cut)| apply(editor, inst, cut));
    cfg.compute(&editor.view(), func);
    let dead: Vec<BlockId> = cfg.blocks().iter().copied().filter(|&block| !cfg.is_reachable(block)).collect();
    for block in dead {
        changed = true;
        if taken.contains(&(editor.view().func(func).global, editor.view().block(block).origin)) {
            end_at(editor, editor.view().block(block).first, NewInst::unreachable());
        } else {
            editor.erase_block(block);
        }
    }
    if changed {
        cfg.compute(&editor.view(), func);
        drop_lost_inputs(editor, cfg);
    }
}

fn cut(view: &View<'_>, inst: InstId) -> Option<Cut> {
    let tables = view.tables;
    let is_undefined = |value| is_undefined(tables, value);
    let is_invalid = |pointer: Value| {
        let allows_null = || {
            tables
                .attrs_at(view.symbol(view.func_of(inst)).attrs, AttrPosition::Function)
                .has(AttrKind::NullPointerIsValid)
        };
        is_undefined(pointer)
            || (tables.is_zero(pointer) && tables.address_space(tables.type_of(pointer)) == Some(0) && !allows_null())
    };
    match (view.opcode(inst), view.operands(inst)) {
        (Opcode::Store, &[_, pointer]) => {
            (is_invalid(pointer) && !view.op(inst).flags().contains(Flags::VOLATILE)).then_some(Cut::Before)
        }
        (Opcode::Br, &[condition, yes, no]) => {
            Some(Cut::GoesTo(if tables.as_u64(condition)? == 1 { yes } else { no }.as_block()?))
        }
        (Opcode::Switch, &[value, default, ref cases @ ..])
            if matches!(tables.as_const(value), Some(Const::Int(_))) =>
        {
            let case = cases.as_chunks().0.iter().find(|&&[case, _]| case == value);
            Some(Cut::GoesTo(case.map_or(default, |case| case[1]).as_block()?))
        }
        (opcode @ (Opcode::Call | Opcode::Invoke), _) => {
            let call = view.call(inst)?;
            let declared = call.callee.as_global().map(|callee| tables.global(callee).attrs).unwrap_or_default();
            let has = |kind| {
                [call.attrs, declared].iter().any(|&list| tables.attrs_at(list, AttrPosition::Function).has(kind))
            };
            let is_false = |&condition: &Value| tables.is_zero(condition) || is_undefined(condition);
            let returns_to = || call.targets.first().and_then(|normal| view.insts(normal.as_block()?).next());
            let next = || view.between(inst, view.block(view.parent(inst)).last).nth(1).or_else(returns_to);
            if is_invalid(call.callee)
                || (call.args.first().is_some_and(is_false) && view.intrinsic(inst) == Some(Intrinsic::Assume))
            {
                Some(Cut::Before)
            } else if opcode == Opcode::Invoke && has(AttrKind::NoUnwind) && !catches_faults(view, inst) {
                Some(Cut::NeverUnwinds)
            } else {
                let ends = has(AttrKind::NoReturn) && view.op(inst).tail() != TailKind::MustTail;
                (ends && view.opcode(next()?) != Opcode::Unreachable).then_some(Cut::NeverReturns)
            }
        }
        _ => None,
    }
}

/// Whether the handlers of the function also get hardware faults, which `nounwind` does not rule out.
fn catches_faults(view: &View<'_>, inst: InstId) -> bool {
    let personality = view.symbol(view.func_of(inst)).personality.as_global().map(|id| view.tables.global_name(id));
    matches!(personality, Some(b"_except_handler3" | b"_except_handler4" | b"__C_specific_handler"))
}

fn apply(editor: &mut Editor<'_>, inst: InstId, cut: Cut) {
    let view = editor.view();
    let (block, count) = (view.parent(inst), editor.operand_count(inst));
    match (cut, view.next(inst)) {
        (Cut::Before, _) => end_at(editor, inst, NewInst::unreachable()),
        (Cut::GoesTo(target), _) => end_at(editor, inst, NewInst::jump(target)),
        (Cut::NeverReturns, Some(next)) => end_at(editor, next, NewInst::unreachable()),
        (Cut::NeverReturns, None) => {
            let nowhere = editor.insert_block_after(block, StrId::NONE);
            editor.insert(Place::End(nowhere), NewInst::unreachable());
            editor.set_operand(inst, count - 3, nowhere);
        }
        (Cut::NeverUnwinds, _) => {
            let jump = NewInst::jump(BlockId(editor.operand(inst, count - 3).0)).at(view.loc(inst));
            editor.remove_operands(inst, count - 3..count - 1);
            editor.set_op(inst, Opcode::Call);
            editor.set_attachment(inst, FixedKind::Prof, Value::NONE);
            editor.insert(Place::End(block), jump);
            if let Some(cut) = self::cut(&editor.view(), inst) {
                apply(editor, inst, cut);
            }
        }
    }
}

/// Replaces `first` and all after it in its block by `terminator`.
fn end_at(editor: &mut Editor<'_>, first: InstId, terminator: NewInst) {
    let view = editor.view();
    let (block, loc) = (view.parent(first), view.loc(first));
    view.between(first, view.block(block).last).collect::<Vec<_>>().into_iter().for_each(|inst| editor.erase(inst));
    editor.insert(Place::End(block), terminator.at(loc));
}

/// Makes each phi have one input for each edge that is left.
fn drop_lost_inputs(editor: &mut Editor<'_>, cfg: &Cfg) {
    let mut edges = vec![0_u32; cfg.blocks().len()];
    for &block in cfg.blocks() {
        let (view, sources) = (editor.view(), cfg.predecessors(block));
        for phi in view.phis(block).filter(|&phi| view.incoming(phi).len() != sources.len()).collect::<Vec<_>>() {
            sources.iter().for_each(|&source| edges[cfg.number(source)] += 1);
            let mut kept = Vec::with_capacity(2 * sources.len());
            for (value, source) in editor.view().incoming(phi).filter(|&(_, source)| cfg.contains(source)) {
                if let Some(rest) = edges[cfg.number(source)].checked_sub(1) {
                    edges[cfg.number(source)] = rest;
                    kept.extend([value, source.into()]);
                }
            }
            editor.set_operands(phi, &kept);
        }
    }
}
