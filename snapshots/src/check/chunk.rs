//! The structure of a packed chunk.

use std::ops::Range;

use bytemuck::{Pod, cast_slice};
use ecsir_engine::limits::MAX_ROWS;
use ecsir_engine::store::{Tag, Word};
use ecsir_engine::*;

use super::{Allowed, Check, Limits, ensure};

const MISPLACED: &str = "has rows that do not nest in program order";
/// Half of what a word holds, so that passes have the other half to give out.
const MAX_STORED_ORIGINS: u32 = 1 << 27;

/// Functions, blocks, instructions and uses each follow one another without gaps, and name only what exists.
pub fn chunk(limits: &Limits, id: ChunkId, view: View<'_>) -> Check {
    let columns = &view.columns;
    words(limits, columns)?;
    let (mut next_arg, mut next_block, mut next_inst, mut next_use) = (0, 0, 0, 0);
    for (func_id, func) in (0..).map(FuncId::new).zip(columns.funcs) {
        ensure(limits.admits(Allowed::GLOBAL, func.global.0), "has a body without a function")?;
        let symbol = view.tables.global(func.global);
        ensure(symbol.body == Some(Body { chunk: id, func: func_id }), "has a body that its function does not claim")?;

        ensure(func.first_arg == ArgId::new(next_arg), MISPLACED)?;
        let args = columns.args.get(func.arg_rows()).ok_or(MISPLACED)?;
        let params = view.tables.fn_type(symbol.value_ty).map_or(&[][..], |signature| signature.params);
        ensure(args.iter().map(|arg| &arg.ty).eq(params), "has arguments that are not its function's parameters")?;
        ensure(args.iter().all(|arg| arg.func == func_id && limits.admits(Allowed::STR, arg.name.0)), MISPLACED)?;
        next_arg += args.len();

        let block_rows = run(&mut next_block, func.entry, func.last_block, columns.blocks.len())?;
        let first_inst = next_inst;
        let origins = args.len() as u32..func.next_origin.0.raw();
        for (row, block) in block_rows.clone().zip(&columns.blocks[block_rows.clone()]) {
            let insts = run(&mut next_inst, block.first, block.last, columns.ops.len())?;
            let holds_insts = columns.parents[insts].iter().all(|parent| parent.0 == BlockId::new(row));
            ensure(holds_insts && block.func == func_id && limits.admits(Allowed::STR, block.name.0), MISPLACED)?;
            ensure(origins.contains(&block.origin.0.raw()), "has an origin out of range")?;
        }
        let in_range = columns.origins[first_inst..next_inst].iter().all(|origin| origins.contains(&origin.0.raw()));
        ensure(in_range && origins.end <= MAX_STORED_ORIGINS, "has an origin out of range")?;

        let first_use = next_use;
        for inst in (first_inst..next_inst).map(InstId::new) {
            let operands = columns.operands[inst.index()];
            ensure(operands.first == UseId::new(next_use) && operands.rows().end <= columns.uses.len(), MISPLACED)?;
            next_use = operands.rows().end;
            ensure(instruction(&view, inst), "has an instruction whose operands or flags do not suit its opcode")?;
        }
        let locals = [(Tag::Arg, func.arg_rows()), (Tag::Block, block_rows), (Tag::Inst, first_inst..next_inst)];
        uses(limits, locals, &columns.uses[first_use..next_use])?;
    }
    let ends = [columns.args.len(), columns.blocks.len(), columns.ops.len(), columns.uses.len()];
    ensure([next_arg, next_block, next_inst, next_use] == ends, "has rows outside any function")
}

/// The rows from `first` to `last`, which must start at `next` and end before `len`.
#[inline]
fn run<I: Id>(next: &mut usize, first: I, last: I, len: usize) -> Check<Range<usize>> {
    let rows = *next..last.index() + 1;
    ensure(first == I::from_index(*next) && last == I::from_index(last.index()), MISPLACED)?;
    ensure(!rows.is_empty() && rows.end <= len, MISPLACED)?;
    *next = rows.end;
    Ok(rows)
}

