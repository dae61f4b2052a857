//! How the linker merges a module flag.

pub const ERROR: u64 = 1;
pub const WARNING: u64 = 2;
pub const REQUIRE: u64 = 3;
pub const OVERRIDE: u64 = 4;
pub const APPEND: u64 = 5;
pub const APPEND_UNIQUE: u64 = 6;
pub const MAX: u64 = 7;
pub const MIN: u64 = 8;
