//! A function's body: the layout of its blocks, where its operands come from, and dominance.

use std::ops::Range;

use super::context::Context;
use super::fault::{Check, Faults, Flaw};
use super::intrinsics::Role;
use super::operations::Operation;
use super::types::Class;
use crate::analysis::{Cfg, Dominators};
use crate::ir::*;
use crate::tables::{AttrPosition, Global, GlobalKind};
use crate::vocab::{AttrKind, Opcode};

/// Checks the functions of one chunk after another, reusing its buffers.
pub(super) struct Body<'a> {
    pub context: &'a Context<'a>,
    pub view: View<'a>,
    pub function: Function,
    /// The type of each operand of the instruction in hand.
    inputs: Vec<TypeId>,
    /// Computed for a function only once a rule asks.
    graph: Graph,
    /// For each block, its first instruction that is not a phi.
    leaders: Vec<InstId>,
    pub pairs: Vec<(Value, Value)>,
    /// The variable that describes each parameter in debug info.
    pub described_params: Vec<Value>,
}

/// The function in hand.
#[derive(Default)]
pub(super) struct Function {
    pub id: GlobalId,
    pub symbol: Global,
    pub ret: TypeId,
    pub variadic: bool,
    pub subprogram: NodeId,
    pub args: Range<usize>,
    pub blocks: Range<usize>,
    pub insts: Range<usize>,
    /// The terminator of the entry block.
    pub entry_end: InstId,
    /// What its `landingpad`s give and its `resume`s take.
    pub exception_ty: TypeId,
    pub has: Features,
}

bitflags::bitflags! {
    /// What a function was seen to hold that calls for a rule over its whole body.
    #[derive(Clone, Copy, Default)]
    pub(super) struct Features: u8 {
        const PADS = 1;
        const FUNCLETS = 1 << 1;
        const SWIFT_ERROR = 1 << 2;
        const LOCAL_ESCAPE = 1 << 3;
        const CONVERGENCE = 1 << 4;
        const PREALLOCATED = 1 << 5;
    }
}

#[derive(Default)]
struct Graph {
    cfg: Cfg,
    dominators: Dominators,
    has_cfg: bool,
    has_dominators: bool,
    /// For each block that ends in an `invoke`: whether its normal edge dominates that edge's target.
    sole_entries: Vec<Option<bool>>,
}

impl<'a> Body<'a> {
    pub fn new(context: &'a Context<'a>) -> Self {
        Self {
            context,
            view: View::packed(context.tables, Columns::default()),
            function: Function::default(),
            inputs: Vec::new(),
            graph: Graph::default(),
            leaders: Vec::new(),
            pairs: Vec::new(),
            described_params: Vec::new(),
        }
    }

    pub fn check_chunk(&mut self, chunk: ChunkId) -> Faults {
        let mut faults = Faults::default();
        self.view = self.context.module.view(chunk);
        if !self.view.columns.has_whole_rows() {
            faults.note(Site::Module, Err(Flaw::new(format_args!("the columns of a chunk differ in length"))));
            return faults;
        }
        for func in (0..self.view.columns.funcs.len()).map(FuncId::new) {
            let outcome = self.enter(chunk, func).and_then(|()| self.survey_blocks(func));
            if let Err((site, flaw)) = outcome {
                faults.note(site, Err(flaw));
            } else if !faults.is_full() {
                self.check_function(&mut faults);
            }
        }
        faults
    }

    pub fn site(&self, local: impl Into<Value>) -> Site {
        self.view
            .origin_of(local.into())
            .map_or(Site::Global(self.function.id), |origin| Site::Local(self.function.id, origin))
    }

    fn enter(&mut self, chunk: ChunkId, func: FuncId) -> Located {
        let id = self.view.func(func).global;
        let known = self.context.symbol(id).kind != GlobalKind::Absent;
        self.check_header(chunk, func, known)
            .map_err(|flaw| (if known { Site::Global(id) } else { Site::Module }, flaw))
    }

