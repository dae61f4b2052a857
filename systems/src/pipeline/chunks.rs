//! Running function passes over every chunk, on a pool of Worlds.

use std::cmp::Reverse;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use bevy_ecs::schedule::Schedule;
use ecsir_engine::store::Lazy;
use ecsir_engine::world::{ChunkWorld, Failure, Journal, Outcome};
use ecsir_engine::{CHUNK_INSTS, Chunk, ChunkId, Header, Module, Tables, View};
use rayon::prelude::*;

use super::pass::{Access, FunctionPass, Progress};

/// What one of several fused passes did.
#[derive(Clone, Default)]
pub(super) struct Report {
    /// Its counters.
    pub journal: Journal,
    /// The time in its systems, summed over threads.
    pub busy: Duration,
}

impl Report {
    fn add(&mut self, journal: &mut Journal, busy: Duration) {
        journal.take_counters().iter().for_each(|counter| self.journal.count(&counter.what, counter.count));
        self.busy += busy;
    }
}

/// A failure, with the position of the pass among those fused.
pub(super) struct Stopped(pub usize, pub Failure);

impl From<Stopped> for Failure {
    fn from(stopped: Stopped) -> Self {
        stopped.1
    }
}

struct Worker {
    world: ChunkWorld,
    schedules: Vec<Schedule>,
    reports: Vec<Report>,
    /// The instructions of the last chunk, as it was loaded and as it was packed.
    last_lens: [usize; 2],
}

/// After this many instructions, a worker frees its buffers when chunks get small, so that their results can use the memory.
const OUTSIZED: usize = 8 * CHUNK_INSTS;

/// Runs `passes` one after another on each chunk, and gives a report for each. After a failure the module is incomplete.
pub(super) fn run(
    module: &mut Module,
    passes: &[&FunctionPass],
    journal: &mut Journal,
    progress: &Progress,
) -> Result<Vec<Report>, Stopped> {
    module.tables.seal();
    progress.expect_steps(module.chunks.len());
    let Module { tables, header, chunks, .. } = module;
    // Rayon has no state for each thread, so a job borrows a worker and gives it back.
    let pool = Mutex::new(Vec::<Worker>::new());
    let lock = || pool.lock().unwrap_or_else(PoisonError::into_inner);
    let schedules = || passes.iter().map(|pass| pass.schedule()).collect();
    let new_worker = || Worker {
        world: ChunkWorld::new(journal.keeps_notes()),
        schedules: schedules(),
        reports: vec![Report::default(); passes.len()],
        last_lens: [0; 2],
    };
    // The failure that is reported is that of the first chunk, so only later ones may be skipped.
    let first_failed = AtomicUsize::new(usize::MAX);
    let run_chunk = |row: usize, chunk: &mut Lazy<Chunk>| {
        progress.step();
        if row > first_failed.load(Ordering::Relaxed) {
            return None;
        }
        let view = View::packed(tables, chunk.get().columns());
        let first = passes.iter().position(|pass| (pass.wants)(&view))?;
        let idle = lock().pop();
        let mut worker = idle.unwrap_or_else(new_worker);
        let (len, [loaded, packed]) = (view.columns.ops.len(), worker.last_lens);
        if packed > OUTSIZED && 2 * len < loaded {
            worker.world.shrink();
            worker.schedules = schedules();
        }
        // Taking the chunk frees its old columns as soon as the new ones exist.
        let result = worker.run(tables, header, std::mem::take(chunk), passes, first, progress);
        worker.last_lens = [len, result.as_ref().map_or(0, |outcome| outcome.chunk.ops.len())];
        lock().push(worker);
        let result = result.inspect_err(|_| _ = first_failed.fetch_min(row, Ordering::Relaxed));
        Some((ChunkId::new(row), result))
    };
    // Largest first, so that each World grows once and no thread is left alone with a long job at the end.
    let mut queue: Vec<_> =
        chunks.par_iter_mut().enumerate().map(|(row, chunk)| (chunk.get().ops.len(), row, chunk)).collect();
    queue.sort_by_key(|&(len, ..)| Reverse(len));
    let mut results: Vec<_> =
        queue.into_iter().par_bridge().filter_map(|(_, row, chunk)| run_chunk(row, chunk)).collect();
    results.sort_by_key(|&(id, _)| id);
    let outcomes = results.into_iter().map(|(id, result)| Ok((id, result?))).collect::<Result<Vec<_>, Stopped>>()?;

    let mut reports = vec![Report::default(); passes.len()];
    for worker in std::mem::take(&mut *lock()) {
        reports.iter_mut().zip(worker.reports).for_each(|(total, mut own)| total.add(&mut own.journal, own.busy));
    }
    module.commit(outcomes, journal).map_err(|failure| Stopped(passes.len() - 1, failure))?;
    Ok(reports)
}

impl Worker {
    fn run(
        &mut self,
        tables: &Tables,
        header: &Header,
        chunk: Lazy<Chunk>,
        passes: &[&FunctionPass],
        first: usize,
        progress: &Progress,
    ) -> Result<Outcome, Stopped> {
        progress.check().map_err(|failure| Stopped(first, failure))?;
        self.world.set_spilling(passes[first].access == Access::SpilledRows);
        self.world.load(tables, header, chunk.get());
        drop(chunk);
        let mut last = first;
        for (position, pass) in passes.iter().enumerate().skip(first) {
            if position > first && !(pass.wants)(&self.world.view()) {
                continue;
            }
            let (schedule, started) = (&mut self.schedules[position], Instant::now());
            self.world.set_spilling(pass.access == Access::SpilledRows);
            match pass.access {
                Access::Queries => schedule.run(self.world.world_mut()),
                Access::Editors | Access::SpilledRows => self.world.run_editors(schedule),
            }
            self.reports[position].add(self.world.journal(), started.elapsed());
            self.world.check().map_err(|failure| Stopped(position, failure))?;
            last = position;
        }
        self.world.finish().map_err(|failure| Stopped(last, failure))
    }
}
