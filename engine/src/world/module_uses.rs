//! The uses of a global or constant across a whole module.

use rayon::prelude::*;

use crate::ir::*;
use crate::mapper::{Context, Mapper, Unmapped, ValueMap};
use crate::store::Tag;

/// One place where a module names a global or a constant.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ModuleUse {
    /// An operand of an instruction. `inst` is a row of the chunk that holds `function`.
    Operand { function: GlobalId, inst: InstId, index: usize },
    /// A part of another constant, which the module itself uses.
    Constant(ConstId),
    /// A global's initializer, target, resolver, personality, prefix or prologue.
    Global(GlobalId),
}

impl Module {
    /// Every direct use of a global or constant, outside debug info: instructions in program order, then globals, then
    /// constants. It takes one sweep of the module; [`GlobalUsers`] answers many such questions about globals.
    pub fn uses_of(&self, value: impl Into<Value>) -> Vec<ModuleUse> {
        let (value, tables) = (value.into(), &self.tables);
        // A constant is made only of earlier ones, so one pass finds all that hold the value, however deep.
        let mut holds = vec![false; tables[Tag::Const].len()];
        let is_holder = |holds: &[bool], part: Value| part.as_const().is_some_and(|part| holds[part.index()]);
        for row in 0..holds.len() {
            holds[row] = tables.const_operands(ConstId::new(row)).any(|part| part == value || is_holder(&holds, part));
        }
        let in_chunk = |chunk: usize| {
            let (view, mut found) = (self.view(ChunkId::new(chunk)), Vec::new());
            for inst in
                (0..view.columns.ops.len()).map(InstId::new).filter(|&inst| !view.opcode(inst).is_debug_record())
            {
                for (index, &operand) in view.operands(inst).iter().enumerate() {
                    if operand == value || is_holder(&holds, operand) {
                        found.push((
                            operand,
                            ModuleUse::Operand { function: view.func(view.func_of(inst)).global, inst, index },
                        ));
                    }
                }
            }
            found
        };
        let mut found: Vec<(Value, ModuleUse)> =
            (0..self.chunks.len()).into_par_iter().flat_map_iter(in_chunk).collect();
        found.extend(
            self.globals().flat_map(|(id, global)| global.operands().map(|operand| (operand, ModuleUse::Global(id)))),
        );
        let mut next = 0;
        while let Some(&(operand, _)) = found.get(next) {
            next += 1;
            if let Some(holder) = operand.as_const().filter(|holder| std::mem::take(&mut holds[holder.index()])) {
                found.extend(tables.const_operands(holder).map(|part| (part, ModuleUse::Constant(holder))));
            }
        }
        found.into_iter().filter(|&(operand, _)| operand == value).map(|(_, at)| at).collect()
    }

    /// Makes every instruction, constant, global and node that names `old`, a global or constant, name `new` instead.
    /// To replace many in one sweep, use [`Mapper::remap_module`].
    pub fn replace_all_uses(&mut self, old: impl Into<Value>, new: impl Into<Value>) -> Result<(), Unmapped> {
        let mut map = ValueMap::default();
        map.insert(old, new);
        let mut mapper = Mapper::within(&mut self.tables, Context::new(&mut map));
        mapper.remap_module(&mut self.header, self.order.get(), &mut self.chunks)?;
        drop(mapper);
        self.tables.seal();
        Ok(())
    }
}
