//! The module as it now stands, and what it takes to give each earlier state as a stage.
//!
//! A log can hold tens of thousands of stages, so a stage must cost far less than a page of each table and a chunk.
//! All stages between two whole modules share the tables as the last of them left them, apart from the globals. Their
//! chunks are put together when first read.

use std::sync::{Arc, Mutex, PoisonError};

use ahash::{AHashMap, AHashSet};

use super::bodies::{Bodies, Draft, Rows, VersionId};
use super::prologue::{Edit, Prologue};
use crate::diff::{self, unseen};
use crate::ir::*;
use crate::store::{Column, Damage, Lazy, Pool, Source, Tag, Word};
use crate::tables::*;

/// The one function of a chunk that [`History::body`] gives.
pub(super) const ONLY: FuncId = FuncId::new(0);

#[derive(Default)]
pub(super) struct History {
    /// Globals change only through [`History::define`].
    pub tables: Tables,
    pub header: Header,
    order: Vec<GlobalId>,
    bodies: Bodies,
    versions: AHashMap<GlobalId, VersionId>,
    layout: Layout,
    /// Each global as it was before each change to it.
    undo: Vec<(GlobalId, Global)>,
    /// The tables before each whole module was imported, with the length of `undo` then.
    epochs: Vec<(Tables, usize)>,
    steps: Vec<Step>,
    /// The globals that a diff from the last step would show.
    changed: Vec<GlobalId>,
    /// Whether it would show a change to something other than a global.
    pub module_differs: bool,
    /// Kept for a log until it shows a whole module.
    pub prologue: Option<Prologue>,
}

/// Which bodies go in which chunk.
#[derive(Default)]
struct Layout {
    /// The bodies of each chunk that any step has.
    parts: Vec<Vec<VersionId>>,
    /// The present chunks, as rows of `parts`.
    chunks: Vec<u32>,
    order: Column<GlobalId>,
    /// A function that once began a chunk always does, so that chunks stay the same around a change.
    firsts: AHashSet<GlobalId>,
    is_stale: bool,
}

struct Step {
    name: String,
    line: Option<usize>,
    notes: Notes,
    state: State,
}

struct State {
    epoch: usize,
    undo_len: usize,
    header: Header,
    order: Column<GlobalId>,
    chunks: Vec<u32>,
}

impl History {
    pub fn is_empty(&self) -> bool {
        self.steps.is_empty()
    }

    pub fn order(&self) -> &[GlobalId] {
        &self.order
    }

    pub fn set_order(&mut self, order: Vec<GlobalId>) {
        self.layout.is_stale |= self.order != order;
        self.order = order;
    }

    /// The present body of a function, as [`ONLY`] of a chunk.
    pub fn body(&self, function: GlobalId) -> Option<ChunkBuf> {
        self.versions.get(&function).map(|&version| self.bodies.unpack(&[version]))
    }

    /// The same as rows; none if it has no body.
    pub fn rows(&self, function: GlobalId) -> Rows {
        self.versions.get(&function).map(|&version| self.bodies.copy(version)).unwrap_or_default()
    }

    /// The row for a global of this name, which is absent if it is new. Without a name it is always new.
    pub fn row_for(&mut self, name: &[u8], ptr_ty: TypeId) -> GlobalId {
        let name = self.tables.intern_str(name);
        GlobalId(self.tables.intern(Tag::Global, &Global { name, ptr_ty, ..Global::default() }.encode()))
    }

    /// Makes `id` this global with this body. One that was absent goes to the end of the order.
    pub fn define(&mut self, id: GlobalId, global: Global, draft: Option<&Draft>) {
        let (old, before) = (self.tables.global(id), self.versions.get(&id).copied());
        let version = draft.map(|draft| self.bodies.store(id, draft, before));
        let new = self.place(Edit { id, global, version });
        let is_stand_in = version.is_none() && unseen::is_global(&self.tables, &new);
        if self.prologue.as_mut().is_some_and(|prologue| prologue.record(Edit { id, global, version }, is_stand_in)) {
            return;
        }
        let differs = (old != new && (old.kind == GlobalKind::Absent || diff::symbols_differ(&self.tables, old, new)))
            || before.zip(version).is_some_and(|(before, after)| before != after && self.bodies_differ(before, after));
        self.changed.extend(differs.then_some(id));
    }

