//! Keeping what `noalias` parameters promise once they are no longer parameters.
//!
//! Each becomes an alias scope. An access that is certainly through such parameters is in their scopes, and an access
//! that cannot be through one is marked as not aliasing its scope.

use ecsir_engine::*;

/// Where a pointer may come from: a bit for each scoped parameter, and the two below.
type Sources = u64;
/// Another parameter, a stack slot or a constant: nothing that is based on a scoped parameter.
const UNRELATED: Sources = 1 << 62;
/// Memory or a call, which could hold any pointer that escaped.
const OPAQUE: Sources = 1 << 63;
const PARAMETERS: Sources = UNRELATED - 1;

/// The scopes of one instruction, as a bit for each of [`Scopes::parameters`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Claims {
    pub within: u64,
    pub apart_from: u64,
}

/// What the `noalias` parameters of one function imply for its instructions.
#[derive(Clone, Default)]
pub(super) struct Scopes {
    /// The numbers of the `noalias` parameters that the function uses.
    pub parameters: Vec<usize>,
    /// By instruction, from the function's first on. Empty if there are no such parameters.
    pub claims: Vec<Claims>,
}

impl Scopes {
    /// A parameter counts if the function or `call_attrs` marks it.
    pub fn new(view: &View<'_>, func: FuncId, call_attrs: AttrListId) -> Self {
        let (attrs, rows) = (view.symbol(func).attrs, view.packed_rows(func));
        let insts = || rows.clone().map(InstId::new).filter(|&inst| !view.opcode(inst).is_debug_record());
        let is_scoped = |&arg: &ArgId| {
            let position = AttrPosition::Param(view.arg_number(arg) as u32);
            [attrs, call_attrs].into_iter().any(|list| view.tables.attrs_at(list, position).has(AttrKind::NoAlias))
                && insts().any(|inst| view.operands(inst).contains(&arg.into()))
        };
        let args: Vec<ArgId> = view.args(func).filter(is_scoped).take(PARAMETERS.count_ones() as usize).collect();
        if args.is_empty() {
            return Self::default();
        }

        let mut sources = vec![0; rows.len()];
        let of = |sources: &[Sources], value: Value| match value.kind() {
            ValueKind::Inst(inst) => sources[inst.index() - rows.start],
            ValueKind::Arg(arg) => args.iter().position(|&own| own == arg).map_or(UNRELATED, |bit| 1 << bit),
            _ => UNRELATED,
        };
        let derive = |sources: &[Sources], inst: InstId| match forwarded(view, inst) {
            Some(pointers) => pointers.fold(0, |all, pointer| all | of(sources, pointer)),
            None if view.opcode(inst) == Opcode::Alloca => UNRELATED,
            None => OPAQUE,
        };
        // Real code settles in two or three sweeps; code that does not gets no scopes.
        let settles = (0..8).any(|_| {
            insts().fold(true, |settled, inst| {
                let derived = derive(&sources, inst);
                settled & (std::mem::replace(&mut sources[inst.index() - rows.start], derived) == derived)
            })
        });
        if !settles {
            return Self::default();
        }

        let mut escaped = 0;
        for inst in insts().filter(|&inst| forwarded(view, inst).is_none()) {
            let operands = view.operands(inst).iter().enumerate();
            escaped |= operands
                .filter(|&(index, _)| captures(view, inst, index))
                .fold(0, |all, (_, &value)| all | of(&sources, value));
        }
        let all: u64 = (1 << args.len()) - 1;
        let mut claims = vec![Claims::default(); rows.len()];
        for inst in insts() {
            let Some(reached) = accessed(view, inst, |pointer| of(&sources, pointer)) else { continue };
            let possible = reached | if reached & OPAQUE != 0 { escaped } else { 0 };
            let within = if reached & !PARAMETERS == 0 { reached } else { 0 };
            claims[inst.index() - rows.start] = Claims { within, apart_from: all & !possible };
        }
        Self { parameters: args.into_iter().map(|arg| view.arg_number(arg)).collect(), claims }
    }
}

/// The pointers that an instruction's result is based on, if it does nothing else with them.
fn forwarded<'a>(view: &View<'a>, inst: InstId) -> Option<impl Iterator<Item = Value> + use<'a>> {
    let operands = view.operands(inst);
    let (pointers, step) = match view.opcode(inst) {
        Opcode::GetElementPtr | Opcode::AddrSpaceCast => (&operands[..1], 1),
        Opcode::Select => (&operands[1..], 1),
        Opcode::Phi => (operands, 2),
        _ => return None,
    };
    Some(pointers.iter().copied().step_by(step))
}

/// Whether an operand could come back as an opaque pointer.
fn captures(view: &View<'_>, inst: InstId, index: usize) -> bool {
    match view.opcode(inst) {
        Opcode::Load | Opcode::ICmp | Opcode::Ret => false,
        Opcode::Store => index == 0,
        Opcode::Call | Opcode::Invoke => view.call(inst).is_none_or(|call| {
            let keeps_none = |attrs: AttrListId| {
                view.tables.attrs_at(attrs, AttrPosition::Param(index as u32)).int(AttrKind::Captures) == Some(0)
            };
            let declared = call.callee.as_global().map(|callee| view.tables.global(callee).attrs);
            index >= call.args.len() || !(keeps_none(call.attrs) || declared.is_some_and(keeps_none))
        }),
        _ => true,
    }
}

/// Where the memory that an instruction touches may come from; `None` if it touches none that the code can name.
fn accessed(view: &View<'_>, inst: InstId, of: impl Fn(Value) -> Sources) -> Option<Sources> {
    match view.opcode(inst) {
        Opcode::Load | Opcode::AtomicRmw | Opcode::CmpXchg => Some(of(view.operand(inst, 0))),
        Opcode::Store => Some(of(view.operand(inst, 1))),
        Opcode::Call | Opcode::Invoke => {
            let call = view.call(inst)?;
            let effects = |attrs: AttrListId| view.tables.attrs_at(attrs, AttrPosition::Function).memory();
            let declared = call.callee.as_global().map(|callee| effects(view.tables.global(callee).attrs));
            let effects = effects(call.attrs).intersection(declared.unwrap_or(MemoryEffects::UNKNOWN));
            let visible = effects.with(MemoryPlace::Inaccessible, ModRef::None);
            let only_arguments = visible.with(MemoryPlace::Arg, ModRef::None) == MemoryEffects::NONE;
            let is_pointer = |&&value: &&Value| view.tables.traits(view.type_of(value)).contains(TypeTraits::POINTER);
            let pointers = call.args.iter().chain(call.bundle_inputs).filter(is_pointer);
            let base = if only_arguments && call.bundle_inputs.is_empty() { 0 } else { OPAQUE };
            (visible != MemoryEffects::NONE).then(|| pointers.fold(base, |all, &pointer| all | of(pointer)))
        }
        _ => None,
    }
}
