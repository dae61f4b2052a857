//! Nesting a callee's funclets in the caller's.
//!
//! All ways of unwinding out of a funclet must lead to one place. So if a funclet, or one around it, already unwinds to
//! a pad of its own function, whatever in it claims to unwind to the caller never does, and must not get an edge.

use ahash::AHashSet;
use ecsir_engine::world::Editor;
use ecsir_engine::*;

use super::callee::Callee;
use super::copy::Splice;
use super::site::CallSite;

/// The personalities of structured exception handling, whose funclets hold no pads.
const FLAT_PERSONALITIES: [&[u8]; 3] = [b"_except_handler3", b"_except_handler4", b"__C_specific_handler"];
/// The personality whose cleanups cannot catch.
const MSVC_PERSONALITY: &[u8] = b"__CxxFrameHandler3";

/// The pads of one function that an edge leaves for another pad of that function.
#[derive(Default)]
pub(super) struct LocalExits(AHashSet<InstId>);

impl LocalExits {
    pub fn new(view: &View<'_>, func: FuncId) -> Self {
        let mut exited = AHashSet::new();
        let edges = view.blocks(func).filter_map(|block| view.unwind_edge(view.block(block).last));
        for (from, to) in edges.filter(|(_, to)| to.is_some()) {
            let (level, mut pad) = (view.parent_pad(to), from.some());
            while let Some(left) = pad.filter(|&left| Some(left) != level && exited.insert(left)) {
                pad = view.parent_pad(left);
            }
        }
        Self(exited)
    }

    /// Whether a pad or call lies within a funclet that keeps it from unwinding to the caller.
    pub fn confine(&self, view: &View<'_>, inst: InstId) -> bool {
        let mut enclosing = std::iter::successors(view.parent_pad(inst), |&pad| view.parent_pad(pad));
        !self.0.is_empty() && enclosing.any(|pad| self.0.contains(&pad))
    }
}

/// Whether the callee's pads can stand where the call is.
pub(super) fn can_nest(view: &View<'_>, site: &CallSite, callee: &Callee) -> bool {
    let handler = site.targets.map(|[_, unwind]| view.opcode(view.leader(unwind)));
    let has_landing_pad = handler == Some(Opcode::LandingPad);
    if !callee.summary.has_funclets {
        return !callee.summary.unwinds || (site.funclet.is_none() && (handler.is_none() || has_landing_pad));
    }
    let personality = callee.symbol.personality.as_global().map_or(&[][..], |id| view.tables.global_name(id));
    let may_hold = |pad: InstId| match personality {
        MSVC_PERSONALITY => view.opcode(pad) != Opcode::CleanupPad || !callee.summary.has_catch_switch,
        _ => !FLAT_PERSONALITIES.contains(&personality),
    };
    let mixes_kinds = has_landing_pad || (callee.summary.unwinds && (handler.is_some() || site.funclet.is_some()));
    !mixes_kinds && site.funclet.is_none_or(may_hold)
}

/// Puts the outermost pads of a copied body within the funclet that the call is in.
pub(super) fn nest(editor: &mut Editor<'_>, site: &CallSite, splice: &Splice) {
    let Some(funclet) = site.funclet else { return };
    let cannot_unwind = site.targets.is_none() && {
        let view = editor.view();
        LocalExits::new(&view, site.func).confine(&view, site.call)
    };
    for &(_, inst) in &splice.insts {
        let (view, count) = (editor.view(), editor.operand_count(inst));
        match view.opcode(inst) {
            Opcode::CatchSwitch if view.parent_pad(inst).is_none() => editor.set_operand(inst, 0, funclet),
            Opcode::CleanupPad if view.parent_pad(inst).is_none() => editor.set_operand(inst, count - 1, funclet),
            Opcode::CleanupRet if cannot_unwind && view.unwind_target(inst).is_none() => {
                editor.set_op(inst, Opcode::Unreachable);
                editor.drop_references(inst);
            }
            _ => {}
        }
    }
}
