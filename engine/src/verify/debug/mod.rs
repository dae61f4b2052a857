//! Metadata nodes, and debug info: its nodes, expressions, scopes and records.

mod expression;
mod fields;
mod nodes;
mod reach;
mod records;

use std::sync::Mutex;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use ahash::AHashMap;
use rayon::prelude::*;

use self::expression::ExprInfo;
use self::fields::Sorts;
use super::context::Context;
use super::fault::{Check, Fault, MAX_FAULTS};
use crate::ir::*;
use crate::store::{PAGE_ROWS, Pool, Tag, Word};
use crate::tables::{Node, Tables};
use crate::vocab::{Field, NodeKind};

pub(super) struct DebugContext {
    /// The kind of each node; empty where so few will be asked about that looking at them is cheaper.
    kinds: Vec<NodeKind>,
    /// For each location and local scope, the raw id of its subprogram, `NO_OWNER`, or zero until that is known.
    owners: Vec<AtomicU32>,
    expressions: Vec<ExprInfo>,

    /// What each long tuple holds, so that sharing one does not multiply the work.
    long_lists: Mutex<AHashMap<NodeId, Sorts>>,
}

const NO_OWNER: u32 = 1;

/// Calls `visit` with each node of a page.
#[inline]
fn for_each_node<'a>(pool: &'a Pool<Word>, page: usize, mut visit: impl FnMut(usize, Node<'a>)) {
    let first = page * PAGE_ROWS;
    if first + PAGE_ROWS <= pool.sealed_len() {
        pool.pages()[page].get().records().zip(first..).for_each(|(record, row)| visit(row, Node::new(record)));
    } else {
        (first..pool.len().min(first + PAGE_ROWS)).for_each(|row| visit(row, Node::new(pool.get(row))));
    }
}

impl DebugContext {
    pub fn new(tables: &Tables, checks_all_nodes: bool) -> Self {
        let pool = &tables[Tag::Node];
        let mut kinds = vec![NodeKind::Tuple; if checks_all_nodes { pool.len() } else { 0 }];
        kinds.par_chunks_mut(PAGE_ROWS).enumerate().for_each(|(page, kinds)| {
            for_each_node(pool, page, |row, node| kinds[row % PAGE_ROWS] = node.kind());
        });
        Self {
            kinds,
            owners: std::iter::repeat_with(AtomicU32::default).take(pool.len()).collect(),
            expressions: (0..tables[Tag::Expr].len()).map(|row| ExprInfo::new(tables, ExprId::new(row))).collect(),

            long_lists: Mutex::default(),
        }
    }

    #[inline]
    pub fn has_node(&self, node: NodeId) -> bool {
        node.0.tag() == Tag::Node && node.index() < self.owners.len()
    }
}

impl<'a> Context<'a> {
    /// The first faults of the nodes from row `first` on. A node that nothing refers to is not part of the module.
    pub(super) fn check_nodes(&self, first: usize) -> Vec<Fault> {
        let pool = &self.tables[Tag::Node];
        let check_page = |page: usize| {
            let mut suspects = Vec::new();
            for_each_node(pool, page, |row, node| {
                if row >= first && self.check_node(NodeId::new(row), node).is_err() {
                    suspects.push(NodeId::new(row));
                }
            });
            suspects
        };
        let suspects: Vec<NodeId> =
            (first / PAGE_ROWS..pool.len().div_ceil(PAGE_ROWS)).into_par_iter().flat_map_iter(check_page).collect();
        if suspects.is_empty() {
            return Vec::new();
        }
        let reachable = reach::reachable_nodes(self.module);
        let fault = |id: NodeId| Some(self.check_node(id, self.tables.node(id)).err()?.at(Site::Node(id)));
        suspects.into_iter().filter(|id| reachable[id.index()]).filter_map(fault).take(MAX_FAULTS).collect()
    }

    /// The kind of `value`, if it is a node.
    #[inline]
    fn kind_of(&self, value: Value) -> Option<NodeKind> {
        let node = value.as_node()?;
        self.debug
            .kinds
            .get(node.index())
            .copied()
            .or_else(|| self.debug.has_node(node).then(|| self.tables.node(node).kind()))
    }

    /// `value`, if it is a node of this kind.
    #[inline]
    pub(super) fn node_of_kind(&self, value: Value, kind: NodeKind) -> Option<Node<'a>> {
        let node = self.tables.node(value.as_node().filter(|&node| self.debug.has_node(node))?);
        (node.kind() == kind).then_some(node)
    }

    /// The subprogram that a local scope is in, or whose code a location is in after inlining. `None` if the chain
    /// ends elsewhere or not at all.
    #[inline]
    fn owner(&self, start: Value) -> Option<NodeId> {
        let start = start.as_node()?;
        let raw = match self.debug.owners.get(start.index())?.load(Relaxed) {
            0 => self.find_owner(start),
            known => known,
        };
        (raw != NO_OWNER).then(|| NodeId(Word::from_raw(raw)))
    }

    fn find_owner(&self, start: NodeId) -> u32 {
        let mut path = smallvec::SmallVec::<[NodeId; 16]>::new();
        let mut id = start;
        let raw = loop {
            match self.debug.owners.get(id.index()).map_or(NO_OWNER, |owner| owner.load(Relaxed)) {
                0 => {}
                known => break known,
            }
            // A cycle meets the node that was passed at half the distance, without marks that other threads could see.
            if path.get(path.len() / 2) == Some(&id) {
                break NO_OWNER;
            }
            path.push(id);
            let node = self.tables.node(id);
            let outer = match node.kind() {
                NodeKind::Subprogram => break id.0.raw(),
                NodeKind::Location => node.child(Field::InlinedAt).or_else(|| node.child(Field::Scope)),
                NodeKind::LexicalBlock | NodeKind::LexicalBlockFile => node.child(Field::Scope),
                _ => None,
            };
            match outer {
                Some(outer) => id = outer,
                None => break NO_OWNER,
            }
        };
        path.iter().for_each(|id| self.debug.owners[id.index()].store(raw, Relaxed));
        raw
    }

    pub(super) fn check_unit_list(&self, named: &NamedMetadata) -> Check {
        ensure!(
            self.tables.str(named.name) == b"llvm.dbg.cu",
            "`!{}` is not a name that debug info has",
            self.text(named.name)
        );
        let is_unit = |&unit: &Value| self.kind_of(unit) == Some(NodeKind::CompileUnit);
        ensure!(named.operands.iter().all(is_unit), "`!llvm.dbg.cu` can only list DICompileUnits");
        Ok(())
    }
}
