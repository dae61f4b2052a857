//! `DIExpression`s.

use crate::ir::{ExprId, Value};
use crate::tables::{Node, Tables};
use crate::verify::context::Context;
use crate::verify::fault::Check;
use crate::vocab::dwarf::OPERATIONS;
use crate::vocab::{Field, NodeKind};

#[derive(Clone, Copy, Default)]
pub(super) struct ExprInfo {
    is_valid: bool,
    pub is_entry_value: bool,
    /// The offset and size, in bits, of the part of a variable that it describes.
    fragment: Option<[u64; 2]>,
}

impl ExprInfo {
    pub fn new(tables: &Tables, id: ExprId) -> Self {
        Self::read(tables.expr(id)).unwrap_or_default()
    }

    fn read(mut elements: impl ExactSizeIterator<Item = u64>) -> Option<Self> {
        let mut info = Self { is_valid: true, ..Self::default() };
        let (is_alone, mut is_first, mut is_finished) = (elements.len() == 1, true, false);
        while let Some(code) = elements.next() {
            let name = OPERATIONS.name(code)?;
            let was_first = std::mem::take(&mut is_first);
            match name {
                _ if info.fragment.is_some() => return None,
                "LLVM_fragment" => info.fragment = Some([elements.next()?, elements.next()?]),
                _ if is_finished => return None,
                "stack_value" => is_finished = true,
                "swap" if !is_alone => {}
                "LLVM_entry_value" if was_first && elements.next()? == 1 => info.is_entry_value = true,
                "LLVM_arg" => is_first = elements.next()? == 0 && was_first,
                "LLVM_convert" | "LLVM_extract_bits_sext" | "LLVM_extract_bits_zext" | "bregx" => {
                    elements.nth(1).map(drop)?
                }
                "constu" | "consts" | "plus_uconst" | "deref_size" | "LLVM_tag_offset" | "regx" => {
                    elements.next().map(drop)?
                }
                "plus"
                | "minus"
                | "mul"
                | "div"
                | "mod"
                | "or"
                | "and"
                | "xor"
                | "shl"
                | "shr"
                | "shra"
                | "not"
                | "neg"
                | "abs"
                | "eq"
                | "ne"
                | "gt"
                | "ge"
                | "lt"
                | "le"
                | "deref"
                | "xderef"
                | "lit0"
                | "dup"
                | "over"
                | "rot"
                | "push_object_address"
                | "LLVM_implicit_pointer" => {}
                _ if name.starts_with("breg") => elements.next().map(drop)?,
                _ if name.starts_with("reg") && name != "regval_type" => {}
                _ => return None,
            }
        }
        Some(info)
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
            && let Some(whole) = self.size_of(variable.get(Field::Type))
        {
            ensure!(offset.saturating_add(size) <= whole, "a fragment reaches past the {whole} bits of its variable");
            ensure!(size != whole, "a fragment covers the whole of its variable");
        }
        Ok(())
    }

    /// The size of a type in bits, through a reasonable number of typedefs and qualifiers.
    fn size_of(&self, ty: Value) -> Option<u64> {
        let node = |value: Value| self.kind_of(value).and(value.as_node()).map(|id| self.tables.node(id));
        let base = |ty: &Node<'_>| node(ty.get(Field::BaseType)).filter(|_| ty.kind() == NodeKind::DerivedType);
        std::iter::successors(node(ty), base)
            .take(64)
            .map(|ty| ty.number(self.tables, Field::Size))
            .find(|&size| size != 0)
    }
}
