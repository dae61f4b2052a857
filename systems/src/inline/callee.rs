//! What holds of a callee's body at every call, worked out once.

use std::borrow::Cow;
use std::sync::OnceLock;

use ahash::AHashSet;
use ecsir_engine::store::Tag;
use ecsir_engine::*;

use super::Reason;
use super::funclets::LocalExits;
use super::scopes::Scopes;

/// A function's body as it was when this was made, ready to be inlined any number of times.
pub struct Callee {
    pub(super) id: GlobalId,
    pub(super) symbol: Global,
    pub(super) func: FuncId,
    chunk: Chunk,
    pub(super) summary: Summary,
    scopes: OnceLock<Scopes>,
}

impl Callee {
    /// `None` if the function has no body.
    pub fn new(module: &Module, function: GlobalId) -> Option<Self> {
        Self::with_labels(module, function, &with_block_addresses(&module.tables))
    }

    /// `labelled` holds the functions whose blocks have their addresses taken.
    pub(super) fn with_labels(module: &Module, id: GlobalId, labelled: &AHashSet<GlobalId>) -> Option<Self> {
        let symbol = module.tables.global(id);
        let Body { chunk, func } = symbol.body?;
        let mut summary = Summary::new(&module.view(chunk), func);
        summary.obstacle = summary.obstacle.or(labelled.contains(&id).then_some(Reason::BlockAddress));
        Some(Self {
            id,
            symbol,
            func,
            chunk: module.chunks[chunk.index()].get().clone(),
            summary,
            scopes: OnceLock::new(),
        })
    }

    pub(super) fn columns(&self) -> Columns<'_> {
        self.chunk.columns()
    }

    /// The body, with the module's tables or an overlay on them.
    pub(super) fn view<'a>(&'a self, tables: &'a Tables) -> View<'a> {
        View::packed(tables, self.columns())
    }

    /// The alias scopes for a call with these attributes. Most calls add no `noalias`, and share them.
    pub(super) fn scopes(&self, tables: &Tables, call_attrs: AttrListId) -> Cow<'_, Scopes> {
        let adds_one = |(number, &set): (usize, &AttrSetId)| {
            tables.attr_set(set).has(AttrKind::NoAlias)
                && !tables.attrs_at(self.symbol.attrs, AttrPosition::Param(number as u32)).has(AttrKind::NoAlias)
        };
        if tables.attr_list(call_attrs).params().iter().enumerate().any(adds_one) {
            return Cow::Owned(Scopes::new(&self.view(tables), self.func, call_attrs));
        }
        Cow::Borrowed(self.scopes.get_or_init(|| Scopes::new(&self.view(tables), self.func, AttrListId::NONE)))
    }
}

pub(super) fn with_block_addresses(tables: &Tables) -> AHashSet<GlobalId> {
    let owner = |row: usize| match tables.constant(ConstId::new(row)) {
        Const::BlockAddress { function, .. } => Some(function),
        _ => None,
    };
    (0..tables[Tag::Const].len()).filter_map(owner).collect()
}

#[derive(Default)]
pub(super) struct Summary {
    /// Why it can be inlined nowhere.
    pub obstacle: Option<Reason>,
    /// By block, from the entry on: how many edges lead to it.
    pub edges_in: Vec<u32>,
    pub has_funclets: bool,
    pub has_catch_switch: bool,
    pub local_exits: LocalExits,
    /// It is variadic, and hands the arguments beyond its parameters to a `musttail` call.
    pub forwards_rest: bool,
    /// It has a `landingpad` or a `resume`.
    pub unwinds: bool,
    pub has_noduplicate_call: bool,
    /// It has convergent calls that a token controls, or else ones that none does. No function may have both.
    pub has_controlled_calls: bool,
    pub has_uncontrolled_calls: bool,
    pub uses_floats: bool,
    /// Some instruction has attachments, or operands that are nodes other than a variable.
    pub has_attachments: bool,
    /// The stack slots that already have lifetime markers.
    pub marked_slots: AHashSet<Value>,
}

