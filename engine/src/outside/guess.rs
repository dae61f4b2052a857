//! What the `!12` and `#3` of a dump that does not define them stand for.
//!
//! An instruction that was matched with its earlier self votes for what that had in the same place. One number is one
//! node, so instructions that are new share in the result. What is left gets a [stand-in](crate::diff::unseen).

use std::cmp::Reverse;

use ahash::{AHashMap, AHashSet};
use xxhash_rust::xxh3::xxh3_64;

use super::fragment::{Fragment, Position};
use super::nodes;
use super::outline::{Outline, Place};
use crate::diff::likeness::mix;
use crate::diff::unseen;
use crate::ir::*;
use crate::mapper::ValueMap;
use crate::store::{Tag, Word};
use crate::tables::*;
use crate::vocab::{Field, FixedKind, NodeKind, Opcode};

/// How much speaks for each word of a fragment being each word of the history.
#[derive(Default)]
pub(super) struct Votes(AHashMap<(Word, Word), u32>);

impl Votes {
    /// For a pair that is as good as certain.
    pub fn insist(&mut self, (old, new): nodes::Pair) {
        self.0.insert((new.0, old.0), u32::MAX);
    }

    pub fn of_bodies(&mut self, old: &Outline<'_>, new: &Outline<'_>, partners: &[Option<Place>]) {
        for (after, before) in
            new.items.iter().zip(partners).filter_map(|(item, partner)| Some((item, &old.items[(*partner)?])))
        {
            let (Some(old_inst), Some(new_inst)) = (before.value.as_inst(), after.value.as_inst()) else { continue };
            let is_alike = before.shape == after.shape;
            if before.class != after.class && (before.is_record() || after.is_record()) {
                continue;
            }
            let mut vote = |old: Word, new: Word| {
                let count = self.0.entry((new, old)).or_default();
                *count = count.saturating_add(1 + u32::from(is_alike));
            };
            nodes::of_insts(&old.view, old_inst, &new.view, new_inst, &mut |(old, new)| vote(old.0, new.0));
            if let (Some(old_group), Some(new_group), true) =
                (group(&old.view, old_inst), group(&new.view, new_inst), before.gist == after.gist)
            {
                vote(old_group.0, new_group.0);
            }
        }
    }

    /// Gives each number at most one meaning and each meaning at most one number, the best supported first.
    fn count(self, tables: &Tables, fragment: &Fragment<'_>, map: &mut ValueMap) {
        let mut votes: Vec<_> = self.0.into_iter().map(|(pair, count)| (Reverse(count), pair)).collect();
        votes.sort_unstable();
        let mut taken = AHashSet::new();
        for (_, (new, old)) in votes {
            let is_possible = match Value(old).as_node() {
                None => !unseen::is_attrs(tables, AttrSetId(old)),
                Some(node) if unseen::is_node(tables, node) => false,
                Some(node) => {
                    fragment.nodes.get(&NodeId(new)).is_some_and(|mention| is_at(tables, node, &mention.positions))
                }
            };
            if is_possible && map.get(Value(new)).is_none() && taken.insert(old) {
                map.insert(Value(new), Value(old));
            }
        }
    }
}

/// The attributes that a call has as `#N`.
fn group(view: &View<'_>, inst: InstId) -> Option<AttrSetId> {
    view.tables.attr_list(view.call(inst)?.attrs).at(AttrPosition::Function).some()
}

/// Whether nothing in `positions` speaks against the location.
fn is_at(tables: &Tables, location: NodeId, positions: &[Position<'_>]) -> bool {
    let chain = std::iter::successors(Some(tables.node(location)), |node| tables.as_node(node.get(Field::InlinedAt)));
    let places = chain.map(|node| [Field::Line, Field::Column].map(|field| node.get(field)));
    positions.is_empty() || places.eq(positions.iter().map(Position::fields))
}

impl Position<'_> {
    /// Its line and column, as a node holds them.
    pub fn fields(&self) -> [Value; 2] {
        [self.line, self.column].map(|number| Value(Word::int(number)))
    }
}

