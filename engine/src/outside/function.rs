//! Importing the dump of one function as the next state of a history.

use super::fragment::Fragment;
use super::guess::{Guesser, Scopes, Votes};
use super::history::{History, ONLY};
use super::numbering::Numbering;
use super::outline::{self, Outline};
use super::{matching, module, nodes};
use crate::diff::likeness::Likeness;
use crate::diff::unseen;
use crate::ir::*;
use crate::mapper::ValueMap;
use crate::tables::*;
use crate::vocab::{AttrKind, FixedKind};

/// What is kept from one dump of a function or a loop to the next.
#[derive(Default)]
pub(super) struct Importer {
    /// Of the history's tables.
    pub likeness: Likeness,
    pub scopes: Scopes,
    pub numbering: Numbering,
    pub map: ValueMap,
}

impl Importer {
    pub fn function(&mut self, history: &mut History, fragment: &Fragment<'_>) -> GlobalId {
        let source = &fragment.module;
        let id = self.map_globals(history, fragment, None);
        let (old, new) = (history.tables.global(id), source.tables.global(fragment.function));
        let mut votes = Votes::default();
        let attachments = (&history.tables, history.tables.attachments(old.attachments));
        nodes::of_attachments(attachments, (&source.tables, source.tables.attachments(new.attachments)), &mut |pair| {
            votes.insist(pair)
        });

        let matched = self.outline(history, id, fragment, &mut votes).map(|new| {
            let before = history.body(id);
            let old = before
                .as_ref()
                .map(|body| Outline::new(View::packed(&history.tables, body.columns()), ONLY, &mut self.likeness));
            let partners =
                old.as_ref().map_or_else(|| vec![None; new.items.len()], |old| matching::pair_bodies(old, &new));
            old.iter().for_each(|old| votes.of_bodies(old, &new, &partners));
            (matching::origins(old.as_ref(), &new, &partners), new)
        });
        self.guess(history, fragment, id, votes);
        if let Some(((origins, _), new)) = &matched {
            let moved =
                |block: Origin| new.blocks().find(|&place| new.origin(place) == block).map(|place| origins[place]);
            module::map_block_addresses(history, source, &mut self.map, |_, block| Some((id, moved(block)?)));
        }

        let mut mapper = module::mapper(source, &mut history.tables, &mut self.map);
        let mut global = module::map_global(&mut mapper, new);
        let draft = matched.map(|((origins, next_origin), new)| {
            module::draft(&mut mapper, &new.view, new.func, |local| origins[new.place(local)], next_origin)
        });
        drop(mapper);
        // The comment above a function leaves out the attributes that are strings.
        if !unseen::is_global(&history.tables, &old) {
            let earlier = history.tables.attrs_at(old.attrs, AttrPosition::Function).0.iter().copied();
            let strings: Vec<Attr> = earlier.filter(|attr| attr.is(AttrKind::Text)).collect();
            global.attrs =
                history.tables.edit_attrs(global.attrs, AttrPosition::Function, |attrs| attrs.extend(strings));
        }
        history.define(id, Global { name: old.name, ..global }, draft.as_ref());
        id
    }

    pub fn guess(&mut self, history: &mut History, fragment: &Fragment<'_>, function: GlobalId, votes: Votes) {
        let tables = &mut history.tables;
        let subprogram = tables.attachment(tables.global(function).attachments, FixedKind::Dbg);
        let subprogram = subprogram.and_then(Value::as_node).unwrap_or_default();
        Guesser { tables, scopes: &mut self.scopes, fragment, map: &mut self.map, subprogram }.run(votes);
    }

    /// Starts the map afresh with the fragment's globals, and declares those that the history lacks. Returns the row of
    /// the fragment's own function, which is `own` if that is given.
    pub fn map_globals(&mut self, history: &mut History, fragment: &Fragment<'_>, own: Option<GlobalId>) -> GlobalId {
        let source = &fragment.module;
        self.map.clear();
        let mut unnamed = Vec::new();
        if !fragment.numbered.is_empty() {
            unnamed.extend(history.order().iter().filter(|&&id| history.tables.global(id).name.is_none()));
            unnamed.sort_by_key(|&id| history.tables.global(id).kind);
        }
        let mut function = own;
        for (from, global) in source.globals() {
            let is_own = from == fragment.function;
            let number = fragment.numbered.get(&from).copied();
            let name = number
                .map_or_else(|| source.tables.str(global.name).into(), |number| format!("#{number}").into_bytes());
            let known = own
                .filter(|_| is_own)
                .or_else(|| unnamed.get(number?).copied())
                .or_else(|| history.tables.find_global(&name));
            let to = known.unwrap_or_else(|| {
                let mut mapper = module::mapper(source, &mut history.tables, &mut self.map);
                let mut declaration = mapper.demand().prototype(from);
                drop(mapper);
                let id = history.row_for(&name, declaration.ptr_ty);
                if !is_own {
                    if declaration.attrs.is_none() {
                        let stand_in = unseen::attrs(&mut history.tables);
                        declaration.attrs = history.tables.intern_attr_list(&[stand_in]);
                    }
                    history.define(id, Global { name: history.tables.global(id).name, ..declaration }, None);
                }
                id
            });
            self.map.insert(from, to);
            function = if is_own { Some(to) } else { function };
        }
        function.expect("a fragment lists its function")
    }

    /// The outline of a fragment's body, with the places in the source and the variables that are known before any
    /// matching. Those variables go into `votes`.
    pub fn outline<'a>(
        &mut self,
        history: &History,
        function: GlobalId,
        fragment: &'a Fragment<'_>,
        votes: &mut Votes,
    ) -> Option<Outline<'a>> {
        let (view, func) = fragment.module.body(fragment.function)?;
        let known = self.numbering.known(history, function, fragment);
        known.iter().for_each(|(&new, &old)| votes.insist((old, new)));
        let mut outline = Outline::new(view, func, &mut Likeness::default());
        for item in &mut outline.items {
            let Some(inst) = item.value.as_inst() else { continue };
            if item.is_record() {
                let variable = view.operands(inst).first().and_then(|first| known.get(&first.as_node()?));
                item.source =
                    variable.map_or(0, |&variable| outline::source_of(&history.tables, variable, &mut self.likeness));
            } else if let Some([position, calls @ ..]) =
                fragment.nodes.get(&view.loc(inst)).map(|mention| &mention.positions[..])
            {
                item.source = outline::place_hash(position.fields(), calls.first().map(|call| call.fields()));
            }
        }
        Some(outline)
    }
}
