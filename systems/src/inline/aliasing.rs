//! Attaching alias scopes to the accesses of an inlined body.

use ecsir_engine::store::Tag;
use ecsir_engine::world::{Editor, Place};
use ecsir_engine::*;

use super::callee::Callee;
use super::copy::Splice;
use super::frame::Frame;
use super::scopes::Claims;
use super::site::CallSite;

/// Makes a fresh scope for each `noalias` parameter, and declares it where the call is.
pub(super) fn declare_scopes(
    editor: &mut Editor<'_>,
    site: &CallSite,
    callee: &Callee,
    parameters: &[usize],
    frame: &mut Frame,
) -> Vec<Value> {
    if parameters.is_empty() {
        return Vec::new();
    }
    let anonymous = |tables: &mut Tables, rest: &[Value]| {
        let itself = NodeId::new(tables[Tag::Node].len()).into();
        Value::from(tables.intern_tuple(&[&[itself], rest].concat(), true))
    };
    let domain = anonymous(editor.tables_mut(), Value::from(callee.symbol.name).some().as_slice());
    let declare = |&number: &usize| {
        let tables = editor.tables_mut();
        let name = tables.intern_str(format!("argument {number}").as_bytes());
        let scope = anonymous(tables, &[domain, name.into()]);
        let list = tables.intern_tuple(&[scope], false);
        let declaration = frame.call(tables, Intrinsic::NoAliasScopeDecl, &[], &[list.into()]);
        editor.insert(Place::Before(site.call), declaration.at(site.loc));
        scope
    };
    parameters.iter().map(declare).collect()
}

/// Gives each copied access the `scopes` that it is within or apart from, and what the call itself claimed.
pub(super) fn annotate(
    editor: &mut Editor<'_>,
    site: &CallSite,
    callee: &Callee,
    splice: &Splice,
    claims: &[Claims],
    scopes: &[Value],
) {
    use FixedKind::{AccessGroup, AliasScope, NoAlias};
    let inherited = [AliasScope, NoAlias, AccessGroup].map(|kind| (kind, members(&editor.view(), site.call, kind)));
    if scopes.is_empty() && inherited.iter().all(|(_, members)| members.is_empty()) {
        return;
    }
    let first = callee.columns().inst_rows(callee.func).start;
    for &(source, copy) in &splice.insts {
        use Opcode::*;
        if !matches!(editor.view().opcode(copy), Load | Store | AtomicRmw | CmpXchg | Call | Invoke) {
            continue;
        }
        let claims = claims.get(source.index() - first).copied().unwrap_or_default();
        for ((kind, inherited), bits) in inherited.iter().zip([claims.within, claims.apart_from, 0]) {
            if bits == 0 && inherited.is_empty() {
                continue;
            }
            let mut all = members(&editor.view(), copy, *kind);
            all.extend(scopes.iter().enumerate().filter(|(bit, _)| bits >> bit & 1 == 1).map(|(_, &scope)| scope));
            all.extend(inherited);
            let list = match all[..] {
                [group] if *kind == AccessGroup => group,
                _ => editor.tables_mut().intern_tuple(&all, false).into(),
            };
            editor.set_attachment(copy, *kind, list);
        }
    }
}

/// The scopes or access groups that an attachment lists. An access group can stand for the list of itself.
fn members(view: &View<'_>, inst: InstId, kind: FixedKind) -> Vec<Value> {
    let Some(list) = view.attachment(inst, kind) else { return Vec::new() };
    match view.tables.as_node(list) {
        Some(node) if kind != FixedKind::AccessGroup || !node.is_distinct() => node.elements().to_vec(),
        _ => vec![list],
    }
}