/// The scope that each place in the source had in the locations seen so far.
#[derive(Default)]
pub(super) struct Scopes {
    /// By place and subprogram; with `NONE` for any subprogram.
    by_place: AHashMap<(u64, NodeId), NodeId>,
    rows_seen: usize,
}

impl Scopes {
    fn key(file: &[u8], place: [Value; 2]) -> u64 {
        place.into_iter().fold(xxh3_64(file), |hash, number| mix(hash, number.0.raw().into()))
    }

    fn find(&mut self, tables: &Tables, position: &Position<'_>, within: NodeId) -> Option<NodeId> {
        for id in (std::mem::replace(&mut self.rows_seen, tables[Tag::Node].len())..self.rows_seen).map(NodeId::new) {
            let node = tables.node(id);
            let is_location = node.kind() == NodeKind::Location && !unseen::is_node(tables, id);
            let Some(scope) = node.child(Field::Scope).filter(|_| is_location) else { continue };
            let file = tables.as_node(tables.node(scope).get(Field::File)).map(|file| file.text(Field::Filename));
            let key = Self::key(
                tables.str(file.unwrap_or_default()),
                [Field::Line, Field::Column].map(|field| node.get(field)),
            );
            for subprogram in [subprogram_of(tables, scope), NodeId::NONE] {
                self.by_place.entry((key, subprogram)).or_insert(scope);
            }
        }
        self.by_place.get(&(Self::key(position.file, position.fields()), within)).copied()
    }
}

fn subprogram_of(tables: &Tables, scope: NodeId) -> NodeId {
    let outwards = std::iter::successors(Some(scope), |&scope| tables.node(scope).child(Field::Scope));
    // The bound ends a cycle of scopes.
    let mut outwards = outwards.take(tables[Tag::Node].len());
    outwards.find(|&scope| tables.node(scope).kind() == NodeKind::Subprogram).unwrap_or_default()
}

/// Maps every node and attribute group of a fragment.
pub(super) struct Guesser<'a> {
    pub tables: &'a mut Tables,
    pub scopes: &'a mut Scopes,
    pub fragment: &'a Fragment<'a>,
    pub map: &'a mut ValueMap,
    /// That of the function, if it is known.
    pub subprogram: NodeId,
}

