//! `always-inline`, and the cost-based bottom-up `inline`.
//!
//! Functions take their turns in waves, callees first (`waves`). The functions of a wave are loaded into Worlds in
//! batches, where one system picks the calls (`policy`) and an [`Inliner`] replaces each, reading the finished callee
//! through a view. Between waves the overlays are merged in a fixed order, so the result is the same for any number of
//! threads. At the end, inlined functions that nothing needs any more are removed.

mod aliasing;
mod attrs;
mod call;
mod callee;
mod copy;
mod cost;
mod facts;
mod frame;
mod heat;
mod nested;
mod notes;
mod policy;
mod scopes;
mod site;
mod survey;
mod unwind;
mod waves;

use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use ahash::AHashSet;
use bevy_ecs::prelude::{Component, Schedule};
use ecsir_engine::mapper::Copied;
use ecsir_engine::store::Tag;
use ecsir_engine::world::{ChunkWorld, Editor, Failure, Journal, Outcome};
use ecsir_engine::*;
use rayon::prelude::*;

pub use self::call::Inliner;
pub use self::callee::Callee;
pub use self::notes::{Decision, Price, Reason};
use self::policy::UseChanges;
use self::waves::Waves;
use crate::globaldce::remove_unreached;
use crate::pipeline::{FunctionPass, Options, ParseError, Pass, Progress};

/// About how many instructions are loaded at once. They multiply while loaded, so this is well below a chunk.
const BATCH_INSTS: usize = CHUNK_INSTS / 4;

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
    let outcome = run_waves(&mut program, journal, progress);
    let Program { module: result, was_inlined, .. } = Arc::into_inner(program).expect("no wave is running");
    *module = result;

    let is_forced =
        |global: &Global| module.tables.attrs_at(global.attrs, AttrPosition::Function).has(AttrKind::AlwaysInline);
    let is_spent = |&(id, global): &(GlobalId, Global)| {
        global.linkage.is_discardable() && (was_inlined.get(id.index()) == Some(&true) || is_forced(&global))
    };
    let spent: AHashSet<GlobalId> = module.functions().filter(is_spent).map(|(id, _)| id).collect();
    let removed = if spent.is_empty() { Vec::new() } else { remove_unreached(module, |id, _| !spent.contains(&id)) };
    if removed.is_empty() {
        module.split_chunks();
    }
    journal.count("functions deleted", removed.len() as u64);
    module.tables.seal();
    outcome
}

/// The module between two waves, with what the workers need to know of it.
struct Program {
    module: Module,
    mode: Mode,
    waves: Waves,
    /// By global, each made when first needed and dropped when the function changes.
    callees: Vec<OnceLock<Option<Box<Callee>>>>,
    /// By global: how many references there are to it. One from a constant or another global counts twice.
    uses: Vec<i32>,
    was_inlined: Vec<bool>,
    labelled: AHashSet<GlobalId>,
    /// Any symbol that is not `dso_local` may be replaced when the program is loaded.
    interposes: bool,
}

/// Hands a World the program for the length of one wave.
#[derive(Component)]
struct Wave(Arc<Program>);

fn inline_calls(mut editor: Editor<'_>) {
    for (_, wave) in editor.take_all::<Wave>() {
        policy::inline_calls(&mut editor, &wave.0);
    }
}

struct Worker {
    world: ChunkWorld,
    schedule: Schedule,
    batch: ChunkBuf,
}

impl Worker {
    fn new(keeps_notes: bool) -> Self {
        let schedule = FunctionPass::new(|| inline_calls).schedule();
        Self { world: ChunkWorld::new(keeps_notes), schedule, batch: ChunkBuf::default() }
    }

    fn run(&mut self, program: &Arc<Program>, callers: &[GlobalId]) -> Result<(Outcome, UseChanges), Failure> {
        let module = &program.module;
        self.batch.clear();
        for (view, func) in callers.iter().filter_map(|&caller| module.body(caller)) {
            self.batch.append_body(&view.columns, func);
        }
        self.world.load(&module.tables, &module.header, &self.batch.freeze());
        self.world.editor()?.spawn(Wave(Arc::clone(program)));
        self.world.run_editors(&mut self.schedule);
        let changes = self.world.editor()?.take_all::<UseChanges>().pop().map(|(_, changes)| changes);
        Ok((self.world.finish()?, changes.unwrap_or_default()))
    }
}

fn run_waves(program: &mut Arc<Program>, journal: &mut Journal, progress: &Progress) -> Result<(), Failure> {
    let (idle, keeps_notes) = (Mutex::new(Vec::new()), journal.keeps_notes());
    let idle = || idle.lock().unwrap_or_else(PoisonError::into_inner);
    progress.expect_steps(program.waves.callers.len());
    for wave in 0..program.waves.callers.len() {
        progress.check()?;
        let run_batch = |callers: &Vec<GlobalId>| {
            let spare = idle().pop();
            let mut worker = spare.unwrap_or_else(|| Worker::new(keeps_notes));
            let outcome = worker.run(program, callers)?;
            idle().push(worker);
            Ok(outcome)
        };
        let outcomes: Vec<Result<_, Failure>> = program.batches(wave).par_iter().map(run_batch).collect();
        let outcomes = outcomes.into_iter().collect::<Result<_, _>>()?;
        Arc::get_mut(program).expect("each World has let go of its wave").commit(outcomes, journal);
        progress.step();
    }
    Ok(())
}

