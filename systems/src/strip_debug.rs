//! `strip-debug`: removes all debug info. It follows no reference between debug-info nodes, so they need not be valid.

use ahash::AHashMap;
use ecsir_engine::store::Tag;
use ecsir_engine::world::Editor;
use ecsir_engine::*;

use crate::pipeline::{FunctionPass, Pass};

/// How deep the properties of a loop, such as follow-up loops, are searched for locations.
const MAX_NESTING: u32 = 8;

pub fn pass() -> Pass {
    Pass::module(|module, context| {
        let Module { tables, header, order, .. } = module;
        header.named_metadata.retain(|named| {
            !tables.str(named.name).starts_with(b"llvm.dbg.") && tables.str(named.name) != b"llvm.gcov"
        });
        for &id in order.get().iter() {
            let attachments = tables.with_attachment(tables.global(id).attachments, FixedKind::Dbg, Value::NONE);
            tables.update_global(id, |global| global.attachments = attachments);
        }
        context.run_on_functions(module, &FunctionPass::new(|| strip_bodies).spilling())
    })
}

fn strip_bodies(mut editor: Editor<'_>) {
    let (mut stripped_lists, mut stripped_nodes) = (AHashMap::new(), AHashMap::new());
    for inst in (0..editor.view().columns.ops.len()).map(InstId::new) {
        let view = editor.view();
        if view.opcode(inst).is_debug_record() {
            editor.erase(inst);
            continue;
        }
        let list = view.columns.attached[inst.index()].0;
        if view.loc(inst).is_some() {
            editor.set_loc(inst, NodeId::NONE);
        }
        let strip = || strip_attachments(editor.tables_mut(), list, &mut stripped_nodes);
        let stripped = list.some().map_or(list, |list| *stripped_lists.entry(list).or_insert_with(strip));
        if stripped != list {
            editor.set_attachments(inst, stripped);
        }
    }
}

fn strip_attachments(tables: &mut Tables, list: AttachId, known: &mut AHashMap<Value, Option<Value>>) -> AttachId {
    let mut attachments = tables.attachments(list).to_vec();
    attachments.retain_mut(|attachment| match attachment.kind.fixed() {
        Some(FixedKind::Loop) => {
            without_locations(tables, attachment.node, known, 0).map(|node| attachment.node = node).is_some()
        }
        kind => kind != Some(FixedKind::AssignId) && tables.md_kind_name(attachment.kind) != b"heapallocsite",
    });
    tables.intern_attachments(&attachments)
}

/// A loop's metadata without its locations; `None` if it says nothing else.
fn without_locations(
    tables: &mut Tables,
    value: Value,
    known: &mut AHashMap<Value, Option<Value>>,
    depth: u32,
) -> Option<Value> {
    let Some(node) = tables.as_node(value).filter(|_| depth < MAX_NESTING) else { return Some(value) };
    if node.kind() != NodeKind::Tuple {
        return None;
    }
    if let Some(&stripped) = known.get(&value) {
        return stripped;
    }
    let (before, distinct) = (node.elements().to_vec(), node.is_distinct());
    let names_itself = before.first() == Some(&value);
    let rest = &before[usize::from(names_itself)..];
    let mut kept: Vec<Value> =
        rest.iter().filter_map(|&element| without_locations(tables, element, known, depth + 1)).collect();
    let stripped = if kept == rest {
        Some(value)
    } else if kept.is_empty() {
        None
    } else {
        if names_itself {
            kept.insert(0, NodeId::new(tables[Tag::Node].len()).into());
        }
        Some(tables.intern_tuple(&kept, distinct || names_itself).into())
    };
    known.insert(value, stripped);
    stripped
}
