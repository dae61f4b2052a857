//! The sizes that are quick to count for every stage.

use std::borrow::Borrow;

use rayon::prelude::*;

use crate::ir::{FuncId, GlobalId, Module, Stage, View};

/// How much code there is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Totals {
    /// Those with a body.
    pub functions: i64,
    pub blocks: i64,
    pub instructions: i64,
    pub debug_records: i64,
}

impl Totals {
    /// Of those `globals` that `module` defines.
    pub fn new(module: &Module, globals: &[GlobalId]) -> Self {
        let mut totals = Self::default();
        for (view, func) in globals.iter().filter_map(|&id| module.find_body(id)) {
            totals.count(&view, func, 1);
        }
        totals
    }

    /// Of each stage's whole module. Only the chunks that a stage does not share with the one before are read.
    pub fn of_stages(stages: &[impl Borrow<Stage> + Sync]) -> Vec<Self> {
        let (nothing, module) = (Module::default(), |stage: usize| &stages[stage].borrow().module);
        let growth = |stage: usize| {
            let (before, after) = (stage.checked_sub(1).map_or(&nothing, module), module(stage));
            let mut growth = Self::default();
            for (module, other, sign) in [(before, after, -1), (after, before, 1)] {
                for view in module.views_not_in(other) {
                    view.funcs().for_each(|func| growth.count(&view, func, sign));
                }
            }
            growth
        };
        let mut totals: Vec<Self> = (0..stages.len()).into_par_iter().map(growth).collect();
        for stage in 1..totals.len() {
            let before = totals[stage - 1];
            totals[stage].add(before, 1);
        }
        totals
    }

    fn count(&mut self, view: &View<'_>, func: FuncId, sign: i64) {
        let ops = &view.columns.ops[view.packed_rows(func)];
        let debug_records = ops.iter().filter(|op| op.opcode().is_debug_record()).count() as i64;
        let (blocks, instructions) = (view.blocks(func).count() as i64, ops.len() as i64 - debug_records);
        self.add(Self { functions: 1, blocks, instructions, debug_records }, sign);
    }

    fn add(&mut self, other: Self, sign: i64) {
        self.functions += sign * other.functions;
        self.blocks += sign * other.blocks;
        self.instructions += sign * other.instructions;
        self.debug_records += sign * other.debug_records;
    }
}