    fn check_header(&mut self, chunk: ChunkId, func: FuncId, known: bool) -> Check {
        let (tables, row) = (self.context.tables, self.view.func(func));
        ensure!(known, "a body belongs to no function");
        let symbol = tables.global(row.global);
        ensure!(
            symbol.body == Some(crate::tables::Body { chunk, func }),
            "a body is not the one that its function names"
        );
        let Some(signature) = tables.fn_type(symbol.value_ty) else { refuse!("only a function can have a body") };
        let args = self.view.columns.args.get(row.arg_rows()).unwrap_or_default();
        ensure!(
            args.len() == row.arg_rows().len()
                && args.iter().map(|arg| (arg.func, arg.ty)).eq(signature.params.iter().map(|&ty| (func, ty))),
            "the arguments do not match the function's type"
        );
        let blocks = row.entry.index()..row.last_block.index() + 1;
        ensure!(
            row.entry.is_some() && !blocks.is_empty() && blocks.end <= self.view.columns.blocks.len(),
            "a function's body needs at least one block"
        );
        let mut params = tables.attr_list(symbol.attrs).params().iter();
        let swift_error = params.any(|&set| tables.attr_set(set).has(AttrKind::SwiftError));
        self.function = Function {
            id: row.global,
            symbol,
            ret: signature.ret,
            variadic: signature.variadic,
            subprogram: self.context.symbol(row.global).subprogram,
            args: row.arg_rows(),
            blocks,
            has: if swift_error { Features::SWIFT_ERROR } else { Features::empty() },
            ..Function::default()
        };
        (self.graph.has_cfg, self.graph.has_dominators) = (false, false);
        self.described_params.clear();
        Ok(())
    }

    /// Establishes that the blocks can be walked, which every later rule relies on.
    fn survey_blocks(&mut self, func: FuncId) -> Located {
        self.leaders.clear();
        let entry = &self.view.columns.blocks[self.function.blocks.start];
        (self.function.insts, self.function.entry_end) = (entry.first.index()..entry.first.index(), entry.last);
        for block in self.function.blocks.clone().map(BlockId::new) {
            self.survey_block(func, block).map_err(|flaw| (self.site(block), flaw))?;
        }
        Ok(())
    }

    fn survey_block(&mut self, func: FuncId, id: BlockId) -> Check {
        let (columns, block) = (&self.view.columns, self.view.block(id));
        ensure!(block.first.is_some() && block.last.is_some(), "a block cannot be empty");
        let rows = block.first.index()..block.last.index() + 1;
        let uses_exist = |operands: &Operands| operands.rows().end <= columns.uses.len();
        ensure!(
            block.func == func
                && rows.start == self.function.insts.end
                && !rows.is_empty()
                && columns.parents.get(rows.clone()).is_some_and(|parents| parents.iter().all(|parent| parent.0 == id))
                && columns.operands[rows.clone()].iter().all(uses_exist),
            "a block's rows are not laid out in program order"
        );
        ensure!(self.view.opcode(block.last).is_terminator(), "a block must end in a terminator");
        let is_leader =
            |inst: &InstId| self.view.opcode(*inst) != Opcode::Phi && !self.view.opcode(*inst).is_debug_record();
        let leader = rows.clone().map(InstId::new).find(is_leader).unwrap_or(block.last);
        if self.view.opcode(leader).is_exception_pad() {
            self.function.has |= Features::PADS;
        }
        self.leaders.push(leader);
        self.function.insts.end = rows.end;
        Ok(())
    }

    fn check_function(&mut self, faults: &mut Faults) {
        let earlier = faults.0.len();
        let mut inputs = std::mem::take(&mut self.inputs);
        let mut known_loc = NodeId::NONE;
        for block in self.function.blocks.clone().map(BlockId::new) {
            let rows = self.view.block(block);
            for inst in (rows.first.index()..rows.last.index() + 1).map(InstId::new) {
                let is_record = self.view.opcode(inst).is_debug_record();
                let mut outcome =
                    if is_record { self.check_record(inst) } else { self.check_inst(inst, rows, &mut inputs) };
                let loc = self.view.loc(inst);
                if loc != known_loc && loc.is_some() && outcome.is_ok() && !is_record {
                    known_loc = loc;
                    outcome = self.check_location(loc).map_err(|flaw| flaw.in_debug_info());
                }
                if outcome.is_err() {
                    faults.note(self.site(inst), outcome);
                    if faults.is_full() {
                        return;
                    }
                }
            }
        }
        self.inputs = inputs;
        // These rules take it that each instruction is sound on its own.
        if faults.0.len() == earlier
            && let Err((site, flaw)) = self.check_whole_function()
        {
            faults.note(site, Err(flaw));
        }
    }

