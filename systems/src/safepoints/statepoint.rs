//! Reading the statepoints and relocations that a function already has.

use ecsir_engine::analysis::Cfg;
use ecsir_engine::{InstId, Intrinsic, Opcode, Value, View};

/// The position of the callee among a statepoint's arguments.
pub const WRAPPED_CALLEE: usize = 2;
/// How many arguments of its own a statepoint has before those of the call that it wraps.
pub const FIRST_WRAPPED_ARG: usize = 5;

/// What a `gc.relocate` gives the new address of.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Relocation {
    pub statepoint: InstId,
    pub base: Value,
    pub derived: Value,
}

impl Relocation {
    /// `None` unless `inst` is a `gc.relocate` whose statepoint can be found.
    pub fn of(view: &View<'_>, cfg: &Cfg, inst: InstId) -> Option<Self> {
        let &[token, base, derived, _] = view.operands(inst) else { return None };
        let token = token.as_inst().filter(|_| view.intrinsic(inst) == Some(Intrinsic::GcRelocate))?;
        let statepoint = match view.opcode(token) {
            Opcode::LandingPad => view.block(*cfg.predecessors(view.parent(token)).first()?).last,
            _ => token,
        };
        let call = view.call(statepoint)?;
        let live =
            call.bundles().find(|&(tag, _)| view.tables.str(tag) == b"gc-live").map_or(call.args, |(_, live)| live);
        let pick = |index: Value| live.get(view.tables.as_u64(index)? as usize).copied();
        Some(Self { statepoint, base: pick(base)?, derived: pick(derived)? })
    }
}
