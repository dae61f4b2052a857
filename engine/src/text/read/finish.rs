//! Closing the references that only the whole text can settle.

use ahash::AHashMap;
use rayon::prelude::*;

use super::attributes::referenced_group;
use super::cursor::Cursor;
use super::globals::global_number;
use super::merge::Merger;
use super::numbering::resolve_nodes;
use super::parser::Item;
use super::{ReadError, SourceMap, spell_type};
use crate::store::{Pool, Tag, Word};
use crate::*;

fn new_list(lists: &[AttrListId], old: AttrListId) -> AttrListId {
    old.some().map_or(old, |old| lists[old.index()])
}

impl Merger<'_> {
    pub(super) fn finish(mut self) -> Result<(Module, SourceMap), ReadError> {
        // After a syntax error the rest is unread, so nothing can be called undefined.
        if !self.is_cut_short {
            self.close_header();
            self.check_uses();
            self.check_node_references();
        }
        if let Some(error) = self.error.take() {
            return Err(error);
        }
        let (extras, lists) = self.expand_attribute_groups();
        let mut chunks: Vec<Chunk> = std::mem::take(&mut self.bodies)
            .into_par_iter()
            .flat_map_iter(|(mut renumbering, mut chunks)| {
                renumbering.retarget(|word| if word.tag() == Tag::Extra { extras[word.index()] } else { word });
                chunks.iter_mut().for_each(|chunk| chunk.renumber(&renumbering));
                chunks
            })
            .collect();
        self.place_intrinsics(&chunks);
        self.finish_globals(&lists);
        if !self.numbering.is_identity() || self.identified_types.has_repeats() {
            self.renumber_nodes(&mut chunks);
        }
        self.upgrade_module_flags();
        self.resolve_block_addresses(&chunks);
        if let Some(error) = self.error {
            return Err(error);
        }
        self.tables.seal();
        let chunks = chunks.into_iter().map(Into::into).collect();
        let order = crate::store::Column::from(&self.order[..]).into();
        Ok((Module { tables: self.tables, header: self.header, order, chunks }, self.map))
    }

    fn check_uses(&mut self) {
        for (offset, item) in std::mem::take(&mut self.open_uses) {
            match item {
                Item::GlobalUse { global, ptr_ty, fn_ty } => self.check_global_use(offset, global, ptr_ty, fn_ty),
                Item::ComdatUse(comdat) if self.comdats.contains(&comdat) => {}
                Item::ComdatUse(_) => self.complain(offset, "names a comdat that is not defined"),
                _ => self.open_uses.push((offset, item)),
            }
        }
    }

    fn check_global_use(&mut self, offset: usize, id: GlobalId, ptr_ty: TypeId, fn_ty: TypeId) {
        let global = self.tables.global(id);
        if global.kind != GlobalKind::Absent {
            if ptr_ty.is_some() && ptr_ty != global.ptr_ty {
                let [found, written] = [global.ptr_ty, ptr_ty].map(|ty| spell_type(&self.tables, ty));
                self.complain(offset, &format!("has type '{found}', but is used as '{written}'"));
            }
        } else if fn_ty.is_some()
            && global_number(global.name).is_none()
            && self.tables.str(global.name).starts_with(b"llvm.")
        {
            // Calling an intrinsic declares it.
            self.tables.update_global(id, |global| {
                (global.kind, global.ptr_ty, global.value_ty) = (GlobalKind::Function, ptr_ty, fn_ty)
            });
            self.implied.push((offset, id));
            self.map.items.insert(Site::Global(id), offset);
        } else {
            self.complain(offset, "is not defined");
        }
    }

    /// References are not recorded one by one, so where one may dangle the text is searched for it.
    fn check_node_references(&mut self) {
        if self.numbering.is_complete() {
            return;
        }
        let mut cursor = Cursor::new(self.text.source, self.text.at);
        while !cursor.at_end() {
            if cursor.peek() == b'!'
                && let Some((number, _)) = cursor.digits_at(cursor.at + 1)
                && self.numbering.get(number as u32).is_none()
            {
                return self.complain(cursor.at, "is not defined");
            }
            cursor.skip_token();
        }
    }

    /// Builds the attribute tables again with each `#N` replaced by its group. Returns the new id of each old extra
    /// and each old list.
    fn expand_attribute_groups(&mut self) -> (Vec<Word>, Vec<AttrListId>) {
        let mut take = |tag: Tag| {
            let mut old = Pool::default();
            self.tables[tag].rewrite(|pool| std::mem::swap(pool, &mut old));
            old
        };
        let [old_sets, old_lists, old_extras] = [Tag::AttrSet, Tag::AttrList, Tag::Extra].map(&mut take);
        let old_set = |row: usize| bytemuck::cast_slice::<Word, Attr>(old_sets.get(row));
        let mut attrs = Vec::new();
        let sets: Vec<AttrSetId> = (0..old_sets.len())
            .map(|row| {
                attrs.clear();
                attrs.extend(old_set(row).iter().filter(|&&attr| referenced_group(attr).is_none()));
                // As in LLVM, a group that is not defined is empty.
                let groups = old_set(row).iter().filter_map(|&attr| self.groups.get(&referenced_group(attr)?));
                attrs.extend(groups.flatten().flat_map(|set| old_set(set.index())));
                self.tables.intern_attr_set(&attrs)
            })
            .collect();
        let mut list = Vec::new();
        let lists: Vec<AttrListId> = (old_lists.iter())
            .map(|record| {
                list.clear();
                list.extend(record.iter().map(|&set| if set.is_none() { AttrSetId::NONE } else { sets[set.index()] }));
                self.tables.intern_attr_list(&list)
            })
            .collect();
        let extras = old_extras.iter().map(|record| match Extra::decode(record) {
            Extra::Call { conv, attrs, bundles } => Extra::Call { conv, attrs: new_list(&lists, attrs), bundles },
            other => other,
        });
        (extras.map(|extra| self.tables.intern_extra(extra).0).collect(), lists)
    }

    fn finish_globals(&mut self, lists: &[AttrListId]) {
        for &id in &self.order {
            let mut global = self.tables.global(id);
            global.attrs = new_list(lists, global.attrs);
            // A function's alignment may be written among its attributes.
            let align = self.tables.attrs_at(global.attrs, AttrPosition::Function).int(AttrKind::Align);
            if let Some(bytes) = align.filter(|_| global.kind == GlobalKind::Function) {
                global.align = Align::from_bytes(bytes);
                let remove = |attrs: &mut Vec<Attr>| attrs.retain(|attr| !attr.is(AttrKind::Align));
                global.attrs = self.tables.edit_attrs(global.attrs, AttrPosition::Function, remove);
            }
            if global_number(global.name).is_some() {
                global.name = StrId::NONE;
            }
            global.attrs = crate::upgrade::intrinsic_attrs(&mut self.tables, &global).unwrap_or(global.attrs);
            self.tables[Tag::Global].get_mut(id.index()).copy_from_slice(&global.encode());
        }
    }

    fn renumber_nodes(&mut self, chunks: &mut [Chunk]) {
        let rows = resolve_nodes(&mut self.tables, &self.numbering, &self.identified_types);
        let numbering = &self.numbering;
        let map = |word: Word| match numbering.map(word) {
            node if node.tag() == Tag::Node => rows[node.index()],
            other => other,
        };
        chunks.par_iter_mut().for_each(|chunk| chunk.map_references(map));
        self.tables[Tag::Attach]
            .rewrite(|pool| pool.items_mut().into_iter().flatten().for_each(|word| *word = map(*word)));
        let named = self.header.named_metadata.iter_mut().flat_map(|named| &mut named.operands);
        named.for_each(|operand| operand.0 = map(operand.0));

        let offsets = std::mem::take(&mut self.map.nodes);
        self.map.nodes.resize(offsets.len(), 0);
        rows.iter().zip(offsets).rev().for_each(|(row, offset)| self.map.nodes[row.index()] = offset);
        if chunks.iter().any(|chunk| chunk.locs.iter().any(|loc| loc.0.0.tag() == Tag::Expr)) {
            self.report(self.text.error_at(0, "a '!dbg' attachment names an expression, which is not a location"));
        }
    }

    fn resolve_block_addresses(&mut self, chunks: &[Chunk]) {
        let mut labels: AHashMap<GlobalId, AHashMap<Word, Origin>> = AHashMap::new();
        let mut resolved = Vec::new();
        for (offset, item) in std::mem::take(&mut self.open_uses) {
            let Item::BlockAddress(address) = item else { continue };
            let Const::BlockAddress { function, block } = self.tables.constant(address) else { continue };
            match labels.entry(function).or_insert_with(|| self.block_labels(chunks, function)).get(&block.0) {
                Some(&origin) => resolved.push((address, origin)),
                None => self.complain(offset, "is not a block of that function"),
            }
        }
        if !resolved.is_empty() {
            self.tables[Tag::Const].rewrite(|constants| {
                for (address, origin) in resolved {
                    *constants.get_mut(address.index()).last_mut().expect("a block address ends in its block") =
                        origin.0;
                }
            });
        }
    }

    /// The blocks of `function`, by their names or their numbers in the text.
    fn block_labels(&self, chunks: &[Chunk], function: GlobalId) -> AHashMap<Word, Origin> {
        let Some(body) = self.tables.global(function).body else { return AHashMap::new() };
        let view = View::packed(&self.tables, chunks[body.chunk.index()].columns());
        let (written, mut labels, mut number) = (self.block_numbers.get(&function), AHashMap::new(), 0);
        for local in view.locals(body.func).filter(|&local| view.type_of(local) != TypeId::VOID) {
            let name = view.name_of(local);
            if let Some(block) = local.as_block().filter(|_| name.is_some() || written.is_none()) {
                labels.insert(name.some().map_or(Word::int(number), |name| name.0), view.block(block).origin);
            }
            number += u32::from(name.is_none());
        }
        labels.extend(written.into_iter().flatten().map(|&(number, origin)| (Word::from_raw(number), origin)));
        labels
    }
}
