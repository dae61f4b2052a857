//! A call that is to be inlined: what it says, and whether a callee's body can take its place.

use ecsir_engine::world::Editor;
use ecsir_engine::*;
use smallvec::SmallVec;

use super::Reason;
use super::callee::{Callee, call_has};
use super::facts::Fact;
use super::funclets;

pub(super) struct CallSite {
    pub call: InstId,
    pub func: FuncId,
    pub caller: Global,
    pub attrs: AttrListId,
    pub args: SmallVec<[Value; 8]>,
    /// How many of `args` the callee has parameters for.
    pub param_count: usize,
    /// The arguments that the callee gets its own copy of: each one's number, type and alignment.
    pub by_value: SmallVec<[(usize, TypeId, Option<Align>); 2]>,
    /// The normal and unwind blocks of an `invoke`.
    pub targets: Option<[BlockId; 2]>,
    pub tail: TailKind,
    pub never_unwinds: bool,
    /// Where the call is in the source; `NONE` only if the caller has no debug info.
    pub loc: NodeId,
    /// The caller wants the callee's code to show as the line of the call.
    pub flattens_locations: bool,
    pub deopt_state: Option<Vec<Value>>,
    /// The pad of the funclet that the call is in.
    pub funclet: Option<InstId>,
    pub convergence_token: Option<Value>,
}

impl CallSite {
    /// Reads `inst`, or says why `callee` cannot be put in its place at any cost.
    pub fn new(editor: &mut Editor<'_>, inst: InstId, callee: &Callee, layout: &DataLayout) -> Result<Self, Reason> {
        let (view, tables) = (editor.view(), editor.tables());
        let call = view.call(inst).filter(|_| view.opcode(inst) != Opcode::CallBr).ok_or(Reason::Signature)?;
        let func = view.func_of(inst);
        let mut site = Self {
            call: inst,
            func,
            caller: view.symbol(func),
            attrs: call.attrs,
            args: call.args.into(),
            param_count: tables.fn_type(call.fn_ty).map_or(0, |signature| signature.params.len()),
            by_value: SmallVec::new(),
            targets: <[Value; 2]>::try_from(call.targets).ok().map(|targets| targets.map(|block| BlockId(block.0))),
            tail: view.op(inst).tail(),
            never_unwinds: call_has(&view, inst, AttrKind::NoUnwind),
            loc: view.loc(inst),
            flattens_locations: view.loc(inst).is_some()
                && tables
                    .attrs_at(view.symbol(func).attrs, AttrPosition::Function)
                    .text(tables, "no-inline-line-tables")
                    .is_some(),
            deopt_state: None,
            funclet: None,
            convergence_token: None,
        };
        for (tag, inputs) in call.bundles() {
            match (tables.str(tag), inputs) {
                (b"deopt", _) => site.deopt_state = Some(inputs.to_vec()),
                (b"funclet", &[pad]) => site.funclet = pad.as_inst(),
                (b"kcfi", _) => {}
                (b"convergencectrl", &[token]) => site.convergence_token = Some(token),
                _ => return Err(Reason::Bundle),
            }
        }
        if call.fn_ty != callee.symbol.value_ty || call.conv != callee.symbol.conv {
            return Err(Reason::Signature);
        }
        let seen_count = if callee.summary.forwards_rest { call.args.len() } else { site.param_count };
        for (number, &arg) in call.args[..seen_count].iter().enumerate() {
            let sets =
                [callee.symbol.attrs, call.attrs].map(|list| tables.attrs_at(list, AttrPosition::Param(number as u32)));
            let Some(copied) = sets.iter().find_map(|set| set.get(AttrKind::ByVal)) else { continue };
            if tables.address_space(view.type_of(arg)) != Some(layout.alloca_space) {
                return Err(Reason::ByValSpace);
            }
            let align = sets.iter().filter_map(|set| set.int(AttrKind::Align)).max().and_then(Align::from_bytes);
            site.by_value.push((number, copied.ty(), align));
        }
        if let Some(reason) = site.obstacle(&view, callee) {
            return Err(reason);
        }
        site.args.iter_mut().for_each(|arg| *arg = editor.resolve(*arg));
        Ok(site)
    }

