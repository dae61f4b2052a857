//! The printer: text spelt, ordered and numbered as LLVM 22 prints it.
//!
//! [`module`] writes a whole module, in parallel. A [`Printer`] prints one part alone, and can say where each line and
//! token is. Both run the same code. The output is always ASCII without control characters other than newlines.

mod attribute;
mod buffer;
mod constant;
mod float;
mod global;
mod inst;
mod listing;
mod locals;
mod metadata;
mod numbering;
mod ordered;
mod printer;
mod structs;
#[cfg(test)]
mod tests;
mod types;
mod whole;

pub use listing::{Class, Line, Listing, Marks, Plain, Spans, Token};
pub(crate) use numbering::push_operands;
pub use printer::Printer;
pub use whole::{listed_nodes, module, to_string};
