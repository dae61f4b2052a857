//! Benchmarks of ecsir, alone and beside LLVM.
