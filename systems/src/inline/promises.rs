//! Keeping what a call's attributes promise of its arguments and result, on the calls that take its place.

use ecsir_engine::world::Editor;
use ecsir_engine::*;
use smallvec::SmallVec;

use super::callee::Callee;
use super::copy::Splice;
use super::site::CallSite;
use crate::effects::{always_continues, call_attrs, call_has};

/// A value that breaks one of these is poison.
const OF_VALUE: [AttrKind; 4] = [AttrKind::NonNull, AttrKind::Align, AttrKind::Range, AttrKind::NoFpClass];
/// A result that breaks one of these is undefined behaviour.
const OF_RESULT: [AttrKind; 3] = [AttrKind::NoUndef, AttrKind::Dereferenceable, AttrKind::DereferenceableOrNull];
const OF_ACCESS: [AttrKind; 2] = [AttrKind::ReadNone, AttrKind::ReadOnly];
/// What cannot stand beside [`OF_ACCESS`].
const OTHER_ACCESS: [AttrKind; 3] = [AttrKind::WriteOnly, AttrKind::Writable, AttrKind::Initializes];
/// With these, the callee may see another pointer than was passed, and `align` is part of the calling convention.
const IN_MEMORY: [AttrKind; 5] =
    [AttrKind::ByVal, AttrKind::ByRef, AttrKind::InAlloca, AttrKind::Preallocated, AttrKind::SRet];
/// How far before a `ret` the call that gives its value is looked for.
const RESULT_WINDOW: usize = 8;

type Attrs = SmallVec<[Attr; 4]>;

pub(super) fn pass_on(editor: &mut Editor<'_>, site: &CallSite, callee: &Callee, splice: &Splice) {
    let tables = editor.tables();
    let is_promise = |attr: &Attr| OF_VALUE.contains(&attr.kind()) || OF_ACCESS.contains(&attr.kind());
    let of_arguments =
        tables.attr_list(site.attrs).params().iter().any(|&set| tables.attr_set(set).0.iter().any(is_promise));
    let of_result = tables.attr_list(site.attrs).at(AttrPosition::Return).is_some();
    if !of_arguments && !of_result {
        return;
    }
    for &(source, copy) in &splice.insts {
        let view = callee.view(editor.tables());
        match view.opcode(source) {
            Opcode::Call | Opcode::Invoke if of_arguments => {
                for number in 0..view.call(source).map_or(0, |call| call.args.len()) {
                    let promised = of_argument(&callee.view(editor.tables()), site, source, number);
                    add(editor, copy, AttrPosition::Param(number as u32), &promised.unwrap_or_default());
                }
            }
            Opcode::Ret if of_result => {
                let Some((call, promised)) = of_returned_call(&view, site, source) else { continue };
                if let Some(copy) = splice.map.get(call).and_then(Value::as_inst) {
                    add(editor, copy, AttrPosition::Return, &promised);
                }
            }
            _ => {}
        }
    }
}

/// What holds of argument `number` of a call in the callee, if that is one of the callee's parameters.
///
/// `dereferenceable` is left out: the callee may have freed the memory by then.
fn of_argument(view: &View<'_>, site: &CallSite, inst: InstId, number: usize) -> Option<Attrs> {
    let (tables, call) = (view.tables, view.call(inst)?);
    let parameter = AttrPosition::Param(view.arg_number(call.args[number].as_arg()?) as u32);
    let outer = [site.attrs, view.symbol(view.func_of(inst)).attrs].map(|list| tables.attrs_at(list, parameter));
    let inner = call_attrs(tables, &call, AttrPosition::Param(number as u32));
    if has_any(&outer, &IN_MEMORY) || has_any(&inner, &IN_MEMORY) {
        return None;
    }
    let limits_access = !has_any(&inner, &OF_ACCESS) && !has_any(&inner, &OTHER_ACCESS);
    let holds = |attr: &Attr| OF_VALUE.contains(&attr.kind()) || (limits_access && OF_ACCESS.contains(&attr.kind()));
    Some(outer[0].0.iter().copied().filter(holds).collect())
}

/// The call whose result `ret` is sure to return as soon as it is made, with what holds of that result.
fn of_returned_call(view: &View<'_>, site: &CallSite, ret: InstId) -> Option<(InstId, Attrs)> {
    let inst = view.operands(ret).first()?.as_inst()?;
    let call = view.call(inst).filter(|_| view.intrinsic(inst) != Some(Intrinsic::Deoptimize))?;
    let earlier = view.insts(view.parent(ret)).rev().skip(1);
    let between = earlier.clone().take(earlier.take(RESULT_WINDOW).position(|other| other == inst)?);
    let leaves_memory = |other: InstId| match view.opcode(other) {
        Opcode::Call => view.intrinsic(other) == Some(Intrinsic::LifetimeEnd),
        Opcode::Store | Opcode::AtomicRmw | Opcode::CmpXchg | Opcode::Fence | Opcode::VaArg => false,
        _ => always_continues(view, other) && view.atomic(other).is_none(),
    };
    if !between.clone().all(leaves_memory) {
        return None;
    }

    // New poison must not reach anything that the old poison did not.
    let outer = view.tables.attrs_at(site.attrs, AttrPosition::Return);
    let is_only_returned = between.clone().all(|other| !view.operands(other).contains(&inst.into()));
    let traps = OF_RESULT.iter().any(|&kind| call_has(view.tables, &call, AttrPosition::Return, kind));
    let may_poison = outer.has(AttrKind::NoUndef) || (is_only_returned && !traps);
    let holds = |attr: &Attr| match attr.kind() {
        AttrKind::NoAlias => is_only_returned,
        kind => OF_RESULT.contains(&kind) || (may_poison && OF_VALUE.contains(&kind)),
    };
    Some((inst, outer.0.iter().copied().filter(holds).collect()))
}

fn has_any(sets: &[AttrSet<'_>], kinds: &[AttrKind]) -> bool {
    sets.iter().flat_map(|set| set.0).any(|attr| kinds.contains(&attr.kind()))
}

/// Gives a call the attributes that say more than those it has. Of two ranges, its own stays.
fn add(editor: &mut Editor<'_>, inst: InstId, position: AttrPosition, promised: &[Attr]) {
    let (view, detail) = (editor.view(), editor.view().detail(inst));
    let Some(call) = view.call(inst).filter(|_| !promised.is_empty()) else { return };
    let own = view.tables.attrs_at(call.attrs, position);
    let stronger = |&attr: &Attr| match (attr.kind(), own.get(attr.kind())) {
        (_, None) => Some(attr),
        (AttrKind::Range, _) => None,
        (AttrKind::NoFpClass, Some(held)) => Some(Attr::with_int(AttrKind::NoFpClass, held.int() | attr.int())),
        (_, Some(held)) => (attr.int() > held.int()).then_some(attr),
    };
    let gained: Attrs = promised.iter().filter_map(stronger).collect();
    if gained.is_empty() {
        return;
    }
    let (conv, attrs, bundles) = (call.conv, call.attrs, &call.bundle_shapes.to_vec());
    let attrs = editor.tables_mut().edit_attrs(attrs, position, |attrs| attrs.extend(gained));
    let extra = editor.tables_mut().intern_extra(Extra::Call { conv, attrs, bundles });
    editor.set_detail(inst, Detail { extra, ..detail });
}
