//! From the numbers that text gives nodes to their rows.

use rayon::prelude::*;

use crate::limits::MAX_NODE_NUMBER;
use crate::store::{Interner, Keying, Pool, Tag, Word};
use crate::{Field, Node, NodeId, NodeKind, StrId, Tables, Value, dwarf};

/// What each node number stands for.
///
/// In text that LLVM printed, node `!N` is the `N`th and no two are equal, so numbers are rows already and nothing is
/// stored or rewritten.
#[derive(Default)]
pub(super) struct Numbering {
    /// Numbers below this are their own rows.
    in_order: u32,
    others: ahash::AHashMap<u32, Value>,
    needed: u32,
}

impl Numbering {
    /// False if `number` was taken.
    #[inline]
    pub fn define(&mut self, number: u32, value: Value) -> bool {
        if number == self.in_order && value.0 == Word::new(Tag::Node, number as usize) && self.others.is_empty() {
            self.in_order += 1;
            return true;
        }
        number >= self.in_order && self.others.insert(number, value).is_none()
    }

    /// Notes that numbers below `count` may be referred to.
    pub fn require(&mut self, count: u32) {
        self.needed = self.needed.max(count);
    }

    pub fn is_identity(&self) -> bool {
        self.others.is_empty() && self.needed <= self.in_order
    }

    #[inline]
    pub fn get(&self, number: u32) -> Option<Value> {
        if number < self.in_order {
            Some(Value(Word::new(Tag::Node, number as usize)))
        } else {
            self.others.get(&number).copied()
        }
    }

    /// Whether every number from 0 to the highest that is referred to is defined.
    pub fn is_complete(&self) -> bool {
        self.needed <= self.in_order + self.others.len() as u32
            && (self.in_order..self.needed.min(MAX_NODE_NUMBER + 1)).all(|number| self.others.contains_key(&number))
    }

    /// `word` with a node's number replaced by what it stands for.
    #[inline]
    pub fn map(&self, word: Word) -> Word {
        if word.tag() == Tag::Node { self.get(word.payload()).unwrap_or_default().0 } else { word }
    }
}

/// Composite types by their `identifier:`. As in `opt`, each is distinct and the only one with its identifier.
#[derive(Default)]
pub(super) struct IdentifiedTypes {
    /// The first definition, or else the first declaration.
    kept: ahash::AHashMap<StrId, NodeId>,
    repeats: Vec<(NodeId, StrId)>,
}

impl IdentifiedTypes {
    pub fn add(&mut self, tables: &mut Tables, id: NodeId) {
        const DECLARATION: u64 = dwarf::FLAGS.get("FwdDecl") as u64;
        let node = tables.node(id);
        let Some(identifier) = node.text(Field::Identifier).some() else { return };
        let kept = self.kept.entry(identifier).or_insert(id);
        if *kept != id {
            let earlier = tables.node(*kept);
            if earlier.get(Field::Tag) != node.get(Field::Tag) {
                return;
            }
            let declares = |node: Node<'_>| node.number(tables, Field::Flags) & DECLARATION != 0;
            let repeat = if declares(earlier) && !declares(node) { std::mem::replace(kept, id) } else { id };
            self.repeats.push((repeat, identifier));
        }
        tables[Tag::Node].get_mut(id.index())[0] = Node::header(NodeKind::CompositeType, true);
    }

    pub fn has_repeats(&self) -> bool {
        !self.repeats.is_empty()
    }
}

/// Rewrites the node table from numbers to rows and merges nodes that are equal. Returns each old row's new one.
pub(super) fn resolve_nodes(tables: &mut Tables, numbering: &Numbering, types: &IdentifiedTypes) -> Vec<Word> {
    let mut rows = Vec::new();
    tables[Tag::Node].rewrite(|nodes| {
        let map_page = |page: &mut [Word]| page.iter_mut().for_each(|word| *word = numbering.map(*word));
        nodes.items_mut().into_par_iter().for_each(map_page);

        let twins = first_twins(nodes, types);
        let mut count = 0;
        for (row, &twin) in twins.iter().enumerate() {
            rows.push(Word::new(Tag::Node, count));
            count += usize::from(twin == row);
        }
        rows = twins.iter().map(|&twin| rows[twin]).collect();

        let (mut merged, mut record) = (Pool::default(), Vec::new());
        for row in (0..nodes.len()).filter(|&row| twins[row] == row) {
            record.clear();
            record.extend(
                nodes.get(row).iter().map(|&word| if word.tag() == Tag::Node { rows[word.index()] } else { word }),
            );
            merged.push(&record);
        }
        *nodes = merged;
    });
    rows
}

/// For each node, the one that stands for all that equal it. Children are settled before their parents; a node in a
/// cycle is compared with the cycle left as it is.
fn first_twins(nodes: &Pool<Word>, types: &IdentifiedTypes) -> Vec<usize> {
    let node = |row: usize| Node::new(nodes.get(row));
    let mut twins: Vec<usize> = (0..nodes.len()).collect();
    for (repeat, identifier) in &types.repeats {
        twins[repeat.index()] = types.kept[identifier].index();
    }
    let mut entered: Vec<bool> = (0..nodes.len()).map(|row| node(row).is_distinct()).collect();
    let mut seen = Interner::new(Pool::default(), Keying::Whole);
    let (mut first_rows, mut stack, mut record) = (Vec::new(), Vec::new(), Vec::new());
    for root in 0..nodes.len() {
        if !std::mem::replace(&mut entered[root], true) {
            stack.push((root, node(root).children()));
        }
        while let Some((row, children)) = stack.last_mut() {
            if let Some(child) = children.find(|child| !std::mem::replace(&mut entered[child.index()], true)) {
                stack.push((child.index(), node(child.index()).children()));
                continue;
            }
            let settled =
                |&word: &Word| if word.tag() == Tag::Node { Word::new(Tag::Node, twins[word.index()]) } else { word };
            record.clear();
            record.extend(nodes.get(*row).iter().map(settled));
            let class = seen.intern(&record);
            if class == first_rows.len() {
                first_rows.push(*row);
            }
            twins[*row] = first_rows[class];
            stack.pop();
        }
    }
    twins
}
