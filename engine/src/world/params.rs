//! [`Ir`] and [`Editor`] as system parameters.
#![allow(unsafe_code)]

use std::ops::Deref;

use bevy_ecs::change_detection::Tick;
use bevy_ecs::prelude::{Entity, Res, World};
use bevy_ecs::system::{ReadOnlySystemParam, SystemAccess, SystemMeta, SystemParam, SystemParamValidationError};
use bevy_ecs::world::unsafe_world_cell::UnsafeWorldCell;

use super::editor::Editor;
use super::storage::{Loaded, ReadAll, RowId, State};
use crate::ir::{Header, View};

/// A system parameter that reads the loaded chunk as a [`View`], straight from the World's tables.
pub struct Ir<'w> {
    view: View<'w>,
    pub(super) state: &'w State,
}

impl<'w> Ir<'w> {
    /// The entity of a row. The other way round, the id is a component of the entity.
    pub fn entity(&self, id: impl RowId) -> Entity {
        self.state.layout.entity(id)
    }

    /// The module's target and named metadata.
    pub fn header(&self) -> &'w Header {
        &self.state.header
    }

    /// Whether anyone will read notes.
    pub fn keeps_notes(&self) -> bool {
        self.state.journal.keeps_notes()
    }
}

impl<'w> Deref for Ir<'w> {
    type Target = View<'w>;

    #[inline]
    fn deref(&self) -> &View<'w> {
        &self.view
    }
}

/// A system that brings each function's [`Cfg`](crate::analysis::Cfg) and [`Dominators`](crate::analysis::Dominators)
/// up to date. Put it before a system that queries them.
pub fn update_flow(mut editor: Editor<'_>) {
    for func in editor.funcs() {
        editor.with_flow(func, |_, _, _| {});
    }
}

/// After a failure the remaining systems are skipped, and [`ChunkWorld::finish`](super::ChunkWorld::finish) says why.
fn skipped<T>() -> SystemParamValidationError {
    SystemParamValidationError::skipped::<T>("an earlier system failed or moved rows")
}

type IrAccess = (Res<'static, Loaded>, ReadAll);

/// What bevy keeps for an [`Ir`] between runs.
pub struct IrState(<IrAccess as SystemParam>::State);

// SAFETY: it reads the state and the columns, which `IrAccess` declares, and the tables' entity lists.
unsafe impl SystemParam for Ir<'_> {
    type State = IrState;
    type Item<'w, 's> = Ir<'w>;

    fn init_state(world: &mut World) -> IrState {
        IrState(IrAccess::init_state(world))
    }

    fn init_access(state: &IrState, meta: &mut SystemMeta, access: &mut SystemAccess, world: &mut World) {
        IrAccess::init_access(&state.0, meta, access, world);
    }

    unsafe fn get_param<'w>(
        _: &mut IrState,
        _: &SystemMeta,
        world: UnsafeWorldCell<'w>,
        _: Tick,
    ) -> Result<Ir<'w>, SystemParamValidationError> {
        // SAFETY: reading the resource and every column was declared, so nothing writes them while the system runs.
        unsafe {
            let state = world.get_resource::<Loaded>().ok_or_else(skipped::<Self>)?.state();
            let storages = world.storages();
            state.is_usable(storages).then(|| Ir { view: state.view(storages), state }).ok_or_else(skipped::<Self>)
        }
    }
}

// SAFETY: it only reads.
unsafe impl ReadOnlySystemParam for Ir<'_> {}

// SAFETY: it declares, and uses, exactly what `&mut World` does.
unsafe impl SystemParam for Editor<'_> {
    type State = ();
    type Item<'w, 's> = Editor<'w>;

    fn init_state(_: &mut World) {}

    fn init_access(state: &(), meta: &mut SystemMeta, access: &mut SystemAccess, world: &mut World) {
        <&mut World>::init_access(state, meta, access, world);
    }

    unsafe fn get_param<'w>(
        _: &mut (),
        _: &SystemMeta,
        world: UnsafeWorldCell<'w>,
        _: Tick,
    ) -> Result<Editor<'w>, SystemParamValidationError> {
        // SAFETY: sole access to the World was declared.
        Editor::open(unsafe { world.world_mut() }).ok_or_else(skipped::<Self>)
    }
}
