//! Creating, moving, splitting and erasing blocks and functions.

use super::build::NewInst;
use super::editor::{Editor, Place};
use super::storage::Kind;
use crate::ir::*;
use crate::tables::{Global, GlobalKind};
use crate::vocab::Linkage;

impl Editor<'_> {
    /// Creates an empty block at the end of `func`.
    pub fn append_block(&mut self, func: FuncId, name: StrId) -> BlockId {
        self.create_block(func, self.view().func(func).last_block, name)
    }

    /// Creates an empty block that follows `prev`.
    pub fn insert_block_after(&mut self, prev: BlockId, name: StrId) -> BlockId {
        self.create_block(self.view().block(prev).func, prev, name)
    }

    /// Creates an empty block just before `next`. Before the entry, it becomes the entry.
    pub fn insert_block_before(&mut self, next: BlockId, name: StrId) -> BlockId {
        self.create_block(self.view().block(next).func, self.rows.get().block_links[next.index()].prev, name)
    }

    fn create_block(&mut self, func: FuncId, prev: BlockId, name: StrId) -> BlockId {
        let (block, origin) = (BlockId::new(self.rows.grow(Kind::Block, 1)), self.fresh_origin(func));
        self.rows.get_mut().blocks[block.index()] = Block { func, origin, ..Block::default() };
        self.link_block(block, prev);
        if name.is_some() {
            self.set_name(block, name);
        }
        block
    }

    /// Moves a block to follow `prev`. In another function, it and its instructions get fresh origins.
    pub fn move_block_after(&mut self, block: BlockId, prev: BlockId) {
        if block != prev {
            self.unlink_block(block);
            self.adopt_block(block, self.view().block(prev).func);
            self.link_block(block, prev);
        }
    }

    /// Moves a block to just before `next`. In another function, it and its instructions get fresh origins.
    pub fn move_block_before(&mut self, block: BlockId, next: BlockId) {
        if block != next {
            self.unlink_block(block);
            self.adopt_block(block, self.view().block(next).func);
            self.link_block(block, self.rows.get().block_links[next.index()].prev);
        }
    }

    fn adopt_block(&mut self, block: BlockId, func: FuncId) {
        if self.view().block(block).func != func {
            let origin = self.fresh_origin(func);
            let row = &mut self.rows.get_mut().blocks[block.index()];
            (row.func, row.origin) = (func, origin);
            self.rows.state.named.push(block.into());
            self.entries(block).into_iter().for_each(|inst| self.rehome(inst, func));
        }
    }

    /// A block's instructions and debug records as they are now, to walk while editing.
    pub fn entries(&self, block: BlockId) -> Vec<InstId> {
        self.view().entries(block).collect()
    }

    /// A function's blocks as they are now, to walk while editing.
    pub fn blocks(&self, func: FuncId) -> Vec<BlockId> {
        self.view().blocks(func).collect()
    }

    /// Erases a block with its instructions, unless it is already. The phis of its successors are the caller's to mend.
    pub fn erase_block(&mut self, block: BlockId) {
        if !self.is_block_erased(block) {
            self.entries(block).into_iter().for_each(|inst| self.erase(inst));
            self.unlink_block(block);
            self.rows.get_mut().block_links[block.index()] = BlockLink::default();
        }
    }

    pub fn is_block_erased(&self, block: BlockId) -> bool {
        let view = self.view();
        view.links.blocks[block.index()].prev.is_none() && view.func(view.block(block).func).entry != block
    }

    fn link_block(&mut self, block: BlockId, prev: BlockId) {
        let view = self.view();
        let func = view.block(block).func;
        let next = prev.some().map_or(view.func(func).entry, |prev| view.links.blocks[prev.index()].next);
        self.join_blocks(func, prev, block);
        self.join_blocks(func, block, next);
    }

    fn unlink_block(&mut self, block: BlockId) {
        let BlockLink { prev, next } = self.rows.get().block_links[block.index()];
        self.join_blocks(self.view().block(block).func, prev, next);
    }

    fn join_blocks(&mut self, func: FuncId, prev: BlockId, next: BlockId) {
        let rows = self.rows.get_mut();
        match prev.some() {
            Some(prev) => rows.block_links[prev.index()].next = next,
            None => rows.funcs[func.index()].entry = next,
        }
        match next.some() {
            Some(next) => rows.block_links[next.index()].prev = prev,
            None => rows.funcs[func.index()].last_block = prev,
        }
        self.invalidate_flow(func);
    }

    /// Moves `first` and all after it in its block to the end of `target`, in the same function.
    pub fn move_tail(&mut self, first: InstId, target: BlockId) {
        let view = self.view();
        let source = view.parent(first);
        let (func, last, before) =
            (view.block(source).func, view.block(source).last, view.links.insts[first.index()].prev);
        assert!(source != target && view.block(target).func == func, "a tail moves to another block of its function");
        let target_last = view.block(target).last;
        self.join(source, before, InstId::NONE);
        self.join(target, target_last, first);
        self.join(target, last, InstId::NONE);
        let (rows, mut at) = (self.rows.get_mut(), first);
        while at.is_some() {
            rows.parents[at.index()] = Parent(target);
            at = rows.links[at.index()].next;
        }
        self.invalidate_flow(func);
    }

    /// Moves `first` and all after it to a new block, which the old one then branches to. Phis in the successors follow.
    pub fn split_block(&mut self, first: InstId, name: StrId) -> BlockId {
        let head = self.view().parent(first);
        let tail = self.insert_block_after(head, name);
        self.move_tail(first, tail);
        let view = self.view();
        let loc = view.insts(tail).next().map_or(NodeId::NONE, |inst| view.loc(inst));
        let mut successors: Vec<BlockId> = view.successors(tail).collect();
        successors.sort_unstable();
        successors.dedup();
        successors.into_iter().for_each(|successor| self.retarget_phis(successor, head, tail));
        self.insert(Place::End(head), NewInst::jump(tail).at(loc));
        tail
    }

    /// Makes the phis of `block` take from `new` what they took from `old`.
    pub fn retarget_phis(&mut self, block: BlockId, old: BlockId, new: BlockId) {
        let phis: Vec<InstId> = self.view().phis(block).collect();
        phis.into_iter().for_each(|phi| _ = self.replace_uses_in(phi, old, new));
    }

    /// Puts a new block, just before `target`, on all edges from `source` to it. `target` must not be an exception pad.
    pub fn split_edge(&mut self, source: BlockId, target: BlockId, name: StrId) -> BlockId {
        let middle = self.insert_block_before(target, name);
        let terminator = self.view().block(source).last;
        let edges = self.view().successors(source).filter(|&successor| successor == target).count();
        self.replace_uses_in(terminator, target, middle);
        self.insert(Place::End(middle), NewInst::jump(target).at(self.view().loc(terminator)));
        for phi in self.view().phis(target).collect::<Vec<_>>() {
            (1..edges).for_each(|_| _ = self.remove_incoming(phi, source));
            self.replace_uses_in(phi, source, middle);
        }
        middle
    }

    /// Changes the symbol of `func`: its attributes, linkage, personality and the like.
    pub fn update_symbol(&mut self, func: FuncId, edit: impl FnOnce(&mut Global)) {
        let global = self.view().func(func).global;
        self.tables_mut().update_global(global, edit);
    }

    /// Gives a declared function a body in this chunk: its arguments, and an empty entry block.
    ///
    /// # Panics
    /// If `global` is not a function without a body.
    pub fn create_function(&mut self, global: GlobalId) -> FuncId {
        let symbol = self.tables().global(global);
        assert!(symbol.kind == GlobalKind::Function && symbol.body.is_none(), "only a declaration can be given a body");
        let params = self.tables().fn_type(symbol.value_ty).map_or(Vec::new(), |signature| signature.params.to_vec());
        let func = FuncId::new(self.rows.grow(Kind::Func, 1));
        let first_arg = self.rows.grow(Kind::Arg, params.len());
        self.rows.state.flow_is_valid.push(false);
        let rows = self.rows.get_mut();
        rows.funcs[func.index()] = Func {
            global,
            first_arg: ArgId::new(first_arg),
            arg_count: (params.len() as u32).into(),
            next_origin: Origin::new(params.len()),
            ..Func::default()
        };
        for (arg, ty) in rows.args[first_arg..].iter_mut().zip(params) {
            *arg = Arg { func, ty, name: StrId::NONE };
        }
        // The chunk is filled in when the module takes the result.
        self.update_symbol(func, |symbol| symbol.body = Some(crate::tables::Body { chunk: ChunkId::new(0), func }));
        self.append_block(func, StrId::NONE);
        func
    }

    /// Erases the body of `func`, which leaves an external declaration.
    pub fn erase_body(&mut self, func: FuncId) {
        self.blocks(func).into_iter().for_each(|block| self.erase_block(block));
        self.update_symbol(func, |symbol| {
            (symbol.linkage, symbol.body, symbol.comdat) = (Linkage::External, None, ComdatId::NONE);
            (symbol.personality, symbol.prefix, symbol.prologue, symbol.attachments) = Default::default();
        });
    }

    /// Erases `func` from the module. Nothing may refer to it any more.
    pub fn erase_function(&mut self, func: FuncId) {
        self.erase_body(func);
        self.update_symbol(func, |symbol| symbol.kind = GlobalKind::Absent);
    }
}
