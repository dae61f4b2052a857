//! The text reader.
