//! Folding segments, in order, into one module.

use ahash::{AHashMap, AHashSet};

use super::cursor::Cursor;
use super::globals::global_number;
use super::numbering::{IdentifiedTypes, Numbering};
use super::parser::{Item, Segment};
use super::prelude::Prelude;
use super::split::likely_node_count;
use super::{ReadError, SourceMap};
use crate::store::{Tag, Word};
use crate::upgrade::OldIntrinsic;
use crate::*;

/// A module whose forward references are still open.
pub(super) struct Merger<'s> {
    pub text: Cursor<'s>,
    pub prelude: &'s Prelude,
    /// Where the next segment must start.
    pub merged_to: usize,
    /// The fault that comes first in the text.
    pub error: Option<ReadError>,
    /// Whether a syntax error stopped the parsing.
    pub is_cut_short: bool,
    pub tables: Tables,
    pub header: Header,
    pub order: Vec<GlobalId>,
    /// Each segment's chunks, which still have the segment's ids.
    pub bodies: Vec<(Renumbering, Vec<Chunk>)>,
    pub numbering: Numbering,
    pub identified_types: IdentifiedTypes,
    pub groups: AHashMap<u32, Vec<AttrSetId>>,
    /// Uses that the definitions so far do not settle, and block addresses.
    pub open_uses: Vec<(usize, Item)>,
    pub comdats: AHashSet<ComdatId>,
    pub block_numbers: AHashMap<GlobalId, Vec<(u32, Origin)>>,
    pub map: SourceMap,
    /// The declarations in an old form, each with the type of a lifetime marker's size or `NONE`.
    pub upgraded: Vec<(GlobalId, TypeId)>,
    /// Those of them that the text has not also declared in their present form.
    provisional: AHashSet<GlobalId>,
    /// The intrinsics that only a call declares, each with the offset of that call's callee.
    pub implied: Vec<(usize, GlobalId)>,
    named_metadata: AHashMap<StrId, usize>,
    asm: Vec<u8>,
    chunk_count: usize,
    next_global_number: u32,
}

impl<'s> Merger<'s> {
    pub fn new(source: &'s [u8], start: usize, prelude: &'s Prelude) -> Self {
        // Growing an index touches twice the memory. Debug info has about one string for every three nodes.
        let (mut tables, nodes) = (prelude.tables.clone(), likely_node_count(source));
        tables[Tag::Node].reserve(nodes);
        tables.strings.reserve(nodes / 3);
        Self {
            text: Cursor::new(source, start),
            prelude,
            merged_to: start,
            error: None,
            is_cut_short: false,
            tables,
            header: Header::default(),
            order: Vec::new(),
            bodies: Vec::new(),
            numbering: Numbering::default(),
            identified_types: IdentifiedTypes::default(),
            groups: AHashMap::new(),
            open_uses: Vec::new(),
            comdats: AHashSet::new(),
            block_numbers: AHashMap::new(),
            map: SourceMap::default(),
            upgraded: Vec::new(),
            provisional: AHashSet::new(),
            implied: Vec::new(),
            named_metadata: AHashMap::new(),
            asm: Vec::new(),
            chunk_count: 0,
            next_global_number: 0,
        }
    }

    pub fn report(&mut self, error: ReadError) {
        if self.error.as_ref().is_none_or(|first| error.offset < first.offset) {
            self.error = Some(error);
        }
    }

    /// Reports the token at `offset`, then `complaint`.
    pub fn complain(&mut self, offset: usize, complaint: &str) {
        if self.error.as_ref().is_none_or(|first| offset < first.offset) {
            self.report(self.text.error_at(offset, format!("{} {complaint}", self.text.spelling(offset))));
        }
    }

    pub fn merge(&mut self, segment: &mut Segment) {
        self.merged_to = segment.range.end;
        if let Some(error) = segment.error.take() {
            self.is_cut_short = true;
            self.report(error);
        }
        let renumbering = self.tables.absorb(&segment.tables);
        for (offset, item) in segment.items.drain(..) {
            self.item(offset, item, &renumbering);
        }

        self.merge_nodes(segment, &renumbering);
        self.tables.seal_full_pages();

        let locals = segment.local_offsets.drain(..);
        self.map.locals.extend(locals.map(|(function, offsets)| (GlobalId(renumbering.map(function.0)), offsets)));
        if !segment.chunks.is_empty() {
            self.chunk_count += segment.chunks.len();
            self.bodies.push((renumbering, std::mem::take(&mut segment.chunks)));
        }
    }

    fn merge_nodes(&mut self, segment: &mut Segment, renumbering: &Renumbering) {
        renumbering.map_all(&mut segment.node_words);
        let (nodes, mut rows) = (&segment.nodes, Vec::with_capacity(segment.nodes.len()));
        let record = |index: usize| {
            let start = index.checked_sub(1).map_or(0, |before| nodes[before].end);
            &segment.node_words[start as usize..nodes[index].end as usize]
        };
        self.tables[Tag::Node].intern_all(nodes.len(), record, |row| rows.push(NodeId::new(row)));
        for (index, (node, id)) in nodes.iter().zip(rows).enumerate() {
            if Node::new(record(index)).kind() == NodeKind::CompositeType {
                self.identified_types.add(&mut self.tables, id);
            }
            if !self.numbering.define(node.number, id.into()) {
                self.complain(node.offset, "is defined twice");
            }
            if self.prelude.wants_offsets && id.index() == self.map.nodes.len() {
                self.map.nodes.push(node.offset);
            }
        }
        self.numbering.require(segment.nodes_needed);
    }

