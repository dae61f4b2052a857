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
use crate::vocab::dwarf::SUBPROGRAM_FLAGS;
use crate::vocab::{Field, NodeKind};

pub(super) struct DebugContext {
    kinds: Vec<NodeKind>,
    /// For a location or lexical block, the raw id of a node further out on the way to its subprogram; a walk along
    /// them shortens the way for the next. For any other node, one of the numbers below.
    outward: Vec<AtomicU32>,
    expressions: Vec<ExprInfo>,

    /// What each long tuple holds, so that sharing one does not multiply the work.
    long_lists: Mutex<AHashMap<NodeId, Sorts>>,
}

const DEAD_END: u32 = 0;
const DEFINED_SUBPROGRAM: u32 = 1;
const DECLARED_SUBPROGRAM: u32 = 2;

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
    pub fn new(tables: &Tables) -> Self {
        let pool = &tables[Tag::Node];
        let (mut kinds, mut outward) = (vec![NodeKind::Tuple; pool.len()], vec![DEAD_END; pool.len()]);
        let pages = kinds.par_chunks_mut(PAGE_ROWS).zip(outward.par_chunks_mut(PAGE_ROWS)).enumerate();
        pages.for_each(|(page, (kinds, outward))| {
            for_each_node(pool, page, |row, node| {
                let link = |outer: Option<NodeId>| {
                    outer.filter(|outer| outer.index() < pool.len()).map_or(DEAD_END, |outer| outer.0.raw())
                };
                kinds[row % PAGE_ROWS] = node.kind();
                outward[row % PAGE_ROWS] = match node.kind() {
                    NodeKind::Location => link(node.child(Field::InlinedAt).or_else(|| node.child(Field::Scope))),
                    NodeKind::LexicalBlock | NodeKind::LexicalBlockFile => link(node.child(Field::Scope)),
                    NodeKind::Subprogram
                        if node.get(Field::SpFlags).0.raw() & const { SUBPROGRAM_FLAGS.get("Definition") } != 0 =>
                    {
                        DEFINED_SUBPROGRAM
                    }
                    NodeKind::Subprogram => DECLARED_SUBPROGRAM,
                    _ => DEAD_END,
                };
            });
        });
        Self {
            kinds,
            outward: outward.into_iter().map(AtomicU32::new).collect(),
            expressions: (0..tables[Tag::Expr].len()).map(|row| ExprInfo::new(tables, ExprId::new(row))).collect(),

            long_lists: Mutex::default(),
        }
    }

    #[inline]
    pub fn has_node(&self, node: NodeId) -> bool {
        node.0.tag() == Tag::Node && node.index() < self.kinds.len()
    }

    #[inline]
    fn outward(&self, node: NodeId) -> u32 {
        self.outward.get(node.index()).map_or(DEAD_END, |link| link.load(Relaxed))
    }

    /// Whether `value` is a subprogram that is a definition; `None` if it is no subprogram.
    #[inline]
    fn is_definition(&self, value: Value) -> Option<bool> {
        match self.outward(value.as_node()?) {
            DEFINED_SUBPROGRAM => Some(true),
            DECLARED_SUBPROGRAM => Some(false),
            _ => None,
        }
    }

    /// The subprogram that a local scope is in, or whose code a location is in after inlining. `None` if the chain
    /// ends elsewhere or not at all.
    #[inline]
    fn owner(&self, start: Value) -> Option<NodeId> {
        let step = |node: NodeId| Value(Word::from_raw(self.outward(node))).as_node();
        let start = start.as_node()?;
        // Brent's way of finding a cycle leaves no marks that other threads could see.
        let (mut end, mut milestone, mut steps) = (start, NodeId::NONE, 0_usize);
        while let Some(outer) = step(end).filter(|_| end != milestone) {
            steps += 1;
            milestone = if steps.is_power_of_two() { end } else { milestone };
            end = outer;
        }
        let owner = self.is_definition(end.into()).map(|_| end);
        if steps > 2 {
            let mut node = start;
            while let Some(outer) = step(node) {
                self.outward[node.index()].store(owner.map_or(DEAD_END, |owner| owner.0.raw()), Relaxed);
                node = outer;
            }
        }
        owner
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
        self.debug.kinds.get(value.as_node()?.index()).copied()
    }

    /// `value`, if it is a node of this kind.
    #[inline]
    pub(super) fn node_of_kind(&self, value: Value, kind: NodeKind) -> Option<Node<'a>> {
        let node = self.tables.node(value.as_node().filter(|&node| self.debug.has_node(node))?);
        (node.kind() == kind).then_some(node)
    }

    pub(super) fn check_unit_list(&self, named: &NamedMetadata) -> Check {
        ensure!(
            self.tables.str(named.name) == b"llvm.dbg.cu",
            "`!{}` is not a name that debug info has",
            self.text(named.name)
        );
        let is_unit = |&unit: &Value| self.kind_of(unit) == Some(NodeKind::CompileUnit);
        ensure!(named.operands.iter().all(is_unit), "`!llvm.dbg.cu` can only list DICompileUnits");
        let is_current_version = |&flag: &Value| match self.node_of_kind(flag, NodeKind::Tuple).map(Node::elements) {
            Some(&[_, key, version]) => {
                key.as_str().is_some_and(|key| self.tables.str(key) == b"Debug Info Version")
                    && self.tables.as_u64(version) == Some(3)
            }
            _ => false,
        };
        ensure!(
            self.module.named_metadata("llvm.module.flags").iter().any(is_current_version),
            "`!llvm.dbg.cu` needs the module flag \"Debug Info Version\", with the value 3"
        );
        Ok(())
    }
}
