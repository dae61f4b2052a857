//! Making `DILocation`s from others.

use ecsir_engine::store::{Tag, Word};
use ecsir_engine::{Field, Node, NodeBuilder, NodeId, NodeKind, Tables, Value};
use smallvec::SmallVec;

/// Far more than any real nesting of scopes or inlined calls, and an end to a cycle of them.
const MAX_NESTING: usize = 4096;

type Chain = SmallVec<[NodeId; 16]>;
/// A line and a column.
type Position = [Value; 2];

#[inline]
fn location([line, column]: Position, scope: Value, inlined_at: Value) -> NodeBuilder {
    let mut node = NodeBuilder::new(NodeKind::Location, false);
    node.set(Field::Line, line);
    node.set(Field::Column, column);
    node.set(Field::Scope, scope);
    node.set(Field::InlinedAt, inlined_at);
    node
}

/// Line 0 in the scope of `loc`: where the compiler's own instructions are said to be.
pub fn line_zero(tables: &mut Tables, loc: NodeId) -> NodeId {
    let Some(node) = loc.some().map(|loc| tables.node(loc)) else { return loc };
    let zero = location(Position::default(), node.get(Field::Scope), node.get(Field::InlinedAt));
    add(tables, &zero)
}

/// A location for an instruction of a loaded chunk. It may repeat one of the module's until the overlay is merged.
#[inline]
fn add(tables: &mut Tables, location: &NodeBuilder) -> NodeId {
    let mut record = SmallVec::<[Word; 10]>::new();
    location.encode(&mut record);
    NodeId::new(tables[Tag::Node].intern_own(&record))
}

/// `loc`, then each call that it was inlined at.
fn frames(tables: &Tables, loc: NodeId) -> Chain {
    std::iter::successors(Some(loc), |&loc| tables.node(loc).child(Field::InlinedAt)).take(MAX_NESTING).collect()
}

/// The scopes around `loc`, out to its subprogram.
fn scopes(tables: &Tables, loc: NodeId) -> impl Iterator<Item = NodeId> {
    std::iter::successors(tables.node(loc).child(Field::Scope), |&scope| outer(tables, scope)).take(MAX_NESTING)
}

#[inline]
fn outer(tables: &Tables, scope: NodeId) -> Option<NodeId> {
    Some(tables.node(scope)).filter(|node| node.kind() != NodeKind::Subprogram)?.child(Field::Scope)
}

/// The innermost scope around both. It is usually near, so the two walks take turns.
fn common_scope(tables: &Tables, mut ends: [Option<NodeId>; 2]) -> Option<NodeId> {
    let mut seen = Chain::new();
    while seen.len() < 2 * MAX_NESTING && ends != [None; 2] {
        for &scope in ends.iter().flatten() {
            if seen.contains(&scope) {
                return Some(scope);
            }
            seen.push(scope);
        }
        ends = ends.map(|end| outer(tables, end?));
    }
    None
}

#[inline]
fn position(node: Node<'_>) -> Position {
    [node.get(Field::Line), node.get(Field::Column)]
}

/// The location of an instruction that stands for two: as much as theirs have in common.
pub fn merge(tables: &mut Tables, one: NodeId, other: NodeId) -> NodeId {
    if one == other || one.is_none() || other.is_none() {
        return if one == other { one } else { NodeId::NONE };
    }
    let inlined_at = tables.node(one).get(Field::InlinedAt);
    if inlined_at == tables.node(other).get(Field::InlinedAt)
        && let Some(frame) = merge_frames(tables, one, other, inlined_at)
    {
        return add(tables, &frame);
    }
    let (ones, others) = (frames(tables, one), frames(tables, other));
    let instance = |loc: NodeId| (scopes(tables, loc).last(), tables.node(loc).get(Field::InlinedAt));
    // From the innermost inlined call that both are in, inwards for as long as they stay in the same subprogram.
    let shared = others.iter().enumerate().find_map(|(depth, &other)| {
        let wanted = instance(other);
        Some((ones.iter().position(|&one| instance(one) == wanted)?, depth))
    });
    let mut merged = Value::NONE;
    if let Some((one_depth, other_depth)) = shared {
        merged = tables.node(ones[one_depth]).get(Field::InlinedAt);
        for (&one, &other) in ones[..=one_depth].iter().rev().zip(others[..=other_depth].iter().rev()) {
            let Some(frame) = merge_frames(tables, one, other, merged) else { break };
            merged = tables.intern_node(&frame).into();
        }
    }
    let scope = tables.node(one).get(Field::Scope);
    merged.as_node().unwrap_or_else(|| tables.intern_node(&location(Position::default(), scope, Value::NONE)))
}

fn merge_frames(tables: &mut Tables, one: NodeId, other: NodeId, inlined_at: Value) -> Option<NodeBuilder> {
    let own = [tables.node(one).child(Field::Scope)?, tables.node(other).child(Field::Scope)?];
    let mut scope = if own[0] == own[1] { own[0] } else { common_scope(tables, own.map(Some))? };
    let file = |tables: &Tables, scope: NodeId| tables.node(scope).get(Field::File);
    let files = [file(tables, own[0]), file(tables, own[1])];
    if one != other && own[0] != own[1] && files != [file(tables, scope); 2] {
        // Textual inclusion: look for a scope of each that starts at the same place in the same file.
        let (ones, others) = (places(tables, one), places(tables, other));
        let &(own, place) = others.iter().find(|(_, place)| ones.iter().any(|(_, known)| known == place))?;
        let mut alike = ones.iter().filter(|(_, known)| *known == place).map(|&(scope, _)| scope);
        let found = if alike.clone().any(|scope| scope == own) { own } else { alike.next()? };
        if found != scope && tables.node(found).kind() != NodeKind::Subprogram {
            let mut copy = NodeBuilder::from_node(tables.node(found)).with(Field::Scope, scope);
            copy.distinct = false;
            scope = tables.intern_node(&copy);
        } else {
            scope = found;
        }
        if files != [file(tables, scope); 2] {
            return Some(location(place.1, scope.into(), inlined_at));
        }
    }
    let (one, other) = (tables.node(one), tables.node(other));
    let ([line, column], [other_line, other_column]) = (position(one), position(other));
    let kept = |value, same: bool| if same { value } else { Value::NONE };
    let same_line = line == other_line;
    let implicit = one.get(Field::IsImplicitCode).min(other.get(Field::IsImplicitCode));
    let mut merged =
        location([kept(line, same_line), kept(column, same_line && column == other_column)], scope.into(), inlined_at);
    // Of the two atoms that are in this inlined instance, the one of higher precedence stays.
    let atoms = [one, other].into_iter().filter(|loc| same_line && loc.get(Field::InlinedAt) == inlined_at);
    let atoms = atoms.map(|loc| (loc.get(Field::AtomRank), loc.get(Field::AtomGroup)));
    if let Some((rank, group)) = atoms.filter(|&(rank, _)| rank.0 != Word::NONE).min() {
        merged = merged.with(Field::AtomGroup, group).with(Field::AtomRank, rank);
    }
    Some(merged.with(Field::IsImplicitCode, implicit))
}

/// Each scope around `loc`, with its file and where it starts. One that does not say starts where its child does.
fn places(tables: &Tables, loc: NodeId) -> Vec<(NodeId, (Value, Position))> {
    let mut start = position(tables.node(loc));
    let place = |scope: NodeId| {
        if tables.node(scope).kind() != NodeKind::LexicalBlockFile {
            start = position(tables.node(scope));
        }
        (scope, (tables.node(scope).get(Field::File), start))
    };
    scopes(tables, loc).map(place).collect()
}