impl Guesser<'_> {
    pub fn run(mut self, votes: Votes) {
        votes.count(self.tables, self.fragment, self.map);
        let source = &self.fragment.module;
        let attachments = source.tables.global(self.fragment.function).attachments;
        if let Some(node) = source.tables.attachment(attachments, FixedKind::Dbg).and_then(Value::as_node) {
            self.subprogram =
                self.or_else(node, |guesser| unseen::named(guesser.tables, NodeKind::Subprogram, NodeId::NONE));
        }
        self.attachments(source.tables.attachments(attachments));
        if let Some((view, func)) = source.body(self.fragment.function) {
            // Instructions first: only their locations can be spelt out, and a record may share one.
            let (records, insts): (Vec<_>, Vec<_>) =
                view.packed_rows(func).map(InstId::new).partition(|&inst| view.opcode(inst).is_debug_record());
            insts.into_iter().for_each(|inst| self.inst(&view, inst));
            records.into_iter().for_each(|record| self.record(&view, record));
        }
        for node in
            (0..source.tables[Tag::Node].len()).map(NodeId::new).filter(|node| self.fragment.nodes.contains_key(node))
        {
            self.or_else(node, |guesser| unseen::tuple(guesser.tables));
        }
    }

    fn known(&self, node: Value) -> Option<NodeId> {
        self.map.get(node)?.as_node()
    }

    fn or_else(&mut self, node: NodeId, make: impl FnOnce(&mut Self) -> NodeId) -> NodeId {
        self.known(node.into()).unwrap_or_else(|| {
            let made = make(self);
            self.map.insert(node, made);
            made
        })
    }

    fn own_scope(&mut self) -> NodeId {
        self.subprogram.some().unwrap_or_else(|| unseen::named(self.tables, NodeKind::Subprogram, NodeId::NONE))
    }

    /// These kinds only ever have the empty tuple.
    fn attachments(&mut self, attachments: &[Attachment]) {
        use FixedKind::{InvariantGroup, InvariantLoad, NoSanitize, NoUndef, NonNull, Unpredictable};
        for Attachment { kind, node } in attachments {
            if let Some(InvariantGroup | InvariantLoad | NoSanitize | NoUndef | NonNull | Unpredictable) = kind.fixed()
            {
                self.map.insert(*node, self.tables.intern_tuple(&[], false));
            }
        }
    }

    fn inst(&mut self, view: &View<'_>, inst: InstId) {
        if let Some(loc) = view.loc(inst).some() {
            let positions = self.fragment.nodes.get(&loc).map_or(&[][..], |mention| &mention.positions);
            self.or_else(loc, |guesser| guesser.spelt_location(positions).unwrap_or_else(|| guesser.nowhere(None)));
        }
        self.attachments(view.attachments(inst));
        if let Some(group) = group(view, inst).filter(|&group| self.map.get(Value(group.0)).is_none())
            && unseen::is_attrs(view.tables, group)
        {
            self.map.insert(Value(group.0), Value(unseen::attrs(self.tables).0));
        }
    }

    /// A record's variable and its location must be of one subprogram, so each helps to make the other.
    fn record(&mut self, view: &View<'_>, record: InstId) {
        let (Some(variable), Some(loc)) =
            (view.operands(record).first().and_then(|first| first.as_node()), view.loc(record).some())
        else {
            return;
        };
        let scope = self.known(variable.into()).and_then(|variable| self.tables.node(variable).child(Field::Scope));
        let loc = self.or_else(loc, |guesser| guesser.nowhere(scope));
        let kind = if view.opcode(record) == Opcode::DbgLabel { NodeKind::Label } else { NodeKind::LocalVariable };
        let scope = self.tables.node(loc).child(Field::Scope).unwrap_or_else(|| self.own_scope());
        self.or_else(variable, |guesser| unseen::named(guesser.tables, kind, scope));
        // What a record no longer describes is the empty tuple.
        if let Some(described) = view.debug_record(record) {
            for gone in described
                .locations
                .iter()
                .chain(described.assign.as_ref().map(|assign| &assign[1]))
                .filter_map(|value| value.as_node())
            {
                self.map.insert(gone, self.tables.intern_tuple(&[], false));
            }
        }
    }

    /// A location on no line, in `scope` or else in the function.
    fn nowhere(&mut self, scope: Option<NodeId>) -> NodeId {
        let (own, no_place) = (self.own_scope(), [Value::NONE; 2]);
        let is_inlined = scope.is_some_and(|scope| subprogram_of(self.tables, scope) != own);
        let call = if is_inlined { unseen::location(self.tables, no_place, own, NodeId::NONE) } else { NodeId::NONE };
        unseen::location(self.tables, no_place, scope.unwrap_or(own), call)
    }

    fn spelt_location(&mut self, positions: &[Position<'_>]) -> Option<NodeId> {
        let ((outermost, inlined), own) = (positions.split_last()?, self.own_scope());
        let scope = self.scopes.find(self.tables, outermost, own).unwrap_or(own);
        let outermost = unseen::location(self.tables, outermost.fields(), scope, NodeId::NONE);
        inlined.iter().rev().try_fold(outermost, |call, position| {
            let scope = self.scopes.find(self.tables, position, NodeId::NONE)?;
            Some(unseen::location(self.tables, position.fields(), scope, call))
        })
    }
}
