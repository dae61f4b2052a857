//! The World's own tables, seen as columns.
//!
//! Each kind of row has one bevy table, in which row `n` is the entity with id `n`. The rows of an outsized chunk may
//! spill out of theirs while no system can query them. All of the engine's unsafe access to a World is here.
#![allow(unsafe_code)]

use std::mem::ManuallyDrop;
use std::sync::atomic::AtomicUsize;

use bevy_ecs::archetype::ArchetypeId;
use bevy_ecs::component::{ComponentId, IS_RESOURCE};
use bevy_ecs::prelude::{Component, Entity, Observer, Resource, World};
use bevy_ecs::storage::{Storages, TableId};

use super::journal::{Failure, Journal};
use crate::analysis::{Cfg, Dominators};
use crate::ir::*;
use crate::tables::Tables;

/// The instruction that a use belongs to; `NONE` for a row that is not in use.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct User(pub InstId);

/// A kind of entity.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Func,
    Arg,
    Block,
    Use,
    Inst,
}

const KINDS: [Kind; 5] = [Kind::Func, Kind::Arg, Kind::Block, Kind::Use, Kind::Inst];

impl Kind {
    /// How many rows get entities where rows may spill; `None` if all do. An entity takes four times the memory of an
    /// instruction, and twelve times that of a use.
    fn most_entities(self) -> Option<usize> {
        match self {
            Self::Inst => Some(2 * CHUNK_INSTS),
            Self::Use => Some(CHUNK_INSTS),
            _ => None,
        }
    }
}

/// An id whose rows are entities. The id is also a component of its entity.
pub trait RowId: Id + Component {
    #[doc(hidden)]
    const KIND: Kind;

    /// Whether rows of this kind can spill.
    #[doc(hidden)]
    fn can_spill(&self) -> bool {
        Self::KIND.most_entities().is_some()
    }
}

