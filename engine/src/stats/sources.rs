//! Where in the source instructions come from, by their debug locations.

use ahash::{AHashMap, AHashSet};

use super::census::{Amount, Part, merged};
use super::{Entry, Group};
use crate::demangle::{printable, readable};
use crate::ir::NodeId;
use crate::tables::Tables;
use crate::vocab::{Field, NodeKind};

/// Amounts by node, in the order first met.
#[derive(Default)]
struct Ledger {
    places: AHashMap<NodeId, usize>,
    amounts: Vec<(NodeId, Amount)>,
}

impl Ledger {
    fn add(&mut self, node: NodeId, amount: Amount) {
        let place = *self.places.entry(node).or_insert(self.amounts.len());
        match self.amounts.get_mut(place) {
            Some(known) => known.1.add(amount),
            None => self.amounts.push((node, amount)),
        }
    }
}

pub struct Sources<'a> {
    tables: &'a Tables,
    files: Ledger,
    inlined: Ledger,
    /// Each inlined subprogram with each call that it replaced.
    inlinings: AHashSet<(NodeId, NodeId)>,
    /// By scope; `NONE` if it leads to no subprogram.
    subprograms: AHashMap<NodeId, NodeId>,
}

impl<'a> Sources<'a> {
    pub fn new(tables: &'a Tables) -> Self {
        let (files, inlined) = Default::default();
        Self { tables, files, inlined, inlinings: AHashSet::new(), subprograms: AHashMap::new() }
    }

    pub fn add(&mut self, location: NodeId, amount: Amount) {
        if let Some(file) = self.file(location) {
            self.files.add(file, amount);
        }
        if let Some((subprogram, call)) = self.inlining(location) {
            self.inlined.add(subprogram, amount);
            self.inlinings.insert((subprogram, call));
        }
    }

    /// The file that a location is in.
    pub fn file(&self, location: NodeId) -> Option<NodeId> {
        self.tables.node(self.tables.node(location.some()?).child(Field::Scope)?).child(Field::File)
    }

    /// The subprogram that a location was inlined from, and the location of the call.
    pub fn inlining(&mut self, location: NodeId) -> Option<(NodeId, NodeId)> {
        let location = self.tables.node(location.some()?);
        let call = location.child(Field::InlinedAt)?;
        Some((self.subprogram(location.child(Field::Scope)?).some()?, call))
    }

    fn subprogram(&mut self, mut scope: NodeId) -> NodeId {
        let mut path = Vec::new();
        let found = loop {
            let node = self.tables.node(scope);
            if node.kind() == NodeKind::Subprogram {
                break scope;
            }
            if let Some(&known) = self.subprograms.get(&scope) {
                break known;
            }
            // Entered now, so that the scopes of an unverified module cannot lead round for ever.
            self.subprograms.insert(scope, NodeId::NONE);
            path.push(scope);
            let Some(outer) = node.child(Field::Scope) else { break NodeId::NONE };
            scope = outer;
        };
        self.subprograms.extend(path.into_iter().map(|scope| (scope, found)));
        found
    }

    pub fn inlined_from(&self) -> Vec<Entry> {
        let mut calls = vec![0; self.inlined.amounts.len()];
        self.inlinings.iter().for_each(|(subprogram, _)| calls[self.inlined.places[subprogram]] += 1);
        let parts = self.inlined.amounts.iter().zip(calls).map(|(&(subprogram, amount), copies)| {
            let node = self.tables.node(subprogram);
            let name = node.text(Field::LinkageName).some().unwrap_or(node.text(Field::Name));
            Part { name: readable(self.tables.str(name)), amount, copies, member: subprogram }
        });
        merged(parts, Group::InlinedFrom)
    }

    pub fn files(&self) -> Vec<Entry> {
        let parts = self.files.amounts.iter().map(|&(file, amount)| {
            let name = printable(self.tables.file_path(file).as_os_str().as_encoded_bytes());
            Part { name, amount, copies: 0, member: file }
        });
        merged(parts, Group::Files).into_iter().map(|entry| Entry { copies: None, ..entry }).collect()
    }
}
