//! Charging each printed line to what it prints.
//!
//! The printer lays lines out so that their first bytes tell what they are, and prints bodies in the module's order.
//! Walking the text and the columns together therefore gives exact sizes at no cost to the printer.

use std::cmp::Reverse;
use std::ops::Range;

use ahash::AHashMap;
use rayon::prelude::*;

use super::sources::Sources;
use super::{Breakdown, Entry, Group, Grouping, Section, Stats};
use crate::demangle::{generic_name, readable};
use crate::ir::*;
use crate::store::Tag;
use crate::vocab::{NodeKind, Opcode};

/// A running total, with the first place that added to it.
#[derive(Clone, Copy, Default)]
pub struct Amount {
    pub count: u64,
    pub bytes: u64,
    pub site: Option<Site>,
}

impl Amount {
    #[inline]
    pub fn add(&mut self, more: Self) {
        *self = Self { count: self.count + more.count, bytes: self.bytes + more.bytes, site: self.site.or(more.site) };
    }

    pub fn entry(self, name: impl Into<String>, copies: Option<u64>, group: Group) -> Entry {
        let Self { count, bytes, site } = self;
        Entry { name: name.into(), count, bytes, copies, site: site.unwrap_or(Site::Module), group, growth: None }
    }
}

/// The body whose lines are arriving.
struct OpenBody<'a> {
    global: GlobalId,
    view: View<'a>,
    /// The rows that are not printed yet.
    rows: Range<usize>,
    amount: Amount,
}

pub struct Census<'a> {
    module: &'a Module,
    globals: &'a [GlobalId],
    /// The globals that may have a body still to come.
    ahead: std::slice::Iter<'a, GlobalId>,
    body: Option<OpenBody<'a>>,
    /// Blank lines and comments, which count with the item that follows.
    leading_bytes: u64,
    sections: [Amount; Section::ALL.len()],
    opcodes: [Amount; Opcode::ALL.len()],
    node_kinds: [Amount; NodeKind::ALL.len()],
    functions: Vec<(GlobalId, Amount)>,
    sources: Sources<'a>,
}

impl<'a> Census<'a> {
    /// `globals` are those that will be printed.
    pub fn new(module: &'a Module, globals: &'a [GlobalId]) -> Self {
        Self {
            module,
            globals,
            ahead: globals.iter(),
            body: None,
            leading_bytes: 0,
            sections: [Amount::default(); _],
            opcodes: [Amount::default(); _],
            node_kinds: [Amount::default(); _],
            functions: Vec::new(),
            sources: Sources::new(&module.tables),
        }
    }

    pub fn line(&mut self, line: &[u8]) {
        let bytes = line.len() as u64 + 1;
        if self.body.is_some() {
            self.sections[Section::Definitions as usize].bytes += bytes;
            return self.body_line(line, bytes);
        }
        let Some(section) = Section::of_line(line) else { return self.leading_bytes += bytes };
        let item = Amount { count: 1, bytes: bytes + std::mem::take(&mut self.leading_bytes), site: None };
        self.sections[section as usize].add(item);
        match section {
            Section::Metadata => self.node_kinds[node_kind(line) as usize].add(item),
            Section::Definitions => {
                self.body = self.ahead.find_map(|&global| {
                    let (view, func) = self.module.body(global)?;
                    let amount = Amount { count: 0, site: Some(Site::Global(global)), ..item };
                    Some(OpenBody { global, view, rows: view.packed_rows(func), amount })
                });
            }
            _ => {}
        }
    }

    fn body_line(&mut self, line: &[u8], bytes: u64) {
        let Some(OpenBody { global, view, rows, amount }) = &mut self.body else { return };
        amount.bytes += bytes;
        let (row, count) = match line {
            b"}" => {
                self.functions.push((*global, *amount));
                return self.body = None;
            }
            [b' ', b' ', b' ', b' ', b'#', ..] => (rows.next(), 1),
            // The cases of a switch, the targets of an invoke and the like continue the instruction above.
            [b' ', b' ', b' ' | b']', ..] => (rows.start.checked_sub(1), 0),
            [b' ', ..] => (rows.next(), 1),
            _ => (None, 0),
        };
        let Some(inst) = row.map(InstId::new) else { return };
        let (opcode, site) = (view.opcode(inst), Some(Site::Local(*global, view.origin(inst))));
        self.opcodes[opcode as usize].add(Amount { count, bytes, site });
        let count = if opcode.is_debug_record() { 0 } else { count };
        amount.count += count;
        self.sources.add(view.loc(inst), Amount { count, bytes, site });
    }

