//! Calls and debug records, with their operands told apart.

use super::ids::*;
use super::view::View;
use crate::tables::{Bundle, Extra, Tables};
use crate::vocab::{CallConv, Opcode};

/// A `call`, `invoke` or `callbr`.
#[derive(Clone, Copy, Debug)]
pub struct Call<'a> {
    pub callee: Value,
    pub fn_ty: TypeId,
    pub conv: CallConv,
    pub attrs: AttrListId,
    /// Argument `n` is operand `n`.
    pub args: &'a [Value],
    pub bundle_shapes: &'a [Bundle],
    /// The inputs of all bundles, one after another.
    pub bundle_inputs: &'a [Value],
    /// The normal and unwind blocks of an `invoke`; the default and indirect blocks of a `callbr`.
    pub targets: &'a [Value],
}

impl<'a> Call<'a> {
    /// Each operand bundle's tag and inputs.
    pub fn bundles(&self) -> impl Iterator<Item = (StrId, &'a [Value])> + use<'a> {
        let mut rest = self.bundle_inputs;
        self.bundle_shapes.iter().map(move |bundle| {
            let inputs;
            (inputs, rest) = rest.split_at(bundle.input_count());
            (bundle.tag, inputs)
        })
    }

    /// The inputs of the first bundle with this tag.
    pub fn bundle(&self, tables: &Tables, tag: &[u8]) -> Option<&'a [Value]> {
        self.bundles().find(|&(own, _)| tables.str(own) == tag).map(|(_, inputs)| inputs)
    }
}

/// A `#dbg_value`, `#dbg_declare`, `#dbg_declare_value` or `#dbg_assign`.
#[derive(Clone, Copy, Debug)]
pub struct DebugRecord<'a> {
    pub variable: Value,
    pub expression: Value,
    /// For `#dbg_assign`: the assign id, the address and the address's expression.
    pub assign: Option<[Value; 3]>,
    /// One value, unless the record's `Op` is marked as a `DIArgList`. A killed location is a metadata node.
    pub locations: &'a [Value],
}

impl<'a> View<'a> {
    /// `inst` as a call of any kind.
    #[inline]
    pub fn call(&self, inst: InstId) -> Option<Call<'a>> {
        let opcode = self.opcode(inst);
        if !opcode.is_call() {
            return None;
        }
        let (&callee, operands) = self.operands(inst).split_last()?;
        let target_count = match opcode {
            Opcode::Call => 0,
            Opcode::Invoke => 2,
            _ => operands.iter().rev().take_while(|operand| operand.as_block().is_some()).count(),
        };
        let (inputs, targets) = operands.split_at(operands.len().checked_sub(target_count)?);
        let detail = self.detail(inst);
        let (conv, attrs, bundle_shapes) = match self.tables.extra(detail.extra) {
            Extra::Call { conv, attrs, bundles } => (conv, attrs, bundles),
            _ => (CallConv::C, AttrListId::NONE, &[][..]),
        };
        let bundled: usize = bundle_shapes.iter().map(|bundle| bundle.input_count()).sum();
        let (args, bundle_inputs) = inputs.split_at(inputs.len().checked_sub(bundled)?);
        Some(Call { callee, fn_ty: detail.ty, conv, attrs, args, bundle_shapes, bundle_inputs, targets })
    }

    /// The global that `inst` calls directly.
    #[inline]
    pub fn direct_callee(&self, inst: InstId) -> Option<GlobalId> {
        if self.opcode(inst).is_call() { self.operands(inst).last()?.as_global() } else { None }
    }

    /// `inst` as a debug record that describes a variable.
    #[inline]
    pub fn debug_record(&self, inst: InstId) -> Option<DebugRecord<'a>> {
        match (self.opcode(inst), self.operands(inst)) {
            (Opcode::DbgAssign, &[variable, expression, id, address, address_expression, ref locations @ ..]) => {
                Some(DebugRecord { variable, expression, assign: Some([id, address, address_expression]), locations })
            }
            (
                Opcode::DbgValue | Opcode::DbgDeclare | Opcode::DbgDeclareValue,
                &[variable, expression, ref locations @ ..],
            ) => Some(DebugRecord { variable, expression, assign: None, locations }),
            _ => None,
        }
    }
}
