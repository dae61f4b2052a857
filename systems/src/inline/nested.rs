//! What the calls in a callee's body inherit from the call that is inlined.

use ecsir_engine::world::{Editor, NewInst};
use ecsir_engine::*;

use super::callee::call_has;
use super::site::CallSite;

/// Fits `inst`, a copy of one of the callee's calls, to its new surroundings.
pub(super) fn adapt(editor: &mut Editor<'_>, site: &CallSite, inst: InstId) {
    let view = editor.view();
    let (op, intrinsic) = (view.op(inst), view.intrinsic(inst));
    let deoptimizes = intrinsic == Some(Intrinsic::Deoptimize);
    let may_unwind = !call_has(&view, inst, AttrKind::NoUnwind);
    let is_strict = view.tables.attrs_at(site.caller.attrs, AttrPosition::Function).has(AttrKind::StrictFp);
    let gained = [
        (op.opcode() == Opcode::Call && site.never_unwinds && may_unwind && !deoptimizes).then_some(AttrKind::NoUnwind),
        is_strict.then_some(AttrKind::StrictFp),
    ];
    let funclet = site.funclet.filter(|_| may_unwind || intrinsic.is_none());
    if op.opcode() == Opcode::Call && op.tail() != TailKind::NoTail {
        let allowed = if site.tail == TailKind::NoTail { TailKind::None } else { site.tail };
        editor.set_op(inst, op.with_tail(op.tail().min(allowed)));
    }
    if gained == [None, None] && funclet.is_none() && site.deopt_state.is_none() && !deoptimizes {
        return;
    }

    let (view, mut shapes, mut inputs) = (editor.view(), Vec::new(), Vec::new());
    let Some(call) = view.call(inst) else { return };
    for (tag, own) in call.bundles() {
        // The state of the caller's frame comes before that of the callee's.
        let outer = site.deopt_state.as_deref().filter(|_| view.tables.str(tag) == b"deopt").unwrap_or_default();
        shapes.push(Bundle::new(tag, outer.len() + own.len()));
        inputs.extend([outer, own].concat());
    }
    let (op, args, targets) = (view.op(inst), call.args.to_vec(), call.targets.to_vec());
    let mut call = Call { args: &args, targets: &targets, bundle_shapes: &[], bundle_inputs: &[], ..call };
    let tables = editor.tables_mut();
    if let Some(pad) = funclet {
        shapes.push(Bundle::new(tables.intern_str(b"funclet"), 1));
        inputs.push(pad);
    }
    call.attrs = tables.edit_attrs(call.attrs, AttrPosition::Function, |attrs| {
        attrs.extend(gained.into_iter().flatten().map(Attr::flag));
    });
    if deoptimizes {
        return_from_caller(tables, site, &mut call);
    }
    let new = NewInst::from_call(tables, op, &Call { bundle_shapes: &shapes, bundle_inputs: &inputs, ..call });
    editor.set_type(inst, new.ty);
    editor.set_detail(inst, new.detail);
    editor.set_operands(inst, &new.operands);
    if deoptimizes {
        let ret = editor.view().block(editor.view().parent(inst)).last;
        editor.set_operands(ret, (new.ty != TypeId::VOID).then_some(inst.into()).as_slice());
        if new.ty == TypeId::VOID {
            editor.set_name(inst, StrId::NONE);
        }
    }
}

/// Deoptimizing now finishes the caller's frame too, so it gives the caller's result.
fn return_from_caller(tables: &mut Tables, site: &CallSite, call: &mut Call<'_>) {
    let [wanted, given] =
        [site.caller.value_ty, call.fn_ty].map(|ty| tables.fn_type(ty).map_or(TypeId::VOID, |ty| ty.ret));
    if wanted != given {
        let conv = call.callee.as_global().map_or(call.conv, |declared| tables.global(declared).conv);
        let declared = tables.declare_intrinsic(Intrinsic::Deoptimize, &[wanted]);
        tables.update_global(declared, |declared| declared.conv = conv);
        (call.callee, call.fn_ty) = (declared.into(), tables.global(declared).value_ty);
        call.attrs = tables.edit_attrs(call.attrs, AttrPosition::Return, Vec::clear);
    }
}
