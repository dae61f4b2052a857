//! Removes the attributes and metadata that stop being true once any call may move every object.

use ahash::AHashMap;
use ecsir_engine::world::Editor;
use ecsir_engine::{AttachId, Attachment, AttrKind, AttrListId, AttrPosition, Detail, Extra, ExtraId, FixedKind};
use ecsir_engine::{AttrSetId, InstId, Intrinsic, Module, Opcode, Tables, Value};
use smallvec::SmallVec;

/// What is said of a pointer's memory: a collection frees, reads and writes it behind the program's back.
const OF_POINTERS: [AttrKind; 7] = [
    AttrKind::Dereferenceable,
    AttrKind::DereferenceableOrNull,
    AttrKind::NoAlias,
    AttrKind::NoFree,
    AttrKind::ReadNone,
    AttrKind::ReadOnly,
    AttrKind::WriteOnly,
];

pub(super) const OF_FUNCTIONS: [AttrKind; 3] = [AttrKind::Memory, AttrKind::NoFree, AttrKind::NoSync];

/// All else on a load or store goes, since what an unknown kind promises cannot be known.
const KEPT_ON_ACCESSES: [FixedKind; 8] = [
    FixedKind::Tbaa,
    FixedKind::Range,
    FixedKind::AliasScope,
    FixedKind::NonTemporal,
    FixedKind::NonNull,
    FixedKind::Align,
    FixedKind::Type,
    FixedKind::AssignId,
];

/// Strips every function's own attributes. Those of intrinsics stay, as they hold with or without a collector.
pub(super) fn strip_prototypes(module: &mut Module) {
    let mut stripped = AHashMap::new();
    for (id, function) in module.functions().collect::<Vec<_>>() {
        let tables = &mut module.tables;
        if !tables.str(function.name).starts_with(Intrinsic::PREFIX) {
            let attrs = *stripped.entry(function.attrs).or_insert_with(|| strip(tables, function.attrs, &OF_FUNCTIONS));
            tables.update_global(id, |function| function.attrs = attrs);
        }
    }
}

fn strip(tables: &mut Tables, list: AttrListId, of_function: &[AttrKind]) -> AttrListId {
    let mut sets = SmallVec::<[AttrSetId; 8]>::from_slice(tables.attr_list(list).0);
    for (index, set) in sets.iter_mut().enumerate() {
        let kinds = if index == AttrPosition::Function.index() { of_function } else { &OF_POINTERS };
        let attrs = tables.attr_set(*set).0;
        if attrs.iter().any(|attr| kinds.contains(&attr.kind())) {
            let kept: Vec<_> = attrs.iter().copied().filter(|attr| !kinds.contains(&attr.kind())).collect();
            *set = tables.intern_attr_set(&kept);
        }
    }
    if sets[..] == *tables.attr_list(list).0 { list } else { tables.intern_attr_list(&sets) }
}

/// A system that strips the calls, loads and stores of every function, with or without a collector.
pub(super) fn strip_bodies(mut editor: Editor<'_>) {
    let (mut extras, mut lists) = (AHashMap::<ExtraId, ExtraId>::new(), AHashMap::<AttachId, AttachId>::new());
    for inst in (0..editor.view().columns.ops.len()).map(InstId::new) {
        let view = editor.view();
        match view.opcode(inst) {
            Opcode::Call
                if view.operands(inst).len() == 3 && view.intrinsic(inst) == Some(Intrinsic::InvariantStart) =>
            {
                let ty = view.ty(inst);
                let poison = editor.tables_mut().poison(ty);
                editor.replace_later(inst, poison);
                editor.erase(inst);
            }
            Opcode::Call | Opcode::Invoke | Opcode::CallBr => {
                let detail = view.detail(inst);
                let extra =
                    *extras.entry(detail.extra).or_insert_with(|| strip_call(editor.tables_mut(), detail.extra));
                if extra != detail.extra {
                    editor.set_detail(inst, Detail { extra, ..detail });
                }
            }
            Opcode::Load | Opcode::Store => {
                if let Some(before) = view.columns.attached[inst.index()].0.some() {
                    let after = *lists.entry(before).or_insert_with(|| strip_access(editor.tables_mut(), before));
                    if after != before {
                        editor.set_attachments(inst, after);
                    }
                }
            }
            _ => {}
        }
    }
}

fn strip_call(tables: &mut Tables, extra: ExtraId) -> ExtraId {
    let Extra::Call { conv, attrs, bundles } = tables.extra(extra) else { return extra };
    let bundles = bundles.to_vec();
    let kept = strip(tables, attrs, &[]);
    if kept == attrs { extra } else { tables.intern_extra(Extra::Call { conv, attrs: kept, bundles: &bundles }) }
}

fn strip_access(tables: &mut Tables, list: AttachId) -> AttachId {
    let is_kept =
        |attachment: &Attachment| attachment.kind.fixed().is_some_and(|kind| KEPT_ON_ACCESSES.contains(&kind));
    let mut kept: SmallVec<[Attachment; 4]> = tables.attachments(list).iter().copied().filter(is_kept).collect();
    for attachment in kept.iter_mut().filter(|attachment| attachment.kind == FixedKind::Tbaa.into()) {
        attachment.node = mutable_tag(tables, attachment.node).unwrap_or(attachment.node);
    }
    if kept[..] == *tables.attachments(list) { list } else { tables.intern_attachments(&kept) }
}

/// A type-based alias tag without its claim that the memory is constant; `None` if it makes none.
fn mutable_tag(tables: &mut Tables, tag: Value) -> Option<Value> {
    let elements = tables.as_node(tag)?.elements();
    // In the newer format a type starts with its parent rather than its name, and a tag also has a size.
    let has_size = tables.as_node(*elements.get(1)?)?.elements().first()?.as_node().is_some();
    let (kept, flag) = elements.split_at_checked(3 + usize::from(has_size))?;
    let kept = (!tables.is_zero(*flag.first()?)).then(|| kept.to_vec())?;
    Some(tables.intern_tuple(&kept, false).into())
}
