//! Stand-ins for what a log refers to without showing it.
//!
//! A dump of one function says `!12`, `#3` or `@table` and defines none of them. Where the module so far does not
//! settle what one is, a stand-in takes its place. That a later dump shows the real thing is no change.

use crate::ir::*;
use crate::store::Word;
use crate::tables::*;
use crate::vocab::{Field, NodeKind};

/// The name of a variable, the one string of a tuple, or the key of an attribute, that is a stand-in.
pub const MARK: &str = "ecsir.unseen";

/// The `atomGroup:` of a location whose scope is a stand-in, as is its line if that is 0.
const LOCATION_MARK: Value = Value(Word::int(Word::MAX_INT));

/// A stand-in for a location.
pub(crate) fn location(tables: &mut Tables, [line, column]: [Value; 2], scope: NodeId, inlined_at: NodeId) -> NodeId {
    let node = NodeBuilder::new(NodeKind::Location, false).with(Field::Line, line).with(Field::Column, column);
    let node = node.with(Field::Scope, scope).with(Field::InlinedAt, inlined_at);
    tables.intern_node(&node.with(Field::AtomGroup, LOCATION_MARK))
}

/// A stand-in for a variable or label in `scope`, or for a subprogram.
pub(crate) fn named(tables: &mut Tables, kind: NodeKind, scope: NodeId) -> NodeId {
    let name = tables.intern_str(MARK.as_bytes());
    tables.intern_node(&NodeBuilder::new(kind, false).with(Field::Name, name).with(Field::Scope, scope))
}

/// A stand-in for any other node.
pub(crate) fn tuple(tables: &mut Tables) -> NodeId {
    let mark = tables.md_string(MARK.as_bytes());
    tables.intern_tuple(&[mark], false)
}

/// A stand-in for a group of attributes.
pub(crate) fn attrs(tables: &mut Tables) -> AttrSetId {
    let key = tables.intern_str(MARK.as_bytes());
    tables.intern_attr_set(&[Attr::with_text(key, StrId::NONE)])
}

/// Whether the node is a stand-in.
pub fn is_node(tables: &Tables, id: NodeId) -> bool {
    let node = tables.node(id);
    let name = match (node.kind(), node.elements()) {
        (NodeKind::Location, _) => return node.get(Field::AtomGroup) == LOCATION_MARK,
        (NodeKind::Tuple, &[only]) => only,
        _ => node.get(Field::Name),
    };
    name.as_str().is_some_and(|name| tables.str(name) == MARK.as_bytes())
}

/// Whether the set is a stand-in.
pub fn is_attrs(tables: &Tables, id: AttrSetId) -> bool {
    tables.attr_set(id).text(tables, MARK).is_some()
}

/// Whether nothing is known of the global but its name and how it is used.
pub fn is_global(tables: &Tables, global: &Global) -> bool {
    is_attrs(tables, tables.attr_list(global.attrs).at(AttrPosition::Function))
}

/// Whether `old` is a stand-in that says nothing against `new`.
pub(super) fn may_stand_for(tables: &Tables, old: NodeId, new: NodeId) -> bool {
    let place = |id: NodeId| [Field::Line, Field::Column].map(|field| tables.node(id).get(field));
    is_node(tables, old) && (place(old) == [Value::NONE; 2] || place(old) == place(new))
}
