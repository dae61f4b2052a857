//! Which metadata nodes of a module are which of the stage before.
//!
//! A uniqued node finds its earlier self by being interned. A distinct node does not, nor does a cycle, so both
//! graphs are walked in step from the globals and instructions that were matched. A wrong pair never makes the stage
//! wrong, since the earlier node is then rewritten: it only makes the diff longer.

use std::collections::VecDeque;

use ahash::AHashMap;

use crate::diff::likeness::{Likeness, mix};
use crate::ir::*;
use crate::store::{PAGE_ROWS, Pool, Tag, Word};
use crate::tables::{Attachment, Tables};

/// An earlier node and a later one.
pub(super) type Pair = (NodeId, NodeId);

/// The nodes that two versions of an instruction or debug record have in the same places.
pub(super) fn of_insts(before: &View<'_>, old: InstId, after: &View<'_>, new: InstId, found: &mut impl FnMut(Pair)) {
    let operands = before.operands(old).iter().zip(after.operands(new)).map(|(&old, &new)| (old, new));
    let values = [(before.loc(old).into(), after.loc(new).into())].into_iter().chain(operands);
    values.filter_map(as_pair).for_each(&mut *found);
    of_attachments((before.tables, before.attachments(old)), (after.tables, after.attachments(new)), found);
}

/// The nodes that two lists have under the same kinds.
pub(super) fn of_attachments(
    old: (&Tables, &[Attachment]),
    new: (&Tables, &[Attachment]),
    found: &mut impl FnMut(Pair),
) {
    for run in new.1.chunk_by(|left, right| left.kind == right.kind) {
        let kind = new.0.md_kind_name(run[0].kind);
        let earlier = old.1.iter().filter(|attachment| old.0.md_kind_name(attachment.kind) == kind);
        earlier.zip(run).filter_map(|(old, new)| as_pair((old.node, new.node))).for_each(&mut *found);
    }
}

fn as_pair((old, new): (Value, Value)) -> Option<Pair> {
    old.as_node().zip(new.as_node())
}

/// One module's nodes.
struct Graph<'a> {
    tables: &'a Tables,
    likeness: Likeness,
    /// By row; zero until asked for.
    hashes: Vec<u64>,
    is_taken: Vec<bool>,
}

impl<'a> Graph<'a> {
    fn new(tables: &'a Tables) -> Self {
        let rows = tables[Tag::Node].len();
        Self { tables, likeness: Likeness::default(), hashes: vec![0; rows], is_taken: vec![false; rows] }
    }

    /// All of a node but which nodes it refers to.
    fn hash(&mut self, id: NodeId) -> u64 {
        if self.hashes[id.index()] == 0 {
            let words = self.tables.node(id).record().iter();
            self.hashes[id.index()] = words.fold(0, |hash, &word| mix(hash, self.likeness.of(self.tables, word)));
        }
        self.hashes[id.index()]
    }

    /// The nodes of a list, each with a hash that also covers those that it refers to.
    fn keyed(&mut self, list: &[Value]) -> Vec<(u64, NodeId)> {
        // A long list that many nodes share is not read for each.
        const CHILDREN: usize = 8;
        let key = |id: NodeId| {
            let (own, record) = (self.hash(id), self.tables.node(id).record());
            let children = record.iter().take(CHILDREN).filter_map(|&word| Value(word).as_node());
            (children.fold(own, |hash, child| mix(hash, self.hash(child))), id)
        };
        list.iter().filter_map(|element| element.as_node()).map(key).collect()
    }
}

pub(super) struct Walk<'a> {
    old: Graph<'a>,
    new: Graph<'a>,
    breaks_cycle: Vec<bool>,
    pending: VecDeque<Pair>,
    /// Pairs that differ in themselves, which count only if neither finds an equal.
    doubtful: VecDeque<Pair>,
    found: Vec<Pair>,
}

impl<'a> Walk<'a> {
    pub fn new(old: &'a Tables, new: &'a Tables) -> Self {
        let (pending, doubtful) = Default::default();
        let breaks_cycle = cycle_breakers(new);
        Self { old: Graph::new(old), new: Graph::new(new), breaks_cycle, pending, doubtful, found: Vec::new() }
    }

    /// Walks from two nodes that stand in the same place. The first claim to a node wins.
    pub fn start_at(&mut self, pair: Pair) {
        self.pending.push_back(pair);
        self.drain();
    }

    /// Walks from two lists that stand in the same place.
    pub fn start_at_lists(&mut self, old: &[Value], new: &[Value]) {
        self.align(old, new);
        self.drain();
    }