/// The columns that only refer to tables.
fn words(limits: &Limits, columns: &Columns<'_>) -> Check {
    let Columns { funcs, args, blocks, uses, ops, types, details, names, locs, attached, .. } = *columns;
    ensure(
        [funcs.len(), args.len(), blocks.len(), uses.len(), ops.len()].iter().all(|&len| len < MAX_ROWS),
        "is too large",
    )?;
    ensure(columns.has_whole_rows(), "has columns of different lengths")?;
    let exist = refer_to(limits, Tag::Type, types.iter().map(|ty| ty.0.0))
        & !types.iter().any(|ty| ty.0.is_none())
        & refer_to(limits, Tag::Type, details.iter().map(|detail| detail.ty.0))
        & refer_to(limits, Tag::Extra, details.iter().map(|detail| detail.extra.0))
        & refer_to(limits, Tag::Str, words_of(names))
        & refer_to(limits, Tag::Node, words_of(locs))
        & refer_to(limits, Tag::Attach, words_of(attached));
    ensure(exist, "names a row that does not exist")
}

fn words_of<T: Pod>(rows: &[T]) -> impl Iterator<Item = Word> {
    cast_slice(rows).iter().copied()
}

/// Whether each word is `NONE` or a row of one table, in a form that compiles to vector instructions.
#[inline]
fn refer_to(limits: &Limits, tag: Tag, words: impl Iterator<Item = Word>) -> bool {
    let (first, rows) = (Word::new(tag, 0).raw(), limits.rows[tag as usize]);
    words.fold(true, |so_far, word| so_far & (word.is_none() | (word.raw().wrapping_sub(first) < rows)))
}

/// The operands of one function, whose own rows are `locals`.
fn uses(limits: &Limits, locals: [(Tag, Range<usize>); 3], values: &[Value]) -> Check {
    // By tag, the first row and the number of rows.
    let mut ranges = [(0, 0); Tag::ALL.len()];
    ranges[Tag::Int as usize] = (0, 1);
    for tag in [Tag::Str, Tag::Global, Tag::Const, Tag::Expr, Tag::Node] {
        ranges[tag as usize] = (0, limits.rows[tag as usize]);
    }
    for (tag, rows) in locals {
        ranges[tag as usize] = (rows.start as u32, rows.len() as u32);
    }
    let exists = |value: &Value| {
        let (first, len) = ranges[value.0.tag() as usize];
        value.0.payload().wrapping_sub(first) < len
    };
    ensure(values.iter().fold(true, |so_far, value| so_far & exists(value)), "has an operand that does not exist")
}

#[inline]
fn instruction(view: &View<'_>, inst: InstId) -> bool {
    let (op, operands) = (view.op(inst), view.operands(inst));
    let opcode = op.opcode();
    if !takes_operands(opcode, operands.len()) || !opcode.flags().contains(op.flags()) {
        return false;
    }
    let blocks =
        |from: usize, step: usize| operands.iter().skip(from).step_by(step).all(|value| value.as_block().is_some());
    match opcode {
        Opcode::Alloca | Opcode::Load | Opcode::Store => Align::from_log2(op.align().log2()).is_some(),
        Opcode::CmpXchg | Opcode::AtomicRmw => {
            Align::from_log2(op.align().log2()).is_some() && view.atomic(inst).is_some()
        }
        Opcode::Fence => view.atomic(inst).is_some(),
        Opcode::Br => blocks(usize::from(operands.len() == 3), 1),
        Opcode::Switch | Opcode::Phi => blocks(1, 2),
        Opcode::IndirectBr | Opcode::CleanupRet | Opcode::CatchRet | Opcode::CatchSwitch => blocks(1, 1),
        Opcode::Call | Opcode::Invoke | Opcode::CallBr => view.call(inst).is_some_and(|call| {
            call.targets.iter().all(|target| target.as_block().is_some())
                && (opcode == Opcode::Call || !call.targets.is_empty())
                && view.tables.fn_type(call.fn_ty).is_some()
        }),
        _ => true,
    }
}

#[inline]
pub(super) fn takes_operands(opcode: Opcode, count: usize) -> bool {
    use Opcode::*;
    match opcode {
        Erased => false,
        Unreachable | Fence => count == 0,
        Ret => count <= 1,
        Br => count == 1 || count == 3,
        CleanupRet => count == 1 || count == 2,
        Phi => count.is_multiple_of(2),
        Switch => count >= 2 && count.is_multiple_of(2),
        LandingPad => true,
        IndirectBr | Call | GetElementPtr | CleanupPad | CatchPad | CatchSwitch => count >= 1,
        CallBr | DbgValue | DbgDeclare | DbgDeclareValue => count >= 2,
        Invoke => count >= 3,
        DbgAssign => count >= 5,
        CatchRet | Store | AtomicRmw | ICmp | FCmp | ExtractElement | InsertValue => count == 2,
        CmpXchg | Select | InsertElement | ShuffleVector => count == 3,
        _ => count == 1 + usize::from(opcode.is_binary()),
    }
}