    fn item(&mut self, offset: usize, item: Item, renumbering: &Renumbering) {
        let map = |word: Word| renumbering.map(word);
        match item {
            Item::Global(id, global) | Item::Upgraded(id, global, _) => {
                let (id, mut record) = (GlobalId(map(id.0)), global.encode());
                renumbering.map_all(&mut record);
                match item {
                    Item::Upgraded(.., size) => self.define_upgraded(offset, id, &record, TypeId(map(size.0))),
                    _ => self.define(offset, id, Global::decode(&record)),
                }
            }
            Item::GlobalUse { global, ptr_ty, fn_ty } => {
                let (global, ptr_ty, fn_ty) = (GlobalId(map(global.0)), TypeId(map(ptr_ty.0)), TypeId(map(fn_ty.0)));
                let known = self.tables.global(global);
                if known.kind == GlobalKind::Absent || known.ptr_ty != ptr_ty {
                    self.open_uses.push((offset, Item::GlobalUse { global, ptr_ty, fn_ty }));
                }
            }
            Item::Comdat(comdat, selection) => {
                let comdat = ComdatId(map(comdat.0));
                self.tables.set_selection(comdat, selection);
                if !self.comdats.insert(comdat) {
                    self.complain(offset, "is defined twice");
                }
            }
            Item::ComdatUse(comdat) => self.open_uses.push((offset, Item::ComdatUse(ComdatId(map(comdat.0))))),
            Item::BlockAddress(address) => self.open_uses.push((offset, Item::BlockAddress(ConstId(map(address.0))))),
            Item::BlockNumber { function, number, origin } => {
                self.block_numbers.entry(GlobalId(map(function.0))).or_default().push((number, origin));
            }
            Item::AttrGroup(number, set) => self.groups.entry(number).or_default().push(AttrSetId(map(set.0))),
            Item::NamedMetadata(NamedMetadata { name, operands }) => {
                let (name, all) = (StrId(map(name.0)), &mut self.header.named_metadata);
                let index = *self.named_metadata.entry(name).or_insert_with(|| {
                    all.push(NamedMetadata { name, operands: Vec::new() });
                    all.len() - 1
                });
                all[index].operands.extend(operands.iter().map(|operand| Value(map(operand.0))));
                self.map.items.entry(Site::NamedMetadata(name)).or_insert(offset);
            }
            Item::NumberedExpr(number, expr) => {
                if !self.numbering.define(number, Value(map(expr.0))) {
                    self.complain(offset, "is defined twice");
                }
            }
            Item::SourceFilename(name) => self.header.source_filename = StrId(map(name.0)),
            Item::Triple(triple) => self.header.triple = StrId(map(triple.0)),
            Item::DataLayout(layout) => {
                self.header.data_layout = StrId(map(layout.0));
                self.map.items.insert(Site::Module, offset);
            }
            Item::Asm(line) => {
                self.asm.extend(self.tables.str(StrId(map(line.0))));
                self.asm.extend(self.asm.last().is_some_and(|&last| last != b'\n').then_some(b'\n'));
            }
        }
    }

    /// It takes its place in the order at the end, unless it is also declared in its present form.
    fn define_upgraded(&mut self, offset: usize, id: GlobalId, record: &[Word], size: TypeId) {
        self.upgraded.push((id, size));
        if self.tables.global(id).kind == GlobalKind::Absent {
            self.tables[Tag::Global].get_mut(id.index()).copy_from_slice(record);
            self.provisional.insert(id);
            self.map.items.insert(Site::Global(id), offset);
        }
    }

    fn define(&mut self, offset: usize, id: GlobalId, mut global: Global) {
        if self.tables.global(id).kind != GlobalKind::Absent && !self.provisional.remove(&id) {
            return self.complain(offset, "is defined twice");
        }
        match global_number(global.name) {
            Some(number) if number < self.next_global_number => {
                self.complain(
                    offset,
                    &format!("is out of order: the next number is {} or higher", self.next_global_number),
                );
            }
            Some(number) => self.next_global_number = number + 1,
            None if global.is_declaration()
                && matches!(OldIntrinsic::of(self.tables.str(global.name), 0), Some(OldIntrinsic::Debug { .. })) =>
            {
                return;
            }
            None => {}
        }
        if let Some(body) = &mut global.body {
            body.chunk = ChunkId::new(self.chunk_count + body.chunk.index());
        }
        self.tables[Tag::Global].get_mut(id.index()).copy_from_slice(&global.encode());
        self.order.push(id);
        if self.prelude.wants_offsets {
            self.map.items.insert(Site::Global(id), offset);
        }
    }

    /// Moves what was gathered piece by piece into the header.
    pub fn close_header(&mut self) {
        self.header.asm = self.tables.intern_str(&self.asm);
        if !self.prelude.has_layout(self.tables.str(self.header.data_layout)) {
            let offset = self.map.items.get(&Site::Module).copied().unwrap_or(0);
            self.report(self.text.error_at(offset, "the data layout must come before the globals"));
        }
    }
}
