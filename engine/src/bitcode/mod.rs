//! LLVM's bitcode.
