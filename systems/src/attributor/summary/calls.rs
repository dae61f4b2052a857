//! The calls of each body, who else can call each function, and the call graph.

use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

use bevy_ecs::prelude::{ResMut, Resource};
use ecsir_engine::position::{CallSite, Callback};
use ecsir_engine::store::Tag;
use ecsir_engine::*;

use super::liveness::Reach;
use super::{LiveBody, Summary};
use crate::attributor::declared::Declared;
use crate::attributor::program::{Callers, FactNode, Program, Symbol};
use crate::dense::Groups;
use crate::graph::Components;

#[derive(Clone, Copy)]
pub(super) struct CallRow {
    pub inst: InstId,
    /// `NONE` unless the call names a function of its own type and convention.
    pub callee: GlobalId,
    attrs: AttrListId,
    pub own_attrs: AttrSetId,
    arg_count: u32,
    bundles: ModRef,
}

/// A call that can execute.
#[derive(Clone, Copy)]
pub struct LiveCall<'a> {
    pub inst: InstId,
    pub callee: Option<&'a Symbol>,
    pub args: &'a [Value],
    /// What its operand bundles may do to any memory.
    pub bundles: ModRef,
    row: &'a CallRow,
    program: &'a Program,
}

impl<'a> LiveCall<'a> {
    /// What the call itself states.
    #[inline]
    pub fn declared(&self, at: AttrPosition) -> &'a Declared {
        self.program.set(match at {
            AttrPosition::Function => self.row.own_attrs,
            _ => self.program.module.tables.attr_list(self.row.attrs).at(at),
        })
    }

    #[inline]
    pub fn callee_node(&self, at: AttrPosition) -> FactNode {
        self.callee.map_or(FactNode::UNKNOWN, |callee| callee.node(at))
    }

    /// What the call states, and what its callee does.
    #[inline]
    pub fn both_declared(&self, at: AttrPosition) -> [&'a Declared; 2] {
        [self.declared(at), self.program.declared(self.callee_node(at))]
    }

    #[inline]
    pub fn has(&self, at: AttrPosition, kind: AttrKind) -> bool {
        self.both_declared(at).iter().any(|declared| declared.has(kind))
    }

    #[inline]
    pub fn intrinsic(&self) -> Option<Intrinsic> {
        self.callee?.intrinsic
    }

    /// Whether the callee may access memory at null.
    pub fn null_is_valid(&self) -> bool {
        self.has(AttrPosition::Function, AttrKind::NullPointerIsValid)
    }

    /// For `memcpy` and its like, whether this one is volatile.
    pub fn memory_intrinsic_volatility(&self) -> Option<bool> {
        use Intrinsic::*;
        let is_listed = matches!(self.intrinsic()?, Memcpy | MemcpyInline | Memmove | Memset | MemsetInline);
        self.args.last().filter(|_| is_listed).map(|&flag| !self.program.module.tables.is_zero(flag))
    }

    /// Whether the result is the first argument in another guise, and nothing else happens to that.
    pub fn forwards_pointer(&self) -> bool {
        use Intrinsic::*;
        matches!(self.intrinsic(), Some(LaunderInvariantGroup | StripInvariantGroup | Ptrmask | ThreadlocalAddress))
    }

    /// The functions that the callee calls back with this call's operands.
    pub fn callbacks(&self, view: &View<'a>) -> impl Iterator<Item = (CallSite, &'a Symbol)> + use<'a> {
        let (view, program) = (*view, self.program);
        let is_broker = self.callee.is_some_and(|callee| is_broker(view.tables, callee));
        let sites = is_broker.then(|| CallSite::callbacks(&view, self.inst)).into_iter().flatten();
        sites.filter_map(move |site| Some((site, program.symbol(site.callee(&view)?))))
    }
}

/// A broker with a body calls its callback in plain sight, so that counts as an escape.
fn is_broker(tables: &Tables, symbol: &Symbol) -> bool {
    symbol.global.body.is_none() && tables.attachment(symbol.global.attachments, FixedKind::Callback).is_some()
}