    /// Puts a global in the tables, the order and the layout, and returns it as the tables have it.
    fn place(&mut self, Edit { id, global, version }: Edit) -> Global {
        let old = self.tables.global(id);
        let before = match version {
            Some(version) => self.versions.insert(id, version),
            None => self.versions.remove(&id),
        };
        match (before, version, old.body) {
            _ if before == version => {}
            (Some(_), Some(version), Some(place)) if !self.layout.is_stale => self.layout.replace(place, version),
            _ => self.layout.is_stale = true,
        }
        if old.kind == GlobalKind::Absent {
            self.order.push(id);
            self.layout.is_stale = true;
        }
        let place = Body { chunk: ChunkId::new(0), func: ONLY };
        let new = Global { body: version.map(|_| old.body.unwrap_or(place)), ..global };
        self.write(id, new);
        new
    }

    /// Makes the steps so far again, with each global in the first as the log first showed it.
    pub fn end_prologue(&mut self) {
        let Some(prologue) = self.prologue.take() else { return };
        for (id, old) in self.undo.drain(..).rev() {
            self.tables.update_global(id, |global| *global = old);
        }
        (self.order, self.versions, self.layout) = Default::default();
        for (step, edits) in prologue.steps.into_iter().enumerate() {
            for edit in edits {
                match edit.global.kind {
                    GlobalKind::Absent => self.remove(&[edit.id]),
                    _ => _ = self.place(edit),
                }
            }
            self.steps[step].state = self.state();
        }
        self.changed.clear();
    }

    /// Makes these globals absent.
    pub fn remove(&mut self, globals: &[GlobalId]) {
        for &id in globals {
            let Global { name, ptr_ty, .. } = self.tables.global(id);
            self.write(id, Global { name, ptr_ty, ..Global::default() });
            self.versions.remove(&id);
            self.prologue.iter_mut().for_each(|prologue| prologue.record_removal(id));
            self.changed.push(id);
            self.layout.is_stale = true;
        }
        self.order.retain(|&id| self.tables.global(id).kind != GlobalKind::Absent);
    }

    /// Notes a difference that lies outside the global's own record.
    pub fn mark_changed(&mut self, id: GlobalId) {
        self.changed.push(id);
    }

    fn bodies_differ(&self, before: VersionId, after: VersionId) -> bool {
        self.bodies.len_of(before) != self.bodies.len_of(after) || {
            let both = self.bodies.unpack(&[before, after]);
            let view = View::packed(&self.tables, both.columns());
            diff::bodies_differ((view, FuncId::new(0)), (view, FuncId::new(1)))
        }
    }

    fn write(&mut self, id: GlobalId, new: Global) {
        let old = self.tables.global(id);
        if old != new {
            self.undo.push((id, old));
            self.tables.update_global(id, |global| *global = new);
        }
    }

    /// Keeps the tables as they are for the steps so far. Rows other than globals may be rewritten only after this.
    pub fn begin_epoch(&mut self) {
        self.tables.seal();
        // Without the indexes, which would otherwise be copied at the next seal.
        let pools = Tables::from_pools(Pool::clone(&self.tables.strings), |tag| Pool::clone(&self.tables[tag]));
        self.epochs.push((pools, self.undo.len()));
    }

    /// Whether a diff from the last step would show anything.
    pub fn differs(&self) -> bool {
        self.module_differs || !self.changed.is_empty()
    }

    /// Whether anything is not as in the last step, if only in a way that no diff shows.
    pub fn has_moved(&self) -> bool {
        self.steps.last().is_some_and(|Step { state, .. }| {
            let is_laid_out_alike = !self.layout.is_stale && state.chunks == self.layout.chunks;
            !is_laid_out_alike || (state.epoch, state.undo_len) != (self.epochs.len(), self.undo.len())
        })
    }

    /// Makes the present state a stage. `line` is where its log has it.
    pub fn commit(&mut self, name: &str, line: Option<usize>, caveats: &[String]) {
        let caveats: Vec<Word> = caveats.iter().map(|caveat| self.tables.intern_str(caveat.as_bytes()).0).collect();
        let mut changed = std::mem::take(&mut self.changed);
        changed.sort_unstable();
        changed.dedup();
        let note = |global, payload| Note { global, kind: NoteKind::Inferred, payload };
        let all = changed.into_iter().map(|global| note(global, &[][..])).chain([note(GlobalId::NONE, &caveats[..])]);
        let notes = if self.is_empty() { Notes::default() } else { Notes::new(all) };
        let state = self.state();
        self.prologue.iter_mut().for_each(|prologue| prologue.end_step(self.steps.len()));
        self.steps.push(Step { name: name.into(), line, notes, state });
        self.module_differs = false;
    }

