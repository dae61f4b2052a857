//! What the calls in a callee's body inherit from the call that is inlined.

use ecsir_engine::world::{Editor, NewInst};
use ecsir_engine::*;

use super::callee::{call_has, is_musttail};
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
    // Only an intrinsic that never becomes a call may leave its funclet unsaid.
    let is_real_call = may_unwind || intrinsic.is_none_or(|intrinsic| intrinsic.name().starts_with("llvm.objc."));
    let funclet = site.funclet.filter(|_| is_real_call && view.parent_pad(inst).is_none());
    let forwarded = if is_musttail(&view, inst) { &site.args[site.param_count..] } else { &[] };
    if op.opcode() == Opcode::Call {
        editor.set_op(inst, op.with_tail(site.tail_for(op.tail())));
    }
    if gained == [None, None] && funclet.is_none() && forwarded.is_empty() && site.deopt_state.is_none() && !deoptimizes
    {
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
    let (op, args, targets) = (view.op(inst), [call.args, forwarded].concat(), call.targets.to_vec());
    let mut call = Call { args: &args, targets: &targets, bundle_shapes: &[], bundle_inputs: &[], ..call };
    let tables = editor.tables_mut();
    if let Some(pad) = funclet {
        shapes.push(Bundle::new(tables.intern_str(b"funclet"), 1));
        inputs.push(pad.into());
    }
    for (own, given) in (args.len() - forwarded.len()..args.len()).zip(site.param_count..) {
        let attrs = tables.attrs_at(site.attrs, AttrPosition::Param(given as u32)).0.to_vec();
        call.attrs = tables.edit_attrs(call.attrs, AttrPosition::Param(own as u32), |own| *own = attrs);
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
