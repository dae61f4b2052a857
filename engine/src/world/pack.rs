//! Copying functions out of any view, in program order and without erased rows.

use crate::ir::*;
use crate::store::{Tag, Word};

/// Packs functions of one view at a time. It is only scratch space, worth reusing.
#[derive(Default)]
pub struct Packer {
    /// The packed word of each instruction, then argument, then block; `NONE` for a row that is not packed.
    targets: Vec<Word>,
    /// The instructions to pack, in order.
    order: Vec<u32>,
    /// Each packed use of a local that was not packed, with that local.
    dangling: Vec<(UseId, Value)>,
}

impl Packer {
    /// Appends `funcs` to `out`. A use of a local that is not among them becomes `NONE`, and is returned with it.
    pub fn append(
        &mut self,
        view: &View<'_>,
        funcs: impl IntoIterator<Item = FuncId>,
        out: &mut ChunkBuf,
    ) -> &[(UseId, Value)] {
        let columns = &view.columns;
        let (arg_base, block_base) = (columns.ops.len(), columns.ops.len() + columns.args.len());
        self.targets.clear();
        self.targets.resize(block_base + columns.blocks.len(), Word::NONE);
        self.dangling.clear();
        let (first_inst, mut order) = (out.ops.len(), std::mem::take(&mut self.order));
        order.clear();
        order.reserve(columns.ops.len());
        for source in funcs {
            let (func, first_arg, entry) = (FuncId::new(out.funcs.len()), out.args.len(), out.blocks.len());
            for arg in view.args(source) {
                self.targets[arg_base + arg.index()] = ArgId::new(out.args.len()).0;
                out.args.push(Arg { func, ..*view.arg(arg) });
            }
            for block in view.blocks(source) {
                let (packed, first) = (BlockId::new(out.blocks.len()), first_inst + order.len());
                self.targets[block_base + block.index()] = packed.0;
                view.entries(block).for_each(|inst| order.push(inst.index() as u32));
                let end = first_inst + order.len();
                let (first, last) =
                    if end > first { (InstId::new(first), InstId::new(end - 1)) } else { Default::default() };
                out.blocks.push(Block { func, first, last, ..*view.block(block) });
            }
            let (first_arg, entry, last_block) =
                (ArgId::new(first_arg), BlockId::new(entry), BlockId::new(out.blocks.len() - 1));
            out.funcs.push(Func { first_arg, entry, last_block, ..*view.func(source) });
        }

        self.order = order;
        let targets = &mut self.targets[..];
        out.parents.extend(self.order.iter().enumerate().map(|(place, &row)| {
            targets[row as usize] = InstId::new(first_inst + place).0;
            Parent(BlockId(targets[block_base + columns.parents[row as usize].0.index()]))
        }));
        gather(&self.order, columns.ops, &mut out.ops);
        gather(&self.order, columns.types, &mut out.types);
        gather(&self.order, columns.details, &mut out.details);
        gather(&self.order, columns.names, &mut out.names);
        gather(&self.order, columns.locs, &mut out.locs);
        gather(&self.order, columns.attached, &mut out.attached);
        gather(&self.order, columns.origins, &mut out.origins);
        let first_use = out.uses.len();
        gather_uses(&self.order, columns, out);

        // By tag: what turns a local's word into its place in `targets`, and a mask that is all ones for locals.
        let mut recipes = [(0_u32, 0_u32); Tag::ALL.len()];
        for (tag, base) in [(Tag::Inst, 0), (Tag::Arg, arg_base), (Tag::Block, block_base)] {
            recipes[tag as usize] = ((base as u32).wrapping_sub(Word::new(tag, 0).raw()), u32::MAX);
        }
        let targets = &self.targets[..];
        for (row, value) in (first_use..).zip(&mut out.uses[first_use..]) {
            // Masks, rather than branches, suit the random mix of locals and constants.
            let (word, (offset, mask)) = (value.0.raw(), recipes[value.0.tag() as usize]);
            let target = targets[(word.wrapping_add(offset) & mask) as usize].raw();
            if target | !mask == 0 {
                self.dangling.push((UseId::new(row), *value));
            }
            *value = Value(Word::from_raw(target & mask | word & !mask));
        }
        &self.dangling
    }
}

#[inline]
fn gather<T: Copy>(order: &[u32], column: &[T], out: &mut Vec<T>) {
    out.extend(order.iter().map(|&row| column[row as usize]));
}

fn gather_uses(order: &[u32], columns: &Columns<'_>, out: &mut ChunkBuf) {
    // Most instructions have few operands: copying a fixed number, and stepping on by fewer, avoids a call for each.
    const STRIDE: usize = 4;
    let mut end = out.uses.len();
    out.uses.resize(end + columns.uses.len() + STRIDE, Value::NONE);
    let uses = &mut out.uses[..];
    out.operands.extend(order.iter().map(|&row| {
        let (rows, start) = (columns.operands[row as usize].rows(), end);
        end += rows.len();
        match columns.uses[rows.start..].first_chunk::<STRIDE>() {
            Some(values) if rows.len() <= STRIDE => uses[start..start + STRIDE].copy_from_slice(values),
            _ => uses[start..end].copy_from_slice(&columns.uses[rows]),
        }
        Operands::new(start..end)
    }));
    out.uses.truncate(end);
}
