//! Reading `DIExpression`s.

pub use ecsir_engine::expression::{DEREF, FRAGMENT, operation, operations};
use ecsir_engine::{Tables, Value};
use smallvec::SmallVec;

pub type Elements = SmallVec<[u64; 8]>;

pub fn elements(tables: &Tables, expression: Value) -> Elements {
    expression.as_expr().map_or_else(Elements::new, |id| tables.expr(id).collect())
}

/// How many bits of a variable that has `whole` an expression describes, if that is known.
pub fn described_bits(whole: Option<u64>, elements: &[u64]) -> Option<u64> {
    operations(elements).fold(whole, |bits, operation| match *operation {
        [FRAGMENT, _, size] => Some(bits.map_or(size, |bits| bits.min(size))),
        _ => whole,
    })
}
