//! `rewrite-statepoints-for-gc`: makes every move of an object visible in the IR.
//!
//! Each call that may collect becomes a statepoint that lists the managed pointers live across it. Each of those gets a
//! new definition after the call, and later uses are renamed to match.

mod abi;
mod aggregates;
mod call;
mod edges;
mod emit;
mod plan;
mod prepare;
mod promote;
mod prune;
mod recompute;
mod rename;
mod strip;
mod undefined;
mod untracked;
mod unwind;

use std::sync::Arc;

use ahash::AHashSet;
use bevy_ecs::prelude::{Component, Entity, IntoScheduleConfigs, Local};
use bevy_ecs::schedule::ScheduleConfigs;
use bevy_ecs::system::ScheduleSystem;
use ecsir_engine::store::Tag;
use ecsir_engine::world::{Editor, Failure, NewInst, Place};
use ecsir_engine::{
    Align, AttachId, Const, ConstId, DataLayout, FuncId, GlobalId, InstId, Intrinsic, Module, NoteKind,
};
use ecsir_engine::{Origin, StrId, Tables, TypeId};

use self::abi::Abi;
use self::emit::{Emitter, Roots};
use self::plan::Planner;
use self::prepare::Preparer;
use self::rename::SsaBuilder;
use super::components::{Bases, LiveSet, Relocations, Safepoint, Tokens};
use super::policy::{Managed, Strategy};
use super::records::{Components, encode_safepoint};
use crate::libc::Library;
use crate::pipeline::{FunctionPass, Pass};

/// The name of the pass, and so of the stage that has its [`Records`](super::Records).
pub const REWRITE: &str = "rewrite-statepoints-for-gc";

/// The pass, for the default strategies and these.
pub fn rewrite_pass(strategies: Vec<Strategy>) -> Pass {
    Pass::module(move |module, context| {
        let Some(rewriter) = Rewriter::begin(module, &strategies) else { return Ok(()) };
        context.run_on_functions(module, &FunctionPass::new(move || rewriter.systems()).spilling())
    })
}

/// What the systems of the rewrite know of a module.
pub struct Rewriter {
    strategies: Vec<Strategy>,
    layout: DataLayout,
    library: Library,
    abi: Abi,
    /// The blocks that a `blockaddress` names.
    taken_blocks: AHashSet<(GlobalId, Origin)>,
    has_undefined_members: bool,
}

/// On a function that is being rewritten.
#[derive(Component, Clone)]
#[component(storage = "SparseSet")]
struct Work {
    managed: Managed,
    calls: Vec<InstId>,
    /// The calls that ask for a pointer's base or offset.
    queries: Vec<InstId>,
    /// The entity of each of `calls`.
    safepoints: Vec<Entity>,
}

impl Rewriter {
    /// Does the part that is not about bodies. `None`, and no change, if no function has a known collector.
    pub fn begin(module: &mut Module, strategies: &[Strategy]) -> Option<Arc<Self>> {
        let tables = &module.tables;
        module.functions().find(|(_, own)| own.body.is_some() && Managed::of(tables, own, strategies).is_some())?;
        let taken_block = |row| match tables.constant(ConstId::new(row)) {
            Const::BlockAddress { function, block } => Some((function, block)),
            _ => None,
        };
        let taken_blocks = (0..tables[Tag::Const].len()).filter_map(taken_block).collect();
        let (layout, library, abi) = (module.data_layout(), Library::of(module), Abi::of(module));
        let has_undefined_members = undefined::may_occur(tables);
        strip::strip_prototypes(module);
        Some(Arc::new(Self {
            strategies: strategies.to_vec(),
            layout,
            library,
            abi,
            taken_blocks,
            has_undefined_members,
        }))
    }

    /// The systems that rewrite one chunk. Any that is chained after them can query the [`Safepoint`] entities.
    pub fn systems(self: &Arc<Self>) -> ScheduleConfigs<ScheduleSystem> {
        let (for_prepare, for_emit) = (self.clone(), self.clone());
        (
            strip::strip_bodies,
            move |editor: Editor<'_>, preparer: Local<'_, Preparer>| for_prepare.prepare(editor, preparer),
            plan,
            move |editor: Editor<'_>| for_emit.emit(editor),
            rename,
            record,
        )
            .chain()
    }

    fn prepare(&self, mut editor: Editor<'_>, mut preparer: Local<'_, Preparer>) {
        for func in editor.funcs() {
            match preparer.prepare(&mut editor, func, self) {
                Ok(Some(work)) => editor.attach(func, work),
                Ok(None) => {}
                Err(Failure { site, message }) => return editor.fail(site, message),
            }
        }
    }

