//! `DIExpression`s.

use smallvec::SmallVec;

use crate::ir::{ExprId, Value};
use crate::tables::{Node, Tables};
use crate::verify::context::Context;
use crate::verify::fault::Check;
use crate::vocab::dwarf::OPERATIONS;
use crate::vocab::expression::operations;

/// The operations without operands that may stand anywhere.
#[rustfmt::skip]
const PLAIN: [&str; 28] = [
    "plus", "minus", "mul", "div", "mod", "or", "and", "xor", "shl", "shr", "shra", "not", "neg", "abs", "eq", "ne",
    "gt", "ge", "lt", "le", "deref", "xderef", "lit0", "dup", "over", "rot", "push_object_address",
    "LLVM_implicit_pointer",
];

#[derive(Clone, Copy, Default)]
pub(super) struct ExprInfo {
    is_valid: bool,
    pub is_entry_value: bool,
    /// The offset and size, in bits, of the part of a variable that it describes.
    fragment: Option<[u64; 2]>,
}

impl ExprInfo {
    pub fn new(tables: &Tables, id: ExprId) -> Self {
        Self::read(&tables.expr(id).collect::<SmallVec<[u64; 16]>>()).unwrap_or_default()
    }

    fn read(elements: &[u64]) -> Option<Self> {
        let mut info = Self { is_valid: true, ..Self::default() };
        let (mut unread, mut is_first, mut is_finished) = (elements.len(), true, false);
        for operation in operations(elements) {
            let was_first = std::mem::take(&mut is_first);
            unread -= operation.len();
            match (OPERATIONS.name(operation[0])?, &operation[1..]) {
                _ if info.fragment.is_some() => return None,
                ("LLVM_fragment", &[offset, size]) => info.fragment = Some([offset, size]),
                _ if is_finished => return None,
                ("stack_value", _) => is_finished = true,
                ("swap", _) if elements.len() > 1 => {}
                ("LLVM_entry_value", [1]) if was_first => info.is_entry_value = true,
                ("LLVM_entry_value", _) => return None,
                ("LLVM_arg", &[number]) => is_first = number == 0 && was_first,
                // LLVM takes every operation whose operands it can count.
                (_, [_, ..]) => {}
                (name, []) if PLAIN.contains(&name) || (name.starts_with("reg") && name != "regval_type") => {}
                _ => return None,
            }
        }
        (unread == 0).then_some(info)
    }
}

impl Context<'_> {
    /// Checks `value` if it is an expression.
    #[inline]
    pub(in crate::verify) fn check_any_expression(&self, value: Value) -> Check {
        match value.as_expr() {
            Some(_) => self.expression(value).map(drop).map_err(|flaw| flaw.in_debug_info()),
            None => Ok(()),
        }
    }

    #[inline]
    pub(super) fn expression(&self, value: Value) -> Check<ExprInfo> {
        match value.as_expr().and_then(|id| self.debug.expressions.get(id.index())) {
            Some(info) if info.is_valid => Ok(*info),
            Some(_) => refuse!("a DIExpression has an operation that is unsupported, misplaced or short of operands"),
            None => refuse!("only a DIExpression can say how a variable is found"),
        }
    }

    /// Checks that what an expression describes is a proper part of `variable`.
    #[inline]
    pub(super) fn check_fragment(&self, expression: ExprInfo, variable: Node<'_>) -> Check {
        if let Some([offset, size]) = expression.fragment
            && let Some(whole) = self.tables.variable_bits(variable)
        {
            ensure!(offset.saturating_add(size) <= whole, "a fragment reaches past the {whole} bits of its variable");
            ensure!(size != whole, "a fragment covers the whole of its variable");
        }
        Ok(())
    }
}
