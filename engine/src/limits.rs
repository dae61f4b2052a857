//! The sizes past which input is refused.

/// How deep types, constants and inline metadata may nest. Code that recurses over them relies on this: the
/// deepest input fits a 2 MiB stack in an optimised build, though not in an unoptimised one.
pub const MAX_NESTING: u32 = 512;
/// How many parts a type may have when written out; an identified struct inside it is one.
pub const MAX_TYPE_PARTS: u32 = 1 << 24;
/// How many parts a constant may have when written out, the types of its members included.
pub const MAX_CONSTANT_PARTS: u32 = 1 << 28;
/// How many rows one table or one column may have.
pub const MAX_ROWS: usize = crate::store::Word::MAX_INT as usize;
/// The highest number that text may give a metadata node, as in `!42`.
pub const MAX_NODE_NUMBER: u32 = (1 << 27) - 1;
/// The widest integer type, as in LLVM.
pub const MAX_INT_BITS: u32 = 1 << 23;
/// The highest address space, as in LLVM.
pub const MAX_ADDRESS_SPACE: u32 = (1 << 24) - 1;
/// Later parameters cannot have attributes in bitcode, which bounds what one record can make the reader allocate.
pub const MAX_ATTRIBUTED_PARAMS: u32 = 1 << 16;
