//! What the kinds of fact need to know of the bodies, worked out once for each chunk.

mod address;
mod calls;
mod demand;
mod evidence;
mod flows;
mod liveness;
mod loops;
mod outline;

use bevy_ecs::prelude::*;
use ecsir_engine::*;

pub use self::address::{Address, Places, Sizes};
pub use self::calls::{CallGraph, LiveCall, link_calls};
pub use self::demand::{Demand, nonnull_edge};
pub use self::evidence::{Evidence, gather_evidence};
pub use self::flows::{Flow, Role};
pub use self::liveness::{leaves_function, unwinds_past};
pub use self::loops::bounding_exit;
use super::Reason;
use super::program::{FactNode, Program, Symbol, pointer_space};
use super::rules::Cause;

/// One chunk's share. Everything but `blocks` holds live code alone.
#[derive(Default)]
pub struct Summary {
    /// In the order of their rows.
    calls: Vec<calls::CallRow>,
    /// By [`BlockId`].
    blocks: Vec<liveness::Reach>,
    outline: outline::Outline,
}

/// Summarises the bodies: their calls, then what can execute, then how values and pointers are used.
pub fn summarise(mut program: ResMut<Program>) {
    calls::collect(&mut program);
    liveness::explore(&mut program);
    let outlines = program.per_chunk(|chunk| outline::Outline::new(&program, chunk));
    program.summaries.iter_mut().zip(outlines).for_each(|(summary, outline)| summary.outline = outline);
}

/// One function's body with its summary.
#[derive(Clone, Copy)]
pub struct LiveBody<'a> {
    pub program: &'a Program,
    pub chunk: ChunkId,
    pub view: View<'a>,
    pub func: FuncId,
    pub symbol: &'a Symbol,
    summary: &'a Summary,
    null_is_valid: bool,
}

impl<'a> LiveBody<'a> {
    pub fn new(program: &'a Program, chunk: ChunkId, view: View<'a>, func: FuncId) -> Self {
        let (symbol, summary) = (program.symbol(view.func(func).global), &program.summaries[chunk.index()]);
        let null_is_valid = program.declared(symbol.node(AttrPosition::Function)).has(AttrKind::NullPointerIsValid);
        Self { program, chunk, view, func, symbol, summary, null_is_valid }
    }

    /// The node of the function as a whole.
    #[inline]
    pub fn node(&self) -> FactNode {
        self.symbol.node(AttrPosition::Function)
    }

    #[inline]
    pub fn return_node(&self) -> FactNode {
        self.symbol.node(AttrPosition::Return)
    }

    #[inline]
    pub fn arg_node(&self, arg: ArgId) -> FactNode {
        self.symbol.node(AttrPosition::Param((arg.index() - self.view.func(self.func).first_arg.index()) as u32))
    }

    pub fn arg_nodes(&self) -> impl Iterator<Item = FactNode> + use<> {
        self.symbol.rows.clone().skip(2).map(FactNode)
    }

    /// The address space of `value`, if it is a pointer.
    #[inline]
    pub fn space(&self, value: Value) -> Option<u32> {
        pointer_space(self.view.tables, self.view.type_of(value))
    }

    #[inline]
    pub fn null_is_invalid(&self, pointer: Value) -> bool {
        !self.null_is_valid && self.space(pointer) == Some(0)
    }

    #[inline]
    pub fn cause(&self, inst: InstId, reason: Reason) -> Cause {
        Cause { scope: self.symbol.id, inst, ..Cause::general(reason) }
    }

    #[inline]
    pub fn call_cause(&self, site: &LiveCall<'_>) -> Cause {
        self.cause(site.inst, if site.callee.is_some() { Reason::Calls } else { Reason::CallsUnknown })
    }

    /// The values that a phi or select may pick, each with the instruction at which it is read.
    pub fn choices(&self, inst: InstId) -> impl Iterator<Item = (Value, InstId)> + use<'a, '_> {
        let (view, is_phi) = (self.view, self.view.opcode(inst) == Opcode::Phi);
        let incoming = is_phi.then(|| view.incoming(inst)).into_iter().flatten();
        let incoming = incoming.filter(move |&(_, from)| self.is_live_edge(from, view.parent(inst)));
        let arms = match *view.operands(inst) {
            [condition, ref arms @ ..] if !is_phi => match view.tables.as_u64(condition) {
                Some(holds) => &arms[usize::from(holds == 0)..][..1],
                None => arms,
            },
            _ => &[],
        };
        incoming
            .map(move |(value, from)| (value, view.block(from).last))
            .chain(arms.iter().map(move |&arm| (arm, inst)))
    }
}
