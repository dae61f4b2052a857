//! Mapping metadata nodes.
//!
//! A distinct node gets its row at once and its operands later, which breaks every cycle through it. A uniqued node is
//! known by its operands, so those come first: Tarjan's search ("Depth-first search and linear graph algorithms",
//! 1972) finds each cycle of uniqued nodes, which then either stays as it is or gets fresh rows as a whole.

use super::{MapFlags, Mapper};
use crate::ir::NodeId;
use crate::store::{Tag, Word};

/// The stacks of the search. While a node is open, the map holds its place in `open` as a `Pending` word.
#[derive(Default)]
pub(super) struct Search {
    open: Vec<Open>,
    /// The records of the open nodes, mapped as far as their `next`.
    words: Vec<Word>,
    /// The places in `open` of the nodes from the root to the current one.
    path: Vec<usize>,
}

struct Open {
    node: NodeId,
    start: usize,
    next: usize,
    end: usize,
    /// The lowest place in `open` that it is known to reach.
    lowest: usize,
    in_cycle: bool,
    changed: bool,
}

impl Mapper<'_> {
    pub(super) fn node(&mut self, root: NodeId) -> Word {
        if let Some(mapped) = self.without_operands(root) {
            return mapped;
        }
        let mut search = std::mem::take(&mut self.search);
        self.enter(&mut search, root);
        while let Some(&place) = search.path.last() {
            if let Some(child) = self.advance(&mut search, place) {
                self.enter(&mut search, child);
                continue;
            }
            search.path.pop();
            let lowest = search.open[place].lowest;
            match search.path.last() {
                Some(&parent) if lowest < place => search.open[parent].lowest = search.open[parent].lowest.min(lowest),
                _ => self.close(&mut search, place),
            }
        }
        self.search = search;
        self.word(root.0)
    }

    /// Maps a node if that needs no look at its operands.
    #[inline]
    fn without_operands(&mut self, node: NodeId) -> Option<Word> {
        let in_place = |mapper: &Self, flag: MapFlags| mapper.source.is_none() && mapper.flags.contains(flag);
        let mapped = if let Some(made) = self.materialize(node.0) {
            made
        } else if in_place(self, MapFlags::NO_MODULE_LEVEL_CHANGES) {
            node.0
        } else if !self.source().node(node).is_distinct() {
            return None;
        } else if in_place(self, MapFlags::REUSE_DISTINCT_NODES) {
            self.unfilled.push((node, self.current));
            node.0
        } else {
            self.distinct(&self.source_record(node.0)).0
        };
        self.map().set_word(node.0, mapped);
        Some(mapped)
    }

    /// A new distinct node whose record, given in the source's words, is mapped later.
    pub(super) fn distinct(&mut self, record: &[Word]) -> NodeId {
        let copy = NodeId::new(self.target[Tag::Node].push_unindexed(record));
        self.unfilled.push((copy, self.current));
        copy
    }

    pub(super) fn fill(&mut self, node: NodeId) {
        let mut record = super::records::Words::from_slice(self.target.node(node).record());
        self.words(&mut record);
        // Writing would copy a page that an earlier stage shares.
        if record[..] != *self.target.node(node).record() {
            self.target[Tag::Node].get_mut(node.index()).copy_from_slice(&record);
        }
    }

    fn enter(&mut self, search: &mut Search, node: NodeId) {
        let (place, start) = (search.open.len(), search.words.len());
        search.words.extend_from_slice(self.source().node(node).record());
        let (end, changed) = (search.words.len(), self.source.is_some());
        search.open.push(Open { node, start, next: start, end, lowest: place, in_cycle: false, changed });
        search.path.push(place);
        self.map().set_word(node.0, Word::new(Tag::Pending, place));
    }

    /// Maps an open node's operands up to the first uniqued node that is yet to be entered.
    #[inline]
    fn advance(&mut self, search: &mut Search, place: usize) -> Option<NodeId> {
        let open = &mut search.open[place];
        while open.next < open.end {
            let word = search.words[open.next];
            let mapped = match self.known(word) {
                Some(mapped) => mapped,
                None if word.tag() != Tag::Node => self.first_visit(word),
                None => match self.without_operands(NodeId(word)) {
                    Some(mapped) => mapped,
                    None => return Some(NodeId(word)),
                },
            };
            if mapped.tag() == Tag::Pending {
                (open.lowest, open.in_cycle) = (open.lowest.min(mapped.index()), true);
            } else {
                open.changed |= mapped != word;
            }
            search.words[open.next] = mapped;
            open.next += 1;
        }
        None
    }

    /// Maps the strongly connected nodes from `first` on.
    fn close(&mut self, search: &mut Search, first: usize) {
        let members = &search.open[first..];
        if !members.iter().any(|open| open.changed) {
            members.iter().for_each(|open| self.map().set_word(open.node.0, open.node.0));
        } else if let [Open { node, start, in_cycle: false, .. }] = *members {
            let mapped = self.target.intern(Tag::Node, &search.words[start..]);
            self.map().set_word(node.0, mapped);
        } else {
            let first_row = self.target[Tag::Node].len();
            for open in members {
                let record = &mut search.words[open.start..open.end];
                for word in record.iter_mut().filter(|word| word.tag() == Tag::Pending) {
                    *word = NodeId::new(first_row + word.index() - first).0;
                }
                let row = self.target[Tag::Node].push_unindexed(record);
                self.target[Tag::Node].index_row(row);
                self.map().set_word(open.node.0, NodeId::new(row).0);
            }
        }
        search.words.truncate(search.open[first].start);
        search.open.truncate(first);
    }
}