    fn emit(&self, mut editor: Editor<'_>) {
        // Every other kind of value marks one last row, which spares a branch.
        let last = editor.view().columns.ops.len();
        let (mut is_used, first_inst) = (vec![false; last + 1], InstId::new(0).0.raw());
        for value in editor.view().columns.uses {
            is_used[last.min(value.0.raw().wrapping_sub(first_inst) as usize)] = true;
        }
        make_room(&mut editor);
        let mut emitter = None;
        let (mut live, mut bases, mut updates) = (Vec::new(), Vec::new(), Vec::new());
        for_each_work(&mut editor, |editor, _, work| {
            let emitter = emitter.get_or_insert_with(|| Emitter::new(editor.tables_mut(), &self.layout));
            emitter.slots.clear();
            let mut count = 0;
            for &entity in &work.safepoints {
                let (safepoint, own_live, own_bases) =
                    editor.world().entity(entity).components::<(&Safepoint, &LiveSet, &Bases)>();
                live.clone_from(&own_live.0);
                bases.clone_from(&own_bases.0);
                let (call, roots) = (safepoint.call, Roots { live: &live, bases: &bases });
                let (tokens, relocations) = emitter.emit(editor, call, is_used[call.index()], roots)?;
                count += relocations.as_flattened().iter().filter(|inst| inst.is_some()).count() as u64;
                updates.push((entity, (tokens, Relocations(relocations))));
            }
            editor.update_all(updates.drain(..));
            editor.journal().count("statepoints", work.safepoints.len() as u64);
            editor.journal().count("relocations", count);
            Ok(())
        });
    }
}

/// A chunk may grow several times over, so its columns are enlarged once, by what the live sets foretell.
fn make_room(editor: &mut Editor<'_>) {
    // A statepoint's operands, for a call with a few arguments.
    const FOR_STATEPOINT: usize = 14;
    // A place in `gc-live`, a relocation's four operands, and about half a phi with three edges.
    const FOR_ROOT: usize = 8;
    let (mut safepoints, mut roots) = (0, 0);
    for_each_work(editor, |editor, _, work| {
        let live_sets = work.safepoints.iter().filter_map(|&entity| editor.world().get::<LiveSet>(entity));
        roots += live_sets.map(|live| live.0.len()).sum::<usize>();
        safepoints += work.safepoints.len();
        Ok(())
    });
    editor.make_room(safepoints + roots + roots / 2, FOR_STATEPOINT * safepoints + FOR_ROOT * roots);
}

/// Spawns an entity for each safepoint, with its live set, its bases and what it rematerialises.
fn plan(mut editor: Editor<'_>, mut planner: Local<'_, Planner>) {
    for_each_work(&mut editor, |editor, func, mut work| {
        let records = planner.plan(editor, func, (&work.calls, &work.queries), &work.managed)?;
        work.safepoints =
            editor.spawn_all(records.into_iter().map(|own| (own, Tokens::default(), Relocations::default())));
        editor.attach(func, work);
        Ok(())
    });
}

/// Makes each use of a relocated pointer use the copy of it that reaches there.
fn rename(mut editor: Editor<'_>, mut builder: Local<'_, SsaBuilder>) {
    for_each_work(&mut editor, |editor, func, work| {
        builder.build(editor, func, &work.safepoints);
        Ok(())
    });
}

/// Keeps each safepoint's components as a note, which outlives the World.
fn record(mut editor: Editor<'_>) {
    if editor.keeps_notes() {
        for_each_work(&mut editor, |editor, func, work| {
            for entity in work.safepoints {
                let payload =
                    encode_safepoint(&editor.view(), editor.world().entity(entity).components::<Components<'_>>());
                let global = editor.view().func(func).global;
                editor.journal().note(global, NoteKind::Safepoint, &payload);
            }
            Ok(())
        });
    }
}

/// Runs `step` on each function that is being rewritten, in order, until one fails.
fn for_each_work(editor: &mut Editor<'_>, mut step: impl FnMut(&mut Editor<'_>, FuncId, Work) -> Result<(), Failure>) {
    for func in editor.funcs() {
        if let Some(work) = editor.world().get::<Work>(editor.entity(func)).cloned()
            && let Err(Failure { site, message }) = step(editor, func, work)
        {
            return editor.fail(site, message);
        }
    }
}

/// Makes `inst` another instruction, which keeps its place, its origin, its location and its uses.
fn overwrite(editor: &mut Editor<'_>, inst: InstId, new: &NewInst) {
    editor.set_op(inst, new.op);
    editor.set_type(inst, new.ty);
    editor.set_detail(inst, new.detail);
    editor.set_operands(inst, &new.operands);
    editor.set_attachments(inst, AttachId::NONE);
    if new.ty == TypeId::VOID {
        editor.set_name(inst, StrId::NONE);
    }
}

/// The declaration of an intrinsic, which if it is new goes in the address space of code.
fn declare(tables: &mut Tables, intrinsic: Intrinsic, overloads: &[TypeId], layout: &DataLayout) -> GlobalId {
    let known = tables[Tag::Global].len();
    let (id, ptr_ty) = (tables.declare_intrinsic(intrinsic, overloads), tables.ptr_type(layout.program_space));
    if id.index() >= known {
        tables.update_global(id, |function| function.ptr_ty = ptr_ty);
    }
    id
}

/// Adds a stack slot for one `ty` at the top of `func`.
fn add_slot(editor: &mut Editor<'_>, func: FuncId, ty: TypeId, layout: &DataLayout, name: &[u8]) -> (InstId, Align) {
    let (entry, tables) = (editor.view().func(func).entry, editor.tables_mut());
    let align = layout.of(tables, ty).preferred;
    let slot = NewInst { ty: tables.ptr_type(layout.alloca_space), ..NewInst::alloca(tables, ty, align) };
    let name = tables.intern_str(name);
    (editor.insert(Place::Start(entry), slot.named(name)), align)
}