impl<'a> LiveBody<'a> {
    #[inline]
    fn site(&self, row: &'a CallRow) -> LiveCall<'a> {
        LiveCall {
            inst: row.inst,
            callee: row.callee.some().map(|callee| self.program.symbol(callee)),
            args: &self.view.operands(row.inst)[..row.arg_count as usize],
            bundles: row.bundles,
            row,
            program: self.program,
        }
    }

    #[inline]
    fn calls_from(&self, first: BlockId, last: BlockId) -> &'a [CallRow] {
        let [start, end] =
            [first.index(), last.index() + 1].map(|block| self.summary.blocks[block].first_call as usize);
        &self.summary.calls[start..end]
    }

    pub fn calls(&self) -> impl Iterator<Item = LiveCall<'a>> + use<'a, '_> {
        let func = self.view.func(self.func);
        self.calls_from(func.entry, func.last_block).iter().map(|row| self.site(row))
    }

    /// `inst` as a call that can execute.
    #[inline]
    pub fn call(&self, inst: InstId) -> Option<LiveCall<'a>> {
        if !self.view.opcode(inst).is_call() {
            return None;
        }
        let calls = self.calls_from(self.view.parent(inst), self.view.parent(inst));
        Some(self.site(&calls[calls.binary_search_by_key(&inst, |row| row.inst).ok()?]))
    }
}

/// How globals and constants are mentioned, apart from being called.
struct Mentions {
    globals: Vec<AtomicU8>,
    constants: Vec<AtomicU8>,
}

const AS_CALLBACK: u8 = 1;
const AS_VALUE: u8 = 2;

impl Mentions {
    #[inline]
    fn note(&self, value: Value, how: u8) {
        let mark = match value.kind() {
            ValueKind::Global(global) => &self.globals[global.index()],
            ValueKind::Const(constant) => &self.constants[constant.index()],
            _ => return,
        };
        if mark.load(Relaxed) & how == 0 {
            mark.fetch_or(how, Relaxed);
        }
    }
}

/// Starts each chunk's summary with its calls, and finds out who can call each function.
pub(super) fn collect(program: &mut Program) {
    let tables = &program.module.tables;
    let marks = |tag: Tag| (0..tables[tag].len()).map(|_| AtomicU8::new(0)).collect();
    let mentions = Mentions { globals: marks(Tag::Global), constants: marks(Tag::Const) };
    let summaries = program.per_chunk(|chunk| collect_chunk(program, &program.module.view(chunk), &mentions));
    program.symbols.iter().flat_map(|symbol| symbol.global.operands()).for_each(|value| mentions.note(value, AS_VALUE));
    // A constant is made of earlier ones only.
    for constant in (0..mentions.constants.len()).rev().map(ConstId::new) {
        if mentions.constants[constant.index()].load(Relaxed) != 0 {
            tables.const_operands(constant).for_each(|operand| mentions.note(operand, AS_VALUE));
        }
    }
    program.summaries = summaries;
    for (symbol, mark) in program.symbols.iter_mut().zip(mentions.globals) {
        symbol.callers = match mark.into_inner() {
            0 if symbol.global.linkage.is_local() => Callers::Direct,
            AS_CALLBACK if symbol.global.linkage.is_local() => Callers::Brokers,
            _ => Callers::Anyone,
        };
    }
}

