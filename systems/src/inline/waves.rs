//! The order in which functions take in their callees.
//!
//! A depth-first search of the call graph puts each function one wave after the last of its callees, so the functions
//! of a wave can be worked on at once. Within a cycle of calls, the call that closes the cycle does not count: its
//! callee is read as it was before its own turn.

use ecsir_engine::store::Tag;
use ecsir_engine::*;
use rayon::prelude::*;

#[derive(Default)]
pub(super) struct Waves {
    /// The functions that make a call worth looking at, by wave and then in the module's order.
    pub callers: Vec<Vec<GlobalId>>,
    /// By global: its wave, counted from 1; 0 if it has no turn, and so never changes.
    pub turns: Vec<u32>,
    /// By global: whether it calls itself.
    pub is_recursive: Vec<bool>,
}

impl Waves {
    /// `is_candidate` says which calls may be inlined.
    pub fn new(module: &Module, is_candidate: impl Fn(&View<'_>, InstId, GlobalId) -> bool + Sync) -> Self {
        let calls_of = |chunk: usize| {
            let view = module.view(ChunkId::new(chunk));
            let callees = |func: FuncId| {
                let insts = view.packed_rows(func).map(InstId::new);
                let called = insts
                    .filter_map(|inst| view.direct_callee(inst).filter(|&callee| is_candidate(&view, inst, callee)));
                (view.func(func).global, called.collect::<Vec<_>>())
            };
            view.funcs().map(callees).filter(|(_, callees)| !callees.is_empty()).collect::<Vec<_>>()
        };
        let calls: Vec<(GlobalId, Vec<GlobalId>)> =
            (0..module.chunks.len()).into_par_iter().flat_map_iter(calls_of).collect();

        let count = module.tables[Tag::Global].len();
        let mut unvisited: Vec<&[GlobalId]> = vec![&[]; count];
        let mut waves = Self { callers: Vec::new(), turns: vec![0; count], is_recursive: vec![false; count] };
        for (caller, callees) in &calls {
            unvisited[caller.index()] = callees;
            waves.is_recursive[caller.index()] = callees.contains(caller);
        }
        // Each frame is a function, the callees that it has yet to look at, and the last wave of the others.
        let mut path: Vec<(GlobalId, &[GlobalId], u32)> = Vec::new();
        for &(root, _) in &calls {
            let mut entered = Some(root);
            loop {
                if let Some(function) = entered.take().filter(|function| !unvisited[function.index()].is_empty()) {
                    path.push((function, std::mem::take(&mut unvisited[function.index()]), 0));
                }
                match path.last_mut() {
                    None => break,
                    Some((_, [callee, ..], _)) if !unvisited[callee.index()].is_empty() => entered = Some(*callee),
                    Some((_, callees @ [_, ..], latest)) => {
                        *latest = waves.turns[callees[0].index()].max(*latest);
                        *callees = &callees[1..];
                    }
                    Some((function, [], latest)) => {
                        waves.turns[function.index()] = *latest + 1;
                        path.pop();
                    }
                }
            }
        }
        waves.callers = vec![Vec::new(); waves.turns.iter().copied().max().unwrap_or(0) as usize];
        for (caller, _) in calls {
            waves.callers[waves.turns[caller.index()] as usize - 1].push(caller);
        }
        waves
    }
}
