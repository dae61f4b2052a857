//! ecsir