    fn check_whole_function(&mut self) -> Located {
        let has = self.function.has;
        if self.context.tables.attrs_at(self.function.symbol.attrs, AttrPosition::Function).has(AttrKind::Naked) {
            self.for_each_inst(|body, inst| {
                let uses_arg = body.view.operands(inst).iter().any(|operand| operand.as_arg().is_some());
                ensure!(!uses_arg, "a `naked` function cannot use its arguments");
                Ok(())
            })?;
        }
        if has.contains(Features::SWIFT_ERROR) {
            self.for_each_inst(|body, inst| body.check_swift_error_uses(inst))?;
        }
        if has.contains(Features::PREALLOCATED) {
            self.check_preallocated()?;
        }
        if has.contains(Features::CONVERGENCE) {
            self.check_convergence()?;
        }
        if has.contains(Features::FUNCLETS) { self.check_funclets() } else { Ok(()) }
    }

    /// Applies `rule` to each instruction, up to the first that breaks it.
    pub fn for_each_inst(&self, mut rule: impl FnMut(&Self, InstId) -> Check) -> Located {
        let mut insts =
            self.function.insts.clone().map(InstId::new).filter(|&inst| !self.view.opcode(inst).is_debug_record());
        insts.try_for_each(|inst| rule(self, inst).map_err(|flaw| (self.site(inst), flaw)))
    }

    #[inline]
    fn check_inst(&mut self, inst: InstId, block: &Block, inputs: &mut Vec<TypeId>) -> Check {
        let (op, result, operands) = (self.view.op(inst), self.view.ty(inst), self.view.operands(inst));
        let (types, source) = (&self.context.types, self.view.detail(inst).ty);
        let (above, entry) =
            (block.first..inst, InstId::new(self.function.insts.start)..inst.min(self.function.entry_end));
        inputs.clear();
        for (position, &operand) in operands.iter().enumerate() {
            // Most operands come from just above in the same block, or from the entry block.
            let def = InstId(operand.0);
            let is_near = (above.contains(&def) || entry.contains(&def)) && op.opcode() != Opcode::Phi;
            let ty = if is_near { self.view.ty(def) } else { self.check_operand(inst, position, operand)? };
            ensure!(ty != TypeId::VOID, "operand {} is an instruction that gives no value", position + 1);
            inputs.push(ty);
        }
        if result == TypeId::VOID {
            ensure!(
                self.view.columns.names[inst.index()].0.is_none(),
                "an instruction that gives no value cannot have a name"
            );
        } else {
            let is_value = types.info(result).class & (Class::VALUE | Class::ILL_FORMED) == Class::VALUE;
            if !is_value || (result == TypeId::METADATA && !op.opcode().is_call()) {
                types.check(result)?;
                refuse!("an instruction cannot give {}", types.show(result));
            }
        }
        if source.is_some() {
            types.check(source)?;
        }
        if !op.flags().is_empty() {
            types.check_flags(op, result)?;
        }
        let operation = Operation { op, result, source, operands, inputs };
        if op.opcode().is_terminator() {
            ensure!(inst == block.last, "a terminator can only end a block");
            self.check_edges(inst, &operation)?;
        }
        self.check_opcode(inst, &operation)?;
        if self.view.columns.attached[inst.index()].0.is_some() {
            self.check_attachments(inst, &operation)?;
        }
        Ok(())
    }