    /// The later nodes that interning would not find, with their earlier selves.
    pub fn finish(mut self) -> Vec<Pair> {
        while let Some(pair) = self.doubtful.pop_front() {
            self.visit(pair, true);
            self.drain();
        }
        self.found
    }

    fn drain(&mut self) {
        while let Some(pair) = self.pending.pop_front() {
            self.visit(pair, false);
        }
    }

    fn visit(&mut self, pair @ (old, new): Pair, may_differ: bool) {
        if self.new.is_taken[new.index()] {
            return;
        }
        let (before, after) = (self.old.tables.node(old), self.new.tables.node(new));
        let has_identity = after.is_distinct() || self.breaks_cycle[new.index()];
        if before.record()[0] != after.record()[0] || (has_identity && self.old.is_taken[old.index()]) {
            return;
        }
        if !may_differ && self.old.hash(old) != self.new.hash(new) {
            return self.doubtful.push_back(pair);
        }
        self.new.is_taken[new.index()] = true;
        if has_identity {
            self.old.is_taken[old.index()] = true;
            self.found.push(pair);
        }
        self.pending.extend(after.fields().filter_map(|(spec, value)| as_pair((before.get(spec.field), value))));
        self.align(before.elements(), after.elements());
    }

    /// Pairs the like nodes of two lists, and then the rest if each has as many left.
    fn align(&mut self, old: &[Value], new: &[Value]) {
        let (old, new) = (self.old.keyed(old), self.new.keyed(new));
        let same = old.iter().zip(&new).take_while(|(old, new)| old.0 == new.0).count();
        self.pending.extend(old.iter().zip(&new).take(same).map(|(old, new)| (old.1, new.1)));
        if same == old.len() || same == new.len() {
            return;
        }
        let mut places = AHashMap::<u64, Vec<usize>>::new();
        (same..old.len()).rev().for_each(|place| places.entry(old[place].0).or_default().push(place));
        let mut new_left = Vec::new();
        for &(key, node) in &new[same..] {
            match places.get_mut(&key).and_then(Vec::pop) {
                Some(place) => self.pending.push_back((old[place].1, node)),
                None => new_left.push(node),
            }
        }
        let mut old_left: Vec<usize> = places.into_values().flatten().collect();
        if old_left.len() == new_left.len() {
            old_left.sort_unstable();
            self.doubtful.extend(old_left.into_iter().map(|place| old[place].1).zip(new_left));
        }
    }
}

/// By row: nodes of which every cycle of uniqued nodes has one. They are where a depth-first search comes round.
fn cycle_breakers(tables: &Tables) -> Vec<bool> {
    #[derive(Clone, Copy, PartialEq, Eq)]
    enum Visit {
        Due,
        Open,
        Done,
    }
    let node = |row: usize| tables.node(NodeId::new(row));
    let rows = tables[Tag::Node].len();
    let mut visits: Vec<_> =
        (0..rows).map(|row| if node(row).is_distinct() { Visit::Done } else { Visit::Due }).collect();
    let (mut breakers, mut stack) = (vec![false; rows], Vec::new());
    for root in 0..rows {
        let mut next = Some(root);
        loop {
            match next {
                Some(row) if visits[row] == Visit::Due => {
                    visits[row] = Visit::Open;
                    stack.push((row, node(row).children()));
                }
                Some(row) => breakers[row] |= visits[row] == Visit::Open,
                None => stack.pop().into_iter().for_each(|(row, _)| visits[row] = Visit::Done),
            }
            let Some((_, children)) = stack.last_mut() else { break };
            next = children.next().map(NodeId::index);
        }
    }
    breakers
}

/// Gives nodes new records, of any length. The pages of all others stay shared.
pub(super) fn rewrite(tables: &mut Tables, mut records: Vec<(NodeId, Vec<Word>)>) {
    records.sort_unstable_by_key(|(id, _)| *id);
    tables[Tag::Node].rewrite(|nodes| {
        nodes.seal();
        let mut pages = nodes.pages().to_vec();
        for edits in records.chunk_by(|left, right| left.0.index() / PAGE_ROWS == right.0.index() / PAGE_ROWS) {
            let (page, mut edits, mut rebuilt) =
                (edits[0].0.index() / PAGE_ROWS, edits.iter().peekable(), Pool::default());
            for row in page * PAGE_ROWS..nodes.len().min((page + 1) * PAGE_ROWS) {
                rebuilt.push(edits.next_if(|edit| edit.0.index() == row).map_or(nodes.get(row), |edit| &edit.1));
            }
            rebuilt.seal();
            pages[page] = rebuilt.pages()[0].clone();
        }
        *nodes = Pool::from_pages(pages, nodes.len());
    });
}
