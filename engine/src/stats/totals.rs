//! The sizes that are quick to count for every stage.

use std::borrow::Borrow;

use crate::ir::{FuncId, GlobalId, Module, Stage, View};
use crate::passage::each_passage;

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

    /// Of `globals` in each stage, or else of its whole module. Only what a stage may have changed is read.
    pub fn of_stages(stages: &[impl Borrow<Stage> + Sync], globals: Option<&[GlobalId]>) -> Vec<Self> {
        let growths = each_passage(stages, globals, |passage| {
            let mut growth = Self::default();
            passage.each_body(|view, func, is_after| growth.count(view, func, if is_after { 1 } else { -1 }));
            growth
        });
        let mut totals = Self::default();
        let running = growths.into_iter().map(|growth| {
            totals.add(growth.unwrap_or_default(), 1);
            totals
        });
        running.collect()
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