    /// Makes the present state that of the last stage, from which it must not differ in what a diff shows.
    pub fn amend(&mut self) {
        let state = self.state();
        if let Some(last) = self.steps.len().checked_sub(1) {
            self.steps[last].state = state;
            self.prologue.iter_mut().for_each(|prologue| prologue.end_step(last));
        }
    }

    fn state(&mut self) -> State {
        if std::mem::take(&mut self.layout.is_stale) {
            self.lay_out();
        }
        let (order, chunks) = (self.layout.order.clone(), self.layout.chunks.clone());
        State { epoch: self.epochs.len(), undo_len: self.undo.len(), header: self.header.clone(), order, chunks }
    }

    fn lay_out(&mut self) {
        let limit = if self.layout.firsts.is_empty() { CHUNK_INSTS } else { 2 * CHUNK_INSTS };
        let (mut chunks, mut size) = (Vec::<Vec<VersionId>>::new(), limit);
        for id in self.order.clone() {
            let Some(&version) = self.versions.get(&id) else { continue };
            if size >= limit || self.layout.firsts.contains(&id) {
                self.layout.firsts.insert(id);
                chunks.push(Vec::new());
                size = 0;
            }
            let chunk = chunks.len() - 1;
            let body = Some(Body { chunk: ChunkId::new(chunk), func: FuncId::new(chunks[chunk].len()) });
            self.write(id, Global { body, ..self.tables.global(id) });
            chunks[chunk].push(version);
            size += self.bodies.len_of(version);
        }
        let Layout { parts, chunks: present, order, .. } = &mut self.layout;
        let known: AHashMap<VersionId, u32> = present.iter().map(|&part| (parts[part as usize][0], part)).collect();
        let part_for = |chunk: Vec<VersionId>| {
            known.get(&chunk[0]).copied().filter(|&part| parts[part as usize] == chunk).unwrap_or_else(|| {
                parts.push(chunk);
                parts.len() as u32 - 1
            })
        };
        *present = chunks.into_iter().map(part_for).collect();
        order.assign(&self.order);
    }

    /// Goes back from the last step, undoing the changes to globals.
    pub fn into_stages(mut self) -> Vec<Stage> {
        self.end_prologue();
        self.begin_epoch();
        let parts = self.layout.parts.into_iter().map(|versions| (versions, Mutex::default())).collect();
        let source: Arc<dyn Source<Chunk>> = Arc::new(Parts { bodies: self.bodies, parts });
        let mut stages = Vec::with_capacity(self.steps.len());
        for Step { name, line, notes, state } in self.steps.into_iter().rev() {
            self.epochs.truncate(state.epoch + 1);
            let (tables, undo_len) = &mut self.epochs[state.epoch];
            for (id, old) in self.undo[state.undo_len..*undo_len].iter().rev() {
                tables.update_global(*id, |global| *global = *old);
            }
            *undo_len = state.undo_len;
            let chunks = state.chunks.iter().map(|&part| Lazy::deferred(source.clone(), part)).collect();
            let module = Module { tables: tables.clone(), header: state.header, order: state.order.into(), chunks };
            let counters = line.map(|line| Counter { what: "lines into the log".into(), count: line as u64 });
            stages.push(Stage { name, module, notes, counters: counters.into_iter().collect(), ..Stage::default() });
        }
        stages.reverse();
        stages
    }
}

impl Layout {
    fn replace(&mut self, place: Body, version: VersionId) {
        let mut part = self.parts[self.chunks[place.chunk.index()] as usize].clone();
        part[place.func.index()] = version;
        self.chunks[place.chunk.index()] = self.parts.len() as u32;
        self.parts.push(part);
    }
}

/// Puts chunks together. Stages that hold one at the same time share it.
struct Parts {
    bodies: Bodies,
    parts: Vec<(Vec<VersionId>, Mutex<WeakChunk>)>,
}

impl Source<Chunk> for Parts {
    fn load(&self, part: u32) -> Result<Chunk, Damage> {
        let (versions, held) = &self.parts[part as usize];
        Ok(held.lock().unwrap_or_else(PoisonError::into_inner).get_or_make(|| self.bodies.unpack(versions).freeze()))
    }
}
