//! The attributes at a position.

use super::{CallSite, Position, PositionKind};
use crate::ir::*;
use crate::tables::{AttrPosition, AttrSet, Extra};
use crate::vocab::AttrKind;

impl Position {
    /// The position's place in its attribute list. Floating and invalid positions have none.
    pub const fn attr_index(self) -> Option<AttrPosition> {
        match self.kind {
            PositionKind::Invalid | PositionKind::Floating => None,
            PositionKind::Function | PositionKind::CallSite => Some(AttrPosition::Function),
            PositionKind::Returned | PositionKind::CallSiteReturned => Some(AttrPosition::Return),
            PositionKind::Argument | PositionKind::CallSiteArgument => Some(AttrPosition::Param(self.number)),
        }
    }

    /// The position of `function` that `index` stands for.
    pub const fn of_function(function: GlobalId, index: AttrPosition) -> Self {
        match index {
            AttrPosition::Function => Self::function(function),
            AttrPosition::Return => Self::returned(function),
            AttrPosition::Param(number) => Self::argument(function, number),
        }
    }

    /// The function or call that holds the attribute list.
    pub fn attr_list_anchor(self, module: &Module) -> Option<Value> {
        self.attr_index().and_then(|_| self.function_scope().anchor_value(module))
    }

    /// The whole attribute list that the position has a place in.
    pub fn attr_list(self, module: &Module) -> Option<AttrListId> {
        if self.is_function_interface() {
            Some(module.tables.global(self.scope).attrs)
        } else {
            self.call(module).map(|call| call.attrs)
        }
    }

    /// Replaces the whole attribute list, and says whether there is one. For a call this copies a column that other
    /// stages share; a pass that changes many calls goes through the editor instead.
    pub fn set_attr_list(self, module: &mut Module, attrs: AttrListId) -> bool {
        if self.is_function_interface() {
            module.tables.update_global(self.scope, |global| global.attrs = attrs);
            return true;
        }
        let (Some(call), Some((_, inst))) = (self.call(module), self.anchor_inst(module)) else { return false };
        let Some(body) = module.tables.global(self.scope).body else { return false };
        let (conv, bundles) = (call.conv, call.bundle_shapes.to_vec());
        let extra = module.tables.intern_extra(Extra::Call { conv, attrs, bundles: &bundles });
        module.chunks[body.chunk.index()].get_mut().details.make_mut()[inst.index()].extra = extra;
        true
    }

    /// The attributes written at exactly this position.
    pub fn attrs(self, module: &Module) -> AttrSet<'_> {
        let place = self.attr_list(module).zip(self.attr_index());
        place.map_or_else(AttrSet::default, |(list, index)| module.tables.attrs_at(list, index))
    }

    /// This position, then those whose attributes say something about it too: the function of an argument or a return
    /// value, the callee's counterpart of a call-site position, and the value that is passed or handed back.
    pub fn subsuming(self, module: &Module) -> Vec<Self> {
        let mut positions = vec![self];
        if matches!(self.kind, PositionKind::Argument | PositionKind::Returned) {
            positions.push(Self::function(self.scope));
        }
        let (Some(call), Some((view, inst))) = (self.call(module), self.anchor_inst(module)) else { return positions };
        // An operand bundle can give a call effects that its callee does not have.
        let callee = CallSite::direct(inst).callee(&view).filter(|&callee| {
            let has_own_effects = !call.bundle_shapes.is_empty() && module.tables.global_name(callee) != b"llvm.assume";
            !has_own_effects && module.tables.global(callee).value_ty == call.fn_ty
        });
        match self.kind {
            PositionKind::CallSiteReturned => {
                if let Some(callee) = callee {
                    positions.extend([Self::returned(callee), Self::function(callee)]);
                    for (number, &operand) in (0..).zip(call.args) {
                        let argument = Self::argument(callee, number);
                        if argument.attrs(module).has(AttrKind::Returned) {
                            let passed = Self::call_site_argument(&view, inst, number);
                            positions.extend([passed, Self::value(&view, operand), argument]);
                        }
                    }
                }
                positions.push(Self::call_site(&view, inst));
            }
            PositionKind::CallSiteArgument => {
                if let Some(callee) = callee {
                    positions.extend(self.associated_argument(module));
                    positions.push(Self::function(callee));
                }
                positions.extend(self.associated_value(module).map(|operand| Self::value(&view, operand)));
            }
            _ => positions.extend(callee.map(Self::function)),
        }
        positions
    }
}
