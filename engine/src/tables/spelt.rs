//! How large a type or constant is when written out.
//!
//! Tables share equal parts and text does not, so a hundred rows that each name the one before twice would print for
//! ever. Readers refuse such rows, and code that walks a type or constant as a tree relies on that.

use ahash::AHashMap;

use super::{ConstCode, StructName, Tables, Type};
use crate::ir::{ConstId, TypeId, Value};
use crate::limits::{MAX_CONSTANT_PARTS, MAX_NESTING, MAX_TYPE_PARTS};
use crate::store::{Tag, Word};

/// Measures the rows of one set of tables, each shared row once.
#[derive(Default)]
pub struct SpeltSizes(AHashMap<Word, u32>);

/// Bytes of a string, or bits of an integer, that count as one part.
const UNITS_PER_PART: u64 = 16;

impl SpeltSizes {
    /// Whether a type, or the definition of an identified struct, is within [`MAX_TYPE_PARTS`].
    pub fn type_fits(&mut self, tables: &Tables, id: TypeId) -> bool {
        self.of_record(tables, tables[Tag::Type].get(id.index()), Self::LEVELS) <= MAX_TYPE_PARTS
    }

    /// Whether `value` is within [`MAX_CONSTANT_PARTS`], as all but constants are.
    #[inline]
    pub fn constant_fits(&mut self, tables: &Tables, value: Value) -> bool {
        value.as_const().is_none_or(|id| self.of_constant(tables, id, Self::LEVELS) <= MAX_CONSTANT_PARTS)
    }

    /// The deepest constant with the deepest type in it. A snapshot's inner rows may not have been held to that yet.
    const LEVELS: u32 = 2 * (MAX_NESTING + 1);

    /// One for the record, and the parts of all that it names.
    fn of_record(&mut self, tables: &Tables, record: &[Word], levels: u32) -> u32 {
        let Some(levels) = levels.checked_sub(1) else { return u32::MAX };
        let mut sum = 1_u32;
        for &word in record {
            sum = sum.saturating_add(match word.tag() {
                Tag::Type => self.of_type(tables, TypeId(word), levels),
                Tag::Const => self.of_constant(tables, ConstId(word), levels),
                Tag::Global => 2,
                _ => continue,
            });
        }
        sum
    }

    #[inline]
    fn of_type(&mut self, tables: &Tables, id: TypeId, levels: u32) -> u32 {
        if tables.type_depth(id) == 0 {
            return 1;
        }
        match tables.ty(id) {
            Type::Struct(layout) if layout.name != StructName::Literal => 1,
            _ => self.once(id.0, |this| this.of_record(tables, tables[Tag::Type].get(id.index()), levels)),
        }
    }

    /// Reads the record itself, since a snapshot's strings are not to be touched for this.
    fn of_constant(&mut self, tables: &Tables, id: ConstId, levels: u32) -> u32 {
        let (record, ty) = (tables[Tag::Const].get(id.index()), tables.const_type(id));
        let saturated = |count: u64| u32::try_from(count).unwrap_or(u32::MAX);
        let own = match (ConstCode::from_code(record[0].raw()), record) {
            (Some(ConstCode::Aggregate | ConstCode::Expr | ConstCode::PtrAuth), _) => {
                return self.once(id.0, |this| this.of_record(tables, record, levels));
            }
            (Some(ConstCode::Splat), _) => {
                let lanes = if let Type::Vector { len, scalable: false, .. } = tables.ty(ty) { len } else { 1 };
                return self.once(id.0, |this| this.of_record(tables, &record[2..], levels).saturating_mul(lanes));
            }
            (Some(ConstCode::Bytes | ConstCode::Int), [_, _, _text]) => match tables.ty(ty) {
                Type::Array { len, .. } => saturated(len / UNITS_PER_PART),
                Type::Int(width) => saturated(u64::from(width) / UNITS_PER_PART),
                _ => 1,
            },
            _ => 1,
        };
        own.saturating_add(self.of_type(tables, ty, levels))
    }

    fn once(&mut self, row: Word, measure: impl FnOnce(&mut Self) -> u32) -> u32 {
        if let Some(&known) = self.0.get(&row) {
            return known;
        }
        let parts = measure(self);
        self.0.insert(row, parts);
        parts
    }
}
