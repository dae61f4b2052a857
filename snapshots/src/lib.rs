//! Zero-copy snapshots of LLVM IR modules and their stages.
