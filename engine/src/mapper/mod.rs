//! The value mapper.