    fn obstacle(&self, view: &View<'_>, callee: &Callee) -> Option<Reason> {
        let (ours, theirs) = (&self.caller, &callee.symbol);
        let [we_are_strict, it_is_strict] = [ours, theirs]
            .map(|symbol| view.tables.attrs_at(symbol.attrs, AttrPosition::Function).has(AttrKind::StrictFp));
        let mixes_convergence = match self.convergence_token {
            Some(_) => callee.summary.has_uncontrolled_calls,
            None => callee.summary.has_controlled_calls,
        };
        let obstacles = [
            (view.func(self.func).global == callee.id, Reason::Recursive),
            (ours.gc.is_some() && theirs.gc.is_some() && ours.gc != theirs.gc, Reason::Collector),
            (
                ours.personality.is_some() && theirs.personality.is_some() && ours.personality != theirs.personality,
                Reason::Personality,
            ),
            (callee.summary.unwinds && self.has_other_exceptions(view, callee), Reason::Personality),
            (!funclets::can_nest(view, self, callee), Reason::Funclets),
            (mixes_convergence, Reason::Convergence),
            (we_are_strict != it_is_strict && (it_is_strict || callee.summary.uses_floats), Reason::StrictFp),
        ];
        callee.summary.obstacle.or_else(|| obstacles.into_iter().find_map(|(holds, reason)| holds.then_some(reason)))
    }

    /// All of a function's landing pads and `resume`s must have one type.
    fn has_other_exceptions(&self, view: &View<'_>, callee: &Callee) -> bool {
        self.caller.personality.is_some()
            && exception_type(view, self.func)
                .is_some_and(|ours| exception_type(&callee.view(view.tables), callee.func) != Some(ours))
    }

    /// How a call of the callee that is marked `own` may be marked once it is in the caller.
    pub fn tail_for(&self, own: TailKind) -> TailKind {
        match (own, self.tail) {
            (TailKind::NoTail, _) | (TailKind::MustTail, TailKind::MustTail) => own,
            (TailKind::None, _) | (_, TailKind::None | TailKind::NoTail) => TailKind::None,
            // A `byval` argument now lies in the caller's frame, and code does give its address to `tail` calls.
            _ if !self.by_value.is_empty() => TailKind::None,
            _ => TailKind::Tail,
        }
    }

    /// What is known of each of the callee's parameters.
    pub fn facts(&self, view: &View<'_>, callee: &Callee, facts: &mut Vec<Fact>) {
        let tables = view.tables;
        let null_is_valid = [self.caller.attrs, callee.symbol.attrs]
            .into_iter()
            .any(|attrs| tables.attrs_at(attrs, AttrPosition::Function).has(AttrKind::NullPointerIsValid));
        let fact = |(number, &arg): (usize, &Value)| {
            let is_copied = self.by_value.iter().any(|&(copied, ..)| copied == number);
            let is_marked = |list| tables.attrs_at(list, AttrPosition::Param(number as u32)).has(AttrKind::NonNull);
            match view.type_of(arg) {
                _ if arg.is_metadata() || (is_copied && arg.is_constant()) => Fact::Unknown,
                _ if arg.is_constant() => Fact::of_constant(tables, arg),
                TypeId::PTR if !null_is_valid && (is_copied || lies_in_slot(view, arg)) => {
                    u16::try_from(number).map_or(Fact::NonNull, Fact::Slot)
                }
                TypeId::PTR if is_marked(self.attrs) || is_marked(callee.symbol.attrs) => Fact::NonNull,
                _ => Fact::Unknown,
            }
        };
        facts.clear();
        facts.extend(self.args.iter().enumerate().map(fact));
    }
}

/// Whether a pointer is a stack slot, or a few constant steps into one.
fn lies_in_slot(view: &View<'_>, pointer: Value) -> bool {
    let base = |&inst: &InstId| match (view.opcode(inst), view.operands(inst)) {
        (Opcode::GetElementPtr, [base, indices @ ..])
            if view.op(inst).flags().contains(Flags::INBOUNDS) && indices.iter().all(|index| index.is_constant()) =>
        {
            base.as_inst()
        }
        _ => None,
    };
    std::iter::successors(pointer.as_inst(), base).take(8).any(|inst| view.opcode(inst) == Opcode::Alloca)
}

fn exception_type(view: &View<'_>, func: FuncId) -> Option<TypeId> {
    view.blocks(func).find_map(|block| {
        let (leader, last) =
            (view.insts(block).find(|&inst| view.opcode(inst) != Opcode::Phi)?, view.block(block).last);
        match (view.opcode(leader), view.opcode(last)) {
            (Opcode::LandingPad, _) => Some(view.ty(leader)),
            (_, Opcode::Resume) => Some(view.type_of(view.operand(last, 0))),
            _ => None,
        }
    })
}