    /// The type of an operand, if `user` can use it.
    #[inline]
    fn check_operand(&mut self, user: InstId, position: usize, operand: Value) -> Check<TypeId> {
        let outcome = match operand.kind() {
            // Asking first spares each call to an intrinsic the wording of a fault.
            ValueKind::Global(global)
                if self.context.symbol(global).role != Role::Ordinary && self.is_exempt(user, position, operand) =>
            {
                Ok(self.context.symbol(global).ptr_ty)
            }
            ValueKind::Const(_) | ValueKind::Global(_) => self.context.use_constant(operand),
            ValueKind::Inst(def) => {
                self.check_local(operand)?;
                self.check_dominance(def, user, position).map(|()| self.view.ty(def))
            }
            ValueKind::Arg(_) | ValueKind::Block(_) => {
                return self.check_local(operand).map(|()| self.view.type_of(operand));
            }
            ValueKind::Int(_) => refuse!("operand {} is missing", position + 1),
            _ => return self.context.check_any_expression(operand).map(|()| TypeId::METADATA),
        };
        match outcome {
            Err(_) if self.is_exempt(user, position, operand) => Ok(self.view.type_of(operand)),
            _ => outcome,
        }
    }

    /// Checks that a local belongs to the function in hand.
    #[inline]
    pub fn check_local(&self, value: Value) -> Check {
        let (rows, what) = match value.kind() {
            ValueKind::Inst(_) => (&self.function.insts, "instruction"),
            ValueKind::Arg(_) => (&self.function.args, "argument"),
            ValueKind::Block(_) => (&self.function.blocks, "block"),
            _ => return Ok(()),
        };
        ensure!(rows.contains(&value.0.index()), "the {what} that this uses is not in this function");
        Ok(())
    }

    #[inline]
    fn check_dominance(&mut self, def: InstId, user: InstId, position: usize) -> Check {
        if def < user.min(self.function.entry_end) || self.dominates(def, user, position) {
            return Ok(());
        }
        ensure!(def != user, "only a phi can use its own result");
        match self.view.name_of(def.into()).some() {
            Some(name) => refuse!("`%{}` is not defined on every path to this use", self.context.text(name)),
            None => refuse!("operand {} is not defined on every path to this use", position + 1),
        }
    }

    fn dominates(&mut self, def: InstId, user: InstId, position: usize) -> bool {
        let (home, is_phi) = (self.view.parent(def), self.view.opcode(user) == Opcode::Phi);
        // A phi uses its value at the end of the block that it comes from.
        let source = self.view.operands(user).get(position + 1).and_then(|source| source.as_block());
        let place = match source.filter(|source| self.function.blocks.contains(&source.index())) {
            Some(source) if is_phi => source,
            None if is_phi => return true,
            _ => self.view.parent(user),
        };
        let normal = self.view.successors(home).next().filter(|_| self.view.opcode(def) == Opcode::Invoke);
        if place == home && is_phi && normal.is_none_or(|normal| normal == self.view.parent(user)) {
            return true;
        }
        self.require_dominators();
        let Graph { cfg, dominators, sole_entries, .. } = &mut self.graph;
        match normal.filter(|&normal| cfg.contains(normal)) {
            _ if !dominators.is_reachable(place) => true,
            Some(normal) => {
                let is_sole_entry = || dominators.edge_dominates_target(cfg, home, normal);
                dominators.dominates(normal, place) && *sole_entries[cfg.number(home)].get_or_insert_with(is_sole_entry)
            }
            None => dominators.strictly_dominates(home, place),
        }
    }

    pub fn cfg(&mut self) -> &Cfg {
        if !std::mem::replace(&mut self.graph.has_cfg, true) {
            let view = &self.view;
            self.graph.cfg.compute_from(self.function.blocks.clone().map(BlockId::new), |block| view.successors(block));
        }
        &self.graph.cfg
    }

    fn require_dominators(&mut self) {
        if !std::mem::replace(&mut self.graph.has_dominators, true) {
            self.cfg();
            self.graph.dominators.compute(&self.graph.cfg);
            self.graph.sole_entries.clear();
            self.graph.sole_entries.resize(self.function.blocks.len(), None);
        }
    }

    /// The first instruction of one of this function's blocks that is not a phi.
    #[inline]
    pub fn leader(&self, block: BlockId) -> InstId {
        self.leaders[block.index() - self.function.blocks.start]
    }

    /// The opcode of an operand that is an instruction.
    #[inline]
    pub fn opcode_of(&self, operand: Value) -> Option<Opcode> {
        operand.as_inst().map(|inst| self.view.opcode(inst))
    }
}

/// The outcome of a rule that ranges over a function, and so says itself where it is broken.
pub(super) type Located = Result<(), (Site, Flaw)>;
