//! The part of a dump's numbering of metadata that can be worked out.
//!
//! LLVM numbers what the variables and the named metadata lead to, then what the function's subprogram leads to, which
//! in optimised code includes its local variables. Function passes change neither, so the same walk over the module so
//! far gives the same numbers, as long as it arrives at the number that the dump gives the subprogram.

use ahash::{AHashMap, AHashSet};

use super::fragment::Fragment;
use super::history::History;
use crate::ir::*;
use crate::tables::{GlobalKind, Tables};
use crate::text::write::push_operands;
use crate::vocab::FixedKind;

/// Nodes in the order of their numbers.
#[derive(Default)]
struct Walk {
    order: Vec<NodeId>,
    seen: AHashSet<NodeId>,
}

impl Walk {
    fn visit(&mut self, tables: &Tables, root: Value, is_numbered: impl Fn(NodeId) -> bool) {
        let mut stack = vec![root];
        while let Some(value) = stack.pop() {
            if let Some(id) = value.as_node().filter(|&id| !is_numbered(id) && self.seen.insert(id)) {
                self.order.push(id);
                push_operands(tables.node(id), &mut stack, |operand| operand.as_node().is_some());
            }
        }
    }
}

/// Valid until the next whole module is imported.
#[derive(Default)]
pub(super) struct Numbering {
    /// What comes before any function.
    shared: Option<Walk>,
    /// Whether the last function's dump bore the walk out. A loop's has no header to tell.
    is_borne_out: bool,
}

impl Numbering {
    /// The nodes of the history that nodes of `fragment`, a dump of `function`, are.
    pub fn known(
        &mut self,
        history: &History,
        function: GlobalId,
        fragment: &Fragment<'_>,
    ) -> AHashMap<NodeId, NodeId> {
        let subprogram_of =
            |tables: &Tables, id: GlobalId| tables.attachment(tables.global(id).attachments, FixedKind::Dbg)?.as_node();
        let tables = &history.tables;
        let Some(subprogram) = subprogram_of(tables, function) else { return AHashMap::new() };
        let shared = self.shared.get_or_insert_with(|| {
            let globals = history.order().iter().map(|&id| tables.global(id));
            let variables = globals.filter(|global| global.kind == GlobalKind::Variable);
            let attached =
                variables.flat_map(|global| tables.attachments(global.attachments)).map(|attachment| attachment.node);
            let named = history.header.named_metadata.iter().flat_map(|named| named.operands.iter().copied());
            let mut walk = Walk::default();
            attached.chain(named).for_each(|root| walk.visit(tables, root, |_| false));
            walk
        });
        let mut own = Walk::default();
        own.visit(tables, subprogram.into(), |id| shared.seen.contains(&id));
        let numbered = |number: u32| match (number as usize).checked_sub(shared.order.len()) {
            Some(place) => own.order.get(place).copied(),
            // A filter may hide that variables went, which changes the order of these nodes and not their count.
            None => Some(shared.order[number as usize]).filter(|_| own.order.is_empty()),
        };
        if let Some(header) =
            subprogram_of(&fragment.module.tables, fragment.function).and_then(|id| fragment.nodes.get(&id))
        {
            self.is_borne_out = numbered(header.number) == Some(subprogram);
        }
        let mentions = fragment.nodes.iter().filter(|_| self.is_borne_out);
        mentions.filter_map(|(&id, mention)| Some((id, numbered(mention.number)?))).collect()
    }
}