impl Summary {
    pub fn new(view: &View<'_>, func: FuncId) -> Self {
        let (symbol, body) = (view.symbol(func), view.func(func));
        let own = view.tables.attrs_at(symbol.attrs, AttrPosition::Function);
        let edges_in = vec![0; body.last_block.index() + 1 - body.entry.index()];
        let mut summary = Self { edges_in, ..Self::default() };
        for successor in view.blocks(func).flat_map(|block| view.successors(block)) {
            summary.edges_in[successor.index() - body.entry.index()] += 1;
        }
        let is_variadic = view.tables.fn_type(symbol.value_ty).is_some_and(|signature| signature.variadic);
        for inst in view.packed_rows(func).map(InstId::new) {
            summary.has_attachments |= view.columns.attached[inst.index()].0.is_some()
                || view.opcode(inst) == Opcode::DbgAssign
                || (view.opcode(inst) == Opcode::Call && view.operand(inst, 0).as_node().is_some());
            let obstacle = match view.opcode(inst) {
                Opcode::IndirectBr => Some(Reason::BlockAddress),
                Opcode::Call | Opcode::Invoke | Opcode::CallBr => {
                    let attrs = function_attrs(view, inst);
                    let has = |kind: AttrKind| attrs.iter().any(|attrs| attrs.has(kind));
                    summary.uses_floats |=
                        view.call(inst).is_some_and(|call| call.args.iter().any(|&arg| is_float(view, arg)));
                    if view.intrinsic(inst) == Some(Intrinsic::LifetimeStart) {
                        summary.marked_slots.insert(view.operand(inst, 0));
                    }
                    summary.forwards_rest |= is_variadic && is_musttail(view, inst);
                    summary.has_noduplicate_call |= has(AttrKind::NoDuplicate);
                    if has(AttrKind::Convergent) {
                        let is_controlled = is_controlled(view, inst);
                        summary.has_controlled_calls |= is_controlled;
                        summary.has_uncontrolled_calls |= !is_controlled;
                    }
                    let exposes = has(AttrKind::ReturnsTwice) && !own.has(AttrKind::ReturnsTwice);
                    exposes.then_some(Reason::ReturnsTwice).or_else(|| obstacle_in_call(view, inst, body.global))
                }
                opcode => {
                    summary.has_funclets |= opcode.is_exception_pad() && opcode != Opcode::LandingPad;
                    summary.has_catch_switch |= opcode == Opcode::CatchSwitch;
                    summary.unwinds |= matches!(opcode, Opcode::LandingPad | Opcode::Resume);
                    summary.uses_floats |= depends_on_float_state(opcode);
                    None
                }
            };
            summary.obstacle = summary.obstacle.or(obstacle);
        }
        if summary.has_funclets {
            summary.local_exits = LocalExits::new(view, func);
        }
        let barred = [(AttrKind::PresplitCoroutine, Reason::Coroutine), (AttrKind::Naked, Reason::Naked)];
        summary.obstacle = barred.into_iter().find(|&(kind, _)| own.has(kind)).map(|(_, why)| why).or(summary.obstacle);
        summary
    }
}

fn obstacle_in_call(view: &View<'_>, inst: InstId, within: GlobalId) -> Option<Reason> {
    let callee = view.direct_callee(inst)?;
    match view.tables.intrinsic(callee) {
        _ if callee == within => Some(Reason::Recursive),
        Some(Intrinsic::VaStart) => Some(Reason::Variadic),
        Some(Intrinsic::LocalEscape | Intrinsic::IcallBranchFunnel) => Some(Reason::OwnFrame),
        _ => None,
    }
}

/// Whether a convergent call takes a convergence token, or makes one.
fn is_controlled(view: &View<'_>, inst: InstId) -> bool {
    matches!(view.intrinsic(inst), Some(Intrinsic::ConvergenceEntry | Intrinsic::ConvergenceAnchor))
        || view.call(inst).is_some_and(|call| call.bundle(view.tables, b"convergencectrl").is_some())
}

fn is_float(view: &View<'_>, value: Value) -> bool {
    matches!(view.tables.ty(view.tables.scalar_type(view.type_of(value))), Type::Float(_))
}

fn depends_on_float_state(opcode: Opcode) -> bool {
    use Opcode::*;
    opcode.shape() == Shape::FloatBinary || matches!(opcode, FCmp | FpToUi | FpToSi | UiToFp | SiToFp | FpTrunc | FpExt)
}

/// The function attributes of a call, and of the function that it names. That counts even if it has another type, as
/// `setjmp` may have.
fn function_attrs<'a>(view: &View<'a>, inst: InstId) -> [AttrSet<'a>; 2] {
    let own = view.call(inst).map(|call| call.attrs);
    let declared = view.direct_callee(inst).map(|callee| view.tables.global(callee).attrs);
    [own, declared].map(|list| view.tables.attrs_at(list.unwrap_or_default(), AttrPosition::Function))
}

pub(super) fn call_has(view: &View<'_>, inst: InstId, kind: AttrKind) -> bool {
    function_attrs(view, inst).iter().any(|attrs| attrs.has(kind))
}

pub(super) fn is_musttail(view: &View<'_>, inst: InstId) -> bool {
    view.opcode(inst) == Opcode::Call && view.op(inst).tail() == TailKind::MustTail
}

/// Whether an `alloca` is part of its function's fixed frame.
pub(super) fn is_static_alloca(view: &View<'_>, inst: InstId) -> bool {
    view.parent(inst) == view.func(view.func_of(inst)).entry
        && view.operand(inst, 0).is_constant()
        && !view.op(inst).flags().contains(Flags::INALLOCA)
}
