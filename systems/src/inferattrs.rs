//! `inferattrs`: gives declarations of known C library functions the attributes that their standard promises.

use ecsir_engine::*;

use crate::libc::Library;
use crate::pipeline::Pass;

pub(crate) fn pass() -> Pass {
    Pass::module(|module, context| {
        context.journal.count("declarations marked", mark_declarations(module) as u64);
        Ok(())
    })
}

/// Marks the declarations of `module`, and gives how many changed.
pub fn mark_declarations(module: &mut Module) -> usize {
    let library = Library::of(module);
    let declarations: Vec<(GlobalId, Global)> =
        module.functions().filter(|(_, global)| global.is_declaration()).collect();
    let (tables, mut changed) = (&mut module.tables, 0);
    for (id, global) in declarations {
        let own = tables.attrs_at(global.attrs, AttrPosition::Function);
        if own.has(AttrKind::OptNone) || tables.global_name(id).starts_with(Intrinsic::PREFIX) {
            continue;
        }
        let known = library
            .function(tables, id)
            .filter(|known| !own.has(AttrKind::NoBuiltin) && !known.is_disabled_by(tables, own));
        let mut list = global.attrs;
        for (at, attr) in known.map(|known| known.attributes(tables)).unwrap_or_default() {
            list = add(tables, list, at, attr);
        }
        for kind in implied(tables.attrs_at(list, AttrPosition::Function)) {
            list = add(tables, list, AttrPosition::Function, Attr::flag(kind));
        }
        changed += usize::from(list != global.attrs);
        tables.update_global(id, |global| global.attrs = list);
    }
    tables.seal();
    changed
}

/// The function attributes that follow from others.
fn implied(attrs: AttrSet<'_>) -> impl Iterator<Item = AttrKind> + use<> {
    let consequences = [
        (attrs.memory() == MemoryEffects::NONE && !attrs.has(AttrKind::Convergent), AttrKind::NoSync),
        (!attrs.memory().may_write(), AttrKind::NoFree),
        (attrs.has(AttrKind::WillReturn), AttrKind::MustProgress),
    ];
    consequences.into_iter().filter_map(|(holds, kind)| holds.then_some(kind))
}

/// `list` with `attr`, unless that would weaken or contradict what it says.
fn add(tables: &mut Tables, list: AttrListId, at: AttrPosition, mut attr: Attr) -> AttrListId {
    use AttrKind::*;
    let anywhere = |kind: AttrKind| tables.attr_list(list).0.iter().any(|&set| tables.attr_set(set).has(kind));
    let present = tables.attrs_at(list, at);
    let has_any = |kinds: &[AttrKind]| kinds.iter().any(|&kind| present.has(kind));
    let is_unwanted = match attr.kind() {
        Memory => {
            attr = Attr::with_int(Memory, present.memory().intersection(MemoryEffects(attr.int())).0);
            anywhere(Writable)
        }
        Captures => false,
        ReadOnly | WriteOnly => has_any(&[ReadNone, ReadOnly, WriteOnly, Writable, InAlloca]),
        Returned => anywhere(Returned) || present.has(SRet),
        Cold => present.has(Hot),
        Text => present.0.iter().any(|own| own.is(Text) && own.text().0 == attr.text().0),
        kind => present.has(kind),
    };
    if is_unwanted { list } else { tables.edit_attrs(list, at, |attrs| attrs.push(attr)) }
}