fn collect_chunk(program: &Program, view: &View<'_>, mentions: &Mentions) -> Summary {
    let mut summary = Summary::default();
    for block in (0..view.columns.blocks.len()).map(BlockId::new) {
        summary.blocks.push(Reach::unexplored(summary.calls.len()));
        for inst in view.insts(block) {
            let Some(call) = view.call(inst) else {
                view.operands(inst).iter().for_each(|&operand| mentions.note(operand, AS_VALUE));
                continue;
            };
            let callee = call.callee.as_global().map(|callee| program.symbol(callee)).filter(|callee| {
                !callee.rows.is_empty() && callee.global.value_ty == call.fn_ty && callee.global.conv == call.conv
            });
            let broker = callee.filter(|callee| is_broker(view.tables, callee));
            for (number, &arg) in (0..).zip(call.args) {
                let calls_it = |callback: Callback| callback.callee_operand(view.tables) == Some(number);
                let is_callback = broker.is_some_and(|broker| Callback::of(view.tables, broker.id).any(calls_it));
                mentions.note(arg, if is_callback { AS_CALLBACK } else { AS_VALUE });
            }
            let unresolved = callee.is_none().then_some(&call.callee);
            call.bundle_inputs.iter().chain(unresolved).for_each(|&value| mentions.note(value, AS_VALUE));
            let is_assume = callee.is_some_and(|callee| callee.intrinsic == Some(Intrinsic::Assume));
            summary.calls.push(CallRow {
                inst,
                callee: callee.map_or(GlobalId::NONE, |callee| callee.id),
                attrs: call.attrs,
                own_attrs: view.tables.attr_list(call.attrs).at(AttrPosition::Function),
                arg_count: call.args.len() as u32,
                bundles: if is_assume { ModRef::None } else { bundle_effects(view.tables, call.bundle_shapes) },
            });
        }
    }
    summary.blocks.push(Reach::unexplored(summary.calls.len()));
    summary
}

fn bundle_effects(tables: &Tables, bundles: &[Bundle]) -> ModRef {
    let effect = |bundle: &Bundle| match tables.str(bundle.tag) {
        b"ptrauth" | b"kcfi" | b"convergencectrl" => ModRef::None,
        b"deopt" | b"funclet" => ModRef::Read,
        _ => ModRef::ReadWrite,
    };
    bundles.iter().map(effect).max().unwrap_or(ModRef::None)
}

/// The cycles of the live calls, over the rows of the globals.
#[derive(Resource, Default)]
pub struct CallGraph {
    /// By calls that name their callee.
    pub direct: Components,
    /// By every call that may happen. The last node stands for all code that cannot be seen: it calls whatever it can.
    pub possible: Components,
}

impl CallGraph {
    /// The node of `possible` that a call leads to, if it can lead back.
    pub fn target(site: &LiveCall<'_>) -> Option<usize> {
        let has = |kind: AttrKind| site.has(AttrPosition::Function, kind);
        match site.callee {
            // A function that is declared `norecurse` is on no cycle, so no cycle passes through it.
            _ if has(AttrKind::NoRecurse) => None,
            Some(callee) if callee.global.body.is_some() => Some(callee.id.index()),
            _ if has(AttrKind::NoCallback) => None,
            _ => Some(site.program.symbols.len()),
        }
    }
}

/// Builds the call graph, and marks the functions that can be reached from outside.
pub fn link_calls(mut program: ResMut<Program>, mut graph: ResMut<CallGraph>) {
    let outside = program.symbols.len();
    let edges = program.per_chunk(|chunk| {
        let (mut direct, mut possible) = (Vec::new(), Vec::new());
        for body in program.bodies(chunk) {
            let caller = body.symbol.id.index();
            for site in body.calls() {
                direct.extend(site.callee.map(|callee| (caller, callee.id.index() as u32)));
                possible.extend(CallGraph::target(&site).map(|target| (caller, target as u32)));
            }
            possible.extend(body.symbol.opaque.map(|_| (caller, outside as u32)));
            if body.symbol.callers != Callers::Direct && !program.declared(body.node()).has(AttrKind::NoRecurse) {
                possible.push((outside, caller as u32));
            }
        }
        (direct, possible)
    });
    let callees = Groups::from_pairs(outside, edges.iter().flat_map(|edges| &edges.0).copied());
    let possible =
        || Components::new(&Groups::from_pairs(outside + 1, edges.iter().flat_map(|edges| &edges.1).copied()));
    (graph.direct, graph.possible) = rayon::join(|| Components::new(&callees), possible);

    let symbols = &mut program.symbols;
    let mut pending: Vec<usize> = (0..outside).filter(|&row| symbols[row].callers != Callers::Direct).collect();
    while let Some(row) = pending.pop() {
        if !std::mem::replace(&mut symbols[row].reached, true) {
            pending.extend(callees.get(row as u32).iter().map(|&callee| callee as usize));
        }
    }
}
