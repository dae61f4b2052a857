//! The editor: access to what is loaded, and creating, moving and erasing instructions.

use std::borrow::Borrow;
use std::cell::OnceCell;
use std::hint::select_unpredictable;

use ahash::AHashMap;
use bevy_ecs::bundle::NoBundleEffect;
use bevy_ecs::component::StorageType;
use bevy_ecs::prelude::{Bundle, Component, Entity, World};

use super::build::NewInst;
use super::journal::{Failure, Journal};
use super::replace::Replacements;
use super::storage::{Kind, Loaded, RowId, Rows};
use super::use_lists::UseLists;
use crate::analysis::{Cfg, Dominators};
use crate::ir::*;
use crate::tables::{DataLayout, MdKind, Tables};
use crate::vocab::Opcode;

/// The one way to change a loaded chunk. It keeps uses, order, origins and the validity of analyses right.
///
/// As a system parameter it stands alone, beside `Local`s only, and sees its own edits at once. Ids stay good until the
/// chunk is packed: an erased row is only marked.
///
/// A pipeline loads and packs for its passes. By hand, that is:
///
/// ```
/// use ecsir_engine::world::{ChunkWorld, Journal};
/// use ecsir_engine::{ChunkId, text};
///
/// let mut module = text::read(b"define i32 @f(i32 %x) { %same = add i32 %x, 0  ret i32 %same }")?;
/// let mut world = ChunkWorld::default();
/// world.load(&module.tables, &module.header, module.chunks[0].get());
///
/// let mut editor = world.editor()?;
/// let entry = editor.blocks(editor.funcs()[0])[0];
/// let sum = editor.entries(entry)[0];
/// editor.replace_all_uses(sum, editor.operand(sum, 0));
/// editor.erase(sum);
/// drop(editor);
///
/// module.commit(vec![(ChunkId::new(0), world.finish()?)], &mut Journal::default())?;
/// assert!(text::write::to_string(&module).contains("ret i32 %x"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Editor<'w> {
    pub(super) rows: Rows<'w>,
    /// Built when first asked for, and kept up to date from then on.
    pub(super) use_lists: OnceCell<UseLists>,
    /// How many use rows are set aside for each instruction whose operand list has grown.
    pub(super) capacities: AHashMap<InstId, usize>,
    pub(super) replacements: Replacements,
    changed_before: bool,
}

/// Where an instruction goes. Debug records count as instructions here.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    Before(InstId),
    After(InstId),
    Start(BlockId),
    End(BlockId),
}

impl<'w> Editor<'w> {
    /// `None` if a system has failed or moved rows.
    pub(super) fn open(world: &'w mut World) -> Option<Self> {
        if !world.get_resource::<Loaded>()?.state().is_usable(world.storages()) {
            return None;
        }
        let mut rows = Rows::new(world);
        let changed_before = std::mem::take(&mut rows.state.changed);
        let promised = std::mem::take(rows.state.promised.get_mut());
        if promised > 0 {
            rows.grow(Kind::Inst, promised);
        }
        let (use_lists, capacities, replacements) = Default::default();
        Some(Self { rows, use_lists, capacities, replacements, changed_before })
    }