macro_rules! world_columns {
    ($($kind:ident $id:ident [$($analysis:ty),*] { $($name:ident: $row:ty,)* })*) => {
        $(impl RowId for $id {
            const KIND: Kind = Kind::$kind;
        })*

        /// Every column, for reading.
        pub(super) struct Slices<'a> {
            $($(pub $name: &'a [$row],)*)*
        }

        /// Every column, for writing.
        pub(super) struct SlicesMut<'a> {
            $($(pub $name: &'a mut [$row],)*)*
        }

        /// What a system that reads every column must declare.
        pub(super) type ReadAll = ($(bevy_ecs::prelude::Query<'static, 'static, ($(&'static $row,)*)>,)*);

        struct ComponentIds {
            $($($name: ComponentId,)*)*
        }

        /// Where each column starts, and how many rows of each kind may be touched.
        struct Pointers {
            $($($name: *mut $row,)*)*
            lens: [usize; KINDS.len()],
            capacities: [usize; KINDS.len()],
        }

        /// The columns of the kinds that have spilled. All of one kind have the same length.
        #[derive(Default)]
        struct Spill {
            $($($name: Vec<$row>,)*)*
        }

        impl Spill {
            fn copy_from(&mut self, kind: Kind, rows: &Slices<'_>) {
                match kind {
                    $(Kind::$kind => { $(self.$name[..rows.$name.len()].copy_from_slice(rows.$name);)* })*
                }
            }

            fn copy_to(&self, kind: Kind, rows: SlicesMut<'_>) {
                match kind {
                    $(Kind::$kind => { $(rows.$name.copy_from_slice(&self.$name[..rows.$name.len()]);)* })*
                }
            }

            fn lengthen(&mut self, kind: Kind, len: usize) {
                match kind {
                    $(Kind::$kind => { $(lengthen(&mut self.$name, len);)* })*
                }
            }
        }

        impl ComponentIds {
            fn register(world: &mut World) -> Self {
                Self { $($($name: world.register_component::<$row>(),)*)* }
            }

            fn all(&self) -> impl Iterator<Item = (Kind, ComponentId)> {
                [$($((Kind::$kind, self.$name),)*)*].into_iter()
            }
        }

        fn spawn_blank(world: &mut World, kind: Kind, rows: std::ops::Range<usize>, entities: &mut Vec<Entity>) {
            match kind {
                $(Kind::$kind => entities.extend(world.spawn_batch(
                    rows.map(|row| ($id::new(row), $(<$row>::default(),)* $(<$analysis>::default(),)*))
                )),)*
            }
        }

        impl Pointers {
            fn of_tables(storages: &Storages, layout: &Layout) -> Self {
                let table = |kind: Kind| &storages.tables[layout.homes[kind as usize].table];
                Self {
                    $($($name: {
                        // SAFETY: the id was registered for this type, in the World that `layout` describes.
                        let cells = unsafe { table(Kind::$kind).get_data_slice_for::<$row>(layout.ids.$name) };
                        std::cell::UnsafeCell::raw_get(cells.expect("a column of its kind's table").as_ptr())
                    },)*)*
                    lens: KINDS.map(|kind| layout.len(kind).min(table(kind).entity_count() as usize)),
                    capacities: KINDS.map(|kind| table(kind).entity_count() as usize),
                }
            }

            /// Only for reading.
            fn new(storages: &Storages, layout: &Layout) -> Self {
                let mut pointers = Self::of_tables(storages, layout);
                $(if layout.homes[Kind::$kind as usize].has_spilled {
                    $(pointers.$name = layout.spill.$name.as_ptr().cast_mut();)*
                    let capacity = usize::MAX$(.min(layout.spill.$name.len()))*;
                    pointers.lens[Kind::$kind as usize] = layout.len(Kind::$kind).min(capacity);
                    pointers.capacities[Kind::$kind as usize] = capacity;
                })*
                pointers
            }

            fn for_writing(storages: &Storages, layout: &mut Layout) -> Self {
                let mut pointers = Self::new(storages, layout);
                $(if layout.homes[Kind::$kind as usize].has_spilled {
                    $(pointers.$name = layout.spill.$name.as_mut_ptr();)*
                })*
                pointers
            }

            /// # Safety
            /// The tables must not have changed shape since [`Pointers::new`], nor be written during `'a`.
            #[inline(always)]
            unsafe fn slices<'a>(&self) -> Slices<'a> {
                // SAFETY: each column has at least `lens` initialised rows; the caller promises the rest.
                unsafe { Slices { $($($name: std::slice::from_raw_parts(self.$name, self.lens[Kind::$kind as usize]),)*)* } }
            }

            /// # Safety
            /// The tables must not have changed shape since [`Pointers::new`], nor be otherwise used during `'a`.
            #[inline(always)]
            unsafe fn slices_mut<'a>(&mut self) -> SlicesMut<'a> {
                // SAFETY: as for `slices`; the rows are in `UnsafeCell`s, and no two columns overlap.
                unsafe { SlicesMut { $($($name: std::slice::from_raw_parts_mut(self.$name, self.lens[Kind::$kind as usize]),)*)* } }
            }
        }

        impl SlicesMut<'_> {
            #[inline(always)]
            fn blank(&mut self, kind: Kind, rows: std::ops::Range<usize>) {
                match kind {
                    $(Kind::$kind => { $(self.$name[rows.clone()].fill(<$row>::default());)* })*
                }
            }
        }
    };
}

world_columns! {
    Func FuncId [Cfg, Dominators] { funcs: Func, }
    Arg ArgId [] { args: Arg, }
    Block BlockId [] { blocks: Block, block_links: BlockLink, }
    Use UseId [] { uses: Value, users: User, }
    Inst InstId [] {
        ops: Op, types: Ty, details: Detail, operands: Operands, names: Name, locs: Loc, attached: Attached,
        parents: Parent, origins: Origin, links: InstLink,
    }
}

impl<'a> Slices<'a> {
    #[inline(always)]
    fn view(self, tables: &'a Tables) -> View<'a> {
        let Self { funcs, args, blocks, uses, ops, types, details, operands, names, locs, attached, .. } = self;
        let Self { parents, origins, .. } = self;
        let columns = Columns {
            funcs,
            args,
            blocks,
            uses,
            ops,
            types,
            details,
            operands,
            names,
            locs,
            attached,
            parents,
            origins,
        };
        View { tables, columns, links: Links { insts: self.links, blocks: self.block_links } }
    }
}

/// Where the rows of one kind live.
struct Home {
    table: TableId,
    archetype: ArchetypeId,
    /// By row. Those from `len` on are spare: spawning costs more than all else that a load does.
    entities: Vec<Entity>,
    len: usize,
    /// Whether the rows are in the [`Spill`], and the table is out of date.
    has_spilled: bool,
}

pub(super) struct Layout {
    ids: ComponentIds,
    homes: [Home; KINDS.len()],
    spill: Spill,
}

impl Layout {
    fn new(world: &mut World) -> Self {
        let homes = KINDS.map(|kind| {
            let mut entities = Vec::new();
            spawn_blank(world, kind, 0..1, &mut entities);
            let location = world.entity(entities[0]).location();
            Home { table: location.table_id, archetype: location.archetype_id, entities, len: 0, has_spilled: false }
        });
        Self { ids: ComponentIds::register(world), homes, spill: Spill::default() }
    }

    #[inline]
    pub fn len(&self, kind: Kind) -> usize {
        self.homes[kind as usize].len
    }

    #[inline]
    pub fn entity<I: RowId>(&self, id: I) -> Entity {
        let home = &self.homes[I::KIND as usize];
        assert!(!home.has_spilled, "a pass that lets rows spill cannot ask for their entities");
        home.entities[..home.len][id.index()]
    }

    /// Whether every entity is still at the row that its id names.
    pub fn is_intact(&self, storages: &Storages) -> bool {
        self.homes.iter().all(|home| {
            let actual = storages.tables[home.table].entities();
            // A fold without an early exit vectorises.
            let same = |all, (actual, own): (&Entity, &Entity)| all & (actual == own);
            actual.len() == home.entities.len() && actual.iter().zip(&home.entities).fold(true, same)
        })
    }
}

/// Everything about a loaded chunk that is not a component.
pub(super) struct State {
    pub layout: Layout,
    /// An overlay on the module's tables.
    pub tables: Tables,
    pub header: Header,
    pub journal: Journal,
    pub failure: Option<Failure>,
    /// Whether systems may query the rows. If not, spare entities can stay, and every change is the editor's.
    pub queried: bool,
    pub may_spill: bool,
    pub changed: bool,
    /// Whether the editor has spawned an entity or attached a component.
    pub has_additions: bool,
    /// By function: whether its [`Cfg`] and [`Dominators`] are up to date.
    pub flow_is_valid: Vec<bool>,
    /// How many edits have changed the edges of any function.
    pub flow_edits: u64,
    /// The locals that were named since the load, and so give way if their name is taken.
    pub named: Vec<Value>,
    /// How many instruction rows past the last were promised to edit buffers.
    pub promised: AtomicUsize,
}

/// Holds the [`State`], except while [`Rows`] has it.
#[derive(Resource)]
pub(super) struct Loaded(Option<Box<State>>);

impl Loaded {
    pub fn install(world: &mut World) {
        let state = State {
            layout: Layout::new(world),
            tables: Tables::default(),
            header: Header::default(),
            journal: Journal::default(),
            failure: None,
            queried: true,
            may_spill: false,
            changed: false,
            has_additions: false,
            flow_is_valid: Vec::new(),
            flow_edits: 0,
            named: Vec::new(),
            promised: AtomicUsize::new(0),
        };
        world.insert_resource(Self(Some(Box::new(state))));
    }

    pub fn state(&self) -> &State {
        self.0.as_ref().expect("no editor is open")
    }

    pub fn state_mut(world: &mut World) -> &mut State {
        world.resource_mut::<Self>().into_inner().0.as_mut().expect("no editor is open")
    }

    pub fn view(world: &World) -> View<'_> {
        // SAFETY: the state is this World's, and nothing writes to a World while it is borrowed.
        unsafe { world.resource::<Self>().state().view(world.storages()) }
    }
}

impl State {
    /// # Safety
    /// `storages` must be those of the World that holds this state, and nothing may write its columns during `'a`.
    pub unsafe fn view<'a>(&'a self, storages: &'a Storages) -> View<'a> {
        // SAFETY: the pointers are fresh, and the caller promises the rest.
        unsafe { Pointers::new(storages, &self.layout).slices() }.view(&self.tables)
    }

    /// Whether systems can go on: nothing has failed, and no row has moved.
    pub fn is_usable(&self, storages: &Storages) -> bool {
        self.failure.is_none() && (!self.queried || self.layout.is_intact(storages))
    }
}

/// Sole access to a World's columns and state.
pub(super) struct Rows<'w> {
    /// Whatever uses this mutably must end by calling [`Rows::refresh`].
    world: &'w mut World,
    pointers: Pointers,
    pub state: ManuallyDrop<Box<State>>,
}

impl<'w> Rows<'w> {
    pub fn new(world: &'w mut World) -> Self {
        let mut state = world.resource_mut::<Loaded>().0.take().expect("no editor is open");
        let pointers = Pointers::for_writing(world.storages(), &mut state.layout);
        Self { pointers, state: ManuallyDrop::new(state), world }
    }

    fn refresh(&mut self) {
        self.pointers = Pointers::for_writing(self.world.storages(), &mut self.state.layout);
    }

    #[inline(always)]
    pub fn get(&self) -> Slices<'_> {
        // SAFETY: the World is only changed through `&mut self`, after which the pointers are refreshed.
        unsafe { self.pointers.slices() }
    }

    #[inline(always)]
    pub fn get_mut(&mut self) -> SlicesMut<'_> {
        self.state.changed = true;
        // SAFETY: as for `get`, and `self` is borrowed for as long as the slices are.
        unsafe { self.pointers.slices_mut() }
    }

    #[inline(always)]
    pub fn view(&self) -> View<'_> {
        self.get().view(&self.state.tables)
    }

    pub fn world(&self) -> &World {
        self.world
    }

    /// Lets `change` do anything to the World.
    pub fn with_world<R>(&mut self, change: impl FnOnce(&mut World, &mut Layout) -> R) -> R {
        // Should `change` unwind, no row is left in reach of a stale pointer.
        (self.pointers.lens, self.pointers.capacities) = Default::default();
        let result = change(self.world, &mut self.state.layout);
        self.refresh();
        result
    }

    /// Exchanges a function's analyses for these.
    pub fn swap_flow(&mut self, func: FuncId, cfg: &mut Cfg, dominators: &mut Dominators) {
        // Sparse components are outside the tables, so the pointers stay good.
        let mut entity = self.world.entity_mut(self.state.layout.entity(func));
        std::mem::swap(cfg, &mut entity.get_mut().expect("a function has a `Cfg`"));
        std::mem::swap(dominators, &mut entity.get_mut().expect("a function has `Dominators`"));
    }

    /// Makes `len` the number of rows of a kind. New rows hold whatever was there.
    #[inline(always)]
    pub fn set_len(&mut self, kind: Kind, len: usize) {
        self.state.layout.homes[kind as usize].len = len;
        if len <= self.pointers.capacities[kind as usize] {
            self.pointers.lens[kind as usize] = len;
        } else {
            self.spawn_spare(kind, len + len / 16 + 64);
        }
    }

    /// Makes sure that `more` rows of a kind can be added without spawning.
    pub fn reserve(&mut self, kind: Kind, more: usize) {
        let total = self.state.layout.len(kind) + more;
        if total > self.pointers.capacities[kind as usize] {
            self.spawn_spare(kind, total);
        }
    }

    #[cold]
    fn spawn_spare(&mut self, kind: Kind, total: usize) {
        if !(self.state.may_spill && kind.most_entities().is_some_and(|most| total > most)) {
            return self.with_world(|world, layout| {
                let entities = &mut layout.homes[kind as usize].entities;
                spawn_blank(world, kind, entities.len()..total, entities);
            });
        }
        self.with_world(|_, layout| layout.spill.lengthen(kind, total));
        if !self.state.layout.homes[kind as usize].has_spilled {
            // SAFETY: as for `get`. These slices are of the table, so they do not overlap the columns written.
            let rows = unsafe { Pointers::of_tables(self.world.storages(), &self.state.layout).slices() };
            self.with_world(|_, layout| {
                layout.spill.copy_from(kind, &rows);
                layout.homes[kind as usize].has_spilled = true;
            });
        }
    }

    /// Leaves no rows, and nothing spilled.
    pub fn clear(&mut self) {
        self.with_world(|_, layout| layout.homes.iter_mut().for_each(|home| (home.len, home.has_spilled) = (0, false)));
    }

    /// Like [`Rows::clear`], and frees the memory of what had spilled.
    pub fn shrink(&mut self) {
        self.clear();
        self.state.layout.spill = Spill::default();
    }

    /// Gives every row its entity, from now until the next load.
    pub fn forbid_spilling(&mut self) {
        self.state.may_spill = false;
        for kind in KINDS {
            if self.state.layout.homes[kind as usize].has_spilled {
                self.with_world(|_, layout| layout.homes[kind as usize].has_spilled = false);
                self.set_len(kind, self.state.layout.len(kind));
                // SAFETY: as for `get_mut`. The slices of this kind are of its table now, and no others are touched.
                let rows = unsafe { self.pointers.slices_mut() };
                self.state.layout.spill.copy_to(kind, rows);
            }
        }
    }

    /// Adds rows that hold whatever was there, and returns the first.
    #[inline(always)]
    pub fn extend(&mut self, kind: Kind, count: usize) -> usize {
        let first = self.state.layout.len(kind);
        self.set_len(kind, first + count);
        first
    }

    /// Adds blank rows and returns the first.
    #[inline(always)]
    pub fn grow(&mut self, kind: Kind, count: usize) -> usize {
        let first = self.extend(kind, count);
        self.get_mut().blank(kind, first..first + count);
        first
    }

    /// Readies the World for queries: despawns the spare entities, and marks every row as new and changed, because
    /// writes to whole columns pass bevy's change detection by.
    pub fn expose(&mut self) {
        self.forbid_spilling();
        self.with_world(|world, layout| {
            for home in &mut layout.homes {
                home.entities.drain(home.len..).rev().for_each(|entity| _ = world.try_despawn(entity));
            }
            let now = world.change_tick();
            for (kind, id) in layout.ids.all() {
                let table = &world.storages().tables[layout.homes[kind as usize].table];
                for ticks in [table.get_added_ticks_slice_for(id), table.get_changed_ticks_slice_for(id)] {
                    // SAFETY: the World is borrowed mutably, so nothing else can see the ticks.
                    ticks.into_iter().flatten().for_each(|tick| unsafe { *tick.get() = now });
                }
            }
        });
    }

    /// Removes all that systems added: their entities, and their components on rows. Rows can have moved only if the
    /// World `was_exposed`.
    pub fn forget_additions(&mut self, was_exposed: bool) {
        self.with_world(|world, layout| {
            if was_exposed && !layout.is_intact(world.storages()) {
                let all = layout.homes.iter_mut().flat_map(|home| home.entities.drain(..));
                all.for_each(|entity| _ = world.try_despawn(entity));
            }
            let observer = world.component_id::<Observer>();
            let (mut foreign, mut marked) = (Vec::new(), Vec::new());
            for archetype in world.archetypes().iter().filter(|archetype| !archetype.is_empty()) {
                let entities = archetype.entities().iter().map(|entity| entity.id());
                match layout.homes.iter().find(|home| home.table == archetype.table_id()) {
                    Some(home) if home.archetype == archetype.id() => {}
                    Some(home) => {
                        let own = &world.archetypes()[home.archetype];
                        let added: Vec<ComponentId> =
                            archetype.iter_components().filter(|&id| !own.contains(id)).collect();
                        marked.push((entities.collect::<Vec<_>>(), added));
                    }
                    None if archetype.contains(IS_RESOURCE) || observer.is_some_and(|id| archetype.contains(id)) => {}
                    None => foreign.extend(entities),
                }
            }
            for (entities, added) in marked {
                entities.into_iter().rev().for_each(|entity| _ = world.entity_mut(entity).remove_by_ids(&added));
            }
            foreign.into_iter().for_each(|entity| _ = world.try_despawn(entity));
            // Removal events are kept for two rounds.
            world.clear_trackers();
            world.clear_trackers();
        });
    }
}

/// Passes add rows, and room that is never touched costs less than moving a column.
fn lengthen<T: Clone + Default>(column: &mut Vec<T>, len: usize) {
    if len > column.capacity() {
        column.reserve_exact(3 * len - column.len());
    }
    column.resize(len.max(column.len()), T::default());
}

impl Drop for Rows<'_> {
    fn drop(&mut self) {
        // SAFETY: the state is not used again.
        let state = unsafe { ManuallyDrop::take(&mut self.state) };
        self.world.resource_mut::<Loaded>().0 = Some(state);
    }
}
