//! Bringing what workers made back into the module.

use ahash::{AHashMap, AHashSet};
use rayon::prelude::*;

use super::journal::{Failure, Journal};
use crate::ir::*;
use crate::store::{Column, PAGE_ROWS, Tag};
use crate::tables::{Global, GlobalKind, Renumbering, Tables};

/// What [`ChunkWorld::finish`](super::ChunkWorld::finish) gives. The chunk and the notes refer to the overlay.
pub struct Outcome {
    pub chunk: Chunk,
    pub overlay: Tables,
    pub journal: Journal,
}

impl Outcome {
    /// Merges the overlay into `tables` and the journal into `journal`. `base` is what the World was loaded with.
    ///
    /// The chunk is returned still to be passed through the renumbering, which can be done in parallel. The
    /// renumbering's `new_globals` are the caller's to add to the module's order.
    pub fn merge(self, base: &Tables, tables: &mut Tables, journal: &mut Journal) -> (Chunk, Renumbering) {
        let mut renumbering = tables.absorb(&self.overlay);
        for id in changed_globals(base, &self.overlay) {
            let mut record = self.overlay.global(id).encode();
            renumbering.map_all(&mut record);
            let changed = Global::decode(&record);
            if tables.global(id).kind == GlobalKind::Absent && changed.kind != GlobalKind::Absent {
                renumbering.new_globals.push(id);
            }
            tables.update_global(id, |global| *global = changed);
        }
        journal.absorb(&self.journal, &renumbering);
        (self.chunk, renumbering)
    }
}

/// The rows of `base` that `overlay` has written to. Only pages that they no longer share are compared.
fn changed_globals<'a>(base: &'a Tables, overlay: &'a Tables) -> impl Iterator<Item = GlobalId> + use<'a> {
    let (before, after) = (&base[Tag::Global], &overlay[Tag::Global]);
    let pages = if std::ptr::eq(before.pages(), after.pages()) { 0 } else { before.len().div_ceil(PAGE_ROWS) };
    let shared = |page: usize| {
        let both = before.pages().get(page).zip(after.pages().get(page));
        both.is_some_and(|(before, after)| before.get().items.shares(&after.get().items))
    };
    (0..pages)
        .filter(move |&page| !shared(page))
        .flat_map(|page| page * PAGE_ROWS..before.len().min((page + 1) * PAGE_ROWS))
        .filter(|&row| before.get(row) != after.get(row))
        .map(GlobalId::new)
}

impl Module {
    /// Takes the outcomes of Worlds that were loaded from this module, merging them in the order given so that the result
    /// does not depend on which finished first. Each replaces the chunk that it names.
    pub fn commit(&mut self, outcomes: Vec<(ChunkId, Outcome)>, journal: &mut Journal) -> Result<(), Failure> {
        let base = self.tables.clone();
        let mut reshaped = false;
        let mut merged = Vec::with_capacity(outcomes.len());
        for (id, outcome) in outcomes {
            let stays = |(row, func): (usize, &Func)| {
                func.global.index() < base[Tag::Global].len()
                    && base.global(func.global).body.is_some_and(|body| (body.chunk, body.func.index()) == (id, row))
            };
            reshaped |= !outcome.chunk.funcs.iter().enumerate().all(stays);
            reshaped |= changed_globals(&base, &outcome.overlay).any(|global| {
                let (before, after) = (base.global(global), outcome.overlay.global(global));
                (before.kind, before.body) != (after.kind, after.body)
            });
            merged.push((id, outcome.merge(&base, &mut self.tables, journal)));
        }
        // With no other clone alive, sealing extends the tables' indexes in place.
        let had_body: Vec<bool> = match reshaped {
            true => (0..base[Tag::Global].len()).map(|row| base.global(GlobalId::new(row)).body.is_some()).collect(),
            false => Vec::new(),
        };
        drop(base);
        merged
            .par_iter_mut()
            .filter(|(_, (_, renumbering))| !renumbering.is_empty())
            .for_each(|(_, (chunk, renumbering))| chunk.renumber(renumbering));
        let mut new_globals = Vec::new();
        for (id, (chunk, renumbering)) in merged {
            self.chunks[id.index()] = chunk.into();
            new_globals.extend(renumbering.new_globals);
        }
        if !new_globals.is_empty() {
            self.order = self.order.get().iter().copied().chain(new_globals).collect::<Column<_>>().into();
        }
        if reshaped {
            self.place_functions(&had_body)?;
        }
        self.tables.seal();
        Ok(())
    }

    /// Restores the agreement of `order` and `chunks` after bodies were made or erased. A function that is new to a
    /// chunk goes right after the one before it there.
    fn place_functions(&mut self, had_body: &[bool]) -> Result<(), Failure> {
        self.chunks.retain(|chunk| !chunk.get().funcs.is_empty());
        self.locate_bodies();
        let mut followers = AHashMap::<GlobalId, Vec<GlobalId>>::new();
        let (mut leader, mut placed) = (GlobalId::NONE, AHashSet::new());
        for global in self.chunks.iter().flat_map(|chunk| chunk.get().funcs.iter()).map(|func| func.global) {
            if had_body.get(global.index()) == Some(&true) {
                leader = global;
            } else if placed.insert(global) {
                followers.entry(leader).or_default().push(global);
            } else {
                return Err(Failure::new(Site::Global(global), "the pass gave this function more than one body"));
            }
        }
        let mut order = followers.remove(&GlobalId::NONE).unwrap_or_default();
        for (id, global) in self.globals() {
            if global.kind != GlobalKind::Absent && !placed.contains(&id) {
                order.push(id);
                order.extend(followers.remove(&id).unwrap_or_default());
            }
        }
        self.order = Column::from(&order[..]).into();
        Ok(())
    }
}
