//! Where in the source instructions come from, by their debug locations.

use ahash::{AHashMap, AHashSet};

use super::Entry;
use super::census::{Amount, merged};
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
        let Some(location) = location.some().map(|id| self.tables.node(id)) else { return };
        let Some(scope) = location.child(Field::Scope) else { return };
        if let Some(file) = self.tables.node(scope).child(Field::File) {
            self.files.add(file, amount);
        }
        if let Some(call) = location.child(Field::InlinedAt)
            && let Some(subprogram) = self.subprogram(scope).some()
        {
            self.inlined.add(subprogram, amount);
            self.inlinings.insert((subprogram, call));
        }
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
        merged(self.inlined.amounts.iter().zip(calls).map(|(&(subprogram, amount), calls)| {
            let node = self.tables.node(subprogram);
            let name = node.text(Field::LinkageName).some().unwrap_or(node.text(Field::Name));
            (readable(self.tables.str(name)), amount, calls)
        }))
    }

    pub fn files(&self) -> Vec<Entry> {
        let path = |file: NodeId| {
            let [folder, name] =
                [Field::Directory, Field::Filename].map(|field| self.tables.str(self.tables.node(file).text(field)));
            if folder.is_empty() || name.starts_with(b"/") {
                printable(name)
            } else {
                printable(&[folder, name].join(&b'/'))
            }
        };
        let entries = merged(self.files.amounts.iter().map(|&(file, amount)| (path(file), amount, 0)));
        entries.into_iter().map(|entry| Entry { copies: None, ..entry }).collect()
    }
}
