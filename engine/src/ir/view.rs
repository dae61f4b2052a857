//! Read-only access to function bodies, packed or loaded.

use std::ops::Range;

use super::chunk::Columns;
use super::ids::*;
use super::op::Op;
use super::rows::*;
use crate::tables::{Atomic, Attachment, Extra, Global, MdKind, Tables};
use crate::vocab::Opcode;

/// Program order in a loaded chunk, where rows stay put while instructions and blocks move. Empty for a packed one.
#[derive(Clone, Copy, Default)]
pub struct Links<'a> {
    pub insts: &'a [InstLink],
    pub blocks: &'a [BlockLink],
}

/// A chunk's columns with the tables that they refer to.
///
/// ```
/// use ecsir_engine::{Opcode, text};
///
/// let module = text::read(b"define i32 @f(i32 %x) { %y = mul i32 %x, 3  ret i32 %y }")?;
/// let (view, func) = module.find_global(b"f").and_then(|f| module.body(f)).ok_or("no body")?;
/// let mut insts = view.blocks(func).flat_map(|block| view.insts(block));
/// let product = insts.find(|&inst| view.opcode(inst) == Opcode::Mul).ok_or("no product")?;
/// assert_eq!(view.tables.as_u64(view.operand(product, 1)), Some(3));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy)]
pub struct View<'a> {
    pub tables: &'a Tables,
    pub columns: Columns<'a>,
    pub links: Links<'a>,
}

/// Instructions or blocks in program order.
#[derive(Clone)]
pub struct Walk<'a, I> {
    /// The first and last not yet yielded. `first` is `NONE` at the end: an `Option` would slow every step.
    first: I,
    last: I,
    /// `[prev, next]` of each row; empty where rows are in order.
    links: &'a [[I; 2]],
}

impl<'a, I: Id> Walk<'a, I> {
    /// Empty if either end is `NONE`.
    #[inline]
    fn new(first: I, last: I, links: &'a [[I; 2]]) -> Self {
        Self { first: if last == I::zeroed() { last } else { first }, last, links }
    }
}

impl<I: Id> Iterator for Walk<'_, I> {
    type Item = I;

    #[inline]
    fn next(&mut self) -> Option<I> {
        let first = Some(self.first).filter(|&first| first != I::zeroed())?;
        let after = || self.links.get(first.index()).map_or_else(|| I::from_index(first.index() + 1), |link| link[1]);
        self.first = if first == self.last { I::zeroed() } else { after() };
        Some(first)
    }
}

impl<I: Id> DoubleEndedIterator for Walk<'_, I> {
    #[inline]
    fn next_back(&mut self) -> Option<I> {
        let last = Some(self.last).filter(|_| self.first != I::zeroed())?;
        if self.first == last {
            self.first = I::zeroed();
        } else {
            self.last = self.links.get(last.index()).map_or_else(|| I::from_index(last.index() - 1), |link| link[0]);
        }
        Some(last)
    }
}

impl Columns<'_> {
    /// The rows of a function's instructions and debug records, where rows are in program order.
    #[inline]
    pub fn inst_rows(&self, func: FuncId) -> Range<usize> {
        let func = &self.funcs[func.index()];
        self.blocks[func.entry.index()].first.index()..self.blocks[func.last_block.index()].last.index() + 1
    }
}

impl<'a> View<'a> {
    /// A view of columns that are in program order.
    #[inline]
    pub fn packed(tables: &'a Tables, columns: Columns<'a>) -> Self {
        Self { tables, columns, links: Links::default() }
    }

