//! What a whole module's text lists, and in which order. Each order is that of first use, as LLVM walks a module.

use smallvec::SmallVec;

use super::structs::Structs;
use crate::ir::*;
use crate::store::Tag;
use crate::tables::{AttrPosition, Const, Extra, GlobalKind, Node, Tables};
use crate::vocab::NodeKind;

/// Ids in the order first seen, each with its place in that order.
pub(super) struct FirstUses<I> {
    pub order: Vec<I>,
    /// By row: one more than the place, or zero.
    places: Vec<u32>,
}

impl<I: Id> FirstUses<I> {
    pub fn new(rows: usize) -> Self {
        Self { order: Vec::with_capacity(rows), places: vec![0; rows] }
    }

    #[inline(always)]
    pub fn contains(&self, id: I) -> bool {
        self.places[id.index()] != 0
    }

    /// Whether `id` is new.
    #[inline(always)]
    pub fn insert(&mut self, id: I) -> bool {
        let is_new = !self.contains(id);
        if is_new {
            self.order.push(id);
            self.places[id.index()] = self.order.len() as u32;
        }
        is_new
    }

    #[inline(always)]
    pub fn number(&self, id: I) -> u32 {
        self.places[id.index()].wrapping_sub(1)
    }
}

/// The globals of each kind, in order.
#[derive(Default)]
pub(super) struct Symbols {
    pub variables: Vec<GlobalId>,
    pub aliases: Vec<GlobalId>,
    pub ifuncs: Vec<GlobalId>,
    pub functions: Vec<GlobalId>,
}

pub(super) struct Numbering {
    pub symbols: Symbols,
    pub structs: Structs,
    pub comdats: Vec<ComdatId>,
    pub groups: FirstUses<AttrSetId>,
    pub nodes: FirstUses<NodeId>,
}

impl Numbering {
    pub fn of(module: &Module) -> Self {
        let mut symbols = Symbols::default();
        for (id, global) in module.globals() {
            match global.kind {
                GlobalKind::Absent => {}
                GlobalKind::Variable => symbols.variables.push(id),
                GlobalKind::Alias => symbols.aliases.push(id),
                GlobalKind::IFunc => symbols.ifuncs.push(id),
                GlobalKind::Function => symbols.functions.push(id),
            }
        }
        let (walk, (mut structs, comdats, groups)) = rayon::join(
            || NodeWalk::run(module, &symbols),
            || (Structs::of(module, &symbols, false), comdats(module, &symbols), groups(module, &symbols)),
        );
        if walk.may_name_structs {
            structs = Structs::of(module, &symbols, true);
        }
        Self { symbols, structs, comdats, groups, nodes: walk.nodes }
    }
}

fn comdats(module: &Module, symbols: &Symbols) -> Vec<ComdatId> {
    let mut comdats = FirstUses::new(module.tables[Tag::Comdat].len());
    for &id in symbols.functions.iter().chain(&symbols.variables) {
        if let Some(comdat) = module.tables.global(id).comdat.some() {
            comdats.insert(comdat);
        }
    }
    comdats.order
}

/// The attribute groups: those of variables, of functions, then of calls.
fn groups(module: &Module, symbols: &Symbols) -> FirstUses<AttrSetId> {
    let tables = &module.tables;
    let mut groups = FirstUses::new(tables[Tag::AttrSet].len());
    let mut add = |list: AttrListId| {
        if let Some(set) = tables.attr_list(list).at(AttrPosition::Function).some() {
            groups.insert(set);
        }
    };
    symbols.variables.iter().chain(&symbols.functions).for_each(|&id| add(tables.global(id).attrs));
    let mut extras = FirstUses::new(tables[Tag::Extra].len());
    for (view, func) in symbols.functions.iter().filter_map(|&id| module.body(id)) {
        for detail in &view.columns.details[view.packed_rows(func)] {
            if detail.extra.is_some()
                && extras.insert(detail.extra)
                && let Extra::Call { attrs, .. } = tables.extra(detail.extra)
            {
                add(attrs);
            }
        }
    }
    groups
}

/// Puts the operands of `node` that `wanted` accepts on `stack`, so that they come off in LLVM's operand order.
#[inline(always)]
pub(crate) fn push_operands(node: Node<'_>, stack: &mut Vec<Value>, mut wanted: impl FnMut(Value) -> bool) {
    let start = stack.len();
    for &word in node.record()[1..].iter().rev() {
        if wanted(Value(word)) {
            stack.push(Value(word));
        }
    }
    if stack.len() - start > 1 && !matches!(node.kind(), NodeKind::Tuple | NodeKind::Location | NodeKind::Generic) {
        let fields = node.fields().filter(|&(_, value)| wanted(value));
        let mut operands: SmallVec<[(u8, Value); 8]> = fields.map(|(spec, value)| (spec.operand, value)).collect();
        operands.sort_unstable_by_key(|&(operand, _)| operand);
        stack.truncate(start);
        stack.extend(operands.iter().rev().map(|&(_, value)| value));
    }
}

/// Numbers nodes in depth-first preorder.
struct NodeWalk<'a> {
    tables: &'a Tables,
    nodes: FirstUses<NodeId>,
    stack: Vec<Value>,
    /// Whether a node holds a constant other than a number. Only then need the search for structs enter metadata.
    may_name_structs: bool,
}

impl<'a> NodeWalk<'a> {
    fn run(module: &'a Module, symbols: &Symbols) -> Self {
        let tables = &module.tables;
        let nodes = FirstUses::new(tables[Tag::Node].len());
        let mut walk = Self { tables, nodes, stack: Vec::new(), may_name_structs: false };
        for &id in symbols.variables.iter().chain(&symbols.ifuncs) {
            walk.attachments(tables.global(id).attachments);
        }
        module.header.named_metadata.iter().flat_map(|named| &named.operands).for_each(|&operand| walk.visit(operand));
        for &id in &symbols.functions {
            walk.attachments(tables.global(id).attachments);
            if let Some((view, func)) = module.body(id) {
                view.packed_rows(func).for_each(|row| walk.inst(&view, InstId::new(row)));
            }
        }
        walk
    }

    #[inline]
    fn inst(&mut self, view: &View<'_>, inst: InstId) {
        let opcode = view.opcode(inst);
        if opcode.is_debug_record() || opcode.is_call() || opcode.is_exception_pad() {
            // A killed location is a node, and comes before the record's variable.
            if let Some(record) = view.debug_record(inst) {
                record.locations.iter().for_each(|&location| self.visit(location));
            }
            view.operands(inst).iter().for_each(|&operand| self.visit(operand));
        }
        self.visit(view.loc(inst).into());
        self.attachments(view.columns.attached[inst.index()].0);
    }

    #[inline]
    fn attachments(&mut self, list: AttachId) {
        self.tables.attachments(list).iter().for_each(|attachment| self.visit(attachment.node));
    }

    #[inline(always)]
    fn visit(&mut self, root: Value) {
        if root.as_node().is_some_and(|id| !self.nodes.contains(id)) {
            self.descend(root);
        }
    }

    fn descend(&mut self, root: Value) {
        let Self { tables, nodes, stack, may_name_structs } = self;
        stack.push(root);
        while let Some(value) = stack.pop() {
            let id = NodeId(value.0);
            if nodes.insert(id) {
                push_operands(tables.node(id), stack, |operand| {
                    if let Some(constant) = operand.as_const() {
                        *may_name_structs |= !matches!(tables.constant(constant), Const::Int(_) | Const::Float(_));
                    }
                    operand.as_node().is_some_and(|child| !nodes.contains(child))
                });
            }
        }
    }
}