    pub fn finish(mut self) -> Stats {
        self.sections[Section::Header as usize].bytes += self.leading_bytes;
        self.find_sites();
        let tables = &self.module.tables;
        let kind_name = |kind: NodeKind| Some(kind.name()).filter(|name| !name.is_empty()).unwrap_or("tuple");
        let (generics, lone_generics): (Vec<_>, _) =
            self.generics().into_iter().partition(|entry| entry.copies > Some(1));
        let breakdown = |grouping: Grouping| {
            let mut entries = match grouping {
                Grouping::Section => used(&self.sections, Section::ALL, Section::name, Group::Section),
                Grouping::Opcode => used(&self.opcodes, Opcode::ALL, Opcode::name, Group::Opcode),
                Grouping::MetadataKind => used(&self.node_kinds, NodeKind::ALL, kind_name, Group::Nodes),
                Grouping::Function => self
                    .functions
                    .par_iter()
                    .map(|&(id, amount)| amount.entry(readable(tables.global_name(id)), None, Group::Function(id)))
                    .collect(),
                Grouping::Generic => generics.clone(),
                Grouping::InlinedFrom => self.sources.inlined_from(),
                Grouping::SourceFile => self.sources.files(),
            };
            let size = |entry: &Entry| Reverse((if grouping.is_by_bytes() { 0 } else { entry.count }, entry.bytes));
            entries.sort_by(|one, other| (size(one), &one.name).cmp(&(size(other), &other.name)));
            Breakdown { grouping, entries }
        };
        let text_bytes = self.sections.iter().map(|section| section.bytes).sum();
        Stats { text_bytes, breakdowns: Grouping::ALL.into_par_iter().map(breakdown).collect(), lone_generics }
    }

    /// Gives sections and kinds of metadata their first member, which their lines do not identify.
    fn find_sites(&mut self) {
        let Module { tables, header, .. } = self.module;
        for &id in self.globals {
            let section = Section::of_global(&tables.global(id));
            self.sections[section as usize].site.get_or_insert(Site::Global(id));
        }
        self.sections[Section::NamedMetadata as usize].site =
            header.named_metadata.first().map(|named| Site::NamedMetadata(named.name));
        if self.sections[Section::Metadata as usize].count > 0 {
            self.sections[Section::Metadata as usize].site = Some(Site::Node(NodeId::new(0)));
            for id in (0..tables[Tag::Node].len()).map(NodeId::new) {
                self.node_kinds[tables.node(id).kind() as usize].site.get_or_insert(Site::Node(id));
            }
        }
    }

    fn generics(&self) -> Vec<Entry> {
        let copy = |&(id, amount): &(GlobalId, Amount)| {
            let name = generic_name(self.module.tables.global_name(id))?;
            Some(Part { name: readable(name.as_bytes()), amount, copies: 1, member: id })
        };
        let mut copies: Vec<_> = self.functions.par_iter().filter_map(copy).collect();
        copies.sort_by_key(|copy| Reverse(copy.amount.count));
        let mut entries = merged(copies, Group::Copies);
        entries.sort_by(|one, other| one.name.cmp(&other.name));
        entries
    }
}

/// An entry for each of `kinds` that has any text. `amounts` are in the same order.
fn used<K: Copy>(amounts: &[Amount], kinds: &[K], name: fn(K) -> &'static str, group: fn(K) -> Group) -> Vec<Entry> {
    let used = amounts.iter().zip(kinds).filter(|(amount, _)| amount.bytes > 0);
    used.map(|(amount, &kind)| amount.entry(name(kind), None, group(kind))).collect()
}

/// One of the things that share an entry because they share a name.
pub struct Part<M> {
    pub name: String,
    pub amount: Amount,
    pub copies: u64,
    pub member: M,
}

/// One entry for each name, with the amounts and the copies summed, in no set order.
pub fn merged<M>(parts: impl IntoIterator<Item = Part<M>>, group: fn(Vec<M>) -> Group) -> Vec<Entry> {
    let mut sums = AHashMap::<String, (Amount, u64, Vec<M>)>::new();
    for part in parts {
        let (amount, copies, members) = sums.entry(part.name).or_default();
        amount.add(part.amount);
        *copies += part.copies;
        members.push(part.member);
    }
    sums.into_iter().map(|(name, (amount, copies, members))| amount.entry(name, Some(copies), group(members))).collect()
}

/// The kind in `!7 = distinct !DIKind(...)`.
fn node_kind(line: &[u8]) -> NodeKind {
    let name = line[1..].split(|&byte| matches!(byte, b'!' | b'(' | b'{')).nth(1);
    name.and_then(NodeKind::from_name).unwrap_or(NodeKind::Tuple)
}
