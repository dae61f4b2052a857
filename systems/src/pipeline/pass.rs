//! What a pass is, and what it is given when it runs.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use bevy_ecs::schedule::{IntoScheduleConfigs, Schedule, SingleThreadedExecutor};
use bevy_ecs::system::ScheduleSystem;
use ecsir_engine::world::{Failure, Journal};
use ecsir_engine::{Module, Site, View};

/// One step of a [`Pipeline`](super::Pipeline).
#[derive(Clone)]
pub enum Pass {
    Function(FunctionPass),
    Module(Arc<ModuleWork>),
}

type ModuleWork = dyn Fn(&mut Module, &mut Context<'_>) -> Result<(), Failure> + Send + Sync;

impl Pass {
    /// A pass that has the whole module to itself.
    pub fn module(work: impl Fn(&mut Module, &mut Context<'_>) -> Result<(), Failure> + Send + Sync + 'static) -> Self {
        Self::Module(Arc::new(work))
    }

    pub(super) fn as_function(&self) -> Option<&FunctionPass> {
        match self {
            Self::Function(pass) => Some(pass),
            Self::Module(_) => None,
        }
    }
}

impl From<FunctionPass> for Pass {
    fn from(pass: FunctionPass) -> Self {
        Self::Function(pass)
    }
}

/// Bevy systems that run on each chunk in turn. Adjacent function passes share one load of each chunk.
///
/// ```
/// use bevy_ecs::prelude::Query;
/// use ecsir_engine::world::Edits;
/// use ecsir_engine::{InstId, Op, Opcode, text};
/// use ecsir_systems::pipeline::{FunctionPass, Pipeline};
///
/// fn erase_fences(insts: Query<(&InstId, &Op)>, mut edits: Edits) {
///     insts.iter().filter(|(_, op)| op.opcode() == Opcode::Fence).for_each(|(&inst, _)| edits.erase(inst));
/// }
///
/// let mut module = text::read(b"define void @f() { fence seq_cst  ret void }")?;
/// Pipeline::default().then("erase-fences", FunctionPass::new(|| erase_fences)).run(&mut module)?;
/// assert_eq!(module.inst_count(), 1);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
pub struct FunctionPass {
    add_systems: Arc<dyn Fn(&mut Schedule) + Send + Sync>,
    pub(super) wants: Arc<dyn Fn(&View<'_>) -> bool + Send + Sync>,
    pub(super) access: Access,
}

/// How much of the World a pass needs.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Access {
    Queries,
    Editors,
    SpilledRows,
}

impl FunctionPass {
    /// A pass of the system, or the tuple of systems in order, that `systems` makes. Each worker calls it once.
    pub fn new<M, S: IntoScheduleConfigs<ScheduleSystem, M>>(systems: impl Fn() -> S + Send + Sync + 'static) -> Self {
        let add_systems = Arc::new(move |schedule: &mut Schedule| _ = schedule.add_systems(systems().chain()));
        Self { add_systems, wants: Arc::new(|_| true), access: Access::Queries }
    }

    /// Skips the chunks that `wants` refuses, without loading them.
    #[must_use]
    pub fn only_where(self, wants: impl Fn(&View<'_>) -> bool + Send + Sync + 'static) -> Self {
        Self { wants: Arc::new(wants), ..self }
    }

    /// Promises that the systems take nothing but the editor and `Local`s, which makes loading cheaper. See
    /// [`ChunkWorld::run_editors`](ecsir_engine::world::ChunkWorld::run_editors).
    #[must_use]
    pub fn editors_only(self) -> Self {
        Self { access: Access::Editors, ..self }
    }

    /// Like [`FunctionPass::editors_only`], and promises not to ask for the entity of an instruction or a use. See
    /// [`ChunkWorld::set_spilling`](ecsir_engine::world::ChunkWorld::set_spilling).
    #[must_use]
    pub fn spilling(self) -> Self {
        Self { access: Access::SpilledRows, ..self }
    }

    pub(crate) fn schedule(&self) -> Schedule {
        let mut schedule = Schedule::default();
        // Rayon deals out the chunks. Unlike `default`, `new` applies the last system's deferred edits.
        schedule.set_executor(SingleThreadedExecutor::new());
        (self.add_systems)(&mut schedule);
        schedule
    }
}

/// What a module pass reports to.
pub struct Context<'a> {
    pub journal: Journal,
    pub progress: &'a Progress,
}

impl Context<'_> {
    /// Runs a function pass as one step of a module pass.
    pub fn run_on_functions(&mut self, module: &mut Module, pass: &FunctionPass) -> Result<(), Failure> {
        let mut reports = super::chunks::run(module, &[pass], &mut self.journal, self.progress)?;
        let counters = reports.iter_mut().flat_map(|report| report.journal.take_counters());
        counters.for_each(|counter| self.journal.count(&counter.what, counter.count));
        Ok(())
    }
}

/// Lets another thread watch a run, and stop it.
#[derive(Debug, Default)]
pub struct Progress {
    cancelled: AtomicBool,
    pass: AtomicUsize,
    done: AtomicUsize,
    total: AtomicUsize,
}

impl Progress {
    /// Makes the run fail at the next chunk or pass.
    pub fn cancel(&self) {
        self.cancelled.store(true, Ordering::Relaxed);
    }

    pub fn is_cancelled(&self) -> bool {
        self.cancelled.load(Ordering::Relaxed)
    }

    /// An error if the run was cancelled.
    pub fn check(&self) -> Result<(), Failure> {
        if self.is_cancelled() { Err(Failure::new(Site::Module, "cancelled")) } else { Ok(()) }
    }

    /// The position in the pipeline of the pass that is running.
    pub fn pass(&self) -> usize {
        self.pass.load(Ordering::Relaxed)
    }

    /// How many steps of that pass are done, and how many there are; both zero if it does not say.
    pub fn steps(&self) -> (usize, usize) {
        (self.done.load(Ordering::Relaxed), self.total.load(Ordering::Relaxed))
    }

    /// For a pass: says that `total` steps lie ahead.
    pub fn expect_steps(&self, total: usize) {
        self.done.store(0, Ordering::Relaxed);
        self.total.store(total, Ordering::Relaxed);
    }

    /// For a pass: says that one step is done.
    pub fn step(&self) {
        self.done.fetch_add(1, Ordering::Relaxed);
    }

    pub(super) fn begin_pass(&self, position: usize) {
        self.pass.store(position, Ordering::Relaxed);
        self.expect_steps(0);
    }
}
