//! Reading `DIExpression`s.

use ecsir_engine::dwarf::OPERATIONS;
use ecsir_engine::{Field, NodeKind, Tables, Value};
use smallvec::SmallVec;

pub type Elements = SmallVec<[u64; 8]>;

/// The number of the operation `DW_OP_name`.
pub const fn operation(name: &str) -> u64 {
    OPERATIONS.get(name) as u64
}

pub const DEREF: u64 = operation("deref");
pub const FRAGMENT: u64 = operation("LLVM_fragment");

pub fn elements(tables: &Tables, expression: Value) -> Elements {
    expression.as_expr().map_or_else(Elements::new, |id| tables.expr(id).collect())
}

/// Each operation with its operands.
pub fn operations(mut elements: &[u64]) -> impl Iterator<Item = &[u64]> {
    std::iter::from_fn(move || {
        let operands = match OPERATIONS.name(*elements.first()?).unwrap_or_default() {
            "LLVM_fragment" | "LLVM_convert" | "LLVM_extract_bits_sext" | "LLVM_extract_bits_zext" | "bregx" => 2,
            "constu" | "consts" | "plus_uconst" | "deref_size" | "regx" => 1,
            "LLVM_tag_offset" | "LLVM_entry_value" | "LLVM_arg" => 1,
            name => usize::from(name.starts_with("breg")),
        };
        let first;
        (first, elements) = elements.split_at_checked(1 + operands)?;
        Some(first)
    })
}

/// How many bits of `variable` an expression describes, if that is known.
pub fn described_bits(tables: &Tables, variable: Value, elements: &[u64]) -> Option<u64> {
    let whole = variable_bits(tables, variable);
    operations(elements).fold(whole, |bits, operation| match *operation {
        [FRAGMENT, _, size] => Some(bits.map_or(size, |bits| bits.min(size))),
        _ => whole,
    })
}

fn variable_bits(tables: &Tables, variable: Value) -> Option<u64> {
    // Far more than any real chain of typedefs, and an end to a cycle of them.
    const MAX_CHAIN: usize = 1000;
    let ty = tables.as_node(tables.as_node(variable)?.get(Field::Type));
    let chain = std::iter::successors(ty, |ty| {
        tables.as_node(ty.get(Field::BaseType)).filter(|_| ty.kind() == NodeKind::DerivedType)
    });
    chain.take(MAX_CHAIN).map(|ty| ty.number(tables, Field::Size)).find(|&bits| bits != 0)
}