impl Program {
    fn new(mut module: Module, mode: Mode) -> Self {
        module.tables.seal();
        let count = module.tables[Tag::Global].len();
        let mut program = Self {
            mode,
            waves: Waves::default(),
            callees: (0..count).map(|_| OnceLock::new()).collect(),
            uses: if mode != Mode::Always { count_uses(&module) } else { vec![0; count] },
            was_inlined: vec![false; count],
            labelled: callee::with_block_addresses(&module.tables),
            interposes: module.module_flag("SemanticInterposition").is_some_and(|value| !module.tables.is_zero(value)),
            module,
        };
        program.waves = Waves::new(&program.module, |view, call, callee| program.is_candidate(view, call, callee));
        program
    }

    /// Whether this inliner looks at a call at all.
    fn is_candidate(&self, view: &View<'_>, call: InstId, callee: GlobalId) -> bool {
        let symbol = view.tables.global(callee);
        let is_forced = |attrs| view.tables.attrs_at(attrs, AttrPosition::Function).has(AttrKind::AlwaysInline);
        symbol.body.is_some()
            && (self.mode != Mode::Always
                || is_forced(symbol.attrs)
                || view.call(call).is_some_and(|call| is_forced(call.attrs)))
    }

    fn callee(&self, id: GlobalId) -> Option<&Callee> {
        let make = || Callee::with_labels(&self.module, id, &self.labelled).map(Box::new);
        self.callees.get(id.index())?.get_or_init(make).as_deref()
    }

    fn turn(&self, function: GlobalId) -> u32 {
        self.waves.turns[function.index()]
    }

    fn is_interposable(&self, symbol: &Global) -> bool {
        matches!(symbol.linkage, Linkage::Weak | Linkage::LinkOnce)
            || (self.interposes && !symbol.flags.contains(GlobalFlags::DSO_LOCAL))
    }

    fn batches(&self, wave: usize) -> Vec<Vec<GlobalId>> {
        let (mut batches, mut size) = (Vec::<Vec<GlobalId>>::new(), 0);
        for &caller in &self.waves.callers[wave] {
            match batches.last_mut() {
                Some(batch) if size < BATCH_INSTS => batch.push(caller),
                _ => {
                    batches.push(vec![caller]);
                    size = 0;
                }
            }
            size += self.module.body(caller).map_or(0, |(view, func)| view.packed_rows(func).len());
        }
        batches
    }

    fn commit(&mut self, outcomes: Vec<(Outcome, UseChanges)>, journal: &mut Journal) {
        let (base, mut merged, mut touched) = (self.module.tables.clone(), Vec::new(), Vec::new());
        for (outcome, changes) in outcomes {
            outcome.chunk.funcs.iter().for_each(|func| _ = self.callees[func.global.index()].take());
            let changed = !changes.0.is_empty();
            merged.extend(Some(outcome.merge(&base, &mut self.module.tables, journal)).filter(|_| changed));
            // Globals that the wave declared are no callees, and have no count.
            for (id, change) in changes.0.into_iter().filter(|(id, _)| id.index() < self.callees.len()) {
                self.uses[id.index()] += change;
                self.was_inlined[id.index()] |= change < 0;
                touched.push(id);
            }
        }
        drop(base);
        let declared = merged.iter().flat_map(|(_, renumbering)| &renumbering.new_globals).copied().collect();
        let renumber = |(mut chunk, renumbering): (Chunk, Renumbering)| {
            chunk.map_references(|word| renumbering.map(word));
            chunk
        };
        self.module.adopt(Copied { chunks: merged.into_par_iter().map(renumber).collect(), declared });
        self.module.tables.seal();
        if self.mode != Mode::Always {
            self.release_unused(touched);
        }
    }

    /// Stops counting the references from local functions that nothing refers to any more.
    fn release_unused(&mut self, mut pending: Vec<GlobalId>) {
        while let Some(id) = pending.pop() {
            if self.uses[id.index()] != 0 || !self.module.tables.global(id).linkage.is_local() {
                continue;
            }
            self.uses[id.index()] = i32::MIN / 2;
            let Some((view, func)) = self.module.body(id) else { continue };
            for global in
                references(&view, view.packed_rows(func)).filter(|global| global.index() < self.was_inlined.len())
            {
                self.uses[global.index()] -= 1;
                pending.push(global);
            }
        }
    }
}

/// The globals that are operands of these rows, once for each use.
fn references<'a>(view: &View<'a>, rows: std::ops::Range<usize>) -> impl Iterator<Item = GlobalId> + use<'a> {
    let view = *view;
    let insts = rows.map(InstId::new).filter(move |&inst| !view.opcode(inst).is_debug_record());
    insts.flat_map(move |inst| view.operands(inst)).filter_map(|operand| operand.as_global())
}

fn count_uses(module: &Module) -> Vec<i32> {
    let tables = &module.tables;
    let mut uses = vec![0; tables[Tag::Global].len()];
    for view in module.views() {
        references(&view, 0..view.columns.ops.len()).for_each(|global| uses[global.index()] += 1);
    }
    let in_constants = (0..tables[Tag::Const].len()).flat_map(|row| tables.const_operands(ConstId::new(row)));
    let in_globals = module.globals().flat_map(|(_, global)| global.operands());
    in_constants.chain(in_globals).filter_map(Value::as_global).for_each(|global| uses[global.index()] += 2);
    uses
}