    /// The chunk as it is now.
    #[inline(always)]
    pub fn view(&self) -> View<'_> {
        self.rows.view()
    }

    /// The functions that have a body now.
    pub fn funcs(&self) -> Vec<FuncId> {
        self.view().funcs().collect()
    }

    #[inline]
    pub fn tables(&self) -> &Tables {
        &self.rows.state.tables
    }

    /// This chunk's overlay on the module's tables. New rows and changed globals reach the module after the pass, and
    /// new globals are added to its order.
    #[inline]
    pub fn tables_mut(&mut self) -> &mut Tables {
        &mut self.rows.state.tables
    }

    /// The module's target and named metadata.
    pub fn header(&self) -> &Header {
        &self.rows.state.header
    }

    pub fn data_layout(&self) -> DataLayout {
        DataLayout::parse(self.tables().str(self.header().data_layout)).unwrap_or_default()
    }

    /// Where notes and counters go.
    #[inline]
    pub fn journal(&mut self) -> &mut Journal {
        &mut self.rows.state.journal
    }

    /// Whether anyone will read notes.
    #[inline]
    pub fn keeps_notes(&self) -> bool {
        self.rows.state.journal.keeps_notes()
    }

    /// Makes the pass fail. The first failure counts, and later systems do not run.
    pub fn fail(&mut self, site: Site, message: impl Into<String>) {
        self.rows.state.failure.get_or_insert_with(|| Failure::new(site, message));
    }

    /// The function that a local belongs to, or belonged to until it was erased.
    #[inline]
    pub fn func_of(&self, value: Value) -> Option<FuncId> {
        let view = self.view();
        match value.kind() {
            ValueKind::Inst(inst) => view.parent(inst).some().map(|block| view.block(block).func),
            ValueKind::Arg(arg) => Some(view.arg(arg).func),
            ValueKind::Block(block) => Some(view.block(block).func),
            _ => None,
        }
    }

    /// The site of a local or global, for [`Editor::fail`].
    pub fn site(&self, value: impl Into<Value>) -> Site {
        let (view, value) = (self.view(), value.into());
        match self.func_of(value).zip(view.origin_of(value)) {
            Some((func, origin)) => Site::Local(view.func(func).global, origin),
            None => value.as_global().map_or(Site::Module, Site::Global),
        }
    }

    /// The entity of a row. The other way round, the id is a component of the entity.
    pub fn entity(&self, id: impl RowId) -> Entity {
        self.rows.state.layout.entity(id)
    }

    /// Whether instructions and uses may lack entities. See [`ChunkWorld::set_spilling`](super::ChunkWorld::set_spilling).
    pub fn may_spill(&self) -> bool {
        self.rows.state.may_spill
    }

    /// The World, for reading the components and resources that other systems left.
    pub fn world(&self) -> &World {
        self.rows.world()
    }

    /// Spawns an entity of the pass's own, which lasts until the next load.
    pub fn spawn(&mut self, bundle: impl Bundle) -> Entity {
        self.rows.state.has_additions = true;
        self.rows.with_world(|world, _| world.spawn(bundle).id())
    }

    /// Like [`Editor::spawn`] for each, but faster.
    pub fn spawn_all<B: Bundle<Effect: NoBundleEffect>>(
        &mut self,
        bundles: impl IntoIterator<Item = B>,
    ) -> Vec<Entity> {
        self.rows.state.has_additions = true;
        self.rows.with_world(|world, _| world.spawn_batch(bundles).collect())
    }

    /// Adds components to an entity that [`Editor::spawn`] made, or replaces those that it has.
    pub fn update(&mut self, entity: Entity, bundle: impl Bundle) {
        self.rows.with_world(|world, _| _ = world.entity_mut(entity).insert(bundle));
    }

    /// Like [`Editor::update`] for each, but faster.
    pub fn update_all<B: Bundle<Effect: NoBundleEffect>>(&mut self, updates: impl IntoIterator<Item = (Entity, B)>) {
        self.rows.with_world(|world, _| world.insert_batch(updates));
    }

    /// Gives a row a component, which must be `SparseSet` so that the row stays where it is.
    pub fn attach<C: Component>(&mut self, id: impl RowId, component: C) {
        const { assert!(matches!(C::STORAGE_TYPE, StorageType::SparseSet), "a row takes only `SparseSet` components") };
        if id.can_spill() {
            self.rows.forbid_spilling();
        }
        self.rows.state.has_additions = true;
        self.rows.with_world(|world, layout| _ = world.entity_mut(layout.entity(id)).insert(component));
    }

    /// Takes every `C` out of the World, with its entity, in no set order. `C` must be `SparseSet` if it is on rows.
    pub fn take_all<C: Component>(&mut self) -> Vec<(Entity, C)> {
        self.rows.with_world(|world, _| {
            let holders: Vec<Entity> = world.query::<(Entity, &C)>().iter(world).map(|(entity, _)| entity).collect();
            holders.into_iter().filter_map(|entity| Some((entity, world.entity_mut(entity).take()?))).collect()
        })
    }

    /// Runs `work` with the control-flow graph and dominators of `func` as they are at the start. They are components
    /// of the function's entity, and are computed only if an edit has changed its edges since last time.
    pub fn with_flow<R>(&mut self, func: FuncId, work: impl FnOnce(&mut Self, &Cfg, &Dominators) -> R) -> R {
        let (mut cfg, mut dominators) = Default::default();
        self.rows.swap_flow(func, &mut cfg, &mut dominators);
        if !self.rows.state.flow_is_valid[func.index()] {
            cfg.compute(&self.view(), func);
            dominators.compute(&cfg);
        }
        // While they are lent out, a nested call finds empty ones and must compute its own.
        self.rows.state.flow_is_valid[func.index()] = false;
        let edits_before = self.rows.state.flow_edits;
        let result = work(self, &cfg, &dominators);
        self.rows.state.flow_is_valid[func.index()] = self.rows.state.flow_edits == edits_before;
        self.rows.swap_flow(func, &mut cfg, &mut dominators);
        result
    }

    pub(super) fn invalidate_flow(&mut self, func: FuncId) {
        self.rows.state.flow_is_valid[func.index()] = false;
        self.rows.state.flow_edits += 1;
    }

    #[inline(always)]
    pub(super) fn invalidate_flow_if_terminator(&mut self, inst: InstId) {
        if self.view().opcode(inst).is_terminator() {
            self.invalidate_flow_around(inst);
        }
    }

    #[cold]
    fn invalidate_flow_around(&mut self, inst: InstId) {
        if let Some(func) = self.func_of(inst.into()) {
            self.invalidate_flow(func);
        }
    }

    /// An origin that nothing in `func` has had.
    #[inline]
    pub(super) fn fresh_origin(&mut self, func: FuncId) -> Origin {
        let next = &mut self.rows.get_mut().funcs[func.index()].next_origin;
        std::mem::replace(next, Origin::new(next.index() + 1))
    }

    /// Creates an instruction, with a fresh origin.
    #[inline]
    pub fn insert(&mut self, place: Place, new: impl Borrow<NewInst>) -> InstId {
        let inst = InstId::new(self.rows.extend(Kind::Inst, 1));
        self.write_new(inst, place, new.borrow());
        inst
    }

    /// Makes room at once for many instructions with this many operands in all, which spares copying the columns as
    /// they grow.
    pub fn make_room(&mut self, insts: usize, operands: usize) {
        self.rows.reserve(Kind::Inst, insts);
        self.rows.reserve(Kind::Use, operands);
    }

    /// The id of an instruction that is yet to be made, so that others can refer to it first.
    #[inline]
    pub fn reserve_inst(&mut self) -> InstId {
        InstId::new(self.rows.grow(Kind::Inst, 1))
    }

    /// Creates the instruction that `inst` was reserved for.
    pub fn insert_reserved(&mut self, inst: InstId, place: Place, new: impl Borrow<NewInst>) {
        assert!(self.view().parent(inst).is_none(), "{inst:?} is not a reserved instruction");
        self.write_new(inst, place, new.borrow());
    }

    /// Fills every column of the row `inst`.
    fn write_new(&mut self, inst: InstId, place: Place, new: &NewInst) {
        self.allocate_operands(inst, &new.operands, new.operands.len());
        let (rows, row) = (self.rows.get_mut(), inst.index());
        rows.ops[row] = new.op;
        rows.types[row] = Ty(new.ty);
        rows.details[row] = new.detail;
        rows.names[row] = Name(new.name);
        rows.locs[row] = Loc(new.loc);
        rows.attached[row] = Attached(new.attached);
        let block = self.link(inst, place);
        self.rows.get_mut().origins[row] = self.fresh_origin(self.view().block(block).func);
        if new.name.is_some() {
            self.rows.state.named.push(inst.into());
        }
    }

    /// Moves an instruction. It keeps its origin unless it goes to another function.
    pub fn move_to(&mut self, inst: InstId, place: Place) {
        if matches!(place, Place::Before(anchor) | Place::After(anchor) if anchor == inst) {
            return;
        }
        let from = self.view().func_of(inst);
        self.unlink(inst);
        let block = self.link(inst, place);
        let to = self.view().block(block).func;
        if to != from {
            self.rehome(inst, to);
        }
    }

    /// Gives an instruction that came from another function an origin and a name that suit this one.
    pub(super) fn rehome(&mut self, inst: InstId, func: FuncId) {
        self.rows.get_mut().origins[inst.index()] = self.fresh_origin(func);
        self.rows.state.named.push(inst.into());
    }

    /// Erases an instruction, unless it is already. Debug records that still refer to it get `poison`; any other use
    /// that is left when the chunk is packed makes the pass fail.
    #[inline]
    pub fn erase(&mut self, inst: InstId) {
        if self.is_erased(inst) {
            return;
        }
        self.unlink(inst);
        self.cut_operands(inst, 0);
        self.rows.get_mut().ops[inst.index()] = Opcode::Erased.into();
    }

    #[inline]
    pub fn is_erased(&self, inst: InstId) -> bool {
        self.view().opcode(inst) == Opcode::Erased
    }

    #[inline(always)]
    fn link(&mut self, inst: InstId, place: Place) -> BlockId {
        if let Place::Before(anchor) | Place::After(anchor) = place {
            assert!(!self.is_erased(anchor), "cannot place an instruction next to {anchor:?}, which is erased");
        }
        let rows = self.rows.get_mut();
        let (block, prev, next) = match place {
            Place::Before(next) => (rows.parents[next.index()].0, rows.links[next.index()].prev, next),
            Place::After(prev) => (rows.parents[prev.index()].0, prev, rows.links[prev.index()].next),
            Place::Start(block) => (block, InstId::NONE, rows.blocks[block.index()].first),
            Place::End(block) => (block, rows.blocks[block.index()].last, InstId::NONE),
        };
        rows.parents[inst.index()] = Parent(block);
        self.join(block, prev, inst);
        self.join(block, inst, next);
        self.invalidate_flow_if_terminator(inst);
        block
    }

    #[inline(always)]
    fn unlink(&mut self, inst: InstId) {
        let InstLink { prev, next } = self.rows.get().links[inst.index()];
        self.join(self.view().parent(inst), prev, next);
        self.invalidate_flow_if_terminator(inst);
    }

    /// Makes `next` follow `prev` in `block`; `NONE` stands for either end.
    #[inline(always)]
    pub(super) fn join(&mut self, block: BlockId, prev: InstId, next: InstId) {
        let rows = self.rows.get_mut();
        // Blocks are short, so an end is too common to predict. `NONE` has the index of row zero.
        let ends = &mut rows.blocks[block.index()];
        *select_unpredictable(prev.is_some(), &mut rows.links[prev.index()].next, &mut ends.first) = next;
        *select_unpredictable(next.is_some(), &mut rows.links[next.index()].prev, &mut ends.last) = prev;
    }

    /// The place just before `inst` and the debug records that lead up to it.
    pub fn before_records_of(&self, inst: InstId) -> Place {
        let view = self.view();
        let earlier = std::iter::successors(view.prev(inst), |&at| view.prev(at));
        Place::Before(earlier.take_while(|&at| view.opcode(at).is_debug_record()).last().unwrap_or(inst))
    }

    /// The first place in `block` after its phis and exception pad; `None` if a `catchswitch` leaves no room.
    pub fn first_insertion_point(&self, block: BlockId) -> Option<Place> {
        let view = self.view();
        let mut place = Place::Start(block);
        for inst in view.insts(block) {
            match view.opcode(inst) {
                Opcode::Phi => place = Place::After(inst),
                Opcode::CatchSwitch => return None,
                opcode if opcode.is_exception_pad() => return Some(Place::After(inst)),
                _ => break,
            }
        }
        Some(place)
    }

    /// Names an instruction, argument or block. If the name is taken when the chunk is packed, this one gets a number
    /// added to it.
    pub fn set_name(&mut self, local: impl Into<Value>, name: StrId) {
        let local = local.into();
        self.write_name(local, name);
        self.rows.state.named.push(local);
    }

    pub(super) fn write_name(&mut self, local: Value, name: StrId) {
        let rows = self.rows.get_mut();
        match local.kind() {
            ValueKind::Inst(inst) => rows.names[inst.index()] = Name(name),
            ValueKind::Arg(arg) => rows.args[arg.index()].name = name,
            ValueKind::Block(block) => rows.blocks[block.index()].name = name,
            _ => panic!("{local:?} is not a local, so it has no name in a chunk"),
        }
    }

    /// Moves the name of `from` to `to`.
    pub fn take_name(&mut self, to: impl Into<Value>, from: impl Into<Value>) {
        let from = from.into();
        let name = self.view().name_of(from);
        self.write_name(from, StrId::NONE);
        self.set_name(to, name);
    }

    /// The name of `value` with `suffix` added; `NONE` if it has no name.
    #[inline]
    pub fn suffixed_name(&mut self, value: impl Into<Value>, suffix: &str) -> StrId {
        self.view().name_of(value.into()).some().map_or(StrId::NONE, |name| self.add_suffix(name, suffix))
    }

    fn add_suffix(&mut self, name: StrId, suffix: &str) -> StrId {
        let text = [self.tables().str(name), suffix.as_bytes()].concat();
        self.tables_mut().intern_str(&text)
    }

    pub fn set_op(&mut self, inst: InstId, op: impl Into<Op>) {
        self.invalidate_flow_if_terminator(inst);
        self.rows.get_mut().ops[inst.index()] = op.into();
        self.invalidate_flow_if_terminator(inst);
    }

    pub fn set_type(&mut self, inst: InstId, ty: TypeId) {
        self.rows.get_mut().types[inst.index()] = Ty(ty);
    }

    pub fn set_detail(&mut self, inst: InstId, detail: Detail) {
        self.rows.get_mut().details[inst.index()] = detail;
    }

    pub fn set_loc(&mut self, inst: InstId, loc: NodeId) {
        self.rows.get_mut().locs[inst.index()] = Loc(loc);
    }

    pub fn set_attachments(&mut self, inst: InstId, attachments: AttachId) {
        self.rows.get_mut().attached[inst.index()] = Attached(attachments);
    }

    /// Sets one attachment, or removes it if `node` is `NONE`.
    pub fn set_attachment(&mut self, inst: InstId, kind: impl Into<MdKind>, node: Value) {
        let before = self.rows.get().attached[inst.index()].0;
        let after = self.tables_mut().with_attachment(before, kind, node);
        self.set_attachments(inst, after);
    }
}

impl Drop for Editor<'_> {
    fn drop(&mut self) {
        if !std::thread::panicking() {
            self.apply_replacements();
            if self.rows.state.queried && self.rows.state.changed {
                self.rows.expose();
            }
        }
        self.rows.state.changed |= self.changed_before;
    }
}
