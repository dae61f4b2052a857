//! `always-inline`, and the cost-based bottom-up `inline`.
//!
//! Functions take their turns in waves, callees first (`waves`). The functions of a wave are loaded into Worlds in
//! batches, where one system picks the calls (`policy`) and an [`Inliner`] replaces each, reading the finished callee
//! through a view. Between waves the overlays are merged in a fixed order, so the result is the same for any number of
//! threads. Functions that nothing needs any more are removed (`program`).

mod aliasing;
mod attrs;
mod call;
mod callee;
mod copy;
mod cost;
mod facts;
mod frame;
mod funclets;
mod heat;
mod nested;
mod notes;
mod policy;
mod program;
mod promises;
mod scopes;
mod site;
mod survey;
mod unwind;
mod uses;
mod waves;

use std::sync::{Arc, Mutex, PoisonError};

use bevy_ecs::prelude::{Component, Local, Schedule};
use ecsir_engine::world::{ChunkWorld, Editor, Failure, Journal};
use ecsir_engine::*;
use rayon::prelude::*;

pub use self::call::Inliner;
pub use self::callee::Callee;
pub use self::notes::{Decision, Price, Reason};
use self::policy::Inlined;
use self::program::{Batch, Program};
use crate::pipeline::{FunctionPass, Options, ParseError, Pass, Progress};

/// Which calls are inlined.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    /// Those that are `alwaysinline`.
    Always,
    /// Those, and the ones that cost less than this where nothing calls for another threshold.
    ByCost(i32),
}

impl Mode {
    pub const DEFAULT_COST: Self = Self::ByCost(225);

    /// Whether this inliner looks at a call at all.
    fn looks_at(self, view: &View<'_>, call: InstId, callee: GlobalId) -> bool {
        let symbol = view.tables.global(callee);
        symbol.body.is_some()
            && (self != Self::Always
                || is_forced(view.tables, symbol.attrs)
                || view.call(call).is_some_and(|call| is_forced(view.tables, call.attrs)))
    }
}

fn is_forced(tables: &Tables, attrs: AttrListId) -> bool {
    tables.attrs_at(attrs, AttrPosition::Function).has(AttrKind::AlwaysInline)
}

pub(crate) const OPTIONS: &[(&str, &str)] =
    &[("inline-threshold", "the cost below which an ordinary call is inlined [225]")];

/// The `inline` pass with its options.
pub(crate) fn by_cost(options: &Options<'_>) -> Result<Pass, ParseError> {
    Ok(pass(options.value(OPTIONS[0].0)?.map_or(Mode::DEFAULT_COST, Mode::ByCost)))
}

/// The pass that inlines calls throughout a module.
pub fn pass(mode: Mode) -> Pass {
    Pass::module(move |module, context| run(module, mode, &mut context.journal, context.progress))
}

fn run(module: &mut Module, mode: Mode, journal: &mut Journal, progress: &Progress) -> Result<(), Failure> {
    let mut program = Arc::new(Program::new(std::mem::take(module), mode));
    // On a thread of the pool, which spares two wake-ups at each of the many short steps.
    let outcome = rayon::scope(|_| run_waves(&mut program, journal, progress));
    *module = Arc::into_inner(program).expect("no wave is running").finish(journal);
    outcome
}

/// Hands a World the program for the length of one wave.
#[derive(Component)]
struct Wave(Arc<Program>);

fn inline_calls(mut editor: Editor<'_>, mut last: Local<'_, Option<Inliner>>) {
    for (_, wave) in editor.take_all::<Wave>() {
        let inliner = Inliner::new(&editor).with_buffers_of(last.take());
        policy::inline_calls(&mut editor, &wave.0, last.insert(inliner));
    }
}

struct Worker {
    world: ChunkWorld,
    schedule: Schedule,
    batch: ChunkBuf,
    /// The size of the largest result so far, which the World has grown to hold.
    most_rows: usize,
}

impl Worker {
    fn new(keeps_notes: bool) -> Self {
        let schedule = FunctionPass::new(|| inline_calls).schedule();
        let mut world = ChunkWorld::new(keeps_notes);
        world.set_spilling(true);
        Self { world, schedule, batch: ChunkBuf::default(), most_rows: 0 }
    }

    fn run(&mut self, program: &Arc<Program>, callers: &[GlobalId]) -> Result<Batch, Failure> {
        let module = &program.module;
        self.batch.clear();
        for (view, func) in callers.iter().filter_map(|&caller| module.body(caller)) {
            self.batch.append_body(&view.columns, func);
        }
        self.world.load(&module.tables, &module.header, &self.batch.freeze());
        self.world.editor()?.spawn(Wave(Arc::clone(program)));
        self.world.run_editors(&mut self.schedule);
        let inlined = self.world.editor()?.take_all::<Inlined>().pop().map_or(Vec::new(), |(_, inlined)| inlined.0);
        let outcome = self.world.finish()?;
        self.most_rows = self.most_rows.max(outcome.chunk.ops.len());
        let [lost, gained] = [self.batch.columns(), outcome.chunk.columns()]
            .map(|columns| uses::references(&columns, 0..columns.ops.len()).collect());
        Ok(Batch { outcome, inlined, lost, gained })
    }
}

fn run_waves(program: &mut Arc<Program>, journal: &mut Journal, progress: &Progress) -> Result<(), Failure> {
    let (idle, keeps_notes) = (Mutex::new(Vec::<Worker>::new()), journal.keeps_notes());
    let idle = || idle.lock().unwrap_or_else(PoisonError::into_inner);
    progress.expect_steps(program.waves.callers.len());
    for wave in 0..program.waves.callers.len() {
        progress.check()?;
        let run_batch = |turn: usize, callers: &[GlobalId]| {
            // The largest batch of each wave goes to the largest World, so that the others stay small.
            let spare = {
                let mut idle = idle();
                idle.sort_by_key(|worker| worker.most_rows);
                if turn == 0 || idle.len() < 2 { idle.pop() } else { Some(idle.remove(0)) }
            };
            let mut worker = spare.unwrap_or_else(|| Worker::new(keeps_notes));
            let outcome = worker.run(program, callers)?;
            idle().push(worker);
            Ok(outcome)
        };
        let queue = program.batches(wave).into_iter().enumerate().par_bridge();
        let mut done: Vec<(usize, Result<Batch, Failure>)> =
            queue.map(|(turn, callers)| (turn, run_batch(turn, &callers))).collect();
        done.sort_by_key(|&(turn, _)| turn);
        let batches = done.into_iter().map(|(_, batch)| batch).collect::<Result<_, _>>()?;
        Arc::get_mut(program).expect("each World has let go of its wave").commit(batches, journal);
        progress.step();
    }
    Ok(())
}