    /// The chunk's functions.
    pub fn funcs(&self) -> impl DoubleEndedIterator<Item = FuncId> + use<'a> {
        let funcs = self.columns.funcs;
        (0..funcs.len()).filter(move |&row| funcs[row].entry.is_some()).map(FuncId::new)
    }

    #[inline]
    pub fn func(&self, func: FuncId) -> &'a Func {
        &self.columns.funcs[func.index()]
    }

    /// The symbol that `func` is the body of.
    #[inline]
    pub fn symbol(&self, func: FuncId) -> Global {
        self.tables.global(self.func(func).global)
    }

    #[inline]
    pub fn args(&self, func: FuncId) -> impl ExactSizeIterator<Item = ArgId> + DoubleEndedIterator + use<> {
        self.func(func).arg_rows().map(ArgId::new)
    }

    #[inline]
    pub fn arg(&self, arg: ArgId) -> &'a Arg {
        &self.columns.args[arg.index()]
    }

    /// The argument's position in its function's parameter list.
    #[inline]
    pub fn arg_number(&self, arg: ArgId) -> usize {
        arg.index() - self.func(self.arg(arg).func).first_arg.index()
    }

    #[inline]
    pub fn blocks(&self, func: FuncId) -> Walk<'a, BlockId> {
        let func = self.func(func);
        Walk::new(func.entry, func.last_block, bytemuck::cast_slice(self.links.blocks))
    }

    #[inline]
    pub fn block(&self, block: BlockId) -> &'a Block {
        &self.columns.blocks[block.index()]
    }

    /// The block's instructions and debug records.
    #[inline]
    pub fn entries(&self, block: BlockId) -> Walk<'a, InstId> {
        let block = self.block(block);
        self.between(block.first, block.last)
    }

    /// Instructions and debug records of one block from `first` to `last`, both included.
    #[inline]
    pub fn between(&self, first: InstId, last: InstId) -> Walk<'a, InstId> {
        Walk::new(first, last, bytemuck::cast_slice(self.links.insts))
    }

    /// The block's instructions, without debug records.
    #[inline]
    pub fn insts(&self, block: BlockId) -> impl DoubleEndedIterator<Item = InstId> + Clone + use<'a> {
        let ops = self.columns.ops;
        self.entries(block).filter(move |inst| !ops[inst.index()].opcode().is_debug_record())
    }

    /// The phis that open the block.
    #[inline]
    pub fn phis(&self, block: BlockId) -> impl Iterator<Item = InstId> + use<'a> {
        let ops = self.columns.ops;
        self.insts(block).take_while(move |inst| ops[inst.index()].opcode() == Opcode::Phi)
    }

    /// The instruction or debug record after `inst` in its block.
    #[inline]
    pub fn next(&self, inst: InstId) -> Option<InstId> {
        self.between(inst, self.block(self.parent(inst)).last).nth(1)
    }

    /// The instruction or debug record before `inst` in its block.
    #[inline]
    pub fn prev(&self, inst: InstId) -> Option<InstId> {
        self.between(self.block(self.parent(inst)).first, inst).nth_back(1)
    }

    /// The rows of a function's instructions and debug records, in a packed chunk.
    #[inline]
    pub fn packed_rows(&self, func: FuncId) -> Range<usize> {
        debug_assert!(self.links.insts.is_empty());
        self.columns.inst_rows(func)
    }

    #[inline]
    pub fn op(&self, inst: InstId) -> Op {
        self.columns.ops[inst.index()]
    }

    #[inline]
    pub fn opcode(&self, inst: InstId) -> Opcode {
        self.op(inst).opcode()
    }

    #[inline]
    pub fn ty(&self, inst: InstId) -> TypeId {
        self.columns.types[inst.index()].0
    }

    #[inline]
    pub fn detail(&self, inst: InstId) -> Detail {
        self.columns.details[inst.index()]
    }

    #[inline]
    pub fn parent(&self, inst: InstId) -> BlockId {
        self.columns.parents[inst.index()].0
    }

    #[inline]
    pub fn func_of(&self, inst: InstId) -> FuncId {
        self.block(self.parent(inst)).func
    }

    #[inline]
    pub fn loc(&self, inst: InstId) -> NodeId {
        self.columns.locs[inst.index()].0
    }

    /// The attachments other than `!dbg`.
    #[inline]
    pub fn attachments(&self, inst: InstId) -> &'a [Attachment] {
        self.tables.attachments(self.columns.attached[inst.index()].0)
    }

    #[inline]
    pub fn attachment(&self, inst: InstId, kind: impl Into<MdKind>) -> Option<Value> {
        self.tables.attachment(self.columns.attached[inst.index()].0, kind)
    }

    #[inline]
    pub fn operands(&self, inst: InstId) -> &'a [Value] {
        &self.columns.uses[self.columns.operands[inst.index()].rows()]
    }

    #[inline]
    pub fn operand(&self, inst: InstId, index: usize) -> Value {
        self.operands(inst)[index]
    }

    /// A phi's `[value, block]` pairs.
    #[inline]
    pub fn incoming(&self, phi: InstId) -> impl ExactSizeIterator<Item = (Value, BlockId)> + Clone + use<'a> {
        self.operands(phi).as_chunks().0.iter().map(|&[value, block]| (value, BlockId(block.0)))
    }

    /// The blocks that `block` branches to, once for each edge, in LLVM's order.
    #[inline]
    pub fn successors(&self, block: BlockId) -> impl DoubleEndedIterator<Item = BlockId> + Clone + use<'a> {
        let targets = match self.block(block).last.some().map(|last| (last, self.opcode(last))) {
            Some((last, Opcode::Invoke | Opcode::CallBr)) => self.call(last).map_or(&[][..], |call| call.targets),
            Some((last, opcode)) if opcode.is_terminator() => self.operands(last),
            _ => &[],
        };
        targets.iter().filter_map(|operand| operand.as_block())
    }

    /// The ordering and scope of an atomic instruction; `None` for a plain `load` or `store`.
    #[inline]
    pub fn atomic(&self, inst: InstId) -> Option<Atomic> {
        match self.tables.extra(self.detail(inst).extra) {
            Extra::Atomic(atomic) => Some(atomic),
            _ => None,
        }
    }

    /// The indices of `extractvalue` or `insertvalue`.
    #[inline]
    pub fn indices(&self, inst: InstId) -> impl ExactSizeIterator<Item = u32> + use<'a> {
        let indices = match self.tables.extra(self.detail(inst).extra) {
            Extra::Indices(indices) => indices,
            _ => &[],
        };
        indices.iter().map(|index| index.payload())
    }

    #[inline]
    pub fn type_of(&self, value: Value) -> TypeId {
        match value.kind() {
            ValueKind::Inst(inst) => self.ty(inst),
            ValueKind::Arg(arg) => self.arg(arg).ty,
            ValueKind::Block(_) => TypeId::LABEL,
            _ => self.tables.type_of(value),
        }
    }

    /// The name of a local or global; `NONE` if it has none.
    #[inline]
    pub fn name_of(&self, value: Value) -> StrId {
        match value.kind() {
            ValueKind::Inst(inst) => self.columns.names[inst.index()].0,
            ValueKind::Arg(arg) => self.arg(arg).name,
            ValueKind::Block(block) => self.block(block).name,
            ValueKind::Global(global) => self.tables.global(global).name,
            _ => StrId::NONE,
        }
    }

    #[inline]
    pub fn origin(&self, inst: InstId) -> Origin {
        self.columns.origins[inst.index()]
    }

    /// The origin of a local value.
    #[inline]
    pub fn origin_of(&self, value: Value) -> Option<Origin> {
        match value.kind() {
            ValueKind::Inst(inst) => Some(self.origin(inst)),
            ValueKind::Arg(arg) => Some(Origin::new(self.arg_number(arg))),
            ValueKind::Block(block) => Some(self.block(block).origin),
            _ => None,
        }
    }

    /// Every argument, block, instruction and debug record of `func`, in program order.
    pub fn locals(&self, func: FuncId) -> impl Iterator<Item = Value> + use<'a, '_> {
        let body =
            self.blocks(func).flat_map(|block| [block.into()].into_iter().chain(self.entries(block).map(Value::from)));
        self.args(func).map(Value::from).chain(body)
    }
}
