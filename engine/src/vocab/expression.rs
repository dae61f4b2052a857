//! The operations of a `DIExpression`.

use super::dwarf::OPERATIONS;

pub const DEREF: u64 = operation("deref");
pub const FRAGMENT: u64 = operation("LLVM_fragment");

/// The number of the operation `DW_OP_name`.
pub const fn operation(name: &str) -> u64 {
    OPERATIONS.get(name) as u64
}

/// How many elements follow `operation` in a `DIExpression`.
pub fn operand_count(operation: u64) -> usize {
    match OPERATIONS.name(operation).unwrap_or_default() {
        "LLVM_convert" | "LLVM_fragment" | "LLVM_extract_bits_sext" | "LLVM_extract_bits_zext" | "bregx" => 2,
        "constu" | "consts" | "plus_uconst" | "deref_size" | "regx" => 1,
        "LLVM_tag_offset" | "LLVM_entry_value" | "LLVM_arg" => 1,
        name => usize::from(name.starts_with("breg")),
    }
}

/// Each operation with its operands, up to the first that is short of them.
pub fn operations(mut elements: &[u64]) -> impl Iterator<Item = &[u64]> {
    std::iter::from_fn(move || {
        let first;
        (first, elements) = elements.split_at_checked(1 + operand_count(*elements.first()?))?;
        Some(first)
    })
}
