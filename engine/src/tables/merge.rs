//! Merging what a worker added to its overlay into the tables that it was cloned from.

use std::hint::select_unpredictable;

use super::{GlobalKind, Node, Record, Tables};
use crate::ir::GlobalId;
use crate::store::{Pool, Tag, Word};

/// Where an overlay's own rows went. Every other word maps to itself.
#[derive(Clone, Default)]
pub struct Renumbering {
    /// By tag: the raw word of the first own row, how many are mapped so far, and where they start in `targets`.
    runs: [Run; Tag::ALL.len()],
    targets: Vec<Word>,
    /// The globals that the tables did not have before, for the caller to add to the module's order.
    pub new_globals: Vec<GlobalId>,
}

#[derive(Clone, Copy, Default)]
struct Run {
    first: u32,
    len: u32,
    start: u32,
}

impl Renumbering {
    #[inline]
    pub fn map(&self, word: Word) -> Word {
        let run = &self.runs[word.tag() as usize];
        let offset = word.raw().wrapping_sub(run.first);
        // Numbers, locals and moved rows alternate at random, so choosing is faster than branching.
        let place = select_unpredictable(offset < run.len, run.start.wrapping_add(offset), 0);
        select_unpredictable(offset < run.len, self.targets.get(place as usize).copied().unwrap_or(word), word)
    }

    /// Whether the overlay had rows of its own in this table.
    pub fn moves(&self, tag: Tag) -> bool {
        self.runs[tag as usize].len > 0
    }

    #[inline]
    pub fn map_all(&self, words: &mut [Word]) {
        words.iter_mut().for_each(|word| *word = self.map(*word));
    }

    /// Whether the overlay had no rows of its own.
    pub fn is_empty(&self) -> bool {
        self.targets.is_empty()
    }

    /// Sends every row further, through `map`.
    pub fn retarget(&mut self, map: impl Fn(Word) -> Word) {
        self.targets.iter_mut().for_each(|target| *target = map(*target));
    }

    fn begin(&mut self, tag: Tag, first_row: usize) {
        self.runs[tag as usize] =
            Run { first: Word::new(tag, first_row).raw(), len: 0, start: self.targets.len() as u32 };
    }

    #[inline]
    fn push(&mut self, tag: Tag, row: usize) {
        self.runs[tag as usize].len += 1;
        self.targets.push(Word::new(tag, row));
    }

    #[inline]
    fn mapped(&self, record: &[Word], into: &mut Record) {
        into.clear();
        into.extend_from_slice(record);
        self.map_all(into);
    }
}

impl Tables {
    /// Adds the own rows of `overlay`, a clone of these tables as they once were when sealed. Globals and comdats merge
    /// by name, and the one already here wins unless it is absent. Changes to rows that the overlay shares are ignored.
    pub fn absorb(&mut self, overlay: &Self) -> Renumbering {
        let mut renumbering = Renumbering::default();
        let (strings, first) = (&overlay.strings, overlay.strings.sealed_len());
        renumbering.begin(Tag::Str, first);
        self.strings.intern_all(
            strings.len() - first,
            |own| strings.get(first + own),
            |row| renumbering.push(Tag::Str, row),
        );

        // Globals and nodes can refer to rows that are not mapped yet, so they are filled in last.
        let (mut unfinished, mut record) = (Vec::new(), Record::new());
        for tag in Self::RECORD_TAGS {
            let own = &overlay[tag];
            renumbering.begin(tag, own.sealed_len());
            if tag == Tag::Node {
                self.absorb_nodes(own, &mut renumbering, |target, source| unfinished.push((tag, target, source)));
                continue;
            }
            for row in own.sealed_len()..own.len() {
                let source = own.get(row);
                renumbering.mapped(source, &mut record);
                let known = self[tag].len();
                let target = self[tag].intern(&record);
                if tag == Tag::Global {
                    let (id, defines) =
                        (GlobalId::new(target), super::Global::decode(source).kind != GlobalKind::Absent);
                    if target == known || (defines && self.global(id).kind == GlobalKind::Absent) {
                        unfinished.push((tag, target, source));
                        renumbering.new_globals.extend(defines.then_some(id));
                    }
                }
                renumbering.push(tag, target);
            }
        }
        for (tag, target, source) in unfinished {
            renumbering.mapped(source, &mut record);
            self[tag].get_mut(target).copy_from_slice(&record);
            if tag == Tag::Node {
                self[tag].index_row(target);
            }
        }
        renumbering
    }

    /// The table of nodes outgrows the cache, so those that do not refer to each other are looked up as a batch. One that
    /// refers ahead takes a row, and is left `unfinished`.
    fn absorb_nodes<'a>(
        &mut self,
        own: &'a Pool<Word>,
        renumbering: &mut Renumbering,
        mut unfinished: impl FnMut(usize, &'a [Word]),
    ) {
        const MOST_WAITING: usize = 128;
        let (nodes, mut waiting, mut record) = (&mut self[Tag::Node], Pool::<Word>::default(), Record::new());
        for row in own.sealed_len()..=own.len() {
            let source = (row < own.len()).then(|| own.get(row));
            let needs =
                source.map(|source| Node::new(source).children().fold(0, |end, child| end.max(child.index() + 1)));
            if waiting.len() == MOST_WAITING || needs.is_none_or(|needs| needs > row - waiting.len()) {
                nodes.intern_all(waiting.len(), |own| waiting.get(own), |target| renumbering.push(Tag::Node, target));
                waiting.discard_own();
            }
            let Some((source, needs)) = source.zip(needs) else { break };
            renumbering.mapped(source, &mut record);
            if needs > row {
                unfinished(nodes.len(), source);
                renumbering.push(Tag::Node, nodes.push_unindexed(&record));
            } else {
                waiting.push(&record);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Global, TypeId, Value};

    #[test]
    fn overlays_that_add_the_same_things_agree_after_merging() {
        let mut tables = Tables::default();
        let overlays = [7, 9].map(|noise| {
            let mut overlay = tables.clone();
            overlay.int(TypeId::I8, noise);
            let (name, init) = (overlay.intern_str(b"g"), overlay.int(TypeId::I32, 42));
            let global =
                overlay.declare_global(&Global { name, init, kind: GlobalKind::Variable, ..Global::default() });
            let node = overlay.intern_tuple(&[global.into()], false);
            (overlay, node)
        });
        let merged = overlays.map(|(overlay, node)| Value(tables.absorb(&overlay).map(node.0)));
        assert_eq!(merged[0], merged[1]);
        let global = tables.as_node(merged[0]).unwrap().elements()[0].as_global().unwrap();
        assert_eq!((tables.global_name(global), tables.as_u64(tables.global(global).init)), (&b"g"[..], Some(42)));
    }
}
