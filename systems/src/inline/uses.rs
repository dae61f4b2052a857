//! Counting the references to each global while bodies change.

use ecsir_engine::store::Tag;
use ecsir_engine::*;

use crate::globaldce::needed_by;

/// By global: how many references there are to it. One from a constant or another global counts twice, and for good,
/// so that a count of one means a single instruction. Globals that are declared later have no count.
#[derive(Default)]
pub(super) struct Uses(Vec<u32>);

impl Uses {
    pub fn new(module: &Module) -> Self {
        let tables = &module.tables;
        let mut counts = vec![0; tables[Tag::Global].len()];
        for view in module.views() {
            references(&view.columns, 0..view.columns.ops.len()).for_each(|global| counts[global.index()] += 1);
        }
        let in_constants = (0..tables[Tag::Const].len()).flat_map(|row| tables.const_operands(ConstId::new(row)));
        let in_globals = module.globals().flat_map(|(_, global)| needed_by(tables, global));
        in_constants.chain(in_globals).filter_map(Value::as_global).for_each(|global| counts[global.index()] += 2);
        Self(counts)
    }

    pub fn of(&self, global: GlobalId) -> u32 {
        self.0[global.index()]
    }

    pub fn add(&mut self, references: impl IntoIterator<Item = GlobalId>) {
        for global in references {
            if let Some(count) = self.0.get_mut(global.index()) {
                *count += 1;
            }
        }
    }

    /// Adds to `unused` each global that loses its last reference.
    pub fn remove(&mut self, references: impl IntoIterator<Item = GlobalId>, unused: &mut Vec<GlobalId>) {
        for global in references {
            if let Some(count) = self.0.get_mut(global.index()) {
                *count -= 1;
                unused.extend((*count == 0).then_some(global));
            }
        }
    }
}

/// The globals that are operands of these rows, once for each use. Debug records keep nothing alive.
pub(super) fn references<'a>(
    columns: &Columns<'a>,
    rows: std::ops::Range<usize>,
) -> impl Iterator<Item = GlobalId> + use<'a> {
    let (uses, insts) = (columns.uses, columns.ops[rows.clone()].iter().zip(&columns.operands[rows]));
    let operands =
        insts.filter(|(op, _)| !op.opcode().is_debug_record()).flat_map(|(_, operands)| &uses[operands.rows()]);
    operands.filter_map(|operand| operand.as_global())
}
