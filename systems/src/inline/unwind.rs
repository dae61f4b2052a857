//! Sending the exceptions of an inlined body to where the `invoke` sent them.

use ahash::AHashMap;
use ecsir_engine::world::{Editor, NewInst, Place};
use ecsir_engine::*;

use super::callee::{Callee, call_has};
use super::copy::Splice;
use super::site::CallSite;

/// The intrinsics that can be invoked, by the start of their names.
const INVOKABLE: [&str; 6] = [
    "llvm.experimental.gc.statepoint",
    "llvm.experimental.patchpoint",
    "llvm.coro.resume",
    "llvm.coro.destroy",
    "llvm.coro.await.suspend",
    "llvm.wasm.",
];

/// The unwind edge of an `invoke` that was taken apart.
pub(super) struct Edge {
    pad: BlockId,
    /// What each phi of `pad` got by it.
    values: Vec<Value>,
}

impl Edge {
    /// Gives the phis of the pad their values for a new edge from `block`.
    fn add_source(&self, editor: &mut Editor<'_>, block: BlockId) {
        let phis: Vec<InstId> = editor.view().phis(self.pad).collect();
        phis.into_iter().zip(&self.values).for_each(|(phi, &value)| editor.add_incoming(phi, value, block));
    }
}

/// For each landing pad that an inlined `resume` has needed: the block that holds the rest of its code.
#[derive(Default)]
pub(super) struct Pads {
    bodies: AHashMap<BlockId, Handler>,
}

struct Handler {
    block: BlockId,
    /// A phi for each phi of the pad, then one for the exception.
    phis: Vec<InstId>,
}

impl Pads {
    /// Leaves an `invoke` as if it were a call followed by a jump, and returns its other edge.
    pub fn detach(&self, editor: &mut Editor<'_>, site: &CallSite, [normal, pad]: [BlockId; 2]) -> Edge {
        let block = editor.view().parent(site.call);
        let phis: Vec<InstId> = editor.view().phis(pad).collect();
        let values = phis.into_iter().filter_map(|phi| editor.remove_incoming(phi, block)).collect();
        editor.insert(Place::After(site.call), NewInst::jump(normal).at(site.loc));
        Edge { pad, values }
    }

    /// Makes all that could unwind out of the copied body go along `edge`.
    pub fn redirect(&mut self, editor: &mut Editor<'_>, edge: &Edge, callee: &Callee, splice: &Splice) {
        // Backwards, so that splitting a block at each of its calls moves each instruction once.
        for &(source, inst) in splice.insts.iter().rev() {
            let view = editor.view();
            let is_confined = || callee.summary.local_exits.confine(&callee.view(view.tables), source);
            match view.opcode(inst) {
                Opcode::Call if may_unwind(&view, inst) && !is_confined() => invoke(editor, edge, inst),
                Opcode::CatchSwitch if !view.op(inst).is_marked() && !is_confined() => {
                    editor.set_op(inst, view.op(inst).with_mark(true));
                    unwind_to_pad(editor, edge, inst);
                }
                Opcode::CleanupRet if view.unwind_target(inst).is_none() => unwind_to_pad(editor, edge, inst),
                Opcode::LandingPad => catch_also(editor, edge, inst),
                Opcode::Resume => self.resume_in_handler(editor, edge, inst),
                _ => {}
            }
        }
    }

    fn resume_in_handler(&mut self, editor: &mut Editor<'_>, edge: &Edge, resume: InstId) {
        let handler = self.bodies.entry(edge.pad).or_insert_with(|| split_pad(editor, edge.pad));
        let (block, exception) = (editor.view().parent(resume), editor.operand(resume, 0));
        for (&phi, &value) in handler.phis.iter().zip(edge.values.iter().chain([&exception])) {
            editor.add_incoming(phi, value, block);
        }
        editor.set_op(resume, Opcode::Br);
        editor.set_operands(resume, &[handler.block.into()]);
    }
}

fn may_unwind(view: &View<'_>, inst: InstId) -> bool {
    let callee = view.call(inst).map_or(Value::NONE, |call| call.callee);
    let name = callee.as_global().map_or(&[][..], |callee| view.tables.global_name(callee));
    match view.tables.as_const(callee) {
        _ if call_has(view, inst, AttrKind::NoUnwind) => false,
        Some(Const::Asm(asm)) => asm.flags.contains(AsmFlags::UNWIND),
        _ => !name.starts_with(Intrinsic::PREFIX) || INVOKABLE.iter().any(|start| name.starts_with(start.as_bytes())),
    }
}

fn invoke(editor: &mut Editor<'_>, edge: &Edge, call: InstId) {
    let (block, next) = (editor.view().parent(call), editor.view().next(call).expect("a call is no terminator"));
    let name = editor.suffixed_name(call, ".noexc");
    let normal = editor.split_block(next, name);
    editor.erase(editor.view().block(block).last);
    let mut operands = editor.operands(call).to_vec();
    operands.splice(operands.len() - 1..operands.len() - 1, [normal.into(), edge.pad.into()]);
    editor.set_op(call, Opcode::Invoke);
    editor.set_operands(call, &operands);
    // A call's weight is a count, and an invoke's are for its edges; only a call can be inexact.
    editor.set_attachment(call, FixedKind::Prof, Value::NONE);
    editor.set_attachment(call, FixedKind::FpMath, Value::NONE);
    edge.add_source(editor, block);
}

/// Gives a `catchswitch` or `cleanupret` that unwinds to the caller the edge's pad instead.
fn unwind_to_pad(editor: &mut Editor<'_>, edge: &Edge, inst: InstId) {
    let mut operands = editor.operands(inst).to_vec();
    operands.insert(1, edge.pad.into());
    editor.set_operands(inst, &operands);
    edge.add_source(editor, editor.view().parent(inst));
}

/// The unwinder now sees one frame, so an inner pad must stop for all that the outer one would.
fn catch_also(editor: &mut Editor<'_>, edge: &Edge, inner: InstId) {
    let view = editor.view();
    let outer = view.leader(edge.pad);
    let op = view.op(inner).with_mark(view.op(inner).is_marked() || view.op(outer).is_marked());
    let clauses = [view.operands(inner), view.operands(outer)].concat();
    editor.set_op(inner, op);
    editor.set_operands(inner, &clauses);
}

/// Moves all after a pad's `landingpad` to a block that plain jumps can reach, and where phis stand for its values.
fn split_pad(editor: &mut Editor<'_>, pad: BlockId) -> Handler {
    let view = editor.view();
    let landing = view.leader(pad);
    let (values, next): (Vec<InstId>, _) = (view.phis(pad).chain([landing]).collect(), view.next(landing));
    let next = next.expect("a landingpad is no terminator");
    let name = editor.suffixed_name(pad, ".body");
    let block = editor.split_block(next, name);
    let stand_in = |old: InstId| {
        // Replacing `old` wholesale needs no use lists, so the phi takes its value from a twin.
        let twin = editor.insert(Place::Before(old), NewInst::copy_of(&editor.view(), old));
        let phi = editor.insert(Place::Before(next), NewInst::phi(editor.view().ty(old), [(twin.into(), pad)]));
        editor.replace_later(old, phi);
        editor.erase(old);
        phi
    };
    Handler { block, phis: values.into_iter().map(stand_in).collect() }
}
