//! Variables with `appending` linkage, whose members are gathered from every input and made an array once.

use std::collections::BTreeMap;

use ecsir_engine::*;

use super::{LinkError, Symbols};

/// An appending variable that holds, for the moment, only the last input's members.
pub(super) struct Extended {
    pub variable: GlobalId,
    /// Its type before, if an earlier input defined it.
    pub earlier_ty: Option<TypeId>,
}

#[derive(Default)]
pub(super) struct Appended {
    members: BTreeMap<GlobalId, Vec<Value>>,
}

impl Appended {
    pub fn collect(&mut self, tables: &mut Tables, symbols: &Symbols, extended: Extended) -> Result<(), LinkError> {
        let Global { value_ty, init, .. } = tables.global(extended.variable);
        let element = |ty: TypeId| match tables.ty(ty) {
            Type::Array { elem, .. } => Some(elem),
            _ => None,
        };
        if extended.earlier_ty.is_some_and(|earlier| element(earlier) != element(value_ty)) {
            return Err(symbols.symbol_conflict(tables, extended.variable, "is appended to with another element type"));
        }
        self.members.entry(extended.variable).or_default().extend(tables.array_members(init));
        Ok(())
    }

    pub fn members(&self, variable: GlobalId) -> &[Value] {
        self.members.get(&variable).map_or(&[], Vec::as_slice)
    }

    pub fn finish(self, tables: &mut Tables) {
        for (variable, members) in self.members {
            tables.set_array(variable, &members);
        }
    }
}

/// Whether a variable is the list of constructors or of destructors.
pub(crate) fn lists_constructors(tables: &Tables, variable: &Global) -> bool {
    matches!(tables.str(variable.name), b"llvm.global_ctors" | b"llvm.global_dtors")
}

/// Why `later` cannot be appended to `earlier`.
pub(super) fn mismatch(earlier: &Global, later: &Global) -> Option<&'static str> {
    let is_constant = |global: &Global| global.flags.contains(GlobalFlags::CONSTANT);
    let problems = [
        (earlier.linkage != later.linkage, "has appending linkage in only one input"),
        (is_constant(earlier) != is_constant(later), "is appending, but constant in only one input"),
        (earlier.align != later.align, "is appending, but has two alignments"),
        (earlier.visibility != later.visibility, "is appending, but has two visibilities"),
        (earlier.unnamed_addr != later.unnamed_addr, "is appending, but differs in unnamed_addr"),
        (earlier.section != later.section, "is appending, but lies in two sections"),
        (earlier.ptr_ty != later.ptr_ty, "is appending, but lies in two address spaces"),
    ];
    problems.into_iter().find_map(|(holds, problem)| holds.then_some(problem))
}
