//! Analyses and passes over LLVM IR, as bevy systems.
