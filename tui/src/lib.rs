//! A terminal explorer for LLVM IR.
